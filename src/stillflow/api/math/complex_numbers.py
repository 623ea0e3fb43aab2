"""Complex numbers and their parts. The parts of real tensors can be taken too."""

from collections.abc import Callable
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import zeros_like


def complex(real: Any, imag: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "Complex", [real, imag]) as scope:
        real, imag = convert_to_tensor(real, name="real"), convert_to_tensor(imag, name="imag")
        whole = dtypes.complex128 if real.dtype.base_dtype is dtypes.float64 else dtypes.complex64
        return raw.Complex(real, imag, Tout=whole, name=scope)


def _part(op_type: str, of_real: Callable[[Tensor], Tensor], x: Any, name: str | None) -> Tensor:
    with name_scope(name, op_type, [x]) as scope:
        x = convert_to_tensor(x, name="input")
        return getattr(raw, op_type)(x, Tout=x.dtype.real_dtype, name=scope) if x.dtype.is_complex else of_real(x)


def real(input: Any, name: str | None = None) -> Tensor:
    return _part("Real", convert_to_tensor, input, name)


def imag(input: Any, name: str | None = None) -> Tensor:
    return _part("Imag", zeros_like, input, name)


def angle(input: Any, name: str | None = None) -> Tensor:
    """Zero for every real number, even a negative one, as in TensorFlow 1."""
    return _part("Angle", zeros_like, input, name)


def conj(x: Any, name: str | None = None) -> Tensor:
    x = convert_to_tensor(x, name="x")
    return x if x.dtype.base_dtype in dtypes.REAL else raw.Conj(x, name=name)
