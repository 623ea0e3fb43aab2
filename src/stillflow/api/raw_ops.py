"""`tf.raw_ops`: a function for each declared op type."""

from collections.abc import Callable
from typing import Any

from stillflow.graph.registry import all_declarations
from stillflow.ops import raw


def __getattr__(op_type: str) -> Callable[..., Any]:
    if op_type not in all_declarations():
        raise AttributeError(op_type)
    return getattr(raw, op_type)


def __dir__() -> list[str]:
    return sorted(all_declarations())
