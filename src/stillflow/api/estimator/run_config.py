"""`RunConfig`."""

from __future__ import annotations

import copy
import dataclasses
import numbers
import operator
from collections.abc import Callable
from typing import Any, Self

from stillflow.api.callables import fn_args
from stillflow.api.estimator.tf_config import placement_of, read_tf_config
from stillflow.api.monitored.training_session import USE_DEFAULT, given_or_default
from stillflow.api.platform.text import path_to_str
from stillflow.api.strategies import Strategy
from stillflow.formats import messages
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.releases import Change

_Rule = tuple[Callable[[Any], object], str]
_AT_LEAST_ZERO: _Rule = (lambda value: value >= 0, "should be >= 0")
_POSITIVE: _Rule = (lambda value: value > 0, "should be > 0")
_STRATEGY: _Rule = (lambda value: isinstance(value, Strategy), "must be a tf.distribute.Strategy")
_RULES: dict[str, _Rule] = {
    "model_dir": (bool, "should be non-empty."),
    "tf_random_seed": (lambda seed: isinstance(seed, numbers.Integral), "must be integer."),
    "save_summary_steps": _AT_LEAST_ZERO,
    "save_checkpoints_steps": _AT_LEAST_ZERO,
    "save_checkpoints_secs": _AT_LEAST_ZERO,
    "session_config": (lambda config: isinstance(config, messages.ConfigProto), "must be instance of ConfigProto"),
    "keep_checkpoint_max": _AT_LEAST_ZERO,
    "keep_checkpoint_every_n_hours": _POSITIVE,
    "log_step_count_steps": _POSITIVE,
    "train_distribute": _STRATEGY,
    "eval_distribute": _STRATEGY,
    "experimental_distribute": _STRATEGY,
    "device_fn": (
        lambda fn: callable(fn) and fn_args(fn) == ("op",),
        'must be callable with exactly one argument "op".',
    ),
    "protocol": (lambda name: name in ("grpc", "grpc+verbs"), "should be grpc or grpc+verbs"),
    "experimental_max_worker_delay_secs": _AT_LEAST_ZERO,
    "session_creation_timeout_secs": _POSITIVE,
}


def default_session_config(**fields: Any) -> Any:
    config = messages.ConfigProto(allow_soft_placement=True, **fields)
    config.graph_options.rewrite_options.meta_optimizer_iterations = messages.RewriterConfig.ONE
    return config


def _read_only(name: str) -> Any:
    # Programs that want another value assign to the attribute with the underscore.
    return property(operator.attrgetter(f"_{name}"))


