"""Seeded random graphs give the planned tier's results in native code, while their feeds and sizes change."""

import numpy as np
import pytest
import tensorflow as tf

from tests.native.compiled import assert_tiers_agree
from tests.runtime.test_random_graphs import Builder

FIRST_SEED = 1000


def with_gradients(outputs, sources):
    loss = tf.add_n([tf.reduce_sum(tf.sin(output)) for output in outputs])
    return [outputs, [tf.convert_to_tensor(each) for each in tf.gradients(loss, sources, unconnected_gradients="zero")]]


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 16))
def test_branches_loops_and_writes(seed):
    builder = Builder(seed)
    sources = [*builder.feeds, *builder.variables]
    fetches = with_gradients(builder.grow(sources, 8, depth=2), sources)
    others = {x: builder.numbers.randn(*np.shape(value)) for x, value in builder.feeds.items()}
    assert_tiers_agree(fetches, [builder.feeds, others, builder.feeds], 1e-8)


class Sequences:
    """Draws ops over tensors of shape (steps, batch, width), of which only the width is fixed."""

    def __init__(self, seed):
        self.numbers = np.random.RandomState(seed)
        self.width = int(self.numbers.choice([1, 3, 8, 13]))
        self.x = tf.placeholder(tf.float64, [None, None, self.width])
        self.ids = tf.placeholder(tf.int32, [None])
        kinds = (False, True)
        self.weights = [
            tf.Variable(self.numbers.randn(self.width, self.width) / 3, use_resource=kind) for kind in kinds
        ]

    def feed(self, steps, batch):
        return {
            self.x: self.numbers.randn(steps, batch, self.width),
            self.ids: self.numbers.randint(self.width, size=batch),
        }

    def draw(self, x, y):
        weight = self.weights[self.numbers.randint(2)]
        steps, start = tf.shape(x)[0], tf.zeros(tf.shape(x)[1:], x.dtype)
        choices = [
            lambda: tf.tanh(x) * y + 1,
            lambda: x - tf.reduce_sum(y, int(self.numbers.randint(3)), keepdims=True) / 9,
            lambda: tf.nn.softmax(x) + y[::-1],
            lambda: tf.tensordot(x, weight, 1),
            lambda: tf.concat([x, y], 1)[:, ::2],
            lambda: tf.concat([y[1:], x[:1]], 0),
            lambda: x + tf.gather(weight, self.ids),
            lambda: tf.transpose(tf.transpose(x, [2, 0, 1]) * tf.transpose(y, [2, 0, 1]), [1, 2, 0]),
            lambda: tf.where(x > y, x, tf.reshape(tf.reshape(y, [-1]) / 2, tf.shape(y))),
            lambda: tf.pad(x, [[1, 0], [0, 0], [0, 0]])[:-1],
            lambda: tf.scan(lambda h, row: tf.tanh(tf.matmul(h, weight) + row), x, start),
            lambda: tf.map_fn(lambda row: tf.cond(tf.reduce_sum(row) > 0, lambda: row * 2, lambda: tf.sin(row)), x),
            lambda: self.growing(x, steps),
            lambda: self.after_write(weight, x),
        ]
        result = choices[self.numbers.randint(len(choices))]()
        result.set_shape(self.x.shape)
        return result

    def growing(self, x, steps):
        def turn(i, rows):
            return i + 1, tf.concat([rows, tf.tanh(x[i] + tf.reduce_sum(rows, 0))[None]], 0)

        return tf.while_loop(lambda i, _: i < steps, turn, [0, x[:0]], [tf.TensorShape([]), self.x.shape])[1]

    def after_write(self, weight, x):
        before = tf.identity(weight)
        with tf.control_dependencies([before]):
            write = weight.assign_sub(tf.transpose(before) / 8 * tf.tanh(tf.reduce_sum(x)))
        with tf.control_dependencies([write]):
            return x * tf.reduce_sum(before - 2 * weight, 0)


@pytest.mark.parametrize("seed", range(FIRST_SEED, FIRST_SEED + 16))
def test_sizes_that_change_and_vanish(seed):
    graph = Sequences(seed)
    tensors = [graph.x, graph.x]
    for _ in range(5):
        tensors.append(graph.draw(tensors[-1], tensors[graph.numbers.randint(len(tensors))]))
    sizes = [(3, 4), (5, 4), (4, 9), (2, [0, 1][seed % 2]), (6, 2)]
    fetches = with_gradients(tensors[-2:], [graph.x, *graph.weights])
    assert_tiers_agree(fetches, [graph.feed(*each) for each in sizes], 1e-8)
