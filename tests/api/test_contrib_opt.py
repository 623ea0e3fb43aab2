"""What the recorded case contrib/opt.py cannot show, since TensorFlow 1.15 needs a GPU for it or does otherwise."""

import warnings

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import nccl_ops


def towers():
    tensors = []
    for number, values in enumerate([[1.0, 5.0], [3.0, 2.0]]):
        with tf.device(f"/cpu:{number}"):
            tensors.append(tf.constant(values))
    return tensors


def two_devices():
    return tf.Session(config=tf.ConfigProto(device_count={"CPU": 2}))


@pytest.mark.parametrize(
    ("name", "expected"), [("all_sum", [4, 7]), ("all_prod", [3, 10]), ("all_min", [1, 2]), ("all_max", [3, 5])]
)
def test_each_tower_gets_the_reduction(name, expected):
    inputs = towers()
    results = getattr(nccl_ops, name)(inputs)
    assert [each.device for each in results] == [each.device for each in inputs]
    np.testing.assert_array_equal(two_devices().run(results), [expected] * 2)


def test_the_gradient_of_all_sum_is_summed_too():
    inputs = towers()
    slopes = tf.gradients(tf.contrib.nccl.all_sum(inputs), inputs, towers())
    np.testing.assert_array_equal(two_devices().run(slopes), [[4, 7]] * 2)


def test_a_sum_is_broadcast():
    with tf.device("/cpu:0"):
        total = nccl_ops.reduce_sum(towers())
    np.testing.assert_array_equal(two_devices().run(nccl_ops.broadcast(total)), [4, 7])


def test_collectives_need_placed_tensors():
    with pytest.raises(ValueError, match="Device assignment required"):
        nccl_ops.all_sum([tf.constant(1.0)])
    with pytest.raises(ValueError, match="Must pass >0 tensors"):
        nccl_ops.all_sum([])


def test_memory_in_use_lies_below_its_peak_and_the_limit():
    stats, session = tf.contrib.memory_stats, tf.Session()
    held = tf.Variable(tf.ones([1 << 20]))
    session.run(held.initializer)
    used, peak, limit = (session.run(op()) for op in (stats.BytesInUse, stats.MaxBytesInUse, stats.BytesLimit))
    assert 4 << 20 <= used <= peak <= limit


def test_minimize_decays_only_the_listed_variables():
    a, b = tf.Variable(2.0), tf.Variable(3.0)
    train = tf.contrib.opt.MomentumWOptimizer(0.5, 0.1, 0.9).minimize(a * b, decay_var_list=[b])
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(train)
    assert session.run([a, b]) == pytest.approx([2 - 0.3, 1.5 - 0.2])


def test_scipy_moves_resource_variables_and_takes_retired_options(capsys):
    v = tf.Variable([3.0, 4.0], use_resource=True)
    loss = tf.reduce_sum(tf.square(v - 1)) + tf.square(v[0] - 3)
    session = tf.Session()
    session.run(v.initializer)
    with warnings.catch_warnings(action="error"):
        tf.contrib.opt.ScipyOptimizerInterface(loss, options={"disp": True, "iprint": 1}).minimize(session)
    assert session.run(v) == pytest.approx([2, 1], abs=1e-3)
    assert "Objective function value: 2.0000" in capsys.readouterr().out


# The values are those of TensorFlow 1.4.1 and 1.5.1.
@pytest.mark.parametrize(("version", "expected"), [("1.4", [-0.094565, -3.203964]), ("1.5", [0.127331, -2.938352])])
@pytest.mark.parametrize("sparse", [False, True])
def test_adadelta_follows_the_release(release, version, expected, sparse):
    release(version)
    v, gradient = tf.Variable([1.0, -2.0]), tf.constant([1.0, 2.0])
    if sparse:
        gradient = tf.IndexedSlices(gradient, tf.constant([0, 1]))
    train = tf.train.AdadeltaOptimizer(1.0, 0.5, 0.1).apply_gradients([(gradient, v)])
    session = tf.Session()
    session.run(tf.global_variables_initializer())
    session.run(train)
    session.run(train)
    assert session.run(v) == pytest.approx(expected, abs=1e-5)
