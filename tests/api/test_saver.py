import os
import time
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def weights():
    return tf.Variable([1.0, 2.0], name="weights")


@pytest.fixture
def session(weights):
    with tf.Session() as session:
        session.run(weights.initializer)
        yield session


def prefixes(folder="."):
    return sorted(name.removesuffix(".index") for name in os.listdir(folder) if name.endswith(".index"))


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize("value", [np.float32([[1, 2]]), np.int64(7), np.array([b"a", b""], object), b"one", True])
def test_a_value_comes_back(use_resource, value):
    variable = tf.Variable(value, use_resource=use_resource, name="scope/v")
    saver = tf.train.Saver()
    with tf.Session() as session:
        session.run(variable.initializer)
        assert saver.save(session, "a/b/módel") == "a/b/módel"
    with tf.Session() as session:
        saver.restore(session, tf.train.latest_checkpoint("a/b"))
        np.testing.assert_array_equal(session.run(variable), value)
    np.testing.assert_array_equal(tf.train.load_variable("a/b", "scope/v:0"), value)


def test_nodes_have_tensorflows_names(session):
    saver = tf.train.Saver(max_to_keep=3, sharded=True)
    assert saver.saver_def == tf.train.SaverDef(
        filename_tensor_name="save/Const:0",
        save_tensor_name="save/control_dependency:0",
        restore_op_name="save/restore_all",
        max_to_keep=3,
        sharded=True,
        keep_checkpoint_every_n_hours=10000,
        version=tf.train.SaverDef.V2,
    )
    assert session.run("save/control_dependency:0") == b"model"
    version = session.graph.version
    tf.train.Saver.from_proto(saver.to_proto()).restore(session, "model")
    assert session.graph.version == version


def test_the_reader_describes_a_checkpoint(session, weights):
    reader = tf.train.NewCheckpointReader(tf.train.Saver({"w": weights}).save(session, "m"))
    assert reader.get_variable_to_shape_map() == {"w": [2]}
    assert reader.get_variable_to_dtype_map() == {"w": tf.float32}
    assert reader.debug_string() == b"w (DT_FLOAT) [2]\n"
    assert reader.has_tensor(b"w") and not reader.has_tensor("weights")
    assert tf.train.list_variables(".") == [("w", [2])]
    contrib = tf.contrib.framework
    assert contrib.list_variables(checkpoint_dir=".") == [("w", [2])]
    assert contrib.load_variable(".", "w")[1] == contrib.load_checkpoint(filepattern="m").get_tensor("w")[1] == 2
    os.mkdir("empty")
    with pytest.raises(ValueError, match="Couldn't find 'checkpoint' file"):
        tf.train.load_checkpoint("empty")


@pytest.mark.parametrize("use_resource", [False, True])
def test_another_shape_is_refused_unless_it_is_reshaped(session, use_resource):
    tf.train.Saver().save(session, "m")
    column = tf.Variable([[0.0], [0.0]], name="column", use_resource=use_resource)
    with pytest.raises(tf.errors.InvalidArgumentError, match="Restoring from checkpoint failed for column"):
        tf.train.Saver({"weights": column}).restore(session, "m")
    tf.train.Saver({"weights": column}, reshape=True).restore(session, "m")
    assert session.run(column).tolist() == [[1], [2]]


def test_a_failed_restore_names_the_cause(session, weights):
    saver = tf.train.Saver()
    saver.save(session, "m")
    with pytest.raises(tf.errors.NotFoundError, match="Key other not found"):
        tf.train.Saver({"other": weights}).restore(session, "m")
    with pytest.raises(tf.errors.InvalidArgumentError, match="expected dtype int32"):
        tf.train.Saver({"weights": tf.Variable([1, 2])}).restore(session, "m")
    with open("m.data-00000-of-00001", "r+b") as file:
        file.write(b"\1")
    with pytest.raises(tf.errors.DataLossError):
        saver.restore(session, "m")
    assert session.run(weights).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (lambda v: {"var_list": [v, v]}, ValueError),
        (lambda v: {"var_list": {"a": v, "b": v}}, ValueError),
        (lambda v: {"var_list": [v.value()]}, TypeError),
        (lambda v: {"var_list": v}, TypeError),
        (lambda v: {"var_list": {1: v}}, TypeError),
        (lambda v: {"var_list": []}, ValueError),
        (lambda v: {"var_list": [v], "defer_build": True}, ValueError),
        (lambda v: {"write_version": 3}, ValueError),
    ],
)
def test_bad_arguments(weights, arguments, error):
    with pytest.raises(error):
        tf.train.Saver(**arguments(weights))


