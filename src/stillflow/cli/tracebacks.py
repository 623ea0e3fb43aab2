"""Leaves stillflow's own frames out of the tracebacks of uncaught exceptions."""

import itertools
import os
import sys
import threading
from types import TracebackType

FULL_VARIABLE = "STILLFLOW_FULL_TRACEBACK"

# Frames of these modules are hidden when they adjoin ours.
_GO_BETWEENS = ("contextlib", "runpy", "importlib", "importlib._bootstrap", "importlib._bootstrap_external")


def install() -> None:
    if os.environ.get(FULL_VARIABLE, "") not in ("", "0"):
        return
    show, show_in_thread = sys.excepthook, threading.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        _trim(error)
        show(kind, error, _without_our_frames(traceback))

    def thread_hook(event: threading.ExceptHookArgs) -> None:
        _trim(event.exc_value)
        traceback = _without_our_frames(event.exc_traceback)
        show_in_thread(threading.ExceptHookArgs((event.exc_type, event.exc_value, traceback, event.thread)))

    sys.excepthook, threading.excepthook = hook, thread_hook


def _trim(first: BaseException | None) -> None:
    """Shortens the traceback of an exception and of all that are shown with it."""
    pending, seen = [first], set()
    while pending:
        error = pending.pop()
        if error is None or id(error) in seen:
            continue
        seen.add(id(error))
        error.with_traceback(_without_our_frames(error.__traceback__))
        pending += [error.__cause__, error.__context__]
        if isinstance(error, BaseExceptionGroup):
            pending += error.exceptions


def _without_our_frames(traceback: TracebackType | None) -> TracebackType | None:
    entries: list[TracebackType] = []
    while traceback is not None:
        if _module(traceback) == "stillflow.cli.main":
            entries.clear()  # Whatever came before started the command.
        entries.append(traceback)
        traceback = traceback.tb_next
    kept: list[TracebackType] = []
    for _, group in itertools.groupby(entries, lambda entry: _is_ours(entry) or _module(entry) in _GO_BETWEENS):
        stretch = list(group)
        if not any(map(_is_ours, stretch)):
            kept += stretch
    for entry in reversed(kept):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback


def _module(entry: TracebackType) -> str:
    return str(entry.tb_frame.f_globals.get("__name__"))


def _is_ours(entry: TracebackType) -> bool:
    return _module(entry).partition(".")[0] == "stillflow"
