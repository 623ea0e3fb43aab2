"""Ops that parse `Example` and `SequenceExample` messages."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from stillflow.ops import Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.parsing.features import TYPES, Column, NameOf, Sparse, concatenate, parse_messages, ragged_indices
from stillflow.ops.queues.elements import pad_and_stack

PARSES: dict[str, Any] = {"on": "numpy", "differentiable": False}


def _sparse_shapes(count: int, rank: int) -> list[Shape]:
    return [Shape([None, rank])] * count + [Shape([None])] * count + [Shape([rank])] * count


def _by_part(tensors: list[Sparse]) -> list[Array]:
    """All indices, then all values, then all shapes."""
    return [tensor[part] for part in range(3) for tensor in tensors]


def _texts(arrays: Any) -> list[str]:
    return [np.asarray(array, object).item().decode() for array in arrays]


def _namer(names: Array, count: int) -> NameOf:
    if names.size not in (0, count):
        raise invalid(f"Expected len(names) == len(serialized), but got: {names.size} vs. {count}")
    return lambda index: names.flat[index].decode(errors="replace") if names.size else "<unknown>"


def _parsed(serialized: Array, rank: int, message: str) -> list[Any]:
    from stillflow.formats import messages

    if serialized.ndim != rank:
        raise invalid(f"Expected serialized to be a {('scalar', 'vector')[rank]}, got shape: {Shape(serialized.shape)}")
    return parse_messages(getattr(messages, message), serialized.tolist() if rank else [serialized.item()])


def _columns(
    maps: list[Any], keys: Sequence[str], types: Sequence[DType], name_of: NameOf, label: str = "Key"
) -> list[Column]:
    return [
        Column([each.get(key) for each in maps], key, dtype, name_of, label)
        for key, dtype in zip(keys, types, strict=True)
    ]


@op(
    "serialized: string, names: string, sparse_keys: Nsparse*string, dense_keys: Ndense*string, "
    "dense_defaults: *Tdense",
    "sparse_indices: Nsparse*int64, sparse_values: *sparse_types, sparse_shapes: Nsparse*int64, dense_values: *Tdense",
    sparse_types=TYPES,
    Tdense=TYPES,
    may_be_empty=True,
    **PARSES,
)
class ParseExample(Op):
    sparse_types: Sequence[DType]
    dense_shapes: Sequence[Shape]

    def shape_rule(self, serialized: Spec, names: Spec, *keys_and_defaults: list[Spec]) -> list[Shape]:
        names.shape.with_rank(1)
        batch = serialized.shape.with_rank(1)
        return _sparse_shapes(self.Nsparse, 2) + [batch + shape for shape in self.dense_shapes]

    def kernel(
        self,
        xp: Namespace,
        serialized: Array,
        names: Array,
        sparse_keys: list[Array],
        dense_keys: list[Array],
        defaults: list[Array],
    ) -> list[Array]:
        maps = [example.features.feature for example in _parsed(serialized, 1, "Example")]
        name_of = _namer(names, len(maps))
        dense = _columns(maps, _texts(dense_keys), self.Tdense, name_of)
        sparse = _columns(maps, _texts(sparse_keys), self.sparse_types, name_of)
        return _by_part([column.sparse() for column in sparse]) + list(
            map(Column.dense, dense, self.dense_shapes, defaults)
        )


@op(
    "serialized: string, dense_defaults: *Tdense",
    "sparse_indices: num_sparse*int64, sparse_values: *sparse_types, sparse_shapes: num_sparse*int64, "
    "dense_values: *Tdense",
    sparse_types=TYPES,
    Tdense=TYPES,
    **PARSES,
)
class ParseSingleExample(Op):
    num_sparse: int
    sparse_keys: Sequence[str]
    dense_keys: Sequence[str]
    sparse_types: Sequence[DType]
    dense_shapes: Sequence[Shape]

    def shape_rule(self, serialized: Spec, defaults: list[Spec]) -> list[Shape]:
        serialized.shape.with_rank(0)
        return _sparse_shapes(self.num_sparse, 1) + list(self.dense_shapes)

    def kernel(self, xp: Namespace, serialized: Array, defaults: list[Array]) -> list[Array]:
        maps, name_of = [_parsed(serialized, 0, "Example")[0].features.feature], lambda index: "<unknown>"
        dense = _columns(maps, self.dense_keys, self.Tdense, name_of)
        results = [rows[0, ...] for rows in map(Column.dense, dense, self.dense_shapes, defaults)]
        if not self.num_sparse:
            return results
        sparse = _columns(maps, self.sparse_keys, self.sparse_types, name_of)
        return _by_part([column.sparse_vector() for column in sparse]) + results


def _steps(example: Any, key: str, dtype: DType, name: str, may_be_missing: bool = True) -> Column:
    found = example.feature_lists.feature_list.get(key)
    if found is None and not may_be_missing:
        raise invalid(
            f"Name: {name}, Feature list '{key}' is required but could not be found.  Did you mean to include it in "
            "feature_list_dense_missing_assumed_empty or feature_list_dense_defaults? `allow_missing=True` does that."
        )
    return Column([] if found is None else list(found.feature), key, dtype, lambda step: name, "Feature list")


_SEQUENCE_OUTPUTS = (
    "context_sparse_indices: Ncontext_sparse*int64, context_sparse_values: *context_sparse_types, "
    "context_sparse_shapes: Ncontext_sparse*int64, context_dense_values: *Tcontext_dense, "
    "feature_list_sparse_indices: Nfeature_list_sparse*int64, feature_list_sparse_values: *feature_list_sparse_types, "
    "feature_list_sparse_shapes: Nfeature_list_sparse*int64, feature_list_dense_values: *feature_list_dense_types"
)
_SEQUENCE_TYPES: dict[str, Any] = dict.fromkeys(
    ["context_sparse_types", "Tcontext_dense", "feature_list_sparse_types", "feature_list_dense_types"], TYPES
)


class _SequenceParser(Op):
    context_sparse_types: Sequence[DType] = ()
    context_dense_shapes: Sequence[Shape] = ()
    feature_list_sparse_types: Sequence[DType] = ()
    feature_list_dense_types: Sequence[DType] = ()
    feature_list_dense_shapes: Sequence[Shape] = ()

    def shapes_for(self, batch: Shape) -> list[Shape]:
        rank = len(batch.dims or ())
        return [
            *_sparse_shapes(self.Ncontext_sparse, rank + 1),
            *(batch + shape for shape in self.context_dense_shapes),
            *_sparse_shapes(self.Nfeature_list_sparse, rank + 2),
            *(batch + Shape([None]) + shape for shape in self.feature_list_dense_shapes),
        ]

    def dense_steps(self, example: Any, keys: Sequence[str], optional: Collection[str], name: str) -> list[Array]:
        return [
            _steps(example, key, dtype, name, key in optional).dense(shape, None)
            for key, dtype, shape in zip(keys, self.feature_list_dense_types, self.feature_list_dense_shapes)
        ]


@op(
    "serialized: string, feature_list_dense_missing_assumed_empty: string, "
    "context_sparse_keys: Ncontext_sparse*string, context_dense_keys: Ncontext_dense*string, "
    "feature_list_sparse_keys: Nfeature_list_sparse*string, feature_list_dense_keys: Nfeature_list_dense*string, "
    "context_dense_defaults: *Tcontext_dense, debug_name: string",
    _SEQUENCE_OUTPUTS,
    may_be_empty=True,
    **_SEQUENCE_TYPES,
    **PARSES,
)
class ParseSingleSequenceExample(_SequenceParser):
    def shape_rule(self, serialized: Spec, *others: Any) -> list[Shape]:
        return self.shapes_for(serialized.shape.with_rank(0))

    def kernel(self, xp: Namespace, serialized: Array, optional: Array, *others: Any) -> list[Array]:
        *keys, defaults, debug_name = others
        sparse_keys, dense_keys, sparse_list_keys, dense_list_keys = map(_texts, keys)
        [example], name_of = _parsed(serialized, 0, "SequenceExample"), _namer(debug_name, 1)
        maps, name = [example.context.feature], name_of(0)
        sparse = _columns(maps, sparse_keys, self.context_sparse_types, name_of, "Context feature")
        dense = _columns(maps, dense_keys, self.Tcontext_dense, name_of, "Context feature")
        lists = [_steps(example, *each, name) for each in zip(sparse_list_keys, self.feature_list_sparse_types)]
        return [
            *_by_part([column.sparse_vector() for column in sparse]),
            *(rows[0, ...] for rows in map(Column.dense, dense, self.context_dense_shapes, defaults)),
            *_by_part([column.sparse() for column in lists]),
            *self.dense_steps(example, dense_list_keys, _texts(optional.ravel()), name),
        ]


@op(
    "serialized: string, debug_name: string, context_dense_defaults: *Tcontext_dense",
    f"{_SEQUENCE_OUTPUTS}, feature_list_dense_lengths: Nfeature_list_dense*int64",
    **_SEQUENCE_TYPES,
    **PARSES,
)
class ParseSequenceExample(_SequenceParser):
    feature_list_dense_missing_assumed_empty: Sequence[str]
    context_sparse_keys: Sequence[str]
    context_dense_keys: Sequence[str]
    feature_list_sparse_keys: Sequence[str]
    feature_list_dense_keys: Sequence[str]
    Ncontext_sparse: int = 0
    Ncontext_dense: int = 0
    Nfeature_list_sparse: int = 0
    Nfeature_list_dense: int = 0

    def shape_rule(self, serialized: Spec, debug_name: Spec, defaults: list[Spec]) -> list[Shape]:
        batch = serialized.shape.with_rank(1)
        return self.shapes_for(batch) + [batch] * self.Nfeature_list_dense

    def kernel(self, xp: Namespace, serialized: Array, debug_name: Array, defaults: list[Array]) -> list[Array]:
        examples = _parsed(serialized, 1, "SequenceExample")
        maps, name_of = [example.context.feature for example in examples], _namer(debug_name, len(examples))
        sparse = _columns(maps, self.context_sparse_keys, self.context_sparse_types, name_of, "Context feature")
        dense = _columns(maps, self.context_dense_keys, self.Tcontext_dense, name_of, "Context feature")
        sparse_lists = [
            _sparse_sequences([_steps(each, key, dtype, name_of(at)) for at, each in enumerate(examples)], dtype)
            for key, dtype in zip(self.feature_list_sparse_keys, self.feature_list_sparse_types)
        ]
        keys, optional = self.feature_list_dense_keys, self.feature_list_dense_missing_assumed_empty
        by_example = [self.dense_steps(example, keys, optional, name_of(at)) for at, example in enumerate(examples)]
        by_key = [[arrays[at] for arrays in by_example] for at in range(len(keys))]
        return [
            *_by_part([column.sparse() for column in sparse]),
            *map(Column.dense, dense, self.context_dense_shapes, defaults),
            *_by_part(sparse_lists),
            *map(_dense_sequences, by_key, self.feature_list_dense_shapes, self.feature_list_dense_types),
            *(np.array(list(map(len, sequences)), np.int64) for sequences in by_key),
        ]


def _dense_sequences(sequences: list[Array], step: Shape, dtype: DType) -> Array:
    return pad_and_stack(sequences, Shape([None]) + step, dtype)


def _sparse_sequences(sequences: list[Column], dtype: DType) -> Sparse:
    counts = [len(column.rows) for column in sequences]
    rows = [row for column in sequences for row in column.present_rows()]
    lengths = list(map(len, rows))
    within = ragged_indices(lengths)
    indices = np.column_stack([ragged_indices(counts)[within[:, 0]], within[:, 1]])
    shape = [len(counts), max(counts, default=0), max(lengths, default=0)]
    return indices, concatenate(rows, dtype), np.array(shape, np.int64)
