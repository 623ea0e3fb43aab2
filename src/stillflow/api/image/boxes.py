"""Boxes, each as top, left, bottom and right: cropping to them, drawing them, and choosing among them."""

import math
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.array.casts import cast
from stillflow.api.old_calls import name_came_at
from stillflow.api.random.seeds import get_seed
from stillflow.graph import dtypes
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def crop_and_resize(
    image: Any,
    boxes: Any,
    box_ind: Any = None,
    crop_size: Any = None,
    method: str | None = "bilinear",
    extrapolation_value: float | None = 0,
    name: str | None = None,
    box_indices: Any = None,
) -> Tensor:
    box_ind = either("box_indices", box_indices, "box_ind", box_ind)
    return raw.CropAndResize(
        image, boxes, box_ind, crop_size, method=method, extrapolation_value=extrapolation_value, name=name
    )


def extract_glimpse(
    input: Any,
    size: Any,
    offsets: Any,
    centered: bool | None = True,
    normalized: bool | None = True,
    uniform_noise: bool | None = True,
    name: str | None = None,
) -> Tensor:
    return raw.ExtractGlimpse(
        input, size, offsets, centered=centered, normalized=normalized, uniform_noise=uniform_noise, name=name
    )


def draw_bounding_boxes(images: Any, boxes: Any, name: str | None = None, colors: Any = None) -> Tensor:
    if colors is None:
        return raw.DrawBoundingBoxes(images, boxes, name=name)
    return raw.DrawBoundingBoxesV2(images, boxes, colors, name=name)


def sample_distorted_bounding_box(
    image_size: Any,
    bounding_boxes: Any,
    seed: int | None = None,
    seed2: int | None = None,
    min_object_covered: Any = 0.1,
    aspect_ratio_range: Any = None,
    area_range: Any = None,
    max_attempts: int | None = None,
    use_image_if_no_bounding_boxes: bool | None = None,
    name: str | None = None,
) -> Any:
    """The `begin` and `size` of a random crop for `tf.slice`, and the crop as a box."""
    is_unseeded = not (seed or seed2)
    if is_unseeded:
        seed, seed2 = get_seed(None)
    with name_scope(name, "sample_distorted_bounding_box"):
        return raw.SampleDistortedBoundingBoxV2(
            image_size,
            bounding_boxes,
            0.1 if min_object_covered is None else min_object_covered,
            seed=seed,
            seed2=seed2,
            _any_stream=is_unseeded,
            aspect_ratio_range=aspect_ratio_range,
            area_range=area_range,
            max_attempts=max_attempts,
            use_image_if_no_bounding_boxes=use_image_if_no_bounding_boxes,
        )


@name_came_at(4)
def non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "non_max_suppression"):
        iou_threshold = 0.5 if iou_threshold is None else iou_threshold
        return raw.NonMaxSuppressionV3(
            boxes, scores, max_output_size, cast(iou_threshold, dtypes.float32), score_threshold
        )


def non_max_suppression_padded(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "non_max_suppression_padded"):
        return raw.NonMaxSuppressionV4(
            boxes,
            scores,
            max_output_size,
            cast(iou_threshold, dtypes.float32),
            score_threshold,
            pad_to_max_output_size=pad_to_max_output_size,
        )


def non_max_suppression_with_scores(
    boxes: Any,
    scores: Any,
    max_output_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    soft_nms_sigma: Any = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    with name_scope(name, "non_max_suppression_with_scores"):
        return raw.NonMaxSuppressionV5(boxes, scores, max_output_size, iou_threshold, score_threshold, soft_nms_sigma)[
            :2
        ]


def non_max_suppression_overlaps(
    overlaps: Any,
    scores: Any,
    max_output_size: Any,
    overlap_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "non_max_suppression_overlaps"):
        return raw.NonMaxSuppressionWithOverlaps(overlaps, scores, max_output_size, overlap_threshold, score_threshold)


def combined_non_max_suppression(
    boxes: Any,
    scores: Any,
    max_output_size_per_class: Any,
    max_total_size: Any,
    iou_threshold: Any = 0.5,
    score_threshold: Any = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> Any:
    with name_scope(name, "combined_non_max_suppression"):
        limits = max_output_size_per_class, max_total_size, iou_threshold, score_threshold
        return raw.CombinedNonMaxSuppression(boxes, scores, *limits, pad_per_class=pad_per_class, clip_boxes=clip_boxes)
