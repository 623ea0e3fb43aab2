"""What unrolled and looped RNNs share: the first state, and sequences that end early."""

from __future__ import annotations

from typing import Any

from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw


def first_state(cell: Any, initial_state: Any, batch_size: Any, dtype: Any) -> Any:
    if initial_state is not None:
        return initial_state
    if not dtype:
        raise ValueError("If there is no initial_state, you must give a dtype.")
    if hasattr(cell, "get_initial_state"):
        return cell.get_initial_state(inputs=None, batch_size=batch_size, dtype=dtype)
    return cell.zero_state(batch_size, dtype)


def as_lengths(sequence_length: Any) -> Tensor:
    lengths = convert_to_tensor(sequence_length, name="sequence_length")
    if lengths.static_shape.rank not in (None, 1):
        raise ValueError(f"sequence_length must be a vector of length batch_size, but saw shape: {lengths.shape}")
    return lengths if lengths.dtype.base_dtype is dtypes.int32 else raw.Cast(lengths, DstT=dtypes.int32)


def hold_finished(finished: Tensor, old: Any, new: Any, scalars_too: bool = False) -> Any:
    """The new values, but the old ones in the rows that are finished.

    A scalar belongs to no row. It moves on, or with `scalars_too` stops once all rows have.
    """
    nest.assert_same_structure(old, new, check_types=False)

    def hold(before: Any, after: Any) -> Any:
        if isinstance(after, TensorArray):
            return after
        before, after = convert_to_tensor(before), convert_to_tensor(after)
        if after.static_shape.rank == 0:
            return raw.Select(raw.All(finished, 0), before, after) if scalars_too else after
        held = raw.Select(finished, before, after)
        held.static_shape = before.static_shape.merge(after.static_shape)  # Constant lengths add nothing to it.
        return held

    return nest.pack_sequence_as(new, list(map(hold, nest.flatten(old), nest.flatten(new))))


def reverse_in_time(x: Any, sequence_length: Any, time_axis: int) -> Tensor:
    """Reverses each sequence, and leaves its padding behind it."""
    if sequence_length is None:
        return raw.ReverseV2(x, [time_axis])
    return raw.ReverseSequence(x, as_lengths(sequence_length), seq_dim=time_axis, batch_dim=1 - time_axis)
