"""Rewrites a plan's ordered steps so that other tasks' state is reached in few round trips.

An op on such state moves into a fragment, and so does arithmetic on it that the program placed on its task. Fragments
are put off until something needs them, so that a step's updates travel together. Local ops get a fetched copy of a
variable, which lasts until the run writes that variable or waits at another task. Fetches join the earliest one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from stillflow.graph.errors import InvalidArgumentError
from stillflow.graph.guards import ALWAYS, Guard
from stillflow.graph.walks import reachable
from stillflow.ops import Operation
from stillflow.runtime.cluster.batches import Batch, fetched, may_block, remote_of
from stillflow.runtime.cluster.fragments import can_run_at_owner
from stillflow.runtime.cluster.remote import Remote
from stillflow.runtime.steps import Call, Read, Repeat, Step, Use, Value, flattened

if TYPE_CHECKING:
    from stillflow.runtime.cluster.peers import Peer

PeerOf = Callable[[Operation], "Peer | None"]


def split(ordered: list[Step], results: list[Use], peer_of: PeerOf) -> tuple[list[Step], list[Use]]:
    """Each returned step comes `after` only others of them."""
    whole = _Whole(ordered, peer_of)
    block = _Block(whole, None, None)
    steps, results = block.rewrite(ordered, results)
    for batch in whole.batches:
        batch.finish()
    return steps, results


def _handles(step: Step) -> list[Remote]:
    """The state that a step is handed, as opposed to the variables whose values it takes."""
    return [remote for use in step.inputs if (remote := remote_of(use)) and not use.is_alias]


class _Whole:
    """What the blocks of a plan share."""

    def __init__(self, ordered: list[Step], peer_of: PeerOf) -> None:
        self.peer_of = peer_of
        self.batches: list[Batch] = []
        self.batch_of: dict[Step | Value, Batch] = {}  # for the steps that moved, and the values that are made there
        self.stand_ins: dict[Step, Step] = {}
        self.steps = set(flattened(ordered))
        self._gives_gradients = any(step.node.type.endswith("AccumulatorApplyGradient") for step in self.steps)

    def travels_alone(self, step: Step) -> bool:
        """A wait must not hold up an op of its own run that could end it. Taking gradients seldom has one."""
        return may_block(step) and (self._gives_gradients or not step.node.type.endswith("AccumulatorTakeGradient"))

    def steps_before(self, step: Step) -> list[Step]:
        """The nearest that have work to do."""
        found = reachable(step.after, lambda each: () if each in self.steps else each.after)
        return [each for each in found if each in self.steps]


class _Block:
    """The top level of a plan, or one loop."""

    def __init__(self, whole: _Whole, parent: _Block | None, loop: Repeat | None) -> None:
        self._whole, self._parent, self._loop = whole, parent, loop
        self._waits = loop is not None and any(may_block(step) and _handles(step) for step in flattened([loop]))
        self._placed: list[Step] = []
        self._pending: dict[Peer, Batch] = {}
        self._fetches: dict[tuple[Peer, Guard], Batch] = {}  # placed already, and still open to more reads
        self._copies: dict[Remote, list[tuple[Guard, Value]]] = {}
        self._last_writer: dict[Peer, Step] = {}
        self._before: list[Step] = []  # what the step in hand comes after

    def rewrite(self, steps: list[Step], results: list[Use]) -> tuple[list[Step], list[Use]]:
        for step in steps:
            self._before = self._whole.steps_before(step)
            if peer := self._owner(step):
                self._move(step, peer)
            else:
                self._keep(step)
        self._before = []
        results = [self._local(use, ALWAYS) for use in results]
        self._make_available(use.value for use in results)
        self._send(self._pending.values())
        placed, self._placed, self._fetches = self._placed, [], {}
        return placed, results

    def _owner(self, step: Step) -> Peer | None:
        """The task at which a step should run, if that is not this one."""
        node, peer_of = step.node, self._whole.peer_of
        if _is_read(step) and (remote := remote_of(step.inputs[0])):
            consumers = node.outputs[0].consumers()
            return remote.peer if consumers and all(peer_of(each) is remote.peer for each in consumers) else None
        if not isinstance(step, Call) or step.rule is not node.rule or not can_run_at_owner(step.rule):
            return None
        first = remote_of(step.inputs[0]) if step.inputs else None
        if step.rule.traits.stateful:
            cells = [use.value.cell for use in step.inputs if use.value.cell and not use.is_alias]
            owners = {cell.peer if isinstance(cell, Remote) else None for cell in cells}
            if len(owners) > 1:
                message = f"Cannot colocate the variables of {node.name}: they are placed on different tasks."
                raise InvalidArgumentError(None, node, f"{message}\n{node.describe()}")
            return first.peer if first and not step.inputs[0].is_alias else None
        if _handles(step):
            return None
        takes_little = step.rule.traits.reads_rows or step.rule.reads_only_shapes
        if first and takes_little and self._copy(first, step.guard) is None:
            return first.peer
        peer = peer_of(node)
        pending = peer and self._pending.get(peer)
        for use in step.inputs if peer else ():
            remote = remote_of(use)
            if (remote and remote.peer is peer) or (pending and self._whole.batch_of.get(use.value) is pending):
                return peer
        return None

    def _move(self, step: Step, peer: Peer) -> None:
        is_alone = self._whole.travels_alone(step)
        step.inputs = [
            use if (remote := remote_of(use)) and remote.peer is peer else self._local(use, step.guard)
            for use in step.inputs
        ]
        if is_alone:
            self._send(self._pending.values())
        elif (pending := self._pending.get(peer)) and pending.guard != step.guard:
            self._send([pending])
        batch = self._pending.get(peer) or self._new_batch(peer, step.guard, step.node)
        self._pending[peer] = batch
        batch.after += self._predecessors(step, batch)
        batch.add(step)
        self._whole.batch_of.update(dict.fromkeys([step, *step.outputs], batch))
        self._forget(step.writes, may_block(step))
        if is_alone:
            self._send([batch])

    def _keep(self, step: Step) -> None:
        if _is_read(step) and (remote := remote_of(step.inputs[0])):
            step = self._as_fetched(step, remote)
        else:
            step.inputs = [self._local(use, step.guard) for use in step.inputs]
        if isinstance(step, Repeat):
            self._rewrite_loop(step)
        elif isinstance(step, Call) and step.rule.traits.waits:
            self._send(self._pending.values())  # Whoever ends the wait may be waiting for these.
        touched = step.reads | step.writes
        self._send([each for each in self._pending.values() if each.reads & step.writes or each.writes & touched])
        step.after = self._predecessors(step, None)
        step.reads = {cell for cell in step.reads if not isinstance(cell, Remote)}
        self._placed.append(step)

    def _as_fetched(self, step: Step, remote: Remote) -> Step:
        call = fetched(step, self._fetch(remote, step.guard))
        self._whole.stand_ins[step] = call
        return call

    def _rewrite_loop(self, loop: Repeat) -> None:
        self._send(self._pending.values())
        before, inner = self._before, _Block(self._whole, self, loop)
        loop.head, _ = inner.rewrite(loop.head, [])
        loop.body, loop.nexts = inner.rewrite(loop.body, loop.nexts)
        loop.captures = [value for value in loop.captures if not isinstance(value.cell, Remote)]
        written = {cell for cell in loop.writes if isinstance(cell, Remote)}
        loop.writes -= written
        self._forget(written, inner._waits)
        if written or inner._waits:
            self._fetches = {}
        self._last_writer.update((remote.peer, loop) for remote in written)
        self._before = before

    def _predecessors(self, step: Step, joined: Batch | None) -> list[Step]:
        """Places whatever a step needs, save for the batch that it joins."""
        whole = self._whole
        values = [value for value in step.values_used() if not joined or whole.batch_of.get(value) is not joined]
        self._make_available(values)
        earlier = [whole.batch_of.get(each) or whole.stand_ins.get(each, each) for each in self._before]
        earlier += [whole.batch_of[value] for value in values if value in whole.batch_of]
        earlier = [each for each in dict.fromkeys(earlier) if each is not joined]
        self._send([batch for batch in self._pending.values() if batch in earlier])
        return earlier

    def _make_available(self, values: Iterable[Value]) -> None:
        for value in values:
            if batch := self._whole.batch_of.get(value):
                batch.export(value)
                if self._pending.get(batch.peer) is batch:
                    self._send([batch])

    def _send(self, batches: Iterable[Batch]) -> None:
        for batch in list(batches):
            self._placed.append(self._pending.pop(batch.peer))
            if batch.writes or batch.may_block:
                self._last_writer[batch.peer] = batch
                self._fetches = {}

    def _forget(self, written: Iterable[object], everything: bool) -> None:
        if everything:
            self._copies = {}
        for cell in written:
            self._copies.pop(cell, None)  # type: ignore[call-overload]

    def _local(self, use: Use, guard: Guard) -> Use:
        remote = remote_of(use)
        return Use(self._fetch(remote, guard | use.guard), use.guard) if remote and use.is_alias else use

    def _copy(self, remote: Remote, guard: Guard) -> Value | None:
        return next((value for known, value in self._copies.get(remote, ()) if known <= guard), None)

    def _fetch(self, remote: Remote, guard: Guard) -> Value:
        if value := self._copy(remote, guard):
            return value
        if self._parent and self._loop and remote not in self._loop.writes and not self._waits:
            value, guard = self._parent._fetch(remote, self._loop.guard), ALWAYS
            self._loop.captures.append(value)
        else:
            batch = self._batch_to_fetch(remote, guard)
            value = batch.add_fetch(remote)
            self._whole.batch_of[value] = batch
        self._copies.setdefault(remote, []).append((guard, value))
        return value

    def _batch_to_fetch(self, remote: Remote, guard: Guard) -> Batch:
        peer, pending = remote.peer, self._pending.get(remote.peer)
        if pending and (remote in pending.writes or pending.may_block):
            if pending.guard == guard:
                return pending
            self._send([pending])
        if (peer, guard) not in self._fetches:
            batch = self._fetches[peer, guard] = self._new_batch(peer, guard, remote.node)
            batch.after += [self._last_writer[peer]] if peer in self._last_writer else []
            self._placed.append(batch)
        return self._fetches[peer, guard]

    def _new_batch(self, peer: Peer, guard: Guard, node: Operation) -> Batch:
        self._whole.batches.append(Batch(peer, guard, node))
        return self._whole.batches[-1]


def _is_read(step: Step) -> bool:
    return isinstance(step, Read) or (isinstance(step, Call) and step.node.type == "ReadVariableOp")
