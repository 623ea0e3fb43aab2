from stillflow.compat.rows import Fallback, Row

_INTERNAL = "python.ops.control_flow_ops"

_GRADIENT_FAMILIES = "array control_flow data_flow image linalg manip math nn random sparse state tensor_array"

ROWS = [
    Fallback(
        "stillflow.api.gradients.by_name",
        into=" ".join(f"python.ops.{each}_grad" for each in _GRADIENT_FAMILIES.split()),
    ),
    Row("api.gradients.by_name", into="python.framework.ops", names="get_gradient_function"),
    Row("api.control_flow.ordering", into=f"tf {_INTERNAL}", names="no_op group tuple"),
    Row("api.control_flow.ordering", into=_INTERNAL, names="with_dependencies"),
    Row("api.control_flow.branches", into=f"tf {_INTERNAL}", names="cond case switch_case"),
    Row("api.control_flow.branches", into=_INTERNAL, names="switch merge"),
    Row(
        "api.control_flow.references",
        into=_INTERNAL,
        names="ref_switch _SwitchRefOrTensor=ref_switch _Identity=ref_identity",
    ),
    Row(
        "api.control_flow.references",
        into="python.ops.gen_data_flow_ops",
        names="""_stack=stack stack_push stack_pop stack_close
        _stack_push=stack_push _stack_pop=stack_pop _stack_close=stack_close""",
    ),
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
    Row(
        "api.gradients.custom",
        into="python.ops.gradients python.ops.gradients_impl",
        names="_hessian_vector_product=hessian_vector_product",
    ),
    Row("api.gradients.backprop", into="python.ops.gradients_util", names="AggregationMethod"),
    Row("api.gradients.custom", into="tf python.ops.array_ops", names="stop_gradient"),
]
