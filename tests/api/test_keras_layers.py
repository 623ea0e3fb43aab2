import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.util import deprecation

from stillflow.api.platform import logs

keras = tf.keras


def test_weights_are_set_and_read_in_the_keras_session():
    layer = keras.layers.Dense(1, weights=[np.array([[2.0], [3.0]]), np.array([1.0])])
    outputs = layer(tf.ones([1, 2]))
    assert keras.backend.get_session().run(outputs).tolist() == [[6]]
    assert (layer.count_params(), layer.output, layer.input_shape) == (3, outputs, (1, 2))
    with pytest.raises(ValueError, match="not compatible with provided weight shape"):
        layer.set_weights([np.zeros([2, 1]), np.zeros([2])])
    assert [each.tolist() for each in layer.get_weights()] == [[[2], [3]], [1]]


def test_dropout_follows_the_learning_phase():
    ones, layer = tf.ones([100]), keras.layers.Dropout(0.5)
    fed, phase = layer(ones), keras.backend.learning_phase()
    keras.backend.set_learning_phase(1)
    with tf.Session() as session:
        assert set(session.run(fed)) == set(session.run(layer(ones, training=False))) == {1}
        assert set(session.run(fed, {phase: True})) == set(session.run(layer(ones))) == {0, 2}


def test_a_custom_object_is_found_by_name(monkeypatch):
    monkeypatch.setitem(keras.utils.get_custom_objects(), "halved", lambda x: x / 2)
    assert keras.activations.get("halved")(4) == 2


@pytest.mark.parametrize(("version", "stddev", "maxval"), [("1.10", 1, 1), ("1.11", 0.05, 0.05)])
def test_random_initializers_follow_the_release(release, version, stddev, maxval):
    release(version)
    assert keras.initializers.get("normal").stddev == keras.initializers.TruncatedNormal().stddev == stddev
    assert keras.initializers.RandomUniform().maxval == maxval


@pytest.mark.parametrize(("version", "variance"), [("1.3", 1), ("1.4", 2)])
@pytest.mark.parametrize("by_slim", [False, True])
def test_batch_norm_is_fused_from_1_4(release, version, variance, by_slim):
    release(version)
    images = tf.reshape([-1.0, 1.0], [2, 1, 1, 1])
    if by_slim:
        tf.contrib.layers.batch_norm(images, decay=0.0)
    else:
        tf.layers.batch_normalization(images, momentum=0.0, training=True)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        session.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
        assert session.run(tf.global_variables()[-1]) == [variance]


def test_deprecated_things_work_and_warn_once(monkeypatch):
    warnings = []
    monkeypatch.setattr(logs, "warning", lambda text, subject, *rest: warnings.append(subject.split(")")[1]))

    @tf.contrib.framework.deprecated("2017-01-01", "Use add.")
    @tf.contrib.framework.deprecated_args(None, "Drop it.", ("b", 0))
    @tf.contrib.framework.deprecated_arg_values(None, "Use 1.", a=9)
    def plus(a, b=0):
        return a + b

    with deprecation.silence():
        assert plus(9, 1) == 10
    assert [plus(1), plus(1, 0), plus(1, 2), plus(9, 3)] == [1, 1, 3, 12]
    assert warnings == ["", " with b", " with a=9"]
