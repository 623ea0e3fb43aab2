"""The internal modules beside TensorFlow's ops, which libraries and tests import."""

from stillflow.compat.rows import Alias, Fallback, Row

_ASSERTIONS = """equal none_equal greater greater_equal less less_equal near negative non_negative positive non_positive
rank rank_at_least rank_in scalar"""


def _second_versions(names: str, prefix: str = "") -> str:
    return " ".join(f"{prefix}{name}_v2={prefix}{name}" for name in names.split())


ROWS = [
    Row(
        "api.array.rows", into="python.ops.inplace_ops", names="inplace_update inplace_add inplace_sub empty empty_like"
    ),
    Row("api.array.shapes", into="python.ops.array_ops", names="size_internal"),
    Row("api.math.reductions", into="python.ops.math_ops", names="reduced_shape"),
    Row("api.linalg.norms", into="python.ops.nn_impl", names="normalize"),
    Row("api.profiling.flops", into="python.framework.ops", names="OpStats get_stats_for_node_def"),
    Row("graph.conversion", into="python.framework.constant_op", names="constant_v1=constant"),
    Row(
        "api.random.sampling",
        into="python.ops.stateless_random_ops contrib.stateless",
        names="""stateless_random_uniform=stateless_uniform stateless_random_normal=stateless_normal
        stateless_truncated_normal stateless_multinomial stateless_categorical""",
    ),
    Row("api.v2.other_namespaces", into="python.ops.check_ops", names=_second_versions(_ASSERTIONS, "assert_")),
    Row("api.v2.nn", into="python.ops.nn_ops", names=_second_versions("conv2d_transpose conv3d_transpose dropout")),
    Row("api.v2.nn", into="python.ops.nn_impl", names=_second_versions("moments nce_loss sampled_softmax_loss")),
    Row("api.nn.activations", into="python.ops.nn_ops", names=_second_versions("softmax log_softmax")),
    Row("api.nn.normalization", into="python.ops.nn_impl", names=_second_versions("l2_normalize")),
    Row("api.assertions.types", into="python.ops.check_ops", names=_second_versions("type integer", "assert_")),
    Row(
        "api.v2.images",
        into="python.ops.image_ops",
        names="extract_glimpse_v2=extract_glimpse resize_images_v2=resize resize_image_with_pad_v2=resize_with_pad",
    ),
    Row("api.image.resize", into="python.ops.image_ops", names="ResizeMethodV1=ResizeMethod"),
    Row("api.image.geometry", into="python.ops.image_ops", names="resize_image_with_pad_v1=resize_image_with_pad"),
    Row("api.generated_ops", into="tf python", names="sparse_segment_mean_grad sparse_segment_sqrt_n_grad"),
    Row(
        "api.platform.horizon",
        into="compat python.compat.compat",
        names="forward_compatible forward_compatibility_horizon",
    ),
    Row("api.platform.modes", into="python.tf2", names="enabled=executing_eagerly"),
    Alias("linalg", into="python.ops.linalg.linalg python.ops.linalg.linalg_impl"),
    Fallback("collections.abc", into="python.util.compat.collections_abc"),
    Row("api.linalg.matrices", into="linalg", names="matrix_exponential=expm"),
    Row("api.placeholders", into="python.ops.array_ops", names="placeholder_v2=placeholder"),
    Row(
        "api.array.rows",
        into="python.ops.inplace_ops",
        names="alias_inplace_update=inplace_update alias_inplace_add=inplace_add alias_inplace_sub=inplace_sub",
    ),
    Row("api.array.rows", into="python.ops.array_ops", names="inplace_update inplace_add inplace_sub"),
    Row("api.nn.ctc", into="python.ops.ctc_ops", names="ctc_loss_dense=ctc_loss_v2"),
    Row("api.random.initializers", into="python.ops.init_ops", names="_compute_fans=compute_fans"),
    Alias("python.framework.dtypes", into="python.framework.ops.dtypes"),
]
