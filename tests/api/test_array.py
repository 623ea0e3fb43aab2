import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import tensor_util

from stillflow.graph.errors import NotInStillflowError


def run(fetches, feeds=None):
    with tf.Session() as session:
        return session.run(fetches, feeds)


def test_random_indices_agree_with_numpy():
    rng = np.random.RandomState(0)
    array = np.arange(60.0).reshape(3, 4, 5)
    x = tf.constant(array)

    def bound():
        return None if rng.rand() < 0.3 else int(rng.randint(-7, 8))

    def item():
        return int(rng.randint(-3, 3)) if rng.rand() < 0.3 else slice(bound(), bound(), bound() or None)

    indices = []
    for _ in range(100):
        index = [item() for _ in range(rng.randint(4))]
        for extra in [None, ..., None][: rng.randint(4)]:
            index.insert(rng.randint(len(index) + 1), extra)
        indices.append(tuple(index))
    parts = [x[index] for index in indices]
    gradients = [tf.gradients(part, x, part)[0] for part in parts]
    for index, part, value, gradient in zip(indices, parts, *run([parts, gradients])):
        scattered = np.zeros_like(array)
        scattered[index] = array[index]
        assert part.shape.as_list() == list(array[index].shape), index
        np.testing.assert_array_equal(value, array[index], strict=True)
        np.testing.assert_array_equal(gradient, scattered, strict=True)


def test_partly_known_shapes_flow_through_array_ops():
    sizes = tf.shape(tf.placeholder(tf.float32, [None, 3, 4]))
    batch, rows, _ = tf.unstack(sizes)
    n = tf.placeholder(tf.int32, [])
    expected = [
        (tf.stack([2, batch, rows]), [2, None, 3]),
        (tf.concat([sizes[1:], [n], sizes[:1]], 0), [3, 4, None, None]),
        (tf.cast(sizes, tf.int64)[::-1], [4, 3, None]),
        (tf.tile(tf.slice(sizes, [0], [2]), [2]), [None, 3, None, 3]),
        (tf.stack([sizes[n]]), [None]),
        (tf.slice(sizes, [n], [2]), [None, None]),
    ]
    for vector, shape in expected:
        assert tf.zeros(vector).shape.as_list() == shape
    assert tf.zeros(sizes[n:]).shape.ndims is None


def test_constant_value_as_shape():
    n = tf.placeholder(tf.int32, [])
    assert tensor_util.constant_value_as_shape(tf.stack([n, -1, 2])).as_list() == [None, None, 2]
    assert tensor_util.constant_value_as_shape(tf.constant(-1)).ndims is None
    with pytest.raises(ValueError, match="scalar"):
        tensor_util.constant_value_as_shape(n)


def test_broadcast_static_shape():
    assert tf.broadcast_static_shape(tf.TensorShape([None, 1]), tf.TensorShape([3])).as_list() == [None, 3]
    with pytest.raises(ValueError, match="2 and 3"):
        tf.broadcast_static_shape(tf.TensorShape([2]), tf.TensorShape([3]))


def test_default_names_are_tensorflows():
    x = tf.placeholder(tf.float32, [None, 2])
    made = [x[0], tf.zeros([2]), tf.zeros_like(x), tf.shape(x), tf.concat([x, x], 0), tf.stack([x, x]), tf.to_int32(x)]
    made += [tf.split(x, 2, 1)[0], tf.transpose(x), tf.range(3), tf.one_hot([1], 2), tf.eye(2), tf.ones([50, 50])]
    names = "strided_slice zeros zeros_like Shape concat stack ToInt32 split transpose range one_hot eye/diag ones"
    assert [tensor.op.name for tensor in made] == names.split()


def test_concat_keeps_a_sparse_gradient_sparse():
    first, second = tf.ones([2, 1]), tf.ones([3, 1])
    picked = tf.gather(tf.concat([first, second], 0), [4, 0, 4])
    one, two = run(tf.gradients(picked, [first, second], tf.constant([[1.0], [2.0], [3.0]])))
    assert (one.indices.tolist(), one.values.tolist()) == ([0], [[2]])
    assert (two.indices.tolist(), two.values.tolist()) == ([2, 2], [[1], [3]])


