"""`import_graph_def` and the semi-private ways to make an op. Those not named `ours` pass on TensorFlow 1.15 too."""

import copy

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

FLOAT = "attr { key: 'T' value { type: DT_FLOAT } }"
X = "node { name: 'x' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }"


def parsed(*nodes):
    return text_format.Parse(" ".join(nodes), tf.GraphDef())


def node(name, op, inputs="", attrs=FLOAT):
    return f"node {{ name: '{name}' op: '{op}' input: {inputs.split()} {attrs} }}"


def built(function):
    with tf.Graph().as_default() as graph:
        function()
    return graph.as_graph_def(add_shapes=True)


def run(fetches, feeds=None):
    with tf.Session() as sess:
        return sess.run(fetches, feeds)


def test_names_get_a_scope_or_a_number():
    graph_def = parsed(X, node("y", "Neg", "x"))
    with tf.name_scope("outer"):
        names = [tf.import_graph_def(graph_def, None, ["y"], name)[0].name for name in (None, None, "a/", "", "")]
    assert names == ["outer/import/y", "outer/import_1/y", "a/y", "y", "y_1"]
    assert tf.constant(1, name="x").op.name == "x_2"


def test_input_map_takes_tensors_values_and_control_inputs():
    count = tf.Variable(0)
    graph_def = parsed(X, node("c", "NoOp", attrs=""), node("y", "Neg", "x ^c"))
    x, y = tf.import_graph_def(graph_def, {"x": 2.0, "^c": count.assign_add(1)}, ["x:0", "y:0"])
    with tf.Session() as sess:
        sess.run(count.initializer)
        assert (sess.run([x, y]), sess.run(count)) == ([2, -2], 1)


def test_devices_merge_with_the_open_scope_and_follow_colocation():
    partner = "attr { key: '_class' value { list { s: 'loc:@y' } } }"
    graph_def = parsed(X, node("y", "Neg", "x", f"{FLOAT} device: '/job:ps'"), node("z", "Neg", "x", FLOAT + partner))
    with tf.device("/job:worker/task:1"):
        x, y, z = tf.import_graph_def(graph_def, return_elements=["x", "y", "z"])
    assert [x.device, y.device, z.device] == ["/job:worker/task:1", "/job:ps/task:1", "/job:ps/task:1"]
    assert z.colocation_groups() == [b"loc:@import/y"]


@pytest.mark.parametrize(
    "nodes, phrase",
    [
        ([node("y", "Neg", "absent")], "Unknown input node 'absent'"),
        ([X, node("y", "Neg", "x:1")], "invalid output 1"),
        ([X, X], "not unique"),
        ([X, node("y", "Neg", "x x")], "do not match 2 inputs"),
        ([X, node("y", "Neg", "x", FLOAT.replace("FLOAT", "INT32"))], "was passed float from"),
        ([X, node("y", "Cast", "x", "attr { key: 'SrcT' value { type: DT_FLOAT } }")], "missing attr 'DstT'"),
        ([node("y", "Neg", "z"), node("z", "Neg", "y")], "cycle"),
        ([X, node("y", "Neg", "x", FLOAT + "attr { key: '_class' value { list { s: 'loc:@w' } } }")], "unknown node"),
        ([X, "versions { min_consumer: 100000 }"], "min consumer version"),
    ],
)
def test_a_bad_graph_adds_nothing(nodes, phrase):
    with pytest.raises(ValueError, match=phrase):
        tf.import_graph_def(parsed(*nodes))
    assert not tf.get_default_graph().get_operations()


def test_ours_a_loop_is_imported_into_a_loop_and_differentiated():
    def cube():
        x = tf.placeholder(tf.float32, [], "x")
        tf.identity(tf.while_loop(lambda i, y: i < 2, lambda i, y: (i + 1, y * x), [0, x])[1], "y")

    graph_def, x = built(cube), tf.constant(1.5)
    _, y = tf.while_loop(
        lambda i, y: i < 2, lambda i, y: (i + 1, tf.import_graph_def(graph_def, {"x": y}, ["y:0"])[0]), [0, x]
    )
    np.testing.assert_allclose(run([y, tf.gradients(y, x)[0]]), [1.5**9, 9 * 1.5**8], rtol=1e-6)


def test_functions_travel_in_the_library():
    from tensorflow.python.framework import function

    def graph():
        @function.Defun(tf.float32)
        def twice(x):
            return x * 2

        tf.identity(twice(tf.placeholder(tf.float32, [], "x")), "y")

    x = tf.constant(4.0)
    (y,) = tf.import_graph_def(built(graph), {"x": x}, ["y:0"])
    assert run([y, tf.gradients(y, x)[0]]) == [8, 2]


