"""The structure of an element. Unlike elsewhere, a list is a leaf here: it stands for a tensor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from stillflow.graph import nest


def is_sequence(structure: Any) -> bool:
    return not isinstance(structure, list) and nest.is_sequence(structure)


def flatten(structure: Any) -> list[Any]:
    return (
        [leaf for item in nest.children(structure) for leaf in flatten(item)] if is_sequence(structure) else [structure]
    )


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any]) -> Any:
    if (wanted := len(flatten(structure))) != len(flat_sequence):
        raise ValueError(
            f"Could not pack sequence. Structure had {wanted} elements, but flat_sequence had {len(flat_sequence)}."
        )
    return _pack(structure, iter(flat_sequence))


def _pack(structure: Any, leaves: Iterator[Any]) -> Any:
    if not is_sequence(structure):
        return next(leaves)
    return nest.sequence_like(structure, [_pack(item, leaves) for item in nest.children(structure)])


def flatten_up_to(shallow_tree: Any, input_tree: Any) -> list[Any]:
    """What `input_tree` has at the place of each leaf of `shallow_tree`."""
    if not is_sequence(shallow_tree):
        return [input_tree]
    if not nest.is_sequence(input_tree) or isinstance(shallow_tree, Mapping) != isinstance(input_tree, Mapping):
        raise TypeError(
            "If shallow structure is a sequence, input must also be a sequence of that kind. "
            f"Input has type {type(input_tree)}, while shallow structure has type {type(shallow_tree)}."
        )
    ours, theirs = nest.children(shallow_tree), nest.children(input_tree)
    if len(ours) != len(theirs):
        raise ValueError(
            "The two structures don't have the same sequence length. "
            f"Input structure has length {len(theirs)}, while shallow structure has length {len(ours)}."
        )
    if isinstance(shallow_tree, Mapping) and set(shallow_tree) != set(input_tree):
        raise ValueError(f"The two structures don't have the same keys: {list(input_tree)} and {list(shallow_tree)}.")
    return [leaf for pair in zip(ours, theirs) for leaf in flatten_up_to(*pair)]


def map_structure_up_to(shallow_tree: Any, func: Callable[..., Any], *inputs: Any) -> Any:
    columns = [flatten_up_to(shallow_tree, each) for each in inputs]
    return pack_sequence_as(shallow_tree, [func(*leaves) for leaves in zip(*columns)])


def map_structure(func: Callable[..., Any], *structure: Any) -> Any:
    for other in structure[1:]:
        assert_same_structure(structure[0], other)
    return map_structure_up_to(structure[0], func, *structure)


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True) -> None:
    outlines = [pack_sequence_as(each, [None] * len(flatten(each))) for each in (nest1, nest2)]
    nest.assert_same_structure(outlines[0], outlines[1], check_types)
