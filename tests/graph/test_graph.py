import copy
import pickle
import threading

import numpy as np
import pytest
import tensorflow as tf


def test_device_scopes_merge_and_any_device_runs():
    with tf.device("/job:worker"), tf.device("/cpu:0"):
        outer = tf.constant(1)
        with tf.device("/gpu:1"):
            inner = outer + 1
        with tf.device(None):
            free = tf.constant(1)
        with tf.device(lambda op: "/task:3" if op.type == "Neg" else op.device):
            chosen = -outer
    assert [tensor.device for tensor in (outer, inner, free, chosen)] == [
        "/job:worker/device:CPU:0",
        "/job:worker/device:GPU:1",
        "",
        "/job:worker/task:3/device:CPU:0",
    ]
    assert tf.Session().run(inner) == 2
    with pytest.raises(ValueError, match="Unknown attribute"):
        tf.device("/quantum:0")


def test_colocation_takes_the_partners_device():
    with tf.device("/cpu:0"):
        partner = tf.constant(1, name="partner")
    with tf.device("/gpu:0"), tf.colocate_with(partner):
        follower = tf.constant(2)
    assert (follower.device, follower.op.colocation_groups()) == ("/device:CPU:0", [b"loc:@partner"])


def test_control_dependencies_skip_ops_that_already_wait():
    first = tf.no_op()
    with tf.control_dependencies([first]):
        waiting = tf.constant(1)
        downstream = -waiting
    assert (waiting.op.control_inputs, downstream.op.control_inputs) == ([first], [])


def test_attrs_and_node_def():
    x = tf.placeholder(tf.float32, [None, 2], name="x")
    product = tf.matmul(x, x, transpose_b=True, name="product").op
    assert (product.get_attr("transpose_b"), product.get_attr("T")) == (True, tf.float32)
    assert tf.TensorShape(x.op.get_attr("shape")).as_list() == [None, 2]
    assert (product.node_def.op, list(product.node_def.input)) == ("MatMul", ["x", "x"])
    assert [node.name for node in x.graph.as_graph_def().node] == ["x", "product"]
    with pytest.raises(ValueError, match="no attr named"):
        product.get_attr("absent")


def test_a_python_value_becomes_a_constant_under_its_op():
    assert [tensor.name for tensor in tf.add(tf.constant(1), 2, name="sum").op.inputs] == ["Const:0", "sum/y:0"]


def test_ops_join_the_graph_of_their_inputs():
    with tf.Graph().as_default() as other:
        x = tf.constant([1.0])
    assert tf.reduce_sum(x * 2).graph is other
    assert tf.get_default_graph().version == 0


def test_name_scopes_belong_to_their_thread():
    names = []
    with tf.name_scope("main"):
        thread = threading.Thread(target=lambda: names.append(tf.constant(0, name="c").name))
        thread.start()
        thread.join()
    assert names == ["c:0"]


def test_a_constant_keeps_its_own_copy():
    source = np.ones(2)
    constant = tf.constant(source)
    source[0] = 9
    tf.get_static_value(constant)[1] = 9
    assert tf.Session().run(constant).tolist() == [1, 1]


def test_a_tensor_whose_value_was_taken_cannot_be_fed():
    constant = tf.constant(1)
    assert tf.get_static_value(constant) == 1
    assert tf.get_static_value(constant + 1) is None
    assert tf.get_static_value(tf.identity(constant)) is None
    assert type(tf.get_static_value(constant)) is np.ndarray
    with pytest.raises(ValueError, match="may not be fed"):
        tf.Session().run(constant, {constant: 2})


@pytest.mark.parametrize(
    ("value", "dtype", "error"),
    [
        (None, None, ValueError),
        ([[1], [1, 2]], None, ValueError),
        ({"a": 1}, None, TypeError),
        (["a", 1], None, TypeError),
        ("a", tf.float32, TypeError),
        (1, tf.string, TypeError),
        (1j, tf.float32, TypeError),
    ],
)
def test_bad_constants(value, dtype, error):
    with pytest.raises(error):
        tf.constant(value, dtype)


def test_dtypes_and_shapes_pickle_and_copy():
    shape = tf.TensorShape([None, 3])
    assert pickle.loads(pickle.dumps(tf.float32)) is copy.deepcopy(tf.float32) is tf.float32
    assert pickle.loads(pickle.dumps(shape)).as_list() == copy.deepcopy(shape).as_list() == [None, 3]


