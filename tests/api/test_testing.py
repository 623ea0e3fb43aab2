import collections
import os
import unittest

import numpy as np
import pytest
import tensorflow as tf
from absl.testing import parameterized

from stillflow.backends import gpus
from tests import programs

Pair = collections.namedtuple("Pair", "a b")


@pytest.fixture
def case():
    case = tf.test.TestCase()
    case.setUp()
    yield case
    case.doCleanups()


def test_a_program_runs_its_own_tests(tmp_path):
    source = """
        import os, sys
        import numpy as np
        import tensorflow as tf

        class Squares(tf.test.TestCase):
            def test_passes(self):
                self.assertEqual(np.random.randint(1000), np.random.RandomState(87654321).randint(1000))
                with self.test_session(), self.captureWritesToStream(sys.stderr) as printed:
                    self.assertEquals(tf.Print(tf.square(3), ["seen"]).eval(), 9)
                self.assertIn("seen", printed.contents())
                print(self.get_temp_dir())

            def test_fails(self):
                self.assertAllClose(tf.square(3.0), 10)

        tf.test.main()
    """
    result = programs.run_source(tmp_path, source)
    assert result.returncode == 1
    assert "Ran 3 tests" in result.stderr and "FAILED (failures=1, skipped=1)" in result.stderr
    assert os.path.isabs(result.stdout) and not os.path.exists(result.stdout.strip())


def test_only_the_cached_session_keeps_its_variables(case):
    variable = tf.Variable(2)
    with case.test_session() as first:
        variable.initializer.run()
    with case.cached_session() as second:
        assert second is first and variable.eval() == 2
    assert case.evaluate({"v": variable}) == {"v": 2}
    with case.session(), case.assertRaisesOpError("uninitialized"):
        variable.eval()
    with case.test_session(tf.Graph()) as other:
        assert tf.get_default_graph() is other.graph is not variable.graph
    case.doCleanups()
    assert first._closed and other._closed


@pytest.mark.parametrize(
    ("method", "passing", "failing"),
    [
        ("assertAllClose", ([1, np.nan], [1 + 1e-7, np.nan]), ([1], [1.001])),
        ("assertAllClose", ([[1], [2, 3]], (np.ones(1), [2, 3])), ([1, 1], 1)),
        ("assertAllClose", (Pair(1, [2]), {"a": 1, "b": [2]}), ({"a": 1}, {"a": 1, "b": 2})),
        ("assertAllCloseAccordingToType", (np.float16(1), 1.001), (np.float32(1), 1.001)),
        ("assertAllEqual", ([b"a"], np.array([b"a"], object)), ([b"a"], [b"a\0"])),
        ("assertAllEqual", ([[1, 2]], np.float32([[1, 2]])), ([[1, 2]], [1, 2])),
        ("assertNotAllClose", ([1], [2]), ([1], [1])),
        ("assertNotAllEqual", ([1, 2], [1, 3]), ([1], [1])),
        ("assertNear", (np.inf, np.inf, 0), (1, np.nan, 1)),
        ("assertArrayNear", ([1, 2], [1, 2.1], 0.2), ([1, 2], [1, 2.3], 0.2)),
        ("assertNDArrayNear", ([3, 4], [0, 0], 5.1), ([3, 4], [0, 0], 4.9)),
        ("assertAllGreater", ([1, 2], 0), ([1, 2], 1)),
        ("assertAllGreaterEqual", ([1, 2], 1), ([1, 2], 2)),
        ("assertAllLess", ([1, 2], 3), ([1, 2], 2)),
        ("assertAllLessEqual", ([1, 2], 2), ([1, 2], 1)),
        ("assertAllInRange", ([1, 2], 1, 2), ([1, 2], 1, 2, True)),
        ("assertAllInSet", ([1, 1], {1, 2}), ([1, 3], {1, 2})),
        ("assertDTypeEqual", (np.int32([1]), np.int32), (np.int32([1]), np.int64)),
        ("assertDeviceEqual", ("/cpu:0", "/device:CPU:0"), ("/cpu:0", "/cpu:1")),
        ("assertProtoEquals", ("step: 1", tf.Event(step=1)), (tf.Event(step=2), tf.Event(step=1))),
        ("assertProtoEqualsVersion", ("", tf.Graph().as_graph_def()), ("", tf.GraphDef())),
        ("assertDictContainsSubset", ({1: 2}, {1: 2, 3: 4}), ({1: 2}, {3: 4})),
        ("assertItemsEqual", ([1, 2], [2, 1]), ([1, 1], [1])),
        ("assertRegexpMatches", ("abc", "b"), ("abc", "d")),
    ],
)
def test_comparisons(case, method, passing, failing):
    getattr(case, method)(*passing)
    with pytest.raises(AssertionError):
        getattr(case, method)(*failing)


