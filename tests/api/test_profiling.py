"""Traces and model analysis. TensorFlow 1.15 gives the same counts of float operations."""

import json

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.client import timeline

Builder = tf.profiler.ProfileOptionBuilder


def traced(fetches, feeds):
    metadata = tf.RunMetadata()
    tf.Session().run(fetches, feeds, tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), metadata)
    return metadata


def test_a_traced_run_gives_a_span_and_the_output_shapes_of_each_op():
    x = tf.placeholder(tf.float32, [None, 3])
    metadata = traced(tf.tanh(tf.matmul(x, x, transpose_b=True, name="gram")), {x: np.ones((2, 3))})
    (gram,) = [each for each in metadata.step_stats.dev_stats[0].node_stats if each.node_name == "gram"]
    assert [dim.size for dim in gram.output[0].tensor_description.shape.dim] == [2, 2]
    events = json.loads(timeline.Timeline(metadata.step_stats).generate_chrome_trace_format())["traceEvents"]
    spans = {event["name"]: event for event in events if event["ph"] == "X"}
    assert spans["Tanh"]["args"]["input0"] == "gram" and spans["MatMul"]["ts"] <= spans["Tanh"]["ts"]


def test_slim_traces_every_so_many_steps(tmp_path):
    slim = tf.contrib.slim
    step = slim.learning.create_train_op(tf.square(tf.Variable(1.0)), tf.train.GradientDescentOptimizer(0.1))
    slim.learning.train(step, str(tmp_path), number_of_steps=4, trace_every_n_steps=2)
    assert ["ApplyGradientDescent" in path.read_text() for path in tmp_path.glob("tf_trace-*.json")] == [True] * 2


def test_parameters_by_scope(tmp_path):
    tf.get_variable("a/w", [3, 5]), tf.get_variable("a/b", [5], use_resource=True), tf.get_variable("c", [2])
    tf.get_variable("frozen", [7], trainable=False)
    root = tf.profiler.profile()
    assert [(child.name, child.total_parameters) for child in root.children] == [("a", 20), ("c", 2)]
    assert [dim.size for dim in root.children[0].children[1].shapes[0].dim] == [3, 5]
    options = Builder(Builder.trainable_variables_parameter()).with_file_output(str(tmp_path / "report"))
    assert (
        tf.profiler.profile(options=options.with_node_names(hide_name_regexes=[".*/b"]).build()).total_parameters == 17
    )
    assert "a/w" in (tmp_path / "report").read_text()
    assert tf.contrib.tfprof.model_analyzer.print_model_analysis(tf.get_default_graph()).total_parameters == 22


@pytest.mark.parametrize(
    ("build", "count"),
    [
        (lambda x, w: tf.nn.conv2d(x, w, [1, 2, 2, 1], "SAME"), 8640),
        (lambda x, w: tf.nn.depthwise_conv2d(x, w, [1] * 4, "SAME"), 34560),
        (lambda x, w: tf.gradients(tf.nn.conv2d(x, w, [1, 2, 2, 1], "SAME"), [x, w]), 3 * 8640),
        (lambda x, w: tf.gradients(tf.nn.max_pool(x, [1, 3, 3, 1], [1, 2, 2, 1], "SAME"), x), 96 * 19),
        (lambda x, w: tf.gradients(tf.nn.avg_pool(x, [1, 3, 3, 1], [1, 2, 2, 1], "SAME"), x), 96 * 27),
        (lambda x, w: tf.nn.softmax(tf.matmul(tf.reshape(x, [128, 3]), tf.reshape(w, [3, 45]))), 5760 * 11),
        (lambda x, w: [tf.nn.l2_loss(w), tf.add_n([w] * 3), tf.reduce_sum(w, 3), tf.reduce_mean(w), tf.rsqrt(w)], 1187),
    ],
)
def test_float_operations(build, count):
    build(tf.placeholder(tf.float32, [2, 8, 8, 3]), tf.placeholder(tf.float32, [3, 3, 3, 5]))
    options = Builder(Builder.float_operation()).with_empty_output().build()
    assert [tf.profiler.profile(cmd=cmd, options=options).total_float_ops for cmd in ("scope", "op")] == [count] * 2


def test_a_run_settles_unknown_shapes_and_gives_sizes():
    x = tf.placeholder(tf.float32, [None, 3])
    metadata = traced(tf.matmul(x, tf.ones([3, 4])), {x: np.ones((2, 3))})
    assert tf.profiler.profile(options=Builder.float_operation()).total_float_ops == 0
    options = Builder(Builder.time_and_memory(0, 0)).with_accounted_types(["MatMul"]).build()
    (product,) = tf.profiler.profile(run_meta=metadata, cmd="op", options=options).children
    assert (product.name, product.float_ops, product.requested_bytes) == ("MatMul", 48, 32)
