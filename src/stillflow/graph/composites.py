"""Values made of several tensors: `IndexedSlices` and `SparseTensor`."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from stillflow.graph import dtypes, hooks
from stillflow.graph.conversion import convert_to_tensor, register_tensor_conversion_function
from stillflow.graph.dtypes import DType
from stillflow.graph.graph import Graph
from stillflow.graph.inference import Spec
from stillflow.graph.operation import Operation
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.graph.shapes import Shape, merge_dims
from stillflow.graph.stacks import session_for
from stillflow.graph.tensor import Tensor
from stillflow.graph.tensor_shape import TensorShape


class Composite:
    """What fetches, feeds, branches and loops need in order to treat several tensors as one value.

    A library's subclass says it through a `_type_spec` instead.
    """

    _type_spec: Any

    def components(self) -> list[Tensor]:
        return list(self._type_spec._to_components(self))

    def with_components(self, tensors: Sequence[Tensor]) -> Self:
        return self._type_spec._from_components(tensors)

    def component_shapes(self, invariant: Shape) -> list[Shape]:
        """The shapes that the components keep in a loop, given the shape invariant of the whole."""
        raise NotImplementedError


class SparseValue(Composite):
    """A tensor given by some of its elements. It can be fed and fetched."""

    is_tensor_like = True
    values: Tensor
    indices: Tensor

    def fetched(self, arrays: Sequence[Any]) -> Any:
        """What `Session.run` returns, given the values of the components."""
        raise NotImplementedError

    @property
    def dtype(self) -> DType:
        return self.values.dtype

    @property
    def op(self) -> Operation:
        return self.values.op

    @property
    def graph(self) -> Graph:
        return self.values.graph


class IndexedSlicesValue(NamedTuple):
    values: Any
    indices: Any
    dense_shape: Any


class IndexedSlices(SparseValue):
    """Some rows of a tensor; repeated rows add up. The gradient of a gather is one of these."""

    def __init__(self, values: Tensor, indices: Tensor, dense_shape: Tensor | None = None) -> None:
        self.values, self.indices, self.dense_shape = values, indices, dense_shape

    @property
    def name(self) -> str:
        return self.values.name

    @property
    def device(self) -> str:
        return self.values.device

    @property
    def shape(self) -> TensorShape:
        return TensorShape(None if self.dense_shape is None else Spec(convert_to_tensor(self.dense_shape)).entries)

    def components(self) -> list[Tensor]:
        parts = [self.values, self.indices] + ([] if self.dense_shape is None else [self.dense_shape])
        return [convert_to_tensor(part) for part in parts]

    def with_components(self, tensors: Sequence[Tensor]) -> Self:
        return type(self)(*tensors)

    def component_shapes(self, invariant: Shape) -> list[Shape]:
        return [invariant, Shape([invariant[0]]), Shape([invariant.rank])][: len(self.components())]

    def fetched(self, arrays: Sequence[Any]) -> IndexedSlicesValue:
        return IndexedSlicesValue(arrays[0], arrays[1], arrays[2] if len(arrays) > 2 else None)

    def __neg__(self) -> IndexedSlices:
        return IndexedSlices(-self.values, self.indices, self.dense_shape)

    def __str__(self) -> str:
        return f"IndexedSlices(indices={self.indices}, values={self.values}, dense_shape={self.dense_shape})"


register_tensor_conversion_function(IndexedSlices, lambda value, name=None, **_: hooks.densify(value, name))


def _one_shape(dense_shape: Any, shape: Any) -> Any:
    if (dense_shape is None) == (shape is None):
        raise TypeError("A sparse tensor takes either `dense_shape` or, as in 0.x, `shape`")
    return shape if dense_shape is None else dense_shape


class SparseTensorValue(namedtuple("SparseTensorValue", "indices values dense_shape")):
    __slots__ = ()

    def __new__(cls, indices: Any, values: Any, dense_shape: Any = None, *, shape: Any = None) -> Self:
        return super().__new__(cls, indices, values, _one_shape(dense_shape, shape))

    @property
    def shape(self) -> Any:
        if Change.STATIC_SPARSE_SHAPE:
            raise AttributeError("From TensorFlow 1.0, a SparseTensorValue's `shape` is called `dense_shape`")
        return self.dense_shape


class SparseTensor(SparseValue):
    """A tensor that is zero except at the listed coordinates."""

    def __init__(self, indices: Any, values: Any, dense_shape: Any = None, *, shape: Any = None) -> None:
        dense_shape = _one_shape(dense_shape, shape)
        with name_scope(None, "SparseTensor", [indices, values, dense_shape]):
            self.indices = convert_to_tensor(indices, dtypes.int64, "indices")
            self.values = convert_to_tensor(values, name="values")
            self.dense_shape = convert_to_tensor(dense_shape, dtypes.int64, "dense_shape")
        count, rank = self.indices.shape.with_rank(2).static
        merge_dims(count, self.values.shape.with_rank(1).static[0])
        merge_dims(rank, self.dense_shape.shape.with_rank(1).static[0])

    @classmethod
    def from_value(cls, sparse_tensor_value: Any) -> SparseTensor:
        if not isinstance(sparse_tensor_value, SparseTensor | SparseTensorValue):
            raise TypeError(f"Neither a SparseTensor nor SparseTensorValue: {sparse_tensor_value}.")
        return cls(sparse_tensor_value.indices, sparse_tensor_value.values, sparse_tensor_value.dense_shape)

    @property
    def shape(self) -> Any:
        return self.get_shape() if Change.STATIC_SPARSE_SHAPE else self.dense_shape

    def get_shape(self) -> TensorShape:
        entries = Spec(self.dense_shape).entries
        return TensorShape(entries and [None if size == -1 else size for size in entries])

    def components(self) -> list[Tensor]:
        return [self.indices, self.values, self.dense_shape]

    def with_components(self, tensors: Sequence[Tensor]) -> Self:
        return type(self)(*tensors)

    def component_shapes(self, invariant: Shape) -> list[Shape]:
        rank = invariant.with_rank(1)[0]  # A sparse tensor's invariant is the shape of its `dense_shape`.
        return [Shape([None, rank]), Shape([None]), Shape([rank])]

    def fetched(self, arrays: Sequence[Any]) -> SparseTensorValue:
        return SparseTensorValue(*arrays)

    def consumers(self) -> list[Operation]:
        return list(dict.fromkeys(op for tensor in self.components() for op in tensor.consumers()))

    def eval(self, feed_dict: Any = None, session: Any = None) -> SparseTensorValue:
        return session_for(self.graph, session, "evaluate tensor using `eval()`").run(self, feed_dict)

    def __mul__(self, other: Any) -> SparseTensor:
        return hooks.binary_operator("mul", self, other)

    def __truediv__(self, other: Any) -> SparseTensor:
        return hooks.binary_operator("truediv", self, other)

    def __str__(self) -> str:
        return f"SparseTensor(indices={self.indices}, values={self.values}, dense_shape={self.dense_shape})"


def convert_to_tensor_or_indexed_slices(
    value: Any, dtype: Any = None, name: str | None = None, as_ref: bool = False
) -> Any:
    """Converts to a tensor, but leaves `IndexedSlices` and `SparseTensor` as they are."""
    if not isinstance(value, SparseValue):
        return convert_to_tensor(value, dtype, name, as_ref=as_ref)
    if dtype is not None and not dtypes.as_dtype(dtype).is_compatible_with(value.dtype):
        raise ValueError(f"Tensor conversion requested dtype {dtype} for Tensor with dtype {value.dtype.name}")
    return value


def is_sparse(x: Any) -> bool:
    return isinstance(x, SparseTensor | SparseTensorValue)


def convert_to_tensor_or_sparse_tensor(value: Any, dtype: Any = None, name: str | None = None) -> Any:
    if isinstance(value, SparseTensorValue):
        value = SparseTensor.from_value(value)
    if isinstance(value, SparseTensor):
        return convert_to_tensor_or_indexed_slices(value, dtype)
    return convert_to_tensor(value, dtype, name)
