"""Turns the needed ops into steps: aliases and switches vanish, and loops become nested blocks."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from stillflow.backends import numpy_namespace
from stillflow.graph.errors import InvalidArgumentError
from stillflow.graph.guards import ALWAYS, SWITCHES, Guard, all_of, any_of
from stillflow.graph.operation import Operation
from stillflow.graph.regions import Loop, loop_left_by
from stillflow.graph.shapes import SCALAR
from stillflow.graph.tensor import Tensor
from stillflow.runtime.optimizer import Optimizer
from stillflow.runtime.pruning import Pruned
from stillflow.runtime.steps import Call, Choice, Read, Repeat, Step, Test, Use, Value

if TYPE_CHECKING:
    from stillflow.runtime.state import Run


class _Block:
    """The steps of the top level or of one loop."""

    def __init__(self, loop: Loop | None, parent: _Block | None, optimize: bool) -> None:
        self.loop, self.parent = loop, parent
        self.steps: list[Step] = []
        self.captured: list[Use] = []  # what the block takes from outside, as the parent sees it
        self.tests: dict[tuple[Value, Guard, Step | None], Use] = {}
        self.optimizer = Optimizer() if optimize else None

    def see(self, use: Use, home: Loop | None) -> Use:
        """A use as this block sees it. The order and the guard of an outer one pass to the loop as a whole."""
        if home is self.loop or self.parent is None:
            return use
        self.captured.append(self.parent.see(use, home))
        return Use(use.value, is_alias=use.is_alias)


class Lowering:
    def __init__(self, pruned: Pruned, given: dict[Tensor, Use], run: Run, optimize: bool) -> None:
        self._units = pruned.in_order()
        self._ops = pruned.ops
        self._given = given
        self._run = run
        self._optimize = optimize
        self.uses: dict[Tensor, Use] = dict(given)
        self.step_of: dict[Operation, Step] = {}
        self._exits: dict[Loop, list[Operation]] = {}
        self._changed_in_loops: set[Operation] = set()
        self._seen_by_loops: dict[Tensor, Use] = {}  # `tf.identity(v)` shares v's memory, so a loop sees its own writes
        resized: set[Operation] = set()
        for op in pruned.ops:
            if op.type == "Exit":
                self._exits.setdefault(loop_left_by(op), []).append(op)
            elif op.type == "Assign" and not op.get_attr("validate_shape"):
                resized.add(_variable_behind(op.inputs[0]))
            if op.loop is not None and op.inputs and op.inputs[0].dtype._is_ref_dtype and op.rule.traits.stateful:
                self._changed_in_loops.add(_variable_behind(op.inputs[0]))
        self._true_snapshots = _awaited_reads(resized, pruned.ops) if resized else set()
        self.steps = self._lower_block(_Block(None, None, optimize)).steps

    def _lower_block(self, block: _Block) -> _Block:
        for unit in self._units.get(block.loop, ()):
            if isinstance(unit, Loop):
                self._lower_loop(block, unit)
            elif unit.type != "LoopVariable":
                self._lower_op(block, unit)
        return block

    def _use(self, block: _Block, tensor: Tensor) -> Use:
        if self._seen_by_loops and block.loop is not tensor.op.loop and tensor in self._seen_by_loops:
            return block.see(self._seen_by_loops[tensor], tensor.op.loop)
        return block.see(self.uses[tensor], tensor.op.loop)

    def _controls(self, block: _Block, op: Operation) -> list[Use]:
        controls = []
        for other in op.control_inputs:
            if step := self.step_of.get(other):
                step.is_needed = True
                guard = self.uses[other.outputs[0]].guard if isinstance(step, Choice) else step.guard
                controls.append(block.see(Use(_NOTHING, guard, step), other.loop))
        return controls

    def _define(self, op: Operation, step: Step, uses: Iterable[Use]) -> None:
        self.step_of[op] = step
        self.uses.update((tensor, use) for tensor, use in zip(op.outputs, uses) if tensor not in self._given)

    def _lower_op(self, block: _Block, op: Operation) -> None:
        inputs = [self._use(block, tensor) for tensor in op.inputs]
        controls = self._controls(block, op) if op.control_inputs else []
        if op.type == "Merge":
            self._lower_merge(block, op, inputs, controls)
            return
        if op.type in SWITCHES:
            inputs[1] = self._test(block, op, inputs[1])
        if op.type == "ControlTrigger":
            controls = [use._replace(guard=ALWAYS) for use in controls]
        step = Step(op, *_order_and_guard(inputs + controls))
        if op.type in SWITCHES:
            data, test = inputs
            uses = [data._replace(guard=step.guard | {(test.value, side)}, after=step) for side in (False, True)]
        elif op.rule.traits.forwards:
            uses = [self._forward(block, step, use) for use in inputs]
        elif op.rule.traits.once:
            placement = self._run.state.placement
            state = placement.open(op, self._run) if placement else op.rule.kernel(numpy_namespace, self._run)
            resource = Value(op.outputs[0].static_shape, state)
            uses = [Use(resource, step.guard, step, op.outputs[0].dtype._is_ref_dtype)]
        else:
            step, uses = self._call(block, step, inputs)
        block.steps.append(step)
        self._define(op, step, uses)

    def _forward(self, block: _Block, step: Step, use: Use) -> Use:
        op = step.node
        if (
            not use.is_alias
            or op.type == "RefIdentity"
            or (_is_variable_snapshot(op) and op not in self._true_snapshots)
        ):
            return Use(use.value, step.guard, step, use.is_alias)
        if op.type == "Identity" and not op.control_inputs and op.outputs[0] not in self._given:
            source = op.inputs[0].op
            if (source.inputs[0].op if source.inputs else source) in self._changed_in_loops:
                self._seen_by_loops[op.outputs[0]] = Use(use.value, step.guard, step, is_alias=True)
        read = Read(op, list(step.after), step.guard)
        read.take([use])
        read.make([Value(use.value.shape)])
        block.steps.append(read)
        step.after.append(read)
        return Use(read.outputs[0], step.guard, step)

    def _call(self, block: _Block, order: Step, inputs: list[Use]) -> tuple[Step, list[Use]]:
        op = order.node
        call = Call(op, order.after, order.guard)
        call.rule, call.is_needed = op.rule, op.rule.traits.stateful
        call.take(inputs)
        if call.is_needed:
            _note_variables(call)
        if op.type == "TemporaryVariable":  # The one op that makes a cell in each run.
            call.make([Value(op.outputs[0].static_shape)])
            return call, [Use(call.outputs[0], call.guard, call, is_alias=True)]
        call.make([Value(tensor.static_shape) for tensor in op.outputs if not tensor.dtype._is_ref_dtype])
        if len(call.outputs) < len(op.outputs):
            return call, [Use(inputs[0].value, call.guard, call, is_alias=True)]
        values = block.optimizer.improve(call) if block.optimizer else None
        if values is None:
            return call, [Use(value, call.guard, call) for value in call.outputs]
        order.after = order.after + [value.maker for value in values[:1] if value.maker is not None]
        return order, [Use(value, order.guard, order) for value in values]

    def _test(self, block: _Block, op: Operation, predicate: Use) -> Use:
        key = (
            predicate.value,
            predicate.guard,
            predicate.after if predicate.after and predicate.after.follows_write else None,
        )
        if predicate.is_alias or key not in block.tests:
            test = Test(op, *_order_and_guard([predicate]))
            test.take([predicate])
            test.make([Value(SCALAR)])
            test.is_needed = True
            block.steps.append(test)
            block.tests[key] = Use(test.outputs[0], test.guard, test)
        # Switches that share a test each keep their own place in the order.
        shared = block.tests[key]
        join = Step(op, *_order_and_guard([predicate, shared]))
        block.steps.append(join)
        return shared._replace(after=join)

    def _lower_merge(self, block: _Block, op: Operation, inputs: list[Use], controls: list[Use]) -> None:
        guards = [use.guard for use in inputs]
        choice = Choice(op, _order_and_guard(inputs + controls)[0], frozenset.intersection(*guards))
        choice.take(inputs)
        choice.make([Value(op.outputs[0].static_shape), Value(SCALAR), Value(SCALAR)])
        guard = any_of(guards)
        if guard is None:
            guard, choice.is_needed = choice.guard | {(choice.outputs[2], True)}, True
        block.steps.append(choice)
        self._define(op, choice, [Use(value, guard, choice) for value in choice.outputs[:2]])

    def _lower_loop(self, parent: _Block, loop: Loop) -> None:
        variables = [tensor for tensor in loop.variables if tensor.op in self._ops]
        block = _Block(loop, parent, self._optimize)
        currents = [Value(tensor.static_shape) for tensor in variables]
        for tensor, value in zip(variables, currents):
            block.steps.append(Step(tensor.op, [], ALWAYS))
            self._define(tensor.op, block.steps[-1], [Use(value)])
            self._controls(block, tensor.op)
        self._lower_block(block)
        proceed = self._test(block, loop.predicate.op, self._use(block, loop.predicate))
        nexts = [self._use(block, tensor.op.inputs[1]) for tensor in variables]
        firsts = [self._use(parent, tensor.op.inputs[0]) for tensor in variables]

        repeat = Repeat(variables[0].op, *_order_and_guard(firsts + block.captured))
        repeat.take(firsts)
        repeat.make(currents)
        repeat.head, repeat.body, repeat.proceed, repeat.nexts = [], block.steps, proceed, nexts
        repeat.captures = list(dict.fromkeys(use.value for use in block.captured))
        repeat.is_needed = True
        repeat.reads.update(cell for use in nexts if (cell := use.value.cell) is not None)
        for step in block.steps:
            repeat.reads |= step.reads
            repeat.writes |= step.writes
        parent.steps.append(repeat)
        for op in self._exits[loop]:
            self._define(op, repeat, [Use(self.uses[op.inputs[0]].value, repeat.guard, repeat)])


_NOTHING = Value(constant=None)


def _order_and_guard(uses: list[Use]) -> tuple[list[Step], Guard]:
    return [use.after for use in uses if use.after is not None], all_of(use.guard for use in uses)


def _is_variable_snapshot(op: Operation) -> bool:
    """Whether this is the `v/read` node that a reference variable is born with."""
    source = op.inputs[0].op
    return not source.inputs and op.name == f"{source.name}/read" and not op.control_inputs


def _variable_behind(reference: Tensor) -> Operation:
    while reference.op.inputs and reference.dtype._is_ref_dtype:
        reference = reference.op.inputs[0]
    return reference.op


def _awaited_reads(variables: set[Operation], ops: Iterable[Operation]) -> set[Operation]:
    """An assignment of another shape leaves the old memory to these, and programs copy it back from them."""
    return {read for op in ops for read in op.control_inputs if read.inputs and read.inputs[0].op in variables}


def _note_variables(call: Call) -> None:
    """Notes which variables a call writes, and hands it the cell itself for each reference input."""
    rule = call.rule
    written = f"{rule.traits.writes} {rule.traits.updates}".split()
    grouped = rule.group_inputs(range(len(call.inputs)))
    for argument, position in zip(rule.signature.inputs, grouped):
        if argument.is_ref:
            if not call.inputs[position].is_alias:
                message = f"The variable {call.node.inputs[position].name} is fed, so it cannot be changed.\n"
                raise InvalidArgumentError(None, call.node, message + call.node.describe())
            call.inputs[position] = call.inputs[position]._replace(is_alias=False)
        if argument.name in written and (cell := call.inputs[position].value.cell) is not None:
            call.writes.add(cell)
    call.reads -= call.writes
