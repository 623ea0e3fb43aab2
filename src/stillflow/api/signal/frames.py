"""Cutting signals into overlapping frames, and the short-time Fourier transform."""

import math
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import one_hot, zeros_like
from stillflow.api.array.growing import pad
from stillflow.api.array.joining import concat, stack
from stillflow.api.array.shapes import reshape, transpose
from stillflow.api.gather.gathers import gather
from stillflow.api.gather.segments import unsorted_segment_sum
from stillflow.api.linalg.axes import axis_size
from stillflow.api.math.functions import cos, maximum, square
from stillflow.api.math.logic import equal
from stillflow.api.math.reductions import reduce_prod, reduce_sum
from stillflow.api.signal.transforms import irfft, rfft
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, constant_value, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import DType, Spec, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.signal.fourier import padded_to

Window = Callable[..., Tensor] | None


def _scalar(value: Any, name: str) -> Tensor:
    tensor = convert_to_tensor(value, name=name)
    tensor.static_shape.with_rank(0)
    return tensor


def _positions(count: Any, length: Any, step: Any) -> Tensor:
    """For each frame, where its samples lie in the signal."""
    return (raw.Range(0, count, 1) * step)[:, None] + raw.Range(0, length, 1)


def frame(
    signal: Any,
    frame_length: Any,
    frame_step: Any,
    pad_end: bool = False,
    pad_value: Any = 0,
    axis: Any = -1,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "frame", [signal, frame_length, frame_step, pad_value]):
        signal = convert_to_tensor(signal, name="signal")
        length, step = _scalar(frame_length, "frame_length"), _scalar(frame_step, "frame_step")
        rank = signal.static_shape.with_rank_at_least(1).rank
        axis = _scalar(axis, "axis") % (rank or raw.Rank(signal))
        samples = shape_of(signal)[axis]
        if pad_end:
            count = -(-samples // step)
            after = one_hot(axis, rank or raw.Rank(signal), maximum(0, (count - 1) * step + length - samples), 0)
            known = signal.static_shape
            signal = pad(signal, stack([zeros_like(after), after], 1), constant_values=pad_value)
            if rank and (fixed := Spec(convert_to_tensor(axis)).value) is not None:
                signal.set_shape(known.with_dim(fixed, None))
        else:
            count = maximum(0, 1 + (samples - length) // step)
        signal = raw.Reshape(signal, shape_of(signal))  # This makes the gradient dense.
        return raw.GatherV2(signal, _positions(count, length, step), axis)


def overlap_and_add(signal: Any, frame_step: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "overlap_and_add", [signal, frame_step]):
        signal, step = convert_to_tensor(signal, name="signal"), _scalar(frame_step, "frame_step")
        signal.static_shape.with_rank_at_least(2)
        if not step.dtype.is_integer:
            raise ValueError(f"frame_step must be an integer. Got {step.dtype}")
        step, count, length = cast(step, dtypes.int32), axis_size(signal, -2), axis_size(signal, -1)
        outer, total = shape_of(signal)[:-2], (count - 1) * step + length
        columns = transpose(reshape(signal, [reduce_prod(outer), count * length]))
        sums = unsorted_segment_sum(columns, reshape(_positions(count, length, step), [-1]), total)
        return reshape(transpose(sums), concat([outer, [total]], 0))


def _raised_cosine(level: float, window_length: Any, periodic: Any, dtype: DType) -> Tensor:
    if not dtype.is_floating:
        raise ValueError(f"dtype must be a floating point type. Found {dtype}")
    length = _scalar(convert_to_tensor(window_length, dtypes.int32), "window_length")
    # As in TensorFlow, a window of odd length is symmetric even when `periodic`.
    period = length - 1 + cast(convert_to_tensor(periodic, dtypes.bool), dtypes.int32) * (1 - length % 2)
    angles = 2 * math.pi * cast(raw.Range(0, length, 1), dtype) / cast(maximum(period, 1), dtype)
    return maximum(level - (1 - level) * cos(angles), cast(equal(length, 1), dtype))


def hann_window(
    window_length: Any, periodic: Any = True, dtype: DType = dtypes.float32, name: str | None = None
) -> Tensor:
    with name_scope(name, "hann_window", [window_length, periodic]):
        return _raised_cosine(0.5, window_length, periodic, dtype)


def hamming_window(
    window_length: Any, periodic: Any = True, dtype: DType = dtypes.float32, name: str | None = None
) -> Tensor:
    with name_scope(name, "hamming_window", [window_length, periodic]):
        return _raised_cosine(0.54, window_length, periodic, dtype)


def _fft_length(given: Any, frame_length: Tensor) -> Tensor:
    """By default, the first power of two that holds a frame."""
    if given is not None:
        return _scalar(given, "fft_length")
    powers = constant([2**exponent for exponent in range(31)])
    return powers[reduce_sum(cast(powers < frame_length, dtypes.int32))]


def stft(
    signals: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window = hann_window,
    pad_end: bool = False,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "stft", [signals, frame_length, frame_step]):
        length = _scalar(frame_length, "frame_length")
        frames = frame(signals, length, frame_step, pad_end)
        if window_fn is not None:
            frames *= window_fn(length, dtype=frames.dtype)
        return rfft(frames, [_fft_length(fft_length, length)])


def inverse_stft(
    stfts: Any,
    frame_length: Any,
    frame_step: Any,
    fft_length: Any = None,
    window_fn: Window = hann_window,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "inverse_stft", [stfts]):
        length = _scalar(frame_length, "frame_length")
        frames = padded_to(irfft(stfts, [_fft_length(fft_length, length)])[..., :length], [length], 1)
        frames.set_shape(frames.static_shape[:-1] + [constant_value(length)])
        if window_fn is not None:
            frames *= window_fn(length, dtype=frames.dtype)
        return overlap_and_add(frames, frame_step)


def inverse_stft_window_fn(
    frame_step: Any, forward_window_fn: Callable[..., Tensor] = hann_window, name: str | None = None
) -> Callable[..., Tensor]:
    """The window with which `inverse_stft` undoes an `stft` that used `forward_window_fn`."""

    def window(frame_length: Any, dtype: DType) -> Tensor:
        with name_scope(name, "inverse_stft_window_fn", [frame_length]):
            forward = forward_window_fn(frame_length, dtype=dtype)
            phases = raw.Range(0, _scalar(frame_length, "frame_length"), 1) % _scalar(frame_step, "frame_step")
            return forward / gather(unsorted_segment_sum(square(forward), phases, frame_step), phases)

    return window
