import numpy as np
import pytest
import tensorflow as tf

from stillflow.ops.nn import patch_products


@pytest.mark.parametrize(
    ("image", "window", "options"),
    [
        ((2, 5, 4, 16), (4, 4), {"strides": [1, 2, 2, 1], "padding": "SAME"}),
        ((2, 16, 6, 5), (3, 2), {"strides": [1, 1, 2, 2], "padding": "VALID", "data_format": "NCHW"}),
        ((1, 5, 4, 16), (3, 2), {"strides": [1, 1, 1, 1], "padding": "SAME", "dilations": [1, 2, 3, 1]}),
        ((1, 3, 3, 16), (1, 1), {"strides": [1, 2, 1, 1], "padding": [[0, 0], [2, 0], [1, 3], [0, 0]]}),
        ((1, 3, 4, 3, 16), (2, 3, 2), {"strides": [1, 1, 2, 1, 1], "padding": "SAME"}),
    ],
)
def test_products_agree_with_pytorchs_convolutions(image, window, options, monkeypatch):
    rng = np.random.default_rng(0)
    values = [rng.normal(size=image), rng.normal(size=(*window, 16, 256))]

    def results():
        with tf.Graph().as_default(), tf.Session() as session:
            inputs = [tf.placeholder(tf.float64, value.shape) for value in values]
            y = (tf.nn.conv2d if len(window) == 2 else tf.nn.conv3d)(*inputs, **options)
            return session.run([y, *tf.gradients(tf.sin(y), inputs)], dict(zip(inputs, values)))

    found = results()
    assert patch_products.pays(values[1].shape, found[0].shape)
    monkeypatch.setattr(patch_products, "pays", lambda *shapes: False)
    for ours, expected in zip(found, results()):
        np.testing.assert_allclose(ours, expected, atol=1e-9)
