"""Checkpoints, exported graphs and summaries."""

from stillflow.compat.rows import Row

_TRAIN = "train python.training.training"
_SAVER = "python.training.saver"
_SUMMARY = "summary python.summary.summary"

ROWS = [
    Row("api.saving.saver", into=f"{_TRAIN} {_SAVER}", names="Saver"),
    Row(
        "api.saving.state",
        into=f"{_TRAIN} {_SAVER} python.training.checkpoint_management",
        names="""latest_checkpoint get_checkpoint_state update_checkpoint_state generate_checkpoint_state_proto
        checkpoint_exists get_checkpoint_mtimes remove_checkpoint""",
    ),
    Row("api.saving.reading", into=f"{_TRAIN} python.pywrap_tensorflow", names="NewCheckpointReader=CheckpointReader"),
    Row(
        "api.saving.reading",
        into=f"{_TRAIN} python.training.checkpoint_utils",
        names="load_checkpoint list_variables load_variable",
    ),
    Row(
        "api.saving.reading",
        into="contrib.framework",
        names="""load_checkpoint=contrib_load_checkpoint list_variables=contrib_list_variables
        load_variable=contrib_load_variable""",
    ),
    Row("api.saving.meta_graphs", into=f"{_TRAIN} {_SAVER}", names="export_meta_graph"),
    Row("api.saving.meta_graphs", into=f"{_TRAIN} io python.framework.graph_io", names="write_graph"),
    Row(
        "api.saving.records",
        into="io python_io python.lib.io.tf_record python.lib.io.python_io",
        names="TFRecordCompressionType TFRecordOptions TFRecordWriter tf_record_iterator",
    ),
    Row("api.summary.summaries", into=_SUMMARY, names="scalar histogram image audio merge merge_all"),
    Row(
        "api.summary.summaries",
        into="tf contrib.deprecated python.ops.logging_ops",
        names="scalar_summary histogram_summary image_summary audio_summary merge_summary merge_all_summaries",
    ),
    Row("api.summary.writer", into=f"{_SUMMARY} python.summary.writer.writer", names="FileWriter"),
    Row("api.summary.writer", into=f"{_SUMMARY} python.summary.writer.writer_cache", names="FileWriterCache"),
    Row("api.summary.writer", into=f"{_TRAIN} python.summary.summary_iterator", names="summary_iterator"),
    Row(
        "api.summary.writer",
        into="train python.training.summary_io",
        names="SummaryWriter=FileWriter SummaryWriterCache=FileWriterCache",
    ),
]
