import numpy as np
import pytest
import tensorflow as tf


def default_name():
    with tf.variable_scope(None, "layer") as scope:
        return scope.name


def values(*variables):
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        return session.run(variables)


def test_default_names_start_again_in_a_reopened_scope():
    with tf.variable_scope("layer_1"):
        pass
    assert [default_name() for _ in range(3)] == ["layer", "layer_2", "layer_3"]
    for _ in range(2):
        with tf.variable_scope("model"):
            assert [default_name(), default_name()] == ["model/layer", "model/layer_1"]


def test_a_jump_restores_the_numbering():
    with tf.variable_scope("model") as model:
        assert default_name() == "model/layer"
        for _ in range(2):
            with tf.variable_scope(model):
                assert [default_name(), default_name()] == ["model/layer_1", "model/layer_2"]
        assert default_name() == "model/layer_1"


def test_name_scopes():
    with tf.name_scope("ops"), tf.variable_scope("a"), tf.variable_scope("b") as scope:
        assert (scope.name, scope.original_name_scope) == ("a/b", "ops/a/b/")
    with tf.variable_scope(scope) as again:
        assert (tf.no_op("x").name, again.original_name_scope) == ("b/x", "ops/a/b/")
    with tf.name_scope("here"), tf.variable_scope("c", auxiliary_name_scope=False) as quiet:
        assert (tf.no_op("x").name, quiet.original_name_scope) == ("here/x", "here/")
        assert tf.get_variable("v", []).name == "c/v:0"
    with tf.name_scope("there"), tf.variable_scope(tf.get_variable_scope()):
        assert tf.no_op("x").name == "there/x"


def test_an_empty_name():
    with tf.variable_scope(""):
        assert tf.get_variable("v", []).name == "v:0"
    with tf.variable_scope("a"), tf.variable_scope(""):
        assert [tf.get_variable("v", []).name, tf.no_op("x").name] == ["a//v:0", "a/x"]


def test_a_kept_context_manager():
    manager = tf.variable_scope(None, "block")
    with manager as first:
        assert tf.no_op("x").name == "block/x"
    with manager as second:
        assert tf.no_op("x").name == "block_1/x"
    assert (first.name, second.name, second.original_name_scope) == ("block", "block", "block/")


def test_reuse_variables_ends_with_its_scope():
    with tf.variable_scope("a") as scope:
        v = tf.get_variable("v", [2])
        with tf.variable_scope(scope):
            tf.get_variable_scope().reuse_variables()
            assert tf.get_variable("v") is v
        assert scope.reuse is False
        with tf.variable_scope("b", reuse=tf.AUTO_REUSE), tf.variable_scope("c", reuse=False) as inner:
            assert inner.reuse is tf.AUTO_REUSE
    assert scope.global_variables() == scope.trainable_variables() == [v]


def test_an_exception_closes_the_scope():
    with pytest.raises(KeyError), tf.variable_scope("a", reuse=True):
        raise KeyError
    assert tf.get_variable("v", []).name == "v:0"


def test_values_choose_the_graph():
    with tf.Graph().as_default() as graph:
        x = tf.constant(0)
    with tf.variable_op_scope([x], None, "a"):
        v = tf.get_variable("v", [])
    assert (v.graph, v.name) == (graph, "a/v:0")


def test_defaults_are_inherited_but_for_the_constraint():
    outer = tf.variable_scope("a", initializer=tf.ones_initializer, dtype=tf.float64, constraint=abs)
    with outer, tf.variable_scope("b", caching_device="/job:cache"):
        v, w = tf.get_variable("v", 2), tf.get_variable("w", initializer=np.int32(3))
    assert (v.dtype.base_dtype, v.constraint, v.value().device) == (tf.float64, None, "/job:cache")
    assert [value.tolist() for value in values(v, w)] == [[1, 1], 3]
    with outer:
        assert tf.get_variable("v", []).constraint is abs


def test_regularizers():
    with tf.variable_scope("a", regularizer=lambda v: tf.identity(v, "loss"), reuse=tf.AUTO_REUSE):
        for _ in range(2):
            tf.get_variable("v", [])
        tf.get_variable("w", [], regularizer=tf.no_regularizer)
    assert [loss.name for loss in tf.get_collection("regularization_losses")] == ["a/v/Regularizer/loss:0"]


def test_custom_getters_nest():
    calls = []

    def noting(label):
        def custom(getter, name, *args, **kwargs):
            calls.append((label, name, kwargs["trainable"], kwargs["reuse"]))
            return getter(name + label, *args, **kwargs)

        return custom

    with tf.variable_scope("a", custom_getter=noting("_a")), tf.variable_scope("b", custom_getter=noting("_b")):
        assert tf.get_variable("v", []).name == "a/b/v_b_a:0"
        assert tf.get_variable("v", [], custom_getter=noting("_own")).name == "a/b/v_own:0"
    assert calls[:2] == [("_b", "a/b/v", True, False), ("_a", "a/b/v_b", True, False)]


