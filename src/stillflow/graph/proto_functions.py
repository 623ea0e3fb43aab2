"""How the objects in a collection are written into a meta graph and made again from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple


class ProtoFunctions(NamedTuple):
    proto_type: Any
    to_proto: Callable[..., Any] | None  # (item, export_scope=None); gives None for an item outside the scope
    from_proto: Callable[..., Any] | None  # (message, import_scope=None)


registered: dict[str, ProtoFunctions] = {}


def register_proto_function(
    collection_name: str,
    proto_type: Any = None,
    to_proto: Callable[..., Any] | None = None,
    from_proto: Callable[..., Any] | None = None,
) -> None:
    for name, function in (("to_proto", to_proto), ("from_proto", from_proto)):
        if function is not None and not callable(function):
            raise TypeError(f"{name} must be callable.")
    if collection_name in registered:
        raise KeyError(f"Registering two proto functions with name {collection_name!r}!")
    registered[collection_name] = ProtoFunctions(proto_type, to_proto, from_proto)


def strip_name_scope(name: str, export_scope: str | None) -> str:
    """Takes a scope off the name of a node, a tensor, a control input or a colocation group."""
    if not export_scope:
        return name
    mark, rest = _split_mark(name)
    return mark + rest.removeprefix(export_scope.rstrip("/") + "/").lstrip("/")


def prepend_name_scope(name: str, import_scope: str | None) -> str:
    if not import_scope:
        return name
    mark, rest = _split_mark(name)
    return f"{mark}{import_scope.rstrip('/')}/{rest}"


def _split_mark(name: str) -> tuple[str, str]:
    mark = next((mark for mark in ("^", "loc:@") if name.startswith(mark)), "")
    return mark, name.removeprefix(mark)
