"""Gives a function of TensorFlow 1 the parameters that it has in 2."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def resigned(function: Function, parameters: str, **defaults: Any) -> Function:
    """`parameters` are the new ones in order, with `|` before the optional ones. `new=old` renames one.

    A default is the old one unless `defaults` has another. Those of `defaults` that are no parameters are fixed.
    """
    old = inspect.signature(function).parameters
    required, _, optional = (part.split() for part in parameters.partition("|"))
    old_names = {entry.partition("=")[0]: entry.rpartition("=")[2] for entry in required + optional}
    names = list(old_names)
    preset = {name: old[old_names[name]].default for name in names[len(required) :] if name not in defaults} | defaults
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature(
        [inspect.Parameter(name, kind, default=preset.get(name, inspect.Parameter.empty)) for name in names]
    )

    @functools.wraps(function, assigned=("__doc__",), updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        arguments = preset | signature.bind(*args, **kwargs).arguments
        return function(**{old_names.get(name, name): value for name, value in arguments.items()})

    call.__name__ = call.__qualname__ = function.__name__
    call.__signature__ = signature  # type: ignore[attr-defined]
    return call
