import csv
import runpy
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from stillflow.api.keras.layers import lambdas

keras, L = tf.keras, tf.keras.layers
FILES = Path(__file__).parent / "keras_files"
X, Y = np.sin(np.arange(12)).reshape(4, 3), np.cos(np.arange(4))


@pytest.fixture(scope="module")
def exchange():
    return runpy.run_path(str(FILES / "exchange.py"))


def small(*middle):
    model = keras.Sequential([L.Dense(2, input_dim=3), *middle, L.Dense(1)])
    model.compile("sgd", "mse", ["mae"])
    return model


def test_training_goes_on_from_tensorflows_files(exchange):
    exchange["check"](str(FILES))


def test_training_goes_on_from_our_files(exchange, tmp_path):
    exchange["write"](str(tmp_path))
    exchange["check"](str(tmp_path))


def test_cudnn_layers_equal_their_twins(exchange, tmp_path):
    wanted = np.load(FILES / "results.npz")["recurrent"]
    path = FILES / "cudnn.h5"
    for cudnn in True, False, True:
        model = exchange["recurrent"](cudnn)
        model.load_weights(path)
        np.testing.assert_allclose(model.predict(exchange["STEPS"]), wanted, atol=1e-5)
        model.save_weights(path := tmp_path / "next.h5")


def test_stored_code_runs_only_with_consent(tmp_path, monkeypatch):
    model, path = small(L.Lambda(lambda x: x * 3, name="triple")), tmp_path / "model.h5"
    model.save(path)
    monkeypatch.setattr(lambdas, "_dumped_here", {})
    with pytest.raises(ValueError, match="holds code"):
        keras.models.load_model(path)
    given = keras.models.load_model(path, {"triple": lambda x: x * 3})
    monkeypatch.setenv("STILLFLOW_TRUST_LAMBDAS", "1")
    for loaded in given, keras.models.load_model(path):
        np.testing.assert_allclose(loaded.predict(X), model.predict(X))


def test_weights_that_do_not_fit_change_nothing(tmp_path):
    keras.Sequential([L.Dense(2, input_dim=3), L.Dense(5)]).save_weights(tmp_path / "other.h5")
    before = (model := small()).predict(X)
    with pytest.raises(ValueError, match="incompatible"):
        model.load_weights(tmp_path / "other.h5")
    np.testing.assert_array_equal(model.predict(X), before)


def test_a_checkpoint_reaches_weights_that_are_made_later(tmp_path):
    first, second = (keras.Sequential([L.Dense(2)]) for _ in range(2))
    wanted = first.predict(X)
    first.save_weights(tmp_path / "weights")
    second.load_weights(tmp_path / "weights")
    np.testing.assert_array_equal(second.predict(X), wanted)


def test_a_model_frozen_after_compiling_trains_only_by_itself():
    critic = small(L.BatchNormalization())
    critic.trainable = False
    both = keras.Sequential([L.Dense(3, input_dim=3), critic])
    both.compile("sgd", "mse")
    before = critic.get_weights()
    both.train_on_batch(X, Y)
    assert all(map(np.array_equal, before, critic.get_weights()))
    critic.train_on_batch(X, Y)
    assert not np.array_equal(before[0], critic.get_weights()[0])
    assert not np.array_equal(before[4], critic.get_weights()[4])


def test_callbacks_write_their_files(tmp_path, capsys):
    callbacks = [
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
        keras.callbacks.ModelCheckpoint(tmp_path / "{epoch}.h5", period=2),
        keras.callbacks.TensorBoard(tmp_path / "events", histogram_freq=1),
    ]
    history = (model := small()).fit(X, Y, 3, 2, callbacks=callbacks, validation_data=(X, Y)).history
    assert f"val_loss: {history['val_loss'][1]:.4f}" in capsys.readouterr().out
    assert [float(row["loss"]) for row in csv.DictReader((tmp_path / "log.csv").read_text().splitlines())] == history[
        "loss"
    ]
    assert [path.name for path in tmp_path.glob("*.h5")] == ["2.h5"]
    assert keras.models.load_model(tmp_path / "2.h5").evaluate(X, Y) == pytest.approx(model.evaluate(X, Y))
    events = tf.train.summary_iterator(next((tmp_path / "events").iterdir()))
    found = [value.simple_value for event in events for value in event.summary.value if value.tag == "epoch_loss"]
    assert found == pytest.approx(history["loss"])


@pytest.mark.parametrize(
    "make",
    [
        lambda: L.LSTM(3, dropout=0.5, recurrent_dropout=0.5),
        lambda: L.GRU(3, dropout=0.5, recurrent_dropout=0.5),
        lambda: L.TimeDistributed(L.Dropout(0.5)),
        lambda: L.GaussianDropout(0.5),
        lambda: L.AlphaDropout(0.5),
        lambda: L.SpatialDropout1D(0.5),
    ],
)
def test_noise_is_for_training_only(make):
    model, steps = keras.Sequential([keras.Input([4, 3]), L.Masking(), make()]), np.tile(X, (8, 1, 1))
    model.compile(keras.optimizers.SGD(0.0), "mse")
    clean = model.predict(steps)
    assert model.compute_output_shape(steps.shape).as_list() == list(clean.shape)
    assert model.test_on_batch(steps, clean) < 1e-10 < model.train_on_batch(steps, clean)


def test_clones_and_json_keep_added_losses():
    start = keras.Input([3])
    model = keras.Model(start, L.Dense(2)(start))
    model.add_loss(tf.reduce_sum(model.output**2))
    wanted = np.sum(model.predict(X) ** 2)
    for each in model, keras.models.clone_model(model), keras.models.model_from_json(model.to_json()):
        each.set_weights(model.get_weights())
        each.compile("sgd")
        assert each.evaluate(X, verbose=0) == pytest.approx(wanted, rel=1e-5)


def test_a_model_takes_tensors_as_inputs_and_targets():
    start = keras.Input(tensor=tf.constant(X, tf.float32))
    model = keras.Model(start, L.Dense(1, kernel_initializer="zeros")(start))
    model.compile("sgd", "mse", target_tensors=[tf.constant(Y[:, None], tf.float32)])
    assert model.fit(steps_per_epoch=1, verbose=0).history["loss"] == pytest.approx([np.mean(Y**2)])


def test_an_estimator_trains_as_its_model_does(tmp_path):
    model = small(L.BatchNormalization())
    estimator = keras.estimator.model_to_estimator(model, model_dir=str(tmp_path))

    def data():
        return tf.data.Dataset.from_tensors(({model.input_names[0]: X}, Y))

    estimator.train(lambda: data().repeat(2))
    model.fit(X, Y, epochs=2, verbose=0)
    found = estimator.evaluate(data)
    assert [found[key] for key in ("loss", "mean_absolute_error")] == pytest.approx(model.evaluate(X, Y), rel=1e-4)
    assert found["global_step"] == 2
    predictions = [row[model.output_names[0]] for row in estimator.predict(data)]
    np.testing.assert_allclose(predictions, model.predict(X), atol=1e-5)
