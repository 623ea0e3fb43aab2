"""Hand-written control flow, and what `tf.gradients` offers to libraries."""

import pytest
import tensorflow as tf
from tensorflow.python.framework import function, ops
from tensorflow.python.ops import (
    control_flow_ops,
    control_flow_util,
    gen_data_flow_ops,
    gradients_impl,
    math_grad,
    nn_grad,
)


def run(fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def test_a_variable_is_assigned_through_a_switch():
    variable = tf.Variable(1)
    _, if_true = control_flow_ops.ref_switch(control_flow_ops._Identity(variable), True)
    with tf.control_dependencies([tf.assign(if_true, 5)]):
        assert run(variable.read_value()) == 5


def test_an_old_stack_gives_the_last_push_first():
    stack = gen_data_flow_ops._stack(tf.int32)
    pushed = gen_data_flow_ops._stack_push(stack, gen_data_flow_ops._stack_push(stack, 1) + 1)
    with tf.control_dependencies([pushed]):
        popped = gen_data_flow_ops._stack_pop(stack, tf.int32)
    with tf.control_dependencies([popped]):
        closed = gen_data_flow_ops._stack_close(stack)
    assert run([popped, closed]) == [2, None]


def test_a_sparse_loop_variable_must_fit_its_invariant():
    rows = tf.IndexedSlices(tf.ones([2, 2]), tf.constant([0, 3]), tf.constant([9, 2]))
    with pytest.raises(ValueError, match="not compatible with the initial shape"):
        tf.while_loop(lambda x: False, lambda x: x, [rows], [tf.TensorShape([None, 5])])


def test_the_gradient_of_one_op_can_be_called():
    x, dy = tf.constant([-1.0, 2]), tf.constant([5.0, 7])
    product = x * 3
    assert run(nn_grad._ReluGrad(tf.nn.relu(x).op, dy)).tolist() == [0, 7]
    assert [each.tolist() for each in run(math_grad._MulGrad(product.op, dy))] == [[15, 21], 9]
    assert run(ops.get_gradient_function(product.op)(product.op, dy)[0]).tolist() == [15, 21]
    assert ops.get_gradient_function(tf.stop_gradient(x).op) is None
    assert not hasattr(nn_grad, "_NoSuchOpGrad")


def test_one_row_of_labels_serves_a_whole_batch_of_a_sampled_loss():
    weights, inputs = tf.reshape(tf.range(10.0), [5, 2]), tf.constant([[1.0, 0], [0, 1], [1, 1]])
    sampled = [1, 2], [[1.0]], [1.0, 1.0]
    one, many = (
        tf.nn.sampled_softmax_loss(weights, tf.zeros(5), labels, inputs, 2, 5, 1, sampled, False)
        for labels in ([[3]], [[3]] * 3)
    )
    assert run(one).tolist() == run(many).tolist()


def test_a_tensor_array_that_infers_no_shape_keeps_the_given_one():
    array = tf.TensorArray(tf.int32, 2, infer_shape=False, element_shape=[None]).write(0, [1]).write(1, [2, 3])
    assert run(array.concat()).tolist() == [1, 2, 3]
    with pytest.raises(ValueError, match="Inconsistent shapes"):
        array.write(0, 1)
    with pytest.raises(tf.errors.InvalidArgumentError, match="dtype is int32 but Op requested dtype float"):
        run(gen_data_flow_ops.tensor_array_read_v3(array.handle, 0, array.flow, tf.float32))


def test_a_shape_invariant_may_be_a_tensor_spec():
    invariants = [tf.TensorSpec([None], tf.int32)]
    grown = tf.while_loop(lambda x: tf.size(x) < 3, lambda x: tf.tile(x, [2]), [tf.constant([7])], invariants)
    assert run(grown).tolist() == [7] * 4


def test_the_hessian_times_a_vector():
    x = tf.constant([1.0, 2])
    assert run(gradients_impl._hessian_vector_product(x**3, [x], [x]))[0].tolist() == [6, 24]


def test_a_gradient_in_a_function_refuses_to_miss_the_ops_outside():
    x = tf.placeholder(tf.float32, [])
    doubled = x * 2
    assert run(function.Defun()(lambda: tf.gradients(x * x, x)[0])(), {x: 3}) == 6
    with pytest.raises(NotImplementedError, match="outside its function"):
        function.Defun()(lambda: tf.gradients(x * doubled, x)[0])()


def test_merge_names_its_results():
    merged = control_flow_ops.merge(control_flow_ops.switch(4, True))
    assert run([merged.output, merged.value_index]) == [4, 1]


def test_code_can_ask_whether_it_is_in_a_loop_or_a_branch():
    seen = []

    def look():
        context, op = tf.get_default_graph()._get_control_flow_context(), tf.constant(0).op
        assert op._get_control_flow_context() is context
        assert (control_flow_util.GetContainingWhileContext(context) is not None) == control_flow_util.IsInWhileLoop(op)
        seen.append((control_flow_util.IsInWhileLoop(op), control_flow_util.IsInCond(op)))
        return 0

    tf.while_loop(lambda x: x < look(), lambda x: tf.cond(x > 0, look, lambda: 1), [look()])
    assert seen == [(False, False), (True, False), (True, True)]
