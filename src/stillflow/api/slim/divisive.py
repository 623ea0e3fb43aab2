"""Generalized divisive normalization (Ballé, Laparra and Simoncelli, 2016)."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye, ones
from stillflow.api.array.shapes import reshape
from stillflow.api.gradients.custom import custom_gradient
from stillflow.api.keras.input_spec import InputSpec
from stillflow.api.keras.layers import windows
from stillflow.api.layers.base import Layer
from stillflow.api.layers.functions import as_function
from stillflow.api.math.functions import maximum, sqrt, square
from stillflow.api.nn.convolution import convolution
from stillflow.api.nn.dense import bias_add
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import Tensor


def _at_least(values: Any, bound: float) -> Tensor:
    """Below the bound, a gradient still passes if descent would raise the value."""

    @custom_gradient
    def bounded(x: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        return maximum(x, bound), lambda dy: dy * cast((x >= bound) | (dy < 0), dy.dtype)

    return bounded(convert_to_tensor(values))


class GDN(Layer):
    def __init__(
        self,
        inverse: bool = False,
        beta_min: float = 1e-6,
        gamma_init: float = 0.1,
        reparam_offset: float = 2**-18,
        data_format: str = "channels_last",
        activity_regularizer: Any = None,
        trainable: bool = True,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(trainable, name, activity_regularizer=activity_regularizer, **kwargs)
        self.inverse, self.data_format = inverse, windows.normalize_data_format(data_format)
        self._beta_min, self._gamma_init, self._pedestal = beta_min, gamma_init, reparam_offset**2
        self.input_spec = InputSpec(min_ndim=3, max_ndim=5)

    def _positive(self, name: str, first: Callable[[Any], Tensor], shape: list[int], least: float) -> Tensor:
        """The variable holds a square root, which the pedestal keeps away from zero."""
        root = self.add_weight(name, shape, initializer=lambda shape, dtype: sqrt(first(dtype) + self._pedestal))
        return square(_at_least(root, (least + self._pedestal) ** 0.5)) - self._pedestal

    def build(self, input_shape: Any) -> None:
        axis = 1 if self.data_format == "channels_first" else -1
        if (depth := to_shape(input_shape)[axis]) is None:
            raise ValueError("The channel dimension of the inputs to `GDN` must be defined.")
        self.input_spec = InputSpec(ndim=len(input_shape), axes={axis: depth})
        self.beta = self._positive("reparam_beta", lambda dtype: ones([depth], dtype), [depth], self._beta_min)
        self.gamma = self._positive(
            "reparam_gamma", lambda dtype: self._gamma_init * eye(depth, dtype=dtype), [depth, depth], 0.0
        )

    def call(self, inputs: Any) -> Tensor:
        rank = len(inputs.shape)
        layout = windows.convert_data_format(self.data_format, rank)
        kernel = reshape(self.gamma, [1] * (rank - 2) + self.gamma.shape.as_list())
        norms = sqrt(bias_add(convolution(square(inputs), kernel, "VALID", data_format=layout), self.beta, layout))
        return inputs * norms if self.inverse else inputs / norms

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        return TensorShape(input_shape)


gdn = as_function(GDN)
