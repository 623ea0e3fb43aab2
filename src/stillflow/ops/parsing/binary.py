"""Ops between byte strings and numbers, tensors or other encodings."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.errors import DataLossError
from stillflow.ops import SCALAR, UNKNOWN, Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.strings.conversions import map_elements

_DECODES: dict[str, Any] = {"on": "numpy", "differentiable": False}
_RAW = (*dtypes.NUMERIC, dtypes.bool)
_LARGEST_INFLATED = 1 << 30


@op("bytes: string", "output: out_type", out_type=_RAW, **_DECODES)
class DecodeRaw(Op):
    out_type: DType
    little_endian: bool = True

    def shape_rule(self, data: Spec) -> Shape:
        return data.shape + Shape([None])

    def kernel(self, xp: Namespace, data: Array) -> Array:
        if not data.ndim:
            return self.numbers(data.item(), len(data.item()))
        items = data.ravel().tolist()
        size = len(items[0]) if items else 0
        for index, item in enumerate(items):
            if len(item) != size:
                raise invalid(
                    "DecodeRaw requires input strings to all be the same size, "
                    f"but element {index} has size {size} != {len(item)}"
                )
        return self.numbers(b"".join(items), size).reshape(*data.shape, size // self.out_type.size)

    def numbers(self, data: bytes, item_size: int) -> Array:
        dtype = self.out_type.numpy
        if item_size % dtype.itemsize:
            raise invalid(
                f"Input to DecodeRaw has length {item_size} that is not a multiple of {dtype.itemsize}, "
                f"the size of {self.out_type.name}"
            )
        if self.out_type is dtypes.bool:
            return np.frombuffer(data, np.uint8) != 0
        numbers = np.frombuffer(data, dtype)
        return numbers if self.little_endian else numbers.byteswap()


@op("input_bytes: string, fixed_length: int32", "output: out_type", out_type=_RAW, static="fixed_length", **_DECODES)
class DecodePaddedRaw(DecodeRaw):
    def shape_rule(self, data: Spec, fixed_length: Spec) -> Shape:  # type: ignore[override]
        size = fixed_length.value
        return data.shape + Shape([None if size is None else size // self.out_type.size])

    def kernel(self, xp: Namespace, data: Array, size: int) -> Array:  # type: ignore[override]
        if size <= 0:
            raise invalid(f"fixed_length ({size}) must be greater than zero.")
        joined = b"".join(item[:size].ljust(size, b"\0") for item in data.ravel().tolist())
        return self.numbers(joined, size).reshape(*data.shape, size // self.out_type.size)


@op("bytes: string", "output: string", **_DECODES)
class DecodeCompressed(Op):
    compression_type: str = ""

    def shape_rule(self, data: Spec) -> Shape:
        return data.shape

    def kernel(self, xp: Namespace, data: Array) -> Array:
        return map_elements(self._inflate, dtypes.string, data) if self.compression_type else data

    def _inflate(self, data: bytes) -> bytes:
        from stillflow.formats.compression import window_bits

        stream = zlib.decompressobj(window_bits(self.compression_type))
        try:
            inflated = stream.decompress(data, _LARGEST_INFLATED)
        except zlib.error as error:
            raise DataLossError.of(f"The string is not compressed with {self.compression_type}: {error}") from None
        if not stream.eof:
            raise DataLossError.of("The compressed string is cut short, or expands past the limit of 1 GiB")
        return inflated


@op("json_examples: string", "binary_examples: string", **_DECODES)
class DecodeJSONExample(Op):
    def shape_rule(self, json_examples: Spec) -> Shape:
        return json_examples.shape

    def kernel(self, xp: Namespace, json_examples: Array) -> Array:
        from google.protobuf import json_format

        from stillflow.formats import messages

        def serialized(text: bytes) -> bytes:
            return json_format.Parse(text, messages.Example()).SerializeToString(deterministic=True)

        try:
            return map_elements(serialized, dtypes.string, json_examples)
        except json_format.ParseError as error:
            raise invalid(f"Error while parsing JSON: {error}") from None


@op("tensor: T", "serialized: string", **_DECODES)
class SerializeTensor(Op):
    def shape_rule(self, tensor: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, tensor: Array) -> bytes:
        from stillflow.formats import messages, tensors

        shape = tensors.to_shape_proto(Shape(tensor.shape))
        proto = messages.TensorProto(dtype=self.T.as_datatype_enum, tensor_shape=shape)
        if self.T is dtypes.string:
            proto.string_val.extend(tensor.ravel().tolist())
        else:
            proto.tensor_content = np.asarray(tensor).tobytes()
        return proto.SerializeToString()


@op("serialized: string", "output: out_type", **_DECODES)
class ParseTensor(Op):
    out_type: DType

    def shape_rule(self, serialized: Spec) -> Shape:
        return UNKNOWN

    def kernel(self, xp: Namespace, serialized: Array) -> Array:
        from google.protobuf.message import DecodeError

        from stillflow.formats import messages, tensors

        if serialized.ndim:
            raise invalid(f"Expected `serialized` to be a scalar, got shape: {Shape(serialized.shape)}")
        try:
            proto = messages.TensorProto.FromString(serialized.item())
        except DecodeError:
            raise invalid(f"Could not parse `serialized` as TensorProto: {repr(serialized.item()[:100])[1:]}") from None
        if (stored := dtypes.as_dtype(proto.dtype)) is not self.out_type:
            raise invalid(f"Type mismatch between parsed tensor ({stored.name}) and dtype ({self.out_type.name})")
        return tensors.from_tensor_proto(proto)
