"""The parts of `nest` that stop at a shallow structure, or that say where each leaf is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from stillflow.graph import nest
from stillflow.graph.composites import Composite

Path = tuple[Any, ...]


def is_sequence_or_composite(o: Any) -> bool:
    return nest.is_sequence(o) or isinstance(o, Composite)


def _entries(structure: Any, expand_composites: bool) -> list[tuple[Any, Any]] | None:
    """The keys and items of one level, or None for a leaf."""
    if expand_composites and isinstance(structure, Composite):
        return list(enumerate(structure.components()))
    return nest.entries(structure) if nest.is_sequence(structure) else None


def _matching_items(shallow: Any, tree: Any, check_types: bool, expand: bool, check_length: bool) -> list[Any]:
    """The items of one level of the tree that go with those of the shallow structure."""
    wanted, found = _entries(shallow, expand) or [], _entries(tree, expand)
    if found is None:
        raise TypeError(
            f"If shallow structure is a sequence, input must also be a sequence. Input has type: {type(tree)}."
        )
    named_tuples = nest.is_named_tuple(shallow) and nest.is_named_tuple(tree)
    if check_types and not nest.same_type(shallow, tree) and (named_tuples or not isinstance(tree, type(shallow))):
        raise TypeError(
            f"The two structures don't have the same sequence type. Input structure has type {type(tree)}, while "
            f"shallow structure has type {type(shallow)}."
        )
    if len(found) < len(wanted) or (check_length and len(found) > len(wanted)):
        raise ValueError(
            f"The two structures don't have the same sequence length. Input structure has length {len(found)}, while "
            f"shallow structure has length {len(wanted)}."
        )
    if not (isinstance(shallow, Mapping) and isinstance(tree, Mapping)):
        return [item for _, item in found]
    if absent := [key for key, _ in wanted if key not in tree]:
        raise ValueError(f"The shallow_tree's keys are not a subset of the input_tree's keys, which lack {absent}.")
    return [tree[key] for key, _ in wanted]


def flatten_with_tuple_paths_up_to(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> list[tuple[Path, Any]]:
    """The path of each leaf of the shallow tree, with what the input tree holds there."""
    entries = _entries(shallow_tree, expand_composites)
    if entries is None:
        return [((), input_tree)]
    options = check_types, expand_composites, check_subtrees_length
    return [
        ((key, *path), subtree)
        for (key, shallow), item in zip(entries, _matching_items(shallow_tree, input_tree, *options))
        for path, subtree in flatten_with_tuple_paths_up_to(shallow, item, *options)
    ]


def flatten_up_to(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> list[Any]:
    options = check_types, expand_composites, check_subtrees_length
    return [subtree for _, subtree in flatten_with_tuple_paths_up_to(shallow_tree, input_tree, *options)]


def assert_shallow_structure(
    shallow_tree: Any,
    input_tree: Any,
    check_types: bool = True,
    expand_composites: bool = False,
    check_subtrees_length: bool = True,
) -> None:
    flatten_up_to(shallow_tree, input_tree, check_types, expand_composites, check_subtrees_length)


def flatten_with_tuple_paths(structure: Any, expand_composites: bool = False) -> list[tuple[Path, Any]]:
    return flatten_with_tuple_paths_up_to(structure, structure, expand_composites=expand_composites)


def yield_flat_paths(nest: Any, expand_composites: bool = False) -> Iterator[Path]:
    return (path for path, _ in flatten_with_tuple_paths(nest, expand_composites))


def flatten_with_joined_string_paths(
    structure: Any, separator: str = "/", expand_composites: bool = False
) -> list[tuple[str, Any]]:
    pairs = flatten_with_tuple_paths(structure, expand_composites)
    return [(separator.join(map(str, path)), leaf) for path, leaf in pairs]


def map_structure_with_tuple_paths_up_to(
    shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any
) -> Any:
    if not inputs:
        raise ValueError("Cannot map over no sequences")
    expand = kwargs.get("expand_composites", False)
    columns = [flatten_up_to(shallow_tree, tree, **kwargs) for tree in inputs]
    results = [func(*arguments) for arguments in zip(yield_flat_paths(shallow_tree, expand), *columns)]
    return nest.pack_sequence_as(shallow_tree, results, expand)


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any, **kwargs: Any) -> Any:
    return map_structure_with_tuple_paths_up_to(shallow_tree, lambda _, *items: func(*items), *inputs, **kwargs)


def map_structure_with_tuple_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    return map_structure_with_tuple_paths_up_to(structure[0], func, *structure, **kwargs)


def map_structure_with_paths(func: Callable[..., Any], *structure: Any, **kwargs: Any) -> Any:
    def with_joined_path(path: Path, *leaves: Any) -> Any:
        return func("/".join(map(str, path)), *leaves)

    return map_structure_with_tuple_paths(with_joined_path, *structure, **kwargs)


def flatten_dict_items(dictionary: Mapping[Any, Any]) -> dict[Any, Any]:
    """Splits each entry whose key and value are nests into one entry for each leaf."""
    if not isinstance(dictionary, Mapping):
        raise TypeError("input must be a dictionary")
    flat: dict[Any, Any] = {}
    for key, value in dictionary.items():
        keys, values = (nest.flatten(key), nest.flatten(value)) if nest.is_sequence(key) else ([key], [value])
        if len(keys) != len(values):
            raise ValueError(
                f"Could not flatten dictionary. Key had {len(keys)} elements, but value had {len(values)} elements."
            )
        for leaf, item in zip(keys, values):
            if leaf in flat:
                raise ValueError(f"Could not flatten dictionary: key {leaf} is not unique.")
            flat[leaf] = item
    return flat


def get_traverse_shallow_structure(
    traverse_fn: Callable[[Any], Any], structure: Any, expand_composites: bool = False
) -> Any:
    """A nest of booleans that ends, with False, wherever `traverse_fn` refuses a part or one of a part's items."""
    enter, entries = traverse_fn(structure), _entries(structure, expand_composites)
    if enter is False or (enter is True and entries is None):
        return enter
    if entries is None or not (enter is True or nest.is_sequence(enter)):
        raise TypeError(f"traverse_fn returned {enter} for {structure}: a non-bool scalar, or a nest for a leaf")
    if enter is not True:
        assert_shallow_structure(enter, structure, expand_composites=expand_composites)
    flags = [True] * len(entries) if enter is True else nest.children(enter)
    if not all(isinstance(flag, bool) for flag in flags):
        raise TypeError(f"traverse_fn didn't return a depth=1 structure of bools. saw: {enter}")
    items = [
        flag and get_traverse_shallow_structure(traverse_fn, item, expand_composites)
        for flag, (_, item) in zip(flags, entries)
    ]
    return nest.sequence_like(structure, items) if nest.is_sequence(structure) else items
