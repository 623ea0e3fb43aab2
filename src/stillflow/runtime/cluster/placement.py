"""Which task each op of a session belongs to."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.backends import numpy_namespace
from stillflow.graph.devices import DeviceSpec
from stillflow.graph.errors import AbortedError, InvalidArgumentError, NotInStillflowError
from stillflow.graph.operation import Operation
from stillflow.runtime.cluster.fragments import VARIABLES, can_be_served
from stillflow.runtime.cluster.names import TaskName
from stillflow.runtime.cluster.remote import Remote
from stillflow.runtime.cluster.splitting import split
from stillflow.runtime.cluster.tasks import LocalTask
from stillflow.runtime.state import Run
from stillflow.runtime.steps import Call, Step, Use, flattened


def _is_shared(op: Operation) -> bool:
    """State that only one session can reach may as well live in that session."""
    return op.type in VARIABLES or bool(op.attrs.get("shared_name") or op.attrs.get("use_node_name_sharing"))


class Placement:
    """The cluster as one session sees it."""

    def __init__(self, task: LocalTask, is_soft: bool, close_session: Callable[[], None]) -> None:
        self.task, self._is_soft = task, is_soft
        self._close_session = weakref.WeakMethod(close_session)
        self._is_aborted = False
        self._tasks_by_device: dict[str, TaskName | None] = {}
        task.sessions.add(self)

    def abort(self) -> None:
        self._is_aborted = True
        if close := self._close_session():
            close()

    def check(self) -> None:
        if self._is_aborted:
            raise AbortedError.of("The session was ended by Session.reset.")

    def task_of(self, op: Operation) -> TaskName | None:
        """This session's own wherever the device allows that. None if the cluster has no such task."""
        if op.device not in self._tasks_by_device:
            spec = DeviceSpec.from_string(op.device)
            names = [self.task.name, *sorted(self.task.cluster)]
            fitting = (name for name in names if spec.job in (None, name.job) and spec.task in (None, name.number))
            self._tasks_by_device[op.device] = next(fitting, self.task.name if self._is_soft else None)
        return self._tasks_by_device[op.device]

    def open(self, op: Operation, run: Run) -> Any:
        """The state that an op declared `once` gives."""
        if not _is_shared(op):
            return op.rule.kernel(numpy_namespace, run)
        if (name := self.task_of(op)) is None:
            known = ", ".join(map(str, self.task.cluster))
            message = f"Cannot assign a device for operation {op.name}: it is placed on {op.device}, but the tasks are"
            raise InvalidArgumentError(None, op, f"{message} {known}.\n{op.describe()}")
        # Each worker fills a constant table for itself.
        if owner := self.task if op.type.startswith("HashTable") else self.task.in_this_process(name):
            return op.rule.kernel(numpy_namespace, Run(owner.state))
        if not can_be_served(op.type):
            raise NotInStillflowError(f"a shared {op.type} on another task ({op.name} is placed on {op.device})")
        kind = "variable" if op.type in VARIABLES else op.type
        key = name, kind, op.attrs["container"], op.attrs["shared_name"] or op.name
        return run.resource(key, lambda: Remote(op, self.task.peer(name), Run(self.task.state)))

    def distribute(
        self, all_steps: list[Step], ordered: list[Step], results: list[Use]
    ) -> tuple[list[Step], list[Use]]:
        """The steps and results of a plan, with each use of another task's state made a call to that task."""
        with_state = {self.task_of(step.node) for step in all_steps if step.node.rule.traits.once}
        for step in flattened(ordered):
            if isinstance(step, Call):
                self._check_placement(step.node, with_state)
        return split(ordered, results, self._peer_of)

    def is_all_here(self, ops: Iterable[Operation]) -> bool:
        return not any(self._peer_of(op) for op in ops if _is_shared(op))

    def _peer_of(self, op: Operation) -> Any:
        name = self.task_of(op)
        return None if name is None or self.task.in_this_process(name) else self.task.peer(name)

    def _check_placement(self, op: Operation, with_state: set[TaskName | None]) -> None:
        name = self.task_of(op)
        if name is None or self.task.in_this_process(name):
            return
        if op.rule.traits.stateful and _is_shared(op):
            raise NotInStillflowError(f"a shared {op.type} on another task ({op.name} is placed on {op.device})")
        if name.job != "ps" and name not in with_state and "/task:" in op.device:
            raise NotInStillflowError(
                f"in-graph replication: {op.name} is placed on {op.device}, but this session is on {self.task.name}. "
                "Each worker must build and run its own copy of the model"
            )
