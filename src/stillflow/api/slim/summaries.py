"""The summary helpers of `contrib.layers` and `slim.summaries`."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.api.array.casts import to_float
from stillflow.api.effects.printing import Print
from stillflow.api.math.reductions import reduce_mean
from stillflow.api.nn.statistics import zero_fraction
from stillflow.api.summary import summaries
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, get_collection
from stillflow.ops import Tensor

Summarizer = Callable[[Any], Tensor]


def summarize_tensor(tensor: Any, tag: str | None = None) -> Tensor | None:
    if not (tensor.dtype.is_floating or tensor.dtype.is_integer):
        return None
    summarize = summaries.scalar if tensor.shape.ndims == 0 else summaries.histogram
    return summarize(tag or f"{tensor.op.name}_summary", tensor)


def summarize_activation(op: Tensor) -> Tensor:
    """A histogram and, for a rectifier, how much of it is saturated."""
    if op.op.type in ("Relu", "Softplus", "Relu6"):
        summaries.scalar(f"{op.op.name}/zeros", reduce_mean(to_float(op.op.inputs[0] < 0)))
    if op.op.type == "Relu6":
        summaries.scalar(f"{op.op.name}/sixes", reduce_mean(to_float(op.op.inputs[0] > 6)))
    return summaries.histogram(f"{op.op.name}/activation", op)


def summarize_tensors(tensors: Iterable[Any], summarizer: Any = summarize_tensor) -> list[Tensor]:
    return [summarizer(tensor) for tensor in tensors]


def summarize_collection(collection: str, name_filter: str | None = None, summarizer: Any = summarize_tensor) -> Any:
    chosen = [each for each in get_collection(collection) if re.match(name_filter or "", each.op.name)]
    return summarize_tensors(chosen, summarizer)


def summarize_activations(name_filter: str | None = None, summarizer: Summarizer = summarize_activation) -> Any:
    return summarize_collection(GraphKeys.ACTIVATIONS, name_filter, summarizer)


summarize_variables = functools.partial(summarize_collection, GraphKeys.GLOBAL_VARIABLES)
summarize_weights = functools.partial(summarize_collection, GraphKeys.WEIGHTS)
summarize_biases = functools.partial(summarize_collection, GraphKeys.BIASES)


def _add(summarize: Any, tensor: Any, name: str | None, prefix: str | None, printed: bool = False) -> Tensor:
    tag = "/".join(filter(None, [prefix, name or tensor.op.name]))
    if not printed:
        return summarize(tag, tensor)
    summary = Print(summarize(tag, tensor, collections=[]), [tensor], tag)
    add_to_collection(GraphKeys.SUMMARIES, summary)
    return summary


def add_histogram_summary(tensor: Any, name: str | None = None, prefix: str | None = None) -> Tensor:
    return _add(summaries.histogram, tensor, name, prefix)


def add_image_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Tensor:
    return _add(summaries.image, tensor, name, prefix, print_summary)


def add_scalar_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Tensor:
    return _add(summaries.scalar, tensor, name, prefix, print_summary)


def add_zero_fraction_summary(
    tensor: Any, name: str | None = None, prefix: str | None = None, print_summary: bool = False
) -> Tensor:
    name = f"{name or tensor.op.name}/Fraction_of_Zero_Values"
    return add_scalar_summary(zero_fraction(tensor), name, prefix, print_summary)


def add_histogram_summaries(tensors: Any, prefix: str | None = None) -> list[Tensor]:
    return [add_histogram_summary(tensor, prefix=prefix) for tensor in tensors]


def add_image_summaries(tensors: Any, prefix: str | None = None) -> list[Tensor]:
    return [add_image_summary(tensor, prefix=prefix) for tensor in tensors]


def add_scalar_summaries(tensors: Any, prefix: str | None = None, print_summary: bool = False) -> list[Tensor]:
    return [add_scalar_summary(tensor, prefix=prefix, print_summary=print_summary) for tensor in tensors]


def add_zero_fraction_summaries(tensors: Any, prefix: str | None = None) -> list[Tensor]:
    return [add_zero_fraction_summary(tensor, prefix=prefix) for tensor in tensors]
