"""`tf.function`, `defun` and `wrap_function`."""

import numpy as np
import pytest
import tensorflow as tf


def run(fetches, feeds=None):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches, feeds)


def counter(value=0):
    return tf.Variable(value, use_resource=True)


def test_one_trace_for_each_kind_of_arguments():
    traces = []

    @tf.function
    def scaled(x, factor=2):
        traces.append(factor)
        return {"y": x * factor, "nothing": None, "plain": 7}

    calls = [scaled(tf.constant(1.0)), scaled(tf.constant(2.0), factor=2), scaled(np.ones(2)), scaled(tf.ones([]), 3)]
    assert traces == [2, 2, 3]
    assert calls[0]["nothing"] is None
    assert [each.tolist() for each in run([call["y"] for call in calls])] == [2, 4, [2, 2], 3]
    assert run(calls[0]["plain"]) == 7


def test_input_signature():
    traces = []

    @tf.function(input_signature=[tf.TensorSpec([None]), {"shift": tf.TensorSpec([])}])
    def shifted(x, options):
        traces.append(x.shape.as_list())
        return x + options["shift"]

    short, long = shifted(tf.ones([1]), {"shift": 1.0}), shifted(tf.zeros([3]), {"shift": tf.constant(5.0)})
    assert traces == [[None]] and long.shape.as_list() == [3]
    assert [each.tolist() for each in run([short, long])] == [[2], [5, 5, 5]]
    with pytest.raises(ValueError, match="incompatible with input_signature"):
        shifted(tf.ones([1, 1]), {"shift": 1.0})


def test_each_instance_makes_its_variables_once():
    class Total:
        total = None

        @tf.function
        def add(self, x):
            if self.total is None:
                self.total = tf.Variable(tf.ones([2]) * 10)
            return self.total.assign_add(x)

    first, second = Total(), Total()
    once = first.add(tf.ones([2]))
    with tf.control_dependencies([once]):
        twice = first.add(tf.ones([2]))
    assert [each.tolist() for each in run([twice, second.add(tf.zeros([2]))])] == [[12, 12], [10, 10]]
    assert len(tf.global_variables()) == 2 and tf.trainable_variables() == []


def test_only_defun_may_always_create_variables():
    def make():
        return tf.Variable(3.0) + 1

    assert run(tf.contrib.eager.defun(make)()) == 4
    with pytest.raises(ValueError, match="variables on non-first call"):
        tf.function(make)()


def test_effects_run_in_program_order():
    v, log = counter(1), []

    @tf.function(autograph=False)
    def steps(flag):
        before = v.read_value()
        v.assign(v * 2)
        tf.py_func(log.append, [v.read_value()], [])
        tf.cond(flag, lambda: (v.assign_add(100), 0)[1], lambda: 0)
        tf.while_loop(lambda i: i < 3, lambda i: (v.assign(v * 2), i + 1)[1], [0])
        tf.py_func(log.append, [v.read_value()], [])
        return before, v + 1

    flag = tf.placeholder(tf.bool, [])
    results = steps(flag)
    assert run(results, {flag: False}) == (1, 17)
    assert run(results, {flag: True}) == (1, 817)
    assert log == [2, 16, 2, 816]


def test_a_function_with_no_result_gives_its_op():
    v = counter()

    @tf.function
    def bump():
        v.assign_add(5)

    with tf.Session() as session:
        session.run(v.initializer)
        session.run(bump())
        assert session.run(v) == 5


def test_calls_inside_loops_and_branches():
    v = counter()

    @tf.function
    def doubled(x):
        v.assign_add(1)
        return tf.while_loop(lambda i, y: i < 1, lambda i, y: (i + 1, y * 2), (0, x))[1]

    def turn(i, y):
        return i + 1, tf.cond(i < 2, lambda: doubled(y), lambda: y + 1)

    x = tf.constant(1.0)
    y = tf.while_loop(lambda i, y: i < 3, turn, (0, x))[1]
    with tf.control_dependencies([y]):
        calls = v.read_value()
    assert run([y, calls]) == [5, 2]


def test_gradients_reach_arguments_and_captures():
    w, c, x = counter(3.0), tf.constant(5.0), tf.constant(2.0)

    @tf.function
    def f(x):
        powers = tf.scan(lambda total, _: total * x, tf.zeros([3]), 1.0)
        return tf.cond(x > 0, lambda: powers[-1] * w * c, lambda: x)

    y = f(x) + f(-x)
    assert run(tf.gradients(y, [x, w, c])) == [179, 40, 24]


def test_the_gradient_sees_the_same_random_numbers():
    tf.set_random_seed(1)
    x = tf.ones([50])
    noisy = tf.function(lambda x: x * tf.random_uniform([50]))(x)
    np.testing.assert_array_equal(*run([noisy, tf.gradients(noisy, x)[0]]))


@pytest.mark.parametrize("turns", [0, 2])
def test_custom_gradients_may_use_tensors_of_the_trace(turns):
    @tf.custom_gradient
    def square(x):
        slope = 10 * x
        return x * x, lambda dy: dy * slope

    @tf.function
    def f(x):
        return tf.while_loop(lambda i, y: i < turns, lambda i, y: (i + 1, square(y)), (0, square(x)))[1]

    first, second = tf.constant(1.0), tf.constant(2.0)
    assert run(tf.gradients(f(first) + f(second), [first, second])) == ([1000, 128000] if turns else [10, 20])


def test_concrete_function():
    concrete = tf.function(lambda a, b, scale: (a - b) * scale).get_concrete_function(
        tf.TensorSpec([None]), tf.TensorSpec([]), 2.0
    )
    assert [tensor.shape.as_list() for tensor in concrete.inputs] == [[None], []]
    assert concrete.output_dtypes == tf.float32
    assert run(concrete(tf.constant([3.0]), b=tf.constant(1.0))).tolist() == [4]


def test_wrap_function_runs_only_what_is_needed():
    v = counter(1.0)

    def model(x):
        v.assign_add(1.0)
        return tf.add(x, 1.0, name="middle") * v

    wrapped = tf.wrap_function(model, [tf.TensorSpec([])])
    assert run(wrapped(tf.constant(2.0))) == 3
    middle = wrapped.graph.get_tensor_by_name("middle:0")
    assert run(wrapped.prune(middle, wrapped.outputs[0])(tf.constant(7.0))) == 7


def test_critical_sections_do_not_interleave():
    v, section = counter(), tf.CriticalSection()

    def add_one():
        old = v.read_value()
        with tf.control_dependencies([v.assign(old + 1)]):
            return {"old": tf.identity(old)}

    assert sorted(run([section.execute(add_one)["old"] for _ in range(4)])) == [0, 1, 2, 3]


def test_a_training_step():
    layer, optimizer = tf.keras.layers.Dense(1, kernel_initializer="zeros"), tf.keras.optimizers.SGD(0.1, momentum=0.5)

    @tf.function
    def step(x):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum((layer(x) - 1) ** 2)
        optimizer.apply_gradients(zip(tape.gradient(loss, layer.trainable_variables), layer.trainable_variables))
        return loss

    loss = step(tf.ones([1, 1]))
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        np.testing.assert_allclose([session.run(loss) for _ in range(3)], [1, 0.36, 0.0256], rtol=1e-5)
