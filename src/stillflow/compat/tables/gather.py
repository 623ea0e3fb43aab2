from stillflow.compat.rows import Row

_ARRAY = "python.ops.array_ops"
_DATA_FLOW = "python.ops.data_flow_ops"
_MATH = "python.ops.math_ops"

ROWS = [
    Row("api.gather.gathers", into=f"tf {_ARRAY}", names="gather gather_nd"),
    Row("api.gather.gathers", into="manip", names="gather_nd"),
    Row("api.gather.gathers", into="tf python.ops.array_ops", names="batch_gather"),
    Row("api.gather.gathers", into=f"tf {_DATA_FLOW}", names="dynamic_partition dynamic_stitch"),
    Row("api.gather.gathers", into=_DATA_FLOW, names="parallel_dynamic_stitch"),
    Row("api.gather.scatters", into=f"tf manip {_ARRAY}", names="scatter_nd"),
    Row(
        "api.gather.scatters",
        into=f"tf {_ARRAY}",
        names="""tensor_scatter_update tensor_scatter_add tensor_scatter_sub
        tensor_scatter_nd_update=tensor_scatter_update tensor_scatter_nd_add=tensor_scatter_add
        tensor_scatter_nd_sub=tensor_scatter_sub""",
    ),
    Row(
        "api.gather.scatters",
        into="tf python.ops.state_ops",
        names="""scatter_update scatter_add scatter_sub scatter_mul scatter_div scatter_min scatter_max
        scatter_nd_update scatter_nd_add scatter_nd_sub batch_scatter_update""",
    ),
    Row(
        "api.gather.scatters",
        into="python.ops.resource_variable_ops",
        names="resource_scatter_update resource_scatter_add",
    ),
    Row(
        "api.gather.segments",
        into=f"tf math {_MATH}",
        names="""segment_sum segment_mean segment_prod segment_max segment_min
        unsorted_segment_sum unsorted_segment_mean unsorted_segment_prod unsorted_segment_max unsorted_segment_min
        unsorted_segment_sqrt_n""",
    ),
    Row(
        "api.gather.segments", into=f"tf {_MATH}", names="sparse_segment_sum sparse_segment_mean sparse_segment_sqrt_n"
    ),
    Row(
        "api.gather.segments",
        into="sparse",
        names="segment_sum=sparse_segment_sum segment_mean=sparse_segment_mean segment_sqrt_n=sparse_segment_sqrt_n",
    ),
    Row("api.gather.sorting", into="nn math python.ops.nn python.ops.nn_ops", names="top_k in_top_k"),
    Row("api.gather.sorting", into="contrib.nn python.ops.nn_ops", names="nth_element"),
    Row("api.gather.sorting", into="tf contrib.framework python.ops.sort_ops", names="sort argsort"),
    Row("api.gather.sorting", into="tf python.ops.array_ops", names="searchsorted"),
    Row("api.gather.counting", into=f"tf {_ARRAY}", names="unique unique_with_counts"),
    Row("api.gather.counting", into=f"tf math {_MATH}", names="bincount"),
    Row(
        "api.gather.counting",
        into="tf python.ops.histogram_ops",
        names="histogram_fixed_width histogram_fixed_width_bins",
    ),
    Row(
        "api.gather.embeddings",
        into="nn python.ops.nn python.ops.embedding_ops",
        names="embedding_lookup embedding_lookup_sparse safe_embedding_lookup_sparse",
    ),
]
