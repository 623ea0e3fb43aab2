import numpy as np
import pytest
import tensorflow as tf


def run(fetches):
    with tf.Session() as session:
        return session.run(fetches)


def test_svd_took_compute_uv_first(release):
    x = tf.ones([3, 2])
    assert tf.svd(x, True)[1].shape == [3, 3]
    release("0.11")
    assert tf.svd(x, False).shape == [2]
    assert tf.svd(x, True)[1].shape == [3, 2]
    assert tf.svd(x, full_matrices=True)[1].shape == [3, 3]


def test_batch_matmul():
    x = np.arange(12.0).reshape(2, 2, 3)
    np.testing.assert_array_equal(run(tf.batch_matmul(x, x, adj_y=True)), x @ x.swapaxes(1, 2))


def test_node_names():
    x = tf.ones([2, 2])
    made = [tf.matmul(x, x), tf.tensordot(x, x, 1), tf.einsum("ij,jk", x, x), tf.norm(x), tf.trace(x, "t")]
    assert [each.op.name for each in made] == ["MatMul", "Tensordot", "einsum/MatMul", "norm/Squeeze", "t"]


def test_products_keep_the_sizes_that_are_known():
    x, w = tf.placeholder(tf.float32, [None, 5, None, 3]), tf.ones([3, 2, 4])
    assert tf.einsum("abcd,def->abcef", x, w).shape.as_list() == [None, 5, None, 2, 4]
    assert tf.tensordot(x, w, 1).shape.as_list() == [None, 5, None, 2, 4]


def test_cholesky_passes_nan_on():
    np.testing.assert_array_equal(run(tf.cholesky([[np.nan, 2], [2, 1]])), [[np.nan, 0], [np.nan, np.nan]])


def test_a_singular_matrix_is_named_as_such():
    with pytest.raises(tf.errors.InvalidArgumentError, match="Input is not invertible"):
        run(tf.matrix_inverse(tf.ones([2, 2])))
