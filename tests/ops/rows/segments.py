import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats

BOTH = ("float32", "int32")
NO_IDS = np.zeros(0, "int32")
SORTED = {name: getattr(tf, f"segment_{name}") for name in ("sum", "mean", "prod", "max", "min")}
UNSORTED = {name: getattr(tf, f"unsorted_segment_{name}") for name in ("sum", "prod", "max", "min")}
SPARSE = {name: getattr(tf, f"sparse_segment_{name}") for name in ("sum", "mean", "sqrt_n")}


def with_count(function):
    return lambda x, indices, ids, count: function(x, indices, ids, num_segments=count)


CASES = [
    *[Case(f"sorted {name}", f, floats(4, 2), [0, 0, 0, 2], dtypes=BOTH) for name, f in SORTED.items()],
    *[Case(f"sorted {name} of nothing", f, floats(0, 2), NO_IDS, order=0) for name, f in SORTED.items()],
    Case("sorted max with ties", tf.segment_max, [-1.0, -1.0, -3.0, -np.inf], [0, 0, 0, 1], order=0),
    Case("sorted out of order", tf.segment_sum, floats(3), [0, 2, 1]),
    Case("sorted negative", tf.segment_sum, floats(2), [-1, 0]),
    Case("sorted misfit", tf.segment_sum, floats(3), [0, 1]),
    *[Case(f"unsorted {name}", f, floats(4, 2), [2, 0, 2, -1], 4, dtypes=BOTH) for name, f in UNSORTED.items()],
    Case("unsorted by a matrix", tf.unsorted_segment_sum, floats(2, 2, 2), np.array([[1, 0], [1, 1]], "int64"), 2),
    Case("unsorted by a scalar", tf.unsorted_segment_sum, floats(2), 1, 3, dtypes=("float32", "complex64")),
    Case("unsorted of nothing", tf.unsorted_segment_sum, floats(0, 2), NO_IDS, 2),
    Case("unsorted all dropped", tf.unsorted_segment_sum, floats(2, 2), [-1, -3], 2),
    Case("unsorted min with ties", tf.unsorted_segment_min, [1.0, 5.0, 1.0, 2.0], [0, 1, 0, 0], 2, order=0),
    Case("unsorted prod of zeros", tf.unsorted_segment_prod, [0.0, 3, 2, 0, 0, 5], [0, 0, 0, 1, 1, 1], 2, order=1),
    Case("unsorted outside", tf.unsorted_segment_sum, floats(2), [0, 2], 2),
    Case("unsorted misfit", tf.unsorted_segment_sum, floats(3), [0, 1], 2),
    Case("unsorted mean", tf.unsorted_segment_mean, floats(4, 2), [2, 0, 2, -1], 3, modes=("constant", "rank")),
    Case("unsorted sqrt_n", tf.unsorted_segment_sqrt_n, floats(4, 2), [2, 0, 2, 2], 3, modes=("constant", "rank")),
    *[Case(f"sparse {name}", f, floats(3, 2), [2, 0, 2, 1], [0, 0, 0, 2]) for name, f in SPARSE.items()],
    *[Case(f"sparse {name} counted", with_count(f), floats(3, 2), [2, 0], [1, 1], 3) for name, f in SPARSE.items()],
    Case("sparse outside", tf.sparse_segment_sum, floats(3, 2), [3], [0]),
    Case("sparse count too small", with_count(tf.sparse_segment_sum), floats(3, 2), [1], [2], 2),
]
