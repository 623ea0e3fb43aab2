"""The internals that TensorFlow Probability imports."""

from stillflow.compat.rows import Row

_PASSES = {
    "converters.break_statements converters.continue_statements converters.return_statements": "transform",
    "core.converter": "ProgramContext",
    "core.naming": "Namer",
    "pyct.anno": "getanno",
    "pyct.common_transformers.anf": "transform",
    "pyct.compiler": "ast_to_object",
    "pyct.inspect_utils": "getfutureimports",
    "pyct.parser": "parse_entity",
    "pyct.qual_names": "QN",
    "pyct.templates": "replace",
    "pyct.transformer": "Base",
}

ROWS = [
    *(
        Row("api.platform.autograph_passes", into=f"python.autograph.{module}", names=f"{name}=Absent")
        for modules, name in _PASSES.items()
        for module in modules.split()
    ),
    Row("api.platform.lazy_loading", into="python.util.lazy_loader", names="LazyLoader"),
    Row("api.array.shapes", into="python.framework.common_shapes", names="broadcast_shape=broadcast_static_shape"),
    Row("api.control_flow.branches", into="python.ops.control_flow_ops", names="_case_helper=case_by"),
    Row("api.control_flow.branches", into="python.pywrap_tensorflow", names="TF_TryEvaluateConstant_wrapper=folded"),
    Row("api.data.specs", into="python.framework.type_spec", names="BatchableTypeSpec=TypeSpec"),
    Row("graph.composites", into="python.framework.composite_tensor", names="CompositeTensor=Composite"),
    Row("api.linear_operators.sums", into="python.ops.linalg.linear_operator_addition", names="add_operators"),
    Row(
        "api.linear_operators.broadcasting",
        into="python.ops.linalg.linear_operator_util",
        names="""broadcast_matrix_batch_dims cholesky_solve_with_broadcast matrix_solve_with_broadcast
        matrix_triangular_solve_with_broadcast""",
    ),
    Row("graph.tensor", into="python.framework.ops", names="EagerTensor"),
    Row("api.nn.convolution", into="python.ops.nn_ops", names="Convolution"),
    Row("api.keras.nodes", into="python.keras.utils.tf_utils", names="register_symbolic_tensor_type"),
    Row("api.keras.layers.lambdas", into="python.keras.utils.generic_utils", names="func_dump func_load"),
    Row("api.keras.catalogs", into="keras.utils python.keras.utils.generic_utils", names="deserialize_keras_object"),
    Row("api.platform.inspection", into="python.util.tf_inspect", names="_inspect=inspect"),
    Row("runtime.conversions", into="python.client.session", names="register_session_run_conversion_functions"),
]
