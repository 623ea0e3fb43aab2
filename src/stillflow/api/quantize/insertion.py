"""`Quantize`: puts quantisers on the weights and outputs of a graph's layers, and on the arithmetic between them."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from stillflow.api.control_flow.branches import cond
from stillflow.api.quantize.common import ADDS, RELUS, CreateOrGetQuantizationStep, RerouteTensor, scope_of
from stillflow.api.quantize.layers import find_layers
from stillflow.api.quantize.patterns import InputToOps
from stillflow.api.quantize.ranges import LastValueQuantize, MovingAvgQuantize
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.walks import reachable
from stillflow.ops import Operation, Tensor, raw

_KEEP_LEVELS = ("Identity", "Reshape", "Max", "MaxPool", "SpaceToBatchND", "BatchToSpaceND")


def Quantize(
    graph: Graph,
    is_training: bool,
    weight_bits: int = 8,
    activation_bits: int = 8,
    symmetric: bool = False,
    ema_decay: float = 0.999,
    quant_delay: int | None = None,
    vars_collection: str = GraphKeys.GLOBAL_VARIABLES,
    scope: str | None = None,
) -> None:
    scope = scope and scope.removesuffix("/") + "/"
    consumers = InputToOps(graph).ConsumerOperations
    shared: dict[str, Any] = {"ema_decay": ema_decay, "quant_delay": quant_delay, "vars_collection": vars_collection}

    def after(op: Operation, context: str, name: str, **options: Any) -> None:
        options = {"bits": activation_bits, "symmetric": symmetric, "producer_scope": scope, **shared, **options}
        _InsertQuantOp(context, name, op, options.pop("consumers", None) or consumers(op), is_training, **options)

    with graph.as_default():
        settled: set[Operation | None] = set()
        layers = list(find_layers(graph))
        sharers = defaultdict(list)  # Layers with the same weights get the same quantiser.
        for layer in layers:
            sharers[layer.weights].append(layer.product)
        for layer in layers:
            context = scope_of(layer.product.name)
            of_weights: dict[str, Any] = {
                "bits": weight_bits,
                "moving_avg": False,
                "narrow_range": True,
            }
            of_weights["consumers"] = sharers[layer.weights]
            after(layer.weights.op, context, "weights_quant", producer_scope=None, consumer_scope=scope, **of_weights)
            after(layer.output, scope_of(context) if layer.shortcut else context, "act_quant", init_min=0.0)
            if layer.before_shortcut:
                after(layer.before_shortcut, context, "conv_quant", consumer_scope=scope)
            if (late := layer.late_shortcut) and not any(op.type in RELUS for op in consumers(late)):
                after(late, scope_of(late.name), "post_activation_bypass_quant")
            settled.update([layer.weights.op, layer.output, layer.before_shortcut, layer.shortcut, late])
        consumers = InputToOps(graph).ConsumerOperations
        for op in graph.get_operations():
            if op not in settled and _leaves_the_levels(op):
                after(op, op.name, f"activation_{op.type}_quant", symmetric=False)


def _InsertQuantOp(
    context: str,
    name: str,
    producer: Operation,
    consumers: Collection[Operation],
    is_training: bool,
    moving_avg: bool = True,
    init_min: float = -6.0,
    init_max: float = 6.0,
    bits: int = 8,
    symmetric: bool = False,
    ema_decay: float = 0.999,
    quant_delay: int | None = None,
    vars_collection: str = GraphKeys.GLOBAL_VARIABLES,
    narrow_range: bool = False,
    producer_scope: str | None = None,
    consumer_scope: str | None = None,
) -> None:
    """Puts one quantiser between an op and some of its consumers, unless it has one or lies outside the scopes."""
    plain, graph = producer.outputs[0], producer.graph
    in_scope = producer.name.startswith(producer_scope or "")
    if not in_scope or not all(op.name.startswith(consumer_scope or "") for op in consumers) or _has_quantizer(plain):
        return
    prefix = f"{context.removesuffix('/')}/{name}" if context else name
    prefix = prefix.removeprefix(f"{graph.get_name_scope()}/")
    options: dict[str, Any] = {"ema_decay": ema_decay} if moving_avg else {}
    quantized = rounded = (MovingAvgQuantize if moving_avg else LastValueQuantize)(
        plain,
        init_min=init_min,
        init_max=init_max,
        vars_collection=vars_collection,
        name_prefix=prefix,
        is_training=is_training,
        num_bits=bits,
        narrow_range=narrow_range,
        symmetric=symmetric,
        **options,
    )
    if quant_delay and quant_delay > 0:
        is_time = raw.GreaterEqual(CreateOrGetQuantizationStep(), quant_delay, name=f"{prefix}/activate_quant")
        quantized = cond(is_time, lambda: rounded, lambda: plain, name=f"{prefix}/delayed_quant")
    if consumers and RerouteTensor(quantized, plain, consumers) < len(consumers):
        raise ValueError(f"No inputs quantized for ops: [{', '.join(op.name for op in consumers)}]")


def _has_quantizer(tensor: Tensor) -> bool:
    def onward(op: Operation) -> list[Operation]:
        return op.outputs[0].consumers() if op.type in ("Identity", "Reshape") else []

    return any(op.type.startswith("FakeQuantWithMinMax") for op in reachable(tensor.consumers(), onward))


def _leaves_the_levels(op: Operation) -> bool:
    """Whether this is arithmetic on a quantised tensor, with no activation to follow."""
    if op.type not in (*ADDS, "Mul") or op.loop is not None:
        return False
    return [each.type in RELUS for each in op.outputs[0].consumers()] != [True] and any(map(_is_quantized, op.inputs))


def _is_quantized(tensor: Tensor) -> bool:
    op = tensor.op
    while op.type in _KEEP_LEVELS:
        op = op.inputs[0].op
    return op.type == "FakeQuantWithMinMaxVars" or (op.type == "Merge" and "/delayed_quant" in op.name)
