"""`contrib.learn`'s `RunConfig`, whose clusters need no chief."""

from __future__ import annotations

from collections.abc import Container
from typing import Any

from stillflow.api.estimator import run_config
from stillflow.api.estimator.tf_config import TaskType, read_tf_config
from stillflow.api.platform.text import path_to_str
from stillflow.api.train.cluster_spec import ClusterSpec
from stillflow.formats import messages

# These do not change what is computed.
_BOOKKEEPING = [
    "tf_random_seed",
    "save_summary_steps",
    "save_checkpoints_steps",
    "save_checkpoints_secs",
    "session_config",
    "keep_checkpoint_max",
    "keep_checkpoint_every_n_hours",
    "log_step_count_steps",
]


class Environment:
    LOCAL = "local"
    CLOUD = "cloud"
    GOOGLE = "google"


class ClusterConfig:
    """This process's place, from TF_CONFIG."""

    cluster_spec = run_config.RunConfig.cluster_spec
    master = run_config.RunConfig.master
    evaluation_master = run_config.RunConfig.evaluation_master
    is_chief = run_config.RunConfig.is_chief
    num_ps_replicas = run_config.RunConfig.num_ps_replicas
    num_worker_replicas = run_config.RunConfig.num_worker_replicas
    task_id = run_config.RunConfig.task_id
    task_type = run_config.RunConfig.task_type
    environment = property(lambda self: self._environment)

    def __init__(self, master: str | None = None, evaluation_master: str | None = None) -> None:
        config = read_tf_config()
        self._cluster_spec = cluster = ClusterSpec(config.get("cluster", {}))
        self._task_type, self._task_id = config.get("task", {}).get("type"), self.get_task_id()
        self._master = self._own_address() if master is None else master
        self._evaluation_master = evaluation_master or ""
        sizes = {job: len(cluster.job_tasks(job)) for job in cluster.jobs}
        self._num_ps_replicas, self._num_worker_replicas = sizes.get(TaskType.PS, 0), sizes.get(TaskType.WORKER, 0)
        self._environment = config.get("environment", Environment.LOCAL)
        chief_job = TaskType.MASTER if self._environment == Environment.CLOUD else TaskType.WORKER
        self._is_chief = self._task_id == 0 and self._task_type in (None, chief_job)

    @staticmethod
    def get_task_id() -> int:
        return int(read_tf_config().get("task", {}).get("index") or 0)

    def _own_address(self) -> str:
        cluster, job, index = self._cluster_spec, self._task_type, self._task_id
        if not cluster or not job:
            return ""
        if job not in cluster.jobs:
            raise ValueError(f"{job} is not a valid task_type in the cluster_spec of TF_CONFIG: {cluster}")
        if index not in cluster.task_indices(job):
            raise ValueError(f"{index} is not a valid task_id for task_type {job} in the cluster_spec: {cluster}")
        return f"grpc://{cluster.task_address(job, index)}"


class RunConfig(ClusterConfig, run_config.RunConfig):
    """Serves both kinds of Estimator."""

    tf_config = property(lambda self: self._tf_config)

    def __init__(
        self,
        master: str | None = None,
        num_cores: int = 0,
        log_device_placement: bool = False,
        gpu_memory_fraction: float = 1,
        tf_random_seed: int | None = None,
        save_summary_steps: int | None = 100,
        save_checkpoints_secs: float | None = 0,
        save_checkpoints_steps: int | None = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        protocol: str | None = None,
        evaluation_master: str = "",
        model_dir: Any = None,
        session_config: Any = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        ClusterConfig.__init__(self, master, evaluation_master)
        self._tf_config = messages.ConfigProto(
            log_device_placement=log_device_placement,
            inter_op_parallelism_threads=num_cores,
            intra_op_parallelism_threads=num_cores,
            gpu_options={"per_process_gpu_memory_fraction": gpu_memory_fraction},
        )
        if save_checkpoints_secs == 0:
            save_checkpoints_secs = 600 if save_checkpoints_steps is None else None
        self._save_checkpoints_secs, self._save_checkpoints_steps = save_checkpoints_secs, save_checkpoints_steps
        self._service = self._global_id_in_cluster = None
        self._set(
            model_dir=run_config.agreed_model_dir(path_to_str(model_dir), read_tf_config().get("model_dir")),
            tf_random_seed=tf_random_seed,
            save_summary_steps=save_summary_steps,
            session_config=session_config,
            keep_checkpoint_max=keep_checkpoint_max,
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours,
            log_step_count_steps=log_step_count_steps,
            protocol=protocol,
            session_creation_timeout_secs=session_creation_timeout_secs,
            train_distribute=None,
            eval_distribute=None,
            device_fn=None,
            experimental_max_worker_delay_secs=None,
        )

    def uid(self, whitelist: Container[str] | None = None) -> str:
        """Equal for two configurations that differ only in the `whitelist`."""
        ignored = _BOOKKEEPING if whitelist is None else whitelist
        fields = vars(self) | {"_cluster_spec": sorted(self._cluster_spec.as_dict().items())}
        return ", ".join(f"{name}={fields[name]!r}" for name in sorted(fields) if name[1:] not in ignored)
