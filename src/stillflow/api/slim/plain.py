"""slim's layers without weights, and `repeat` and `stack`."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import linspace, one_hot
from stillflow.api.array.growing import meshgrid
from stillflow.api.array.joining import concat
from stillflow.api.array.selection import where
from stillflow.api.array.shapes import identity, reshape, shape, transpose
from stillflow.api.gather.gathers import gather_nd
from stillflow.api.gradients.custom import custom_gradient
from stillflow.api.layers import classes, functions
from stillflow.api.linalg.axes import sizes_of
from stillflow.api.math.logic import not_equal
from stillflow.api.math.reductions import reduce_max, reduce_sum
from stillflow.api.nn import activations, pooling
from stillflow.api.random.initializers import Constant
from stillflow.api.slim import utils
from stillflow.api.slim.arg_scope import add_arg_scope
from stillflow.api.slim.framing import channel_order
from stillflow.api.slim.variables import model_variable
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor


def _pooling(kind: Any, name: str, default_scope: str, usual_format: str) -> Callable[..., Tensor]:
    def pool(
        inputs: Any,
        kernel_size: Any,
        stride: Any = 2,
        padding: str = "VALID",
        data_format: str = usual_format,
        outputs_collections: Any = None,
        scope: str | None = None,
    ) -> Tensor:
        order = channel_order(data_format, kind.rank)
        with name_scope(scope, default_scope, [inputs]) as opened:
            # The layer's own scope is this one again: it adds no level to the names of the ops.
            outputs = kind(kernel_size, stride, padding, order, _scope=opened).apply(convert_to_tensor(inputs))
            return utils.collect_named_outputs(outputs_collections, opened, outputs)

    pool.__name__ = pool.__qualname__ = name
    return add_arg_scope(pool)


max_pool2d = _pooling(classes.MaxPooling2D, "max_pool2d", "MaxPool2D", "NHWC")
max_pool3d = _pooling(classes.MaxPooling3D, "max_pool3d", "MaxPool3D", "NDHWC")
avg_pool2d = _pooling(classes.AveragePooling2D, "avg_pool2d", "AvgPool2D", "NHWC")
avg_pool3d = _pooling(classes.AveragePooling3D, "avg_pool3d", "AvgPool3D", "NDHWC")


@add_arg_scope
def pool(
    inputs: Any,
    kernel_size: Any,
    pooling_type: str,
    padding: str = "VALID",
    data_format: str | None = None,
    dilation_rate: Any = 1,
    stride: Any = 1,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Tensor:
    with name_scope(scope, f"{pooling_type.lower()}_pool", [inputs]) as opened:
        inputs = convert_to_tensor(inputs)
        if (inputs.static_shape.rank or 0) < 3:
            raise ValueError("Rank of inputs must be known, and >= 3")
        window, rates, strides = (
            utils.n_positive_integers(len(inputs.shape) - 2, each) for each in (kernel_size, dilation_rate, stride)
        )
        outputs = pooling.pool(inputs, window, pooling_type, padding, rates, strides, opened, data_format)
        return utils.collect_named_outputs(outputs_collections, opened, outputs)


@add_arg_scope
def dropout(
    inputs: Any,
    keep_prob: Any = 0.5,
    noise_shape: Any = None,
    is_training: Any = True,
    outputs_collections: Any = None,
    scope: Any = None,
    seed: int | None = None,
) -> Tensor:
    with variable_scope(scope, "Dropout", [inputs]) as opened:
        layer = classes.Dropout(1 - keep_prob, noise_shape, seed, name=opened.name, _scope=opened)
        outputs = layer.apply(convert_to_tensor(inputs), training=is_training)
        return utils.collect_named_outputs(outputs_collections, opened.name, outputs)


@add_arg_scope
def flatten(inputs: Any, outputs_collections: Any = None, scope: str | None = None) -> Tensor:
    with name_scope(scope, "Flatten", [inputs]) as opened:
        return utils.collect_named_outputs(outputs_collections, opened, functions.flatten(convert_to_tensor(inputs)))


@add_arg_scope
def softmax(logits: Any, scope: Any = None) -> Tensor:
    with variable_scope(scope, "softmax", [logits]):
        logits = convert_to_tensor(logits)
        rows = reshape(logits, [-1, utils.last_dimension(logits.shape, min_rank=2)])
        predictions = reshape(activations.softmax(rows), shape(logits))
        predictions.set_shape(logits.shape)
        return predictions


@add_arg_scope
def spatial_softmax(
    features: Any,
    temperature: Any = None,
    name: Any = None,
    variables_collections: Any = None,
    trainable: bool = True,
    data_format: str = "NHWC",
) -> Tensor:
    """The expected row and column of each channel's activation, from -1 to 1."""
    first = channel_order(data_format, 2) == "channels_first"
    with variable_scope(name, "spatial_softmax"):
        maps = convert_to_tensor(features) if first else transpose(features, [0, 3, 1, 2])
        _, depth, height, width = sizes_of(maps)
        scale = model_variable(
            "temperature",
            shape=(),
            dtype=dtypes.float32,
            initializer=Constant(1.0 if temperature is None else temperature),
            collections=utils.get_variable_collections(variables_collections, "temperature"),
            trainable=trainable,
        )
        attention = activations.softmax(reshape(maps, [-1, height * width]) / scale)
        grids = meshgrid(linspace(-1.0, 1.0, height), linspace(-1.0, 1.0, width), indexing="ij")
        expected = [reduce_sum(reshape(grid, [-1]) * attention, 1, keepdims=True) for grid in grids]
        return reshape(concat(expected, 1), [-1, depth * 2])