def test_tensors_are_evaluated_and_errors_matched(case):
    x = tf.constant([1.0, 2.0])
    case.assertAllClose({"x": [x, x * 2]}, {"x": np.array([[1, 2], [2, 4]])})
    case.assertShapeEqual(np.zeros(2), x)
    with pytest.raises(AssertionError, match="does not match"), case.assertRaisesOpError("other words"):
        case.evaluate(tf.Assert(False, ["words"]))
    with pytest.raises(AssertionError, match="not raised"), case.assertRaisesOpError(lambda error: True):
        case.evaluate(x)


def test_a_checked_thread_passes_on_its_failure(case):
    thread = case.checkedThread(int, ["x"])
    thread.start()
    with pytest.raises(AssertionError, match="invalid literal"):
        thread.join()


def test_compute_gradient(case):
    x, z = tf.placeholder(tf.float64, [2]), tf.placeholder(tf.complex128, [])
    with case.session():
        for jacobian in tf.test.compute_gradient(x, [2], x[:1] * x, [2], np.array([3.0, 5.0])):
            np.testing.assert_allclose(jacobian, [[6, 5], [0, 3]], atol=1e-9)
        for jacobian in tf.test.compute_gradient(z, [], z * 1j, []):
            np.testing.assert_allclose(jacobian, [[0, 1], [-1, 0]], atol=1e-9)
        a, b = tf.constant([1.0, 2.0], tf.float64), tf.Variable(np.ones(2))
        y = a + tf.stop_gradient(b)
        error = tf.test.compute_gradient_error([a, b], [[2], [2]], y, [2], init_targets=[b.initializer])
        assert error == pytest.approx(1)


@pytest.mark.skipif(gpus.may_exist(), reason="this machine has NVIDIA's driver")
def test_there_is_no_gpu():
    assert not (tf.test.is_gpu_available() or tf.test.is_built_with_cuda() or tf.test.gpu_device_name())


def test_a_benchmark_runs_an_op_and_reports(capsys):
    counter, session = tf.Variable(0), tf.Session()
    session.run(counter.initializer)
    figures = tf.test.Benchmark().run_op_benchmark(session, counter.assign_add(1), min_iters=3, name="count")
    assert (figures["iters"], session.run(counter)) == (3, 5)
    assert capsys.readouterr().out.startswith("Benchmark [Benchmark.count] iters: 3, wall_time: ")


def test_almost_equal_takes_a_python_float_at_its_own_precision():
    case = tf.test.TestCase()
    case.assertAlmostEqual(2 / 3, np.float32(0.6666666))
    with pytest.raises(AssertionError):
        case.assertAlmostEqual(2 / 3, np.float32(0.666666))


def test_a_test_runs_for_each_combination_that_is_in_graph_mode():
    combinations, seen = tf.python.framework.combinations, []
    modes = combinations.combine(mode=["graph", "eager"], tf_api_version=1)

    class Tests(tf.test.TestCase, parameterized.TestCase):
        @combinations.generate(combinations.times(modes, combinations.combine(n=[1, 2])))
        def test_it(self, n):
            seen.append(self.evaluate(tf.constant(n)))

    result = unittest.TestResult()
    unittest.TestSuite(Tests(name) for name in dir(Tests) if name.startswith("test_it")).run(result)
    assert (seen, len(result.skipped), result.wasSuccessful()) == ([1, 2], 2, True)
