"""Running a model's predictions."""

from __future__ import annotations

import contextlib
from collections.abc import Generator, Iterator
from typing import Any

from stillflow.api.monitored.sessions import Hooks, MonitoredSession
from stillflow.graph.graph import Graph


def chosen_predictions(predictions: Any, predict_keys: Any) -> Any:
    if not predict_keys:
        return predictions
    if not isinstance(predictions, dict):
        raise ValueError("predict_keys argument is not valid in case of non-dict predictions.")
    if chosen := {key: value for key, value in predictions.items() if key in predict_keys}:
        return chosen
    raise ValueError(f"Expected to run at least one output from {list(predictions)}, provided {predict_keys}.")


def predicted_batches(graph: Graph, predictions: Any, creator: Any, hooks: Hooks) -> Iterator[Any]:
    """`graph` is the default only while a batch is made, never in the caller's loop."""

    def run() -> Generator[Any]:
        with MonitoredSession(creator, hooks) as session:
            while not session.should_stop():
                yield session.run(predictions)

    with contextlib.closing(run()) as batches:
        while True:
            with graph.as_default():
                batch = next(batches, None)
            if batch is None:
                return
            yield batch


def single_examples(batch: Any) -> Iterator[Any]:
    if not isinstance(batch, dict):
        return iter(batch)
    lengths = {key: value.shape[0] for key, value in batch.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"Batch length of predictions should be same, but they are {lengths}.")
    return (dict(zip(batch, row)) for row in zip(*batch.values()))
