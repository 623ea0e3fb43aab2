from stillflow.compat.rows import Row

_INTERNAL = "python.ops.control_flow_ops"

ROWS = [
    Row("api.control_flow.ordering", into=f"tf {_INTERNAL}", names="no_op group tuple"),
    Row("api.control_flow.ordering", into=_INTERNAL, names="with_dependencies"),
    Row("api.control_flow.branches", into=f"tf {_INTERNAL}", names="cond case switch_case"),
    Row("api.control_flow.branches", into=_INTERNAL, names="switch merge"),
    Row(
        "api.control_flow.branches",
        into="contrib.framework python.framework.smart_cond",
        names="smart_cond smart_constant_value",
    ),
    Row("api.control_flow.loops", into=f"tf {_INTERNAL}", names="while_loop"),
    Row("api.control_flow.loops", into=_INTERNAL, names="While=old_while_loop"),
    Row("api.control_flow.tensor_array", into="tf python.ops.tensor_array_ops", names="TensorArray"),
    Row(
        "api.gradients.backprop",
        into="tf python.ops.gradients python.ops.gradients_impl",
        names="gradients AggregationMethod UnconnectedGradients",
    ),
    Row("api.gradients.custom", into="tf python.ops.gradients python.ops.gradients_impl", names="hessians"),
    Row("api.gradients.custom", into="tf python.ops.custom_gradient", names="custom_gradient"),
    Row("api.gradients.custom", into="tf python.ops.array_ops", names="stop_gradient"),
]
