"""Inception v1 (Szegedy et al., 2014), v2 (Ioffe and Szegedy, 2015) and v3 (Szegedy et al., 2015)."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import squeeze
from stillflow.api.random.initializers import TruncatedNormal
from stillflow.api.slim.arg_scope import Defaults, arg_scope
from stillflow.api.slim.batch_norm import batch_norm
from stillflow.api.slim.nets import inception_stages as stages
from stillflow.api.slim.nets.chains import Results
from stillflow.api.slim.nets.resnets import normalized_convolutions
from stillflow.api.slim.plain import avg_pool2d, dropout, max_pool2d, softmax
from stillflow.api.slim.weighted import conv2d, fully_connected, separable_convolution2d
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.keys import GraphKeys
from stillflow.ops import Tensor

Scaling = Callable[[int], int]


def _defaults(weight_decay: float, collection: str, normalizes: bool = True, **changes: Any) -> Defaults:
    collections = {"beta": None, "gamma": None, "moving_mean": [collection], "moving_variance": [collection]}
    usual = {"decay": 0.9997, "epsilon": 0.001, "updates_collections": GraphKeys.UPDATE_OPS}
    normalization = usual | changes | {"variables_collections": collections}
    options = normalized_convolutions(weight_decay, normalization if normalizes else None)
    with (
        arg_scope([fully_connected], weights_regularizer=options["weights_regularizer"]),
        arg_scope([conv2d], **options) as defaults,
    ):
        return defaults


def inception_v1_arg_scope(
    weight_decay: float = 0.00004, use_batch_norm: bool = True, batch_norm_var_collection: str = "moving_vars"
) -> Defaults:
    return _defaults(weight_decay, batch_norm_var_collection, use_batch_norm)


def inception_v2_arg_scope(weight_decay: float = 0.00004, batch_norm_var_collection: str = "moving_vars") -> Defaults:
    return _defaults(weight_decay, batch_norm_var_collection)


def inception_v3_arg_scope(
    weight_decay: float = 0.00004,
    batch_norm_var_collection: str = "moving_vars",
    batch_norm_decay: float = 0.9997,
    batch_norm_epsilon: float = 0.001,
    updates_collections: Any = GraphKeys.UPDATE_OPS,
    use_fused_batchnorm: bool = True,
) -> Defaults:
    return _defaults(
        weight_decay,
        batch_norm_var_collection,
        decay=batch_norm_decay,
        epsilon=batch_norm_epsilon,
        updates_collections=updates_collections,
        fused=use_fused_batchnorm,
    )


def _scaling(min_depth: int, depth_multiplier: float) -> Scaling:
    if depth_multiplier <= 0:
        raise ValueError("depth_multiplier is not greater than zero.")
    return lambda depth: max(int(depth * depth_multiplier), min_depth)


def _run(step: stages.Step | list[stages.Step], net: Tensor, scaled: Scaling) -> Tensor:
    if isinstance(step, list):
        return concat([_run(each, net, scaled) for each in step], 3)
    window = [int(size) for size in (step.window or step.name.rpartition("_")[2]).split("x")]
    options: dict[str, Any] = {"stride": step.stride, "padding": step.padding, "scope": step.name}
    if step.depth is None:
        return (max_pool2d if step.name.startswith("Max") else avg_pool2d)(net, window, **options)
    if step.stddev is not None:
        options["weights_initializer"] = TruncatedNormal(0.0, step.stddev)
    if step is stages.SEPARABLE_STEM:
        multiplier = min(scaled(step.depth) // 3, 8)
        return separable_convolution2d(net, scaled(step.depth), window, depth_multiplier=multiplier, **options)
    return conv2d(net, scaled(step.depth), window, **options)


def _mix(stage: stages.Mixed, inputs: Tensor, scaled: Scaling) -> Tensor:
    with variable_scope(stage.name):
        outputs = []
        for number, branch in enumerate(stage.branches):
            with variable_scope(f"Branch_{number}"):
                net = inputs
                for step in branch:
                    net = _run(step, net, scaled)
                outputs.append(net)
        return concat(outputs, 3)


def _body(net: Tensor, body: list[stages.Step | stages.Mixed], final_endpoint: str, scaled: Scaling) -> Results:
    end_points = {}
    for stage in body:
        net = _mix(stage, net, scaled) if isinstance(stage, stages.Mixed) else _run(stage, net, scaled)
        end_points[stage.name] = net
        if stage.name == final_endpoint:
            return net, end_points
    raise ValueError(f"Unknown final endpoint {final_endpoint}")


def inception_v1_base(inputs: Any, final_endpoint: str = "Mixed_5c", scope: Any = "InceptionV1") -> Results:
    with (
        variable_scope(scope, "InceptionV1", [inputs]),
        arg_scope([conv2d], weights_initializer=TruncatedNormal(0.0, 0.01)),
    ):
        return _body(inputs, stages.V1, final_endpoint, _scaling(0, 1))


def inception_v2_base(
    inputs: Any, final_endpoint: str = "Mixed_5c", min_depth: int = 16, depth_multiplier: float = 1.0, scope: Any = None
) -> Results:
    with variable_scope(scope, "InceptionV2", [inputs]):
        return _body(inputs, stages.V2, final_endpoint, _scaling(min_depth, depth_multiplier))


def inception_v3_base(
    inputs: Any, final_endpoint: str = "Mixed_7c", min_depth: int = 16, depth_multiplier: float = 1.0, scope: Any = None
) -> Results:
    with variable_scope(scope, "InceptionV3", [inputs]):
        return _body(inputs, stages.V3, final_endpoint, _scaling(min_depth, depth_multiplier))


@contextlib.contextmanager
def _network_scope(scope: Any, default_name: str, inputs: Any, reuse: Any, is_training: Any) -> Iterator[Any]:
    with (
        variable_scope(scope, default_name, [inputs], reuse=reuse) as opened,
        arg_scope([batch_norm, dropout], is_training=is_training),
    ):
        yield opened


def _reduced_window(input_tensor: Tensor, kernel_size: list[int]) -> list[int]:
    """No larger than the image, if its size is known."""
    sizes: list[Any] = input_tensor.shape.as_list()[1:3]
    return kernel_size if None in sizes else list(map(min, sizes, kernel_size))


def _pool_whole(net: Tensor, size: int) -> Tensor:
    height, width = _reduced_window(net, [size, size])
    return avg_pool2d(net, [height, width], padding="VALID", scope=f"AvgPool_1a_{height}x{width}")


def _logits(net: Tensor, num_classes: int, spatial_squeeze: bool, scope: str, **options: Any) -> Tensor:
    logits = conv2d(net, num_classes, 1, activation_fn=None, normalizer_fn=None, scope=scope, **options)
    return squeeze(logits, [1, 2], name="SpatialSqueeze") if spatial_squeeze else logits


def _with_predictions(logits: Tensor, end_points: dict[str, Tensor], prediction_fn: Any) -> Results:
    return logits, end_points | {"Logits": logits, "Predictions": prediction_fn(logits, scope="Predictions")}


def inception_v1(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    prediction_fn: Any = softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV1",
) -> Results:
    with _network_scope(scope, "InceptionV1", inputs, reuse, is_training) as opened:
        net, end_points = inception_v1_base(inputs, scope=opened)
        with variable_scope("Logits"):
            net = dropout(avg_pool2d(net, 7, stride=1, scope="MaxPool_0a_7x7"), dropout_keep_prob, scope="Dropout_0b")
            return _with_predictions(
                _logits(net, num_classes, spatial_squeeze, "Conv2d_0c_1x1"), end_points, prediction_fn
            )


def inception_v2(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV2",
) -> Results:
    with _network_scope(scope, "InceptionV2", inputs, reuse, is_training) as opened:
        net, end_points = inception_v2_base(inputs, "Mixed_5c", min_depth, depth_multiplier, opened)
        with variable_scope("Logits"):
            net = dropout(_pool_whole(net, 7), keep_prob=dropout_keep_prob, scope="Dropout_1b")
            logits = _logits(net, num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return _with_predictions(logits, end_points, prediction_fn)


def _auxiliary_logits(net: Tensor, num_classes: int, spatial_squeeze: bool, scaled: Scaling) -> Tensor:
    with variable_scope("AuxLogits"), arg_scope([conv2d], stride=1, padding="SAME"):
        net = _run(stages.Step("AvgPool_1a_5x5", None, 3, "VALID"), net, scaled)
        net = _run(stages.Step("Conv2d_1b_1x1", 128), net, scaled)
        height, width = _reduced_window(net, [5, 5])
        net = _run(stages.Step(f"Conv2d_2a_{height}x{width}", 768, 1, "VALID", 0.01), net, scaled)
        small = TruncatedNormal(0.0, 0.001)
        return _logits(net, num_classes, spatial_squeeze, "Conv2d_2b_1x1", weights_initializer=small)


def inception_v3(
    inputs: Any,
    num_classes: int = 1000,
    is_training: Any = True,
    dropout_keep_prob: Any = 0.8,
    min_depth: int = 16,
    depth_multiplier: float = 1.0,
    prediction_fn: Any = softmax,
    spatial_squeeze: bool = True,
    reuse: Any = None,
    scope: Any = "InceptionV3",
) -> Results:
    with _network_scope(scope, "InceptionV3", inputs, reuse, is_training) as opened:
        net, end_points = inception_v3_base(inputs, "Mixed_7c", min_depth, depth_multiplier, opened)
        scaled = _scaling(min_depth, depth_multiplier)
        end_points["AuxLogits"] = _auxiliary_logits(end_points["Mixed_6e"], num_classes, spatial_squeeze, scaled)
        with variable_scope("Logits"):
            net = end_points["PreLogits"] = dropout(
                _pool_whole(net, 8), keep_prob=dropout_keep_prob, scope="Dropout_1b"
            )
            logits = _logits(net, num_classes, spatial_squeeze, "Conv2d_1c_1x1")
        return _with_predictions(logits, end_points, prediction_fn)


for _network, _size in (inception_v1, 224), (inception_v2, 224), (inception_v3, 299):
    vars(_network)["default_image_size"] = _size
