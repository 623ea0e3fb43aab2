from stillflow.compat.rows import Fallback, Row

_OPS = "python.framework.ops"

ROWS = [
    Row("graph.dtypes", into="tf dtypes python.framework.dtypes", names="QUANTIZED_DTYPES"),
    Row(
        "graph.dtypes",
        into="tf dtypes python.framework.dtypes",
        names="""DType as_dtype bool string resource variant half double float16 float32 float64 bfloat16 complex64
        complex128 int8 int16 int32 int64 uint8 uint16 uint32 uint64 qint8 qint16 qint32 quint8 quint16""",
    ),
    Fallback("stillflow.graph.dtypes:references", into="python.framework.dtypes"),
    Row("graph.tensor_shape", into="tf python.framework.tensor_shape", names="TensorShape Dimension"),
    Row(
        "graph.tensor_shape", into="tf compat python.framework.tensor_shape", names="dimension_value dimension_at_index"
    ),
    Row(
        "graph.tensor_shape",
        into="python.framework.tensor_shape",
        names="as_shape as_dimension unknown_shape scalar vector matrix",
    ),
    Row("graph.graph", into=f"tf {_OPS}", names="Graph"),
    Row("graph.operation", into=f"tf {_OPS}", names="Operation"),
    Row("graph.tensor", into=f"tf {_OPS}", names="Tensor"),
    Row("graph.keys", into=f"tf {_OPS}", names="GraphKeys"),
    Row("graph.stacks", into=f"tf {_OPS}", names="get_default_session"),
    Row("graph.devices", into="tf python.framework.device", names="DeviceSpec"),
    Row("graph.devices", into="python.framework.device_spec", names="DeviceSpecV1=DeviceSpec"),
    Row("graph.devices", into="python.framework.device", names="canonical_name merge_device"),
    Row(
        "graph.scopes",
        into=f"tf {_OPS}",
        names="""get_default_graph reset_default_graph name_scope op_scope init_scope control_dependencies device
        colocate_with container add_to_collection add_to_collections get_collection get_collection_ref""",
    ),
    Row("graph.scopes", into=_OPS, names="get_name_scope get_all_collection_keys _get_graph_from_inputs=graph_of"),
    Row("graph.scopes", into="contrib.framework", names="get_name_scope"),
    Row(
        "graph.registry",
        into=f"tf {_OPS}",
        names="RegisterGradient RegisterShape no_gradient NoGradient=no_gradient NotDifferentiable=no_gradient",
    ),
    Row(
        "graph.conversion",
        into="tf python.framework.constant_op python.ops.constant_op python.ops.array_ops",
        names="constant",
    ),
    Row("graph.conversion", into=f"tf {_OPS}", names="convert_to_tensor register_tensor_conversion_function"),
    Row("graph.conversion", into=_OPS, names="convert_n_to_tensor internal_convert_to_tensor=convert"),
    Row("graph.conversion", into="contrib.util python.framework.tensor_util", names="constant_value=static_value"),
    Row("graph.conversion", into="tf", names="get_static_value=static_value"),
    Row("graph.conversion", into="tf contrib.framework python.framework.tensor_util", names="is_tensor"),
    Row("graph.composites", into=f"tf {_OPS}", names="IndexedSlices convert_to_tensor_or_indexed_slices"),
    Row("graph.composites", into=_OPS, names="IndexedSlicesValue"),
    Row("graph.composites", into="python.framework.sparse_tensor", names="is_sparse"),
    Row("graph.composites", into="sparse", names="SparseTensor"),
    Row(
        "graph.composites",
        into="tf python.framework.sparse_tensor",
        names="SparseTensor SparseTensorValue convert_to_tensor_or_sparse_tensor",
    ),
    Row(
        "graph.nest",
        into="nest contrib.framework.nest python.util.nest",
        names="flatten pack_sequence_as map_structure assert_same_structure is_sequence is_nested=is_sequence",
    ),
    Row("api.placeholders", into="tf python.ops.array_ops", names="placeholder placeholder_with_default"),
    Row("runtime.session", into="tf python.client.session", names="Session InteractiveSession"),
    Fallback("stillflow.api.raw_ops", into="raw_ops"),
]
