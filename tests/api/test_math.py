import inspect
import math
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import bitwise_ops, math_ops

from stillflow.backends import numpy_namespace
from tests.sessions import BACKENDS, session_settings


def run(fetches, feeds=None):
    with tf.Session() as session:
        return session.run(fetches, feeds)


def test_integer_division_truncates_before_1_0(release):
    release("0.12")
    x = tf.constant(-7)
    assert run([tf.div(x, 2), tf.floordiv(x, 2), x // 2, tf.mod(x, 2), x % 2]) == [-3, -3, -3, -1, -1]
    assert run([tf.floor_div(x, 2), tf.floormod(x, 2), tf.floordiv(-7.5, 2), tf.mod(-7.5, 2)]) == [-4, 1, -4, -1.5]


def test_halves_round_up_before_0_12(release):
    release("0.11")
    assert run(tf.round([0.5, 2.5, -2.5])).tolist() == [1, 3, -2]


def test_old_and_internal_names():
    assert run([tf.mul(2, 3), tf.sub(2, 3), tf.neg(2), tf.inv(4.0), tf.complex_abs(3 + 4j)]) == [6, -1, -2, 0.25, 5]
    assert run([math_ops.approximate_equal(1.0, 1.1, tolerance=0.2), bitwise_ops.population_count(-1)]) == [True, 32]


def test_plain_functions_have_names_and_signatures():
    assert (tf.exp.__name__, list(inspect.signature(tf.exp).parameters)) == ("exp", ["x", "name"])


@pytest.mark.parametrize(
    ("build", "names"),
    [
        (lambda x: tf.reduce_sum(x), "Const Sum"),
        (lambda x: tf.reduce_mean(x, 1, name="loss"), "loss/reduction_indices loss"),
        (lambda x: tf.argmax(x), "ArgMax/dimension ArgMax"),
        (lambda x: tf.subtract(x, 1), "Sub/y Sub"),
        (lambda x: tf.div(x, 2), "div/y div"),
        (lambda x: tf.abs(-1.0, name="size"), "size/x size"),
        (lambda x: tf.add_n([x], name="total"), "total"),
        (lambda x: tf.clip_by_value(x, x, 1), "clip_by_value/Minimum/y clip_by_value/Minimum clip_by_value"),
    ],
)
def test_node_names(build, names):
    build(tf.placeholder(tf.float32, [2, 2]))
    assert [op.name for op in tf.get_default_graph().get_operations()[1:]] == names.split()


@pytest.mark.parametrize("function", [tf.reduce_sum, tf.reduce_logsumexp, abs, lambda x: tf.scalar_mul(2, x)])
def test_ops_join_the_graph_of_their_input(function):
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [2])
    assert function(x).graph is graph
    assert tf.get_default_graph().get_operations() == []


@pytest.mark.parametrize("backend", BACKENDS)
def test_long_float32_sums_stay_accurate(backend):
    x = tf.placeholder(tf.float32)
    with session_settings(backend=backend):
        total, mean = run([tf.reduce_sum(x, 0), tf.reduce_mean(x, 0)], {x: np.full((2_000_000, 2), 0.1, np.float32)})
    np.testing.assert_allclose([total / 2_000_000, mean], 0.1, rtol=1e-5)


def test_means_of_narrow_types_do_not_overflow():
    assert run([tf.reduce_mean(np.full(1000, 200, dtype)) for dtype in ("float16", "uint8")]) == [200, 200]


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_narrow_floats_keep_their_dtype(dtype):
    x = tf.placeholder(dtype)
    functions = [tf.sigmoid, tf.tanh, tf.sqrt, tf.rsqrt, tf.reciprocal, tf.abs, tf.digamma, tf.reduce_mean]
    ys = [function(x) for function in functions]
    values = run(ys + [tf.gradients(y, x)[0] for y in ys], {x: np.ones(2, dtype.as_numpy_dtype)})
    assert {value.dtype for value in values} == {np.dtype(dtype.as_numpy_dtype)}


@pytest.mark.parametrize("exponent", [2, 3, 0.5])
def test_small_constant_powers_and_their_gradients_avoid_pow(exponent):
    x = tf.placeholder(tf.float32)
    y = x**exponent
    with mock.patch.object(numpy_namespace, "power", side_effect=AssertionError):
        assert run([y, *tf.gradients(y, x)], {x: 4}) == [4**exponent, exponent * 4 ** (exponent - 1)]


def test_the_gradient_of_a_mean_broadcasts():
    x = tf.placeholder(tf.float32, [None, 3])
    (gradient,) = tf.gradients(tf.reduce_mean(x, 1), x)
    assert gradient.op.type == "BroadcastTo"


def test_the_gradient_of_a_product_is_exact_at_zeros():
    x = tf.constant([[0.0, 2.0], [3.0, 4.0]])
    assert run(tf.gradients(tf.reduce_prod(x), x)[0]).tolist() == [[24, 0], [0, 0]]


def test_truncatemod_by_zero():
    with pytest.raises(tf.errors.InvalidArgumentError, match="Integer division by zero"):
        run(tf.truncatemod(1, 0))


def test_check_numerics_runs_as_a_control_input():
    x = tf.placeholder(tf.float32)
    with tf.control_dependencies([tf.check_numerics(x, "loss")]):
        after = tf.constant(1)
    with pytest.raises(tf.errors.InvalidArgumentError, match="loss : Tensor had Inf and NaN values"):
        run(after, {x: [math.inf, math.nan]})


def test_add_check_numerics_ops_names_the_first_bad_tensor():
    x = tf.placeholder(tf.float32)
    tf.exp(tf.log(x, name="culprit"))
    checks = tf.add_check_numerics_ops()
    assert run(checks, {x: 1}) is None
    with pytest.raises(tf.errors.InvalidArgumentError, match="culprit:0 : Tensor had NaN"):
        run(checks, {x: -1})


def test_add_check_numerics_ops_refuses_control_flow():
    tf.cond(tf.placeholder(tf.bool), lambda: tf.constant(1.0), lambda: tf.constant(2.0))
    with pytest.raises(ValueError, match="not compatible with control flow"):
        tf.add_check_numerics_ops()
