"""Ops that make and merge summaries. Those of 0.x take their tags as given, and later ones name them by scope."""

import functools
import re
from collections.abc import Callable, Iterable
from typing import Any

from stillflow.graph.keys import GraphKeys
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


def merge(inputs: Iterable[Any], collections: Collections = None, name: str | None = None) -> Tensor:
    inputs, name = list(inputs), name and _cleaned(name)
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
    family_prefix = f"{_cleaned(family)}/" if family else ""
    with name_scope(family_prefix + _cleaned(name), values=[values]) as scope:
        return _collected(build(family_prefix + scope.rstrip("/"), values, name=scope), collections)


def _cleaned(name: str) -> str:
    return re.sub(r"[^-/\w.]", "_", name, flags=re.ASCII).lstrip("/")


def _collected(summary: Tensor, collections: Collections) -> Tensor:
    summary.graph.add_to_collections([GraphKeys.SUMMARIES] if collections is None else collections, summary)
    return summary
