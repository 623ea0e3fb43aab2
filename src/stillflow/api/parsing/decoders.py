"""Decoding CSV lines, raw bytes and serialized tensors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.old_calls import name_came_at
from stillflow.ops import DType, Tensor, raw


@name_came_at(3)
def decode_csv(
    records: Any,
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    name: str | None = None,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Tensor]:
    """A tensor for each column. Its default gives its type, and an empty default makes it required."""
    if select_cols is not None:
        if any(a >= b for a, b in itertools.pairwise(select_cols)):
            raise ValueError("select_cols is not strictly increasing.")
        if any(column < 0 for column in select_cols):
            raise ValueError("select_cols contains negative values.")
        if len(select_cols) != len(record_defaults):
            raise ValueError("Length of select_cols and record_defaults do not match.")
    attrs = {"field_delim": field_delim, "use_quote_delim": use_quote_delim, "na_value": na_value}
    return raw.DecodeCSV(records, record_defaults, select_cols=select_cols, name=name, **attrs)


def decode_raw(
    input_bytes: Any = None,
    out_type: DType | None = None,
    little_endian: bool = True,
    name: str | None = None,
    bytes: Any = None,
) -> Tensor:
    if out_type is None:
        raise ValueError("decode_raw() missing 1 positional argument: 'out_type'")
    data = either("input_bytes", input_bytes, "bytes", bytes)
    return raw.DecodeRaw(data, out_type=out_type, little_endian=little_endian, name=name)


def decode_raw_v2(
    input_bytes: Any, out_type: DType, little_endian: bool = True, fixed_length: Any = None, name: str | None = None
) -> Tensor:
    if fixed_length is None:
        return decode_raw(input_bytes, out_type, little_endian, name)
    return raw.DecodePaddedRaw(input_bytes, fixed_length, out_type=out_type, little_endian=little_endian, name=name)


def decode_compressed(bytes: Any, compression_type: str = "", name: str | None = None) -> Tensor:
    return raw.DecodeCompressed(bytes, compression_type=compression_type, name=name)


def decode_json_example(json_examples: Any, name: str | None = None) -> Tensor:
    return raw.DecodeJSONExample(json_examples, name=name)


def serialize_tensor(tensor: Any, name: str | None = None) -> Tensor:
    return raw.SerializeTensor(tensor, name=name)


def parse_tensor(serialized: Any, out_type: DType, name: str | None = None) -> Tensor:
    return raw.ParseTensor(serialized, out_type=out_type, name=name)
