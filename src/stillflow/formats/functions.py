"""Graph functions to and from a `FunctionDefLibrary`.

A function's nodes are a graph's, except that an input is an argument's name or `node:output_name:index`. So the
graph's own writer and reader do the work, and are passed in.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from stillflow.formats import messages
from stillflow.formats.attrs import to_attr_value
from stillflow.graph import registry
from stillflow.graph.dtypes import DType
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.functions import Function, FunctionGraph, add_to_library, has_effect, with_callees
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import UNKNOWN
from stillflow.graph.walks import inputs_first

# Gives the `NodeDef`s of some ops.
NodeWriter = Callable[[list[Operation]], Iterable[Any]]
# Adds the nodes of a `GraphDef` to a graph under their own names, given the functions that they may name.
NodeReader = Callable[[Any, Graph, Mapping[str, Function]], object]

_FRAME_OPS = ("Enter", "RefEnter", "Exit", "RefExit", "NextIteration", "RefNextIteration", "LoopCond")


def to_library(functions: Iterable[Function], write_nodes: NodeWriter) -> Any:
    """The functions, and all that they use."""
    library = messages.FunctionDefLibrary()
    found = {function.name: function for function in with_callees(functions)}
    result_names = {name: [f"result_{index}" for index in range(len(each.results))] for name, each in found.items()}
    for function in found.values():
        _write(library.function.add(), function, write_nodes, result_names)
        if function.gradient is not None and function.has_own_gradient:
            library.gradient.add(function_name=function.name, gradient_func=function.gradient.name)
    return library


def _write(proto: Any, function: Function, write_nodes: NodeWriter, result_names: Mapping[str, list[str]]) -> None:
    body, signature = function.body(), proto.signature
    nodes = {node.name: node for node in write_nodes(body)}
    signature.name = function.name
    signature.is_stateful = any(op.rule.traits.stateful for op in body)
    arguments: dict[str, str] = {}
    for tensor in function.arguments:
        name = re.sub(r"^(?![a-z])|[^a-z0-9_]", "a", tensor.op.name.lower())
        while name in nodes or name in arguments.values() or name in result_names[function.name]:
            name += "_"
        arguments[tensor.op.name] = name
        signature.input_arg.add(name=name, type=int(tensor.dtype))

    def reference(source: str) -> str:
        name, _, index = source.removeprefix("^").partition(":")
        if name in arguments or source.startswith("^"):
            return "^" * source.startswith("^") + arguments.get(name, name)
        return f"{name}:{_output_names(nodes[name], result_names)[int(index or 0)]}"

    for node in nodes.values():
        added = proto.node_def.add()
        added.CopyFrom(node)
        added.input[:] = map(reference, node.input)
        if "_class" in added.attr:
            del added.attr["_class"]  # It may name a node outside.
    for name, tensor in zip(result_names[function.name], function.results):
        signature.output_arg.add(name=name, type=int(tensor.dtype.base_dtype))
        proto.ret[name] = reference(tensor.name)
    for index, op in enumerate(function.targets):
        signature.control_output.append(f"effect_{index}")
        proto.control_ret[f"effect_{index}"] = op.name


def _output_names(node: Any, result_names: Mapping[str, list[str]]) -> list[str]:
    """`output_name:index` for each output of a node."""
    if node.op in result_names:
        return [f"{name}:0" for name in result_names[node.op]]
    if node.op in _FRAME_OPS:
        return ["output:0"]
    names = []
    for output in registry.declaration_of(node.op).signature.outputs:
        count = 1
        if output.is_list:
            count = node.attr[output.count_attr].i if output.count_attr else len(node.attr[output.type_attr].list.type)
        names += [f"{output.name}:{index}" for index in range(count)]
    return names


def from_library(library: Any, graph: Graph, read_nodes: NodeReader) -> dict[str, Function]:
    """Adds the functions to the graph's library. The keys are their names in the file, which the graph may change."""
    protos = {proto.signature.name: proto for proto in library.function}
    result_names = {name: [each.name for each in proto.signature.output_arg] for name, proto in protos.items()}
    functions: dict[str, Function] = {}
    for name in inputs_first(protos, lambda name: [each for each in _names_used(protos[name]) if each in protos]):
        functions[name] = _read(protos[name], graph, read_nodes, functions, result_names)
    for entry in library.gradient:
        function = functions[entry.function_name]
        function.gradient, function.has_own_gradient = functions[entry.gradient_func], True
    return functions


def _names_used(proto: Any) -> Iterable[str]:
    for node in proto.node_def:
        yield node.op
        for attr in node.attr.values():
            yield from (each.name for each in [attr.func, *attr.list.func])


def _read(
    proto: Any,
    outer: Graph,
    read_nodes: NodeReader,
    functions: Mapping[str, Function],
    result_names: Mapping[str, list[str]],
) -> Function:
    signature = proto.signature
    if not all(argument.type for argument in (*signature.input_arg, *signature.output_arg)):
        raise NotInStillflowError(f"a function whose types are attrs, as those of {signature.name} are")
    nodes = {node.name: node for node in proto.node_def}

    def reference(source: str) -> str:
        name, _, output = source.partition(":")
        if not output:
            return source
        if name not in nodes:
            raise ValueError(f"The function {signature.name} uses {source!r}, but has no such node")
        return f"{name}:{_output_index(nodes[name], output, result_names)}"

    body = messages.GraphDef(versions={"producer": 134})
    for argument in signature.input_arg:
        attrs = {"dtype": to_attr_value(DType(argument.type)), "shape": to_attr_value(UNKNOWN)}
        body.node.add(name=argument.name, op="Placeholder", attr=attrs)
    for node in proto.node_def:
        added = body.node.add()
        added.CopyFrom(node)
        added.input[:] = map(reference, node.input)
    graph = FunctionGraph(signature.name, outer)
    with graph.as_default():
        read_nodes(body, graph, functions)
    arguments = [graph.get_tensor_by_name(f"{argument.name}:0") for argument in signature.input_arg]
    sources = [reference(proto.ret[result.name]) for result in signature.output_arg]
    results = [graph.get_tensor_by_name(source if ":" in source else f"{source}:0") for source in sources]
    targets = [op for op in graph.get_operations() if has_effect(op) or op.name in proto.control_ret.values()]
    return add_to_library(outer, Function(signature.name, arguments, results, targets))


def _output_index(node: Any, output: str, result_names: Mapping[str, list[str]]) -> int:
    is_known = node.op in result_names or node.op in registry.all_declarations()
    names = _output_names(node, result_names) if is_known else []
    if output in names:
        return names.index(output)
    if len({name.partition(":")[0] for name in names}) > 1:
        raise ValueError(f"The node {node.name} ({node.op}) has no output {output!r}")
    return int(output.partition(":")[2] or 0)
