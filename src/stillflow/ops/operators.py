"""What Python's operators build."""

from collections.abc import Callable
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.operand import Operand
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def true_divide(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Python 3's division: integers become floats that are wide enough for them."""
    _check_same_dtype(x, y)
    return raw.RealDiv(_inexact(x), _inexact(y), name=name)


def _inexact(x: Tensor) -> Tensor:
    return raw.Cast(x, DstT=dtypes.float32 if x.dtype.size <= 2 else dtypes.float64) if x.dtype.is_integer else x


def classic_divide(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    """Python 2's division: integers stay integers."""
    _check_same_dtype(x, y)
    return floor_divide(x, y, name) if x.dtype.is_integer else raw.RealDiv(x, y, name=name)


def floor_divide(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    truncates = x.dtype.is_integer and not Change.FLOORED_INTEGER_DIVISION
    return (raw.Div if truncates else raw.FloorDiv)(x, y, name=name)


def modulo(x: Any, y: Any, name: str | None = None) -> Tensor:
    return (raw.FloorMod if Change.FLOORED_INTEGER_DIVISION else raw.Mod)(x, y, name=name)


def matmul(a: Tensor, b: Tensor, name: str | None = None) -> Tensor:
    batched = any(rank is None or rank > 2 for rank in (a.static_shape.rank, b.static_shape.rank))
    return (raw.BatchMatMulV2 if batched else raw.MatMul)(a, b, name=name)


def _add(x: Tensor, y: Tensor, name: str) -> Tensor:
    is_v2 = Change.PLUS_IS_ADD_V2.holds and x.dtype.base_dtype is not dtypes.string
    return (raw.AddV2 if is_v2 else raw.Add)(x, y, name=name)


def exclusive_or(x: Any, y: Any, name: str | None) -> Tensor:
    return raw.LogicalAnd(raw.LogicalOr(x, y), raw.LogicalNot(raw.LogicalAnd(x, y)), name=name)


def _check_same_dtype(x: Tensor, y: Tensor) -> None:
    if x.dtype.base_dtype is not y.dtype.base_dtype:
        raise TypeError(f"x and y must have the same dtype, got {x.dtype.base_dtype!r} != {y.dtype.base_dtype!r}")


_COMPARISONS = {"lt": "Less", "le": "LessEqual", "gt": "Greater", "ge": "GreaterEqual"}
_BINARY: dict[str, str | Callable[..., Tensor]] = {
    "add": _add,
    "sub": "Sub",
    "mul": "Mul",
    "truediv": true_divide,
    "div": classic_divide,
    "floordiv": floor_divide,
    "mod": modulo,
    "pow": "Pow",
    "matmul": matmul,
    "and": "LogicalAnd",
    "or": "LogicalOr",
    "xor": exclusive_or,
}


def binary_operator(name: str, x: Any, y: Any, reflected: bool = False) -> Any:
    """The operand that is not a tensor takes the dtype of the one that is."""
    if name in _COMPARISONS:
        return getattr(raw, _COMPARISONS[name])(x, y)
    if isinstance(y, SparseTensor) and name == "mul":
        x, y = y, x
    with name_scope(None, name, [x, y]) as scope:
        if isinstance(x, SparseTensor):
            return _sparse_by_dense(name, x, y, scope)
        if reflected:
            y = convert_to_tensor(y)
            x = convert_to_tensor(x, y.dtype, "x")
        else:
            x = convert_to_tensor(x)
            try:
                y = convert_to_tensor(y, None if isinstance(y, Operand) else x.dtype, "y")
            except TypeError:
                if hasattr(type(y), f"__r{name}__") and not isinstance(y, int | float | complex | str | list | tuple):
                    return NotImplemented
                raise
        build = _BINARY[name]
        return (getattr(raw, build) if isinstance(build, str) else build)(x, y, name=scope)


def _sparse_by_dense(name: str, x: SparseTensor, dense: Any, scope: str) -> SparseTensor:
    values, dense = x.values, convert_to_tensor(dense, x.dtype, "y")
    if name == "truediv":
        values, dense = _inexact(values), _inexact(dense)
    build = raw.SparseDenseCwiseMul if name == "mul" else raw.SparseDenseCwiseDiv
    return SparseTensor(x.indices, build(x.indices, values, x.dense_shape, dense, name=scope), x.dense_shape)


def magnitude(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Abs", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        return raw.ComplexAbs(x, Tout=x.dtype.real_dtype, name=scope) if x.dtype.is_complex else raw.Abs(x, name=scope)


def unary_operator(name: str, x: Any) -> Tensor:
    return magnitude(x) if name == "abs" else getattr(raw, {"neg": "Neg", "invert": "LogicalNot"}[name])(x)
