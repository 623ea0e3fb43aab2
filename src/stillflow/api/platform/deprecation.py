"""Decorators that log a warning when something deprecated is used."""

import contextlib
import functools
import inspect
import re
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.api.platform import logs
from stillflow.graph.stacks import pushed

Function = Callable[..., Any]

_silenced = [False]


@contextlib.contextmanager
def silence() -> Iterator[None]:
    with pushed(_silenced, True):
        yield


def _warning_about(
    date: str | None, instructions: str, warn_once: bool, uses: Callable[[dict[str, Any]], list[str]]
) -> Callable[[Function], Function]:
    """`uses` words what is deprecated about a call, from its arguments by name."""
    if date is not None and not re.match(r"20\d\d-[01]\d-[0123]\d", date):
        raise ValueError("Date must be YYYY-MM-DD.")
    if not instructions:
        raise ValueError("Don't deprecate things without conversion instructions!")
    when = "in a future version" if date is None else f"after {date}"

    def decorate(function: Function) -> Function:
        if inspect.isclass(function):
            function.__init__ = decorate(function.__init__)  # type: ignore[method-assign]
            return function
        signature, warned = inspect.signature(function), set()

        @functools.wraps(function)
        def warn_and_call(*args: Any, **kwargs: Any) -> Any:
            for use in [] if _silenced[-1] else uses(signature.bind(*args, **kwargs).arguments | kwargs):
                if not (warn_once and use in warned):
                    warned.add(use)
                    subject = f"{function.__qualname__} (from {function.__module__}){use}"
                    text = "%s is deprecated and will be removed %s.\nInstructions for updating:\n%s"
                    logs.warning(text, subject, when, instructions)
            return function(*args, **kwargs)

        return warn_and_call

    return decorate


def deprecated(date: str | None, instructions: str, warn_once: bool = True) -> Callable[[Function], Function]:
    return _warning_about(date, instructions, warn_once, lambda arguments: [""])


def deprecated_args(
    date: str | None, instructions: str, *deprecated_arg_names_or_tuples: Any, warn_once: bool = True
) -> Callable[[Function], Function]:
    """A name may come in a pair with the one value that is still fine."""
    if not deprecated_arg_names_or_tuples:
        raise ValueError("Specify which argument is deprecated.")
    pairs = [each if isinstance(each, tuple) else (each, object()) for each in deprecated_arg_names_or_tuples]
    fine: dict[str, Any] = dict(pairs)

    def uses(arguments: dict[str, Any]) -> list[str]:
        return [f" with {name}" for name in fine if name in arguments and not _same(arguments[name], fine[name])]

    return _warning_about(date, instructions, warn_once, uses)


def deprecated_arg_values(
    date: str | None, instructions: str, warn_once: bool = True, **deprecated_kwargs: Any
) -> Callable[[Function], Function]:
    if not deprecated_kwargs:
        raise ValueError("Specify which argument values are deprecated.")

    def uses(arguments: dict[str, Any]) -> list[str]:
        given = {name: value for name, value in deprecated_kwargs.items() if name in arguments}
        return [f" with {name}={value}" for name, value in given.items() if _same(arguments[name], value)]

    return _warning_about(date, instructions, warn_once, uses)


def experimental(func: Function) -> Function:
    @functools.wraps(func)
    def call(*args: Any, **kwargs: Any) -> Any:
        logs.warning("%s (from %s) is experimental, and may change at any time.", func.__name__, func.__module__)
        return func(*args, **kwargs)

    return call


def _same(first: Any, second: Any) -> bool:
    return first is second or (type(first) is type(second) and (first == second) is True)
