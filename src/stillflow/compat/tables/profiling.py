"""Device lists, timelines and model analysis."""

from stillflow.compat.rows import Row

_ANALYZER = "contrib.tfprof.model_analyzer"

ROWS = [
    Row("api.devices", into="python.client.device_lib", names="list_local_devices"),
    Row("api.profiling.timeline", into="python.client.timeline", names="Timeline"),
    Row("api.profiling.analysis", into="profiler python.profiler.model_analyzer", names="profile"),
    Row("api.profiling.analysis", into=_ANALYZER, names="print_model_analysis"),
    Row("api.profiling.options", into="profiler python.profiler.option_builder", names="ProfileOptionBuilder"),
    Row(
        "api.profiling.options",
        into=_ANALYZER,
        names="TRAINABLE_VARS_PARAMS_STAT_OPTIONS FLOAT_OPS_OPTIONS PRINT_ALL_TIMING_MEMORY",
    ),
    Row("formats.messages", into="profiler", names="GraphNodeProto MultiGraphNodeProto"),
]
