from stillflow.compat.rows import Row

_INTERNAL = "python.ops.math_ops"
_PUBLIC = f"tf math {_INTERNAL}"

ROWS = [
    Row("api.math.arithmetic", into=_PUBLIC, names="add add_n squared_difference reciprocal"),
    Row(
        "api.math.arithmetic",
        into=_PUBLIC,
        names="subtract multiply negative divide truediv floordiv mod floormod scalar_mul accumulate_n",
    ),
    Row("api.math.arithmetic", into=f"tf {_INTERNAL}", names="div realdiv truncatediv truncatemod"),
    Row(
        "api.math.arithmetic",
        into=f"tf {_INTERNAL}",
        names="floor_div cross div_no_nan=divide_no_nan sub=subtract mul=multiply neg=negative inv=reciprocal",
    ),
    Row(
        "api.math.arithmetic",
        into=f"math {_INTERNAL}",
        names="xdivy divide_no_nan multiply_no_nan reciprocal_no_nan polyval",
    ),
    Row(
        "api.math.arithmetic",
        into=_INTERNAL,
        names="""real_div=realdiv floor_mod=floormod truncate_div=truncatediv truncate_mod=truncatemod xdivy
        mul_no_nan=multiply_no_nan""",
    ),
    Row("api.math.arithmetic", into="linalg", names="cross"),
    Row(
        "api.math.functions",
        into=_PUBLIC,
        names="""pow square sqrt rsqrt exp expm1 log log1p sigmoid sin cos tan asin acos atan atan2 sinh cosh tanh
        asinh acosh atanh abs sign maximum minimum floor ceil rint round""",
    ),
    Row("api.math.functions", into=f"math {_INTERNAL}", names="xlogy nextafter"),
    Row("api.math.functions", into=f"tf {_INTERNAL}", names="complex_abs=abs"),
    Row("api.math.functions", into="nn python.ops.nn nn.rnn_cell", names="sigmoid tanh"),
    Row("api.math.special", into=_PUBLIC, names="erf erfc lgamma digamma polygamma igamma igammac zeta betainc"),
    Row("api.math.special", into="tf math python.ops.special_math_ops", names="lbeta"),
    Row("api.math.special", into=f"math {_INTERNAL}", names="bessel_i0e bessel_i1e"),
    Row("api.math.special", into="math python.ops.special_math_ops", names="bessel_i0 bessel_i1"),
    Row(
        "api.math.logic",
        into=_PUBLIC,
        names="equal not_equal less less_equal greater greater_equal logical_not logical_and logical_or",
    ),
    Row("api.math.logic", into=_PUBLIC, names="logical_xor"),
    Row("api.math.logic", into=f"{_PUBLIC} debugging", names="is_nan is_inf is_finite"),
    Row("api.math.logic", into=_INTERNAL, names="approximate_equal"),
    Row(
        "api.math.logic",
        into="bitwise python.ops.bitwise_ops",
        names="bitwise_and bitwise_or bitwise_xor left_shift right_shift invert",
    ),
    Row("api.math.logic", into="python.ops.bitwise_ops", names="population_count"),
    Row("api.math.complex_numbers", into=_PUBLIC, names="real imag angle conj"),
    Row("api.math.complex_numbers", into=f"tf dtypes {_INTERNAL}", names="complex"),
    Row(
        "api.math.reductions",
        into=_PUBLIC,
        names="""reduce_sum reduce_mean reduce_prod reduce_max reduce_min reduce_all reduce_any reduce_logsumexp
        count_nonzero argmax argmin""",
    ),
    Row("api.math.reductions", into=f"math {_INTERNAL}", names="reduce_euclidean_norm reduce_variance reduce_std"),
    Row("api.math.reductions", into=f"tf {_INTERNAL}", names="arg_max arg_min"),
    Row("api.math.cumulative", into=_PUBLIC, names="cumsum cumprod"),
    Row("api.math.cumulative", into=f"math {_INTERNAL}", names="cumulative_logsumexp"),
    Row(
        "api.math.clipping",
        into="tf python.ops.clip_ops",
        names="clip_by_value clip_by_norm clip_by_average_norm clip_by_global_norm global_norm",
    ),
    Row("api.math.clipping", into="linalg", names="global_norm"),
    Row("api.math.numerics", into="tf debugging python.ops.array_ops", names="check_numerics"),
    Row("api.math.numerics", into="tf python.ops.numerics", names="verify_tensor_all_finite add_check_numerics_ops"),
    Row("api.math.numerics", into="debugging", names="assert_all_finite=verify_tensor_all_finite"),
]
