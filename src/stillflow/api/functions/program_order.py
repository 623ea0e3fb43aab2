"""Makes the stateful ops of a traced function run, and in the order in which they were written."""

from collections import defaultdict

from stillflow.graph.conversion import constant
from stillflow.graph.functions import FunctionGraph
from stillflow.graph.regions import Loop
from stillflow.ops import SCALAR, Operation, raw
from stillflow.ops.random.sampling import Seeded

_READS = ("ReadVariableOp", "ResourceGather", "VariableShape", "VarIsInitializedOp", "LookupTableFind")
_ORDERED_BY_DATA = ("LoopVariable", "Exit", "TensorArray", "Optional")


def order_effects(graph: FunctionGraph) -> list[Operation]:
    """Returns what the function's results must wait for."""
    stateful = [op for op in graph.get_operations() if _uses_state(op)]
    if all(map(_only_reads, stateful)):
        return []
    with graph.as_default(), graph.name_scope("program_order/"):
        last = _Sequencer(graph, stateful).chain(None, [])
    graph.note_rewiring()
    return last


def _uses_state(op: Operation) -> bool:
    if not op.rule.traits.stateful or not op.inputs or isinstance(op.rule, Seeded):
        return False
    is_recipe = op.type.endswith("Dataset") and op.type != "ReduceDataset"
    return not op.type.startswith(_ORDERED_BY_DATA) and not is_recipe


def _only_reads(unit: Operation | Loop) -> bool:
    return isinstance(unit, Operation) and unit.type.startswith(_READS)


class _Sequencer:
    def __init__(self, graph: FunctionGraph, stateful: list[Operation]) -> None:
        self._graph = graph
        self._has_branches = any(op.type == "Switch" for op in graph.get_operations())
        self._units: dict[Loop | None, dict[Operation | Loop, int]] = defaultdict(dict)  # each with its time
        for op in stateful:
            self._units[op.loop][op] = op._id
            loop = op.loop
            while loop is not None:
                self._units[loop.outer_loop].setdefault(loop, op._id)
                loop = loop.outer_loop

    def chain(self, level: Loop | None, writes: list[Operation]) -> list[Operation]:
        """Orders the top level, or one turn of a loop. Reads wait for the last write, and a write for all."""
        reads: list[Operation] = []
        for unit, time in self._units[level].items():
            before = writes if _only_reads(unit) else writes + reads
            done = self._after_loop(unit, before) if isinstance(unit, Loop) else self._after_op(unit, before)
            if level is not None and time < level.predicate.op._id:  # It is part of the loop's test.
                level.predicate.op.control_inputs.append(done)
            writes, reads = (writes, [*reads, done]) if _only_reads(unit) else ([done], [])
        return writes if level is None else writes + reads

    def _after_op(self, op: Operation, before: list[Operation]) -> Operation:
        op.control_inputs += [other for other in before if other not in op.control_inputs]
        return self._even_if_skipped(op, op.loop)

    def _after_loop(self, loop: Loop, before: list[Operation]) -> Operation:
        """A loop variable carries the order from turn to turn."""
        graph = self._graph
        with graph.building_in(loop.parent), graph.control_dependencies(before):
            first = constant(True)
        with graph.building_in(loop):
            token = loop.add_variable(first, SCALAR)
            last = self.chain(loop, [raw.Identity(token).op])
            with graph.control_dependencies(last):
                loop.set_next(token, raw.Identity(token))
        return self._even_if_skipped(loop.add_exit(token).op, loop.outer_loop)

    def _even_if_skipped(self, op: Operation, level: Loop | None) -> Operation:
        """Whatever waits for an op in a branch that is not taken would be skipped with it."""
        if not self._has_branches:
            return op
        with self._graph.building_in(level), self._graph.control_dependencies([op]):
            return raw.ControlTrigger()