def test_an_op_is_copied_by_hand():
    product = tf.matmul([[1.0, 2.0]], [[3.0, 4.0]], transpose_b=True, name="product").op
    assert [each.name for each in product.op_def.input_arg] == ["a", "b"]
    with tf.Graph().as_default() as graph:
        inputs, first = [tf.constant([[1.0, 1.0]]), tf.constant([[5.0, 6.0]])], tf.no_op()
        definitions = copy.deepcopy(product.node_def), copy.deepcopy(product.op_def)
        made = tf.Operation(
            definitions[0], graph, inputs, product._output_types, [first], product._input_types, None, definitions[1]
        )
        graph._record_op_seen_by_control_dependencies(made)
        assert (made.device, made.control_inputs, graph.get_operation_by_name("product")) == ("", [first], made)
        assert run(made.outputs[0]).tolist() == [[11]]
        with tf.device("/job:a"), tf.device("/task:2"):
            for choose in graph._device_functions_outer_to_inner:
                made._set_device(choose(made))
        assert made.device == "/job:a/task:2"


def test_create_op_and_rewiring():
    graph, x = tf.get_default_graph(), tf.constant([[1.0, 2.0]])
    attrs = {"T": tf.AttrValue(type=tf.float32.as_datatype_enum), "transpose_a": tf.AttrValue(b=True)}
    with tf.name_scope("scope"), tf.control_dependencies([tf.no_op()]):
        op = graph.create_op("MatMul", [x, x], [tf.float32], attrs=attrs)
    assert (op.name, op.outputs[0].shape.as_list(), len(op.control_inputs)) == ("scope/MatMul", [2, 2], 1)
    op._update_input(1, x * 2)
    op._remove_all_control_inputs()
    op._set_attr("_note", tf.AttrValue(s=b"kept"))
    assert [each.name for each in op.inputs] == ["Const:0", "mul:0"] and op.get_attr("_note") == b"kept"
    assert run(op.outputs[0]).tolist() == [[2, 4], [4, 8]]
    with pytest.raises(tf.errors.OutOfRangeError, match="Cannot update edge"):
        op._update_input(2, x)


def test_ours_unknown_ops_fail_only_the_runs_that_need_them():
    pooling = "attr { key: 'later' value { i: 3 } } attr { key: 'empty' value { b: false } }"
    graph_def = parsed(
        X,
        node("a", "Frobnicate", "x", "attr { key: 'size' value { i: 3 } }"),
        node("b", "Neg", "a:1", FLOAT.replace("FLOAT", "INT32")),
        node("c", "Neg", "x", FLOAT + pooling),
        node("d", "Neg", "x", FLOAT + pooling.replace("later", "_later")),
    )
    x, second, b, c, d = tf.import_graph_def(graph_def, None, ["x:0", "a:1", "b:0", "c:0", "d:0"], "")
    assert run([b, d], {x: 1, second: 2}) == [-2, -1]
    with pytest.raises(NotImplementedError, match=r"Frobnicate \(node a\), Neg with the attr 'later' \(node c\)"):
        run([b, c], {x: 1})
    assert second.op.node_def == graph_def.node[1]


def test_ours_constants_claim_no_memory_that_the_file_does_not_hold():
    def constant(values):
        tensor = f"dtype: DT_FLOAT tensor_shape {{ dim {{ size: {2**36} }} }} float_val: {values}"
        attrs = f"attr {{ key: 'value' value {{ tensor {{ {tensor} }} }} }}" + FLOAT.replace("'T'", "'dtype'")
        return parsed(node("c", "Const", attrs=attrs))

    (repeated,) = tf.import_graph_def(constant([7]), None, ["c:0"], "")
    assert run(repeated[2**35]) == 7 and repeated.op.node_def == constant([7]).node[0]
    with pytest.raises(ValueError, match="leave out more than"):
        tf.import_graph_def(constant([7, 8]))


def attrs_of(**attrs):
    return " ".join(f"attr {{ key: '{key}' value {{ {value} }} }}" for key, value in attrs.items())


