"""The internals that the packages Keras, tensorpack and TensorBoard use."""

from stillflow.compat.rows import Alias, Row

_PROJECTOR = "contrib.tensorboard.plugins.projector"

ROWS = [
    Row(
        "api.keras.backend.tensors",
        into="python.framework.ops",
        names="_TensorLike=TensorLike is_dense_tensor_like _as_graph_element=graph_element_behind",
    ),
    Row("api.keras.backend.tensors", into="python.keras.utils.tf_utils", names="get_reachable_from_inputs"),
    Alias("python.ops.control_flow_ops", into="python.control_flow_ops"),  # Its home until 0.10, and in Keras 1.0.
    Row("graph.scopes", into="python.keras.backend", names="get_graph=get_default_graph"),
    Row("api.keras.state", into="keras.backend python.keras.backend", names="manual_variable_initialization"),
    Row("formats.messages", into="core.protobuf.config_pb2", names="CallableOptions TensorConnection"),
    Row("api.summary.projector", into=_PROJECTOR, names="visualize_embeddings"),
    Row(
        "formats.messages",
        into=f"{_PROJECTOR} {_PROJECTOR}.projector_config_pb2",
        names="ProjectorConfig EmbeddingInfo SpriteMetadata",
    ),
    Row("api.summary.record_reader", into="python.pywrap_tensorflow", names="PyRecordReader_New=PyRecordReader"),
    Row(
        "api.summary.record_reader",
        into="errors python.framework.errors python.framework.errors_impl",
        names="raise_exception_on_not_ok_status",
    ),
]
