"""Limits on values and on norms. `IndexedSlices` are clipped by their values, with repeated rows left apart."""

import math
from collections.abc import Sequence
from typing import Any

from stillflow.api.math.arithmetic import add_n
from stillflow.api.math.reductions import reduce_sum
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _values(t: Any, name: str = "t") -> Tensor:
    return convert_to_tensor(t.values if isinstance(t, IndexedSlices) else t, name=name)


def _like(t: Any, values: Tensor) -> Any:
    return IndexedSlices(values, t.indices, t.dense_shape) if isinstance(t, IndexedSlices) else values


def _listed(t_list: Any) -> list[Any]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError("t_list should be a sequence")
    return list(t_list)


def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: str | None = None) -> Any:
    with name_scope(name, "clip_by_value", [t, clip_value_min, clip_value_max]) as scope:
        values = _values(t)
        clipped = raw.Maximum(raw.Minimum(values, clip_value_max), clip_value_min, name=scope)
    values.shape.assert_is_compatible_with(clipped.shape)  # The limits must not broadcast `t`.
    return _like(t, clipped)


def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Any:
    with name_scope(name, "clip_by_norm", [t, clip_norm]) as scope:
        values = _values(t)
        squares = reduce_sum(values * values, axes, keepdims=True)
        # The root has no derivative at zero, so a zero goes around it.
        is_positive = squares > 0
        norm = raw.SelectV2(is_positive, raw.Sqrt(raw.SelectV2(is_positive, squares, 1)), squares)
        clipped = raw.RealDiv(values * clip_norm, raw.Maximum(norm, clip_norm), name=scope)
    values.shape.assert_is_compatible_with(clipped.shape)
    return _like(t, clipped)


def clip_by_average_norm(t: Any, clip_norm: Any, name: str | None = None) -> Tensor:
    """Limits the norm divided by the number of elements."""
    with name_scope(name, "clip_by_average_norm", [t, clip_norm]) as scope:
        t = convert_to_tensor(t, name="t")
        return clip_by_norm(t, raw.Cast(raw.Size(t), DstT=t.dtype) * clip_norm, name=scope)


def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The norm of all the tensors taken as one vector. None is skipped."""
    tensors = _listed(t_list)
    with name_scope(name, "global_norm", tensors):
        halves = [raw.L2Loss(_values(t, f"t_{index}")) for index, t in enumerate(tensors) if t is not None]
        return raw.Sqrt(add_n(halves or [constant(0.0)]) * 2, name="global_norm")


def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Any], Any]:
    """The tensors scaled together, with None left in place, and their norm. If that is not finite, all become NaN."""
    tensors = _listed(t_list)
    if use_norm is None:
        use_norm = global_norm(tensors, name)
    with name_scope(name, "clip_by_global_norm", [*tensors, clip_norm, use_norm]) as scope:
        values = [None if t is None else _values(t, f"t_{index}") for index, t in enumerate(tensors)]
        dtype = next((each.dtype for each in values if each is not None), None)
        norm = convert_to_tensor(use_norm, dtype, "use_norm")
        scale = raw.SelectV2(raw.IsFinite(norm), clip_norm / raw.Maximum(norm, clip_norm), math.nan)
        clipped = [
            None if t is None else _like(t, raw.Mul(each, scale, name=f"{scope}_{index}"))
            for index, (t, each) in enumerate(zip(tensors, values))
        ]
    return clipped, use_norm
