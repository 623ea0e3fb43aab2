"""Runs graph functions for kernels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stillflow.graph.errors import invalid
from stillflow.graph.functions import Function
from stillflow.runtime.plan import Plan
from stillflow.runtime.source import DEAD

if TYPE_CHECKING:
    from stillflow.runtime.state import Run


class FunctionPlan(Plan):
    """Its caller is a kernel, so the thread pools and NumPy's warnings are already set as a run needs them."""

    def __init__(self, function: Function, run: Run) -> None:
        super().__init__(function.arguments, function.results, function.targets, run, run.settings)
        self._may_be_dead = any(tensor.graph.guards.of(tensor) for tensor in function.results)
        self._name = function.name

    def __call__(self, run: Run, values: Sequence[Any]) -> list[Any]:
        try:
            results = self._function(run, *values)
        except Exception as error:
            failure = self._explain(error)
        else:
            if self._may_be_dead and any(result is DEAD for result in results):
                raise invalid(f"A result of the function {self._name} is in a branch that was not taken")
            return results
        raise failure
