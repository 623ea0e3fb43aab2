"""`contrib.copy_graph`. A copy has its original's name under a scope, which is also how it is found again."""

from collections.abc import Iterable
from typing import Any

from stillflow.api.graphs.copying import Copier, in_copying_order, sources
from stillflow.api.variables.resource import ResourceVariable
from stillflow.api.variables.variable import Variable
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.walks import reachable
from stillflow.ops import Operation, Tensor
from stillflow.runtime.session import Session


def _scoped(name: str, scope: str) -> str:
    return f"{scope}/{name}" if scope else name


def _key_of_copy(key: Any, scope: str) -> Any:
    is_kept = key in (GraphKeys.GLOBAL_VARIABLES, GraphKeys.TRAINABLE_VARIABLES) or not isinstance(key, str)
    return key if is_kept else _scoped(key, scope)


def copy_variable_to_graph(org_instance: Any, to_graph: Graph, scope: str = "") -> Any:
    """A variable of the other graph that starts from a value drawn by this one's initializer."""
    if not isinstance(org_instance, Variable):
        raise TypeError(f"{org_instance} is not a Variable")
    source = org_instance.graph
    keys = [key for key, items in source._collections.items() if any(item is org_instance for item in items)]
    session = Session(graph=source)
    session.run(org_instance.initializer)
    value = session.run(org_instance)
    session.close()
    with to_graph.as_default():
        return Variable(
            value,
            trainable=GraphKeys.TRAINABLE_VARIABLES in keys,
            collections=[_key_of_copy(key, scope) for key in keys],
            name=_scoped(org_instance.op.name, scope),
            dtype=org_instance.dtype.base_dtype,
            validate_shape=org_instance.shape.is_fully_defined(),
            use_resource=isinstance(org_instance, ResourceVariable),
        )


def copy_op_to_graph(org_instance: Any, to_graph: Graph, variables: Iterable[Any], scope: str = "") -> Any:
    """Copies an op or tensor and all that it needs, except for what the other graph has under the same names."""
    if not isinstance(org_instance, Operation | Tensor | Variable):
        raise TypeError(f"Could not copy instance: {org_instance}")
    name = _scoped(org_instance.name, scope)
    if (known := next((variable for variable in variables if variable.name == name), None)) is not None:
        return known
    if isinstance(org_instance, Variable):
        raise TypeError(f"Could not copy instance: {org_instance}. Use copy_variable_to_graph for a variable.")

    def copied(op: Operation) -> Operation | None:
        return to_graph._nodes_by_name.get(_scoped(op.name, scope))

    def counterpart(item: Any) -> Any:
        return get_copied_op(item, to_graph, scope)

    def needed(op: Operation) -> list[Operation]:
        predicate = [op.loop.predicate.op] if op.type == "LoopVariable" and op.loop else []
        return [] if copied(op) else sources(op) + predicate

    root = org_instance.op if isinstance(org_instance, Tensor) else org_instance
    ops = in_copying_order([op for op in reachable([root], needed) if not copied(op)])
    copier = Copier(to_graph, ops, copied)
    with to_graph.all_or_nothing():
        for op in ops:
            inputs = op.inputs[:1] if op.type == "LoopVariable" else op.inputs
            made = copier.add(op, _scoped(op.name, scope), [counterpart(tensor) for tensor in inputs])
            made.control_inputs += map(counterpart, op.control_inputs)
            to_graph._names_in_use.setdefault(made.name.lower(), 1)
            for old, new in zip(op.outputs, made.outputs):
                if new.static_shape.is_compatible_with(old.static_shape):
                    new.set_shape(old.shape)
            for choose in reversed(to_graph._device_function_stack):
                made._set_device(choose(made))
        copier.finish(counterpart)
    _copy_collections(root.graph, set(ops), to_graph, scope)
    return counterpart(org_instance)


def _copy_collections(source: Graph, ops: set[Operation], to_graph: Graph, scope: str) -> None:
    for key, items in list(source._collections.items()):
        for item in list(items):
            if isinstance(item, Tensor | Operation) and (item.op if isinstance(item, Tensor) else item) in ops:
                new_key = _scoped(key, scope) if isinstance(key, str) else key
                to_graph.add_to_collection(new_key, get_copied_op(item, to_graph, scope))


def get_copied_op(org_instance: Any, graph: Graph, scope: str = "") -> Any:
    return graph.as_graph_element(_scoped(org_instance.name, scope))
