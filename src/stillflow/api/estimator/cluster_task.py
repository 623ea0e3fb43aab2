"""What a task of a TF_CONFIG cluster needs before it trains: its server, and the placing of variables."""

from __future__ import annotations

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


def take_place_in_cluster(config: RunConfig) -> None:
    """Never returns on a parameter server. Workers start one by one, since a fresh model bears stale gradients ill."""
    if find_task(config.master) is not None:
        return
    server = Server(config.cluster_spec, config.task_type, config.task_id, config.protocol, config.session_config)
    if config.task_type == TaskType.PS:
        server.join()
    if config.task_type == TaskType.WORKER:
        delay = min((config.task_id + 1) * _DELAY_FOR_EACH_WORKER, _LONGEST_DELAY)
        logs.info("Waiting %d secs before starting training.", delay)
        time.sleep(delay)
