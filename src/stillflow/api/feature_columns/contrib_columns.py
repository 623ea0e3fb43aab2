"""The older columns of `contrib.layers`. They differ in their defaults, their names and how they are crossed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from stillflow.api.feature_columns import categorical, encodings, numeric
from stillflow.api.feature_columns.base import CategoricalColumn, LazyBuilder
from stillflow.api.sparse.joining import sparse_feature_cross
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import DType, Tensor, raw


@dataclass(frozen=True)
class RealValuedColumn(numeric.NumericColumn):
    @property
    def column_name(self) -> str:
        return self.key

    @property
    def dimension(self) -> int:
        return self.shape[0]


def real_valued_column(
    column_name: str,
    dimension: int = 1,
    default_value: Any = None,
    dtype: DType = dtypes.float32,
    normalizer: Any = None,
) -> RealValuedColumn:
    if dimension is None:
        raise NotInStillflowError("a real_valued_column of no fixed dimension")
    return RealValuedColumn(**vars(numeric.numeric_column(column_name, [dimension], default_value, dtype, normalizer)))


def infer_real_valued_columns(features: Any) -> list[RealValuedColumn]:
    named = features if isinstance(features, Mapping) else {"": features}
    for name, tensor in named.items():
        if isinstance(tensor, SparseTensor):
            raise ValueError(f"SparseTensor is not supported for auto detection. Please define a column for {name}.")
    return [real_valued_column(name, x.shape[1:].num_elements(), dtype=x.dtype) for name, x in named.items()]


def bucketized_column(source_column: Any, boundaries: Any) -> numeric.BucketizedColumn:
    """Repeated boundaries count once."""
    return numeric.bucketized_column(source_column, list(dict.fromkeys(boundaries)))


@dataclass(frozen=True)
class _Combined(CategoricalColumn):
    """Says how a linear model combines the weights of an example's ids."""

    combiner: str

    @property
    def length(self) -> int:
        return self._num_buckets


@dataclass(frozen=True)
class SparseColumnHashed(_Combined, categorical.HashedCategoricalColumn):
    hash_keys: tuple[tuple[int, int], ...] = ()

    def ids(self, values: Tensor) -> Tensor:
        if not self.hash_keys:
            return super().ids(values)
        texts = raw.AsString(values) if values.dtype.is_integer else values
        return raw.StringToHashBucketStrong(texts, num_buckets=self.hash_bucket_size, key=self.hash_keys[0])


@dataclass(frozen=True)
class SparseColumnIntegerized(_Combined, categorical.OfOneFeature):
    bucket_size: int

    @property
    def _num_buckets(self) -> int:
        return self.bucket_size

    def ids(self, values: Tensor) -> Tensor:
        return raw.FloorMod(values, self.bucket_size)


@dataclass(frozen=True)
class SparseColumnKeys(_Combined, categorical.VocabularyListCategoricalColumn):
    pass


@dataclass(frozen=True)
class SparseColumnVocabulary(_Combined, categorical.VocabularyFileCategoricalColumn):
    pass


def sparse_column_with_hash_bucket(
    column_name: str, hash_bucket_size: int, combiner: str = "sum", dtype: DType = dtypes.string, hash_keys: Any = None
) -> SparseColumnHashed:
    if hash_keys and len(hash_keys) > 1:
        raise NotInStillflowError("a hashed column with several hash_keys")
    column = categorical.categorical_column_with_hash_bucket(column_name, hash_bucket_size, dtype)
    return SparseColumnHashed(**vars(column), combiner=combiner, hash_keys=tuple(map(tuple, hash_keys or ())))


def sparse_column_with_integerized_feature(
    column_name: str, bucket_size: int, combiner: str = "sum", dtype: DType = dtypes.int64
) -> SparseColumnIntegerized:
    if not dtype.is_integer or bucket_size < 1:
        raise ValueError(f"dtype must be an integer, and bucket_size must be at least 1. column_name: {column_name}")
    return SparseColumnIntegerized(key=column_name, dtype=dtype, combiner=combiner, bucket_size=bucket_size)


def sparse_column_with_keys(
    column_name: str, keys: Iterable[Any], default_value: int = -1, combiner: str = "sum", dtype: DType = dtypes.string
) -> SparseColumnKeys:
    column = categorical.categorical_column_with_vocabulary_list(column_name, tuple(keys), dtype, default_value)
    return SparseColumnKeys(**vars(column), combiner=combiner)


