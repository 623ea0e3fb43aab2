from stillflow.compat.rows import Row

_PUBLIC = "estimator python.estimator.estimator_lib"
_HOME = "python.estimator.canned"
_HOMES = {"Baseline": "baseline", "Linear": "linear", "DNN": "dnn", "DNNLinearCombined": "dnn_linear_combined"}

ROWS = [
    *(
        Row("api.canned.estimators", into=f"{_PUBLIC} {_HOME}.{home}", names=f"{model}Classifier {model}Regressor")
        for model, home in _HOMES.items()
    ),
    Row(
        "api.canned.parsing",
        into=f"{_PUBLIC} {_HOME}.parsing_utils",
        names="classifier_parse_example_spec regressor_parse_example_spec",
    ),
    Row("api.canned.models", into=f"{_HOME}.optimizers", names="get_optimizer_instance"),
]
