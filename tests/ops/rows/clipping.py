import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints, positive
from tests.ops.rows.binary import rows_of


def clip_op(t, low, high):
    return tf.raw_ops.ClipByValue(t=t, clip_value_min=low, clip_value_max=high)


def together(limit, **options):
    def clip(x, y):
        (dense, missing, sparse), norm = tf.clip_by_global_norm([x, None, rows_of(y)], limit, **options)
        assert missing is None
        return dense, sparse, norm

    return clip


CASES = [
    Case("by value", tf.clip_by_value, floats(2, 3), floats(3, high=0), floats(low=0)),
    Case("by value at the limits", lambda x: tf.clip_by_value(x, 0, 2), [-1.0, 0.0, 2.0, 3.0, np.nan], order=0),
    Case("by value of integers", lambda x: tf.clip_by_value(x, -1, 2), ints(6)),
    Case("by value of rows", lambda x: tf.clip_by_value(rows_of(x), -1, 1), floats(3, 2)),
    Case(
        "by value with larger limits",
        lambda x: tf.clip_by_value(x, [0.0, 1.0], 2.0),
        floats(),
        modes=("constant", "rank"),
    ),
    Case("ClipByValue", clip_op, floats(8), floats(8, low=-1, high=0), floats(low=0, high=1), want=np.clip),
    Case("ClipByValue with other shapes", clip_op, floats(2, 2), floats(2), floats()),
    Case(
        "by norm", lambda x: [tf.clip_by_norm(x, 1), tf.clip_by_norm(x, 50), tf.clip_by_norm(x, 1.5, [1])], floats(3, 2)
    ),
    Case("by a fed norm", tf.clip_by_norm, positive(4), floats(low=0.1, high=0.9)),
    Case("by norm of zeros", lambda x: tf.clip_by_norm(x, 1), [0.0, 0.0]),
    Case("by norm of rows", lambda x: tf.clip_by_norm(rows_of(x), 1), floats(3, 2)),
    Case("by average norm", lambda x: [tf.clip_by_average_norm(x, 0.1), tf.clip_by_average_norm(x, 9)], floats(2, 2)),
    Case("global_norm", lambda x, y: tf.global_norm([x, None, rows_of(y)]), floats(2), floats(3, 2)),
    Case("global_norm of nothing", lambda: tf.global_norm([None])),
    Case("global_norm of one tensor", tf.global_norm, floats(2)),
    Case("by global norm", together(1), floats(2), floats(3, 2), dtypes=("float32", "float64")),
    Case("by global norm within it", together(50), floats(2), floats(3, 2)),
    Case("by a given global norm", lambda x, norm: tf.clip_by_global_norm([x], 0.25, norm), floats(2), positive()),
    Case("by an infinite global norm", lambda x: tf.stop_gradient(tf.clip_by_global_norm([x], 1)[0]), [np.inf, 1.0]),
]
