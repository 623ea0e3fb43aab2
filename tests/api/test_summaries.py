import numpy as np
import pytest
import tensorflow as tf


def tags(summary):
    return [value.tag for value in tf.Summary.FromString(tf.Session().run(summary)).value]


def events(folder):
    return [event for path in sorted(folder.iterdir()) for event in tf.train.summary_iterator(path)]


def test_new_tags_are_scoped_and_old_ones_are_taken_as_given():
    assert tf.summary.merge_all() is None and tf.merge_all_summaries() is None
    with tf.name_scope("train"):
        tf.summary.scalar("loss:0", 1.0)
        tf.summary.scalar("loss:0", 1.0)
        tf.scalar_summary(["low (raw)", "high"], [1, 2])
        hidden = tf.histogram_summary("hidden", [1.0], collections=["other"])
    tf.summary.histogram("spread", [1.0])
    assert tags(tf.summary.merge_all(scope="train")) == ["train/loss_0", "train/loss_0_1", "low (raw)", "high"]
    assert tags(tf.merge_all_summaries())[-1] == "spread"
    assert tags(tf.merge_all_summaries("other")) == tags(tf.merge_summary([hidden])) == ["hidden"]


def test_each_kind_of_event_is_in_the_file_at_once(tmp_path):
    loss, session = tf.summary.scalar("loss", 0.5), tf.Session()
    with tf.summary.FileWriter(tmp_path, session.graph, filename_suffix=".x") as writer:
        writer.add_summary(session.run(loss), np.array([3]))
        writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="by hand", simple_value=2)]), 4.0)
        writer.add_session_log(tf.SessionLog(status=tf.SessionLog.STOP), 5)
        writer.add_run_metadata(tf.RunMetadata(), "run", 6)
        with pytest.raises(ValueError, match="already used"):
            writer.add_run_metadata(tf.RunMetadata(), "run")
        found = events(tmp_path)
    assert [(event.WhichOneof("what"), event.step) for event in found] == [
        ("file_version", 0),
        ("graph_def", 0),
        ("meta_graph_def", 0),
        ("summary", 3),
        ("summary", 4),
        ("session_log", 5),
        ("tagged_run_metadata", 6),
    ]
    assert tf.GraphDef.FromString(found[1].graph_def).node[-1].name == "loss"
    assert found[3].summary.value[0].simple_value == 0.5
    assert next(tmp_path.iterdir()).suffix == ".x"


def test_a_closed_writer_warns_until_it_is_reopened(tmp_path):
    writer = tf.train.SummaryWriter(tmp_path, graph_def=tf.GraphDef())
    writer.close()
    with pytest.warns(UserWarning, match="closed FileWriter"):
        writer.add_summary(b"", 1)
    writer.reopen()
    writer.add_summary(b"", 2)
    writer.close()
    assert [event.step for event in events(tmp_path) if event.HasField("summary")] == [2]


def test_the_cache_has_one_writer_for_each_folder(tmp_path):
    cache = tf.summary.FileWriterCache
    first = cache.get(tmp_path / "a")
    assert cache.get(tmp_path / "a") is first and cache.get(tmp_path / "b") is not first
    cache.clear()
    assert cache.get(tmp_path / "a") is not first
    cache.clear()


def test_a_tensor_summary_had_no_tag_before_1_3(release):
    release("0.12")
    summary = tf.summary.tensor_summary("t", tf.constant([1, 2]), tf.summary.SummaryDescription(type_hint="pair"))
    (value,) = tf.Summary.FromString(tf.Session().run(summary)).value
    assert (value.tag, value.node_name, tf.make_ndarray(value.tensor).tolist()) == ("", "t", [1, 2])
    assert tf.summary.get_summary_description(summary.op.node_def).type_hint == "pair"


def test_an_events_writer_names_its_file_by_a_prefix(tmp_path):
    writer = tf.python.pywrap_tensorflow.EventsWriter(bytes(tmp_path / "mine"))
    writer.WriteEvent(tf.Event(step=3))
    writer.Flush()
    (path,) = tmp_path.glob("mine.out.tfevents.*")
    assert writer.FileName() == bytes(path)
    assert [event.step for event in tf.train.summary_iterator(path)] == [0, 3]
    writer.Close()
