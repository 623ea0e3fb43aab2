"""These tests also pass on TensorFlow 1.15, but for those marked `ours`."""

import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf

ours = pytest.mark.skipif("stillflow" not in sys.modules, reason="stillflow differs here")
Modes, Spec, export = tf.estimator.ModeKeys, tf.estimator.EstimatorSpec, tf.estimator.export
X = np.float32([[1], [2], [3], [4]])


def data(params=None):
    return {"x": tf.constant(X)}, tf.constant(2 * X)


def line(features, labels, mode, wrap=lambda optimizer: optimizer, **extra):
    """Each step takes the weight 3/4 of its way to 2, from 0."""
    guess = features["x"] * tf.get_variable("w", initializer=0.0)
    if mode == Modes.PREDICT:
        return Spec(mode, {"y": guess}, **extra)
    loss = tf.reduce_mean((guess - labels) ** 2)
    optimizer = wrap(tf.train.MomentumOptimizer(0.05, 0.0))
    step = optimizer.minimize(loss, tf.train.get_global_step()) if mode == Modes.TRAIN else None
    return Spec(mode, {"y": guess}, loss, step, {"mean": tf.metrics.mean(guess)}, **extra)


def model(features, labels, mode):
    return line(features, labels, mode)


def serving():
    x = tf.placeholder(tf.float32, [None, 1])
    return export.ServingInputReceiver({"x": x}, {"x": x}, {"other": x})


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return tf.estimator.Estimator(model, str(tmp_path_factory.mktemp("model"))).train(data, steps=1)


def test_metrics_of_every_kind(trained):
    def metrics(features, predictions):
        weighted, total = tf.keras.metrics.Mean(), tf.keras.metrics.Sum()
        weighted.update_state(predictions["y"], sample_weight=[1, 0, 0, 3])
        total.update_state(features["x"])
        value, update = tf.metrics.mean(features["x"])
        return {"weighted": weighted, "total": total, "nested": ((value, [value * 2]), update)}

    results = tf.contrib.estimator.add_metrics(trained, metrics).evaluate(data, steps=2, name="all")
    expected = {"weighted": 4.875, "total": 20, "mean": 3.75, "loss": 1.875, "global_step": 1}
    assert results == dict(expected, nested=(2.5, [5]))


def test_a_keras_metric_by_itself():
    mean = tf.keras.metrics.Mean(name="m")
    result = mean([[1.0, 3.0], [5.0, 9.0]], sample_weight=[1.0, 3.0])
    assert [variable.name for variable in mean.variables] == ["total:0", "count:0"] and not tf.global_variables()
    with tf.Session() as session:
        session.run(tf.variables_initializer(mean.variables))
        assert (session.run(result), session.run(mean.count)) == (5.75, 8)
        mean.reset_states()
        assert session.run(mean.result()) == 0


def test_prediction_options(trained):
    inputs = tf.estimator.inputs.numpy_input_fn({"x": X, "id": np.array(list("abcd"))}, batch_size=3, shuffle=False)
    forwarding = tf.contrib.estimator.forward_features(trained, "id")
    assert [(each["id"], each["y"][0]) for each in forwarding.predict(inputs)][2:] == [(b"c", 4.5), (b"d", 6)]
    batches = forwarding.predict(inputs, predict_keys=["id"], yield_single_examples=False)
    assert [{key: len(value) for key, value in batch.items()} for batch in batches] == [{"id": 3}, {"id": 1}]
    with pytest.raises(ValueError, match="at least one output"):
        next(trained.predict(inputs, predict_keys=["z"]))
    assert tf.contrib.predictor.from_estimator(trained, serving)({"x": [[2]]})["y"] == 3


