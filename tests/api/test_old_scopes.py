"""Variable scopes and Keras layers before 1.9. The expected values are those of TensorFlow 1.8.0 and 1.9.0."""

import numpy as np
import pytest
import tensorflow as tf

L = tf.keras.layers


def variable_names():
    return sorted(variable.op.name for variable in tf.global_variables())


def next_default_name():
    with tf.variable_scope(None, "d") as scope:
        return scope.name


@pytest.mark.parametrize(("version", "names"), [("1.8", ["d", "d_1", "d", "d_1"]), ("1.9", ["d", "d_1", "d_2", "d_3"])])
def test_default_names_start_anew_after_the_empty_scope(release, version, names):
    release(version)
    found = []
    for reuse in None, True:
        with tf.variable_scope("", reuse=reuse):
            found += [next_default_name(), next_default_name()]
    assert found == names


@pytest.mark.parametrize(
    ("version", "name", "weights"),
    [("1.8", "dense_1", ["b/dense/kernel", "b/m/kernel"]), ("1.9", "dense", ["b/n/dense/kernel", "b/n/m/kernel"])],
)
def test_keras_weights_were_named_by_the_variable_scope(release, version, name, weights):
    release(version)
    with tf.variable_scope("a"):
        layers = [L.Dense(1, use_bias=False), L.Dense(1, use_bias=False, name="m")]
    with tf.variable_scope("b"), tf.name_scope("n"):
        for layer in layers:
            layer(tf.zeros([1, 2]))
    assert (layers[0].name, variable_names()) == (name, weights)


@pytest.mark.parametrize(("version", "weights", "penalties", "updates"), [("1.8", 6, 1, 4), ("1.9", 12, 0, 0)])
def test_keras_layers_shared_weights_and_filled_collections(release, version, weights, penalties, updates):
    release(version)
    for reuse in None, True:
        with tf.variable_scope("a", reuse=reuse):
            L.BatchNormalization()(L.Dense(1, kernel_regularizer="l2")(tf.zeros([1, 2])), training=True)
    assert len(variable_names()) == weights
    assert len(tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)) == penalties
    assert len(tf.get_collection(tf.GraphKeys.UPDATE_OPS)) == updates


def test_inner_keras_layers_had_scopes_of_their_own(release):
    release("1.8")
    for layer in L.Bidirectional(L.SimpleRNN(1)), L.TimeDistributed(L.Dense(1)):
        layer(tf.zeros([1, 2, 2]))
        layer(tf.zeros([1, 2, 2]))
    assert [name for name in variable_names() if name.endswith("/bias")] == [
        "bidirectional/simple_rnn_cell/bias",
        "bidirectional/simple_rnn_cell_1/bias",
        "time_distributed/dense/bias",
    ]


def test_an_old_keras_model_trains_and_is_saved(release, tmp_path):
    release("1.8")
    model = tf.keras.Sequential([L.Dense(1, use_bias=False, kernel_initializer="ones", input_dim=1)])
    model.add(L.Dense(1, use_bias=False, kernel_initializer="ones", kernel_regularizer="l2"))
    model.compile("sgd", "mse")
    x = np.ones([1, 1])
    assert model.train_on_batch(x, 0 * x) == pytest.approx(1.01)
    model.save(str(tmp_path / "model.h5"))
    loaded = tf.keras.models.load_model(str(tmp_path / "model.h5"))
    np.testing.assert_allclose(loaded.predict(x), [[0.98 * 0.9798]], rtol=1e-6)
