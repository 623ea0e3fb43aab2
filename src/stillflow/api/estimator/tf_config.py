"""This process's place in a cluster, as the environment variable TF_CONFIG gives it."""

from __future__ import annotations

import dataclasses
import json
import os
from typing import Any

from stillflow.api.train.cluster_spec import ClusterSpec


class TaskType:
    MASTER = "master"
    PS = "ps"
    WORKER = "worker"
    CHIEF = "chief"
    EVALUATOR = "evaluator"


@dataclasses.dataclass(frozen=True)
class Placement:
    """The defaults are those of a process on its own."""

    cluster_spec: ClusterSpec = dataclasses.field(default_factory=lambda: ClusterSpec({}))
    task_type: str = TaskType.WORKER
    task_id: int = 0
    global_id_in_cluster: int | None = 0
    master: str = ""
    evaluation_master: str = ""
    is_chief: bool = True
    num_ps_replicas: int = 0
    num_worker_replicas: int = 1

    def device_filters(self) -> list[str]:
        """The tasks that this one talks to."""
        return {
            TaskType.MASTER: ["/job:ps", "/job:master"],
            TaskType.CHIEF: ["/job:ps", "/job:chief"],
            TaskType.WORKER: ["/job:ps", f"/job:worker/task:{self.task_id}"],
            TaskType.PS: ["/job:ps", "/job:worker", "/job:chief", "/job:master"],
        }.get(self.task_type, [])


def read_tf_config() -> dict[str, Any]:
    try:
        config = json.loads(os.environ.get("TF_CONFIG") or "{}")
    except json.JSONDecodeError as error:
        raise ValueError(f"The environment variable TF_CONFIG is not JSON: {error}") from None
    if not isinstance(config, dict):
        raise ValueError(f"The environment variable TF_CONFIG must hold a JSON object, not {config!r}")
    if not isinstance(service := config.get("service"), dict | None):
        raise TypeError(f'If "service" is set in TF_CONFIG, it must be a dict. Given {type(service)}')
    return config


def placement_of(config: dict[str, Any]) -> Placement:
    cluster, task = ClusterSpec(config.get("cluster", {})), config.get("task", {})
    master, evaluation_master = config.get("session_master", ""), config.get("eval_session_master", "")
    if not cluster:
        if task.get("type", TaskType.WORKER) != TaskType.WORKER:
            raise ValueError('If "cluster" is not set in TF_CONFIG, task type must be WORKER.')
        if int(task.get("index", 0)):
            raise ValueError('If "cluster" is not set in TF_CONFIG, task index must be 0.')
        return Placement(master=master, evaluation_master=evaluation_master)
    chief = _chief_job(cluster)
    job, index = _own_task(task)
    if job == TaskType.EVALUATOR:
        if chief == TaskType.MASTER:
            raise ValueError("If `master` node exists in `cluster`, task_type `evaluator` is not supported.")
        return Placement(ClusterSpec({}), job, index, None, "", evaluation_master, False, 0, 0)
    if evaluation_master:
        raise ValueError("Key (eval_session_master) should not be set for task type other than evaluator.")
    if job not in cluster.jobs:
        raise ValueError(f"{job} is not a valid task_type in the cluster_spec of TF_CONFIG: {cluster}")
    if index not in cluster.task_indices(job):
        raise ValueError(f"{index} is not a valid task_id for task_type {job} in the cluster_spec: {cluster}")
    sizes = {name: len(cluster.job_tasks(name)) for name in cluster.jobs}
    if not master and sum(sizes.values()) > 1:
        master = f"grpc://{cluster.task_address(job, index)}"
    jobs = sorted(sizes, key=lambda name: (name != chief, name == TaskType.PS, name))
    global_id = sum(sizes[name] for name in jobs[: jobs.index(job)]) + index
    workers = 1 + sizes.get(TaskType.WORKER, 0)
    return Placement(cluster, job, index, global_id, master, "", job == chief, sizes.get(TaskType.PS, 0), workers)


def _chief_job(cluster: ClusterSpec) -> str:
    chief = TaskType.MASTER if TaskType.MASTER in cluster.jobs else TaskType.CHIEF
    if chief == TaskType.MASTER and TaskType.CHIEF in cluster.jobs:
        raise ValueError("If `master` node exists in `cluster`, job `chief` is not supported.")
    if chief not in cluster.jobs:
        raise ValueError('If "cluster" is set in TF_CONFIG, it must have one "chief" node.')
    if cluster.num_tasks(chief) > 1:
        raise ValueError(f'The "cluster" in TF_CONFIG must have only one "{chief}" node.')
    return chief


def _own_task(task: dict[str, Any]) -> tuple[str, int]:
    for key in "type", "index":
        if task.get(key) in (None, ""):
            raise ValueError(f'If "cluster" is set in TF_CONFIG, task {key} must be set.')
    if int(task["index"]) < 0:
        raise ValueError("Task index must be non-negative number.")
    return task["type"], int(task["index"])
