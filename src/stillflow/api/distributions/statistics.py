"""Statistics of samples."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import rank, reshape, transpose
from stillflow.api.assertions.values import Assert
from stillflow.api.bijectors.reshape import require
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.utilities import int_vector
from stillflow.api.gather.gathers import gather
from stillflow.api.gather.sorting import top_k
from stillflow.api.linalg.axes import axis_size, free_axes
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.functions import ceil, floor, rint
from stillflow.api.math.logic import equal
from stillflow.api.math.reductions import reduce_max
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

_ROUNDINGS = {"lower": ceil, "higher": floor, "nearest": rint}  # Positions count from the largest value.


def percentile(
    x: Any,
    q: Any,
    axis: Any = None,
    interpolation: str | None = None,
    keep_dims: bool = False,
    validate_args: bool = False,
    name: str | None = None,
) -> Tensor:
    if (interpolation or "nearest") not in _ROUNDINGS:
        raise ValueError(f"Argument 'interpolation' must be in {list(_ROUNDINGS)}.  Found {interpolation}")
    with name_scope(name, "percentile", [x, q]):
        x, q = convert_to_tensor(x, name="x"), cast(q, dtypes.float64)
        checks = require(equal(rank(q), 0), "Expected `q` to be a scalar, with ndims 0.", validate_args)
        if validate_args:
            checks.append(Assert((q >= 0) & (q <= 100), ["q must be from 0 to 100:", q]))
        kept, chosen = free_axes(x, raw.Range(0, rank(x), 1) if axis is None else int_vector(axis))
        rows = reshape(transpose(x, int_vector(kept, chosen)), int_vector(gather(shape_of(x), kept), -1))
        count = axis_size(rows, -1)
        position = _ROUNDINGS[interpolation or "nearest"](
            cast(count - 1, q.dtype) * (1 - with_dependencies(checks, q) / 100)
        )
        found = top_k(rows, count)[0][..., clip_by_value(cast(position, dtypes.int32), 0, count - 1)]
        return reshape(found, shape_of(reduce_max(x, axis, keep_dims)))
