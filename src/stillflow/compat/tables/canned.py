from stillflow.compat.rows import Row

_PUBLIC = "estimator python.estimator.estimator_lib"
_HOME = "python.estimator.canned"
_CONTRIB = "contrib.estimator.python.estimator"
_HOMES = {"Baseline": "baseline", "Linear": "linear", "DNN": "dnn", "DNNLinearCombined": "dnn_linear_combined"}

ROWS = [
    *(
        Row(
            "api.canned.estimators",
            into=f"{_PUBLIC} {_HOME}.{home}",
            names=f"{model}Classifier {model}Regressor {model}Estimator",
        )
        for model, home in _HOMES.items()
    ),
    Row(
        "api.canned.parsing",
        into=f"{_PUBLIC} {_HOME}.parsing_utils",
        names="classifier_parse_example_spec regressor_parse_example_spec",
    ),
    Row("api.canned.models", into=f"{_HOME}.optimizers", names="get_optimizer_instance"),
    Row("api.canned.head_protocol", into=f"{_HOME}.head", names="_Head=Head LossSpec"),
    Row(
        "api.canned.heads",
        into=f"{_HOME}.head",
        names="""_regression_head=RegressionHead _regression_head_with_mean_squared_error_loss=RegressionHead
        _multi_class_head_with_softmax_cross_entropy_loss=MultiClassHead
        _binary_logistic_head_with_sigmoid_cross_entropy_loss=BinaryHead
        _binary_logistic_or_multi_class_head=classification_head""",
    ),
    Row(
        "api.canned.contrib_heads",
        into=f"contrib.estimator {_CONTRIB}.head",
        names="""binary_classification_head multi_class_head regression_head poisson_regression_head
        logistic_regression_head multi_label_head=MultiLabelHead""",
    ),
    Row("api.canned.multi_head", into=f"contrib.estimator {_CONTRIB}.multi_head", names="multi_head=MultiHead"),
    Row("api.canned.logit_fns", into=f"{_HOME}.dnn", names="_dnn_logit_fn_builder=dnn_logit_fn_builder"),
    Row("api.canned.logit_fns", into=f"{_HOME}.linear", names="_linear_logit_fn_builder=linear_logit_fn_builder"),
    Row(
        "api.canned.public_heads",
        into=_PUBLIC,
        names="""Head RegressionHead PoissonRegressionHead LogisticRegressionHead BinaryClassHead MultiClassHead
        MultiLabelHead MultiHead""",
    ),
    Row("api.canned.keys", into=f"{_HOME}.metric_keys", names="MetricKeys"),
    Row("api.canned.keys", into=f"{_HOME}.prediction_keys", names="PredictionKeys"),
    Row(
        "api.canned.logit_fns",
        into=f"contrib.estimator estimator.experimental {_CONTRIB}.logit_fns",
        names="call_logit_fn dnn_logit_fn_builder linear_logit_fn_builder",
    ),
]
