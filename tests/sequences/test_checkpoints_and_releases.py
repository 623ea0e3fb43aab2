import numpy as np
import pytest
import tensorflow as tf

from tests.sequences.translator import DATA, translate

cudnn, rnn = tf.contrib.cudnn_rnn, tf.contrib.rnn
X, LENGTHS = np.random.RandomState(0).randn(4, 2, 3).astype(np.float32), [4, 2]
TWINS = {
    "CudnnLSTM": cudnn.CudnnCompatibleLSTMCell,
    "CudnnGRU": cudnn.CudnnCompatibleGRUCell,
    "CudnnRNNTanh": rnn.BasicRNNCell,
    "CudnnRNNRelu": lambda units: rnn.BasicRNNCell(units, tf.nn.relu),
}


def test_a_beam_search_saved_by_tensorflow_restores_by_name():
    results, wanted = translate(), np.load(DATA / "translations.npz")
    with tf.Session() as sess:
        tf.train.Saver().restore(sess, str(DATA / "translator"))
        for key, value in sess.run(results).items():
            np.testing.assert_allclose(value, wanted[key], atol=1e-4)


@pytest.mark.parametrize("direction", ["unidirectional", "bidirectional"])
@pytest.mark.parametrize("kind", TWINS)
def test_cudnn_checkpoints_serve_ordinary_cells_and_come_back(kind, direction, tmp_path):
    path = str(tmp_path / "model")
    layer = getattr(cudnn, kind)(2, 2, direction=direction, bias_initializer=tf.random_normal_initializer(), name="net")
    output, _ = layer(X, sequence_lengths=LENGTHS)
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        wanted = sess.run(output)
        assert sess.run(tf.gradients(output, layer.kernel))[0].shape == tuple(layer.kernel.shape.as_list())
        tf.train.Saver().save(sess, path, write_meta_graph=False)
        sess.run(tf.global_variables_initializer())
        tf.train.Saver([layer.saveable]).restore(sess, path)
        np.testing.assert_allclose(sess.run(output), wanted, atol=1e-5)
    with tf.Graph().as_default(), tf.Session() as sess, tf.variable_scope("net"):
        forward, backward = ([TWINS[kind](2) for _ in range(2)] for _ in range(2))
        options = {"dtype": tf.float32, "sequence_length": LENGTHS, "time_major": True}
        if direction == "bidirectional":
            output = rnn.stack_bidirectional_dynamic_rnn(forward, backward, tf.constant(X), **options)[0]
        else:
            output = tf.nn.dynamic_rnn(rnn.MultiRNNCell(forward), tf.constant(X), **options)[0]
        tf.train.Saver().restore(sess, path)
        np.testing.assert_allclose(sess.run(output), wanted, atol=1e-5)


def test_the_first_cudnn_classes_take_their_parameters():
    model = cudnn.CudnnRNNRelu(1, 1, input_size=1)
    params = model.canonical_to_params([[[2.0]], [[3.0]]], [[1.0], [0.5]])
    output, _ = model(np.ones([2, 1, 1], np.float32), tf.zeros([1, 1, 1]), params)
    with tf.Session() as sess:
        assert sess.run(model.params_size()) == 4
        assert sess.run(output).ravel().tolist() == [3.5, 14.0]


@pytest.mark.parametrize(("version", "count"), [("1.1", 2), ("1.2", 3)])
def test_dynamic_decode_gives_lengths_from_1_2(release, version, count):
    release(version)
    seq2seq = tf.contrib.seq2seq
    decoder = seq2seq.BasicDecoder(rnn.GRUCell(2), seq2seq.TrainingHelper(X, [2] * 4), tf.zeros([4, 2]))
    assert len(seq2seq.dynamic_decode(decoder)) == count


def test_cudnn_drops_between_layers_only_in_training():
    layer, training = cudnn.CudnnGRU(2, 2, dropout=0.5, seed=1), tf.placeholder(tf.bool, [])
    output, plain = layer(X, training=training)[0], layer(X, training=False)[0]
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        assert np.allclose(*sess.run([output, plain], {training: False}))
        assert not np.allclose(*sess.run([output, plain], {training: True}))
