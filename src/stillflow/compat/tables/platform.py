"""Starting a program, flags, logging and text."""

from stillflow.compat.rows import Alias, Fallback, Row

ROWS = [
    Row("api.platform.app", into="app python.platform.app", names="run"),
    Row(
        "api.platform.flags",
        into="flags",
        names="""FLAGS DEFINE_string DEFINE_boolean DEFINE_bool=DEFINE_boolean DEFINE_integer DEFINE_float
        mark_flag_as_required mark_flags_as_required""",
        cached=False,
    ),
    Row(
        "api.platform.resource_loader",
        into="resource_loader python.platform.resource_loader",
        names="get_data_files_path get_path_to_datafile",
    ),
    Fallback("absl.flags", into="flags"),
    Alias("flags", into="app.flags python.platform.flags python.platform.app.flags"),
    Row(
        "api.platform.logs",
        into="python.platform.tf_logging",
        names="""DEBUG INFO WARN ERROR FATAL debug info warn=warning warning error fatal log vlog=log log_if
        log_every_n log_first_n flush get_verbosity set_verbosity TaskLevelStatusMessage=error""",
    ),
    Alias("python.platform.tf_logging", into="logging"),
    Row("api.platform.logs", into="tf python.platform.tf_logging", names="get_logger"),
    Row("api.platform.logs", into="python.platform.tf_logging", names="google2_log_prefix"),
    Row(
        "api.platform.text",
        into="compat python.util.compat",
        names="""as_bytes as_text as_str=as_text as_str_any path_to_str
        bytes_or_text_types integral_types real_types complex_types""",
    ),
]