def test_a_tensor_is_true_only_in_the_earliest_releases(release):
    release("0.7")
    assert tf.constant(0)
    release("0.8")
    with pytest.raises(TypeError, match="Python `bool`"):
        bool(tf.constant(0))


def test_feed_shapes_are_checked_from_0_8(release):
    x = tf.placeholder(tf.float32, [1])
    release("0.7")
    assert tf.Session().run(x, {x: [1, 2]}).tolist() == [1, 2]


def test_a_registered_conversion_serves_ops_and_operators():
    class Celsius:
        degrees = 20.0

    tf.register_tensor_conversion_function(Celsius, lambda value, **_: tf.constant(value.degrees))
    assert tf.Session().run([tf.negative(Celsius()), tf.constant(1.0) + Celsius()]) == [-20, 21]


def test_a_loop_checks_at_run_time_a_shape_that_it_could_not_see():
    anything = tf.placeholder(tf.float32)
    end = tf.while_loop(lambda i, _: i < 1, lambda i, _: (i + 1, anything), [0, tf.zeros([2])])[1]
    assert tf.Session().run(end, {anything: [1, 2]}).tolist() == [1, 2]
    with pytest.raises(tf.errors.InvalidArgumentError, match="shape_invariants"):
        tf.Session().run(end, {anything: [1, 2, 3]})


def test_sparse_values_pass_through_loops_and_branches():
    first = tf.SparseTensor([[0], [2]], [1.0, 2.0], [4])
    doubled = lambda value: tf.SparseTensor(value.indices, value.values * 2, value.dense_shape)  # noqa: E731
    turn = lambda i, value: (i + 1, tf.cond(i > 0, lambda: doubled(value), lambda: value))  # noqa: E731
    assert tf.Session().run(tf.while_loop(lambda i, _: i < 3, turn, [0, first])[1]).values.tolist() == [4, 8]


def test_a_custom_gradient_answers_for_resource_variables():
    weight, x = tf.Variable(2.0, use_resource=True), tf.constant(3.0)

    @tf.custom_gradient
    def scaled(value):
        return value * weight, lambda dy, variables: (dy * 10, [dy * 100])

    assert tf.Session().run(tf.gradients(scaled(x), [x, weight])) == [10, 100]


def test_a_list_of_tensors_is_cast_to_the_wanted_dtype_from_1_11(release):
    count = tf.constant(3)
    assert tf.Session().run(tf.constant(0.5) * [count, 2]).tolist() == [1.5, 1]
    with pytest.raises(TypeError, match="list containing a tensor"):
        tf.convert_to_tensor([count, tf.constant(0.5)])
    release("1.10")
    with pytest.raises(TypeError, match="list containing a tensor"):
        tf.convert_to_tensor([count, 2], tf.float32)


def test_names_may_be_bytes():
    with tf.name_scope(b"layer"):
        assert tf.constant(1, name=b"one").name == "layer/one:0"


def test_merge_device_fills_in_what_an_inner_scope_leaves_out():
    from tensorflow.python.framework.device import merge_device

    with tf.device(merge_device("/job:ps/cpu:0")), tf.device(merge_device("/gpu:1")):
        assert tf.no_op().device == "/job:ps/device:GPU:1"


def test_references_to_one_tensor_are_equal():
    x, y = tf.constant(1), tf.Variable(1)
    assert [each.deref() for each in dict.fromkeys(z.experimental_ref() for z in (x, y, x))] == [x, y]


@pytest.mark.parametrize("key", ["_shape", "_shape_val"])
def test_a_program_can_loosen_static_shapes(key):
    x, session = tf.placeholder(tf.int32, [1, 2]), tf.Session()
    doubled = x * 2
    flat = tf.reshape(doubled, [-1, 2])
    for tensor in x, doubled, flat:
        if key == "_shape":
            tensor._shape = tf.TensorShape([None, 2])
        else:
            tensor.__dict__[key] = tf.TensorShape([None, 2])
    assert flat.shape.as_list() == [None, 2]
    assert session.run(flat, {x: [[1, 2], [3, 4]]}).tolist() == [[2, 4], [6, 8]]
    assert vars(x)["op"] is x.op


def test_a_tensor_has_the_private_names_that_programs_read():
    second = tf.unstack(tf.constant([1, 2]))[1]
    assert (second._op.type, second._value_index, second._dtype) == ("Unpack", 1, tf.int32)
