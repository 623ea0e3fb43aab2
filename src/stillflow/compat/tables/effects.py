from stillflow.compat.rows import Row

ROWS = [
    Row("api.effects.python_functions", into="tf python.ops.script_ops", names="py_func numpy_function"),
    Row("api.effects.eager_functions", into="tf", names="py_function"),
    Row("api.effects.eager_functions", into="python.ops.script_ops", names="eager_py_func=py_function"),
    Row("api.effects.printing", into="tf python.ops.logging_ops", names="Print timestamp"),
    Row("api.effects.printing", into="tf", names="print=print_v2"),
    Row("api.effects.printing", into="python.ops.logging_ops", names="print_v2"),
    Row(
        "api.effects.session_tensors",
        into="tf python.ops.session_ops",
        names="get_session_handle get_session_tensor delete_session_tensor",
    ),
    Row("ops.effects.session_tensors", into="python.ops.session_ops", names="TensorHandle"),
    Row("api.effects.files", into="tf io python.ops.io_ops", names="read_file write_file matching_files"),
]
