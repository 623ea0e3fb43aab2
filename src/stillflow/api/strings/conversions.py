"""Numbers to and from text, and joining text."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.arguments import either
from stillflow.graph import dtypes
from stillflow.ops import Tensor, raw


def as_string(
    input: Any,
    precision: int = -1,
    scientific: bool = False,
    shortest: bool = False,
    width: int = -1,
    fill: str = "",
    name: str | None = None,
) -> Tensor:
    return raw.AsString(
        input, precision=precision, scientific=scientific, shortest=shortest, width=width, fill=fill, name=name
    )


def string_to_number(
    string_tensor: Any = None, out_type: Any = dtypes.float32, name: str | None = None, input: Any = None
) -> Tensor:
    return raw.StringToNumber(either("input", input, "string_tensor", string_tensor), out_type=out_type, name=name)


def string_join(inputs: Sequence[Any], separator: str = "", name: str | None = None) -> Tensor:
    return raw.StringJoin(inputs, separator=separator, name=name)


def string_format(
    template: str, inputs: Any, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    tensors = inputs if isinstance(inputs, list | tuple) else [inputs]
    return raw.StringFormat(tensors, template=template, placeholder=placeholder, summarize=summarize, name=name)
