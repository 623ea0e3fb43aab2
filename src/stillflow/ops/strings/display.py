"""Tensors as the text that `Print`, `Assert` and `StringFormat` show."""

from collections.abc import Iterator
from typing import Any

import numpy as np


def on_one_line(value: Any, limit: int) -> str:
    """The first `limit` elements, or all if it is negative, as in "[1 2][3...]..."."""
    array = np.asarray(value)
    shown = array.size if limit < 0 else min(limit, array.size)
    return _leading(array, shown) + ("..." if shown < array.size else "")


def _leading(array: np.ndarray, count: int) -> str:
    if array.ndim <= 1 or not count:
        return " ".join(map(_element, array.flat[:count]))
    rows = []
    for row in array:
        if count <= 0:
            break
        cut = "..." if row.ndim == 1 and count < row.size else ""
        rows.append(f"[{_leading(row, count)}{cut}]")
        count -= row.size
    return "".join(rows)


def as_block(value: Any, edge: int, depth: int = 1) -> str:
    """Laid out as NumPy does, with `edge` items at each end of each axis, or all if it is negative."""
    if not np.ndim(value):
        item = value[()] if isinstance(value, np.ndarray) else value
        return f'"{_element(item)}"' if isinstance(item, bytes) else _element(item)
    if not value.size:
        return "[]"
    separator = " " if value.ndim == 1 else "\n" * (value.ndim - 1) + " " * depth
    return f"[{separator.join(_ends(value, edge, depth))}]"


def _ends(array: np.ndarray, edge: int, depth: int) -> Iterator[str]:
    is_cut = 0 <= edge < len(array) / 2
    yield from (as_block(row, edge, depth + 1) for row in (array[:edge] if is_cut else array))
    if is_cut:
        yield "..."
        yield from (as_block(row, edge, depth + 1) for row in array[len(array) - edge :])


def _element(item: Any) -> str:
    if isinstance(item, bytes):
        from google.protobuf.text_encoding import CEscape

        return CEscape(item, as_utf8=False)
    if isinstance(item, np.floating):
        number = item if isinstance(item, np.float64) else np.float32(item)
        short, exact = (15, 17) if isinstance(item, np.float64) else (6, 9)
        text = f"{number:.{short}g}"
        return text if type(number)(text) == number else f"{number:.{exact}g}"
    return str(int(item) if isinstance(item, np.bool_) else item)
