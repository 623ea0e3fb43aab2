"""The internal modules beside the ops."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import ops
from tensorflow.python.ops import array_ops, image_ops, init_ops, inplace_ops, math_ops, random_ops


def run(fetches):
    return tf.nest.map_structure(np.ndarray.tolist, tf.Session().run(fetches))


def test_rows_are_changed_in_a_copy():
    x = tf.ones([2, 2])
    changed = [inplace_ops.inplace_update(x, -1, [5, 6]), inplace_ops.inplace_add(x, [0, 0], [[1, 2], [3, 4]])]
    assert run([*changed, inplace_ops.inplace_sub(x, None, x), x]) == [
        [[1, 1], [5, 6]],
        [[5, 7], [1, 1]],
        [[0, 0], [0, 0]],
        [[1, 1], [1, 1]],
    ]


def test_shape_arithmetic():
    assert run(math_ops.reduced_shape([2, 3, 5, 7], [1, -1])) == [2, 1, 5, 1]
    assert array_ops.size_internal(tf.ones(3), optimize=False).op.type == "Size"
    assert init_ops._compute_fans([3, 3, 2, 4]) == (18, 36)


def test_constants_that_callers_read_or_pass():
    paddings, crops = tf.required_space_to_batch_paddings([3], [2], [[1, 1]])
    assert [tf.get_static_value(each).tolist() for each in (paddings, crops)] == [[[1, 2]], [[0, 1]]]
    assert run(tf.gather_nd([[1, 2], [3, 4]], [[1], [0]], batch_dims=tf.constant(1))) == [2, 3]
    first, second = (tf.signal.linear_to_mel_weight_matrix(2, 5, rate) for rate in (8000, tf.constant(8000.0)))
    assert run(first) == run(second)


def test_numpy_integers_of_any_width_serve_as_indices():
    seeds = [np.array([1, 2**40], dtype) for dtype in ("uint64", "int64")]
    assert run(tf.random.stateless_uniform([2], seeds[0])) == run(tf.random.stateless_uniform([2], seeds[1]))
    assert run(tf.tile([7], np.uint8([2]))) == [7, 7]


def test_the_type_of_a_bfloat16_product(release):
    x = tf.to_bfloat16([[3.0]])
    assert run(tf.matmul([[2.0]], x)) == [[6]] and tf.matmul(x, x).dtype == tf.bfloat16
    release("1.7")
    assert tf.matmul(x, x).dtype == tf.float32


def test_the_gradient_of_frames_is_dense():
    samples = tf.ones(5)
    assert run(tf.gradients(tf.signal.frame(samples, 3, 2), samples)) == [[1, 1, 2, 1, 1]]


def test_the_flops_of_one_node():
    x = tf.ones([2, 3])
    graph, total = x.graph, ops.OpStats("flops")
    for op in (tf.matmul(x, x, transpose_b=True).op, x.op):
        total += ops.get_stats_for_node_def(graph, op.node_def, "flops")
    assert total.value == 24 and ops.get_stats_for_node_def(graph, x.op.node_def, "flops").value is None
    with pytest.raises(ValueError, match="not fully defined"):
        ops.get_stats_for_node_def(graph, tf.square(tf.placeholder("float")).op.node_def, "flops")


def test_the_horizon_can_be_moved():
    with tf.compat.forward_compatibility_horizon(2030, 1, 1):
        assert tf.compat.forward_compatible(2020, 1, 1)
    assert tf.compat.forward_compatible(2019, 8, 20) and not tf.compat.forward_compatible(2019, 8, 21)


def test_version_1_resizes_by_either_name_of_a_method():
    assert run(tf.image.resize_images([[[1], [2]]], [1, 4], image_ops.ResizeMethod.NEAREST_NEIGHBOR)) == [
        [[1], [1], [2], [2]]
    ]


def test_normal_numbers_keep_to_the_bounds_of_their_row():
    drawn = np.array(run(random_ops.parameterized_truncated_normal([2, 2000], 0.0, 1.0, [0, 8], [50, 9], seed=1)))
    assert drawn[0].min() >= 0 and 8 <= drawn[1].min() < drawn[1].max() <= 9
    assert drawn.mean(1) == pytest.approx([np.sqrt(2 / np.pi), 8.121], abs=0.05)
