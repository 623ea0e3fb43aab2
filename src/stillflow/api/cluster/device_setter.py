"""`replica_device_setter`, and the ways of sharing variables out among parameter servers."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.train.cluster_spec import ClusterSpec
from stillflow.graph.devices import DeviceSpec
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Operation

STANDARD_PS_OPS = (
    *("Variable", "VariableV2", "AutoReloadVariable", "VarHandleOp", "ResourceConditionalAccumulator"),
    *(f"Mutable{kind}{form}" for kind in ("HashTable", "HashTableOfTensors", "DenseHashTable") for form in ("", "V2")),
    *("BoostedTreesEnsembleResourceHandleOp", "BoostedTreesQuantileStreamResourceHandleOp"),
)


class RoundRobinStrategy:
    def __init__(self, num_tasks: int) -> None:
        self._tasks = itertools.cycle(range(num_tasks))

    def __call__(self, op: Operation) -> int:
        return next(self._tasks)


class RandomStrategy:
    """Picks by a hash of the name, so that every worker picks the same."""

    def __init__(self, num_ps_tasks: int, seed: int = 0) -> None:
        self._num_tasks, self._seed = num_ps_tasks, seed

    def __call__(self, op: Operation) -> int:
        digest = hashlib.md5(f"{op.name}_{self._seed}".encode(), usedforsecurity=False).digest()
        return int.from_bytes(digest) % self._num_tasks


class GreedyLoadBalancingStrategy:
    """Gives each op to the task with the least load so far."""

    def __init__(self, num_tasks: int, load_fn: Callable[[Operation], float]) -> None:
        self._loads, self._load_fn = [0.0] * num_tasks, load_fn

    def __call__(self, op: Operation) -> int:
        task = self._loads.index(min(self._loads))
        self._loads[task] += self._load_fn(op)
        return task


def byte_size_load_fn(op: Operation) -> int:
    if len(op.outputs) != 1:
        raise ValueError(f"Op {op.name} must have a single output")
    is_handle = op.type == "VarHandleOp"
    shape = TensorShape(op.get_attr("shape")) if is_handle else op.outputs[0].get_shape()
    shape.assert_is_fully_defined()
    return (shape.num_elements() or 0) * (op.get_attr("dtype") if is_handle else op.outputs[0].dtype).size


def replica_device_setter(
    ps_tasks: int = 0,
    ps_device: str = "/job:ps",
    worker_device: str = "/job:worker",
    merge_devices: bool = True,
    cluster: Any = None,
    ps_ops: Sequence[str] | None = None,
    ps_strategy: Callable[[Operation], int] | None = None,
) -> Callable[[Operation], str] | None:
    """A device function that puts variables on the parameter servers and all else on the worker; None with no ps."""
    server, worker = DeviceSpec.from_string(ps_device or ""), DeviceSpec.from_string(worker_device or "")
    if cluster is not None:
        cluster = ClusterSpec(cluster)
        ps_tasks = cluster.num_tasks(server.job) if server.job in cluster.jobs else 0
    if not ps_tasks:
        return None
    choose_task = RoundRobinStrategy(ps_tasks) if ps_strategy is None else ps_strategy
    if not callable(choose_task):
        raise TypeError("ps_strategy must be callable")
    served = STANDARD_PS_OPS if ps_ops is None else ps_ops

    def device_of(op: Any) -> str:
        if op.device and not merge_devices:
            return op.device
        asked = DeviceSpec.from_string(op.device or "")
        op_type = op.type if hasattr(op, "type") else op.op  # Programs also pass a NodeDef.
        if not ps_device or op_type not in served:
            return worker.make_merged_spec(asked).to_string()
        takes_turn = server.job and asked.job in (None, server.job)
        return (server.replace(task=choose_task(op)) if takes_turn else server).make_merged_spec(asked).to_string()

    return device_of
