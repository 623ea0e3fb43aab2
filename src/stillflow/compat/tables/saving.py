"""Checkpoints, exported graphs and summaries."""

from stillflow.compat.rows import Row

_TRAIN = "train python.training.training"
_SAVER = "python.training.saver"
_SUMMARY = "summary python.summary.summary"
_UTILS = "python.training.checkpoint_utils"
_EVALUATION = "contrib.training contrib.training.python.training.evaluation"
_HPARAM = "contrib.training.python.training.hparam"
_CONTRIB_UTILS = "contrib.framework contrib.framework.python.framework.checkpoint_utils"

ROWS = [
    Row("api.saving.saver", into=f"{_TRAIN} {_SAVER}", names="Saver"),
    Row(
        "api.saving.state",
        into=f"{_TRAIN} {_SAVER} python.training.checkpoint_management",
        names="""latest_checkpoint get_checkpoint_state update_checkpoint_state generate_checkpoint_state_proto
        checkpoint_exists get_checkpoint_mtimes remove_checkpoint""",
    ),
    Row("api.saving.saver_ops", into=_SAVER, names="BaseSaverBuilder BulkSaverBuilder"),
    Row(
        "api.saving.saveables",
        into="python.training.saving.saveable_object python.training.saveable_object",
        names="SaveSpec SaveableObject",
    ),
    Row(
        "api.saving.saveables",
        into="python.training.saving.saveable_object_util",
        names="""op_list_to_dict saveable_objects_for_op validate_and_slice_inputs
        ReferenceVariableSaveable=VariableSaveable ResourceVariableSaveable=VariableSaveable""",
    ),
    Row("api.saving.state", into="python.training.checkpoint_management", names="meta_graph_filename=meta_path"),
    Row("api.saving.state", into=f"{_TRAIN} {_UTILS} {_EVALUATION}", names="checkpoints_iterator"),
    Row("api.saving.state", into=f"{_UTILS} {_EVALUATION}", names="wait_for_new_checkpoint"),
    Row("api.saving.warm_starts", into=f"{_TRAIN} {_UTILS}", names="init_from_checkpoint"),
    Row("api.saving.warm_starts", into=_CONTRIB_UTILS, names="init_from_checkpoint=contrib_init_from_checkpoint"),
    Row("api.saving.warm_starts", into=f"{_TRAIN} python.training.warm_starting_util", names="warm_start VocabInfo"),
    Row("api.train.hparams", into=f"contrib.training {_HPARAM}", names="HParams parse_values"),
    Row("formats.messages", into=f"contrib.training {_HPARAM}_pb2", names="HParamDef"),
    Row("api.saving.reading", into=f"{_TRAIN} python.pywrap_tensorflow", names="NewCheckpointReader=CheckpointReader"),
    Row(
        "api.saving.reading",
        into=f"{_TRAIN} python.training.checkpoint_utils",
        names="load_checkpoint list_variables load_variable",
    ),
    Row(
        "api.saving.reading",
        into=_CONTRIB_UTILS,
        names="""load_checkpoint=contrib_load_checkpoint list_variables=contrib_list_variables
        load_variable=contrib_load_variable""",
    ),
    Row(
        "api.saving.records",
        into="io python_io python.lib.io.tf_record python.lib.io.python_io",
        names="TFRecordCompressionType TFRecordOptions TFRecordWriter tf_record_iterator",
    ),
    Row("api.summary.summaries", into=_SUMMARY, names="scalar histogram image audio merge merge_all"),
    Row("api.summary.summaries", into=_SUMMARY, names="text tensor_summary get_summary_description"),
    Row("api.summary.summaries", into="python.ops.summary_op_util", names="summary_scope collect"),
    Row("api.saving.printing", into="python.tools.inspect_checkpoint", names="print_tensors_in_checkpoint_file"),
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
