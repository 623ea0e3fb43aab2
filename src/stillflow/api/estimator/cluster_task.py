"""What a task of a TF_CONFIG cluster needs before it trains: its server, and the placing of variables."""

from __future__ import annotations

import threading
import time
from typing import Any

from stillflow.api.cluster.device_setter import replica_device_setter
from stillflow.api.cluster.server import Server
from stillflow.api.estimator.run_config import RunConfig
from stillflow.api.estimator.tf_config import TaskType
from stillflow.api.platform import logs
from stillflow.runtime.cluster.tasks import find_task

_DELAY_FOR_EACH_WORKER, _LONGEST_DELAY = 5, 60  # seconds


def training_devices(config: RunConfig) -> Any:
    """None if there is no parameter server."""
    worker = f"/job:{config.task_type}/task:{config.task_id}"
    return replica_device_setter(worker_device=worker, cluster=config.cluster_spec)


def start_server(config: RunConfig) -> bool:
    """False if this process already has the task's server."""
    if find_task(config.master) is not None:
        return False
    Server(config.cluster_spec, config.task_type, config.task_id, config.protocol, config.session_config)
    return True


def take_place_in_cluster(config: RunConfig) -> None:
    """Never returns on a parameter server. Workers start one by one, since stale gradients harm a fresh model most."""
    is_new = start_server(config)
    if config.task_type == TaskType.PS:
        threading.Event().wait()
    if config.task_type == TaskType.WORKER and is_new:
        longest = getattr(config, "experimental_max_worker_delay_secs", None)
        delay = min((config.task_id + 1) * _DELAY_FOR_EACH_WORKER, _LONGEST_DELAY if longest is None else longest)
        logs.info("Waiting %d secs before starting training.", delay)
        time.sleep(delay)
