"""Non-max suppression: picks boxes by falling score, and drops those that overlap a pick too much."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph.dtypes import float16, float32
from stillflow.graph.releases import Change
from stillflow.graph.shapes import merge_dims
from stillflow.ops import SCALAR, Array, Namespace, Op, Shape, Spec, invalid, op

Overlaps = Callable[[int, np.ndarray], np.ndarray]  # of one box with some others

_LIMITS = "max_output_size: int32, iou_threshold: T_threshold"
_SCORES = (float16, float32)
_suppression = functools.partial(op, on="numpy", differentiable=False)


def _iou(boxes: Array) -> Overlaps:
    """Either pair of opposite corners may describe a box. An empty box overlaps nothing."""
    first, second = boxes.T[:2].astype(np.float32), boxes.T[2:].astype(np.float32)
    low, high = np.minimum(first, second), np.maximum(first, second)
    areas = (high[0] - low[0]) * (high[1] - low[1])

    def overlaps(pick: int, others: np.ndarray) -> np.ndarray:
        sides = np.minimum(high.take(others, 1), high[:, pick, None]) - np.maximum(
            low.take(others, 1), low[:, pick, None]
        )
        np.maximum(sides, 0, out=sides)
        shared = sides[0] * sides[1]
        return shared / (areas[pick] + areas.take(others) - shared + (shared == 0))

    return overlaps


def _select(scores: Array, most: int, least_score: Any, too_close: Overlaps) -> np.ndarray:
    left = np.flatnonzero(scores > least_score)
    left = left[np.argsort(-scores[left], kind="stable")]
    picks: list[int] = []
    while len(left) and len(picks) < most:
        picks.append(left[0])
        left = left[1:][~too_close(left[0], left[1:])]
    return np.array(picks, np.int32)


def _select_softly(
    overlaps: Overlaps, scores: Array, most: int, limit: Any, least_score: Any, sigma: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Each pick also lowers the scores of the boxes that it overlaps (Bodla et al., 2017)."""
    scores, left = scores.copy(), np.flatnonzero(scores > least_score)
    picks: list[int] = []
    while len(left) and len(picks) < most:
        picks.append(left[scores[left].argmax()])
        left = left[left != picks[-1]]
        shared = overlaps(picks[-1], left)
        scores[left] *= np.exp(-0.5 / sigma * shared**2)
        left = left[(shared < limit) & (scores[left] > least_score)]
    return np.array(picks, np.int32), scores[picks]


def _padded(values: np.ndarray, length: int) -> np.ndarray:
    return np.concatenate([values, np.zeros((length - len(values), *values.shape[1:]), values.dtype)])


def _check(boxes: Array, width: int, scores: Array, *settings: Array) -> None:
    if boxes.ndim != 2 or boxes.shape[1] != width:
        raise invalid(f"boxes must be 2-D and have {width} columns, but the shape is {list(boxes.shape)}")
    if scores.shape != boxes.shape[:1]:
        raise invalid(f"scores has incompatible shape {list(scores.shape)}: it must be 1-D, with one for each box")
    if any(setting.ndim for setting in settings):
        raise invalid("max_output_size and the thresholds must be 0-D")


def _check_iou(threshold: Any) -> None:
    if not 0 <= threshold <= 1:
        raise invalid("iou_threshold must be in [0, 1]")


class _Suppression(Op):
    def shape_rule(self, boxes: Spec, scores: Spec, max_output_size: Spec, *thresholds: Spec) -> Any:
        count, _ = boxes.shape.with_rank(2).merge(Shape([None, 4]))
        merge_dims(count, scores.shape.with_rank(1)[0])
        for setting in (max_output_size, *thresholds):
            setting.shape.with_rank(0)
        return Shape([max_output_size.value if getattr(self, "pad_to_max_output_size", False) else None])

    def kernel(self, xp: Namespace, boxes: Array, scores: Array, most: Array, *thresholds: Array) -> Any:
        _check(boxes, 4, scores, most, *thresholds)
        limit, least_score = (*thresholds, -np.inf)[:2]
        _check_iou(limit)
        overlaps, reaches = _iou(boxes), np.greater_equal if Change.SUPPRESSION_AT_THRESHOLD else np.greater
        return _select(scores, int(most), least_score, lambda pick, others: reaches(overlaps(pick, others), limit))


@_suppression("boxes: float32, scores: float32, max_output_size: int32", "selected_indices: int32")
class NonMaxSuppression(_Suppression):
    iou_threshold: float = 0.5

    def kernel(self, xp: Namespace, boxes: Array, scores: Array, most: Array, *thresholds: Array) -> Array:
        return super().kernel(xp, boxes, scores, most, np.float32(self.iou_threshold))


@_suppression(f"boxes: T, scores: T, {_LIMITS}", "selected_indices: int32", T=_SCORES)
class NonMaxSuppressionV2(_Suppression):
    pass


@_suppression(f"boxes: T, scores: T, {_LIMITS}, score_threshold: T_threshold", "selected_indices: int32", T=_SCORES)
class NonMaxSuppressionV3(_Suppression):
    pass


