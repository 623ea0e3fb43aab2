"""The kinds of column, and the cache through which they read features.

The underscored members are TensorFlow's, since programs call and override them.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from stillflow.api.sparse.layout import sparse_expand_dims
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class FeatureColumn:
    @property
    def name(self) -> str:
        raise NotImplementedError

    @property
    def _var_scope_name(self) -> str:
        return self.name

    @property
    def _parse_example_spec(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def parse_example_spec(self) -> dict[str, Any]:
        return self._parse_example_spec

    def _transform_feature(self, inputs: "LazyBuilder") -> Any:
        raise NotImplementedError


class DenseColumn(FeatureColumn):
    @property
    def _variable_shape(self) -> TensorShape:
        """Of one example's values."""
        raise NotImplementedError

    @property
    def variable_shape(self) -> TensorShape:
        return self._variable_shape

    def _get_dense_tensor(self, inputs: "LazyBuilder", weight_collections: Any = None, trainable: Any = None) -> Tensor:
        return inputs.get(self)


class IdWeightPair(NamedTuple):
    id_tensor: SparseTensor
    weight_tensor: SparseTensor | None


class CategoricalColumn(FeatureColumn):
    IdWeightPair = IdWeightPair

    @property
    def _num_buckets(self) -> int:
        raise NotImplementedError

    @property
    def num_buckets(self) -> int:
        return self._num_buckets

    def _get_sparse_tensors(self, inputs: "LazyBuilder", weight_collections: Any = None, trainable: Any = None) -> Any:
        return IdWeightPair(inputs.get(self), None)


class LazyBuilder:
    """Gives each raw feature, with at least two axes, and each column's transformation. It builds them once."""

    def __init__(self, features: Mapping[Any, Any]) -> None:
        self._features = dict(features)
        self._built: dict[Any, Any] = {}

    def get(self, key: Any) -> Any:
        if key not in self._built:
            self._built[key] = self._build(key)
        return self._built[key]

    def _build(self, key: Any) -> Any:
        if key in self._features:
            return _with_two_axes(key, convert_to_tensor_or_sparse_tensor(self._features[key]))
        if isinstance(key, str):
            raise ValueError(f"Feature {key} is not in features dictionary.")
        if not isinstance(key, FeatureColumn):
            raise TypeError(f'"key" must be either a "str" or "_FeatureColumn". Provided: {key}')
        if (transformed := key._transform_feature(self)) is None:
            raise ValueError(f"Column {key.name} is not supported.")
        return transformed


def _with_two_axes(key: Any, feature: Any) -> Any:
    rank = feature.get_shape().ndims
    if rank == 0:
        raise ValueError(f"Feature (key: {key}) cannot have rank 0. Give: {feature}")
    if rank is None:
        shape = feature.dense_shape if isinstance(feature, SparseTensor) else raw.Shape(feature)
        wider = raw.ConcatV2([shape, raw.OnesLike(shape)[: raw.Maximum(2 - raw.Size(shape), 0)]], 0)
        if isinstance(feature, SparseTensor):
            return SparseTensor(raw.SparseReshape(feature.indices, shape, wider)[0], feature.values, wider)
        return raw.Reshape(feature, wider)
    if rank > 1:
        return feature
    return sparse_expand_dims(feature) if isinstance(feature, SparseTensor) else raw.ExpandDims(feature, -1)


def present_values(feature: Any) -> SparseTensor:
    """In a dense feature, an empty string, an integer -1 or a float 0 means that there is no value."""
    if isinstance(feature, SparseTensor):
        return feature
    dtype = feature.dtype.base_dtype
    absent = b"" if dtype is dtypes.string else -1 if dtype.is_integer else dtype.numpy.type()
    with name_scope(None, "to_sparse_input", [feature]):
        indices = raw.Where(raw.NotEqual(feature, absent))
        return SparseTensor(indices, raw.GatherNd(feature, indices), shape_of(feature, dtypes.int64))


def check_key(key: Any) -> None:
    if not isinstance(key, str):
        raise ValueError(f"key must be a string. Got: type {type(key)}. Given key: {key}.")


def in_order(feature_columns: Any) -> list[Any]:
    """One column or several, checked and sorted by name."""
    if isinstance(feature_columns, Mapping):
        raise ValueError("Expected feature_columns to be iterable, found dict.")
    columns = [feature_columns] if isinstance(feature_columns, FeatureColumn) else list(feature_columns)
    if not columns:
        raise ValueError("feature_columns must not be empty.")
    named: dict[str, FeatureColumn] = {}
    for column in columns:
        if not isinstance(column, FeatureColumn):
            raise ValueError(
                f"Items of feature_columns must be a _FeatureColumn. Given (type {type(column)}): {column}."
            )
        if column.name in named:
            raise ValueError(f"Duplicate feature column name found for columns: {column} and {named[column.name]}.")
        named[column.name] = column
    return [named[name] for name in sorted(named)]


def make_parse_example_spec(feature_columns: Iterable[Any]) -> dict[str, Any]:
    specs: dict[str, Any] = {}
    for column in feature_columns:
        if not isinstance(column, FeatureColumn):
            raise ValueError(f"All feature_columns must be _FeatureColumn instances. Given: {column}")
        for key, spec in column._parse_example_spec.items():
            if specs.setdefault(key, spec) != spec:
                raise ValueError(
                    f"feature_columns contain different parse_spec for key {key}. Given {spec} and {specs[key]}"
                )
    return specs
