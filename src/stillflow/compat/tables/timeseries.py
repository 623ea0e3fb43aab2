"""`contrib.timeseries`."""

from stillflow.compat.rows import Alias, Row

_PUBLIC = "contrib.timeseries"
_HOME = f"{_PUBLIC}.python.timeseries"
# Our module, TensorFlow's, the names that are also public, and the others.
_MODULES = [
    (
        "feature_keys",
        "feature_keys",
        "TrainEvalFeatures FilteringResults",
        "State Times Values PredictionFeatures FilteringFeatures PredictionResults SavedModelLabels",
    ),
    (
        "readers",
        "input_pipeline",
        "NumpyReader CSVReader",
        "TimeSeriesReader TFExampleReader _canonicalize_numpy_data=batched_arrays",
    ),
    ("windows", "input_pipeline", "RandomWindowInputFn WholeDatasetInputFn", "TimeSeriesInputFn"),
    ("windows", "test_utils", "", "AllWindowInputFn"),
    ("continuations", "input_pipeline", "predict_continuation_input_fn", ""),
    ("continuations", "saved_model_utils", "", "predict_continuation cold_start_filter filter_continuation"),
    ("continuations", "model_utils", "", "canonicalize_times_or_steps_from_output"),
    ("continuations", "head", "", "state_to_dictionary"),
    ("statistics", "math_utils", "", "InputStatisticsFromMiniBatch InputStatistics Moments"),
    ("model", "math_utils", "", "replicate_state"),
    ("model", "model", "", "TimeSeriesModel ModelOutputs"),
    ("model", "state_management", "", "PassthroughStateManager FilteringOnlyStateManager"),
    ("networks", "ar_model", "", "FlatPredictionModel LSTMPredictionModel"),
    ("autoregression", "ar_model", "ARModel", "AnomalyMixtureARModel"),
    ("heads", "head", "OneShotPredictionHead", "TimeSeriesRegressionHead"),
    ("heads", "head", "", "time_series_regression_head=TimeSeriesRegressionHead"),
    ("estimators", "estimators", "TimeSeriesRegressor ARRegressor", "LSTMAutoRegressor"),
]

ROWS = [
    *(Row(f"api.timeseries.{ours}", f"{_HOME}.{home}", f"{public} {rest}") for ours, home, public, rest in _MODULES),
    *(Row(f"api.timeseries.{ours}", _PUBLIC, public) for ours, _, public, _ in _MODULES if public),
    Alias(f"{_HOME}.saved_model_utils", into=f"{_PUBLIC}.saved_model_utils"),
]
