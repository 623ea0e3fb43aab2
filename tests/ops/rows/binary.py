"""Elementwise functions of several tensors."""

import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, bools, floats, ints, positive
from tests.ops.rows.elementwise import INF, NAN, REAL, WITH_COMPLEX, named

DIVISIONS = [tf.div, tf.truediv, tf.divide, tf.floordiv, tf.floor_div, tf.truncatediv]
REMAINDERS = [tf.mod, tf.floormod, tf.truncatemod, lambda x, y: tf.raw_ops.Mod(x=x, y=y)]
COMPARISONS = [tf.equal, tf.not_equal, tf.less, tf.less_equal, tf.greater, tf.greater_equal]
BITWISE = [tf.bitwise.bitwise_and, tf.bitwise.bitwise_or, tf.bitwise.bitwise_xor]


def each(functions):
    return lambda x, y: [function(x, y) for function in functions]


def raw_div(x, y):
    return tf.raw_ops.Div(x=x, y=y)


def lenient_equal(x, y):
    return [op(x=x, y=y, incompatible_shape_error=False) for op in (tf.raw_ops.Equal, tf.raw_ops.NotEqual)]


def rows_of(values):
    return tf.IndexedSlices(values, tf.constant([2, 0, 2]), tf.constant([4, 2]))


