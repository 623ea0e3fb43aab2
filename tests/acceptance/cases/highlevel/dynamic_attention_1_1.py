# tensorflow: 1.1
"""The attention of 1.1, whose mechanisms differ from their later namesakes."""

import numpy as np
import tensorflow as tf
from report import report

seq2seq = tf.contrib.seq2seq


def waves(*shape):
    return np.sin(1.7 * np.arange(np.prod(shape)) + len(shape)).reshape(shape).astype(np.float32)


def decode(mechanism, normalize, **options):
    attention = mechanism(4, tf.constant(waves(2, 3, 6)), tf.constant([3, 2]), normalize)
    cell = seq2seq.DynamicAttentionWrapper(tf.contrib.rnn.GRUCell(4), attention, 4, **options)
    helper = seq2seq.TrainingHelper(tf.constant(waves(2, 3, 2)), tf.constant([3, 2]))
    return seq2seq.dynamic_decode(seq2seq.BasicDecoder(cell, helper, cell.zero_state(2, tf.float32)))


for title, mechanism, normalize, options in [
    ("luong", seq2seq.LuongAttention, False, {}),
    ("scaled luong", seq2seq.LuongAttention, True, {"probability_fn": tf.sigmoid}),
    ("bahdanau", seq2seq.BahdanauAttention, False, {"output_attention": False}),
    ("normalized bahdanau", seq2seq.BahdanauAttention, True, {"probability_fn": tf.sigmoid}),
]:
    with tf.Graph().as_default(), tf.Session() as session:
        with tf.variable_scope("model"):
            first = decode(mechanism, normalize, **options)
        with tf.variable_scope("model", reuse=True):
            again = decode(mechanism, normalize, **options)
        variables = tf.global_variables()
        session.run([each.assign(waves(*each.get_shape().as_list()) + 0.1) for each in variables])
        report(title + " variables", sorted(each.name for each in variables))
        report(title, session.run([first, again]))

with tf.Graph().as_default():
    for _ in range(2):
        seq2seq.LuongAttention(4, tf.zeros([2, 3, 4]))
    report("two mechanisms", [each.name for each in tf.global_variables()])
