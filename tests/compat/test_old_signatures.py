import functools
import inspect
import pickle

import numpy as np
import pytest
import tensorflow as tf

from stillflow.compat import old_signatures

SIGNATURES = dict(old_signatures.entries())


@pytest.fixture
def old(release, monkeypatch):
    """Looks a name up as a 0.12 program does, whatever earlier tests have left in the modules."""

    def look_up(name):
        *home, last = name.split(".")
        module = functools.reduce(getattr, home, tf)
        monkeypatch.delitem(vars(module), last, raising=False)
        return getattr(module, last)

    release("0.12")
    return look_up


def calls():
    """For each function, a value for every parameter that it had. A name or scope is always "mine"."""
    x, ids = tf.constant([[1.0, 2.0], [4.0, 8.0]]), tf.constant([1, 0])
    image, volume = tf.reshape(x, [1, 2, 2, 1]), tf.reshape(x, [1, 1, 2, 2, 1])
    flat, deep = [1] * 4, [1] * 5
    kernel, cube = 2 * tf.ones(flat), 2 * tf.ones(deep)
    sparse = tf.SparseTensor([[0, 0], [1, 1]], [1.0, 2.0], [2, 2])
    bounds = tf.constant(0.0), tf.constant(255.0)
    return {
        "arg_max": ([x, 1, "mine"], [1, 1]),
        "concat": ([0, [ids, ids], "mine"], [1, 0, 1, 0]),
        "cond": ([tf.constant(True), lambda: ids, lambda: -ids, "mine"], [1, 0]),
        "convert_to_tensor": ([[1], None, "mine", False, tf.float64], [1.0]),
        "count_nonzero": ([ids, 0, True, tf.int32, "mine"], [1]),
        "decode_raw": ([b"\0\1", tf.int16, False, "mine"], [1]),
        "fake_quant_with_min_max_args": ([x + 0.2, 0, 255, "mine"], [[1, 2], [4, 8]]),
        "fake_quant_with_min_max_vars": ([x + 0.2, *bounds, "mine"], [[1, 2], [4, 8]]),
        "reduce_sum": ([x, 0, True, "mine"], [[5, 10]]),
        "reverse": ([x, [True, False], "mine"], [[4, 8], [1, 2]]),
        "reverse_sequence": ([x, np.int64([2, 1]), 1, 0, "mine"], [[2, 1], [4, 8]]),
        "sparse_reduce_sum": ([sparse, 0, True], [[1, 2]]),
        "contrib.layers.embedding_lookup_unique": ([x, ids, "mine"], [[4, 8], [1, 2]]),
        "contrib.layers.layer_norm": ([x, True, True, None, None, None, None, True, "mine"], [[-1, 1], [-1, 1]]),
        "contrib.losses.absolute_difference": ([x, None, 1.0, "mine", x + 3], 3),
        "image.non_max_suppression": ([[[0.0, 0, 1, 1]] * 2, [1.0, 2.0], 2, 0.5, "mine"], [1]),
        "nn.avg_pool3d": ([volume, [1, 1, 2, 2, 1], deep, "VALID", "mine"], [3.75]),
        "nn.avg_pool3d_grad": ([[1, 1, 2, 2, 1], cube, [1, 1, 2, 2, 1], deep, "VALID", "mine"], [0.5] * 4),
        "nn.conv2d_backprop_input": ([[1, 2, 2, 1], kernel, image, flat, "SAME", True, "NHWC", "mine"], [2, 4, 8, 16]),
        "nn.conv3d": ([volume, cube, deep, "SAME", "mine"], [2, 4, 8, 16]),
        "nn.conv3d_backprop_filter_v2": ([volume, deep, volume, deep, "SAME", "mine"], [85]),
        "nn.conv3d_transpose": ([volume, cube, [1, 1, 2, 2, 1], deep, "SAME", "mine"], [2, 4, 8, 16]),
        "nn.depthwise_conv2d": ([image, kernel, flat, "SAME", "mine"], [2, 4, 8, 16]),
        "nn.l2_normalize": ([[3.0, 4.0], 0, 1e-12, "mine"], [0.6, 0.8]),
        "nn.separable_conv2d": ([image, kernel, kernel, flat, "SAME", "mine"], [4, 8, 16, 32]),
        "nn.sigmoid_cross_entropy_with_logits": ([[0.0], [1.0], "mine"], [np.log(2)]),
        "nn.softmax": ([0 * x, 0, "mine"], [0.5] * 4),
        "nn.sparse_softmax_cross_entropy_with_logits": ([0 * x, ids, "mine"], [np.log(2)] * 2),
    }


@pytest.mark.parametrize("by_keyword", [False, True])
def test_a_call_with_every_old_parameter(old, by_keyword):
    for name, (values, wanted) in calls().items():
        keywords = dict(zip(SIGNATURES[name].replace("|", "").split(), values))
        with tf.variable_scope(name):
            result = old(name)(**keywords) if by_keyword else old(name)(*values)
        assert "/mine" in result.name or name == "sparse_reduce_sum", name
        with tf.Session() as session:
            session.run(tf.global_variables_initializer())
            np.testing.assert_allclose(session.run(result).ravel(), np.ravel(wanted), 1e-5, err_msg=name)


def test_the_parameters_that_moved_still_exist(old):
    for name, parameters in SIGNATURES.items():
        value = old(name)
        function = value.__init__ if inspect.isclass(value) else value
        shown = [each for each in inspect.signature(function).parameters if each != "self"]
        listed = [each.partition("=")[0] for each in parameters.replace("|", "").split()]
        assert shown[: len(listed)] == listed
        moved = {each.rpartition("=")[2] for each in parameters.partition("|")[2].split()}
        known = {*inspect.signature(function.__wrapped__).parameters, "target", "targets", "weight"}
        assert moved <= known, name


def test_a_class_stays_itself_and_follows_the_release(old, release):
    scaffold, op = old("train.Scaffold"), tf.no_op()
    assert scaffold(None, None, None, None, op).local_init_op is op
    release("1.15")
    assert scaffold is tf.train.Scaffold
    assert scaffold(None, None, None, None, op).ready_for_local_init_op is op


def test_an_old_function_is_one_object_that_pickles_and_takes_arg_scopes(old):
    assert pickle.loads(pickle.dumps(old("nn.softmax"))) is old("python.ops.nn_ops.softmax")
    with tf.contrib.slim.arg_scope([old("contrib.slim.layer_norm")], scope="mine"):
        assert old("contrib.layers.layer_norm")(tf.ones([1, 2])).name.startswith("mine/")


def test_an_evaluation_restores_the_variables_that_it_is_given(old, tmp_path):
    with tf.Graph().as_default(), tf.Session() as session:
        tf.Variable(7, name="average").initializer.run()
        path = tf.train.Saver().save(session, str(tmp_path / "model"))
    value = tf.Variable(0)
    assert old("contrib.training.evaluate_once")(path, "", None, None, None, value, None, {"average": value}) == 7


def test_a_program_that_may_be_for_1_x_keeps_the_new_order(old, release):
    release("0.12", ["1.4"])
    assert list(inspect.signature(old("nn.conv3d")).parameters)[4] == "data_format"
