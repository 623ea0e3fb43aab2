from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework import types_pb2, variable_pb2


def test_a_node_def_has_inputs_device_and_attrs():
    x = tf.placeholder(tf.float32, [None, 2], "x")
    second = tf.split(x, 2, axis=1)[1]
    with tf.device("/cpu:0"), tf.control_dependencies([tf.no_op("first")]):
        product = tf.matmul(x, second, transpose_a=True, name="product")
    expected = """name: "product" op: "MatMul" input: ["x", "split:1", "^first"] device: "/device:CPU:0"
        attr { key: "T" value { type: DT_FLOAT } }
        attr { key: "transpose_a" value { b: true } } attr { key: "transpose_b" value { b: false } }"""
    assert product.op.node_def == text_format.Parse(expected, tf.NodeDef())
    (shape,) = x.graph.as_graph_def(add_shapes=True).node[0].attr["_output_shapes"].list.shape
    assert [dim.size for dim in shape.dim] == [-1, 2]


def test_tensor_protos():
    filled = tf.make_tensor_proto(3, tf.int64, [2, 2])
    assert (filled.dtype, filled.int64_val) == (types_pb2.DT_INT64, [3])
    assert tf.make_ndarray(filled).tolist() == [[3, 3], [3, 3]]
    assert tf.make_ndarray(tf.make_tensor_proto([1.5, 2])).dtype == np.float32
    assert tf.make_ndarray(tf.make_tensor_proto(["a", "b"], shape=[3])).tolist() == [b"a", b"b", b"b"]
    with pytest.raises(TypeError, match="shape"):
        tf.make_tensor_proto([1, 2], shape=[2, 1], verify_shape=True)


def test_collections_are_exported_by_kind(caplog):
    variable = tf.Variable(1.0, name="v")
    for key, item in {"i": 1, "f": 1.5, "s": "é", "nodes": variable, "objects": object()}.items():
        tf.add_to_collection(key, item)
    found = {key: each.ListFields()[0][1].value for key, each in tf.train.export_meta_graph().collection_def.items()}
    assert variable_pb2.VariableDef.FromString(found.pop("variables")[0]).snapshot_name == "v/read:0"
    del found["trainable_variables"]
    assert found == {"i": [1], "f": [1.5], "s": ["é".encode()], "nodes": ["v:0"]}
    assert "'objects' is left out" in caplog.text
    assert list(tf.train.export_meta_graph(collection_list=["i"]).collection_def) == ["i"]


def test_clearing_devices_and_defaults_leaves_the_next_export_whole(tmp_path):
    with tf.device("/gpu:0"):
        tf.matmul([[1.0]], [[2.0]], transpose_b=True)
    path = tmp_path / "new" / "graph.meta"
    tf.train.export_meta_graph(path, as_text=True, clear_devices=True, strip_default_attrs=True)
    bare = text_format.Parse(path.read_text(), tf.MetaGraphDef()).graph_def.node[-1]
    assert (bare.device, set(bare.attr)) == ("", {"T", "transpose_b", "_output_shapes"})
    whole = tf.train.export_meta_graph().graph_def.node[-1]
    assert whole.device == "/device:GPU:0" and "transpose_a" in whole.attr


def test_write_graph(tmp_path):
    graph = tf.constant(1).graph
    with open(tf.train.write_graph(graph, tmp_path / "new", "graph.pb", as_text=False), "rb") as file:
        assert tf.GraphDef.FromString(file.read()) == graph.as_graph_def()


def test_a_graph_with_a_loop_is_saved_and_its_graph_def_is_built_once(tmp_path):
    rate = tf.Variable(2.0, name="rate")
    _, power = tf.while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x * rate), [0, 1.0])
    tf.gradients(power, rate)
    saver, session = tf.train.Saver(), tf.Session()
    session.run(rate.initializer)
    with mock.patch.object(session.graph, "as_graph_def", wraps=session.graph.as_graph_def) as build:
        tf.summary.FileWriter(tmp_path, session.graph).close()
        for step in range(3):
            saver.save(session, tmp_path / "m", step)
        assert build.call_count == 1
    tf.no_op("late")
    saver.save(session, tmp_path / "m")
    nodes = tf.MetaGraphDef.FromString((tmp_path / "m.meta").read_bytes()).graph_def.node
    assert nodes[-1].name == "late" and "NextIteration" in {node.op for node in nodes}
    assert tf.train.load_variable(tmp_path, "rate") == 2
