"""`contrib.testing`: seeing which summaries a program wrote."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable
from typing import Any, ClassVar

from stillflow.api.summary import writer
from stillflow.formats import messages
from stillflow.formats.paths import AnyPath, local_path


def latest_events(base_dir: AnyPath) -> Iterable[Any]:
    """Those of the folder's newest event file."""
    paths = glob.glob(os.path.join(glob.escape(local_path(base_dir)), "events.*"))
    return writer.summary_iterator(max(paths)) if paths else []


def latest_summaries(base_dir: AnyPath) -> list[Any]:
    return [event for event in latest_events(base_dir) if event.HasField("summary")]


class FakeSummaryWriter:
    """Keeps what it is given in memory."""

    _replaced: ClassVar[list[Any]] = []

    @classmethod
    def install(cls) -> None:
        """Until `uninstall`, `FileWriterCache` makes fakes."""
        if cls._replaced:
            raise ValueError("FakeSummaryWriter already installed.")
        cls._replaced.append(writer.FileWriter)
        vars(writer)["FileWriter"] = cls

    @classmethod
    def uninstall(cls) -> None:
        if not cls._replaced:
            raise ValueError("FakeSummaryWriter not installed.")
        vars(writer)["FileWriter"] = cls._replaced.pop()

    def __init__(self, logdir: AnyPath, graph: Any = None) -> None:
        self._logdir, self._graph = logdir, graph
        self.summaries: dict[Any, list[Any]] = {}
        self._added_graphs: list[Any] = []
        self._added_meta_graphs: list[Any] = []
        self._added_session_logs: list[Any] = []
        self._added_run_metadata: dict[str, Any] = {}

    def add_summary(self, summ: Any, current_global_step: Any) -> None:
        summary = messages.Summary.FromString(summ) if isinstance(summ, bytes) else summ
        self.summaries.setdefault(current_global_step, []).append(summary)

    def add_graph(self, graph: Any, global_step: Any = None, graph_def: Any = None) -> None:
        self._added_graphs.append(graph)

    def add_meta_graph(self, meta_graph_def: Any, global_step: Any = None) -> None:
        self._added_meta_graphs.append(meta_graph_def)

    def add_session_log(self, session_log: Any, global_step: Any = None) -> None:
        self._added_session_logs.append(session_log)

    def add_run_metadata(self, run_metadata: Any, tag: str, global_step: Any = None) -> None:
        self._added_run_metadata[tag] = run_metadata

    def flush(self) -> None:
        """There is no file."""

    reopen = close = flush

    def assert_summaries(
        self,
        test_case: Any,
        expected_logdir: Any = None,
        expected_graph: Any = None,
        expected_summaries: dict[int, dict[str, float]] | None = None,
        expected_added_graphs: Any = None,
        expected_added_meta_graphs: Any = None,
        expected_session_logs: Any = None,
    ) -> None:
        """Compares what is given. Summaries are numbers by step and tag, without the step rate, which varies."""
        for expected, actual in (
            (expected_logdir, self._logdir),
            (expected_graph, self._graph),
            (expected_added_graphs, self._added_graphs),
            (expected_added_meta_graphs, self._added_meta_graphs),
            (expected_session_logs, self._added_session_logs),
        ):
            if expected is not None:
                test_case.assertEqual(expected, actual)
        for step, expected in (expected_summaries or {}).items():
            test_case.assertIn(step, self.summaries)
            values = {value.tag: value.simple_value for summary in self.summaries[step] for value in summary.value}
            values.pop("global_step/sec", None)
            test_case.assertEqual(expected, values)
