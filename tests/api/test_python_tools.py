"""What libraries take from `tensorflow.python.util`."""

import functools
import sys
import types

import pytest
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
