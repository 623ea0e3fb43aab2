from stillflow.compat.rows import Row

_INTERNAL = "python.ops.sparse_ops"
_SETS = "sets python.ops.sets python.ops.sets_impl"


def _with_and_without_prefix(module: str, names: str, into: str = f"tf {_INTERNAL}") -> list[Row]:
    """`tf.sparse_add` is also `tf.sparse.add`."""
    return [
        Row(module, into=into, names=" ".join(f"sparse_{name}" for name in names.split())),
        Row(module, into="sparse", names=" ".join(f"{name}=sparse_{name}" for name in names.split())),
    ]


ROWS = [
    *_with_and_without_prefix("api.sparse.creation", "placeholder", into="tf python.ops.array_ops"),
    *_with_and_without_prefix("api.sparse.creation", "to_indicator merge"),
    *_with_and_without_prefix("api.sparse.creation", "eye", into=_INTERNAL),
    Row("api.sparse.creation", into=f"tf {_INTERNAL}", names="sparse_to_dense sparse_tensor_to_dense"),
    Row("api.sparse.creation", into=f"sparse {_INTERNAL}", names="from_dense"),
    Row("api.sparse.creation", into="sparse", names="to_dense=sparse_tensor_to_dense"),
    *_with_and_without_prefix("api.sparse.layout", "retain reorder reshape transpose reset_shape"),
    *_with_and_without_prefix("api.sparse.layout", "expand_dims", into=_INTERNAL),
    *_with_and_without_prefix("api.sparse.layout", "mask", into="tf python.ops.array_ops"),
    *_with_and_without_prefix(
        "api.sparse.arithmetic",
        "add maximum minimum softmax reduce_sum reduce_max reduce_sum_sparse reduce_max_sparse",
    ),
    Row("api.sparse.arithmetic", into=f"tf {_INTERNAL}", names="sparse_tensor_dense_matmul"),
    Row("api.sparse.arithmetic", into=_INTERNAL, names="sparse_dense_cwise_add"),
    Row(
        "api.sparse.arithmetic",
        into="sparse",
        names="matmul=sparse_tensor_dense_matmul sparse_dense_matmul=sparse_tensor_dense_matmul",
    ),
    *_with_and_without_prefix("api.sparse.joining", "concat split slice fill_empty_rows"),
    *_with_and_without_prefix("api.sparse.joining", "cross cross_hashed", into=_INTERNAL),
    Row(
        "api.sparse.joining",
        into=_INTERNAL,
        names="_sparse_cross=sparse_cross _sparse_cross_hashed=sparse_cross_hashed",
    ),
    Row(
        "api.sparse.joining",
        into="contrib.layers contrib.layers.python.ops.sparse_feature_cross_op",
        names="sparse_feature_cross SPARSE_FEATURE_CROSS_DEFAULT_HASH_KEY=DEFAULT_SEED",
    ),
    Row(
        "api.sparse.packing",
        into=f"tf io {_INTERNAL}",
        names="serialize_sparse serialize_many_sparse deserialize_many_sparse",
    ),
    Row(
        "api.sparse.packing",
        into=_INTERNAL,
        names="""deserialize_sparse _add_sparse_to_tensors_map=add_sparse_to_tensors_map
        _add_many_sparse_to_tensors_map=add_many_sparse_to_tensors_map
        _take_many_sparse_from_tensors_map=take_many_sparse_from_tensors_map""",
    ),
    Row("api.sparse.comparing", into="tf python.ops.array_ops", names="edit_distance"),
    Row(
        "api.sparse.comparing",
        into=f"{_SETS} contrib.metrics",
        names="set_size set_union set_intersection set_difference",
    ),
    Row(
        "api.sparse.comparing",
        into="sets",
        names="size=set_size union=set_union intersection=set_intersection difference=set_difference",
    ),
]
