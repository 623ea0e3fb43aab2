"""`contrib.layers.batch_norm`."""

from typing import Any

from stillflow.api.array.shapes import identity, reshape, shape
from stillflow.api.layers import classes
from stillflow.api.nn.statistics import weighted_moments
from stillflow.api.slim.arg_scope import add_arg_scope
from stillflow.api.slim.framing import channel_order, collect, finish, in_scope, layer_scope
from stillflow.api.train.moving_averages import assign_moving_average
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import add_to_collections, control_dependencies
from stillflow.ops import Tensor

_VARIABLES = "beta", "gamma", "moving_mean", "moving_variance"


class _WithOwnUpdates(classes.BatchNormalization):
    """For the options that `tf.layers` lacks. It makes beta first, and leaves the updates to its caller."""

    def __init__(self, batch_weights: Tensor | None, zero_debias: bool, outer_getter: Any, **options: Any) -> None:
        super().__init__(**options)
        self._batch_weights, self._zero_debias, self._outer_getter = batch_weights, zero_debias, outer_getter
        self.pending: list[Any] = []

    def _add_affine(self, sizes: list[Any]) -> None:
        self.beta = self._add_configured("beta", sizes, dtype=self._param_dtype) if self.center else None
        self.gamma = self._add_configured("gamma", sizes, dtype=self._param_dtype) if self.scale else None

    def _moments(self, inputs: Tensor, axes: list[int], keep_dims: bool) -> tuple[Tensor, Tensor]:
        if self._batch_weights is None:
            return super()._moments(inputs, axes, keep_dims)
        self._batch_weights.shape.assert_is_compatible_with(inputs.shape[:1])
        return weighted_moments(inputs, axes, reshape(self._batch_weights, [-1] + [1] * (len(inputs.shape) - 1)))

    def _move(self, average: Any, value: Tensor, momentum: Any) -> Any:
        with variable_scope(get_variable_scope(), auxiliary_name_scope=False) as scope:
            if self.fused:  # Only then are the variables of debiasing no model variables.
                scope.set_custom_getter(self._outer_getter)
            return assign_moving_average(average, value, momentum, self._zero_debias and average is self.moving_mean)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        self.pending.append(updates)


@add_arg_scope
def batch_norm(
    inputs: Any,
    decay: Any = 0.999,
    center: bool = True,
    scale: bool = False,
    epsilon: float = 0.001,
    activation_fn: Any = None,
    param_initializers: dict[str, Any] | None = None,
    param_regularizers: dict[str, Any] | None = None,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    is_training: Any = True,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    batch_weights: Any = None,
    fused: bool | None = None,
    data_format: str = "NHWC",
    zero_debias_moving_mean: bool = False,
    scope: Any = None,
    renorm: bool = False,
    renorm_clipping: Any = None,
    renorm_decay: Any = 0.99,
    adjustment: Any = None,
) -> Tensor:
    """With no `updates_collections`, computing the outputs also updates the moving statistics."""
    arguments, first = dict(locals()), channel_order(data_format, 2) == "channels_first"
    outer_getter = get_variable_scope().custom_getter
    with layer_scope(scope, "BatchNorm", inputs, reuse) as opened:
        inputs = convert_to_tensor(inputs)
        rank = inputs.static_shape.rank
        if rank is None:
            raise ValueError(f"Inputs {inputs.name} has undefined rank.")
        if (depth := inputs.static_shape[1 if first else -1]) is None:
            raise ValueError(f"Inputs {inputs.name} has undefined `C` dimension {inputs.shape}.")
        fused = bool(Change.FUSED_BATCH_NORM if fused is None else fused)
        fused = fused and batch_weights is None and not renorm and adjustment is None and inputs.dtype.size <= 4
        options = {"axis": 1 if first else -1, "momentum": decay, "epsilon": epsilon, "center": center, "scale": scale}
        options |= {"fused": fused, "trainable": trainable, "adjustment": adjustment}
        options |= {f"{key}_initializer": value for key, value in _known(param_initializers, _VARIABLES)}
        options |= {f"{key}_regularizer": value for key, value in _known(param_regularizers, _VARIABLES[:2])}
        options |= in_scope(opened, inputs, reuse)
        as_image = fused and rank == 2
        is_plain = batch_weights is None and updates_collections == GraphKeys.UPDATE_OPS and not zero_debias_moving_mean
        if is_plain and not as_image and (renorm or Change.FUSED_BATCH_NORM):
            renormalization = {"renorm": renorm, "renorm_clipping": renorm_clipping, "renorm_momentum": renorm_decay}
            layer = classes.BatchNormalization(**options, **renormalization)
            outputs = layer.apply(inputs, training=is_training)
        elif renorm:
            raise ValueError(
                "renorm is not supported with batch_weights, updates_collections or zero_debias_moving_mean"
            )
        else:
            weights = None if batch_weights is None else convert_to_tensor(batch_weights)
            layer = _WithOwnUpdates(weights, zero_debias_moving_mean, outer_getter, **options)
            images = reshape(inputs, [-1, depth, 1, 1] if first else [-1, 1, 1, depth]) if as_image else inputs
            outputs = _placing_updates(layer.apply(images, training=is_training), layer.pending, updates_collections)
            outputs = reshape(outputs, shape(inputs)) if as_image else outputs
            outputs.set_shape(inputs.shape)
        for name in _VARIABLES:
            collect(variables_collections, name, getattr(layer, name))
        return finish(outputs, opened, arguments)


def _known(by_variable: dict[str, Any] | None, names: tuple[str, ...]) -> list[tuple[str, Any]]:
    return [(name, by_variable[name]) for name in names if by_variable and name in by_variable]


def _placing_updates(outputs: Tensor, updates: list[Any], collections: Any) -> Tensor:
    if collections is None and updates:
        with control_dependencies(updates):
            return identity(outputs)
    for update in updates:
        add_to_collections(collections, update)
    return outputs
