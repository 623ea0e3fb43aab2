# tensorflow: 1.15
"""contrib.learn's Estimator, its monitors, exports and experiments, and its input helpers."""

import os

import numpy as np
import tensorflow as tf
from report import report, report_error
from tensorflow.contrib.learn.python.learn import learn_runner, monitors
from tensorflow.contrib.learn.python.learn.estimators import constants, model_fn
from tensorflow.contrib.learn.python.learn.utils import input_fn_utils

learn = tf.contrib.learn
X = np.float32([[1, 2], [2, 1], [0, 1], [-1, 3], [2, 2]])
Y = np.float32([[1], [2], [3], [0], [1]])


def triple(features, labels, mode, params):
    x = features["x"] if isinstance(features, dict) else features
    scores = tf.reduce_sum(x * tf.get_variable("w", [2], initializer=tf.zeros_initializer()), 1)
    if mode == learn.ModeKeys.INFER:
        return {"scores": scores, "twice": 2 * scores}, None, None
    loss = tf.reduce_mean((scores - labels) ** 2, name="error")
    return {"scores": scores}, loss, tf.train.AdagradOptimizer(params).minimize(loss, tf.train.get_global_step())


def constant_input():
    return {"x": tf.constant(X)}, tf.constant(Y[:, 0])


def signatures(folder):
    with tf.Session(graph=tf.Graph()) as sess:
        found = tf.saved_model.loader.load(sess, ["serve"], folder).signature_def
        return {key: [each.method_name, sorted(each.inputs), sorted(each.outputs)] for key, each in found.items()}


model = learn.Estimator(triple, "plain", params=0.5)
report_error("not fitted", lambda: model.evaluate(X, Y), "Couldn't find trained model")
report_error("two inputs", lambda: model.fit(X, Y, constant_input), "both input_fn and x or y")
captured = monitors.CaptureVariable("error:0", every_n=3)
model.fit(X, Y, steps=7, batch_size=2, monitors=[captured])
report("shuffled batches", [model.get_variable_names(), model.get_variable_value("w"), captured.values])
metrics = {
    "mae": learn.MetricSpec(tf.contrib.metrics.streaming_mean_absolute_error, "scores"),
    "mse": learn.MetricSpec(tf.metrics.mean_squared_error),
}
report("evaluate", model.evaluate(X, Y, batch_size=2, metrics=metrics))
report("rows", list(model.predict(X, batch_size=2, outputs=["twice"])))
report("constant input", list(model.predict(input_fn=constant_input)))
report("scikit-learn", learn.SKCompat(model).predict(X, batch_size=3))
model.fit(iter(X), iter(Y), steps=2, batch_size=2)
report("streams", model.get_variable_value("w"))


def serving_input():
    x = tf.placeholder(tf.float32, [None, 2])
    return input_fn_utils.InputFnOps({"x": x}, None, {"x": x})


report("predictor", tf.contrib.predictor.from_contrib_estimator(model, serving_input)({"x": X}))


def experiment_fn(run_config, hparams):
    strategy = learn.make_export_strategy(serving_input, exports_to_keep=1)
    estimator = learn.Estimator(triple, config=run_config, params=hparams.rate)
    options = {"train_steps": 3, "eval_steps": 1, "min_eval_frequency": 0, "export_strategies": strategy}
    return learn.Experiment(estimator, constant_input, constant_input, **options)


config = learn.RunConfig(model_dir="experiment", save_checkpoints_steps=2)
results, (exported,) = learn_runner.run(experiment_fn, run_config=config, hparams=tf.contrib.training.HParams(rate=0.1))
report("experiment", [results, os.path.dirname(exported), signatures(exported)])
report("served", tf.contrib.predictor.from_saved_model(exported)({"x": X}))
fields = "master task_id task_type is_chief num_ps_replicas num_worker_replicas environment save_checkpoints_secs"
report("config", [getattr(config, name) for name in fields.split()])

validation = monitors.ValidationMonitor(
    input_fn=constant_input,
    eval_steps=1,
    every_n_steps=2,
    early_stopping_rounds=2,
    early_stopping_metric_minimize=False,
    check_interval_secs=0,
)
model = learn.Estimator(triple, "stopping", learn.RunConfig(save_checkpoints_steps=1), 0.1)
model.fit(input_fn=constant_input, steps=20, monitors=[validation])
report("early stop", [validation.early_stopped, validation.best_step, model.get_variable_value("global_step")])

with tf.Graph().as_default():
    scores, names = tf.constant([[0.5, 0.5]]), tf.constant([["a", "b"]])
    alternatives = {
        "regression": (constants.ProblemType.LINEAR_REGRESSION, {"scores": scores}),
        "classes": (constants.ProblemType.CLASSIFICATION, {"probabilities": scores, "classes": names}),
        "ids": (constants.ProblemType.LOGISTIC_REGRESSION, {"scores": scores, "classes": tf.constant([1])}),
        "other": (constants.ProblemType.UNSPECIFIED, {"names": names}),
    }
    pairs = {key: tf.metrics.mean(scores) for key in ("loss", "mean")}
    ops = model_fn.ModelFnOps("infer", {"a": [1.0]}, [2.0], tf.no_op(), pairs, alternatives)
    spec = ops.estimator_spec("classes")
    kinds = {key: type(output).__name__ for key, output in spec.export_outputs.items()}
    report("spec", [ops._fields, spec.mode, kinds, list(spec.eval_metric_ops), spec.export_outputs["ids"].classes])
    report_error("no train op", lambda: model_fn.ModelFnOps("train", loss=1.0), "Missing train_op")
    report_error("wide loss", lambda: model_fn.ModelFnOps("eval", scores, scores), "Loss must be scalar")

with tf.python_io.TFRecordWriter("part-0") as writer:
    for number in range(5):
        example = tf.train.Example()
        example.features.feature["n"].int64_list.value.append(number)
        writer.write(example.SerializeToString())
with tf.Graph().as_default():
    wanted = {"n": tf.FixedLenFeature([], tf.int64)}
    batch = learn.io.read_batch_features("part-*", 2, wanted, tf.TFRecordReader, False, 1, num_enqueue_threads=1)
    report("records", learn.run_n(batch, n=3))
with tf.Graph().as_default():
    shuffled = learn.read_batch_record_features("part-*", 5, wanted, num_epochs=1, queue_capacity=20)
    report("shuffled records", np.sort(learn.run_n(shuffled)[0]["n"]))
    report_error("no files", lambda: learn.read_batch_examples("none-*", 2, tf.TextLineReader), "No files match")

texts = ["the cat's HTTPServer saw the well-fed cat", "a CamelCase cat, the end"]
for least in 0, 1:
    processor = learn.preprocessing.VocabularyProcessor(6, least)
    ids = np.array(list(processor.fit_transform(texts)))
    processor.save("vocabulary")
    processor = learn.preprocessing.VocabularyProcessor.restore("vocabulary")
    unseen = list(processor.transform(["the dog"]))
    report(f"vocabulary {least}", [ids, unseen, processor.vocabulary_._mapping, list(processor.reverse(ids))])

with open("table.csv", "w") as file:
    file.write("2,2,no,yes\n1.5,2,0\n3,4,1\n")
report("csv", learn.datasets.base.load_csv_with_header("table.csv", np.int64, np.float32))
