"""Nested lists, tuples, named tuples and dicts of leaves. A dict's leaves come in the order of its sorted keys."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from stillflow.graph.composites import Composite, SparseTensorValue
from stillflow.graph.releases import Change
from stillflow.graph.tensor import Tensor


def is_sequence(seq: Any) -> bool:
    if isinstance(seq, Tensor | str | bytes | range | SparseTensorValue):
        return False
    return isinstance(seq, Sequence | Mapping) or hasattr(type(seq), "__attrs_attrs__")


def is_named_tuple(value: Any) -> bool:
    return isinstance(value, tuple) and hasattr(value, "_fields")


def entries(structure: Any) -> list[tuple[Any, Any]]:
    """The keys and items of one level."""
    if isinstance(structure, Mapping):
        try:
            return [(key, structure[key]) for key in sorted(structure)]
        except TypeError:
            raise TypeError("nest only supports dicts with sortable keys.") from None
    if hasattr(type(structure), "__attrs_attrs__"):
        return [(field.name, getattr(structure, field.name)) for field in structure.__attrs_attrs__]
    return list(zip(structure._fields, structure) if is_named_tuple(structure) else enumerate(structure))


def children(structure: Any) -> list[Any]:
    return [item for _, item in entries(structure)]


def sequence_like(structure: Any, items: Iterable[Any]) -> Any:
    """One level of the same type, with other items."""
    kind: Any = type(structure)
    if isinstance(structure, Mapping):
        by_key = dict(zip(sorted(structure), items))
        pairs = [(key, by_key[key]) for key in structure]
        return kind(structure.default_factory, pairs) if isinstance(structure, defaultdict) else kind(pairs)
    return kind(*items) if is_named_tuple(structure) or hasattr(kind, "__attrs_attrs__") else kind(items)


def flatten(structure: Any, expand_composites: bool = False) -> list[Any]:
    if is_sequence(structure):
        return [leaf for item in children(structure) for leaf in flatten(item, expand_composites)]
    return structure.components() if expand_composites and isinstance(structure, Composite) else [structure]


def pack_sequence_as(structure: Any, flat_sequence: Sequence[Any], expand_composites: bool = False) -> Any:
    if not is_sequence(flat_sequence):
        raise TypeError(f"flat_sequence must be a sequence, but is a {type(flat_sequence)}")
    wanted, given = len(flatten(structure, expand_composites)), len(flat_sequence)
    if wanted != given and not is_sequence(structure) and not expand_composites:
        raise ValueError(f"Structure is a scalar but len(flat_sequence) == {given} > 1")
    if wanted != given:
        raise ValueError(
            f"Could not pack sequence. Structure had {wanted} elements, but flat_sequence had {given} elements."
        )
    return _pack(structure, iter(flat_sequence), expand_composites)


def _pack(structure: Any, leaves: Iterator[Any], expand_composites: bool) -> Any:
    if is_sequence(structure):
        return sequence_like(structure, [_pack(item, leaves, expand_composites) for item in children(structure)])
    if expand_composites and isinstance(structure, Composite):
        return structure.with_components([next(leaves) for _ in structure.components()])
    return next(leaves)


def map_structure(
    func: Callable[..., Any], *structure: Any, check_types: bool = True, expand_composites: bool = False
) -> Any:
    if not callable(func):
        raise TypeError(f"func must be callable, got: {func}")
    if not structure:
        raise ValueError("Must provide at least one structure")
    for other in structure[1:]:
        assert_same_structure(structure[0], other, check_types, expand_composites)
    columns = [flatten(each, expand_composites) for each in structure]
    return pack_sequence_as(structure[0], [func(*leaves) for leaves in zip(*columns)], expand_composites)


def assert_same_structure(nest1: Any, nest2: Any, check_types: bool = True, expand_composites: bool = False) -> None:
    def fail(error: type[Exception], cause: str) -> Exception:
        difference = "nested structure"
        if error is TypeError and not Change.LONGER_ERROR_PHRASES:
            difference = "sequence type"
        elif len(flatten(nest1)) != len(flatten(nest2)) and not Change.LONGER_ERROR_PHRASES:
            difference = "number of elements"
        return error(
            f"The two structures don't have the same {difference}: {cause}.\n"
            f"First structure: {nest1!r:.500}\nSecond structure: {nest2!r:.500}"
        )

    pairs = [(nest1, nest2)]
    while pairs:
        first, second = pairs.pop()
        if is_sequence(first) != is_sequence(second):
            raise fail(ValueError, f"only one of {first!r:.100} and {second!r:.100} is a sequence")
        if not is_sequence(first):
            if expand_composites and len(flatten(first, True)) != len(flatten(second, True)):
                raise fail(ValueError, f"{first} and {second} have different components")
            continue
        if check_types and not same_type(first, second):
            raise fail(TypeError, f"they don't have the same sequence type, {type(first)} and {type(second)}")
        if check_types and isinstance(first, Mapping) and set(first) != set(second):
            raise fail(ValueError, "the two dictionaries don't have the same set of keys")
        if len(children(first)) != len(children(second)):
            raise fail(ValueError, "The two structures don't have the same number of elements")
        pairs += zip(children(first), children(second))


def same_type(first: Any, second: Any) -> bool:
    if is_named_tuple(first) and is_named_tuple(second):
        return type(first).__name__ == type(second).__name__ and first._fields == second._fields
    return type(first) is type(second) or any(
        isinstance(first, kind) and isinstance(second, kind) for kind in (list, Mapping)
    )
