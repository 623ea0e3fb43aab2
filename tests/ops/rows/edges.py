"""Empty inputs, partly known shapes, and parameters at the edge of what is valid."""

import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, positive

RANKED = ("constant", "rank")


def partly(x, shape):
    return tf.placeholder_with_default(x, shape)


def statistics(loc, scale):
    normal = tf.distributions.Normal(partly(loc, [None, 3]), partly(scale, [1, None]))
    return normal.mean(), normal.stddev(), normal.entropy()


def least_shape(indices):
    return tf.sparse.reset_shape(tf.SparseTensor(indices, [1], [3, 4])).dense_shape


def branches_of_two_shapes(x, y):
    return tf.cond(tf.reduce_sum(x) > 100, lambda: -x, lambda: y * y)


def rows_touched_in_a_loop(x):
    table = tf.Variable(x)

    def turn(i, total):
        return i + 1, total + tf.cond(i >= 0, lambda: tf.reduce_sum(tf.gather(table, [2])), lambda: 1.0)

    return tf.train.FtrlOptimizer(0.1).minimize(tf.while_loop(lambda i, _: i < 2, turn, [0, 0.0])[1])


CASES = [
    Case(
        "branches of two shapes",
        branches_of_two_shapes,
        floats(2, 1),
        floats(3),
        modes=["constant"],
        want=lambda x, y: y * y,
    ),
    Case("rows touched in a loop", rows_touched_in_a_loop, floats(4, 2), modes=["constant"], order=0),
    Case("pooling no images", lambda x: tf.nn.avg_pool(x, 1, 2, "VALID"), floats(0, 4, 5, 2), order=0),
    Case("negative stride", lambda x: tf.nn.max_pool(x, 1, -1, "VALID"), floats(1, 2, 2, 1), modes=RANKED),
    Case("no copies", lambda x: tf.tile(x, [2, 0]), floats(2, 3), order=0),
    Case("gray of two channels", tf.image.grayscale_to_rgb, floats(1, 2, 2), modes=["rank"]),
    Case("least sparse shape", least_shape, np.int64([[1, 2]])),
    Case(
        "frames of a known batch",
        lambda x, n: tf.signal.frame(partly(x, [2, 5]), 2, n, True),
        floats(2, 5),
        2,
        modes=RANKED,
    ),
    Case("statistics of a partly known batch", statistics, floats(2, 3), positive(1, 3), modes=["rank"]),
    Case("probabilities that do not sum to 1", lambda p: tf.distributions.Categorical(probs=p).entropy(), positive(3)),
    Case(
        "outside a uniform",
        lambda low, x: tf.distributions.Uniform(low, low * 0 + 1).log_prob(x),
        [0.0, 0.0],
        [0.5, 2.0],
        order=0,
    ),
]
