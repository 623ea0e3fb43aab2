"""Dropout."""

import numbers
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.random.sampling import random_uniform
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: int | None = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """Zeroes elements at random, and scales the others so that the expected sum is unchanged."""
    try:
        rate_from_keep = None if keep_prob is None else 1.0 - keep_prob
    except TypeError:
        raise ValueError(f"keep_prob must be a floating point number or Tensor (got {keep_prob!r})") from None
    rate = either("rate", rate, "keep_prob", rate_from_keep)
    if rate is None:
        raise ValueError("You must provide a rate to dropout.")
    with name_scope(name, "dropout", [x]):
        x = convert_to_tensor(x, name="x")
        if not x.dtype.is_floating:
            raise ValueError(f"x has to be a floating point tensor since it's going to be scaled, not {x.dtype.name}.")
        if isinstance(rate, numbers.Real):
            if not 0 <= float(rate) < 1:
                raise ValueError(f"rate must be a scalar tensor or a float in the range [0, 1), got {float(rate):g}")
            if rate == 0:
                return x
        rate = convert_to_tensor(rate, x.dtype, "rate")
        rate.get_shape().assert_has_rank(0)
        noise = random_uniform(_noise_shape(x, noise_shape), seed=seed, dtype=x.dtype.base_dtype)
        # One less the rate is zero for a tiny `keep_prob`.
        kept = 1 - rate if keep_prob is None else convert_to_tensor(keep_prob, x.dtype, "keep_prob")
        result = x * (1 / kept) * raw.Cast(noise >= rate, DstT=x.dtype)
        result.set_shape(x.static_shape)
        return result


def _noise_shape(x: Tensor, given: Any) -> Any:
    """None, for the whole shape or for one size, stands for that of `x`."""
    if given is None:
        return shape_of(x)
    if not isinstance(given, list | tuple | TensorShape) or any(map(is_tensor, given)):
        return given
    sizes = list(to_shape(given))
    own = (x.static_shape[axis] or shape_of(x)[axis] if size is None else size for axis, size in enumerate(sizes))
    return list(own)
