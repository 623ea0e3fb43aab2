import numpy as np
import tensorflow as tf

from tests.ops.cases import floats, ints
from tests.ops.rows.images import FIXED, row

image, contrib = tf.image, tf.contrib.image
IMAGES = floats(2, 4, 5, 2)
REGIONS = [[0.1, 0.2, 0.8, 0.9], [0.9, 0.7, -0.2, 0.1], [0.0, 0.0, 1.0, 1.0]]
BOXES = [
    [0, 0, 1, 1],
    [0, 0.1, 1, 1.1],
    [1, 0.9, 0, -0.1],
    [0, 0.5, 1, 1],
    [0, 10, 1, 11],
    [3, 3, 4, 4],
    [0, 10, 1, 11],
]
SCORES = [0.9, 0.75, 0.6, 0.5, 0.95, 0.3, 0.95]
OUTLINES = [[[0.1, 0.1, 0.8, 0.7], [-0.5, 0.5, 0.6, 1.5], [0.9, 0.2, 0.1, 0.4], [1.5, 0, 2, 1]]]
TRANSFORMS = [[1, 0.2, -0.5, 0.1, 0.9, 0.3, 0.05, 0], [0, 1, 0, 1, 0, 0, 0, 0]]


def cropping(size, method="bilinear"):
    return lambda x, boxes: image.crop_and_resize(x, boxes, [1, 0, 1], size, method, -3)


def suppressions(boxes, scores):
    return [
        image.non_max_suppression(boxes, scores, 9),
        image.non_max_suppression(boxes, scores, 2, 0.9),
        image.non_max_suppression(boxes, scores, 9, 0.0),
        image.non_max_suppression(boxes, scores, 9, 1.0, 0.5),
        image.non_max_suppression_padded(boxes, scores, 6, 0.6, 0.4, True),
        image.non_max_suppression_with_scores(boxes, scores, 9, 1.0, 0.1, 0.5),
        image.non_max_suppression_with_scores(boxes, scores, 9, 0.5, 0.1, 0.5),
        image.non_max_suppression_with_scores(boxes, scores, 9),
        tf.raw_ops.NonMaxSuppression(boxes=boxes, scores=scores, max_output_size=4),
        tf.raw_ops.NonMaxSuppressionV2(boxes=boxes, scores=scores, max_output_size=4, iou_threshold=0.85),
    ]


def combined(boxes, scores):
    return [
        image.combined_non_max_suppression(boxes, scores, 2, 3, 0.2, 0.2),
        image.combined_non_max_suppression(boxes[:, :, :1], scores, 2, 9, 0.1, pad_per_class=True, clip_boxes=False),
    ]


def sampled(boxes):
    return [
        image.sample_distorted_bounding_box([40, 50, 3], boxes, 1, 2, 0.6),
        image.sample_distorted_bounding_box([9, 70, 1], boxes[:, :0], 3, use_image_if_no_bounding_boxes=True),
        image.sample_distorted_bounding_box([40, 50, 3], boxes, 4, min_object_covered=1.0, area_range=[0.1, 0.2]),
        tf.raw_ops.SampleDistortedBoundingBox(image_size=[30, 20, 3], bounding_boxes=boxes, seed=5),
    ]


def glimpses(x):
    return [
        image.extract_glimpse(x, [2, 3], [[0.0, 0.0], [-0.3, 0.2]]),
        image.extract_glimpse(x, [3, 2], [[2.0, 2.0], [1.6, 3.9]], False, False),
        tf.raw_ops.ExtractGlimpse(input=x, size=[3, 3], offsets=[[-1.0, 1], [5, 0]], uniform_noise=False, noise="zero"),
    ]


def drawn(x):
    return [image.draw_bounding_boxes(x, OUTLINES), image.draw_bounding_boxes(x, OUTLINES, colors=[[0.2, 0.3, 0.4]])]


def projected(x):
    return [
        contrib.transform(x, TRANSFORMS),
        contrib.transform(x, TRANSFORMS[0], "BILINEAR", [2, 3]),
        contrib.rotate(x[0], 0.4, "BILINEAR"),
        contrib.translate(x[0, :, :, 0], [1.5, -1]),
    ]


