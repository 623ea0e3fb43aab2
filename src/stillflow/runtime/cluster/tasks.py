"""The tasks that this process is, with the state that each holds for all its sessions."""

from __future__ import annotations

import dataclasses
import os
import socket
import threading
import weakref
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from stillflow.graph.errors import NotFoundError, NotInStillflowError, UnknownError
from stillflow.graph.graph import Graph
from stillflow.runtime import settings
from stillflow.runtime.cluster.names import TaskName, host_and_port, resolve
from stillflow.runtime.state import Run, State

if TYPE_CHECKING:
    from stillflow.runtime.cluster.peers import Peer
    from stillflow.runtime.cluster.placement import Placement
    from stillflow.runtime.cluster.service import Service

_SCHEME = "grpc://"  # Programs build targets themselves, so the name stays.

_tasks: list[LocalTask] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_tasks.clear)  # A child's copy of their state is not the real one.


class LocalTask:
    def __init__(self, name: TaskName, cluster: Mapping[TaskName, str], config: Any) -> None:
        self.name, self.cluster, self.config = name, cluster, config
        self._host = host_and_port(cluster[name])[0]
        try:
            family, address = resolve(cluster[name])
            self._listener = socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
        except OSError as error:
            raise UnknownError.of(f"Could not start the server of {name} on {cluster[name]}: {error}") from None
        self._port = self._listener.getsockname()[1]
        self.target = f"{_SCHEME}localhost:{self._port}"
        own = settings.for_new_sessions.with_config(config) if config else settings.for_new_sessions
        # Fragments are a few large updates, from which compiling gains nothing.
        self.state = State(dataclasses.replace(own, native="off"), Graph())
        self.sessions: weakref.WeakSet[Placement] = weakref.WeakSet()
        self._service: Service | None = None
        self._peers: dict[TaskName, Peer] = {}
        self._lock = threading.Lock()
        _tasks.append(self)

    def start(self) -> None:
        """A task that is its whole cluster has no callers, and is spared the import of PyTorch."""
        with self._lock:
            if self._service is None and len(self.cluster) > 1:
                from stillflow.runtime.cluster.service import Service

                self._service = Service(self, self._listener)

    def is_at(self, address: str) -> bool:
        host, port = host_and_port(address)
        return port == self._port and host in (self._host, "localhost", "127.0.0.1")

    def in_this_process(self, name: TaskName) -> LocalTask | None:
        if name == self.name:
            return self
        return next((task for task in _tasks if task.name == name and task.cluster[name] == self.cluster[name]), None)

    def peer(self, name: TaskName) -> Peer:
        from stillflow.runtime.cluster.peers import Peer

        self.start()
        with self._lock:
            assert self._service is not None
            if name not in self._peers:
                self._peers[name] = Peer(name, self.cluster[name], self.name, self._service.device)
            return self._peers[name]

    def clear(self, containers: Sequence[str]) -> None:
        """Drops this task's state in these containers, and ends its sessions."""
        resources = self.state.resources
        containers = ["" if name == self.name.job else name for name in containers]  # The default has the job's name.
        for key in list(resources):
            if isinstance(key, tuple) and key[1] in containers:
                del resources[key]
        if self._service is not None:
            self._service.plans = {}
        for session in list(self.sessions):
            session.abort()

    def reset_cluster(self, containers: Sequence[str]) -> None:
        for name in self.cluster:
            if task := self.in_this_process(name):
                task.clear(containers)
            else:
                self.peer(name).call(Run(self.state), {"reset": list(containers)})


def find_task(target: str) -> LocalTask | None:
    return next((task for task in _tasks if task.is_at(target.removeprefix(_SCHEME))), None)


def task_of_target(target: str | bytes) -> LocalTask:
    text = target.decode() if isinstance(target, bytes) else target
    if not text.startswith(_SCHEME):
        raise NotFoundError.of(f'No session factory registered for the given session options: {{target: "{text}"}}')
    if (task := find_task(text)) is None:
        raise NotInStillflowError(f"a session whose target ({text}) is not a tf.train.Server of this process")
    return task
