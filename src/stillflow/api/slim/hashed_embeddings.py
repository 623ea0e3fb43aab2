"""Embeddings with no vocabulary: each component of a value's vector is a weight that a hash picks from one pool."""

from dataclasses import dataclass
from typing import Any

from stillflow.api.array.shapes import shape
from stillflow.api.feature_columns.base import DenseColumn, LazyBuilder
from stillflow.api.gather.embeddings import embedding_lookup, embedding_lookup_sparse
from stillflow.api.parsing.features import VarLenFeature
from stillflow.api.random.initializers import TruncatedNormal
from stillflow.api.sparse.joining import sparse_feature_cross, sparse_fill_empty_rows
from stillflow.api.variables.partitioned import parts_of
from stillflow.api.variables.scopes import get_variable
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


def scattered_embedding_lookup(
    params: Any, values: Any, dimension: int, name: str | None = None, hash_key: int | None = None
) -> Tensor:
    if dimension is None or dimension <= 0:
        raise ValueError(f"Dimension must be >0. Given is {dimension}")
    with name_scope(name, "scattered_embedding_lookup", [values]):
        pools, values = parts_of(params), convert_to_tensor(values)
        size = sum(int(pool.get_shape().with_rank(1)[0]) for pool in pools)
        column = raw.Reshape(values, [-1, 1])
        components = raw.Tile(constant([list(range(dimension))], dtypes.int32), [shape(column)[0], 1])
        ids = sparse_feature_cross([components, column], True, size, hash_key=hash_key).values
        vectors = raw.Reshape(embedding_lookup(pools, ids, "div"), raw.ConcatV2([shape(values), [dimension]], 0))
        vectors.set_shape(values.shape.concatenate([dimension]))
        return vectors


def scattered_embedding_lookup_sparse(
    params: Any,
    sparse_values: Any,
    dimension: int,
    combiner: str | None = None,
    default_value: Any = None,
    name: str | None = None,
    hash_key: int | None = None,
) -> Tensor:
    """An empty row gets the vector of `default_value`."""
    if not isinstance(sparse_values, SparseTensor):
        raise TypeError("sparse_values must be SparseTensor")
    if default_value is None:
        default_value = 0xDEADBEEF if sparse_values.dtype.is_integer else "6ZxWzWOHxZ"
    with name_scope(name, "scattered_embedding_lookup_sparse", [sparse_values]):
        filled, _ = sparse_fill_empty_rows(sparse_values, default_value)
        distinct, places = raw.Unique(filled.values)
        vectors = scattered_embedding_lookup(params, distinct, dimension, hash_key=hash_key)
        ids = SparseTensor(filled.indices, places, filled.dense_shape)
        return embedding_lookup_sparse(vectors, ids, None, combiner=combiner)


@dataclass(frozen=True)
class ScatteredEmbeddingColumn(DenseColumn):
    column_name: str
    size: int
    dimension: int
    hash_key: int | None
    combiner: str | None = "mean"
    initializer: Any = None
    kind = "scattered"

    def __post_init__(self) -> None:
        if self.dimension < 1 or self.size < 1:
            raise ValueError(f"Dimension and size must be greater than 0. column_name: {self.column_name}")

    @property
    def name(self) -> str:
        return f"{self.column_name}_{self.kind}_embedding"

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        return {self.column_name: VarLenFeature(dtypes.string)}

    @property
    def _variable_shape(self) -> TensorShape:
        return TensorShape([self.dimension])

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        return inputs.get(self.column_name)

    def _get_dense_tensor(self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None) -> Tensor:
        pool = get_variable(
            "weights",
            [self.size],
            initializer=self.initializer or TruncatedNormal(0.0, 0.1),
            trainable=trainable is not False,
            collections=weight_collections,
        )
        values = inputs.get(self)
        return scattered_embedding_lookup_sparse(pool, values, self.dimension, self.combiner, hash_key=self.hash_key)


class _HashedEmbeddingColumn(ScatteredEmbeddingColumn):
    kind = "hashed"


def scattered_embedding_column(
    column_name: str, size: int, dimension: int, hash_key: int, combiner: str = "mean", initializer: Any = None
) -> ScatteredEmbeddingColumn:
    return ScatteredEmbeddingColumn(column_name, size, dimension, hash_key, combiner, initializer)


def hashed_embedding_column(
    column_name: str, size: int, dimension: int, combiner: str | None = None, initializer: Any = None
) -> ScatteredEmbeddingColumn:
    return _HashedEmbeddingColumn(column_name, size, dimension, None, combiner, initializer)
