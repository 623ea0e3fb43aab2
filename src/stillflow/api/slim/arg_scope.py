"""Default arguments for the functions called inside a `with` block."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.graph.stacks import pushed

Defaults = dict[str, dict[str, Any]]

_open: list[Defaults] = [{}]
_decorated: dict[str, Callable[..., Any]] = {}


def current_arg_scope() -> Defaults:
    return _open[-1]


def arg_scope_func_key(op: Any) -> str:
    return getattr(op, "_key_op", str(op))


def has_arg_scope(func: Any) -> bool:
    return arg_scope_func_key(func) in _decorated


def arg_scoped_arguments(func: Any) -> tuple[str, ...]:
    """The parameters that have defaults."""
    parameters = inspect.signature(_decorated[arg_scope_func_key(func)]).parameters.values()
    return tuple(each.name for each in parameters if each.default is not each.empty)


@contextlib.contextmanager
def arg_scope(list_ops_or_scope: Any, **kwargs: Any) -> Iterator[Defaults]:
    """Adds defaults for a list of functions, or replaces all defaults with those of an earlier scope."""
    if isinstance(list_ops_or_scope, dict):
        if kwargs:
            raise ValueError("When attempting to re-use a scope by supplying a dictionary, kwargs must be empty.")
        defaults = dict(list_ops_or_scope)
    elif isinstance(list_ops_or_scope, list | tuple):
        defaults = dict(current_arg_scope())
        for op in list_ops_or_scope:
            if not has_arg_scope(op):
                raise ValueError(f"{getattr(op, '__name__', op)} is not decorated with @add_arg_scope")
            key = arg_scope_func_key(op)
            defaults[key] = defaults.get(key, {}) | kwargs
    else:
        raise TypeError("list_ops_or_scope must either be a list/tuple or reused scope (i.e. dict)")
    with pushed(_open, defaults):
        yield defaults


def add_arg_scope(func: Callable[..., Any]) -> Callable[..., Any]:
    key = arg_scope_func_key(func)
    _decorated[key] = func

    @functools.wraps(func)
    def with_defaults(*args: Any, **kwargs: Any) -> Any:
        return func(*args, **current_arg_scope().get(key, {}) | kwargs)

    with_defaults._key_op = key  # type: ignore[attr-defined]
    return with_defaults
