import os
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

COUNT = 20000


def run(fetches):
    with tf.Session() as session:
        return session.run(fetches)


@pytest.mark.parametrize("seed", [None, 1])
@pytest.mark.parametrize("dtype", [tf.float16, tf.float32, tf.float64])
def test_draws_follow_their_distributions(dtype, seed):
    tf.set_random_seed(5)
    draws = {
        stats.uniform(-1, 3): tf.random_uniform([COUNT], -1, 2, dtype, seed),
        stats.norm(1, 2): tf.random_normal([COUNT], 1, 2, dtype, seed),
        stats.truncnorm(-2, 2): tf.truncated_normal([COUNT], dtype=dtype, seed=seed),
        stats.gamma(3, scale=0.5): tf.random_gamma([COUNT], 3.0, 2.0, dtype, seed),
    }
    for distribution, sample in zip(draws, run(list(draws.values()))):
        assert sample.dtype == dtype.as_numpy_dtype
        assert distribution.support()[0] <= sample.min() <= sample.max() <= distribution.support()[1]
        assert stats.kstest(sample.astype(float), distribution.cdf).statistic < 0.015


def test_discrete_draws_follow_their_distributions():
    tf.set_random_seed(5)
    weights = [0.1, 0.6, 0.3]
    integers, classes, counts, shuffled = run(
        [
            tf.random_uniform([COUNT], 1, 3, tf.int32),
            tf.multinomial(np.log([weights]), COUNT),
            tf.random_poisson([0.5, 30.0], [COUNT]),
            tf.random_shuffle(tf.range(20)),
        ]
    )
    assert np.bincount(integers) / COUNT == pytest.approx([0, 0.5, 0.5], abs=0.02)
    assert np.bincount(classes[0]) / COUNT == pytest.approx(weights, abs=0.02)
    assert [*counts.mean(0), *counts.var(0)] == pytest.approx([0.5, 30] * 2, rel=0.05)
    assert sorted(shuffled) == list(range(20)) != list(shuffled)


def test_the_mean_of_gamma_draws_has_the_gradient_of_alpha_over_beta():
    alpha, beta = tf.constant([0.5, 4.0]), tf.constant(2.0)
    means = tf.reduce_mean(tf.random_gamma([COUNT], alpha, beta, seed=1), 0)
    assert np.hstack(run(tf.gradients(means, [alpha, beta]))) == pytest.approx([0.5, 0.5, -4.5 / 4], rel=0.03)


def test_a_graph_seed_repeats_in_a_new_session_and_a_new_graph():
    def two_runs():
        with tf.Graph().as_default():
            tf.set_random_seed(0)
            pair = [tf.random_normal([4]), tf.random_normal([4])]
            with tf.Session() as session:
                runs = np.array([session.run(pair), session.run(pair)])
            np.testing.assert_array_equal(run(pair), runs[0])
            return runs

    first = two_runs()
    assert len(np.unique(first)) == first.size
    np.testing.assert_array_equal(first, two_runs())


def test_no_seed_differs_between_sessions():
    draw = tf.random_uniform([8])
    assert tf.get_seed(None) == (None, None)
    assert run(draw).tolist() != run(draw).tolist()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_no_seed_differs_between_forked_children():
    draw = tf.random_uniform([8])
    reader, writer = os.pipe()
    with tf.Session() as session:
        session.run(draw)
        for _ in range(2):
            if not (child := os.fork()):
                try:
                    os.write(writer, session.run(draw).tobytes())
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        first, second = np.frombuffer(pipe.read(), np.float32).reshape(2, 8)
    assert first.tolist() != second.tolist()


def test_threads_share_one_stream():
    draw = tf.random_uniform([], dtype=tf.float64, seed=1)
    with tf.Session() as alone, tf.Session() as shared, ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(shared.run, [draw] * 200)) == sorted(map(alone.run, [draw] * 200))


def test_node_names():
    made = [
        tf.random_uniform([1]),
        tf.random_normal([1]),
        tf.truncated_normal([1], name="w"),
        tf.multinomial([[0.0]], 1),
    ]
    assert [each.op.name for each in made] == ["random_uniform", "random_normal", "w", "multinomial/Multinomial"]


@pytest.mark.parametrize(
    ("initializer", "config"),
    [
        (tf.zeros_initializer(tf.int32), {"dtype": "int32"}),
        (tf.constant_initializer(2), {"value": 2, "dtype": "float32"}),
        (tf.glorot_normal_initializer(3), {"seed": 3, "dtype": "float32"}),
        (tf.random_normal_initializer(1, 2, 3), {"mean": 1, "stddev": 2, "seed": 3, "dtype": "float32"}),
    ],
)
def test_an_initializer_is_remade_from_its_config(initializer, config):
    assert initializer.get_config() == config
    np.testing.assert_array_equal(*run([initializer([3]), type(initializer).from_config(config)([3])]))


def test_a_partition_follows_the_whole_variable():
    part = types.SimpleNamespace(full_shape=[3, 3], var_offset=[1, 0])
    glorot = tf.glorot_uniform_initializer(1)
    np.testing.assert_array_equal(*run([glorot([1, 3], partition_info=part), glorot([3, 3])[:1]]))
    assert run(tf.initializers.identity()([1, 3], partition_info=part)).tolist() == [[0, 1, 0]]


def test_a_shape_makes_the_old_initializers_give_a_tensor():
    zeros, ones = run([tf.zeros_initializer([2], dtype=tf.int32), tf.ones_initializer(shape=(1,))])
    assert (zeros.tolist(), zeros.dtype, ones.tolist()) == ([0, 0], np.int32, [1])


def test_the_old_orthogonal_initializer(release):
    release("0.12")
    from_tensorflow = [[-0.38709554, -0.9211597, -0.04027215], [0.91944, -0.38235846, -0.09182592]]
    matrix = run(tf.orthogonal_initializer(1.0, tf.float32, 1)([2, 3]))
    np.testing.assert_allclose(abs(matrix @ np.transpose(from_tensorflow)), np.eye(2), atol=1e-5)
