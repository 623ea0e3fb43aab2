"""Datasets that remember their first complete pass, in memory or in a file."""

from __future__ import annotations

import os
import secrets
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path

from stillflow.graph.dtypes import variant
from stillflow.graph.errors import DataLossError, UnimplementedError, file_errors
from stillflow.ops import Namespace
from stillflow.ops.data.cursors import Chunk, Cursor, Dataset, Element, Items, Scope
from stillflow.ops.data.declaring import TypedDataset, dataset_op
from stillflow.ops.declaration import as_array

_SUFFIX = ".tensors"  # a TFRecord file with a `TensorProto` for each component of each element


class _Recording(Cursor):
    """Shows each chunk to `record`, and the empty one at the end once."""

    def __init__(self, source: Cursor, record: Callable[[Chunk], None]) -> None:
        self._source: Cursor | None = source
        self._record = record

    def take(self, most: int) -> Chunk:
        if self._source is None:
            return []
        chunk = self._source.take(most)
        self._record(chunk)
        if not chunk:
            self._source = None
        return chunk


def _in_memory(source: Dataset) -> Callable[[Scope], Cursor]:
    complete: list[Chunk] = []

    def open(scope: Scope) -> Cursor:
        if complete:
            return Items(complete[0])
        seen: Chunk = []
        return _Recording(source.open(scope), lambda chunk: seen.extend(chunk) if chunk else complete.append(seen))

    return open


def _writing(source: Cursor, path: Path) -> Cursor:
    from stillflow.formats.records import RecordWriter
    from stillflow.formats.tensors import to_tensor_proto

    partial = path.with_name(f"{path.name}.{secrets.token_hex(4)}.partial")
    writer = RecordWriter(partial)

    def record(chunk: Chunk) -> None:
        for element in chunk:
            for value in element:
                writer.write(to_tensor_proto(as_array(value)).SerializeToString())
        if not chunk:
            writer.close()
            with file_errors(path):
                partial.replace(path)

    def discard() -> None:
        writer.close()
        partial.unlink(missing_ok=True)

    cursor = _Recording(source, record)
    weakref.finalize(cursor, discard)
    return cursor


@dataset_op("input_dataset: variant, filename: string", static="filename")
class CacheDataset(TypedDataset):
    def kernel(self, xp: Namespace, source: Dataset, filename: bytes) -> Dataset:
        if not filename:
            return Dataset(_in_memory(source), source.size)
        if variant in self.output_types:
            raise UnimplementedError.of("stillflow cannot cache sparse tensors or nested datasets in a file")
        path = Path(os.fsdecode(filename) + _SUFFIX)
        return Dataset(
            lambda scope: Items(self._stored(path)) if path.exists() else _writing(source.open(scope), path),
            source.size,
        )

    def _stored(self, path: Path) -> Iterator[Element]:
        from stillflow.formats import messages
        from stillflow.formats.records import read_records
        from stillflow.formats.tensors import from_tensor_proto

        element = []
        for record in read_records(path):
            element.append(from_tensor_proto(messages.TensorProto.FromString(record)))
            if element[-1].dtype != self.output_types[len(element) - 1].numpy:
                break
            if len(element) == len(self.output_types):
                yield element
                element = []
        if element:
            raise DataLossError.of(f"The cache {path} holds elements of other types. Delete it to cache these.")
