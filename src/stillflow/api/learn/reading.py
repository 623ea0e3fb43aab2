"""Batches of records from files, through queues."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.parsing.examples import parse_example
from stillflow.api.platform import file_system
from stillflow.api.queues.batching import batch_join, shuffle_batch_join
from stillflow.api.queues.producers import string_input_producer
from stillflow.api.queues.readers import TFRecordReader
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor

_KEYS = "__key__"


def _file_names(file_pattern: Any, are_shuffled: bool) -> list[str]:
    patterns = file_pattern if isinstance(file_pattern, list) else [file_pattern]
    if not patterns:
        raise ValueError("No files given to dequeue_examples.")
    names = [name for pattern in patterns for name in file_system.glob(pattern)]
    if not names:
        raise ValueError(f"No files match {file_pattern}.")
    return names if are_shuffled else sorted(names)


def read_keyed_batch_examples(
    file_pattern: Any,
    batch_size: Any,
    reader: Callable[[], Any],
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    num_threads: int = 1,
    read_batch_size: int = 1,
    parse_fn: Any = None,
    name: str | None = None,
    seed: int | None = None,
) -> tuple[Tensor, Any]:
    """The keys and the records. With `num_epochs`, the last batch may be short."""
    names = _file_names(file_pattern, randomize_input)
    counts = {"queue_capacity": queue_capacity, "read_batch_size": read_batch_size, "num_threads": num_threads}
    for what, count in (counts | {"num_epochs": 1 if num_epochs is None else num_epochs}).items():
        if not count or count < 0:
            raise ValueError(f"Invalid {what} {count}.")
    if not isinstance(batch_size, Tensor) and not 0 < (batch_size or 0) < queue_capacity:
        raise ValueError(f"Invalid batch_size {batch_size}, with queue_capacity {queue_capacity}.")
    with name_scope(name, "read_batch_examples") as scope:
        files = string_input_producer(names, num_epochs, randomize_input, seed, name="file_name_queue")
        with name_scope("read"):
            sources = [_keyed_records(reader(), files, read_batch_size, parse_fn) for _ in range(num_threads)]
        options: dict[str, Any] = {
            "enqueue_many": read_batch_size > 1,
            "allow_smaller_final_batch": num_epochs is not None,
            "name": scope,
        }
        if randomize_input:
            reserve = (
                queue_capacity * 0.4
                if isinstance(batch_size, Tensor)
                else max(queue_capacity - 3 * batch_size, batch_size)
            )
            batch = shuffle_batch_join(sources, batch_size, queue_capacity, int(reserve), seed, **options)
        else:
            batch = batch_join(sources, batch_size, queue_capacity, **options)
    return (batch.pop(_KEYS), batch) if isinstance(batch, dict) else (batch[0], batch[1])


def _keyed_records(reader: Any, files: Any, count: int, parse_fn: Any) -> Any:
    keys, records = reader.read_up_to(files, count) if count > 1 else reader.read(files)
    records = parse_fn(records) if parse_fn else records
    return records | {_KEYS: keys} if isinstance(records, dict) else [keys, records]


def read_batch_examples(*args: Any, **kwargs: Any) -> Any:
    """`read_keyed_batch_examples` without the keys."""
    return read_keyed_batch_examples(*args, **kwargs)[1]


def read_keyed_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Callable[[], Any],
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    reader_num_threads: int = 1,
    feature_queue_capacity: int = 100,  # A batch is parsed when it is asked for, so there is no second queue
    num_enqueue_threads: int = 2,  # and no thread that fills one.
    parse_fn: Any = None,
    name: str | None = None,
    read_batch_size: int | None = None,
) -> tuple[Tensor, dict[str, Any]]:
    with name_scope(name, "read_batch_features") as scope:
        count = read_batch_size or (1 if isinstance(batch_size, Tensor) else batch_size)
        reading = randomize_input, num_epochs, queue_capacity, reader_num_threads, count
        keys, records = read_keyed_batch_examples(file_pattern, batch_size, reader, *reading, parse_fn, scope)
        return keys, parse_example(records, features)


def read_batch_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    reader: Callable[[], Any],
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    feature_queue_capacity: int = 100,
    reader_num_threads: int = 1,
    num_enqueue_threads: int = 2,
    parse_fn: Any = None,
    name: str | None = None,
    read_batch_size: int | None = None,
) -> dict[str, Any]:
    reading = reader, randomize_input, num_epochs, queue_capacity, reader_num_threads
    parsing = feature_queue_capacity, num_enqueue_threads, parse_fn
    return read_keyed_batch_features(file_pattern, batch_size, features, *reading, *parsing, name, read_batch_size)[1]


def read_batch_record_features(
    file_pattern: Any,
    batch_size: Any,
    features: Any,
    randomize_input: bool = True,
    num_epochs: int | None = None,
    queue_capacity: int = 10000,
    reader_num_threads: int = 1,
    name: str = "dequeue_record_examples",
) -> dict[str, Any]:
    reading = TFRecordReader, randomize_input, num_epochs, queue_capacity, reader_num_threads
    return read_keyed_batch_features(file_pattern, batch_size, features, *reading, name=name)[1]
