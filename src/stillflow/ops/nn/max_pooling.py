"""Max pooling. A Grad op sends each gradient to its window's maximum, and a GradGrad op fetches it back."""

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from stillflow.graph.dtypes import INDEX, float16, float32, float64, int8, int16, int64, uint8
from stillflow.ops import Array, DType, Namespace, Operation, Shape, Spec, Tensor, invalid, op
from stillflow.ops.gradient_helpers import zeros_like
from stillflow.ops.nn.pooling import AtenPooling, FixedPooling, Pooling, check_shape
from stillflow.ops.nn.traced_windows import spread_back, window_axes, windows
from stillflow.ops.nn.windows import Slide, for_aten, from_aten, interior, pad, paddings, taps

_FLOATS = (float32, float64, float16)
_pooling = functools.partial(op, outputs="output: T", T=(*_FLOATS, *INDEX, int8, int16, uint8), on="torch", fresh=True)
_GRAD_INPUTS = "orig_input: T, orig_output: T, grad: T"
_WINDOW_INPUTS = "ksize: int32, strides: int32"


def _maxima(x: Array, slides: Sequence[Slide]) -> tuple[Array, Array]:
    """Each window's maximum, and the first place in the flattened image that has it."""
    import torch

    aten = AtenPooling.of(slides)
    pool = torch.ops.aten.max_pool2d_with_indices if len(slides) == 2 else torch.ops.aten.max_pool3d_with_indices
    values, places = pool(for_aten(x), aten.window, aten.strides, aten.padding, [1] * len(slides), aten.ceil_mode)
    return aten.output(values), aten.output(places)


class _Max(Pooling):
    """The V2 ops have `ksize` and `strides` as their last inputs, and the others as attrs."""

    def window(self, inputs: Sequence[Any]) -> Sequence[Any]:
        return inputs or (self.ksize, self.strides)

    def static_shape(self, input: Spec, window: Sequence[Spec]) -> Shape:
        ksize, strides = self.window([each.value for each in window])
        if ksize is None or strides is None:
            return Shape.unknown(input.shape.with_rank(self.layout.rank).rank)
        return self.pooled_shape(input.shape, ksize, strides)

    def derivative(self, order: int, *inputs: Tensor) -> Tensor:
        stem, twin, _ = self.signature.type.replace("Grad", "").partition("V2")
        return self.relative(stem + "Grad" * order + twin, *inputs)


class _Forward(_Max):
    def shape_rule(self, input: Spec, *window: Spec) -> Shape:
        return self.static_shape(input, window)

    def kernel(self, xp: Namespace, input: Array, *window: list[int]) -> Array:
        ksize, strides = self.window(window)
        depth = self.layout.split(ksize, "ksize")[2]
        x = self.layout.view(input)
        if depth > 1 and ksize == strides and ksize.count(1) == x.ndim - 1 and x.shape[-1] % depth == 0:
            return self.layout.restore(x.unflatten(-1, (-1, depth)).amax(-1))
        slides = self.slides(input.shape, ksize, strides)
        shape = self.output_shape(input.shape, slides)
        return input.new_zeros(shape) if 0 in shape else self.layout.restore(_maxima(x, slides)[0])

    def native_kernel(self, xp: Namespace, input: Array, *window: list[int]) -> Array:
        slides = self.slides(input.shape, *self.window(window))
        seen = windows(xp, self.layout.view(input), slides, self.T.min if self.T.is_integer else -math.inf)
        return self.layout.restore(xp.max(seen, window_axes(slides)))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        input, *window = node.inputs
        return self.derivative(1, input, node.outputs[0], dy, *window)


