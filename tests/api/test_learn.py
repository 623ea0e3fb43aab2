"""The parts of contrib.learn that the recorded cases leave out."""

import json

import numpy as np
import pytest
import tensorflow as tf

learn = tf.contrib.learn


@pytest.mark.parametrize(("version", "seed"), [("1.3", 1), ("1.4", None)])
def test_default_seed_follows_the_release(release, version, seed):
    release(version)
    assert tf.estimator.RunConfig().tf_random_seed == seed


def test_a_cluster_needs_no_chief(monkeypatch):
    cluster = {"ps": ["a:1"], "worker": ["b:1", "c:1"]}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": cluster, "task": {"type": "worker", "index": 1}}))
    config = learn.RunConfig()
    assert (config.master, config.is_chief, config.num_worker_replicas) == ("grpc://c:1", False, 2)
    assert config.uid() == config.replace(save_summary_steps=3).uid() != config.replace(model_dir="m").uid()


def test_csv_as_a_spreadsheet_saves_it(tmp_path):
    (path := tmp_path / "table.csv").write_bytes(b"\xef\xbb\xbf1,2\r\n0,1.5,2\r\n\r\n")
    data, target = learn.datasets.base.load_csv_with_header(path, int, np.float32, target_column=0)
    assert (data.tolist(), target.tolist()) == ([[1.5, 2]], [0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a,b\n1,0", "must start with"), ("2,1\n1,0", "header says"), ("1,1\nx,0", "dtype"), ("2,1\n1,0\n1", "fields")],
)
def test_bad_csv(tmp_path, text, cause):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(ValueError, match=cause):
        learn.datasets.base.load_csv_with_header(path, int, float)


def test_bytes_come_back():
    processor = learn.preprocessing.ByteProcessor(4)
    assert list(processor.reverse(processor.fit_transform(["é", "abcde"]))) == ["é", "abcd"]


def test_saved_vocabulary_names_no_module_of_ours(tmp_path):
    learn.preprocessing.VocabularyProcessor(2).fit(["a b"]).save(path := tmp_path / "vocabulary")
    assert b"stillflow" not in path.read_bytes()
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match="cut short"):
        learn.preprocessing.VocabularyProcessor.restore(path)


def test_monitors_stop_training():
    loss = tf.sqrt(2.5 - tf.to_float(tf.train.create_global_step().assign_add(1)))
    monitors = learn.monitors
    for monitor, steps in (monitors.StopAtStep(2), 2), (monitors.NanLoss(loss, 1, False), 3):
        hook = monitors.RunHookAdapterForMonitors([monitor, monitors.PrintTensor([loss.name])])
        losses = []
        with tf.train.MonitoredSession(hooks=[hook]) as session:
            while not session.should_stop():
                losses.append(session.run(loss))
        tf.get_default_graph()._unsafe_unfinalize()
        assert len(losses) == steps


def test_experiment_takes_turns_and_exports_the_best(tmp_path):
    def input_fn():
        return {"x": tf.constant([[1.0]])}, tf.constant([[2.0]])

    columns = [tf.feature_column.numeric_column("x")]
    serving = tf.estimator.export.build_parsing_serving_input_receiver_fn({"x": tf.FixedLenFeature([1], tf.float32)})
    best = learn.utils.saved_model_export_utils.make_best_model_export_strategy(serving)
    estimator = tf.estimator.LinearRegressor(columns, config=learn.RunConfig(model_dir=tmp_path))
    options = {"train_steps": 4, "eval_steps": 1, "train_steps_per_iteration": 2, "export_strategies": best}
    experiment = learn.Experiment(estimator, input_fn, input_fn, **options)
    results, (exported,) = experiment.continuous_train_and_eval()
    assert results["global_step"] == 4
    assert b"best_model/model.ckpt-4/" in exported
    experiment.continuous_eval(delay_secs=0)
    assert list(tf.contrib.estimator.read_eval_metrics(str(tmp_path / "eval_continuous"))) == [4]
