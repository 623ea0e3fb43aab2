"""The orders that docs/architecture.md fixes where TensorFlow has a race."""

import numpy as np
import pytest
import tensorflow as tf

from tests.gpus import with_gpus
from tests.sessions import session_settings


@pytest.fixture(params=["optimized", "plain", "gpu"])
def run(request):
    """Initialises the variables made so far, once, and then runs."""
    way = request.param
    with (
        with_gpus(backend="torch") if way == "gpu" else session_settings(optimize=way == "optimized"),
        tf.Session() as session,
    ):
        started = []

        def run(fetches, feeds=None):
            if not started:
                started.append(session.run(tf.global_variables_initializer()))
            return session.run(fetches, feeds)

        yield run


def test_a_free_read_comes_before_a_write_that_was_made_first(run):
    v = tf.Variable(1.0)
    write = v.assign(5.0)
    assert run([write, v * 1, v]) == [5, 1, 5]


def test_a_value_read_before_a_variable_grows_can_be_copied_back(run):
    v = tf.Variable([1.0, 2.0], validate_shape=False)

    def grow():
        with tf.control_dependencies([v.value()]):
            cleared = tf.assign(v, tf.zeros(3), validate_shape=False)
        with tf.control_dependencies([cleared]):
            return v[:2].assign(v.value()[:2])

    assert run(tf.cond(tf.size(v) < 3, grow, lambda: v)).tolist() == [1, 2, 0]


def test_a_loop_sees_its_writes_through_an_outer_identity(run):
    v = tf.Variable(1.0)
    view = tf.identity(v)

    def turn(i, total):
        with tf.control_dependencies([v.assign_add(1.0)]):
            return i + 1, total + view

    assert run(tf.while_loop(lambda i, _: i < 3, turn, [0, 0.0], parallel_iterations=1)[1]) == 2 + 3 + 4


def test_a_free_read_waits_for_other_writes_without_being_overtaken(run):
    a, b = tf.Variable(1.0), tf.Variable(10.0)
    write_a = a.assign(2.0)
    with tf.control_dependencies([b.assign(20.0)]):
        read = a + b
    assert run([write_a, read]) == [2, 21]


def test_a_cycle_of_preferences_follows_creation_order(run):
    a, b = tf.Variable(1.0), tf.Variable(2.0)
    first, second = a.assign(b), b.assign(a)
    run([second, first])
    assert run([a, b]) == [2, 2]


@pytest.mark.parametrize("view", [tf.identity, tf.transpose, lambda v: tf.reshape(v, [4]), lambda v: v[1:]])
@pytest.mark.parametrize("use_resource", [False, True])
def test_a_view_of_a_variable_survives_a_write(run, view, use_resource):
    v = tf.Variable(np.ones([2, 2], np.float32), use_resource=use_resource)
    before = view(v)
    with tf.control_dependencies([before]), tf.control_dependencies([v.assign_add(tf.ones([2, 2]))]):
        after = before * 1
    assert (run(after) == 1).all()
    assert (run(v) == 2).all()


def test_an_update_whose_operand_is_a_view_of_its_variable(run):
    v = tf.Variable([1.0, 2.0, 3.0])
    assert run(v.assign_add(v[::-1])).tolist() == [4, 4, 4]
    assert run(v.assign(v[::-1] + [0, 1, 2])).tolist() == [4, 5, 6]


def test_each_turn_sees_the_turn_before(run):
    v = tf.Variable(1.0)

    def turn(i, seen):
        with tf.control_dependencies([v.assign(v * 2)]):
            return i + 1, seen.write(i, v)

    seen = tf.while_loop(lambda i, _: i < 3, turn, [0, tf.TensorArray(tf.float32, 3)])[1]
    assert run(seen.stack()).tolist() == [2, 4, 8]


def test_a_loop_that_starts_from_a_variable_keeps_that_value(run):
    v = tf.Variable([1.0])

    def turn(i, kept):
        with tf.control_dependencies([v.assign_add([1.0])]):
            return i + 1, kept

    assert run([tf.while_loop(lambda i, _: i < 3, turn, [0, v]), v]) == [(3, [1]), [4]]


def test_a_predicate_is_read_once_though_a_branch_writes_it(run):
    flag = tf.Variable(True)

    def clear():
        with tf.control_dependencies([flag.assign(False)]):
            return tf.constant(1)

    chosen = tf.cond(flag, clear, lambda: tf.constant(2))
    assert [run(chosen), run(chosen)] == [1, 2]


def test_merging_twins_does_not_move_a_read_after_a_write(run):
    x, v = tf.placeholder(tf.float32, []), tf.Variable(1.0)
    with tf.control_dependencies([v.assign(5.0)]):
        late = tf.square(x)
    assert run([late, tf.square(x) + v], {x: 3}) == [9, 10]


def test_gradient_ops_inherit_control_dependencies(run):
    x, v = tf.constant(2.0), tf.Variable(1.0)
    y = x * v
    with tf.control_dependencies([v.assign(7.0)]):
        (slope,) = tf.gradients(y, x)
    assert run(slope) == 7


def test_initializers_come_before_reads():
    v = tf.Variable(3.0)
    doubled = v * 2
    assert tf.Session().run([doubled, v.initializer]) == [6, None]


def test_results_are_the_callers_own(run):
    x, constant = tf.placeholder(tf.float32, [2]), tf.constant([1.0, 2.0])
    fed = np.ones(2, np.float32)
    doubled = x * 2
    results = run([x, tf.reshape(x, [2, 1]), constant, constant + 1, doubled, tf.identity(doubled)], {x: fed})
    for result in results:
        result += 100
    assert [result.flat[0] for result in results] == [101, 101, 101, 102, 102, 102]
    assert fed.tolist() == [1, 1]
    assert run(constant + 1).tolist() == [2, 3]


@pytest.mark.parametrize("use_resource", [False, True])
def test_training_updates_a_table_in_place(use_resource):
    table, rows = tf.Variable(np.ones([50, 4], np.float32), use_resource=use_resource), tf.placeholder(tf.int32, [2])
    loss = tf.reduce_sum(tf.square(tf.nn.embedding_lookup(table, rows)))
    train = tf.train.AdagradOptimizer(0.1).minimize(loss)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        cells = list(session._state.resources.values())
        addresses = [cell.value.ctypes.data for cell in cells]
        session.run([loss, train], {rows: [3, 3]})
        assert [cell.value.ctypes.data for cell in cells] == addresses
        assert np.flatnonzero(session.run(table)[:, 0] != 1).tolist() == [3]