def sparse_column_with_vocabulary_file(
    column_name: str,
    vocabulary_file: str,
    num_oov_buckets: int = 0,
    vocab_size: int | None = None,
    default_value: int = -1,
    combiner: str = "sum",
    dtype: DType = dtypes.string,
) -> SparseColumnVocabulary:
    if vocab_size is None:
        raise ValueError(f"vocab_size should be defined. column_name: {column_name}")
    arguments = vocabulary_file, vocab_size, num_oov_buckets, None if num_oov_buckets else default_value, dtype
    column = categorical.categorical_column_with_vocabulary_file(column_name, *arguments)
    return SparseColumnVocabulary(**vars(column), combiner=combiner)


def weighted_sparse_column(sparse_id_column: Any, weight_column_name: str, dtype: DType = dtypes.float32) -> Any:
    return categorical.weighted_categorical_column(sparse_id_column, weight_column_name, dtype)


@dataclass(frozen=True)
class CrossedColumn(_Combined, categorical.CrossedColumn):
    """Crosses the raw values of sparse columns, not their ids."""

    ckpt_to_load_from: str | None
    tensor_name_in_ckpt: str | None

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        features = [
            inputs.get(leaf.key) if isinstance(leaf, categorical.OfOneFeature) else leaf._get_sparse_tensors(inputs)[0]
            for leaf in self.leaves()
        ]
        return sparse_feature_cross(features, True, self.hash_bucket_size, "cross", self.hash_key)


def crossed_column(
    columns: Iterable[Any],
    hash_bucket_size: int,
    combiner: str = "sum",
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    hash_key: int | None = None,
) -> CrossedColumn:
    members = list(columns)
    if not all(isinstance(column, _Combined | numeric.BucketizedColumn) for column in members):
        raise TypeError(f"columns must be a set of _SparseColumn, _CrossedColumn, or _BucketizedColumn: {members}")
    if len(members) < 2 or hash_bucket_size < 2:
        raise ValueError(
            f"columns must contain at least 2 elements, and hash_bucket_size must be at least 2: {members}"
        )
    if (ckpt_to_load_from is None) != (tensor_name_in_ckpt is None):
        raise ValueError("Must specify both `ckpt_to_load_from` and `tensor_name_in_ckpt` or none of them.")
    keys = tuple(sorted(members, key=lambda column: column.name))
    return CrossedColumn(keys, hash_bucket_size, hash_key, combiner, ckpt_to_load_from, tensor_name_in_ckpt)


@dataclass(frozen=True)
class OneHotColumn(encodings.IndicatorColumn):
    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_one_hot"


def one_hot_column(sparse_id_column: Any) -> OneHotColumn:
    return OneHotColumn(sparse_id_column)


@dataclass(frozen=True)
class EmbeddingColumn(encodings.EmbeddingColumn):
    shared_embedding_name: str | None = None

    @property
    def _var_scope_name(self) -> str:
        return self.name

    @property
    def table_name(self) -> str:
        return self.shared_embedding_name or "weights"


def embedding_column(
    sparse_id_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> EmbeddingColumn:
    initializer = encodings.initializer_or_default(initializer, dimension, sparse_id_column._num_buckets)
    options = initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    return EmbeddingColumn(sparse_id_column, dimension, combiner, *options)


def shared_embedding_columns(
    sparse_id_columns: Sequence[Any],
    dimension: int,
    combiner: str = "mean",
    shared_embedding_name: str | None = None,
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> Sequence[EmbeddingColumn]:
    if not isinstance(sparse_id_columns, Sequence) or not sparse_id_columns:
        raise TypeError("sparse_id_columns must be a non-string sequence of at least one column.")
    encodings.check_shareable(sparse_id_columns)
    names = sorted(column.name for column in sparse_id_columns)
    names[3:] = [f"plus_{len(names) - 3}_others"] if names[3:] else []
    name = shared_embedding_name or "_".join([*names, "shared_embedding"] if names[1:] else []) or None
    shared: dict[str, Any] = {
        "shared_embedding_name": name,
        "shared_embedding_collection_name": name and _collection_of(name),
    }
    options = combiner, initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable
    return tuple(replace(embedding_column(column, dimension, *options), **shared) for column in sparse_id_columns)


def _collection_of(shared_name: str) -> str:
    return f"SHARED_EMBEDDING_COLLECTION_{shared_name.upper()}"