def algebra(transforms):
    turns = contrib.angles_to_projective_transforms([0.3, 2], 4.0, 6.0)
    shifts = contrib.translations_to_projective_transforms([[1, 2], [3, 4]])
    matrices = contrib.flat_transforms_to_matrices(transforms)
    return contrib.compose_transforms(transforms, turns, shifts), contrib.matrices_to_flat_transforms(matrices[0] * 2)


def splines(points, values, queries):
    return [contrib.interpolate_spline(points, values, queries, order, 0.1 * (order % 2)) for order in (1, 2, 3, 4)]


def first_version(x):
    from tensorflow.contrib.image.ops import gen_image_ops

    return gen_image_ops.image_projective_transform(x, TRANSFORMS, "NEAREST")


CASES = [
    row("crop_and_resize", cropping([2, 3]), IMAGES, REGIONS),
    row("crop_and_resize to a pixel", cropping([1, 1]), IMAGES, REGIONS),
    row("crop_and_resize nearest", cropping([3, 2], "nearest"), floats(2, 4, 5, 1), REGIONS),
    row("crop_and_resize of bytes", cropping([1, 2]), ints(2, 3, 3, 1, low=0, dtype="uint8"), REGIONS),
    row("crop_and_resize past the batch", cropping([2, 2]), floats(1, 2, 2, 1), REGIONS, modes=("rank",)),
    row(
        "crop_and_resize of no boxes",
        lambda x: image.crop_and_resize(x, tf.zeros([0, 4]), tf.zeros([0], tf.int32), [2, 2]),
        floats(1, 2, 2, 1),
    ),
    row("suppression", suppressions, BOXES, SCORES),
    row("suppression of nothing", suppressions, np.zeros((0, 4), "float32"), np.zeros(0, "float32"), modes=FIXED),
    row("suppression with too few scores", suppressions, BOXES, SCORES[1:], modes=("rank",)),
    row(
        "suppression by overlaps",
        lambda overlaps, scores: image.non_max_suppression_overlaps(overlaps, scores, 5),
        [[1, 0.7, 0.2, 0], [0.1, 1, 0.9, 0], [0.6, 0, 1, 0], [0.5, 0, 0, 1]],
        [0.9, 0.8, 0.7, 0.6],
    ),
    row(
        "combined suppression",
        combined,
        floats(2, 5, 2, 4, low=-0.2, high=1.2),
        floats(2, 5, 2, low=0, high=1),
        modes=FIXED,
    ),
    row("sampled boxes", sampled, [[[0.1, 0.2, 0.5, 0.9], [0.3, 0.3, 0.9, 1.0]]], runs=3),
    row("sampled from no boxes", lambda boxes: image.sample_distorted_bounding_box([4, 4, 1], boxes), floats(1, 0, 4)),
    row("glimpses", glimpses, floats(2, 4, 5, 1)),
    row("outlines", drawn, np.zeros((1, 5, 5, 3), "float32"), modes=FIXED),
    row("gray outlines", drawn, np.zeros((1, 4, 6, 1), "float32")),
    row("projective", projected, floats(2, 3, 4, 1)),
    row("projective of integers", projected, ints(2, 3, 4, 1, low=0, high=99), modes=FIXED),
    row("projective, first version", first_version, floats(2, 2, 3, 1), modes=FIXED),
    row("algebra of transforms", algebra, TRANSFORMS, modes=FIXED),
    row("components", contrib.connected_components, ints(2, 4, 5, low=0, high=3)),
    row("bipartite", lambda x: [contrib.bipartite_match(x, *limits) for limits in [(-1,), (2,), (3, 1)]], floats(3, 4)),
    row("dense warp", contrib.dense_image_warp, floats(2, 3, 4, 2), floats(2, 3, 4, 2), order=2),
    row(
        "splines",
        splines,
        floats(1, 5, 2),
        floats(1, 5, 1),
        floats(1, 3, 2),
        modes=FIXED,
        dtypes=("float64",),
        tolerance=1e-6,
    ),
    row(
        "sparse warp",
        lambda x, start, stop: contrib.sparse_image_warp(x, start, stop, num_boundary_points=2),
        floats(1, 4, 5, 1),
        [[[1.0, 1.0], [2.0, 3.0]]],
        [[[1.4, 1.2], [1.7, 2.5]]],
        modes=FIXED,
        tolerance=1e-3,
    ),
]
