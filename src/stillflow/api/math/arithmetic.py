"""Sums, products, quotients and remainders."""

from collections.abc import Callable
from typing import Any

from stillflow.api.math.sparse_values import on_values
from stillflow.graph.composites import IndexedSlices, convert_to_tensor_or_indexed_slices
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import as_dtype
from stillflow.graph.operand import Operand
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, operators, raw
from stillflow.ops.gradient_helpers import zeros_like


def add(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Add(x, y, name=name)


def subtract(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Sub(x, y, name=name)


def multiply(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Mul(x, y, name=name)


def squared_difference(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.SquaredDifference(x, y, name=name)


def negative(x: Any, name: str | None = None) -> Any:
    return on_values(raw.Neg, x, name)


def cross(a: Any, b: Any, name: str | None = None) -> Tensor:
    return raw.Cross(a, b, name=name)


def _in_dtype_of_first(build: Callable[..., Tensor], x: Any, y: Any, name: str | None, default_name: str) -> Tensor:
    with name_scope(name, default_name, [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        return build(x, convert_to_tensor(y, None if isinstance(y, Operand) else x.dtype, "y"), name=scope)


def divide(x: Any, y: Any, name: str | None = None) -> Any:
    """`x / y`, so with no name two Python numbers give a Python number."""
    return x / y if name is None else _in_dtype_of_first(operators.true_divide, x, y, name, "truediv")


def truediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "truediv", [x, y]) as scope:
        return operators.true_divide(convert_to_tensor(x, name="x"), convert_to_tensor(y, name="y"), scope)


def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Python 2's division: integers stay integers."""
    with name_scope(name, "div", [x, y]) as scope:
        x = convert_to_tensor(x, name="x")
        return operators.classic_divide(x, convert_to_tensor(y, x.dtype, "y"), scope)


def floordiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x // y`. Unlike `floor_div`, it takes integers towards zero before release 1.0."""
    return _in_dtype_of_first(operators.floor_divide, x, y, name, "floordiv")


def mod(x: Any, y: Any, name: str | None = None) -> Tensor:
    """`x % y`. Unlike `floormod`, it has the sign of `x` before release 1.0."""
    return operators.modulo(x, y, name)


def realdiv(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.RealDiv(x, y, name=name)


def floor_div(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.FloorDiv(x, y, name=name)


def floormod(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.FloorMod(x, y, name=name)


def truncatediv(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.TruncateDiv(x, y, name=name)


def truncatemod(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.TruncateMod(x, y, name=name)


def xdivy(x: Any, y: Any, name: str | None = None) -> Tensor:
    return raw.Xdivy(x, y, name=name)


def reciprocal(x: Any, name: str | None = None) -> Tensor:
    return raw.Reciprocal(x, name=name)


def divide_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Zero wherever `y` is."""
    return _in_dtype_of_first(raw.DivNoNan, x, y, name, "div_no_nan")


def multiply_no_nan(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Zero wherever `y` is."""
    return _in_dtype_of_first(raw.MulNoNan, x, y, name, "multiply_no_nan")


def reciprocal_no_nan(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "reciprocal_no_nan", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        return raw.DivNoNan(convert_to_tensor(1, x.dtype, "one"), x, name=scope)


def scalar_mul(scalar: Any, x: Any, name: str | None = None) -> Any:
    """Keeps `IndexedSlices` sparse."""
    x = convert_to_tensor_or_indexed_slices(x)
    with x.graph.as_default():
        scalar = convert_to_tensor(scalar, x.dtype, "scalar")
    if scalar.static_shape.rank != 0:
        raise ValueError(f"Only scalar multiply works, got shape {scalar.shape}")
    if isinstance(x, IndexedSlices):
        return IndexedSlices(raw.Mul(scalar, x.values, name=name), x.indices, x.dense_shape)
    return raw.Mul(scalar, x, name=name)


def _terms(inputs: Any) -> list[Tensor]:
    if not inputs or not isinstance(inputs, list | tuple):
        raise ValueError("inputs must be a list of at least one Tensor/IndexedSlices with the same dtype and shape")
    return [convert_to_tensor(term) for term in inputs]


def _only_term(term: Tensor, name: str | None) -> Tensor:
    return raw.Identity(term, name=name) if name else term


def add_n(inputs: Any, name: str | None = None) -> Tensor:
    terms = _terms(inputs)
    return raw.AddN(terms, name=name) if len(terms) > 1 else _only_term(terms[0], name)


def accumulate_n(inputs: Any, shape: Any = None, tensor_dtype: Any = None, name: str | None = None) -> Tensor:
    terms = _terms(inputs)
    dtype = terms[0].dtype.base_dtype
    if any(term.dtype.base_dtype is not dtype for term in terms):
        raise ValueError("inputs must be a list of tensors with the same dtype and shape")
    if tensor_dtype is not None and as_dtype(tensor_dtype).base_dtype is not dtype:
        raise TypeError(f"tensor_dtype is {tensor_dtype}, but input is of type {dtype}")
    shape = terms[0].shape.merge_with(TensorShape(shape))
    return raw.AccumulateNV2(terms, shape=shape, name=name) if len(terms) > 1 else _only_term(terms[0], name)


def polyval(coeffs: Any, x: Any, name: str | None = None) -> Tensor:
    """The polynomial with these coefficients, the highest power's first."""
    with name_scope(name, "polyval", [*coeffs, x]):
        x = convert_to_tensor(x, name="x")
        terms = [convert_to_tensor(each, x.dtype, f"coeff_{index}") for index, each in enumerate(coeffs)]
        total = terms[0] if terms else zeros_like(x)
        for term in terms[1:]:
            total = term + total * x
        return total
