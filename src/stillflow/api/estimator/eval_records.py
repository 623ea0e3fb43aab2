"""Evaluation results in event files."""

from __future__ import annotations

import glob
import numbers
import os
from collections.abc import Iterator
from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from stillflow.api.platform import logs
from stillflow.api.summary.writer import FileWriterCache, summary_iterator
from stillflow.api.tensor_protos import make_tensor_proto
from stillflow.formats import messages
from stillflow.graph.keys import GraphKeys


def write_results(folder: str, results: dict[str, Any], step: int, checkpoint_path: str | None = None) -> None:
    shown = (f"{key} = {value!s}" for key, value in sorted(results.items()) if not isinstance(value, bytes))
    logs.info("Saving dict for global step %d: %s", step, ", ".join(shown))
    writer, summary = FileWriterCache.get(folder), messages.Summary()
    for key, value in results.items():
        if key != GraphKeys.GLOBAL_STEP:
            _add_result(summary, key, value)
    writer.add_summary(summary, step)
    if checkpoint_path:
        path = {"tag": "checkpoint_path", "tensor": make_tensor_proto(os.fsencode(checkpoint_path))}
        writer.add_summary(messages.Summary(value=[path]), step)


def _add_result(summary: Any, key: str, value: Any) -> None:
    if isinstance(value, numbers.Real):
        summary.value.add(tag=key, simple_value=float(value))
    elif isinstance(value, np.ndarray):
        summary.value.add(tag=key, node_name=key, tensor=make_tensor_proto(value))
    elif isinstance(value, bytes):
        try:
            entries = messages.Summary.FromString(value).value
        except DecodeError:
            logs.warning("Skipping summary for %s, cannot parse string to Summary.", key)
            return
        for index, entry in enumerate(entries):
            entry.tag = f"{key}/{index}"
        summary.value.extend(entries)
    else:
        logs.warning("Skipping summary for %s, must be a number, an array or a serialized Summary.", key)


def results_in(pattern: str) -> Iterator[tuple[int, dict[str, float]]]:
    """The step and the numbers of each evaluation in the event files that match."""
    for path in sorted(glob.glob(pattern)):
        for event in summary_iterator(path):
            values = {entry.tag: entry.simple_value for entry in event.summary.value if entry.HasField("simple_value")}
            if values:
                yield event.step, values


def read_eval_metrics(eval_dir: str) -> dict[int, dict[str, float]]:
    """By step, in rising order."""
    by_step: dict[int, dict[str, float]] = {}
    for step, values in results_in(os.path.join(glob.escape(eval_dir), "events.out.tfevents.*")):
        by_step.setdefault(step, {}).update(values)
    return dict(sorted(by_step.items()))
