"""Keras layers over feature columns. They own their embeddings, and so reuse them at each call."""

from collections.abc import Mapping
from typing import Any, ClassVar

from stillflow.api.feature_columns.base import DenseColumn, LazyBuilder, in_order
from stillflow.api.feature_columns.encodings import EmbeddingColumn
from stillflow.api.feature_columns.models import as_rows, check_dense, joined_steps, side_by_side
from stillflow.api.feature_columns.sequences import SequenceDenseColumn, sequence_lengths
from stillflow.api.keras.layer import Layer
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor


class _FeaturesLayer(Layer):
    column_kind: ClassVar[type]

    def __init__(self, feature_columns: Any, trainable: bool = True, name: str | None = None, **kwargs: Any) -> None:
        super().__init__(trainable, name, **kwargs)
        self._feature_columns = check_dense(in_order(feature_columns), self.column_kind)
        self._tables: dict[str, Any] = {}

    def build(self, input_shape: Any) -> None:
        for column in self._feature_columns:
            if isinstance(column, EmbeddingColumn):
                column.check_sequence(self.column_kind is SequenceDenseColumn)
                with name_scope(column._var_scope_name):
                    self._tables[column.name] = column.table(self.add_weight, self.trainable)

    def _builder(self, features: Any) -> LazyBuilder:
        if not isinstance(features, Mapping):
            raise ValueError(f"We expected a dictionary here. Instead we got: {features}")
        return LazyBuilder(features)


class DenseFeatures(_FeaturesLayer):
    column_kind = DenseColumn

    def call(self, features: Any, cols_to_output_tensors: dict[Any, Any] | None = None) -> Tensor:
        builder, parts = self._builder(features), {}
        for column in self._feature_columns:
            table = self._tables.get(column.name)
            tensor = column._get_dense_tensor(builder) if table is None else column.look_up(builder, table)
            parts[column] = as_rows(tensor, column)
        if cols_to_output_tensors is not None:
            cols_to_output_tensors.update(parts)
        return side_by_side(list(parts.values()))


class SequenceFeatures(_FeaturesLayer):
    column_kind = SequenceDenseColumn

    def call(self, features: Any) -> tuple[Tensor, Tensor]:
        builder, pairs = self._builder(features), {}
        for column in self._feature_columns:
            if (table := self._tables.get(column.name)) is None:
                pairs[column] = column._get_sequence_dense_tensor(builder)
            else:
                pairs[column] = column.look_up(builder, table), sequence_lengths(builder.get(column))
        return joined_steps(pairs)
