"""Set operations and edit distances along the last axis."""

from typing import Any

from stillflow.graph.composites import SparseTensor, SparseTensorValue, convert_to_tensor_or_sparse_tensor
from stillflow.ops import Tensor, raw
from stillflow.ops.sparse.comparing import SET_DTYPES


def _as_sets(value: Any, name: str) -> Any:
    sets = convert_to_tensor_or_sparse_tensor(value, name=name)
    if sets.dtype.base_dtype not in SET_DTYPES:
        raise TypeError(f"'{name}' invalid dtype {sets.dtype}.")
    return sets


def set_size(a: Any, validate_indices: bool = True) -> Tensor:
    if not isinstance(a := _as_sets(a, "a"), SparseTensor):
        raise TypeError(f"Expected `SparseTensor`, got {a}.")
    return raw.SetSize(*a.components(), validate_indices=validate_indices)


def _combine(a: Any, b: Any, operation: str, validate_indices: bool) -> SparseTensor:
    a, b = _as_sets(a, "a"), _as_sets(b, "b")
    if a.dtype.base_dtype is not b.dtype.base_dtype:
        raise TypeError(f"Types don't match, {a.dtype} vs {b.dtype}.")
    if isinstance(a, SparseTensor) and not isinstance(b, SparseTensor):
        a, b, operation = b, a, {"a-b": "b-a", "b-a": "a-b"}.get(operation, operation)
    kinds = ["Sparse" if isinstance(x, SparseTensor) else "Dense" for x in (a, b)]
    parts = [part for x in (a, b) for part in (x.components() if isinstance(x, SparseTensor) else [x])]
    build = getattr(raw, "To".join(kinds) + "SetOperation")
    return SparseTensor(*build(*parts, set_operation=operation, validate_indices=validate_indices))


def set_intersection(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    return _combine(a, b, "intersection", validate_indices)


def set_union(a: Any, b: Any, validate_indices: bool = True) -> SparseTensor:
    return _combine(a, b, "union", validate_indices)


def set_difference(a: Any, b: Any, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    return _combine(a, b, "a-b" if aminusb else "b-a", validate_indices)


def edit_distance(hypothesis: Any, truth: Any, normalize: bool = True, name: str | None = "edit_distance") -> Tensor:
    """Levenshtein's, by default divided by the length of the truth."""
    for role, value in ("Hypothesis", hypothesis), ("Truth", truth):
        if not isinstance(value, SparseTensor | SparseTensorValue):
            raise TypeError(f"{role} must be a SparseTensor.")
    parts = [part for x in (hypothesis, truth) for part in (x.indices, x.values, x.dense_shape)]
    return raw.EditDistance(*parts, normalize=normalize, name=name)
