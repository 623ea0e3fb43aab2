"""The classes of libraries that can be fetched and fed."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Conversion(NamedTuple):
    fetch: Callable[[Any], tuple[list[Any], Callable[[list[Any]], Any]]]  # what to fetch, and how to join the results
    feed: Callable[[Any, Any], list[tuple[Any, Any]]] | None  # tensors and their values
    fed_tensors: Callable[[Any], list[Any]] | None


_by_class: dict[type, Conversion] = {}


def register_session_run_conversion_functions(
    tensor_type: type, fetch_function: Any, feed_function: Any = None, feed_function_for_partial_run: Any = None
) -> None:
    if any(issubclass(known, tensor_type) for known in _by_class):
        raise ValueError(f"{tensor_type} has already been registered so ignore it.")
    _by_class[tensor_type] = Conversion(fetch_function, feed_function, feed_function_for_partial_run)


def conversion_of(value: Any) -> Conversion | None:
    return next((_by_class[kind] for kind in reversed(_by_class) if isinstance(value, kind)), None)
