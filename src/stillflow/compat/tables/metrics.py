from stillflow.compat.rows import Alias, Row

_IMPL = "python.ops.metrics_impl"
_METRICS = f"metrics python.ops.metrics {_IMPL}"
_CONTRIB = "contrib.metrics contrib.metrics.python.ops.metric_ops"

ROWS = [
    Row("api.metrics.state", into=_IMPL, names="metric_variable _aggregate_variable=published_value"),
    Row("api.metrics.thresholds", into=_IMPL, names="_confusion_matrix_at_thresholds=confusion_matrix_at_thresholds"),
    Row(
        "api.metrics.ranking",
        into=_IMPL,
        names="_streaming_sparse_average_precision_at_top_k=average_precision_at_top_k",
    ),
    Row("api.math.arithmetic", into=_IMPL, names="_safe_scalar_div=divide_no_nan"),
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
    Row(
        "api.metrics.ranking",
        into=_METRICS,
        names="""precision_at_k precision_at_top_k recall_at_k recall_at_top_k average_precision_at_k
        sparse_precision_at_k=precision_at_k sparse_average_precision_at_k=average_precision_at_k""",
    ),
    Row(
        "api.metrics.contrib",
        into=_CONTRIB,
        names="""streaming_accuracy streaming_mean_absolute_error streaming_mean_cosine_distance
        streaming_mean_relative_error streaming_mean_squared_error streaming_root_mean_squared_error
        streaming_true_positives streaming_false_negatives streaming_true_negatives
        streaming_false_positives streaming_precision streaming_recall streaming_precision_at_thresholds
        streaming_recall_at_thresholds streaming_auc streaming_sensitivity_at_specificity
        streaming_specificity_at_sensitivity streaming_mean_iou streaming_sparse_average_precision_at_k
        streaming_sparse_precision_at_k streaming_sparse_recall_at_k streaming_true_positives_at_thresholds
        streaming_false_negatives_at_thresholds streaming_true_negatives_at_thresholds
        streaming_false_positives_at_thresholds streaming_false_positive_rate
        streaming_false_positive_rate_at_thresholds streaming_false_negative_rate
        streaming_false_negative_rate_at_thresholds streaming_recall_at_k
        streaming_sparse_precision_at_top_k sparse_recall_at_top_k count aggregate_metrics
        aggregate_metric_map""",
    ),
    Row("api.metrics.contrib", into="contrib.metrics contrib.metrics.python.metrics.classification", names="accuracy"),
    Row(
        "api.metrics.contrib",
        into="contrib.metrics contrib.metrics.python.ops.confusion_matrix_ops",
        names="confusion_matrix",
    ),
    Row(
        "api.metrics.means",
        into=_CONTRIB,
        names="streaming_mean=mean streaming_mean_tensor=mean_tensor streaming_percentage_less=percentage_below",
    ),
    Row("api.metrics.curves", into=_CONTRIB, names="streaming_curve_points precision_at_recall recall_at_precision"),
    Row("api.metrics.curves", into="contrib.metrics contrib.metrics.python.metrics.classification", names="f1_score"),
    Row("api.metrics.classes", into=_CONTRIB, names="cohen_kappa"),
    Row("api.metrics.ranking", into=_CONTRIB, names="streaming_sparse_average_precision_at_top_k"),
    Row("api.metrics.correlation", into=_CONTRIB, names="streaming_covariance streaming_pearson_correlation"),
    Row(
        "api.metrics.history",
        into=_CONTRIB,
        names="streaming_concat streaming_dynamic_auc auc_with_confidence_intervals",
    ),
    Row("api.metrics.histograms", into=_CONTRIB, names="precision_recall_at_equal_thresholds"),
    Row(
        "api.metrics.histograms",
        into="contrib.metrics contrib.metrics.python.ops.histogram_ops",
        names="auc_using_histogram",
    ),
    Alias("contrib.metrics", into="contrib.slim.metrics"),
]
