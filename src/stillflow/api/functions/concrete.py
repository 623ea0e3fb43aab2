"""One trace of a Python function, for arguments of given types and shapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.data.specs import TensorSpec
from stillflow.api.functions.inlining import Inliner
from stillflow.api.functions.program_order import order_effects
from stillflow.api.variables.creation import variable_creator_scope
from stillflow.graph import nest
from stillflow.graph.composites import Composite
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.functions import FunctionGraph
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.ops import Operation, Tensor, raw


class ConcreteFunction:
    """A call adds a copy of the trace to the default graph."""

    def __init__(
        self,
        graph: FunctionGraph,
        inputs: Sequence[Tensor],
        structured_outputs: Any,
        targets: Sequence[Operation] = (),
    ) -> None:
        self.graph, self.inputs, self.structured_outputs = graph, list(inputs), structured_outputs
        self.outputs = [leaf for leaf in nest.flatten(structured_outputs, True) if leaf is not None]
        self.targets = list(targets)
        self._body: list[Operation] | None = None  # All of the trace; None to copy only what is needed.
        self.structured_input_signature: Any = None
        self.created_variables: list[Any] = []

    name = property(lambda self: self.graph.name)
    captured_inputs = property(lambda self: list(self.graph.sources.values()))
    output_shapes = property(lambda self: self._describe_outputs("shape"))
    output_dtypes = property(lambda self: self._describe_outputs("dtype"))

    def _describe_outputs(self, attribute: str) -> Any:
        return nest.map_structure(lambda leaf: getattr(leaf, attribute, None), self.structured_outputs)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Takes the tensors among the arguments that it was traced for, in order or by name."""
        names = [tensor.op.name for tensor in self.inputs]
        if len(args) > len(names) or kwargs.keys() != set(names[len(args) :]):
            raise TypeError(f"{self.name} takes the tensors {names}, but is given {len(args)} and {sorted(kwargs)}")
        values = [*args, *(kwargs[name] for name in names[len(args) :])]
        tensors = [convert_to_tensor(value, ours.dtype) for value, ours in zip(values, self.inputs)]
        for name, ours, theirs in zip(names, self.inputs, tensors):
            if not ours.static_shape.is_compatible_with(theirs.static_shape):
                raise ValueError(f"The argument {name!r} of {self.name} must have shape {ours.shape}: {theirs}")
        return self.call_flat(tensors)

    def call_flat(self, tensors: Sequence[Tensor]) -> Any:
        """A function that returns nothing gives an op that runs its effects."""
        with name_scope(self.name.lstrip("_") or "function"):
            inliner = Inliner(self.graph, {ours: raw.Identity(theirs) for ours, theirs in zip(self.inputs, tensors)})
            if self._body is None:
                inliner.copy_for(self.outputs, self.targets)
            else:
                inliner.copy(self._body)
            targets = [inliner.ops[op] for op in self.targets]
            if self.structured_outputs is None:
                return group(targets)
            with get_default_graph().control_dependencies(targets):
                inliner.tensors |= {output: raw.Identity(inliner.tensors[output]) for output in self.outputs}
            return inliner.translated(self.structured_outputs)


def trace(
    function: Callable[..., Any],
    name: str,
    arguments: dict[str, Any],
    call: Callable[[dict[str, Any]], tuple[Sequence[Any], dict[str, Any]]],
    in_program_order: bool = True,
) -> ConcreteFunction:
    """Each tensor or `TensorSpec` in `arguments` becomes an input. `call` arranges them for the function."""
    graph = FunctionGraph(name, get_default_graph())
    created: list[Any] = []

    def create_outside(create: Callable[..., Any], initial_value: Any = None, **options: Any) -> Any:
        if get_default_graph() is not graph:
            return create(initial_value=initial_value, **options)
        created.append(create(initial_value=_lifted(initial_value, graph), **options | {"use_resource": True}))
        return created[-1]

    with graph.as_default(), variable_creator_scope(create_outside):
        inside = {name: _with_placeholders(value, name, graph) for name, value in arguments.items()}
        args, kwargs = call(inside)
        outputs = nest.map_structure(_result, function(*args, **kwargs))
    concrete = ConcreteFunction(graph, graph.arguments, outputs, order_effects(graph) if in_program_order else ())
    concrete._body, concrete.created_variables = graph.get_operations(), created
    args, kwargs = call({name: nest.map_structure(_described, value) for name, value in inside.items()})
    concrete.structured_input_signature = tuple(args), kwargs
    return concrete


def _with_placeholders(value: Any, name: str, graph: FunctionGraph) -> Any:
    def placeholder(leaf: Any) -> Any:
        if isinstance(leaf, TensorSpec):
            return graph.add_argument(leaf.dtype, leaf.static, leaf.name or name.lstrip("_") or "arg")
        if isinstance(leaf, Tensor):
            return graph.add_argument(leaf.dtype, leaf.static_shape, name.lstrip("_") or "arg")
        return leaf

    if not any(isinstance(leaf, Tensor | TensorSpec) for leaf in nest.flatten(value, expand_composites=True)):
        return value
    return nest.map_structure(placeholder, value, expand_composites=True)


def _described(leaf: Any) -> Any:
    return TensorSpec.from_tensor(leaf) if isinstance(leaf, Tensor) else leaf


def _result(leaf: Any) -> Any:
    if leaf is None or isinstance(leaf, Operation):
        return None  # Its effect is had all the same.
    if isinstance(leaf, Composite):
        return leaf.with_components([convert_to_tensor(part) for part in leaf.components()])
    try:
        return convert_to_tensor(leaf)
    except (TypeError, ValueError) as error:
        raise TypeError(f"A traced function must return tensors or None, but this one returns {leaf!r}") from error


def _lifted(initial_value: Any, graph: FunctionGraph) -> Any:
    """A variable lives outside the function, so what makes its first value is copied there."""
    if not any(isinstance(leaf, Tensor) and leaf.graph is graph for leaf in nest.flatten(initial_value)):
        return initial_value
    tensor = convert_to_tensor(initial_value)
    with graph.outer_graph.as_default(), graph.outer_graph.control_dependencies(None):
        inliner = Inliner(graph, {})
        inliner.copy_for([tensor])
        outer = graph.outer_graph
        return _lifted(inliner.tensors[tensor], outer) if isinstance(outer, FunctionGraph) else inliner.tensors[tensor]
