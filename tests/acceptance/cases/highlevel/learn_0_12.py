# tensorflow: 0.12
"""contrib.learn in 0.12: a model function that builds its loss in every mode, and a classifier on arrays."""

import numpy as np
import tensorflow as tf
from report import report

learn = tf.contrib.learn
x, y = np.float32([[1, 2], [2, 1], [0, 1], [-1, 3], [2, 2]]), np.int32([1, 2, 0, 0, 1])


def model(features, target):
    logits = tf.contrib.layers.linear(features, 3, weights_initializer=tf.constant_initializer(0.1))
    loss = tf.contrib.losses.softmax_cross_entropy(logits, tf.one_hot(target, 3))
    train_op = tf.contrib.layers.optimize_loss(loss, tf.contrib.framework.get_global_step(), 0.1, "SGD")
    return {"class": tf.argmax(logits, 1), "chances": tf.nn.softmax(logits)}, loss, train_op


estimator = learn.Estimator(model_fn=model, model_dir="own")
estimator.fit(x, y, steps=4, batch_size=3)
report("variables", estimator.get_variable_names())
accuracy = learn.MetricSpec(tf.contrib.metrics.streaming_accuracy, prediction_key="class")
report("evaluate", estimator.evaluate(x, y, metrics={"accuracy": accuracy}))
report("predict", list(estimator.predict(x)))

classifier = learn.LinearClassifier(learn.infer_real_valued_columns_from_input(x), "linear", n_classes=3)
classifier.fit(x=x, y=y, steps=3)
report("classifier", [classifier.evaluate(x=x, y=y), list(classifier.predict_proba(x))])
report("weights", classifier.get_variable_value("linear//weight"))