@add_arg_scope
def one_hot_encoding(
    labels: Any,
    num_classes: Any,
    on_value: Any = 1.0,
    off_value: Any = 0.0,
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Tensor:
    with name_scope(scope, "OneHotEncoding", [labels, num_classes]) as opened:
        return utils.collect_named_outputs(
            outputs_collections, opened, one_hot(labels, num_classes, on_value, off_value)
        )


@add_arg_scope
def dense_to_sparse(
    tensor: Any, eos_token: Any = 0, outputs_collections: Any = None, scope: Any = None
) -> SparseTensor:
    with variable_scope(scope, "dense_to_sparse", [tensor]) as opened:
        tensor = convert_to_tensor(tensor)
        indices = where(not_equal(tensor, convert_to_tensor(eos_token, tensor.dtype)))
        outputs = SparseTensor(indices, gather_nd(tensor, indices), shape(tensor, out_type=dtypes.int64))
        return utils.collect_named_outputs(outputs_collections, opened.name, outputs)


@add_arg_scope
def maxout(inputs: Any, num_units: int, axis: int = -1, scope: Any = None) -> Tensor:
    """The largest of each group of neighbouring channels."""
    with variable_scope(scope, "MaxOut", [inputs]):
        inputs = convert_to_tensor(inputs)
        depth = inputs.static_shape[axis]
        if depth is None or depth % num_units:
            raise ValueError(f"number of features({depth}) is not a multiple of num_units({num_units})")
        sizes = sizes_of(inputs)
        sizes[axis] = num_units
        return reduce_max(reshape(inputs, [*sizes, depth // num_units]), -1)


@add_arg_scope
def images_to_sequence(
    inputs: Any, data_format: str = "NHWC", outputs_collections: Any = None, scope: str | None = None
) -> Tensor:
    """Each row of each image becomes one sequence of a time-major batch."""
    order = [3, 0, 2, 1] if channel_order(data_format, 2) == "channels_first" else [2, 0, 1, 3]
    with name_scope(scope, "ImagesToSequence", [inputs]) as opened:
        columns = transpose(inputs, order)
        width, batch, height, depth = sizes_of(columns)
        return utils.collect_named_outputs(
            outputs_collections, opened, reshape(columns, [width, batch * height, depth])
        )


@add_arg_scope
def sequence_to_images(
    inputs: Any,
    height: int,
    output_data_format: str = "channels_last",
    outputs_collections: Any = None,
    scope: str | None = None,
) -> Tensor:
    with name_scope(scope, "SequenceToImages", [inputs]) as opened:
        width, _, depth = sizes_of(convert_to_tensor(inputs))
        order = [1, 3, 2, 0] if output_data_format == "channels_first" else [1, 2, 0, 3]
        outputs = transpose(reshape(inputs, [width, -1, height, depth]), order)
        return utils.collect_named_outputs(outputs_collections, opened, outputs)


def scale_gradient(inputs: Any, gradient_multiplier: Any) -> Tensor:
    @custom_gradient
    def scaled(x: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        return identity(x), lambda dy: dy * cast(gradient_multiplier, dy.dtype)

    return scaled(convert_to_tensor(inputs))


def _in_turn(default_scope: str, inputs: Any, layer: Any, turns: list[Any], options: dict[str, Any]) -> Any:
    """Calls the layer once with each list of arguments, in numbered scopes."""
    scope = options.pop("scope", None)
    with variable_scope(scope, default_scope, [inputs]):
        if scope is None:
            scope = getattr(getattr(layer, "func", layer), "__name__", default_scope.lower())
            scope = "convolution" if scope == "convolution2d" and not Change.CONV2D_TAKES_IMAGES_ONLY else scope
        outputs = convert_to_tensor(inputs)
        for number, arguments in enumerate(turns, 1):
            outputs = layer(outputs, *arguments, scope=f"{scope}_{number}", **options)
        return outputs


def repeat(inputs: Any, repetitions: int, layer: Any, *args: Any, **kwargs: Any) -> Any:
    return _in_turn("Repeat", inputs, layer, [args] * repetitions, kwargs)


def stack(inputs: Any, layer: Any, stack_args: Any, **kwargs: Any) -> Any:
    if not isinstance(stack_args, list | tuple):
        raise ValueError("stack_args need to be a list or tuple")
    turns = [each if isinstance(each, list | tuple) else [each] for each in stack_args]
    return _in_turn("Stack", inputs, layer, turns, kwargs)
