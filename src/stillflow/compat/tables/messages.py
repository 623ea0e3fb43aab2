"""The protobuf classes, under their public names and in the modules that TensorFlow generates for them."""

from stillflow.compat.rows import Row

_DATA_TYPES = """FLOAT DOUBLE INT32 UINT8 INT16 INT8 STRING COMPLEX64 INT64 BOOL QINT8 QUINT8 QINT32 BFLOAT16 QINT16
QUINT16 UINT16 COMPLEX128 HALF RESOURCE VARIANT UINT32 UINT64"""
_EXAMPLES = "Example SequenceExample"
_FEATURES = "Feature Features FeatureList FeatureLists BytesList FloatList Int64List"
_CONFIG = "ConfigProto GPUOptions GraphOptions OptimizerOptions RunOptions RunMetadata"

_NAMES = {
    "tf": f"""{_CONFIG} GraphDef NodeDef AttrValue NameAttrList MetaGraphDef TensorInfo
    Summary SummaryMetadata HistogramProto Event SessionLog LogMessage""",
    "train": f"{_EXAMPLES} {_FEATURES} ClusterDef JobDef ServerDef SaverDef",
    "summary": "Event SessionLog Summary SummaryDescription TaggedRunMetadata",
    "core.example.example_pb2": _EXAMPLES,
    "core.example.feature_pb2": _FEATURES,
    "core.framework.allocation_description_pb2": "AllocationDescription",
    "core.framework.attr_value_pb2": "AttrValue NameAttrList",
    "core.framework.cost_graph_pb2": "CostGraphDef",
    "core.framework.device_attributes_pb2": "DeviceAttributes DeviceLocality InterconnectLink LocalLinks",
    "core.framework.function_pb2": "FunctionDef FunctionDefLibrary GradientDef",
    "core.framework.graph_pb2": "GraphDef NodeDef",
    "core.framework.node_def_pb2": "NodeDef",
    "core.framework.op_def_pb2": "OpDef OpDeprecation OpList",
    "core.framework.resource_handle_pb2": "ResourceHandleProto",
    "core.framework.step_stats_pb2": """AllocationRecord AllocatorMemoryUsed DeviceStepStats MemoryStats NodeExecStats
    NodeOutput StepStats""",
    "core.framework.summary_pb2": "HistogramProto Summary SummaryDescription SummaryMetadata",
    "core.framework.tensor_description_pb2": "TensorDescription",
    "core.framework.tensor_pb2": "TensorProto VariantTensorDataProto",
    "core.framework.tensor_shape_pb2": "TensorShapeProto",
    "core.framework.tensor_slice_pb2": "TensorSliceProto",
    "core.framework.types_pb2": "DataType DT_INVALID " + " ".join(f"DT_{n} DT_{n}_REF" for n in _DATA_TYPES.split()),
    "core.framework.variable_pb2": "SaveSliceInfoDef VariableAggregation VariableDef VariableSynchronization",
    "core.framework.versions_pb2": "VersionDef",
    "core.lib.core.error_codes_pb2": """Code OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND
    ALREADY_EXISTS PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE UNIMPLEMENTED INTERNAL
    UNAVAILABLE DATA_LOSS UNAUTHENTICATED""",
    "core.protobuf.cluster_pb2": "ClusterDef JobDef",
    "core.protobuf.config_pb2": f"{_CONFIG} RPCOptions SessionMetadata ThreadPoolOptionProto DebugTensorWatch",
    "core.protobuf.control_flow_pb2": "CondContextDef ControlFlowContextDef ValuesDef WhileContextDef",
    "core.protobuf.debug_pb2": "DebugOptions DebugTensorWatch",
    "core.protobuf.meta_graph_pb2": "AssetFileDef CollectionDef MetaGraphDef SignatureDef TensorInfo",
    "core.protobuf.queue_runner_pb2": "QueueRunnerDef",
    "core.protobuf.rewriter_config_pb2": "AutoParallelOptions RewriterConfig ScopedAllocatorOptions",
    "core.protobuf.saved_model_pb2": "SavedModel",
    "core.protobuf.saver_pb2": "SaverDef",
    "core.protobuf.tensor_bundle_pb2": "BundleEntryProto BundleHeaderProto",
    "core.protobuf.tensorflow_server_pb2": "ServerDef",
    "core.protobuf.trackable_object_graph_pb2": "TrackableObjectGraph",
    "core.protobuf.verifier_config_pb2": "VerifierConfig",
    "core.util.event_pb2": "Event LogMessage SessionLog TaggedRunMetadata",
    "core.util.saved_tensor_slice_pb2": "SavedSlice SavedSliceMeta SavedTensorSliceMeta SavedTensorSlices",
    "python.training.checkpoint_state_pb2": "CheckpointState",
}

ROWS = [
    *(Row("formats.messages", into=namespace, names=names) for namespace, names in _NAMES.items()),
    Row("api.tensor_protos", into="tf contrib.util python.framework.tensor_util", names="make_tensor_proto"),
    Row("api.tensor_protos", into="tf contrib.util", names="make_ndarray"),
    Row("api.tensor_protos", into="python.framework.tensor_util", names="MakeNdarray=make_ndarray"),
]
