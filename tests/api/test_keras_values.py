"""Keras's backend, 3D layers, schedules and callbacks against NumPy. TensorFlow 1.15 passes these too."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.keras import backend as K

L, schedules = tf.keras.layers, tf.keras.optimizers.schedules
A = np.float32([[1.5, -2, 0.5], [3, 0.25, -1]])
B = np.float32([[1.5, 1, -1], [0, 0.25, 2]])
VOLUME = np.sin(np.arange(48, dtype=np.float32)).reshape(1, 2, 4, 2, 3)
IMAGE = VOLUME[:, 0]
BLOCKS = VOLUME.reshape(1, 1, 2, 2, 2, 1, 2, 3)
SPACE = 1, 2, 3


def check(pairs):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for index, found in enumerate(session.run([tensor for tensor, _ in pairs])):
            assert np.shape(found) == np.shape(pairs[index][1]), index
            np.testing.assert_allclose(found, pairs[index][1], rtol=1e-5, atol=1e-6, err_msg=str(index))


def padded(x, *amounts):
    return np.pad(x, [(0, 0), *amounts, (0, 0)], "constant")


def test_backend_functions_named_as_in_numpy():
    a, b = tf.constant(A), tf.constant(B)
    binary = "equal", "not_equal", "less", "less_equal", "greater", "greater_equal", "maximum", "minimum"
    unary = "abs", "exp", "round", "sign", "transpose", "ones_like", "zeros_like"
    along = "argmin", "cumsum", "cumprod", "max", "min", "var", "expand_dims"
    check(
        [(getattr(K, name)(a, b), getattr(np, name)(A, B)) for name in binary]
        + [(getattr(K, name)(a), getattr(np, name)(A)) for name in unary]
        + [(getattr(K, name)(a, axis=1), getattr(np, name)(A, axis=1)) for name in along]
    )


def test_backend_arrays_and_windows():
    a, image, volume = tf.constant(A), tf.constant(IMAGE), tf.constant(VOLUME)
    check(
        [
            (K.cast(a, "int32"), A.astype(int)),
            (K.pow(a, 2), A**2),
            (K.gather(a, [1, 1]), A[[1, 1]]),
            (K.squeeze(a[:1], 0), A[0]),
            (K.one_hot([2, 0], 3), np.eye(3)[[2, 0]]),
            (K.in_top_k(a, [2, 2], 2), [True, False]),
            (K.l2_normalize(a, 1), A / np.linalg.norm(A, axis=1, keepdims=True)),
            (K.to_dense(tf.SparseTensor([[1]], [2.0], [3])), [0, 2, 0]),
            (K.permute_dimensions(image, (0, 3, 1, 2)), IMAGE.transpose(0, 3, 1, 2)),
            (K.temporal_padding(a[None], (1, 2)), padded(A[None], (1, 2))),
            (K.spatial_2d_padding(image, ((1, 0), (0, 2))), padded(IMAGE, (1, 0), (0, 2))),
            (K.spatial_3d_padding(volume), padded(VOLUME, (1, 1), (1, 1), (1, 1))),
            (K.resize_images(image, 2, 3, "channels_last"), IMAGE.repeat(2, 1).repeat(3, 2)),
            (K.resize_volumes(volume, 2, 1, 3, "channels_last"), VOLUME.repeat(2, 1).repeat(3, 3)),
            (K.pool3d(volume, (2, 2, 2), (2, 2, 2), pool_mode="avg"), BLOCKS.mean((2, 4, 6))),
            (K.depthwise_conv2d(image, tf.constant(A[0].reshape(1, 1, 3, 1))), IMAGE * A[0]),
        ]
    )


def test_backend_variables_and_phases():
    variable = K.variable([1, 2])
    assert (K.dtype(variable), K.int_shape(variable)) == ("float32", (2,))
    for update, wanted in (K.update_add, [4, 5]), (K.update_sub, [1, 2]), (K.update, [3, 3]):
        K.get_session().run(update(variable, [3.0, 3.0]))
        assert K.get_value(variable).tolist() == wanted
    K.set_value(variable, [5, 6])
    assert K.get_value(variable).tolist() == [5, 6]
    K.batch_set_value([(variable, [7, 8])])
    assert K.get_value(variable).tolist() == [7, 8]
    with K.learning_phase_scope(1):
        assert (K.in_train_phase(1, 2), K.in_test_phase(1, 2)) == (1, 2)
    assert [K.get_uid("a"), K.get_uid("a"), K.get_uid("b")] == [1, 2, 1]
    K.reset_uids()
    assert K.get_uid("a") == 1


def test_backend_random_numbers():
    size = [4000]
    draws = K.random_normal(size, 1, 2, seed=1), K.random_uniform(size, 1, 3, seed=1)
    draws += K.truncated_normal(size, 1, 2, seed=1), K.random_binomial(size, 0.2, seed=1)
    moments = [(draw.mean(), draw.std()) for draw in K.batch_get_value(draws)]
    np.testing.assert_allclose(moments, [(1, 2), (2, 3**-0.5), (1, 1.76), (0.2, 0.4)], rtol=0.12)


def test_3d_layers():
    ones = {"kernel_initializer": "ones", "strides": 2}
    doubled = VOLUME.repeat(2, 1).repeat(2, 2).repeat(2, 3)
    pairs = [
        (L.MaxPooling3D(), BLOCKS.max((2, 4, 6))),
        (L.AveragePooling3D(), BLOCKS.mean((2, 4, 6))),
        (L.GlobalMaxPooling3D(), VOLUME.max(SPACE)),
        (L.GlobalAveragePooling3D(), VOLUME.mean(SPACE)),
        (L.GlobalAveragePooling3D("channels_first"), VOLUME.mean((2, 3, 4))),
        (L.Cropping3D(((1, 0), (1, 2), (0, 0))), VOLUME[:, 1:, 1:2]),
        (L.ZeroPadding3D((1, 0, 2)), padded(VOLUME, (1, 1), (0, 0), (2, 2))),
        (L.UpSampling3D(), doubled),
        (L.Conv3D(1, 2, **ones), BLOCKS.sum((2, 4, 6, 7))[..., None]),
        (L.Conv3DTranspose(1, 2, **ones), doubled.sum(-1, keepdims=True)),
    ]
    check([(layer(tf.constant(VOLUME)), wanted) for layer, wanted in pairs])
    for layer, wanted in pairs:
        assert layer.compute_output_shape(VOLUME.shape).as_list() == list(wanted.shape)


def test_spatial_dropout_drops_whole_channels():
    dropped = K.get_value(L.SpatialDropout3D(0.5)(tf.ones([1, 2, 2, 2, 64]), training=True))
    assert set(dropped.sum(SPACE)[0]) == {0, 16}


def test_schedules():
    cosine = tf.keras.experimental
    cases = [
        (schedules.InverseTimeDecay(1.0, 4, 0.5), 1 / 1.75),
        (schedules.InverseTimeDecay(1.0, 4, 0.5, staircase=True), 1 / 1.5),
        (schedules.PiecewiseConstantDecay([2, 6], [3.0, 2.0, 1.0]), 2),
        (schedules.PolynomialDecay(1.0, 12, 0.2, power=2.0), 0.4),
        (schedules.PolynomialDecay(1.0, 4, 0.2, cycle=True), 0.4),
        (cosine.CosineDecay(2.0, 12, alpha=0.2), 1.2),
        (cosine.CosineDecayRestarts(1.0, 3, m_mul=0.5), 0.25),
    ]
    copies = [(schedules.deserialize(schedules.serialize(schedule)), rate) for schedule, rate in cases[:5]]
    check([(schedule(tf.constant(6)), rate) for schedule, rate in cases + copies])


def test_callbacks_see_each_batch_until_the_loss_is_nan():
    model = tf.keras.Sequential([L.Dense(1, use_bias=False, kernel_initializer="ones", input_dim=1)])
    model.compile(tf.keras.optimizers.SGD(0.25), "mse")
    losses = []
    record = tf.keras.callbacks.LambdaCallback(on_batch_end=lambda _, logs: losses.append(logs["loss"]))
    callbacks = [record, tf.keras.callbacks.TerminateOnNaN()]
    x = np.array([1, 1, np.nan, 1])
    history = model.fit(x, np.zeros(4), batch_size=1, epochs=3, verbose=0, shuffle=False, callbacks=callbacks)
    assert losses == pytest.approx([1, 0.25, np.nan], nan_ok=True)
    assert history.epoch == [0]
