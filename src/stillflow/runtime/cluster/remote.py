"""What stands for another task's state in a plan, and the plan-only ops that reach it."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from stillflow.graph import errors
from stillflow.ops import UNKNOWN, Array, Cell, Context, DType, Namespace, Op, Operation, op
from stillflow.runtime.cluster.fragments import VARIABLES, FragmentWriter

if TYPE_CHECKING:
    from stillflow.runtime.cluster.peers import Peer


class Fragment:
    """Runs a fragment at its owner. `nodes` are the program's ops by their position in it."""

    def __init__(self, peer: Peer, definition: bytes, nodes: dict[int, Operation]) -> None:
        self._peer, self._nodes = peer, nodes
        self._definition = np.frombuffer(definition, np.uint8)
        self._request = {"run": hashlib.sha256(definition).hexdigest()}
        self._was_sent = False

    def __call__(self, run: Context, feeds: Sequence[Array]) -> list[Array]:
        reply = self._peer.call(run, self._request, feeds) if self._was_sent else None
        if reply is None or "unknown" in reply.header:
            reply = self._peer.call(run, {"defines": True}, [*feeds, self._definition])
            self._was_sent = True
        if "error" in (header := reply.header):
            kind = errors.exception_type_from_error_code(header["error"])
            raise kind(None, self._nodes.get(header.get("position", -1)), f"{header['text']}\n(on {self._peer})")
        return reply.arrays


class Remote(Cell):
    """A variable, queue, accumulator or table of another process.

    As a cell, it takes part in the ordering of reads and writes. `splitting` then moves its uses into fragments.
    Those that only a run can discover, as inside a function, may read a variable and do nothing else.
    """

    def __init__(self, node: Operation, peer: Peer, run: Context) -> None:
        super().__init__(node.attrs["shared_name"] or node.name, UNKNOWN)
        self.node, self.peer, self._run = node, peer, run

    def add_to(self, writer: FragmentWriter) -> int:
        return writer.add(self.node.type, {**self.node.attrs, "shared_name": self.name})

    @property
    def value(self) -> np.ndarray:  # type: ignore[override]
        if self.node.type not in VARIABLES:
            self.refuse()
        writer = FragmentWriter()
        read = add_read(writer, self, f"{self.add_to(writer)}:0")
        return Fragment(self.peer, writer.finish([read]), {})(self._run, [])[0]

    @property
    def dtype_of_value(self) -> DType:
        return self.node.attrs["dtype"] if self.node.type in VARIABLES else self.node.outputs[0].dtype.base_dtype

    def refuse(self, *arguments: object) -> NoReturn:
        raise errors.UnimplementedError.of(
            f"'{self.name}' lives on {self.peer}, and stillflow cannot use it in this way from another task: not in a "
            "reader, not changed inside a function, and not through a handle that is chosen during the run."
        )

    writable = assign = lend = refuse  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        self.refuse()


def add_read(writer: FragmentWriter, remote: Remote, handle: str) -> str:
    op_type, attr = ("ReadVariableOp", "dtype") if remote.node.type == "VarHandleOp" else ("Identity", "T")
    return f"{writer.add(op_type, {attr: remote.dtype_of_value}, [handle])}:0"


@op("feeds: *Tin", "results: *Tout", name="_AtOwner", context=True, on="numpy")
class AtOwner(Op):
    def kernel(self, xp: Namespace, run: Context, feeds: list[Array]) -> list[Array]:
        return self.fragment(run, feeds)


@op("feeds: *Tin", "results: *Tout", name="_WaitAtOwner", context=True, waits=True, on="numpy")
class WaitAtOwner(AtOwner):
    pass


@op("fetched: T", "value: T", name="_Fetched")
class Fetched(Op):
    """A read that an earlier fetch has already served."""

    def kernel(self, xp: Namespace, fetched: Array) -> Array:
        return fetched
