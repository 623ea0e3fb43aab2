"""Changing the type of the elements."""

from collections.abc import Callable
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.composites import SparseValue
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import DType, Tensor, raw


def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    """A tensor that already has the dtype is returned as it is, and a sparse one stays sparse."""
    dtype = dtypes.as_dtype(dtype).base_dtype
    if isinstance(x, Tensor) and x.dtype is dtype:
        return x
    with name_scope(name, "Cast", [x]) as scope:
        if isinstance(x, SparseValue):
            parts = [cast(part, dtype, scope) if part is x.values else part for part in x.components()]
            return x.with_components(parts)
        x = convert_to_tensor(x, name="x")
        return x if x.dtype.base_dtype is dtype else raw.Cast(x, DstT=dtype, name=scope)


def _cast_to(dtype: DType, default_name: str) -> Callable[..., Any]:
    def to_dtype(x: Any, name: str | None = default_name) -> Any:
        return cast(x, dtype, name)

    return to_dtype


to_float = _cast_to(dtypes.float32, "ToFloat")
to_double = _cast_to(dtypes.float64, "ToDouble")
to_int32 = _cast_to(dtypes.int32, "ToInt32")
to_int64 = _cast_to(dtypes.int64, "ToInt64")
to_bfloat16 = _cast_to(dtypes.bfloat16, "ToBFloat16")
to_complex64 = _cast_to(dtypes.complex64, "ToComplex64")
to_complex128 = _cast_to(dtypes.complex128, "ToComplex128")


def saturate_cast(value: Any, dtype: Any, name: str | None = None) -> Tensor:
    """Casts after clamping to the range of the new dtype."""
    with name_scope(name, "saturate_cast", [value]) as scope:
        value, dtype = convert_to_tensor(value, name="value"), dtypes.as_dtype(dtype).base_dtype
        if float(value.dtype.min) < float(dtype.min):
            value = raw.Maximum(value, convert_to_tensor(dtype.min, value.dtype, "min"))
        if float(value.dtype.max) > float(dtype.max):
            value = raw.Minimum(value, convert_to_tensor(dtype.max, value.dtype, "max"))
        return cast(value, dtype, scope)


def bitcast(input: Any, type: Any, name: str | None = None) -> Tensor:
    return raw.Bitcast(input, type=type, name=name)
