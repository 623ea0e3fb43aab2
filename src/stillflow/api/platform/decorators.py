"""Decorators that remember what they wrap, so that `inspection` can see through them."""

import contextlib
import functools
import inspect
import types
from collections.abc import Callable, Iterator
from typing import Any

_COPIED = ("__name__", "__qualname__", "__module__")


class TFDecorator:
    """Stands for `target`, and calls it unless a subclass does otherwise."""

    def __init__(
        self, decorator_name: str, target: Any, decorator_doc: str | None = "", decorator_argspec: Any = None
    ) -> None:
        self.decorator_name, self.decorated_target = decorator_name, target
        self.decorator_doc, self.decorator_argspec = decorator_doc, decorator_argspec
        vars(self).update((name, getattr(target, name)) for name in _COPIED[:2] if hasattr(target, name))
        self.__doc__ = decorator_doc or getattr(target, "__doc__", None) or ""

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.decorated_target(*args, **kwargs)


def make_decorator(
    target: Any,
    decorator_func: Any,
    decorator_name: str | None = None,
    decorator_doc: str | None = "",
    decorator_argspec: Any = None,
) -> Any:
    """Gives `decorator_func` the identity of `target`, and returns it."""
    name = decorator_name or inspect.stack(0)[1].function
    record = TFDecorator(name, target, decorator_doc, decorator_argspec)
    functools.update_wrapper(decorator_func, target, assigned=_COPIED, updated=())
    for key, value in getattr(target, "__dict__", {}).items():
        vars(decorator_func).setdefault(key, value)
    decorator_func._tf_decorator, decorator_func.__doc__ = record, record.__doc__
    return decorator_func


def unwrap(maybe_tf_decorator: Any) -> tuple[list[TFDecorator], Any]:
    """The decorators from the outside in, and what is under them all."""
    layers, inner = [], maybe_tf_decorator
    while isinstance(layer := inner if isinstance(inner, TFDecorator) else _record_of(inner), TFDecorator):
        layers.append(layer)
        inner = layer.decorated_target
    return layers, inner


def _record_of(function: Any) -> Any:
    return getattr(function, "_tf_decorator", None)


def contextmanager(target: Callable[..., Iterator[Any]]) -> Any:
    return make_decorator(target, contextlib.contextmanager(target), "contextmanager")
