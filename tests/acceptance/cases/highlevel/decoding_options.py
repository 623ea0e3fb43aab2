# tensorflow: 1.15
"""What seq2seq.py leaves out of contrib.seq2seq, and contrib.crf."""

import zlib

import numpy as np
import tensorflow as tf
from report import report, report_error
from tensorflow.contrib.seq2seq.python.ops import attention_wrapper, beam_search_decoder

s2s, crf, GRUCell = tf.contrib.seq2seq, tf.contrib.crf, tf.nn.rnn_cell.GRUCell
LENGTHS, START, END = [3, 2], [0, 0], 1


def drawn(name, *shape):
    return np.asarray(np.random.RandomState(zlib.crc32(name.encode())).uniform(-2, 2, shape), np.float32)


def vague(value):
    """Only the last axis is known."""
    return tf.placeholder_with_default(value, [None] * (value.ndim - 1) + [value.shape[-1]])


def forced(mechanism, **options):
    def build():
        memory = vague(drawn("memory", 2, 3, 2))
        cell = s2s.AttentionWrapper(GRUCell(2), mechanism(memory), **options)
        helper = s2s.TrainingHelper(vague(drawn("inputs", 2, 3, 2)), LENGTHS)
        decoder = s2s.BasicDecoder(cell, helper, cell.zero_state(tf.shape(memory)[0], tf.float32))
        outputs, state, lengths = s2s.dynamic_decode(decoder, output_time_major=True)
        return outputs, state, lengths, tf.gradients(outputs.rnn_output, memory)

    return build


def helped(helper, **options):
    def build():
        cell = GRUCell(3)
        return s2s.dynamic_decode(s2s.BasicDecoder(cell, helper(), cell.zero_state(2, tf.float32)), **options)

    return build


def beams(**options):
    def build():
        memory, lengths = s2s.tile_batch((vague(drawn("memory", 2, 3, 2)), tf.constant(LENGTHS)), 3)
        mechanism = s2s.LuongAttention(2, memory, lengths)
        cell = s2s.AttentionWrapper(tf.nn.rnn_cell.LSTMCell(2), mechanism, 2, alignment_history=True)
        start, starts = cell.zero_state(tf.shape(memory)[0], tf.float32), tf.placeholder_with_default(START, [None])
        decoder = s2s.BeamSearchDecoder(
            cell, drawn("table", 4, 2), starts, END, start, 3, tf.layers.Dense(4), **options
        )
        return s2s.dynamic_decode(decoder, maximum_iterations=4)

    return build


class Located(s2s.BahdanauAttention):
    """Sums its alignments, as Tacotron's attention does."""

    def __call__(self, query, state):
        score = attention_wrapper._bahdanau_score(self.query_layer(query), self.keys, tf.constant([1.0, -1.0]))
        alignments = self._probability_fn(score + state, state)
        return alignments, alignments + state


def tagging(steps, lengths):
    def build():
        scores, tags = tf.constant(drawn("scores", 3, steps, 3)), np.int32([[2, 0, 1], [1, 1, 0], [0, 2, 2]])[:, :steps]
        likelihood, moves = crf.crf_log_likelihood(scores, tf.constant(tags), tf.constant(lengths))
        allowed = np.eye(3, dtype=bool)[tags] | [True, False, False]
        return [
            likelihood,
            [tf.convert_to_tensor(each) for each in tf.gradients(likelihood, [scores, moves][:steps])],
            crf.crf_decode(scores, moves, tf.constant(lengths)),
            crf.crf_multitag_sequence_score(scores, tf.constant(allowed), tf.constant(lengths), moves),
        ]

    return build


