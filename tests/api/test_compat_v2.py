"""`tf.compat.v2`, the switches of TensorFlow 2, and what TensorFlow Probability asks of internals."""

import numpy as np
import pytest
import tensorflow as tf
import tensorflow.compat.v2 as v2
from tensorflow.python.client import session as session_module
from tensorflow.python.keras.utils import generic_utils, tf_utils
from tensorflow.python.ops.linalg import linear_operator_addition, linear_operator_util
from tensorflow.python.util import tf_inspect

X = [[1.0, 2.0], [4.0, 3.0]]
IMAGE = np.arange(4, dtype=np.float32).reshape(1, 2, 2, 1)


def run(fetches):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(fetches)


def sparse():
    return tf.SparseTensor([[0, 1], [1, 1]], [2.0, 3.0], [2, 2])


def parts():
    return [tf.constant([0.0, 1.0]), tf.constant([2.0, 3.0])]


@pytest.mark.parametrize(
    ("build", "wanted"),
    [
        (lambda: v2.reduce_sum(X, 1, True), [[3], [7]]),
        (lambda: v2.argmax(X, 1, tf.int32), [1, 0]),
        (lambda: v2.where([True, False], X, 0.0), [[1, 0], [4, 0]]),
        (lambda: v2.gather(X, [1], None, 1), [[2], [3]]),
        (lambda: v2.boolean_mask(X, [False, True], 1), [[2], [3]]),
        (lambda: v2.pad([1], [[1, 0]], "CONSTANT", 7), [7, 1]),
        (lambda: v2.transpose([[1j]], None, True), [[-1j]]),
        (lambda: v2.zeros_like(input=[1, 2]), [0, 0]),
        (lambda: v2.batch_to_space([[[1]], [[2]]], [2], [[0, 0]]), [[[1], [2]]]),
        (lambda: v2.math.in_top_k([1, 1], X, 1), [True, False]),
        (lambda: v2.math.confusion_matrix([0], [1], 2, [5]), [[0, 5], [0, 0]]),
        (lambda: v2.random.poisson([2], 0.0), [0, 0]),
        (lambda: v2.nn.dropout(tf.ones([9]), 1e-9), [1] * 9),
        (lambda: v2.nn.moments(tf.constant(X), [1], None, True)[0], [[1.5], [3.5]]),
        (lambda: v2.nn.conv2d(IMAGE, IMAGE.reshape(2, 2, 1, 1), 1, "VALID", "NHWC"), [[[[14]]]]),
        (lambda: v2.nn.convolution(IMAGE, IMAGE.reshape(2, 2, 1, 1)), [[[[14]]]]),
        (lambda: v2.nn.pool(IMAGE, [2, 2], "MAX", [1, 1]), [[[[3]]]]),
        (lambda: v2.nn.embedding_lookup(parts(), [1, 2]), [1, 2]),
        (lambda: v2.nn.softmax_cross_entropy_with_logits([[0.0, 1.0]], [[0.0, 0.0]]), [np.log(2)]),
        (lambda: v2.image.resize(IMAGE, [1, 4]), [[[[1], [1.25], [1.75], [2]]]]),
        (lambda: v2.image.resize_with_pad(IMAGE, 1, 3), [[[[0], [1.5], [0]]]]),
        (lambda: v2.sparse.reduce_sum(sparse(), 0, None, True).values, [5]),
        (lambda: v2.strings.length("é", "UTF8_CHAR"), 1),
        (lambda: v2.cond(tf.constant(True), lambda: [tf.constant(1)], lambda: [tf.constant(2)]), [1]),
        (lambda: v2.while_loop(lambda i: i < 9, lambda i: [i + 1], [0], None, 10, True, False, 3), [3]),
        (lambda: v2.losses.mse([0.0], [3.0]), 9),
    ],
)
def test_signatures_and_defaults(build, wanted):
    found = run(build())
    assert np.shape(found) == np.shape(wanted)
    np.testing.assert_allclose(found, wanted, rtol=1e-6)


def test_signatures_can_be_compared():
    theirs = tf_inspect.getfullargspec(lambda input_tensor, axis=None, keepdims=False, name=None: None)
    assert tf_inspect.getfullargspec(v2.reduce_sum) == theirs
    assert tf_inspect.getfullargspec(v2.cast) == tf_inspect.getfullargspec(lambda x, dtype, name=None: None)
    with pytest.raises(TypeError):
        v2.reduce_sum(X, keep_dims=True)


