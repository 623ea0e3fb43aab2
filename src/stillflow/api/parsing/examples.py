"""Parsing `Example` and `SequenceExample` records."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from stillflow.api.old_calls import also_called_as
from stillflow.api.parsing import first_interface
from stillflow.api.parsing.features import (
    FixedLenFeature,
    FixedLenSequenceFeature,
    Layout,
    SparseFeature,
    VarLenFeature,
)
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import string
from stillflow.graph.scopes import name_scope
from stillflow.ops import raw

Features = Mapping[str, Any]
Parsed = dict[str, Any]


def legacy_parse_example(*args: Any, **kwargs: Any) -> Parsed:
    return parse_example(*first_interface.example_arguments(*args, **kwargs))


def legacy_parse_single_example(*args: Any, **kwargs: Any) -> Parsed:
    return parse_single_example(*first_interface.example_arguments(*args, **kwargs))


def legacy_parse_single_sequence_example(*args: Any, **kwargs: Any) -> tuple[Parsed, Parsed]:
    return parse_single_sequence_example(*first_interface.sequence_arguments(*args, **kwargs))


def _example_layout(features: Features) -> Layout:
    if not features:
        raise ValueError(f"Missing features: they were {features}.")
    return Layout(features, VarLenFeature, SparseFeature, FixedLenFeature, FixedLenSequenceFeature)


@also_called_as(legacy_parse_example, first_interface.KEYWORDS, first_interface.has_lists)
def parse_example(serialized: Any, features: Features, name: str | None = None, example_names: Any = None) -> Parsed:
    layout = _example_layout(features)
    with name_scope(name, "ParseExample", [serialized, example_names]):
        *sparse, dense = raw.ParseExample(
            serialized,
            [] if example_names is None else example_names,
            list(layout.sparse),
            list(layout.dense),
            layout.defaults(),
            sparse_types=layout.sparse_types,
            dense_shapes=layout.dense_shapes,
        )
        return layout.results(sparse, dense)


@also_called_as(legacy_parse_single_example, first_interface.KEYWORDS, first_interface.has_lists)
def parse_single_example(
    serialized: Any, features: Features, name: str | None = None, example_names: Any = None
) -> Parsed:
    layout = _example_layout(features)
    with name_scope(name, "ParseSingleExample", [serialized, example_names]):
        if example_names is not None:  # Only the batched op takes names.
            one = [raw.ExpandDims(convert_to_tensor(each, string), 0) for each in (serialized, example_names)]
            return {key: _only_row(value) for key, value in parse_example(one[0], features, None, one[1]).items()}
        *sparse, dense = raw.ParseSingleExample(
            serialized,
            layout.defaults(),
            num_sparse=len(layout.sparse),
            sparse_keys=list(layout.sparse),
            dense_keys=list(layout.dense),
            sparse_types=layout.sparse_types,
            dense_shapes=layout.dense_shapes,
        )
        return layout.results(sparse, dense)


def _only_row(batch: Any) -> Any:
    if isinstance(batch, SparseTensor):
        return SparseTensor(batch.indices[:, 1:], batch.values, batch.dense_shape[1:])
    return batch[0]


def _sequence_layouts(context: Features | None, sequences: Features | None) -> tuple[Layout, Layout, dict[str, Any]]:
    """Also gives the attrs that both ops have."""
    if not context and not sequences:
        raise ValueError("Missing features.")
    once, steps = (
        Layout(context, VarLenFeature, FixedLenFeature),
        Layout(sequences, VarLenFeature, FixedLenSequenceFeature),
    )
    attrs = {
        "context_sparse_types": once.sparse_types,
        "context_dense_shapes": once.dense_shapes,
        "feature_list_sparse_types": steps.sparse_types,
        "feature_list_dense_types": steps.dense_types,
        "feature_list_dense_shapes": steps.dense_shapes,
    }
    return once, steps, attrs


@also_called_as(legacy_parse_single_sequence_example, first_interface.SEQUENCE_KEYWORDS, first_interface.has_lists)
def parse_single_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_name: Any = None,
    name: str | None = None,
) -> tuple[Parsed, Parsed]:
    context, steps, attrs = _sequence_layouts(context_features, sequence_features)
    keys = map(list, (context.sparse, context.dense, steps.sparse, steps.dense))
    with name_scope(name, "ParseSingleSequenceExample", [serialized]):
        debug_name = "" if example_name is None else example_name
        parts = raw.ParseSingleSequenceExample(
            serialized, steps.optional, *keys, context.defaults(), debug_name, **attrs
        )
        return context.results(parts[:3], parts[3]), steps.results(parts[4:7], parts[7])


def parse_sequence_example(
    serialized: Any,
    context_features: Features | None = None,
    sequence_features: Features | None = None,
    example_names: Any = None,
    name: str | None = None,
) -> tuple[Parsed, Parsed, Parsed]:
    """The context, the padded feature lists, and the lengths of the dense ones."""
    context, steps, attrs = _sequence_layouts(context_features, sequence_features)
    for prefix, layout in (("context", context), ("feature_list", steps)):
        for kind, keys in (("sparse", layout.sparse), ("dense", layout.dense)):
            attrs |= {f"{prefix}_{kind}_keys": list(keys), f"N{prefix}_{kind}": len(keys)}
    with name_scope(name, "ParseSequenceExample", [serialized]):
        parts = raw.ParseSequenceExample(
            serialized,
            [] if example_names is None else example_names,
            context.defaults(),
            feature_list_dense_missing_assumed_empty=steps.optional,
            **attrs,
        )
        lengths = dict(zip(steps.dense, parts[8]))
        return context.results(parts[:3], parts[3]), steps.results(parts[4:7], parts[7]), lengths
