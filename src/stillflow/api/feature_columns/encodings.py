"""Columns that make dense vectors of ids: by counting them, or by combining their embeddings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from stillflow.api.feature_columns.base import CategoricalColumn, DenseColumn, LazyBuilder
from stillflow.api.feature_columns.sequences import (
    SequenceCategoricalColumn,
    SequenceDenseColumn,
    TensorSequenceLengthPair,
    sequence_lengths,
)
from stillflow.api.gather.embeddings import safe_embedding_lookup_sparse
from stillflow.api.random.initializers import TruncatedNormal
from stillflow.api.saving.warm_starts import init_from_checkpoint
from stillflow.api.variables.partitioned import PartitionedVariable
from stillflow.api.variables.scopes import get_variable
from stillflow.graph import dtypes
from stillflow.graph.scopes import add_to_collection, get_collection
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Shape, Tensor, raw


@dataclass(frozen=True)
class _Encoding(DenseColumn, SequenceDenseColumn):
    categorical_column: CategoricalColumn

    def __post_init__(self) -> None:
        if not isinstance(self.categorical_column, CategoricalColumn):
            raise ValueError(f"Unsupported input type. Input must be a CategoricalColumn: {self.categorical_column}")

    def encode(self, inputs: LazyBuilder, weight_collections: Any, trainable: Any) -> Tensor:
        return inputs.get(self)

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        return self.categorical_column._parse_example_spec

    def check_sequence(self, is_wanted: bool) -> None:
        if isinstance(self.categorical_column, SequenceCategoricalColumn) != is_wanted:
            kind = "indicator" if isinstance(self, IndicatorColumn) else "embedding"
            raise ValueError(
                f"In {kind}_column: {self.name}. categorical_column must {'' if is_wanted else 'not '}be of type "
                "_SequenceCategoricalColumn. Those go to sequence_input_layer, and the others to input_layer."
            )

    def _get_dense_tensor(self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None) -> Tensor:
        self.check_sequence(False)
        return self.encode(inputs, weight_collections, trainable)

    def _get_sequence_dense_tensor(
        self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None
    ) -> Any:
        self.check_sequence(True)
        lengths = sequence_lengths(inputs.get(self.categorical_column))
        return TensorSequenceLengthPair(self.encode(inputs, weight_collections, trainable), lengths)


@dataclass(frozen=True)
class IndicatorColumn(_Encoding):
    @property
    def name(self) -> str:
        return f"{self.categorical_column.name}_indicator"

    @property
    def _variable_shape(self) -> TensorShape:
        return TensorShape([1, self.categorical_column._num_buckets])

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        ids, weights = self.categorical_column._get_sparse_tensors(inputs)
        buckets, values = self.categorical_column._num_buckets, raw.Cast(ids.values, DstT=dtypes.int64)
        known = raw.Where((values >= 0) & (values < buckets))
        places = raw.GatherNd(raw.ConcatV2([ids.indices[:, :-1], values[:, None]], 1), known)
        amounts = raw.Fill(raw.Shape(values), 1.0) if weights is None else weights.values
        counts = raw.ScatterNd(places, raw.GatherNd(amounts, known), raw.ConcatV2([ids.dense_shape[:-1], [buckets]], 0))
        counts.set_shape(Shape.unknown(ids.get_shape().ndims).with_dim(-1, buckets))
        return counts


def indicator_column(categorical_column: Any) -> IndicatorColumn:
    return IndicatorColumn(categorical_column)


@dataclass(frozen=True)
class EmbeddingColumn(_Encoding):
    dimension: int
    combiner: str
    initializer: Any
    ckpt_to_load_from: str | None
    tensor_name_in_ckpt: str | None
    max_norm: float | None
    trainable: bool
    shared_embedding_collection_name: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.ckpt_to_load_from is None) != (self.tensor_name_in_ckpt is None):
            raise ValueError("Must specify both `ckpt_to_load_from` and `tensor_name_in_ckpt` or none of them.")
        if not callable(self.initializer):
            raise ValueError(f"initializer must be callable if specified. Embedding of {self.categorical_column.name}")

    @property
    def name(self) -> str:
        return self.categorical_column.name + (
            "_shared_embedding" if self.shared_embedding_collection_name else "_embedding"
        )

    @property
    def _var_scope_name(self) -> str:
        return self.shared_embedding_collection_name or self.name

    @property
    def _variable_shape(self) -> TensorShape:
        return TensorShape([self.dimension])

    @property
    def table_name(self) -> str:
        return "embedding_weights"

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        return inputs.get(self.categorical_column)

    def table(self, create: Any, trainable: bool, **options: Any) -> Any:
        """The shared one if it exists, and otherwise a new one. `create` is like `get_variable`."""
        shape, shared = [self.categorical_column._num_buckets, self.dimension], self.shared_embedding_collection_name
        if shared and (made := get_collection(shared)):
            if len(made) > 1 or made[0].get_shape() != shape:
                raise ValueError(
                    f"Collection {shared} can only contain one variable, of shape {shape}, but has {made}."
                )
            return made[0]
        trainable = self.trainable and trainable
        table = create(self.table_name, shape, dtypes.float32, self.initializer, trainable=trainable, **options)
        if shared:
            add_to_collection(shared, table)
        if self.ckpt_to_load_from and self.tensor_name_in_ckpt:
            init_from_checkpoint(self.ckpt_to_load_from, {self.tensor_name_in_ckpt: parts_of(table)})
        return table

    def look_up(self, inputs: LazyBuilder, table: Any) -> Tensor:
        ids, weights = self.categorical_column._get_sparse_tensors(inputs)
        options = {"name": f"{self.name}_weights", "max_norm": self.max_norm}
        return safe_embedding_lookup_sparse(table, ids, weights, self.combiner, **options)  # type: ignore[arg-type]

    def encode(self, inputs: LazyBuilder, weight_collections: Any, trainable: Any) -> Tensor:
        return self.look_up(inputs, self.table(get_variable, trainable is not False, collections=weight_collections))


def parts_of(variable: Any) -> list[Any]:
    return list(variable) if isinstance(variable, PartitionedVariable) else [variable]


def initializer_or_default(initializer: Any, dimension: int | None, size: int | None = None) -> Any:
    """The default's spread falls with `size`, or else with the dimension."""
    if dimension is None or dimension < 1:
        raise ValueError(f"Invalid dimension {dimension}.")
    return TruncatedNormal(0.0, 1 / math.sqrt(size or dimension)) if initializer is None else initializer