class RunConfig:
    """When to save and report, and from TF_CONFIG this process's place in its cluster."""

    model_dir = _read_only("model_dir")
    tf_random_seed = _read_only("tf_random_seed")
    save_summary_steps = _read_only("save_summary_steps")
    save_checkpoints_steps = _read_only("save_checkpoints_steps")
    save_checkpoints_secs = _read_only("save_checkpoints_secs")
    session_config = _read_only("session_config")
    keep_checkpoint_max = _read_only("keep_checkpoint_max")
    keep_checkpoint_every_n_hours = _read_only("keep_checkpoint_every_n_hours")
    log_step_count_steps = _read_only("log_step_count_steps")
    train_distribute = _read_only("train_distribute")
    device_fn = _read_only("device_fn")
    protocol = _read_only("protocol")
    eval_distribute = _read_only("eval_distribute")
    experimental_max_worker_delay_secs = _read_only("experimental_max_worker_delay_secs")
    session_creation_timeout_secs = _read_only("session_creation_timeout_secs")
    service = _read_only("service")
    cluster_spec = _read_only("cluster_spec")
    task_type = _read_only("task_type")
    task_id = _read_only("task_id")
    global_id_in_cluster = _read_only("global_id_in_cluster")
    master = _read_only("master")
    evaluation_master = _read_only("evaluation_master")
    is_chief = _read_only("is_chief")
    num_ps_replicas = _read_only("num_ps_replicas")
    num_worker_replicas = _read_only("num_worker_replicas")

    def __init__(
        self,
        model_dir: Any = None,
        tf_random_seed: int | None = USE_DEFAULT,
        save_summary_steps: int | None = 100,
        save_checkpoints_steps: int | None = USE_DEFAULT,
        save_checkpoints_secs: float | None = USE_DEFAULT,
        session_config: Any = None,
        keep_checkpoint_max: int | None = 5,
        keep_checkpoint_every_n_hours: float = 10000,
        log_step_count_steps: int | None = 100,
        train_distribute: Any = None,
        device_fn: Any = None,
        protocol: str | None = None,
        eval_distribute: Any = None,
        experimental_distribute: Any = None,
        experimental_max_worker_delay_secs: float | None = None,
        session_creation_timeout_secs: float = 7200,
    ) -> None:
        if tf_random_seed is USE_DEFAULT:
            tf_random_seed = None if Change.UNSEEDED_ESTIMATORS else 1
        tf_config = read_tf_config()
        placement = placement_of(tf_config)
        if session_config is None and placement.cluster_spec and placement.device_filters():
            session_config = default_session_config(device_filters=placement.device_filters())
        steps, secs = given_or_default(save_checkpoints_steps, save_checkpoints_secs, (None, 600))
        self._service = tf_config.get("service")
        vars(self).update({f"_{field.name}": getattr(placement, field.name) for field in dataclasses.fields(placement)})
        self._set(
            model_dir=agreed_model_dir(path_to_str(model_dir), tf_config.get("model_dir")),
            tf_random_seed=tf_random_seed,
            save_summary_steps=save_summary_steps,
            save_checkpoints_steps=steps,
            save_checkpoints_secs=secs,
            session_config=session_config,
            keep_checkpoint_max=keep_checkpoint_max,
            keep_checkpoint_every_n_hours=keep_checkpoint_every_n_hours,
            log_step_count_steps=log_step_count_steps,
            train_distribute=train_distribute,
            device_fn=device_fn,
            protocol=protocol,
            eval_distribute=eval_distribute,
            experimental_distribute=experimental_distribute,
            experimental_max_worker_delay_secs=experimental_max_worker_delay_secs,
            session_creation_timeout_secs=session_creation_timeout_secs,
        )

    def replace(self, **kwargs: Any) -> Self:
        """A copy with other settings. Giving one kind of checkpoint interval drops the other."""
        changed = copy.deepcopy(self)
        changed._set(**kwargs)
        return changed

    def _set(self, **settings: Any) -> None:
        for name, value in settings.items():
            _check(name, value)
        if settings.get("train_distribute") and self.cluster_spec:
            raise NotInStillflowError("a distribution strategy (train_distribute) on the cluster that TF_CONFIG names")
        intervals = {"save_checkpoints_steps": None, "save_checkpoints_secs": None}
        given = sum(settings.get(name) is not None for name in intervals)
        if given > 1:
            raise ValueError("`save_checkpoints_steps` and `save_checkpoints_secs` cannot be both set.")
        vars(self).update({f"_{name}": value for name, value in (intervals | settings if given else settings).items()})


def _check(name: str, value: Any) -> None:
    if name not in _RULES:
        raise ValueError(f"Replacing {name} is not supported. Allowed properties are {list(_RULES)}.")
    if value is None:
        return
    if name == "experimental_distribute":
        raise NotInStillflowError("a distribution strategy over a cluster (experimental_distribute)")
    holds, demand = _RULES[name]
    if not holds(value):
        raise ValueError(f"{name} {demand}")


def agreed_model_dir(given: str | None, in_tf_config: str | None) -> str | None:
    if in_tf_config == "":
        raise ValueError("model_dir in TF_CONFIG should be non-empty.")
    if given and in_tf_config and given != in_tf_config:
        raise ValueError(
            "`model_dir` provided in RunConfig construct, if set, must have the same value as the model_dir in "
            f'TF_CONFIG. model_dir: {given}\nTF_CONFIG["model_dir"]: {in_tf_config}.'
        )
    return in_tf_config if given is None else given
