import unittest

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import test_util
from tensorflow.python.ops import gradient_checker_v2


def test_decorators_run_the_graph_half_and_skip_the_rest():
    ran = []

    class Cases(test_util.TensorFlowTestCase):
        @test_util.run_in_graph_and_eager_modes
        def test_both(self):
            ran.append(tf.constant("both").eval())

        @test_util.run_deprecated_v1
        @test_util.run_v1_only("a reason")
        @test_util.disable_xla("a reason")
        @test_util.skip_if(lambda: False)
        def test_old(self):
            ran.append(b"old")

        @test_util.build_as_function_and_v1_graph
        def test_own_graph(self):
            ran.append(tf.get_default_graph().seed)

        @test_util.run_v2_only
        def test_new(self):
            ran.append(b"new")

        @test_util.skip_if(True)
        def test_unwanted(self):
            ran.append(b"unwanted")

    @test_util.run_all_in_graph_and_eager_modes
    class Whole(tf.test.TestCase):
        def test_one(self):
            with test_util.force_cpu():
                ran.append(tf.constant(1).device if tf.get_default_session() else None)

    result = unittest.TestResult()
    for cases in (Cases, Whole):
        unittest.defaultTestLoader.loadTestsFromTestCase(cases).run(result)
    assert result.wasSuccessful() and ran == [b"both", b"old", None, "/device:CPU:0"]


def test_combinations_are_named_by_their_values():
    found = test_util.generate_combinations_with_testcase_name(size=[1, 2], a_mode="x y")
    assert [each["testcase_name"] for each in found] == ["_test_amode_xy_size_1", "_test_amode_xy_size_2"]
    assert found[1]["size"] == 2


def test_layouts_of_shapes_and_tensors():
    assert test_util.NHWCToNCHW([1, 2, 3, 4]) == [1, 4, 2, 3] and test_util.NCHWToNHWC([1, 4, 2, 3]) == [1, 2, 3, 4]
    assert test_util.NHWCToNCHW_VECT_C([1, 5, 3, 8]) == [1, 2, 5, 3, 4]
    image = np.arange(48).reshape(1, 2, 3, 8)
    lanes = test_util.NHWCToNCHW_VECT_C(tf.constant(image))
    packed, restored = tf.Session().run([lanes, test_util.NCHW_VECT_CToNHWC(lanes)])
    assert packed[0, 1, 0, 2].tolist() == image[0, 0, 2, 4:].tolist() and (restored == image).all()


def test_graphs_are_compared_whatever_their_order():
    def graph_def(*pairs):
        with tf.Graph().as_default() as graph:
            for name, value in pairs:
                tf.constant(value, name=name)
        return graph.as_graph_def()

    expected = graph_def(("a", 1), ("b", 2))
    tf.test.assert_equal_graph_def(graph_def(("b", 2), ("a", 1)), expected)
    for pairs, phrase in [
        ([("a", 1)], "expected node 'b'"),
        ([("c", 1)], "unexpected node 'c'"),
        ([("a", 3)], "differs"),
    ]:
        with pytest.raises(AssertionError, match=phrase):
            tf.test.assert_equal_graph_def(graph_def(*pairs), expected)
    assert test_util.get_node_def_from_graph("b", expected).attr["value"].tensor.int_val == [2]


def test_stubs_are_taken_back():
    class Holder:
        shared = 1

    first, second = Holder(), Holder()
    with tf.test.StubOutForTesting() as stubs:
        stubs.SmartSet(first, "shared", 2)
        stubs.Set(first, "shared", 3)
        assert (first.shared, second.shared) == (3, 2)
    assert (first.shared, second.shared) == (1, 1)


def test_the_jacobians_of_a_function():
    with tf.Session():
        symbolic, numeric = gradient_checker_v2.compute_gradient(lambda a, b: a * b[0], [np.ones(2), np.float64([3])])
        x = tf.constant([1.0, 2.0], tf.float64)
        assert tf.test.compute_gradient_error(x, [2], tf.reduce_sum(x * x) + 1, [1]) < 1e-9
    assert [each.tolist() for each in symbolic] == [[[3, 0], [0, 3]], [[1, 1]]]
    assert gradient_checker_v2.max_error(symbolic, numeric) < 1e-9


def test_paths_and_configs(monkeypatch):
    monkeypatch.setenv("TEST_SRCDIR", "root")
    assert tf.test.test_src_dir_path("a/b") == "root/org_tensorflow/tensorflow/a/b"
    options = tf.test.benchmark_config().graph_options.rewrite_options
    assert options.dependency_optimization == options.OFF