@_suppression(
    f"boxes: T, scores: T, {_LIMITS}, score_threshold: T_threshold",
    "selected_indices: int32, valid_outputs: int32",
    T=_SCORES,
)
class NonMaxSuppressionV4(_Suppression):
    pad_to_max_output_size: bool = False

    def shape_rule(self, *inputs: Spec) -> Any:
        return super().shape_rule(*inputs), SCALAR

    def kernel(self, xp: Namespace, boxes: Array, scores: Array, most: Array, *thresholds: Array) -> Any:
        picks = super().kernel(xp, boxes, scores, most, *thresholds)
        return _padded(picks, int(most)) if self.pad_to_max_output_size else picks, np.int32(len(picks))


@_suppression(
    "boxes: T, scores: T, max_output_size: int32, iou_threshold: T, score_threshold: T, soft_nms_sigma: T",
    "selected_indices: int32, selected_scores: T, valid_outputs: int32",
    T=_SCORES,
)
class NonMaxSuppressionV5(_Suppression):
    pad_to_max_output_size: bool = False

    def shape_rule(self, *inputs: Spec) -> Any:
        return *[super().shape_rule(*inputs)] * 2, SCALAR

    def kernel(self, xp: Namespace, boxes: Array, scores: Array, most: Array, *thresholds: Array) -> Any:
        _check(boxes, 4, scores, most, *thresholds)
        limit, least_score, sigma = thresholds
        _check_iou(limit)
        if sigma < 0:
            raise invalid("soft_nms_sigma must be >= 0")
        if sigma:
            picks, kept = _select_softly(_iou(boxes), scores, int(most), limit, least_score, sigma)
        else:
            picks = super().kernel(xp, boxes, scores, most, limit, least_score)
            kept = scores[picks]
        length = int(most) if self.pad_to_max_output_size else len(picks)
        return _padded(picks, length), _padded(kept, length), np.int32(len(picks))


@_suppression(
    "overlaps: float32, scores: float32, max_output_size: int32, overlap_threshold: float32, score_threshold: float32",
    "selected_indices: int32",
)
class NonMaxSuppressionWithOverlaps(Op):
    def shape_rule(self, overlaps: Spec, scores: Spec, *settings: Spec) -> Shape:
        merge_dims(merge_dims(*overlaps.shape.with_rank(2)), scores.shape.with_rank(1)[0])
        return Shape([None])

    def kernel(self, xp: Namespace, overlaps: Array, scores: Array, most: Array, limit: Array, least: Array) -> Array:
        _check(overlaps, scores.size, scores, most, limit, least)
        return _select(scores, int(most), least, lambda pick, others: overlaps[others, pick] >= limit)


@_suppression(
    "boxes: float32, scores: float32, max_output_size_per_class: int32, max_total_size: int32, "
    "iou_threshold: float32, score_threshold: float32",
    "nmsed_boxes: float32, nmsed_scores: float32, nmsed_classes: float32, valid_detections: int32",
    static="max_output_size_per_class max_total_size",
)
class CombinedNonMaxSuppression(Op):
    """For each image, suppresses within each class and keeps the best of all classes."""

    pad_per_class: bool = False
    clip_boxes: bool = True

    def length(self, per_class: Any, total: Any, classes: Any) -> Any:
        if any(limit is not None and limit <= 0 for limit in (per_class, total)):
            raise invalid("max_output_size_per_class and max_total_size must be > 0")
        if not self.pad_per_class:
            return total
        return None if None in (per_class, total, classes) else min(total, per_class * classes)

    def shape_rule(self, boxes: Spec, scores: Spec, per_class: Spec, total: Spec, *thresholds: Spec) -> list[Shape]:
        batch, _ = boxes.shape.merge(Shape([None, None, None, 4]))[:2].merge(scores.shape.with_rank(3)[:2])
        rows = Shape([batch, self.length(per_class.value, total.value, scores.shape[2])])
        return [rows + [4], rows, rows, rows[:1]]

    def kernel(
        self, xp: Namespace, boxes: Array, scores: Array, per_class: int, total: int, limit: Array, least: Array
    ) -> list[Array]:
        batch, count, classes = scores.shape
        if boxes.shape not in [(batch, count, each, 4) for each in (1, classes)]:
            raise invalid(f"boxes of shape {list(boxes.shape)} do not fit scores of shape {list(scores.shape)}")
        _check_iou(limit)
        length = self.length(per_class, total, classes)
        best, valid = np.zeros((batch, length, 6), np.float32), np.zeros(batch, np.int32)
        boxes = np.broadcast_to(boxes, (batch, count, classes, 4))

        def detections(image: int, label: int) -> np.ndarray:
            candidates, rated = boxes[image, :, label], scores[image, :, label]
            overlaps = _iou(candidates)
            picks = _select(rated, per_class, least, lambda pick, others: overlaps(pick, others) > limit)
            return np.column_stack([candidates[picks], rated[picks], np.full(len(picks), label)])

        for image in range(batch):
            found = np.concatenate([np.zeros((0, 6)), *(detections(image, label) for label in range(classes))])
            valid[image] = min(len(found), length)
            best[image, : valid[image]] = found[np.argsort(-found[:, 4], kind="stable")[:length]]
        return [best[..., :4].clip(0, 1) if self.clip_boxes else best[..., :4], best[..., 4], best[..., 5], valid]
