"""AlexNet, OverFeat and VGG: chains of convolutions, whose fully connected layers are convolutions too."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.shapes import squeeze
from stillflow.api.nn.activations import relu
from stillflow.api.random.initializers import Constant, TruncatedNormal, Zeros
from stillflow.api.slim.arg_scope import Defaults, arg_scope
from stillflow.api.slim.plain import dropout, max_pool2d, repeat
from stillflow.api.slim.regularizers import l2_regularizer
from stillflow.api.slim.utils import convert_collection_to_dict
from stillflow.api.slim.weighted import conv2d, fully_connected
from stillflow.api.variables.scopes import variable_scope
from stillflow.ops import Tensor

Results = tuple[Tensor, dict[str, Tensor]]


def _defaults(weight_decay: float, biases: Any, *valid_pools: Any) -> Defaults:
    common = {"activation_fn": relu, "biases_initializer": biases, "weights_regularizer": l2_regularizer(weight_decay)}
    with (
        arg_scope([conv2d, fully_connected], **common),
        arg_scope([conv2d], padding="SAME"),
        arg_scope(valid_pools, padding="VALID") as defaults,
    ):
        return defaults


def alexnet_v2_arg_scope(weight_decay: float = 0.0005) -> Defaults:
    return _defaults(weight_decay, Constant(0.1), max_pool2d)


def overfeat_arg_scope(weight_decay: float = 0.0005) -> Defaults:
    return _defaults(weight_decay, Zeros(), max_pool2d)


def vgg_arg_scope(weight_decay: float = 0.0005) -> Defaults:
    return _defaults(weight_decay, Zeros())


def _alexnet_features(net: Tensor) -> Tensor:
    net = max_pool2d(conv2d(net, 64, 11, 4, padding="VALID", scope="conv1"), 3, 2, scope="pool1")
    net = max_pool2d(conv2d(net, 192, 5, scope="conv2"), 3, 2, scope="pool2")
    for number, depth in enumerate([384, 384, 256], 3):
        net = conv2d(net, depth, 3, scope=f"conv{number}")
    return max_pool2d(net, 3, 2, scope="pool5")


def _overfeat_features(net: Tensor) -> Tensor:
    net = max_pool2d(conv2d(net, 64, 11, 4, padding="VALID", scope="conv1"), 2, scope="pool1")
    net = max_pool2d(conv2d(net, 256, 5, padding="VALID", scope="conv2"), 2, scope="pool2")
    for number, depth in enumerate([512, 1024, 1024], 3):
        net = conv2d(net, depth, 3, scope=f"conv{number}")
    return max_pool2d(net, 2, scope="pool5")


def _vgg_features(*counts: int) -> Callable[[Tensor], Tensor]:
    def features(net: Tensor) -> Tensor:
        for number, (count, depth) in enumerate(zip(counts, [64, 128, 256, 512, 512]), 1):
            net = max_pool2d(repeat(net, count, conv2d, depth, 3, scope=f"conv{number}"), 2, scope=f"pool{number}")
        return net

    return features


def _network(
    name: str, features: Callable[[Tensor], Tensor], fc6_depth: int, fc6_size: int, small_head: bool = False
) -> Callable[..., Results]:
    """`small_head` starts the last three layers with small weights."""
    head = (
        {"weights_initializer": TruncatedNormal(0.0, 0.005), "biases_initializer": Constant(0.1)} if small_head else {}
    )
    last = {"activation_fn": None, "normalizer_fn": None} | ({"biases_initializer": Zeros()} if small_head else {})

    def network(
        inputs: Any,
        num_classes: int = 1000,
        is_training: Any = True,
        dropout_keep_prob: Any = 0.5,
        spatial_squeeze: bool = True,
        scope: Any = name,
    ) -> Results:
        with variable_scope(scope, name, [inputs]) as opened:
            collection = f"{opened.original_name_scope}_end_points"
            with arg_scope([conv2d, fully_connected, max_pool2d], outputs_collections=collection):
                net = features(inputs)
                with arg_scope([conv2d], **head):
                    net = conv2d(net, fc6_depth, fc6_size, padding="VALID", scope="fc6")
                    net = dropout(net, dropout_keep_prob, is_training=is_training, scope="dropout6")
                    net = conv2d(net, 4096, 1, scope="fc7")
                    net = dropout(net, dropout_keep_prob, is_training=is_training, scope="dropout7")
                    net = conv2d(net, num_classes, 1, scope="fc8", **last)
            end_points = convert_collection_to_dict(collection)
            if spatial_squeeze:
                net = end_points[f"{opened.name}/fc8"] = squeeze(net, [1, 2], name="fc8/squeezed")
            return net, end_points

    network.__name__ = network.__qualname__ = name
    vars(network)["default_image_size"] = 231 if name == "overfeat" else 224
    return network


alexnet_v2 = _network("alexnet_v2", _alexnet_features, 4096, 5, small_head=True)
overfeat = _network("overfeat", _overfeat_features, 3072, 6, small_head=True)
vgg_a = _network("vgg_a", _vgg_features(1, 1, 2, 2, 2), 4096, 7)
vgg_16 = _network("vgg_16", _vgg_features(2, 2, 3, 3, 3), 4096, 7)
vgg_19 = _network("vgg_19", _vgg_features(2, 2, 4, 4, 4), 4096, 7)
