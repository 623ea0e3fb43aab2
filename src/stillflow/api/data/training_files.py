"""Whole pipelines, from a pattern of CSV or `Example` files to shuffled batches of features."""

from __future__ import annotations

import codecs
import itertools
from collections import OrderedDict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from stillflow.api.data import specs, transformations
from stillflow.api.data.dataset import AUTOTUNE, Dataset
from stillflow.api.data.readers import CsvDataset, TFRecordDataset
from stillflow.api.parsing.examples import parse_example
from stillflow.api.platform.file_system import glob
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, constant_value, convert_to_tensor
from stillflow.ops import DType
from stillflow.ops.data.files import csv_records
from stillflow.ops.parsing.csv import split_fields
from stillflow.ops.strings.conversions import parse_number

_WIDENING = (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64)


def _files_matching(file_pattern: Any) -> list[str]:
    if not (paths := glob(file_pattern)):
        raise ValueError(f"No files match {file_pattern}.")
    return paths


def _batches(
    records: Dataset, batch_size: Any, num_epochs: Any, shuffle_size: Any, seed: Any, drop_remainder: bool
) -> Dataset:
    """An endless dataset has only whole batches, which its shapes then say."""
    if shuffle_size is not None:
        records = records.shuffle(shuffle_size, seed)
    if num_epochs != 1:
        records = records.repeat(num_epochs)
    return records.batch(batch_size, drop_remainder or num_epochs is None)


def _fits(field: bytes, dtype: DType) -> bool:
    number = parse_number(field, dtypes.float64 if dtype.is_floating else dtype)
    return number is not None and not (dtype is dtypes.float32 and abs(number) > float(np.finfo(np.float32).max))


def _narrowest(fields: Sequence[bytes]) -> DType:
    fitting = (dtype for dtype in _WIDENING if fields and all(_fits(field, dtype) for field in fields))
    return next(fitting, dtypes.string)


def _positions(select_columns: Sequence[Any], names: Sequence[str]) -> list[int]:
    for column in select_columns:
        if column not in names and column not in range(len(names)):
            raise ValueError(f"Value {column!r} specified in select_columns is not a valid column index or name.")
    positions = sorted({names.index(column) if column in names else column for column in select_columns})
    if len(positions) != len(select_columns):
        raise ValueError("select_columns contains duplicate columns")
    return positions


def make_csv_dataset(
    file_pattern: Any,
    batch_size: Any,
    column_names: Sequence[str] | None = None,
    column_defaults: Sequence[Any] | None = None,
    label_name: str | None = None,
    select_columns: Sequence[Any] | None = None,
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    header: bool = True,
    num_epochs: Any = None,
    shuffle: bool = True,
    shuffle_buffer_size: Any = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    num_parallel_reads: Any = None,
    sloppy: bool = False,
    num_rows_for_inference: int | None = 100,
    compression_type: Any = None,
    ignore_errors: bool = False,
) -> Dataset:
    paths, delimiter = _files_matching(file_pattern), field_delim.encode()

    def rows_of(path: str) -> Iterator[list[bytes]]:
        compression = constant_value(convert_to_tensor(compression_type or "")).decode()
        for record, _, _ in csv_records(path, compression, delimiter, use_quote_delim):
            yield split_fields(record.removeprefix(codecs.BOM_UTF8), delimiter, use_quote_delim) or [b""]

    if column_names is None:
        if not header:
            raise ValueError("Cannot infer column names without a header line.")
        headers = {tuple(next(rows_of(path), ())) for path in paths}
        if len(headers) > 1 or () in headers:
            raise ValueError("Files have different column names in the header row, or none.")
        column_names = [name.decode() for name in headers.pop()]
    if len(set(column_names)) != len(column_names):
        raise ValueError("Cannot have duplicate column names.")
    chosen = None if select_columns is None else _positions(select_columns, column_names)
    positions = range(len(column_names)) if chosen is None else chosen
    names = [column_names[position] for position in positions]
    if label_name is not None and label_name not in names:
        raise ValueError(f"`label_name` provided must be one of the columns: {names}")
    if column_defaults is None:
        rows = (row for path in paths for row in itertools.islice(rows_of(path), int(header), None))
        sample = list(itertools.islice(rows, num_rows_for_inference))
        if any(len(row) != len(column_names) for row in sample):
            raise ValueError("Problem inferring types: CSV row has different number of fields than expected.")
        missing = (b"", na_value.encode())
        types = [_narrowest([row[at] for row in sample if row[at] not in missing]) for at in positions]
        column_defaults = [constant(["" if dtype is dtypes.string else 0], dtype) for dtype in types]
    if len(column_defaults) != len(names):
        raise ValueError("If specified, column_defaults and select_columns must have same length.")

    def read(path: Any) -> Dataset:
        records = CsvDataset(
            path, column_defaults, compression_type, None, header, field_delim, use_quote_delim, na_value, chosen
        )
        return records.apply(transformations.ignore_errors()) if ignore_errors else records

    def named(*columns: Any) -> Any:
        features = OrderedDict(zip(names, columns))
        return features if label_name is None else (features, features.pop(label_name))

    files = Dataset.from_tensor_slices(paths)
    files = files.shuffle(len(paths), shuffle_seed) if shuffle else files
    records = files.interleave(read, num_parallel_reads or 1)
    batches = _batches(records, batch_size, num_epochs, shuffle_buffer_size if shuffle else None, shuffle_seed, False)
    return batches.map(named).prefetch(prefetch_buffer_size)


