"""Folds constants, merges repeated work, and drops what nothing uses. It edits steps, never the graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from stillflow.graph.shapes import Shape
from stillflow.runtime.rewrites import rewrite
from stillflow.runtime.steps import Call, Repeat, Step, Value

# Larger results are cheaper to make again than to keep for the life of a plan.
_LARGEST_FOLDED = 1 << 16
_LARGEST_COMPARED = 64


class Optimizer:
    """Improves the calls of one block as they are made."""

    def __init__(self) -> None:
        self._seen: dict[Hashable, list[Value]] = {}
        self._constants: dict[Hashable, Value] = {}

    def improve(self, call: Call) -> list[Value] | None:
        """Values that make the call needless. Otherwise None, and the call may have become a cheaper one."""
        if call.rule.traits.stateful:
            return None
        folded = self._fold(call)
        if folded is not None:
            return [self._constant(array) for array in folded]
        same = rewrite(call)
        if same is not None or call.reads:
            return same
        attrs = [
            (key, _hashable(value)) for key, value in vars(call.rule).items() if key not in ("node_name", "_class")
        ]
        key = (type(call.rule), call.guard, *[use.value for use in call.inputs], *attrs)
        earlier = self._seen.get(key)
        # Waiting for a twin that follows a write would put the consumers' reads after that write.
        if earlier is None and not call.follows_write:
            self._seen[key] = call.outputs
        return earlier

    def _fold(self, call: Call) -> list[np.ndarray] | None:
        constants = [use.value.constant for use in call.inputs]
        if call.rule.traits.on == "torch" or not all(isinstance(value, np.ndarray) for value in constants):
            return None
        if constants and any((value.shape.size or 0) > _LARGEST_FOLDED for value in call.outputs):
            return None
        return call.rule.fold(constants)

    def _constant(self, array: np.ndarray) -> Value:
        value = Value(Shape(array.shape), array)
        if array.size > _LARGEST_COMPARED or array.dtype == object:
            return value
        return self._constants.setdefault((array.dtype, array.shape, array.tobytes()), value)


def _hashable(attr: Any) -> Hashable:
    return tuple(attr) if isinstance(attr, list) else id(attr) if isinstance(attr, np.ndarray) else attr


def mark_needed(steps: list[Step], results: Iterable[Value]) -> None:
    """Marks the steps that the results, or the steps that are needed anyway, take values from."""
    used = set(results)
    for step in reversed(steps):
        if isinstance(step, Repeat):
            mark_needed(step.body, [use.value for use in (step.proceed, *step.nexts)])
        step.is_needed = step.is_needed or not used.isdisjoint(step.outputs)
        if step.is_needed:
            used.update(step.values_used())
        else:
            step.reads = set()
