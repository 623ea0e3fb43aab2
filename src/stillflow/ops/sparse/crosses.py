"""Ops that cross features: for each row, every way to take one value from each input."""

import functools
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.ops import Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.sparse.parts import check_bounds, check_parts, left_aligned, parts_shapes
from stillflow.ops.strings import hashes

_FEATURES = dtypes.int64, dtypes.string


def _cross(dense: str) -> Any:
    return op(
        f"indices: N*int64, values: *sparse_types, shapes: N*int64, {dense}: *dense_types",
        "output_indices: int64, output_values: out_type, output_shape: int64",
        sparse_types=_FEATURES,
        dense_types=_FEATURES,
        static="shapes",
        may_be_empty=True,
        differentiable=False,
        on="numpy",
    )


def _sparse_column(indices: Array, values: Array, shape: list[int]) -> tuple[Array, Array]:
    """The values row by row, and how many each row has."""
    check_parts(indices, values, shape)
    if len(shape) != 2:
        raise invalid(f"Expected D2 of index to be 2 got {len(shape)}")
    check_bounds(indices[:, :1], shape[:1])
    return values[indices[:, 0].argsort(kind="stable")], np.bincount(indices[:, 0], minlength=shape[0])


def _dense_column(values: Array) -> tuple[Array, Array]:
    if values.ndim != 2:
        raise invalid(f"Dense inputs should be a matrix but received shape {Shape(values.shape)}")
    return values.ravel(), np.full(len(values), values.shape[1])


class _Cross(Op):
    hashed_output: bool
    num_buckets: int
    out_type: DType
    internal_type: DType

    def chain(self, columns: list[Array]) -> Array:
        raise NotImplementedError

    def shape_rule(self, *_: list[Spec]) -> list[Shape]:
        return parts_shapes(2)

    def kernel(
        self, xp: Namespace, indices: list[Array], values: list[Array], shapes: list[list[int]], dense: list[Array]
    ) -> list[Array]:
        columns = [*map(_sparse_column, indices, values, shapes), *map(_dense_column, dense)]
        if len(sizes := list(dict.fromkeys(len(counts) for _, counts in columns))) > 1:
            raise invalid(f"Expected batch size {sizes[0]} got {sizes[1]}")
        crossed, shape = left_aligned(np.prod([counts for _, counts in columns], 0).tolist())
        rows, rest = crossed.T
        picked: list[Array] = []
        for features, counts in reversed(columns):
            rest, choice = np.divmod(rest, counts[rows])
            picked.insert(0, self._encoded(features)[(counts.cumsum() - counts)[rows] + choice])
        if not self.hashed_output:
            return [crossed, np.fromiter(map(b"_X_".join, zip(*picked)), object), shape]
        buckets = self.num_buckets if self.num_buckets > 0 else dtypes.int64.max
        return [crossed, (self.chain(picked) % int(buckets)).view(np.int64), shape]

    def _encoded(self, features: Array) -> Array:
        if self.hashed_output:
            return hashes.fingerprints(features.tolist()) if features.dtype == object else features.astype(np.uint64)
        return features if features.dtype == object else np.fromiter(map(b"%d".__mod__, features.tolist()), object)


@_cross("dense_inputs")
class SparseCross(_Cross):
    hash_key: int

    def chain(self, columns: list[Array]) -> Array:
        key = np.array([self.hash_key % 2**64], np.uint64)
        return functools.reduce(hashes.chain_fingerprints, columns, key)


@_cross("dense")
class SparseFeatureCrossV2(SparseCross):
    pass


@_cross("dense")
class SparseFeatureCross(_Cross):
    def chain(self, columns: list[Array]) -> Array:
        chain = functools.partial(hashes.chain_hashes, signed=True)
        return functools.reduce(chain, columns, np.array([hashes.DEFAULT_SEED], np.uint64))
