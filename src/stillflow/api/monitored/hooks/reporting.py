"""Hooks that log values and write summaries."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.monitored.hooks.protocol import SessionRunArgs, SessionRunContext, SessionRunHook, SessionRunValues
from stillflow.api.monitored.hooks.step_watching import StepWatchingHook
from stillflow.api.monitored.hooks.timer import NeverTriggerTimer, SecondOrStepTimer
from stillflow.api.monitored.records import log_start, number_summary
from stillflow.api.platform import logs
from stillflow.api.profiling.timeline import Timeline
from stillflow.api.summary import summaries
from stillflow.api.summary.writer import FileWriterCache
from stillflow.api.train.global_step import get_global_step, get_or_create_global_step
from stillflow.formats import messages
from stillflow.formats.atomic import write_atomically
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.scopes import get_default_graph


def as_graph_element(obj: Any) -> Any:
    """`obj` itself, or the tensor that it names; an op's name stands for its only output."""
    graph = get_default_graph()
    if not isinstance(obj, str):
        if getattr(obj, "graph", None) is not graph:
            raise ValueError(f"Passed {obj} should have graph attribute that is equal to current graph {graph}.")
        return obj
    element = graph.as_graph_element(obj if ":" in obj else f"{obj}:0")
    if ":" not in obj and len(element.op.outputs) > 1:
        raise ValueError(f"Name {obj} is ambiguous, as this `Operation` has multiple outputs (at least 2).")
    return element


def _writer_for(given: Any, folder: AnyPath | None) -> Any:
    return FileWriterCache.get(folder) if given is None and folder else given


class LoggingTensorHook(SessionRunHook):
    """Logs tensors, given as a list or by label, every so many runs or seconds."""

    def __init__(
        self,
        tensors: Any,
        every_n_iter: int | None = None,
        every_n_secs: float | None = None,
        at_end: bool = False,
        formatter: Callable[[dict[Any, Any]], str] | None = None,
    ) -> None:
        intervals = (every_n_iter is not None) + (every_n_secs is not None)
        if intervals > 1 or not (intervals or at_end):
            raise ValueError("either at_end and/or exactly one of every_n_iter and every_n_secs must be provided.")
        if every_n_iter is not None and every_n_iter <= 0:
            raise ValueError(f"invalid every_n_iter={every_n_iter}.")
        self._tensors = tensors if isinstance(tensors, dict) else {each: each for each in tensors}
        self._tag_order = sorted(tensors) if isinstance(tensors, dict) else list(self._tensors)
        self._timer = SecondOrStepTimer(every_n_secs, every_n_iter) if intervals else NeverTriggerTimer()
        self._formatter, self._log_at_end = formatter, at_end

    def begin(self) -> None:
        self._timer.reset()
        self._iter_count = 0
        self._current_tensors = {tag: as_graph_element(tensor) for tag, tensor in self._tensors.items()}

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs | None:
        self._should_trigger = self._timer.should_trigger_for_step(self._iter_count)
        return SessionRunArgs([self._current_tensors[tag] for tag in self._tag_order]) if self._should_trigger else None

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._should_trigger:
            self._log_tensors(dict(zip(self._tag_order, run_values.results)))
        self._iter_count += 1

    def end(self, session: Any) -> None:
        if self._log_at_end:
            values = session.run([self._current_tensors[tag] for tag in self._tag_order])
            self._log_tensors(dict(zip(self._tag_order, values)))

    def _log_tensors(self, tensor_values: dict[Any, Any]) -> None:
        seconds, _ = self._timer.update_last_triggered_step(self._iter_count)
        # Tests of hooks catch these lines by replacing `info` in the module that they import.
        info = sys.modules.get("tensorflow.python.platform.tf_logging", logs).info
        with np.printoptions(suppress=True):
            if self._formatter:
                info(self._formatter(tensor_values))
                return
            line = ", ".join(f"{tag} = {tensor_values[tag]!s}" for tag in self._tag_order)
        info("%s", line if seconds is None else f"{line} ({seconds:.3f} sec)")


class StepCounterHook(StepWatchingHook):
    """Reports global steps a second."""

    def __init__(
        self,
        every_n_steps: int | None = 100,
        every_n_secs: float | None = None,
        output_dir: AnyPath | None = None,
        summary_writer: Any = None,
    ) -> None:
        if (every_n_steps is None) == (every_n_secs is None):
            raise ValueError("exactly one of every_n_steps and every_n_secs should be provided.")
        self._timer = SecondOrStepTimer(every_n_secs, every_n_steps)
        self._summary_writer, self._output_dir = summary_writer, output_dir
        self._last_global_step = None

    def begin(self) -> None:
        super().begin()
        self._summary_writer = _writer_for(self._summary_writer, self._output_dir)
        self._summary_tag = f"{get_global_step().op.name}/sec"

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = self._step_if_due(self._timer, run_context.session, run_values.results)
        if step is not None:
            seconds, steps = self._timer.update_last_triggered_step(step)
            if seconds and steps is not None:
                self._log_and_record(steps, seconds, step)
        if run_values.results == self._last_global_step:
            message = "It seems that global step (tf.train.get_global_step) has not been increased. It stays at %s."
            logs.log_first_n(logs.WARN, message, 5, self._last_global_step)
        self._last_global_step = run_values.results

    def _log_and_record(self, elapsed_steps: int, elapsed_time: float, global_step: int) -> None:
        rate = elapsed_steps / elapsed_time
        if self._summary_writer is not None:
            self._summary_writer.add_summary(number_summary(self._summary_tag, rate), global_step)
        logs.info("%s: %g", self._summary_tag, rate)


