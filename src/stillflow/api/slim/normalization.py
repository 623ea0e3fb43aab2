"""Normalizations that treat each example by itself."""

from typing import Any

from stillflow.api.array.shapes import reshape
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.math.functions import sqrt, square
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.normalization import batch_normalization
from stillflow.api.nn.statistics import moments, normalize_moments, sufficient_statistics
from stillflow.api.random.initializers import Ones, Zeros
from stillflow.api.slim.arg_scope import add_arg_scope
from stillflow.api.slim.framing import channel_order, finish
from stillflow.api.slim.utils import get_variable_collections
from stillflow.api.slim.variables import model_variable
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Shape, Tensor, raw


def _ranked(inputs: Any) -> tuple[Tensor, int]:
    inputs = convert_to_tensor(inputs)
    if inputs.static_shape.rank is None:
        raise ValueError(f"Inputs {inputs.name} has undefined rank.")
    return inputs, inputs.static_shape.rank


def _beta_and_gamma(inputs: Tensor, shape: Shape, options: dict[str, Any], spread: Any = None) -> list[Any]:
    """Each is None if it is not wanted. `spread` is a shape that broadcasts them along the right axes."""

    def make(name: str, usual: Any) -> Any:
        variable = model_variable(
            name,
            shape=list(shape),
            dtype=inputs.dtype.base_dtype,
            initializer=(options.get("param_initializers") or {}).get(name, usual),
            collections=get_variable_collections(options["variables_collections"], name),
            trainable=options["trainable"],
        )
        return variable if spread is None else reshape(variable, spread)

    return [make("beta", Zeros()) if options["center"] else None, make("gamma", Ones()) if options["scale"] else None]


@add_arg_scope
def layer_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    activation_fn: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    begin_norm_axis: int = 1,
    begin_params_axis: int = -1,
    scope: Any = None,
) -> Tensor:
    options = dict(locals())
    with variable_scope(scope, "LayerNorm", [inputs], reuse=reuse) as opened:
        inputs, rank = _ranked(inputs)
        if max(begin_params_axis, begin_norm_axis) >= rank:
            raise ValueError(
                f"begin_params_axis ({begin_params_axis}) and begin_norm_axis ({begin_norm_axis}) must be < "
                f"rank(inputs) ({rank})"
            )
        if not (shape := inputs.static_shape[begin_params_axis:]).is_known:
            raise ValueError(f"Inputs {inputs.name}: shape(inputs)[{begin_params_axis}:] is not fully defined: {shape}")
        beta, gamma = _beta_and_gamma(inputs, shape, options)
        mean, variance = moments(inputs, list(range(rank))[begin_norm_axis:], keep_dims=True)
        epsilon = 1e-3 if inputs.dtype.base_dtype is dtypes.float16 else 1e-12
        outputs = batch_normalization(inputs, mean, variance, beta, gamma, epsilon)
        outputs.set_shape(inputs.shape)
        return finish(outputs, opened, options)


@add_arg_scope
def instance_norm(
    inputs: Any,
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
    scope: Any = None,
) -> Tensor:
    options, first = dict(locals()), channel_order(data_format, 2) == "channels_first"
    inputs, rank = _ranked(inputs)
    with variable_scope(scope, "InstanceNorm", [inputs], reuse=reuse) as opened:
        channel_axis = 1 if first else rank - 1
        if (depth := inputs.static_shape[channel_axis]) is None:
            raise ValueError(f"Inputs {inputs.name} has undefined channels dimension {inputs.shape}.")
        spread = [1, depth] + [1] * (rank - 2) if first else None
        beta, gamma = _beta_and_gamma(inputs, Shape([depth]), options, spread)
        mean, variance = moments(inputs, [axis for axis in range(1, rank) if axis != channel_axis], keep_dims=True)
        return finish(
            batch_normalization(inputs, mean, variance, beta, gamma, epsilon, "instancenorm"), opened, options
        )


@add_arg_scope
def group_norm(
    inputs: Any,
    groups: int = 32,
    channels_axis: int = -1,
    reduction_axes: Any = (-3, -2),
    center: bool = True,
    scale: bool = True,
    epsilon: float = 1e-6,
    activation_fn: Any = None,
    param_initializers: Any = None,
    reuse: Any = None,
    variables_collections: Any = None,
    outputs_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    mean_close_to_zero: bool = False,
) -> Tensor:
    options = dict(locals())
    inputs, rank = _ranked(inputs)
    if not all(-rank <= axis < rank for axis in (channels_axis, *reduction_axes)):
        raise ValueError("Axis is out of bounds.")
    group_axis, reduced = channels_axis % rank, [axis % rank for axis in reduction_axes]
    if (depth := inputs.static_shape[group_axis]) is None:
        raise ValueError(f"Inputs {inputs.name} has undefined channel dimension: {channels_axis}.")
    if any(inputs.static_shape[axis] is None for axis in reduced):
        raise ValueError(f"Inputs {inputs.name} has undefined dimensions among {reduction_axes}.")
    if group_axis in reduced:
        raise ValueError("reduction_axis must be mutually exclusive with channels_axis")
    if groups > depth:
        raise ValueError(f"Invalid groups {groups} for {depth} channels.")
    if depth % groups:
        raise ValueError(f"{depth} channels is not commensurate with {groups} groups.")

    def split_channels(sizes: list[Any]) -> list[Any]:
        return [*sizes[:group_axis], groups, depth // groups, *sizes[group_axis + 1 :]]

    with variable_scope(scope, "GroupNorm", [inputs], reuse=reuse) as opened:
        sizes = sizes_of(inputs)
        grouped = reshape(inputs, split_channels(sizes))
        beta, gamma = _beta_and_gamma(inputs, Shape([depth]), options, split_channels([1] * rank))
        axes = [group_axis + 1, *(axis + (axis > group_axis) for axis in reduced)]
        if mean_close_to_zero:
            mean, variance = normalize_moments(*sufficient_statistics(grouped, axes, keep_dims=True))
        else:
            mean, variance = moments(grouped, axes, keep_dims=True)
        return finish(
            reshape(batch_normalization(grouped, mean, variance, beta, gamma, epsilon), sizes), opened, options
        )


@add_arg_scope
def unit_norm(inputs: Any, dim: int, epsilon: float = 1e-7, scope: Any = None) -> Tensor:
    with variable_scope(scope, "UnitNorm", [inputs]):
        inputs = convert_to_tensor(inputs)
        if inputs.static_shape.rank is None:
            raise ValueError("The input rank must be known.")
        if not 0 <= dim < inputs.static_shape.rank:
            raise ValueError("dim must be positive but smaller than the input rank.")
        return inputs / sqrt(epsilon + reduce_sum(square(inputs), dim, keepdims=True))


def poincare_normalize(x: Any, axis: Any = 1, epsilon: float = 1e-5, name: str | None = None) -> Tensor:
    """Shrinks vectors that are longer than 1 - epsilon to that length."""
    with name_scope(name, "poincare_normalize", [x]) as scope:
        x = convert_to_tensor(x, name="x")
        inverse_norm = raw.Rsqrt(reduce_sum(square(x), axis, keepdims=True))
        return raw.Mul(x, raw.Minimum((1.0 - epsilon) * inverse_norm, 1.0), name=scope)
