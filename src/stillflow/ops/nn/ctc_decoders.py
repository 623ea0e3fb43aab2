"""The likeliest labels under connectionist temporal classification."""

import bisect
import heapq
import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from stillflow.graph.dtypes import float32, float64
from stillflow.graph.releases import Change
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.nn.ctc_loss import check_sequences
from stillflow.ops.sparse.parts import left_aligned, parts_shapes


def _decoder(count: str) -> Any:
    parts = ", ".join(f"decoded_{part}: {count}int64" for part in ("indices", "values", "shape"))
    inputs = "inputs: T, sequence_length: int32"
    return op(
        inputs, f"{parts}, log_probability: T", T=(float32, float64), prefers=float32, differentiable=False, on="numpy"
    )


def _shapes(inputs: Spec, lengths: Spec, paths: int) -> list[Shape]:
    batch = merge_dims(inputs.shape.with_rank(3)[1], lengths.shape.with_rank(1)[0])
    return [*(part for part in parts_shapes(2) for _ in range(paths)), Shape([batch, paths])]


def _merged(labels: Iterable[int], merge: bool) -> list[int]:
    return [label for label, _ in itertools.groupby(labels)] if merge else list(labels)


def _as_sparse(rows: list[list[int]]) -> list[Array]:
    indices, shape = left_aligned(list(map(len, rows)))
    return [indices, np.fromiter(itertools.chain.from_iterable(rows), np.int64), shape]


@_decoder("")
class CTCGreedyDecoder(Op):
    merge_repeated: bool = False

    def shape_rule(self, inputs: Spec, lengths: Spec) -> list[Shape]:
        return _shapes(inputs, lengths, 1)

    def kernel(self, xp: Namespace, inputs: Array, lengths: Array) -> list[Array]:
        check_sequences(inputs, lengths)
        blank = inputs.shape[2] - 1
        paths = (path[:length] for path, length in zip(inputs.argmax(2).T.tolist(), lengths.tolist()))
        rows = [[label for label in _merged(path, self.merge_repeated) if label != blank] for path in paths]
        scores = inputs.max(2).sum(0, where=np.arange(len(inputs))[:, None] < lengths)
        return [*_as_sparse(rows), -scores[:, None]]


class _Prefix:
    """Some labels, with the log probabilities of their paths that end in a blank, in the last label, or in either."""

    __slots__ = ("blank", "children", "in_beam", "label", "nonblank", "parent", "total")

    def __init__(self, parent: "_Prefix | None", label: int) -> None:
        self.parent, self.label, self.in_beam = parent, label, False
        self.children: dict[int, _Prefix] = {}
        self.blank = self.nonblank = self.total = -math.inf

    def before(self, label: int) -> float:
        """Of the paths after which `label` counts as a new one."""
        return self.blank if label == self.label else self.total

    def labels(self) -> list[int]:
        prefix, labels = self, []
        while prefix.parent is not None:
            labels.append(prefix.label)
            prefix = prefix.parent
        return labels[::-1]


def _log_sum(a: float, b: float) -> float:
    high, low = (a, b) if a > b else (b, a)
    return high if low == -math.inf else high + math.log1p(math.exp(low - high))


def _advance(beam: list[_Prefix], scores: list[float], width: int) -> list[_Prefix]:
    """Takes the beam, likeliest first, one step on."""
    ticket = itertools.count()
    heap = []  # The least likely is on top. The prefixes keep their old probabilities until the end.
    for prefix in beam:
        nonblank, parent = prefix.nonblank, prefix.parent
        if parent is not None:
            arriving = parent.before(prefix.label) if parent.in_beam else -math.inf
            nonblank = _log_sum(nonblank, arriving) + scores[prefix.label]
        blank = prefix.total + scores[-1]
        heap.append((_log_sum(blank, nonblank), -next(ticket), blank, nonblank, prefix))
    heapq.heapify(heap)
    floor = heap[0][0] if len(heap) == width else -math.inf
    by_score = sorted(range(len(scores) - 1), key=scores.__getitem__, reverse=True)
    costs = [-scores[label] for label in by_score]
    barren: set[_Prefix] = set()
    old = set(beam)
    for prefix in beam:
        if prefix.total <= floor or prefix in barren:
            continue
        least, children = floor - prefix.total, prefix.children
        promising = by_score[: bisect.bisect_left(costs, -least)]
        for label in sorted({*promising, *(label for label, child in children.items() if child in old)}):
            child, total = children.get(label), prefix.before(label) + scores[label]
            if child is not None and child.in_beam:
                continue
            if total <= floor:
                # As in TensorFlow, one that has just been pushed out then gets no children in this step.
                barren.update([child] if child else [])
                continue
            child = children[label] = child or _Prefix(prefix, label)
            child.in_beam, entry = True, (total, -next(ticket), -math.inf, total, child)
            if len(heap) < width:
                heapq.heappush(heap, entry)
            else:
                heapq.heapreplace(heap, entry)[-1].in_beam = False
            floor = heap[0][0] if len(heap) == width else -math.inf
    heap.sort(reverse=True)
    for total, _, blank, nonblank, prefix in heap:
        prefix.total, prefix.blank, prefix.nonblank = total, blank, nonblank
    return [entry[-1] for entry in heap]


@_decoder("top_paths*")
class CTCBeamSearchDecoder(Op):
    beam_width: int
    top_paths: int
    merge_repeated: bool = True

    def shape_rule(self, inputs: Spec, lengths: Spec) -> list[Shape]:
        return _shapes(inputs, lengths, self.top_paths)

    def kernel(self, xp: Namespace, inputs: Array, lengths: Array) -> list[Array]:
        check_sequences(inputs, lengths)
        if self.top_paths > self.beam_width:
            raise invalid("requested more paths than the beam width.")
        scores = xp.log_softmax(inputs) if Change.NORMALIZED_BEAM_SCORES else inputs - inputs.max(2, keepdims=True)
        found = [self._search(scores[:length, item]) for item, length in enumerate(lengths.tolist())]
        paths = [_as_sparse([_merged(each.labels(), self.merge_repeated) for each in rank]) for rank in zip(*found)]
        totals = np.array([[each.total for each in best] for best in found], inputs.dtype)
        return [*(part for parts in zip(*paths) for part in parts), totals]

    def _search(self, scores: Array) -> list[_Prefix]:
        empty = _Prefix(None, -1)
        empty.in_beam, empty.blank, empty.total = True, 0.0, 0.0
        beam = [empty]
        for step in scores:
            beam = _advance(beam, step.tolist(), self.beam_width)
        if len(beam) < self.top_paths:
            raise invalid("Less leaves in the beam search than requested.")
        return beam[: self.top_paths]
