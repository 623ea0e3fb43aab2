"""`contrib.learn`. Its MNIST reader is in `mnist.py`."""

from stillflow.compat.rows import Alias, Row

_HOME = "contrib.learn.python.learn"
_PUBLIC = f"contrib.learn {_HOME}"
_ESTIMATORS = f"{_HOME}.estimators"
_EXPORT_UTILS = f"{_HOME}.utils.saved_model_export_utils"
_MONITORS = f"{_HOME}.monitors"


def _estimators(module: str) -> str:
    return f"{_PUBLIC} {_ESTIMATORS} {_ESTIMATORS}.{module}"


ROWS = [
    Row("api.learn.keys", into=f"{_estimators('model_fn')} {_ESTIMATORS}.estimator", names="ModeKeys"),
    Row("api.learn.keys", into=_estimators("constants"), names="ProblemType"),
    Row("api.learn.keys", into=_estimators("prediction_key"), names="PredictionKey"),
    Row("api.learn.keys", into=_estimators("metric_key"), names="MetricKey"),
    Row("api.learn.model_fn_ops", into=f"{_estimators('model_fn')} {_ESTIMATORS}.estimator", names="ModelFnOps"),
    Row("api.learn.run_config", into=_estimators("run_config"), names="RunConfig ClusterConfig Environment"),
    Row("api.estimator.tf_config", into=_estimators("run_config"), names="TaskType"),
    Row(
        "api.learn.estimator",
        into=_estimators("estimator"),
        names="""BaseEstimator Estimator SKCompat NotFittedError infer_real_valued_columns_from_input
        infer_real_valued_columns_from_input_fn""",
    ),
    Row("api.learn.estimator", into=f"{_ESTIMATORS}._sklearn", names="NotFittedError"),
    Row("api.learn.estimator", into=f"{_PUBLIC} {_HOME}.trainable", names="Trainable"),
    Row("api.learn.estimator", into=f"{_PUBLIC} {_HOME}.evaluable", names="Evaluable"),
    Row("api.learn.metric_spec", into=f"{_PUBLIC} {_HOME}.metric_spec", names="MetricSpec"),
    Row(
        "api.learn.tensor_signatures",
        into=f"{_ESTIMATORS}.tensor_signature",
        names="TensorSignature create_signatures create_placeholders_from_signatures tensors_compatible",
    ),
    Row(
        "api.learn.monitor_protocol",
        into=_MONITORS,
        names="BaseMonitor EveryN RunHookAdapterForMonitors replace_monitors_with_hooks",
    ),
    Row("api.monitored.hooks.control", into=f"{_PUBLIC} {_MONITORS}", names="NanLossDuringTrainingError"),
    Row(
        "api.learn.exports",
        into=f"{_PUBLIC} {_HOME}.utils {_HOME}.utils.input_fn_utils",
        names="InputFnOps build_parsing_serving_input_fn build_default_serving_input_fn",
    ),
    Row("api.learn.exports", into=f"{_ESTIMATORS}.estimator", names="GraphRewriteSpec"),
    Row(
        "api.learn.exports",
        into=_EXPORT_UTILS,
        names="""DEFAULT_INPUT_ALTERNATIVE_KEY get_input_alternatives get_output_alternatives build_all_signature_defs
        build_standardized_signature_def""",
    ),
    Row(
        "api.estimator.export.saved_models", into=_EXPORT_UTILS, names="get_timestamped_export_dir get_temp_export_dir"
    ),
    Row(
        "api.learn.exports",
        into="contrib.predictor contrib.predictor.predictor_factories",
        names="from_contrib_estimator=ContribEstimatorPredictor",
    ),
    Row("api.learn.exports", into="contrib.predictor.contrib_estimator_predictor", names="ContribEstimatorPredictor"),
    # MORE
    *(Alias(f"{_HOME}.{name}", into=f"contrib.learn.{name}") for name in ("estimators", "monitors", "utils")),
    *(
        Alias(f"python.training.{name}", into=f"{_HOME}.{name}")
        for name in ("monitored_session", "session_run_hook", "basic_session_run_hooks")
    ),
]
