# tensorflow: 1.15
"""The ready-made estimators: their variables, training, metrics, predictions and serving signatures."""

import numpy as np
import tensorflow as tf
from report import report, report_error

columns, estimators = tf.feature_column, tf.estimator
size = columns.numeric_column("size")
shop = columns.categorical_column_with_identity("shop", 3)
embedded = columns.embedding_column(shop, 2)
FEATURES = {"size": np.float32([-1, 0.5, 2, 1]), "shop": [0, 2, 1, 2], "weight": [1.0, 2.0, 0.5, 1.0]}


def show(label, estimator, labels):
    """Calls the model function itself, so that the weights can be set."""
    values = {}
    for mode in "train", "eval", "infer":
        with tf.Graph().as_default(), tf.Session() as sess:
            tf.train.create_global_step()
            features = {name: tf.constant(value) for name, value in FEATURES.items()}
            spec = estimator.model_fn(features, tf.constant(labels), mode, estimator.config)
            sess.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
            for each in tf.global_variables():
                shape = each.shape.as_list()
                if each.op.name in values:
                    each.load(values[each.op.name])
                elif each.trainable:
                    each.load(np.cos(len(each.op.name) + np.arange(np.prod(shape))).reshape(shape))
            if mode == "train":
                report(label + " losses", [sess.run([spec.loss, spec.train_op])[0] for _ in range(2)])
                values = sess.run({each.op.name: each for each in tf.global_variables()})
                report(label + " variables", values)
            elif mode == "eval":
                report(label + " metrics", sess.run({name: pair[1] for name, pair in spec.eval_metric_ops.items()}))
            else:
                report(label + " predictions", sess.run(spec.predictions))
                report(label + " served", {name: type(each).__name__ for name, each in spec.export_outputs.items()})


NAMES, PAIRS = ["b", "c", "a", "b"], [[1.0, 0.0], [2.0, 1.0], [0.0, 3.0], [1.0, 1.0]]
show(
    "deep", estimators.DNNClassifier([3], [size, embedded], None, 3, "weight", ["a", "b", "c"], batch_norm=True), NAMES
)
show(
    "linear", estimators.LinearRegressor([size, shop], None, 2, "weight", "Adam", loss_reduction="weighted_mean"), PAIRS
)
both = {"linear_feature_columns": [shop], "dnn_feature_columns": [size, embedded], "dnn_hidden_units": [2]}
show("both", estimators.DNNLinearCombinedClassifier(weight_column="weight", **both), [0, 1, 1, 0])
show("wide alone", estimators.DNNLinearCombinedRegressor(linear_feature_columns=[shop]), [0, 1, 3, 0])
show("baseline", estimators.BaselineClassifier(n_classes=3), [0, 2, 1, 2])
show("mean", estimators.BaselineRegressor(optimizer=lambda: tf.train.GradientDescentOptimizer(0.1)), [0, 2, 1, 2])
report_error("too large a label", lambda: show("bad", estimators.BaselineClassifier(), [0, 2, 1, 2]))
report_error("too many labels", lambda: show("bad", estimators.BaselineRegressor(), PAIRS))
report_error("no columns", estimators.DNNLinearCombinedClassifier)
report("parsing", sorted(estimators.classifier_parse_example_spec([shop], "label", weight_column="weight")))
report("label", list(estimators.regressor_parse_example_spec([shop], "label", label_dimension=2)["label"].shape))
