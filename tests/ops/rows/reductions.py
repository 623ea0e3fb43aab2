"""Reductions and running totals."""

import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, bools, floats, ints, positive
from tests.ops.rows.elementwise import INF, named

BASIC = named("reduce_sum reduce_mean reduce_prod reduce_max reduce_min")
COMPOSED = named("reduce_logsumexp reduce_variance")


def over(function, *axes, **options):
    return lambda x: [function(x, axis, **options) for axis in axes]


def every_way(scan):
    return lambda x: [scan(x, axis, exclusive, reverse) for axis, exclusive, reverse in WAYS]


WAYS = [(0, False, False), (-1, True, False), (1, False, True), (0, True, True)]

CASES = [
    *[
        Case(name, over(function, None, 0, -1, [0, 2], [2, 1], []), floats(2, 3, 2))
        for name, function in BASIC + COMPOSED
    ],
    *[
        Case(name + " keepdims", over(function, None, 1, keepdims=True), floats(2, 3))
        for name, function in BASIC + COMPOSED
    ],
    *[Case(name + " by fed axes", function, floats(2, 2, 3), [-1, 0]) for name, function in BASIC],
    *[Case(name + " of a scalar", function, floats()) for name, function in BASIC],
    *[Case(name + " of nothing", over(function, 0, 1), floats(0, 2), order=0) for name, function in BASIC],
    *[Case(name + " of integers", over(function, None, 1), ints(3, 3)) for name, function in BASIC],
    *[Case(name + " of no integers", function, ints(0)) for name, function in BASIC],
    Case("by an int64 axis", tf.reduce_mean, floats(2, 3), np.int64(1)),
    Case("repeated axis", over(tf.reduce_sum, [1, -1]), floats(2, 3)),
    Case("old names", lambda x: tf.reduce_sum(x, reduction_indices=1, keep_dims=True), floats(2, 3)),
    Case("both names", lambda x: tf.reduce_sum(x, 1, reduction_indices=1), floats(2, 3)),
    Case("axis out of range", over(tf.reduce_sum, 2), floats(2, 3)),
    Case("axis of a scalar", over(tf.reduce_max, 0), floats()),
    Case("sum of booleans", tf.reduce_sum, bools(2)),
    Case("sum of a list", lambda x, y: tf.reduce_sum([x, y], 0), floats(2), floats(2)),
    Case(
        "other dtypes",
        lambda x: [tf.reduce_sum(x, 1), tf.reduce_mean(x, 0), tf.reduce_prod(x)],
        floats(2, 2),
        dtypes=("float16", "float64", "int64", "complex64"),
    ),
    Case(
        "reduce_euclidean_norm",
        over(tf.math.reduce_euclidean_norm, None, 0),
        floats(2, 3),
        dtypes=("float32", "int32", "complex64"),
    ),
    Case("reduce_std", over(tf.math.reduce_std, None, 1), floats(2, 3)),
    Case("ties", over(tf.reduce_max, None, 1), [[1.0, 3.0, 3.0], [3.0, 0.0, 1.0]], order=0),
    Case("product with zeros", over(tf.reduce_prod, None, 1), [[0.0, 2.0, 3.0], [0.0, 0.0, 4.0]], order=1),
    Case("logsumexp far out", over(tf.reduce_logsumexp, 1), [[900.0, 901.0], [-INF, 1.0], [-INF, -INF]], order=0),
    Case("all and any", lambda x: over(tf.reduce_all, None, 0, [])(x) + over(tf.reduce_any, None, -1)(x), bools(2, 3)),
    Case("all and any of nothing", lambda x: [tf.reduce_all(x), tf.reduce_any(x, keepdims=True)], bools(0)),
    Case("count_nonzero", over(tf.count_nonzero, None, 1), ints(3, 4, low=-1, high=2)),
    Case(
        "count_nonzero of others",
        lambda x, y: [tf.count_nonzero(x), tf.count_nonzero(y, dtype=tf.float32)],
        ["", "a"],
        bools(4),
    ),
    Case("argmax", over(tf.argmax, None, 1, -1), floats(2, 3, 2), dtypes=("float32", "int32")),
    Case("argmin", lambda x: [tf.argmin(x, dimension=1, output_type=tf.int32), tf.arg_min(x, 0)], floats(2, 3)),
    Case("argmax by a fed axis", tf.arg_max, floats(2, 3), 1),
    Case("argmax of ties", lambda x: [tf.argmax(x), tf.argmin(x)], [1, 3, 3, 1]),
    Case("argmax of nothing", tf.argmax, floats(0, 2)),
    Case("argmax out of range", over(tf.argmax, 2), floats(2, 2)),
    Case("argmax of booleans", tf.argmax, bools(2)),
    *[Case(name, every_way(scan), positive(2, 3)) for name, scan in named("cumsum cumprod")],
    Case(
        "cumulative_logsumexp",
        lambda x: [tf.math.cumulative_logsumexp(x, 1), tf.math.cumulative_logsumexp(x, 0, reverse=True)],
        floats(2, 3),
    ),
    Case(
        "cumulative_logsumexp exclusive",
        lambda x: tf.math.cumulative_logsumexp(x, exclusive=True),
        [100.0, 101.0, 99.0],
        order=0,
    ),
    Case("cumsum by a fed axis", tf.cumsum, floats(2, 3), 1, dtypes=("float64", "int32", "complex64")),
    Case("cumprod of integers", every_way(tf.cumprod), ints(2, 3)),
    Case("cumprod with a zero", tf.cumprod, [2.0, 0.0, 3.0], order=0),
    Case("cumsum of nothing", every_way(tf.cumsum), floats(0, 2)),
    Case("cumsum out of range", over(tf.cumsum, 1), floats(2)),
]