class _Grad(_Max):
    def shape_rule(self, orig_input: Spec, orig_output: Spec, grad: Spec, *window: Spec) -> Shape:
        return orig_input.shape.with_rank(self.layout.rank)

    def kernel(self, xp: Namespace, orig_input: Array, orig_output: Array, grad: Array, *window: list[int]) -> Array:
        slides = self.slides(orig_input.shape, *self.window(window))
        check_shape("grad", grad, self.output_shape(orig_input.shape, slides))
        if 0 in grad.shape:
            return grad.new_zeros(orig_input.shape)
        x, y, dy = map(self.layout.view, (orig_input, orig_output, grad))
        return self.layout.restore(self.send(xp, x, y, dy, slides))

    def native_kernel(self, xp: Namespace, orig_input: Array, orig_output: Array, grad: Array, *window: Any) -> Array:
        slides = self.slides(orig_input.shape, *self.window(window))
        check_shape("grad", grad, self.output_shape(orig_input.shape, slides))
        if len(slides) != 2:
            raise invalid("Only planar windows have one winner")
        seen, axes = windows(xp, self.layout.view(orig_input), slides, -math.inf), window_axes(slides)
        count = slides[0].window * slides[1].window
        places = xp.asarray(np.arange(count, dtype=grad.dtype).reshape(slides[0].window, -1, 1))
        winners = xp.min(xp.where((seen == xp.max(seen, axes, True)) | (seen != seen), places, count), axes)

        def total(taps: tuple[slice, ...], dy: Array, won: Array) -> Array:
            return xp.sum(xp.where(won == places[taps], dy, 0), axes)

        return self.layout.restore(spread_back(xp, [self.layout.view(grad), winners], slides, seen.shape[-1], total))

    def send(self, xp: Namespace, x: Array, y: Array, dy: Array, slides: Sequence[Slide]) -> Array:
        import torch

        aten = AtenPooling.of(slides)
        if not y.is_cpu or y.sum().isnan():  # A window's first NaN must win, where PyTorch takes its last.
            x = x.nan_to_num(math.inf, math.inf, -math.inf)
        dy, places = aten.undo_output(xp, dy), aten.undo_output(xp, _maxima(x, slides)[1])
        options = aten.window, aten.strides, aten.padding, [1, 1], aten.ceil_mode
        return from_aten(torch.ops.aten.max_pool2d_with_indices_backward(dy, for_aten(x), *options, places))

    def grad(self, node: Operation, dx: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, y, _, *window = node.inputs
        return zeros_like(x), zeros_like(y), self.derivative(2, x, y, dx, *window)


class _GradGrad(_Max):
    def shape_rule(self, orig_input: Spec, orig_output: Spec, grad: Spec, *window: Spec) -> Shape:
        return self.static_shape(orig_input, window).merge(orig_output.shape)

    def kernel(self, xp: Namespace, orig_input: Array, orig_output: Array, grad: Array, *window: list[int]) -> Array:
        slides = self.slides(orig_input.shape, *self.window(window))
        check_shape("grad", grad, orig_input.shape)
        shape = self.output_shape(orig_input.shape, slides)
        if 0 in shape:
            return grad.new_zeros(shape)
        places = _maxima(self.layout.view(orig_input), slides)[1]
        fetched = self.layout.view(grad).flatten(1, -2).gather(1, places.flatten(1, -2))
        return self.layout.restore(fetched.reshape(places.shape))

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, y, _, *window = node.inputs
        return zeros_like(x), zeros_like(y), self.derivative(1, x, y, dy, *window)


class _Planar(Pooling):
    data_format: Literal["NHWC", "NCHW"] = "NHWC"


class _Solid(FixedPooling):
    data_format: Literal["NDHWC", "NCDHW"] = "NDHWC"


@_pooling("input: T", prefers=float32)
class MaxPool(_Forward, _Planar, FixedPooling):
    pass


@_pooling(_GRAD_INPUTS, T=_FLOATS)
class MaxPoolGrad(_Grad, _Planar, FixedPooling):
    pass


@_pooling(_GRAD_INPUTS)
class MaxPoolGradGrad(_GradGrad, _Planar, FixedPooling):
    pass


@_pooling(f"input: T, {_WINDOW_INPUTS}", static="ksize strides")
class MaxPoolV2(_Forward, _Planar):
    pass


@_pooling(f"{_GRAD_INPUTS}, {_WINDOW_INPUTS}", static="ksize strides", T=_FLOATS)
class MaxPoolGradV2(_Grad, _Planar):
    pass


@_pooling(f"{_GRAD_INPUTS}, {_WINDOW_INPUTS}", static="ksize strides")
class MaxPoolGradGradV2(_GradGrad, _Planar):
    pass


@_pooling("input: T", T=_FLOATS)
class MaxPool3D(_Forward, _Solid):
    pass


@_pooling("orig_input: TInput, orig_output: TInput, grad: T", T=_FLOATS, TInput=_FLOATS)
class MaxPool3DGrad(_Grad, _Solid):
    def send(self, xp: Namespace, x: Array, y: Array, dy: Array, slides: Sequence[Slide]) -> Array:
        """In three dimensions, TensorFlow gives the whole gradient to each element that is close to the maximum."""
        check_shape("orig_output", y, dy.shape)
        padded = pad(xp, x, paddings(slides))
        dx = dy.new_zeros(padded.shape)
        for tap in taps(slides):
            dx[tap].addcmul_(dy, (padded[tap] - y).abs_().lt_(1e-5))
        return dx[interior(x.shape[1:], paddings(slides))]


@_pooling(_GRAD_INPUTS)
class MaxPool3DGradGrad(_GradGrad, _Solid):
    pass


class _WithArgmax(FixedPooling):
    """`argmax` indexes a flattened image, or with `include_batch_in_index` the flattened batch."""

    include_batch_in_index: bool = False

    def first_indices(self, xp: Namespace, input: Array) -> Array:
        """The index of the first element of each image."""
        return xp.arange(len(input)).reshape(-1, 1, 1, 1) * (input.shape[1:].numel() * self.include_batch_in_index)

    def places_in_images(self, xp: Namespace, input: Array, argmax: Array) -> Array:
        places = (argmax - self.first_indices(xp, input)).flatten(1)
        if xp.any((places < 0) | (places >= input.shape[1:].numel())):
            raise invalid(f"argmax points outside an input of shape {list(input.shape)}")
        return places


@_pooling("input: T", outputs="output: T, argmax: Targmax", Targmax=INDEX)
class MaxPoolWithArgmax(_WithArgmax):
    Targmax: DType = int64

    def shape_rule(self, input: Spec) -> list[Shape]:
        return [self.pooled_shape(input.shape, self.ksize, self.strides)] * 2

    def kernel(self, xp: Namespace, input: Array) -> list[Array]:
        slides = self.slides(input.shape, self.ksize, self.strides)
        shape = self.output_shape(input.shape, slides)
        if 0 in shape:
            return [input.new_zeros(shape), xp.zeros(shape, self.Targmax.numpy)]
        values, places = _maxima(input, slides)
        argmax = places * shape[3] + xp.arange(shape[3]) + self.first_indices(xp, input)
        return [values, xp.astype(argmax, self.Targmax.numpy)]

    def grad(self, node: Operation, dy: Tensor, dargmax: None) -> Tensor:
        return self.relative("MaxPoolGradWithArgmax", node.inputs[0], dy, node.outputs[1])


@_pooling("input: T, grad: T, argmax: Targmax", Targmax=INDEX)
class MaxPoolGradWithArgmax(_WithArgmax):
    def shape_rule(self, input: Spec, grad: Spec, argmax: Spec) -> Shape:
        return input.shape.with_rank(4)

    def kernel(self, xp: Namespace, input: Array, grad: Array, argmax: Array) -> Array:
        check_shape("grad", grad, argmax.shape)
        dx = grad.new_zeros(input.shape)
        dx.flatten(1).scatter_add_(1, self.places_in_images(xp, input, argmax), grad.flatten(1))
        return dx

    def grad(self, node: Operation, dx: Tensor) -> tuple[Tensor, Tensor]:
        input, _, argmax = node.inputs
        return zeros_like(input), self.relative("MaxPoolGradGradWithArgmax", input, dx, argmax)


@_pooling("input: T, grad: T, argmax: Targmax", Targmax=INDEX)
class MaxPoolGradGradWithArgmax(_WithArgmax):
    def shape_rule(self, input: Spec, grad: Spec, argmax: Spec) -> Shape:
        return self.pooled_shape(input.shape, self.ksize, self.strides).merge(argmax.shape)

    def kernel(self, xp: Namespace, input: Array, grad: Array, argmax: Array) -> Array:
        check_shape("grad", grad, input.shape)
        return grad.flatten(1).gather(1, self.places_in_images(xp, input, argmax)).reshape(argmax.shape)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        input, _, argmax = node.inputs
        return zeros_like(input), self.relative("MaxPoolGradWithArgmax", input, dy, argmax)
