from stillflow.compat.rows import Row

_HOMES = "tf debugging python.ops.check_ops"

ROWS = [
    Row(
        "api.assertions.values", into="tf debugging python.ops.control_flow_ops python.ops.logging_ops", names="Assert"
    ),
    Row(
        "api.assertions.values",
        into=_HOMES,
        names="""assert_equal assert_none_equal assert_less assert_less_equal assert_greater assert_greater_equal
        assert_negative assert_non_positive assert_positive assert_non_negative assert_near""",
    ),
    Row("api.assertions.values", into=f"{_HOMES} math", names="is_non_decreasing is_strictly_increasing"),
    Row("api.assertions.shapes", into=_HOMES, names="assert_rank assert_rank_at_least assert_rank_in assert_scalar"),
    Row("api.assertions.shapes", into="debugging python.ops.check_ops", names="assert_shapes"),
    Row(
        "api.assertions.types",
        into=_HOMES,
        names="assert_type assert_integer assert_same_float_dtype assert_proper_iterable is_numeric_tensor",
    ),
    Row("api.assertions.types", into="python.ops.check_ops", names="NUMERIC_TYPES"),
    Row("api.assertions.types", into="contrib.framework", names="assert_same_float_dtype"),
]
