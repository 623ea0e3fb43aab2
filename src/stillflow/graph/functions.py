"""Graph functions: pieces of graph with arguments and results, which ops name in their attrs."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from stillflow.graph.conversion import constant
from stillflow.graph.dtypes import DType, resource, variant
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.shapes import UNKNOWN, Shape
from stillflow.graph.tensor import Tensor
from stillflow.graph.walks import reachable

_LARGEST_COPIED_CONSTANT = 64


class Function:
    """Computes `results`, and runs `targets`, from `arguments`. Its body is what those need of their graph.

    The last arguments stand for the `captured` tensors of the graph around it, which each caller passes too.
    """

    def __init__(
        self,
        name: str,
        arguments: Sequence[Tensor],
        results: Sequence[Tensor],
        targets: Sequence[Operation] = (),
        captured: Sequence[Tensor] = (),
    ) -> None:
        self.name = name
        self.arguments, self.results, self.targets = list(arguments), list(results), list(targets)
        self.captured = list(captured)
        self.gradient: Function | None = None  # takes the arguments, then a gradient for each result
        self.has_own_gradient = False  # `gradient` is the program's, and not derived from the body
        self.python_gradient: Any = None  # `(op, *gradients)`, for calls; files cannot hold it

    def body(self) -> list[Operation]:
        """The ops other than arguments, in the order in which they were made."""
        arguments = {tensor.op for tensor in self.arguments}
        return [op for op in _before(self.results, self.targets) if op not in arguments]

    def whole_body(self) -> list[Operation]:
        """The body, with those of the functions that it uses."""
        return [op for function in with_callees([self]) for op in function.body()]

    def __repr__(self) -> str:
        return f"<function {self.name}>"


def _before(tensors: Iterable[Tensor], ops: Iterable[Operation]) -> list[Operation]:
    roots = [*(tensor.op for tensor in tensors), *ops]
    found = reachable(roots, lambda op: [*(tensor.op for tensor in op.inputs), *op.control_inputs])
    return sorted(found, key=lambda op: op._id)


def functions_of(ops: Iterable[Operation]) -> list[Function]:
    """The functions that these ops name."""
    attrs = (value for op in ops for value in vars(op.rule).values())
    items = (item for value in attrs for item in (value if isinstance(value, list) else [value]))
    return list(dict.fromkeys(item for item in items if isinstance(item, Function)))


def with_callees(functions: Iterable[Function]) -> list[Function]:
    def used_by(function: Function) -> list[Function]:
        own = [function.gradient] if function.gradient is not None and function.has_own_gradient else []
        return functions_of(function.body()) + own

    return list(reachable(functions, used_by))


def outermost(graph: Graph) -> Graph:
    while isinstance(graph, FunctionGraph):
        graph = graph.outer_graph
    return graph


def library_of(graph: Graph) -> dict[str, Function]:
    """The functions of a graph by name. A function's graph shares the library of the graph around it."""
    holder = graph.get_collection_ref(("functions",))  # No string, so that it is never exported as a collection.
    if not holder:
        holder.append({})
    return holder[0]


def add_to_library(graph: Graph, function: Function) -> Function:
    """Numbers the function's name if another has it."""
    library = library_of(graph)
    stem = function.name
    number = len(library)
    while library.setdefault(function.name, function) is not function:
        function.name, number = f"{stem}_{number}", number + 1
    return function


def add_call(graph: Graph, function: Function, inputs: Sequence[Tensor], name: str | None = None) -> Operation:
    """Adds a node whose op type is the function's name. `inputs` has one tensor for each argument."""
    given, wanted = [[tensor.dtype.base_dtype for tensor in tensors] for tensors in (inputs, function.arguments)]
    if given != wanted:
        raise TypeError(f"The function {function.name} takes {_names(wanted)}, but is given {_names(given)}")
    attrs = {"f": function, "Tin": given, "Tout": [tensor.dtype.base_dtype for tensor in function.results]}
    op = graph.add_operation("StatefulPartitionedCall", inputs, dict(attrs), name or function.name.lstrip("_"))
    op.type, op.attrs = function.name, {key: value for key, value in op.attrs.items() if key not in attrs}
    return op


def _names(types: list[DType]) -> str:
    return f"({', '.join(dtype.name for dtype in types)})"


