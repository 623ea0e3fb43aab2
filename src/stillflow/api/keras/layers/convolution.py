"""Convolutions: plain, transposed, separable and depthwise."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.growing import pad
from stillflow.api.keras.input_spec import InputSpec
from stillflow.api.keras.layers import windows
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.nn.convolution import conv2d, conv2d_transpose, conv3d_transpose, convolution
from stillflow.api.nn.dense import bias_add
from stillflow.api.nn.depthwise import depthwise_conv2d, separable_conv2d
from stillflow.api.nn.layouts import Line
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor, raw


class Conv(StockLayer):
    """Subclasses give the rank, and may change the kernels and how they are applied."""

    rank: int
    filters: int
    kernel_size: Any
    strides: Any
    padding: Any
    data_format: str
    dilation_rate: Any = 1
    activation: Callable[[Any], Any]
    use_bias: bool

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: Any = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _configure(self, arguments: dict[str, Any]) -> None:
        super()._configure(arguments)
        for name in "kernel_size", "strides", "dilation_rate":
            setattr(self, name, windows.normalize_tuple(getattr(self, name), self.rank, name))
        self.padding = windows.normalize_padding(self.padding)
        self.data_format = windows.normalize_data_format(self.data_format)
        if self.padding == "causal" and self.rank != 1:
            raise ValueError("Causal padding is only supported for `Conv1D` and `SeparableConv1D`.")
        self.input_spec = InputSpec(ndim=self.rank + 2)

    @property
    def _layout(self) -> str:
        return windows.convert_data_format(self.data_format, self.rank + 2)

    def build(self, input_shape: Any) -> None:
        axis = 1 if self.data_format == "channels_first" else -1
        if (depth := to_shape(input_shape).with_rank(self.rank + 2)[axis]) is None:
            raise ValueError("The channel dimension of the inputs should be defined. Found `None`.")
        self._add_kernels(depth)
        self.bias = self._add_configured("bias", [self._output_depth(depth)]) if self.use_bias else None
        self.input_spec = InputSpec(ndim=self.rank + 2, axes={axis: depth})
        self.built = True

    def _add_kernels(self, depth: int) -> None:
        self.kernel = self._add_configured("kernel", [*self.kernel_size, depth, self.filters])

    def call(self, inputs: Any) -> Any:
        inputs, padding = convert_to_tensor(inputs), self.padding
        if padding == "causal":
            past = (self.kernel_size[0] - 1) * self.dilation_rate[0]
            inputs, padding = pad(inputs, windows.join_axes([0, 0], [[past, 0]], [0, 0], self.data_format)), "valid"
        outputs = self._convolve(inputs, padding.upper() if isinstance(padding, str) else padding)
        if self.use_bias:
            outputs = bias_add(outputs, self.bias, self._layout)
        return outputs if self.activation is None else self.activation(outputs)

    def _convolve(self, inputs: Tensor, padding: Any) -> Tensor:
        if not isinstance(padding, str):
            return conv2d(inputs, self.kernel, self.strides, padding, True, self._layout, self.dilation_rate)
        name = ("conv1d", "Conv2D", "Conv3D")[self.rank - 1]
        return convolution(inputs, self.kernel, padding, self.strides, self.dilation_rate, name, self._layout)

    def _output_depth(self, depth: Any) -> Any:
        return self.filters

    def _output_length(self, length: Any, axis: int) -> Any:
        return windows.conv_output_length(
            length, self.kernel_size[axis], self.padding, self.strides[axis], self.dilation_rate[axis]
        )

    def _output_sizes(self, sizes: list[Any]) -> list[Any]:
        batch, spatial, depth = windows.split_axes(sizes, self.data_format)
        spatial = [self._output_length(length, axis) for axis, length in enumerate(spatial)]
        return windows.join_axes(batch, spatial, self._output_depth(depth), self.data_format)


class Conv1D(Conv):
    rank = 1


class Conv2D(Conv):
    rank = 2


class Conv3D(Conv):
    rank = 3


class _Transposed(Conv):
    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: Any = "valid",
        output_padding: Any = None,
        data_format: str | None = None,
        dilation_rate: Any = 1,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        self.output_padding = output_padding
        if output_padding is not None:
            self.output_padding = windows.normalize_tuple(output_padding, self.rank, "output_padding")
            if any(extra >= stride for extra, stride in zip(self.output_padding, self.strides)):
                raise ValueError(f"Stride {self.strides} must be greater than output padding {self.output_padding}")

    def _add_kernels(self, depth: int) -> None:
        self.kernel = self._add_configured("kernel", [*self.kernel_size, self.filters, depth])

    def _convolve(self, inputs: Tensor, padding: Any) -> Tensor:
        transpose = conv2d_transpose if self.rank == 2 else conv3d_transpose
        sizes = self._output_sizes(sizes_of(inputs))
        outputs = transpose(
            inputs, self.kernel, sizes, self.strides, padding, self._layout, dilations=self.dilation_rate
        )
        outputs.set_shape(self.compute_output_shape(inputs.shape))
        return outputs

    def _output_length(self, length: Any, axis: int) -> Any:
        extra = None if self.output_padding is None else self.output_padding[axis]
        return windows.keras_deconv_output_length(
            length, self.kernel_size[axis], self.padding, extra, self.strides[axis], self.dilation_rate[axis]
        )


class Conv2DTranspose(_Transposed, Conv2D):
    pass


class Conv3DTranspose(_Transposed, Conv3D):
    pass


class SeparableConv(Conv):
    depth_multiplier: int

    def __init__(
        self,
        filters: int,
        kernel_size: Any,
        strides: Any = 1,
        padding: Any = "valid",
        data_format: str | None = None,
        dilation_rate: Any = 1,
        depth_multiplier: int = 1,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        pointwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        pointwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        pointwise_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        # Saved models list the settings of a plain kernel too, which this layer does not have.
        kwargs = {key: value for key, value in kwargs.items() if not key.startswith("kernel_")}
        self._configure(locals())

    def _add_kernels(self, depth: int) -> None:
        spreading = [*self.kernel_size, depth, self.depth_multiplier]
        mixing = [*[1] * self.rank, depth * self.depth_multiplier, self.filters]
        self.depthwise_kernel = self._add_configured("depthwise_kernel", spreading, "depthwise")
        self.pointwise_kernel = self._add_configured("pointwise_kernel", mixing, "pointwise")


class SeparableConv1D(SeparableConv):
    rank = 1

    def _convolve(self, inputs: Tensor, padding: Any) -> Tensor:
        line = Line(self._layout)
        image = line.as_image(inputs)
        depthwise, pointwise = raw.ExpandDims(self.depthwise_kernel, 0), raw.ExpandDims(self.pointwise_kernel, 0)
        strides = windows.join_axes(1, self.strides * 2, 1, self.data_format)  # The op wants two equal strides.
        rate = (1, *self.dilation_rate)
        return line.from_image(
            separable_conv2d(image, depthwise, pointwise, strides, padding, rate, data_format=line.data_format)
        )


class SeparableConv2D(SeparableConv):
    rank = 2

    def _convolve(self, inputs: Tensor, padding: Any) -> Tensor:
        strides = windows.join_axes(1, self.strides, 1, self.data_format)
        kernels = self.depthwise_kernel, self.pointwise_kernel
        return separable_conv2d(inputs, *kernels, strides, padding, self.dilation_rate, data_format=self._layout)


class DepthwiseConv2D(Conv2D):
    depth_multiplier: int

    def __init__(
        self,
        kernel_size: Any,
        strides: Any = 1,
        padding: Any = "valid",
        depth_multiplier: int = 1,
        data_format: str | None = None,
        activation: Any = None,
        use_bias: bool = True,
        depthwise_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        depthwise_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        depthwise_constraint: Any = None,
        bias_constraint: Any = None,
        dilation_rate: Any = 1,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _add_kernels(self, depth: int) -> None:
        shape = [*self.kernel_size, depth, self.depth_multiplier]
        self.depthwise_kernel = self._add_configured("depthwise_kernel", shape, "depthwise")

    def _convolve(self, inputs: Tensor, padding: Any) -> Tensor:
        strides = windows.join_axes(1, self.strides, 1, self.data_format)
        return depthwise_conv2d(
            inputs, self.depthwise_kernel, strides, padding, self.dilation_rate, data_format=self._layout
        )

    def _output_depth(self, depth: Any) -> Any:
        return None if depth is None else depth * self.depth_multiplier
