import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, bools, floats


def padded(matrix, highest, lowest, length):
    diagonals = [np.diagonal(matrix, k) for k in range(highest, lowest - 1, -1)]
    return np.array([[*diagonal, *[9] * (length - len(diagonal))] for diagonal in diagonals], matrix.dtype)


CASES = [
    Case("diag", tf.diag, floats(2, 2), dtypes=["float32", "int32"]),
    Case("diag of a scalar", tf.diag, floats()),
    Case("diag_part", tf.diag_part, floats(2, 1, 2, 1)),
    Case("diag_part of an oblong", tf.diag_part, floats(2, 3)),
    Case("matrix_diag", tf.matrix_diag, floats(2, 3)),
    Case("matrix_diag of booleans", tf.matrix_diag, bools(2)),
    Case("matrix_diag of nothing", tf.matrix_diag, floats(2, 0)),
    Case("matrix_diag_part", lambda x: [tf.matrix_diag_part(x), tf.matrix_diag_part(x[0, :, :1])], floats(2, 2, 3)),
    Case("matrix_diag_part of a vector", tf.matrix_diag_part, floats(2)),
    Case("matrix_set_diag", tf.matrix_set_diag, floats(2, 3, 2), floats(2, 2)),
    Case("matrix_set_diag does not broadcast", tf.matrix_set_diag, floats(2, 3, 2), floats(2)),
    # TensorFlow 1.15 accepts `k` in these three, but ignores it.
    Case(
        "matrix_diag off the main diagonal",
        lambda x: [tf.matrix_diag(x, k=1), tf.matrix_diag(x, k=-1, num_rows=3, num_cols=2, padding_value=9)],
        floats(2),
        want=lambda x: [np.diag(x, 1), np.array([[9, 9], [x[0], 9], [9, x[1]]], x.dtype)],
    ),
    Case(
        "matrix_diag of a band",
        lambda x: tf.matrix_diag(x, k=(-1, 0)),
        floats(2, 3),
        want=lambda x: np.diag(x[0]) + np.diag(x[1, :2], -1),
    ),
    Case(
        "matrix_diag_part off the main diagonal",
        lambda x: [tf.matrix_diag_part(x, k=2), tf.matrix_diag_part(x, k=(-2, 1), padding_value=9)],
        floats(3, 4),
        want=lambda x: [np.diagonal(x, 2), padded(x, 1, -2, 3)],
    ),
    Case(
        "matrix_set_diag of a band",
        lambda x, diagonals: tf.matrix_set_diag(x, diagonals, k=(1, 2)),
        floats(3, 3),
        floats(2, 2),
        want=lambda x, diagonals: np.tril(x) + np.diag(diagonals[0, :1], 2) + np.diag(diagonals[1], 1),
    ),
    Case(
        "matrix_band_part",
        lambda x: [tf.matrix_band_part(x, *band) for band in ((0, -1), (-1, 0), (1, 1))],
        floats(1, 3, 4),
    ),
    Case("matrix_band_part by tensors", tf.matrix_band_part, bools(3, 2), 1, 0),
    Case("matrix_band_part too wide", tf.matrix_band_part, floats(2, 2), 3, 0),
]
