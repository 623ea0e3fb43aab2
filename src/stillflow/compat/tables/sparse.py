from stillflow.compat.rows import Row

_INTERNAL = "python.ops.sparse_ops"

ROWS = [
    Row("api.sparse.creation", into="tf python.ops.array_ops", names="sparse_placeholder"),
    Row("api.sparse.creation", into=f"tf {_INTERNAL}", names="sparse_to_dense sparse_tensor_to_dense"),
    Row("api.sparse.creation", into=f"sparse {_INTERNAL}", names="from_dense"),
    Row("api.sparse.creation", into="sparse", names="placeholder=sparse_placeholder to_dense=sparse_tensor_to_dense"),
    Row(
        "api.sparse.layout",
        into=f"tf {_INTERNAL}",
        names="sparse_retain sparse_reorder sparse_reshape sparse_transpose",
    ),
    Row(
        "api.sparse.layout",
        into="sparse",
        names="retain=sparse_retain reorder=sparse_reorder reshape=sparse_reshape transpose=sparse_transpose",
    ),
    Row(
        "api.sparse.arithmetic", into=f"tf {_INTERNAL}", names="sparse_tensor_dense_matmul sparse_add sparse_reduce_sum"
    ),
    Row("api.sparse.arithmetic", into=_INTERNAL, names="sparse_dense_cwise_add"),
    Row(
        "api.sparse.arithmetic",
        into="sparse",
        names="""matmul=sparse_tensor_dense_matmul sparse_dense_matmul=sparse_tensor_dense_matmul add=sparse_add
        reduce_sum=sparse_reduce_sum""",
    ),
]
