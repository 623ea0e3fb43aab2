"""`contrib.training`'s ways to draw some examples more often than others."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import one_hot, zeros
from stillflow.api.array.growing import repeat
from stillflow.api.array.shapes import shape
from stillflow.api.assertions.values import assert_less, assert_less_equal, assert_non_negative
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.gather.gathers import gather
from stillflow.api.math.reductions import reduce_max, reduce_mean, reduce_sum
from stillflow.api.queues.batching import batch, maybe_batch
from stillflow.api.random.sampling import random_poisson, random_uniform
from stillflow.api.variables.assignments import assign, assign_add
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw

_PRIOR_COUNT = 10.0  # Each class starts as if seen this often, so that none has a share of zero.
_OLD_WARMUP = 10


def _listed(tensors: Any) -> list[Tensor]:
    return tensors if isinstance(tensors, list) else [tensors]


def rejection_sample(
    tensors: Sequence[Any],
    accept_prob_fn: Callable[[list[Tensor]], Any],
    batch_size: int,
    queue_threads: int = 1,
    enqueue_many: bool = False,
    prebatch_capacity: int = 16,
    prebatch_threads: int = 1,
    runtime_checks: bool = False,
    name: str | None = None,
) -> list[Tensor]:
    with variable_scope(name, "rejection_sample", list(tensors)):
        example = list(map(convert_to_tensor, tensors))
        if enqueue_many:
            example = [row[0] for row in _listed(batch(example, 1, prebatch_threads, prebatch_capacity, True))]
        chance = convert_to_tensor(accept_prob_fn(example), dtypes.float32)
        if runtime_checks:
            chance = with_dependencies([assert_non_negative(chance), assert_less_equal(chance, 1.0)], chance)
        return _listed(maybe_batch(example, random_uniform([]) < chance, batch_size, queue_threads))


def _probabilities(values: Any, name: str) -> Tensor:
    tensor = convert_to_tensor(values, dtypes.float32)
    tensor.get_shape().with_rank(1).assert_is_fully_defined()
    known = constant_value(tensor)
    if known is not None and (known.min() < 0 or not np.isclose(known.sum(), 1)):
        raise ValueError(f"{name} must be non-negative and sum to 1, but is {known}")
    return tensor


def _running_shares(labels: Tensor, classes: int) -> Tensor:
    counts = get_variable("class_count", initializer=np.full(classes, _PRIOR_COUNT), trainable=False)
    seen = assign_add(counts, reduce_sum(one_hot(labels, classes, dtype=dtypes.float64), 0))
    return cast(seen / reduce_sum(seen), dtypes.float32)


def stratified_sample(
    tensors: Sequence[Any],
    labels: Any,
    target_probs: Any,
    batch_size: int,
    init_probs: Any = None,
    enqueue_many: bool = False,
    queue_capacity: int = 16,
    threads_per_queue: int = 1,
    name: str | None = None,
) -> tuple[list[Tensor], Tensor]:
    """Drops examples so that classes come in the target shares. With no `init_probs`, it counts what comes in."""
    with variable_scope(name, "stratified_sample", [*tensors, labels]):
        rows = [convert_to_tensor(each) for each in (*tensors, labels)]
        rows = rows if enqueue_many else [each[None] for each in rows]
        labels, target = rows[-1], _probabilities(target_probs, "target_probs")
        labels.get_shape().assert_has_rank(1)
        classes = int(target.shape[0])
        checks = [assert_non_negative(labels), assert_less(labels, cast(classes, labels.dtype))]
        labels = with_dependencies(checks, labels)
        actual = _running_shares(labels, classes) if init_probs is None else _probabilities(init_probs, "init_probs")
        target.get_shape().assert_is_compatible_with(actual.get_shape())
        possible = assert_less_equal(
            raw.Sign(target), raw.Sign(actual), message="A class that never occurs cannot have a target share."
        )
        ratios = with_dependencies([possible], raw.DivNoNan(target, actual))
        keep = random_uniform(shape(labels)) < gather(ratios / reduce_max(ratios), labels)
        *data, kept_labels = _listed(maybe_batch(rows, keep, batch_size, threads_per_queue, queue_capacity, True))
        return data, kept_labels


def resample_at_rate(
    inputs: Sequence[Any], rates: Any, scope: str | None = None, seed: int | None = None, back_prop: bool = False
) -> list[Tensor]:
    """Repeats each row a Poisson number of times."""
    with name_scope(scope, "resample_at_rate", [*inputs, rates]):
        counts = cast(random_poisson(rates, (), convert_to_tensor(rates).dtype, seed), dtypes.int32)
        rows = repeat(raw.Range(0, raw.Size(counts), 1), counts, 0)
        return [gather(each, rows) for each in inputs]


def weighted_resample(
    inputs: Sequence[Any],
    weights: Any,
    overall_rate: Any,
    scope: Any = None,
    mean_decay: float = 0.999,
    seed: int | None = None,
    *,
    warmup: int | None = None,
) -> tuple[list[Tensor], Tensor]:
    """The rows, and the rate of each. In 0.12 the mean weight is a plain mean for the first `warmup` calls."""
    weights = convert_to_tensor(weights)
    if warmup is None and not Change.MORE_PARAMETERS:
        warmup = _OLD_WARMUP
    with variable_scope(scope, "weighted_resample", list(inputs)):
        options: dict[str, Any] = {"trainable": False, "collections": [GraphKeys.LOCAL_VARIABLES]}
        typical = get_variable("estimated_mean", initializer=zeros([], weights.dtype), **options)
        calls = assign_add(get_variable("count", initializer=zeros([], weights.dtype), **options), 1)
        if warmup is None:  # The step that keeps a moving average from zero unbiased.
            step = (1 - mean_decay) / (1 - mean_decay**calls)
        else:
            step = raw.Select(calls <= warmup, 1 / calls, raw.OnesLike(calls) * (1 - mean_decay))
        rates = weights * overall_rate / assign(typical, typical + step * (reduce_mean(weights) - typical))
        used_rates, *rows = resample_at_rate([rates, *inputs], rates, seed=seed)
        return rows, used_rates
