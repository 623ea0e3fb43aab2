"""Rewrites the nodes of old releases, and TensorFlow's forms of our own, as the op types that we declare."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable

from stillflow.formats.graph_defs.nodes import Node, Port, constant_node
from stillflow.graph import dtypes, registry
from stillflow.graph.shapes import SCALAR, UNKNOWN

ONLY_FOR_TENSORFLOW = "_only_for_tensorflow"  # marks the constants and wrappers that the exporter adds

_LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS = 21
_RENAMED = {
    "PlaceholderV2": "Placeholder",
    "RefMerge": "Merge",
    "RefExit": "Exit",
    "RefEnter": "Enter",
    "RefNextIteration": "NextIteration",
    "DeepCopy": "Snapshot",
}
_ONCE_BATCHED = re.compile(r"Batch(Cholesky(Grad)?|I?FFT([23]D)?|Matrix\w+|SelfAdjointEigV2|Svd)")
# Before resource tensors, the handles of these were strings.
_TENSOR_ARRAY = re.compile(r"(TensorArray(|Close|Concat|Gather|Grad|Read|Scatter|Size|Split|Write))(V2)?")
_HAS_A_SECOND_VERSION = re.compile(r"Stack(|Push|Pop|Close)|\w*(Queue|Reader|Table)\w*")
_PASS_ON = {"Enter", "Exit", "Identity", "Merge", "NextIteration", "RefIdentity", "RefSwitch", "Switch"}


def upgrade(nodes: list[Node], producer: int) -> list[Node]:
    declared = registry.all_declarations()
    nodes, lacks_scalar_shapes = _without_additions(nodes), producer <= _LAST_PRODUCER_WITHOUT_SCALAR_PLACEHOLDERS
    upgraded: list[Node] = []
    for node in nodes:
        if node.op == "Placeholder" and lacks_scalar_shapes and node.attrs.get("shape") == SCALAR:
            node.attrs["shape"] = UNKNOWN
        if node.op not in declared:
            batched = _ONCE_BATCHED.fullmatch(node.op)
            node.op = batched[1] if batched else _RENAMED.get(node.op, node.op)
        if node.op in _REWRITES and node.op not in declared:
            upgraded += _REWRITES[node.op](node)
        upgraded.append(node)
    handles = []
    for node in upgraded:
        if array := _TENSOR_ARRAY.fullmatch(node.op):
            node.op = f"{array[1]}V3"
        elif node.op not in declared and f"{node.op}V2" in declared and _HAS_A_SECOND_VERSION.fullmatch(node.op):
            node.op += "V2"
        else:
            continue
        if any(output.dtype is dtypes.resource for output in declared[node.op].signature.outputs):
            handles.append(node)
    if handles:
        _retype_handles(upgraded, handles)
    if any(node.op == "TemporaryVariable" for node in upgraded):
        return _with_plain_sums(upgraded)
    return upgraded


def _without_additions(nodes: list[Node]) -> list[Node]:
    """Undoes the export. Our stack ops take no shapes or limits as inputs, and hold a handle without a wrapper."""
    added = {node.name: node for node in nodes if node.attrs.get(ONLY_FOR_TENSORFLOW) is True}
    sources = {name: node.inputs[0] for name, node in added.items() if node.inputs}
    for node in nodes:
        if node.op == "EmptyTensorList":
            node.inputs = []
            node.attrs = {key: value for key, value in node.attrs.items() if key.startswith("_")}
        elif node.op == "TensorListPopBack":
            del node.inputs[1:]
            node.attrs["element_shape"] = node.attrs.pop("_element_shape", UNKNOWN)
        if node.op in ("TensorListPushBack", "TensorListPopBack") and node.attrs.pop("_holds_handles", None) is True:
            node.attrs["element_dtype"], node.shapes = dtypes.resource, None
        if sources:
            node.inputs = [sources.get(port.node, port) for port in node.inputs]
            node.controls = [sources[name].node if name in sources else name for name in node.controls]
    return [node for node in nodes if node.name not in added]


def _retype_handles(nodes: list[Node], makers: list[Node]) -> None:
    """Follows old handles through loops, branches and stacks, and makes each of those say `resource`."""
    by_name = {node.name: node for node in nodes}
    users: dict[str, list[tuple[Node, int, int]]] = defaultdict(list)
    for node in nodes:
        for position, port in enumerate(node.inputs):
            users[port.node].append((node, position, port.output))
    maker_of = dict(zip(makers, makers))
    pops: dict[Node, list[Node]] = defaultdict(list)
    pushes: list[Node] = []
    waiting = list(makers)
    while waiting:
        node = waiting.pop()
        node.shapes = None
        for user, position, output in users[node.name]:
            if output and not node.op.endswith("Switch"):
                continue
            if user.op == "StackPopV2":
                pops[maker_of[node]].append(user)
            elif user.op == "StackPushV2" and position == 1:
                user.attrs["T"], user.shapes = dtypes.resource, None
                pushes.append(user)
            elif user.op in _PASS_ON and user not in maker_of:
                user.op, user.attrs["T"] = user.op.removeprefix("Ref"), dtypes.resource
                maker_of[user] = maker_of[node]
                waiting.append(user)
        while pushes and not waiting:
            stack = maker_of.get(by_name.get(pushes.pop().inputs[0].node))  # type: ignore[arg-type]
            for pop in pops.pop(stack, []) if stack else []:
                pop.attrs["elem_type"] = stack.attrs["elem_type"] = dtypes.resource  # type: ignore[union-attr]
                maker_of[pop] = pop
                waiting.append(pop)


def _with_plain_sums(nodes: list[Node]) -> list[Node]:
    """`accumulate_n` used to add its terms to a temporary variable. That is an `AddN`."""
    by_name = {node.name: node for node in nodes}
    replaced: set[str] = set()
    for node in nodes:
        if node.op != "DestroyTemporaryVariable" or not node.inputs:
            continue
        start, additions = by_name.get(node.inputs[0].node), [by_name.get(name) for name in node.controls]
        steps = [each for each in additions if each and each.op == "AssignAdd" and each.inputs[:1] == node.inputs]
        if start and start.op == "Assign" and len(steps) == len(additions):
            node.op, node.attrs = "AddN", {}
            node.inputs = [port for each in (start, *steps) for port in each.inputs[1:]]
            node.controls = [name for each in (start, *steps) for name in each.controls]
            replaced.update([start.name, *(port.node for port in start.inputs[:1]), *(each.name for each in steps)])
    return [node for node in nodes if node.name not in replaced]


def _sized_stack(node: Node) -> list[Node]:
    no_limit = constant_node(f"{node.name}/max_size", -1)
    node.inputs = [Port(no_limit.name)]
    return [no_limit]


def _all_indices(node: Node, size: Node) -> list[Node]:
    """Gives a node the indices from 0 to `size` as its second input."""
    start, delta = constant_node(f"{node.name}/start", 0), constant_node(f"{node.name}/delta", 1)
    indices = Node(f"{node.name}/indices", "Range", [Port(start.name), Port(size.name), Port(delta.name)])
    node.inputs.insert(1, Port(indices.name))
    return [size, start, delta, indices]


def _packing(node: Node) -> list[Node]:
    node.op = "TensorArrayGather"
    return _all_indices(node, Node(f"{node.name}/size", "TensorArraySize", list(node.inputs), list(node.controls)))


def _unpacking(node: Node) -> list[Node]:
    node.op = "TensorArrayScatter"
    shape, first = Node(f"{node.name}/shape", "Shape", node.inputs[1:2]), constant_node(f"{node.name}/axis", 0)
    size = Node(f"{node.name}/size", "Gather", [Port(shape.name), Port(first.name)])
    return [shape, first, *_all_indices(node, size)]


def _taking_sizes(position: int) -> Callable[[Node], list[Node]]:
    """The first form of a convolution's gradient took a tensor where the second takes its shape."""

    def rewrite(node: Node) -> list[Node]:
        shape = Node(f"{node.name}/sizes", "Shape", node.inputs[position : position + 1])
        node.op += "V2"
        node.inputs[position : position + 1] = [Port(shape.name)]
        return [shape]

    return rewrite


