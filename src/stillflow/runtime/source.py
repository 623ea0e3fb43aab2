"""Writes ordered steps as one Python function.

The source holds only names that are made here. All that comes from the program is in the function's globals.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from stillflow.graph.errors import invalid
from stillflow.graph.guards import Guard
from stillflow.graph.operation import Operation
from stillflow.runtime import profiling
from stillflow.runtime.dispatch import LARGE, Dispatch, dispatch, makes_scalar
from stillflow.runtime.lifetimes import Lifetimes
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Call, Choice, Read, Repeat, Step, Test, Use, Value

FILENAME = "<stillflow plan>"
DEAD = object()  # the result for a tensor whose branch was not taken


class Monitor(Protocol):
    """Sees each step of a run."""

    def call(self, call: Call, function: Callable[..., Any], *arguments: Any) -> Any:
        """Returns what the function does, which is a sequence if the op's signature says so."""

    def finished(self, step: Step, outputs: list[Any]) -> None:
        """After each step that is not a call."""

    def turn(self, loop: Repeat, variables: list[Any]) -> None:
        """Before each run of a loop's body."""


def _test(predicate: Any) -> bool:
    if predicate.ndim:
        raise invalid(f"The predicate must be a scalar, but it has shape {list(predicate.shape)}")
    return bool(predicate)


def _dead_loop_value() -> None:
    raise invalid("A loop's predicate or next value lies in a branch that was not taken")


