"""The internals that the packages Keras, TFLearn and TensorBoard use. Expected values are TensorFlow 1.15's."""

import types

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib.tensorboard.plugins import projector
from tensorflow.python import pywrap_tensorflow
from tensorflow.python.framework import ops
from tensorflow.python.keras.utils import tf_utils

K = tf.keras.backend


def test_kinds_of_tensor():
    variable = tf.Variable(1.0)
    values = [tf.constant(1), variable, tf.SparseTensor([[0]], [1], [1]), 1]
    assert [isinstance(each, ops._TensorLike) for each in values] == [True, False, True, False]
    assert [ops.is_dense_tensor_like(each) for each in values] == [True, True, False, False]
    assert [ops._as_graph_element(each) for each in values] == [None, variable.op.outputs[0], None, None]


def test_modules_by_the_paths_that_libraries_use():
    from tensorflow.python.ops.rnn import rnn_cell_impl

    assert rnn_cell_impl.RNNCell is tf.nn.rnn_cell.RNNCell
    assert tf.python.control_flow_ops.cond is tf.cond


def test_an_unknown_size_is_none_to_keras_1():
    unknown, known = tf.TensorShape([None, 3])
    assert (unknown.__int__(), int(known)) == (None, 3)
    with pytest.raises(TypeError):
        int(unknown)


def test_numpy_holds_tensors_as_objects():
    x = tf.placeholder(tf.float32, [None, 3])
    assert np.shape([x, x]) == (2,) and np.array([[x], [x]])[1, 0] is x
    assert tf.Session().run(np.prod([tf.shape(x)[0], 3]), {x: np.ones((2, 3))}) == 6
    with pytest.raises(NotImplementedError, match="symbolic Tensor"):
        np.asarray(x, np.float32)


def test_a_stand_in_for_an_op_learns_the_device():
    probe = types.SimpleNamespace(device=None, _set_device=lambda device: setattr(probe, "device", device))
    with tf.device("/job:worker/cpu:0"), tf.device("/gpu:1"):
        tf.get_default_graph()._apply_device_functions(probe)
    assert (probe.device.job, probe.device.device_type, probe.device.device_index) == ("worker", "GPU", 1)


def test_what_depends_on_the_learning_phase():
    x = tf.ones(2)
    chosen, plain = K.in_train_phase(lambda: tf.zeros(2), lambda: tf.ones(2)) + x, x + x
    found = tf_utils.get_reachable_from_inputs([K.learning_phase(), 1], targets=[chosen])
    assert chosen in found and plain not in found


def test_weights_can_be_left_for_the_program_to_initialize():
    ready = tf.is_variable_initialized(K.variable(1.0))
    K.manual_variable_initialization(True)
    try:
        assert not K.get_session().run(ready)
    finally:
        K.manual_variable_initialization(False)
    assert K.get_session().run(ready)


def test_a_function_takes_a_dummy_of_another_rank():
    target = K.placeholder(ndim=3)
    assert K.function([target], [target * 2])([np.ones(2)])[0].tolist() == [2, 2]


def test_assign_takes_a_slice_of_a_variable():
    table = K.variable(np.zeros(3))
    K.get_session().run(tf.assign(table[1:], [1.0, 2.0]))
    assert K.get_value(table).tolist() == [0, 1, 2]


def test_the_projector_is_configured_beside_the_events(tmp_path):
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name="words:0").sprite.single_image_dim.append(28)
    with tf.summary.FileWriter(str(tmp_path)) as writer:
        projector.visualize_embeddings(writer, config)
    written = " ".join((tmp_path / "projector_config.pbtxt").read_text().split())
    assert written == 'embeddings { tensor_name: "words:0" sprite { single_image_dim: 28 } }'


def test_a_record_reader_follows_a_growing_file(tmp_path):
    path = tmp_path / "records"
    with tf.python_io.TFRecordWriter(str(path)) as writer:
        writer.write(b"first")
        writer.write(b"second")
    whole = path.read_bytes()
    path.write_bytes(whole[:-3])
    with tf.errors.raise_exception_on_not_ok_status() as status:
        reader = pywrap_tensorflow.PyRecordReader_New(bytes(path), 0, b"", status)
    reader.GetNext()
    assert reader.record() == b"first"
    with pytest.raises(tf.errors.DataLossError):
        reader.GetNext()
    path.write_bytes(whole)
    reader.GetNext()
    assert (reader.record(), reader.offset()) == (b"second", len(whole))
    with pytest.raises(tf.errors.OutOfRangeError):
        reader.GetNext()
