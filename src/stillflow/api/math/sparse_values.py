"""Lets a function that takes zero to zero work on a `SparseTensor`."""

from collections.abc import Callable
from typing import Any

from stillflow.graph.composites import SparseTensor
from stillflow.ops import Tensor


def on_values(function: Callable[..., Tensor], x: Any, name: str | None) -> Any:
    if isinstance(x, SparseTensor):
        return SparseTensor(x.indices, function(x.values, name=name), x.dense_shape)
    return function(x, name=name)
