"""Gives a 0.x program's functions and classes the parameters that they had then, from `old_signatures.txt`."""

import functools
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from stillflow.compat import tree
from stillflow.graph.releases import Change

Function = Callable[..., Any]


def applies() -> bool:
    """A program that may be for 1.x keeps the functions that tell an old call by its arguments alone."""
    return not Change.MORE_PARAMETERS.may_hold


def entries() -> Iterator[tuple[str, str]]:
    """Each name below `tensorflow`, with its parameters."""
    for line in Path(__file__).with_suffix(".txt").read_text().splitlines():
        if line and not line.startswith("#"):
            names, _, parameters = line.partition(":")
            yield from ((name, parameters) for name in names.split())


@functools.cache
def by_target() -> dict[Any, tuple[str, str]]:
    """Keyed by where each is defined, so that its other homes, such as `python.ops.nn_ops`, are covered too."""
    found = {}
    for name, parameters in entries():
        home, _, last = f"tensorflow.{name}".rpartition(".")
        namespace = tree.load().find(home)
        assert namespace is not None
        found[namespace.members[last]] = f"{home}.{last}", parameters
    return found


@functools.cache
def adapted(value: Any, path: str, parameters: str) -> Any:
    if inspect.isclass(value):  # A class must stay itself, for `isinstance`.
        value.__init__ = _Initializer(value.__init__, f"self {parameters}")  # type: ignore[method-assign, assignment]
        return value
    function = _taking(parameters, value)
    function.__module__, _, function.__qualname__ = path.rpartition(".")  # Pickle looks for it there.
    return function


def _taking(parameters: str, function: Function) -> Function:
    positional, _, by_keyword = (part.split() for part in parameters.partition("|"))
    renamed = dict(name.split("=") for name in by_keyword if "=" in name)
    moved = [name.rpartition("=")[2] for name in by_keyword]
    kept = len(positional)

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if renamed:
            kwargs = {renamed.get(name, name): value for name, value in kwargs.items()}
        if kept < len(args) <= kept + len(moved):
            return function(*args[:kept], **dict(zip(moved, args[kept:])), **kwargs)
        return function(*args, **kwargs)

    names = [name.partition("=")[0] for name in positional + by_keyword]
    call.__signature__ = _signature(names, function)  # type: ignore[attr-defined]
    return call


def _signature(names: list[str], function: Function) -> inspect.Signature:
    """The old parameters with today's defaults, and then those that came later, which work as keywords."""
    today = dict(inspect.signature(function).parameters)
    parameters: list[inspect.Parameter] = []
    for name in names:
        default = today.pop(name).default if name in today else inspect.Parameter.empty
        if default is inspect.Parameter.empty and parameters and parameters[-1].default is not default:
            default = None
        parameters.append(inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default))
    later = [each.replace(kind=each.KEYWORD_ONLY) for each in today.values() if each.default is not each.empty]
    return inspect.Signature(parameters + later)


class _Initializer:
    """A class's `__init__`, old or new as the release is."""

    def __init__(self, new: Function, parameters: str) -> None:
        self._new, self._old = new, _taking(parameters, new)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return (self._old if applies() else self._new).__get__(instance, owner)
