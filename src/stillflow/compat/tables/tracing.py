"""The ways of TensorFlow 2 that 1.15 also has in graph mode."""

from stillflow.compat.rows import Fallback, Row

_EAGER = "contrib.eager contrib.eager.python.tfe"
_PARALLEL_FOR = "python.ops.parallel_for"
_REV_BLOCK = "contrib.layers contrib.layers.python.layers.rev_block_lib"

ROWS = [
    Row("api.gradients.tape", into=f"tf python.eager.backprop {_EAGER}", names="GradientTape"),
    Row("api.functions.polymorphic", into=f"tf python.eager.def_function {_EAGER}", names="function"),
    Row("api.functions.polymorphic", into="python.eager.def_function", names="Function run_functions_eagerly"),
    Row("api.functions.polymorphic", into="config", names="experimental_run_functions_eagerly=run_functions_eagerly"),
    Row("api.functions.polymorphic", into=f"python.eager.function {_EAGER}", names="defun"),
    Row("api.functions.polymorphic", into="python.eager.function", names="Function=Defun"),
    Row("api.functions.concrete", into="python.eager.function", names="ConcreteFunction"),
    Row("api.functions.wrapping", into="tf python.eager.wrap_function", names="wrap_function"),
    Row("api.functions.critical_section", into="tf contrib.framework", names="CriticalSection"),
    Row("api.functions.critical_section", into="python.ops.critical_section_ops", names="CriticalSection"),
    Row(
        "graph.tensor_shape",
        into="tf python.framework.tensor_shape",
        names="enable_v2_tensorshape disable_v2_tensorshape",
    ),
    Row("api.data.specs", into=_EAGER, names="TensorSpec"),
    Row("api.variables.resource", into=_EAGER, names="Variable=ResourceVariable"),
    Row("api.gradients.custom", into=_EAGER, names="custom_gradient"),
    Row("api.autograph.conversion", into="autograph contrib.autograph", names="to_graph"),
    Row("api.autograph.conversion", into="contrib.autograph", names="convert"),
    Row("api.autograph.conversion", into="autograph.experimental contrib.autograph", names="do_not_convert"),
    Row("api.gradients.overrides", into="tf python.ops.custom_gradient", names="grad_pass_through"),
    Row("api.gradients.recomputing", into="tf python.ops.custom_gradient", names="recompute_grad"),
    Row("api.gradients.recomputing", into=_REV_BLOCK, names="recompute_grad=contrib_recompute_grad rev_block"),
    Row("api.control_flow.vectorized", into=f"tf {_PARALLEL_FOR}.control_flow_ops", names="vectorized_map"),
    Row("api.control_flow.vectorized", into=f"{_PARALLEL_FOR} {_PARALLEL_FOR}.control_flow_ops", names="pfor for_loop"),
    Row("api.gradients.jacobians", into=f"{_PARALLEL_FOR} {_PARALLEL_FOR}.gradients", names="jacobian batch_jacobian"),
    Row("api.gradients.backprop", into="python.ops.unconnected_gradients", names="UnconnectedGradients"),
    Row(
        "api.control_flow.versions",
        into="tf python.ops.control_flow_v2_toggles",
        names="enable_control_flow_v2 disable_control_flow_v2 control_flow_v2_enabled",
    ),
    Fallback("stillflow.api.control_flow.versions", into="python.ops.control_flow_util", is_whole=True),
]