def losses():
    arguments = [tf.constant(x) for x in (drawn("logits", 2, 2, 3), [[0, 2], [1, 1]], [[0.5, 0.0], [2.0, 0.0]])]
    flags = [(0, 0, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (1, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1), (0, 0, 1, 1)]
    own = s2s.sequence_loss(*arguments, softmax_loss_function=lambda labels, logits: logits[:, 0])
    return [own] + [s2s.sequence_loss(*arguments, *map(bool, each)) for each in flags]


def functions():
    ids, parents = np.int32([[[1, 2, 3]], [[4, 9, 6]], [[7, 8, 5]]]), np.int32([[[0, 0, 0]], [[0, 1, 1]], [[2, 1, 2]]])
    chances, previous = tf.sigmoid(drawn("chances", 2, 4)), tf.nn.softmax(drawn("previous", 2, 4))
    return [
        [s2s.gather_tree(ids, parents, [length], 9) for length in (0, 2, 5)],
        beam_search_decoder.gather_tree_from_array(tf.constant(drawn("t", 3, 3, 2)), tf.constant(parents), [[3, 2, 3]]),
        [s2s.monotonic_attention(chances, previous, mode) for mode in ("recursive", "parallel", "hard")],
        s2s.hardmax(chances),
        s2s.safe_cumprod(chances, 1),
    ]


X, TABLE = drawn("inputs", 2, 3, 3), drawn("table", 3, 3)
GRAPHS = {
    "scaled": forced(lambda m: s2s.LuongAttention(2, m, LENGTHS, True, score_mask_value=-1.0), output_attention=False),
    "normalized": forced(lambda m: s2s.BahdanauAttention(3, m, normalize=True, probability_fn=tf.sigmoid)),
    "monotonic": forced(
        lambda m: [
            s2s.BahdanauMonotonicAttention(2, m, LENGTHS, True, score_bias_init=-1.0),
            s2s.LuongMonotonicAttention(2, m, scale=True, mode="recursive"),
        ],
        attention_layer_size=[1, 2],
        alignment_history=True,
    ),
    "subclass": forced(lambda m: Located(2, m, LENGTHS), cell_input_fn=lambda x, attention: x + attention),
    "own layer": lambda: forced(lambda m: s2s.LuongAttention(2, m), attention_layer=tf.layers.Dense(3), name="own")(),
    "never sampled": helped(lambda: s2s.ScheduledEmbeddingTrainingHelper(X, LENGTHS, TABLE, 0.0), impute_finished=True),
    "fed back": helped(lambda: s2s.ScheduledOutputTrainingHelper(X, LENGTHS, 1.0, False, None, tf.square, X)),
    "cold samples": helped(lambda: s2s.SampleEmbeddingHelper(TABLE, START, END, 1e-6), maximum_iterations=3),
    "no steps": helped(lambda: s2s.GreedyEmbeddingHelper(TABLE, START, END), maximum_iterations=0),
    "inference": helped(
        lambda: s2s.InferenceHelper(tf.abs, [3], tf.float32, X[:, 0], lambda y: y[:, 0] > 0.5, tf.negative),
        maximum_iterations=3,
    ),
    "custom": helped(
        lambda: s2s.CustomHelper(
            lambda: (tf.constant([False, True]), tf.constant(X[:, 0])),
            lambda time, outputs, state: tf.fill([2], time),
            lambda time, outputs, state, sample_ids: (sample_ids > 0, outputs, state * 2),
        )
    ),
    "beams": beams(),
    "coverage": beams(length_penalty_weight=1.0, coverage_penalty_weight=0.5, reorder_tensor_arrays=False),
    "losses": losses,
    "functions": functions,
    "tagging": tagging(3, [3, 1, 2]),
    "empty sequence": lambda: tagging(3, [3, 0, 2])()[:2],
    "one step": lambda: tagging(1, [1, 1, 1])()[::2],
}

for name, build in GRAPHS.items():
    with tf.Graph().as_default(), tf.Session() as sess:
        results = [each.stack() if isinstance(each, tf.TensorArray) else each for each in tf.nest.flatten(build())]
        variables = tf.global_variables()
        sess.run(tf.global_variables_initializer())
        report(name + " variables", {v.op.name: v.shape.as_list() or sess.run(v) for v in variables})
        feeds = {v.initializer.inputs[1]: drawn(v.op.name, *v.shape.as_list()) for v in variables}
        sess.run([v.initializer for v in variables], feeds)
        values = sess.run(results)
        report(name, [value.size if name == "no steps" else value for value in values], atol=1e-4)

report("viterbi", crf.viterbi_decode(drawn("scores", 4, 3), drawn("moves", 3, 3)))
with tf.Session() as sess:
    ids = np.zeros([2, 1, 2], np.int32)
    report_error("bad parent", lambda: sess.run(s2s.gather_tree(ids, ids - 1, [2], 9)), "parent id -1")
    attentive = s2s.AttentionWrapper(GRUCell(2), s2s.LuongAttention(2, vague(drawn("memory", 2, 3, 2))))
    sess.run(tf.global_variables_initializer())
    report_error("batch", lambda: sess.run(attentive.zero_state(3, tf.float32)), "Non-matching batch")
    report_error(
        "flags", lambda: s2s.sequence_loss(tf.ones([1, 1, 1]), tf.ones([1, 1]), tf.ones([1, 1]), sum_over_batch=True)
    )
