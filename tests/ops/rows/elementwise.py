"""Functions of one tensor."""

import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, bools, floats, ints, positive

NAN, INF = np.nan, np.inf
REAL = ("float32", "float64")
WITH_COMPLEX = ("float32", "complex64")
EDGES = [0.0, -1.0, 1.0, INF, -INF, NAN]


def named(names):
    return [(name, getattr(tf.math, name)) for name in names.split()]


def raw_gradient(op_type):
    return lambda y, dy: getattr(tf.raw_ops, op_type)(y=y, dy=dy)


def of_sparse(function):
    return lambda values: function(tf.SparseTensor([[0, 1], [2, 0]], values, [3, 2]))


def masked(function):
    return lambda x: tf.where(x > 0, function(x), x)


CASES = [
    *[
        Case(name, function, floats(2, 2), dtypes=WITH_COMPLEX)
        for name, function in named("exp expm1 sin cos sinh cosh tanh sigmoid asinh negative square abs")
    ],
    *[
        Case(name, function, positive(3), dtypes=WITH_COMPLEX)
        for name, function in named("sqrt rsqrt log log1p reciprocal reciprocal_no_nan")
    ],
    *[Case(name, function, floats(3, low=-0.9, high=0.9)) for name, function in named("tan asin acos atan atanh")],
    Case("acosh", tf.acosh, floats(3, low=1.1, high=3)),
    Case("Inv", lambda x: tf.raw_ops.Inv(x=x), positive(3)),
    *[
        Case(op_type, raw_gradient(op_type), positive(3), floats(3), dtypes=WITH_COMPLEX)
        for op_type in ["TanhGrad", "SigmoidGrad", "SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "InvGrad"]
    ],
    *[
        Case(name + " at edges", function, EDGES, order=0)
        for name, function in named("exp log sqrt tanh sigmoid abs sign square reciprocal reciprocal_no_nan")
    ],
    *[
        Case(name + " masked", masked(function), [-1.0, 0.0, 2.0], order=0)
        for name, function in named("log sqrt rsqrt reciprocal")
    ],
    Case("sigmoid saturated", tf.sigmoid, [-200.0, -30.0, 30.0, 200.0], order=0),
    Case("scalars", lambda x: [tf.tanh(x), tf.sigmoid(x), tf.sqrt(x), tf.rsqrt(x), tf.sign(x)], positive()),
    Case("empty", lambda x: [tf.tanh(x), tf.sqrt(x), tf.abs(x)], floats(0, 2)),
    Case("half and double", lambda x: tf.sigmoid(tf.rsqrt(x) + tf.erf(x)), positive(3), dtypes=("float16", "float64")),
    Case("of integers", lambda x: [-x, abs(x), tf.sign(x), tf.square(x), tf.round(x)], ints(5)),
    Case("sqrt of integers", tf.sqrt, ints(2)),
    Case("sign", tf.sign, floats(4), dtypes=WITH_COMPLEX),
    *[Case(name, function, [-2.5, -0.5, 0.5, 1.5, 1.7]) for name, function in named("floor ceil rint round")],
    Case("Round of integers", lambda x: tf.raw_ops.Round(x=x), ints(3)),
    Case("tests", lambda x: [tf.is_nan(x), tf.is_inf(x), tf.is_finite(x)], EDGES),
    Case("logical_not", lambda x: [tf.logical_not(x), ~x], bools(4)),
    Case("bits", lambda x: [tf.bitwise.invert(x), tf.raw_ops.PopulationCount(x=x)], ints(6)),
    *[
        Case(name + " sparse", of_sparse(function), positive(2))
        for name, function in named("abs negative sign square sqrt tanh erf bessel_i0e bessel_i1e")
    ],
    *[
        Case(name, function, floats(3), dtypes=("float32", "complex64", "complex128"))
        for name, function in named("real imag angle conj")
    ],
    Case("abs of complex zero", abs, np.array([0, 3 + 4j], "complex64")),
    Case("conj of text", tf.conj, ["a"]),
    Case("check_numerics", lambda x: [tf.check_numerics(x, "m"), tf.verify_tensor_all_finite(x, "m")], floats(3)),
    Case("check_numerics of NaN", lambda x: tf.check_numerics(x, "m"), [1.0, NAN]),
    Case("assert_all_finite of infinity", lambda x: tf.debugging.assert_all_finite(x, "m"), [INF]),
    *[
        Case(name, function, floats(3), dtypes=REAL)
        for name, function in named("erf erfc bessel_i0 bessel_i0e bessel_i1 bessel_i1e")
    ],
    Case("bessel at zero", lambda x: [tf.math.bessel_i0e(x), tf.math.bessel_i1e(x)], [0.0], order=0),
    *[Case(name, function, positive(2, 2), dtypes=REAL) for name, function in named("lgamma digamma lbeta")],
    Case("gamma poles", lambda x: tf.stop_gradient([tf.lgamma(x), tf.digamma(x)]), [0.0, -1.0, -1.5]),
    Case("polyval", lambda a, x: [tf.math.polyval([a, 2.0, a], x), tf.math.polyval([], x)], floats(), floats(3)),
]
