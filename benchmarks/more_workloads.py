"""Other kinds of model than those of workloads.py, timed in the same way.

benchmarks/compare.py --program benchmarks/more_workloads.py gan attention separable messages kalman padded_rnn
"""

import sys

import workloads
from workloads import classify, conv, dense, floats, np, rng, tf, weight


def gan():
    """A small convolutional generator and discriminator, trained in one run."""
    z, real = tf.placeholder(tf.float32, [32, 64]), tf.placeholder(tf.float32, [32, 28, 28, 1])
    h = tf.nn.relu(tf.reshape(dense(z, 7 * 7 * 64), [32, 7, 7, 64]))
    h = tf.nn.relu(tf.nn.conv2d_transpose(h, weight(5, 5, 32, 64), [32, 14, 14, 32], [1, 2, 2, 1]))
    fake = tf.tanh(tf.nn.conv2d_transpose(h, weight(5, 5, 1, 32), [32, 28, 28, 1], [1, 2, 2, 1]))
    generator = tf.trainable_variables()
    h = tf.nn.leaky_relu(conv(tf.nn.leaky_relu(conv(tf.concat([real, fake], 0), 5, 32, 2)), 5, 64, 2))
    on_real, on_fake = tf.split(dense(tf.reshape(h, [64, -1]), 1), 2)
    critic = tf.trainable_variables()[len(generator) :]
    losses = (
        tf.reduce_mean(tf.nn.softplus(-on_real) + tf.nn.softplus(on_fake)),
        tf.reduce_mean(tf.nn.softplus(-on_fake)),
    )
    pairs = [pair for loss, part in zip(losses, (critic, generator)) for pair in zip(tf.gradients(loss, part), part)]
    with tf.control_dependencies([gradient for gradient, _ in pairs]):
        train = tf.train.GradientDescentOptimizer(1e-3).apply_gradients(pairs)
    return [losses[0], train], [{z: floats(32, 64), real: floats(32, 28, 28, 1)}]


def attention():
    """A recurrent decoder with additive attention, trained on inputs of changing lengths."""
    memory, targets = tf.placeholder(tf.float32, [16, None, 64]), tf.placeholder(tf.int32, [None, 16])
    keys = tf.tensordot(memory, weight(64, 64), 1)
    query, score, cell, table = weight(64, 64), weight(64), weight(192, 64), weight(200, 64)

    def step(h, token):
        weights = tf.nn.softmax(tf.reduce_sum(score * tf.tanh(keys + tf.matmul(h, query)[:, None]), 2))
        context = tf.matmul(weights[:, None], memory)[:, 0]
        return tf.tanh(tf.matmul(tf.concat([h, context, tf.gather(table, token)], 1), cell))

    logits = dense(tf.reshape(tf.scan(step, targets, tf.zeros([16, 64])), [-1, 64]), 200)
    labels = tf.reshape(targets, [-1])
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    feeds = [{memory: floats(16, n, 64), targets: rng.randint(200, size=(n + 3, 16))} for n in (20, 27, 24, 31)]
    return [loss, tf.train.AdamOptimizer(1e-3).minimize(loss)], feeds


def separable():
    """Depthwise and pointwise convolutions, as in MobileNet."""
    x = tf.placeholder(tf.float32, [None, 32, 32, 3])
    h = tf.nn.relu6(conv(x, 3, 32))
    for channels, stride in [(64, 1), (128, 2), (128, 1), (256, 2)]:
        h = tf.nn.relu6(tf.nn.depthwise_conv2d(h, weight(3, 3, int(h.shape[-1]), 1), [1, stride, stride, 1], "SAME"))
        h = tf.nn.relu6(conv(h, 1, channels))
    return classify(x, dense(tf.reduce_mean(h, [1, 2]), 10), (16, 32, 32, 3), tf.train.MomentumOptimizer(0.01, 0.9))


def messages():
    """A graph network on graphs of changing sizes."""
    h = nodes = tf.placeholder(tf.float32, [None, 32])
    senders, receivers = tf.placeholder(tf.int32, [None]), tf.placeholder(tf.int32, [None])
    for _ in range(3):
        sent = tf.nn.relu(dense(tf.concat([tf.gather(h, senders), tf.gather(h, receivers)], 1), 32))
        h = tf.tanh(dense(tf.concat([h, tf.unsorted_segment_sum(sent, receivers, tf.shape(h)[0])], 1), 32))
    loss = tf.reduce_mean(tf.square(h - 0.5))
    feeds = [
        {nodes: floats(n, 32), senders: rng.randint(n, size=4 * n), receivers: rng.randint(n, size=4 * n)}
        for n in (200, 260, 230, 310)
    ]
    return [loss, tf.train.AdamOptimizer(1e-3).minimize(loss)], feeds


def kalman():
    """A Kalman filter, with a small solve on every turn, and its gradient."""
    move, look = 0.5 * weight(4, 4), weight(2, 4)
    seen = tf.placeholder(tf.float32, [None, 2, 1])

    def step(state, y):
        mean = tf.matmul(move, state[0])
        spread = tf.matmul(tf.matmul(move, state[1]), move, transpose_b=True) + 0.1 * tf.eye(4)
        projected, surprise = tf.matmul(look, spread), y - tf.matmul(look, mean)
        gain = tf.transpose(tf.matrix_solve(tf.matmul(projected, look, transpose_b=True) + tf.eye(2), projected))
        return mean + tf.matmul(gain, surprise), spread - tf.matmul(gain, projected), tf.reduce_sum(surprise**2)

    loss = tf.reduce_mean(tf.scan(step, seen, (tf.zeros([4, 1]), tf.eye(4), np.float32(0)))[2])
    return [loss, tf.train.AdamOptimizer(1e-3).minimize(loss)], [{seen: floats(200, 2, 1)}]


def padded_rnn():
    """A GRU on padded sequences with an embedding and clipped gradients, as `dynamic_rnn` programs have."""
    tokens, lengths = tf.placeholder(tf.int32, [None, None]), tf.placeholder(tf.int32, [None])
    gates, candidate = weight(96, 128), weight(96, 64)

    def step(h, inputs):
        x, time = inputs
        r, u = tf.split(tf.sigmoid(tf.matmul(tf.concat([x, h], 1), gates)), 2, 1)
        return tf.where(time < lengths, u * h + (1 - u) * tf.tanh(tf.matmul(tf.concat([x, r * h], 1), candidate)), h)

    embedded = tf.nn.embedding_lookup(weight(2000, 32), tf.transpose(tokens))
    states = tf.scan(step, (embedded, tf.range(tf.shape(tokens)[1])), tf.zeros([tf.shape(tokens)[0], 64]))
    loss = tf.reduce_mean(tf.square(states[-1] - 0.5))
    variables = tf.trainable_variables()
    train = tf.train.AdagradOptimizer(0.01).apply_gradients(
        zip(tf.clip_by_global_norm(tf.gradients(loss, variables), 5)[0], variables)
    )
    feeds = [{tokens: rng.randint(2000, size=(16, n)), lengths: rng.randint(1, n, 16)} for n in (30, 45, 38, 52)]
    return [loss, train], feeds


WORKLOADS = {each.__name__: each for each in (gan, attention, separable, messages, kalman, padded_rnn)}

if __name__ == "__main__":
    workloads.WORKLOADS.update(WORKLOADS)
    workloads.main(*sys.argv[1:])
