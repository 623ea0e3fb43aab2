"""Convolutions, and their gradients for the input and for the filter. Each of the three is the others' gradient."""

import functools
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from stillflow.graph.dtypes import INDEX, float16, float32, float64
from stillflow.graph.shapes import Dim, merge_dims, product
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.nn import patch_products
from stillflow.ops.nn.traced_windows import spread_back, windows
from stillflow.ops.nn.windows import Layout, Slide, for_aten, from_aten, interior, pad, slide, static_stops

_TYPES = (float32, float64, float16)


class _Geometry(NamedTuple):
    output: list[int]  # its shape
    is_empty: bool
    uneven: list[tuple[int, int]] | None  # the padding that needs a copy, since PyTorch pads both ends alike
    options: tuple[Any, ...]  # ATen's arguments, from `stride` to `groups`
    slides: list[Slide]


class _Convolution(Op):
    """A subclass for each family gives its attrs and op types."""

    family: ClassVar[tuple[str, str, str]]  # forward, for the input, for the filter
    strides: Sequence[int]

    @functools.cached_property
    def layout(self) -> Layout:
        return Layout(self.data_format)

    def steps(self) -> list[tuple[int, int, str | Sequence[int]]]:
        """The stride, dilation and padding of each spatial axis."""
        spatial = []
        for name in ("strides", "dilations"):
            batch, along, channels = self.layout.split(getattr(self, name), f"The attribute {name}")
            if (batch, channels) != (1, 1):
                raise ValueError(f"Current implementation does not support {name} in the batch and depth dimensions")
            spatial.append(along)
        return list(zip(spatial[0], spatial[1], self.spatial_padding()))

    def spatial_padding(self) -> Sequence[Any]:
        return [self.padding] * (self.layout.rank - 2)

    def channels(self, inputs: Dim, filter: Sequence[Dim]) -> tuple[Dim, Dim]:
        """The numbers of output channels and of groups."""
        seen, outputs = filter[-2:]
        if inputs is None or seen is None or inputs == seen:
            return outputs, 1
        if not seen or inputs % seen:
            raise ValueError(f"Depth of input ({inputs}) is not a multiple of input depth of filter ({seen})")
        groups = inputs // seen
        if outputs is not None and groups and outputs % groups:
            raise ValueError(f"Depth of output ({outputs}) is not a multiple of the number of groups ({groups})")
        return outputs, groups

    def folded(self, input: Sequence[int], filter: Sequence[int]) -> tuple[list[int], list[int]] | None:
        """Both shapes with the width moved into the channels, if the window spans it, as over a sentence's embeddings.

        A wide window on few channels is many times slower than the same numbers as channels.
        """
        if self.padding != "VALID" or self.data_format[-1] != "C" or not len(input) == len(filter) == self.layout.rank:
            return None
        width, channels = filter[-3:-1]
        if width < 2 or channels < 1 or self.dilations[-2] != 1 or input[-1] != channels or input[-2] != width:
            return None
        return [*input[:-2], 1, width * channels], [*filter[:-3], 1, width * channels, filter[-1]]

    @functools.cached_property
    def geometry(self) -> Any:
        return functools.lru_cache(4)(self._geometry)

    def _geometry(self, input: tuple[int, ...], filter: tuple[int, ...]) -> _Geometry:
        batch, sizes, channels = self.layout.split(input)
        self.layout.split(filter, "filter")
        if any(size < 0 for size in (*input, *filter)):
            raise invalid(f"Dimension sizes must be >= 0, but the shapes are {list(input)} and {list(filter)}")
        outputs, groups = self.channels(channels, filter)
        slides = [slide(size, window, *step) for size, window, step in zip(sizes, filter, self.steps())]
        output = self.layout.join(batch, [each.stops for each in slides], outputs or 0)
        even = [min(each.before, each.after) for each in slides]
        uneven = [(each.before - both, each.after - both) for each, both in zip(slides, even)]
        strides, dilations = [each.stride for each in slides], [each.dilation for each in slides]
        options = (strides, even, dilations, False, [0] * len(slides), groups)
        return _Geometry(output, 0 in (*input, *output), uneven if any(map(any, uneven)) else None, options, slides)

    def favours_products(self, filter: Sequence[int], geometry: _Geometry) -> bool:
        groups = geometry.options[-1]
        return groups == 1 and float16 != self.T and patch_products.pays(filter, geometry.output)

    def traced_slides(self, input: Sequence[int], filter: Sequence[int], output: Array | None = None) -> list[Slide]:
        geometry = self._geometry(tuple(input), tuple(filter))
        if geometry.is_empty or (output is not None and geometry.output != list(output.shape)):
            raise invalid("The shapes are empty or do not fit")
        if self.layout.split(input)[2] != filter[-2]:
            raise invalid("The channels are in groups")
        return geometry.slides

    def filtered(self, xp: Namespace, windows: Array, filter: Array) -> Array:
        return xp.contract(windows, filter, filter.ndim - 1)

    def filtered_back(self, xp: Namespace, windows: Array, filter: Array) -> Array:
        return xp.contract(windows, filter.swapaxes(-1, -2), filter.ndim - 1)

    def correlated(self, xp: Namespace, windows: Array, dy: Array) -> Array:
        places = dy.ndim - 1
        return xp.contract(windows.transpose([*range(places, windows.ndim), *range(places)]), dy, places)

    def checked_geometry(self, input: Sequence[int], filter: Sequence[int], out_backprop: Array) -> _Geometry:
        geometry = self.geometry(tuple(input), tuple(filter))
        if geometry.output != list(out_backprop.shape):
            raise invalid(
                f"Size of out_backprop doesn't match computed: actual = {list(out_backprop.shape)}, "
                f"computed = {geometry.output} for input {list(input)} and filter {list(filter)}"
            )
        return geometry

    def aten_input(self, xp: Namespace, input: Array, geometry: _Geometry) -> Array:
        input = self.layout.view(input)
        return for_aten(pad(xp, input, geometry.uneven) if geometry.uneven else input)

    def aten_filter(self, filter: Array) -> Array:
        return for_aten(filter.movedim(-1, 0))

    def relative(self, index: int, *inputs: Tensor) -> Tensor:
        """Another op of the family, with the same attrs."""
        return getattr(raw, self.family[index])(*inputs, **{name: getattr(self, name) for name in self.signature.attrs})

    def forward(self, input: Tensor, filter: Tensor) -> Tensor:
        return self.relative(0, input, filter)

    def input_gradient(self, input: Tensor, filter: Tensor, dy: Tensor) -> Tensor:
        return self.relative(1, shape_of(input), filter, dy)

    def filter_gradient(self, input: Tensor, filter: Tensor, dy: Tensor) -> Tensor:
        return self.relative(2, input, shape_of(filter), dy)


