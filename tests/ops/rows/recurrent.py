"""Whole small networks. Each variable starts from numbers that follow from its name."""

import tensorflow as tf

from tests.ops.cases import Case, floats, ints, seeded

rnn, seq2seq = tf.contrib.rnn, tf.contrib.legacy_seq2seq
LENGTHS = [3, 1]


def filled(getter, name, shape, dtype, initializer=None, **options):
    values = seeded(name).uniform(-1, 1, tf.TensorShape(shape).as_list())
    return getter(name, shape, dtype, initializer=tf.constant_initializer(values), **options)


def network(name, build, *inputs, modes=("constant",), order=0):
    """`build` takes a batch of 2 sequences of 3 steps, and the other inputs."""

    def function(x, *others):
        x.set_shape([None, 3, 2])
        with tf.variable_scope("net", custom_getter=filled, dtype=x.dtype):
            return build(x, *others)

    return Case(name, function, floats(2, 3, 2), *inputs, modes=modes, order=order, tolerance=1e-4)


def steps(x):
    return tf.unstack(x, 3, axis=1)


def looped(name, cell, **options):
    return network(name, lambda x: tf.nn.dynamic_rnn(cell(), x, LENGTHS, dtype=x.dtype), **options)


def symbolic(name, build):
    return network(
        name, lambda _, source, target: build(steps(source), steps(target)), *[ints(2, 3, low=0, high=4)] * 2
    )


def basic(units=2):
    return rnn.BasicRNNCell(units)


class Counting(rnn.RNNCell):
    """Its state holds a scalar, and its output is a nest of tensors of two ranks."""

    state_size = output_size = (2, tf.TensorShape([2, 1]))

    def call(self, inputs, state):
        total = tf.tanh(state[0] + inputs * tf.get_variable("gain", [2]))
        return (total, total[:, :, None]), (total, state[1] + 1)


def counting(run):
    return lambda x: run(Counting(), x, (x[:, 0], tf.constant(0, x.dtype)))


class Saver:
    def __init__(self, start):
        self.stored = tf.Variable(tf.ones([2, 2]), name="stored")
        self.start = start

    def state(self, name):
        return self.start

    def save_state(self, name, value):
        return tf.assign(self.stored, value)


def read_until_done(x):
    cell, rows = rnn.GRUCell(2), tf.transpose(x, [1, 0, 2])

    def loop_fn(time, output, state, total):
        if output is None:
            return time >= LENGTHS, rows[0], cell.zero_state(2, x.dtype), None, tf.constant(0, x.dtype)
        return time >= LENGTHS, rows[time % 3] + output, state, output, total + tf.reduce_sum(output)

    outputs, state, total = tf.nn.raw_rnn(cell, loop_fn)
    return outputs.stack(), state, total


def bucketed(source, target):
    def model(encoder_inputs, decoder_inputs):
        return seq2seq.embedding_rnn_seq2seq(encoder_inputs, decoder_inputs, basic(), 4, 4, 2)

    return seq2seq.model_with_buckets(source, target, source, [tf.ones([2])] * 3, [(1, 2), (3, 3)], model)


def losses(x, labels, weights):
    arguments = steps(x), steps(labels), steps(weights)
    return [
        seq2seq.sequence_loss(*arguments),
        seq2seq.sequence_loss(*arguments, average_across_timesteps=False, average_across_batch=False),
        seq2seq.sequence_loss_by_example(*arguments, softmax_loss_function=lambda labels, logits: logits[:, 0]),
    ]


def projection():
    return tf.get_variable("w", [2, 4]), tf.get_variable("b", [4])


