# tensorflow: 0.12
"""RNN cells that take their variables from the calling scope, and the tf.nn.seq2seq library."""

import numpy as np
import tensorflow as tf
from report import report, report_error

cells, seq2seq = tf.nn.rnn_cell, tf.nn.seq2seq
SEQUENCES = np.random.RandomState(7).randn(2, 3, 2).astype(np.float32)
SOURCE, TARGET = [[1, 2], [3, 0], [4, 1]], [[0, 0], [2, 3], [1, 4]]


def check(name, build):
    """Builds a network in a new graph, fills its variables in name order, and reports what it computes."""
    with tf.Graph().as_default(), tf.Session() as sess:
        result = build()
        rng = np.random.RandomState(8)
        shapes = {variable.name: variable.get_shape().as_list() for variable in tf.global_variables()}
        for variable in sorted(tf.global_variables(), key=lambda variable: variable.name):
            sess.run(variable.assign(rng.randn(*shapes[variable.name]) * 0.7))
        report(name + " variables", shapes)
        report(name, sess.run(result))


def steps(values):
    return [tf.constant(value) for value in values]


def unrolled(cell):
    return lambda: tf.nn.rnn(cell, steps(SEQUENCES.swapaxes(0, 1)), dtype=tf.float32, sequence_length=[3, 1])


def translate(model, feed_previous):
    logits, _ = model(steps(SOURCE), steps(TARGET), cells.GRUCell(3), 5, 5, 2, feed_previous=feed_previous)
    weights = steps([[1.0, 1.0], [1.0, 0.5], [1.0, 0.0]])
    loss = seq2seq.sequence_loss(logits, steps(SOURCE), weights)
    by_example = seq2seq.sequence_loss_by_example(logits, steps(SOURCE), weights)
    return (
        logits,
        loss,
        by_example,
        tf.global_norm([tf.convert_to_tensor(gradient) for gradient in tf.gradients(loss, tf.trainable_variables())]),
    )


check("basic", unrolled(cells.BasicRNNCell(2)))
check("gru", unrolled(cells.GRUCell(2)))
check("lstm", unrolled(cells.LSTMCell(3, use_peepholes=True, num_proj=2)))
check("one cell stacked twice", unrolled(cells.MultiRNNCell([cells.BasicLSTMCell(2)] * 2)))
check("dynamic", lambda: tf.nn.dynamic_rnn(cells.BasicLSTMCell(2), tf.constant(SEQUENCES), [3, 1], dtype=tf.float32))
check(
    "bidirectional",
    lambda: tf.nn.bidirectional_rnn(
        cells.BasicRNNCell(1), cells.BasicRNNCell(1), steps(SEQUENCES.swapaxes(0, 1)), dtype=tf.float32
    ),
)
check(
    "rnn_decoder",
    lambda: seq2seq.rnn_decoder(
        steps(SEQUENCES.swapaxes(0, 1)),
        tf.ones([2, 2]),
        cells.GRUCell(2),
        loop_function=lambda previous, i: previous * i,
    ),
)
check("embedding seq2seq", lambda: translate(seq2seq.embedding_rnn_seq2seq, False))
check("attention seq2seq", lambda: translate(seq2seq.embedding_attention_seq2seq, True))

cell, zeros = cells.BasicRNNCell(2), tf.zeros([1, 2])
cell(zeros, zeros)
report_error("second call needs reuse", lambda: cell(zeros, zeros), "already exists")
tf.get_variable_scope().reuse_variables()
cells.BasicRNNCell(2)(zeros, zeros)
report("another cell shares under reuse", [variable.name for variable in tf.global_variables()])
