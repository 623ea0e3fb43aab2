"""Reads attributes for old code: the table's where it has a row, and otherwise the object's own."""

import functools
import pkgutil
import sys
from collections.abc import Callable
from types import FrameType, ModuleType
from typing import Any

from stillflow.compat.old_libraries import table

_MISSING = object()
# For each module and name that old code has read: what the module had then, and what old code gets for it.
_module_members: dict[tuple[ModuleType, str], tuple[Any, Any]] = {}


def attribute(owner: Any, name: str) -> Any:
    if type(owner) is not ModuleType:
        read = _reader(type(owner), name)  # type: ignore[arg-type]
        return getattr(owner, name) if read is None else read(owner)
    known = _module_members.get((owner, name))
    if known is None:
        return _first_read(owner, name)
    if known[1] is not _MISSING and owner.__dict__.get(name, _MISSING) is known[0]:
        return known[1]
    return getattr(owner, name)  # There is no row, or the program has put something of its own there.


def _first_read(module: ModuleType, name: str) -> Any:
    old = _MISSING
    row = table.find(module.__name__, name) if sys.modules.get(module.__name__) is module else None
    if row is not None and (row.is_changed or name not in vars(module)):
        old = pkgutil.resolve_name(row.target)
    _module_members[module, name] = vars(module).get(name, _MISSING), old
    return getattr(module, name) if old is _MISSING else old


@functools.lru_cache(maxsize=4096)
def _reader(kind: type, name: str) -> Callable[[Any], Any] | None:
    """Binds the restored method or property of a class, unless a subclass has its own."""
    if issubclass(kind, ModuleType):
        return functools.partial(_first_read, name=name)
    for base in kind.__mro__:
        row = table.find(f"{str(base.__module__).partition('.')[0]}:{base.__name__}", name)
        if row is not None:
            member = pkgutil.resolve_name(row.target)
            return member.__get__ if row.is_changed else functools.partial(_unless_present, member, name)
        if name in vars(base):
            break
    return None


def _unless_present(member: Any, name: str, owner: Any) -> Any:
    try:
        return getattr(owner, name)
    except AttributeError:
        pass
    return member.__get__(owner)


def import_from(module_name: str, name: str) -> Any:
    module = _import(module_name, name, sys._getframe(1))
    try:
        return attribute(module, name)
    except AttributeError:
        raise ImportError(f"cannot import name {name!r} from {module_name!r}", name=module_name) from None


def import_all(module_name: str) -> None:
    caller = sys._getframe(1)
    module = _import(module_name, "*", caller)
    names = {*(getattr(module, "__all__", None) or (name for name in vars(module) if not name.startswith("_")))}
    if sys.modules.get(module_name) is module:
        names |= table.names_in(module_name)
    if module_name in ("numpy", "pylab", "matplotlib.pylab"):
        names -= table.NOT_IN_NUMPY_STAR
    for name in names:
        try:
            caller.f_locals[name] = attribute(module, name)
        except AttributeError:  # A module of the program's own has the library's name.
            continue


def _import(module_name: str, name: str, caller: FrameType) -> ModuleType:
    """Python 2 code has its own `__import__`."""
    return caller.f_builtins["__import__"](module_name, caller.f_globals, None, (name,), 0)
