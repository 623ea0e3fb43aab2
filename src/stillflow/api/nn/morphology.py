"""Greyscale dilation and erosion."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def dilation2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: str | None = None,
    name: str | None = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    filter, rates = either("filters", filters, "filter", filter), either("dilations", dilations, "rates", rates)
    return raw.Dilation2D(input, filter, strides=strides, rates=rates, padding=padding, name=name)


def erosion2d(value: Any, kernel: Any, strides: Any, rates: Any, padding: str, name: str | None = None) -> Tensor:
    with name_scope(name, "erosion2d", [value, kernel]) as scope:
        return raw.Neg(dilation2d(raw.Neg(value), raw.ReverseV2(kernel, [0, 1]), strides, rates, padding, scope))
