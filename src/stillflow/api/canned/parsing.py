"""What `parse_example` needs to read an estimator's features, labels and weights."""

from collections.abc import Iterable
from typing import Any

from stillflow.api.canned.head_protocol import weight_column_of
from stillflow.api.feature_columns.base import make_parse_example_spec
from stillflow.api.feature_columns.numeric import NumericColumn
from stillflow.api.parsing.features import FixedLenFeature
from stillflow.graph import dtypes


def regressor_parse_example_spec(
    feature_columns: Iterable[Any],
    label_key: str,
    label_dtype: Any = dtypes.float32,
    label_default: Any = None,
    label_dimension: int = 1,
    weight_column: Any = None,
) -> dict[str, Any]:
    specs = make_parse_example_spec(feature_columns)
    if label_key in specs:
        raise ValueError(f"label should not be used as feature. label_key: {label_key}, features: {list(specs)}")
    specs[label_key] = FixedLenFeature((label_dimension,), label_dtype, label_default)
    if weight_column is None:
        return specs
    if not isinstance(weight_column, str | NumericColumn):
        raise ValueError(f"weight_column should be a key or a tf.feature_column.numeric_column. Given: {weight_column}")
    weights = weight_column_of(weight_column)
    if weights.key in specs:
        raise ValueError(f"weight_column should not be used as feature. weight_column: {weights.key}")
    return specs | weights.parse_example_spec


def classifier_parse_example_spec(
    feature_columns: Iterable[Any],
    label_key: str,
    label_dtype: Any = dtypes.int64,
    label_default: Any = None,
    weight_column: Any = None,
) -> dict[str, Any]:
    return regressor_parse_example_spec(feature_columns, label_key, label_dtype, label_default, 1, weight_column)
