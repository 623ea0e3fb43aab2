"""The summaries of `contrib.summary`: ops that write to the default writer while a condition holds."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import identity
from stillflow.api.control_flow.branches import smart_cond
from stillflow.api.control_flow.ordering import no_op
from stillflow.api.math.logic import equal
from stillflow.api.platform.modes import context
from stillflow.api.summary import summaries
from stillflow.api.summary.graph_writers import thread_setting
from stillflow.api.train.global_step import get_or_create_global_step
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import (
    add_to_collection,
    control_dependencies,
    device,
    get_collection,
    get_name_scope,
    name_scope,
)
from stillflow.ops import Operation, Tensor, raw
from stillflow.ops.effects.media_summaries import RED

_SUMMARY_OPS = "_SUMMARY_V2"


def record_if(condition: Any) -> AbstractContextManager[Any]:
    """Takes a bool, a tensor, or a function that gives one."""
    return thread_setting("summary_recording", condition)


def always_record_summaries() -> AbstractContextManager[Any]:
    return record_if(True)


def never_record_summaries() -> AbstractContextManager[Any]:
    return record_if(False)


def record_summaries_every_n_global_steps(n: Any, global_step: Any = None) -> AbstractContextManager[Any]:
    step = get_or_create_global_step() if global_step is None else global_step
    with device("cpu:0"):
        return record_if(equal(step % n, 0))


def should_record_summaries() -> Tensor:
    return _recording(by_default=False)


def _recording(by_default: bool) -> Tensor:
    condition = context().summary_recording
    condition = condition() if callable(condition) else condition
    return convert_to_tensor(by_default if condition is None else condition)


def all_summary_ops() -> list[Any]:
    return get_collection(_SUMMARY_OPS)


def _when(condition: Tensor, write_op: Callable[[], Any]) -> Tensor:
    """The result says whether the op ran."""

    def record() -> Tensor:
        with control_dependencies([write_op()]):
            return constant(True)

    with device("cpu:0"):
        written = smart_cond(condition, record, lambda: constant(False))
    add_to_collection(_SUMMARY_OPS, written)
    return written


def summary_writer_function(name: str, tensor: Any, function: Callable[..., Any], family: str | None = None) -> Any:
    """`function` builds the op from a tag and a name scope."""
    if context().summary_writer is None:
        return no_op()
    outer = get_name_scope()

    def write_op() -> Any:
        # The tag does not show the scope of the `cond`.
        with name_scope(outer and f"{outer}/"), summaries.summary_scope(name, family, values=[tensor]) as names:
            return function(*names)

    return _when(should_record_summaries(), write_op)


def _destination(step: Any) -> tuple[Tensor, Any]:
    """The first two inputs of each writing op."""
    step = get_or_create_global_step() if step is None else step
    return context().summary_writer_resource, cast(step, dtypes.int64)


def _summary(build: Any, name: str, tensor: Any, family: str | None, step: Any, *inputs: Any, **attrs: Any) -> Any:
    def function(tag: str, scope: str) -> Operation:
        return build(*_destination(step), tag, identity(tensor), *inputs, name=scope, **attrs)

    return summary_writer_function(name, tensor, function, family)


def scalar(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    return _summary(raw.WriteScalarSummary, name, tensor, family, step)


def histogram(name: str, tensor: Any, family: str | None = None, step: Any = None) -> Any:
    return _summary(raw.WriteHistogramSummary, name, tensor, family, step)


def image(
    name: str, tensor: Any, bad_color: Any = None, max_images: int = 3, family: str | None = None, step: Any = None
) -> Any:
    color = RED if bad_color is None else bad_color
    return _summary(raw.WriteImageSummary, name, tensor, family, step, color, max_images=max_images)


def audio(
    name: str, tensor: Any, sample_rate: Any, max_outputs: int, family: str | None = None, step: Any = None
) -> Any:
    return _summary(raw.WriteAudioSummary, name, tensor, family, step, sample_rate, max_outputs=max_outputs)


def _serialized(metadata: Any) -> Any:
    if hasattr(metadata, "SerializeToString"):
        return metadata.SerializeToString()
    return b"" if metadata is None else metadata


def generic(name: str, tensor: Any, metadata: Any = None, family: str | None = None, step: Any = None) -> Any:
    def function(tag: str, scope: str) -> Operation:
        return raw.WriteSummary(*_destination(step), identity(tensor), tag, _serialized(metadata), name=scope)

    return summary_writer_function(name, tensor, function, family)


def graph(param: Any, step: Any = None, name: str | None = None) -> Operation:
    """Takes a string tensor. Whatever the recording condition, the op writes."""
    if not isinstance(param, Tensor):
        raise TypeError(f"graph() needs a tf.Tensor (e.g. tf.placeholder) in graph mode, but was: {type(param)}")
    return no_op() if context().summary_writer is None else raw.WriteGraphSummary(*_destination(step), param, name=name)


def get_step() -> Any:
    return context().summary_step


def set_step(step: Any) -> None:
    context().summary_step = step


@contextmanager
def summary_scope(name: str | None, default_name: str = "summary", values: Any = None) -> Iterator[tuple[str, str]]:
    """Unlike that of `summary_op_util`, this tag is neither cleaned nor made unique."""
    name, outer = name or default_name, get_name_scope()
    with name_scope(re.sub(r"[^-_/.A-Za-z0-9]", "", name) or None, default_name, values) as scope:
        yield f"{outer}/{name}" if outer else name, scope


def _write_at(step: Any, build: Any, *inputs: Any, name: str | None) -> Tensor:
    if context().summary_writer is None:
        return constant(False)
    step = get_step() if step is None else step
    if step is None:
        raise ValueError("No step set via 'step' argument or tf.summary.experimental.set_step()")
    with name_scope(name, "write_summary"):
        return _when(_recording(by_default=True), lambda: build(*_destination(step), *inputs))


def write(tag: Any, tensor: Any, step: Any = None, metadata: Any = None, name: str | None = None) -> Tensor:
    return _write_at(step, raw.WriteSummary, tensor, tag, _serialized(metadata), name=name)


def write_raw_pb(tensor: Any, step: Any = None, name: str | None = None) -> Tensor:
    return _write_at(step, raw.WriteRawProtoSummary, tensor, name=name)
