"""The functions and methods that returned lists."""

import itertools
from collections.abc import Iterable, MappingView
from typing import Any

from stillflow.compat.python2.runtime.conversions import conversion, join


def list_range(*bounds: int) -> list[int]:
    return list(range(*bounds))


def list_zip(*iterables: Iterable[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*iterables))


def list_map(function: Any, first: Iterable[Any], *others: Iterable[Any]) -> list[Any]:
    if not others:
        return list(first if function is None else map(conversion(function), first))
    rows = itertools.zip_longest(first, *others)
    return list(rows if function is None else itertools.starmap(function, rows))


def list_filter(function: Any, iterable: Iterable[Any]) -> Any:
    kept = filter(function, iterable)
    if isinstance(iterable, str | bytes):
        return join("", kept)
    return tuple(kept) if isinstance(iterable, tuple) else list(kept)


def listed(result: Any) -> Any:
    """The result of a call of `keys`, `values` or `items`."""
    return list(result) if isinstance(result, MappingView) else result  # type: ignore[call-overload]
