"""TensorFlow's reading of a CSV line, which is stricter than the `csv` module's."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.strings.conversions import parse_number

_SPECIAL = re.compile(rb'["\r\n]')
_LINE_BREAK = re.compile(rb"[\r\n]")
_QUOTED = re.compile(rb'"((?:[^"]++|"")*+)("?)')
_ONLY_DIGITS = re.compile(rb"[-0-9]*").fullmatch
_ONLY_DECIMALS = re.compile(rb"[-+0-9.eE]*").fullmatch
_TYPE_NAMES = {dtypes.float32: "float", dtypes.float64: "double"}


def split_fields(line: bytes, delimiter: bytes, use_quotes: bool, most: int | None = None) -> list[bytes]:
    """The fields of one record, unquoted. What follows the first `most` is not looked at."""
    if not (_SPECIAL if use_quotes else _LINE_BREAK).search(line):
        return line.split(delimiter)[:most] if line else []
    fields: list[bytes] = []
    at = 0
    while at < len(line) and len(fields) != most:
        if line[at] in b"\r\n":
            at += 1
        elif use_quotes and (quoted := _QUOTED.match(line, at)):
            if not quoted[2]:
                raise invalid(f"Quoted field has to end with quote followed by delim or end: {line[:200]!r}")
            if not line.startswith(delimiter, quoted.end()) and quoted.end() < len(line):
                raise invalid(f"Quote inside a string has to be escaped by another quote{_cause(line)}")
            fields.append(quoted[1].replace(b'""', b'"'))
            at = quoted.end() + 1
        else:
            end = line.find(delimiter, at)
            fields.append(line[at:end] if end >= 0 else line[at:])
            if (_SPECIAL if use_quotes else _LINE_BREAK).search(fields[-1]):
                raise invalid(f"Unquoted fields cannot have quotes/CRLFs inside{_cause(line)}")
            at += len(fields[-1]) + 1
    return [*fields, b""][:most] if line.endswith(delimiter) else fields


def _cause(text: bytes) -> str:
    """The end of a message about this line or field."""
    if text.startswith(codecs.BOM_UTF8):
        return ". It starts with a UTF-8 byte order mark: save the file without one, or skip its first line."
    if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in text:
        return ". The text seems to be UTF-16: save the file as UTF-8."
    if text.endswith((b"\r", b"\n")):
        return ". The record still has its line ending (CRLF or LF)."
    return "" if text else ". The line is blank."


def parse_column(
    fields: Sequence[bytes], dtype: DType, default: Array, na_value: bytes = b"", position: int = 0
) -> np.ndarray:
    """One field of each record as a vector. An empty `default` makes it required. `position` is for errors."""
    if default.size > 1:
        raise invalid(f"There should only be 1 default per field but field {position} has {default.size}")
    convert: Callable[[bytes], Any] = int if dtype.is_integer else float
    if b"" not in fields and na_value not in fields:
        if dtype is dtypes.string:
            return np.array(fields, object)
        # With these characters alone, Python accepts just what TensorFlow does.
        if (_ONLY_DIGITS if dtype.is_integer else _ONLY_DECIMALS)(b"".join(fields)):
            try:
                return np.array(list(map(convert, fields)), dtype.numpy)
            except (ValueError, OverflowError):
                pass  # The careful reading below names the field.
    values = []
    for record, field in enumerate(fields):
        if not field or field == na_value:
            if not default.size:
                raise invalid(f"Field {position} is required but missing in record {record}!")
            values.append(default.item())
        elif dtype is dtypes.string:
            values.append(field)
        elif (number := 0 if dtype.is_floating and field.isspace() else parse_number(field, dtype)) is not None:
            values.append(number)
        else:
            kind, text = _TYPE_NAMES.get(dtype, dtype.name), field[:200].decode(errors="replace")
            raise invalid(f"Field {position} in record {record} is not a valid {kind}: {text}{_cause(field)}")
    return np.array(values, dtype.numpy)


@op(
    "records: string, record_defaults: *OUT_TYPE",
    "output: *OUT_TYPE",
    OUT_TYPE=(dtypes.float32, dtypes.float64, *dtypes.INDEX, dtypes.string),
    on="numpy",
    differentiable=False,
)
class DecodeCSV(Op):
    field_delim: str = ","
    use_quote_delim: bool = True
    na_value: str = ""
    select_cols: Sequence[int] = ()

    def shape_rule(self, records: Spec, defaults: list[Spec]) -> list[Shape]:
        if any((default.shape.with_rank_at_most(1).size or 0) > 1 for default in defaults):
            raise ValueError("Shape of a default must be a length-0 or length-1 vector, or a scalar.")
        return [records.shape] * len(defaults)

    def kernel(self, xp: Namespace, records: Array, defaults: list[Array]) -> list[Array]:
        delimiter, na_value, chosen = self.field_delim.encode(), self.na_value.encode(), self.select_cols
        if len(delimiter) != 1:
            raise invalid("field_delim should be only 1 char")
        rows: list[list[bytes]] = []
        for line in records.ravel().tolist():
            fields = split_fields(line, delimiter, self.use_quote_delim, chosen[-1] + 1 if chosen else None)
            if chosen:
                fields = [fields[position] for position in chosen if position < len(fields)]
            if len(fields) != len(defaults):
                problem = f"Expect {len(defaults)} fields but have {len(fields)} in record {len(rows)}"
                raise invalid(problem + _cause(line))
            rows.append(fields)
        columns = zip(*rows) if rows else [()] * len(defaults)
        return [
            parse_column(fields, dtype, default, na_value, position).reshape(records.shape)
            for position, (fields, dtype, default) in enumerate(zip(columns, self.OUT_TYPE, defaults))
        ]
