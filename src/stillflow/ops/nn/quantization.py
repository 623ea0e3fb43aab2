"""Floats as the steps of an integer type across a range, and back."""

from typing import Any, Literal

import numpy as np

from stillflow.graph.dtypes import FLOATS, QUANTIZED
from stillflow.ops import SCALAR, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op

Mode = Literal["MIN_COMBINED", "MIN_FIRST", "SCALED"]

_NARROWEST = 0.01  # the least width of a range, relative to its ends


def _round_away(x: Array) -> Array:
    return np.copysign(np.floor(np.abs(np.float64(x)) + 0.5), x)


def _largest_scale(first: int, last: int, low: Any, high: Any, dtype: np.dtype[Any]) -> Any:
    """The factor that takes one end of the range to the end of the steps, and the other no further."""
    ends = [(end, bound) for end, bound in ((first, low), (last, high)) if end * float(bound) > 0]
    return min((dtype.type(end) / dtype.type(bound) for end, bound in ends), default=np.finfo(dtype).max)


def _limits(dtype: DType) -> tuple[int, int]:
    return int(dtype.min), int(dtype.max)


@op(
    "input: float32, min_range: float32, max_range: float32",
    "output: T, output_min: float32, output_max: float32",
    T=QUANTIZED,
    on="numpy",
)
class QuantizeV2(Op):
    """The range that it reports is widened to hold zero."""

    T: DType
    mode: Mode = "MIN_COMBINED"
    round_mode: Literal["HALF_AWAY_FROM_ZERO", "HALF_TO_EVEN"] = "HALF_AWAY_FROM_ZERO"

    def shape_rule(self, input: Spec, min_range: Spec, max_range: Spec) -> list[Shape]:
        return [input.shape, min_range.shape.merge(SCALAR), max_range.shape.merge(SCALAR)]

    def kernel(self, xp: Namespace, input: Array, min_range: Array, max_range: Array) -> list[Array]:
        if max_range < min_range:
            raise invalid("input_max_range must be larger than input_min_range.")
        if self.round_mode == "HALF_TO_EVEN" and self.mode != "SCALED":
            raise invalid(f"Round mode 'HALF_TO_EVEN' only supported for mode 'SCALED', but mode is '{self.mode}'.")
        low = np.minimum(min_range, 0)
        width = np.float32(_NARROWEST) * np.maximum(1, np.maximum(abs(min_range), abs(max_range)))
        high = np.maximum(np.maximum(max_range, low + width), 0)
        first, last = _limits(self.T)
        if self.mode == "SCALED":
            scale = _largest_scale(first, last, low, high, input.dtype)
            low, high = np.float32(first) / scale, np.float32(last) / scale
            scaled = np.clip(input, low, high) * scale
            steps = np.rint(scaled) if self.round_mode == "HALF_TO_EVEN" else _round_away(scaled)
        else:
            scale = np.float32((last - first) / float(high - low))
            if self.mode == "MIN_FIRST":
                steps = _round_away(input * scale) - _round_away(low * scale) + first
            else:
                steps = _round_away((np.clip(input, low, high) - low) * scale + np.float32(first))
        integers = np.clip(np.float64(steps), first, last).astype(self.T.numpy[0])
        return [np.asarray(integers).view(self.T.numpy), low, high]


@op("input: T, min_range: float32, max_range: float32", "output: float32", T=QUANTIZED, on="numpy")
class Dequantize(Op):
    mode: Mode = "MIN_COMBINED"

    def shape_rule(self, input: Spec, min_range: Spec, max_range: Spec) -> Shape:
        min_range.shape.merge(SCALAR).merge(max_range.shape)
        return input.shape

    def kernel(self, xp: Namespace, input: Array, min_range: Array, max_range: Array) -> Array:
        steps, (first, last) = np.asarray(input).view(self.T.numpy[0]).astype(np.float64), _limits(self.T)
        low, high = float(min_range), float(max_range)
        if self.mode == "SCALED":
            return np.float32(steps * max(low / first if first else -np.inf, high / last))
        step = (high - low) / (last - first)
        if self.mode == "MIN_FIRST" and step:
            low = _round_away(low / step) * step
        return np.float32(low + (steps - first) * step)


class _Rounding(Op):
    """Gives the floats that would come back from `num_bits`. The gradient passes straight through."""

    signed_input: bool = True

    def shape_rule(self, input: Spec, *scalars: Spec) -> Shape:
        for scalar in scalars:
            scalar.shape.with_rank(0)
        return input.shape

    def rounded(self, x: Array, low: Any, high: Any, num_bits: int) -> Array:
        if not 0 < num_bits < 63 - self.signed_input:
            raise invalid(f"num_bits is out of range: {num_bits} with signed_input {self.signed_input}")
        if not self.range_given:
            low, high = x.min(initial=np.inf), x.max(initial=-np.inf)
        elif low > high:
            raise invalid(f"Invalid range: input_min {low} > input_max {high}")
        first = -(1 << num_bits - 1) + getattr(self, "narrow_range", False) if self.signed_input else 0
        last = (1 << num_bits - self.signed_input) - 1
        scale = _largest_scale(first, last, low, high, x.dtype)
        if self.range_given:
            x = np.clip(x, first / scale, last / scale)
        goes_up = getattr(self, "round_mode", "") == "HALF_UP"
        return (np.floor(x * scale + 0.5) if goes_up else np.rint(x * scale)) / scale

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return dy


@op("input: T", "output: T", T=FLOATS, on="numpy")
class QuantizeAndDequantize(_Rounding):
    num_bits: int = 8
    range_given: bool = False
    input_min: float = 0.0
    input_max: float = 0.0

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return self.rounded(input, self.input_min, self.input_max, self.num_bits)


@op("input: T, input_min: T, input_max: T", "output: T", T=FLOATS, on="numpy")
class QuantizeAndDequantizeV2(_Rounding):
    num_bits: int = 8
    range_given: bool = False
    round_mode: Literal["HALF_TO_EVEN", "HALF_UP"] = "HALF_TO_EVEN"
    narrow_range: bool = False

    def kernel(self, xp: Namespace, input: Array, input_min: Array, input_max: Array) -> Array:
        return self.rounded(input, input_min, input_max, self.num_bits)


@op("input: T, input_min: T, input_max: T, num_bits: int32", "output: T", T=FLOATS, static="num_bits", on="numpy")
class QuantizeAndDequantizeV3(_Rounding):
    range_given: bool = True
    narrow_range: bool = False

    def kernel(self, xp: Namespace, input: Array, input_min: Array, input_max: Array, num_bits: int) -> Array:
        return self.rounded(input, input_min, input_max, num_bits)
