"""The types and shapes of inputs, apart from any graph."""

from __future__ import annotations

from collections import namedtuple
from typing import Any, Self

from stillflow.api.parsing.features import FixedLenFeature, VarLenFeature
from stillflow.api.placeholders import placeholder
from stillflow.graph import dtypes, nest
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor


class TensorSignature(namedtuple("TensorSignature", "dtype shape is_sparse")):
    def __new__(cls, tensor: Any) -> Self:
        if isinstance(tensor, SparseTensor):
            return super().__new__(cls, tensor.values.dtype, None, True)
        tensor = convert_to_tensor(tensor)
        return super().__new__(cls, tensor.dtype, tensor.get_shape(), False)

    def is_compatible_with(self, other: TensorSignature) -> bool:
        """The sizes of the batches may differ."""
        if not self.dtype.is_compatible_with(other.dtype) or self.is_sparse != other.is_sparse:
            return False
        if self.is_sparse or None in (self.shape.ndims, other.shape.ndims):
            return True
        return self.shape.ndims == other.shape.ndims and self.shape[1:].is_compatible_with(other.shape[1:])

    def get_placeholder(self) -> Any:
        if self.is_sparse:
            return SparseTensor(placeholder(dtypes.int64), placeholder(self.dtype), placeholder(dtypes.int64))
        return placeholder(self.dtype, [None, *self.shape[1:]] if self.shape.ndims else self.shape)

    def get_feature_spec(self) -> Any:
        stored = {dtypes.int32: dtypes.int64, dtypes.float64: dtypes.float32}.get(self.dtype, self.dtype)
        return VarLenFeature(stored) if self.is_sparse else FixedLenFeature(self.shape[1:], stored)


def create_signatures(tensors: Any) -> Any:
    if isinstance(tensors, dict):
        return {key: create_signatures(value) for key, value in tensors.items()}
    if nest.is_sequence(tensors):
        return [create_signatures(value) for value in tensors]
    return None if tensors is None else TensorSignature(tensors)


def create_placeholders_from_signatures(signatures: Any) -> Any:
    if isinstance(signatures, dict):
        return {key: create_placeholders_from_signatures(value) for key, value in signatures.items()}
    if isinstance(signatures, list):
        return [create_placeholders_from_signatures(value) for value in signatures]
    return None if signatures is None else signatures.get_placeholder()


def tensors_compatible(tensors: Any, signatures: Any) -> bool:
    if tensors is None or signatures is None:
        return tensors is signatures
    if isinstance(tensors, dict) != isinstance(signatures, dict):
        return False
    if isinstance(signatures, dict):
        return all(key in tensors and tensors_compatible(tensors[key], each) for key, each in signatures.items())
    return TensorSignature(tensors).is_compatible_with(signatures)
