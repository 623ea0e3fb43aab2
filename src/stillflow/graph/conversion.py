"""Turns values, variables and lists of tensors into tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from stillflow.graph.dtypes import DType, as_dtype, string
from stillflow.graph.inference import evaluate, is_partial
from stillflow.graph.literals import fit_to_shape, holds_tensors, tensors_in, to_array
from stillflow.graph.operand import Operand
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_default_graph, graph_of, name_scope
from stillflow.graph.tensor import Tensor

Converter = Callable[..., Any]

_converters: list[tuple[int, Any, Converter]] = []

# TensorFlow looks through no others, and programs branch on what it finds.
_SEEN_THROUGH = frozenset(
    "Const Shape Size Rank Range Cast Concat ConcatV2 Pack Unpack Fill Equal NotEqual GreaterEqual StopGradient "  # noqa: SIM905
    "Identity".split()
)


def register_tensor_conversion_function(base_type: Any, conversion_func: Converter, priority: int = 100) -> None:
    """Registers `conversion_func(value, dtype=None, name=None, as_ref=False)` for instances of a type."""
    if not all(isinstance(item, type) for item in (base_type if isinstance(base_type, tuple) else [base_type])):
        raise TypeError("base_type must be a type or a tuple of types.")
    if not callable(conversion_func):
        raise TypeError("conversion_func must be callable.")
    _converters.append((priority, base_type, conversion_func))
    _converters.sort(key=lambda entry: entry[0])


def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const", verify_shape: bool = False
) -> Tensor:
    if isinstance(value, Operand) or (isinstance(value, list | tuple) and holds_tensors(value)):
        raise TypeError("List of Tensors when single Tensor expected: a constant cannot hold tensors.")
    array = to_array(value, None if dtype is None else as_dtype(dtype).base_dtype)
    if shape is not None:
        sizes = tuple(int(size) for size in shape)
        if verify_shape and sizes != array.shape:
            raise TypeError(f"Expected Tensor's shape: {sizes}, got {array.shape}.")
        array = fit_to_shape(array, sizes)
    array.flags.writeable = False
    attrs = {"value": array, "dtype": as_dtype(array.dtype)}
    return get_default_graph().add_operation("Const", (), attrs, name or "Const").outputs[0]


def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
    *,
    as_ref: bool = False,  # public in 0.x
) -> Tensor:
    return convert(value, dtype, name, as_ref, dtype_hint if preferred_dtype is None else preferred_dtype)


def convert(
    value: Any, dtype: Any = None, name: str | None = None, as_ref: bool = False, preferred_dtype: Any = None
) -> Tensor:
    """`convert_to_tensor`, which with `as_ref` gives a variable's own tensor instead of its value."""
    dtype = None if dtype is None else as_dtype(dtype)
    if not isinstance(value, Tensor):
        if dtype is None and preferred_dtype is not None:
            try:
                return _new_tensor(value, as_dtype(preferred_dtype), name, as_ref)
            except (TypeError, ValueError):
                pass
        value = _new_tensor(value, dtype, name, as_ref)
    if dtype is not None and dtype.base_dtype is not value.dtype.base_dtype:
        raise ValueError(
            f"Tensor conversion requested dtype {dtype.name} for Tensor with dtype {value.dtype.name}: {value!r}"
        )
    graph: Any = get_default_graph()
    return graph.capture(value) if graph.building_function else value


def _new_tensor(value: Any, dtype: DType | None, name: str | None, as_ref: bool) -> Tensor:
    for _, base_type, converter in _converters:
        if isinstance(value, base_type):
            tensor = converter(value, dtype=dtype, name=name, as_ref=as_ref)
            if tensor is not NotImplemented:
                return tensor
    if isinstance(value, list | tuple) and (first := next(tensors_in(value), None)) is not None:
        wanted = (dtype or first.dtype).base_dtype
        if wanted is not first.dtype.base_dtype and Change.PACKING_CASTS.may_hold:
            value = _cast_tensors(value, wanted)
        return _pack(value, wanted, name or "packed")
    return constant(value, dtype, name=name)


def _cast_tensors(item: Any, dtype: DType) -> Any:
    if isinstance(item, list | tuple):
        return [_cast_tensors(each, dtype) for each in item]
    if not isinstance(item, Operand):
        return item
    tensor = convert(item)
    found = tensor.dtype.base_dtype
    if found is dtype or string in (found, dtype):  # Packing refuses a mixture with text.
        return tensor
    attrs = {"SrcT": found, "DstT": dtype, "Truncate": False}
    return graph_of([tensor]).add_operation("Cast", [tensor], attrs).outputs[0]


def _pack(items: Any, dtype: DType, name: str) -> Tensor:
    with name_scope(name, values=list(tensors_in(items))) as scope:
        for item in items:
            if isinstance(item, Tensor) and item.dtype.base_dtype is not dtype:
                raise TypeError(f"Cannot convert a list containing a tensor of dtype {item.dtype} to {dtype}: {item!r}")
        rows = [convert(item, dtype, str(index)) for index, item in enumerate(items)]
        attrs = {"N": len(rows), "T": dtype, "axis": 0}
        return get_default_graph().add_operation("Pack", rows, attrs, scope).outputs[0]


def convert_n_to_tensor(
    values: Iterable[Any], dtype: Any = None, name: str | None = None, preferred_dtype: Any = None
) -> list[Tensor]:
    return [
        convert_to_tensor(value, dtype, name and f"{name}_{index}", preferred_dtype)
        for index, value in enumerate(values)
    ]


def static_value(tensor: Any, partial: bool = False) -> Any:
    """`constant_value` as programs have it: a scalar is an array too, and a copy of a constant is no constant."""
    value = constant_value(tensor, partial, _SEEN_THROUGH - {"Identity", "Unpack"})
    if value is None or not isinstance(tensor, Tensor):
        return value
    return np.asarray(value, getattr(value, "dtype", object))


def constant_value(tensor: Any, partial: bool = False, through: frozenset[str] = _SEEN_THROUGH) -> Any:
    """A tensor's value if it is a constant or plainly made of constants, else None."""
    if not isinstance(tensor, Tensor):
        return None if is_tensor(tensor) else tensor
    known = evaluate(tensor, lambda op: op.type in through, {})
    if known is None or (is_partial(known) and not partial):
        return None
    tensor.graph.prevent_feeding(tensor)  # The caller may build on this value.
    return known.copy()[()]


def is_tensor(x: Any) -> bool:
    return isinstance(x, Operand) or getattr(x, "is_tensor_like", False)