def test_all_modes_are_exported(trained, tmp_path):
    supervised = tf.contrib.estimator.build_supervised_input_receiver_fn_from_input_fn(data)
    (tmp_path / "note").write_text("hello")
    receivers = {Modes.TRAIN: supervised, Modes.EVAL: supervised, Modes.PREDICT: serving}
    folder = trained.experimental_export_all_saved_models(
        str(tmp_path / "out"), receivers, {"a/b": str(tmp_path / "note")}
    ).decode()
    assert os.listdir(os.path.dirname(folder)) == [os.path.basename(folder)]
    assert os.listdir(folder + "/assets.extra/a") == ["b"]
    assert tf.contrib.predictor.from_saved_model(folder, "other:serving_default")({"input": [[2]]})["y"] == 3
    results = tf.contrib.predictor.from_saved_model(folder, "eval", tags="eval")({"x": X, "label": 2 * X})
    assert sorted(results) == ["loss", "metrics/mean/update_op", "metrics/mean/value", "predictions/y"]
    assert results["loss"] == 1.875
    with tf.Session(graph=tf.Graph()) as session:
        inputs = tf.saved_model.loader.load(session, ["train"], folder).signature_def["train"].inputs
        session.run(tf.get_collection("saved_model_train_op"), {inputs["x"].name: X, inputs["label"].name: 2 * X})
        assert session.run("w:0") == 1.875


def test_the_export_functions_of_contrib(trained, tmp_path):
    supervised = tf.estimator.experimental.build_raw_supervised_input_receiver_fn(*data())
    contrib, base = tf.contrib.estimator, str(tmp_path)
    for folder in (
        contrib.export_saved_model_for_mode(trained, base, supervised, mode=Modes.EVAL),
        contrib.export_all_saved_models(trained, base, {Modes.EVAL: supervised}),
    ):
        predictor = tf.contrib.predictor.from_saved_model(folder.decode(), "eval", tags="eval")
        assert predictor({"x": X, "label": 1.5 * X})["loss"] == 0


@ours
def test_the_sum_over_one_shard():
    assert tf.Session().run(tf.tpu.cross_replica_sum([1, 2])).tolist() == [1, 2]


def test_parsed_examples_reach_regression_and_classification(trained, tmp_path):
    def heads(features, mode):
        guess = line(features, None, mode).predictions["y"]
        outputs = {"serving_default": export.RegressionOutput(guess), "classes": export.ClassificationOutput(guess)}
        return Spec(mode, guess, export_outputs=outputs)

    receiver = export.build_parsing_serving_input_receiver_fn({"x": tf.FixedLenFeature([1], tf.float32)})
    folder = tf.estimator.Estimator(heads, trained.model_dir).export_savedmodel(str(tmp_path), receiver).decode()
    feature = tf.train.Feature(float_list={"value": [4]})
    example = tf.train.Example(features={"feature": {"x": feature}}).SerializeToString()
    assert tf.contrib.predictor.from_saved_model(folder)({"inputs": [example]}) == {"outputs": 6}
    assert tf.contrib.predictor.from_saved_model(folder, "classes")({"inputs": [example]}) == {"scores": 6}


def test_a_warm_start_counts_only_until_there_is_a_checkpoint(trained, tmp_path):
    warm = tf.estimator.Estimator(model, str(tmp_path), warm_start_from=trained.model_dir)
    assert warm.evaluate(data, steps=1)["loss"] == 1.875
    warm.train(data, steps=1).train(data, steps=1)
    assert (warm.get_variable_value("w"), warm.get_variable_value("global_step")) == (1.96875, 2)


def test_train_and_evaluate_exports_and_stops_early(tmp_path):
    config = tf.estimator.RunConfig(str(tmp_path), save_checkpoints_steps=1, keep_checkpoint_max=2)
    estimator = tf.estimator.Estimator(model, config=config)
    experimental, every_step = tf.estimator.experimental, dict(run_every_secs=None, run_every_steps=1)
    hooks = [
        experimental.stop_if_lower_hook(estimator, "loss", 0.01, **every_step),
        experimental.stop_if_higher_hook(estimator, "loss", 1, min_steps=2, **every_step),
        experimental.stop_if_no_decrease_hook(estimator, "loss", 1, **every_step),
        experimental.stop_if_no_increase_hook(estimator, "mean", 1, **every_step),
    ]
    exporters = [
        tf.estimator.LatestExporter("new", serving, exports_to_keep=1),
        tf.estimator.FinalExporter("end", serving),
    ]
    metrics, exports = tf.estimator.train_and_evaluate(
        estimator,
        tf.estimator.TrainSpec(data, 10, hooks),
        tf.estimator.EvalSpec(data, 1, exporters=exporters, throttle_secs=0),
    )
    assert metrics["global_step"] == 3 and exports[1] is None
    assert os.listdir(tmp_path / "export" / "new") == [os.path.basename(exports[0]).decode()]
    assert sorted(path.name for path in tmp_path.glob("*.index")) == ["model.ckpt-2.index", "model.ckpt-3.index"]