class _Forward(_Convolution):
    def shape_rule(self, input: Spec, filter: Spec) -> Shape:
        batch, sizes, channels = self.layout.split_shape(input.shape)
        windows = list(filter.shape.with_rank(self.layout.rank))
        stops = [static_stops(size, window, *step) for size, window, step in zip(sizes, windows, self.steps())]
        return Shape(self.layout.join(batch, stops, self.channels(channels, windows)[0]))

    def kernel(self, xp: Namespace, input: Array, filter: Array) -> Array:
        import torch

        if shapes := self.folded(input.shape, filter.shape):
            input, filter = input.reshape(shapes[0]), filter.reshape(shapes[1])
        geometry = self.geometry(input.shape, filter.shape)
        if geometry.is_empty:
            return input.new_zeros(geometry.output)
        if input.is_cpu and self.favours_products(filter.shape, geometry):
            return self.layout.restore(patch_products.forward(xp, self.layout.view(input), filter, geometry.slides))
        y = torch.convolution(self.aten_input(xp, input, geometry), self.aten_filter(filter), None, *geometry.options)
        return self.layout.restore(from_aten(y))

    def native_kernel(self, xp: Namespace, input: Array, filter: Array) -> Array:
        if shapes := self.folded(input.shape, filter.shape):
            input, filter = input.reshape(shapes[0]), filter.reshape(shapes[1])
        slides = self.traced_slides(input.shape, filter.shape)
        return self.layout.restore(self.filtered(xp, windows(xp, self.layout.view(input), slides), filter))

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        input, filter = node.inputs
        return self.input_gradient(input, filter, dy), self.filter_gradient(input, filter, dy)