class _SamplingHook(StepWatchingHook):
    """Decides before a run whether to sample it. The first run is always due."""

    _timer: SecondOrStepTimer

    def begin(self) -> None:
        super().begin()
        self._next_step: int | None = None

    def _is_due(self) -> bool:
        return self._next_step is None or self._timer.should_trigger_for_step(self._next_step)


class SummarySaverHook(_SamplingHook):
    """Writes `summary_op`, which may be a list, or else the scaffold's."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: AnyPath | None = None,
        summary_writer: Any = None,
        scaffold: Any = None,
        summary_op: Any = None,
    ) -> None:
        if (scaffold is None) == (summary_op is None):
            raise ValueError("Exactly one of scaffold or summary_op must be provided.")
        self._summary_op, self._scaffold = summary_op, scaffold
        self._summary_writer, self._output_dir = summary_writer, output_dir
        self._timer = SecondOrStepTimer(save_secs, save_steps)

    def begin(self) -> None:
        super().begin()
        self._summary_writer = _writer_for(self._summary_writer, self._output_dir)

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        self._request_summary = self._is_due()
        wanted = self._get_summary_op() if self._request_summary else None
        return SessionRunArgs([self._global_step_tensor, *(wanted or ())])

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        if self._summary_writer is None:
            return
        step_before, *results = run_values.results
        step = step_before + 1
        if self._request_summary:
            step = self._read_step(run_context.session)
            if self._next_step is None:
                log_start(self._summary_writer, step)
            self._timer.update_last_triggered_step(step)
            for summary in results:
                self._summary_writer.add_summary(summary, step)
        self._next_step = step + 1

    def end(self, session: Any = None) -> None:
        if self._summary_writer is not None:
            self._summary_writer.flush()

    def _get_summary_op(self) -> list[Any] | None:
        wanted = self._summary_op if self._scaffold is None else self._scaffold.summary_op
        return wanted if wanted is None or isinstance(wanted, list) else [wanted]


class ProfilerHook(_SamplingHook):
    """Writes Chrome traces, and the same times as events for TensorBoard."""

    def __init__(
        self,
        save_steps: int | None = None,
        save_secs: float | None = None,
        output_dir: AnyPath = "",
        show_dataflow: bool = True,
        show_memory: bool = False,
    ) -> None:
        self._output_dir = local_path(output_dir) or os.curdir
        self._timer = SecondOrStepTimer(save_secs, save_steps)
        self._shown = show_dataflow, show_memory

    def before_run(self, run_context: SessionRunContext) -> SessionRunArgs:
        self._is_sampled = self._next_step is not None and self._is_due()  # The first run mostly plans.
        options = messages.RunOptions(trace_level=messages.RunOptions.FULL_TRACE) if self._is_sampled else None
        return SessionRunArgs(super().before_run(run_context).fetches, options=options)

    def after_run(self, run_context: SessionRunContext, run_values: SessionRunValues) -> None:
        step = run_values.results + 1
        if self._next_step is None:
            self._timer.update_last_triggered_step(run_values.results)
        if self._is_sampled:
            step = self._read_step(run_context.session)
            self._timer.update_last_triggered_step(step)
            trace = Timeline(run_values.run_metadata.step_stats).generate_chrome_trace_format(*self._shown)
            os.makedirs(self._output_dir, exist_ok=True)
            write_atomically(os.path.join(self._output_dir, f"timeline-{step}.json"), trace.encode())
            FileWriterCache.get(self._output_dir).add_run_metadata(run_values.run_metadata, f"step_{step}")
        self._next_step = step + 1


class SummaryAtEndHook(SessionRunHook):
    """Writes `summary_op`, by default all summaries, as the session ends."""

    def __init__(
        self, log_dir: AnyPath | None = None, summary_writer: Any = None, summary_op: Any = None, feed_dict: Any = None
    ) -> None:
        if log_dir is None and summary_writer is None:
            raise ValueError("One of log_dir or summary_writer should be used.")
        self._log_dir, self._summary_writer = log_dir, summary_writer
        self._given_summary_op, self._feed_dict = summary_op, feed_dict

    def begin(self) -> None:
        self._summary_op = summaries.merge_all() if self._given_summary_op is None else self._given_summary_op
        self._global_step = get_or_create_global_step()

    def after_create_session(self, session: Any, coord: Any) -> None:
        self._summary_writer = _writer_for(self._summary_writer, self._log_dir)

    def end(self, session: Any) -> None:
        if self._summary_op is not None:
            summary = session.run(self._summary_op, self._feed_dict)
            self._summary_writer.add_summary(summary, session.run(self._global_step))
        self._summary_writer.flush()
