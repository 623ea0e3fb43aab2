from stillflow.compat.rows import Row

ROWS = [
    Row(
        "api.functions.defun",
        into="python.framework.function",
        names="Defun _DefinedFunction=DefinedFunction _OverloadedFunction=OverloadedFunction "
        "get_extra_inputs get_extra_args",
    ),
    Row("api.functions.defun", into="python.framework.ops", names="uid"),
    Row("api.functions.calls", into="python.ops.functional_ops", names="partitioned_call If While For Gradient"),
]
