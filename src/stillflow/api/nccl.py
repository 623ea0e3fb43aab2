"""`nccl_ops`: reductions over the towers of a model, built from ordinary ops."""

import functools
from collections.abc import Callable, Sequence

from stillflow.graph.scopes import device
from stillflow.ops import Tensor, raw


def _check_placed(tensors: Sequence[Tensor]) -> None:
    if not tensors:
        raise ValueError("Must pass >0 tensors to reduce operations")
    for tensor in tensors:
        if not tensor.device:
            raise ValueError(f"Device assignment required for nccl collective ops, and {tensor.name} has none")
        tensor.static_shape.merge(tensors[0].static_shape)


def reduce_sum(tensors: Sequence[Tensor]) -> Tensor:
    _check_placed(tensors)
    return raw.AddN(list(tensors))


def broadcast(tensor: Tensor) -> Tensor:
    _check_placed([tensor])
    return _beside(tensor, tensor)


def _beside(tower: Tensor, value: Tensor) -> Tensor:
    with device(tower.device):
        return raw.Identity(value)


def _all_reduce(combine: Callable[[Tensor, Tensor], Tensor], tensors: Sequence[Tensor]) -> list[Tensor]:
    _check_placed(tensors)
    result = functools.reduce(combine, tensors)
    return [_beside(tensor, result) for tensor in tensors]


def all_sum(tensors: Sequence[Tensor]) -> list[Tensor]:
    """The sum, once on the device of each tensor."""
    return _all_reduce(raw.Add, tensors)


def all_prod(tensors: Sequence[Tensor]) -> list[Tensor]:
    return _all_reduce(raw.Mul, tensors)


def all_min(tensors: Sequence[Tensor]) -> list[Tensor]:
    return _all_reduce(raw.Minimum, tensors)


def all_max(tensors: Sequence[Tensor]) -> list[Tensor]:
    return _all_reduce(raw.Maximum, tensors)
