"""Loops and branches: the parts of a graph whose ops do not run exactly once.

A branch matters only while it is being built, when it routes what it uses through `Switch` ops. After
that it is ordinary dataflow. A loop owns its ops for good.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from stillflow.graph.shapes import Shape
from stillflow.graph.walks import inputs_first

if TYPE_CHECKING:
    from stillflow.graph.operation import Operation
    from stillflow.graph.tensor import Tensor


class Region:
    loop: Loop | None  # the innermost loop at or around this region
    hides_its_ops = True  # from fetches. TensorFlow lets those of an imported branch be fetched.

    def __init__(self, parent: Region | None) -> None:
        self.parent = parent

    def contains(self, region: Region | None) -> bool:
        while region is not None and region is not self:
            region = region.parent
        return region is self

    def admit(self, tensor: Tensor) -> Tensor:
        """The tensor that an op in this region uses in place of the given one."""
        raise NotImplementedError


def admit(region: Region | None, tensor: Tensor) -> Tensor:
    if region is not None:
        return region.admit(tensor)
    if tensor.op.loop is not None:
        raise leaves_its_loop(tensor.op)
    return tensor


def leaves_its_loop(op: Operation) -> ValueError:
    return ValueError(
        f"Cannot use {op.name!r} here because it is in a while loop, where it has a value for each turn. "
        f"Return it as a loop variable or write it to a TensorArray.\n{op.describe()}"
    )


def is_visible(op: Operation, region: Region | None) -> bool:
    """Whether an op has one value, or none, at a time when the region runs."""
    return op.loop is None or op.loop.contains(region)


class Branch(Region):
    """One side of a `cond`. Ops with no inputs wait for the pivot, so that they too run only on this side."""

    def __init__(self, parent: Region | None, predicate: Tensor, pivot: Tensor, taken_when: bool) -> None:
        super().__init__(parent)
        self.loop = None if parent is None else parent.loop
        self.predicate = predicate
        self.pivot = pivot
        self.taken_when = taken_when
        self._captures: dict[Tensor, Tensor] = {}

    def admit(self, tensor: Tensor) -> Tensor:
        if self.contains(tensor.op.region) and tensor.op.loop is self.loop:
            return tensor
        if tensor not in self._captures:
            graph, switch_type = tensor.graph, "RefSwitch" if tensor.dtype._is_ref_dtype else "Switch"
            with graph.building_in(self.parent):
                switch = graph.add_operation(switch_type, [tensor, self.predicate], {"T": tensor.dtype.base_dtype})
            switch.region = self
            self._captures[tensor] = switch.outputs[self.taken_when]
        return self._captures[tensor]


class Loop(Region):
    """A `while_loop`. Its ops use outer tensors directly.

    Each variable is a `LoopVariable` op, whose inputs are its first value and its value for the next turn, and
    leaves through an `Exit` op, whose inputs are the variable and the predicate. Pruning therefore needs no
    special case, and variables can be added to a finished loop, as its gradient does.
    """

    predicate: Tensor

    def __init__(self, parent: Region | None, name: str, back_prop: bool = True) -> None:
        super().__init__(parent)
        self.loop = self
        self.name = name
        self.back_prop = back_prop
        self.variables: list[Tensor] = []
        self.exits: dict[Tensor, Tensor] = {}
        # A gradient loop replays another backwards; `recall` gives a tensor's value in the matching turn.
        self.forward: Loop | None = None
        self.recall: Callable[[Tensor], Tensor] | None = None

    @property
    def outer_loop(self) -> Loop | None:
        return None if self.parent is None else self.parent.loop

    def admit(self, tensor: Tensor) -> Tensor:
        home = tensor.op.loop
        if home is self:
            return tensor
        if self.recall is not None and home is self.forward:
            return self.recall(tensor)
        return admit(self.parent, tensor)

    def add_variable(self, initial: Tensor, shape: Shape, name: str | None = None) -> Tensor:
        """A variable that keeps its first value until `set_next` says otherwise."""
        graph = initial.graph
        with graph.in_region(self):
            op = graph.add_operation("LoopVariable", [initial, initial], {"T": initial.dtype.base_dtype}, name)
        current = op.outputs[0]
        current.static_shape = shape
        self.variables.append(current)
        return current

    def set_next(self, variable: Tensor, value: Tensor) -> None:
        # No plan can hold the variable yet, so this is no rewiring.
        variable.op.inputs[1]._consumers.remove(variable.op)
        variable.op.inputs[1] = self.admit(value)
        variable.op.inputs[1]._consumers.append(variable.op)

    def add_exit(self, variable: Tensor, name: str | None = None) -> Tensor:
        graph = variable.graph
        with graph.building_in(self):
            op = graph.add_operation("Exit", [variable, self.predicate], {"T": variable.dtype}, name)
        op.region = self.parent
        self.exits[variable] = op.outputs[0]
        return op.outputs[0]


def loop_left_by(exit_op: Operation) -> Loop:
    loop = exit_op.inputs[0].op.loop
    assert loop is not None
    return loop


def _unit_of(op: Operation, viewer: Region | None) -> Operation | Loop:
    """What an op is to a region: itself, or the outermost loop around it that the region is not in."""
    unit: Operation | Loop = op
    loop = loop_left_by(op) if op.type == "Exit" else op.loop
    while loop is not None and not loop.contains(viewer):
        unit, loop = loop, loop.outer_loop
    return unit


def units_by_loop(
    ops: Iterable[Operation], sources: Callable[[Operation], Iterable[Operation]], viewer: Region | None = None
) -> dict[Loop | None, list[Operation | Loop]]:
    """For each loop, its ops and inner loops, each after its sources. Under None are those that the viewer sees."""

    def level(op: Operation) -> Loop | None:
        return None if is_visible(op, viewer) else op.loop

    members: dict[Loop | None, dict[Operation | Loop, None]] = defaultdict(dict)
    needs: dict[Operation | Loop, list[Operation | Loop]] = defaultdict(list)
    for op in sorted(ops, key=lambda op: op._id):
        members[level(op)][_unit_of(op, level(op) or viewer)] = None
        for source in () if op.type == "Exit" else sources(op):
            # The edge back to a loop variable orders nothing within a turn.
            if not (op.type == "LoopVariable" and source.loop is op.loop):
                meeting = level(source) or viewer
                needs[_unit_of(op, meeting)].append(_unit_of(source, meeting))
    return {loop: inputs_first(units, needs.__getitem__) for loop, units in members.items()}
