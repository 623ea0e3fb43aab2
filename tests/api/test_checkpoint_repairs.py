"""The checkpoints that people really bring."""

import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from stillflow.api.saving import repairs, saver_ops
from stillflow.formats import graphs
from stillflow.formats.checkpoints import write_checkpoint

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 497759232\n"
HTML = b"\n\n<!DOCTYPE html>\n<html lang='en'><head><title>Sign in</title></head></html>"
VALUE = np.arange(100, dtype=np.float32)


@pytest.fixture
def said(caplog):
    repairs.say_once.cache_clear()
    return lambda: [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]


def save(prefix, **options):
    with tf.Graph().as_default(), tf.Session() as session:
        session.run(tf.Variable(VALUE, name="v").initializer)
        return tf.train.Saver(**options).save(session, prefix)


def restore(path):
    with tf.Graph().as_default(), tf.Session() as session:
        variable = tf.get_variable("v", [100])
        tf.train.Saver().restore(session, path)
        return session.run(variable).tolist()


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", [".index", ".meta", ".data-00000-of-00001"])
def test_a_file_stands_for_its_prefix(tmp_path, said, suffix):
    path, before = save(tmp_path / "m") + suffix, snapshot(tmp_path)
    assert restore(path) == restore(path) == tf.train.load_variable(path, "v").tolist() == VALUE.tolist()
    assert tf.train.NewCheckpointReader(path).has_tensor("v")
    (warning,) = said()
    assert "one file of a checkpoint" in warning
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("options", [{}, {"write_version": 1}, {"write_version": 1, "sharded": True}])
def test_odd_characters_in_the_path(tmp_path, options):
    folder = tmp_path / "run [1] (é) 模型 *?"
    prefix = save(folder / "model [a-z].ckpt", **options)
    assert tf.train.latest_checkpoint(folder) == prefix
    assert restore(prefix) == VALUE.tolist()


