"""Batch normalization, with renormalization and virtual batches."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, ones_like, zeros, zeros_like
from stillflow.api.array.shapes import identity, reshape, shape
from stillflow.api.gradients.custom import stop_gradient
from stillflow.api.keras import state
from stillflow.api.keras.input_spec import InputSpec
from stillflow.api.keras.layers.core import constant_value, smart_cond
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.math.functions import maximum, minimum, sqrt
from stillflow.api.math.reductions import reduce_mean
from stillflow.api.nn.activations import relu
from stillflow.api.nn.normalization import batch_normalization, fused_batch_norm
from stillflow.api.nn.statistics import moments
from stillflow.api.train.moving_averages import assign_moving_average
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.variable import VariableAggregation, VariableSynchronization
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor


class BatchNormalization(StockLayer):
    """The fused form differs in its numbers: its moving variance has Bessel's correction, and its epsilon a floor."""

    axis: Any
    momentum: Any
    epsilon: float
    center: bool
    scale: bool
    moving_mean_initializer: Any
    moving_variance_initializer: Any
    renorm: bool
    renorm_clipping: Any
    renorm_momentum: Any
    renorm_mean_weight: Any
    renorm_stddev_weight: Any
    _debiases_renorm = False
    fused: bool | None
    virtual_batch_size: int | None
    adjustment: Any
    supports_masking = True

    def __init__(
        self,
        axis: Any = -1,
        momentum: Any = 0.99,
        epsilon: float = 0.001,
        center: bool = True,
        scale: bool = True,
        beta_initializer: Any = "zeros",
        gamma_initializer: Any = "ones",
        moving_mean_initializer: Any = "zeros",
        moving_variance_initializer: Any = "ones",
        beta_regularizer: Any = None,
        gamma_regularizer: Any = None,
        beta_constraint: Any = None,
        gamma_constraint: Any = None,
        renorm: bool = False,
        renorm_clipping: Any = None,
        renorm_momentum: Any = 0.99,
        fused: bool | None = None,
        trainable: bool = True,
        virtual_batch_size: int | None = None,
        adjustment: Any = None,
        name: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        if not isinstance(axis, int | list | tuple):
            raise TypeError(f"axis must be int or list, type given: {type(axis)}")
        if renorm and set(renorm_clipping or ()) - {"rmax", "rmin", "dmax"}:
            raise ValueError(f"renorm_clipping {renorm_clipping} contains keys not in ['rmax', 'rmin', 'dmax']")

    def get_config(self) -> dict[str, Any]:
        unused = {"fused", "adjustment"}
        unused |= set() if self.renorm else {"renorm", "renorm_clipping", "renorm_momentum"}
        unused |= set() if self.virtual_batch_size else {"virtual_batch_size"}
        return {key: value for key, value in super().get_config().items() if key not in unused}

    @property
    def _param_dtype(self) -> Any:
        return dtypes.float32 if self._dtype in (None, "float16", "bfloat16") else dtypes.as_dtype(self._dtype)

    def build(self, input_shape: Any) -> None:
        sizes = to_shape(input_shape).dims
        if not sizes:
            raise ValueError(f"Input has undefined rank: {input_shape}")
        self.axis = self._checked_axes(sizes)
        self.input_spec = InputSpec(ndim=len(sizes), axes={axis: sizes[axis] for axis in self.axis})
        plain = not (self.renorm or self.virtual_batch_size or self.adjustment or self._dtype == "float64")
        wanted = bool(Change.FUSED_BATCH_NORM) if self.fused is None else self.fused
        self.fused = wanted and plain and len(sizes) == 4 and self.axis in ([1], [3])
        self._broadcast_shape = [size if axis in self.axis else 1 for axis, size in enumerate(sizes)]
        if self.virtual_batch_size:
            self._broadcast_shape.insert(1, 1)
        is_vector = len(self.axis) == 1 and not self.virtual_batch_size
        self._add_weights([sizes[self.axis[0]]] if is_vector else self._broadcast_shape)
        self.built = True

    def _checked_axes(self, sizes: Any) -> list[int]:
        given = [self.axis] if isinstance(self.axis, int) else self.axis
        axes = [axis + len(sizes) if axis < 0 else axis for axis in given]
        for axis in axes:
            if not 0 <= axis < len(sizes):
                raise ValueError(f"Invalid axis: {axis}")
            if sizes[axis] is None:
                raise ValueError(f"Input has undefined `axis` dimension. Input shape: {sizes}")
        if len(set(axes)) < len(axes):
            raise ValueError(f"Duplicate axis: {axes}")
        if self.virtual_batch_size is not None:
            if self.virtual_batch_size <= 0:
                raise ValueError("virtual_batch_size must be a positive integer that divides the true batch size")
            if 0 in axes:
                raise ValueError("When using virtual_batch_size, the batch dimension must be 0, and not in axis")
            if self.adjustment is not None:
                raise ValueError("When using virtual_batch_size, adjustment cannot be specified")
        return axes

    def _add_affine(self, sizes: list[Any]) -> None:
        self.gamma = self._add_configured("gamma", sizes, dtype=self._param_dtype) if self.scale else None
        self.beta = self._add_configured("beta", sizes, dtype=self._param_dtype) if self.center else None

    def _add_statistic(self, name: str, sizes: list[Any], initializer: Any) -> Any:
        return self.add_weight(
            name,
            sizes,
            self._param_dtype,
            initializer,
            trainable=False,
            synchronization=VariableSynchronization.ON_READ,
            aggregation=VariableAggregation.MEAN,
        )

    def _add_weights(self, sizes: list[Any]) -> None:
        def first_stddev(shape: Any, dtype: Any = None) -> Tensor:
            return sqrt(self.moving_variance_initializer(shape, dtype=dtype))

        self._add_affine(sizes)
        self.moving_mean = self._add_statistic("moving_mean", sizes, self.moving_mean_initializer)
        self.moving_variance = self._add_statistic("moving_variance", sizes, self.moving_variance_initializer)
        self._debiases_renorm = self.renorm and not Change.RENORM_STARTS_FROM_MOVING_STATISTICS
        if self._debiases_renorm:
            for name in "renorm_mean", "renorm_stddev":
                setattr(self, name, self._add_statistic(name, sizes, "zeros"))
                setattr(self, f"{name}_weight", self._add_statistic(f"{name}_weight", [], "zeros"))
        elif self.renorm:
            self.moving_stddev = self._add_statistic("moving_stddev", sizes, first_stddev)
            self.renorm_mean = self._add_statistic("renorm_mean", sizes, self.moving_mean_initializer)
            self.renorm_stddev = self._add_statistic("renorm_stddev", sizes, first_stddev)

    def call(self, inputs: Any, training: Any = None) -> Any:
        training = state.learning_phase() if training is None else training
        inputs = convert_to_tensor(inputs)
        if self.fused:
            return self._fused(inputs, training)
        if not self.virtual_batch_size:
            return self._unfused(inputs, self.axis, training)
        sizes = sizes_of(inputs)[1:]
        batches = reshape(inputs, [self.virtual_batch_size, -1, *sizes])
        return reshape(self._unfused(batches, [axis + 1 for axis in self.axis], training), [-1, *sizes])

    def _fused(self, inputs: Tensor, training: Any) -> Tensor:
        depth = self.moving_mean.shape
        gamma = self.gamma if self.scale else ones(depth, self._param_dtype)
        beta = self.beta if self.center else zeros(depth, self._param_dtype)
        options: dict[str, Any] = {"epsilon": self.epsilon, "data_format": "NCHW" if self.axis == [1] else "NHWC"}
        moving = self.moving_mean, self.moving_variance
        outputs, mean, variance = smart_cond(
            training,
            lambda: fused_batch_norm(inputs, gamma, beta, **options),
            lambda: fused_batch_norm(inputs, gamma, beta, *moving, is_training=False, **options),
        )
        self._update_statistics(mean, variance, training)
        return outputs

    def _moments(self, inputs: Tensor, axes: list[int], keep_dims: bool) -> tuple[Tensor, Tensor]:
        return moments(inputs, axes, keep_dims=keep_dims)

    def _unfused(self, inputs: Tensor, axes: list[int], training: Any) -> Tensor:
        rank = len(inputs.shape)

        def spread(values: Any) -> Any:
            if values is None or axes == [rank - 1] or len(values.shape) == rank:
                return values
            return reshape(values, self._broadcast_shape)

        scale, offset = spread(self.gamma), spread(self.beta)
        mean, variance = self.moving_mean, self.moving_variance
        if constant_value(training) is not False:
            if self.adjustment:
                factor, shift = self.adjustment(shape(inputs))
                scale, offset = _before(scale, offset, factor, shift, training)
            kept = [*axes, 1] if self.virtual_batch_size else axes
            reduced = [axis for axis in range(rank) if axis not in kept]
            batch = self._moments(cast(inputs, self._param_dtype), reduced, len(kept) > 1)
            moving = convert_to_tensor(mean), convert_to_tensor(variance)
            mean, variance = smart_cond(training, lambda: batch, lambda: moving)
            seen = [reduce_mean(each, 1, keepdims=True) if self.virtual_batch_size else each for each in batch]
            if self.renorm:
                factor, shift, seen = self._renormalization(seen[0], seen[1], training)
                scale, offset = _before(scale, offset, spread(factor), spread(shift), training)
            self._update_statistics(seen[0], seen[1], training)
        outputs = batch_normalization(inputs, spread(mean), spread(variance), offset, scale, self.epsilon)
        outputs.set_shape(inputs.shape)
        return outputs

    def _renormalization(self, mean: Tensor, variance: Tensor, training: Any) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Ioffe's corrections r and d, and the moments again, behind the updates of the averages that they use."""
        stddev = sqrt(variance + self.epsilon)
        if self._debiases_renorm:  # The batch stands in for the history that the averages still lack.
            center = self.renorm_mean + (1 - self.renorm_mean_weight) * mean
            usual = self.renorm_stddev + (1 - self.renorm_stddev_weight) * stddev
        else:
            center, usual = self.renorm_mean, maximum(self.renorm_stddev, self.epsilon**0.5)
        r, d = stddev / usual, (mean - center) / usual
        limits = self.renorm_clipping or {}
        if limits.get("rmin") is not None:
            r = maximum(r, limits["rmin"])
        if limits.get("rmax") is not None:
            r = minimum(r, limits["rmax"])
        if limits.get("dmax") is not None:
            d = minimum(maximum(d, -limits["dmax"]), limits["dmax"])
        with control_dependencies([r, d]):
            updates = [
                _when(training, self._move, self.renorm_mean, mean, self.renorm_momentum),
                _when(training, self._move, self.renorm_stddev, stddev, self.renorm_momentum),
            ]
            if self._debiases_renorm:
                mean, stddev = (
                    moved / _when(training, self._move, weight, ones_like(weight), self.renorm_momentum)
                    for moved, weight in zip(updates, (self.renorm_mean_weight, self.renorm_stddev_weight))
                )
                variance = stddev * stddev - self.epsilon
        with control_dependencies(updates):
            seen = [identity(mean), identity(variance)]
        return stop_gradient(r, "renorm_r"), stop_gradient(d, "renorm_d"), seen

    def _move(self, average: Any, value: Tensor, momentum: Any) -> Any:
        return assign_moving_average(average, value, momentum, zero_debias=False)

    def _move_variance(self, average: Any, variance: Tensor, momentum: Any) -> Any:
        if not self.renorm or self._debiases_renorm:
            return self._move(average, variance, momentum)
        stddev = self._move(self.moving_stddev, sqrt(variance + self.epsilon), momentum)
        return assign(average, relu(stddev * stddev - self.epsilon), name="AssignNewValue")

    def _update_statistics(self, mean: Tensor, variance: Tensor, training: Any) -> None:
        if constant_value(training) is not False:
            self.add_update(_when(training, self._move, self.moving_mean, mean, self.momentum))
            self.add_update(_when(training, self._move_variance, self.moving_variance, variance, self.momentum))


def _when(training: Any, move: Callable[..., Any], average: Any, value: Tensor, momentum: Any) -> Any:
    return smart_cond(training, lambda: move(average, value, momentum), lambda: convert_to_tensor(average))


def _before(scale: Any, offset: Any, factor: Tensor, shift: Tensor, training: Any) -> tuple[Tensor, Tensor]:
    """One scale and offset that first apply `factor` and `shift`, in training only."""
    both = factor, shift
    factor, shift = smart_cond(training, lambda: both, lambda: (ones_like(both[0]), zeros_like(both[1])))
    if scale is not None:
        factor, shift = factor * scale, shift * scale
    return factor, shift if offset is None else shift + offset
