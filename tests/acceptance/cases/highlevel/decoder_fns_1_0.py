# tensorflow: 1.0
"""The contrib.seq2seq of 1.0: decoder functions for training and inference, with and without attention."""

import numpy as np
import tensorflow as tf
from report import report

seq2seq = tf.contrib.seq2seq


def waves(*shape):
    return np.sin(1.7 * np.arange(np.prod(shape)) + len(shape)).reshape(shape).astype(np.float32)


def logits_of(outputs):
    return tf.matmul(outputs, waves(4, 5) * 3)


for option in [None, "bahdanau", "luong"]:
    with tf.Graph().as_default(), tf.Session() as session, tf.variable_scope("decoder") as scope:
        inputs = tf.placeholder(tf.float32, [None, None, 2])
        cell = tf.contrib.rnn.MultiRNNCell([tf.contrib.rnn.LSTMCell(4)])
        memory, state = tf.nn.dynamic_rnn(cell, inputs, dtype=tf.float32, scope="encoder")
        symbols = tf.constant(waves(5, 2)), 1, 3, 4, 5
        if option:
            attention = seq2seq.prepare_attention(memory, option, 4)
            train = seq2seq.attention_decoder_fn_train(state, *attention)
            infer = seq2seq.attention_decoder_fn_inference(logits_of, state, *(attention + symbols))
        else:
            train = seq2seq.simple_decoder_fn_train(state)
            infer = seq2seq.simple_decoder_fn_inference(logits_of, state, *symbols)
        trained = seq2seq.dynamic_rnn_decoder(cell, train, inputs, [3, 1, 2], scope=scope)
        scope.reuse_variables()
        inferred = seq2seq.dynamic_rnn_decoder(cell, infer, time_major=True, scope=scope)
        shorter = seq2seq.dynamic_rnn_decoder(cell, train, inputs, [2, 1, 2], scope=scope)
        variables = tf.global_variables()
        session.run([each.assign(waves(*each.get_shape().as_list())) for each in variables])
        slopes = tf.gradients(tf.reduce_sum(tf.square(trained[0])), [inputs, variables[-1]])
        report("%s variables" % option, sorted(each.name for each in variables))
        report("%s shapes" % option, [each[0].get_shape()[2].value for each in (trained, inferred)])
        report("%s context" % option, trained[2])
        for title, fetches in [
            ("train", trained[:2]),
            ("infer", inferred[:2]),
            ("short", shorter[0]),
            ("slopes", slopes),
        ]:
            report("%s %s" % (option, title), session.run(fetches, {inputs: waves(3, 3, 2)}))

with tf.Graph().as_default():
    for _ in range(2):
        tf.contrib.layers.fully_connected(tf.zeros([2, 3]), 2, scope="output")
        tf.contrib.layers.conv2d(tf.zeros([2, 3, 3, 1]), 2, 1, normalizer_fn=tf.contrib.layers.batch_norm, scope="conv")
    report("layers share by name", [each.name for each in tf.global_variables()])
