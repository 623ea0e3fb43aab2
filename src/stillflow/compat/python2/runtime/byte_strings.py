"""Python 2's `str` is both text and bytes. Here it is a `str` where it is surely text, and a `ByteString` elsewhere.

The two meet through UTF-8, with `surrogateescape` so that no byte is lost.
"""

import functools
import operator
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

# Methods of libraries that returned `str` in Python 2, and return `bytes` now.
BYTE_SOURCES = frozenset(
    {"run", "eval", "read", "readline", "readlines", "recv", "communicate", "check_output", "getvalue", "digest"}
    | {"tostring", "tobytes", "SerializeToString", "as_bytes"}
)


def to_text(value: Any) -> Any:
    return str(value, "utf-8", "surrogateescape") if isinstance(value, bytes) else value


def to_bytes(value: Any) -> Any:
    return value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value


class ByteString(bytes):
    """Bytes to libraries. To Python 2 code, a string of characters that equals, and mixes with, text."""

    __slots__ = ()

    def __str__(self) -> str:
        return str(to_text(self))

    def __repr__(self) -> str:
        return bytes.__repr__(self)[1:]

    def __format__(self, specification: str) -> str:
        return format(str(self), specification)

    def __hash__(self) -> int:
        return hash(to_text(self))

    def __getitem__(self, index: Any) -> Any:
        part = bytes.__getitem__(self, index)
        return _CHARACTERS[part] if isinstance(part, int) else ByteString(part)

    def __iter__(self) -> Iterator[Any]:
        return map(_CHARACTERS.__getitem__, bytes.__iter__(self))

    def __add__(self, other: Any) -> Any:
        return ByteString(bytes.__add__(self, to_bytes(other))) if isinstance(other, str | bytes) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return ByteString(bytes.__add__(to_bytes(other), self)) if isinstance(other, str | bytes) else NotImplemented

    def __mod__(self, values: Any) -> Any:
        return ByteString(to_bytes(str(self) % values))

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        """Pickles hold plain bytes, so that they open without stillflow."""
        return bytes, (bytes(memoryview(self)),)

    def __deepcopy__(self, memo: Any = None) -> "ByteString":
        return self

    __copy__ = __deepcopy__

    def format(self, *values: Any, **named: Any) -> "ByteString":
        return ByteString(to_bytes(str(self).format(*values, **named)))

    def join(self, parts: Iterable[Any]) -> "ByteString":
        return ByteString(bytes.join(self, map(to_bytes, parts)))


def _taking_text(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(self: ByteString, *arguments: Any) -> Any:
        given = [tuple(map(to_bytes, each)) if type(each) is tuple else to_bytes(each) for each in arguments]
        result = method(self, *given)
        return type(result)(map(ByteString, result)) if isinstance(result, list | tuple) else adopt(result)

    return call


def _comparison(method: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda self, other: method(self, to_bytes(other))


_METHODS = """__contains__ __mul__ __rmul__ capitalize center count endswith expandtabs find index ljust lower lstrip
    partition replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip swapcase title
    translate upper zfill"""
for _name in _METHODS.split():
    setattr(ByteString, _name, _taking_text(getattr(bytes, _name)))
for _name in ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"):
    setattr(ByteString, _name, _comparison(getattr(bytes, _name)))

_CHARACTERS = [ByteString([code]) for code in range(256)]


def adopt(value: Any) -> Any:
    return ByteString(value) if type(value) is bytes else value


def adopt_all(value: Any) -> Any:
    """Adopts the bytes in a result of nested lists, tuples, dicts and arrays, in place where that is possible."""
    return ByteString(value) if type(value) is bytes else _adopt_within(value, 6, set())


_FLAT = frozenset({int, float, str, bool, type(None), ByteString})


def _adopt_within(value: Any, depth: int, seen: set[int]) -> Any:
    kind = type(value)
    if kind in _FLAT or not depth:
        return value
    if kind is bytes:
        return ByteString(value)
    if kind is tuple:
        items = _adopted_items(value, depth, seen)
        return value if items is None else tuple(items)
    if id(value) in seen:
        return value
    if kind is list:
        seen.add(id(value))
        if items := _adopted_items(value, depth, seen):
            value[:] = items
    elif isinstance(value, dict):
        seen.add(id(value))
        keys, values = _adopted_items(value, depth, seen), _adopted_items(value.values(), depth, seen)
        if keys or values:
            pairs = list(zip(keys or value, values or value.values()))
            value.clear()
            for key, item in pairs:
                value[key] = item
    elif array_kind(value) == "O" and value.flags.writeable:
        for position, item in enumerate(value.flat):
            if type(item) is bytes:
                value.flat[position] = ByteString(item)
    return value


def _adopted_items(items: Iterable[Any], depth: int, seen: set[int]) -> list[Any] | None:
    """None if every item stays as it is."""
    if _FLAT.issuperset(map(type, items)):
        return None
    adopted = [_adopt_within(item, depth - 1, seen) for item in items]
    return None if all(map(operator.is_, items, adopted)) else adopted


def array_kind(value: Any) -> str | None:
    numpy = sys.modules.get("numpy")
    return value.dtype.kind if numpy and isinstance(value, numpy.ndarray) else None


def comparable_to_text(value: Any) -> Any:
    if type(value) in _FLAT:
        return value
    if isinstance(value, bytes):
        return ByteString(value)
    if array_kind(value) == "S":
        return sys.modules["numpy"].char.decode(value, "utf-8", "surrogateescape")
    return value


def on_bytes(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of bytes, as one of Python 2 strings."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        return adopt_all(function(*map(to_bytes, arguments), **options))

    return call


def on_text(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of text, as one of Python 2 strings."""

    @functools.wraps(function)
    def call(*arguments: Any, **options: Any) -> Any:
        return function(*map(to_text, arguments), **options)

    return call
