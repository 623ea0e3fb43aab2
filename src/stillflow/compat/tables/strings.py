from stillflow.compat.rows import Row

ROWS = [
    Row("api.strings.conversions", into="tf python.ops.string_ops", names="as_string string_join"),
    Row("api.strings.conversions", into="tf python.ops.parsing_ops", names="string_to_number"),
    Row("api.strings.conversions", into="python.ops.string_ops", names="string_format"),
    Row("api.strings.conversions", into="dtypes", names="as_string"),
    Row(
        "api.strings.conversions",
        into="strings",
        names="as_string format=string_format join=string_join to_number=string_to_number",
    ),
]
