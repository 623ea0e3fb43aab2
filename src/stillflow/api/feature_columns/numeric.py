"""Columns of numbers, as they are or sorted into buckets."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stillflow.api.feature_columns.base import CategoricalColumn, DenseColumn, IdWeightPair, LazyBuilder, check_key
from stillflow.api.parsing.features import FixedLenFeature
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import DType, Tensor, raw


@dataclass(frozen=True)
class NumericColumn(DenseColumn):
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
        return {self.key: FixedLenFeature(self.shape, self.dtype, self.default_value)}

    @property
    def _variable_shape(self) -> TensorShape:
        return TensorShape(self.shape)

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        values = inputs.get(self.key)
        if isinstance(values, SparseTensor):
            raise ValueError(
                f"The corresponding Tensor of numerical column must be a Tensor. SparseTensor is not supported. "
                f"key: {self.key}"
            )
        return raw.Cast(self.normalizer_fn(values) if self.normalizer_fn else values, DstT=dtypes.float32)


def checked_numeric_fields(key: str, shape: Any, dtype: DType, normalizer_fn: Any) -> tuple[int, ...]:
    """Gives the shape as a tuple."""
    check_key(key)
    sizes = tuple(shape) if np.iterable(shape) else (shape,)
    if not all(isinstance(size, int | np.integer) for size in sizes):
        raise TypeError(f"shape dimensions must be integer. shape: {shape}, key: {key}")
    if any(size < 1 for size in sizes):
        raise ValueError(f"shape dimensions must be greater than 0. shape: {shape}, key: {key}")
    if not (dtype.is_integer or dtype.is_floating):
        raise ValueError(f"dtype must be convertible to float. dtype: {dtype}, key: {key}")
    if normalizer_fn is not None and not callable(normalizer_fn):
        raise TypeError(f"normalizer_fn must be a callable. Given: {normalizer_fn}")
    return sizes


def _nested_tuple(value: Any) -> Any:
    return tuple(map(_nested_tuple, value)) if isinstance(value, list) else value


def checked_default(key: str, shape: tuple[int, ...], default_value: Any, dtype: DType) -> Any:
    """As nested tuples of this shape, which a single number fills."""
    if default_value is None:
        return None
    values = np.array(default_value, object)
    if values.ndim and values.shape != shape:
        raise ValueError(
            f"The shape of default_value must be equal to given shape. default_value: {default_value}, shape: {shape}"
        )
    kinds = (int, np.integer, float, np.floating) if dtype.is_floating else (int, np.integer)
    if not all(isinstance(value, kinds) for value in values.flat):
        raise TypeError(f"default_value must be compatible with dtype. default_value: {default_value}, key: {key}")
    return _nested_tuple(np.broadcast_to(values, shape).tolist())


def numeric_column(
    key: str, shape: Any = (1,), default_value: Any = None, dtype: DType = dtypes.float32, normalizer_fn: Any = None
) -> NumericColumn:
    shape = checked_numeric_fields(key, shape, dtype, normalizer_fn)
    return NumericColumn(key, shape, checked_default(key, shape, default_value, dtype), dtype, normalizer_fn)


@dataclass(frozen=True)
class BucketizedColumn(DenseColumn, CategoricalColumn):
    source_column: NumericColumn
    boundaries: tuple[float, ...]

    @property
    def name(self) -> str:
        return f"{self.source_column.name}_bucketized"

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        return self.source_column._parse_example_spec

    @property
    def _variable_shape(self) -> TensorShape:
        return TensorShape([*self.source_column.shape, len(self.boundaries) + 1])

    @property
    def _num_buckets(self) -> int:
        return (len(self.boundaries) + 1) * self.source_column.shape[0]

    def _transform_feature(self, inputs: LazyBuilder) -> Any:
        return raw.Bucketize(inputs.get(self.source_column), boundaries=self.boundaries)

    def _get_dense_tensor(self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None) -> Tensor:
        return raw.OneHot(inputs.get(self), len(self.boundaries) + 1, 1.0, 0.0)

    def _get_sparse_tensors(self, inputs: LazyBuilder, weight_collections: Any = None, trainable: Any = None) -> Any:
        """Each of an example's numbers has buckets of its own."""
        width = self.source_column.shape[0]
        buckets = raw.Reshape(inputs.get(self), [-1, width])
        ids = raw.Reshape(buckets + raw.Range(0, width, 1) * (len(self.boundaries) + 1), [-1])
        shape = raw.Shape(buckets, out_type=dtypes.int64)
        return IdWeightPair(SparseTensor(raw.Where(raw.Fill(shape, True)), ids, shape), None)


def checked_boundaries(source_column: Any, boundaries: Any) -> tuple[float, ...]:
    if not isinstance(source_column, NumericColumn):
        raise ValueError(f"source_column must be a column generated with numeric_column(). Given: {source_column}")
    if len(source_column.shape) > 1:
        raise ValueError(f"source_column must be one-dimensional column. Given: {source_column}")
    if not isinstance(boundaries, list | tuple) or any(low >= high for low, high in itertools.pairwise(boundaries)):
        raise ValueError("boundaries must be a sorted list.")
    if not boundaries:
        raise ValueError("boundaries must not be empty.")
    return tuple(boundaries)


def bucketized_column(source_column: Any, boundaries: Any) -> BucketizedColumn:
    """A boundary belongs to the bucket above it."""
    return BucketizedColumn(source_column, checked_boundaries(source_column, boundaries))
