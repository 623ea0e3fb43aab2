import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints

CASES = [
    Case("zeros and ones", lambda n: [tf.zeros([n, 2]), tf.ones(n, tf.int64), tf.zeros([n], tf.string)], 3),
    Case("zeros and ones of a vector", lambda sizes: [tf.zeros(sizes, tf.bool), tf.ones(sizes, tf.complex64)], [2, 1]),
    Case("zeros of plain sizes", lambda: [tf.zeros([]), tf.ones(2), tf.zeros([2.0, 0]), tf.ones([40, 40])[-1, -2:]]),
    Case("zeros of a negative size", tf.zeros, [-1, 2]),
    Case("fill", tf.fill, [2, 3], floats(), dtypes=["float32", "int64"]),
    Case("fill with a string", tf.fill, [2], "a"),
    Case("fill with a vector", tf.fill, [2], floats(2)),
    Case(
        "like",
        lambda x: [tf.zeros_like(x), tf.ones_like(x), tf.zeros_like(x, tf.bool), tf.ones_like(x, tf.int8, None, False)],
        floats(2, 1),
        dtypes=["float32", "int32"],
    ),
    Case("zeros_like strings", tf.zeros_like, ["a", "b"]),
    Case("OnesLike", lambda x: tf.raw_ops.OnesLike(x=x), floats(2)),
    Case("eye", lambda n: [tf.eye(n), tf.eye(n, 3, dtype=tf.int32), tf.eye(3, n, [2]), tf.eye(2, None, [n])], 2),
    Case("range", lambda n: [tf.range(n), tf.range(n, -3, -2), tf.range(n, n), tf.range(0.5, n)], 4),
    Case("range of int64", lambda n: tf.range(1, n, 2), np.int64(6)),
    Case("range of floats", tf.range, 0.0, 0.9, 0.3),
    Case("range adds up its rounding", lambda: tf.range(0, 1000, 0.1)[-2:]),
    Case("range with a dtype", lambda: tf.range(3, dtype=tf.float64)),
    Case("range the wrong way", tf.range, 3, 1),
    Case("range with no step", tf.range, 1, 3, 0),
    Case("linspace", tf.linspace, floats(), floats(), 4, dtypes=["float32", "float64"]),
    Case("linspace of one", tf.linspace, 1.0, 2.0, 1),
    Case("linspace of none", tf.linspace, 1.0, 2.0, 0),
    Case("one_hot", tf.one_hot, [[0, 2], [-1, 3]], 3),
    Case("one_hot along an axis", lambda x: [tf.one_hot(x, 3, 5, -1, axis) for axis in (0, 1)], np.int64([[0, 2]])),
    Case("one_hot of a scalar", lambda x: tf.one_hot(x, 300, dtype=tf.int8)[254:257], np.uint8(255)),
    Case("one_hot of strings", lambda x, on: tf.one_hot(x, 2, on, "no"), [1, 0], "yes"),
    Case("one_hot of nothing", lambda x: tf.one_hot(x, 2), ints(0)),
    Case("one_hot of a negative depth", tf.one_hot, [0], -1),
    Case("sequence_mask", lambda x: [tf.sequence_mask(x), tf.sequence_mask(x, 2, tf.float32)], np.int64([[1, 3, 0]])),
    Case("sequence_mask of nothing", tf.sequence_mask, ints(0)),
]
