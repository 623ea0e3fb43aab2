import numpy as np
import tensorflow as tf
from tensorflow.python.ops import sparse_ops

from tests.ops.cases import Case, floats, ints, positive


def long(value):
    return np.array(value, "int64")


def of_sparse(function):
    """The first three inputs make a sparse tensor."""
    return lambda indices, values, shape, *rest: function(tf.SparseTensor(indices, values, shape), *rest)


def product(**options):
    return of_sparse(lambda a, b: tf.sparse_tensor_dense_matmul(a, b, **options))


def add(threshold):
    return of_sparse(lambda a, *b: tf.sparse_add(a, tf.SparseTensor(*b), threshold))


def sums(*arguments):
    return of_sparse(lambda x: tf.sparse_reduce_sum(x, *arguments))


SHAPE = long([2, 3])
ORDERED = long([[0, 1], [1, 0], [1, 2]]), floats(3), SHAPE
JUMBLED = long([[1, 2], [0, 1], [1, 0]]), floats(3), SHAPE
REPEATED = long([[1, 2], [0, 1], [1, 2]]), floats(3), SHAPE
OUTSIDE = long([[0, 3]]), floats(1), SHAPE
EMPTY = np.zeros((0, 2), "int64"), floats(0), SHAPE
CUBE = long([[0, 1, 1], [1, 0, 0], [1, 2, 1]]), floats(3), long([2, 3, 2])
OTHER = long([[0, 0], [1, 0]]), floats(2), SHAPE
to_dense = of_sparse(tf.sparse_tensor_to_dense)

CASES = [
    Case("matmul", product(), *REPEATED, floats(3, 2), dtypes=("float32", "float64", "int32")),
    Case("matmul adjoint_a", product(adjoint_a=True), *JUMBLED, floats(2, 2)),
    # TensorFlow 1.15 forgets to conjugate here.
    Case(
        "matmul complex adjoint_a",
        product(adjoint_a=True),
        long([[0, 1]]),
        np.array([1j]),
        long([1, 2]),
        np.array([[2 + 0j]]),
        want=lambda *_: np.array([[0], [-2j]]),
        order=0,
    ),
    Case("matmul adjoint_b", product(adjoint_b=True), *JUMBLED, floats(2, 3), dtypes=("float32", "complex64")),
    Case("matmul both adjoint", product(adjoint_a=True, adjoint_b=True), *JUMBLED, floats(4, 2)),
    Case("matmul by a column", product(), *JUMBLED, floats(3, 1)),
    Case("matmul to one number", product(), long([[0, 1]]), floats(1), long([1, 2]), floats(2, 1)),
    Case("matmul of nothing", product(), *EMPTY, floats(3, 2)),
    Case("matmul outside", product(), *OUTSIDE, floats(3, 2)),
    Case("matmul misfit", product(), *ORDERED, floats(2, 2)),
    Case("to_dense", to_dense, *ORDERED, dtypes=("float32", "int32")),
    Case("to_dense default", to_dense, *ORDERED, floats()),
    Case("to_dense strings", to_dense, long([[1]]), np.array([b"a"], object), long([3])),
    Case("to_dense of nothing", to_dense, *EMPTY),
    Case("to_dense jumbled", to_dense, *JUMBLED),
    Case("to_dense unchecked", of_sparse(lambda x: tf.sparse.to_dense(x, validate_indices=False)), *JUMBLED),
    Case("to_dense repeated", to_dense, long([[0, 1], [0, 1]]), floats(2), SHAPE),
    Case("to_dense outside", to_dense, *OUTSIDE),
    Case("sparse_to_dense one value", tf.sparse_to_dense, [[0, 1], [1, 2]], [2, 3], 1, -1),
    Case(
        "sparse_to_dense of a vector",
        tf.sparse_to_dense,
        *([0, 2], [3], floats(), floats()),
        want=lambda indices, shape, on, off: np.array([on, off, on]),
    ),
    Case("sparse_to_dense of a scalar", tf.sparse_to_dense, 1, [3], 7),
    Case("from_dense", tf.sparse.from_dense, [[0.0, 2], [3, 0]], order=0),
    Case("retain", of_sparse(tf.sparse_retain), *JUMBLED, [True, False, True]),
    Case("retain misfit", of_sparse(tf.sparse_retain), *JUMBLED, [True], modes=("constant",)),
    Case("reorder", of_sparse(tf.sparse_reorder), *JUMBLED),
    Case("reorder nothing", of_sparse(tf.sparse_reorder), *EMPTY),
    Case("reshape", of_sparse(tf.sparse_reshape), *CUBE, [-1, 4]),
    Case("reshape misfit", of_sparse(tf.sparse_reshape), *ORDERED, [-1, 4]),
    Case("transpose", of_sparse(tf.sparse_transpose), *ORDERED),
    Case("transpose by perm", of_sparse(tf.sparse_transpose), *CUBE, [2, 0, 1]),
    Case("add", add(None), *ORDERED, *OTHER, dtypes=("float32", "int32")),
    Case("add with a threshold", add(10.0), *ORDERED, *OTHER),
    Case("add nothing", add(None), *EMPTY, *OTHER),
    Case("add misfit", add(None), *ORDERED, *OTHER[:2], long([3, 3])),
    Case("add dense", of_sparse(tf.sparse_add), *REPEATED, floats(2, 3)),
    Case("add to dense", of_sparse(lambda a, b: tf.sparse_add(b, a)), *ORDERED, floats(2, 3)),
    Case("add dense misfit", of_sparse(tf.sparse_add), *ORDERED, floats(3, 2)),
    Case("add two dense", tf.sparse_add, floats(2), floats(2)),
    Case("reduce_sum", sums(), *JUMBLED, dtypes=("float32", "int32")),
    Case("reduce_sum last", sums(-1), *CUBE),
    Case("reduce_sum kept", sums([0, 2], True), *CUBE),
    Case("reduce_sum of nothing", sums(0), *EMPTY[:1], ints(0), SHAPE),
    Case("reduce_sum bad axis", sums(2), *ORDERED),
    Case("times a row", of_sparse(lambda a, b: a * b), *JUMBLED, floats(3), dtypes=("float32", "int32")),
    Case("times a scalar", of_sparse(lambda a, b: a * b), *JUMBLED, floats(), want=lambda i, v, s, b: [i, v * b, s]),
    Case("times too much", of_sparse(lambda a, b: a * b), *JUMBLED, floats(2, 2, 3)),
    Case("over a column", of_sparse(lambda a, b: a / b), *JUMBLED, positive(2, 1), dtypes=("float32", "int32")),
    Case(
        "cwise add",
        of_sparse(sparse_ops.sparse_dense_cwise_add),
        *JUMBLED,
        floats(2, 3),
        want=lambda i, v, s, b: [i, v + b[i[:, 0], i[:, 1]], s],
    ),
]
