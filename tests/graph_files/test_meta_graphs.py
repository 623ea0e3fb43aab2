"""Meta graphs, SavedModels and freezing. The tests not named `ours` pass on TensorFlow 1.15 too."""

import os

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.python.framework import meta_graph, ops
from tensorflow.python.saved_model import builder_impl, loader_impl
from tensorflow.python.tools import freeze_graph, optimize_for_inference_lib, strip_unused_lib

FLOAT = tf.float32.as_datatype_enum


def test_a_scope_is_exported_with_its_inputs_unbound():
    images = tf.constant([1.0, 2.0], name="images")
    with tf.name_scope("layer"):
        scale = tf.Variable(3.0, name="scale")
        _, scaled = tf.while_loop(lambda i, x: i < 2, lambda i, x: (i + 1, x * scale), [0, images])
        tf.add_to_collection("outputs", scaled)
    tf.add_to_collection("outputs", images)
    meta, variables = meta_graph.export_scoped_meta_graph(export_scope="layer")
    assert variables == {"scale:0": scale}
    with tf.Graph().as_default(), tf.Session() as sess:
        with pytest.raises(ValueError, match="unbound inputs"):
            meta_graph.import_scoped_meta_graph(meta)
        given = {"$unbound_inputs_images": tf.constant([5.0, 6.0])}
        variables = meta_graph.import_scoped_meta_graph(meta, import_scope="new", input_map=given)
        assert [variables["scale:0"]] == tf.trainable_variables() == tf.global_variables("new/scale")
        sess.run(tf.global_variables_initializer())
        assert [each.tolist() for each in sess.run(tf.get_collection("outputs"))] == [[45, 54]]


def test_a_scope_is_copied():
    with tf.variable_scope("a"):
        tf.get_variable("w", initializer=[1.0, 2.0])
    (copy,) = meta_graph.copy_scoped_meta_graph("a", "b").values()
    with tf.Session() as sess:
        sess.run(copy.initializer)
        assert (copy.name, sess.run(copy + 1).tolist()) == ("b/w:0", [2, 3])


def test_collections_come_back_as_their_objects(tmp_path):
    def to_proto(item, export_scope=None):
        return tf.TensorInfo(name=ops.strip_name_scope(item[0], export_scope))

    def from_proto(proto, import_scope=None):
        return (ops.prepend_name_scope(proto.name, import_scope),)

    ops.register_proto_function(str(tmp_path), tf.TensorInfo, to_proto, from_proto)
    assert ops.get_to_proto_function(str(tmp_path)) is to_proto and ops.get_collection_proto_type("absent") is None
    parts = tf.get_variable("parts", [4], initializer=tf.ones_initializer(), partitioner=tf.fixed_size_partitioner(2))
    step, queue = tf.train.create_global_step(), tf.FIFOQueue(2, tf.int32)
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(1)]))
    tf.train.Saver([step], name="other")
    saver = tf.train.Saver(max_to_keep=2)
    for key, item in {str(tmp_path): ("x",), "savers": saver, "number": 7, "text": "word"}.items():
        tf.add_to_collection(key, item)
    with tf.Session() as sess:
        sess.run([each.initializer for each in [step, *parts]])
        prefix = saver.save(sess, str(tmp_path / "model"))
    meta = saver.export_meta_graph(prefix + ".meta", as_text=True, clear_extraneous_savers=True)
    assert not any(node.name.startswith("other/") for node in meta.graph_def.node)
    assert "FIFOQueueV2" in {op.name for op in meta.meta_info_def.stripped_op_list.op}
    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph(prefix + ".meta", import_scope="in").restore(sess, prefix)
        assert [tf.get_collection(key) for key in (str(tmp_path), "number", "text")] == [[("in/x",)], [7], ["in/word"]]
        assert tf.get_collection("savers")[0].saver_def.restore_op_name == "in/save/restore_all"
        assert tf.get_collection("queue_runners")[0].name == "in/fifo_queue"
        assert sess.run(tf.train.get_global_step().assign_add(2)) == 2
        second = tf.global_variables()[1]
        assert (second._save_slice_info.spec, sess.run(second).tolist()) == ("4 2,2", [1, 1])


