"""Sources of one series. `read` gives its next stretch, going round for ever, and `read_full` all of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.api.array.constants import zeros
from stillflow.api.array.joining import stack
from stillflow.api.data.dataset import Dataset
from stillflow.api.data.readers import TextLineDataset, TFRecordDataset
from stillflow.api.parsing.decoders import decode_csv
from stillflow.api.parsing.examples import parse_example
from stillflow.api.timeseries.feature_keys import TIMES, VALUES
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int64
from stillflow.ops import Tensor, raw

Features = dict[str, Any]
_ALL = 2**31 - 1


def _check_columns(names: Any) -> None:
    for required in TIMES, VALUES:
        if required not in names:
            raise ValueError(f"'{required}' is a required column.")


def batched_arrays(data: Features, require_single_batch: bool) -> Features:
    """Times as [batch, length] and values as [batch, length, features], from data that may lack some of those axes."""
    if TIMES not in data or VALUES not in data:
        raise ValueError(f"{TIMES} and {VALUES} are required features.")
    arrays = {key: np.array(value) for key, value in data.items()}
    times, values = arrays[TIMES], arrays[VALUES]
    for key, array in arrays.items():
        if array.shape[: times.ndim] != times.shape:
            raise ValueError(
                "All features must have their shapes prefixed by the shape of the times feature. "
                f"Got shape {array.shape} for feature '{key}', but shape {times.shape} for '{TIMES}'"
            )
    if times.ndim > 2 or values.ndim > times.ndim + 1:
        raise ValueError(f"Got an unexpected number of dimensions: times {times.shape} and values {values.shape}")
    if require_single_batch and times.ndim == 2 and len(times) != 1:
        raise ValueError("Got batch input, was expecting unbatched input.")
    arrays[VALUES] = values[..., None] if values.ndim == times.ndim else values
    return {key: array[(None,) * (2 - times.ndim)] for key, array in arrays.items()}


class TimeSeriesReader:
    def check_dataset_size(self, minimum_dataset_size: int) -> None:
        """Raises if the series is known, without reading it, to be shorter."""

    def read(self) -> Features:
        raise NotImplementedError

    def read_full(self) -> Features:
        raise NotImplementedError


class NumpyReader(TimeSeriesReader):
    def __init__(self, data: Features, read_num_records_hint: int = 4096) -> None:
        self._arrays = {key: array[0] for key, array in batched_arrays(data, True).items()}
        self._length, self._stretch = len(self._arrays[TIMES]), read_num_records_hint

    def check_dataset_size(self, minimum_dataset_size: int) -> None:
        if self._length < minimum_dataset_size:
            raise ValueError(
                f"Windows of size {minimum_dataset_size} were asked for, but only {self._length} records were found."
            )

    def read(self) -> Features:
        places = Dataset.range(self._length).repeat().batch(self._stretch).make_one_shot_iterator().get_next()
        return {key: raw.Gather(tensor, places) for key, tensor in self.read_full().items()}

    def read_full(self) -> Features:
        return {key: convert_to_tensor(array) for key, array in self._arrays.items()}


class ReaderBaseTimeSeriesParser(TimeSeriesReader):
    def __init__(self, filenames: Any, read_num_records_hint: int = 4096) -> None:
        self._filenames, self._stretch = filenames, read_num_records_hint

    def read(self) -> Features:
        return self._next(self._stretch)

    def read_full(self) -> Features:
        return self._next(_ALL)

    def _next(self, count: int) -> Features:
        files = Dataset.from_tensor_slices(raw.Reshape(self._filenames, [-1]))
        stretches = files.flat_map(self._records).batch(count).repeat()
        return self._process_records(stretches.make_one_shot_iterator().get_next())

    def _records(self, filename: Tensor) -> Any:
        raise NotImplementedError

    def _process_records(self, records: Tensor) -> Features:
        raise NotImplementedError


class CSVReader(ReaderBaseTimeSeriesParser):
    """Columns of one name become one feature."""

    def __init__(
        self,
        filenames: Any,
        column_names: Sequence[str] = (TIMES, VALUES),
        column_dtypes: Any = None,
        skip_header_lines: int | None = None,
        read_num_records_hint: int = 4096,
    ) -> None:
        _check_columns(column_names)
        if column_dtypes is not None and len(column_dtypes) != len(column_names):
            raise ValueError(f"column_dtypes {column_dtypes} has a different length than column_names {column_names}")
        if list(column_names).count(TIMES) > 1:
            raise ValueError(f"Got more than one times column ('{TIMES}'), but exactly one is required.")
        super().__init__(filenames, read_num_records_hint)
        self._names, self._dtypes, self._header_lines = column_names, column_dtypes, skip_header_lines or 0

    def _records(self, filename: Tensor) -> Any:
        return TextLineDataset(filename).skip(self._header_lines)

    def _process_records(self, records: Tensor) -> Features:
        defaults: list[Any] = [zeros([1], int64) if name == TIMES else [] for name in self._names]
        if self._dtypes is not None:
            defaults = [zeros([1], dtype) for dtype in self._dtypes]
        columns: Features = {}
        for name, column in zip(self._names, decode_csv(records, defaults)):
            columns.setdefault(name, []).append(column)
        return {name: found[0] if name == TIMES else stack(found, 1) for name, found in columns.items()}


class TFExampleReader(ReaderBaseTimeSeriesParser):
    def __init__(self, filenames: Any, features: Features) -> None:
        _check_columns(features)
        super().__init__(filenames)
        self._features = features

    def _records(self, filename: Tensor) -> Any:
        return TFRecordDataset(filename)

    def _process_records(self, records: Tensor) -> Features:
        features = parse_example(records, self._features)
        return features | {TIMES: raw.Reshape(features[TIMES], [-1])}
