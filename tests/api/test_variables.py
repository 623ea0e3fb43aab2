import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import resource_variable_ops, variables

both_kinds = pytest.mark.parametrize("resource", [False, True])


def nodes():
    return [(op.name, op.type) for op in tf.get_default_graph().get_operations()]


def test_nodes_of_a_reference_variable():
    v = tf.Variable([1, 2], name="v")
    assert nodes() == [
        ("v/initial_value", "Const"),
        ("v", "VariableV2"),
        ("v/Assign", "Assign"),
        ("v/read", "Identity"),
    ]
    assert repr(v) == "<tf.Variable 'v:0' shape=(2,) dtype=int32_ref>"
    assert tf.convert_to_tensor(v).name == "v/read:0"
    assert isinstance(v, variables.RefVariable) and isinstance(v, tf.Variable)


def test_nodes_of_a_resource_variable():
    v = tf.Variable(1.0, name="v", use_resource=True)
    assert [name for name, _ in nodes()] == [
        "v/Initializer/initial_value",
        "v",
        "v/IsInitialized/VarIsInitializedOp",
        "v/Assign",
        "v/Read/ReadVariableOp",
    ]
    assert tf.convert_to_tensor(v) is not tf.convert_to_tensor(v)
    assert isinstance(v, tf.Variable) and not isinstance(v, variables.RefVariable)


def test_the_kind_follows_the_argument_then_the_scope_then_the_switch():
    tf.enable_resource_variables()
    try:
        assert tf.resource_variables_enabled()
        made = [tf.Variable(0), tf.Variable(0, use_resource=False)]
        with tf.variable_scope("old", use_resource=False):
            made += [tf.Variable(0), tf.get_variable("v", [], use_resource=True)]
    finally:
        tf.disable_resource_variables()
    made.append(tf.Variable(0))
    assert list(map(resource_variable_ops.is_resource_variable, made)) == [True, False, False, True, False]


def test_creators_run_innermost_first():
    def adding(suffix):
        return lambda create, **arguments: create(**dict(arguments, name=arguments["name"] + suffix))

    with tf.variable_creator_scope(adding("_outer")), tf.variable_creator_scope(adding("_inner")):
        assert tf.Variable(0, name="v").name == "v_inner_outer:0"
        assert tf.get_variable("w", []).name == "w_inner_outer:0"


def test_collections():
    plain, frozen = tf.Variable(0), tf.Variable(0, False)
    special = tf.Variable(0, collections=[tf.GraphKeys.LOCAL_VARIABLES, tf.GraphKeys.MODEL_VARIABLES])
    assert tf.global_variables() == tf.all_variables() == [plain, frozen]
    assert tf.trainable_variables() == [plain, special]
    assert tf.local_variables() == tf.model_variables() == [special]
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        assert session.run(tf.report_uninitialized_variables()).tolist() == [b"Variable", b"Variable_1"]
        assert session.run(tf.report_uninitialized_variables([])).shape == (0,)
        session.run(tf.initialize_all_variables())
        assert session.run(tf.report_uninitialized_variables()).size == 0


@both_kinds
def test_assert_variables_initialized(resource):
    assert tf.assert_variables_initialized() is None
    first, second = tf.Variable([0], use_resource=resource), tf.Variable(0, use_resource=resource)
    with tf.Session() as session:
        session.run(first.initializer)
        with pytest.raises(tf.errors.FailedPreconditionError):
            session.run(tf.assert_variables_initialized())
        session.run(second.initializer)
        session.run(tf.assert_variables_initialized())


def test_tables_initializer_runs_its_collection():
    v = tf.Variable(3)
    tf.add_to_collection(tf.GraphKeys.TABLE_INITIALIZERS, v.initializer)
    with tf.Session() as session:
        session.run(tf.tables_initializer())
        assert session.run(v) == 3


@pytest.mark.parametrize(
    "arguments", [{}, {"initial_value": 0, "collections": "name"}, {"initial_value": 0, "constraint": 1}]
)
def test_bad_arguments(arguments):
    with pytest.raises(ValueError):
        tf.Variable(**arguments)


def test_one_initializer_is_enough_for_a_derived_variable():
    base = tf.Variable(2.0)
    chosen = tf.Variable(tf.cond(tf.constant(True), lambda: base * 3, lambda: base))
    with tf.Session() as session:
        session.run(chosen.initializer)
        assert session.run([chosen, tf.is_variable_initialized(base)]) == [6, False]
        base.load(5.0)
        session.run(chosen.initializer)
        assert chosen.eval() == 15


def test_a_derived_variable_sees_the_same_random_draw():
    base = tf.Variable(tf.random_normal([4]))
    copy = tf.Variable(base)
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        np.testing.assert_array_equal(*session.run([base, copy]))


def test_deep_initial_values_are_copied_once():
    value, depth = tf.Variable(0.0), 1500
    for _ in range(depth):
        value = value + 1
    derived = [tf.Variable(value) for _ in range(20)]
    last = tf.Variable(derived[-1] + 1)
    assert len(nodes()) < 4 * depth
    with tf.Session() as session:
        session.run(last.initializer)
        assert session.run(last) == depth + 1


