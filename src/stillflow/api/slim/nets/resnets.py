"""Residual networks: v1 (He et al., 2015) and v2, which normalizes before each convolution (2016)."""

from collections.abc import Callable
from typing import Any, NamedTuple

from stillflow.api.array.growing import pad
from stillflow.api.math.reductions import reduce_mean
from stillflow.api.nn.activations import relu
from stillflow.api.random.initializers import contrib_variance_scaling
from stillflow.api.slim.arg_scope import Defaults, add_arg_scope, arg_scope
from stillflow.api.slim.batch_norm import batch_norm
from stillflow.api.slim.nets.chains import Results
from stillflow.api.slim.plain import max_pool2d, softmax
from stillflow.api.slim.regularizers import l2_regularizer
from stillflow.api.slim.utils import collect_named_outputs, convert_collection_to_dict, last_dimension
from stillflow.api.slim.weighted import conv2d
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.keys import GraphKeys
from stillflow.ops import Tensor

_UNIT_COUNTS = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3)}
_UNIT_ARGUMENTS = "depth", "depth_bottleneck", "stride"
_LINEAR = {"activation_fn": None, "normalizer_fn": None}


class Block(NamedTuple):
    scope: str
    unit_fn: Callable[..., Tensor]
    args: list[Any]


def normalized_convolutions(weight_decay: float, normalization: dict[str, Any] | None) -> dict[str, Any]:
    """The defaults of `conv2d` that ResNets and Inceptions share."""
    return {
        "weights_regularizer": l2_regularizer(weight_decay),
        "weights_initializer": contrib_variance_scaling(),
        "activation_fn": relu,
        "normalizer_fn": None if normalization is None else batch_norm,
        "normalizer_params": normalization or {},
    }


def resnet_arg_scope(
    weight_decay: float = 0.0001,
    batch_norm_decay: float = 0.997,
    batch_norm_epsilon: float = 1e-5,
    batch_norm_scale: bool = True,
) -> Defaults:
    normalization = {
        "decay": batch_norm_decay,
        "epsilon": batch_norm_epsilon,
        "scale": batch_norm_scale,
        "updates_collections": GraphKeys.UPDATE_OPS,
    }
    with (
        arg_scope([conv2d], **normalized_convolutions(weight_decay, normalization)),
        arg_scope([batch_norm], **normalization),
        arg_scope([max_pool2d], padding="SAME") as defaults,
    ):
        return defaults


def subsample(inputs: Any, factor: int, scope: str | None = None) -> Tensor:
    return inputs if factor == 1 else max_pool2d(inputs, 1, stride=factor, scope=scope)


