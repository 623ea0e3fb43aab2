"""The switches between TensorFlow 1 and 2 behaviour. stillflow is always on the side of 1."""

import contextlib
from typing import Any, NoReturn

from stillflow.graph.errors import NotInStillflowError


def executing_eagerly() -> bool:
    return False


def graph_mode() -> contextlib.nullcontext[None]:
    return contextlib.nullcontext()


def keep_v1_behavior() -> None:
    """Asks for graph mode, `Dimension` shapes or version 1 control flow, all of which already hold."""


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> NoReturn:
    enable_v2_behavior()


def enable_v2_behavior() -> NoReturn:
    raise NotInStillflowError("eager execution or TensorFlow 2 behaviour, only graphs that a Session runs")
