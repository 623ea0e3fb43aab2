import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats
from tests.ops.rows.sparse import long

TRUE = long([[1, 2], [0, 4], [4, 4]])
SAMPLED = long([2, 3, 5]), np.full((3, 2), 0.25, "float32"), np.float32([0.5, 0.1, 0.2])
LABELS = long([[0, 0], [0, 1], [0, 2], [1, 0], [2, 0], [2, 1]]), [0, 0, 1, 2, 1, 2], long([3, 3])


def samples(sampler, **options):
    return lambda true: [sampler(true, 2, 5, unique, 7, seed=3, **options) for unique in (True, False)]


def sampled_loss(loss, num_true, **options):
    def build(weights, biases, inputs):
        return loss(weights, biases, tf.constant(TRUE[:, :num_true]), inputs, 3, 6, num_true, **options)

    return build


def loss_row(name, loss, num_true, **options):
    return Case(name, sampled_loss(loss, num_true, **options), floats(6, 2), floats(6), floats(3, 2))


def sharded(weights, biases, inputs):
    shards = [weights[:3], weights[3:]]
    return tf.nn.nce_loss(shards, biases, tf.constant(TRUE), inputs, 3, 6, 2, SAMPLED, partition_strategy="div")


def ctc(name, lengths, values=LABELS[1], order=1, **options):
    def build(logits):
        return tf.nn.ctc_loss(tf.SparseTensor(LABELS[0], values, LABELS[2]), logits, lengths, **options)

    shape = (6, 3, 4) if options.get("time_major", True) else (3, 6, 4)
    return Case(name, build, floats(*shape), order=order)


def beams(logits):
    search = tf.nn.ctc_beam_search_decoder
    return [search(logits, [12, 7], width, 2) for width in (2, 3, 5, 100)] + [
        tf.nn.ctc_beam_search_decoder_v2(logits, [12, 7], 4)
    ]


CASES = [
    Case("uniform", samples(tf.nn.uniform_candidate_sampler), TRUE, runs=2),
    Case("log uniform", samples(tf.random.log_uniform_candidate_sampler), TRUE, runs=2),
    Case("learned", samples(tf.nn.learned_unigram_candidate_sampler), TRUE, runs=2),
    Case(
        "fixed",
        samples(
            tf.nn.fixed_unigram_candidate_sampler, unigrams=[9, 1, 4, 2, 6, 3], num_reserved_ids=1, distortion=0.75
        ),
        TRUE,
        runs=2,
    ),
    Case(
        "unsafe",
        lambda true: tf.raw_ops.ThreadUnsafeUnigramCandidateSampler(
            true_classes=true, num_true=2, num_sampled=3, unique=False, range_max=5, seed=1
        ),
        TRUE,
    ),
    Case("all", lambda true: tf.nn.all_candidate_sampler(true, 2, 5, True), TRUE),
    Case("too few classes", lambda true: tf.nn.uniform_candidate_sampler(true, 2, 6, True, 5), TRUE),
    Case("hits", lambda *x: tf.nn.compute_accidental_hits(*x, 2), TRUE, long([2, 4, 1, 2])),
    loss_row("nce", tf.nn.nce_loss, 2, sampled_values=SAMPLED),
    loss_row("nce without hits", tf.nn.nce_loss, 2, sampled_values=SAMPLED, remove_accidental_hits=True),
    Case("nce in shards", sharded, floats(6, 2), floats(6), floats(3, 2)),
    loss_row("sampled softmax", tf.nn.sampled_softmax_loss, 2, sampled_values=SAMPLED),
    Case(
        "sampled softmax of its own sample",
        lambda x: tf.stop_gradient(sampled_loss(tf.nn.sampled_softmax_loss, 1, seed=5)(x, x[:, 0], x[:3])),
        floats(6, 2),
        order=0,
    ),
    ctc("ctc", [6, 1, 4]),
    ctc("ctc by batch", [4, 6, 2], time_major=False),
    ctc("ctc collapsed", [6, 3, 4], preprocess_collapse_repeated=True),
    ctc("ctc unmerged", [6, 3, 4], ctc_merge_repeated=False),
    ctc("ctc padded with blanks", [6, 3, 4], [0, 3, 3, 2, 1, 3]),
    ctc("ctc with a blank inside", [6, 3, 4], [0, 3, 1, 2, 1, 2]),
    ctc("ctc with no path", [3, 3, 4], order=0),
    ctc("ctc with too little time", [2, 3, 4]),
    ctc("ctc that ignores that", [2, 0, 4], ignore_longer_outputs_than_inputs=True),
    ctc("ctc with too much time", [7, 3, 4]),
    Case(
        "ctc of dense labels",
        lambda x: tf.nn.ctc_loss_v2([[1, 3], [2, 0]], x, [2, 1], [4, 4]),
        floats(4, 2, 4),
        order=1,
        modes=["constant"],
    ),
    Case(
        "greedy",
        lambda x: [tf.nn.ctc_greedy_decoder(x, [9, 5, 0], merge) for merge in (True, False)],
        floats(9, 3, 3),
        order=0,
    ),
    *[Case(f"beams {number}", beams, floats(12, 2, 4), order=0, modes=["rank"]) for number in range(3)],
    Case("too few beams", lambda x: tf.nn.ctc_beam_search_decoder(x, [1], top_paths=3), floats(1, 1, 2)),
    Case("collapse", tf.nn.collapse_repeated, [[1, 1, 2, 2, 1], [1, 2, 3, 3, 5]], [5, 4]),
    Case("unique labels", tf.nn.ctc_unique_labels, [[3, 4, 4, 3], [1, 0, 2, 0]], modes=["rank"]),
]
