"""Fourier and cosine transforms."""

import math
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.joining import concat
from stillflow.api.array.reordering import roll
from stillflow.api.array.shapes import reshape
from stillflow.api.gather.gathers import gather
from stillflow.api.linalg.axes import axis_size
from stillflow.api.math.complex_numbers import real
from stillflow.api.math.functions import exp, maximum, rsqrt, sqrt
from stillflow.api.math.logic import equal
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.generated import wrapper
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.signal.fourier import padded_to

fft, fft2d, fft3d = map(wrapper, ["FFT", "FFT2D", "FFT3D"])
ifft, ifft2d, ifft3d = map(wrapper, ["IFFT", "IFFT2D", "IFFT3D"])


def _real_transform(op_type: str, rank: int) -> Callable[..., Tensor]:
    is_inverse = op_type.startswith("I")

    def transform(input_tensor: Any, fft_length: Any = None, name: str | None = None) -> Tensor:
        with name_scope(name, op_type.lower(), [input_tensor, fft_length]) as scope:
            x = convert_to_tensor(input_tensor, dtypes.complex64 if is_inverse else dtypes.float32)
            x.static_shape.with_rank_at_least(rank)
            if fft_length is None:
                *outer, last = [axis_size(x, axis) for axis in range(-rank, 0)]
                lengths = convert_to_tensor([*outer, maximum(0, 2 * (last - 1)) if is_inverse else last])
            else:
                lengths = convert_to_tensor(fft_length, dtypes.int32)
                needed = concat([lengths[:-1], lengths[-1:] // 2 + 1], 0) if is_inverse else lengths
                x = padded_to(x, needed, rank)
            return getattr(raw, op_type)(x, lengths, name=scope)

    transform.__name__ = transform.__qualname__ = op_type.lower()
    return transform


rfft, rfft2d, rfft3d = map(_real_transform, ["RFFT", "RFFT2D", "RFFT3D"], [1, 2, 3])
irfft, irfft2d, irfft3d = map(_real_transform, ["IRFFT", "IRFFT2D", "IRFFT3D"], [1, 2, 3])


def _shifted(x: Any, axes: Any, direction: int, name: str | None, default_name: str) -> Tensor:
    with name_scope(name, default_name, [x]):
        x = convert_to_tensor(x)
        chosen = raw.Range(0, raw.Rank(x), 1) if axes is None else reshape(axes, [-1]) % raw.Rank(x)
        return roll(x, direction * (gather(shape_of(x), chosen) // 2), chosen)


def fftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    return _shifted(x, axes, 1, name, "fftshift")


def ifftshift(x: Any, axes: Any = None, name: str | None = None) -> Tensor:
    return _shifted(x, axes, -1, name, "ifftshift")


def _check_dct(x: Tensor, type: int, n: int | None, axis: int, norm: str | None) -> None:
    if axis != -1:
        raise NotImplementedError(f"axis must be -1. Got: {axis}")
    if n is not None and n < 1:
        raise ValueError("n should be a positive integer or None")
    if type not in (1, 2, 3):
        raise ValueError("Only Types I, II and III (I)DCT are supported.")
    if norm not in (None, "ortho"):
        raise ValueError(f"Unknown normalization. Expected None or 'ortho', got: {norm}")
    if type == 1 and norm:
        raise ValueError("Normalization is not supported for the Type-I DCT.")
    if type == 1 and x.static_shape[-1] in (0, 1):
        raise ValueError("Type-I DCT requires the dimension to be greater than one.")


def dct(
    input: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    with name_scope(name, "dct", [input]):
        x = convert_to_tensor(input, dtypes.float32)
        _check_dct(x, type, n, axis, norm)
        if n is not None:
            x = padded_to(x[..., :n], [n], 1)
        if type == 1:
            return real(rfft(concat([x, x[..., -2:0:-1]], -1)))
        length = axis_size(x, -1)
        count, steps = cast(length, x.dtype), cast(raw.Range(0, length, 1), x.dtype)
        # A signal padded to twice its length has the cosines in its spectrum, but for a shift of half a sample.
        half_sample = exp(raw.Complex(0.0, steps * (math.pi / 2) / count, Tout=dtypes.complex64))
        is_first = cast(equal(steps, 0), x.dtype)
        if type == 2:
            y = 2 * real(rfft(x, [2 * length])[..., :length] / half_sample)
            return y * rsqrt(2 * count * (1 + is_first)) if norm else y
        weights = sqrt(2 * count * (1 + is_first)) if norm else 2 * count
        return irfft(cast(x * weights, dtypes.complex64) * half_sample, [2 * length])[..., :length]


def idct(
    input: Any, type: int = 2, n: int | None = None, axis: int = -1, norm: str | None = None, name: str | None = None
) -> Tensor:
    return dct(input, {2: 3, 3: 2}.get(type, type), n, axis, norm, name)
