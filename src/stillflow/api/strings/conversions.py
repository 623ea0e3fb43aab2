"""Numbers to and from text, hashes, and joining text."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.arguments import either
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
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


def reduce_join(
    inputs: Any,
    axis: Any = None,
    keep_dims: bool | None = None,
    separator: str = "",
    name: str | None = None,
    reduction_indices: Any = None,
    keepdims: bool | None = None,
) -> Tensor:
    inputs = convert_to_tensor(inputs)
    axis = either("axis", axis, "reduction_indices", reduction_indices)
    if axis is None or (isinstance(axis, list | tuple) and not axis and not Change.NO_AXES_JOIN_NOTHING):
        axis = raw.Range(raw.Rank(inputs) - 1, -1, -1)
    keepdims = either("keepdims", keepdims, "keep_dims", keep_dims)
    return raw.ReduceJoin(inputs, axis, keep_dims=keepdims, separator=separator, name=name)


def unsorted_segment_join(
    inputs: Any, segment_ids: Any, num_segments: Any, separator: str = "", name: str | None = None
) -> Tensor:
    return raw.UnsortedSegmentJoin(inputs, segment_ids, num_segments, separator=separator, name=name)


def string_to_hash_bucket(
    string_tensor: Any = None, num_buckets: int | None = None, name: str | None = None, input: Any = None
) -> Tensor:
    texts = either("input", input, "string_tensor", string_tensor)
    return raw.StringToHashBucket(texts, num_buckets=num_buckets, name=name)


def string_to_hash_bucket_fast(input: Any, num_buckets: int, name: str | None = None) -> Tensor:
    return raw.StringToHashBucketFast(input, num_buckets=num_buckets, name=name)


def string_to_hash_bucket_strong(input: Any, num_buckets: int, key: Sequence[int], name: str | None = None) -> Tensor:
    return raw.StringToHashBucketStrong(input, num_buckets=num_buckets, key=key, name=name)


def fingerprint(data: Any, method: Any = "farmhash64", name: str | None = None) -> Tensor:
    return raw.Fingerprint(data, method, name=name)
