import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats

ALL = ("float32", "float64", "int32", "complex64")
BOTH = ("float32", "complex64")
RANKED = ("constant", "rank")


def matmul(**options):
    return lambda a, b: tf.matmul(a, b, **options)


def tensordot(axes):
    return lambda a, b: tf.tensordot(a, b, axes)


def einsum(equation, *shapes, modes=RANKED, **options):
    inputs = [floats(*shape) for shape in shapes]
    return Case("einsum " + equation, lambda *xs: tf.einsum(equation, *xs), *inputs, modes=modes, **options)


def numpy_einsum(equation, *shapes, **options):
    """For equations that TensorFlow 1.15 refuses."""
    return einsum(equation, *shapes, want=lambda *xs: np.einsum(equation, *xs), **options)


CASES = [
    Case("MatMul", lambda a, b: tf.raw_ops.MatMul(a=a, b=b), floats(2, 3), floats(3, 4), dtypes=ALL),
    Case(
        "MatMul flipped",
        lambda a, b: tf.raw_ops.MatMul(a=a, b=b, transpose_a=True, transpose_b=True),
        floats(3, 2),
        floats(4, 3),
        dtypes=ALL,
    ),
    Case("MatMul of sizes that differ", lambda a, b: tf.raw_ops.MatMul(a=a, b=b), floats(2, 3), floats(2, 3)),
    Case("MatMul of a vector", lambda a, b: tf.raw_ops.MatMul(a=a, b=b), floats(3), floats(3, 3)),
    Case("BatchMatMul", lambda x, y: tf.raw_ops.BatchMatMul(x=x, y=y, adj_y=True), floats(2, 2, 3), floats(2, 1, 3)),
    Case(
        "BatchMatMul does not broadcast",
        lambda x, y: tf.raw_ops.BatchMatMul(x=x, y=y),
        floats(2, 1, 1),
        floats(1, 1, 1),
    ),
    Case("matmul transposed", matmul(transpose_a=True), floats(3, 2), floats(3, 2), dtypes=BOTH),
    Case("matmul adjoint", matmul(adjoint_b=True), floats(2, 3), floats(2, 3), dtypes=BOTH),
    Case("matmul transposed and adjoint", matmul(transpose_a=True, adjoint_a=True), floats(2, 2), floats(2, 2)),
    Case("matmul with a hint", matmul(a_is_sparse=True), floats(2, 3), floats(3, 2)),
    Case("matmul of batches", matmul(adjoint_a=True, transpose_b=True), floats(2, 3, 2), floats(2, 1, 3), dtypes=ALL),
    Case("matmul broadcasts", matmul(), floats(2, 1, 2, 3), floats(3, 3, 1)),
    Case("matmul of a batch and a matrix", matmul(), floats(2, 2, 3), floats(3, 2)),
    Case("matmul of batches that differ", matmul(), floats(2, 1, 1), floats(3, 1, 1)),
    Case("matmul over nothing", matmul(), floats(2, 0), floats(0, 3)),
    Case("matmul of halves", matmul(), floats(2, 3), floats(3, 2), dtypes=("float16",)),
    Case("sparse_matmul", lambda a, b: tf.sparse_matmul(a, b, True), floats(3, 2), floats(3, 2), order=0),
    Case("matvec", lambda a, b: tf.linalg.matvec(a, b, transpose_a=True), floats(2, 3, 2), floats(2, 3)),
    Case("tensordot 1", tensordot(1), floats(2, 2, 3), floats(3, 2), dtypes=ALL),
    Case("tensordot 0", tensordot(0), floats(2), floats(3, 2)),
    Case("tensordot to a scalar", tensordot(2), floats(2, 3), floats(2, 3)),
    Case("tensordot of lists", tensordot([[-1, 0], [0, 2]]), floats(2, 4, 3), floats(3, 1, 2)),
    Case("tensordot of a pair", tensordot((0, 1)), floats(3, 2), floats(2, 3)),
    Case("tensordot of fed axes", tf.tensordot, floats(3, 2), floats(2, 3), [[0], [-1]]),
    Case("tensordot of sizes that differ", tensordot(1), floats(2, 3), floats(2, 3)),
    Case("tensordot of uneven lists", tensordot([[0, 1], [0]]), floats(2, 2), floats(2, 2)),
    einsum("ij,jk->ik", (2, 3), (3, 2), dtypes=ALL),
    einsum("ij,kj", (2, 3), (4, 3)),
    einsum("i,i->", (3,), (3,)),
    einsum("i,j->ji", (3,), (2,)),
    einsum("bi,bij->bj", (2, 3), (2, 3, 2)),
    einsum("ibh,hnd->ibnd", (2, 2, 3), (3, 2, 2)),
    einsum("ibnd,jbnd->ijbn", (2, 2, 2, 3), (1, 2, 2, 3)),
    einsum("abc,cbd->da", (2, 2, 3), (3, 2, 2)),
    einsum("ab,ab->ab", (2, 3), (2, 3)),
    einsum("ab,bc,cd->ad", (2, 3), (3, 2), (2, 2)),
    einsum("ijk->ki", (2, 3, 2)),
    einsum("ii", (3, 3)),
    einsum("...ij,...jk->...ik", (2, 2, 3), (2, 3, 1)),
    einsum("a...b,bc", (2, 3, 2), (2, 2)),
    einsum("xy,yz->xz", (2, 3), (2, 3)),
    einsum("ij->k", (2, 2)),
    einsum("ij,jk", (2, 2)),
    numpy_einsum("iji->ij", (2, 3, 2)),
    numpy_einsum("a,a,a->", (3,), (3,), (3,)),
    numpy_einsum("...abc,...c->...ab", (2, 1, 2, 2, 3), (3, 3)),
    numpy_einsum("abc,cd->dab", (0, 2, 3), (3, 2), modes=("constant", "rank", "unknown")),
]