def _described(sizes: Spec, rank: int) -> Shape:
    """A size of -1 is refused by the kernel, and until then is unknown."""
    sizes.shape.with_rank(1)
    return Shape(sizes.entries and [None if size == -1 else size for size in sizes.entries]).with_rank(rank)


def _backward(dy: Array, input: Array, filter: Array, geometry: _Geometry, wanted: int) -> Array:
    import torch

    mask = [index == wanted for index in range(3)]
    return torch.ops.aten.convolution_backward(for_aten(dy), input, filter, None, *geometry.options, mask)[wanted]


class _ForInput(_Convolution):
    def shape_rule(self, input_sizes: Spec, filter: Spec, out_backprop: Spec) -> Shape:
        return _described(input_sizes, self.layout.rank)

    def kernel(self, xp: Namespace, input_sizes: list[int], filter: Array, out_backprop: Array) -> Array:
        geometry = self.checked_geometry(input_sizes, filter.shape, out_backprop)
        if shapes := self.folded(input_sizes, filter.shape):
            return self.kernel(xp, shapes[0], filter.reshape(shapes[1]), out_backprop).reshape(input_sizes)
        if geometry.is_empty:
            return filter.new_zeros(input_sizes)
        if filter.is_cpu and self.favours_products(filter.shape, geometry):
            dx = patch_products.for_input(filter, self.layout.view(out_backprop), geometry.slides)
            return self.layout.restore(dx)
        batch, sizes, channels = self.layout.split(input_sizes)
        uneven = geometry.uneven or [(0, 0)] * len(sizes)
        unread = for_aten(filter.new_empty(batch, *(size + sum(both) for size, both in zip(sizes, uneven)), channels))
        dx = _backward(self.layout.view(out_backprop), unread, self.aten_filter(filter), geometry, 0)
        return self.layout.restore(from_aten(dx)[interior(sizes, uneven)])

    def native_kernel(self, xp: Namespace, input_sizes: list[int], filter: Array, out_backprop: Array) -> Array:
        if shapes := self.folded(input_sizes, filter.shape):
            return self.native_kernel(xp, shapes[0], filter.reshape(shapes[1]), out_backprop).reshape(input_sizes)
        slides, dy = self.traced_slides(input_sizes, filter.shape, out_backprop), self.layout.view(out_backprop)
        dx = spread_back(
            xp, [dy], slides, filter.shape[-2], lambda taps, seen: self.filtered_back(xp, seen, filter[taps])
        )
        return self.layout.restore(dx)

    def grad(self, node: Operation, dx: Tensor) -> tuple[None, Tensor, Tensor]:
        _, filter, dy = node.inputs
        return None, self.filter_gradient(dx, filter, dy), self.forward(dx, filter)


class _ForFilter(_Convolution):
    def shape_rule(self, input: Spec, filter_sizes: Spec, out_backprop: Spec) -> Shape:
        return _described(filter_sizes, self.layout.rank)

    def kernel(self, xp: Namespace, input: Array, filter_sizes: list[int], out_backprop: Array) -> Array:
        geometry = self.checked_geometry(input.shape, filter_sizes, out_backprop)
        if shapes := self.folded(input.shape, filter_sizes):
            return self.kernel(xp, input.reshape(shapes[0]), shapes[1], out_backprop).reshape(filter_sizes)
        if geometry.is_empty:
            return input.new_zeros(filter_sizes)
        if input.is_cpu and self.favours_products(filter_sizes, geometry):
            views = self.layout.view(input), self.layout.view(out_backprop)
            return patch_products.for_filter(xp, *views, geometry.slides).reshape(filter_sizes)
        unread = self.aten_filter(input.new_empty(filter_sizes))
        found = _backward(self.layout.view(out_backprop), self.aten_input(xp, input, geometry), unread, geometry, 1)
        return from_aten(found).movedim(0, -1).contiguous().reshape(filter_sizes)

    def native_kernel(self, xp: Namespace, input: Array, filter_sizes: list[int], out_backprop: Array) -> Array:
        if shapes := self.folded(input.shape, filter_sizes):
            return self.native_kernel(xp, input.reshape(shapes[0]), shapes[1], out_backprop).reshape(filter_sizes)
        slides = self.traced_slides(input.shape, filter_sizes, out_backprop)
        return self.correlated(xp, windows(xp, self.layout.view(input), slides), self.layout.view(out_backprop))

    def grad(self, node: Operation, dfilter: Tensor) -> tuple[Tensor, None, Tensor]:
        input, _, dy = node.inputs
        return self.input_gradient(input, dfilter, dy), None, self.forward(input, dfilter)


