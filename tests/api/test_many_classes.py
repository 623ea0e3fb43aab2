import numpy as np
import pytest
import tensorflow as tf


def run(fetches):
    with tf.Session() as session:
        return session.run(fetches)


def frequencies(**options):
    sampled = tf.nn.fixed_unigram_candidate_sampler([[0]], 1, 20000, False, 4, **options).sampled_candidates
    return np.bincount(run(sampled), minlength=4) / 20000


def test_unigrams_come_from_a_file_as_people_save_it(tmp_path):
    tf.set_random_seed(1)
    (tmp_path / "counts.csv").write_bytes(b"\xef\xbb\xbf1\r\nb,2\r\nc,3\r\nd,x,6")
    path = str(tmp_path / "counts.csv")
    assert frequencies(vocab_file=path) == pytest.approx(np.array([1, 2, 3, 6]) / 12, abs=0.02)
    assert frequencies(vocab_file=path, num_shards=2, shard=1) == pytest.approx([0, 0.25, 0, 0.75], abs=0.02)


def test_distinct_classes_that_cannot_come_up_are_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match="2 classes have any weight"):
        run(tf.nn.fixed_unigram_candidate_sampler([[0]], 1, 3, True, 3, unigrams=[1, 0, 1]))


def test_unigrams_were_flattened_before_0_6(release):
    release("0.5")
    tf.set_random_seed(1)
    assert frequencies(unigrams=[1, 2, 3, 60]) == pytest.approx([0.25] * 4, abs=0.02)


@pytest.mark.parametrize("loss", ["nce_loss", "sampled_softmax_loss"])
def test_inputs_may_come_before_labels(loss):
    weights, inputs = np.random.RandomState(0).randn(2, 3, 2).astype(np.float32)
    loss, labels = getattr(tf.nn, loss), [[0], [2], [1]]
    options = {"num_sampled": 2, "num_classes": 3, "sampled_values": ([0, 1], [[0.5]] * 3, [0.5, 0.25])}
    new, *old = run(
        [
            loss(weights, weights[:, 0], labels, inputs, **options),
            loss(weights, weights[:, 0], inputs, labels, **options),
            loss(weights, weights[:, 0], inputs, labels=labels, **options),
        ]
    )
    np.testing.assert_array_equal(old, [new, new])


def test_older_orders_of_ctc_loss(release):
    logits = np.random.RandomState(0).randn(1, 3, 3).astype(np.float32)
    labels = tf.SparseTensor([[0, 0]], [1], [1, 1])
    wanted = run(tf.nn.ctc_loss(labels, logits, [3], time_major=False))
    assert run(tf.nn.ctc_loss(logits, labels, [3], False, True, False)) == wanted
    release("1.2")
    assert run(tf.nn.ctc_loss(labels, logits, [3], False, True, False)) == wanted


def test_an_empty_label_is_all_blanks():
    assert run(tf.nn.ctc_loss_v2([[1]], tf.zeros([4, 1, 3]), [0], [4])) == pytest.approx([4 * np.log(3)])


def test_sparse_split_takes_the_axis_first_as_in_0_x():
    pieces = run(tf.sparse_split(1, 2, tf.SparseTensor([[0, 0], [0, 3]], [1, 2], [1, 4])))
    assert [piece.indices.tolist() for piece in pieces] == [[[0, 0]], [[0, 1]]]


@pytest.mark.parametrize("pattern", [r"\p{Greek}", r"\C"])
def test_patterns_that_python_cannot_follow_are_refused(pattern):
    with pytest.raises((NotImplementedError, tf.errors.OpError), match="stillflow does not support"):
        run(tf.regex_replace("a", pattern, ""))
