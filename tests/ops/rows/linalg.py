import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats

BOTH = ("float32", "complex128")
SINGULAR = [[1.0, 2.0], [2.0, 4.0]]
WITH_NAN = [[np.nan, 2.0], [2.0, 1.0]]


def regular(x, size=3):
    return x + 5 * tf.eye(size, dtype=x.dtype)


def positive_definite(x):
    return regular(tf.matmul(x, x, adjoint_b=True))


def unsigned(values, *vectors):
    """Each library chooses the signs of the vectors in its own way."""
    return [values, *(tf.square(each) for each in vectors)]


def rebuilt(s, u, v):
    return tf.matmul(u * tf.cast(s[..., None, :], u.dtype), v, adjoint_b=True)


def norm(name, x, *arguments, **options):
    return Case("norm " + name, lambda x: tf.norm(x, *arguments), x, **options)


def solve(function, name, **options):
    return Case(name, lambda a, b: function(regular(a), b, **options), floats(2, 3, 3), floats(2, 3, 2), dtypes=BOTH)


def lstsq(name, rows, unknowns, *arguments, **options):
    inputs = floats(rows, unknowns), floats(rows, 2)
    return Case(name, lambda a, b: tf.linalg.lstsq(a, b, *arguments), *inputs, tolerance=2e-4, **options)