class FunctionGraph(Graph):
    """The graph in which a function is built. A tensor from outside becomes one more argument when it is used."""

    building_function = True

    def __init__(self, name: str, outer_graph: Graph) -> None:
        super().__init__()
        self.name = re.sub(r"\W", "_", name, flags=re.ASCII)
        self.outer_graph = outer_graph
        self.seed = outer_graph.seed
        self.arguments: list[Tensor] = []
        self.captures: dict[Tensor, Tensor] = {}  # from a tensor of the outer graph to ours
        self.sources: dict[Operation, Tensor] = {}  # the same, the other way

    def get_collection_ref(self, name: Any) -> list[Any]:
        """What a function adds, such as a summary, stays its own. Our bookkeeping, under tuples, is shared."""
        if isinstance(name, tuple):
            return self.outer_graph.get_collection_ref(name)
        return self._collections.setdefault(name, self.outer_graph.get_collection(name))

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        if name in self._collections:
            return super().get_collection(name, scope)
        return self.outer_graph.get_collection(name, scope)

    def add_argument(self, dtype: DType, shape: Shape = UNKNOWN, name: str = "arg") -> Tensor:
        self.arguments.append(self.add_placeholder(dtype, shape, name))
        return self.arguments[-1]

    def add_placeholder(self, dtype: DType, shape: Shape, name: str) -> Tensor:
        with self.building_in(None), self.name_scope(None):
            return self.add_operation("Placeholder", (), {"dtype": dtype.base_dtype, "shape": shape}, name).outputs[0]

    def add_operation(
        self, op_type: str, inputs: Sequence[Tensor], attrs: dict[str, Any], name: str | None = None
    ) -> Operation:
        return super().add_operation(op_type, [self.capture(tensor) for tensor in inputs], attrs, name)

    def capture(self, tensor: Tensor) -> Tensor:
        if tensor.graph is self:
            return tensor
        if isinstance(self.outer_graph, FunctionGraph):
            tensor = self.outer_graph.capture(tensor)
        self.outer_graph.check_owns(tensor)
        if tensor not in self.captures:
            self.captures[tensor] = self._stand_in(tensor)
        return self.captures[tensor]

    def _stand_in(self, tensor: Tensor) -> Tensor:
        op = tensor.op
        if op.type == "Const" and not op.control_inputs and op.attrs["value"].size <= _LARGEST_COPIED_CONSTANT:
            tensor.graph.prevent_feeding(tensor)  # Shapes inside the function may follow from its value.
            with self.building_in(None):
                return self.add_operation("Const", (), {"value": op.attrs["value"], "dtype": tensor.dtype}).outputs[0]
        inside = self.add_placeholder(tensor.dtype, tensor.static_shape, "captured")
        self.sources[inside.op] = tensor
        return inside

    def control_dependencies(self, control_inputs: Iterable[Any] | None) -> AbstractContextManager[None]:
        return super().control_dependencies(None if control_inputs is None else map(self._control, control_inputs))

    def _control(self, item: Any) -> Any:
        """To wait for an outer op is to take an argument that waits for it."""
        graph = getattr(getattr(item, "op", item), "graph", self)
        if graph is self:
            return item
        with graph.as_default(), graph.control_dependencies([item]):
            token = constant(True, name="ready")
        return self.capture(token)

    def order_uses_of_resources(self) -> None:
        """Makes the ops that take the same variable or table run in the order in which they were written."""
        latest: dict[Tensor, Operation] = {}
        for op in self.get_operations():
            if op.region is None and op.rule.traits.stateful:
                for handle in (tensor for tensor in op.inputs if tensor.dtype is resource):
                    if latest.setdefault(handle, op) is not op:
                        op.control_inputs.append(latest[handle])
                    latest[handle] = op

    def finish(self, results: Sequence[Tensor]) -> Function:
        """Adds the function to the library. Its stateful ops run whether or not a result needs them."""
        results = [self.capture(tensor) for tensor in results]
        needed = set(_before(results, ()))
        targets = [op for op in self.get_operations() if op not in needed and has_effect(op)]
        needed.update(_before((), targets))
        used = {op.outputs[0]: source for op, source in self.sources.items() if op in needed}
        function = Function(self.name, [*self.arguments, *used], results, targets, list(used.values()))
        return add_to_library(self, function)


def has_effect(op: Operation) -> bool:
    """Whether a function runs this op for its own sake. One in a loop runs if the loop needs it."""
    is_source = not op.inputs or [tensor.dtype for tensor in op.outputs] == [variant]
    return op.rule.traits.stateful and op.loop is None and not is_source


def captured_source(op: Operation) -> Tensor | None:
    """The outer tensor for which a function's placeholder stands."""
    return op.graph.sources.get(op) if isinstance(op.graph, FunctionGraph) else None
