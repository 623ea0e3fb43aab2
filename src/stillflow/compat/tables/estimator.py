"""`tf.estimator`, with its parts in contrib."""

from stillflow.compat.rows import Alias, Row

_HOME = "python.estimator"
_PUBLIC = f"estimator {_HOME}.estimator_lib"
_EXPORT = f"estimator.export {_HOME}.export.export_lib"
_MODEL_UTILS = "python.saved_model.model_utils"
_OUTPUTS = f"{_HOME}.export.export_output {_MODEL_UTILS}.export_output {_MODEL_UTILS} {_HOME}.export.export_lib"
_RECEIVERS = f"{_HOME}.export.export {_HOME}.export.export_lib"
_CONTRIB = "contrib.estimator.python.estimator"
_EXPERIMENTAL = "estimator.experimental contrib.estimator"
_PREDICTOR = "contrib.predictor"


def _tpu(module: str) -> str:
    return f"estimator.tpu contrib.tpu contrib.tpu.python.tpu.{module} {_HOME}.tpu.{module}"


ROWS = [
    Row("api.estimator.estimator", into=f"{_PUBLIC} {_HOME}.estimator", names="Estimator"),
    Row(
        "api.estimator.estimator",
        into=f"{_HOME}.estimator",
        names="EstimatorV2=Estimator _load_global_step_from_checkpoint_dir=load_global_step_from_checkpoint_dir",
    ),
    Row("api.estimator.warm_starts", into=f"{_PUBLIC} {_HOME}.estimator", names="WarmStartSettings"),
    Row("api.saving.warm_starts", into=f"{_PUBLIC} {_HOME}.estimator", names="VocabInfo"),
    Row("api.estimator.modes", into=f"{_PUBLIC} {_HOME}.model_fn {_HOME}.mode_keys", names="ModeKeys"),
    Row("api.estimator.spec", into=f"{_PUBLIC} {_HOME}.model_fn", names="EstimatorSpec"),
    Row(
        "api.estimator.spec",
        into=f"{_HOME}.model_fn",
        names="LOSS_METRIC_KEY AVERAGE_LOSS_METRIC_KEY _TPUEstimatorSpec=BaseTPUEstimatorSpec",
    ),
    Row(
        "api.estimator.spec",
        into=f"{_HOME}.model_fn {_HOME}.estimator",
        names="verify_model_fn_args _verify_model_fn_args=verify_model_fn_args _VALID_MODEL_FN_ARGS=MODEL_FN_ARGS",
    ),
    Row("api.callables", into=f"{_HOME}.util python.util.function_utils", names="fn_args"),
    Row("api.estimator.inputs", into=f"{_HOME}.util", names="parse_input_fn_result=features_and_labels"),
    Row("api.estimator.run_config", into=f"{_PUBLIC} {_HOME}.run_config", names="RunConfig"),
    Row(
        "api.estimator.run_config",
        into=f"{_HOME}.run_config",
        names="get_default_session_config=default_session_config",
    ),
    Row("api.estimator.tf_config", into=f"{_HOME}.run_config", names="TaskType"),
    Row(
        "api.estimator.train_and_evaluate",
        into=f"{_PUBLIC} {_HOME}.training",
        names="train_and_evaluate TrainSpec EvalSpec",
    ),
    Row(
        "api.estimator.array_inputs",
        into=f"estimator.inputs {_HOME}.inputs.inputs {_HOME}.inputs.numpy_io",
        names="numpy_input_fn",
    ),
    Row(
        "api.estimator.array_inputs",
        into=f"estimator.inputs {_HOME}.inputs.inputs {_HOME}.inputs.pandas_io",
        names="pandas_input_fn",
    ),
    Row(
        "api.estimator.export.exporters",
        into=f"{_PUBLIC} {_HOME}.exporter",
        names="Exporter BestExporter FinalExporter LatestExporter",
    ),
    Row(
        "api.estimator.export.outputs",
        into=f"estimator.export {_OUTPUTS}",
        names="ExportOutput ClassificationOutput RegressionOutput PredictOutput",
    ),
    Row(
        "api.estimator.export.outputs", into=_OUTPUTS, names="TrainOutput EvalOutput _SupervisedOutput=SupervisedOutput"
    ),
    Row("api.estimator.export.outputs", into=f"{_RECEIVERS} {_MODEL_UTILS}", names="get_export_outputs"),
    Row(
        "api.estimator.export.receivers",
        into=f"{_EXPORT} {_HOME}.export.export",
        names="""ServingInputReceiver TensorServingInputReceiver build_parsing_serving_input_receiver_fn
        build_raw_serving_input_receiver_fn""",
    ),
    Row(
        "api.estimator.export.receivers",
        into=f"{_RECEIVERS} {_EXPERIMENTAL}",
        names="build_raw_supervised_input_receiver_fn build_supervised_input_receiver_fn_from_input_fn",
    ),
    Row(
        "api.estimator.export.receivers",
        into=_RECEIVERS,
        names="SupervisedInputReceiver UnsupervisedInputReceiver wrap_and_check_input_tensors",
    ),
    Row(
        "api.estimator.export.saved_models",
        into=f"{_RECEIVERS} {_MODEL_UTILS}",
        names="""build_all_signature_defs export_outputs_for_mode get_timestamped_export_dir get_temp_export_dir
        EXPORT_TAG_MAP SIGNATURE_KEY_MAP""",
    ),
    Row(
        "api.estimator.early_stopping",
        into=f"{_EXPERIMENTAL} {_HOME}.early_stopping",
        names="""make_early_stopping_hook stop_if_higher_hook stop_if_lower_hook stop_if_no_increase_hook
        stop_if_no_decrease_hook""",
    ),
    Row("api.estimator.eval_records", into=f"contrib.estimator {_HOME}.early_stopping", names="read_eval_metrics"),
    Row(
        "api.estimator.early_stopping",
        into=f"{_EXPERIMENTAL} {_HOME}.hooks.hooks",
        names="make_stop_at_checkpoint_step_hook",
    ),
    Row(
        "api.estimator.in_memory_evaluation", into=f"{_EXPERIMENTAL} {_HOME}.hooks.hooks", names="InMemoryEvaluatorHook"
    ),
    Row("api.estimator.extenders", into=f"{_PUBLIC} {_HOME}.extenders", names="add_metrics"),
    Row(
        "api.estimator.extenders",
        into=f"contrib.estimator {_CONTRIB}.extenders",
        names="add_metrics clip_gradients_by_norm forward_features",
    ),
    Row(
        "api.estimator.extenders",
        into=f"contrib.estimator {_CONTRIB}.export",
        names="export_saved_model_for_mode export_all_saved_models",
    ),
    Row(
        "api.estimator.towers",
        into=f"contrib.estimator {_CONTRIB}.replicate_model_fn",
        names="TowerOptimizer replicate_model_fn",
    ),
    Row(
        "api.estimator.predictors",
        into=f"{_PREDICTOR} {_PREDICTOR}.predictor_factories",
        names="from_estimator=CoreEstimatorPredictor from_saved_model=SavedModelPredictor",
    ),
    Row("api.estimator.predictors", into=f"{_PREDICTOR}.predictor", names="Predictor"),
    Row("api.estimator.predictors", into=f"{_PREDICTOR}.core_estimator_predictor", names="CoreEstimatorPredictor"),
    Row("api.estimator.predictors", into=f"{_PREDICTOR}.saved_model_predictor", names="SavedModelPredictor"),
    Row("api.estimator.tpu", into=_tpu("tpu_config"), names="InputPipelineConfig RunConfig TPUConfig"),
    Row("api.estimator.tpu", into=_tpu("tpu_estimator"), names="TPUEstimator"),
    Row("api.estimator.spec", into=_tpu("tpu_estimator"), names="TPUEstimatorSpec"),
    Row("api.estimator.tpu", into="tpu contrib.tpu contrib.tpu.python.tpu.tpu_optimizer", names="CrossShardOptimizer"),
    Row("api.estimator.tpu", into="tpu contrib.tpu contrib.tpu.python.ops.tpu_ops", names="cross_replica_sum"),
    Row("api.estimator.tpu", into="contrib.cluster_resolver distribute.cluster_resolver", names="TPUClusterResolver"),
    Row("api.keras.metrics", into="keras.metrics python.keras.metrics", names="Metric Mean Sum"),
    Alias("estimator.export", into=f"{_HOME}.estimator_lib.export"),
    Alias("estimator.inputs", into=f"{_HOME}.estimator_lib.inputs"),
]
