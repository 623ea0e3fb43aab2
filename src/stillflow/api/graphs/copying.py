"""Copying ops within a graph or to another, with the loops that hold them."""

from collections.abc import Callable, Collection, Iterable, Sequence

from stillflow.graph.graph import Graph
from stillflow.graph.regions import Loop, Region, loop_left_by
from stillflow.graph.walks import inputs_first, reachable
from stillflow.ops import Operation, Tensor


def sources(op: Operation) -> list[Operation]:
    return [*(tensor.op for tensor in op.inputs), *op.control_inputs]


def in_copying_order(ops: Collection[Operation]) -> list[Operation]:
    """Each op after those of its sources that are among the ops. A loop variable waits only for its first value."""
    members = set(ops)

    def before(op: Operation) -> list[Operation]:
        needed = [op.inputs[0].op, *op.control_inputs] if op.type == "LoopVariable" else sources(op)
        return [source for source in needed if source in members]

    return inputs_first(sorted(members, key=lambda op: op._id), before)


def with_whole_loops(ops: Iterable[Operation]) -> list[Operation]:
    """Adds what a copied loop cannot run without, such as its counter: a loop shares no op with its copy."""
    ops = list(ops)
    loops = {_loop_defined_by(op) for op in ops} - {None}

    def needed(op: Operation) -> list[Operation]:
        found = sources(op) + ([op.loop.predicate.op] if op.type == "LoopVariable" and op.loop else [])
        return [source for source in found if any(loop and loop.contains(source.region) for loop in loops)]

    return list(reachable(ops, needed)) if loops else ops


def _loop_defined_by(op: Operation) -> Loop | None:
    return loop_left_by(op) if op.type == "Exit" else op.loop if op.type == "LoopVariable" else None


def copy_of(op: Operation, graph: Graph, name: str, inputs: Sequence[Tensor]) -> Operation:
    """Adds an op like the given one, with no control inputs. Of the open scopes, only a loop or branch applies."""
    declared = op.rule.signature.type
    # A call and an unknown op show another type than the one that they are declared by, and other attrs.
    attrs = op.attrs if declared == op.type else {k: v for k, v in vars(op.rule).items() if k != "node_name"}
    made = Operation.of(graph, declared, name, graph.admitted(inputs), dict(attrs))
    made.type, made.attrs, made.device, made.region = op.type, dict(op.attrs), op.device, graph.scopes.region
    partners = [group for group in made.attrs.pop("_class", ()) if group.removeprefix("loc:@") in graph._nodes_by_name]
    if partners:
        made.attrs["_class"] = partners
    graph._add_op(made)
    return made


class Copier:
    """Puts each copy in the right loop. `copied` gives the copy of an op, if it has one yet.

    Call `add` in `in_copying_order`, and then `finish`. Branches need no care, as they are plain dataflow.
    """

    def __init__(self, graph: Graph, ops: Iterable[Operation], copied: Callable[[Operation], Operation | None]) -> None:
        self._graph, self._copied, self._top = graph, copied, graph.scopes.region
        self._to_copy = {_loop_defined_by(op) for op in ops}
        self._loops: dict[Loop, Loop] = {}
        self._new_variables: list[tuple[Operation, Operation]] = []

    def region_for(self, op: Operation) -> Region | None:
        """Where the op's copy is built."""
        return self._region(loop_left_by(op) if op.type == "Exit" else op.loop, op.graph)

    def _region(self, loop: Loop | None, source: Graph) -> Region | None:
        if loop is None:
            return self._top
        if loop not in self._loops:
            earlier = next(filter(None, (self._copied(variable.op) for variable in loop.variables)), None)
            if earlier is not None and earlier.loop is not None:
                self._loops[loop] = earlier.loop
            elif loop in self._to_copy:
                name = self._graph.unique_name(loop.name.removesuffix("/")) + "/"
                self._loops[loop] = Loop(self._region(loop.outer_loop, source), name, loop.back_prop)
            else:  # Part of a loop's body is being copied.
                return loop if source is self._graph else self._region(loop.outer_loop, source)
        return self._loops[loop]

    def add(self, op: Operation, name: str, inputs: Sequence[Tensor]) -> Operation:
        """A loop variable needs only its first input here."""
        region = self.region_for(op)
        if not (isinstance(region, Loop) and _loop_defined_by(op)):
            with self._graph.building_in(region):
                return copy_of(op, self._graph, name, inputs)
        if op.type == "Exit":
            region.predicate = inputs[1]
            return region.add_exit(inputs[0], f"{name}/").op
        with self._graph.building_in(region):
            made = region.add_variable(
                inputs[0], op.outputs[0].static_shape.common(inputs[0].static_shape), f"{name}/"
            ).op
        self._new_variables.append((op, made))
        return made

    def finish(self, counterpart: Callable[[Tensor], Tensor]) -> None:
        """Closes the loops."""
        for original, made in self._new_variables:
            assert original.loop is not None and made.loop is not None
            made.loop.predicate = counterpart(original.loop.predicate)
            made.loop.set_next(made.outputs[0], counterpart(original.inputs[1]))
