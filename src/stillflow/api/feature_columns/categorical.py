"""Columns that turn features into ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillflow.api.assertions.values import assert_greater_equal, assert_less
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.feature_columns.base import CategoricalColumn, IdWeightPair, LazyBuilder, check_key, present_values
from stillflow.api.lookup.vocabularies import index_table_from_file, index_table_from_tensor
from stillflow.api.parsing.features import VarLenFeature
from stillflow.api.sparse.joining import sparse_cross_hashed
from stillflow.formats.paths import local_path
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.errors import NotFoundError
from stillflow.ops import DType, Tensor, raw
from stillflow.ops.lookup.text_files import count_lines


def check_id_dtype(dtype: DType, what: str) -> None:
    if dtype.base_dtype is not dtypes.string and not dtype.is_integer:
        raise ValueError(f"{what} dtype must be string or integer. dtype: {dtype}.")


@dataclass(frozen=True)
class OfOneFeature(CategoricalColumn):
    """Gives an id for each value of the feature `key`."""

    key: str
    dtype: DType

    def __post_init__(self) -> None:
        check_key(self.key)
        check_id_dtype(self.dtype, f"column_name: {self.key}")

    def ids(self, values: Tensor) -> Tensor:
        """Of strings, or of int64."""
        raise NotImplementedError

    @property
    def name(self) -> str:
        return self.key

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        return {self.key: VarLenFeature(self.dtype)}

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        feature = present_values(inputs.get(self.key))
        check_id_dtype(feature.dtype, f"column_name: {self.key} input_tensor")
        if feature.dtype.is_integer != self.dtype.is_integer:
            raise ValueError(
                "Column dtype and SparseTensors dtype must be compatible. "
                f"key: {self.key}, column dtype: {self.dtype}, tensor dtype: {feature.dtype}"
            )
        values = raw.Cast(feature.values, DstT=dtypes.int64) if self.dtype.is_integer else feature.values
        return SparseTensor(feature.indices, self.ids(values), feature.dense_shape)


@dataclass(frozen=True)
class HashedCategoricalColumn(OfOneFeature):
    hash_bucket_size: int

    @property
    def _num_buckets(self) -> int:
        return self.hash_bucket_size

    def ids(self, values: Tensor) -> Tensor:
        texts = raw.AsString(values) if values.dtype.is_integer else values
        return raw.StringToHashBucketFast(texts, num_buckets=self.hash_bucket_size, name="lookup")


def categorical_column_with_hash_bucket(
    key: str, hash_bucket_size: int, dtype: DType = dtypes.string
) -> HashedCategoricalColumn:
    if hash_bucket_size is None:
        raise ValueError(f"hash_bucket_size must be set. key: {key}")
    if hash_bucket_size < 1:
        raise ValueError(f"hash_bucket_size must be at least 1. hash_bucket_size: {hash_bucket_size}, key: {key}")
    return HashedCategoricalColumn(key, dtype, hash_bucket_size)


@dataclass(frozen=True)
class _WithVocabulary(OfOneFeature):
    default_value: int
    num_oov_buckets: int

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.num_oov_buckets < 0:
            raise ValueError(f"Invalid num_oov_buckets {self.num_oov_buckets} in {self.key}.")
        if self.num_oov_buckets and self.default_value != -1:
            raise ValueError(f"Can't specify both num_oov_buckets and default_value in {self.key}.")

    def table_options(self) -> dict[str, Any]:
        name = f"{self.key}_lookup"
        return {"num_oov_buckets": self.num_oov_buckets, "default_value": self.default_value, "name": name}


@dataclass(frozen=True)
class VocabularyListCategoricalColumn(_WithVocabulary):
    vocabulary_list: tuple[Any, ...]

    @property
    def _num_buckets(self) -> int:
        return len(self.vocabulary_list) + self.num_oov_buckets

    def ids(self, values: Tensor) -> Tensor:
        return index_table_from_tensor(self.vocabulary_list, dtype=values.dtype, **self.table_options()).lookup(values)


def categorical_column_with_vocabulary_list(
    key: str, vocabulary_list: Any, dtype: DType | None = None, default_value: int = -1, num_oov_buckets: int = 0
) -> VocabularyListCategoricalColumn:
    if vocabulary_list is None or not len(vocabulary_list):
        raise ValueError(f"vocabulary_list {vocabulary_list} must be non-empty, column_name: {key}")
    words = tuple(vocabulary_list)
    if len(set(words)) < len(words):
        raise ValueError(f"Duplicate keys in vocabulary_list {vocabulary_list}, column_name: {key}")
    own = dtypes.string if isinstance(words[0], str | bytes) else dtypes.as_dtype(np.array(words).dtype)
    check_id_dtype(own, f"column_name: {key} vocabulary")
    column = VocabularyListCategoricalColumn(key, dtype or own, default_value, num_oov_buckets, words)
    if column.dtype.is_integer != own.is_integer:
        raise ValueError(f"dtype {dtype} and vocabulary dtype {own} do not match, column_name: {key}")
    return column


@dataclass(frozen=True)
class VocabularyFileCategoricalColumn(_WithVocabulary):
    vocabulary_file: str
    vocabulary_size: int

    @property
    def _num_buckets(self) -> int:
        return self.vocabulary_size + self.num_oov_buckets

    def ids(self, values: Tensor) -> Tensor:
        options = {"vocab_size": self.vocabulary_size, "key_dtype": values.dtype, **self.table_options()}
        return index_table_from_file(self.vocabulary_file, **options).lookup(values)


def categorical_column_with_vocabulary_file(
    key: str,
    vocabulary_file: str,
    vocabulary_size: int | None = None,
    num_oov_buckets: int = 0,
    default_value: int | None = None,
    dtype: DType = dtypes.string,
) -> VocabularyFileCategoricalColumn:
    if not vocabulary_file:
        raise ValueError(f"Missing vocabulary_file in {key}.")
    if vocabulary_size is None:
        try:
            vocabulary_size = count_lines(local_path(vocabulary_file))
        except NotFoundError:
            raise ValueError(f"vocabulary_file in {key} does not exist: {vocabulary_file}") from None
    if vocabulary_size < 1:
        raise ValueError(f"Invalid vocabulary_size in {key}.")
    default_value = -1 if default_value is None else default_value
    return VocabularyFileCategoricalColumn(
        key, dtype, default_value, num_oov_buckets or 0, vocabulary_file, vocabulary_size
    )


@dataclass(frozen=True)
class IdentityCategoricalColumn(OfOneFeature):
    number_buckets: int
    default_value: int | None

    @property
    def _num_buckets(self) -> int:
        return self.number_buckets

    def ids(self, values: Tensor) -> Tensor:
        if self.default_value is not None:
            is_known = (values >= 0) & (values < self.number_buckets)
            return raw.Select(is_known, values, raw.ZerosLike(values) + self.default_value)
        message = f"The ids of {self.key} must be in [0, {self.number_buckets})."
        checks = [
            assert_less(values, np.int64(self.number_buckets), message=message, name="assert_less_than_num_buckets"),
            assert_greater_equal(values, np.int64(0), message=message, name="assert_greater_or_equal_0"),
        ]
        return with_dependencies(checks, values)


def categorical_column_with_identity(
    key: str, num_buckets: int, default_value: int | None = None
) -> IdentityCategoricalColumn:
    if num_buckets < 1:
        raise ValueError(f"num_buckets {num_buckets} < 1, column_name {key}")
    if default_value is not None and not 0 <= default_value < num_buckets:
        raise ValueError(f"default_value {default_value} not in range [0, {num_buckets}), column_name {key}")
    return IdentityCategoricalColumn(key, dtypes.int64, num_buckets, default_value)


@dataclass(frozen=True)
class WeightedCategoricalColumn(CategoricalColumn):
    categorical_column: CategoricalColumn
    weight_feature_key: str
    dtype: DType

    def __post_init__(self) -> None:
        if self.dtype is None or not (self.dtype.is_integer or self.dtype.is_floating):
            raise ValueError(f"dtype {self.dtype} is not convertible to float.")

    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_weighted_by_{self.weight_feature_key}"

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        specs = self.categorical_column._parse_example_spec
        if self.weight_feature_key in specs:
            raise ValueError(
                f"Parse config {specs[self.weight_feature_key]} already exists for {self.weight_feature_key}."
            )
        return specs | {self.weight_feature_key: VarLenFeature(self.dtype)}

    @property
    def _num_buckets(self) -> int:
        return self.categorical_column._num_buckets

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        weights = inputs.get(self.weight_feature_key)
        if weights.dtype.base_dtype is not self.dtype:
            raise ValueError(f"Bad dtype, expected {self.dtype}, but got {weights.dtype}.")
        if isinstance(weights, SparseTensor):
            weights = SparseTensor(weights.indices, raw.Cast(weights.values, DstT=dtypes.float32), weights.dense_shape)
        else:
            weights = present_values(raw.Cast(weights, DstT=dtypes.float32))
        return IdWeightPair(self.categorical_column._get_sparse_tensors(inputs).id_tensor, weights)

    def _get_sparse_tensors(self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None) -> Any:
        return inputs.get(self)


def weighted_categorical_column(
    categorical_column: Any, weight_feature_key: str, dtype: DType = dtypes.float32
) -> WeightedCategoricalColumn:
    return WeightedCategoricalColumn(categorical_column, weight_feature_key, dtype)


@dataclass(frozen=True)
class CrossedColumn(CategoricalColumn):
    keys: tuple[Any, ...]  # names of features, or columns
    hash_bucket_size: int
    hash_key: int | None

    def leaves(self) -> Iterator[Any]:
        for key in self.keys:
            yield from key.leaves() if isinstance(key, CrossedColumn) else [key]

    @property
    def name(self) -> str:
        return "_X_".join(sorted(key if isinstance(key, str) else key.name for key in self.leaves()))

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        specs: dict[str, Any] = {}
        for key in self.keys:
            specs |= {key: VarLenFeature(dtypes.string)} if isinstance(key, str) else key._parse_example_spec
        return specs

    @property
    def _num_buckets(self) -> int:
        return self.hash_bucket_size

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        features = [inputs.get(key) if isinstance(key, str) else _unweighted(key, inputs) for key in self.leaves()]
        return sparse_cross_hashed(features, self.hash_bucket_size, self.hash_key)


def _unweighted(column: CategoricalColumn, inputs: LazyBuilder) -> SparseTensor:
    ids, weights = column._get_sparse_tensors(inputs)
    if weights is not None:
        raise ValueError(f"crossed_column does not support weight_tensor, but it is populated by {column.name}")
    return ids


def crossed_column(keys: Sequence[Any], hash_bucket_size: int, hash_key: int | None = None) -> CrossedColumn:
    if not hash_bucket_size or hash_bucket_size < 1:
        raise ValueError(f"hash_bucket_size must be > 1. hash_bucket_size: {hash_bucket_size}")
    if not keys or len(keys) < 2:
        raise ValueError(f"keys must be a list with length > 1. Given: {keys}")
    for key in keys:
        if not isinstance(key, str | CategoricalColumn):
            raise ValueError(f"Unsupported key type. All keys must be either string, or categorical column: {key}")
        if isinstance(key, HashedCategoricalColumn):
            raise ValueError(
                f"categorical_column_with_hash_bucket is not supported for crossing. Use the feature's name: {key.key}"
            )
    return CrossedColumn(tuple(keys), hash_bucket_size, hash_key)
