"""Makes Python 3 honour the special names of a Python 2 class."""

import operator
import types
from collections.abc import Callable
from typing import Any

from stillflow.compat.python2.runtime.byte_strings import to_text

OLD_METHODS = frozenset({"next", "__nonzero__", "__cmp__", "__eq__", "__str__", "__repr__", "__getslice__"})

_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")


def build_with_metaclass(name: str, bases: tuple[type, ...], namespace: dict[str, Any]) -> Any:
    """`__metaclass__` is known only once the body has run."""
    metaclass = namespace.get("__metaclass__", type)
    return types.new_class(name, bases, {"metaclass": metaclass}, lambda body: body.update(namespace))


def with_old_methods(defines_hash: bool) -> Callable[[Any], Any]:
    def complete(cls: Any) -> Any:
        if isinstance(cls, type):
            for name, method in _new_methods(cls).items():
                setattr(cls, name, method)
            if not defines_hash and vars(cls).get("__hash__", True) is None:
                del cls.__hash__  # Python 3 put it there on seeing `__eq__`.
        return cls

    return complete


def _new_methods(cls: type) -> dict[str, Any]:
    own = vars(cls)
    methods: dict[str, Any] = {}
    if callable(own.get("next")) and "__next__" not in own:
        methods["__next__"] = own["next"]
    if "__nonzero__" in own and "__bool__" not in own:
        methods["__bool__"] = lambda self: bool(own["__nonzero__"](self))
    if "__cmp__" in own:
        for name in _COMPARISONS:
            if getattr(cls, name) is getattr(object, name):
                methods[name] = _through_cmp(getattr(operator, name))
    if "__getslice__" in own:
        methods["__getitem__"] = _through_getslice(getattr(cls, "__getitem__", None))
    for name in ("__str__", "__repr__"):
        if isinstance(own.get(name), types.FunctionType):
            methods[name] = _returning_text(own[name])
    return methods


def _through_cmp(test: Callable[[Any, int], Any]) -> Callable[[Any, Any], Any]:
    def compare(self: Any, other: Any) -> Any:
        order = self.__cmp__(other)
        return order if order is NotImplemented else test(order, 0)

    return compare


def _through_getslice(get_item: Any) -> Callable[[Any, Any], Any]:
    def get(self: Any, index: Any) -> Any:
        if isinstance(index, slice) and index.step is None:
            bounds = index.start or 0, 2**63 - 1 if index.stop is None else index.stop
            if all(isinstance(bound, int) for bound in bounds):
                return self.__getslice__(*(bound + len(self) if bound < 0 else bound for bound in bounds))
        if get_item is None:
            raise TypeError(f"{type(self).__name__!r} object does not support indexing")
        return get_item(self, index)

    return get


def _returning_text(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments, **options: to_text(method(*arguments, **options))
