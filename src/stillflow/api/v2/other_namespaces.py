"""The names of `tf.compat.v2`'s `debugging`, `io`, `sparse` and `strings` that differ from version 1's."""

import functools
from collections.abc import Callable
from typing import Any

from stillflow.api.assertions import shapes, values
from stillflow.api.feature_columns import categorical
from stillflow.api.gather import segments
from stillflow.api.metrics import classes
from stillflow.api.parsing import decoders, examples
from stillflow.api.sparse import arithmetic, joining, packing
from stillflow.api.strings import conversions, editing, tokens
from stillflow.api.v2.signatures import resigned
from stillflow.graph.scopes import name_scope

_comparison = functools.partial(resigned, parameters="x y | message summarize name")
_sign = functools.partial(resigned, parameters="x | message summarize name")

assert_equal = _comparison(values.assert_equal)
assert_greater = _comparison(values.assert_greater)
assert_greater_equal = _comparison(values.assert_greater_equal)
assert_less = _comparison(values.assert_less)
assert_less_equal = _comparison(values.assert_less_equal)
assert_none_equal = resigned(values.assert_none_equal, "x y | summarize message name")
assert_near = resigned(values.assert_near, "x y | rtol atol message summarize name")
assert_negative = _sign(values.assert_negative)
assert_non_negative = _sign(values.assert_non_negative)
assert_non_positive = _sign(values.assert_non_positive)
assert_positive = _sign(values.assert_positive)
assert_rank = resigned(shapes.assert_rank, "x rank | message name")
assert_rank_at_least = resigned(shapes.assert_rank_at_least, "x rank | message name")
assert_rank_in = resigned(shapes.assert_rank_in, "x ranks | message name")
assert_scalar = resigned(shapes.assert_scalar, "tensor | message name")

confusion_matrix = resigned(classes.confusion_matrix, "labels predictions | num_classes weights dtype name")
categorical_column_with_vocabulary_file = resigned(
    categorical.categorical_column_with_vocabulary_file,
    "key vocabulary_file | vocabulary_size dtype default_value num_oov_buckets",
)

decode_csv = resigned(
    decoders.decode_csv, "records record_defaults | field_delim use_quote_delim na_value select_cols name"
)
decode_raw = resigned(decoders.decode_raw, "input_bytes out_type | little_endian name")
parse_example = resigned(examples.parse_example, "serialized features | example_names name")
parse_single_example = resigned(examples.parse_single_example, "serialized features | example_names name")
serialize_sparse = resigned(packing.serialize_sparse, "sp_input | out_type name")
serialize_many_sparse = resigned(packing.serialize_many_sparse, "sp_input | out_type name")

length = resigned(editing.string_length, "input | unit name")
substr = resigned(editing.substr, "input pos len | unit name")
reduce_join = resigned(conversions.reduce_join, "inputs | axis keepdims separator name", keepdims=False)
string_split = resigned(tokens.split, "input | sep maxsplit name", result_type="RaggedTensor")

_segments = functools.partial(resigned, parameters="data indices segment_ids | num_segments name")

segment_sum = _segments(segments.sparse_segment_sum)
segment_mean = _segments(segments.sparse_segment_mean)
segment_sqrt_n = _segments(segments.sparse_segment_sqrt_n)
sparse_concat = resigned(
    joining.sparse_concat, "axis sp_inputs | expand_nonconcat_dims name", expand_nonconcat_dims=False
)
sparse_split = resigned(joining.sparse_split, "| sp_input num_split axis name")


def _sparse_reduction(to_dense: Callable[..., Any], to_sparse: Callable[..., Any]) -> Callable[..., Any]:
    def reduce(
        sp_input: Any, axis: Any = None, keepdims: Any = None, output_is_sparse: bool = False, name: str | None = None
    ) -> Any:
        with name_scope(name, "sparse_reduce", [sp_input]):
            return (to_sparse if output_is_sparse else to_dense)(sp_input, axis, keepdims)

    return reduce


sparse_reduce_sum = _sparse_reduction(arithmetic.sparse_reduce_sum, arithmetic.sparse_reduce_sum_sparse)
sparse_reduce_max = _sparse_reduction(arithmetic.sparse_reduce_max, arithmetic.sparse_reduce_max_sparse)