def parse_example_dataset(features: Mapping[str, Any], num_parallel_calls: Any = 1) -> transformations.Transformation:
    if features is None:
        raise ValueError(f"Missing: features was {features}.")

    def transform(dataset: Dataset) -> Dataset:
        if not specs.are_compatible(dataset.element_spec, specs.TensorSpec([None], dtypes.string)):
            raise TypeError("Input dataset should be a dataset of vectors of strings")
        return dataset.map(lambda serialized: parse_example(serialized, features), num_parallel_calls)

    return transform


def make_batched_features_dataset(
    file_pattern: Any,
    batch_size: Any,
    features: Mapping[str, Any],
    reader: Callable[..., Dataset] = TFRecordDataset,
    label_key: str | None = None,
    reader_args: Sequence[Any] | None = None,
    num_epochs: Any = None,
    shuffle: bool = True,
    shuffle_buffer_size: Any = 10000,
    shuffle_seed: Any = None,
    prefetch_buffer_size: Any = None,
    reader_num_threads: Any = None,
    parser_num_threads: Any = None,
    sloppy_ordering: bool = False,
    drop_final_batch: bool = False,
) -> Dataset:
    if label_key is not None and label_key not in features:
        raise ValueError(f"The `label_key` provided ({label_key!r}) must be one of the `features` keys.")
    files = Dataset.list_files(file_pattern, shuffle, shuffle_seed)
    records = files.interleave(lambda path: reader(path, *(reader_args or ())), reader_num_threads or 1)
    if records.output_types == (dtypes.string, dtypes.string):
        records = records.map(lambda key, value: value)
    shuffle_size = shuffle_buffer_size if shuffle else None
    batches = _batches(records, batch_size, num_epochs, shuffle_size, shuffle_seed, drop_final_batch)
    parsed = batches.apply(parse_example_dataset(features, parser_num_threads))
    if label_key is not None:
        parsed = parsed.map(lambda example: (example, example.pop(label_key)))
    return parsed.prefetch(AUTOTUNE if prefetch_buffer_size is None else prefetch_buffer_size)


def read_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Mapping[str, Any],
    reader: Callable[..., Dataset] = TFRecordDataset,
    reader_args: Sequence[Any] | None = None,
    randomize_input: bool = True,
    num_epochs: Any = None,
    capacity: Any = 10000,
) -> Any:
    dataset = make_batched_features_dataset(
        file_pattern, batch_size, features, reader, None, reader_args, num_epochs, randomize_input, capacity
    )
    return dataset.make_one_shot_iterator().get_next()
