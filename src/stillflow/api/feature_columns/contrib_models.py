"""`contrib.layers`' functions over its columns."""

import itertools
from collections.abc import Iterable
from typing import Any

from stillflow.api.feature_columns import categorical, contrib_columns, encodings, models, numeric
from stillflow.api.feature_columns.base import CategoricalColumn, LazyBuilder, make_parse_example_spec
from stillflow.api.gather.embeddings import safe_embedding_lookup_sparse
from stillflow.api.parsing.examples import parse_example, parse_single_sequence_example
from stillflow.api.parsing.features import FixedLenSequenceFeature, VarLenFeature
from stillflow.api.placeholders import placeholder
from stillflow.api.saving.warm_starts import init_from_checkpoint
from stillflow.api.sparse.creation import sparse_placeholder
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph.composites import SparseTensor
from stillflow.ops import Tensor, raw

# Columns are laid out by their kind in this order, then by the columns that they are made from, and then by name.
_KINDS = (
    numeric.BucketizedColumn,
    categorical.CrossedColumn,
    encodings.EmbeddingColumn,
    encodings.IndicatorColumn,
    numeric.NumericColumn,
    categorical.HashedCategoricalColumn,
    contrib_columns.SparseColumnIntegerized,
    categorical.VocabularyListCategoricalColumn,
    categorical.VocabularyFileCategoricalColumn,
    object,
)


def _place(column: Any) -> tuple[Any, ...]:
    rank = next(rank for rank, kind in enumerate(_KINDS) if isinstance(column, kind))
    source = getattr(column, "categorical_column", None) or getattr(column, "source_column", None)
    sources = [source] if source else getattr(column, "keys", ())
    return rank, list(map(_place, sources)), column.name, str(getattr(column, "dimension", ""))


def check_feature_columns(feature_columns: Iterable[Any]) -> None:
    if isinstance(feature_columns, dict):
        raise ValueError("Expected feature_columns to be iterable, found dict.")
    seen = set()
    for column in feature_columns:
        if column in seen:
            raise ValueError(f"Duplicate feature column key found for column: {column.name}.")
        seen.add(column)


def _in_order(feature_columns: Iterable[Any]) -> list[Any]:
    check_feature_columns(feature_columns)
    return sorted(feature_columns, key=_place)


def input_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Iterable[Any],
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
    cols_to_outs: dict[Any, Any] | None = None,
) -> Tensor:
    with variable_scope(scope, "input_from_feature_columns", list(columns_to_tensors.values())):
        parts = models.dense_parts(columns_to_tensors, _in_order(feature_columns), weight_collections, trainable)
        outputs = {column: rows for column, (rows, _) in parts.items()}
        if cols_to_outs is not None:
            cols_to_outs.update(outputs)
        return models.side_by_side(list(outputs.values()))


def weighted_sum_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Iterable[Any],
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Tensor, dict[Any, list[Any]], Any]:
    """The logits, each column's weights, and the bias."""
    builder, sums, variables = LazyBuilder(columns_to_tensors), [], {}
    with variable_scope(scope, "weighted_sum_from_feature_columns", list(columns_to_tensors.values())):
        for column in _in_order(feature_columns):
            if not isinstance(column, CategoricalColumn | numeric.NumericColumn):
                raise ValueError(f"Error creating weighted sum for column: {column.name}. It is not for linear models.")
            combiner = getattr(getattr(column, "categorical_column", column), "combiner", "sum")
            name = "weights" if isinstance(column, CategoricalColumn) else "weight"
            with variable_scope(None, column.name):
                options = num_outputs, combiner, weight_collections, trainable, name
                share, weights = models.weighted_sum(builder, column, *options)
            sums.append(share)
            variables[column] = encodings.parts_of(weights)
            if isinstance(column, contrib_columns.CrossedColumn) and column.ckpt_to_load_from:
                init_from_checkpoint(column.ckpt_to_load_from, {str(column.tensor_name_in_ckpt): variables[column]})
        bias = models.zero_weights("bias_weight", [num_outputs], weight_collections, trainable)
        return raw.BiasAdd(raw.AddN(sums), bias), variables, bias


