"""`tf.distribute` with one replica. More would each take a batch of their own, so asking for them is refused."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import shape
from stillflow.api.control_flow.ordering import group
from stillflow.api.data.iterators import make_initializable_iterator
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Tensor

Function = Callable[..., Any]


class ReduceOp(enum.Enum):
    SUM = "SUM"
    MEAN = "MEAN"


@dataclasses.dataclass(frozen=True)
class InputContext:
    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        size, left_over = divmod(global_batch_size, self.num_replicas_in_sync)
        if left_over:
            raise ValueError(f"{self.num_replicas_in_sync} replicas cannot share a batch of {global_batch_size}")
        return size


class _Place(threading.local):
    """Where the thread is. Inside a strategy's scope it is between replicas, until the strategy runs a function."""

    strategy: Strategy | None = None
    in_replica = True


_place = _Place()


@contextlib.contextmanager
def _moved_to(strategy: Strategy, in_replica: bool) -> Iterator[Strategy]:
    before = _place.strategy, _place.in_replica
    if has_strategy() and strategy is not _place.strategy:
        raise RuntimeError(f"Mixing different tf.distribute.Strategy objects: {_place.strategy} is not {strategy}")
    _place.strategy, _place.in_replica = None if strategy is _DEFAULT else strategy, in_replica
    try:
        yield strategy
    finally:
        _place.strategy, _place.in_replica = before


class ReplicaContext:
    num_replicas_in_sync = 1

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy

    @property
    def replica_id_in_sync_group(self) -> Tensor:
        return constant(0)

    def merge_call(self, merge_fn: Function, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None) -> Any:
        with _moved_to(self.strategy, in_replica=False):
            return merge_fn(self.strategy, *args, **kwargs or {})

    def all_reduce(self, reduce_op: Any, value: Any) -> Any:
        return self.strategy.reduce(reduce_op, value)


class _InputIterator:
    def __init__(self, dataset: Any) -> None:
        self._iterator = make_initializable_iterator(dataset)
        self.initializer, self.get_next = self._iterator.initializer, self._iterator.get_next

    def initialize(self) -> Any:
        return self.initializer


class _DistributedDataset:
    def __init__(self, dataset: Any) -> None:
        self._dataset = dataset

    def make_initializable_iterator(self) -> _InputIterator:
        return _InputIterator(self._dataset)

    def make_one_shot_iterator(self) -> Any:
        return self._dataset.make_one_shot_iterator()


class StrategyExtended:
    """What optimizers and libraries ask of a strategy."""

    def __init__(self, strategy: Strategy, device: str) -> None:
        self._strategy = strategy
        self.worker_devices = self.parameter_devices = (device,)

    def call_for_each_replica(
        self, fn: Function, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        return self._strategy.experimental_run_v2(fn, args, kwargs)

    def reduce_to(self, reduce_op: Any, value: Any, destinations: Any) -> Any:
        return self._strategy.reduce(reduce_op, value)

    def batch_reduce_to(self, reduce_op: Any, value_destination_pairs: Sequence[tuple[Any, Any]]) -> list[Any]:
        return [self.reduce_to(reduce_op, *pair) for pair in value_destination_pairs]

    def update(
        self,
        var: Any,
        fn: Function,
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        group: bool = True,
    ) -> Any:
        result = fn(var, *args, **kwargs or {})
        return result if group else (result,)

    def read_var(self, v: Any) -> Any:
        return v.read_value()


class Strategy:
    num_replicas_in_sync = 1

    def __init__(self, device: str = "/device:CPU:0") -> None:
        self.extended = StrategyExtended(self, device)

    def __deepcopy__(self, memo: Any) -> Strategy:
        return self  # A RunConfig is copied, and its strategy must stay the one whose scope the program enters.

    def scope(self) -> contextlib.AbstractContextManager[Strategy]:
        return _moved_to(self, in_replica=self is _DEFAULT)

    def experimental_run_v2(
        self, fn: Function, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        with _moved_to(self, in_replica=True):
            return fn(*args, **kwargs or {})

    def experimental_run(self, fn: Function, input_iterator: Any = None) -> Any:
        return self.experimental_run_v2(fn, () if input_iterator is None else (input_iterator.get_next(),))

    def reduce(self, reduce_op: Any, value: Any, axis: Any = None) -> Any:
        how = ReduceOp(reduce_op.upper() if isinstance(reduce_op, str) else reduce_op)
        return value if axis is None else (reduce_sum if how is ReduceOp.SUM else reduce_mean)(value, axis)

    def experimental_local_results(self, value: Any) -> tuple[Any]:
        return (value,)

    unwrap = experimental_local_results

    def group(self, value: Any, name: str | None = None) -> Any:
        return group(value, name=name)

    def make_dataset_iterator(self, dataset: Any) -> _InputIterator:
        return _InputIterator(dataset)

    def make_input_fn_iterator(self, input_fn: Function) -> _InputIterator:
        return _InputIterator(input_fn(InputContext()))

    def experimental_distribute_dataset(self, dataset: Any) -> _DistributedDataset:
        return _DistributedDataset(dataset)

    def experimental_distribute_datasets_from_function(self, dataset_fn: Function) -> _DistributedDataset:
        return _DistributedDataset(dataset_fn(InputContext()))


_DEFAULT = Strategy()


class OneDeviceStrategy(Strategy):
    def __init__(self, device: str) -> None:
        super().__init__(device)


class MirroredStrategy(Strategy):
    """With no `devices` it has one replica, however many GPUs there are."""

    def __init__(self, devices: Sequence[str] | None = None, cross_device_ops: Any = None) -> None:
        _refuse_several(len(devices or ()))
        super().__init__(*devices or ())


class ContribMirroredStrategy(MirroredStrategy):
    def __init__(
        self,
        devices: Sequence[str] | None = None,
        num_gpus: int | None = None,
        num_gpus_per_worker: int | None = None,
        cross_device_ops: Any = None,
        auto_shard_dataset: bool = False,
        cross_tower_ops: Any = None,
    ) -> None:
        _refuse_several(num_gpus or num_gpus_per_worker or 0)
        super().__init__(devices)


def _refuse_several(replicas: int) -> None:
    if replicas > 1:
        raise NotInStillflowError(
            f"a distribution strategy with {replicas} replicas. Ask for one, with a batch as large as theirs together"
        )


def has_strategy() -> bool:
    return _place.strategy is not None


def get_strategy() -> Strategy:
    return _place.strategy or _DEFAULT


def get_replica_context() -> ReplicaContext | None:
    return ReplicaContext(get_strategy()) if _place.in_replica else None


def in_cross_replica_context() -> bool:
    return not _place.in_replica


def get_cross_replica_context() -> Strategy | None:
    return None if _place.in_replica else get_strategy()


def compute_average_loss(per_example_loss: Any, sample_weight: Any = None, global_batch_size: Any = None) -> Tensor:
    losses = convert_to_tensor(per_example_loss)
    if sample_weight is not None:
        weights = cast(sample_weight, losses.dtype)
        ranks = weights.static_shape.rank, losses.static_shape.rank
        if ranks[0] and ranks[1] and ranks[0] != ranks[1]:
            weights = weights[..., None] if ranks[0] < ranks[1] else weights[..., 0]
        losses = losses * weights
    count = shape(losses)[0] if global_batch_size is None else global_batch_size
    return reduce_sum(losses) / cast(count, losses.dtype)


def scale_regularization_loss(regularization_loss: Any) -> Tensor:
    return reduce_sum(regularization_loss)
