"""Python's operators on tensors and variables."""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

from stillflow.graph import hooks

if TYPE_CHECKING:
    from stillflow.graph.tensor import Tensor


def _binary(name: str, *, reflected: bool = False) -> Any:
    if reflected:
        return lambda self, other: hooks.binary_operator(name, other, self, reflected=True)
    return lambda self, other: hooks.binary_operator(name, self, other)


@dataclasses.dataclass(frozen=True)
class _Reference:
    """A key for dicts, which in TensorFlow 2 a tensor cannot be."""

    operand: Operand

    def deref(self) -> Operand:
        return self.operand


class Operand:
    """Anything that converts to a tensor and can stand in an expression. `==` stays identity."""

    __slots__ = ()
    __array_priority__ = 100  # `array * tensor` must reach `__rmul__`.

    __add__, __radd__ = _binary("add"), _binary("add", reflected=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", reflected=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", reflected=True)
    __truediv__, __rtruediv__ = _binary("truediv"), _binary("truediv", reflected=True)
    __div__, __rdiv__ = _binary("div"), _binary("div", reflected=True)
    __floordiv__, __rfloordiv__ = _binary("floordiv"), _binary("floordiv", reflected=True)
    __mod__, __rmod__ = _binary("mod"), _binary("mod", reflected=True)
    __pow__, __rpow__ = _binary("pow"), _binary("pow", reflected=True)
    __matmul__, __rmatmul__ = _binary("matmul"), _binary("matmul", reflected=True)
    __and__, __rand__ = _binary("and"), _binary("and", reflected=True)
    __or__, __ror__ = _binary("or"), _binary("or", reflected=True)
    __xor__, __rxor__ = _binary("xor"), _binary("xor", reflected=True)
    __lt__, __le__, __gt__, __ge__ = _binary("lt"), _binary("le"), _binary("gt"), _binary("ge")

    def __neg__(self) -> Tensor:
        return hooks.unary_operator("neg", self)

    def __abs__(self) -> Tensor:
        return hooks.unary_operator("abs", self)

    def __invert__(self) -> Tensor:
        return hooks.unary_operator("invert", self)

    def __getitem__(self, index: Any) -> Tensor:
        return hooks.get_item(self, index)

    def experimental_ref(self) -> _Reference:
        return _Reference(self)


# Libraries copy these to their own classes that stand for tensors.
OPERATORS = {name for name, member in vars(Operand).items() if callable(member) and name.startswith("__")}