def joint_weighted_sum_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Iterable[Any],
    num_outputs: int,
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> tuple[Tensor, list[Any], Any]:
    """Like `weighted_sum_from_feature_columns`, for sparse columns whose weights lie in one variable."""
    builder, columns = LazyBuilder(columns_to_tensors), _in_order(feature_columns)
    for column in columns:
        if not isinstance(column, CategoricalColumn) or getattr(column, "weight_feature_key", None):
            raise NotImplementedError(f"Joint sums need sparse columns with no weights, unlike {column.name}.")
        if getattr(column, "combiner", "sum") != "sum":
            raise ValueError(f"Combiners for joint sums must be 'sum', unlike that of {column.name}.")
    starts = list(itertools.accumulate((column._num_buckets for column in columns), initial=0))
    with variable_scope(scope, "joint_weighted_sum_from_feature_columns", list(columns_to_tensors.values())):
        weights = models.zero_weights(
            "linear_weights/weights", [starts[-1], num_outputs], weight_collections, trainable
        )
        sums = []
        for column, start in zip(columns, starts):
            ids = column._get_sparse_tensors(builder).id_tensor
            shifted = raw.Select(ids.values < 0, ids.values, ids.values + start)
            rows = SparseTensor(ids.indices, shifted, ids.dense_shape)
            sums.append(safe_embedding_lookup_sparse(weights, rows, combiner="sum"))
        bias = models.zero_weights("bias_weight", [num_outputs], weight_collections, trainable)
        return raw.BiasAdd(raw.AddN(sums), bias), encodings.parts_of(weights), bias


def sequence_input_from_feature_columns(
    columns_to_tensors: Any,
    feature_columns: Iterable[Any],
    weight_collections: Any = None,
    trainable: bool = True,
    scope: Any = None,
) -> Tensor:
    """The features have a batch axis and a time axis, and so has the result."""
    builder, steps = LazyBuilder(columns_to_tensors), []
    with variable_scope(scope, "sequence_input_from_feature_columns", list(columns_to_tensors.values())):
        for column in _in_order(feature_columns):
            with variable_scope(None, column.name):
                if isinstance(column, encodings.EmbeddingColumn | encodings.IndicatorColumn):
                    step = column.encode(builder, models.model_collections(weight_collections), trainable)
                elif isinstance(column, numeric.NumericColumn):
                    step = builder.get(column)
                else:
                    raise ValueError(f"Column {column.name} is not currently supported for sequences.")
            sizes = raw.Shape(step)
            steps.append(raw.Reshape(step, [sizes[0], sizes[1], column._variable_shape.num_elements()]))
        return models.side_by_side(steps)


def make_place_holder_tensors_for_base_features(feature_columns: Any) -> dict[str, Any]:
    return {
        name: sparse_placeholder(feature.dtype, name=f"Placeholder_{name}")
        if isinstance(feature, VarLenFeature)
        else placeholder(feature.dtype, [None, *feature.shape], f"Placeholder_{name}")
        for name, feature in create_feature_spec_for_parsing(feature_columns).items()
    }


def parse_feature_columns_from_sequence_examples(
    serialized: Any,
    context_feature_columns: Any,
    sequence_feature_columns: Any,
    name: str | None = None,
    example_name: Any = None,
) -> tuple[dict[str, Any], dict[str, Any]]:
    steps = {
        key: feature if isinstance(feature, VarLenFeature) else FixedLenSequenceFeature(feature.shape, feature.dtype)
        for key, feature in create_feature_spec_for_parsing(sequence_feature_columns or ()).items()
    }
    context = create_feature_spec_for_parsing(context_feature_columns or ())
    return parse_single_sequence_example(serialized, context, steps, example_name, name)


def create_feature_spec_for_parsing(feature_columns: Any) -> dict[str, Any]:
    return make_parse_example_spec(feature_columns.values() if isinstance(feature_columns, dict) else feature_columns)


def transform_features(features: Any, feature_columns: Iterable[Any]) -> dict[Any, Any]:
    builder = LazyBuilder(features)
    return {column: builder.get(column) for column in _in_order(feature_columns)}


def parse_feature_columns_from_examples(
    serialized: Any, feature_columns: Iterable[Any], name: str | None = None, example_names: Any = None
) -> dict[Any, Any]:
    """The parsed features under their names, and the transformed ones under their columns."""
    features = parse_example(serialized, create_feature_spec_for_parsing(feature_columns), name, example_names)
    return {**features, **transform_features(features, feature_columns)}
