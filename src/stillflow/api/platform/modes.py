"""The switches between TensorFlow 1 and 2 behaviour. stillflow is always on the side of 1."""

import contextlib
import threading
from typing import Any, NoReturn

from stillflow.graph.errors import NotInStillflowError


def executing_eagerly() -> bool:
    return False


def in_graph_mode() -> bool:
    return True


class Context(threading.local):
    """What libraries ask of `eager.context.context()`, and where each thread keeps its summary settings."""

    scope_name = ""
    summary_writer: Any = None
    summary_recording: Any = None
    summary_step: Any = None

    executing_eagerly = in_eager_mode = staticmethod(executing_eagerly)
    in_graph_mode = staticmethod(in_graph_mode)

    @property
    def summary_writer_resource(self) -> Any:
        return self.summary_writer and self.summary_writer._resource


_context = Context()


def context() -> Context:
    return _context


def eager_mode() -> NoReturn:
    enable_v2_behavior()


def graph_mode() -> contextlib.nullcontext[None]:
    return contextlib.nullcontext()


def keep_v1_behavior() -> None:
    """Asks for graph mode, `Dimension` shapes or version 1 control flow, all of which already hold."""


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> NoReturn:
    enable_v2_behavior()


def enable_v2_behavior() -> NoReturn:
    raise NotInStillflowError("eager execution or TensorFlow 2 behaviour, only graphs that a Session runs")