def test_masks_and_repeats_have_dense_gradients():
    x = tf.ones([2, 2])
    for y in (tf.boolean_mask(x, [True, False]), tf.repeat(x, [1, 2], 0)):
        assert isinstance(tf.gradients(y, x)[0], tf.Tensor)


def test_cast_keeps_sparse_values_sparse():
    sparse = run(tf.cast(tf.SparseTensor([[1]], [2.5], [3]), tf.int32))
    assert (sparse.indices.tolist(), sparse.values.tolist(), sparse.dense_shape.tolist()) == ([[1]], [2], [3])
    slices = run(tf.to_double(tf.IndexedSlices(tf.constant([2]), tf.constant([1]))))
    assert (slices.values.dtype, slices.indices.dtype) == (np.float64, np.int32)


def test_only_a_variables_slice_can_be_assigned():
    with pytest.raises(ValueError, match="only supported for variables"):
        tf.ones([2])[0].assign(1.0)


def test_old_argument_orders():
    x = tf.constant([[1, 2], [3, 4]])
    joined = [tf.concat(1, [x, x]), tf.concat(1, values=[x, x]), tf.concat(values=[x, x], concat_dim=1)]
    joined += [tf.concat(tf.constant(1), [x, x]), tf.concat_v2([x, x], 1)]
    assert [each.tolist() for each in run(joined)] == [[[1, 2, 1, 2], [3, 4, 3, 4]]] * 5
    halves = [tf.split(1, 2, x), tf.split(split_dim=1, num_split=2, value=x), tf.split_v(x, [1, 1], 1)]
    assert [second.tolist() for _, second in run(halves)] == [[[2], [4]]] * 3
    assert run(tf.concat(tf.constant(7), 0)) == 7


def test_old_names():
    first, second = tf.unpack(tf.pack([[1, 2], [3, 4]]))
    assert run(tf.select([True, False], first, second)).tolist() == [1, 4]
    assert [each.tolist() for each in run(tf.listdiff([1, 2], [1]))] == [[2], [1]]


def test_reverse_took_a_mask_before_1_0(release):
    x = [[1, 2], [3, 4]]
    assert run(tf.reverse(x, dims=[False, True])).tolist() == [[2, 1], [4, 3]]
    release("0.12")
    assert run(tf.reverse(x, [False, True])).tolist() == [[2, 1], [4, 3]]


def test_depth_blocks_with_channels_first():
    image = np.arange(32).reshape(1, 2, 4, 4)
    deep = tf.space_to_depth(image, 2, data_format="NCHW")
    expected = tf.transpose(tf.space_to_depth(image.transpose(0, 2, 3, 1), 2), [0, 3, 1, 2])
    np.testing.assert_array_equal(*run([deep, expected]), strict=True)
    np.testing.assert_array_equal(run(tf.depth_to_space(deep, 2, data_format="NCHW")), image)
    with pytest.raises(NotInStillflowError, match="NCHW_VECT_C"):
        tf.depth_to_space(deep, 2, data_format="NCHW_VECT_C")


def test_diagonals_must_fit():
    with pytest.raises(ValueError, match="do not fit"):
        tf.matrix_diag([1, 2], k=1, num_rows=2, num_cols=2)
    with pytest.raises(ValueError, match="out of bound"):
        tf.matrix_diag_part(tf.eye(2), k=2)


def test_a_fed_index_out_of_bounds_is_named():
    index = tf.placeholder(tf.int32, [])
    with pytest.raises(tf.errors.InvalidArgumentError, match="slice index 3 of dimension 1 out of bounds"):
        run(tf.ones([2, 3])[:, index], {index: 3})


def test_one_hot_truncates_numpy_floats():
    assert tf.Session().run(tf.one_hot(np.array([1.7, 0.0]), 2)).tolist() == [[0, 1], [1, 0]]


@pytest.mark.parametrize("mask", [3, -1])
def test_a_slice_has_one_ellipsis_at_most(mask):
    with pytest.raises(ValueError, match="Multiple ellipses"):
        tf.strided_slice(tf.zeros([2, 2]), [0, 0], [1, 1], ellipsis_mask=mask)
