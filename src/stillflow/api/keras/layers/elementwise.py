"""Layers that keep their input's shape: activations, noise, masking and layer normalization."""

import math
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import expand_dims, reshape, shape
from stillflow.api.keras import activations, regularizers
from stillflow.api.keras.backend import arithmetic
from stillflow.api.keras.backend.arithmetic import in_train_phase
from stillflow.api.keras.input_spec import InputSpec
from stillflow.api.keras.layers import windows
from stillflow.api.keras.layers.core import Dropout
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.math.logic import not_equal
from stillflow.api.math.reductions import reduce_any
from stillflow.api.nn.activations import relu, softmax
from stillflow.api.nn.normalization import batch_normalization
from stillflow.api.nn.statistics import moments
from stillflow.graph import nest
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor


class _Elementwise(StockLayer):
    supports_masking = True


class Activation(_Elementwise):
    activation: Callable[[Any], Any]

    def __init__(self, activation: Any, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Any:
        return self.activation(inputs)


class LeakyReLU(_Elementwise):
    alpha: float

    def __init__(self, alpha: float = 0.3, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Tensor:
        return activations.relu(inputs, self.alpha)


class ELU(_Elementwise):
    alpha: float

    def __init__(self, alpha: float = 1.0, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Tensor:
        return activations.elu(inputs, self.alpha)


class ThresholdedReLU(_Elementwise):
    theta: float

    def __init__(self, theta: float = 1.0, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Tensor:
        return inputs * cast(inputs > self.theta, inputs.dtype)


class Softmax(_Elementwise):
    axis: int

    def __init__(self, axis: int = -1, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any) -> Tensor:
        return softmax(inputs, self.axis)


class ReLU(_Elementwise):
    max_value: float | None
    negative_slope: float
    threshold: float

    def __init__(
        self, max_value: float | None = None, negative_slope: float = 0, threshold: float = 0, **kwargs: Any
    ) -> None:
        self._configure(locals())
        for name in "max_value", "negative_slope":
            if (getattr(self, name) or 0) < 0:
                raise ValueError(f"{name} of Relu layer cannot be negative value: {getattr(self, name)}")

    def call(self, inputs: Any) -> Tensor:
        return activations.relu(inputs, self.negative_slope, self.max_value, self.threshold)


class PReLU(_Elementwise):
    def __init__(
        self,
        alpha_initializer: Any = "zeros",
        alpha_regularizer: Any = None,
        alpha_constraint: Any = None,
        shared_axes: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        self.shared_axes = None if shared_axes is None else nest.flatten(shared_axes)

    def build(self, input_shape: Any) -> None:
        sizes = [1 if axis in (self.shared_axes or ()) else size for axis, size in enumerate(to_shape(input_shape))]
        self.alpha = self._add_configured("alpha", sizes[1:])
        self.built = True

    def call(self, inputs: Any) -> Tensor:
        return relu(inputs) - self.alpha * relu(-inputs)


class ActivityRegularization(_Elementwise):
    def __init__(self, l1: float = 0.0, l2: float = 0.0, **kwargs: Any) -> None:
        self._configure(locals())
        self.activity_regularizer = regularizers.L1L2(l1, l2)


class Masking(_Elementwise):
    mask_value: float

    def __init__(self, mask_value: float = 0.0, **kwargs: Any) -> None:
        self._configure(locals())

    def compute_mask(self, inputs: Any, mask: Any = None) -> Tensor:
        return reduce_any(not_equal(inputs, self.mask_value), -1)

    def call(self, inputs: Any) -> Tensor:
        return inputs * cast(expand_dims(self.compute_mask(inputs), -1), inputs.dtype)


class GaussianNoise(_Elementwise):
    stddev: float

    def __init__(self, stddev: float, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any, training: Any = None) -> Tensor:
        return in_train_phase(
            lambda: inputs + arithmetic.random_normal(shape(inputs), 0.0, self.stddev, inputs.dtype), inputs, training
        )


class GaussianDropout(_Elementwise):
    rate: float

    def __init__(self, rate: float, **kwargs: Any) -> None:
        self._configure(locals())

    def call(self, inputs: Any, training: Any = None) -> Tensor:
        if not 0 < self.rate < 1:
            return inputs
        stddev = math.sqrt(self.rate / (1 - self.rate))
        return in_train_phase(
            lambda: inputs * arithmetic.random_normal(shape(inputs), 1.0, stddev, inputs.dtype), inputs, training
        )


class AlphaDropout(Dropout):
    """Drops to SELU's lower limit, then restores the mean and variance (Klambauer et al., 2017)."""

    _FLOOR = -1.7580993408473766

    def call(self, inputs: Any, training: Any = None) -> Tensor:
        def dropped() -> Tensor:
            draws = arithmetic.random_uniform(self.noise_shape or shape(inputs), seed=self.seed)
            kept = cast(draws >= self.rate, inputs.dtype)
            scale = ((1 - self.rate) * (1 + self.rate * self._FLOOR**2)) ** -0.5
            return scale * (inputs * kept + self._FLOOR * (1 - kept - self.rate))

        return in_train_phase(dropped, inputs, training) if 0 < self.rate < 1 else inputs


class _SpatialDropout(Dropout):
    rank: int
    data_format = "channels_last"

    def __init__(self, rate: float, data_format: str | None = None, **kwargs: Any) -> None:
        super().__init__(rate, **kwargs)
        if self.rank > 1:
            self.data_format = windows.normalize_data_format(data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def _get_noise_shape(self, inputs: Any) -> list[Any]:
        batch, _, channels = windows.split_axes(sizes_of(inputs), self.data_format)
        return windows.join_axes(batch, [1] * self.rank, channels, self.data_format)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | (
            {"data_format": self.data_format} if self.data_format == "channels_first" else {}
        )


class SpatialDropout1D(_SpatialDropout):
    rank = 1


class SpatialDropout2D(_SpatialDropout):
    rank = 2


class SpatialDropout3D(_SpatialDropout):
    rank = 3


class LayerNormalization(_Elementwise):
    axis: Any
    epsilon: float
    center: bool
    scale: bool

    def __init__(
        self,
        axis: Any = -1,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        trainable: bool = True,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def build(self, input_shape: Any) -> None:
        sizes = list(to_shape(input_shape))
        self.axis = [axis + len(sizes) if axis < 0 else axis for axis in nest.flatten(self.axis)]
        if len(set(self.axis) & set(range(len(sizes)))) != len(self.axis):
            raise ValueError(f"Invalid axis: {self.axis} must be distinct axes of {sizes}")
        own = [sizes[axis] for axis in self.axis]
        self.gamma = self._add_configured("gamma", own) if self.scale else None
        self.beta = self._add_configured("beta", own) if self.center else None
        self.built = True

    def call(self, inputs: Any) -> Tensor:
        sizes = [size if axis in self.axis else 1 for axis, size in enumerate(to_shape(inputs.shape))]
        beta, gamma = (None if each is None else reshape(each, sizes) for each in (self.beta, self.gamma))
        mean, variance = moments(inputs, self.axis, keep_dims=True)
        return batch_normalization(inputs, mean, variance, beta, gamma, self.epsilon)
