"""The `assert*` methods that `tf.test.TestCase` adds to absl's."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
from absl.testing import absltest
from google.protobuf import text_format

from stillflow.formats import graphs, messages
from stillflow.graph import nest
from stillflow.graph.devices import canonical_name
from stillflow.graph.errors import OpError
from stillflow.graph.operand import Operand


class Comparisons(absltest.TestCase):
    """Wherever these take an array, they also take a tensor and evaluate it."""

    evaluate: Callable[[Any], Any]

    def _array(self, value: Any) -> np.ndarray:
        if isinstance(value, Operand):
            value = self.evaluate(value)
        elif isinstance(value, list | tuple) and any(isinstance(item, Operand) for item in nest.flatten(value)):
            value = [self._array(item) for item in value]
        try:
            array = np.asarray(value)
        except ValueError:  # The rows differ in length.
            array = np.array(value, object)
        if array.dtype.kind == "S":  # NumPy's own strings drop trailing zero bytes.
            return np.array(value, object)
        return array.astype(np.float32) if array.dtype.name == "bfloat16" else array

    _GetNdArray = _array

    def _array_pairs(self, a: Any, b: Any, msg: str | None, path: str = "") -> Iterator[tuple[Any, Any, str]]:
        """The matching arrays of two nested structures, and a note of where they are."""
        note = f"{msg or ''} {f'(at {path})' if path else ''}".strip()
        if _has_keys(a) and _has_keys(b):
            a, b = (each._asdict() if nest.is_named_tuple(each) else each for each in (a, b))
        if isinstance(a, Mapping) or isinstance(b, Mapping):
            if not (isinstance(a, Mapping) and isinstance(b, Mapping)):
                raise ValueError(f"Can't compare dict to non-dict: {a!r} and {b!r}. {note}")
            self.assertCountEqual(a, b, f"mismatched keys. {note}")
            keys: Any = list(a)
        elif _is_nested(a) and _is_nested(b):
            self.assertEqual(len(a), len(b), f"Shape mismatch: the lengths differ. {note}")
            keys = range(len(a))
        else:
            a, b = self._array(a), self._array(b)
            self.assertEqual(a.shape, b.shape, f"Shape mismatch: expected {a.shape}, got {b.shape}. {note}")
            yield a, b, note
            return
        for key in keys:
            yield from self._array_pairs(a[key], b[key], msg, f"{path}[{key!r}]")

    def assertAllClose(self, a: Any, b: Any, rtol: float = 1e-6, atol: float = 1e-6, msg: str | None = None) -> None:
        for left, right, note in self._array_pairs(a, b, msg):
            # NumPy's assertion has the better message, but cannot print tolerances that are arrays.
            if not np.allclose(left, right, rtol, atol, equal_nan=True):
                np.testing.assert_allclose(left, right, np.min(rtol), np.min(atol), err_msg=note)

    def assertAllCloseAccordingToType(
        self,
        a: Any,
        b: Any,
        rtol: float = 1e-6,
        atol: float = 1e-6,
        float_rtol: float = 1e-6,
        float_atol: float = 1e-6,
        half_rtol: float = 1e-3,
        half_atol: float = 1e-3,
        bfloat16_rtol: float = 1e-2,
        bfloat16_atol: float = 1e-2,
        msg: str | None = None,
    ) -> None:
        looser = {
            "float32": (float_rtol, float_atol),
            "complex64": (float_rtol, float_atol),
            "float16": (half_rtol, half_atol),
            "bfloat16": (bfloat16_rtol, bfloat16_atol),
        }
        types = [each.dtype if hasattr(each, "dtype") else self._array(each).dtype for each in (a, b)]
        limits = [(rtol, atol), *(looser.get(dtype.name.removesuffix("_ref"), (0, 0)) for dtype in types)]
        self.assertAllClose(a, b, *np.max(limits, axis=0), msg=msg)  # type: ignore[misc]

    def assertAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        for left, right, note in self._array_pairs(a, b, msg):
            np.testing.assert_array_equal(left, right, err_msg=note)

    def assertNotAllClose(self, a: Any, b: Any, **kwargs: Any) -> None:
        with self.assertRaises(AssertionError, msg="The two values are close at all elements"):
            self.assertAllClose(a, b, **kwargs)

    def assertNotAllEqual(self, a: Any, b: Any, msg: str | None = None) -> None:
        with self.assertRaises(AssertionError, msg=f"The two values are equal at all elements. {msg or ''}"):
            self.assertAllEqual(a, b)

    def assertNear(self, f1: float, f2: float, err: float, msg: str | None = None) -> None:
        self.assertTrue(f1 == f2 or abs(f1 - f2) <= err, f"{f1} != {f2} +/- {err} {msg or ''}")

    def assertArrayNear(self, farray1: Any, farray2: Any, err: float, msg: str | None = None) -> None:
        self.assertEqual(len(farray1), len(farray2), msg)
        for f1, f2 in zip(self._array(farray1), self._array(farray2)):
            self.assertNear(f1.item(), f2.item(), err, msg)

    def assertNDArrayNear(self, ndarray1: Any, ndarray2: Any, err: float, msg: str | None = None) -> None:
        self.assertLess(float(np.linalg.norm(self._array(ndarray1) - self._array(ndarray2))), err, msg)

    def assertAllGreater(self, a: Any, comparison_target: Any) -> None:
        self.assertGreater(self._array(a).min(), comparison_target)

    def assertAllGreaterEqual(self, a: Any, comparison_target: Any) -> None:
        self.assertGreaterEqual(self._array(a).min(), comparison_target)

    def assertAllLess(self, a: Any, comparison_target: Any) -> None:
        self.assertLess(self._array(a).max(), comparison_target)

    def assertAllLessEqual(self, a: Any, comparison_target: Any) -> None:
        self.assertLessEqual(self._array(a).max(), comparison_target)

    def assertAllInRange(
        self,
        target: Any,
        lower_bound: float,
        upper_bound: float,
        open_lower_bound: bool = False,
        open_upper_bound: bool = False,
    ) -> None:
        values = self._array(target)
        above = values > lower_bound if open_lower_bound else values >= lower_bound
        below = values < upper_bound if open_upper_bound else values <= upper_bound
        if (outside := values[~(above & below)]).size:
            self.fail(f"{outside.size} element(s) are outside the range {lower_bound} to {upper_bound}: {outside}")

    def assertAllInSet(self, target: Any, expected_set: Any) -> None:
        if others := np.setdiff1d(self._array(target), list(expected_set)).tolist():
            self.fail(f"{len(others)} unique element(s) are not in the set {expected_set}: {others}")

    def assertDTypeEqual(self, target: Any, expected_dtype: Any) -> None:
        value = self.evaluate(target) if isinstance(target, Operand) else target
        self.assertEqual(np.asarray(value).dtype, getattr(expected_dtype, "numpy", expected_dtype))

    def assertShapeEqual(self, np_array: np.ndarray, tf_tensor: Any, msg: str | None = None) -> None:
        if not (isinstance(np_array, np.ndarray | np.generic) and hasattr(tf_tensor, "get_shape")):
            raise TypeError("np_array must be a NumPy array, and tf_tensor a Tensor")
        self.assertEqual(list(np_array.shape), tf_tensor.get_shape().as_list(), msg)

    def assertDeviceEqual(self, device1: Any, device2: Any, msg: str | None = None) -> None:
        self.assertEqual(canonical_name(device1), canonical_name(device2), msg)

    def assertProtoEquals(self, expected_message_maybe_ascii: Any, message: Any, msg: str | None = None) -> None:
        expected = expected_message_maybe_ascii
        if isinstance(expected, str):
            expected = text_format.Merge(expected, type(message)())
        self.assertIsInstance(expected, type(message), msg)
        self.assertMultiLineEqual(text_format.MessageToString(expected), text_format.MessageToString(message), msg)

    def assertProtoEqualsVersion(
        self, expected: str, actual: Any, producer: int | None = None, min_consumer: int = 0, msg: str | None = None
    ) -> None:
        producer = graphs.producer() if producer is None else producer
        versions = f"versions {{ producer: {producer} min_consumer: {min_consumer} }}\n"
        self.assertProtoEquals(versions + expected, messages.adopt(messages.GraphDef, actual), msg)

    @contextmanager
    def assertRaisesWithPredicateMatch(  # type: ignore[override]
        self, exception_type: Any, expected_err_re_or_predicate: Any
    ) -> Iterator[None]:
        expected = expected_err_re_or_predicate
        with super().assertRaises(exception_type) as caught:  # A test may define its own through this one.
            yield
        error = caught.exception
        if not (expected(error) if callable(expected) else re.search(expected, str(error))):
            self.fail(f"Exception of type {type(error).__name__} does not match {expected!r}: {error}")

    def assertRaisesOpError(self, expected_err_re_or_predicate: Any) -> AbstractContextManager[None]:
        return self.assertRaisesWithPredicateMatch(OpError, expected_err_re_or_predicate)

    def assertDictContainsSubset(self, subset: Any, dictionary: Any, msg: Any = None) -> None:
        self.assertEqual(dict(subset), {key: dictionary[key] for key in subset if key in dictionary}, msg)

    def assertAlmostEqual(self, first: Any, second: Any, *args: Any, **kwargs: Any) -> None:
        """NumPy 2 would subtract in float32, where NumPy 1 took a Python float at its own precision."""
        first, second = (float(each) if isinstance(each, np.floating) else each for each in (first, second))
        super().assertAlmostEqual(first, second, *args, **kwargs)

    # The names that Python 3 or 3.12 removed.
    assertEquals = failUnlessEqual = absltest.TestCase.assertEqual
    assertNotEquals = failIfEqual = absltest.TestCase.assertNotEqual
    assertAlmostEquals = failUnlessAlmostEqual = assertAlmostEqual
    assertNotAlmostEquals = failIfAlmostEqual = absltest.TestCase.assertNotAlmostEqual
    assert_ = failUnless = absltest.TestCase.assertTrue
    failIf = absltest.TestCase.assertFalse
    failUnlessRaises = absltest.TestCase.assertRaises
    assertRaisesRegexp = absltest.TestCase.assertRaisesRegex
    assertRegexpMatches = absltest.TestCase.assertRegex
    assertNotRegexpMatches = absltest.TestCase.assertNotRegex
    assertItemsEqual = absltest.TestCase.assertCountEqual


def _has_keys(value: Any) -> bool:
    return isinstance(value, Mapping) or nest.is_named_tuple(value)


def _is_nested(value: Any) -> bool:
    """Whether a list must be compared item by item, since it may not make one array."""
    return isinstance(value, list | tuple) and any(
        nest.is_sequence(item) or isinstance(item, Operand | np.ndarray) for item in value
    )
