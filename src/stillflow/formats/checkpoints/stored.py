"""What the readers and writers of both checkpoint versions share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from stillflow.formats.checkpoints.slices import Slice
from stillflow.formats.downloads import mistaken_download
from stillflow.graph.errors import DataLossError, NotInStillflowError, file_errors, invalid

# A name, a value and perhaps which slice of a larger tensor that is.
Saved = tuple[str, np.ndarray] | tuple[str, np.ndarray, str]
Checked = tuple[str, np.ndarray, Slice]
# A stored slice of a tensor, and the function that loads it.
Part = tuple[Slice, Callable[[], np.ndarray]]

VERSION = 1  # within each format


def checked(tensors: Iterable[Saved]) -> Iterator[Checked]:
    for name, value, *spec in tensors:
        if not name:
            raise invalid("A tensor in a checkpoint needs a name")
        array = np.asarray(value)
        part = Slice.parse(spec[0]) if any(spec) else Slice.whole(array.shape)
        if part.shape != array.shape:
            raise invalid(f"The slice {spec[0]!r} of {name!r} has shape {part.shape}, but its value has {array.shape}")
        yield name, array, part


def check_version(version: Any, path: str) -> None:
    if version.min_consumer > VERSION or VERSION in version.bad_consumers:
        raise NotInStillflowError(f"version {version.producer} of the checkpoint format, in {path}")


def shape_of(entry: Any) -> tuple[int, ...]:
    shape = tuple(dim.size for dim in entry.shape.dim)
    if entry.shape.unknown_rank or any(size < 0 for size in shape):
        raise ValueError("its shape is not fully known")
    return shape


@contextmanager
def reading(path: str, name: str | None = None) -> Iterator[None]:
    """Turns a fault found in a file into an OpError that names the file."""
    try:
        with file_errors(path):
            yield
    except (ValueError, DecodeError) as error:
        what = path if name is None else f"{name!r} from {path}"
        cause = mistaken_download(path) or f"{error}. If it was downloaded or copied, fetch it again"
        raise DataLossError.of(f"Unable to read {what}: {cause}") from None
