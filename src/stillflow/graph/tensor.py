"""`Tensor`: one output of an operation."""

from __future__ import annotations

from collections import UserDict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from stillflow.graph.dtypes import DType
from stillflow.graph.errors import OperatorNotAllowedInGraphError
from stillflow.graph.operand import OPERATORS, Operand
from stillflow.graph.releases import Change, tensors_are_true
from stillflow.graph.shapes import UNKNOWN, Shape
from stillflow.graph.stacks import session_for
from stillflow.graph.tensor_shape import TensorShape, to_shape

if TYPE_CHECKING:
    from stillflow.graph.graph import Graph
    from stillflow.graph.operation import Operation


class _HasDict:
    pass


class _Attributes(UserDict[str, Any]):
    """A tensor's `__dict__`, through which programs replace its shape from 1.8 on."""

    def __init__(self, tensor: Tensor) -> None:
        self._tensor, self.data = tensor, vars(_HasDict)["__dict__"].__get__(tensor)

    def __setitem__(self, key: str, value: Any) -> None:
        if key == "_shape_val":
            self._tensor._shape = value
        else:
            self.data[key] = value


def _private_alias(name: str) -> property:
    """Programs reach past the public properties, as in `tensor._op.type`."""
    return property(lambda tensor: getattr(tensor, name), lambda tensor, value: setattr(tensor, name, value))


class Tensor(Operand, _HasDict):
    """A symbolic value. `static_shape` is what our own code reads; `shape` is its public form."""

    OVERLOADABLE_OPERATORS = OPERATORS
    _public_shape: TensorShape | None = None

    def __init__(self, op: Operation, value_index: int, dtype: DType) -> None:
        self.op = op
        self.value_index = value_index
        self.dtype = dtype
        self.static_shape: Shape = UNKNOWN
        self._consumers: list[Operation] = []

    @property
    def graph(self) -> Graph:
        return self.op.graph

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    @property
    def device(self) -> str:
        return self.op.device

    @property
    def shape(self) -> TensorShape:
        if self._public_shape is None or self._public_shape.static is not self.static_shape:
            self._public_shape = TensorShape(self.static_shape)  # Libraries compare it by identity.
        return self._public_shape

    @property
    def _shape(self) -> TensorShape:
        return self.shape

    @_shape.setter
    def _shape(self, shape: Any) -> None:
        """Programs loosen shapes this way, as when they give a graph made for one image a whole batch."""
        self.static_shape = to_shape(shape)
        self.graph.note_rewiring()

    _shape_val = _shape
    _op, _value_index, _dtype = _private_alias("op"), _private_alias("value_index"), _private_alias("dtype")
    __dict__ = property(_Attributes)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.__dict__]

    def get_shape(self) -> TensorShape:
        return self.shape

    def set_shape(self, shape: Any) -> None:
        """Adds to what is known of the shape. Only ops made afterwards see it."""
        try:
            self.static_shape = self.static_shape.merge(to_shape(shape))
        except ValueError as error:
            raise ValueError(f"{error}. Shapes {self.shape} and {TensorShape(shape)} are not compatible") from None

    def consumers(self) -> list[Operation]:
        return list(self._consumers)

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        return session_for(self.graph, session, "evaluate tensor using `eval()`").run(self, feed_dict)

    def _shape_as_list(self) -> list[int | None] | None:
        return None if self.static_shape.dims is None else list(self.static_shape.dims)

    def _shape_tuple(self) -> tuple[int | None, ...] | None:
        return self.static_shape.dims

    def _as_tf_output(self) -> Tensor:
        return self

    def _rank(self) -> int | None:
        return self.static_shape.rank

    def __bool__(self) -> bool:
        if tensors_are_true():
            return True
        raise OperatorNotAllowedInGraphError(
            "Using a `tf.Tensor` as a Python `bool` is not allowed. Write `if t is not None:` to see whether "
            "a tensor is defined, and `tf.cond` to branch on its value."
        )

    __nonzero__ = __bool__

    def __iter__(self) -> Iterator[Tensor]:
        if not Change.LONGER_ERROR_PHRASES:
            raise TypeError(f"'Tensor' object is not iterable. Use `tf.unpack` or `tf.map_fn` on {self.name}.")
        raise OperatorNotAllowedInGraphError(
            f"{self.name} is not iterable: iterating over `tf.Tensor` is not allowed. Use `tf.unstack` or `tf.map_fn`."
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """To NumPy a tensor is one object, so that `np.prod([batch_size, 3])` multiplies."""
        if dtype is not None and np.dtype(dtype) != object:
            raise NotImplementedError(f"Cannot convert a symbolic Tensor ({self.name}) to a numpy array.")
        holder = np.empty((), object)
        holder.fill(self)
        return holder

    def __deepcopy__(self, memo: Any = None) -> Tensor:
        # A tensor is its identity: a second object for the same output could not be fed or differentiated.
        return self

    __copy__ = __deepcopy__

    def __str__(self) -> str:
        shape = "" if self.static_shape.rank is None else f", shape={self.shape}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self.dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tf.Tensor '{self.name}' shape={self.shape} dtype={self.dtype.name}>"


class EagerTensor(Tensor):
    """Libraries test for this class. It has no instances."""