def conv2d_same(
    inputs: Any, num_outputs: int, kernel_size: int, stride: int, rate: int = 1, scope: Any = None
) -> Tensor:
    """Unlike "SAME", its padding does not depend on the size of the image."""
    if stride > 1:
        reach = (kernel_size - 1) * rate
        margins = [reach // 2, reach - reach // 2]
        inputs = pad(inputs, [[0, 0], margins, margins, [0, 0]])
    padding = "SAME" if stride == 1 else "VALID"
    return conv2d(inputs, num_outputs, kernel_size, stride=stride, rate=rate, padding=padding, scope=scope)


@add_arg_scope
def stack_blocks_dense(net: Any, blocks: Any, output_stride: Any = None, outputs_collections: Any = None) -> Tensor:
    """Once `output_stride` is reached, further strides become dilations."""
    reached, rate = 1, 1
    for block in blocks:
        with variable_scope(block.scope, "block", [net]) as scope:
            for number, given in enumerate(block.args, 1):
                unit = given if isinstance(given, dict) else dict(zip(_UNIT_ARGUMENTS, given))  # Tuples, in 0.x.
                with variable_scope(f"unit_{number}", values=[net]):
                    if reached == output_stride:
                        net = block.unit_fn(net, rate=rate, **unit | {"stride": 1})
                        rate *= unit.get("stride", 1)
                    else:
                        net = block.unit_fn(net, rate=1, **unit)
                        reached *= unit.get("stride", 1)
            net = collect_named_outputs(outputs_collections, scope.name, net)
    if output_stride is not None and reached != output_stride:
        raise ValueError("The target output_stride cannot be reached.")
    return net


def _paths(inputs: Tensor, source: Tensor, sizes: tuple[int, int, int, int], **ending: Any) -> Tensor:
    """The shortcut plus the residual. Convolutions start from `source`, and an identity from `inputs`."""
    depth, depth_bottleneck, stride, rate = sizes
    if depth == last_dimension(inputs.shape, min_rank=4):
        shortcut = subsample(inputs, stride, "shortcut")
    else:
        shortcut = conv2d(source, depth, 1, stride=stride, scope="shortcut", **ending)
    residual = conv2d(source, depth_bottleneck, 1, stride=1, scope="conv1")
    residual = conv2d_same(residual, depth_bottleneck, 3, stride, rate=rate, scope="conv2")
    return shortcut + conv2d(residual, depth, 1, stride=1, scope="conv3", **ending)


@add_arg_scope
def bottleneck_v1(
    inputs: Any,
    depth: int,
    depth_bottleneck: int,
    stride: int,
    rate: int = 1,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    with variable_scope(scope, "bottleneck_v1", [inputs]) as opened:
        outputs = relu(_paths(inputs, inputs, (depth, depth_bottleneck, stride, rate), activation_fn=None))
        return collect_named_outputs(outputs_collections, opened.name, outputs)


@add_arg_scope
def bottleneck_v2(
    inputs: Any,
    depth: int,
    depth_bottleneck: int,
    stride: int,
    rate: int = 1,
    outputs_collections: Any = None,
    scope: Any = None,
) -> Tensor:
    with variable_scope(scope, "bottleneck_v2", [inputs]) as opened:
        activated = batch_norm(inputs, activation_fn=relu, scope="preact")
        outputs = _paths(inputs, activated, (depth, depth_bottleneck, stride, rate), **_LINEAR)
        return collect_named_outputs(outputs_collections, opened.name, outputs)


class _Family:
    """The public functions of one version."""

    def __init__(self, name: str, unit: Callable[..., Tensor], normalizes_first: bool) -> None:
        self._name, self._unit, self._normalizes_first = name, unit, normalizes_first

    def block(self, scope: str, base_depth: int, num_units: int, stride: int) -> Block:
        strides = [1] * (num_units - 1) + [stride]
        return Block(
            scope, self._unit, [dict(zip(_UNIT_ARGUMENTS, (base_depth * 4, base_depth, each))) for each in strides]
        )

    def _root(self, net: Tensor) -> Tensor:
        with arg_scope([conv2d], **_LINEAR if self._normalizes_first else {}):
            net = conv2d_same(net, 64, 7, stride=2, scope="conv1")
        return max_pool2d(net, 3, stride=2, scope="pool1")

    def generator(self) -> Callable[..., Results]:
        def resnet(
            inputs: Any,
            blocks: Any,
            num_classes: int | None = None,
            is_training: Any = True,
            global_pool: bool = True,
            output_stride: int | None = None,
            include_root_block: bool = True,
            reuse: Any = None,
            scope: Any = None,
        ) -> Results:
            if include_root_block and output_stride is not None:
                if output_stride % 4:
                    raise ValueError("The output_stride needs to be a multiple of 4.")
                output_stride //= 4
            with variable_scope(scope, self._name, [inputs], reuse=reuse) as opened:
                collection = f"{opened.original_name_scope}_end_points"
                with (
                    arg_scope([conv2d, self._unit, stack_blocks_dense], outputs_collections=collection),
                    arg_scope([batch_norm], **{} if is_training is None else {"is_training": is_training}),
                ):
                    net = stack_blocks_dense(
                        self._root(inputs) if include_root_block else inputs, blocks, output_stride
                    )
                    if self._normalizes_first:
                        net = batch_norm(net, activation_fn=relu, scope="postnorm")
                    if global_pool:
                        net = reduce_mean(net, [1, 2], keepdims=True, name="pool5")
                    if num_classes is not None:
                        net = conv2d(net, num_classes, 1, scope="logits", **_LINEAR)
                end_points = convert_collection_to_dict(collection)
                if num_classes is not None:
                    end_points["predictions"] = softmax(net, scope="predictions")
                return net, end_points

        vars(resnet)["default_image_size"] = 224
        return resnet

    def of_depth(self, layers: int) -> Callable[..., Results]:
        name = f"{self._name}_{layers}"

        def resnet(
            inputs: Any,
            num_classes: int | None = None,
            is_training: Any = True,
            global_pool: bool = True,
            output_stride: int | None = None,
            reuse: Any = None,
            scope: Any = name,
        ) -> Results:
            blocks = [
                self.block(f"block{number}", 32 * 2**number, count, 1 if number == 4 else 2)
                for number, count in enumerate(_UNIT_COUNTS[layers], 1)
            ]
            return self.generator()(
                inputs, blocks, num_classes, is_training, global_pool, output_stride, True, reuse, scope
            )

        resnet.__name__ = resnet.__qualname__ = name
        return resnet


_V1, _V2 = _Family("resnet_v1", bottleneck_v1, False), _Family("resnet_v2", bottleneck_v2, True)
resnet_v1, resnet_v1_block = _V1.generator(), _V1.block
resnet_v2, resnet_v2_block = _V2.generator(), _V2.block
resnet_v1_50, resnet_v1_101, resnet_v1_152, resnet_v1_200 = map(_V1.of_depth, _UNIT_COUNTS)
resnet_v2_50, resnet_v2_101, resnet_v2_152, resnet_v2_200 = map(_V2.of_depth, _UNIT_COUNTS)