CASES = [
    looped("BasicRNNCell", lambda: rnn.BasicRNNCell(2, "relu")),
    looped("GRUCell", lambda: rnn.GRUCell(2), modes=("constant", "rank"), order=2),
    looped("BasicLSTMCell", lambda: rnn.BasicLSTMCell(2, 0.5), modes=("constant", "rank"), order=1),
    looped("LSTMCell", lambda: rnn.LSTMCell(3, True, cell_clip=0.5, num_proj=2, proj_clip=0.1)),
    looped("LSTMCell with one state", lambda: rnn.LSTMCell(2, num_proj=1, state_is_tuple=False)),
    looped("NASCell", lambda: rnn.NASCell(2, 1, True)),
    looped(
        "MultiRNNCell", lambda: rnn.MultiRNNCell([rnn.ResidualWrapper(basic()), rnn.DeviceWrapper(basic(), "/cpu:0")])
    ),
    looped("MultiRNNCell with one state", lambda: rnn.MultiRNNCell([basic(1), basic()], state_is_tuple=False)),
    looped("one cell stacked twice", lambda: rnn.MultiRNNCell([basic()] * 2)),
    looped("projections", lambda: rnn.OutputProjectionWrapper(rnn.InputProjectionWrapper(basic(), 1, tf.tanh), 1)),
    looped("variational dropout", lambda: rnn.DropoutWrapper(rnn.LSTMCell(3), 0.7, 0.8, 0.6, True, 2, tf.float32, 5)),
    network(
        "dropout",
        lambda x: tf.nn.static_rnn(rnn.DropoutWrapper(rnn.LSTMCell(2), 0.7, 0.8, 0.6, seed=5), steps(x), dtype=x.dtype),
    ),
    looped("dropout of more than all", lambda: rnn.DropoutWrapper(basic(), 1.5)),
    looped("no cell", lambda: tf.tanh),
    network("no dtype", lambda x: tf.nn.dynamic_rnn(basic(), x)),
    network("lengths in a matrix", lambda x: tf.nn.dynamic_rnn(basic(), x, [[1, 2]], dtype=x.dtype)),
    network("too few lengths", lambda x: tf.nn.dynamic_rnn(basic(), x, [1], dtype=x.dtype), modes=("rank",)),
    network(
        "short lengths", lambda x: tf.nn.dynamic_rnn(basic(), x, [0, 2], dtype=x.dtype), modes=("constant", "rank")
    ),
    network("time major", lambda x, start: tf.nn.dynamic_rnn(basic(), x, None, start, time_major=True), floats(3, 2)),
    network("nests in a loop", counting(lambda cell, x, start: tf.nn.dynamic_rnn(cell, x, [2, 1], start))),
    network("nests unrolled", counting(lambda cell, x, start: tf.nn.static_rnn(cell, steps(x), start, None, [2, 1]))),
    network("static_rnn of a tensor", lambda x: tf.nn.static_rnn(basic(), x, dtype=x.dtype)),
    network("state saving", lambda x: tf.nn.static_state_saving_rnn(basic(), steps(x), Saver(x[:, 0]), "h")),
    network("raw_rnn", read_until_done),
    network(
        "both ways in a loop",
        lambda x: tf.nn.bidirectional_dynamic_rnn(basic(1), basic(), x, [2, 1], dtype=x.dtype),
        modes=("constant", "rank"),
    ),
    network(
        "both ways unrolled",
        lambda x: tf.nn.static_bidirectional_rnn(basic(1), basic(), steps(x), dtype=x.dtype, sequence_length=[2, 1]),
        modes=("constant", "rank"),
    ),
    network(
        "stack in a loop",
        lambda x: rnn.stack_bidirectional_dynamic_rnn([basic(1), basic(1)], [basic(1), basic(1)], x, dtype=x.dtype),
    ),
    network(
        "stack unrolled",
        lambda x: rnn.stack_bidirectional_rnn([basic(1), basic(1)], [basic(1), basic(1)], steps(x), dtype=x.dtype),
    ),
    network("rnn_decoder", lambda x: seq2seq.rnn_decoder(steps(x), x[:, 0], basic(), lambda output, i: output * i)),
    network("basic_rnn_seq2seq", lambda x: seq2seq.basic_rnn_seq2seq(steps(x), steps(-x), basic())),
    network("tied_rnn_seq2seq", lambda x: seq2seq.tied_rnn_seq2seq(steps(x), steps(-x), basic())),
    network(
        "attention_decoder",
        lambda x: seq2seq.attention_decoder(
            steps(x), (x[:, 0], x[:, 1]), x, rnn.LSTMCell(2), 1, 2, initial_state_attention=True
        ),
        modes=("constant", "rank"),
    ),
    network("sequence losses", losses, ints(2, 3, low=0, high=2), floats(2, 3, low=0.5)),
    symbolic(
        "embedding_rnn_seq2seq", lambda a, b: seq2seq.embedding_rnn_seq2seq(a, b, basic(), 4, 4, 2, projection(), True)
    ),
    symbolic(
        "embedding_tied_rnn_seq2seq",
        lambda a, b: seq2seq.embedding_tied_rnn_seq2seq(a, b, basic(), 4, 2, feed_previous=a[0][0] >= 0),
    ),
    symbolic(
        "embedding_attention_seq2seq",
        lambda a, b: seq2seq.embedding_attention_seq2seq(a, b, basic(), 4, 4, 2, feed_previous=a[0][0] < 0),
    ),
    symbolic(
        "one2many_rnn_seq2seq",
        lambda a, b: seq2seq.one2many_rnn_seq2seq(a, {"b": b}, basic(), {"b": basic()}, 4, {"b": 4}, 2),
    ),
    symbolic("model_with_buckets", bucketed),
]
