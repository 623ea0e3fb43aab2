"""Attributes that Python 3 dropped or changed, on objects that we cannot alter."""

import operator
import re
import sys
from collections.abc import Callable, Mapping
from types import FunctionType, MethodType
from typing import Any

from stillflow.compat.old_libraries import lookup, table
from stillflow.compat.python2.runtime import arithmetic, conversions, files, ordering, patterns
from stillflow.compat.python2.runtime.byte_strings import ByteString

_ABSENT = object()

_STRINGS = (str, bytes)
_FUNCTIONS = (FunctionType, MethodType)

# Methods that changed: the types that they belong to, and their Python 2 form.
_CHANGED: dict[str, tuple[Any, Callable[..., Any]]] = {
    "encode": (_STRINGS, conversions.encode),
    "decode": (_STRINGS, conversions.decode),
    "format": (str, conversions.format_text),
    "join": (str, conversions.join),
    "translate": (str, conversions.translate),
    "sort": (list, ordering.sort),
    "write": (files.STREAMS, files.write),
    **{name: (files.Stream, files.read_method(name)) for name in ("read", "readline", "getvalue")},
    **{name: (re.Pattern, patterns.method(name)) for name in patterns.METHODS},
}


def _view(name: str, wrap: Callable[[Any], Any]) -> Callable[[Any], Any]:
    # A subclass's own `keys` may well call `iterkeys`.
    return lambda owner: lambda: wrap(getattr(dict if _overrides(owner, name) else type(owner), name)(owner))


def _overrides(owner: Any, name: str) -> bool:
    return isinstance(owner, dict) and isinstance(getattr(type(owner), name), FunctionType)


def _message(error: BaseException) -> Any:
    return error.args[0] if len(error.args) == 1 else ""


# Attributes that are gone: the types that had them, and how to get them from their owner.
_DROPPED: dict[str, tuple[Any, Callable[[Any], Any]]] = {
    **{f"iter{name}": ((dict, Mapping), _view(name, iter)) for name in ("keys", "values", "items")},
    **{f"view{name}": ((dict, Mapping), operator.attrgetter(name)) for name in ("keys", "values", "items")},
    "has_key": ((dict, Mapping), operator.attrgetter("__contains__")),
    "next": (object, lambda owner: getattr(owner, "__next__", _ABSENT)),
    "message": (BaseException, _message),
    "im_func": (_FUNCTIONS, lambda owner: getattr(owner, "__func__", owner)),
    "im_self": (_FUNCTIONS, lambda owner: getattr(owner, "__self__", None)),
    "im_class": (MethodType, lambda owner: type(owner.__self__)),
    **{
        f"func_{name}": (_FUNCTIONS, operator.attrgetter(f"__{name}__"))
        for name in ("name", "doc", "code", "defaults", "globals", "closure", "dict")
    },
}

# Plain bytes from a library meet text through these.
_STRING_METHODS = frozenset({"split", "strip", "rstrip", "lstrip", "replace", "startswith", "endswith"})

OLD_ATTRIBUTES = frozenset({*_CHANGED, *_DROPPED, *_STRING_METHODS, "divide"})


def attribute(owner: Any, name: str) -> Any:
    if name in _STRING_METHODS:
        if type(owner) is str:
            return getattr(owner, name)
        if isinstance(owner, bytes) and type(owner) is not ByteString:
            owner = ByteString(owner)
    found = getattr(owner, name, _ABSENT)
    if changed := _CHANGED.get(name):
        # A method that a program's subclass defines stays its own.
        if isinstance(owner, changed[0]) and (type(found) is not MethodType or name == "write"):
            return MethodType(changed[1], owner)
    elif found is _ABSENT and (dropped := _DROPPED.get(name)) and isinstance(owner, dropped[0]):
        found = dropped[1](owner)
    elif name == "divide" and found is getattr(sys.modules.get("numpy"), "divide", object()):
        return arithmetic.divide_arrays
    return lookup.attribute(owner, name) if found is _ABSENT else found


def get_attribute(owner: Any, name: Any, *default: Any) -> Any:
    name = str(name) if isinstance(name, ByteString) else name
    if name not in OLD_ATTRIBUTES and name not in table.REMOVED_NAMES:
        return getattr(owner, name, *default)
    try:
        return attribute(owner, name)
    except AttributeError:
        if not default:
            raise
        return default[0]


def has_attribute(owner: Any, name: Any) -> bool:
    if name == "__iter__" and isinstance(owner, _STRINGS):  # The usual way to tell a list from a string.
        return False
    try:
        get_attribute(owner, name)
    except Exception:
        return False
    return True