@ours
def test_the_best_exporter_remembers_earlier_runs(trained, tmp_path):
    results = trained.evaluate(data, steps=1)
    assert tf.contrib.estimator.read_eval_metrics(trained.eval_dir()) == {1: {"loss": 1.875, "mean": 3.75}}

    def exports(results):
        best = tf.estimator.BestExporter(serving_input_receiver_fn=serving)
        return best.export(trained, tmp_path, None, results, False) is not None

    assert [exports(each) for each in (results, {"global_step": 2, "loss": 2}, {"global_step": 2, "loss": 1})] == [
        1,
        0,
        1,
    ]


@ours
def test_an_evaluator_task_ends_at_the_last_step(trained, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "TF_CONFIG", json.dumps({"cluster": {"chief": ["a:1"]}, "task": {"type": "evaluator", "index": 0}})
    )
    estimator = tf.estimator.Estimator(model, trained.model_dir)
    spec = tf.estimator.EvalSpec(data, 1, "task", start_delay_secs=0)
    tf.estimator.train_and_evaluate(estimator, tf.estimator.TrainSpec(data, 1), spec)
    assert list(tf.contrib.estimator.read_eval_metrics(trained.eval_dir("task"))) == [1]


def test_evaluation_in_memory(tmp_path):
    estimator = tf.estimator.Estimator(model, str(tmp_path))
    hooks = [
        tf.estimator.experimental.InMemoryEvaluatorHook(estimator, data, 1, every_n_iter=2),
        tf.estimator.experimental.make_stop_at_checkpoint_step_hook(estimator, 3),
    ]
    estimator.train(data, hooks)
    events = tf.train.summary_iterator(str(next(tmp_path.glob("eval/events.*"))))
    means = {event.step: value.simple_value for event in events for value in event.summary.value if value.tag == "mean"}
    assert means == {0: 0, 2: 4.6875, 3: 4.921875}


@pytest.mark.parametrize("devices", [None, ["/cpu:0", "/cpu:0"]])
def test_towers_agree_with_one_model(tmp_path, devices):
    def tower(features, labels, mode):
        return line(features, labels, mode, tf.contrib.estimator.TowerOptimizer)

    estimator = tf.estimator.Estimator(tf.contrib.estimator.replicate_model_fn(tower, devices=devices), str(tmp_path))
    assert estimator.train(data, steps=1).get_variable_names() == ["global_step", "w", "w/Momentum"]
    assert estimator.evaluate(data, steps=2) == {"global_step": 1, "loss": 1.875, "mean": 3.75}
    assert next(estimator.predict(data, yield_single_examples=False))["y"].tolist() == (1.5 * X).tolist()


def test_clipping_by_the_global_norm():
    a, b = tf.Variable(0.0), tf.Variable(0.0)
    optimizer = tf.contrib.estimator.clip_gradients_by_norm(tf.train.GradientDescentOptimizer(1), 2.5)
    step = optimizer.minimize(3 * a + 4 * b)
    with tf.train.MonitoredSession() as session:
        session.run(step)
        assert session.run([a, b]) == [-1.5, -2]