class _Planar(_Convolution):
    family = ("Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter")
    use_cudnn_on_gpu: bool = True
    padding: Literal["SAME", "VALID", "EXPLICIT"]
    explicit_paddings: Sequence[int] = ()
    data_format: Literal["NHWC", "NCHW"] = "NHWC"
    dilations: Sequence[int] = (1, 1, 1, 1)

    def spatial_padding(self) -> Sequence[Any]:
        amounts = self.explicit_paddings
        if len(amounts) != (8 if self.padding == "EXPLICIT" else 0) or any(amount < 0 for amount in amounts):
            raise ValueError(f"explicit_paddings must be 8 nonnegative values, with EXPLICIT padding only: {amounts}")
        if not amounts:
            return super().spatial_padding()
        batch, spatial, channels = self.layout.split(list(zip(amounts[::2], amounts[1::2])))
        if any(batch + channels):
            raise ValueError("Nonzero explicit padding in the batch or depth dimensions is not supported")
        return spatial


class _Solid(_Convolution):
    family = ("Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2")
    padding: Literal["SAME", "VALID"]
    data_format: Literal["NDHWC", "NCDHW"] = "NDHWC"
    dilations: Sequence[int] = (1, 1, 1, 1, 1)


class _Depthwise(_Convolution):
    """Each input channel is a group."""

    family = ("DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter")
    padding: Literal["SAME", "VALID"]
    data_format: Literal["NHWC", "NCHW"] = "NHWC"
    dilations: Sequence[int] = (1, 1, 1, 1)

    def channels(self, inputs: Dim, filter: Sequence[Dim]) -> tuple[Dim, Dim]:
        groups = merge_dims(inputs, filter[2])
        return product([groups, filter[3]]), groups

    def folded(self, input: Sequence[int], filter: Sequence[int]) -> None:
        """Channels are not summed, so the width cannot join them."""

    def filtered(self, xp: Namespace, windows: Array, filter: Array) -> Array:
        return xp.sum_of_products(windows[..., None], filter, (3, 4)).reshape(*windows.shape[:3], -1)

    def filtered_back(self, xp: Namespace, windows: Array, filter: Array) -> Array:
        return xp.sum_of_products(windows.reshape(*windows.shape[:5], *filter.shape[2:]), filter, (3, 4, 6))

    def correlated(self, xp: Namespace, windows: Array, dy: Array) -> Array:
        return xp.sum_of_products(windows[..., None], dy.reshape(*dy.shape[:3], 1, 1, windows.shape[-1], -1), (0, 1, 2))

    def aten_filter(self, filter: Array) -> Array:
        return super().aten_filter(filter.reshape(*filter.shape[:2], 1, -1))


_convolution = functools.partial(op, outputs="output: T", T=_TYPES, on="torch", fresh=True)
_forward = _convolution("input: T, filter: T")
_for_input = _convolution("input_sizes: int32, filter: T, out_backprop: T", static="input_sizes")
_for_filter = _convolution("input: T, filter_sizes: int32, out_backprop: T", static="filter_sizes")


@_forward
class Conv2D(_Planar, _Forward):
    pass


@_for_input
class Conv2DBackpropInput(_Planar, _ForInput):
    pass


@_for_filter
class Conv2DBackpropFilter(_Planar, _ForFilter):
    pass


@_forward
class Conv3D(_Solid, _Forward):
    pass


@_convolution("input_sizes: Tshape, filter: T, out_backprop: T", static="input_sizes", Tshape=INDEX)
class Conv3DBackpropInputV2(_Solid, _ForInput):
    pass


@_for_filter
class Conv3DBackpropFilterV2(_Solid, _ForFilter):
    pass


@_forward
class DepthwiseConv2dNative(_Depthwise, _Forward):
    pass


@_for_input
class DepthwiseConv2dNativeBackpropInput(_Depthwise, _ForInput):
    pass


@_for_filter
class DepthwiseConv2dNativeBackpropFilter(_Depthwise, _ForFilter):
    pass
