"""Datasets that read files, and the op that writes one."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from stillflow.formats.compression import window_bits
from stillflow.formats.paths import local_path
from stillflow.formats.plain_records import read_fixed_length, read_lines
from stillflow.graph.errors import OpError, file_errors
from stillflow.ops import Array, Context, Namespace, Op, Shape, invalid, op
from stillflow.ops.data.columns import rows
from stillflow.ops.data.cursors import Chunk, Cursor, Dataset, Element, Items, Record, Scope
from stillflow.ops.data.declaring import MakesDataset, dataset_op, once_experimental
from stillflow.ops.data.iterators import one_pass
from stillflow.ops.data.mapping import Mapped, Outcomes
from stillflow.ops.data.sequences import chain_of
from stillflow.ops.parsing.csv import parse_column, split_fields


def _reading(filenames: Array, compression: bytes, read: Callable[[str, str], Iterable[Element]]) -> Dataset:
    """After an error in a file, the next element is the first of the next file."""
    if filenames.ndim > 1:
        raise invalid("`filenames` must be a scalar or a vector.")
    if compression:
        window_bits(compression.decode())
    paths = [local_path(name) for name in filenames.flat]
    return Dataset(lambda scope: chain_of(Items(read(path, compression.decode())) for path in paths))


def _records(filenames: Array, compression: bytes, read: Callable[[str, str], Iterator[bytes]]) -> Dataset:
    def elements(path: str, packing: str) -> Iterator[Record]:
        for number, data in enumerate(read(path, packing), 1):
            record = Record([np.array(data, object)])
            record.path, record.number = path, number
            yield record

    return _reading(filenames, compression, elements)


_FILES = "filenames: string, compression_type: string, buffer_size: int64"


@dataset_op(_FILES, static="compression_type")
class TextLineDataset(MakesDataset):
    def kernel(self, xp: Namespace, filenames: Array, compression: bytes, buffer_size: Array) -> Dataset:
        return _records(filenames, compression, read_lines)


@dataset_op(_FILES, static="compression_type")
class TFRecordDataset(MakesDataset):
    def kernel(self, xp: Namespace, filenames: Array, compression: bytes, buffer_size: Array) -> Dataset:
        from stillflow.formats.records import read_records

        return _records(filenames, compression, read_records)


_FIXED = "filenames: string, header_bytes: int64, record_bytes: int64, footer_bytes: int64, buffer_size: int64"


@dataset_op(_FIXED, static="header_bytes record_bytes footer_bytes")
class FixedLengthRecordDataset(MakesDataset):
    def kernel(
        self, xp: Namespace, filenames: Array, header: int, size: int, footer: int, buffer: Array, packing: bytes = b""
    ) -> Dataset:
        if size <= 0 or min(header, footer) < 0:
            raise invalid("`record_bytes` must be > 0, and `header_bytes` and `footer_bytes` >= 0")

        def read(path: str, compression: str) -> Iterator[bytes]:
            with file_errors(path):
                body = os.path.getsize(path) - header - footer
            if not compression and body % size:
                raise invalid(
                    f'Excluding the header ({header} bytes) and footer ({footer} bytes), input file "{path}" has body '
                    f"length {body} bytes, which is not an exact multiple of the record length ({size} bytes)."
                )
            yield from read_fixed_length(path, size, header, footer, compression=compression)

        return _records(filenames, packing, read)


@dataset_op(f"{_FIXED}, compression_type: string", static="header_bytes record_bytes footer_bytes compression_type")
class FixedLengthRecordDatasetV2(FixedLengthRecordDataset):
    pass


def csv_records(path: str, compression: str, delimiter: bytes, use_quotes: bool) -> Iterator[tuple[bytes, str, int]]:
    """Each record, with its file and first line. A quoted field may span lines, and a lone CR also ends one."""
    field = rb'(?:"(?:[^"]|"")*+"|[^"%s]*+)' % re.escape(delimiter)
    ends_in_quotes = re.compile(rb'(?:%s%s)*+"(?:[^"]|"")*+' % (field, re.escape(delimiter))).fullmatch
    lines = (line for text in read_lines(path, compression) for line in text.split(b"\r"))
    parts: list[bytes] = []
    number = 0
    for number, line in enumerate(lines, 1):
        parts.append(line)
        is_inside = len(parts) > 1
        if not (use_quotes and (is_inside or b'"' in line) and ends_in_quotes(b'"' * is_inside + line)):
            yield b"\n".join(parts), path, number - len(parts) + 1
            parts = []
    if parts:
        raise invalid(f"Reached end of file without closing quoted field in record: {path}:{number - len(parts) + 1}")


@once_experimental
@dataset_op(
    f"{_FILES}, header: bool, field_delim: string, use_quote_delim: bool, na_value: string, select_cols: int64, "
    "record_defaults: *output_types",
    static="compression_type header field_delim use_quote_delim na_value select_cols",
)
class CSVDataset(MakesDataset):
    output_shapes: Sequence[Shape]

    def kernel(self, xp: Namespace, filenames: Array, compression: bytes, buffer: Array, *layout: Any) -> Dataset:
        has_header, delimiter, use_quotes, na_value, chosen, defaults = layout
        if len(delimiter) != 1:
            raise invalid("field_delim should be only 1 char")
        if chosen and (len(chosen) != len(defaults) or chosen != sorted(set(chosen)) or chosen[0] < 0):
            raise invalid("select_cols should be strictly increasing, non-negative indices, one for each default")

        def read(path: str, packing: str) -> Iterator[Element]:
            records = csv_records(path, packing, delimiter, use_quotes)
            if has_header and next(records, None) is None:
                raise invalid(f"Can't read header of file {path}")
            yield from records

        def fields_of(record: bytes) -> list[bytes]:
            fields = split_fields(record, delimiter, use_quotes) or [b""]
            if chosen:
                fields = [fields[position] for position in chosen if position < len(fields)]
            if len(fields) != len(defaults):
                raise invalid(f"Expect {len(defaults)} fields but have {len(fields)} in record")
            return fields

        def parse(chunk: Chunk) -> Outcomes:
            try:
                texts = zip(*[fields_of(record) for record, _, _ in chunk])
                columns = [
                    parse_column(fields, self.output_types[at], defaults[at], na_value, at)
                    for at, fields in enumerate(texts)
                ]
                return list(zip(*map(rows, columns)))
            except OpError as error:
                if len(chunk) == 1:
                    return [invalid("{} ({}, line {})".format(error.message, *chunk[0][1:]))]
                return [outcome for record in chunk for outcome in parse([record])]

        records = _reading(filenames, compression, read)

        def open(scope: Scope) -> Cursor:
            return Mapped(records.open(scope), parse)

        return Dataset(open)


@once_experimental
@op(
    "input_dataset: variant, filename: string, compression_type: string",
    static="filename compression_type",
    context=True,
    on="numpy",
)
class DatasetToTFRecord(Op):
    def kernel(self, xp: Namespace, run: Context, dataset: Dataset, filename: bytes, compression: bytes) -> None:
        from stillflow.formats.records import RecordWriter

        with RecordWriter(local_path(filename), compression.decode()) as writer, one_pass(run) as scope:
            for element in dataset.open(scope).each(scope):
                writer.write(element[0].item())
