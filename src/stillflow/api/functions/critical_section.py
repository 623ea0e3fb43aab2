"""`tf.CriticalSection`."""

from collections.abc import Callable
from typing import Any

from stillflow.api.functions.concrete import trace
from stillflow.graph import nest
from stillflow.graph.scopes import get_default_graph, init_scope, name_scope
from stillflow.ops import raw


class CriticalSection:
    def __init__(self, name: str | None = None, shared_name: str | None = None) -> None:
        with init_scope():
            self.name = get_default_graph().unique_name(name or "CriticalSection")
        self._shared_name = shared_name or self.name

    def execute(self, fn: Callable[[], Any], exclusive_resource_access: bool = True, name: str | None = None) -> Any:
        """Runs `fn` as one op, under the section's lock. `exclusive_resource_access` only asks for a check."""
        with name_scope(name, "critical_section_execute"):
            traced = trace(fn, "critical_section", {}, lambda _: ((), {}))
            function = traced.graph.finish(traced.outputs)
            function.targets = traced.targets
            types = [output.dtype for output in function.results]
            results = iter(raw.LockedCall(function.captured, Tout=types, f=function, shared_name=self._shared_name))
            if not traced.outputs:
                return get_default_graph().newest_operation()
            return nest.map_structure(
                lambda leaf: None if leaf is None else next(results), traced.structured_outputs, expand_composites=True
            )