@both_kinds
def test_creation_escapes_loops_branches_and_dependencies(resource):
    def inner():
        return tf.Variable(lambda: tf.ones([]) * 2, use_resource=resource) + 0

    with tf.control_dependencies([tf.placeholder(tf.float32)]):
        tf.cond(tf.placeholder(tf.bool, []), inner, inner)
    total = tf.while_loop(lambda x: x < 5, lambda x: x + inner(), [0.0])
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        assert session.run([total, tf.global_variables()]) == [6, [2, 2, 2]]


def test_an_initial_value_from_inside_a_loop_is_refused():
    with pytest.raises(ValueError, match="inside a control-flow construct"):
        tf.while_loop(lambda x: x < 5, lambda x: tf.Variable(x + 1), [0.0])


def test_what_a_resource_write_returns_is_a_variable():
    v = tf.Variable(1.0, use_resource=True)
    updated = v.assign_add(10.0)
    with tf.Session() as session:
        session.run(v.initializer)
        assert isinstance(updated, tf.Variable) and session.run(updated) == 11
        session.run(tf.group(v.assign(0.0)))
        assert session.run(v) == 0
        session.run(resource_variable_ops.assign_add_variable_op(v.handle, 4.0))
        assert v.eval() == 4


@both_kinds
def test_a_cached_value_is_one_tensor_on_its_device(resource):
    v = tf.Variable(1.0, caching_device="/job:cache", use_resource=resource)
    assert v.value() is v.value()
    assert (v.device, v.value().device) == ("", "/job:cache")


@both_kinds
def test_to_proto(resource):
    with tf.name_scope("model"):
        v = tf.Variable(1.0, trainable=False, name="v", use_resource=resource)
    proto = v.to_proto("model")
    assert (proto.variable_name, proto.initializer_name) == ("v:0", "v/Assign")
    assert (proto.is_resource, proto.trainable) == (resource, False)
    assert proto.snapshot_name == ("v/Read/ReadVariableOp:0" if resource else "v/read:0")
    assert v.to_proto().variable_name == "model/v:0"
    assert v.to_proto("other") is None


def test_a_variable_belongs_to_the_graph_of_its_initial_value():
    with tf.Graph().as_default() as graph:
        value = tf.constant(1)
    v = tf.Variable(value)
    assert graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES) == [v] and not tf.global_variables()
    assert v.experimental_ref() == v.experimental_ref() and v.experimental_ref().deref() is v


@pytest.mark.parametrize(("version", "op_type", "copied"), [("0.12", "Variable", 1), ("1.1", "VariableV2", 5)])
def test_old_initialized_value_runs_the_initializer(release, version, op_type, copied):
    release(version)
    source, session = tf.Variable(1), tf.Session()
    copy = tf.Variable(source.initialized_value())
    source.load(5, session)
    session.run(copy.initializer)
    assert session.run([source, copy]) == [copied, copied]
    assert (source.op.type, source.get_shape().as_list()) == (op_type, [])


@pytest.mark.parametrize(("version", "op_type"), [("1.11", "VariableV2"), ("1.12", "VarHandleOp")])
def test_the_internal_class_makes_resource_variables_from_1_12(release, version, op_type):
    from tensorflow.python.ops import variables

    release(version)
    assert variables.Variable(1).op.type == op_type
    assert isinstance(tf.Variable(1), variables.Variable)


def test_variables_made_of_bare_ops():
    from tensorflow.python.ops import resource_variable_ops, state_ops

    reference, handle = state_ops.variable_op([2], tf.int32), resource_variable_ops.var_handle_op(tf.int32, [])
    session = tf.Session()
    session.run([tf.assign(reference, [1, 2]), resource_variable_ops.create_variable_op(handle, 3)])
    assert session.run(reference * resource_variable_ops.read_variable_op(handle, tf.int32)).tolist() == [3, 6]
    assert state_ops.variable_op([2], tf.int32, set_shape=False).shape.ndims is None


def test_a_temporary_variable_starts_anew_in_each_run():
    from tensorflow.python.ops import gen_state_ops

    x, reference = tf.placeholder(tf.float32), gen_state_ops.temporary_variable([2], tf.float32, "sum")
    filled = tf.assign_add(tf.assign(reference, [1.0, 2]), x)
    total, session = gen_state_ops.destroy_temporary_variable(filled, "sum"), tf.Session()
    assert [session.run(total, {x: [step, 0]}).tolist() for step in range(2)] == [[1, 2], [2, 2]]
    with pytest.raises(tf.errors.NotFoundError, match="other"):
        session.run(gen_state_ops.destroy_temporary_variable(filled, "other"), {x: [0, 0]})


def test_a_handle_refuses_another_dtype():
    with pytest.raises(ValueError, match="wrong dtype"):
        tf.raw_ops.AssignVariableOp(resource=tf.Variable(1, use_resource=True).handle, value=1.5)