def test_ours_old_op_types():
    floats = attrs_of(dtype="type: DT_FLOAT")
    graph_def = parsed(
        node("x", "Placeholder", attrs=floats + attrs_of(shape="shape {}")),
        node("n", "Placeholder", attrs=attrs_of(dtype="type: DT_INT32")),
        node("array", "TensorArray", "n", floats),
        node("flow", "Sum", "x n"),
        node("filled", "TensorArrayUnpack", "array x flow"),
        node("packed", "TensorArrayPack", "array filled", floats),
        node("product", "SparseMatMul", "x x", attrs_of(a_is_sparse="b: true", transpose_b="b: true")),
        node("lower", "BatchCholesky", "product"),
        node("d_product", "CholeskyGrad", "lower x"),
        node("sum", "TemporaryVariable", attrs=floats),
        node("start", "Assign", "sum x"),
        node("add", "AssignAdd", "start product"),
        node("total", "DestroyTemporaryVariable", "start ^add"),
    )
    value, flow = np.array([[2.0, 0], [1, 3]]), tf.constant(0.0)
    names = ["x:0", "n:0", "packed:0", "product:0", "lower:0", "d_product:0", "total:0"]
    x, n, packed, product, lower, d_product, total = tf.import_graph_def(graph_def, {"flow": flow}, names)
    found = run([packed, lower, total, d_product, tf.gradients(lower, product, x)[0]], {x: value, n: 2})
    np.testing.assert_allclose(found[:4], [value, value, value + value @ value.T, found[4]], atol=1e-6)


def test_ours_a_fused_convolution_is_taken_apart():
    options = attrs_of(mode="s: 'REFLECT'", strides="list { i: [1, 1, 1, 1] }", padding="s: 'VALID'")
    graph_def = parsed(node("y", "FusedResizeAndPadConv2D", "x size paddings weights", FLOAT + options))
    x, weights = tf.reshape(tf.range(4.0), [1, 2, 2, 1]), tf.ones([3, 3, 1, 1])
    given = {"x": x, "size": [3, 3], "paddings": [[0, 0], [1, 1], [1, 1], [0, 0]], "weights": weights}
    padded = tf.pad(tf.image.resize_bilinear(x, [3, 3]), given["paddings"], "REFLECT")
    (y,) = tf.import_graph_def(graph_def, given, ["y:0"])
    np.testing.assert_allclose(*run([y, tf.nn.conv2d(padded, weights, [1, 1, 1, 1], "VALID")]))


def test_ours_the_old_gradient_of_batch_normalization():
    rng = np.random.RandomState(0)
    t, dy, m, v, beta, gamma = (tf.constant(rng.rand(*shape)) for shape in [(2, 2, 1, 3)] * 2 + [(3,)] * 4)
    y = tf.nn.batch_norm_with_global_normalization(t, m, v, beta, gamma, 0.5, True)
    found = tf.raw_ops.BatchNormWithGlobalNormalizationGrad(
        t=t, m=m, v=v, gamma=gamma, backprop=dy, variance_epsilon=0.5, scale_after_normalization=True
    )
    for ours, derived in zip(*run([list(found), tf.gradients(y, [t, m, v, beta, gamma], dy)])):
        np.testing.assert_allclose(ours, derived, rtol=1e-6)


def test_ours_a_stack_keeps_its_limit_until_it_is_closed():
    stack = tf.raw_ops.StackV2(max_size=1, elem_type=tf.int32)
    pushed = tf.raw_ops.StackPushV2(handle=stack, elem=1)
    with pytest.raises(tf.errors.InvalidArgumentError, match="overflowed"):
        run(tf.raw_ops.StackPushV2(handle=stack, elem=pushed))
    with tf.control_dependencies([pushed]), tf.control_dependencies([tf.raw_ops.StackCloseV2(handle=stack)]):
        popped = tf.raw_ops.StackPopV2(handle=stack, elem_type=tf.int32)
    with pytest.raises(tf.errors.InvalidArgumentError, match="empty"):
        run(popped)


def test_ours_a_second_derivative_of_a_loop_survives_a_file():
    def graph():
        x = tf.constant(2.0)
        _, y = tf.while_loop(lambda i, y: i < 3, lambda i, y: (i + 1, y * x), [0, x])
        tf.identity(tf.gradients(tf.gradients(y, x), x)[0], "second")

    assert run(tf.import_graph_def(built(graph), None, ["second:0"])) == [48]


def test_removing_training_nodes_drops_checks_that_others_wait_for():
    x = tf.placeholder(tf.float32, name="x")
    tf.negative(tf.verify_tensor_all_finite(x, "x"), name="y")
    nodes = tf.graph_util.remove_training_nodes(tf.get_default_graph().as_graph_def(), ["y"]).node
    assert [(node.name, list(node.input)) for node in nodes] == [("x", []), ("y", ["x"])]
