import numpy as np
import pytest
import tensorflow as tf


@pytest.mark.parametrize(
    "shape", [lambda: None, lambda: [None, 3], lambda: (2, 3), lambda: tf.constant([2, 3], "int64")]
)
def test_a_placeholder_takes_a_plain_tuple_in_any_order(shape):
    x = tf.sparse_placeholder(tf.float32, shape())
    fed = np.array([[1, 2], [0, 0]], "int32"), np.array([2.0, 3.0]), (2, 3)
    with tf.Session() as session:
        product = session.run(tf.sparse_tensor_dense_matmul(x, [[1.0], [10.0], [100.0]]), {x: fed})
    assert product.tolist() == [[3], [200]]


def test_the_parts_of_a_named_placeholder():
    x = tf.sparse_placeholder(tf.int32, [None, 3], name="x")
    parts = [(part.name, part.shape.as_list()) for part in (x.indices, x.values, x.dense_shape)]
    assert parts == [("x/indices:0", [None, 2]), ("x/values:0", [None]), ("x/shape:0", [2])]


def test_the_static_shape_follows_through():
    x = tf.sparse_placeholder(tf.float32, [2, 6])
    results = [tf.sparse_reshape(x, [3, -1]), tf.sparse_transpose(x), tf.sparse_reorder(x), tf.sparse_add(x, x)]
    assert [result.shape.as_list() for result in results] == [[3, 4], [6, 2], [2, 6], [2, 6]]


def test_reorder_in_a_shape_whose_size_overflows():
    far = 2**40
    x = tf.SparseTensorValue([[far - 1, 0], [1, far - 1]], [1, 2], [far, far])
    with tf.Session() as session:
        assert session.run(tf.sparse_reorder(x)).values.tolist() == [2, 1]


def test_half_precision_product():
    x = tf.SparseTensor([[0, 1]], np.array([3], "float16"), [1, 2])
    with tf.Session() as session:
        product = session.run(tf.sparse_tensor_dense_matmul(x, np.array([[1, 2], [4, 8]], "float16")))
    assert (product.dtype, product.tolist()) == (np.float16, [[12, 24]])


def test_a_dense_tensor_is_refused():
    with pytest.raises(TypeError, match="must be a SparseTensor"):
        tf.sparse_retain(tf.ones([2]), [True, False])
