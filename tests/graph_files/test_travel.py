"""Whole models, with loops, branches and Adam, between releases and back."""

from pathlib import Path

import pytest
import tensorflow as tf

from tests.graph_files import fuzzing, travellers

DATA = Path(__file__).parent / "data"


def exported_again(meta):
    with tf.Graph().as_default():
        return tf.train.import_meta_graph(meta).export_meta_graph()


@pytest.mark.parametrize("folder", sorted(DATA.glob("*/*")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_what_tensorflow_wrote_trains_on_alike_after_we_export_it_again(folder):
    travellers.read(str(folder), exported_again(travellers.stored_meta_graph(folder)))


@pytest.mark.parametrize("model", [travellers.mapped, travellers.resources])
def test_what_we_write_is_read_back_in_every_form(model, tmp_path):
    folder = str(tmp_path / "model")
    travellers.write(model, folder)
    travellers.read(folder)
    once = exported_again(travellers.stored_meta_graph(folder))
    assert exported_again(once) == once


def test_our_loops_are_written_as_tensorflow_needs_them():
    """`travellers.py read` shows that on TensorFlow itself. These are the rules that it depends on."""
    y = travellers.nested(tf.placeholder(tf.float32, [None, 4, 2]), tf.placeholder(tf.bool, []))
    tf.train.AdamOptimizer().minimize(y, name="train")
    meta = tf.train.export_meta_graph()
    nodes = {node.name: node for node in meta.graph_def.node}
    assert "LoopVariable" not in {node.op for node in nodes.values()}
    frames, inputs = {}, [text for node in nodes.values() for text in node.input]

    def frame_of(name):
        if name not in frames:
            node = nodes[name]
            sources = [text.lstrip("^").split(":")[0] for text in node.input]
            (frame,) = {frame_of(each) for each in sources if nodes[each].op != "NextIteration"} or {()}
            frames[name] = {"Enter": (*frame, node.attr["frame_name"].s), "Exit": frame[:-1]}.get(node.op, frame)
        return frames[name]

    assert max(len(frame_of(name)) for name in nodes) == 2 and frame_of("train") == ()
    conditions = {node.name for node in nodes.values() if node.op == "LoopCond"}
    switches = [node for node in nodes.values() if node.op == "Switch" and node.input[1] in conditions]
    assert switches and all(inputs.count(f"{node.name}:1") == 1 for node in switches)
    assert all("^train/gate" in node.input for node in nodes.values() if node.op == "ApplyAdam")
    assert meta.collection_def["cond_context"].bytes_list.value


def test_damaged_meta_graphs_are_refused_or_imported_whole():
    assert 0 < fuzzing.fuzz([fuzzing.small_meta_graph()], seed=5, rounds=40) < 40