@pytest.mark.parametrize("use_resource", [False, True])
def test_a_variable_is_made_from_its_message(use_resource):
    variable = tf.Variable(2.0, use_resource=use_resource)
    again = type(variable).from_proto(variable.to_proto())
    with tf.Session() as sess:
        sess.run(again.initializer)
        sess.run(again.assign_add(1.0))
        assert sess.run([variable, again.initial_value]) == [3, 2] and again.trainable


def model_with_an_asset(tmp_path):
    (tmp_path / "words.txt").write_text("hello")
    path = tf.constant(str(tmp_path / "words.txt"), name="path")
    words = tf.Variable("", collections=[], name="words")
    return path, words.assign(tf.read_file(path)).op, tf.Variable(2.0, name="w")


def test_a_saved_model_takes_its_assets_along(tmp_path):
    path, load_words, w = model_with_an_asset(tmp_path)
    builder = tf.saved_model.Builder(str(tmp_path / "old"))
    with pytest.raises(AssertionError, match="not been saved"):
        builder.add_meta_graph(["early"])
    with tf.Session() as sess:
        sess.run(w.initializer)
        builder.add_meta_graph_and_variables(sess, ["a", "b"], assets_collection=[path], main_op=load_words)
    builder.add_meta_graph(["serve"], strip_default_attrs=True)
    builder.save(as_text=True)
    os.remove(tmp_path / "words.txt")
    os.rename(tmp_path / "old", tmp_path / "new")
    assert tf.saved_model.contains_saved_model(str(tmp_path / "new"))
    with pytest.raises(AssertionError, match="already exists"):
        tf.saved_model.Builder(str(tmp_path / "new"))
    for tags in (["b", "a"], ["serve"]):
        with tf.Graph().as_default(), tf.Session() as sess:
            tf.saved_model.load(sess, tags, str(tmp_path / "new"), import_scope="in")
            assert sess.run(["in/words:0", "in/w:0"]) == [b"hello", 2]


def test_the_estimators_builder_marks_its_ops_with_signatures(tmp_path):
    path, load_words, w = model_with_an_asset(tmp_path)
    builder = builder_impl._SavedModelBuilder(str(tmp_path / "model"))
    with tf.Session() as sess:
        sess.run(tf.saved_model.main_op.main_op())
        options = {"assets_list": [path], "init_op": load_words, "train_op": w.assign_add(1.0).op}
        builder.add_meta_graph_and_variables(sess, ["train"], **options)
    builder.save()
    with tf.Graph().as_default(), tf.Session() as sess:
        sess.run(loader_impl.get_train_op(tf.saved_model.load(sess, ["train"], str(tmp_path / "model"))))
        assert sess.run(["words:0", "w:0"]) == [b"hello", 3]


def test_signatures():
    model, text, number = tf.saved_model, tf.placeholder(tf.string, [None]), tf.constant(1.0)
    valid = [model.regression_signature_def(text, number), model.classification_signature_def(text, None, number)]
    assert [sorted(each.outputs) for each in valid] == [["outputs"], ["scores"]]
    assert all(map(model.is_valid_signature, valid))
    assert not model.is_valid_signature(model.build_signature_def(valid[0].inputs, None, model.REGRESS_METHOD_NAME))
    with pytest.raises(ValueError, match="string"):
        model.regression_signature_def(number, number)
    sparse = tf.sparse_placeholder(tf.int32)
    assert model.get_tensor_from_tensor_info(model.build_tensor_info(sparse)).values is sparse.values