@pytest.mark.parametrize("use_tpu", [False, pytest.param(True, marks=ours)])
def test_a_tpu_estimator_runs_here(tmp_path, use_tpu):
    tpu, sizes = tf.contrib.tpu, []

    def tpu_model(features, labels, mode, params):
        sizes.append(params.get("batch_size"))
        spec = line(features, labels, mode, tpu.CrossShardOptimizer if use_tpu else lambda optimizer: optimizer)
        metrics = (lambda y: {"mean": tf.metrics.mean(y)}, [spec.predictions["y"]])
        return tpu.TPUEstimatorSpec(
            mode, spec.predictions, spec.loss, spec.train_op, metrics, scaffold_fn=tf.train.Scaffold
        )

    cluster = tf.contrib.cluster_resolver.TPUClusterResolver("grpc://none:1") if use_tpu else None
    config = tpu.RunConfig(tpu.TPUConfig(5, 8), cluster=cluster, model_dir=str(tmp_path))
    estimator = tpu.TPUEstimator(tpu_model, None, config, None, use_tpu, 16, 8, 4, export_to_tpu=False)
    assert estimator.train(data, steps=1).evaluate(data, steps=1)["mean"] == 3.75
    estimator.export_saved_model(str(tmp_path / "out"), serving)
    assert sizes == [16, 8, None]
    with pytest.raises(ValueError, match="does not include params"):
        estimator.train(lambda: data(), steps=1)


_KILLED = """
import os, signal, sys
import tensorflow as tf

class Kill(tf.train.SessionRunHook):
    def after_run(self, context, values):
        if context.session.run("global_step:0") == 5:
            os.kill(os.getpid(), signal.SIGTERM)

def model(features, mode):
    step = tf.group(tf.get_variable("w", initializer=1.0).assign_add(2.0), tf.train.get_global_step().assign_add(1))
    return tf.estimator.EstimatorSpec(mode, loss=tf.constant(0.0), train_op=step)

estimator = tf.estimator.Estimator(model, folder, tf.estimator.RunConfig(save_checkpoints_steps=2))
estimator.train(lambda: {}, [Kill()] if dies else [], max_steps=7)
"""


@ours
def test_a_killed_estimator_resumes(tmp_path):
    start = f"import stillflow; stillflow.install(); dies, folder = True, {str(tmp_path)!r}"
    assert subprocess.run([sys.executable, "-c", start + _KILLED], timeout=100).returncode in (-signal.SIGTERM, 15)
    assert tf.train.load_variable(str(tmp_path), "global_step") == 4
    exec(_KILLED, {"dies": False, "folder": str(tmp_path)})
    assert [tf.train.load_variable(str(tmp_path), name) for name in ("global_step", "w")] == [7, 15]


def drain(input_fn):
    batches, tensors = [], input_fn()
    with tf.train.MonitoredSession() as session:
        while True:
            batches.append(session.run(tensors))
    return batches


def test_numpy_batches_span_epochs():
    numbers, numpy_input_fn = np.arange(5), tf.estimator.inputs.numpy_input_fn
    batches = drain(numpy_input_fn(numbers, {"y": -numbers}, 4, 2, False))
    assert [x.tolist() for x, _ in batches] == [[0, 1, 2, 3], [4, 0, 1, 2], [3, 4]]
    assert batches[2][1]["y"].tolist() == [-3, -4]
    assert numpy_input_fn({"x": X}, None, 3, None, True)()["x"].shape.as_list() == [3, 1]


def test_shuffling_keeps_rows_together():
    numbers = np.arange(50)
    ((x, y),) = drain(tf.estimator.inputs.numpy_input_fn(numbers, -numbers, 200, 1, True, num_threads=2))
    assert sorted(x) == sorted([*numbers, *numbers]) and x[:50].tolist() != numbers.tolist() and (x == -y).all()


@ours
def test_pandas_input():
    import pandas

    frame = pandas.DataFrame({"n": [1, 2, 3], "s": list("abc")}, index=[7, 8, 9])
    features, labels = drain(tf.estimator.inputs.pandas_input_fn(frame, frame.n * 0.5, 2, shuffle=False))[1]
    assert (features["n"].tolist(), features["s"].tolist(), labels.tolist()) == ([3], [b"c"], [1.5])
    with pytest.raises(ValueError, match="Index for x and y are mismatched"):
        tf.estimator.inputs.pandas_input_fn(frame, pandas.Series([1, 2, 3]), shuffle=False)


