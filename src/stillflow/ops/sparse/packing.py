"""Ops that let a sparse tensor travel as dense values: serialised, or as a handle to a session's store."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import SCALAR, Array, Context, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.sparse.parts import check_ascending, check_parts, indices_shape, offsets, parts_shapes

Parts = Sequence[Array]

_INPUTS = "sparse_indices: int64, sparse_values: T, sparse_shape: int64"
_OUTPUTS = "sparse_indices: int64, sparse_values: dtype, sparse_shape: int64"
_PACKED = dtypes.string, dtypes.variant
_OPAQUE: dict[str, Any] = {"differentiable": False, "on": "numpy"}


def _checked(indices: Array, values: Array, shape: Array) -> Parts:
    check_parts(indices, values, shape.tolist())
    return indices, values, shape


def _unstack(indices: Array, values: Array, shape: Array) -> list[Parts]:
    _checked(indices, values, shape)
    if len(shape) < 2:
        raise invalid(f"Rank of input SparseTensor should be > 1, but saw rank: {len(shape)}")
    check_ascending(indices, offsets(indices, shape.tolist()))
    edges = indices[:, 0].searchsorted(np.arange(shape[0] + 1)).tolist()
    return [(indices[start:stop, 1:], values[start:stop], shape[1:]) for start, stop in itertools.pairwise(edges)]


def _stack(tensors: list[Parts], leading: tuple[int, ...], dtype: DType) -> list[Array]:
    """Each axis after the leading ones gets the largest of the tensors' sizes."""
    if not tensors:
        raise invalid("Must have at least 1 serialized SparseTensor, but input matrix has 0 rows")
    indices, values, shapes = zip(*tensors)
    for number, (own_values, shape) in enumerate(zip(values, shapes)):
        if own_values.dtype != dtype.numpy:
            found = dtypes.name_in_errors(dtypes.as_dtype(own_values.dtype))
            raise invalid(
                f"Requested SparseTensor of type {dtypes.name_in_errors(dtype)} "
                f"but SparseTensor[{number}].values.dtype() == {found}"
            )
        if len(shape) != len(shapes[0]):
            raise invalid(
                f"Inconsistent rank across SparseTensors: rank prior to SparseTensor[{number}] was: "
                f"{len(shapes[0]) + len(leading)} but rank of SparseTensor[{number}] is: {len(shape) + len(leading)}"
            )
    places = np.indices(leading, np.int64).reshape(len(leading), len(tensors)).T.repeat(list(map(len, values)), 0)
    shape = np.array([*leading, *np.max(shapes, 0)], np.int64)
    return [np.hstack([places, np.concatenate(indices)]), np.concatenate(values), shape]


def _serialize(part: Array) -> bytes:
    from stillflow.formats.tensors import to_tensor_proto

    return to_tensor_proto(part).SerializeToString()


def _parse(packed: Any) -> Array:
    if not isinstance(packed, bytes):
        return packed
    from google.protobuf.message import DecodeError

    from stillflow.formats import messages
    from stillflow.formats.tensors import from_tensor_proto

    try:
        return from_tensor_proto(messages.TensorProto.FromString(packed))
    except (DecodeError, TypeError, ValueError) as error:
        raise invalid(f"Could not parse serialized proto: {error}") from None


_serializing = op(_INPUTS, "serialized_sparse: out_type", out_type=_PACKED, **_OPAQUE)


@_serializing
class SerializeSparse(Op):
    out_type: DType = dtypes.string

    def shape_rule(self, *parts: Spec) -> Shape:
        indices_shape(*parts)
        return Shape([3])

    def kernel(self, xp: Namespace, *parts: Array) -> Array:
        return self.pack([_checked(*parts)])[0]

    def pack(self, tensors: list[Parts]) -> Array:
        pack = _serialize if self.out_type is dtypes.string else np.array
        return np.fromiter((pack(part) for parts in tensors for part in parts), object).reshape(-1, 3)


@_serializing
class SerializeManySparse(SerializeSparse):
    def shape_rule(self, *parts: Spec) -> Shape:
        indices_shape(*parts)
        return Shape([None, 3])

    def kernel(self, xp: Namespace, *parts: Array) -> Array:
        return self.pack(_unstack(*parts))


@op("serialized_sparse: Tserialized", _OUTPUTS, Tserialized=_PACKED, **_OPAQUE)
class DeserializeSparse(Op):
    dtype: DType

    def shape_rule(self, packed: Spec) -> list[Shape]:
        packed.shape.with_rank_at_least(1)[-1:].merge(Shape([3]))
        return parts_shapes(None)

    def kernel(self, xp: Namespace, packed: Array) -> list[Array]:
        if packed.shape[-1:] != (3,):
            raise invalid(f"Serialized sparse should have 3 as the last dimension {Shape(packed.shape)}")
        tensors = [_checked(*map(_parse, row)) for row in packed.reshape(-1, 3)]
        return _stack(tensors, packed.shape[:-1], self.dtype)


@op("serialized_sparse: string", _OUTPUTS, **_OPAQUE)
class DeserializeManySparse(DeserializeSparse):
    def shape_rule(self, packed: Spec) -> list[Shape]:
        packed.shape.merge(Shape([None, 3]))
        return parts_shapes(None)


class _Store:
    def __init__(self) -> None:
        self.tensors: dict[int, Parts] = {}
        self._handles = itertools.count()

    def add(self, parts: Parts) -> int:
        handle = next(self._handles)
        self.tensors[handle] = [np.array(part) for part in parts]
        return handle


class _WithStore(Op):
    container: str = ""
    shared_name: str = ""

    def store(self, run: Context) -> _Store:
        return run.resource(("sparse tensors", self.container, self.shared_name or self.node_name), _Store)


@op(_INPUTS, "sparse_handle: int64", context=True, **_OPAQUE)
class AddSparseToTensorsMap(_WithStore):
    def shape_rule(self, *parts: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, run: Context, *parts: Array) -> Array:
        return np.int64(self.store(run).add(_checked(*parts)))


@op(_INPUTS, "sparse_handles: int64", context=True, **_OPAQUE)
class AddManySparseToTensorsMap(_WithStore):
    def shape_rule(self, *parts: Spec) -> Shape:
        return Shape([None])

    def kernel(self, xp: Namespace, run: Context, *parts: Array) -> Array:
        return np.fromiter(map(self.store(run).add, _unstack(*parts)), np.int64)


@op("sparse_handles: int64", _OUTPUTS, context=True, **_OPAQUE)
class TakeManySparseFromTensorsMap(_WithStore):
    dtype: DType

    def shape_rule(self, handles: Spec) -> list[Shape]:
        handles.shape.with_rank(1)
        return parts_shapes(None)

    def kernel(self, xp: Namespace, run: Context, handles: Array) -> list[Array]:
        if handles.ndim != 1:
            raise invalid(f"sparse_handles should be a vector but received shape {Shape(handles.shape)}")
        try:
            tensors = list(map(self.store(run).tensors.pop, handles.tolist()))
        except KeyError as error:
            raise invalid(f"Unable to find SparseTensor: {error} in map: {self.shared_name}") from None
        return _stack(tensors, handles.shape, self.dtype)
