"""Dilates any sliding-window op."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def with_space_to_batch(
    input: Any,
    dilation_rate: Any,
    padding: str,
    op: Callable[[Tensor, int, str], Tensor],
    filter_shape: Any = None,
    spatial_dims: Sequence[int] | None = None,
    data_format: str | None = None,
) -> Tensor:
    """Calls `op(input, spatial rank, padding)` with each interleaved grid of pixels as its own image of the batch."""
    input = convert_to_tensor(input, name="input")
    rates = convert_to_tensor(dilation_rate, dtypes.int32, "dilation_rate")
    rank = rates.static_shape.with_rank(1)[0]
    if rank is None:
        raise ValueError("rate must have known shape")
    first = 2 if (data_format or "").startswith("NC") else 1
    axes = list(range(first, first + rank) if spatial_dims is None else spatial_dims)
    if axes != sorted(set(axes)) or len(axes) != rank or axes[0] < 1:
        raise ValueError(f"spatial_dims must be an increasing sequence of {rank} positive integers, not {axes}")
    known = constant_value(rates)
    if known is not None and known.min() < 1:
        raise ValueError("dilation_rate must be positive")
    if known is not None and known.max() == 1:
        return op(input, rank, padding)
    if padding not in ("SAME", "VALID") or (padding == "SAME" and filter_shape is None):
        raise ValueError(f"padding must be VALID, or SAME with a filter_shape, not {padding!r}")

    # The axes between the spatial ones take part with a rate of 1.
    blocks: list[Any] = [1] * axes[-1]
    paddings: list[Any] = [[0, 0]] * axes[-1]
    crops = paddings.copy()
    for index, axis in enumerate(axes):
        rate, size = rates[index], input.static_shape[axis] or shape_of(input)[axis]
        needed = (convert_to_tensor(filter_shape)[index] - 1) * rate if padding == "SAME" else 0
        filling = raw.FloorMod(-(size + needed), rate)
        blocks[axis - 1], crops[axis - 1] = rate, [0, filling]
        paddings[axis - 1] = [needed // 2, needed - needed // 2 + filling]
    return raw.BatchToSpaceND(op(raw.SpaceToBatchND(input, blocks, paddings), rank, "VALID"), blocks, crops)
