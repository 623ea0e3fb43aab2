"""Moving elements along an axis."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.api.old_calls import also_called_as
from stillflow.graph.releases import Change
from stillflow.ops import Tensor, raw


def _old_reverse(tensor: Any, dims: Any, name: str | None = None) -> Tensor:
    return raw.Reverse(tensor, dims, name=name)


@also_called_as(_old_reverse, "dims")
def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    return (reverse_v2 if Change.REVERSE_TAKES_AXES else _old_reverse)(tensor, axis, name)


def reverse_v2(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    if isinstance(axis, list | tuple):
        axis = [int(each) if isinstance(each, bool) else each for each in axis]  # as TensorFlow 1 reads an old mask
    return raw.ReverseV2(tensor, axis, name=name)


def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
    seq_dim: int | None = None,
    batch_dim: int | None = None,
) -> Tensor:
    seq_dim = either("seq_axis", seq_axis, "seq_dim", seq_dim)
    batch_dim = either("batch_axis", batch_axis, "batch_dim", batch_dim)
    return raw.ReverseSequence(input, seq_lengths, seq_dim=seq_dim, batch_dim=batch_dim, name=name)


def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    return raw.Roll(input, shift, axis, name=name)