def embedding_column(
    categorical_column: Any,
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> EmbeddingColumn:
    initializer = initializer_or_default(initializer, dimension)
    return EmbeddingColumn(
        categorical_column,
        dimension,
        combiner,
        initializer,
        ckpt_to_load_from,
        tensor_name_in_ckpt,
        max_norm,
        trainable,
    )


def check_shareable(columns: Sequence[Any]) -> None:
    kinds = set()
    for column in columns:
        if not isinstance(column, CategoricalColumn):
            raise ValueError(f"All categorical_columns must be subclasses of _CategoricalColumn. Given: {column}")
        kinds.add(type(getattr(column, "categorical_column", column)))
    if len(kinds) > 1:
        raise ValueError(f"To use shared_embedding_column, all categorical_columns must have the same type: {columns}")
    if len({column._num_buckets for column in columns}) > 1:
        raise ValueError(f"To use shared_embedding_column, all columns must have the same number of buckets: {columns}")


def shared_embedding_columns(
    categorical_columns: Sequence[Any],
    dimension: int,
    combiner: str = "mean",
    initializer: Any = None,
    shared_embedding_collection_name: str | None = None,
    ckpt_to_load_from: str | None = None,
    tensor_name_in_ckpt: str | None = None,
    max_norm: float | None = None,
    trainable: bool = True,
) -> list[EmbeddingColumn]:
    check_shareable(categorical_columns)
    names = sorted(column.name for column in categorical_columns)
    shared = shared_embedding_collection_name or "_".join([*names, "shared_embedding"])
    initializer = initializer_or_default(initializer, dimension)
    options = dimension, combiner, initializer, ckpt_to_load_from, tensor_name_in_ckpt, max_norm, trainable, shared
    return [EmbeddingColumn(column, *options) for column in categorical_columns]
