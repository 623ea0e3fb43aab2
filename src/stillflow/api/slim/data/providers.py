"""The queues that bring a dataset's records, and the tensors of their items."""

import functools
import operator
import re
from collections.abc import Mapping
from typing import Any

from stillflow.api.platform.gfile import Glob
from stillflow.api.queues.producers import string_input_producer, summarize_fullness
from stillflow.api.queues.queues import FIFOQueue, PaddingFIFOQueue, RandomShuffleQueue
from stillflow.api.queues.runners import QueueRunner, add_queue_runner
from stillflow.graph import dtypes as types
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor


def get_data_files(data_sources: Any) -> list[Any]:
    """Takes names and patterns, in lists if there are several."""
    if isinstance(data_sources, list | tuple):
        files = [file for source in data_sources for file in get_data_files(source)]
    else:
        files = Glob(data_sources) if re.search(r"[*?[]", data_sources) else [data_sources]
    if not files:
        raise ValueError(f"No data files found in {data_sources}")
    return files


class ParallelReader:
    """Several readers that fill one queue."""

    def __init__(self, reader_class: Any, common_queue: Any, num_readers: int = 4, reader_kwargs: Any = None) -> None:
        if list(common_queue.dtypes) != [types.string] * 2:
            raise TypeError("common_queue.dtypes must be [tf.string, tf.string]")
        self.common_queue, self.num_readers = common_queue, num_readers
        self._readers = [reader_class(**reader_kwargs or {}) for _ in range(num_readers)]

    def _filled_from(self, files: Any) -> Any:
        queue = self.common_queue
        add_queue_runner(QueueRunner(queue, [queue.enqueue(reader.read(files)) for reader in self._readers]))
        return queue

    def read(self, queue: Any, name: str | None = None) -> Any:
        return self._filled_from(queue).dequeue(name=name)

    def read_up_to(self, queue: Any, num_records: Any, name: str | None = None) -> Any:
        return self._filled_from(queue).dequeue_up_to(num_records, name)

    def _total(self, count: str, name: str | None) -> Tensor:
        with name_scope(name, count):
            return functools.reduce(operator.add, [getattr(reader, count)() for reader in self._readers])

    def num_records_produced(self, name: str | None = None) -> Tensor:
        return self._total("num_records_produced", name)

    def num_work_units_completed(self, name: str | None = None) -> Tensor:
        return self._total("num_work_units_completed", name)


def parallel_read(
    data_sources: Any,
    reader_class: Any,
    num_epochs: int | None = None,
    num_readers: int = 4,
    reader_kwargs: Any = None,
    shuffle: bool = True,
    dtypes: Any = None,
    capacity: int = 256,
    min_after_dequeue: int = 128,
    seed: int | None = None,
    scope: str | None = None,
) -> Any:
    names, dtypes = get_data_files(data_sources), dtypes or [types.string] * 2
    with name_scope(scope, "parallel_read"):
        files = string_input_producer(names, num_epochs, shuffle, seed, name="filenames")
        queue = (
            RandomShuffleQueue(capacity, min_after_dequeue, dtypes, seed=seed, name="common_queue")
            if shuffle
            else FIFOQueue(capacity, dtypes, name="common_queue")
        )
        summarize_fullness(f"fraction_of_{capacity}_full", queue.size(), capacity)
        return ParallelReader(reader_class, queue, num_readers, reader_kwargs).read(files)


def single_pass_read(data_sources: Any, reader_class: Any, reader_kwargs: Any = None, scope: str | None = None) -> Any:
    with name_scope(scope, "single_pass_read"):
        files = string_input_producer(get_data_files(data_sources), 1, False, capacity=1, name="filenames")
        return reader_class(**reader_kwargs or {}).read(files)


def prefetch_queue(
    tensors: Any,
    capacity: int = 8,
    num_threads: int = 1,
    dynamic_pad: bool = False,
    shared_name: str | None = None,
    name: str | None = None,
) -> Any:
    """A queue that threads keep filled with the values of a list or dict of tensors."""
    names = sorted(tensors) if isinstance(tensors, Mapping) else None
    listed = list(tensors) if names is None else [tensors[key] for key in names]
    with name_scope(name, "prefetch_queue", listed) as scope:
        kind = PaddingFIFOQueue if dynamic_pad else FIFOQueue
        queue = kind(capacity, [x.dtype for x in listed], [x.get_shape() for x in listed], names, shared_name)
        add_queue_runner(QueueRunner(queue, [queue.enqueue(tensors)] * num_threads))
        summarize_fullness(f"queue/{scope}fraction_of_{capacity}_full", queue.size(), capacity)
        return queue


class Dataset:
    """Says where records are and how to read them. Other keywords become attributes too."""

    def __init__(
        self, data_sources: Any, reader: Any, decoder: Any, num_samples: int, items_to_descriptions: Any, **kwargs: Any
    ) -> None:
        self.data_sources, self.reader, self.decoder = data_sources, reader, decoder
        self.num_samples, self.items_to_descriptions = num_samples, items_to_descriptions
        vars(self).update(kwargs)


class DataProvider:
    def __init__(self, items_to_tensors: Mapping[str, Any], num_samples: int) -> None:
        self._items_to_tensors, self._num_samples = items_to_tensors, num_samples

    def get(self, items: Any) -> list[Any]:
        if not isinstance(items, list | tuple):
            raise ValueError("items must be a list or tuple")
        for item in items:
            if item not in self._items_to_tensors:
                raise ValueError(f"Item [{item}] is invalid. Valid entries include: {self.list_items()}")
        return [self._items_to_tensors[item] for item in items]

    def list_items(self) -> list[str]:
        return list(self._items_to_tensors)

    def num_samples(self) -> int:
        return self._num_samples


class DatasetDataProvider(DataProvider):
    def __init__(
        self,
        dataset: Dataset,
        num_readers: int = 1,
        reader_kwargs: Any = None,
        shuffle: bool = True,
        num_epochs: int | None = None,
        common_queue_capacity: int = 256,
        common_queue_min: int = 128,
        record_key: str = "record_key",
        seed: int | None = None,
        scope: str | None = None,
    ) -> None:
        items = list(dataset.decoder.list_items())
        if record_key in items:
            raise ValueError("The item name used for `record_key` cannot also be used for a dataset item.")
        queueing = None, common_queue_capacity, common_queue_min, seed, scope
        key, record = parallel_read(
            dataset.data_sources, dataset.reader, num_epochs, num_readers, reader_kwargs, shuffle, *queueing
        )
        super().__init__(
            dict(zip(items, dataset.decoder.decode(record, items))) | {record_key: key}, dataset.num_samples
        )
