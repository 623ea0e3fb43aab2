"""Columns whose features have a time axis after the batch."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from stillflow.api.feature_columns import categorical
from stillflow.api.feature_columns.base import CategoricalColumn, FeatureColumn, IdWeightPair, LazyBuilder
from stillflow.api.feature_columns.numeric import checked_numeric_fields
from stillflow.api.parsing.features import VarLenFeature
from stillflow.api.sparse.creation import sparse_tensor_to_dense
from stillflow.api.sparse.layout import sparse_reshape
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import DType, Tensor, raw


class TensorSequenceLengthPair(NamedTuple):
    dense_tensor: Tensor
    sequence_length: Tensor


class SequenceDenseColumn(FeatureColumn):
    TensorSequenceLengthPair = TensorSequenceLengthPair

    def _get_sequence_dense_tensor(
        self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None
    ) -> Any:
        raise NotImplementedError


def sequence_lengths(feature: SparseTensor, values_in_a_step: int = 1) -> Tensor:
    ends = raw.UnsortedSegmentMax(feature.indices[:, 1] + 1, feature.indices[:, 0], feature.dense_shape[0])
    return raw.FloorDiv(raw.Maximum(ends, 0) + (values_in_a_step - 1), values_in_a_step)


@dataclass(frozen=True)
class SequenceNumericColumn(SequenceDenseColumn):
    key: str
    shape: tuple[int, ...]
    default_value: Any
    dtype: DType
    normalizer_fn: Callable[[Any], Any] | None

    @property
    def name(self) -> str:
        return self.key

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        return {self.key: VarLenFeature(self.dtype)}

    @property
    def _variable_shape(self) -> TensorShape:
        return TensorShape(self.shape)

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        return self.normalizer_fn(inputs.get(self.key)) if self.normalizer_fn else inputs.get(self.key)

    def _get_sequence_dense_tensor(
        self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None
    ) -> Any:
        feature = inputs.get(self)
        dense = sparse_tensor_to_dense(feature, self.default_value)
        steps = raw.Reshape(dense, [raw.Shape(dense)[0], -1, *self.shape])
        is_flat = feature.get_shape().ndims in (2, None)
        return TensorSequenceLengthPair(steps, sequence_lengths(feature, math.prod(self.shape) if is_flat else 1))


def sequence_numeric_column(
    key: str, shape: Any = (1,), default_value: Any = 0.0, dtype: DType = dtypes.float32, normalizer_fn: Any = None
) -> SequenceNumericColumn:
    shape = checked_numeric_fields(key, shape, dtype, normalizer_fn)
    return SequenceNumericColumn(key, shape, default_value, dtype, normalizer_fn)


@dataclass(frozen=True)
class SequenceCategoricalColumn(CategoricalColumn):
    """Its ids have three axes: the batch, time, and the ids of one step."""

    categorical_column: CategoricalColumn

    @property
    def name(self) -> str:
        return self.categorical_column.name

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        return self.categorical_column._parse_example_spec

    @property
    def _num_buckets(self) -> int:
        return self.categorical_column._num_buckets

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        return inputs.get(self.categorical_column)

    def _get_sparse_tensors(self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None) -> Any:
        ids = inputs.get(self)
        shape = ids.dense_shape
        return IdWeightPair(sparse_reshape(ids, [shape[0], shape[1], raw.Prod(shape[2:], 0)]), None)


def _in_sequence(make_column: Callable[..., CategoricalColumn]) -> Callable[..., SequenceCategoricalColumn]:
    @functools.wraps(make_column)
    def make(*args: Any, **kwargs: Any) -> SequenceCategoricalColumn:
        return SequenceCategoricalColumn(make_column(*args, **kwargs))

    return make


sequence_categorical_column_with_hash_bucket = _in_sequence(categorical.categorical_column_with_hash_bucket)
sequence_categorical_column_with_identity = _in_sequence(categorical.categorical_column_with_identity)
sequence_categorical_column_with_vocabulary_file = _in_sequence(categorical.categorical_column_with_vocabulary_file)
sequence_categorical_column_with_vocabulary_list = _in_sequence(categorical.categorical_column_with_vocabulary_list)
