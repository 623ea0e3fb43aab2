"""`TensorShape` and `Dimension`: static shapes as programs see them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.graph import hooks
from stillflow.graph.dtypes import DType
from stillflow.graph.releases import Change
from stillflow.graph.shapes import Dim, Shape

_gives_plain_sizes = False


def enable_v2_tensorshape() -> None:
    """Makes indexing and iterating a `TensorShape` give integers and None, in place of `Dimension`s."""
    global _gives_plain_sizes
    _gives_plain_sizes = True


def disable_v2_tensorshape() -> None:
    global _gives_plain_sizes
    _gives_plain_sizes = False


def _size(value: Any) -> Dim:
    if value is None:
        return None
    if isinstance(value, Dimension):
        return value.value
    if isinstance(value, DType):
        raise TypeError(f"Cannot convert {value} to Dimension")
    size = int(value)
    if not isinstance(value, str | bytes) and size != value:
        raise ValueError(f"Ambiguous dimension: {value}")
    if size < 0:
        raise ValueError(f"Dimension {size} must be >= 0")
    return size


def _operator(function: Callable[[int, int], Any], *, reflected: bool = False) -> Callable[[Dimension, Any], Any]:
    """An operator whose result is unknown when either size is."""
    compares = isinstance(function(1, 1), bool)

    def method(self: Dimension, other: Any) -> Any:
        try:
            size = _size(other)
        except (TypeError, ValueError):
            return NotImplemented
        if reflected and not Change.NUMBER_TIMES_DIMENSION.may_hold:
            return NotImplemented
        if self.value is None or size is None:
            return None if compares else Dimension(None)
        result = function(size, self.value) if reflected else function(self.value, size)
        return result if compares else Dimension(result)

    return method


class Dimension:
    """One size of a static shape. `value` is None when it is unknown."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = _size(value)

    @property
    def value(self) -> Dim:
        return self._value

    __add__, __radd__ = _operator(operator.add), _operator(operator.add, reflected=True)
    __mul__, __rmul__ = _operator(operator.mul), _operator(operator.mul, reflected=True)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, reflected=True)
    __mod__, __rmod__ = _operator(operator.mod), _operator(operator.mod, reflected=True)
    __floordiv__ = __div__ = _operator(operator.floordiv)
    __rfloordiv__ = _operator(operator.floordiv, reflected=True)
    __lt__, __le__, __gt__, __ge__ = map(_operator, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = _operator(operator.eq), _operator(operator.ne)

    def __hash__(self) -> int:
        return hash(self._value)

    def __index__(self) -> int:
        if self._value is None:
            raise TypeError("An unknown Dimension has no integer value: __int__ returned non-int (type NoneType)")
        return self._value

    def __int__(self) -> Any:
        """Keras 1 calls this itself, and gets None for an unknown size. `int()` refuses that."""
        return self._value

    def __repr__(self) -> str:
        return f"Dimension({self._value})"

    def __str__(self) -> str:
        return "?" if self._value is None else str(self._value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Dimension, (self._value,)

    def is_compatible_with(self, other: Any) -> bool:
        size = _size(other)
        return self._value is None or size is None or self._value == size

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Dimensions {self} and {other} are not compatible")

    def merge_with(self, other: Any) -> Dimension:
        self.assert_is_compatible_with(other)
        return Dimension(other if self._value is None else self._value)


def to_shape(value: Any) -> Shape:
    """Accepts a TensorShape, its protobuf, a sequence of sizes, one size, or None."""
    if isinstance(value, Shape):
        return value
    if isinstance(value, TensorShape):
        return value.static
    if value is None or getattr(value, "unknown_rank", False):
        return Shape.unknown()
    if hasattr(value, "unknown_rank"):
        return Shape(None if dim.size == -1 else dim.size for dim in value.dim)
    try:
        sizes = iter(value)
    except TypeError:
        return Shape([_size(value)])
    return Shape(map(_size, sizes))


class TensorShape:
    """A static shape, whose rank and sizes may each be unknown."""

    __slots__ = ("static",)

    def __init__(self, dims: Any) -> None:
        self.static = to_shape(dims)

    @property
    def rank(self) -> int | None:
        return self.static.rank

    ndims = rank

    @property
    def dims(self) -> list[Dimension] | None:
        return None if self.static.dims is None else list(map(Dimension, self.static))

    _dims = dims

    def __len__(self) -> int:
        if self.static.dims is None:
            raise ValueError("Cannot take the length of shape with unknown rank.")
        return len(self.static.dims)

    def __bool__(self) -> bool:
        return self.static.dims is not None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.static) if _gives_plain_sizes else map(Dimension, self.static)

    def __getitem__(self, key: Any) -> Any:
        dims = self.static.dims
        if not isinstance(key, slice):
            size = None if dims is None else dims[key]
            return size if _gives_plain_sizes else Dimension(size)
        if dims is not None:
            return TensorShape(Shape(dims[key]))
        if key.step is not None:
            raise ValueError("Steps not yet handled")
        start = key.start or 0
        return unknown_shape(None if key.stop is None or start < 0 or key.stop < 0 else key.stop - start)

    def __eq__(self, other: object) -> bool:
        try:
            shape = to_shape(other)
        except (TypeError, ValueError):
            return NotImplemented
        # Two unknown sizes are not known to be equal, unless they belong to the same shape.
        return self.static is shape or (self.static == shape and None not in (shape.dims or ()))

    def __ne__(self, other: object) -> bool:
        try:
            shape = to_shape(other)
        except (TypeError, ValueError):
            return NotImplemented
        if self.rank is None or shape.rank is None:
            raise ValueError("The inequality of unknown TensorShapes is undefined.")
        return not self == shape

    def __hash__(self) -> int:
        return hash(self.static)

    def __add__(self, other: Any) -> TensorShape:
        return self.concatenate(other)

    def __radd__(self, other: Any) -> TensorShape:
        return TensorShape(other).concatenate(self)

    def __repr__(self) -> str:
        return f"TensorShape({None if self.rank is None else list(self)})"

    def __str__(self) -> str:
        if self.rank is None:
            return "<unknown>"
        return f"({self[0]},)" if self.rank == 1 else f"({', '.join(map(str, self))})"

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorShape, (self.static.dims,)

    def as_list(self) -> list[Dim]:
        if self.static.dims is None:
            raise ValueError("as_list() is not defined on an unknown TensorShape.")
        return list(self.static.dims)

    def as_proto(self) -> Any:
        return hooks.to_shape_proto(self.static)

    def num_elements(self) -> Dim:
        return self.static.size

    def is_fully_defined(self) -> bool:
        return self.static.is_known

    def is_compatible_with(self, other: Any) -> bool:
        return self.static.is_compatible_with(to_shape(other))

    def concatenate(self, other: Any) -> TensorShape:
        return TensorShape(self.static + to_shape(other))

    def merge_with(self, other: Any) -> TensorShape:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are not compatible")
        return TensorShape(self.static.merge(to_shape(other)))

    def most_specific_compatible_shape(self, other: Any) -> TensorShape:
        return TensorShape(self.static.common(to_shape(other)))

    def with_rank(self, rank: int | None) -> TensorShape:
        self.assert_has_rank(rank)
        return TensorShape(self.static.with_rank(rank))

    def with_rank_at_least(self, rank: int) -> TensorShape:
        if self.rank is not None and self.rank < rank:
            raise ValueError(f"Shape {self} must have rank at least {rank}")
        return self

    def with_rank_at_most(self, rank: int) -> TensorShape:
        if self.rank is not None and self.rank > rank:
            raise ValueError(f"Shape {self} must have rank at most {rank}")
        return self

    def assert_has_rank(self, rank: int | None) -> None:
        if rank is not None and self.rank not in (None, rank):
            raise ValueError(f"Shape {self} must have rank {rank}")

    def assert_same_rank(self, other: Any) -> None:
        other = TensorShape(other)
        if self.rank is not None and other.rank not in (None, self.rank):
            raise ValueError(f"Shapes {self} and {other} must have the same rank")

    def assert_is_compatible_with(self, other: Any) -> None:
        if not self.is_compatible_with(other):
            raise ValueError(f"Shapes {self} and {TensorShape(other)} are incompatible")

    def assert_is_fully_defined(self) -> None:
        if not self.is_fully_defined():
            raise ValueError(f"Shape {self} is not fully defined")


def as_shape(shape: Any) -> TensorShape:
    return shape if isinstance(shape, TensorShape) else TensorShape(shape)


def as_dimension(value: Any) -> Dimension:
    return value if isinstance(value, Dimension) else Dimension(value)


def dimension_value(dimension: Any) -> Any:
    return dimension.value if isinstance(dimension, Dimension) else dimension


def dimension_at_index(shape: TensorShape, index: int) -> Dimension:
    return Dimension(shape[index])


def unknown_shape(rank: int | None = None, ndims: int | None = None) -> TensorShape:
    return TensorShape(Shape.unknown(ndims if rank is None else rank))


def scalar() -> TensorShape:
    return TensorShape([])


def vector(length: Any) -> TensorShape:
    return TensorShape([length])


def matrix(rows: Any, cols: Any) -> TensorShape:
    return TensorShape([rows, cols])
