import numpy as np
import pytest
import tensorflow as tf


class ScaledBy2D(tf.layers.Layer):
    def build(self, input_shape):
        self.gain = self.add_variable(
            "gain", input_shape[1:], initializer=tf.ones_initializer(), regularizer=tf.reduce_sum
        )
        self.calls = self.add_weight("calls", [], tf.int32, tf.zeros_initializer(), trainable=False)

    def call(self, inputs, factor=1):
        self.add_update(tf.assign_add(self.calls, 1))
        return inputs * self.gain * factor


def names(variables):
    return [variable.op.name for variable in variables]


def evaluate(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


def test_a_layer_builds_once_in_the_scope_of_its_first_call():
    layer = ScaledBy2D()
    with pytest.raises(ValueError, match="has not been used yet"):
        _ = layer.scope_name
    with tf.variable_scope("first"):
        layer(np.ones([1, 3]))
    with tf.variable_scope("second"):
        tripled = layer.apply(tf.ones([2, 3], tf.float64), factor=3)
    assert (layer.name, layer.scope_name, layer.dtype) == ("scaled_by2d_1", "first/scaled_by2d", "float64")
    assert (
        names(layer.variables) == names(tf.global_variables()) == ["first/scaled_by2d/gain", "first/scaled_by2d/calls"]
    )
    assert layer.trainable_variables == tf.trainable_variables() == [layer.gain]
    assert layer.non_trainable_variables == [layer.calls]
    assert layer.updates == tf.get_collection(tf.GraphKeys.UPDATE_OPS) and len(layer.updates) == 2
    assert evaluate(tripled).tolist() == [[3, 3, 3]] * 2


def test_layers_of_one_name_take_the_next_free_scope_unless_they_reuse():
    layers = [ScaledBy2D(name="a"), ScaledBy2D(name="a"), ScaledBy2D(name="a", _reuse=True), ScaledBy2D(_scope="b")]
    for layer in layers:
        layer(tf.ones([1, 3]))
    assert names(layer.gain for layer in layers) == ["a/gain", "a_1/gain", "a/gain", "b/gain"]
    assert evaluate(tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)) == [3, 3, 3]


def test_activity_is_regularized_per_example():
    layer = ScaledBy2D(activity_regularizer=tf.reduce_sum)
    layer(tf.fill([4, 3], 2.0), scope="chosen")
    assert layer.scope_name == "chosen"
    assert sorted(evaluate(layer.losses)) == [3, 6]


def test_a_frozen_layer_trains_nothing():
    layer = ScaledBy2D(trainable=False)
    layer(tf.ones([1, 3]))
    assert layer.trainable_variables == tf.trainable_variables() == []
    assert layer.variables == [layer.gain, layer.calls]


def test_an_unknown_argument_is_refused():
    with pytest.raises(TypeError, match="Keyword argument not understood.*colour"):
        ScaledBy2D(colour=1)
