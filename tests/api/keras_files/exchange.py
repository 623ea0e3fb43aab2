"""`exchange.py write|check FOLDER`, on TensorFlow 1.15 or stillflow. The files beside this one are 1.15's."""

import os
import sys

import numpy as np
import tensorflow as tf

keras, L = tf.keras, tf.keras.layers
IDS, TARGETS = np.array([[1, 2, 0], [3, 4, 1]]), np.array([[0.5, -1.0], [1.0, 0.0]])
STEPS = np.sin(np.arange(18)).reshape(2, 3, 3)


def build():
    ids = keras.Input([3])
    x, *states = L.Bidirectional(L.SimpleRNN(1, return_sequences=True, return_state=True))(
        L.Embedding(5, 2, mask_zero=True)(ids)
    )
    x = L.GRU(2)(x, initial_state=L.concatenate(states))
    shared = keras.Sequential([L.Dense(2, input_dim=2), L.BatchNormalization()])
    model = keras.Model(ids, shared(x) * 2.0 + tf.reduce_sum(shared(x + 1.0), 1, keepdims=True))
    model.compile(keras.optimizers.Adam(0.01), "mse", [keras.metrics.MeanAbsoluteError()])
    return model


def recurrent(cudnn):
    if cudnn:
        return keras.Sequential([L.CuDNNLSTM(2, return_sequences=True, input_shape=(3, 3)), L.CuDNNGRU(3)])
    first = L.LSTM(2, recurrent_activation="sigmoid", return_sequences=True, input_shape=(3, 3))
    return keras.Sequential([first, L.GRU(3, recurrent_activation="sigmoid", reset_after=True)])


def continued(model):
    return [model.test_on_batch(IDS, TARGETS), model.train_on_batch(IDS, TARGETS), model.train_on_batch(IDS, TARGETS)]


def write(folder):
    model = build()
    model.train_on_batch(IDS, TARGETS)
    model.save(os.path.join(folder, "model.h5"))
    model.save_weights(os.path.join(folder, "weights"))
    # TensorFlow on a CPU cannot run a graph in which these have been called.
    twin, plain = keras.Sequential([L.CuDNNLSTM(2), L.CuDNNGRU(3)]), recurrent(False)
    for layer, depth in zip(twin.layers, [3, 2]):
        layer.build(tf.TensorShape([None, 3, depth]))
    twin.built = True
    twin.set_weights([np.random.randn(*weight.shape) for weight in twin.get_weights()])
    twin.save_weights(os.path.join(folder, "cudnn.h5"))
    plain.load_weights(os.path.join(folder, "cudnn.h5"))
    np.savez(os.path.join(folder, "results.npz"), continued=continued(model), recurrent=plain.predict(STEPS))


def check(folder):
    wanted = np.load(os.path.join(folder, "results.npz"))
    restored = build()
    restored.load_weights(os.path.join(folder, "weights"))
    for model in keras.models.load_model(os.path.join(folder, "model.h5")), restored:
        np.testing.assert_allclose(continued(model), wanted["continued"], rtol=1e-3)
    plain = recurrent(False)
    plain.load_weights(os.path.join(folder, "cudnn.h5"))
    np.testing.assert_allclose(plain.predict(STEPS), wanted["recurrent"], atol=1e-5)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](sys.argv[2])
