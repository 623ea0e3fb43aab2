# tensorflow: 1.15
"""The cells of contrib.rnn: variable names, constant initial values, outputs, states and gradients."""

import zlib

import numpy as np
import tensorflow as tf
from report import report, report_error
from tensorflow.contrib.rnn.python.ops import rnn_cell as more

rnn, cudnn = tf.contrib.rnn, tf.contrib.cudnn_rnn
GRID = dict(feature_size=2, frequency_skip=1, num_frequency_blocks=[3])


def drawn(name, *shape):
    return np.random.RandomState(zlib.crc32(name.encode())).uniform(-1, 1, shape).astype(np.float32)


def stepped(make, *depth, prepare=lambda x: x):
    def build():
        cell, x = make(), tf.constant(drawn("x", 2, 2, *(depth or [4])))
        state = cell.zero_state(2, tf.float32)
        for step in tf.unstack(x):
            output, state = cell(prepare(step), state)
        return x, [output, state]

    return build


def fused(make, **options):
    def build():
        x = tf.constant(drawn("x", 3, 2, 2))
        return x, make()(x, dtype=tf.float32, **options)

    return build


NETWORKS = {
    "block": stepped(lambda: rnn.LSTMBlockCell(2)),
    "block peephole": stepped(lambda: rnn.LSTMBlockCell(2, 0.5, use_peephole=True)),
    "block clip": stepped(lambda: rnn.LSTMBlockCell(2, cell_clip=0.1)),
    "gru block": stepped(lambda: rnn.GRUBlockCell(2)),
    "gru block v2": stepped(lambda: rnn.GRUBlockCellV2(2)),
    "fused": fused(lambda: rnn.LSTMBlockFusedCell(2)),
    "fused lengths": fused(lambda: rnn.LSTMBlockFusedCell(2, use_peephole=True), sequence_length=[2, 0]),
    "reversed": fused(lambda: rnn.TimeReversedFusedRNN(rnn.LSTMBlockFusedCell(2)), sequence_length=[2, 3]),
    "adaptor": fused(lambda: rnn.FusedRNNCellAdaptor(rnn.GRUCell(2)), sequence_length=[2, 3]),
    "dynamic adaptor": fused(lambda: rnn.FusedRNNCellAdaptor(rnn.BasicRNNCell(2), True)),
    "compatible lstm": stepped(lambda: cudnn.CudnnCompatibleLSTMCell(2)),
    "compatible gru": stepped(lambda: cudnn.CudnnCompatibleGRUCell(2)),
    "layer norm": stepped(lambda: rnn.LayerNormBasicLSTMCell(3, norm_gain=0.5, norm_shift=0.25)),
    "no layer norm": stepped(lambda: rnn.LayerNormBasicLSTMCell(2, layer_norm=False)),
    "layer norm lstm": stepped(lambda: more.LayerNormLSTMCell(3, True, 0.5, None, 2, 0.4, layer_norm=True)),
    "plain layer norm lstm": stepped(lambda: more.LayerNormLSTMCell(2)),
    "weight norm": stepped(lambda: more.WeightNormLSTMCell(3, True, True, 0.5, None, 2, 0.4)),
    "no weight norm": stepped(lambda: more.WeightNormLSTMCell(2, False)),
    "coupled": stepped(lambda: rnn.CoupledInputForgetGateLSTMCell(2, state_is_tuple=False)),
    "coupled options": stepped(lambda: rnn.CoupledInputForgetGateLSTMCell(3, True, None, 2, 0.3, 2, layer_norm=True)),
    "attention": stepped(lambda: rnn.AttentionCellWrapper(rnn.GRUCell(2), 3, attn_vec_size=1)),
    "flat attention": stepped(lambda: rnn.AttentionCellWrapper(rnn.GRUCell(2), 2, 3, 2, 1, False)),
    "highway": stepped(lambda: rnn.HighwayWrapper(rnn.BasicRNNCell(2)), 2),
    "highway apart": stepped(lambda: rnn.HighwayWrapper(rnn.BasicRNNCell(2), False, 0.5), 2),
    "compiled": stepped(lambda: rnn.CompiledWrapper(rnn.BasicRNNCell(2))),
    "conv 1": stepped(lambda: rnn.Conv1DLSTMCell(input_shape=[3, 1], output_channels=1, kernel_shape=[2]), 3, 1),
    "conv 2": stepped(lambda: rnn.ConvLSTMCell(2, [2, 2, 1], 1, [2, 1], use_bias=False), 2, 2, 1),
    "ugrnn": stepped(lambda: rnn.UGRNNCell(2)),
    "intersection": stepped(lambda: rnn.IntersectionRNNCell(2, num_in_proj=2)),
    "sru": stepped(lambda: rnn.SRUCell(2)),
    "indrnn": stepped(lambda: rnn.IndRNNCell(2)),
    "indygru": stepped(lambda: rnn.IndyGRUCell(2)),
    "indylstm": stepped(lambda: rnn.IndyLSTMCell(2)),
    "minimal": stepped(lambda: more.MinimalRNNCell(2)),
    "grouped": stepped(lambda: rnn.GLSTMCell(4, num_proj=2, number_of_groups=2)),
    "phased": stepped(lambda: rnn.PhasedLSTMCell(3, True, 0.1), prepare=lambda x: (x[:, :1], x[:, 1:])),
    "time frequency": stepped(lambda: rnn.TimeFreqLSTMCell(1, True, 0.5, feature_size=3, frequency_skip=2), 4),
    "grid": stepped(lambda: rnn.GridLSTMCell(2, True, cell_clip=0.5, **GRID)),
    "shared grid": stepped(lambda: rnn.GridLSTMCell(2, True, True, couple_input_forget_gates=True, **GRID)),
    "two grids": stepped(lambda: rnn.BidirectionalGridLSTMCell(1, backward_slice_offset=1, **GRID)),
}

for name, build in NETWORKS.items():
    with tf.Graph().as_default(), tf.Session() as sess, tf.variable_scope("net", reuse=tf.AUTO_REUSE):
        x, results = build()
        results, variables = tf.nest.flatten(results), tf.global_variables()
        sess.run(tf.global_variables_initializer())
        first = sess.run(variables)
        sess.run(tf.global_variables_initializer())
        fixed = [value.mean() if (value == again).all() else None for value, again in zip(first, sess.run(variables))]
        report(name + " variables", {v.op.name: [v.shape.as_list(), mean] for v, mean in zip(variables, fixed)})
        feeds = {v.value(): drawn(v.op.name, *v.shape.as_list()) for v in variables}
        sess.run([v.initializer for v in variables], {v.initializer.inputs[1]: feeds[v.value()] for v in variables})
        report(name, sess.run(results))
        gradients = tf.gradients(results, [x] + variables * name.startswith(("block", "gru block", "fused")))
        report(name + " gradients", sess.run(gradients))

report_error("groups", lambda: rnn.GLSTMCell(3, number_of_groups=2), "divisible by number_of_groups")
report_error("attention length", lambda: rnn.AttentionCellWrapper(rnn.GRUCell(2), 0), "greater than zero")
report_error("no projection", lambda: stepped(lambda: rnn.IntersectionRNNCell(2))(), "Must have input size == output")
