"""Joining, cutting, filling and crossing sparse tensors."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.old_calls import also_called_as
from stillflow.api.sparse.creation import as_sparse
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor, convert_to_tensor_or_sparse_tensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.strings.hashes import DEFAULT_SEED


def sparse_concat(
    axis: Any = None,
    sp_inputs: Any = None,
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: Any = None,
    expand_nonconcat_dims: bool | None = None,
) -> SparseTensor:
    """With `expand_nonconcat_dim`, each other axis gets the largest of the inputs' sizes."""
    axis = either("axis", axis, "concat_dim", concat_dim)
    if not isinstance(sp_inputs, list):
        raise TypeError("Inputs must be a list.")
    inputs = list(map(as_sparse, sp_inputs))
    if len(inputs) == 1:
        return inputs[0]
    with name_scope(name, "SparseConcat", inputs) as scope:
        indices, values, shapes = ([x.components()[part] for x in inputs] for part in range(3))
        if expand_nonconcat_dim or expand_nonconcat_dims:
            largest, rank = raw.Max(raw.Pack(shapes), 0), raw.Size(shapes[0])
            is_joined = raw.Equal(raw.Range(0, rank, 1), raw.FloorMod(int(axis), rank))
            shapes = [raw.Select(is_joined, shape, largest) for shape in shapes]
        return SparseTensor(*raw.SparseConcat(indices, values, shapes, concat_dim=axis, name=scope))


def _old_split(split_dim: Any, num_split: int, sp_input: Any, name: str | None = None) -> list[SparseTensor]:
    return sparse_split(sp_input=sp_input, num_split=num_split, axis=split_dim, name=name)


def _has_axis_first(*arguments: Any, **keywords: Any) -> bool:
    return bool(arguments) and (len(arguments) > 2 or "sp_input" in keywords) and "axis" not in keywords


@also_called_as(_old_split, when=_has_axis_first)
def sparse_split(
    keyword_required: Any = None,
    sp_input: Any = None,
    num_split: int | None = None,
    axis: Any = None,
    name: str | None = None,
    split_dim: Any = None,
) -> list[SparseTensor]:
    if keyword_required is not None:
        raise ValueError("Keyword arguments are required for this function.")
    axis = either("axis", axis, "split_dim", split_dim)
    for parameter, value in ("sp_input", sp_input), ("num_split", num_split), ("axis", axis):
        if value is None:
            raise ValueError(f"{parameter} is required")
    pieces = raw.SparseSplit(axis, *as_sparse(sp_input).components(), num_split=num_split, name=name)
    return [SparseTensor(*parts) for parts in zip(*pieces)]


def sparse_slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    return SparseTensor(*raw.SparseSlice(*as_sparse(sp_input).components(), start, size, name=name))


def sparse_fill_empty_rows(sp_input: Any, default_value: Any, name: str | None = None) -> tuple[SparseTensor, Tensor]:
    """Also says which rows were empty."""
    x = as_sparse(sp_input)
    with name_scope(name, "SparseFillEmptyRows", [x]):
        default_value = convert_to_tensor(default_value, x.dtype)
        indices, values, is_empty, _ = raw.SparseFillEmptyRows(*x.components(), default_value)
        return SparseTensor(indices, values, x.dense_shape), is_empty


def _cross(op_type: str, inputs: Sequence[Any], hashed_output: bool, name: str | None, **attrs: Any) -> SparseTensor:
    if not isinstance(inputs, list | tuple):
        raise TypeError("Inputs must be a list")
    features = list(map(convert_to_tensor_or_sparse_tensor, inputs))
    sparse = [x for x in features if isinstance(x, SparseTensor)]
    values = [_text_or_id(x.values) for x in sparse]
    dense = [_text_or_id(x) for x in features if not isinstance(x, SparseTensor)]
    all_text = all(x.dtype.base_dtype is dtypes.string for x in values + dense)
    crossed = getattr(raw, op_type)(
        [x.indices for x in sparse],
        values,
        [x.dense_shape for x in sparse],
        dense,
        hashed_output=hashed_output,
        out_type=dtypes.int64 if hashed_output else dtypes.string,
        internal_type=dtypes.string if all_text else dtypes.int64,
        name=name,
        **attrs,
    )
    return SparseTensor(*crossed)


def _text_or_id(x: Tensor) -> Tensor:
    return x if x.dtype.base_dtype in (dtypes.string, dtypes.int64) else raw.Cast(x, DstT=dtypes.int64)


def sparse_cross(inputs: Sequence[Any], name: str | None = None) -> SparseTensor:
    return _cross("SparseCross", inputs, False, name, num_buckets=0, hash_key=DEFAULT_SEED)


def sparse_cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: int | None = None, name: str | None = None
) -> SparseTensor:
    return _cross("SparseCross", inputs, True, name, num_buckets=num_buckets, hash_key=hash_key or DEFAULT_SEED)


def sparse_feature_cross(
    inputs: Sequence[Any],
    hashed_output: bool = False,
    num_buckets: int = 0,
    name: str | None = None,
    hash_key: int | None = None,
) -> SparseTensor:
    """`contrib.layers`' cross, which without a key uses an older hash."""
    if hash_key:
        return _cross("SparseFeatureCrossV2", inputs, hashed_output, name, num_buckets=num_buckets, hash_key=hash_key)
    return _cross("SparseFeatureCross", inputs, hashed_output, name, num_buckets=num_buckets)
