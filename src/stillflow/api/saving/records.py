"""`tf.python_io`: TFRecord files with no graph."""

from __future__ import annotations

import dataclasses
import weakref
from collections.abc import Iterator
from typing import Any, ClassVar, Self

from stillflow.api.platform.text import as_bytes
from stillflow.formats.paths import AnyPath, local_path
from stillflow.formats.records import RecordWriter, read_records


class TFRecordCompressionType:
    NONE, ZLIB, GZIP = range(3)


@dataclasses.dataclass
class TFRecordOptions:
    """The buffer sizes and `flush_mode` tune only when bytes reach the file, which `flush` and `close` settle."""

    compression_type_map: ClassVar[dict[int, str]] = {
        TFRecordCompressionType.NONE: "",
        TFRecordCompressionType.ZLIB: "ZLIB",
        TFRecordCompressionType.GZIP: "GZIP",
    }

    compression_type: Any = None
    flush_mode: int | None = None
    input_buffer_size: int | None = None
    output_buffer_size: int | None = None
    window_bits: int | None = None
    compression_level: int | None = None
    compression_method: int | None = None
    mem_level: int | None = None
    compression_strategy: int | None = None

    def __post_init__(self) -> None:
        self.get_compression_type_string(self.compression_type)

    @classmethod
    def get_compression_type_string(cls, options: Any) -> str:
        """Takes options, a `TFRecordCompressionType` or its name."""
        given = options.compression_type if isinstance(options, TFRecordOptions) else options
        name = cls.compression_type_map.get(given or 0, given)
        if name not in cls.compression_type_map.values():
            raise ValueError(f'Not a valid compression_type: "{given}"')
        return name

    def _zlib_settings(self) -> dict[str, int]:
        settings = {
            # Programs may add the 16 that means GZIP to zlib.
            "wbits": None if self.window_bits is None else self.window_bits % 16,
            "level": self.compression_level,
            "method": self.compression_method,
            "memLevel": 9 if self.mem_level is None else self.mem_level,
            "strategy": self.compression_strategy,
        }
        return {key: value for key, value in settings.items() if value is not None}


def tf_record_iterator(path: AnyPath, options: Any = None) -> Iterator[bytes]:
    return read_records(local_path(path), TFRecordOptions.get_compression_type_string(options))


class TFRecordWriter:
    def __init__(self, path: AnyPath, options: Any = None) -> None:
        options = options if isinstance(options, TFRecordOptions) else TFRecordOptions(options)
        compression = options.get_compression_type_string(options)
        self._writer = RecordWriter(local_path(path), compression, overwrite=True, **options._zlib_settings())
        weakref.finalize(self, self._writer.close)  # Many programs never close it.

    def write(self, record: bytes | str) -> None:
        self._writer.write(as_bytes(record))

    def flush(self) -> None:
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