@pytest.mark.parametrize("recorded", ["/home/author/run/m-7", r"C:\\Users\\author\\run\\m-7", r"out\\m-7", "../x/m-7"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_state_file_from_another_machine(tmp_path, said, recorded, version):
    prefix = save(tmp_path / "m-7", write_version=version)
    lines = [f'{field}: "{recorded}"\r\n' for field in ("model_checkpoint_path", "all_model_checkpoint_paths")]
    (tmp_path / "checkpoint").write_bytes("".join(lines).encode())
    before = snapshot(tmp_path)
    assert tf.train.latest_checkpoint(tmp_path) == prefix
    assert tf.train.get_checkpoint_state(tmp_path).all_model_checkpoint_paths == [prefix]
    assert len(said()) == 1
    assert snapshot(tmp_path) == before


def test_a_recorded_path_that_exists_is_kept(tmp_path):
    prefix = save(tmp_path / "original" / "m")
    shutil.copytree(tmp_path / "original", tmp_path / "copy")
    assert tf.train.latest_checkpoint(tmp_path / "copy") == prefix


@pytest.mark.parametrize("version", [1, 2])
def test_a_folder_with_no_state_file(tmp_path, said, version):
    assert tf.train.latest_checkpoint(tmp_path) is None
    assert not said()
    prefix = save(tmp_path / "vgg.ckpt", write_version=version)
    (tmp_path / "checkpoint").unlink()
    assert tf.train.latest_checkpoint(tmp_path) is tf.train.latest_checkpoint(tmp_path) is None
    (warning,) = said()
    assert repr(prefix) in warning
    for wrong in tmp_path, tmp_path / "other":
        with pytest.raises(ValueError, match="not a valid checkpoint.*vgg.ckpt"):
            restore(wrong)


def rnn_variables():
    def stack():
        cells = tf.nn.rnn_cell
        lstm = cells.LSTMCell(2, use_peepholes=True, num_proj=2)
        return cells.MultiRNNCell([cells.BasicLSTMCell(2), cells.GRUCell(2), lstm, cells.BasicRNNCell(2)])

    outputs = tf.nn.static_bidirectional_rnn(stack(), stack(), [tf.ones([1, 2])], dtype=tf.float32)[0]
    kernel = tf.trainable_variables()[0]
    tf.train.MomentumOptimizer(0.1, 0.1).apply_gradients([(kernel, kernel)])
    return outputs


@pytest.mark.parametrize(("writer", "reader"), [("0.12", "1.15"), ("1.0", "1.15"), ("1.15", "0.12"), ("0.10", "1.1")])
def test_rnn_keys_of_another_release(tmp_path, release, said, writer, reader):
    release("0.11" if writer == "0.10" else writer)
    with tf.Graph().as_default(), tf.Session() as session:
        outputs = rnn_variables()
        rng = np.random.default_rng(0)
        starts = {v.initial_value: rng.normal(size=v.shape) for v in tf.all_variables()}
        session.run(tf.initialize_all_variables(), starts)
        wanted = session.run(outputs)
        named = {v.op.name: v for v in tf.all_variables()}
        if writer == "0.10":
            named = {name.replace("BiRNN/", "BiRNN_"): v for name, v in named.items()}
        prefix = tf.train.Saver(named).save(session, tmp_path / "m")
    release(reader)
    outputs, session = rnn_variables(), tf.Session()
    tf.train.Saver().restore(session, prefix)
    np.testing.assert_allclose(session.run(outputs), wanted, rtol=1e-5)
    assert sum("other keys" in warning for warning in said()) == 1


@pytest.mark.parametrize(
    "stored",
    [
        {"RNN/BasicRNNCell/Linear/Matrix": np.ones([3, 2], np.float32)},
        {"RNN/BasicRNNCell/Linear/Matrix": np.ones([2, 2], np.float64)},
        dict.fromkeys(["RNN/BasicRNNCell/Linear/Matrix", "rnn/basic_rnn_cell/weights"], np.ones([2, 2], np.float32)),
    ],
    ids=["shape", "dtype", "two"],
)
def test_an_uncertain_match_lists_the_nearest_keys_and_changes_nothing(tmp_path, monkeypatch, stored):
    monkeypatch.setattr(saver_ops, "_BATCH_BYTES", 1)
    write_checkpoint(tmp_path / "m", {"a": np.float32(5), **stored}.items())
    first, session = tf.Variable(1.0, name="a"), tf.Session()
    tf.get_variable("rnn/basic_rnn_cell/kernel", [2, 2])
    session.run(first.initializer)
    with pytest.raises(tf.errors.NotFoundError, match=r"kernel not found.*nearest keys are .*Linear/Matrix' \(float"):
        tf.train.Saver().restore(session, tmp_path / "m")
    assert session.run(first) == 1


def test_only_rnn_keys_are_respelled(tmp_path):
    write_checkpoint(tmp_path / "m", [("fc/weights", VALUE), ("rnn/gru_cell/gates/biases", VALUE)])
    dense, bias = tf.get_variable("fc/kernel", [100]), tf.get_variable("rnn/gru_cell/gates/bias", [100])
    with pytest.raises(tf.errors.NotFoundError, match="nearest keys are 'fc/weights'"):
        tf.train.Saver([dense]).restore(tf.Session(), tmp_path / "m")
    tf.train.init_from_checkpoint(tmp_path / "m", {"rnn/": "rnn/"})
    assert tf.Session().run(bias.initialized_value()).tolist() == VALUE.tolist()


@pytest.mark.parametrize(("version", "suffix"), [(2, ".index"), (2, ".data-00000-of-00001"), (1, "")])
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda _: LFS, "Git LFS pointer.*git lfs pull"),
        (lambda _: HTML, "HTML page.*raw link"),
        (lambda data: data[: len(data) // 2], "cut short.*fetch it again"),
        (lambda _: b"", "empty.*again"),
    ],
    ids=["lfs", "html", "cut", "empty"],
)
def test_a_failed_download_is_named(tmp_path, version, suffix, damage, message):
    path = Path(save(tmp_path / "m", write_version=version) + suffix)
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(tf.errors.DataLossError, match=message) as raised:
        restore(tmp_path / "m")
    assert str(path) in str(raised.value)


def test_a_graph_over_the_limit_still_has_its_weights_saved(tmp_path, said, monkeypatch):
    variable, session = tf.Variable(VALUE, name="v"), tf.Session()
    session.run(variable.initializer)
    saver = tf.train.Saver()
    saver.save(session, tmp_path / "m")
    monkeypatch.setattr(graphs, "_MOST_CONSTANT_BYTES", 300)
    assert restore(saver.save(session, tmp_path / "m")) == VALUE.tolist()
    assert not (tmp_path / "m.meta").exists()
    tf.summary.FileWriter(tmp_path / "logs", session.graph).close()
    assert len(list(tf.train.summary_iterator(next(tmp_path.glob("logs/*"))))) == 1
    assert ["2 GB" in warning and "'v/initial_value'" in warning for warning in said()] == [True, True]


def test_a_large_checkpoint_is_restored_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(saver_ops, "_BATCH_BYTES", 1 << 20)
    variables = [tf.Variable(tf.fill([3 << 20], float(number))) for number in range(3)]
    session, saver = tf.Session(), tf.train.Saver()
    session.run(tf.global_variables_initializer())
    prefix, session = saver.save(session, tmp_path / "m"), tf.Session()
    saver.restore(session, prefix)
    assert [set(np.unique(value)) for value in session.run(variables)] == [{0}, {1}, {2}]
    assert sum(op.type == "RestoreV2" for op in session.graph.get_operations()) == 3


def test_a_manager_deletes_nothing_outside_its_folder(tmp_path):
    outside = save(tmp_path / "other" / "m")
    (tmp_path / "run").mkdir()
    tf.train.update_checkpoint_state(tmp_path / "run", outside, None, None, [2.0], 1.0)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(), tmp_path / "run", 1)
    with tf.Session():
        assert manager.checkpoints == [outside]
        assert [manager.save()] == manager.checkpoints
    assert restore(outside) == VALUE.tolist()


def test_no_checkpoint_was_not_found_in_old_releases(tmp_path, release):
    release("0.12")
    with pytest.raises(tf.errors.NotFoundError, match="Failed to find any matching files"):
        restore(tmp_path / "absent")
