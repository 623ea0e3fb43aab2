"""From features and columns to a dense input, or to the logits of a linear model."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from stillflow.api.assertions.values import assert_equal
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.feature_columns.base import CategoricalColumn, DenseColumn, LazyBuilder, in_order
from stillflow.api.feature_columns.encodings import parts_of
from stillflow.api.feature_columns.sequences import SequenceDenseColumn
from stillflow.api.gather.embeddings import safe_embedding_lookup_sparse
from stillflow.api.random.initializers import Zeros
from stillflow.api.sparse.layout import sparse_reshape
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph.composites import SparseTensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_collection, name_scope
from stillflow.ops import Tensor, raw

Features = Mapping[Any, Any]


def model_collections(weight_collections: Iterable[str] | None) -> list[str]:
    return list(dict.fromkeys([*(weight_collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]))


def check_dense(columns: list[Any], kind: type = DenseColumn) -> list[Any]:
    for column in columns:
        if not isinstance(column, kind):
            raise ValueError(
                f"Items of feature_columns must be a _{kind.__name__}. You can wrap a categorical column with an "
                f"embedding_column or indicator_column. Given: {column}"
            )
    return columns


def as_rows(tensor: Tensor, column: Any) -> Tensor:
    batch = tensor.static_shape[0]
    return raw.Reshape(
        tensor, [raw.Shape(tensor)[0] if batch is None else batch, column._variable_shape.num_elements()]
    )


def side_by_side(tensors: list[Tensor]) -> Tensor:
    _check_batch_sizes(tensors)
    return raw.ConcatV2(tensors, -1, name="concat") if len(tensors) > 1 else raw.Identity(tensors[0], name="concat")


def _check_batch_sizes(tensors: list[Tensor]) -> None:
    if len(sizes := {tensor.static_shape[0] for tensor in tensors} - {None}) > 1:
        raise ValueError(f"Batch size (first dimension) of each feature must be same. Found {sizes}.")


def _variables_in(scope: Any) -> list[Any]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, re.escape(f"{scope.name}/"))


def dense_parts(features: Features, columns: list[Any], weight_collections: Any, trainable: bool) -> dict[Any, Any]:
    """For each column, in the given order: its rows, and the scope of its variables."""
    builder, parts = LazyBuilder(features), {}
    for column in check_dense(columns):
        with variable_scope(None, column._var_scope_name) as scope:
            tensor = column._get_dense_tensor(builder, model_collections(weight_collections), trainable)
            parts[column] = as_rows(tensor, column), scope
    return parts


def input_layer(
    features: Features,
    feature_columns: Any,
    weight_collections: Any = None,
    trainable: bool = True,
    cols_to_vars: dict[Any, Any] | None = None,
    cols_to_output_tensors: dict[Any, Any] | None = None,
) -> Tensor:
    """The columns lie side by side in the order of their names."""
    with variable_scope(None, "input_layer", list(features.values())):
        parts = dense_parts(features, in_order(feature_columns), weight_collections, trainable)
        for column, (rows, scope) in parts.items():
            if cols_to_vars is not None:
                cols_to_vars[column] = _variables_in(scope)
            if cols_to_output_tensors is not None:
                cols_to_output_tensors[column] = rows
        return side_by_side([rows for rows, _ in parts.values()])


def joined_steps(pairs: Mapping[Any, Any]) -> tuple[Tensor, Tensor]:
    """From each column's steps and lengths, which must agree."""
    steps = []
    for column, (tensor, _) in pairs.items():
        shape = raw.Shape(tensor)
        steps.append(raw.Reshape(tensor, [shape[0], shape[1], column._variable_shape.num_elements()]))
    first, *others = (lengths for _, lengths in pairs.values())
    return side_by_side(steps), with_dependencies([assert_equal(first, other) for other in others], first)


def sequence_input_layer(
    features: Features, feature_columns: Any, weight_collections: Any = None, trainable: bool = True
) -> tuple[Tensor, Tensor]:
    builder, pairs = LazyBuilder(features), {}
    with variable_scope(None, "sequence_input_layer", list(features.values())):
        for column in check_dense(in_order(feature_columns), SequenceDenseColumn):
            with variable_scope(None, column._var_scope_name):
                pairs[column] = column._get_sequence_dense_tensor(builder, weight_collections, trainable)
        return joined_steps(pairs)


def zero_weights(name: str, shape: list[int], weight_collections: Any, trainable: bool) -> Any:
    collections = model_collections(weight_collections)
    return get_variable(name, shape, initializer=Zeros(), trainable=trainable, collections=collections)


def _as_matrix(x: SparseTensor | None) -> SparseTensor | None:
    if x is None or x.get_shape().ndims == 2:
        return x
    return sparse_reshape(x, [x.dense_shape[0], raw.Prod(x.dense_shape[1:], 0)])


def weighted_sum(
    builder: LazyBuilder,
    column: Any,
    units: int,
    combiner: str,
    collections: Any,
    trainable: bool,
    name: str = "weights",
) -> tuple[Tensor, Any]:
    """One column's share of the logits, and its new weights."""
    if isinstance(column, CategoricalColumn):
        weights = zero_weights(name, [column._num_buckets, units], collections, trainable)
        ids, amounts = map(_as_matrix, column._get_sparse_tensors(builder))
        return safe_embedding_lookup_sparse(weights, ids, amounts, combiner, name="weighted_sum"), weights
    if not isinstance(column, DenseColumn):
        raise ValueError(f"Items of feature_columns must be either a _DenseColumn or _CategoricalColumn: {column}")
    weights = zero_weights(name, [column._variable_shape.num_elements() or 0, units], collections, trainable)
    rows = as_rows(column._get_dense_tensor(builder, model_collections(collections), trainable), column)
    return raw.MatMul(rows, weights, name="weighted_sum"), weights


def _unused_scope_name(default_name: str) -> str:
    with variable_scope(None, default_name, auxiliary_name_scope=False) as scope:
        return scope.name.rpartition("/")[2]


def linear_model(
    features: Features,
    feature_columns: Any,
    units: int = 1,
    sparse_combiner: str = "sum",
    weight_collections: Any = None,
    trainable: bool = True,
    cols_to_vars: dict[Any, Any] | None = None,
) -> Tensor:
    # TensorFlow numbers the columns' scopes outside the model's, so a second model has `linear_model_1/age_1`.
    names = {column: _unused_scope_name(column._var_scope_name) for column in in_order(feature_columns)}
    builder, sums, variables = LazyBuilder(features), [], {}
    with variable_scope(None, "linear_model", list(features.values())):
        for column, name in names.items():
            with variable_scope(name) as scope:
                sums.append(weighted_sum(builder, column, units, sparse_combiner, weight_collections, trainable)[0])
            variables[column] = _variables_in(scope)
        _check_batch_sizes(sums)
        bias = zero_weights("bias_weights", [units], weight_collections, trainable)
        if cols_to_vars is not None:
            cols_to_vars.update(variables, bias=parts_of(bias))
        return raw.BiasAdd(raw.AddN(sums, name="weighted_sum_no_bias"), bias, name="weighted_sum")


def transform_features(features: Features, feature_columns: Any) -> dict[Any, Any]:
    builder = LazyBuilder(features)
    with name_scope(None, "transform_features", list(features.values())):
        return {column: builder.get(column) for column in in_order(feature_columns)}
