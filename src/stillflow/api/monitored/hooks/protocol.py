"""`SessionRunHook` and the values that pass between it and its session."""

from __future__ import annotations

from collections import namedtuple
from typing import Any, Self


class SessionRunHook:
    """A subclass overrides the moments that it cares about."""

    def begin(self) -> None:
        """The last moment at which the graph may change."""

    def after_create_session(self, session: Any, coord: Any) -> None:
        """Comes again for each session that replaces a lost one."""

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        """May return fetches, feeds and options to add to the coming run."""
        return None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        """Is skipped when the run raises."""

    def end(self, session: Any) -> None:
        """Is skipped when the `with` block ends in an error other than the end of input."""


class SessionRunArgs(namedtuple("SessionRunArgs", "fetches feed_dict options")):
    def __new__(cls, fetches: Any, feed_dict: Any = None, options: Any = None) -> Self:
        return super().__new__(cls, fetches, feed_dict, options)


SessionRunValues = namedtuple("SessionRunValues", "results options run_metadata")


class SessionRunContext:
    def __init__(self, original_args: SessionRunArgs, session: Any) -> None:
        self.original_args = original_args
        self.session = session
        self.stop_requested = False

    def request_stop(self) -> None:
        self.stop_requested = True
