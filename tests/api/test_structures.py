from collections import namedtuple

import pytest
from tensorflow.python.util import nest

Pair = namedtuple("Pair", "left right")
TREE = {"b": Pair(1, [2, 3]), "a": 4}


def test_paths_follow_keys_fields_and_positions():
    paths = [("a",), ("b", "left"), ("b", "right", 0), ("b", "right", 1)]
    assert list(nest.yield_flat_paths(TREE)) == paths
    assert nest.flatten_with_tuple_paths(TREE) == list(zip(paths, [4, 1, 2, 3]))
    assert nest.flatten_with_joined_string_paths(TREE, ".")[-1] == ("b.right.1", 3)
    assert nest.map_structure_with_paths(lambda path, x: f"{path}={x}", {"a": [1]}) == {"a": ["a/0=1"]}
    assert nest.map_structure_with_tuple_paths(lambda path, x, y: (path, x + y), [1], [2]) == [((0,), 3)]


def test_a_shallow_structure_stops_the_walk():
    shallow = {"a": None, "b": Pair(None, None)}
    assert nest.flatten_up_to(shallow, TREE) == [4, 1, [2, 3]]
    assert nest.flatten_up_to(None, TREE) == [TREE]
    assert nest.flatten_up_to([0], [[1], 2], check_subtrees_length=False) == [[1]]
    assert nest.map_structure_up_to(shallow, lambda x, y: x + y, TREE, TREE) == {"a": 8, "b": Pair(2, [2, 3, 2, 3])}
    assert nest.map_structure_up_to([0, 0], str, ([1], 2), check_types=False) == ["[1]", "2"]


@pytest.mark.parametrize(
    ("shallow", "tree", "error", "phrase"),
    [
        ([0], 1, TypeError, "input must also be a sequence"),
        ([0], (1,), TypeError, "same sequence type"),
        ([0, 0], [1], ValueError, "same sequence length"),
        ({"a": 0}, {"b": 1}, ValueError, "not a subset"),
    ],
)
def test_a_tree_must_fit_the_shallow_structure(shallow, tree, error, phrase):
    with pytest.raises(error, match=phrase):
        nest.assert_shallow_structure(shallow, tree)


def test_nested_keys_are_split():
    assert nest.flatten_dict_items({(1, (2, 3)): ["a", ["b", "c"]], 4: [5]}) == {1: "a", 2: "b", 3: "c", 4: [5]}
    with pytest.raises(ValueError, match="not unique"):
        nest.flatten_dict_items({(1, 2): ["a", "b"], 2: "c"})
    with pytest.raises(ValueError, match="Key had 2 elements"):
        nest.flatten_dict_items({(1, 2): [3]})


def test_a_visitor_chooses_the_shallow_structure():
    def visit(part):
        return Pair(True, False) if isinstance(part, Pair) else part != 4

    assert nest.get_traverse_shallow_structure(visit, TREE) == {"a": False, "b": Pair(True, False)}
    with pytest.raises(TypeError, match="non-bool scalar"):
        nest.get_traverse_shallow_structure(lambda part: 0, [1])


def test_one_level_is_rebuilt_in_its_own_type():
    assert nest._sequence_like(Pair(0, 0), [1, [2]]) == Pair(1, [2])
    assert nest.is_sequence_or_composite([]) and not nest.is_sequence_or_composite("text")