def test_a_checkpoint_is_frozen_stripped_and_optimized(tmp_path):
    rng = np.random.RandomState(1)
    x = tf.add(tf.placeholder(tf.float32, [1, 3, 3, 2], "raw"), 1.0, name="x")
    weights, *moments = (tf.Variable(rng.rand(*shape), dtype=tf.float32) for shape in [(2, 2, 2, 3)] + [(3,)] * 4)
    convolved = tf.nn.conv2d(tf.check_numerics(x, "x"), weights, [1, 1, 1, 1], "SAME")
    y = tf.identity(tf.nn.fused_batch_norm(convolved, *moments, is_training=False)[0], "y")
    feed = {"x:0": rng.rand(1, 3, 3, 2)}
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        wanted, prefix = sess.run(y, feed), tf.train.Saver().save(sess, str(tmp_path / "model"))
    source, target = tf.train.write_graph(y.graph, str(tmp_path), "graph.pbtxt"), str(tmp_path / "frozen.pb")
    with tf.Graph().as_default():
        frozen = freeze_graph.freeze_graph(source, "", False, prefix, "y", "", "", target, True, "")
    assert frozen == tf.GraphDef.FromString((tmp_path / "frozen.pb").read_bytes())
    assert "raw" not in {node.name for node in strip_unused_lib.strip_unused(frozen, ["x"], ["y"], FLOAT).node}
    assert tf.graph_util.tensor_shape_from_node_def_name(y.graph, "y").as_list() == [1, 3, 3, 3]
    assert tf.graph_util.must_run_on_cpu(tf.constant("text").op) and not tf.graph_util.must_run_on_cpu(y.op)
    if hasattr(x.op, "is_unknown"):  # TensorFlow drops a check's input with the check.
        frozen = optimize_for_inference_lib.optimize_for_inference(frozen, ["x"], ["y"], FLOAT)
        assert [node.op for node in frozen.node if node.op != "Const"] == [
            "Placeholder",
            "Conv2D",
            "BiasAdd",
            "Identity",
        ]
    with tf.Graph().as_default(), tf.Session() as sess:
        np.testing.assert_allclose(sess.run(tf.import_graph_def(frozen, None, ["y:0"], "")[0], feed), wanted, rtol=1e-4)


def test_ours_an_asset_cannot_lie_outside_the_folder():
    meta = tf.MetaGraphDef(asset_file_def=[{"filename": "../secret"}])
    with pytest.raises(ValueError, match="outside its assets folder"):
        loader_impl.get_asset_tensors("model", meta)


@pytest.mark.parametrize(
    "damage, phrase",
    [
        (lambda data: b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "git lfs pull"),
        (lambda data: b"<!DOCTYPE html><html>", "HTML page"),
        (lambda data: data[:-9], "cut off"),
        (lambda data: b"meta_info_def { tags: 'a'", "cut off"),
    ],
)
def test_ours_a_mistaken_download_is_named(damage, phrase, tmp_path):
    tf.Variable(1.0)
    data = damage(tf.train.export_meta_graph().SerializeToString())
    for name in ("model.meta", "saved_model.pb"):
        (tmp_path / name).write_bytes(data)
    with pytest.raises(OSError, match=f"model.meta.*{phrase}"):
        tf.train.import_meta_graph(tmp_path / "model.meta")
    with pytest.raises(OSError, match=f"saved_model.pb.*{phrase}"):
        tf.saved_model.load(tf.Session(), ["serve"], tmp_path)
    with pytest.raises(DecodeError, match=phrase):
        tf.GraphDef().ParseFromString(data)


def test_ours_a_graph_over_the_limit_still_saves_its_weights(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("stillflow.formats.graphs._MOST_CONSTANT_BYTES", 1000)
    table = tf.Variable(np.arange(500.0), name="table")
    with tf.Session() as sess:
        sess.run(table.initializer)
        prefix = tf.train.Saver().save(sess, tmp_path / "model")
    assert tf.train.load_variable(prefix, "table")[-1] == 499 and not os.path.exists(prefix + ".meta")
    assert "'table/initial_value'" in caplog.text
    with pytest.raises(ValueError, match="cannot be larger than 2GB"):
        table.graph.as_graph_def()
