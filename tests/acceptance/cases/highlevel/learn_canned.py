# tensorflow: 1.15
"""contrib.learn's ready-made estimators and heads: their variables, training, metrics and predictions."""

import numpy as np
import tensorflow as tf
from report import report

learn, layers = tf.contrib.learn, tf.contrib.layers
size = layers.real_valued_column("size", 2)
shop = layers.sparse_column_with_integerized_feature("shop", 3)
embedded = layers.embedding_column(shop, 2)


def show(label, estimator, labels):
    """Calls the model function itself, so that the weights can be set."""
    with tf.Graph().as_default(), tf.Session() as sess:
        step = tf.train.create_global_step()
        features = {
            "size": tf.constant([[1.0, 2], [3, 1], [0, -1]]),
            "shop": tf.SparseTensor([[0, 0], [1, 0], [2, 0]], np.int64([0, 1, 2]), [3, 1]),
            "weight": tf.constant([1.0, 2, 0.5]),
        }
        labels = {k: tf.constant(v) for k, v in labels.items()} if isinstance(labels, dict) else tf.constant(labels)
        ops = estimator.model_fn(features, labels, "eval" if "heads" in label else "train", estimator.config)
        sess.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
        for each in tf.trainable_variables():
            shape = each.shape.as_list()
            each.load(np.cos(len(each.op.name) + np.arange(np.prod(shape))).reshape(shape))
        sess.run([update for _, update in ops.eval_metric_ops.values()])
        report(label + " metrics", sess.run({key: value for key, (value, _) in ops.eval_metric_ops.items()}))
        report(label + " predictions", sess.run([ops.loss, ops.predictions]))
        served = ops.output_alternatives or {}
        report(label + " served", {key: [kind, sess.run(tensors)] for key, (kind, tensors) in served.items()})
        saved = [
            each._save_slice_info.full_name if each._save_slice_info else each.op.name for each in tf.global_variables()
        ]
        report(label + " variables", sorted(saved))
        if ops.train_op is not None and "centered" not in label:  # Centering races with the main step.
            sess.run(ops.train_op)
            report(label + " trained", sess.run([ops.loss, step]))


weighted = {"weight_column_name": "weight"}
show("linear", learn.LinearClassifier([size, shop], gradient_clip_norm=0.5, **weighted), [[0], [1], [1]])
show("centered", learn.LinearRegressor([size], enable_centered_bias=True, label_dimension=2), np.eye(3, 2, dtype="f"))
show("named optimizer", learn.LinearRegressor([size, shop], optimizer="SGD", **weighted), [[0.0], [1], [3]])
options = {"n_classes": 3, "label_keys": ["a", "b", "c"], "embedding_lr_multipliers": {embedded: 5.0}}
show("deep", learn.DNNClassifier([3], [size, embedded], activation_fn=tf.tanh, **options), ["a", "c", "b"])
show("core columns", learn.DNNRegressor([2], [tf.feature_column.numeric_column("size", 2)]), [0.0, 1, 3])
both = {"linear_feature_columns": [shop], "dnn_feature_columns": [size], "dnn_hidden_units": [2]}
show("combined", learn.DNNLinearCombinedClassifier(fix_global_step_increment_bug=True, **both), [0, 1, 1])
heads = [
    learn.multi_class_head(3, "kind", head_name="kind", metric_class_ids=[1]),
    learn.multi_label_head(2, "tags", head_name="tags", metric_class_ids=[0]),
    learn.poisson_regression_head("count", head_name="count", **weighted),
]
labels = {"kind": [0, 2, 1], "tags": [[0, 1], [1, 1], [0, 0]], "count": [1.0, 0, 4]}
show("heads", learn.LinearEstimator([size], learn.multi_head(heads, [1.0, 2.0, 0.5])), labels)