CASES = [
    Case("adjoint", tf.linalg.adjoint, floats(2, 1, 3), dtypes=BOTH),
    Case("trace", tf.trace, floats(2, 3, 2), dtypes=("float32", "int32")),
    Case("inverse", lambda x: tf.matrix_inverse(regular(x)), floats(2, 3, 3), dtypes=BOTH),
    # TensorFlow's gradient overlooks `adjoint`.
    Case("inverse adjoint", lambda x: tf.linalg.inv(x, True), floats(3, 3), want=lambda x: np.linalg.inv(x.T)),
    Case("inverse of a singular matrix", tf.matrix_inverse, SINGULAR),
    Case("inverse of NaN", tf.matrix_inverse, WITH_NAN),
    Case("inverse of an oblong", tf.matrix_inverse, floats(2, 3)),
    # TensorFlow can crash if it finds the wrong rank only while running.
    Case("inverse of a vector", tf.matrix_inverse, floats(2), modes=("constant", "rank")),
    Case("inverse of nothing", tf.matrix_inverse, floats(0, 2, 2)),
    Case("determinant", tf.matrix_determinant, floats(2, 3, 3)),
    Case("determinant complex", tf.linalg.det, floats(2, 2), dtypes=BOTH[1:], want=np.linalg.det),
    Case("slogdet", tf.linalg.slogdet, floats(2, 3, 3)),
    Case(
        "slogdet turning",
        lambda x, y: tf.linalg.slogdet(tf.complex(x, y)),
        floats(2, 2),
        floats(2, 2),
        want=lambda x, y: [part.astype(np.complex64) for part in np.linalg.slogdet(x + 1j * y)],
    ),
    Case("slogdet of a singular matrix", tf.linalg.slogdet, SINGULAR),
    Case("logdet", lambda x: tf.linalg.logdet(positive_definite(x)), floats(2, 3, 3), dtypes=BOTH),
    Case("cholesky", lambda x: tf.cholesky(positive_definite(x)), floats(2, 3, 3), dtypes=BOTH),
    Case("cholesky reads one triangle", lambda x: tf.cholesky(regular(x)), floats(3, 3), order=0),
    Case("cholesky of an indefinite matrix", tf.cholesky, [[1.0, 2.0], [2.0, 1.0]]),
    solve(tf.cholesky_solve, "cholesky_solve"),
    solve(tf.matrix_solve, "solve"),
    solve(tf.matrix_solve, "solve adjoint", adjoint=True),
    solve(tf.matrix_triangular_solve, "triangular solve"),
    solve(tf.matrix_triangular_solve, "triangular solve upper adjoint", lower=False, adjoint=True),
    Case(
        "triangular solve large",
        lambda a, b: tf.matrix_triangular_solve(regular(a[:, None] * a / 9, 26), b, adjoint=True),
        floats(26),
        floats(26, 1),
    ),
    Case("solve singular", tf.matrix_solve, SINGULAR, floats(2, 1)),
    Case("solve of batches that differ", tf.matrix_solve, floats(1, 2, 2), floats(2, 2, 1)),
    Case("triangular solve singular", tf.matrix_triangular_solve, [[0.0, 2.0], [2.0, 1.0]], floats(2, 1)),
    lstsq("lstsq tall", 4, 2),
    lstsq("lstsq wide", 2, 4, dtypes=BOTH),
    lstsq("lstsq tall with a ridge", 4, 2, 0.5),
    lstsq("lstsq wide with a ridge", 2, 4, 0.5),
    Case(
        "lstsq with a fed ridge",
        lambda a, b, c: tf.linalg.lstsq(a, b, c),
        floats(3, 2),
        floats(3, 1),
        np.float32(0.5),
        modes=("constant",),
    ),
    Case("lstsq of low rank", lambda a, b: tf.matrix_solve_ls(a, b, fast=False), SINGULAR, floats(2, 1)),
    Case("lu", tf.linalg.lu, floats(2, 4, 4)),
    Case("lu singular", tf.linalg.lu, SINGULAR),
    Case("qr", tf.qr, floats(2, 4, 3)),
    Case("qr full", lambda x: tf.qr(x, True), floats(3, 2)),
    Case("qr wide", tf.qr, floats(2, 3)),
    Case("eig", lambda x: unsigned(*tf.self_adjoint_eig(x)), floats(2, 3, 3), tolerance=1e-4),
    Case("eigvals", tf.self_adjoint_eigvals, floats(3, 3)),
    Case("eigvals complex", lambda x: tf.linalg.eigvalsh(positive_definite(x)), floats(3, 3), dtypes=BOTH[1:]),
    Case("eig of NaN", tf.self_adjoint_eig, WITH_NAN),
    Case("svd tall", lambda x: unsigned(*tf.svd(x)), floats(2, 4, 2), tolerance=1e-4),
    Case("svd wide", lambda x: unsigned(*tf.svd(x)), floats(2, 3), tolerance=1e-4),
    Case("svd full", lambda x: unsigned(*tf.svd(x, True)), floats(3, 3), modes=("constant",), order=0, tolerance=1e-4),
    Case("svd rebuilds", lambda x: rebuilt(*tf.svd(x)), floats(3, 2), dtypes=BOTH, want=lambda x: x),
    Case("svd values", lambda x: tf.svd(x, compute_uv=False), floats(2, 2, 3)),
    Case("svd of NaN", lambda x: tf.stop_gradient(tf.svd(x, compute_uv=False)), WITH_NAN),
    Case("expm", tf.linalg.expm, floats(2, 2, 2), dtypes=BOTH, tolerance=1e-4),
    Case("logm", lambda x: tf.linalg.logm(regular(x)), floats(3, 3), dtypes=BOTH[1:]),
    Case("sqrtm", lambda x: tf.linalg.sqrtm(regular(x)), floats(2, 3, 3)),
    Case("pinv", tf.linalg.pinv, floats(2, 3, 2), tolerance=1e-4),
    Case("pinv of low rank", lambda x: tf.stop_gradient(tf.linalg.pinv(x)), SINGULAR),
    Case("matrix_rank", lambda x: [tf.linalg.matrix_rank(x), tf.linalg.matrix_rank(x, 6.0)], SINGULAR),
    norm("of all", floats(2, 3), dtypes=BOTH),
    norm("at zero", [0.0, 0.0], order=0),
    norm("1", floats(2, 3), 1, -1, dtypes=BOTH),
    norm("inf", floats(2, 3), np.inf, 0, True),
    norm("3", floats(2, 3), 3, 1),
    norm("frobenius", floats(2, 3, 2), "fro", (0, 2)),
    norm("matrix 1", floats(2, 3, 2), 1, (2, 1)),
    norm("matrix inf", floats(2, 3, 2), np.inf, [-2, -1], True),
    norm("matrix 2", floats(2, 3, 2), 2, (0, -1), dtypes=BOTH),
    norm("frobenius of a vector", floats(2), "fro"),
    norm("of a negative order", floats(2), -1),
    Case("normalize", lambda x: tf.linalg.normalize(x, 1, 1), floats(2, 3)),
]
