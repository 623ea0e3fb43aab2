"""Average pooling. Padding does not count towards an average."""

from collections.abc import Sequence
from typing import Literal

from stillflow.graph.dtypes import float16, float32, float64
from stillflow.ops import Array, Namespace, Operation, Shape, Spec, Tensor, op
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.nn.pooling import AtenPooling, FixedPooling, check_shape
from stillflow.ops.nn.traced_windows import spread_back, window_axes, windows
from stillflow.ops.nn.windows import Slide, for_aten, from_aten, slide

_TYPES = (float32, float64, float16)
_STILL = slide(1, 1, 1, 1, "VALID")


def _average(x: Array, slides: Sequence[Slide]) -> Array:
    import torch

    if len(slides) == 3:
        # An average is separable, and PyTorch's 3-D kernel refuses a window larger than the unpadded input.
        planes = _average(x.flatten(0, 1), slides[1:])
        rows = planes.reshape(*x.shape[:2], 1, -1)
        return _average(rows, [slides[0], _STILL]).reshape(len(x), -1, *planes.shape[1:])
    aten = AtenPooling.of(slides)
    return aten.output(torch.ops.aten.avg_pool2d(for_aten(x), *aten[:4], False))


def _spread(xp: Namespace, dy: Array, slides: Sequence[Slide]) -> Array:
    import torch

    shape = (len(dy), *(each.size for each in slides), dy.shape[-1])
    if len(slides) == 3:
        rows = _spread(xp, dy.reshape(*dy.shape[:2], 1, -1), [slides[0], _STILL])
        return _spread(xp, rows.reshape(-1, *dy.shape[2:]), slides[1:]).reshape(shape)
    aten = AtenPooling.of(slides)
    unread = for_aten(dy.new_empty(shape))
    return from_aten(torch.ops.aten.avg_pool2d_backward(aten.undo_output(xp, dy), unread, *aten[:4], False, None))


def _counts(xp: Namespace, slides: list[Slide], dtype: object) -> Array:
    """Of the inputs in each window, without its padding."""
    return xp.sum(windows(xp, xp.ones((1, *[each.size for each in slides], 1), dtype), slides), window_axes(slides))


class _Average(FixedPooling):
    def shape_rule(self, value: Spec) -> Shape:
        return self.pooled_shape(value.shape, self.ksize, self.strides)

    def kernel(self, xp: Namespace, value: Array) -> Array:
        slides = self.slides(value.shape, self.ksize, self.strides)
        shape = self.output_shape(value.shape, slides)
        return value.new_zeros(shape) if 0 in shape else self.layout.restore(_average(self.layout.view(value), slides))

    def native_kernel(self, xp: Namespace, value: Array) -> Array:
        slides = self.slides(value.shape, self.ksize, self.strides)
        totals = xp.sum(windows(xp, self.layout.view(value), slides), window_axes(slides))
        return self.layout.restore(totals / _counts(xp, slides, value.dtype))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return self.relative(node.type + "Grad", shape_of(node.inputs[0]), dy)


class _AverageGrad(FixedPooling):
    def shape_rule(self, orig_input_shape: Spec, grad: Spec) -> Shape:
        return orig_input_shape.as_shape().with_rank(self.layout.rank)

    def kernel(self, xp: Namespace, orig_input_shape: list[int], grad: Array) -> Array:
        slides = self.slides(orig_input_shape, self.ksize, self.strides)
        check_shape("grad", grad, self.output_shape(orig_input_shape, slides))
        if 0 in grad.shape:
            return grad.new_zeros(orig_input_shape)
        return self.layout.restore(_spread(xp, self.layout.view(grad), slides))

    def native_kernel(self, xp: Namespace, orig_input_shape: list[int], grad: Array) -> Array:
        slides = self.slides(orig_input_shape, self.ksize, self.strides)
        check_shape("grad", grad, self.output_shape(orig_input_shape, slides))
        shares, axes = self.layout.view(grad) / _counts(xp, slides, grad.dtype), window_axes(slides)
        return self.layout.restore(
            spread_back(xp, [shares], slides, shares.shape[-1], lambda _, seen: xp.sum(seen, axes))
        )

    def grad(self, node: Operation, dx: Tensor) -> tuple[None, Tensor]:
        return None, self.relative(node.type.removesuffix("Grad"), dx)


@op("value: T", "output: T", T=_TYPES, on="torch", fresh=True)
class AvgPool(_Average):
    data_format: Literal["NHWC", "NCHW"] = "NHWC"


@op("orig_input_shape: int32, grad: T", "output: T", T=_TYPES, static="orig_input_shape", on="torch", fresh=True)
class AvgPoolGrad(_AverageGrad):
    data_format: Literal["NHWC", "NCHW"] = "NHWC"


@op("input: T", "output: T", T=_TYPES, on="torch", fresh=True)
class AvgPool3D(_Average):
    data_format: Literal["NDHWC", "NCDHW"] = "NDHWC"


@op("orig_input_shape: int32, grad: T", "output: T", T=_TYPES, static="orig_input_shape", on="torch", fresh=True)
class AvgPool3DGrad(_AverageGrad):
    data_format: Literal["NDHWC", "NCDHW"] = "NDHWC"
