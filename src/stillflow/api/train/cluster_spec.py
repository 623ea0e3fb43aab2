"""`ClusterSpec`: which address each task of each job has."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stillflow.api.platform.text import as_text
from stillflow.formats import messages


def _addresses(job_name: str, tasks: Any) -> dict[int, str]:
    if not isinstance(tasks, list | tuple | Mapping):
        raise TypeError(f"The tasks for job {job_name!r} must be a list or a dictionary from integers to strings.")
    try:
        return {
            index: as_text(address)
            for index, address in (sorted(tasks.items()) if isinstance(tasks, Mapping) else enumerate(tasks))
        }
    except TypeError:
        raise TypeError(f"The task addresses of job {job_name!r} must be bytes or unicode: {tasks!r}") from None


class ClusterSpec:
    """A job's tasks are a list of addresses, or a dict by index if some are missing."""

    def __init__(self, cluster: Any) -> None:
        if isinstance(cluster, ClusterSpec):
            cluster = cluster._jobs
        elif isinstance(cluster, messages.ClusterDef):
            cluster = {job.name: job.tasks for job in cluster.job}
        elif not isinstance(cluster, dict):
            raise TypeError(
                "`cluster` must be a dictionary mapping one or more job names to lists of network addresses, "
                "or a `ClusterDef` protocol buffer"
            )
        self._jobs: dict[str, dict[int, str]] = {as_text(job): _addresses(job, tasks) for job, tasks in cluster.items()}

    @property
    def jobs(self) -> list[str]:
        return list(self._jobs)

    def _tasks(self, job_name: str) -> dict[int, str]:
        if job_name not in self._jobs:
            raise ValueError(f"No such job in cluster: {job_name!r}")
        return self._jobs[job_name]

    def num_tasks(self, job_name: str) -> int:
        return len(self._tasks(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        return list(self._tasks(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        if task_index not in self._tasks(job_name):
            raise ValueError(f"No task with index {task_index!r} in job {job_name!r}")
        return self._jobs[job_name][task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """The addresses by index, with None for a missing task."""
        tasks = self._tasks(job_name)
        return [tasks.get(index) for index in range(max(tasks, default=-1) + 1)]

    def as_dict(self) -> dict[str, Any]:
        return {
            job: list(tasks.values()) if max(tasks, default=0) + 1 == len(tasks) else dict(tasks)
            for job, tasks in self._jobs.items()
        }

    def as_cluster_def(self) -> Any:
        return messages.ClusterDef(job=[{"name": job, "tasks": tasks} for job, tasks in sorted(self._jobs.items())])

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return self._jobs == (other._jobs if isinstance(other, ClusterSpec) else other)

    def __repr__(self) -> str:
        return f"ClusterSpec({dict(sorted(self.as_dict().items()))})"
