"""Input functions, which cut a reader's series into a batch of windows."""

from typing import Any

from stillflow.api.array.constants import range as count_to
from stillflow.api.array.shapes import shape
from stillflow.api.assertions.values import Assert
from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.ordering import group, no_op, with_dependencies
from stillflow.api.gather.gathers import gather
from stillflow.api.math.reductions import reduce_all, reduce_any
from stillflow.api.queues.batching import batch, maybe_shuffle_batch
from stillflow.api.random.sampling import random_uniform
from stillflow.api.timeseries.feature_keys import TIMES
from stillflow.api.timeseries.readers import Features, TimeSeriesReader
from stillflow.api.variables.variable import Variable
from stillflow.graph.dtypes import int32
from stillflow.graph.keys import GraphKeys
from stillflow.ops import Operation, Tensor, raw

_WINDOWS_AT_A_TIME = 100


def window_places(count: Any, size: int, step: int) -> Tensor:
    return count_to(count)[:, None] * step + count_to(size)


class TimeSeriesInputFn:
    def create_batch(self) -> tuple[Features, None]:
        raise NotImplementedError

    def __call__(self) -> tuple[Features, None]:
        return self.create_batch()


class WholeDatasetInputFn(TimeSeriesInputFn):
    def __init__(self, time_series_reader: TimeSeriesReader) -> None:
        self._reader = time_series_reader

    def create_batch(self) -> tuple[Features, None]:
        return {key: value[None] for key, value in self._reader.read_full().items()}, None


class AllWindowInputFn(TimeSeriesInputFn):
    def __init__(self, time_series_reader: TimeSeriesReader, window_size: int) -> None:
        self._reader, self._window_size = time_series_reader, window_size

    def create_batch(self) -> tuple[Features, None]:
        series = self._reader.read_full()
        places = window_places(shape(series[TIMES])[0] - self._window_size + 1, self._window_size, 1)
        return {key: gather(value, places) for key, value in series.items()}, None


class RandomWindowInputFn(TimeSeriesInputFn):
    def __init__(
        self,
        time_series_reader: TimeSeriesReader,
        window_size: int,
        batch_size: int,
        queue_capacity_multiplier: int = 1000,
        shuffle_min_after_dequeue_multiplier: int = 2,
        discard_out_of_order: bool = True,
        discard_consecutive_batches_limit: int = 1000,
        jitter: bool = True,
        num_threads: int = 2,
        shuffle_seed: int | None = None,
    ) -> None:
        time_series_reader.check_dataset_size(window_size)
        self._reader, self._window_size, self._jitter = time_series_reader, window_size, jitter
        self._discards, self._discard_limit = discard_out_of_order, discard_consecutive_batches_limit
        multiples = 1, queue_capacity_multiplier, shuffle_min_after_dequeue_multiplier
        self._batch_size, self._capacity, self._min_queued = (batch_size * multiple for multiple in multiples)
        self._num_threads, self._seed = num_threads, shuffle_seed

    def create_batch(self) -> tuple[Features, None]:
        size, places = self._window_size, window_places(_WINDOWS_AT_A_TIME, self._window_size, self._window_size)
        length = size * (_WINDOWS_AT_A_TIME + bool(self._jitter))
        stretch = batch(self._reader.read(), length, capacity=2 * length, enqueue_many=True)
        if self._jitter:
            places += random_uniform([], 0, size, int32, self._seed)
        windows, keep = {key: gather(value, places) for key, value in stretch.items()}, True
        if self._discards:  # Such as those that span the end of the series and its start.
            in_order = reduce_all(windows[TIMES][:, 1:] >= windows[TIMES][:, :-1], 1)
            keep = with_dependencies([self._limit_discards(reduce_any(in_order))], in_order)
        sizes = self._batch_size, self._capacity, self._min_queued
        return maybe_shuffle_batch(windows, *sizes, keep, self._num_threads, self._seed, enqueue_many=True), None

    def _limit_discards(self, keeps_some: Tensor) -> Operation:
        misses = Variable(0, False, [GraphKeys.LOCAL_VARIABLES], name="discarded_windows_limiter")
        cause = f"Too many windows in a row were out of order. Is the series shorter than {self._window_size}?"

        def count() -> Operation:
            return group(Assert(misses.assign(raw.Select(keeps_some, 0, misses + 1)) <= self._discard_limit, [cause]))

        return cond(misses.is_initialized(), count, no_op)  # Queue runners may start before the initializers run.
