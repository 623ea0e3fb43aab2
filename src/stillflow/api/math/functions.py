"""Elementary functions: powers, logarithms, trigonometry, rounding and signs."""

from typing import Any

from stillflow.api.math.sparse_values import on_values
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, operators, raw


def pow(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Pow(x, y, name=name)


def square(x: Any, name: str | None = None) -> Any:
    return on_values(raw.Square, x, name)


def sqrt(x: Any, name: str | None = None) -> Any:
    return on_values(raw.Sqrt, x, name)


def rsqrt(x: Any, name: str | None = None) -> Tensor:
    return raw.Rsqrt(x, name=name)


def exp(x: Any, name: str | None = None) -> Tensor:
    return raw.Exp(x, name=name)


def expm1(x: Any, name: str | None = None) -> Tensor:
    return raw.Expm1(x, name=name)


def log(x: Any, name: str | None = None) -> Tensor:
    return raw.Log(x, name=name)


def log1p(x: Any, name: str | None = None) -> Tensor:
    return raw.Log1p(x, name=name)


def xlogy(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Xlogy(x, y, name=name)


def sigmoid(x: Any, name: str | None = None) -> Tensor:
    return raw.Sigmoid(x, name=name)


def sin(x: Any, name: str | None = None) -> Tensor:
    return raw.Sin(x, name=name)


def cos(x: Any, name: str | None = None) -> Tensor:
    return raw.Cos(x, name=name)


def tan(x: Any, name: str | None = None) -> Tensor:
    return raw.Tan(x, name=name)


def asin(x: Any, name: str | None = None) -> Tensor:
    return raw.Asin(x, name=name)


def acos(x: Any, name: str | None = None) -> Tensor:
    return raw.Acos(x, name=name)


def atan(x: Any, name: str | None = None) -> Tensor:
    return raw.Atan(x, name=name)


def atan2(y: Any, x: Any, name: str | None = None) -> Tensor:
    return raw.Atan2(y, x, name=name)


def sinh(x: Any, name: str | None = None) -> Tensor:
    return raw.Sinh(x, name=name)


def cosh(x: Any, name: str | None = None) -> Tensor:
    return raw.Cosh(x, name=name)


def tanh(x: Any, name: str | None = None) -> Any:
    return on_values(raw.Tanh, x, name)


def asinh(x: Any, name: str | None = None) -> Tensor:
    return raw.Asinh(x, name=name)


def acosh(x: Any, name: str | None = None) -> Tensor:
    return raw.Acosh(x, name=name)


def atanh(x: Any, name: str | None = None) -> Tensor:
    return raw.Atanh(x, name=name)


def abs(x: Any, name: str | None = None) -> Any:
    return on_values(operators.magnitude, x, name)


def sign(x: Any, name: str | None = None) -> Any:
    return on_values(raw.Sign, x, name)


def maximum(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Maximum(x, y, name=name)


def minimum(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Minimum(x, y, name=name)


def floor(x: Any, name: str | None = None) -> Tensor:
    return raw.Floor(x, name=name)


def ceil(x: Any, name: str | None = None) -> Tensor:
    return raw.Ceil(x, name=name)


def rint(x: Any, name: str | None = None) -> Tensor:
    return raw.Rint(x, name=name)


def round(x: Any, name: str | None = None) -> Tensor:
    """Halves go to the even neighbour, or up before release 0.12."""
    x = convert_to_tensor(x, name="x")
    if x.dtype.is_integer:
        return x
    if Change.ROUND_TO_EVEN:
        return raw.Round(x, name=name)
    with name_scope(name, "Round", [x]) as scope:
        return raw.Floor(x + 0.5, name=scope)


def nextafter(x1: Any, x2: Any, name: str | None = None) -> Tensor:
    return raw.NextAfter(x1, x2, name=name)
