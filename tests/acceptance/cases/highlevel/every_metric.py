# tensorflow: 1.15
"""Every metric over two batches, with and without weights: its values, updates, variables and collections."""

import inspect

import numpy as np
import tensorflow as tf
from report import report, report_error

rng = np.random.RandomState(3)
old = tf.contrib.metrics
SETTINGS = {
    "k": 2,
    "thresholds": [0.3, 0.6],
    "threshold": 0.4,
    "num_classes": 4,
    "dim": 1,
    "specificity": 0.5,
    "sensitivity": 0.6,
    "target_recall": 0.7,
    "precision": 0.6,
    "score_range": [0.0, 1.0],
}


def batch():
    return {
        "truths": rng.randint(2, size=[6, 4]).astype("float32"),
        "scores": rng.randint(21, size=[6, 4]).astype("float32") / 20.3,
        "distinct": rng.rand(6, 4).astype("float32"),
        "classes": rng.randint(4, size=6).astype("int64"),
        "guesses": rng.randint(3, size=6).astype("int64"),
        "sets": rng.randint(-1, 5, size=[6, 3]).astype("int64") * [0, 1, 1] + [1, 0, 0],
        "weights": rng.randint(4, size=6).astype("float32") / 2,
    }


BATCHES = [batch(), batch()]


def inputs_for(name, given):
    truths, scores, weights = given["truths"], given["scores"], given["weights"]
    inputs = {"labels": truths, "predictions": scores, "values": scores, "normalizer": truths * 2}
    inputs.update(weights=weights[:, None], boolean_labels=truths[:, 0] > 0, scores=scores[:, 0])
    if name.endswith("_k"):
        ranked = tf.nn.top_k(given["distinct"], 2).indices
        labels = given["classes"] if name == "streaming_recall_at_k" else given["sets"]
        inputs.update(labels=labels, predictions=given["distinct"], weights=weights)
        inputs.update(predictions_idx=ranked, top_k_predictions=ranked)
    elif name.endswith(("iou", "accuracy", "kappa")):
        inputs.update(labels=given["classes"], weights=weights)
        inputs.update(predictions=given["guesses"], predictions_idx=given["guesses"])
    elif name.endswith(("positives", "negatives", "rate", "recall", "precision")) and "_at_" not in name:
        inputs.update(predictions=scores > 0.5)
    elif name.endswith("equal_thresholds"):
        inputs.update(labels=truths > 0)
    elif name.endswith(("dynamic_auc", "intervals")):
        inputs.update(labels=truths[:, 0], predictions=scores[:, 0], weights=weights + 1)
    return inputs


def observe(module, name, is_weighted, sparse=False, **options):
    with tf.Graph().as_default(), tf.Session() as session:
        given = {key: tf.placeholder(array.dtype, array.shape) for key, array in BATCHES[0].items()}
        parameters = inspect.signature(getattr(module, name)).parameters
        available = dict(SETTINGS, **inputs_for(name, given))
        if sparse:
            kept = tf.where(given["sets"] > 0)
            available["labels"] = tf.SparseTensor(kept, tf.gather_nd(given["sets"], kept), [6, 3])
        wanted = [
            key for key, each in parameters.items() if each.default is each.empty or key in ("labels", "predictions")
        ]
        optional = {"num_thresholds": 5, "metrics_collections": ["values"], "updates_collections": ["updates"]}
        if is_weighted:
            optional["weights"] = available["weights"]
        arguments = {key: available[key] for key in wanted}
        arguments.update({key: each for key, each in optional.items() if key in parameters}, **options)
        value, update = getattr(module, name)(**arguments)
        session.run(tf.local_variables_initializer())
        feeds = [{given[key]: arrays[key] for key in given} for arrays in BATCHES]
        seen = [session.run(update, feed) for feed in feeds]
        seen = [] if name.endswith(("dynamic_auc", "intervals")) else seen
        seen = [each for each in seen + tf.nest.flatten(session.run(value, feeds[0])) if each is not None]
        label = " ".join(
            [name] + ["weighted"] * is_weighted + ["sparse"] * sparse + [str(each) for each in options.values()]
        )
        report(label, seen, atol=2e-5)
        if not (options or sparse):
            collected = [len(tf.get_collection(key)) for key in ("values", "updates", "metric_variables")]
            names = sorted(variable.op.name for variable in tf.local_variables())
            report(label + " keeps", " ".join(names + [str(collected), tf.nest.flatten(value)[0].dtype.name]))


def metrics_of(module):
    others = ("_", "set_", "aggregate", "accuracy", "confusion", "make_all") if module is old else "_"
    return [name for name in dir(module) if callable(getattr(module, name)) and not name.startswith(others)]


for module in (tf.metrics, old):
    for name in metrics_of(module):
        observe(module, name, module is tf.metrics or not name.startswith("streaming_mean"))
for name in ["auc", "mean", "mean_iou", "mean_per_class_accuracy", "average_precision_at_k"]:
    observe(tf.metrics, name, False)
for name in ["precision_at_k", "recall_at_k"]:
    observe(tf.metrics, name, False, class_id=2)
    observe(tf.metrics, name, True, sparse=True)
observe(tf.metrics, "average_precision_at_k", False, sparse=True)
for method in ["careful_interpolation", "minoring", "majoring"]:
    observe(tf.metrics, "auc", True, curve="PR", summation_method=method)
observe(tf.metrics, "auc", False, thresholds=[0.7, 0.2])
observe(old, "streaming_concat", False, axis=1, max_size=7)
observe(old, "streaming_dynamic_auc", True, curve="PR")
observe(old, "auc_with_confidence_intervals", False, logit_transformation=False)
observe(old, "recall_at_precision", False, strict_mode=True)
observe(old, "cohen_kappa", False)

session = tf.Session()
report(
    "batch accuracy", session.run([old.accuracy(tf.constant([1, 2]), tf.constant([1, 3]), w) for w in (None, [3.0, 1])])
)
report("confusion", session.run(old.confusion_matrix([0, 1], [1, 1])))
report("aggregated", [list(each) for each in old.aggregate_metrics((1, 2), (3, 4))])
report_error("weights do not fit", lambda: tf.metrics.mean(tf.ones([2, 3]), tf.ones([2, 2])))
report_error("shapes differ", lambda: tf.metrics.accuracy(tf.ones([2]), tf.ones([3])))
report_error("unknown curve", lambda: old.streaming_curve_points([1], [0.5], curve="DET"))
report_error("label too large", lambda: session.run(tf.confusion_matrix([2], [0], 2)))
