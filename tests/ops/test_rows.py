"""Holds every row of tests/ops/rows against what TensorFlow 1.15 gave, and against finite differences."""

import functools
import json

import numpy as np
import pytest
import tensorflow as tf

from stillflow.graph.shapes import Shape
from tests.gpus import fresh_tensors_checked, with_gpus
from tests.ops import cases
from tests.sessions import fresh_outputs_checked, session_settings

NATIVE_DTYPES = ("float32", "float64", "int32", "int64", "uint8", "bool")
TOLERANCES = {"float16": 1e-2, "float32": 2e-5, "complex64": 2e-5, "float64": 1e-9, "complex128": 1e-9}


def rows():
    """A family that does not import fails by itself."""
    for family in cases.families():
        try:
            keyed = cases.cases_of(family)
        except Exception:
            yield pytest.param(family, None, id=family)
        else:
            yield from (pytest.param(family, key, id=f"{family}/{key}") for key in keyed)


@functools.cache
def recording(family):
    return json.loads((cases.RECORDED / f"{family}.json").read_text(), object_hook=cases.decode)


def assert_same(got, want, tolerance, what):
    assert len(got) == len(want), what
    for index, (ours, theirs) in enumerate(zip(got, want)):
        where = f"{what}[{index}]"
        assert (ours is None) == (theirs is None), f"{where}: {ours} for {theirs}"
        if ours is None:
            continue
        ours = np.array(ours, object) if isinstance(ours, bytes) else np.asarray(ours)
        theirs = np.asarray(theirs)  # JSON holds a float64 scalar as a plain number.
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), where
        if ours.dtype.kind in "fc":
            limit = tolerance or TOLERANCES[ours.dtype.name]
            np.testing.assert_allclose(ours, theirs, rtol=limit, atol=limit, err_msg=where)
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=where)


def check(case, dtype, mode, want):
    seen, expected = cases.observe(case, dtype, mode), want.get(mode, {})
    failure = expected if isinstance(expected, str) else expected.get("run_error")
    if failure is None and "values" not in seen:
        raise seen["error"]
    if isinstance(expected, str):
        assert seen.get("build_error") == failure, seen.get("error")
        return
    if failure is not None:
        # Knowing more of a shape or a constant, we may refuse while the graph is built.
        early = mode != "unknown" and seen.get("build_error") == "ValueError"
        assert early or seen.get("run_error") == failure, seen.get("error")
        return
    assert_same(seen["values"], want["values"], case.tolerance, f"{mode} values")
    for ours, value in zip(seen["shapes"], seen["values"]):
        assert Shape(ours).is_compatible_with(Shape(np.shape(value))), f"{mode}: static shape {ours} is false"
    for ours, theirs in zip(seen["shapes"], expected.get("shapes", ())):
        assert Shape(ours).merge(Shape(theirs)) == Shape(ours), f"{mode}: static shape {ours} says less than {theirs}"
    if "variables" in want:
        assert list(seen["variables"]) == list(want["variables"])
        assert_same(*(list(each["variables"].values()) for each in (seen, want)), case.tolerance, f"{mode} variables")
    if "gradients" in want:
        if "gradients" not in seen:
            raise seen["error"]
        assert_same(seen["gradients"], want["gradients"], case.tolerance, f"{mode} gradients")


@pytest.mark.parametrize(("family", "key"), list(rows()))
def test_row(family, key):
    case, dtype = cases.cases_of(family)[key]
    if case.want is None:
        want = recording(family)[key]
    else:
        want = {"values": [np.asarray(value) for value in tf.nest.flatten(case.want(*case.arrays(dtype)))]}
    for mode in case.modes:
        check(case, dtype, mode, want)
    with session_settings(optimize=False, backend="numpy"), fresh_outputs_checked():
        check(case, dtype, case.modes[-1], want)
    with with_gpus(optimize=False, backend="torch"), fresh_tensors_checked():
        check(case, dtype, case.modes[-1], want)
    if dtype in NATIVE_DTYPES:
        with session_settings(native="always"):
            check(case, dtype, "rank" if "rank" in case.modes else case.modes[-1], want)
    if dtype == "float32" and case.order and any(each is not None for each in want.get("gradients", [case.want])):
        check_derivatives(case)


def check_derivatives(case):
    """Compares each order of derivative, along one random direction, with a central difference of the one before."""
    arrays = case.arrays("float64")
    mode = "rank" if "rank" in case.modes else "constant"
    with tf.Graph().as_default(), tf.Session() as session:
        inputs, outputs, feeds = cases.build(case, arrays, mode)
        point = {tensor: array for tensor, array in zip(inputs, arrays) if array.dtype == np.float64}
        steps = {tensor: cases.seeded(case.name).uniform(-1e-6, 1e-6, array.shape) for tensor, array in point.items()}
        outputs = [output for output in outputs if cases.is_inexact(output)]
        variables = tf.global_variables() + tf.local_variables()

        def run(fetches, sign=0):
            moved = {**feeds, **{tensor: point[tensor] + sign * steps[tensor] for tensor in point}}
            session.run([variable.initializer for variable in variables], moved)
            return session.run(fetches, moved)

        for order in range(1, case.order + 1 if point else 0):
            gradients, ys, weights = cases.weighted_gradients(outputs, run(outputs), list(point), order)
            changes = zip(weights, run(ys, 1), run(ys, -1))
            numeric = sum(np.sum(np.conj(weight) * (above - below)).real for weight, above, below in changes) / 2e-6
            connected = {tensor: each for tensor, each in zip(point, gradients) if each is not None}
            symbolic = sum(np.sum(value * steps[tensor]) for tensor, value in run(connected).items()) / 1e-6
            assert symbolic == pytest.approx(numeric, rel=1e-4, abs=1e-5), f"derivative {order}"
            outputs = list(connected.values())
