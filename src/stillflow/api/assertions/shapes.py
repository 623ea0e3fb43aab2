"""Assertions about ranks and sizes."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

from stillflow.api.assertions.types import assert_type, noted
from stillflow.api.assertions.values import Assert, Data
from stillflow.api.control_flow.ordering import group
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Operation, Tensor, raw


def assert_rank(
    x: Any,
    rank: Any,
    data: Data = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    with name_scope(name, "assert_rank", [x, rank]):
        return _check_rank(x, "rank", [rank], data, summarize, message)


def assert_rank_at_least(
    x: Any,
    rank: Any,
    data: Data = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    with name_scope(name, "assert_rank_at_least", [x, rank]):
        return _check_rank(x, "rank at least", [rank], data, summarize, message, or_more=True)


def assert_rank_in(
    x: Any,
    ranks: Any,
    data: Data = None,
    summarize: int | None = None,
    message: str | None = None,
    name: str | None = None,
) -> Operation:
    ranks = list(ranks)
    with name_scope(name, "assert_rank_in", [x, *ranks]):
        return _check_rank(x, "rank in", ranks, data, summarize, message)


def _check_rank(
    x: Any, phrase: str, ranks: list[Any], data: Data, summarize: int | None, message: str | None, or_more: bool = False
) -> Operation:
    x = convert_to_tensor(x, name="x")
    ranks = [convert_to_tensor(rank, name="rank") for rank in ranks]
    for rank in ranks:
        assert_type(rank, dtypes.int32)
    known, actual = [constant_value(rank) for rank in ranks], x.static_shape.rank
    demand = f"Tensor {x.name} must have {phrase}"
    if any(rank is not None and rank.ndim for rank in known):
        raise ValueError("Rank must be a scalar.")
    if actual is not None and all(rank is not None for rank in known):
        if not any(actual >= rank if or_more else actual == rank for rank in known):
            wanted = ", ".join(map(str, known))
            raise ValueError(noted(message, f"{demand} {wanted}.  Received rank {actual}, shape {x.shape}"))
        return raw.NoOp(name="static_checks_determined_all_ok")
    scalar_checks = [
        assert_rank(rank, 0, data=["Rank must be a scalar. Received rank: ", rank])
        for rank, value in zip(ranks, known)
        if value is None
    ]
    with control_dependencies(scalar_checks):
        fits = [(raw.GreaterEqual if or_more else raw.Equal)(raw.Rank(x), rank) for rank in ranks]
    if data is None:
        data = [message or "", demand, *ranks, "Received shape: ", raw.Shape(x)]
    return Assert(functools.reduce(raw.LogicalOr, fits), data, summarize)


def assert_scalar(tensor: Any, name: str | None = None, message: str | None = None) -> Tensor:
    """Returns the tensor if the graph knows it to be a scalar."""
    with name_scope(name, "assert_scalar", [tensor]) as scope:
        tensor = convert_to_tensor(tensor, name=scope)
    if tensor.static_shape.rank != 0:
        raise ValueError(noted(message, f"Expected scalar shape for {tensor.name}, saw shape: {tensor.shape}."))
    return tensor


def assert_shapes(
    shapes: Any, data: Data = None, summarize: int | None = None, message: str | None = None, name: str | None = None
) -> Operation:
    """Checks `(tensor, sizes)` pairs, in which a scalar counts as a vector of one element.

    A size is a number, None or "." for any, or a symbol, which stands for the same size wherever it appears.
    A first entry of `...` or "*" stands for any number of axes.
    """
    pairs = list(shapes.items() if isinstance(shapes, Mapping) else shapes)
    with name_scope(name, "assert_shapes", [x for x, _ in pairs]):
        checks: list[Operation] = []
        symbols: dict[Any, tuple[Any, str]] = {}
        for x, sizes in pairs:
            if sizes is None:
                continue
            x = convert_to_tensor(x)
            axes, is_open = _axes(x, sizes)
            checks.append(_check_axis_count(x, len(axes), is_open, data, summarize, message))
            for axis, wanted in axes.items():
                if wanted is None or wanted == ".":
                    continue
                with control_dependencies(checks[-1:]):
                    actual = _size(x, axis)
                if str(wanted).isdecimal():
                    expected, source = int(wanted), "Specified explicitly"
                elif wanted in symbols:
                    expected, source = symbols[wanted]
                else:
                    symbols[wanted] = actual, f"Specified by tensor {x.name} dimension {axis}"
                    continue
                demand = noted(message, f"{source}.  Tensor {x.name} dimension {axis} must have size")
                if isinstance(actual, Tensor) or isinstance(expected, Tensor):
                    shown = [demand, expected, "Received shape: ", raw.Shape(x)] if data is None else data
                    checks.append(Assert(raw.Equal(actual, expected), shown, summarize))
                elif actual != expected:
                    raise ValueError(f"{demand} {expected}.  Received size {actual}, shape {x.shape}")
        return group(checks)


def _axes(x: Tensor, sizes: Any) -> tuple[dict[int, Any], bool]:
    """What is asked of each axis, and whether there may be more axes before them."""
    if not isinstance(sizes, Iterable):
        raise ValueError(f"Tensor {x.name}.  Specified shape must be an iterable, but is {sizes!r}")
    entries = list(sizes) or [1]
    stars = [index for index, entry in enumerate(entries) if entry is ... or entry == "*"]
    if stars not in ([], [0]):
        raise ValueError(f"Tensor {x.name}.  Symbol `...` or `*` is only allowed as the first entry of a shape")
    return dict(enumerate(entries[1:], 1 - len(entries)) if stars else enumerate(entries)), bool(stars)


def _check_axis_count(x: Tensor, count: int, is_open: bool, *details: Any) -> Operation:
    if is_open:
        return assert_rank_at_least(x, count if count > 1 else 0, *details)
    return assert_rank_in(x, [0, 1], *details) if count == 1 else assert_rank(x, count, *details)


def _size(x: Tensor, axis: int) -> int | Tensor:
    if x.static_shape.rank == 0:
        return 1
    if (size := x.static_shape[axis]) is not None:
        return size
    padded = [raw.Shape(x), [1]] if axis >= 0 else [[1], raw.Shape(x)]  # It may turn out to be a scalar.
    return raw.ConcatV2(padded, 0)[axis]
