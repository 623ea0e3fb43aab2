"""Elementwise functions, operators, reductions and segments."""

from tools.differential.catalog.entries import SOME_RANK, calls, expression, merged
from tools.differential.draws import ANY, INEXACT, INTEGERS, NUMBERS, REAL

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div", "//": "floordiv", "%": "mod", "**": "pow", "<": "lt"}
_NUMBER = "{pick(2, 3, -2, 0.5, 2.0, -1.5, 1, 0, 'np.float64(1.5)', 'np.int64(2)')}"
_DTYPE = "{word('float32 float64 float16 int32 int64 uint8 int8 bool complex64')}"

ENTRIES = merged(
    calls("abs negative square sign round", "{x()}", NUMBERS),
    calls("exp expm1 sigmoid tanh sin cos tan sinh cosh asinh atan reciprocal conj real imag angle", "{x()}", INEXACT),
    calls("log log1p sqrt rsqrt acosh", "{x(low=-0.2, high=4)}", INEXACT),
    calls("floor ceil rint erf erfc lgamma digamma log_sigmoid is_nan is_inf is_finite", "{x()}"),
    calls("asin acos atanh math.bessel_i0e math.bessel_i1e", "{x(low=-1.1, high=1.1)}"),
    calls("add subtract multiply divide div truediv squared_difference pow", "{like()}, {like()}", NUMBERS),
    calls("maximum minimum floordiv floor_div mod truncatemod less greater_equal", "{like()}, {like()}", REAL),
    calls("atan2 div_no_nan math.multiply_no_nan math.xlogy math.xdivy complex realdiv", "{like()}, {like()}"),
    calls("igamma igammac zeta", "{positive()}, {positive(narrowed())}"),
    calls("betainc", "{positive()}, {positive()}, {unit()}"),
    calls("equal not_equal", "{like()}, {like()}", ANY),
    calls("logical_and logical_or logical_xor", "{like()}, {like()}", ["bool"]),
    calls("truncatediv bitwise.bitwise_and bitwise.left_shift bitwise.right_shift", "{like()}, {like()}", INTEGERS),
    *(expression(f"__{name}__", f"tf.identity({{x()}}) {sign} {_NUMBER}", REAL) for sign, name in _OPERATORS.items()),
    *(
        expression(f"__r{name}__", f"({_NUMBER}) {sign} tf.identity({{x()}})", REAL)
        for sign, name in _OPERATORS.items()
    ),
    calls("cast saturate_cast", "{x(low=0, high=40)}, " + _DTYPE, [*NUMBERS, "bool"]),
    calls("to_float to_int32 to_int64", "{x()}", [*REAL, "bool"]),
    calls("bitcast", "{x()}, {word('int32 uint8 int64 int16')}", INTEGERS),
    calls("add_n accumulate_n", "[{x()}, {x()}, {x()}][:{i}]", NUMBERS),
    calls("scalar_mul", "{x([])}, {x()}", REAL),
    calls("clip_by_value", "{x()}, {like(high=0)}, {like(low=0)}", REAL),
    calls("clip_by_value/numbers", "{x()}, {pick(-1, 0, -0.5, 1e-10)}, {pick(1, 1.0, 0, 'np.inf')}", REAL),
    calls("clip_by_norm", "{x()}, {pick(1, 0.5, 5.0)}, {pick(None, some_axes())}"),
    calls("clip_by_average_norm", "{x()}, {pick(1, 0.1)}"),
    calls("clip_by_global_norm", "[{x()}, {x([n])}], {pick(1, 5.0)}"),
    calls("global_norm", "[{x()}, None, {x([n])}]"),
    calls("check_numerics", "{x()}, 'bad'"),
    calls("reduce_sum reduce_mean reduce_prod", "{x()}, {axes()}, keepdims={flag()}", NUMBERS),
    calls("reduce_max reduce_min", "{x()}, {axes()}, keepdims={flag()}", REAL),
    calls("reduce_logsumexp math.reduce_std math.reduce_variance", "{x()}, {axes()}, keepdims={flag()}"),
    calls("reduce_all reduce_any", "{x()}, {axes()}, keepdims={flag()}", ["bool"]),
    calls("count_nonzero", "{x()}, {axes()}, keepdims={flag()}", ANY),
    calls("argmax argmin", "{x()}, {axis()}, output_type={word('int32 int64')}", REAL, SOME_RANK),
    calls("cumsum cumprod", "{x()}, {axis()}, exclusive={flag()}, reverse={flag()}", NUMBERS, SOME_RANK),
    calls("range", "{pick(given(-n), -0.5)}, {pick(given(h), 2.1, -3)}, {pick(given(i), 0.3, -1, -0.7)}"),
    calls("range/limit", "{given(n)}, dtype={pick(None, 'tf.float32', 'tf.int64')}"),
    calls("linspace", "{x([])}, {x([])}, {given(h - 1)}"),
    calls("segment_sum segment_mean segment_prod", "{x([n, *s])}, {ids([n], 4, ordered=True)}", NUMBERS, [0, 1, 2]),
    calls("segment_max segment_min", "{x([n, *s])}, {ids([n], 4, ordered=True)}", REAL, [0, 1, 2]),
    calls(
        "unsorted_segment_sum unsorted_segment_max unsorted_segment_min unsorted_segment_prod unsorted_segment_mean "
        "unsorted_segment_sqrt_n",
        "{x()}, {ids(s[:i], c + 1, -1)}, {given(c + 1)}",
        REAL,
    ),
    calls(
        "sparse_segment_sum sparse_segment_mean sparse_segment_sqrt_n",
        "{x([h, *s])}, {ids([n], h)}, {ids([n], 3, ordered=True, dtype='int32')}, num_segments={pick(None, 4)}",
        ranks=[0, 1, 2],
    ),
    calls("bincount", "{ids(s, 5, dtype='int32')}, {pick(None, x())}, {pick(None, 7)}, {pick(None, 3)}", REAL),
    calls("confusion_matrix", "{ids([n], 3)}, {ids([n], 3)}, {pick(None, 4)}, weights={pick(None, x([n]))}", REAL),
    calls("histogram_fixed_width", "{x()}, [-1, 2], {given(h)}", REAL),
    calls("sort argsort", "{x()}, {attr(a)}, {word('ASCENDING DESCENDING')}", REAL, SOME_RANK),
    calls("searchsorted", "tf.sort({x([n, m])}), {x([n, k])}, {word('left right')}", REAL),
    calls("fft ifft fft2d ifft2d", "{x([*s, h, w])}", ["complex64", "complex128"], [0, 1]),
    calls("signal.rfft", "{x([*s, h])}, {given(pick(None, [w]))}", ["float32"], [0, 1]),
    calls("signal.irfft", "{x([*s, h])}, {given(pick(None, [w]))}", ["complex64"], [0, 1]),
    calls("signal.frame", "{x([n, h + w])}, {given(c + 1)}, {given(i)}, {flag()}, axis={pick(0, 1, -1)}"),
    calls("random_normal truncated_normal", "{given(s)}, {like()}, {pick(1, 0.02)}, {T!r}, seed={h}"),
    calls("random_uniform", "{given(s)}, {pick(0, -3)}, {pick(1, 10)}, {T!r}, seed={h}", REAL),
    calls("random_shuffle", "{x()}, seed={h}", ANY),
    calls("multinomial", "{x([n, h])}, {given(k)}, seed={w}"),
    calls("random_crop", "{x()}, {given(upto(s))}, seed={h}", REAL, SOME_RANK),
)
