import tensorflow as tf

from tests.ops.cases import Case, floats, ints

MAX, AVERAGE = tf.nn.fractional_max_pool, tf.nn.fractional_avg_pool
IMAGE = floats(1, 8, 7, 2)


def seeded(pool, ratio=(1, 1.6, 2.3, 1), **options):
    """The borders lose their static shapes, which in TensorFlow are one too short."""

    def function(x):
        pooled, *borders = pool(x, list(ratio), deterministic=True, seed=3, seed2=4, **options)
        return pooled, [tf.placeholder_with_default(each, None) for each in borders]

    return function


CASES = [
    Case("max", seeded(MAX), IMAGE, order=1, runs=2, modes=["rank"]),
    Case("max with shared borders", seeded(MAX, pseudo_random=True, overlapping=True), IMAGE, order=1, modes=["rank"]),
    Case("average", seeded(AVERAGE, pseudo_random=True), IMAGE, order=1, modes=["constant"]),
    Case(
        "average with shared borders", seeded(AVERAGE, (1, 2, 1.4, 1), overlapping=True), IMAGE, order=1, modes=["rank"]
    ),
    Case("average of integers", seeded(AVERAGE), ints(1, 5, 5, 1), modes=["rank"]),
]