def test_variables_and_layers():
    variable = v2.Variable(1.0, False, True, None, "v")
    assert (variable.op.type, variable.name, variable.trainable) == ("VarHandleOp", "v:0", False)
    assert isinstance(tf.Variable(1.0), v2.Variable) and not isinstance(tf.constant(1.0), v2.Variable)
    assert v2.random_normal_initializer().stddev == 0.05
    config = v2.keras.layers.GRU(2).get_config()
    assert (config["recurrent_activation"], config["reset_after"]) == ("sigmoid", True)
    assert not tf.keras.layers.GRU(2).get_config()["reset_after"]


def test_summaries(tmp_path):
    writer = v2.summary.create_file_writer(str(tmp_path))
    with writer.as_default():
        written = [v2.summary.scalar("loss", 2, step=7), v2.summary.text("note", "fine", step=7)]
    with tf.Session() as session:
        for step in (writer.init(), *written, writer.flush()):
            session.run(step)
    events = list(tf.train.summary_iterator(str(next(tmp_path.iterdir()))))[1:]
    values = [event.summary.value[0] for event in events]
    assert [(value.tag, value.metadata.plugin_data.plugin_name, tf.make_ndarray(value.tensor)) for value in values] == [
        ("loss", "scalars", 2),
        ("note", "text", b"fine"),
    ]


def test_switches():
    tf.enable_v2_tensorshape(), tf.enable_control_flow_v2()
    try:
        shape = tf.TensorShape([None, 2])
        assert shape[0] is None and type(shape[1]) is int and str(shape) == "(None, 2)" and shape.dims[1].value == 2
        assert tf.control_flow_v2_enabled()
        assert tf.cond(tf.constant(True), lambda: (1, None), lambda: (2, None))[1] is None
    finally:
        tf.disable_v2_tensorshape(), tf.disable_control_flow_v2()
    assert shape[1].value == 2


def test_a_librarys_class_can_be_fetched_and_fed():
    class Boxed:
        tensor = tf.constant(1.0)

    session_module.register_session_run_conversion_functions(
        Boxed,
        lambda box: ([box.tensor], lambda values: {"boxed": values[0]}),
        lambda box, value: [(box.tensor, value)],
        lambda box: [box.tensor],
    )
    box = Boxed()
    with tf.Session() as session:
        assert session.run(box, {box: 3.0}) == {"boxed": 3}


def test_a_model_whose_output_stands_for_a_tensor():
    class Guess:
        def __init__(self, mean):
            self.mean, self.shape, self.dtype = mean, mean.shape, mean.dtype

    class WithPrior(tf.keras.layers.Layer):
        def build(self, shape):
            self.prior, self.square = (
                self.add_weight("prior", [], initializer="ones"),
                tf.keras.layers.Lambda(tf.square),
            )

        def call(self, x):
            self.add_loss(self.square(self.prior * 3))
            return Guess(x * 2)

    tf.register_tensor_conversion_function(Guess, lambda guess, **_: guess.mean)
    tf_utils.register_symbolic_tensor_type(Guess)
    model = tf.keras.Sequential([WithPrior(input_shape=[1])])
    model.compile("sgd", lambda y, guess: guess.mean - y)
    assert model.predict(np.ones([1, 1])).tolist() == [[2]]
    assert model.evaluate(np.ones([1, 1]), np.ones([1, 1]), verbose=0) == 1 + 9


def test_libraries_can_store_functions():
    shift = 3
    assert generic_utils.func_load(generic_utils.func_dump(lambda x, scale=2: x * scale + shift))(1) == 5
    assert tf.keras.utils.deserialize_keras_object("go", custom_objects={"go": run}) is run


def test_linear_operators_read_their_variables_at_each_use():
    diagonal = v2.Variable([1.0, 2.0])
    operator = tf.linalg.LinearOperatorDiag(diagonal)
    with tf.GradientTape() as tape:
        (total,) = linear_operator_addition.add_operators([operator, tf.linalg.LinearOperatorLowerTriangular(X)])
        solved = linear_operator_util.matrix_triangular_solve_with_broadcast(total.to_dense(), [[[2.0], [9.0]]])
    assert operator.trainable_variables == (diagonal,)
    np.testing.assert_allclose(run(solved), [[[1], [1]]])
    np.testing.assert_allclose(run(tape.gradient(solved, diagonal)), [-0.1, -0.2], rtol=1e-6)
