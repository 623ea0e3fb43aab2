import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, bools, floats, ints

RANKED = ["constant", "rank"]

CASES = [
    Case("where", tf.where, bools(2, 3), floats(2, 3), floats(2, 3), dtypes=["float32", "int64"]),
    Case("where by rows", tf.where, [True, False], floats(2, 2), floats(2, 2)),
    Case("where by a scalar", tf.where, False, floats(2), floats(2)),
    Case("where of strings", tf.where, True, "a", "b"),
    Case("where does not broadcast", tf.where, bools(2), floats(2), floats()),
    Case("where by columns", tf.where, bools(3), floats(2, 3), floats(2, 3)),
    Case("where with one branch", tf.where, bools(2), floats(2)),
    Case("where_v2", tf.where_v2, [[True], [False]], floats(3), floats()),
    Case("where_v2 conflict", tf.where_v2, bools(2), floats(3), floats(3)),
    Case("coordinates", lambda x: [tf.where(x > 0), tf.where_v2(x), tf.where(x > 9)], ints(2, 3, low=-1, high=2)),
    Case("boolean_mask", tf.boolean_mask, floats(3, 2), [True, False, True], modes=RANKED),
    Case("boolean_mask of two axes", lambda x, m: tf.boolean_mask(x, m, axis=1), floats(2, 2, 3), bools(2, 3)),
    Case("boolean_mask of nothing", tf.boolean_mask, floats(2, 0, 3), bools(2, 0), modes=RANKED),
    Case("boolean_mask too long", tf.boolean_mask, floats(2), [True, True, True]),
    Case("boolean_mask by a scalar", tf.boolean_mask, floats(2), True),
    Case("setdiff1d", lambda x, y: tf.setdiff1d(x, y, tf.int64), [3, 1, 3, 2, 5], [2, 1]),
    Case("setdiff1d of strings", tf.setdiff1d, ["a", "b"], ["a"]),
    Case("setdiff1d of a matrix", tf.setdiff1d, ints(2, 2), ints(2)),
    Case("unravel_index", lambda x, dims: [tf.unravel_index(x, dims), tf.unravel_index(x[0], dims)], [5, 1], [2, 3]),
    Case("reverse", lambda x: [tf.reverse(x, [0]), tf.reverse_v2(x, [-1, 0]), tf.reverse(x, [])], floats(2, 3)),
    Case("reverse by an old mask", lambda x: tf.reverse(x, [False, True]), floats(2, 3)),
    Case("reverse an axis twice", tf.reverse, floats(2, 3), [1, -1]),
    Case("Reverse", lambda x, dims: tf.raw_ops.Reverse(tensor=x, dims=dims), floats(2, 3), [False, True]),
    Case("reverse_sequence", lambda x, n: tf.reverse_sequence(x, n, 1), floats(3, 3), [2, 0, 3]),
    Case(
        "reverse_sequence time first",
        lambda x, n: tf.reverse_sequence(x, n, seq_dim=0, batch_dim=2),
        floats(3, 2, 2),
        np.int64([2, 3]),
    ),
    Case("reverse_sequence too long", lambda x, n: tf.reverse_sequence(x, n, 1), floats(1, 2), [3]),
    Case("roll", tf.roll, floats(2, 3), [1, -4, 2], [0, 1, -1]),
    Case("roll one axis", tf.roll, floats(4), 1, 0),
    Case("roll along no axis", tf.roll, floats(4), 1, 1),
]
