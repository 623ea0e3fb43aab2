"""What the recorded cases leave out: bad inputs, noise words, and both forms of NegTrain."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib.factorization.python.ops import clustering_ops, gen_factorization_ops
from tensorflow.contrib.timeseries.python.timeseries import estimators, input_pipeline, test_utils

from stillflow.backends.native import word_vectors
from stillflow.ops.models import negative_sampling, skipgram

word2vec = tf.load_op_library("anywhere/word2vec_ops.so")


def run(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


@pytest.mark.parametrize("width", [1, 19, 64])
def test_compiled_steps_are_those_of_numpy(width):
    rng = np.random.default_rng(0)
    ours = rng.normal(0, 0.3, (2, 6, width)).astype(np.float32)
    theirs, words = ours.copy(), rng.integers(6, size=(40, 5), dtype=np.int32)
    word_vectors.train_pairs(*ours, words[:, 0], words[:, 1:], 0.1)
    negative_sampling.train_pairs(*theirs, words[:, 0], words[:, 1:], 0.1)
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_noise_follows_the_counts_to_the_power_of_three_quarters():
    w_in, w_out = tf.Variable(tf.ones([4, 1])), tf.Variable(tf.zeros([4, 1]))
    with tf.control_dependencies([word2vec.neg_train_word2vec(w_in, w_out, [0], [0], 1e-6, [0, 1, 16, 81], 36000)]):
        draws = w_out.read_value()[1:, 0] / -0.5e-6
    np.testing.assert_allclose(run(draws), [1000, 8000, 27000], rtol=0.1)


def test_neg_train_refuses_a_word_outside_the_vocabulary():
    table = tf.Variable(tf.ones([2, 3]))
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"labels has 2, which is not in \[0, 2\)"):
        run(word2vec.neg_train(table, table, [0], [2], 0.1, [1, 1], 1))


def test_skipgram_joins_words_across_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(skipgram, "_BYTES_AT_A_TIME", 5)
    (tmp_path / "text").write_bytes(b"one three\r\nthree\tthree " * 4 + b"last")
    found = run(word2vec.skipgram_word2vec(tmp_path / "text", 4, 1, 2))
    assert dict(zip(found.vocab_word, found.vocab_freq)) == {b"UNK": 1, b"three": 12, b"one": 4}
    with pytest.raises(tf.errors.InvalidArgumentError, match="too little data: 17 words"):
        run(word2vec.skipgram(tmp_path / "text", 4))
    with pytest.raises(tf.errors.NotFoundError):
        run(word2vec.skipgram(tmp_path / "absent", 4))


def test_other_op_libraries_are_refused():
    with pytest.raises(NotImplementedError, match="roi_pooling.so"):
        tf.load_op_library("roi_pooling.so")


def test_kmeans_plus_plus_ends_when_all_points_are_the_same():
    assert run(clustering_ops.kmeans_plus_plus_initialization(tf.ones([3, 1]), 3, 0, -1)).tolist() == [[1]] * 3
    assert run(clustering_ops.kmc2_chain_initialization([0.0, 9.0, 0.0], 1)) == 1


@pytest.mark.parametrize(("steps", "runs", "centers"), [(1, 1, [3 / 4, 34 / 3]), (2, 2, [0, 10]), (2, 3, [1, 12])])
def test_mini_batches_move_centres_to_their_running_means(steps, runs, centers):
    points = np.float32([[0], [1], [2], [10], [14]])
    model = clustering_ops.KMeans(points, 2, points[[0, 3]], use_mini_batch=True, mini_batch_steps_per_iteration=steps)
    *_, init_op, train_op = model.training_graph()
    with tf.Session() as session:
        for op in tf.global_variables_initializer(), init_op, *[train_op] * runs:
            session.run(op)
        np.testing.assert_allclose(session.run("clusters:0")[:, 0], centers, rtol=1e-6)


def test_masked_matmul_checks_its_mask():
    a = np.float32([[1, 2], [3, 4]])
    assert run(gen_factorization_ops.masked_matmul(a, a, [[0, 1]], True, False)) == (a.T @ a)[0, 1]
    with pytest.raises(tf.errors.InvalidArgumentError, match="outside of the shape"):
        run(gen_factorization_ops.masked_matmul(a, a, [[0, -1]], True, False))


def test_windows_of_too_short_a_file_end_in_an_error(tmp_path):
    (tmp_path / "series.csv").write_text("0,1\n1,2\n")
    reader = input_pipeline.CSVReader([str(tmp_path / "series.csv")])
    windows = input_pipeline.RandomWindowInputFn(reader, 3, 2, discard_consecutive_batches_limit=2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="shorter than 3"):
        estimators.ARRegressor(4, 2, 1, 1, model_dir=tmp_path).train(windows, steps=1)


def test_a_series_of_examples_is_served_in_one_shot(tmp_path):
    def example(times, values):
        made = tf.train.Example()
        made.features.feature["times"].int64_list.value.extend(times)
        made.features.feature["values"].float_list.value.extend(values)
        return made.SerializeToString()

    with tf.io.TFRecordWriter(str(tmp_path / "series")) as writer:
        for time in range(6):
            writer.write(example([time], [time % 3]))
    specs = {"times": tf.FixedLenFeature([], tf.int64), "values": tf.FixedLenFeature([1], tf.float32)}
    reader = input_pipeline.TFExampleReader([str(tmp_path / "series")], specs)
    estimator = estimators.LSTMAutoRegressor(3, 2, 1, tmp_path, num_units=2)
    estimator.train(test_utils.AllWindowInputFn(reader, 3), steps=1)
    folder = estimator.export_saved_model(tmp_path, estimator.build_one_shot_parsing_serving_input_receiver_fn(3, 1))
    served = tf.contrib.predictor.from_saved_model(folder)({"examples": [example([2, 3, 4, 5], [2, 0, 1])]})
    evaluated = estimator.evaluate(input_pipeline.WholeDatasetInputFn(reader), steps=1)
    np.testing.assert_allclose(served["mean"], evaluated["mean"][:, -1:], rtol=1e-5)


def test_an_unbatched_array_gives_contiguous_windows():
    reader = input_pipeline.NumpyReader({"times": np.arange(5), "values": np.arange(5.0)})
    windows, _ = input_pipeline.RandomWindowInputFn(reader, 2, 6, 4)()
    with tf.train.MonitoredSession() as session:
        assert np.diff(session.run(windows)["values"], axis=1).tolist() == [[[1]]] * 6
    with pytest.raises(ValueError, match="only 5 records were found"):
        input_pipeline.RandomWindowInputFn(reader, 6, 1)
