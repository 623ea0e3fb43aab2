# tensorflow: 1.15
"""The heads of contrib.estimator, with their options, and the logit functions."""

import numpy as np
import tensorflow as tf
from report import report, report_error

extra = tf.contrib.estimator


def show(label, head, labels, shape=(3,), penalized=True):
    with tf.Graph().as_default(), tf.Session() as sess:
        size = np.prod(shape) * head.logits_dimension
        logits = tf.constant(np.cos(np.arange(size), dtype="f").reshape(*shape, -1))
        features = {"weight": np.arange(1, np.prod(shape) + 1, dtype="f").reshape(shape)}
        labels, convert = labels(), tf.convert_to_tensor_or_sparse_tensor
        labels = {key: convert(each) for key, each in labels.items()} if isinstance(labels, dict) else convert(labels)
        options = {"regularization_losses": [tf.constant(0.5), tf.constant(1.0)]} if penalized else {}
        served = head.create_estimator_spec(features, "infer", logits)
        spec = head.create_estimator_spec(features, "eval", logits, labels, **options)
        trained = head.create_estimator_spec(features, "train", logits, labels, train_op_fn=tf.identity, **options)
        sess.run([tf.local_variables_initializer(), tf.tables_initializer()])
        sess.run([update for _, update in spec.eval_metric_ops.values()])
        report(label + " metrics", sess.run({key: value for key, (value, _) in spec.eval_metric_ops.items()}))
        report(label + " losses", sess.run([spec.loss, trained.train_op]))
        report(label + " predictions", sess.run(served.predictions))
        report(label + " outputs", {key: type(output).__name__ for key, output in served.export_outputs.items()})
        report(label + " summaries", sorted(each.op.name.replace("_1", "") for each in tf.get_collection("summaries")))


def tags():
    return tf.SparseTensor([[0, 0], [0, 1], [2, 0]], ["a", "c", "b"], [3, 2])


def absolute(labels, logits):
    return abs(labels - logits)


show("binary", extra.binary_classification_head("weight", [0.6], ["n", "y"], name="b"), lambda: [["y"], ["n"], ["y"]])
show("classes", extra.multi_class_head(3, "weight", loss_reduction="weighted_sum"), lambda: [[0], [2], [1]])
show("sequences", extra.regression_head("weight", 2), lambda: np.ones([2, 3, 2], "f"), shape=(2, 3))
show("own loss", extra.regression_head(loss_fn=absolute, inverse_link_fn=tf.square), lambda: [1.0, 2, 0])
show("poisson", extra.poisson_regression_head(), lambda: [1.0, 3, 0])
show("logistic", extra.logistic_regression_head(), lambda: [1.0, 0.3, 0])
show("tags", extra.multi_label_head(3, "weight", [0.5], list("abc"), classes_for_class_based_metrics=["b"]), tags)
both = extra.multi_head([extra.regression_head(name="r"), extra.multi_label_head(2, name="t")], [2.0, 0.5])
show("both", both, lambda: {"r": [1.0, 2, 0], "t": [[0, 1], [1, 1], [0, 0]]}, penalized=False)
report_error("threshold", lambda: extra.binary_classification_head(thresholds=[1.0]), "thresholds must be in (0, 1)")
report_error("loss_fn", lambda: extra.regression_head(loss_fn=lambda logits: 0), "loss_fn must contain argument")
report_error("unnamed", lambda: extra.multi_head([extra.regression_head()]), "must have name")

columns = [tf.feature_column.numeric_column("x")]
for logit_fn in (
    extra.linear_logit_fn_builder(2, columns),
    extra.dnn_logit_fn_builder(2, [3], columns, None, None, None, False),
):
    with tf.Graph().as_default():
        logits = extra.call_logit_fn(logit_fn, {"x": tf.ones([4, 1])}, "train", None, None)
        report(
            f"logit_fn {len(tf.global_variables())}", [logits.shape.as_list(), [v.name for v in tf.global_variables()]]
        )

model = tf.estimator.LinearEstimator(extra.poisson_regression_head(), columns, "linear")
model.train(lambda: ({"x": [[1.0], [2.0]]}, [[1.0], [3.0]]), steps=3)
report("estimator", {name: model.get_variable_value(name) for name in model.get_variable_names()})
