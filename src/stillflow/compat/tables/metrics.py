from stillflow.compat.rows import Row

_IMPL = "python.ops.metrics_impl"
_METRICS = f"metrics python.ops.metrics {_IMPL}"

ROWS = [
    Row("api.metrics.state", into=_IMPL, names="metric_variable"),
    Row("api.losses.weights", into=_IMPL, names="_remove_squeezable_dimensions=squeeze_or_expand"),
    Row(
        "api.metrics.means",
        into=_METRICS,
        names="""mean mean_tensor accuracy percentage_below mean_absolute_error mean_squared_error
        root_mean_squared_error mean_relative_error mean_cosine_distance""",
    ),
    Row(
        "api.metrics.binary",
        into=_METRICS,
        names="true_positives false_negatives true_negatives false_positives precision recall",
    ),
    Row(
        "api.metrics.thresholds",
        into=_METRICS,
        names="""true_positives_at_thresholds false_negatives_at_thresholds true_negatives_at_thresholds
        false_positives_at_thresholds precision_at_thresholds recall_at_thresholds""",
    ),
    Row("api.metrics.curves", into=_METRICS, names="auc sensitivity_at_specificity specificity_at_sensitivity"),
    Row("api.metrics.classes", into=_METRICS, names="mean_iou mean_per_class_accuracy"),
    Row("api.metrics.classes", into="tf math python.ops.confusion_matrix", names="confusion_matrix"),
]
