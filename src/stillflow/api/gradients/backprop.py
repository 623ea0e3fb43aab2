"""`tf.gradients`: a reverse walk that knows no op, and calls each op's own `grad`."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.gradients.captures import refuse_paths_outside
from stillflow.api.gradients.loops import BackwardLoop
from stillflow.graph import dtypes, registry
from stillflow.graph.composites import IndexedSlices, convert_to_tensor_or_indexed_slices
from stillflow.graph.conversion import constant, convert, convert_to_tensor
from stillflow.graph.regions import Loop, is_visible, leaves_its_loop, loop_left_by, units_by_loop
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.graph.walks import reachable
from stillflow.ops import Operation, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like
from stillflow.ops.sparse_gradients import add_gradients, densify

# The terms found so far of each tensor's gradient.
Terms = defaultdict[Tensor, list[Any]]
# Whether a gradient may pass from an op to one of its inputs.
Follows = Callable[[Operation, Tensor], bool]


class UnconnectedGradients(enum.Enum):
    NONE = "none"
    ZERO = "zero"


class AggregationMethod:
    """TensorFlow's ways to trade memory for time when summing. All give the same sum, so we have one."""

    ADD_N = DEFAULT = 0
    EXPERIMENTAL_TREE = 1
    EXPERIMENTAL_ACCUMULATE_N = 2


def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: int | None = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """The derivatives of the sum of `ys` by each of `xs`.

    `gate_gradients` guards against a race that cannot happen here, where reads come before writes.
    """
    return backpropagate(ys, xs, grad_ys, name, colocate_gradients_with_ops, stop_gradients, unconnected_gradients)


def backpropagate(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str | None = "gradients",
    colocate: bool = False,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
    follows: Follows | None = None,
) -> list[Any]:
    zero_if_unconnected = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
    ys, xs, stops = as_list(ys), as_list(xs), [] if stop_gradients is None else as_list(stop_gradients)
    seeds = [None] * len(ys) if grad_ys is None else as_list(grad_ys)
    if len(seeds) != len(ys):
        raise ValueError(f"Passed {len(seeds)} grad_ys for {len(ys)} ys")
    with name_scope(name, "gradients", ys + xs + seeds) as scope:
        ys = [convert_to_tensor(y, name="y") for y in ys]
        xs = [convert(x, name="x", as_ref=True) for x in xs]
        if follows is None:
            refuse_paths_outside(get_default_graph(), ys, xs)
        walk = _Walk(ys, xs, {convert_to_tensor(stop).op for stop in stops}, scope, colocate, follows)
        terms: Terms = defaultdict(list)
        for y, seed in zip(ys, seeds):
            if walk.carries(y):
                terms[y].append(_seed(y, seed))
        walk.run(None, terms)
        totals = [_total(terms, x) for x in xs]
        return [zeros_like(x) if total is None and zero_if_unconnected else total for x, total in zip(xs, totals)]


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def carries_gradient(tensor: Tensor) -> bool:
    dtype = tensor.dtype
    return dtype.is_floating or dtype.is_complex or not dtype.is_numpy_compatible


def _seed(y: Tensor, given: Any) -> Any:
    if given is None:
        if y.dtype.is_complex:
            raise TypeError(f"Gradients of complex tensors must set grad_ys (y.dtype = {y.dtype!r})")
        return raw.Fill(shape_of(y), constant(1, y.dtype), name="grad_ys")
    seed = convert_to_tensor_or_indexed_slices(given, None if hasattr(given, "graph") else y.dtype)
    if seed.dtype.is_complex != y.dtype.is_complex:
        raise TypeError(f"Gradient type {seed.dtype.name} generated for tensor {y} must be {y.dtype.name}")
    # What the walk learns of the shape must not reach the caller's tensor.
    return seed if isinstance(seed, IndexedSlices) else raw.Identity(seed, name="grad_ys")


def _total(terms: Terms, tensor: Tensor) -> Any:
    if not terms.get(tensor):
        return None
    terms[tensor] = [add_gradients(terms[tensor])]
    return terms[tensor][0]


