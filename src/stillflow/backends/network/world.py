"""The workers of a Horovod program, and their collectives.

Before each collective every worker tells every other what it is about to do. So a worker that is gone, late or doing
something else is known by its rank, and Gloo never sees buffers of different sizes, on which it ends the process.
"""

from __future__ import annotations

import atexit
import contextlib
import hashlib
import json
import os
import socket
import threading
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any, NoReturn

import numpy as np

from stillflow.backends.network import gloo
from stillflow.backends.network.environment import RENDEZVOUS_VARIABLE, Place, timeout_seconds, timeout_text
from stillflow.graph.errors import FailedPreconditionError, UnknownError

_HEADER_BYTES = 4096
_LONGEST_DESCRIPTION = 300
_BUCKET_BYTES = 64 << 20
_INQUEST_SECONDS = 5.0


class World:
    def __init__(self, place: Place) -> None:
        self._rank, self._size = place.rank, place.world_size
        self._others = [rank for rank in range(self._size) if rank != self._rank]
        self._lock = threading.Lock()
        self._failure = ""
        self._store, device = _meeting_place(place)
        prefix = f"stillflow/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}"  # The store outlives a restart.
        arrivals = [f"{prefix}/arrived/{rank}" for rank in range(self._size)]
        self._store.set(arrivals[self._rank], "")
        try:
            self._store.wait(arrivals, gloo.timeout())
        except RuntimeError:
            absent = [rank for rank, key in enumerate(arrivals) if not self._store.check([key])]
            self._fail(f"{_named(absent)} did not call hvd.init() within {timeout_text()}")
        self._group = gloo.join_group(self._store, prefix, self._rank, self._size, device)
        atexit.register(self._leave, os.getpid())

    def _leave(self, process: int) -> None:
        """Ends Gloo's thread. It needs the GIL to drop its last tensor, and asking for that during shutdown aborts."""
        if os.getpid() == process and self._lock.acquire(blocking=False):
            self._failure, self._group = "Horovod has been shut down: the process is ending.", None
            self._lock.release()

    def allreduce(self, name: str, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The sums of arrays of one dtype."""
        sums: list[np.ndarray] = []
        with self._agreed(f"allreduce {name} of {arrays[0].dtype} {[list(array.shape) for array in arrays]}"):
            for bucket in _buckets(arrays):
                fused, start = np.concatenate(bucket, axis=None), 0
                if fused.size:
                    self._group.allreduce([gloo.torch.from_numpy(fused)]).wait()
                for array in bucket:
                    sums.append(fused[start : start + array.size].reshape(array.shape))
                    start += array.size
        return sums

    def allgather(self, name: str, array: np.ndarray) -> np.ndarray:
        row = array.shape[1:]
        with self._agreed(f"allgather {name} of {array.dtype} rows {list(row)}", len(array)) as lengths:
            whole = np.empty((sum(lengths), *row), array.dtype)
            parts = np.split(whole, np.cumsum(lengths[:-1]))
            parts[self._rank][...] = array
            for rank, part in enumerate(parts):
                self._spread(part, rank)
        return whole

    def broadcast(self, name: str, array: np.ndarray, root: int) -> np.ndarray:
        with self._agreed(f"broadcast {name} of {array.dtype} {list(array.shape)} from worker {root}"):
            copy = np.array(array, order="C")
            self._spread(copy, root)
        return copy

    def _spread(self, array: np.ndarray, root: int) -> None:
        if array.size:
            self._group.broadcast(gloo.bytes_of(array), root).wait()

    @contextlib.contextmanager
    def _agreed(self, call: str, length: int = 0) -> Iterator[list[int]]:
        """Gives each worker's `length`, once all are known to be at this call."""
        own = _header(call, length)
        with self._lock:
            if self._failure:
                raise UnknownError.of(self._failure)
            headers, lost, late = self._exchange(own, timeout_seconds())
            if lost:
                self._fail(f"{_named(lost)} ended or lost the connection before {own['call']}")
            if late:
                self._fail(f"{_named(late)} did not reach {own['call']} within {timeout_text()}")
            if any(header["digest"] != own["digest"] for header in headers):
                calls = "".join(f"\n  worker {rank}: {header['call']}" for rank, header in enumerate(headers))
                raise FailedPreconditionError.of(f"Mismatched collectives: the workers called different ones.{calls}")
            try:
                yield [header["length"] for header in headers]
            except RuntimeError as error:
                _, lost, late = self._exchange(_header(f"nothing, since it failed in {call}", 0), _INQUEST_SECONDS)
                self._fail(f"{_named(lost or late)} ended or stalled during {own['call']} ({error})")

    def _exchange(self, own: dict[str, Any], seconds: float) -> tuple[list[dict[str, Any]], list[int], list[int]]:
        """The headers by rank, the workers that are gone, and the first that is late."""
        sent = gloo.bytes_of(np.frombuffer(json.dumps(own).encode(), np.uint8))
        received = {rank: np.zeros(_HEADER_BYTES, np.uint8) for rank in self._others}
        deadline, transfers, lost = time.monotonic() + seconds, [], []
        for rank, buffer in received.items():
            try:
                transfers.append((rank, self._group.recv([gloo.bytes_of(buffer)], rank, 0)))
                transfers.append((rank, self._group.send([sent], rank, 0)))
            except RuntimeError:
                lost.append(rank)
        for rank, transfer in transfers:
            if lost:
                break
            try:
                transfer.wait(timedelta(seconds=max(deadline - time.monotonic(), 0.01)))
            except RuntimeError as error:
                if "Timed out" in str(error):
                    return [], [], [rank]  # That closed every connection, so the others cannot be judged.
                lost.append(rank)
        if lost:
            return [], lost, []
        headers = [json.loads(buffer.tobytes().rstrip(b"\0")) for buffer in received.values()]
        headers.insert(self._rank, own)
        return headers, [], []

    def _fail(self, reason: str) -> NoReturn:
        # Not UnavailableError, after which a monitored session would try again for ever.
        self._failure = f"Horovod has been shut down: {reason}."
        raise UnknownError.of(self._failure) from None


def _header(call: str, length: int) -> dict[str, Any]:
    shown = call if len(call) <= _LONGEST_DESCRIPTION else f"{call[:_LONGEST_DESCRIPTION]}..."
    return {"call": shown, "digest": hashlib.sha256(call.encode()).hexdigest(), "length": length}


def _named(ranks: Sequence[int]) -> str:
    return " and ".join(f"worker {rank}" for rank in ranks) or "a worker"


def _buckets(arrays: Sequence[np.ndarray]) -> Iterator[list[np.ndarray]]:
    bucket: list[np.ndarray] = []
    size = 0
    for array in arrays:
        if bucket and size + array.nbytes > _BUCKET_BYTES:
            yield bucket
            bucket, size = [], 0
        bucket.append(array)
        size += array.nbytes
    yield bucket


def _meeting_place(place: Place) -> tuple[Any, Any]:
    """The store through which the workers find each other, and the Gloo device on which this one listens."""
    if path := os.environ.get(RENDEZVOUS_VARIABLE):
        return gloo.distributed.FileStore(path, place.world_size), gloo.device(hostname="127.0.0.1")
    host, port = os.environ.get("MASTER_ADDR"), os.environ.get("MASTER_PORT", "")
    if not host or not port.isdecimal():
        raise ValueError(f"WORLD_SIZE is {place.world_size}, so MASTER_ADDR and MASTER_PORT must be set too")
    family, _, _, _, address = min(socket.getaddrinfo(host, int(port), type=socket.SOCK_STREAM))
    if place.rank == 0 and os.environ.get("TORCHELASTIC_USE_AGENT_STORE") != "True":
        store = gloo.serve_store(socket.create_server(address, family=family))
    else:
        store = gloo.reach_store(host, int(port))
    if interface := os.environ.get("GLOO_SOCKET_IFNAME"):
        return store, gloo.device(interface=interface)
    with socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect(address)  # This sends nothing. It picks our address on the way to the master.
        return store, gloo.device(hostname=probe.getsockname()[0])
