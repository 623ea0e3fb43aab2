"""Making a tensor larger, with copies of it or with a border."""

from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import shape as shape_of
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.shapes import normalize_axis, product, total
from stillflow.ops import Spec, Tensor, raw


def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    return raw.Tile(input, multiples, name=name)


def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    return raw.BroadcastTo(input, shape, name=name)


def pad(
    tensor: Any, paddings: Any, mode: str = "CONSTANT", name: str | None = None, constant_values: Any = 0
) -> Tensor:
    mode = mode.upper()
    if mode in ("REFLECT", "SYMMETRIC"):
        return raw.MirrorPad(tensor, paddings, mode=mode, name=name)
    if mode != "CONSTANT":
        raise ValueError(f"Unknown padding mode: {mode}")
    if not is_tensor(constant_values) and np.array_equal(constant_values, 0):
        return raw.Pad(tensor, paddings, name=name)
    return raw.PadV2(tensor, paddings, constant_values, name=name)


def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Repeats each slice along the axis, or each element of the flattened input."""
    with name_scope(name, "Repeat", [input, repeats]):
        x, repeats = convert_to_tensor(input, name="data"), cast(repeats, dtypes.int32)
        repeats.static_shape.with_rank_at_most(1)
        # Either way there is a reshape, which keeps the gather's gradient from reaching the input as slices.
        x = raw.Reshape(x, [-1] if axis is None or x.static_shape.rank == 0 else shape_of(x))
        axis = axis or 0
        if x.static_shape.rank is not None:
            axis = normalize_axis(axis, x.static_shape.rank)
        counts = raw.BroadcastTo(raw.Maximum(repeats, 0), [shape_of(x)[axis]])
        ends, positions = raw.Cumsum(counts, 0), raw.Range(0, raw.Sum(counts, 0), 1)
        repeated = raw.GatherV2(x, raw.UpperBound(ends[None], positions[None])[0], axis)
    known = [count and max(count, 0) for count in Spec(repeats).entries or [None]]
    length = product([x.static_shape[axis], *known]) if len(known) == 1 else total(known)
    repeated.set_shape(x.static_shape.with_dim(axis, length))
    return repeated


def meshgrid(*args: Any, indexing: str = "xy", name: str | None = "meshgrid") -> list[Tensor]:
    if indexing not in ("xy", "ij"):
        raise ValueError("indexing parameter must be either 'xy' or 'ij'")
    with name_scope(name, "meshgrid", args):
        vectors = [raw.Reshape(vector, [-1]) for vector in args]
        order = list(range(len(args)))
        if indexing == "xy":
            order[:2] = reversed(order[:2])
        sizes = [shape_of(vectors[index])[0] for index in order]
        return [
            raw.BroadcastTo(raw.Reshape(vector, [-1 if other == index else 1 for other in order]), sizes)
            for index, vector in enumerate(vectors)
        ]
