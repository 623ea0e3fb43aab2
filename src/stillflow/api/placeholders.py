"""Tensors that a run is fed."""

from typing import Any

from stillflow.ops import Tensor, raw


def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    return raw.Placeholder(dtype=dtype, shape=shape, name=name)


def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    return raw.PlaceholderWithDefault(input, shape=shape, name=name)
