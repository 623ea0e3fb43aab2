import gzip

import pytest
import tensorflow as tf
from tensorflow.python.framework import function
from tensorflow.python.ops import functional_ops

from tests.data import from_tensorflow

F, I = tf.float32, tf.int32  # noqa: E741


def run(fetches):
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        return sess.run(fetches)


def test_a_map_function_may_branch_and_loop_on_tensors():
    def steps_to_one(n):
        steps = tf.constant(0)
        while n > 1:
            n = n // 2 if tf.equal(n % 2, 0) else 3 * n + 1
            steps += 1
        return steps

    batch = tf.data.Dataset.range(1, 5).map(steps_to_one).batch(4)
    assert run(batch.make_one_shot_iterator().get_next()).tolist() == [0, 1, 7, 2]


def test_a_reduction_in_a_traced_function_runs_for_its_effects():
    total = tf.Variable(0, dtype=tf.int64, use_resource=True)

    @tf.function
    def add_up():
        tf.data.Dataset.range(4).reduce(total * 0, lambda _, n: total.assign_add(n))
        return total.read_value()

    assert run(add_up()) == 6


def test_take_lets_go_of_its_generator():
    closed = []

    def forever():
        try:
            yield from iter(int, 1)
        finally:
            closed.append(True)

    element = tf.data.Dataset.from_generator(forever, I).take(1).make_one_shot_iterator().get_next()
    with tf.Session() as sess:
        assert (sess.run(element), closed) == (0, [])
        with pytest.raises(tf.errors.OutOfRangeError):
            sess.run(element)
        assert closed == [True]


def test_a_call_is_one_op_named_after_its_function():
    @function.Defun(F, F, func_name="Both", shape_func=lambda op: [op.inputs[0].shape] * 2)
    def both(x, y):
        return x + y, x * y

    total, product = both([2.0], [5.0], name="call")
    assert (total.op.type, total.op.name, product.shape.as_list()) == ("Both", "call", [1])
    assert [argument.name for argument in both.definition.signature.input_arg] == ["x", "y"]
    assert run([total[0], product[0]]) == [7, 10]
    with pytest.raises(ValueError, match="number of arguments"):
        both(1.0)


def test_a_function_without_types_is_traced_for_each():
    @function.Defun()
    def twice(x):
        return x + x

    assert run([twice(2), twice(1.5), twice("a")]) == [4, 3, b"aa"]


def test_gradients_reach_arguments_and_captures():
    scale = tf.get_variable("scale", initializer=3.0, use_resource=True)
    offset = tf.Variable(2.0) * 1

    @function.Defun(F)
    def cube(x):
        return x * x * x

    @function.Defun(F)
    def outer(x):
        scaled = cube(x) * scale * offset
        assert function.get_extra_inputs() == [scale.handle, offset]
        assert [tensor.dtype for tensor in function.get_extra_args()] == [tf.resource, F]
        return scaled * tf.get_variable("made_inside", [], initializer=tf.ones_initializer())

    x = tf.constant(2.0)
    y = outer(x)
    assert run([y, tf.gradients(y, [x, scale, offset, tf.global_variables()[-1]])]) == [48, [72, 16, 24, 48]]


def test_second_gradient_through_a_loop():
    @function.Defun(F)
    def fourth_power(x):
        return tf.while_loop(lambda n, y: n < 2, lambda n, y: (n + 1, y * y), [0, x])[1]

    x = tf.constant(2.0)
    assert run(tf.gradients(tf.gradients(fourth_power(x), x), x)) == [48]


def test_a_program_s_own_gradients():
    @function.Defun(F, F)
    def backward(x, dy):
        return dy * x * 10

    @function.Defun(F, grad_func=backward)
    def by_function(x):
        return x

    @function.Defun(F, python_grad_func=lambda op, dy: -dy)
    def by_python(x):
        return x

    @function.Defun(F)
    def nested(x):
        return by_function(x) * 2

    x = tf.constant(3.0)
    assert run([tf.gradients(f(x), x)[0] for f in (by_function, by_python, nested)]) == [30, -1, 60]


def test_effects_run_and_errors_name_their_op():
    @function.Defun(F)
    def checked(x):
        tf.Assert(x > 0, ["not positive"])
        return x

    assert run(checked(1.0)) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="not positive"):
        run(checked(-1.0))


def test_functional_ops():
    double = function.Defun(F)(lambda x: 2 * x)
    negate = function.Defun(F)(lambda x: -x)
    is_small = function.Defun(F)(lambda x: x < 100)
    add_index = function.Defun(I, I)(lambda index, total: total + index)
    one = tf.constant(1.0)
    results = [
        functional_ops.If(False, [one], double, negate),
        functional_ops.While([one], is_small, double),
        functional_ops.For(1, 8, 3, [0], add_index),
        functional_ops.partitioned_call([one], double),
        functional_ops.Gradient([one, one], negate),
        tf.raw_ops.PartitionedCall(args=[one], Tout=[F], f=negate),
        tf.raw_ops.Case(branch_index=7, input=[one], Tout=[F], branches=[negate, double]),
        tf.raw_ops.StatelessIf(cond=[0], input=[one], Tout=[F], then_branch=double, else_branch=negate),
        tf.raw_ops.StatelessWhile(input=[one], cond=is_small, body=double),
    ]
    assert run(results) == [[-1], [128], [12], [2], [-1], [-1], [2], [2], [128]]


def test_functions_and_pipelines_survive_a_graph_def():
    @function.Defun(F, F)
    def backward(x, dy):
        return dy * 10

    @function.Defun(F, grad_func=backward)
    def forward(x):
        return tf.nn.relu(x)

    def grow(n):
        return tf.while_loop(lambda m: m < 20, lambda m: m * 2, [tf.cond(n > 1, lambda: n, lambda: n + 2)])

    tf.identity(forward(tf.constant(3.0, name="x")), name="y")
    dataset = tf.data.Dataset.range(4).flat_map(lambda n: tf.data.Dataset.from_tensors(n).map(grow)).batch(4)
    dataset.make_one_shot_iterator().get_next(name="next")
    graph_def = tf.get_default_graph().as_graph_def()
    with tf.Graph().as_default():
        for _ in range(2):
            x, y, batch = tf.import_graph_def(graph_def, return_elements=["x:0", "y:0", "next:0"])
            assert run([y, tf.gradients(y, x), tf.unstack(batch, 4)]) == [3, [10], [32, 24, 32, 24]]


def test_functions_and_pipelines_that_tensorflow_wrote():
    tf.train.import_meta_graph(tf.MetaGraphDef.FromString(gzip.decompress(from_tensorflow.PATH.read_bytes())))
    assert from_tensorflow.results() == [33.0, [32, 32, 20, 32, 24, 24], [[0, 3, 6, 9], [12, 15, 0, 0]]]
