"""Writing a graph, or any message, to a file."""

import os
from typing import Any

from stillflow.formats.atomic import write_atomically
from stillflow.formats.paths import AnyPath, local_path
from stillflow.formats.text import to_text
from stillflow.graph.errors import file_errors
from stillflow.graph.graph import Graph


def write_graph(graph_or_graph_def: Any, logdir: AnyPath, name: str, as_text: bool = True) -> str:
    """Returns the file's path."""
    message = graph_or_graph_def.as_graph_def() if isinstance(graph_or_graph_def, Graph) else graph_or_graph_def
    path = os.path.join(local_path(logdir), name)
    with file_errors(path):
        os.makedirs(os.path.dirname(path) or os.curdir, exist_ok=True)
    data = to_text(message) if as_text else message.SerializeToString()
    write_atomically(path, data)
    return path


def write_message(message: Any, path: AnyPath, as_text: bool) -> str:
    return write_graph(message, *os.path.split(local_path(path)), as_text=as_text)
