"""Ops that cut strings into tokens, and join them along axes."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import INDEX
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.gather.indexing import check_indices, check_prefix, shape_after, size_from
from stillflow.ops.sparse.parts import left_aligned
from stillflow.ops.strings.conversions import OF_TEXT

Splitter = Callable[[bytes], list[bytes]]

_BYTES = [bytes([value]) for value in range(256)]
_TOKENS = "indices: int64, values: string, shape: int64"


class _Split(Op):
    def splitter(self, delimiter: bytes) -> Splitter:
        raise NotImplementedError

    def shape_rule(self, input: Spec, delimiter: Spec) -> list[Shape]:
        input.shape.with_rank(1)
        delimiter.shape.with_rank(0)
        return [Shape([None, 2]), Shape([None]), Shape([2])]

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        if constants[1] is None:
            return None
        split = self.splitter(constants[1].item())
        return lambda input, _: _tokens(split, input)

    def kernel(self, xp: Namespace, input: Array, delimiter: Array) -> list[Array]:
        if delimiter.ndim:
            raise invalid(f"delimiter must be a scalar, got shape: {Shape(delimiter.shape)}")
        return _tokens(self.splitter(delimiter.item()), input)


def _tokens(split: Splitter, input: Array) -> list[Array]:
    if input.ndim != 1:
        raise invalid(f"input must be a vector, got shape: {Shape(input.shape)}")
    rows = list(map(split, input.tolist()))
    indices, shape = left_aligned(list(map(len, rows)))
    return [indices, np.fromiter(itertools.chain.from_iterable(rows), object, len(indices)), shape]


@op("input: string, delimiter: string", _TOKENS, **OF_TEXT)
class StringSplit(_Split):
    """Cuts at each of the delimiter's bytes, or with none between all bytes."""

    skip_empty: bool = True

    def splitter(self, delimiter: bytes) -> Splitter:
        if not delimiter:
            return lambda text: [_BYTES[value] for value in text]
        first, skip_empty = delimiter[:1], self.skip_empty

        def split(text: bytes) -> list[bytes]:
            parts = text.split(first) if text else []
            return list(filter(None, parts)) if skip_empty and not all(parts) else parts

        if len(delimiter) == 1:
            return split
        to_first = bytes.maketrans(delimiter, first * len(delimiter))
        return lambda text: split(text.translate(to_first))


@op("input: string, sep: string", _TOKENS, **OF_TEXT)
class StringSplitV2(_Split):
    """Cuts at the whole of `sep`, or with none at runs of white space."""

    maxsplit: int = -1

    def splitter(self, delimiter: bytes) -> Splitter:
        most = self.maxsplit
        if delimiter or most < 0:
            return lambda text: text.split(delimiter or None, most)

        def split(text: bytes) -> list[bytes]:
            parts = text.split(None, most) if most else [text]
            return [*parts, b""] if len(parts) == most else parts  # Unlike Python, it keeps an empty rest.

        return split


@op("inputs: string, reduction_indices: int32", "output: string", **OF_TEXT)
class ReduceJoin(Op):
    """The first of the axes varies fastest."""

    keep_dims: bool = False
    separator: str = ""

    def shape_rule(self, inputs: Spec, axes: Spec) -> Shape:
        axes.shape.with_rank_at_most(1)
        if inputs.shape.rank is None or axes.value is None:
            return Shape.unknown(inputs.shape.rank) if self.keep_dims else UNKNOWN
        return self._reduced(inputs.shape, _from_start(axes.value, inputs.shape.rank))

    def _reduced(self, shape: Shape, axes: list[int]) -> Shape:
        return Shape(1 if axis in axes else n for axis, n in enumerate(shape) if self.keep_dims or axis not in axes)

    def kernel(self, xp: Namespace, inputs: Array, axes: Array) -> Array:
        joined = _from_start(axes, inputs.ndim)
        for axis in joined:
            if joined.count(axis) > 1:
                raise invalid(f"Duplicate reduction dimension {axis}")
        kept = [axis for axis in range(inputs.ndim) if axis not in joined]
        sizes = [math.prod(inputs.shape[axis] for axis in part) for part in (kept, joined)]
        rows = inputs.transpose(kept + joined[::-1]).reshape(sizes).tolist()
        output = np.fromiter(map(self.separator.encode().join, rows), object, len(rows))
        return output.reshape(self._reduced(Shape(inputs.shape), joined).dims)


def _from_start(axes: Any, rank: int) -> list[int]:
    listed = np.ravel(axes).tolist()
    for axis in listed:
        if not -rank <= axis < rank:
            raise ValueError(f"Invalid reduction dimension {axis} for input with {rank} dimension(s)")
    return [axis % rank for axis in listed]


@op(
    "inputs: string, segment_ids: Tindices, num_segments: Tnumsegments",
    "output: string",
    Tindices=INDEX,
    Tnumsegments=INDEX,
    static="num_segments",
    **OF_TEXT,
)
class UnsortedSegmentJoin(Op):
    separator: str = ""

    def shape_rule(self, inputs: Spec, segment_ids: Spec, num_segments: Spec) -> Shape:
        return Shape([size_from(num_segments)]) + shape_after(inputs.shape, segment_ids.shape)

    def kernel(self, xp: Namespace, inputs: Array, segment_ids: Array, num_segments: int) -> Array:
        check_prefix(inputs, segment_ids, "segment_ids")
        check_indices(xp, segment_ids, num_segments, "segment_ids")
        rest = inputs.shape[segment_ids.ndim :]
        width = math.prod(rest)
        parts: list[list[bytes]] = [[] for _ in range(num_segments * width)]
        places = np.reshape(segment_ids, (-1, 1)) * width + np.arange(width)
        for place, text in zip(places.ravel().tolist(), inputs.ravel().tolist()):
            if text or parts[place]:  # TensorFlow puts no separator after nothing.
                parts[place].append(text)
        return np.fromiter(map(self.separator.encode().join, parts), object).reshape(num_segments, *rest)


@op("data: string, data_splits: Tsplits", "ngrams: string, ngrams_splits: Tsplits", Tsplits=INDEX, **OF_TEXT)
class StringNGrams(Op):
    separator: str
    ngram_widths: Sequence[int]
    left_pad: str
    right_pad: str
    pad_width: int  # negative for as much as each width can use
    preserve_short_sequences: bool

    def shape_rule(self, data: Spec, splits: Spec) -> list[Shape]:
        data.shape.with_rank(1)
        return [Shape([None]), splits.shape.with_rank(1)]

    def kernel(self, xp: Namespace, data: Array, splits: Array) -> list[Array]:
        rows = [self._grams(data[start:stop].tolist()) for start, stop in itertools.pairwise(splits.tolist())]
        grams = np.fromiter(itertools.chain.from_iterable(rows), object)
        return [grams, np.cumsum([0, *map(len, rows)], dtype=splits.dtype)]

    def _grams(self, words: list[bytes]) -> list[bytes]:
        runs = []
        for width in self.ngram_widths:
            padded = self._padded(words, width - 1 if self.pad_width < 0 else min(self.pad_width, width - 1))
            runs += [padded[start : start + width] for start in range(len(padded) - width + 1)]
        if words and not runs and self.preserve_short_sequences:
            runs = [self._padded(words, self.pad_width)]
        return list(map(self.separator.encode().join, runs))

    def _padded(self, words: list[bytes], count: int) -> list[bytes]:
        return [self.left_pad.encode()] * count + words + [self.right_pad.encode()] * count
