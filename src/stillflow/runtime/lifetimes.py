"""When each value of a block is last used, and whose memory can be written over then."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from stillflow.runtime.steps import Call, Choice, Step, Test, Value


class Lifetimes:
    def __init__(self, steps: list[Step], kept: Collection[Value]) -> None:
        """`steps` are in order and all run. `kept` values outlive the block."""
        self._last_use: dict[Value, Step] = {}
        self._shared: set[Value] = set()  # something else may refer to their memory
        for step in steps:
            is_fresh = isinstance(step, Call) and step.rule.traits.fresh
            for value in step.values_used():
                if value in self._last_use:
                    self._last_use[value] = step
                    if not is_fresh:
                        self._shared.add(value)
            # Guards may look at a predicate at any later time.
            made = [] if isinstance(step, Test) else step.outputs[:2] if isinstance(step, Choice) else step.outputs
            for value in made:
                if value not in kept:
                    self._last_use[value] = step
                    if not is_fresh:
                        self._shared.add(value)

    def ending_at(self, step: Step) -> list[Value]:
        return [
            value for value in dict.fromkeys([*step.values_used(), *step.outputs]) if self._last_use.get(value) is step
        ]

    def spare_inputs(self, call: Call) -> list[int]:
        """The positions of the inputs that nothing will read again, not even this call in another position."""
        counts = Counter(use.value for use in call.inputs)
        ending = {value for value in counts if self._last_use.get(value) is call and counts[value] == 1} - self._shared
        return [at for at, use in enumerate(call.inputs) if use.value in ending]