def test_get_local_variable():
    v = tf.get_local_variable("v", [], trainable=True, collections=["mine"])
    assert tf.local_variables() == tf.get_collection("mine") == [v]
    assert tf.global_variables() == tf.trainable_variables() == []


def test_default_initializers():
    drawn, count = values(tf.get_variable("w", [10, 590]), tf.get_variable("n", [2], tf.int32))
    assert 0.095 < abs(drawn).max() <= 0.1  # sqrt(6 / (10 + 590))
    assert count.tolist() == [0, 0]


def test_the_default_initializer_before_1_0(release):
    release("0.12")
    (drawn,) = values(tf.get_variable("w", [12, 590]))
    assert 0.48 < abs(drawn).max() <= 0.5  # sqrt(3 / 12)


def test_functions_as_initializers():
    shaped = tf.get_variable("a", [2], initializer=lambda shape, dtype: tf.fill(shape, 3.0))
    bare = tf.get_variable("b", initializer=lambda: [1, 2])
    assert [value.tolist() for value in values(shaped, bare)] == [[3, 3], [1, 2]]


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        ({"shape": [1], "initializer": [1.0]}, "do not specify shape"),
        ({"dtype": tf.int32, "initializer": [1.0]}, "don't match"),
        ({"shape": [1], "dtype": tf.complex64}, "initializer for variable v"),
        ({"shape": [None]}, "fully defined"),
        ({"shape": [1], "custom_getter": 3}, "not callable"),
    ],
)
def test_bad_arguments(arguments, phrase):
    with pytest.raises(ValueError, match=phrase):
        tf.get_variable("v", **arguments)


def test_sharing_checks_the_dtype():
    tf.get_variable("v", [], tf.int32)
    with pytest.raises(ValueError, match="specified dtype float32"), tf.variable_scope("", reuse=True):
        tf.get_variable("v", [])


def test_reuse_came_second_before_0_11(release):
    with tf.variable_scope("a", True) as scope:
        assert not scope.reuse
    release("0.10")
    initializer = tf.ones_initializer()
    with tf.variable_scope("a", True, initializer) as scope:
        assert (scope.reuse, scope.initializer) == (True, initializer)


def test_a_template_keeps_the_scope_of_its_first_call():
    template = tf.make_template("t", lambda size: tf.get_variable("w", [size]), size=2)
    assert template.variables == []
    with tf.variable_scope("first"):
        w = template()
    with tf.variable_scope("second"):
        assert template() is w
    assert (w.name, template.variable_scope_name) == ("first/t/w:0", "first/t/")
    assert (template.trainable_variables, template.non_trainable_variables) == ([w], [])


def test_a_template_can_take_its_scope_at_once():
    with tf.variable_scope("made"):
        templates = [tf.make_template("t", lambda: tf.get_variable("w", []), True) for _ in range(2)]
    assert [template().name for template in templates[::-1]] == ["made/t_1/w:0", "made/t/w:0"]


def test_a_template_refuses_variables_that_it_cannot_share():
    template = tf.make_template("t", lambda: tf.Variable(0.0), unique_name_="only")
    assert template().name == "only/Variable:0"
    with pytest.raises(ValueError, match="Trainable variable created"):
        template()


@pytest.mark.parametrize(("version", "reuses"), [("0.12", False), ("1.15", True)])
def test_reuse_could_be_undone_before_1_1(release, version, reuses):
    release(version)
    with tf.variable_scope("a", reuse=True) as scope, tf.variable_scope(scope, reuse=False) as again:
        assert again.reuse is reuses


def test_the_root_scope_lists_every_variable():
    outer = tf.get_variable("outer", [])
    with tf.variable_scope("scope") as scope:
        inner = tf.get_variable("inner", [])
    assert (tf.get_variable_scope().trainable_variables(), scope.trainable_variables()) == ([outer, inner], [inner])


def test_a_template_made_in_another_is_an_object_in_checkpoints(tmp_path):
    def outer():
        tf.get_variable("v", [])
        tf.make_template("inner", lambda: tf.get_variable("w", []))()

    template = tf.make_template("outer", outer)
    template()
    template()
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        path = tf.train.Checkpoint(x=template).save(str(tmp_path / "m"))
    keys = [key.partition("/.ATTRIBUTES")[0] for key, _ in tf.train.list_variables(path) if key.startswith("x/")]
    assert keys == ["x/inner/w", "x/v"]


def test_a_keras_layer_owns_the_variables_of_its_templates():
    layer = tf.keras.layers.Layer()
    layer.template = tf.make_template("t", lambda: tf.get_variable("w", []))
    assert [layer.template()] == layer.trainable_weights


def test_an_error_in_a_template_says_where_that_was_made():
    shapeless = tf.make_template("t", lambda: tf.get_variable("v"))
    with pytest.raises(ValueError, match=r"originally defined at:(.|\n)*shapeless = tf.make_template"):
        shapeless()
