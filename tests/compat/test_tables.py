import importlib

import pytest

from stillflow.compat import tree
from stillflow.compat.rows import Alias, Row


def test_no_name_has_two_targets():
    assert tree.load().conflicts == []


@pytest.mark.parametrize("namespace", tree.load().namespaces, ids=lambda namespace: namespace.path)
def test_every_row_resolves(namespace):
    module = importlib.import_module(namespace.path)
    assert namespace.members or namespace.fallbacks, "an alias points to a namespace that no row fills"
    assert [name for name in dir(module) if not hasattr(module, name)] == []


@pytest.mark.parametrize(
    "second", [Row("b", "nn", "f"), Row("a", "nn", "f=g"), Row("a", "nn.f", "g"), Alias("math", "nn.f")]
)
def test_a_second_target_is_a_conflict(second):
    (conflict,) = tree.Tree([Row("a", "nn", "f"), second]).conflicts
    assert conflict.startswith("tensorflow.nn.f is both stillflow.a.f and ")


def test_a_repeated_target_is_no_conflict():
    assert tree.Tree([Row("a", "nn", "f"), Row("a", "tf nn", "f")]).conflicts == []


def test_a_row_may_name_an_alias_declared_later():
    merged = tree.Tree([Row("a", "old.cells", "f"), Alias("nn", "old")])
    assert merged.conflicts == []
    assert merged.find("tensorflow.old.cells") is merged.find("tensorflow.nn.cells")
    assert list(merged.find("tensorflow.nn.cells").members) == ["f"]