class Source:
    """`function(run, *parameters)` returns a list with a value for each result.

    If it is `monitored`, it takes a `Monitor` after the run.
    """

    def __init__(
        self,
        steps: list[Step],
        parameters: Sequence[Value],
        results: Sequence[Use],
        settings: Settings,
        monitored: bool = False,
    ) -> None:
        self._settings, self._monitored = settings, monitored
        self._globals: dict[str, Any] = {"test": _test, "dead_loop_value": _dead_loop_value, "DEAD": DEAD}
        self._names: dict[Value, str] = {}
        self._predicates: set[str] = set()
        self._lines = ["", ""]
        self.node_of_line: list[Operation | None] = [None] * 3
        self._globals["node_of_line"] = self.node_of_line
        self._depth = 1
        self._node: Operation | None = None
        self._receive(parameters)
        self._block(steps, Lifetimes(steps, {use.value for use in results}))
        self._node = None
        values = [f"{self._read(use)} if {self._holds(use.guard)} else DEAD" for use in results]
        self._line(f"return [{', '.join(values)}]")
        self._lines[0] = f"def plan({', '.join(['run', *['monitor'] * monitored, *map(self._name, parameters)])}):"
        # A predicate in a branch that is not taken is never computed, but a guard may still look at it.
        self._lines[1] = " " + " = ".join([*sorted(self._predicates - set(map(self._name, parameters))), "False"])
        exec(compile("\n".join(self._lines), FILENAME, "exec"), self._globals)
        self.function: Callable[..., list[Any]] = self._globals.pop("plan")

    def _receive(self, values: Sequence[Value]) -> None:
        """Where a plan for a GPU moves its parameters."""

    def _line(self, text: str) -> None:
        self._lines.append(" " * self._depth + text)
        self.node_of_line.append(self._node)

    def _global(self, item: Any) -> str:
        name = f"g{len(self._globals)}"
        self._globals[name] = item
        return name

    def _name(self, value: Value) -> str:
        if value not in self._names:
            self._names[value] = self._global(value.constant) if value.is_constant else f"v{len(self._names)}"
        return self._names[value]

    def _read(self, use: Use) -> str:
        return f"{self._name(use.value)}.value" if use.is_alias else self._name(use.value)

    def _holds(self, guard: Guard) -> str:
        conditions = sorted(guard, key=lambda condition: (condition[0].number, condition[1]))
        self._predicates.update(self._name(value) for value, _ in conditions if not value.is_constant)
        return " and ".join(("" if wanted else "not ") + self._name(value) for value, wanted in conditions) or "True"

    def _block(self, steps: list[Step], lifetimes: Lifetimes) -> None:
        """Writes the steps, with one `if` for each stretch that shares a guard, and frees values as they end."""
        for guard, stretch in itertools.groupby(steps, key=lambda step: step.guard):
            from_outside = []  # These must also be freed when the branch is not taken.
            if guard:
                self._line(f"if {self._holds(guard)}:")
                self._depth += 1
            for step in stretch:
                self._node = step.node
                self._step(step, lifetimes)
                ended = lifetimes.ending_at(step)
                self._free(ended)
                if guard:
                    from_outside += [value for value in ended if value.maker and value.maker.guard != guard]
            if guard:
                self._depth -= 1
                self._free(from_outside)

    def _free(self, values: list[Value]) -> None:
        if values:
            self._line(" = ".join([*map(self._name, values), "None"]))

    def _step(self, step: Step, lifetimes: Lifetimes) -> None:
        outputs = [self._name(value) for value in step.outputs]
        if isinstance(step, Call):
            self._call(step, outputs, lifetimes)
        elif isinstance(step, Read):
            self._line(f"{outputs[0]} = {self._read(step.inputs[0])}")
        elif isinstance(step, Test):
            self._line(f"{outputs[0]} = test({self._read(step.inputs[0])})")
        elif isinstance(step, Choice):
            for index, use in enumerate(step.inputs):
                chosen = f"{', '.join(outputs)} = {self._read(use)}, {self._global(np.int32(index))}, True"
                self._line(f"{'elif' if index else 'if'} {self._holds(use.guard - step.guard)}: {chosen}")
            self._line(f"else: {outputs[2]} = False")
        elif isinstance(step, Repeat):
            self._repeat(step, ", ".join(outputs))
        if self._monitored and not isinstance(step, Call):
            condition = f"if {outputs[2]}: " if isinstance(step, Choice) else ""
            self._line(f"{condition}monitor.finished({self._global(step)}, [{', '.join(outputs)}])")

    def _call(self, call: Call, outputs: list[str], lifetimes: Lifetimes) -> None:
        rule = call.rule
        static = rule.traits.static.split()
        arguments = ["run"] * rule.traits.context
        for argument, uses in zip(rule.signature.inputs, rule.group_inputs(call.inputs)):
            text = self._as_python if argument.name in static else functools.partial(self._argument, call)
            arguments.append(f"[{', '.join(map(text, uses))}]" if argument.is_list else text(uses))
        chosen = self._dispatch(call, lifetimes)
        function = self._global(chosen.function)
        if chosen.for_large is not None:
            small = " and ".join(f"{self._read(call.inputs[position])}.size < {LARGE}" for position in chosen.sized)
            function = f"({function} if {small} else {self._global(chosen.for_large)})"
        targets = (
            f"[{', '.join(outputs)}] = " if rule.signature.returns_sequence else "".join(f"{o} = " for o in outputs)
        )
        locked = rule.traits.reads_rows and call.inputs[0].value.cell is not None
        lock = f"with {self._name(call.inputs[0].value)}.lock: " if locked else ""
        if self._monitored:
            function, arguments = "monitor.call", [self._global(call), function, *arguments]
        self._line(f"{lock}{targets}{function}({', '.join(arguments)})")

    def _dispatch(self, call: Call, lifetimes: Lifetimes) -> Dispatch:
        chosen = dispatch(call, self._settings, lifetimes)
        if not self._settings.profile:
            return chosen
        for_large = None if chosen.for_large is None else profiling.timed(call, chosen.for_large)
        return chosen._replace(function=profiling.timed(call, chosen.function), for_large=for_large)

    def _argument(self, call: Call, use: Use) -> str:
        return self._as_scalar(use) if makes_scalar(call) else self._read(use)

    def _as_scalar(self, use: Use) -> str:
        constant = use.value.constant
        is_number = isinstance(constant, np.ndarray) and not constant.ndim and constant.dtype.kind in "fi"
        return self._global(constant[()]) if is_number else self._read(use)

    def _as_python(self, use: Use) -> str:
        if isinstance(use.value.constant, np.ndarray):
            return self._global(use.value.constant.tolist())
        return f"{self._read(use)}.tolist()"

    def _repeat(self, loop: Repeat, variables: str) -> None:
        self._line(f"{variables} = {', '.join(map(self._as_scalar, loop.inputs))}")
        self._line("while True:")
        self._depth += 1
        self._line("run.check()")
        lifetimes = Lifetimes(loop.head + loop.body, {use.value for use in loop.nexts})
        self._block(loop.head, lifetimes)
        self._require_live([loop.proceed])
        self._line(f"if not {self._read(loop.proceed)}: break")
        if self._monitored:
            self._line(f"monitor.turn({self._global(loop)}, [{variables}])")
        self._block(loop.body, lifetimes)
        self._node = loop.node
        self._require_live(loop.nexts)
        self._line(f"{variables} = {', '.join(map(self._read, loop.nexts))}")
        made_inside = set(loop.head + loop.body)
        self._free(list(dict.fromkeys(use.value for use in loop.nexts if use.value.maker in made_inside)))
        self._depth -= 1

    def _require_live(self, uses: list[Use]) -> None:
        for guard in dict.fromkeys(use.guard for use in uses if use.guard):
            self._line(f"if not ({self._holds(guard)}): dead_loop_value()")
