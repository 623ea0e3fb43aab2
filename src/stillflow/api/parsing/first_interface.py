"""The parsers of releases before 0.7, which take parallel lists of keys, types and shapes."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any

from stillflow.api.parsing.features import FixedLenFeature, FixedLenSequenceFeature, VarLenFeature

KEYWORDS = "names sparse_keys sparse_types dense_keys dense_types dense_defaults dense_shapes"
SEQUENCE_KEYWORDS = "context_sparse_keys context_dense_keys feature_list_sparse_keys feature_list_dense_keys debug_name"


def has_lists(serialized: Any = None, *arguments: Any, **keywords: Any) -> bool:
    """Whether a list or a tensor stands where later releases take a dictionary of features."""
    given = [each for each in arguments[:4] if each is not None]
    return len(arguments) > 1 and bool(given) and not isinstance(given[0], Mapping) and "features" not in keywords


def _features(lists: tuple[Any, ...], defaults: Mapping[str, Any] | None, are_steps: bool = False) -> dict[str, Any]:
    sparse_keys, sparse_types, dense_keys, dense_types, dense_shapes = (each or () for each in lists)
    for keys, types in (
        (sparse_keys, sparse_types),
        (dense_keys, dense_types),
        (dense_keys, dense_shapes or dense_keys),
    ):
        if len(keys) != len(types):
            raise ValueError(f"Each key needs one type and one shape, but there are {len(types)} for {list(keys)}")
    features: dict[str, Any] = {key: VarLenFeature(dtype) for key, dtype in zip(sparse_keys, sparse_types)}
    defaults = defaults or {}
    for key, dtype, shape in zip(dense_keys, dense_types, dense_shapes or itertools.repeat(())):
        if are_steps:
            features[key] = FixedLenSequenceFeature(shape, dtype, allow_missing=key in defaults)
        else:
            features[key] = FixedLenFeature(shape, dtype, defaults.get(key))
    return features


def example_arguments(
    serialized: Any,
    names: Any = None,
    sparse_keys: Any = None,
    sparse_types: Any = None,
    dense_keys: Any = None,
    dense_types: Any = None,
    dense_defaults: Any = None,
    dense_shapes: Any = None,
    name: str | None = None,
) -> tuple[Any, ...]:
    """The arguments that later releases take for the same call."""
    lists = sparse_keys, sparse_types, dense_keys, dense_types, dense_shapes
    return serialized, _features(lists, dense_defaults), name, names


def sequence_arguments(
    serialized: Any,
    context_sparse_keys: Any = None,
    context_sparse_types: Any = None,
    context_dense_keys: Any = None,
    context_dense_types: Any = None,
    context_dense_defaults: Any = None,
    context_dense_shapes: Any = None,
    feature_list_sparse_keys: Any = None,
    feature_list_sparse_types: Any = None,
    feature_list_dense_keys: Any = None,
    feature_list_dense_types: Any = None,
    feature_list_dense_shapes: Any = None,
    feature_list_dense_defaults: Any = None,
    debug_name: Any = None,
    name: str | None = None,
) -> tuple[Any, ...]:
    context = context_sparse_keys, context_sparse_types, context_dense_keys, context_dense_types, context_dense_shapes
    sparse = feature_list_sparse_keys, feature_list_sparse_types
    dense = feature_list_dense_keys, feature_list_dense_types, feature_list_dense_shapes
    steps = _features((*sparse, *dense), feature_list_dense_defaults, are_steps=True)
    return serialized, _features(context, context_dense_defaults), steps, debug_name, name
