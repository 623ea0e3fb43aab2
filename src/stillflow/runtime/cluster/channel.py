"""Messages between two tasks, each a JSON header and some tensors, over a Gloo group of two."""

from __future__ import annotations

import contextlib
import json
import struct
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends.network import gloo
from stillflow.formats import messages
from stillflow.formats.tensors import dtype_of, from_tensor_proto, to_tensor_proto
from stillflow.graph import dtypes

FOREVER = timedelta(days=3650)  # A wait that times out destroys the connection.

_LENGTHS = struct.Struct("<QQ")  # of the header and of the whole body
_FIRST_PIECE_BYTES = 1 << 16  # Gloo lets a receive buffer be larger than the message, so most need one transfer.
_LARGEST_INLINE = 1 << 15  # Larger tensors travel by themselves, with no copy.
_FIRST, _REST, _UNUSED, _TENSORS = range(4)  # tags


class Message(NamedTuple):
    header: dict[str, Any]
    arrays: list[np.ndarray]


class Channel:
    """The two ends take turns. A broken one raises ConnectionError."""

    def __init__(self, group: Any, peer: int) -> None:
        self._group, self._peer = group, peer
        self._timeout = gloo.timeout()
        self._inbox = np.empty(_FIRST_PIECE_BYTES, np.uint8)
        self._inbox_tensor = gloo.bytes_of(self._inbox)

    def send(self, header: dict[str, Any], arrays: Sequence[Any] = ()) -> None:
        described, inline, large = [], [], []
        for array in map(np.asarray, arrays):
            dtype = dtype_of(array)
            if dtype is dtypes.string:
                array = np.frombuffer(to_tensor_proto(array).SerializeToString(), np.uint8)
            described.append((int(dtype), array.shape))
            if array.nbytes > _LARGEST_INLINE:
                large.append(gloo.bytes_of(array))
            else:
                inline.append(array.tobytes())
        text = json.dumps([header, described]).encode()
        lengths = _LENGTHS.pack(len(text), _LENGTHS.size + len(text) + sum(map(len, inline)))
        body = np.frombuffer(bytearray().join([lengths, text, *inline]), np.uint8)
        pieces = [(_FIRST, gloo.bytes_of(body[:_FIRST_PIECE_BYTES]))]
        if len(body) > _FIRST_PIECE_BYTES:
            pieces.append((_REST, gloo.bytes_of(body[_FIRST_PIECE_BYTES:])))
        self._transfer(self._group.send, [*pieces, *enumerate(large, _TENSORS)], self._timeout)

    def receive(self, patience: timedelta | None = None) -> Message:
        self._transfer(self._group.recv, [(_FIRST, self._inbox_tensor)], patience or self._timeout)
        body = self._inbox
        text_length, length = _LENGTHS.unpack_from(body.data)
        if length > _FIRST_PIECE_BYTES:
            body = np.empty(length, np.uint8)
            body[:_FIRST_PIECE_BYTES] = self._inbox
            self._transfer(self._group.recv, [(_REST, gloo.bytes_of(body[_FIRST_PIECE_BYTES:]))], self._timeout)
        start = _LENGTHS.size + text_length
        header, described = json.loads(body[_LENGTHS.size : start].tobytes())
        arrays: list[np.ndarray] = []
        large, texts = [], []
        for number, shape in described:
            dtype = dtypes.DType(number)
            if dtype is dtypes.string:
                texts.append(len(arrays))
            array = np.empty(shape, np.uint8 if dtype is dtypes.string else dtype.numpy)
            if array.dtype.hasobject:
                raise ValueError(f"A tensor of type {dtype.name} cannot travel")
            if array.nbytes > _LARGEST_INLINE:
                large.append(gloo.bytes_of(array))
            else:
                array.reshape(-1).view(np.uint8)[:] = body[start : start + array.nbytes]
                start += array.nbytes
            arrays.append(array)
        self._transfer(self._group.recv, list(enumerate(large, _TENSORS)), self._timeout)
        for at in texts:
            arrays[at] = from_tensor_proto(messages.TensorProto.FromString(arrays[at].tobytes()))
        return Message(header, arrays)

    def close(self) -> None:
        """Also wakes a thread that waits on this channel. Gloo offers no way but to let a wait time out."""
        with contextlib.suppress(ConnectionError):
            self._transfer(self._group.recv, [(_UNUSED, self._inbox_tensor)], timedelta(milliseconds=1))

    def _transfer(self, start: Any, pieces: list[tuple[int, Any]], patience: timedelta) -> None:
        with connection_errors():
            for transfer in [start([tensor], self._peer, tag) for tag, tensor in pieces]:
                transfer.wait(patience)


@contextlib.contextmanager
def connection_errors() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise ConnectionError("it did not answer in time" if "Timed out" in str(error) else "it is gone") from error
