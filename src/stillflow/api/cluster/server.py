"""`tf.train.Server`: makes this process a task of a cluster."""

from __future__ import annotations

import contextlib
import socket
import threading
from typing import Any

from stillflow.api.train.cluster_spec import ClusterSpec
from stillflow.formats import messages
from stillflow.graph.errors import InternalError, NotFoundError, invalid
from stillflow.runtime.cluster.names import TaskName
from stillflow.runtime.cluster.tasks import LocalTask


def _server_def(given: Any, job_name: str | None, task_index: int | None, protocol: str | None, config: Any) -> Any:
    if isinstance(given, messages.ServerDef):
        definition = messages.ServerDef.FromString(given.SerializeToString())
    else:
        try:
            cluster = ClusterSpec(given)
        except TypeError:
            raise TypeError(
                "Could not convert `server_or_cluster_def` to a `tf.train.ServerDef` or `tf.train.ClusterSpec`."
            ) from None
        job_name = _only(cluster.jobs, "job_name") if job_name is None else job_name
        task_index = _only(cluster.task_indices(job_name), "task_index") if task_index is None else task_index
        definition = messages.ServerDef(cluster=cluster.as_cluster_def(), protocol="grpc")
    for field, value in ("job_name", job_name), ("task_index", task_index), ("protocol", protocol):
        if value is not None:
            setattr(definition, field, value)
    if config is not None:
        definition.default_session_config.MergeFrom(config)
    return definition


def _only(choices: list[Any], parameter: str) -> Any:
    if len(choices) != 1:
        raise ValueError(f"Must specify an explicit `{parameter}`.")
    return choices[0]


class Server:
    """It listens on its own address in the cluster, and lives as long as the process."""

    def __init__(
        self,
        server_or_cluster_def: Any,
        job_name: str | None = None,
        task_index: int | None = None,
        protocol: str | None = None,
        config: Any = None,
        start: bool = True,
    ) -> None:
        self._server_def = definition = _server_def(server_or_cluster_def, job_name, task_index, protocol, config)
        if definition.protocol.partition("+")[0] != "grpc":
            raise NotFoundError.of(f"No server factory registered for the protocol {definition.protocol!r}.")
        jobs = definition.cluster.job
        cluster = {TaskName(job.name, index): address for job in jobs for index, address in job.tasks.items()}
        name = TaskName(definition.job_name, definition.task_index)
        if name.job not in [job.name for job in jobs]:
            raise InternalError.of(f'Job "{name.job}" was not defined in cluster')
        if name not in cluster:
            raise invalid(f'Task {name.number} was not defined in job "{name.job}"')
        has_config = definition.HasField("default_session_config")
        self._task = LocalTask(name, cluster, definition.default_session_config if has_config else None)
        if start:
            self.start()

    @property
    def server_def(self) -> Any:
        return self._server_def

    @property
    def target(self) -> str:
        return self._task.target

    def start(self) -> None:
        self._task.start()

    def join(self) -> None:
        """Serves until the process is ended."""
        threading.Event().wait()

    @staticmethod
    def create_local_server(config: Any = None, start: bool = True) -> Server:
        return Server({"local": ["localhost:0"]}, config=config, start=start)


def create_local_cluster(
    num_workers: int, num_ps: int, protocol: str = "grpc", worker_config: Any = None, ps_config: Any = None
) -> tuple[list[Server], list[Server]]:
    """Workers and parameter servers, all in this process."""
    with contextlib.ExitStack() as stack:
        holders = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(num_workers + num_ps)]
        addresses = [f"localhost:{holder.getsockname()[1]}" for holder in holders]
    jobs = {"worker": addresses[:num_workers], "ps": addresses[num_workers:]}
    cluster = {job: tasks for job, tasks in jobs.items() if tasks}
    workers = [Server(cluster, "worker", index, protocol, worker_config) for index in range(num_workers)]
    return workers, [Server(cluster, "ps", index, protocol, ps_config) for index in range(num_ps)]
