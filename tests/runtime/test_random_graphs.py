"""Seeded random graphs give the same results on NumPy, on PyTorch and on a GPU, optimised and not."""

import random

import numpy as np
import pytest
import tensorflow as tf

from tests.gpus import with_gpus
from tests.sessions import session_settings

SHAPES = [(), (1,), (3,), (1, 3), (2, 1), (2, 3), (2, 3)]
UNARY = [
    tf.tanh,
    tf.sigmoid,
    tf.sin,
    tf.negative,
    tf.identity,
    tf.nn.softplus,
    tf.nn.relu,
    tf.reduce_mean,
    tf.zeros_like,
    lambda x: tf.reshape(x, tf.shape(x)),
    lambda x: tf.nn.softmax(full(x)),
    lambda x: tf.reduce_sum(full(x), 0),
    lambda x: tf.reduce_max(full(x), 1, keepdims=True),
    lambda x: tf.gather(full(x), [1, 1]),
    lambda x: full(x)[::-1, :1],
    lambda x: tf.reduce_sum(full(x)[:0]),
    lambda x: tf.concat(tf.split(full(x), 3, 1)[::-1], 1),
]
BINARY = [
    tf.add,
    tf.subtract,
    tf.multiply,
    tf.maximum,
    lambda x, y: x / (2 + tf.square(y)),
    lambda x, y: tf.add_n([full(x), full(y), full(x)]),
    lambda x, y: tf.where(full(x) > 0.1, full(x), full(y)),
    lambda x, y: tf.matmul(tf.matmul(full(x), full(y), transpose_b=True), full(x)) / 9,
]


def full(x):
    return x + np.zeros([2, 3])


class Builder:
    """Draws ops over tensors that all broadcast to 2 by 3."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.RandomState(seed)
        self.feeds = {}
        for shape in self.random.sample(SHAPES, 3):
            known = self.random.choice([shape, [None] * len(shape), None])
            self.feeds[tf.placeholder(tf.float64, known)] = self.numbers.randn(*shape)
        self.variables = [tf.Variable(self.numbers.randn(2, 3), use_resource=kind) for kind in (False, True)]

    def grow(self, tensors, count, depth):
        tensors = list(tensors)
        for _ in range(count):
            tensors.append(self.draw(tensors, depth))
        return tensors[-count:]

    def draw(self, tensors, depth):
        x, y = self.random.choice(tensors[-4:]), self.random.choice(tensors)
        odds = {"unary": 5, "binary": 6, "constant": 1, "write": len(self.variables) / 2, "cond": depth, "loop": depth}
        (kind,) = self.random.choices(list(odds), list(odds.values()))
        if kind == "unary":
            return self.random.choice(UNARY)(x)
        if kind == "binary":
            return self.random.choice(BINARY)(x, y)
        if kind == "constant":
            return tf.cos(np.asarray(self.numbers.randn(*self.random.choice(SHAPES)))) * x
        if kind == "write":
            variable = self.random.choice(self.variables)
            with tf.control_dependencies([variable.assign_add(full(tf.tanh(x)) / 4)]):
                return y + variable
        if kind == "cond":
            side = lambda: self.grow(tensors, 2, depth - 1)[-1]  # noqa: E731
            return tf.cond(tf.reduce_sum(y) > 0.1, side, side)
        turns = self.random.randrange(4)
        body = lambda i, h: (i + 1, tf.tanh(self.grow([*tensors, h], 3, depth - 1)[-1] + h))  # noqa: E731
        return tf.while_loop(lambda i, _: i < turns, body, [0, x], [tf.TensorShape([]), tf.TensorShape(None)])[1]


@pytest.mark.parametrize("seed", range(150))
def test_every_way_of_running_agrees(seed):
    builder = Builder(seed)
    sources = [*builder.feeds, *builder.variables]
    outputs = builder.grow(sources, 10, depth=2)
    loss = tf.add_n([tf.reduce_sum(tf.sin(output)) for output in outputs])
    gradients = [tf.convert_to_tensor(each) for each in tf.gradients(loss, sources, unconnected_gradients="zero")]
    results = []
    ways = [
        session_settings(optimize=False, backend="numpy"),
        session_settings(backend="numpy"),
        session_settings(backend="torch"),
        with_gpus(optimize=seed % 4 > 0),
    ]
    for way in ways:
        with way, tf.Session() as session:
            session.run(tf.global_variables_initializer())
            runs = [session.run([outputs, gradients], builder.feeds) for _ in range(2)]
            results.append(tf.nest.flatten([runs, session.run(builder.variables)]))
    for other in results[1:]:
        for got, want in zip(other, results[0], strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-8, atol=1e-10, strict=True)


@pytest.mark.parametrize("seed", range(150, 210))
def test_two_derivatives_match_finite_differences(seed):
    builder = Builder(seed)
    builder.variables = []
    outputs = builder.grow(builder.feeds, 6, depth=2)
    session, inputs = tf.Session(), list(builder.feeds)
    direction = {x: builder.numbers.randn(*np.shape(value)) for x, value in builder.feeds.items()}

    def at(tensor, step):
        return session.run(tensor, {x: value + step * direction[x] for x, value in builder.feeds.items()})

    value = tf.add_n([tf.reduce_sum(tf.sin(output)) for output in outputs])
    for _ in range(2):
        gradients = tf.gradients(value, inputs, unconnected_gradients="zero")
        slope = tf.add_n([tf.reduce_sum(tf.convert_to_tensor(g) * direction[x]) for g, x in zip(gradients, inputs)])
        assert at(slope, 0) == pytest.approx((at(value, 1e-6) - at(value, -1e-6)) / 2e-6, rel=1e-4, abs=1e-6)
        value = slope