def test_deferred_and_empty_savers(session):
    assert tf.train.Saver([], allow_empty=True).save(session, "empty") is None
    saver = tf.train.Saver(defer_build=True, pad_step_number=True)
    with pytest.raises(RuntimeError, match="build"):
        saver.save(session, "m")
    session.run(tf.Variable(0, name="late").initializer)
    saver.build()
    assert saver.save(session, "m", tf.constant(3), write_state=False) == "m-00000003"
    assert tf.train.list_variables("m-00000003") == [("late", []), ("weights", [2])]
    assert tf.train.get_checkpoint_state(".") is None


@pytest.mark.parametrize(("limit", "files", "listed"), [(2, 2, 2), (None, 4, 1), (0, 4, 1)])
def test_max_to_keep(session, limit, files, listed):
    saver = tf.train.Saver(max_to_keep=limit)
    paths = [saver.save(session, "run/m", step) for step in range(4)]
    assert len(os.listdir("run")) == 3 * files + 1
    assert tf.train.get_checkpoint_state("run").all_model_checkpoint_paths == paths[-listed:]


def test_one_checkpoint_is_kept_for_each_interval(session):
    with mock.patch.object(time, "time", return_value=0) as clock:
        saver = tf.train.Saver(max_to_keep=1, keep_checkpoint_every_n_hours=1)
        for step in range(1, 7):
            clock.return_value = step * 25 * 60
            saver.save(session, "m", step)
    assert prefixes() == ["m-3", "m-5", "m-6"]


def test_a_prefix_spelled_in_two_ways_is_not_pruned(session):
    saver = tf.train.Saver(max_to_keep=1)
    for path in ["m", "./m", os.path.abspath("m")]:
        saver.save(session, path)
        assert prefixes() == ["m"]


def test_a_new_saver_prunes_only_what_it_recovers(session):
    first, second, third = (tf.train.Saver(max_to_keep=2) for _ in range(3))
    for step in range(2):
        first.save(session, "m", step)
    second.set_last_checkpoints(first.last_checkpoints)
    second.save(session, "m", 2)
    assert prefixes() == ["m-0", "m-1", "m-2"]
    third.recover_last_checkpoints(["absent", *second.last_checkpoints])
    third.save(session, "m", 3)
    assert prefixes() == ["m-0", "m-2", "m-3"]


@pytest.mark.parametrize(("path", "relative"), [("old/m", False), ("old/", False), ("old/[m]", False), ("old/m", True)])
def test_a_folder_can_be_moved(session, tmp_path, path, relative):
    tf.train.Saver(save_relative_paths=relative).save(session, tmp_path / path if relative else path)
    os.rename("old", "new")
    assert tf.train.load_variable("new", "weights").tolist() == [1, 2]


def test_the_state_file(session, caplog):
    tf.train.Saver().save(session, "run/m", latest_filename="best")
    assert [tf.train.latest_checkpoint("run", name) for name in ("best", None)] == ["run/m", None]
    tf.train.update_checkpoint_state("run", "run/gone", ["run/m"])
    assert tf.train.get_checkpoint_state("run").all_model_checkpoint_paths == ["run/m", "run/gone"]
    assert tf.train.latest_checkpoint("run") is None
    tf.write_file("run/checkpoint", "junk").run()
    assert tf.train.get_checkpoint_state("run") is None
    assert "run/gone" in caplog.text and "not a checkpoint state file" in caplog.text
    tf.train.remove_checkpoint("run/m")
    assert sorted(os.listdir("run")) == ["best", "checkpoint"]
    with pytest.raises(ValueError, match="collides"):
        tf.train.Saver().save(session, "run/checkpoint")


def test_a_saver_of_no_variables_still_writes_the_graph(tmp_path):
    tf.constant(1, name="one")
    assert tf.train.Saver(allow_empty=True).save(tf.Session(), tmp_path / "m") is None
    with tf.Graph().as_default():
        tf.train.import_meta_graph(tmp_path / "m.meta")
        assert tf.Session().run("one:0") == 1


def test_one_restored_tensor_can_fill_two_variables_and_be_fetched(tmp_path):
    first, second = tf.Variable([1.0, 2.0], name="first"), tf.Variable([0.0, 0.0])
    with tf.Session() as session:
        session.run(first.initializer)
        prefix = tf.train.Saver([first]).save(session, str(tmp_path / "model"))
    [stored] = tf.raw_ops.RestoreV2(prefix=prefix, tensor_names=["first"], shape_and_slices=[""], dtypes=[tf.float32])
    with tf.Session() as session:
        fetched = session.run([stored, first.assign(stored).op, second.assign(stored).op])[0]
        fetched += 10
        session.run(first.assign_add([1.0, 1.0]).op)
        assert [each.tolist() for each in session.run([first, second])] == [[2, 3], [1, 2]]
