"""The standard normal's cumulative distribution and its kin, accurate far into the tails."""

import math
from typing import Any

from stillflow.api.array.constants import ones_like
from stillflow.api.array.selection import where_v2
from stillflow.api.math.functions import exp, log, log1p, maximum, minimum, square
from stillflow.api.math.special import erfc
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)


def _wide_float(x: Any) -> Tensor:
    x = convert_to_tensor(x, name="x")
    if x.dtype.base_dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(f"x.dtype={x.dtype.name} is not handled: it must be float32 or float64.")
    return x


def ndtr(x: Any, name: str = "ndtr") -> Tensor:
    with name_scope(name, values=[x]):
        return 0.5 * erfc(_wide_float(x) * -math.sqrt(0.5))


def ndtri(p: Any, name: str = "ndtri") -> Tensor:
    return raw.Ndtri(_wide_float(p), name=name)


def erfinv(x: Any, name: str = "erfinv") -> Tensor:
    with name_scope(name, values=[x]):
        return ndtri((_wide_float(x) + 1) / 2) * math.sqrt(0.5)


def log_ndtr(x: Any, series_order: int = 3, name: str = "log_ndtr") -> Tensor:
    if not isinstance(series_order, int):
        raise TypeError("series_order must be a Python integer.")
    if not 0 <= series_order <= 30:
        raise ValueError("series_order must be non-negative and <= 30.")
    with name_scope(name, values=[x]):
        x = _wide_float(x)
        edge = -20.0 if x.dtype.base_dtype is dtypes.float64 else -10.0
        # Each form sees only inputs that suit it, so that the others' gradients stay finite.
        far = minimum(x, edge)
        term = series = ones_like(far)
        for order in range(1, series_order + 1):
            term *= (1 - 2 * order) / square(far)
            series += term
        tail = log(series / -far) - 0.5 * square(far) - HALF_LOG_2PI
        near = where_v2(x > 0, log1p(-ndtr(-maximum(x, 0))), log(ndtr(maximum(x, edge))))
        return where_v2(x > edge, near, tail)


def log_cdf_laplace(x: Any, name: str = "log_cdf_laplace") -> Tensor:
    with name_scope(name, values=[x]):
        x = convert_to_tensor(x, name="x")
        return where_v2(x < 0, x - math.log(2), log1p(-0.5 * exp(-maximum(x, 0))))
