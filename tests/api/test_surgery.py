"""Copies of loops and branches, the debugger's wrappers, and the check for NaNs."""

import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python import debug as tf_debug


def power_or_sum(x):
    def body(i, y):
        return i + 1, tf.cond(y < 20, lambda: y * x, lambda: y + x)

    return tf.while_loop(lambda i, y: i < 4, body, [0, 1.0])


def test_copy_graph_keeps_loops_branches_and_their_gradients():
    x, target = tf.placeholder(tf.float32, [], "x"), tf.Graph()
    copies = [tf.contrib.copy_graph.copy_op_to_graph(each, target, [], "s") for each in power_or_sum(x)]
    new_x = tf.contrib.copy_graph.get_copied_op(x, target, "s")
    with target.as_default():
        slope = tf.gradients(copies[1], new_x)
    assert tf.Session(graph=target).run(copies + slope, {new_x: 3}) == [4, 30, 28]


def test_copy_graph_takes_a_deep_chain():
    y, target = tf.constant(1.0), tf.Graph()
    for _ in range(1500):
        y = -y
    assert tf.Session(graph=target).run(tf.contrib.copy_graph.copy_op_to_graph(y, target, [])) == 1


def test_graph_replace_copies_a_loop_and_its_gradient():
    x = tf.constant(3.0)
    y = power_or_sum(x)[1]
    both = [y, *tf.gradients(y, x)]
    replaced = tf.contrib.graph_editor.graph_replace(both, {x: tf.constant(2.0)})
    assert tf.Session().run([both, replaced]) == [[30, 28], [16, 32]]


def test_a_tensor_cannot_be_rerouted_out_of_its_loop():
    outside = -power_or_sum(tf.constant(3.0))[1]
    with pytest.raises(ValueError, match="while loop"):
        outside.op._update_input(0, outside.graph.get_tensor_by_name("while/cond/Merge:0"))


def test_matcher():
    y = tf.add(tf.constant(1, name="a"), tf.constant(2, name="b"), name="y")
    matcher = tf.contrib.graph_editor.matcher
    assert matcher("y").input_ops("a", "b")(y.op)
    assert not matcher("y").input_ops("b", "a")(y.op)


def test_dumping_wrapper_sees_folded_and_control_only_tensors(tmp_path):
    v = tf.Variable([1.0, np.nan], name="v")
    with tf.control_dependencies([v.initializer]):
        y = tf.add(tf.multiply(2.0, 3.0, name="folded"), 1.0, name="y")
    watch = tf_debug.WatchOptions(["DebugIdentity", "DebugNumericSummary"])
    with tf_debug.DumpingDebugWrapperSession(tf.Session(), str(tmp_path), lambda *_: watch):
        assert y.eval() == 7
    dump = tf_debug.DebugDumpDir(str(*tmp_path.iterdir()))
    assert dump.get_tensors("folded", 0, "DebugIdentity") == [6]
    assert not dump.get_tensors("v", 0, "DebugIdentity")[0].initialized
    assert list(dump.get_tensors("v/Assign", 0, "DebugNumericSummary")[0]) == [
        1,
        2,
        1,
        0,
        0,
        0,
        1,
        0,
        1,
        1,
        1,
        0,
        1,
        1,
        2,
    ]
    assert dump.find_some_path("v", "y")[:2] == ["v", "v/Assign"]
    assert (dump.core_metadata.output_names, dump.run_fetches_info) == (["y:0"], repr(y))


def test_hooks(tmp_path, capsys):
    x = tf.placeholder(tf.float32, [])
    y = tf.sqrt(x, name="y")
    with tf.train.MonitoredSession(
        hooks=[tf_debug.DumpingDebugHook(str(tmp_path)), tf_debug.LocalCLIDebugHook()]
    ) as sess:
        assert sess.run(y, {x: 4}) == 2
        assert tf_debug.DebugDumpDir(str(*tmp_path.iterdir())).get_tensors("y", 0, "DebugIdentity") == [2]
        with pytest.raises(tf.errors.InvalidArgumentError, match="gave a NaN"):
            sess.run(y, {x: -1})
    assert "--check-numerics" in capsys.readouterr().err


def test_the_check_allows_masks_and_catches_updates():
    v = tf.Variable(3e38, use_resource=True)
    sess = tf_debug.LocalCLIDebugWrapperSession(tf.Session())
    sess.run(v.initializer)
    assert list(sess.run(tf.nn.softmax(tf.constant([0, -np.inf]) + 1))) == [1, 0]
    assert sess.run(power_or_sum(tf.constant(3.0))) == (4, 30)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"AssignAddVariableOp\) gave an infinity"):
        sess.run(v.assign_add(3e38))


def test_check_numerics_flag_names_the_line_and_inputs(tmp_path):
    program = tmp_path / "p.py"
    program.write_text("import tensorflow as tf\ny = tf.log([1.0, 0.0])\ntf.Session().run(y * 0)\n")
    done = subprocess.run(
        [sys.executable, "-m", "stillflow", "run", "--check-numerics", program], capture_output=True, text=True
    )
    assert done.returncode == 1
    for words in ("Log (Log) gave an infinity", "input Log/x:0: float32 [2], 1 zero", "y = tf.log([1.0, 0.0])"):
        assert words in done.stderr


def test_layers_that_share_weights_share_their_quantizer():
    layer = tf.make_template("shared", lambda x: tf.contrib.layers.fully_connected(x, 2))
    layer(layer(tf.ones([1, 2])))
    tf.contrib.quantize.create_eval_graph()
    (weights,) = {op.inputs[1] for op in tf.get_default_graph().get_operations() if op.type == "MatMul"}
    assert weights.op.type == "FakeQuantWithMinMaxVars"
