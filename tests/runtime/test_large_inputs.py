"""Inputs large enough for PyTorch's kernels, which may write over values that have ended."""

import numpy as np
import pytest
import tensorflow as tf

from stillflow.backends.cores import torch_namespace
from stillflow.runtime.dispatch import LARGE
from tests.sessions import session_settings

RNG = np.random.RandomState(0)


@pytest.mark.parametrize("known", [True, False])
def test_a_training_step_agrees_with_numpy_alone(known):
    inputs = RNG.randn(LARGE // 128, 128).astype(np.float32)
    x = tf.placeholder(tf.float32, inputs.shape if known else [None, 128])
    weights, bias = tf.Variable(RNG.randn(128, 128).astype(np.float32) / 11), tf.Variable(tf.ones([128]))
    hidden = tf.matmul(x, weights) + bias
    view = tf.transpose(hidden)
    mixed = tf.tanh(-(hidden * hidden) + x) / 2 + tf.transpose(view)
    grown = tf.reduce_mean(mixed, 0) + tf.stack([mixed, hidden])
    fetches = [mixed, view, grown, tf.train.MomentumOptimizer(0.1, 0.9).minimize(tf.reduce_mean(grown * grown))]
    fed, results = inputs.copy(), []
    for backend in ("numpy", "auto"):
        with session_settings(backend=backend), tf.Session() as session:
            session.run(tf.global_variables_initializer())
            results.append([*session.run(fetches, {x: fed})[:3], session.run(weights)])
    for want, got in zip(*results):
        np.testing.assert_allclose(got, want, atol=1e-4)
    np.testing.assert_array_equal(fed, inputs)


@pytest.mark.parametrize(
    "layout", [np.array, np.asfortranarray, lambda x: x.repeat(2, 1)[:, ::2], lambda x: np.broadcast_to(x[0], x.shape)]
)
def test_onednn_multiplies_every_layout(layout, monkeypatch):
    xp = torch_namespace()
    monkeypatch.setattr(xp, "_PREFERS_ONEDNN", xp.torch.backends.mkldnn.is_available())
    for rows, inner, columns in [(5, 7, 3), (1, 7, 1), (5, 1, 3)]:
        a, b = (layout(RNG.randn(*shape).astype(np.float32)) for shape in [(rows, inner), (inner, columns)])
        np.testing.assert_allclose(xp.to_numpy(xp.dot(xp.asarray(a), xp.asarray(b))), a @ b, atol=1e-5)
