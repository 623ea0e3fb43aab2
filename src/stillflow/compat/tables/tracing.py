"""The ways of TensorFlow 2 that 1.15 also has in graph mode."""

from stillflow.compat.rows import Fallback, Row

ROWS = [
    Row("api.gradients.backprop", into="python.ops.unconnected_gradients", names="UnconnectedGradients"),
    Row(
        "api.control_flow.versions",
        into="tf python.ops.control_flow_v2_toggles",
        names="enable_control_flow_v2 disable_control_flow_v2 control_flow_v2_enabled",
    ),
    Fallback("stillflow.api.control_flow.versions", into="python.ops.control_flow_util", is_whole=True),
]
