"""`xp` on PyTorch, which serves as a library of kernels: no autograd and no modules.

Importing this module imports PyTorch, which takes a second, so plans do it only when they need to.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from stillflow.backends import Array
from stillflow.backends.numpy_namespace import Axes

# Kernels never write their inputs, so constants can stay read-only.
warnings.filterwarnings("ignore", "The given NumPy array is not writable", UserWarning, __name__)

_NAMES = (
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "bool",
)
TORCH_DTYPES = {np.dtype(name): getattr(torch, name) for name in _NAMES}
_NUMPY_DTYPES = {theirs: ours for ours, theirs in TORCH_DTYPES.items()}


def _taking_numbers(function: Callable[..., Array]) -> Callable[..., Array]:
    """Lets the second operand be a Python number, as in NumPy."""
    return lambda x, y, out=None: function(x, y if isinstance(y, torch.Tensor) else x.new_tensor(y), out=out)


checks_indices = False

add, subtract, multiply, divide, negative = torch.add, torch.sub, torch.mul, torch.div, torch.neg
floor_divide, remainder, fmod, power = torch.floor_divide, torch.remainder, torch.fmod, torch.pow
maximum, minimum = map(_taking_numbers, (torch.maximum, torch.minimum))
abs, sign, square, sqrt, rsqrt = torch.abs, torch.sgn, torch.square, torch.sqrt, torch.rsqrt
exp, expm1, log, log1p, sigmoid = torch.exp, torch.expm1, torch.log, torch.log1p, torch.sigmoid
sin, cos, tan, asin, acos, atan = torch.sin, torch.cos, torch.tan, torch.asin, torch.acos, torch.atan
sinh, cosh, tanh, asinh, acosh, atanh = torch.sinh, torch.cosh, torch.tanh, torch.asinh, torch.acosh, torch.atanh
floor, ceil, rint, trunc, atan2 = torch.floor, torch.ceil, torch.round, torch.trunc, torch.atan2
conj, real, imag = torch.conj_physical, torch.real, torch.imag
erf, erfc, lgamma, digamma = torch.erf, torch.erfc, torch.lgamma, torch.digamma
isnan, isinf, isfinite, where = torch.isnan, torch.isinf, torch.isfinite, torch.where
equal, not_equal, less, less_equal, greater, greater_equal = torch.eq, torch.ne, torch.lt, torch.le, torch.gt, torch.ge
logical_and, logical_or, logical_not = torch.logical_and, torch.logical_or, torch.logical_not
zeros_like, ones_like, broadcast_to, tile = torch.zeros_like, torch.ones_like, torch.broadcast_to, torch.tile
concatenate, stack, transpose, matmul = torch.cat, torch.stack, torch.permute, torch.matmul
argmax, argmin, size = torch.argmax, torch.argmin, torch.numel


# MKL leaves AVX-512 unused on AMD's processors, where oneDNN is then twice as quick. With AVX2 the two are level.
_PREFERS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def dot(a: Array, b: Array) -> Array:
    """The product of two matrices."""
    if _PREFERS_ONEDNN and a.dtype is torch.float32 and a.numel() and b.numel() and a.is_cpu:
        weights = b.T if b.is_contiguous() or b.T.is_contiguous() else b.T.contiguous()
        return torch.ops.mkldnn._linear_pointwise(a, weights, None, "none", [], "")
    return torch.mm(a, b)


def asarray(x: Any, dtype: Any = None) -> Array:
    """Shares the memory of a NumPy array, unless PyTorch cannot describe its strides."""
    x = np.asarray(x, dtype)
    try:
        return torch.from_numpy(x)
    except ValueError:
        return torch.from_numpy(x.copy())


def to_numpy(x: Array) -> Array:
    return x.numpy() if isinstance(x, torch.Tensor) else x


def dtype(x: Array) -> np.dtype[Any]:
    return _NUMPY_DTYPES[x.dtype]


def astype(x: Array, dtype: Any) -> Array:
    return x.to(TORCH_DTYPES[np.dtype(dtype)])


def copy(x: Array) -> Array:
    return x.clone(memory_format=torch.contiguous_format)


def full(shape: Sequence[int], value: Any, dtype: Any) -> Array:
    return torch.empty(tuple(shape), dtype=TORCH_DTYPES[np.dtype(dtype)], device="cpu").fill_(value)


def zeros(shape: Sequence[int], dtype: Any) -> Array:
    return full(shape, 0, dtype)


def ones(shape: Sequence[int], dtype: Any) -> Array:
    return full(shape, 1, dtype)


def arange(*bounds: int, dtype: Any = np.int64) -> Array:
    return torch.arange(*bounds, dtype=TORCH_DTYPES[np.dtype(dtype)], device="cpu")


def softmax(x: Array) -> Array:
    return torch.softmax(x, -1)


def log_softmax(x: Array) -> Array:
    return torch.log_softmax(x, -1)


def flip(x: Array, axis: int | tuple[int, ...]) -> Array:
    return torch.flip(x, _axes(x, axis))


def take(x: Array, indices: Array, axis: int) -> Array:
    rows = torch.index_select(x, axis, indices.reshape(-1))
    return rows.reshape(x.shape[:axis] + indices.shape + x.shape[axis:][1:])


def take_along_axis(x: Array, indices: Array, axis: int) -> Array:
    return torch.take_along_dim(x, indices.long(), axis)


def add_rows(x: Array, rows: Array, updates: Array) -> None:
    x.index_add_(0, rows, updates)


def _axes(x: Array, axis: Axes) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else (axis,) if isinstance(axis, int) else axis


def _reduction(function: Callable[[Array, tuple[int, ...], bool], Array]) -> Callable[..., Array]:
    def reduce(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
        axes = _axes(x, axis)
        return function(x, axes, keepdims) if axes else x.clone()  # To PyTorch, no axes means all of them.

    return reduce


def _prod(x: Array, axes: tuple[int, ...], keepdims: bool) -> Array:
    for axis in sorted((axis % x.ndim for axis in axes), reverse=True):
        x = torch.prod(x, axis, keepdims, dtype=x.dtype)
    return x


sum = _reduction(lambda x, axes, keepdims: torch.sum(x, axes, keepdims, dtype=x.dtype))
prod, max, min, any, all = map(_reduction, (_prod, torch.amax, torch.amin, torch.any, torch.all))


def cumsum(x: Array, axis: int) -> Array:
    return torch.cumsum(x, axis, dtype=x.dtype)


def cumprod(x: Array, axis: int) -> Array:
    return torch.cumprod(x, axis, dtype=x.dtype)


relu = torch.relu


def where_positive(x: Array, values: Array) -> Array:
    return torch.ops.aten.leaky_relu_backward(values, x, 0, False) if x.is_floating_point() else values * (x > 0)


def accurate_sum(x: Array, axis: Axes = None, keepdims: bool = False) -> Array:
    """PyTorch adds in a cascade along every axis."""
    return sum(x, axis, keepdims)


def subtract_product(x: Array, y: Array, factor: Array) -> None:
    x.addcmul_(y, factor, value=-1)


def scale_and_add(x: Array, factor: Array, y: Array) -> None:
    torch.addcmul(y, x, factor, out=x)


fmax, fmin = torch.fmax, torch.fmin