CASES = [
    *[
        Case(name, function, floats(2, 1), positive(3), dtypes=WITH_COMPLEX)
        for name, function in named("add subtract multiply divide squared_difference")
    ],
    *[
        Case(name, function, floats(2, 1), positive(3))
        for name, function in named("maximum minimum xlogy xdivy divide_no_nan multiply_no_nan floormod floordiv")
    ],
    *[
        Case(name + " at zeros", function, [0.0, 0.0, 2.0, -1.0], [0.0, 3.0, 0.0, 0.0], order=0)
        for name, function in named("divide xlogy xdivy divide_no_nan multiply_no_nan")
    ],
    Case("atan2", tf.atan2, floats(4), floats(4)),
    Case("atan2 broadcast", tf.atan2, floats(2, 1), floats(3), want=np.arctan2),
    Case("multiply_no_nan of infinity", tf.math.multiply_no_nan, [INF, NAN], [0.0, 0.0], order=0),
    Case("realdiv and Div", each([tf.realdiv, raw_div, tf.div, tf.truediv]), floats(3), positive()),
    Case("reflected", lambda x: [1 + x, 1 - x, 2 * x, 2 / x, 2**x, 7 // x, 7 % x], positive(3)),
    Case("sizes that differ", tf.add, floats(2), floats(3)),
    Case("dtypes that differ", tf.multiply, floats(2), ints(2)),
    Case("truediv of dtypes that differ", lambda x: tf.truediv(x, 2), floats(2)),
    Case("empty", tf.multiply, floats(0, 1), floats(3)),
    Case("text", lambda x, y: [x + y, tf.equal(x, y), tf.not_equal(x, y)], ["a", "b"], "b"),
    Case("integers", each([tf.add, tf.squared_difference, tf.maximum, tf.minimum]), ints(4), ints(4)),
    Case("integer division", each([*DIVISIONS, raw_div, *REMAINDERS]), [7, -7, 7, -7, 6], [2, 2, -2, -2, -3]),
    Case("narrow division", each(DIVISIONS), np.array([200, 7], "uint8"), np.array(3, "uint8")),
    *[
        Case(name + " by zero", function, [1, 2], [1, 0])
        for name, function in [*named("floordiv mod"), ("Div", raw_div)]
    ],
    Case("nothing by zero", tf.floordiv, ints(0), 0),
    Case("floordiv rounds first", tf.floordiv, [1.0, -7.5], [0.1, 2.0]),
    Case("floormod by a negative", tf.floormod, [7.5, -7.5], -2.0),
    Case("truncatemod", tf.truncatemod, [7.5, -7.5], [[2.0], [-2.0]], want=np.fmod),
    Case("pow", tf.pow, positive(2, 1), floats(3), dtypes=WITH_COMPLEX),
    Case("pow by constants", lambda x: [x**y for y in (0, 1, 2, 3, 4, 5, 0.5, -0.5, -1)], positive(2)),
    Case("pow by a constant vector", lambda x: x ** [2.0], floats()),
    Case("pow of zero and below", tf.pow, [0.0, 0.0, 0.0, -2.0, -2.0], [0.0, 1.0, 2.0, 3.0, 0.5], order=0),
    Case("pow of integers", lambda x, y: [x**y, x**2, x**3], ints(4), ints(4, low=0)),
    Case("pow of integers by a negative", lambda x: x**-1, [2]),
    Case("ties", each([tf.maximum, tf.minimum]), [1.0, 2.0], [1.0, 2.0], order=0),
    Case("extrema of NaN", each([tf.maximum, tf.minimum]), [NAN, 1.0], [1.0, NAN], order=0),
    Case("extrema of NaN and a constant", lambda x: [tf.maximum(0.0, x), tf.minimum(x, 0.0)], [NAN, 1.0], order=0),
    Case("nextafter", lambda x, y: (tf.math.nextafter(x, y) - x) * 2**23, [1.0, 1.0], [2.0, 0.0], order=0),
    Case("comparisons", each(COMPARISONS), [[1.0], [NAN]], [0.0, 1.0, 2.0]),
    Case("comparison operators", lambda x, y: [x < y, x <= y, x > y, x >= 1], ints(4), ints(4)),
    Case("equal booleans", tf.equal, bools(4), bools(4)),
    Case("equal of sizes that differ", tf.equal, ints(2), ints(3)),
    Case("lenient equal", lenient_equal, ints(2), ints(3), want=lambda x, y: [False, True]),
    Case("lenient equal that fits", lenient_equal, [1, 2], [2], want=lambda x, y: [x == y, x != y]),
    Case("ApproximateEqual", lambda x, y: tf.raw_ops.ApproximateEqual(x=x, y=y, tolerance=0.5), floats(6), floats(6)),
    Case("logic", each([tf.logical_and, tf.logical_or, tf.logical_xor]), [[True], [False]], [True, False]),
    Case("logic operators", lambda x, y: [x & y, x | y, x ^ y], [[True], [False]], [True, False]),
    Case("logic of numbers", tf.logical_and, ints(2), ints(2)),
    Case("bitwise", each(BITWISE), ints(4), ints(4)),
    Case("shifts", each([tf.bitwise.left_shift, tf.bitwise.right_shift]), [[5], [-5]], [-1, 0, 2, 40]),
    Case("complex", tf.complex, floats(2, 1), floats(2), dtypes=REAL),
    Case("complex of infinity", lambda x, y: tf.real(tf.complex(x, y)), [1.0], [INF], order=0),
    Case("complex of integers", tf.complex, ints(2), ints(2)),
    # The derivative by `a` has none of its own.
    *[
        Case(name, function, positive(2, 1), positive(2), dtypes=REAL, order=1)
        for name, function in named("igamma igammac")
    ],
    Case(
        "igamma at its edges",
        lambda a, x: tf.stop_gradient([tf.igamma(a, x), tf.igammac(a, x)]),
        [0.0, 1.0, -1.0],
        [1.0, 0.0, 1.0],
    ),
    Case("igamma by x", lambda x: tf.igamma(tf.constant(2.5, x.dtype), x), positive(3)),
    Case("zeta", lambda q: tf.zeta(tf.constant([[2.0], [3.5]], q.dtype), q), positive(2), dtypes=REAL),
    Case("polygamma", lambda x: tf.polygamma(tf.constant([[0.0], [2.0]], x.dtype), x), positive(2), dtypes=REAL),
    Case("betainc", tf.betainc, positive(3), positive(), floats(3, low=0.1, high=0.9), dtypes=REAL, order=0),
    Case("betainc by x", lambda x: tf.betainc(x.dtype.as_numpy_dtype(2), x.dtype.as_numpy_dtype(3), x), [0.2, 0.7]),
    Case("betainc of shapes that differ", tf.betainc, positive(2, 1), positive(2), 0.5),
    Case("cross", tf.cross, floats(2, 3), floats(2, 3), dtypes=("float32", "int32")),
    Case("cross of pairs", tf.cross, floats(2), floats(2)),
    Case("add_n", lambda x, y: [tf.add_n([x, y, x]), tf.add_n([x]), tf.accumulate_n([x, y])], floats(2), floats(2)),
    Case("add_n does not broadcast", lambda x, y: tf.add_n([x, y]), floats(2), floats(1)),
    Case("add_n of nothing", lambda: tf.add_n([])),
    Case("add_n of rows", lambda x, y: [tf.add_n([rows_of(x), y]), tf.add_n([rows_of(x)])], floats(3, 2), floats(4, 2)),
    Case("accumulate_n with a shape", lambda x: tf.accumulate_n([x, x], [2], x.dtype), floats(2)),
    Case("accumulate_n with another dtype", lambda x: tf.accumulate_n([x, x], tensor_dtype=tf.int32), floats(2)),
    Case("scalar_mul", lambda x: [tf.scalar_mul(2, x), tf.scalar_mul(3, rows_of(x))], floats(3, 2)),
    Case("scalar_mul by a vector", lambda x: tf.scalar_mul([2.0], x), floats(2)),
]
