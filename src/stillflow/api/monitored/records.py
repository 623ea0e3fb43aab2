"""What a training run notes in its folder besides summaries and checkpoints."""

from __future__ import annotations

import os
from typing import Any

from stillflow.api.platform.file_system import makedirs
from stillflow.api.saving.meta_graphs import export_meta_graph, shared_graph_def
from stillflow.formats import messages
from stillflow.formats.atomic import write_atomically
from stillflow.formats.text import to_text
from stillflow.graph.graph import Graph


def record_graph(graph: Graph, saver: Any, folder: str | None, writer: Any) -> None:
    if folder:
        makedirs(folder)
        # `str` is compiled code, over ten times as fast as `write_graph`, but puts attrs in another order.
        write_atomically(os.path.join(folder, "graph.pbtxt"), to_text(shared_graph_def(graph), str))
    if writer is not None:
        writer.add_graph(graph)
        writer.add_meta_graph(export_meta_graph(graph=graph, saver_def=saver.saver_def if saver else None))


def log_start(writer: Any, step: Any) -> None:
    """TensorBoard drops what an earlier, lost run wrote for later steps than this."""
    writer.add_session_log(messages.SessionLog(status=messages.SessionLog.START), step)


def log_stop(writer: Any) -> None:
    writer.add_session_log(messages.SessionLog(status=messages.SessionLog.STOP))


def log_checkpoint(writer: Any, save_path: str, step: Any) -> None:
    writer.add_session_log(messages.SessionLog(status=messages.SessionLog.CHECKPOINT, checkpoint_path=save_path), step)


def number_summary(tag: str, value: float) -> Any:
    return messages.Summary(value=[{"tag": tag, "simple_value": value}])
