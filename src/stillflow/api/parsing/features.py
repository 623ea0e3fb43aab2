"""How programs describe features, and how a description becomes the inputs and attrs of a parser."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from stillflow.api.sparse.creation import sparse_merge
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import DType, Shape, Tensor, raw


class VarLenFeature(NamedTuple):
    dtype: Any


class FixedLenFeature(NamedTuple):
    shape: Any
    dtype: Any
    default_value: Any = None


class FixedLenSequenceFeature(NamedTuple):
    """Any number of steps of this shape. In a batch of `Example`s, `default_value` pads the shorter ones."""

    shape: Any
    dtype: Any
    allow_missing: bool = False
    default_value: Any = None


class SparseFeature(NamedTuple):
    """A sparse tensor whose indices, one list for each axis, and values are separate features."""

    index_key: Any
    value_key: str
    dtype: Any
    size: Any
    already_sorted: bool = False


def _listed(value: Any) -> list[Any]:
    return [value] if isinstance(value, str | int) else list(value)


class Layout:
    """Features sorted into the dense and the sparse ones. `kinds` are the classes that are allowed."""

    def __init__(self, features: Mapping[str, Any] | None, *kinds: type) -> None:
        self._features = dict(sorted((features or {}).items()))
        self.sparse: dict[str, DType] = {}
        self.dense: dict[str, Any] = {}
        self._shapes: dict[str, Shape] = {}
        for key, feature in self._features.items():
            if not isinstance(feature, VarLenFeature | SparseFeature | FixedLenFeature | FixedLenSequenceFeature):
                raise ValueError(f"Invalid feature {key}:{feature}.")
            if not isinstance(feature, kinds):
                raise ValueError(f"Unsupported {type(feature).__name__} {key}:{feature}.")
            if not feature.dtype:
                raise ValueError(f"Missing type for feature {key}.")
            if isinstance(feature, VarLenFeature):
                self._add_sparse(key, feature.dtype)
            elif isinstance(feature, SparseFeature):
                for index_key in _listed(feature.index_key):
                    self._add_sparse(index_key, dtypes.int64)
                self._add_sparse(feature.value_key, feature.dtype)
            else:
                self._add_dense(key, feature, FixedLenFeature in kinds)
        if both := self.sparse.keys() & self.dense.keys():
            raise ValueError(f"Dense and sparse keys must not intersect; intersection: {both}")

    def _add_sparse(self, key: str, dtype: Any) -> None:
        if self.sparse.setdefault(key, dtypes.as_dtype(dtype)) != dtype:
            raise ValueError(f"Conflicting type {self.sparse[key]} vs {dtype} for feature {key}.")

    def _add_dense(self, key: str, feature: Any, is_in_example: bool) -> None:
        if feature.shape is None:
            raise ValueError(f"Missing shape for feature {key}.")
        shape = to_shape(feature.shape)
        if not shape.is_known:
            problem = "First dimension" if shape.dims and shape.dims[0] is None else "All dimensions"
            raise ValueError(
                f"{problem} of shape for feature {key} unknown, but they need to be known: {shape}. "
                "Consider using FixedLenSequenceFeature."
            )
        if isinstance(feature, FixedLenSequenceFeature) and is_in_example:
            if not feature.allow_missing:
                raise ValueError("Unsupported: FixedLenSequenceFeature requires allow_missing to be True.")
            shape = Shape([None]) + shape
        self.dense[key], self._shapes[key] = feature, shape

    @property
    def sparse_types(self) -> list[DType]:
        return list(self.sparse.values())

    @property
    def dense_types(self) -> list[DType]:
        return [feature.dtype for feature in self.dense.values()]

    @property
    def dense_shapes(self) -> list[Shape]:
        return list(self._shapes.values())

    @property
    def optional(self) -> list[str]:
        """The feature lists that may be missing."""
        return [key for key, feature in self.dense.items() if feature.allow_missing]

    def defaults(self) -> list[Tensor]:
        """An empty one stands for a required feature."""
        return [self._default(key, feature) for key, feature in self.dense.items()]

    def _default(self, key: str, feature: Any) -> Tensor:
        value, dtype, shape = feature.default_value, dtypes.as_dtype(feature.dtype), self._shapes[key]
        name = "key_" + re.sub(r"[^A-Za-z0-9_.\-/]", "_", key)
        if value is None:
            return constant([] if shape.is_known else "" if dtype is dtypes.string else 0, dtype)
        if isinstance(value, Tensor) and shape.is_known:
            return convert_to_tensor(value, dtype)
        return raw.Reshape(
            convert_to_tensor(value, dtype, name), constant(shape.dims if shape.is_known else [], "int32")
        )

    def results(self, sparse_parts: Sequence[Sequence[Tensor]], dense: Sequence[Tensor]) -> dict[str, Any]:
        """Takes a parser's lists of indices, values and shapes, and its dense values."""
        found: dict[str, Any] = dict(zip(self.sparse, map(SparseTensor, *sparse_parts))) | dict(zip(self.dense, dense))
        joined = {key: _joined(each, found) for key, each in self._features.items() if isinstance(each, SparseFeature)}
        return {key: value for key, value in (found | joined).items() if key in self._features}


def _joined(feature: SparseFeature, found: dict[str, Any]) -> SparseTensor:
    ids, values = [found[key] for key in _listed(feature.index_key)], found[feature.value_key]
    return sparse_merge(ids, values, _listed(feature.size), already_sorted=feature.already_sorted)
