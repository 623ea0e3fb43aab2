"""tf.keras.preprocessing.image. The JSON file beside this one holds TensorFlow 1.15's results of `outcomes`."""

import json
import pathlib

import numpy as np
import pytest
import tensorflow as tf

image = tf.keras.preprocessing.image
IMAGES = np.float32(np.random.RandomState(0).randint(256, size=(5, 4, 6, 3)))
SETTINGS = {
    "warps": {
        "rotation_range": 20,
        "width_shift_range": 0.2,
        "height_shift_range": 2,
        "shear_range": 5,
        "zoom_range": 0.1,
    },
    "colors": {
        "channel_shift_range": 30,
        "brightness_range": (0.5, 1.5),
        "horizontal_flip": True,
        "vertical_flip": True,
    },
    "scaled": {"rescale": 0.5, "samplewise_std_normalization": True, "preprocessing_function": np.sqrt},
    "fitted": {"featurewise_std_normalization": True, "rescale": 0.1, "rotation_range": 10, "fill_mode": "constant"},
    "whitened": {"zca_whitening": True, "zca_epsilon": 0.1, "rescale": 0.01},
}


def digest(array):
    """Sums with uneven weights, which show a moved pixel too."""
    rows = np.reshape(array, (len(array), -1))
    return (rows @ np.sin(np.arange(rows.shape[1]) + 1.0)).tolist()


def outcomes(folder):
    found = {}
    for name, settings in SETTINGS.items():
        generator = image.ImageDataGenerator(**settings)
        generator.fit(IMAGES, augment=True, seed=1)
        batches = generator.flow(IMAGES, np.arange(5), 3, seed=2)
        drawn = [next(batches), next(batches), next(batches), batches[1]]
        found[name] = [number for x, y in drawn for number in digest(x) + y.tolist()]
    np.random.seed(3)
    amounts = {"rotation": [30], "shear": [30], "shift": [0.2, 0.3], "zoom": [(0.5, 2)], "channel_shift": [50]}
    for name, arguments in amounts.items():
        found[name] = digest(getattr(image, f"random_{name}")(IMAGES[0].T, *arguments))
    for index, pixels in enumerate(IMAGES):
        (folder / "ab"[index % 2]).mkdir(exist_ok=True)
        image.save_img(str(folder / "ab"[index % 2] / f"{index}.png"), pixels)
    generator = image.ImageDataGenerator(validation_split=0.4, horizontal_flip=True)
    for subset, colors, labels in ("training", "rgb", "categorical"), ("validation", "grayscale", "binary"):
        batches = generator.flow_from_directory(str(folder), (2, 3), colors, None, labels, seed=4, subset=subset)
        x, y = batches.next()
        found[subset] = [*x.shape, *digest(x), *y.ravel().tolist(), *(int(name[2]) for name in batches.filenames)]
    return found


def test_seeded_batches_are_those_of_keras(tmp_path):
    found, wanted = outcomes(tmp_path), json.loads(pathlib.Path(__file__).with_suffix(".json").read_text())
    assert found.keys() == wanted.keys()
    for name in wanted:
        assert found[name] == pytest.approx(wanted[name], abs=2e-3), name


def test_a_model_trains_on_a_flow():
    model = tf.keras.Sequential(
        [tf.keras.layers.GlobalAvgPool2D(input_shape=IMAGES.shape[1:]), tf.keras.layers.Dense(1)]
    )
    model.compile("sgd", "mse")
    batches = image.ImageDataGenerator(rescale=1 / 255).flow(IMAGES, np.full(5, 9.0), 2)
    first, last = model.fit_generator(batches, epochs=2, verbose=0).history["loss"]
    assert last < first and batches.total_batches_seen == 6
