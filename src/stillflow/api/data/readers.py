"""Datasets of the records in files."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.data import specs
from stillflow.api.data.dataset import Dataset, DatasetV1Adapter, as_int64
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw

_BUFFER_SIZE = 256 * 1024  # only for graph files: how much is read at a time changes no record
_RECORD = specs.TensorSpec([], dtypes.string)


def _compression(compression_type: Any) -> Tensor:
    return convert_to_tensor("" if compression_type is None else compression_type, dtypes.string, "compression_type")


class _Records(DatasetV1Adapter):
    def __init__(self, filenames: Any, num_parallel_reads: Any, read: Callable[[Tensor], Tensor]) -> None:
        if isinstance(filenames, Dataset):
            if not specs.are_compatible(filenames.element_spec, _RECORD):
                raise TypeError("`filenames` must be a `tf.data.Dataset` of scalar `tf.string` elements.")
        else:
            names = raw.Reshape(convert_to_tensor(filenames, dtypes.string, "filenames"), [-1], name="flat_filenames")
            if num_parallel_reads is None:
                super().__init__(read(names), _RECORD)
                return
            filenames = Dataset.from_tensor_slices(names)

        def read_one_file(name: Tensor) -> Dataset:
            return DatasetV1Adapter(read(name), _RECORD)

        if num_parallel_reads is None:
            records = filenames.flat_map(read_one_file)
        else:
            records = filenames.interleave(read_one_file, num_parallel_reads)
        super().__init__(records._variant_tensor, _RECORD, [records])


class _Delimited(_Records):
    _op_type: str

    def __init__(
        self, filenames: Any, compression_type: Any = None, buffer_size: Any = None, num_parallel_reads: Any = None
    ) -> None:
        settings = _compression(compression_type), as_int64(buffer_size, "buffer_size", _BUFFER_SIZE)
        super().__init__(filenames, num_parallel_reads, lambda names: getattr(raw, self._op_type)(names, *settings))


class TextLineDataset(_Delimited):
    _op_type = "TextLineDataset"


class TFRecordDataset(_Delimited):
    _op_type = "TFRecordDataset"


class FixedLengthRecordDataset(_Records):
    def __init__(
        self,
        filenames: Any,
        record_bytes: Any,
        header_bytes: Any = None,
        footer_bytes: Any = None,
        buffer_size: Any = None,
        compression_type: Any = None,
        num_parallel_reads: Any = None,
    ) -> None:
        settings = (
            as_int64(header_bytes, "header_bytes", 0),
            as_int64(record_bytes, "record_bytes"),
            as_int64(footer_bytes, "footer_bytes", 0),
            as_int64(buffer_size, "buffer_size", _BUFFER_SIZE),
            _compression(compression_type),
        )
        super().__init__(filenames, num_parallel_reads, lambda names: raw.FixedLengthRecordDatasetV2(names, *settings))


class CsvDataset(DatasetV1Adapter):
    """A dtype in place of a default makes its column required."""

    def __init__(
        self,
        filenames: Any,
        record_defaults: Sequence[Any],
        compression_type: Any = None,
        buffer_size: Any = None,
        header: Any = False,
        field_delim: Any = ",",
        use_quote_delim: Any = True,
        na_value: Any = "",
        select_cols: Any = None,
    ) -> None:
        defaults = [
            convert_to_tensor([], each) if isinstance(each, dtypes.DType) else convert_to_tensor(each)
            for each in record_defaults
        ]
        spec = tuple(specs.TensorSpec([], default.dtype) for default in defaults)
        variant = raw.CSVDataset(
            filenames,
            _compression(compression_type),
            as_int64(buffer_size, "buffer_size", _BUFFER_SIZE),
            header,
            field_delim,
            use_quote_delim,
            na_value,
            [] if select_cols is None else select_cols,
            defaults,
            output_shapes=[[]] * len(defaults),
        )
        super().__init__(variant, spec)


class TFRecordWriter:
    def __init__(self, filename: Any, compression_type: Any = None) -> None:
        self._settings = convert_to_tensor(filename, dtypes.string, "filename"), _compression(compression_type)

    def write(self, dataset: Dataset) -> Any:
        if not isinstance(dataset, Dataset) or not specs.are_compatible(dataset.element_spec, _RECORD):
            raise TypeError(f"`dataset` must be a `tf.data.Dataset` of scalar `DT_STRING` tensors, but is {dataset}")
        return raw.DatasetToTFRecord(dataset._variant_tensor, *self._settings)
