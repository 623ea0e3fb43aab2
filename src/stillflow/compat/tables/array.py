from stillflow.compat.rows import Row

_INTERNAL = "python.ops.array_ops"
_PLAIN = f"tf {_INTERNAL}"
_MATH = "tf python.ops.math_ops"

ROWS = [
    Row(
        "api.array.shapes",
        into=_PLAIN,
        names="""shape size rank broadcast_dynamic_shape broadcast_static_shape expand_dims squeeze transpose
        matrix_transpose""",
    ),
    Row(
        "api.array.shapes",
        into=_PLAIN,
        names="shape_n reshape identity identity_n guarantee_const invert_permutation",
    ),
    Row("api.array.shapes", into="tf python.ops.check_ops", names="ensure_shape"),
    Row("api.array.shapes", into="python.framework.tensor_util", names="constant_value_as_shape"),
    Row("api.array.shapes", into="tf", names="batch_matrix_transpose=matrix_transpose"),
    Row("api.array.shapes", into="python.ops.array_ops", names="shape_internal"),
    Row("api.array.shapes", into="manip", names="reshape"),
    Row("api.array.shapes", into="math", names="invert_permutation"),
    Row("api.array.shapes", into="linalg", names="matrix_transpose transpose=matrix_transpose"),
    Row("api.array.casts", into=f"{_MATH} dtypes", names="cast saturate_cast"),
    Row(
        "api.array.casts",
        into=_MATH,
        names="to_float to_double to_int32 to_int64 to_bfloat16 to_complex64 to_complex128",
    ),
    Row("api.array.casts", into=_PLAIN, names="bitcast"),
    Row("api.array.constants", into=_PLAIN, names="zeros ones zeros_like ones_like one_hot sequence_mask"),
    Row("api.array.constants", into=_PLAIN, names="fill"),
    Row("api.array.constants", into="tf linalg python.ops.linalg_ops", names="eye"),
    Row("api.array.constants", into=_MATH, names="range linspace lin_space=linspace"),
    Row(
        "api.array.joining",
        into=_PLAIN,
        names="stack unstack pack unpack parallel_stack concat concat_v2 split split_v",
    ),
    Row(
        "api.array.selection",
        into=_PLAIN,
        names="newaxis slice strided_slice where where_v2 setdiff1d listdiff list_diff=listdiff unravel_index",
    ),
    Row("api.array.selection", into=_MATH, names="select"),
    Row("ops.indexing", into=_PLAIN, names="boolean_mask"),
    Row("api.array.growing", into=_PLAIN, names="pad repeat meshgrid"),
    Row("api.array.growing", into=_PLAIN, names="tile broadcast_to"),
    Row("api.array.growing", into="manip", names="tile"),
    Row("api.array.reordering", into=_PLAIN, names="reverse reverse_v2 reverse_sequence"),
    Row("api.array.reordering", into="tf manip python.ops.manip_ops", names="roll"),
    Row("api.array.reordering", into="manip", names="reverse"),
    Row(
        "api.array.diagonals",
        into=_PLAIN,
        names="diag diag_part matrix_diag matrix_diag_part matrix_set_diag matrix_band_part",
    ),
    Row(
        "api.array.diagonals",
        into="tf",
        names="""batch_matrix_diag=matrix_diag batch_matrix_diag_part=matrix_diag_part
        batch_matrix_set_diag=matrix_set_diag batch_matrix_band_part=matrix_band_part""",
    ),
    Row(
        "api.array.diagonals",
        into="linalg",
        names="""tensor_diag=diag tensor_diag_part=diag_part diag=matrix_diag diag_part=matrix_diag_part
        set_diag=matrix_set_diag band_part=matrix_band_part""",
    ),
    Row("api.array.blocks", into=f"{_PLAIN} nn", names="space_to_batch space_to_depth depth_to_space"),
    Row("api.array.blocks", into=f"{_PLAIN} manip", names="space_to_batch_nd batch_to_space_nd"),
    Row("api.array.blocks", into=_PLAIN, names="batch_to_space required_space_to_batch_paddings"),
]
