"""The internal helpers that libraries import."""

import functools
import sys
import types

import pytest
import tensorflow as tf
from tensorflow.python.util import all_util, tf_contextlib, tf_decorator, tf_inspect


def scaled(x, factor=2):
    """Scales."""
    return x * factor


def test_inspection_sees_through_a_decorator():
    wrapper = tf_decorator.make_decorator(scaled, lambda *args, **kwargs: scaled(*args, **kwargs) + 1, "plus_one")
    (record,), inner = tf_decorator.unwrap(wrapper)
    assert (wrapper(3), wrapper.__name__, wrapper.__doc__) == (7, "scaled", "Scales.")
    assert (record.decorator_name, inner) == ("plus_one", scaled)
    assert tf_inspect.getargspec(wrapper) == (["x", "factor"], None, None, (2,))
    assert tf_inspect.getcallargs(wrapper, 5) == {"x": 5, "factor": 2}


def test_a_decorator_may_declare_its_own_arguments():
    declared = tf_inspect.ArgSpec(["y"], None, "rest", None)
    wrapper = tf_decorator.make_decorator(scaled, lambda y, **rest: y, decorator_argspec=declared)
    assert tf_inspect.getargspec(wrapper) == declared
    assert tf_inspect.getfullargspec(wrapper).varkw == "rest"


def test_a_partial_keeps_its_keywords_as_defaults():
    assert tf_inspect.getargspec(functools.partial(scaled, 1, factor=5)) == (["factor"], None, None, (5,))
    with pytest.raises(ValueError, match="no default"):
        tf_inspect.getargspec(functools.partial(lambda a, b: None, a=1))


def test_a_context_manager_keeps_its_signature():
    manager = tf_contextlib.contextmanager(lambda value: (yield value))
    with manager(4) as given:
        assert (given, tf_inspect.getargspec(manager).args) == (4, ["value"])


def test_a_module_keeps_what_its_docstring_lists(monkeypatch):
    module = types.ModuleType("listed", "Text.\n\n@@shown\n@@absent\n")
    vars(module).update(shown=1, allowed=2, hidden=3, _private=4)
    monkeypatch.setitem(sys.modules, "listed", module)
    all_util.remove_undocumented("listed", ["allowed"])
    assert all_util.make_all("listed") == ["shown"]
    assert [name for name in vars(module) if not name.startswith("__")] == ["shown", "allowed", "_private"]


def test_the_parts_from_which_libraries_build_their_metrics():
    impl = tf.python.ops.metrics_impl
    counts, updates = impl._confusion_matrix_at_thresholds([1, 0, 1], [0.9, 0.6, 0.2], [0.5, 0.7], None, ["tp", "fp"])
    value = impl._aggregate_variable(counts["fp"], ["shown"])
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        assert {key: each.tolist() for key, each in session.run(updates).items()} == {"tp": [1, 1], "fp": [1, 0]}
        assert (session.run(value).tolist(), tf.get_collection("shown")) == ([1, 0], [value])


def test_a_pure_variable_scope_leaves_the_names_of_ops_alone():
    with tf.python.ops.variable_scope._pure_variable_scope("outer"):
        assert (tf.get_variable("v", []).op.name, tf.no_op().name) == ("outer/v", "NoOp")


def test_an_unoptimized_shape_is_read_at_run_time():
    assert tf.python.ops.array_ops.shape_internal(tf.zeros(2), optimize=False).op.type == "Shape"


def test_the_samplers_of_decoders():
    helper, run = tf.contrib.seq2seq.python.ops.helper, tf.Session().run
    assert run(helper.categorical_sample([[-99.0, 99.0], [99.0, -99.0]])).tolist() == [1, 0]
    assert run(helper.bernoulli_sample(logits=[99.0, -99.0], sample_shape=[2])).tolist() == [[1, 0]] * 2
