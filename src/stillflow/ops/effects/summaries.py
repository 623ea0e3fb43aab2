"""Ops that give serialized `Summary` messages."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import REAL
from stillflow.ops import SCALAR, Array, Namespace, Op, Shape, Spec, invalid, op

_LARGEST = sys.float_info.max


def new_summary() -> Any:
    from stillflow.formats import messages  # Most programs need no protobuf until they save something.

    return messages.Summary()


def serialized(summary: Any) -> Array:
    return np.array(summary.SerializeToString(), object)


class SummaryOp(Op):
    def shape_rule(self, *inputs: Spec | list[Spec]) -> Shape:
        return SCALAR


@op("tags: string, values: T", "summary: string", T=REAL, differentiable=False, on="numpy")
class ScalarSummary(SummaryOp):
    def kernel(self, xp: Namespace, tags: Array, values: Array) -> Array:
        if tags.shape != values.shape:
            tag = f" (tag {tags.item().decode(errors='replace')!r})" if tags.size == 1 else ""
            raise invalid(f"tags and values not the same shape: {Shape(tags.shape)} != {Shape(values.shape)}{tag}")
        summary = new_summary()
        for name, value in zip(tags.flat, values.astype(np.float32).ravel().tolist()):
            summary.value.add(tag=name, simple_value=value)
        return serialized(summary)


@functools.cache
def _bucket_limits() -> np.ndarray:
    """Upper limits, mirrored around zero, that grow by a tenth from 1e-12 to 1e20."""
    limits = [1e-12]
    while limits[-1] * 1.1 < 1e20:
        limits.append(limits[-1] * 1.1)
    positive = np.array([*limits, _LARGEST])
    return np.concatenate([-positive[::-1], [0.0], positive])


@op("tag: string, values: T", "summary: string", T=REAL, differentiable=False, on="numpy")
class HistogramSummary(SummaryOp):
    def kernel(self, xp: Namespace, tag: Array, values: Array) -> Array:
        if tag.ndim:
            raise invalid("tags must be scalar")
        # Sorting and then searching for each limit is several times quicker than searching for each value.
        ordered = np.sort(values, axis=None).astype(np.float64)
        if ordered.size and not np.isfinite(ordered[[0, -1]]).all():
            fault = "Nan" if np.isnan(ordered[-1]) else "Infinity"
            raise invalid(f"{fault} in summary histogram for: {self.node_name}")
        limits = _bucket_limits()
        counts = np.diff(ordered.searchsorted(limits[:-1]), prepend=0, append=ordered.size)
        # A stretch of empty buckets is written as its last one.
        kept = (counts > 0) | np.append(counts[1:] > 0, True)
        histogram = {
            "min": ordered[0] if ordered.size else _LARGEST,
            "max": ordered[-1] if ordered.size else -_LARGEST,
            "num": ordered.size,
            "sum": ordered.sum(),
            "sum_squares": np.square(ordered).sum(),
            "bucket_limit": limits[kept].tolist(),
            "bucket": counts[kept].tolist(),
        }
        summary = new_summary()
        summary.value.add(tag=tag.item(), histo=histogram)
        return serialized(summary)


@op("inputs: N*string", "summary: string", differentiable=False, on="numpy")
class MergeSummary(SummaryOp):
    def kernel(self, xp: Namespace, inputs: list[Array]) -> Array:
        from google.protobuf.message import DecodeError

        merged, tags = new_summary(), set()
        try:
            for array in inputs:
                for item in array.flat:
                    merged.MergeFromString(item)
        except DecodeError:
            raise invalid("Could not parse one of the summary inputs") from None
        for value in merged.value:
            if value.tag and value.tag in tags:
                raise invalid(f"Duplicate tag {value.tag} found in summary inputs")
            tags.add(value.tag)
        return serialized(merged)


def _tensor_summary(tensor: Array, **fields: Any) -> Array:
    from stillflow.formats.tensors import to_tensor_proto

    proto, summary = to_tensor_proto(np.asarray(tensor)), new_summary()
    if tensor.dtype != object:  # TensorBoard's plugins expect the raw bytes.
        proto = type(proto)(dtype=proto.dtype, tensor_shape=proto.tensor_shape, tensor_content=tensor.tobytes())
    summary.value.add(tensor=proto, **fields)
    return serialized(summary)


@op("tensor: T", "summary: string", differentiable=False, on="numpy")
class TensorSummary(SummaryOp):
    description: str = ""
    labels: Sequence[str] = ()
    display_name: str = ""

    def kernel(self, xp: Namespace, tensor: Array) -> Array:
        return _tensor_summary(tensor, node_name=self.node_name)


@op("tag: string, tensor: T, serialized_summary_metadata: string", "summary: string", differentiable=False, on="numpy")
class TensorSummaryV2(SummaryOp):
    def kernel(self, xp: Namespace, tag: Array, tensor: Array, metadata: Array) -> Array:
        from google.protobuf.message import DecodeError

        from stillflow.formats import messages

        if tag.ndim or metadata.ndim:
            raise invalid("tag must be scalar, and so must the metadata")
        try:
            return _tensor_summary(
                tensor, tag=tag.item(), metadata=messages.SummaryMetadata.FromString(metadata.item())
            )
        except DecodeError:
            raise invalid("Could not parse the summary metadata") from None