class _Walk:
    def __init__(
        self,
        ys: list[Tensor],
        xs: list[Tensor],
        stops: set[Operation],
        scope: str,
        colocate: bool,
        follows: Follows | None,
    ) -> None:
        self._follows = follows or (lambda op, tensor: True)
        self._graph = get_default_graph()
        self._scope, self._colocate, self._stops = scope, colocate, stops
        self._region = self._graph.scopes.region
        # No gradient passes a cast to or from integers, so only an integer `y` can start one in them.
        self._through_integers = any(y.dtype.is_integer for y in ys) and not Change.NO_INTEGER_GRADIENTS
        for tensor in ys + xs:
            if not is_visible(tensor.op, self._region):
                raise leaves_its_loop(tensor.op)
        before_ys = reachable([y.op for y in ys], lambda op: [tensor.op for tensor in self._inputs(op)])
        self._between: set[Operation] = set()

        def onward(tensor: Tensor) -> list[Tensor]:
            ops = [op for op in tensor._consumers if op in before_ys and op not in self._between and self._inputs(op)]
            self._between.update(ops)
            return [output for op in ops for output in op.outputs if self.carries(output)]

        self._after_xs = reachable(filter(self.carries, xs), onward)
        self._units = units_by_loop(self._between, self._sources, self._region)

    def carries(self, tensor: Tensor) -> bool:
        return carries_gradient(tensor) or (self._through_integers and tensor.dtype.is_integer)

    def _inputs(self, op: Operation) -> list[Tensor]:
        """The inputs that a gradient can pass on to."""
        if op in self._stops or (op.type == "Exit" and not loop_left_by(op).back_prop):
            return []
        if op.type == "LoopVariable" and is_visible(op, self._region):
            return []  # A gradient taken inside a loop is that of one turn.
        if op.type == "Cast" and (op.inputs[0].dtype.is_integer or op.outputs[0].dtype.is_integer):
            return []
        return [tensor for tensor in op.inputs if self.carries(tensor) and self._follows(op, tensor)]

    def _sources(self, op: Operation) -> list[Operation]:
        return [tensor.op for tensor in op.inputs if tensor.op in self._between]

    def run(self, loop: Loop | None, terms: Terms) -> None:
        """Passes gradients back through the top level, or through one turn of a loop."""
        for unit in reversed(self._units.get(loop, ())):
            if isinstance(unit, Loop):
                self._through_loop(unit, terms)
            elif unit.type != "LoopVariable":
                self._through_op(unit, terms)

    def _through_op(self, op: Operation, terms: Terms) -> None:
        if not any(terms.get(output) for output in op.outputs):
            return
        graph = self._graph
        with graph.name_scope(f"{op.name}_grad"), graph.differentiating(op, self._scope):
            incoming = [_total(terms, output) for output in op.outputs]
            function = gradient_function(op, op.attrs.get("_gradient_op_type", op.type))
            if self._colocate:
                with graph.colocate_with(op):
                    outgoing = function(op, *incoming)
            else:
                outgoing = function(op, *incoming)
            for tensor, gradient in zip(op.inputs, as_list(outgoing)):
                if gradient is not None and tensor in self._after_xs and self._follows(op, tensor):
                    terms[tensor].append(_checked(gradient, tensor, op))

    def _through_loop(self, loop: Loop, terms: Terms) -> None:
        carried = [variable for variable in loop.variables if variable.op in self._between]
        with self._graph.name_scope(f"{loop.name[:-1]}_grad"):
            at_exits = [densify(_total(terms, loop.exits[variable])) for variable in carried]
            if all(gradient is None for gradient in at_exits):
                return
            backward = BackwardLoop(loop)
            carriers = [backward.carry(variable, gradient) for variable, gradient in zip(carried, at_exits)]
            inner: Terms = defaultdict(list)
            for variable, carrier in zip(carried, carriers):
                if variable.op.inputs[1] in self._after_xs:
                    inner[variable.op.inputs[1]].append(carrier)
            with self._graph.in_region(backward.loop):
                self.run(loop, inner)
                at_starts = [densify(_total(inner, variable)) for variable in carried]
            for variable, carrier, gradient in zip(carried, carriers, at_starts):
                result = backward.finish(variable, carrier, gradient)
                if variable.op.inputs[0] in self._after_xs:
                    terms[variable.op.inputs[0]].append(result)
            for tensor, of_one_turn in inner.items():
                if tensor.op.loop is not loop:
                    terms[tensor] += backward.sum_over_turns(tensor, of_one_turn)


def gradient_function(op: Operation, name: str) -> Callable[..., Any]:
    """What differentiates `op` as if it were of the type, or had the override, of this name."""
    if name in registry.registered_gradients:
        return _as_registered(registry.registered_gradients[name])
    rule = op.rule
    if name != op.type:
        declaration = registry.all_declarations().get(name)
        rule = declaration and declaration(op.name, op.attrs)
    if rule is not None and not rule.traits.differentiable:
        return lambda op, *incoming: None
    if not hasattr(rule, "grad"):
        raise LookupError(f"No gradient defined for operation '{op.name}' (op type: {name})\n{op.describe()}")
    if rule.traits.sparse_gradient:
        return rule.grad
    return lambda op, *incoming: rule.grad(op, *map(densify, incoming))


def _as_registered(function: Callable[..., Any] | None) -> Callable[..., Any]:
    """A program's gradient function gets zeros for unused outputs, and answers for every input."""

    def call(op: Operation, *incoming: Any) -> Sequence[Any]:
        if function is None:
            return []
        filled = [
            zeros_like(output) if gradient is None and carries_gradient(output) else gradient
            for output, gradient in zip(op.outputs, incoming)
        ]
        outgoing = as_list(function(op, *filled))
        if len(outgoing) != len(op.inputs):
            raise ValueError(
                f"Num gradients {len(outgoing)} generated for op {op.name} do not match num inputs {len(op.inputs)}"
            )
        return [None if each is None else convert_to_tensor_or_indexed_slices(each) for each in outgoing]

    return call


def _checked(gradient: Any, tensor: Tensor, op: Operation) -> Any:
    if isinstance(gradient, Tensor) and tensor.dtype is not dtypes.resource:
        if not gradient.static_shape.is_compatible_with(tensor.static_shape):
            raise ValueError(
                f"Incompatible shapes between op input and calculated input gradient. Forward operation: {op.name}. "
                f"Input shape: {tensor.shape}. Gradient shape: {gradient.shape}"
            )
        gradient.set_shape(tensor.static_shape)
    return gradient
