"""Ops that only say what runs before what."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from stillflow.graph import nest
from stillflow.graph.composites import SparseValue, convert_to_tensor_or_indexed_slices
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Operation, Tensor, raw


def no_op(name: str | None = None) -> Operation:
    return raw.NoOp(name=name)


def group(*inputs: Any, name: str | None = None) -> Operation:
    """An op that runs all the given ops and tensors, which may be nested."""
    items = nest.flatten(inputs)
    for item in items:
        if not (isinstance(item, Operation) or hasattr(item, "op")):
            raise TypeError(f"Expected a Tensor or an Operation, but got {item!r} of type {type(item)}")
    with name_scope(name, "group_deps", items) as scope, control_dependencies(items):
        return raw.NoOp(name=scope)


def with_dependencies(dependencies: Iterable[Any], output_tensor: Any, name: str | None = None) -> Any:
    """The tensor's value, available only after the dependencies have run."""
    dependencies = list(dependencies)
    with (
        name_scope(name, "control_dependency", [*dependencies, output_tensor]) as scope,
        control_dependencies(dependencies),
    ):
        value = convert_to_tensor_or_indexed_slices(output_tensor)
        if isinstance(value, SparseValue):
            return value.with_components([raw.Identity(part) for part in value.components()])
        return (raw.RefIdentity if value.dtype._is_ref_dtype else raw.Identity)(value, name=scope)


def tuple(tensors: Iterable[Any], name: str | None = None, control_inputs: Iterable[Any] | None = None) -> list[Any]:
    """The same tensors, each available only when all are."""
    tensors = [
        item if item is None or isinstance(item, Operation | Tensor) else convert_to_tensor_or_indexed_slices(item)
        for item in tensors
    ]
    gating = [item for item in [*tensors, *(control_inputs or ())] if item is not None]
    if not gating:
        raise ValueError(f"Must have at least one Tensor: {tensors}")
    with name_scope(name, "tuple", gating):
        gate = group(gating)
        return [
            None if item is None else group(gate) if isinstance(item, Operation) else with_dependencies([gate], item)
            for item in tensors
        ]
