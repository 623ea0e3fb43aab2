"""`TPUEstimator` and its settings. There is no TPU: the model runs on the local device, as one shard."""

from __future__ import annotations

import re
from collections import namedtuple
from collections.abc import Callable
from typing import Any, Self

from stillflow.api.callables import call_with_named, fn_args
from stillflow.api.estimator import run_config
from stillflow.api.estimator.estimator import Estimator, InputFn
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import BaseTPUEstimatorSpec, verify_model_fn_args
from stillflow.api.losses.weighted import Reduction
from stillflow.api.monitored.hooks.reporting import StepCounterHook
from stillflow.api.monitored.records import number_summary
from stillflow.api.platform import logs
from stillflow.api.train.wrapping import WrappingOptimizer
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Tensor, raw

_RESERVED_PARAMS = ["batch_size", "context"]


class InputPipelineConfig:
    PER_SHARD_V1, PER_HOST_V1, PER_HOST_V2, BROADCAST, SLICED = range(1, 6)


def _check_positive_integer(name: str, value: Any) -> None:
    if not isinstance(value, int):
        raise TypeError(f"{name} must be int, got {type(value)}")
    if value <= 0:
        raise ValueError(f"{name} must be positive, got {value}")


class TPUConfig(
    namedtuple(
        "TPUConfig",
        "iterations_per_loop num_shards num_cores_per_replica per_host_input_for_training tpu_job_name "
        "initial_infeed_sleep_secs input_partition_dims eval_training_input_configuration "
        "experimental_host_call_every_n_steps",
    )
):
    """How a TPU would be fed. Programs read it back; one shard needs none of it."""

    def __new__(
        cls,
        iterations_per_loop: int | str = 2,
        num_shards: int | None = None,
        num_cores_per_replica: int | None = None,
        per_host_input_for_training: int = True,
        tpu_job_name: str | None = None,
        initial_infeed_sleep_secs: float | None = None,
        input_partition_dims: Any = None,
        eval_training_input_configuration: int = InputPipelineConfig.PER_HOST_V1,
        experimental_host_call_every_n_steps: int = 1,
    ) -> Self:
        if not re.fullmatch(r"[1-9]\d*[smh]?", str(iterations_per_loop)):
            raise ValueError(
                f"Invalid TPUConfig `iterations_per_loop` value {iterations_per_loop!r}. "
                "Value must be positive, alone or followed by s, m or h."
            )
        if num_shards is not None:
            _check_positive_integer("TPUConfig num_shards", num_shards)
        if isinstance(pipeline := per_host_input_for_training, bool):
            pipeline = InputPipelineConfig.PER_HOST_V1 if pipeline else InputPipelineConfig.PER_SHARD_V1
        return super().__new__(
            cls,
            iterations_per_loop,
            num_shards,
            num_cores_per_replica,
            pipeline,
            tpu_job_name,
            initial_infeed_sleep_secs,
            input_partition_dims,
            eval_training_input_configuration,
            experimental_host_call_every_n_steps,
        )


class TPUClusterResolver:
    """Resolves every TPU to this process, and asks no service."""

    def __init__(
        self,
        tpu: Any = None,
        zone: str | None = None,
        project: str | None = None,
        job_name: str = "worker",
        coordinator_name: str | None = None,
        coordinator_address: str | None = None,
        credentials: Any = "default",
        service: Any = None,
        discovery_url: str | None = None,
    ) -> None:
        if tpu and tpu != "local":
            logs.warning("stillflow does not connect to the TPU %r: the model runs on this machine.", tpu)

    def master(self, task_type: str | None = None, task_id: int | None = None, rpc_layer: str | None = None) -> str:
        return ""

    get_master = master

    def cluster_spec(self) -> None:
        """None, as for any local master."""


