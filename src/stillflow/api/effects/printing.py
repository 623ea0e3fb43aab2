"""`tf.Print`, `tf.print` and `tf.timestamp`."""

import logging
import pprint
import re
import sys
from collections.abc import Sequence
from typing import Any

from stillflow.api.platform import logs
from stillflow.graph import dtypes, nest
from stillflow.graph.composites import IndexedSlices, SparseTensor
from stillflow.graph.operand import Operand
from stillflow.ops import Operation, Tensor, raw


def Print(
    input_: Any,
    data: Sequence[Any],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    return raw.Print(input_, data, message=message, first_n=first_n, summarize=summarize, name=name)


def print_v2(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> Operation:
    """An op that prints Python values and tensors, which may be nested."""
    stream = _stream_name(output_stream)
    if len(inputs) == 1 and _is_one_string(inputs[0]):
        return raw.PrintV2(inputs[0], output_stream=stream, end=end, name=name)
    slot = "{}"
    while slot in repr(inputs) + sep:
        slot = f"{{{slot}}}"
    template, tensors = _template(inputs, sep, slot)
    text = raw.StringFormat(
        tensors, template=template, placeholder=slot, summarize=summarize, name=name and f"{name}_format"
    )
    return raw.PrintV2(text, output_stream=stream, end=end, name=name)


def timestamp(name: str | None = None) -> Tensor:
    return raw.Timestamp(name=name)


def _is_one_string(value: Any) -> bool:
    return isinstance(value, Tensor) and value.dtype.base_dtype is dtypes.string and value.static_shape.rank == 0


class _Verbatim(str):
    __repr__ = str.__str__


def _template(inputs: Sequence[Any], sep: str, slot: str) -> tuple[str, list[Any]]:
    """The text with a slot for each tensor, and the tensors in the order of their slots."""
    tensors = []

    def numbered(leaf: Any) -> Any:
        if isinstance(leaf, SparseTensor | IndexedSlices):
            indices, values, shape = map(numbered, (leaf.indices, leaf.values, leaf.dense_shape))
            return _Verbatim(f"'{type(leaf).__name__}(indices={indices}, values={values}, shape={shape})'")
        if not isinstance(leaf, Operand):
            return leaf
        tensors.append(leaf)
        return _Verbatim(f"{slot}{len(tensors) - 1};")

    text = sep.join(
        item if isinstance(item, str) else pprint.pformat(nest.map_structure(numbered, item)) for item in inputs
    )
    marks = re.compile(rf"{re.escape(slot)}(\d+);")
    return marks.sub(slot, text), [tensors[int(number)] for number in marks.findall(text)]


def _stream_name(stream: Any) -> str:
    if isinstance(stream, str) and stream.startswith("file://"):
        return stream
    names = {
        **dict.fromkeys([None, sys.stderr, sys.__stderr__], "stderr"),
        **dict.fromkeys([sys.stdout, sys.__stdout__], "stdout"),
        **dict.fromkeys([logs.INFO, logs.info, logging.info], "log(info)"),
        **dict.fromkeys([logs.WARN, logs.warning, logging.warning], "log(warning)"),
        **dict.fromkeys([logs.ERROR, logs.error, logging.error], "log(error)"),
    }
    if stream not in names:
        raise ValueError(
            f"Unsupported output stream {stream!r}: use sys.stdout, sys.stderr, a logging level or 'file://<path>'."
        )
    return names[stream]