def _audio_with_rate_as_input(node: Node) -> list[Node]:
    rate = node.attrs.pop("sample_rate", None)
    source = constant_node(f"{node.name}/rate", rate if isinstance(rate, float) and 0 < rate < 1e9 else 0)
    cast = Node(f"{node.name}/sample_rate", "Cast", [Port(source.name)], attrs={"DstT": dtypes.float32})
    node.op = "AudioSummaryV2"
    node.inputs.append(Port(cast.name))
    return [source, cast]


def _unfused(node: Node) -> list[Node]:
    """`optimize_for_inference` fuses a mirror padding, and perhaps a resize before it, into a convolution."""
    added, typed = [], {"T": node.attrs.get("T")}
    if node.op == "FusedResizeAndPadConv2D":
        corners = {"align_corners": node.attrs.pop("resize_align_corners", None)}
        added.append(Node(f"{node.name}/resized", "ResizeBilinear", node.inputs[:2], attrs=typed | corners))
        node.inputs[:2] = [Port(added[-1].name)]
    added.append(
        Node(f"{node.name}/padded", "MirrorPad", node.inputs[:2], attrs={"mode": node.attrs.pop("mode", None)})
    )
    node.op, node.inputs[:2] = "Conv2D", [Port(added[-1].name)]
    return added


def _dense_product(node: Node) -> list[Node]:
    """That a factor has many zeros was only a hint."""
    if all(node.attrs.get(key, dtypes.float32) is dtypes.float32 for key in ("Ta", "Tb")):
        node.op, node.attrs = (
            "MatMul",
            {key: value for key, value in node.attrs.items() if key.startswith(("transpose", "_"))},
        )
    return []


# Each changes a node in place, and returns the new nodes that it needs.
_REWRITES: dict[str, Callable[[Node], list[Node]]] = {
    "AudioSummary": _audio_with_rate_as_input,
    "Conv3DBackpropFilter": _taking_sizes(1),
    "Conv3DBackpropInput": _taking_sizes(0),
    "FusedPadConv2D": _unfused,
    "FusedResizeAndPadConv2D": _unfused,
    "SparseMatMul": _dense_product,
    "Stack": _sized_stack,
    "TensorArrayPack": _packing,
    "TensorArrayUnpack": _unpacking,
}
