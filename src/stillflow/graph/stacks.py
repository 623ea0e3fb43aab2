"""Each thread's default graph and default session."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Defaults(threading.local):
    def __init__(self) -> None:
        self.graphs: list[Any] = []
        self.sessions: list[Any] = []


defaults = _Defaults()


@contextmanager
def pushed(stack: list[Any], item: Any) -> Iterator[Any]:
    """Keeps an item on a stack. It may leave out of turn, as an `InteractiveSession` does."""
    stack.append(item)
    try:
        yield item
    finally:
        for index in reversed(range(len(stack))):
            if stack[index] is item:
                del stack[index]
                break


def get_default_session() -> Any:
    return defaults.sessions[-1] if defaults.sessions else None


def session_for(graph: Any, session: Any, action: str) -> Any:
    """The given session or the default one, which must run this graph."""
    if session is None:
        session = get_default_session()
    if session is None:
        raise ValueError(
            f"Cannot {action}: No default session is registered. Use `with sess.as_default()` or pass `session=`."
        )
    if session.graph is not graph:
        raise ValueError(f"Cannot {action} in this session: its graph is different from the session's graph.")
    return session
