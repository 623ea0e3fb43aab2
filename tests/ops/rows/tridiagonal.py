import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats

SOLVE, MATMUL = tf.linalg.tridiagonal_solve, tf.linalg.tridiagonal_matmul
CONSTANT = ["constant"]

CASES = [
    Case("solve", SOLVE, floats(2, 3, 4), floats(2, 4, 2), modes=["constant", "rank"], order=1),
    Case(
        "solve for a vector, from short diagonals",
        lambda upper, main, lower, rhs: SOLVE((upper, main, lower), rhs, "sequence"),
        *(floats(2), floats(3), floats(2), floats(3)),
        modes=CONSTANT,
        order=0,
    ),
    Case(
        "solve from a matrix, for adjoint sides",
        lambda matrix, rhs: tf.stop_gradient(SOLVE(matrix, rhs, "matrix", transpose_rhs=True, conjugate_rhs=True)),
        *(floats(3, 3), floats(2, 3)),
        dtypes=["complex128"],
        modes=CONSTANT,
    ),
    Case("solve a singular system", SOLVE, np.zeros((3, 2)), np.ones((2, 1)), modes=["rank"]),
    Case("matmul", MATMUL, floats(2, 3, 4), floats(2, 4, 2), modes=CONSTANT, order=0),
]
