"""`GradientTape`, Jacobians and recomputed gradients."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import parallel_for


def run(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


def test_what_a_tape_watches():
    trained, frozen = tf.compat.v2.Variable(2.0), tf.compat.v2.Variable(3.0, trainable=False)
    watched, ignored = tf.constant(5.0), tf.constant(7.0)
    early = watched * 100
    with tf.GradientTape() as tape:
        unwatched_yet = watched * 1000
        tape.watch(watched)
        middle = trained * watched
        y = middle * frozen * ignored + early + unwatched_yet
    assert list(tape.watched_variables()) == [trained]
    found = tape.gradient(y, {"a": trained, "b": watched, "c": middle, "none": [frozen, ignored, early]})
    assert found.pop("none") == [None] * 3
    assert run(found) == {"a": 105, "b": 42, "c": 21}
    with pytest.raises(RuntimeError, match="only be called once"):
        tape.gradient(y, trained)


def test_persistent_tape_with_options():
    v, x = tf.compat.v2.Variable([1.0, 2.0]), tf.constant([3.0, 4.0])
    with tf.GradientTape(persistent=True, watch_accessed_variables=False) as tape:
        tape.watch(x)
        with tape.stop_recording():
            fixed = x * 2
        y = x * fixed * v
    assert tape.gradient(y, v) is None
    assert run(tape.gradient(y, v, unconnected_gradients=tf.UnconnectedGradients.ZERO)).tolist() == [0, 0]
    assert run(tape.gradient(y, x, output_gradients=tf.constant([1.0, 10.0]))).tolist() == [6, 160]


def test_nested_tapes():
    x = tf.constant(3.0)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch(x)
            y = x * x * x
        first = inner.gradient(y, x)
    assert run([first, outer.gradient(first, x)]) == [27, 18]


def test_tapes_around_and_inside_control_flow():
    @tf.function(autograph=False)
    def slopes(x):
        def turn(i, total):
            with tf.GradientTape() as inner:
                inner.watch(total)
                y = total * total
            return i + 1, inner.gradient(y, total)

        with tf.GradientTape() as tape:
            tape.watch(x)
            y = tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, y * x), (0, tf.constant(1.0)))[1]
            y = tf.cond(x > 0, lambda: y * x, lambda: y)
        return tape.gradient(y, x), tf.while_loop(lambda i, _: i < 3, turn, (0, x))[1]

    assert run(slopes(tf.constant(2.0))) == (12, 16)


def test_jacobians():
    x, unused = tf.constant([[1.0, 2.0], [3.0, 4.0]]), tf.constant(1.0)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, unused])
        y = tf.stack([x[:, 0] * x[:, 1], x[:, 1], x[:, 0] ** 2], 1)
    by_row = [[[2, 1], [0, 1], [2, 0]], [[4, 3], [0, 1], [6, 0]]]
    whole, nothing = tape.jacobian(y, [x, unused])
    assert nothing is None and whole.shape.as_list() == [2, 3, 2, 2]
    found = run([whole, parallel_for.jacobian(y, x), tape.batch_jacobian(y, x), parallel_for.batch_jacobian(y, x)])
    np.testing.assert_array_equal(found[:2], [np.einsum("iak,ij->iajk", by_row, np.eye(2))] * 2)
    np.testing.assert_array_equal(found[2:], [by_row] * 2)


def test_vectorized_map():
    x, w = tf.constant([[1.0, 2.0], [3.0, 4.0]]), tf.constant(2.0)
    sums, places = tf.vectorized_map(lambda row: (tf.reduce_sum(row * w), tf.argmin(row)), x)
    assert sums.shape.as_list() == [2]
    assert [each.tolist() for each in run([sums, places, *tf.gradients(sums, w)])] == [[6, 14], [0, 0], 10]


def test_grad_pass_through():
    x = tf.constant(1.4)
    y = tf.grad_pass_through(tf.round)(x) * 3
    assert run([y, *tf.gradients(y, x)]) == [3, 3]


@pytest.mark.parametrize("recomputed", [tf.recompute_grad, tf.contrib.layers.recompute_grad])
def test_recompute_grad(recomputed):
    calls = []
    with tf.variable_scope("block", use_resource=True):
        w, x = tf.get_variable("w", initializer=3.0), tf.constant(2.0)
        y = recomputed(lambda x: calls.append(1) or x * x * w)(x)
    assert run([y, *tf.gradients(y, [x, w])]) == [12, 12, 4]
    assert len(calls) == 2


def test_rev_block():
    def scale(x):
        return x * tf.get_variable("w", initializer=2.0)

    x1, x2 = tf.constant([1.0]), tf.constant([1.0])
    y1, y2 = tf.contrib.layers.rev_block(x1, x2, scale, scale, num_layers=2)
    weights = tf.trainable_variables()
    assert [w.op.name for w in weights[1:3]] == ["revblock/revlayer_0/g/w", "revblock/revlayer_1/f/w"]
    assert np.hstack(run([y1, y2, *tf.gradients(y2, [x1, *weights])])).tolist() == [17, 41, 12, 12, 15, 14, 17]
