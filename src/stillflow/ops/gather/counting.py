"""Ops that find the distinct elements of a tensor, or count them."""

from collections.abc import Sequence

import numpy as np

from stillflow.graph.dtypes import INDEX, float32, float64, int32
from stillflow.graph.shapes import normalize_axis
from stillflow.ops import Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.gather.indexing import size_from

_COUNTABLE = (*INDEX, float32, float64)


@op("x: T", "y: T, idx: out_idx", out_idx=INDEX, on="numpy", fresh=True)
class Unique(Op):
    """Keeps the order of first appearance."""

    out_idx: DType = int32

    def shape_rule(self, x: Spec) -> list[Shape]:
        return [Shape([None]), x.shape.with_rank(1)]

    def kernel(self, xp: Namespace, x: Array) -> list[Array]:
        if x.ndim != 1:
            raise invalid("unique expects a 1D vector.")
        _, firsts, positions = np.unique(x, return_index=True, return_inverse=True, equal_nan=False)
        order = firsts.argsort()
        renumbered = np.empty(len(order), self.out_idx.numpy)
        renumbered[order] = np.arange(len(order))
        return [x[firsts[order]], renumbered[positions]]


@op("x: T", "y: T, idx: out_idx, count: out_idx", out_idx=INDEX, on="numpy", fresh=True)
class UniqueWithCounts(Unique):
    def shape_rule(self, x: Spec) -> list[Shape]:
        return [*super().shape_rule(x), Shape([None])]

    def kernel(self, xp: Namespace, x: Array) -> list[Array]:
        distinct, positions = super().kernel(xp, x)
        return [distinct, positions, np.bincount(positions).astype(positions.dtype)]


@op("x: T, axis: Taxis", "y: T, idx: out_idx", Taxis=INDEX, out_idx=INDEX, static="axis", on="numpy", fresh=True)
class UniqueV2(Unique):
    """Finds the distinct slices along an axis, which is given as a vector of one entry or none."""

    def shape_rule(self, x: Spec, axis: Spec) -> list[Shape]:  # type: ignore[override]
        return [Shape.unknown(x.shape.rank), Shape([None])]

    def kernel(self, xp: Namespace, x: Array, axis: list[int]) -> list[Array]:  # type: ignore[override]
        if np.shape(axis) not in ((0,), (1,)):
            raise invalid("axis expects a 1D vector of at most one entry.")
        if not axis:
            return super().kernel(xp, x)
        slices = np.moveaxis(x, normalize_axis(axis[0], x.ndim), 0)
        first_seen: dict[tuple[object, ...], int] = {}
        firsts = [first_seen.setdefault(tuple(np.ravel(each).tolist()), place) for place, each in enumerate(slices)]
        kept, positions = super().kernel(xp, np.array(firsts, np.intp))
        return [x.take(kept, axis[0]), positions]


@op(
    "x: T, axis: Taxis",
    "y: T, idx: out_idx, count: out_idx",
    Taxis=INDEX,
    out_idx=INDEX,
    static="axis",
    on="numpy",
    fresh=True,
)
class UniqueWithCountsV2(UniqueV2):
    def shape_rule(self, x: Spec, axis: Spec) -> list[Shape]:  # type: ignore[override]
        return [*super().shape_rule(x, axis), Shape([None])]

    def kernel(self, xp: Namespace, x: Array, axis: list[int]) -> list[Array]:  # type: ignore[override]
        distinct, positions = super().kernel(xp, x, axis)
        return [distinct, positions, np.bincount(positions).astype(positions.dtype)]


@op("arr: int32, size: int32, weights: T", "bins: T", T=_COUNTABLE, static="size", on="numpy", fresh=True)
class Bincount(Op):
    """Values from `size` up are left out. Empty weights stand for ones."""

    def shape_rule(self, arr: Spec, size: Spec, weights: Spec) -> Shape:
        return Shape([size_from(size)])

    def kernel(self, xp: Namespace, arr: Array, size: int, weights: Array) -> Array:
        if size < 0:
            raise invalid(f"size ({size}) must be non-negative")
        if arr.min(initial=0) < 0:
            raise invalid("Input arr must be non-negative!")
        if weights.size and weights.size != arr.size:
            raise invalid(f"weights of shape {Shape(weights.shape)} do not match arr of shape {Shape(arr.shape)}")
        values = arr.ravel()
        kept = values < size
        bins = np.zeros(size, weights.dtype)
        np.add.at(bins, values[kept], weights.ravel()[kept] if weights.size else weights.dtype.type(1))
        return bins


@op("values: T, value_range: T, nbins: int32", "out: dtype", T=_COUNTABLE, dtype=INDEX, static="nbins", on="numpy")
class HistogramFixedWidth(Op):
    """Values outside the range count in the bin at that end."""

    dtype: DType = int32

    def shape_rule(self, values: Spec, value_range: Spec, nbins: Spec) -> Shape:
        value_range.shape.merge(Shape([2]))
        if size_from(nbins) == 0:
            raise ValueError("Requires nbins > 0")
        return Shape([nbins.value])

    def kernel(self, xp: Namespace, values: Array, value_range: Array, nbins: int) -> Array:
        if value_range.shape != (2,) or not value_range[0] < value_range[1]:
            raise invalid(f"value_range should satisfy value_range[0] < value_range[1], but got {value_range}")
        if nbins <= 0:
            raise invalid(f"nbins should be a positive number, but got {nbins}")
        if np.isnan(values).any():
            raise invalid("Histogram values must not contain NaN")
        low, high = value_range
        offsets = (np.clip(values.ravel(), low, high) - low).astype(np.float64)
        bins = np.minimum(offsets / (float(high - low) / nbins), nbins - 1)
        return np.bincount(bins.astype(np.intp), minlength=nbins).astype(self.dtype.numpy)


@op("input: T", "output: int32", T=_COUNTABLE, differentiable=False, on="numpy", fresh=True)
class Bucketize(Op):
    """A boundary belongs to the bucket above it."""

    boundaries: Sequence[float]

    def shape_rule(self, input: Spec) -> Shape:
        return input.shape

    def kernel(self, xp: Namespace, input: Array) -> Array:
        if list(self.boundaries) != sorted(self.boundaries):
            raise invalid("Expected sorted boundaries")
        return np.searchsorted(self.boundaries, input, "right").astype(np.int32)
