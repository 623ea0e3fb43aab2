import numpy as np
import tensorflow as tf
from tensorflow.python.ops import nn_ops

from tests.ops.cases import Case, floats, ints

BOTH = ("float32", "int32")
NO_IDS = np.zeros(0, "int32")
SCORES = [[0.1, 0.5, 0.5, 0.2], [0.4, 0.3, 0.2, 0.1], [0.4, 0.3, 0.2, 0.1]]

CASES = [
    Case("top_k", tf.nn.top_k, floats(2, 5), 3, dtypes=BOTH),
    Case("top_k of a wide row", tf.nn.top_k, floats(2, 1, 16), 3, dtypes=BOTH),
    Case("top_k default", tf.nn.top_k, floats(9)),
    Case("top_k ties", tf.nn.top_k, [1.0, 3, 3, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0], 2, order=0),
    Case("top_k none", tf.nn.top_k, ints(2, 3), 0),
    Case("top_k no rows", tf.nn.top_k, ints(0, 9), 1),
    Case("top_k too many", tf.nn.top_k, floats(2, 3), 4),
    Case("top_k negative", tf.nn.top_k, floats(2, 3), -1),
    Case("top_k of a scalar", tf.nn.top_k, floats(), 1),
    Case(
        "TopK",
        lambda x: tf.raw_ops.TopK(input=x, k=2),
        floats(4),
        want=lambda x: [-np.sort(-x)[:2], np.int32(np.argsort(-x)[:2])],
    ),
    Case("in_top_k", tf.nn.in_top_k, SCORES, [2, 1, 0], 1),
    Case("in_top_k wide", lambda x, t: tf.nn.in_top_k(x, t, 2), SCORES, np.array([3, 1, 2], "int64")),
    Case(
        "in_top_k not finite", tf.nn.in_top_k, [[np.nan, 1.0], [np.nan, 1], [np.inf, 1], [-np.inf, 1]], [0, 1, 0, 1], 2
    ),
    Case("in_top_k outside", tf.nn.in_top_k, SCORES, [4, -1, 0], 4),
    Case("in_top_k misfit", tf.nn.in_top_k, SCORES, [0], 1),
    Case("InTopK", lambda x, t: tf.raw_ops.InTopK(predictions=x, targets=t, k=2), SCORES, [0, 1, 2]),
    Case("nth_element", nn_ops.nth_element, floats(2, 5), 1, dtypes=BOTH),
    Case("nth_element reversed", lambda x: nn_ops.nth_element(x, 1, True), [2.0, 5, 2, 1], order=0),
    Case("nth_element outside", nn_ops.nth_element, floats(3), 3),
    Case("sort", tf.sort, floats(2, 4), dtypes=BOTH),
    Case("sort a middle axis", lambda x: tf.sort(x, 1, "DESCENDING"), floats(2, 3, 2)),
    Case("sort a negative axis", lambda x: tf.sort(x, -2), floats(3, 2)),
    Case("sort extremes", tf.sort, np.array([0, 127, -128, -1], "int8"), want=np.sort),
    Case("sort unsigned", tf.sort, np.array([3, 255, 0], "uint8"), want=np.sort),
    Case("sort sideways", lambda x: tf.sort(x, direction="UP"), floats(2)),
    Case("argsort", lambda x: tf.argsort(x, stable=True), [2, 1, 2, 1, 0]),
    Case("argsort descending", lambda x: tf.argsort(x, 0, "DESCENDING"), ints(4, 2, low=0, high=3)),
    Case("searchsorted", tf.searchsorted, [[1.0, 3, 3], [0, 2, 4]], [[3.0, 0], [5, 2]]),
    Case("searchsorted right", lambda x, v: tf.searchsorted(x, v, "right", tf.int64), [1, 3, 3], [3, 0]),
    Case("searchsorted misfit", tf.searchsorted, [[1, 2], [1, 2]], [[1]]),
    Case("unique", tf.unique, [4, 1, 4, -2, 1]),
    Case("unique floats", lambda x: tf.unique(x, tf.int64)[1], [0.5, np.nan, 0.0, -0.0, np.nan, 0.5]),
    Case("unique strings", tf.unique, np.array([b"b", b"a", b"b"], object)),
    Case("unique of a matrix", tf.unique, ints(2, 2)),
    Case("unique_with_counts", tf.unique_with_counts, np.array([4, 1, 4, 4], "int64")),
    Case("unique_with_counts of nothing", tf.unique_with_counts, NO_IDS),
    Case("bincount", tf.bincount, [[1, 3], [1, 0]]),
    Case("bincount of nothing", tf.bincount, NO_IDS),
    Case("bincount weighted", lambda x, w: tf.bincount(x, w, minlength=5), [1, 3, 1], floats(3)),
    Case("bincount cut", lambda x: tf.bincount(x, maxlength=2, dtype=tf.float32), [1, 3, 1]),
    Case("bincount weighted and cut", lambda x, w: tf.bincount(x, w, maxlength=2), [1, 3, 1], floats(3)),
    Case("bincount negative", tf.bincount, [1, -1]),
    Case(
        "Bincount weighted",
        lambda x, w: tf.raw_ops.Bincount(arr=x, size=3, weights=w),
        *([1, 3, 1], [5, 6, 7]),
    ),
    Case("histogram", tf.histogram_fixed_width, [-1.0, 0, 1.5, 2, 5, 15, 4.9], [0.0, 5], 5),
    Case("histogram of integers", lambda x: tf.histogram_fixed_width(x, [0, 10], 3, tf.int64), [[0, 3], [4, 9]]),
    Case("histogram of no range", tf.histogram_fixed_width, [1.0], [2.0, 2], 5),
    Case("histogram of no bins", tf.histogram_fixed_width, [1.0], [0.0, 2], 0),
    Case("histogram bins", tf.histogram_fixed_width_bins, [[-1.0, 0, 1.5], [2, 5, 15]], [0.0, 5], 5),
    Case("confusion_matrix", tf.confusion_matrix, [1, 2, 2, 0], [2, 2, 2, 1]),
    Case(
        "confusion_matrix weighted",
        lambda a, b, w: tf.confusion_matrix(a, b, 3, tf.float32, weights=w),
        *([1, 1, 0], [0, 0, 1], floats(3)),
        order=0,
    ),
    Case("confusion_matrix of a column", tf.confusion_matrix, [[1], [0]], [1, 1], modes=("constant",)),
    Case("confusion_matrix outside", lambda a, b: tf.confusion_matrix(a, b, 2), [2], [0]),
    Case("confusion_matrix negative", tf.confusion_matrix, [1], [-1], modes=("rank", "unknown")),
    Case(
        "unique slices",
        lambda x: [tf.raw_ops.UniqueV2(x=x, axis=[0]).y, tf.raw_ops.UniqueWithCountsV2(x=x, axis=[1])],
        [[3, 1, 3], [0, 1, 0], [3, 1, 3]],
        want=lambda x: [x[:2], x[:, :2], np.int32([0, 1, 0]), np.int32([2, 1])],  # TensorFlow's static shape is false.
    ),
]
