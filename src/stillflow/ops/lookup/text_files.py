"""Reads the keys and values of a table from a text file."""

import codecs
import itertools
import logging
from collections.abc import Iterator
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.errors import OutOfRangeError, file_errors
from stillflow.ops import DType, invalid
from stillflow.ops.strings.conversions import parse_number

WHOLE_LINE, LINE_NUMBER = -2, -1


def _all_lines(path: str) -> Iterator[bytes]:
    with file_errors(path), open(path, "rb") as file:
        for line in file:
            if line != b"\r":
                yield line.removesuffix(b"\n").removesuffix(b"\r")


def count_lines(path: str) -> int:
    return sum(1 for _ in _all_lines(path))


def read_lines(path: str, count: int = -1) -> list[bytes]:
    """The first `count` lines, or all if it is negative."""
    lines = list(itertools.islice(_all_lines(path), None if count < 0 else count))
    if not lines and count < 0:
        raise OutOfRangeError.of(f"The vocabulary file {path} is empty.")
    if b"" in lines:
        raise invalid(f"Invalid content in {path}: empty line found at line {lines.index(b'') + 1}.")
    if len(lines) < count:
        raise invalid(f"Invalid vocab_size in {path}: expected {count} but got {len(lines)}")
    return lines


def column(path: str, lines: list[bytes], index: int, delimiter: bytes, dtype: DType) -> list[Any]:
    if index == LINE_NUMBER:
        if dtype is not dtypes.int64:
            raise invalid(f"Index for line number requires table dtype of int64, got {dtype.name}")
        return list(range(len(lines)))
    fields = lines if index == WHOLE_LINE else [_field(path, *each, index, delimiter) for each in enumerate(lines)]
    if dtype is not dtypes.string:
        return [_number(path, *each, dtype) for each in enumerate(fields)]
    if index <= 0 and fields and fields[0].startswith(codecs.BOM_UTF8):
        message = "%s starts with a byte order mark, which stays part of its first word, as in TensorFlow."
        logging.getLogger("tensorflow").warning(message, path)
    return fields


def _field(path: str, number: int, line: bytes, index: int, delimiter: bytes) -> bytes:
    fields = line.split(delimiter)
    if index >= len(fields):
        raise invalid(
            f"Invalid number of columns in {path} line {number} ({line.decode(errors='replace')}) : "
            f"expected at least {index + 1} got {len(fields)}"
        )
    return fields[index]


def _number(path: str, number: int, field: bytes, dtype: DType) -> Any:
    if (value := parse_number(field, dtype)) is None:
        cause = " It starts with a byte order mark (BOM)." if field.startswith(codecs.BOM_UTF8) else ""
        kind = dtypes.name_in_errors(dtype)
        raise invalid(
            f"Field {field.decode(errors='replace')} in line {number} is not a valid {kind}, in {path}.{cause}"
        )
    return value
