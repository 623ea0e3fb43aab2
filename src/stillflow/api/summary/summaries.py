"""Ops that make and merge summaries. Those of 0.x take their tags as given, and later ones name them by scope."""

import functools
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import get_collection, name_scope
from stillflow.ops import Tensor, raw

Collections = Iterable[str] | None


def scalar(name: str, tensor: Any, collections: Collections = None, family: str | None = None) -> Tensor:
    return _scoped(raw.ScalarSummary, name, tensor, collections, family)


def histogram(name: str, values: Any, collections: Collections = None, family: str | None = None) -> Tensor:
    return _scoped(raw.HistogramSummary, name, values, collections, family)


def image(
    name: str, tensor: Any, max_outputs: int = 3, collections: Collections = None, family: str | None = None
) -> Tensor:
    return _scoped(functools.partial(raw.ImageSummary, max_images=max_outputs), name, tensor, collections, family)


def audio(
    name: str,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Collections = None,
    family: str | None = None,
) -> Tensor:
    build = functools.partial(raw.AudioSummaryV2, sample_rate=sample_rate, max_outputs=max_outputs)
    return _scoped(build, name, tensor, collections, family)


def text(name: str, tensor: Any, collections: Collections = None) -> Tensor:
    tensor = convert_to_tensor(tensor)
    if tensor.dtype.base_dtype is not dtypes.string:
        raise ValueError(f"Expected tensor {tensor.name} to have dtype string, got {tensor.dtype}")
    from stillflow.formats import messages

    metadata = messages.SummaryMetadata(plugin_data={"plugin_name": "text"}).SerializeToString()
    return _scoped(
        functools.partial(raw.TensorSummaryV2, serialized_summary_metadata=metadata), name, tensor, collections, None
    )


def tensor_summary(
    name: str,
    tensor: Any,
    summary_description: Any = None,
    collections: Collections = None,
    summary_metadata: Any = None,
    family: str | None = None,
    display_name: str | None = None,
) -> Tensor:
    from google.protobuf import json_format

    from stillflow.formats import messages

    if not Change.TAGGED_TENSOR_SUMMARIES:
        description = json_format.MessageToJson(summary_description or messages.SummaryDescription())
        with summary_scope(name, family, values=[tensor]) as (_, scope):
            return _collected(raw.TensorSummary(tensor, description=description, name=scope), collections)
    metadata = messages.SummaryMetadata(summary_description=summary_description, display_name=display_name)
    if summary_metadata is not None:
        metadata = messages.SummaryMetadata.FromString(
            summary_metadata.SerializeToString() + metadata.SerializeToString()
        )
    build = functools.partial(raw.TensorSummaryV2, serialized_summary_metadata=metadata.SerializeToString())
    return _scoped(build, name, tensor, collections, family)


def get_summary_description(node_def: Any) -> Any:
    from google.protobuf import json_format

    from stillflow.formats import messages

    if node_def.op != "TensorSummary":
        raise ValueError(f"Can't get_summary_description on {node_def.op}")
    return json_format.Parse(node_def.attr["description"].s.decode(), messages.SummaryDescription())


def merge(inputs: Iterable[Any], collections: Collections = None, name: str | None = None) -> Tensor:
    inputs, name = list(inputs), name and clean_tag(name)
    with name_scope(name, "Merge", inputs):
        return _collected(raw.MergeSummary(inputs, name=name), collections or ())


def merge_all(key: str = GraphKeys.SUMMARIES, scope: str | None = None, name: str | None = None) -> Tensor | None:
    summaries = get_collection(key, scope)
    return merge(summaries, name=name) if summaries else None


def scalar_summary(tags: Any, values: Any, collections: Collections = None, name: str | None = None) -> Tensor:
    return _collected(raw.ScalarSummary(tags, values, name=name), collections)


def histogram_summary(tag: Any, values: Any, collections: Collections = None, name: str | None = None) -> Tensor:
    return _collected(raw.HistogramSummary(tag, values, name=name), collections)


def image_summary(
    tag: Any, tensor: Any, max_images: int = 3, collections: Collections = None, name: str | None = None
) -> Tensor:
    return _collected(raw.ImageSummary(tag, tensor, max_images=max_images, name=name), collections)


def audio_summary(
    tag: Any,
    tensor: Any,
    sample_rate: Any,
    max_outputs: int = 3,
    collections: Collections = None,
    name: str | None = None,
) -> Tensor:
    summary = raw.AudioSummaryV2(tag, tensor, sample_rate, max_outputs=max_outputs, name=name or "AudioSummary")
    return _collected(summary, collections)


def merge_summary(inputs: Iterable[Any], collections: Collections = None, name: str | None = None) -> Tensor:
    return merge(inputs, collections, name or "MergeSummary")


def merge_all_summaries(key: str = GraphKeys.SUMMARIES) -> Tensor | None:
    return merge_all(key, name="MergeSummary")


def _scoped(
    build: Callable[..., Tensor], name: str, values: Any, collections: Collections, family: str | None
) -> Tensor:
    with summary_scope(name, family, values=[values]) as (tag, scope):
        return _collected(build(tag, values, name=scope), collections)


@contextmanager
def summary_scope(
    name: str | None, family: str | None = None, default_name: str | None = None, values: Any = None
) -> Iterator[tuple[str, str]]:
    """Gives the tag, and the name scope for the op."""
    family_prefix = f"{clean_tag(family)}/" if family else ""
    with name_scope(None if name is None else family_prefix + clean_tag(name), default_name, values) as scope:
        yield family_prefix + scope.rstrip("/"), scope


def clean_tag(name: str) -> str:
    return re.sub(r"[^-/\w.]", "_", name, flags=re.ASCII).lstrip("/")


def collect(val: Tensor, collections: Collections, default_collections: Iterable[str]) -> None:
    val.graph.add_to_collections(default_collections if collections is None else collections, val)


def _collected(summary: Tensor, collections: Collections) -> Tensor:
    collect(summary, collections, [GraphKeys.SUMMARIES])
    return summary