class RunConfig(run_config.RunConfig):
    def __init__(
        self,
        tpu_config: TPUConfig | None = None,
        evaluation_master: str | None = None,
        master: str | None = None,
        cluster: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if master is not None and cluster is not None:
            raise ValueError("Both master and cluster are set.")
        self._tpu_config, self._cluster = tpu_config or TPUConfig(), cluster
        if cluster is not None or master is not None:
            self._master = master if cluster is None else cluster.master()
        if evaluation_master is not None:
            self._evaluation_master = evaluation_master
        elif not self.evaluation_master and self.task_type != "evaluator":
            self._evaluation_master = self.master

    tpu_config = property(lambda self: self._tpu_config)
    cluster = property(lambda self: self._cluster)

    def replace(self, **kwargs: Any) -> Self:
        tpu_config = kwargs.pop("tpu_config", self._tpu_config)
        changed = super().replace(**kwargs)
        changed._tpu_config = tpu_config
        return changed


class CrossShardOptimizer(WrappingOptimizer):
    """The sum or the mean of one shard's gradients is those gradients."""

    def __init__(
        self, opt: Any, reduction: str = Reduction.MEAN, name: str = "CrossShardOptimizer", group_assignment: Any = None
    ) -> None:
        if reduction not in (Reduction.SUM, Reduction.MEAN):
            raise ValueError(f"Unsupported reduction: {reduction}.")
        super().__init__(opt, name)


def cross_replica_sum(x: Any, group_assignment: Any = None, name: str | None = None) -> Tensor:
    return raw.Identity(x, name=name or "CrossReplicaSum")


class _ExamplesPerSecondHook(StepCounterHook):
    def __init__(self, batch_size: int, every_n_steps: int, output_dir: str | None) -> None:
        super().__init__(every_n_steps, output_dir=output_dir)
        self._batch_size = batch_size

    def _log_and_record(self, elapsed_steps: int, elapsed_time: float, global_step: int) -> None:
        rate = self._batch_size * elapsed_steps / elapsed_time
        if self._summary_writer is not None:
            self._summary_writer.add_summary(number_summary("examples/sec", rate), global_step)
        logs.info("examples/sec: %g", rate)


def _with_params(params: Any, **added: Any) -> Any:
    """`params` is a dict or an `HParams`. Values of None are left out."""
    for key, value in added.items():
        if value is None:
            continue
        if isinstance(params, dict):
            params[key] = value
        else:
            (params.set_hparam if key in params else params.add_hparam)(key, value)
    return params


class TPUEstimator(Estimator):
    """Gives the mode's whole batch size to the input and model functions, as `params["batch_size"]`."""

    def __init__(
        self,
        model_fn: Any = None,
        model_dir: Any = None,
        config: RunConfig | None = None,
        params: Any = None,
        use_tpu: bool = True,
        train_batch_size: int | None = None,
        eval_batch_size: int | None = None,
        predict_batch_size: int | None = None,
        batch_axis: Any = None,
        eval_on_tpu: bool = True,
        export_to_tpu: bool = True,
        export_to_cpu: bool = True,
        warm_start_from: Any = None,
        embedding_config_spec: Any = None,
        export_saved_model_api_version: Any = 1,
    ) -> None:
        if not isinstance(config, RunConfig):
            raise ValueError("`config` must be provided with type `tpu_config.RunConfig`")
        if params is not None and any(key in params for key in _RESERVED_PARAMS):
            raise ValueError(f"{_RESERVED_PARAMS} are reserved keys but existed in params {params}.")
        if embedding_config_spec is not None:
            raise NotInStillflowError("TPU embeddings (embedding_config_spec)")
        if use_tpu:
            if train_batch_size is None:
                raise ValueError("`train_batch_size` cannot be `None`")
            _check_positive_integer("train_batch_size", train_batch_size)
            logs.warning("stillflow has no TPU: the model runs on the local device, with each batch as one shard.")
        verify_model_fn_args(model_fn, params)
        self._batch_sizes = {
            ModeKeys.TRAIN: train_batch_size,
            ModeKeys.EVAL: eval_batch_size,
            ModeKeys.PREDICT: predict_batch_size,
        }
        self._is_exporting = False
        super().__init__(self._adapted(model_fn), model_dir, config, params or {}, warm_start_from)

    def _adapted(self, model_fn: Callable[..., Any]) -> Callable[..., Any]:
        def adapted(features: Any, labels: Any, mode: str, config: RunConfig, params: Any) -> Any:
            if "params" not in (names := fn_args(model_fn)):
                raise ValueError(_needs_params("model_fn", model_fn))
            if labels is not None and "labels" not in names:
                raise ValueError("model_fn does not take labels, but input_fn returns labels.")
            batch_size = None if self._is_exporting else self._batch_sizes[mode]
            params = _with_params(params, batch_size=batch_size, use_tpu=False)
            spec = call_with_named(model_fn, features=features, labels=labels, mode=mode, config=config, params=params)
            if isinstance(spec, BaseTPUEstimatorSpec):
                spec = spec.as_estimator_spec()
            if mode != ModeKeys.TRAIN or not (batch_size and config.log_step_count_steps):
                return spec
            folder = self.model_dir if config.save_summary_steps else None
            counter = _ExamplesPerSecondHook(batch_size, config.log_step_count_steps, folder)
            return spec._replace(training_hooks=(*spec.training_hooks, counter))

        return adapted

    def _call_input_fn(self, input_fn: InputFn, mode: str) -> Any:
        if "params" not in fn_args(input_fn):
            raise ValueError(_needs_params("input_fn", input_fn))
        params = _with_params(self.params, batch_size=self._batch_sizes[mode])
        return call_with_named(input_fn, mode=mode, params=params, config=self.config)

    def _export_all_saved_models(self, *args: Any, **kwargs: Any) -> bytes:
        self._is_exporting = True  # A served model takes batches of any size.
        try:
            return super()._export_all_saved_models(*args, **kwargs)
        finally:
            self._is_exporting = False


def _needs_params(role: str, function: Any) -> str:
    return (
        f"{role} ({function}) does not include params argument, "
        'required by TPUEstimator to pass batch size as params["batch_size"]'
    )
