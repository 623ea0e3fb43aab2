"""`contrib.learn`. Its MNIST reader is in `mnist.py`."""

from stillflow.compat.rows import Alias, Row

_HOME = "contrib.learn.python.learn"
_PUBLIC = f"contrib.learn {_HOME}"
_ESTIMATORS = f"{_HOME}.estimators"
_EXPORT_UTILS = f"{_HOME}.utils.saved_model_export_utils"
_MONITORS = f"{_HOME}.monitors"
_SUBMODULES = ("estimators", "monitors", "utils", "preprocessing", "learn_runner", "graph_actions", "metric_spec")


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
    Row(
        "api.learn.monitors",
        into=_MONITORS,
        names="""StopAtStep PrintTensor LoggingTrainable SummarySaver ValidationMonitor CaptureVariable NanLoss
        get_default_monitors""",
    ),
    Row(
        "api.learn.heads",
        into=_estimators("head"),
        names="regression_head poisson_regression_head multi_class_head multi_label_head=MultiLabelHead",
    ),
    Row("api.learn.head_protocol", into=_estimators("head"), names="Head no_op_train_fn"),
    Row("api.learn.multi_head", into=_estimators("head"), names="multi_head=MultiHead"),
    *(
        Row(
            f"api.learn.canned.{home}",
            into=_estimators(home),
            names=f"{model}Classifier {model}Regressor {model}Estimator",
        )
        for model, home in {"Linear": "linear", "DNN": "dnn", "DNNLinearCombined": "dnn_linear_combined"}.items()
    ),
    Row("api.learn.experiment", into=f"{_PUBLIC} {_HOME}.experiment {_HOME}.learn_runner", names="Experiment"),
    Row("api.learn.runner", into=f"{_HOME}.learn_runner", names="run"),
    Row("api.learn.export_strategies", into=f"{_PUBLIC} {_HOME}.export_strategy", names="ExportStrategy"),
    Row("api.learn.export_strategies", into=f"{_PUBLIC} {_HOME}.utils {_EXPORT_UTILS}", names="make_export_strategy"),
    Row(
        "api.learn.export_strategies",
        into=_EXPORT_UTILS,
        names="make_parsing_export_strategy make_best_model_export_strategy BestModelSelector get_most_recent_export",
    ),
    Row("api.estimator.export.exporters", into=_EXPORT_UTILS, names="garbage_collect_exports"),
    Row(
        "api.learn.reading",
        into=f"{_PUBLIC} {_HOME}.learn_io {_HOME}.learn_io.graph_io",
        names="""read_batch_examples read_batch_features read_batch_record_features read_keyed_batch_examples
        read_keyed_batch_features""",
    ),
    Row("api.learn.feeding", into=f"{_HOME}.learn_io {_HOME}.learn_io.numpy_io", names="numpy_input_fn"),
    Row("api.learn.feeding", into=f"{_HOME}.learn_io {_HOME}.learn_io.pandas_io", names="pandas_input_fn"),
    Row("api.learn.graph_actions", into=f"{_PUBLIC} {_HOME}.graph_actions", names="run_n run_feeds infer"),
    Row(
        "api.learn.preprocessing",
        into=f"{_HOME}.preprocessing {_HOME}.preprocessing.text",
        names="VocabularyProcessor ByteProcessor tokenizer TOKENIZER_RE",
    ),
    Row(
        "api.learn.preprocessing",
        into=f"{_HOME}.preprocessing {_HOME}.preprocessing.categorical_vocabulary",
        names="CategoricalVocabulary",
    ),
    Row("api.learn.csv_datasets", into=f"{_HOME}.datasets.base", names="load_csv_with_header load_csv_without_header"),
    Alias(f"{_HOME}.learn_io", into=f"contrib.learn.io {_HOME}.io"),
    Alias(f"{_ESTIMATORS}.head", into="contrib.learn.head"),
    *(Alias(f"{_HOME}.{name}", into=f"contrib.learn.{name}") for name in _SUBMODULES),
    *(
        Alias(f"python.training.{name}", into=f"{_HOME}.{name}")
        for name in ("monitored_session", "session_run_hook", "basic_session_run_hooks")
    ),
]