@pytest.mark.parametrize(
    "job, index, expected",
    [
        ("chief", 0, [0, "grpc://c:1", True, 1, 3]),
        ("worker", 1, [2, "grpc://w:2", False, 1, 3]),
        ("ps", 0, [3, "grpc://p:1", False, 1, 3]),
        ("evaluator", 0, [None, "", False, 0, 0]),
    ],
)
def test_tf_config(monkeypatch, job, index, expected):
    cluster = {"ps": ["p:1"], "chief": ["c:1"], "worker": ["w:1", "w:2"]}
    monkeypatch.setenv(
        "TF_CONFIG", json.dumps({"cluster": cluster, "task": {"type": job, "index": index}, "model_dir": "m"})
    )
    config = tf.estimator.RunConfig().replace(save_checkpoints_steps=3)
    names = "global_id_in_cluster master is_chief num_ps_replicas num_worker_replicas"
    assert [getattr(config, name) for name in names.split()] == expected
    assert (config.model_dir, config.save_checkpoints_steps, config.save_checkpoints_secs) == ("m", 3, None)


def test_supervised_outputs_are_named_by_kind():
    from tensorflow.python.eager import context
    from tensorflow.python.estimator.export import export_output

    with context.graph_mode():
        one, mean = tf.constant(1.0), tf.keras.metrics.Mean()
        mean.update_state(one)
        assert export_output.EvalOutput(metrics=mean).metrics["metrics/update_op"].name == "metric_op_wrapper:0"
    signature = export_output.TrainOutput({"a": one}, one, {("x", "y"): (one, tf.no_op())}).as_signature_def(
        {"in": one}
    )
    assert sorted(signature.outputs) == ["loss/a", "metrics/x/y/update_op", "metrics/x/y/value", "predictions"]
    assert signature.method_name == "tensorflow/supervised/training"


def test_the_package_tensorflow_estimator():
    from tensorflow_estimator.python.estimator import model_fn

    assert model_fn.EstimatorSpec is Spec


@pytest.mark.parametrize(
    "call, error, phrase",
    [
        (lambda t: Spec(Modes.TRAIN, loss=t, train_op="x"), TypeError, "train_op must be Operation or Tensor"),
        (lambda t: Spec(Modes.EVAL, loss=tf.ones([2])), ValueError, "Loss must be scalar"),
        (lambda t: Spec(Modes.PREDICT, {"a": 1}), TypeError, r"predictions\[a\] must be Tensor"),
        (
            lambda t: Spec(Modes.EVAL, loss=t, eval_metric_ops={"m": tf.keras.metrics.Mean()}),
            ValueError,
            "update_state",
        ),
        (lambda t: Spec(Modes.EVAL, loss=t, scaffold=1), TypeError, "scaffold must be tf.train.Scaffold"),
        (lambda t: Spec(Modes.EVAL, loss=t)._replace(mode=Modes.TRAIN), ValueError, "cannot be changed"),
        (lambda t: Spec(Modes.PREDICT, t, export_outputs={"a": t}), TypeError, "must be ExportOutput objects"),
        (lambda t: export.ClassificationOutput(classes=t), ValueError, "classes must be a string Tensor"),
        (lambda t: export.RegressionOutput(t).as_signature_def({"a": t}), ValueError, "single string Tensor"),
        (lambda t: export.TensorServingInputReceiver({"a": t}, t), ValueError, "must be a Tensor or SparseTensor"),
        (lambda t: tf.estimator.RunConfig(save_summary_steps=-1), ValueError, "should be >= 0"),
        (lambda t: tf.estimator.RunConfig().replace(master=""), ValueError, "Replacing master is not supported"),
        (lambda t: tf.estimator.Estimator(model, "a", params={}), ValueError, "does not include params"),
        (lambda t: tf.estimator.Estimator(model, "a", tf.estimator.RunConfig("b")), ValueError, "different values"),
        (lambda t: type("Sub", (tf.estimator.Estimator,), {"train": print})(model), ValueError, "cannot override"),
        (lambda t: tf.estimator.inputs.numpy_input_fn(X, X[1:], shuffle=False)(), ValueError, "mismatched"),
        (lambda t: tf.estimator.EvalSpec(data, exporters=[1]), TypeError, "must be an Exporter"),
    ],
)
def test_wrong_arguments(call, error, phrase):
    with pytest.raises(error, match=phrase):
        call(tf.constant(1.0))
