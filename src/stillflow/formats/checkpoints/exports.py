"""A checkpoint's tensors as safetensors or as NumPy's `.npz`."""

from __future__ import annotations

import re
import urllib.parse
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO

import numpy as np

from stillflow.graph import dtypes

Tensors = Iterable[tuple[str, np.ndarray]]
Note = Callable[[str], None]


def write_safetensors(path: str, tensors: Tensors, note: Note) -> int:
    """Returns how many tensors the format could take. The library needs them all in memory."""
    from safetensors import SafetensorError
    from safetensors.numpy import save, save_file

    kept = {}
    for name, array in _text_names(tensors, note):
        try:
            save({name: np.zeros(1, _plain(array).dtype)})
        except (SafetensorError, ValueError):
            note(f"{name!r} is left out: safetensors has no {dtypes.as_dtype(array.dtype).name} tensors. Use .npz.")
        else:
            kept[name] = _plain(array)
    try:
        save_file(kept, path)
    except SafetensorError as error:
        raise OSError(str(error)) from None
    return len(kept)


def write_npz(file: BinaryIO, tensors: Tensors, note: Note) -> int:
    """Holds one tensor at a time, and pickles none."""
    count = 0
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in _text_names(tensors, note):
            if array.dtype == object and (reason := _unfit_strings(array)):
                note(f"{name!r} is left out: {reason}")
                continue
            if array.dtype == dtypes.bfloat16.numpy:
                note(f"{name!r} is widened from bfloat16, which NumPy lacks, to float32.")
                array = array.astype(np.float32)
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array.astype(bytes) if array.dtype == object else _plain(array))
            count += 1
    return count


def _unfit_strings(array: np.ndarray) -> str | None:
    lengths = [len(item) for item in array.flat]
    if any(item.endswith(b"\0") for item in array.flat):
        return "NumPy's strings cannot end in a zero byte."
    if max(lengths, default=0) * len(lengths) > 64 * (sum(lengths) + len(lengths)) + (1 << 20):
        return "padding its strings to one length would make it over 64 times as large."
    return None


def _plain(array: np.ndarray) -> np.ndarray:
    """A quantized type is an integer inside a record."""
    return array.view(array.dtype[0]) if array.dtype.names else array


def _text_names(tensors: Tensors, note: Note) -> Iterator[tuple[str, np.ndarray]]:
    """Percent-encodes a name that is no text, is reserved, or could leave its folder when unzipped."""
    for name, array in tensors:
        if not name.isprintable() or re.search(r"^/|^\w:|\\|%|(^|/)\.\.(/|$)|^__metadata__$", name):
            safe = urllib.parse.quote(name, safe="", errors="surrogateescape").replace("_", "%5F")
            note(f"{name!r} is written as {safe!r}.")
            name = safe
        yield name, array
