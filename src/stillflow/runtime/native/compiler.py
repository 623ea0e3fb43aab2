"""From a plan and what its runs have shown to a `Program`."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Mapping, Sequence

from stillflow.backends.native import fusion, passes, scheduling, workers
from stillflow.backends.native.instructions import Buffer, Guard, Instruction, Pause, walk
from stillflow.backends.native.llvm.program import Module
from stillflow.backends.native.storage import Storage
from stillflow.runtime.native.boundary import InPython
from stillflow.runtime.native.observation import SECONDS_FOR_A_BYTE, Seen
from stillflow.runtime.native.program import Commit, Program
from stillflow.runtime.native.tracer import Tracer
from stillflow.runtime.native.values import Demoted, Refused
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Call, Step, Use, Value

_MOST_DEMOTIONS = 24
_LARGEST_CHEAP_COPY = 1 << 16  # bytes
_CALLS_THAT_A_STOP_COSTS = 3  # To stop for Python takes as long as this many planned calls.


def compile_plan(
    work: tuple[list[Step], Sequence[Value], Sequence[Use], Settings],
    seen: Mapping[Hashable, Seen],
    in_python: dict[Hashable, str],
    distrusted: set[Step],
    planned_seconds: float,
) -> Program:
    """Raises `Refused`. What has to be left to Python is added to `in_python`."""
    steps, parameters, results, settings = work
    most = 1 if settings.backend == "numpy" else workers.most_threads()
    threads = min(settings.threads or most, most)
    for _ in range(_MOST_DEMOTIONS):
        tracer = Tracer(seen, in_python, distrusted, threads)
        try:
            tracer.trace(steps, parameters, results)
            break
        except Demoted as demoted:
            if demoted.owner in in_python:
                raise Refused(str(demoted)) from None
            in_python[demoted.owner] = str(demoted)
    else:
        raise Refused("too many of its arrays have elements of changing shapes")
    must_pay = settings.native == "auto"
    left = sum(reason is not None for reason in tracer.reasons.values())
    if left == len(tracer.reasons):
        raise Refused("none of its ops can be compiled")
    if must_pay and left * _CALLS_THAT_A_STOP_COSTS > len(tracer.reasons) - left and planned_seconds < 2e-5 * left:
        raise Refused("most of its ops run in Python")

    sizes = {
        each.buffer: each.cell.value.nbytes if each.cell.is_initialized else 0 for each in tracer.variables.values()
    }
    block = passes.hoisted(passes.without_dead_code(tracer.recorder.block))
    block = passes.with_writes_last(block, lambda buffer: True)
    block = passes.with_writes_last(block, lambda buffer: sizes[buffer] > _LARGEST_CHEAP_COPY)
    block = passes.rewritten(block, fusion.fused)
    registers = fusion.in_registers(block)
    block = passes.rewritten(block, functools.partial(scheduling.scheduled, registers=registers, cores=threads))
    block, undone = _with_commit(block, tracer)
    if must_pay and sum(sizes[buffer] for buffer in undone) * SECONDS_FOR_A_BYTE > planned_seconds / 2:
        raise Refused("it writes a large variable before a check that depends on that write")

    block = tracer.recorder.entry + block
    variables = [each for each in tracer.variables.values() if each.array is not None]
    storage = Storage(block, registers, [*tracer.feeds, *[each.buffer for each in variables]])
    entry = {each for each in tracer.recorder.entry if isinstance(each, Guard)}
    return Program(Module(block, settings.profile), storage, tracer.feeds, variables, entry, tracer.reasons, settings)


def _with_commit(block: list[Instruction], tracer: Tracer) -> tuple[list[Instruction], set[Buffer]]:
    """Locks the variables before the first write. Gives those too that must be restored if a guard fails."""
    writes = [position for position, each in enumerate(block) if passes.written_variables(each)]
    if not writes:
        return block, set()
    late = block[writes[0] :]
    if any(_waits(each) for each in walk(late)):
        raise Refused("it waits for a queue after it has written a variable")
    fallible = [at for at, each in enumerate(late) if any(isinstance(inner, Guard) for inner in walk([each]))]
    undone = {buffer for each in late[: max(fallible, default=-1) + 1] for buffer in passes.written_variables(each)}
    written = {buffer for each in late for buffer in passes.written_variables(each)}
    variables = [each for each in tracer.variables.values() if each.buffer in written]
    commit = Commit(
        sorted(variables, key=lambda each: id(each.cell)), [each.cell for each in variables if each.buffer in undone]
    )
    return [*block[: writes[0]], Pause(commit), *late], undone


def _waits(instruction: Instruction) -> bool:
    action = instruction.action if isinstance(instruction, Pause) else None
    return isinstance(action, InPython) and isinstance(action.step, Call) and action.step.rule.traits.waits
