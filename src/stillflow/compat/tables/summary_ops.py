"""`contrib.summary`, and what libraries ask about eager execution."""

from stillflow.compat.rows import Fallback, Row

_INTERNAL = "python.ops.summary_ops_v2"
_HOMES = f"contrib.summary contrib.summary.summary contrib.summary.summary_ops {_INTERNAL}"

ROWS = [
    Row(
        "api.summary.graph_writers",
        into=_HOMES,
        names="""SummaryWriter create_file_writer create_summary_file_writer=create_file_writer eval_dir flush
        import_event initialize summary_writer_initializer_op""",
    ),
    Row("api.summary.graph_writers", into=_INTERNAL, names="create_noop_writer"),
    Row("api.summary.events_writer", into="python.pywrap_tensorflow", names="EventsWriter"),
    Row(
        "api.summary.recording",
        into=_HOMES,
        names="""all_summary_ops always_record_summaries never_record_summaries record_summaries_every_n_global_steps
        should_record_summaries scalar histogram image audio generic graph""",
    ),
    Row(
        "api.summary.recording",
        into=f"contrib.summary.summary_ops {_INTERNAL}",
        names="record_if summary_writer_function summary_scope get_step set_step write write_raw_pb",
    ),
    Row("api.summary.recording", into="summary", names="all_v2_summary_ops=all_summary_ops"),
    Row("api.summary.graph_writers", into="summary", names="initialize"),
    Row("api.summary.summaries", into="python.ops.summary_op_util", names="clean_tag"),
    Fallback("stillflow.api.generated_ops", into="python.ops.gen_summary_ops contrib.summary.gen_summary_ops"),
    Row(
        "api.platform.modes",
        into="python.eager.context",
        names="Context context context_safe=context eager_mode in_graph_mode in_eager_mode=executing_eagerly",
    ),
    Row(
        "api.platform.modes",
        into="contrib.eager contrib.eager.python.tfe",
        names="enable_eager_execution executing_eagerly in_eager_mode=executing_eagerly",
    ),
]
