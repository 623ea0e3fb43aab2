"""`tf.GradientTape`. The graph is the record, so a tape only notes when it was open and what it watched."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from stillflow.api.gradients import jacobians
from stillflow.api.gradients.backprop import UnconnectedGradients, backpropagate, carries_gradient
from stillflow.api.gradients.overrides import all_trainable
from stillflow.api.variables.variable import Variable
from stillflow.graph import nest
from stillflow.graph.conversion import convert, convert_to_tensor, is_tensor
from stillflow.graph.functions import FunctionGraph
from stillflow.graph.graph import Graph
from stillflow.graph.guards import SWITCHES
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import Operation, Tensor


class GradientTape:
    """Time is the number of ops in the graph."""

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent, self._watch_accessed_variables = persistent, watch_accessed_variables
        self._graph: Graph = get_default_graph()
        self._opened_at: int | None = None
        self._forget()

    def _forget(self) -> None:
        self._spans: list[tuple[int, int]] = []
        self._watched: dict[Tensor, int] = {}  # each since when
        self._variables: dict[Variable, None] = {}
        self._is_spent = False

    def __enter__(self) -> GradientTape:
        if self._opened_at is not None:
            raise ValueError("Tape is already recording.")
        if self._is_spent:
            self._forget()
        self._graph = get_default_graph()
        self._opened_at = self._graph.version
        return self

    def __exit__(self, *exception: object) -> None:
        if self._opened_at is not None:
            self._spans.append((self._opened_at, self._graph.version))
            self._opened_at = None

    def watch(self, tensor: Any) -> None:
        for item in nest.flatten(tensor):
            if not is_tensor(item):
                raise ValueError(f"Passed in object of type {type(item)}, expected tf.Tensor")
            if isinstance(item, Variable):
                self._variables[item] = None
            since = 0 if isinstance(item, Variable) and not item._is_resource else self._graph.version
            self._watched.setdefault(convert(item, as_ref=True), since)

    @contextmanager
    def stop_recording(self) -> Iterator[None]:
        if self._opened_at is None:
            raise RuntimeError("Trying to stop recording a tape which is not recording.")
        self.__exit__()
        try:
            yield
        finally:
            self._opened_at = self._graph.version

    def reset(self) -> None:
        self._forget()
        if self._opened_at is not None:
            self._opened_at = self._graph.version

    def watched_variables(self) -> tuple[Variable, ...]:
        used = {_unswitched(tensor) for op in self._recorded() for tensor in op.inputs}
        accessed = [variable for handle, variable in self._watched_on_access().items() if handle in used]
        return tuple(sorted({*accessed, *self._variables}, key=lambda variable: variable._ref().op._id))

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
    ) -> Any:
        ys = [convert_to_tensor(y) for y in nest.flatten(target)]
        seeds = None if output_gradients is None else nest.flatten(output_gradients)
        differentiate = self._differentiator("gradient")
        return nest.pack_sequence_as(sources, differentiate(ys, nest.flatten(sources), seeds, unconnected_gradients))

    def jacobian(
        self,
        target: Any,
        sources: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        differentiate = self._differentiator("jacobian")
        return jacobians.of_whole(
            target, sources, lambda y, xs, seed: differentiate([y], xs, [seed], unconnected_gradients)
        )

    def batch_jacobian(
        self,
        target: Any,
        source: Any,
        unconnected_gradients: Any = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        differentiate = self._differentiator("batch_jacobian")
        return jacobians.of_each_row(
            target, source, lambda y, xs, seed: differentiate([y], xs, [seed], unconnected_gradients)
        )

    def _differentiator(self, method: str) -> Callable[..., list[Any]]:
        if self._is_spent:
            raise RuntimeError(f"GradientTape.{method} can only be called once on non-persistent tapes.")
        since, taped = self._follow_watched()
        if not self._persistent:
            self.__exit__()
            self._is_spent = True

        def is_taped(op: Operation, tensor: Tensor) -> bool:
            # A branch's switches are shared by all its ops, whenever they were made.
            return op.type in SWITCHES or (op in taped and since.get(_unswitched(tensor), math.inf) < op._id)

        def differentiate(ys: list[Tensor], xs: list[Any], seeds: Any, unconnected: Any) -> list[Any]:
            return backpropagate(ys, xs, seeds, unconnected_gradients=unconnected, follows=is_taped)

        return differentiate

    def _recorded(self) -> list[Operation]:
        ops = self._graph.get_operations()
        spans = self._spans if self._opened_at is None else [*self._spans, (self._opened_at, len(ops))]
        return [op for start, stop in spans for op in ops[start:stop]]

    def _watched_on_access(self) -> dict[Tensor, Variable]:
        """Trainable resource variables, by what stands for their handles in the tape's graph."""
        variables = all_trainable(self._graph) if self._watch_accessed_variables else []
        found = {_as_seen_in(self._graph, each.handle): each for each in variables if each._is_resource}
        return {handle: variable for handle, variable in found.items() if handle is not None}

    def _follow_watched(self) -> tuple[dict[Tensor, int], set[Operation]]:
        """Since when each tensor is watched or follows from one that is, and the recorded ops that use these."""
        since = self._watched | dict.fromkeys(self._watched_on_access(), 0)
        taped: set[Operation] = set()
        recorded = self._recorded()
        has_loops = any(op.type == "LoopVariable" for op in recorded)
        while True:
            count = len(taped)
            for op in recorded:
                if op not in taped and any(since.get(_unswitched(x), math.inf) < op._id for x in op.inputs):
                    taped.add(op)
                    since.update((output, 0) for output in op.outputs if carries_gradient(output))
            if len(taped) == count or not has_loops:
                return since, taped


def _unswitched(tensor: Tensor) -> Tensor:
    while tensor.op.type in SWITCHES:
        tensor = tensor.op.inputs[0]
    return tensor


def _as_seen_in(graph: Graph, tensor: Tensor) -> Tensor | None:
    if not isinstance(graph, FunctionGraph):
        return tensor
    outer = _as_seen_in(graph.outer_graph, tensor)
    return None if outer is None else graph.captures.get(outer)
