"""The summaries of `tf.compat.v2.summary`: tensors, each marked with the TensorBoard plugin that shows it."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.summary import graph_writers, recording
from stillflow.api.v2.signatures import resigned
from stillflow.formats import messages
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw

create_file_writer = resigned(graph_writers.create_file_writer, "logdir | max_queue flush_millis filename_suffix name")


def _write(plugin: str, name: str, make: Callable[[], Tensor], step: Any, description: str | None) -> Tensor:
    metadata = messages.SummaryMetadata(summary_description=description, plugin_data={"plugin_name": plugin})
    with recording.summary_scope(name, f"{plugin}_summary") as (tag, _):
        return recording.write(tag, make(), step, metadata)


def scalar(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    return _write("scalars", name, lambda: raw.EnsureShape(cast(data, dtypes.float32), shape=[]), step, description)


def text(name: str, data: Any, step: Any = None, description: str | None = None) -> Tensor:
    return _write("text", name, lambda: convert_to_tensor(data, dtypes.string), step, description)
