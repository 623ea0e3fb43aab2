"""What a watch makes of a tensor. Each function takes None for a variable that is not initialised."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph.errors import NotFoundError, invalid
from stillflow.ops import DType

DebugOp = Callable[[Any], Any]
MUTED = object()


def debug_op(spec: str, dtype: DType) -> tuple[str, DebugOp]:
    """Reads `Name` or `Name(key=value; ...)`."""
    if not (match := re.fullmatch(r"(\w+)(?:\((.*)\))?", spec)):
        raise invalid(f"Malformed debug op name: {spec!r}")
    name, pairs = match[1], [part.strip().split("=") for part in (match[2] or "").split(";") if part.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise invalid(f"Malformed attributes in debug op name {spec!r}")
    attrs = {key: value for key, value in pairs if key != "gated_grpc"}
    known = {"lower_bound", "upper_bound", "mute_if_healthy"} if name == "DebugNumericSummary" else set()
    if unknown := sorted(attrs.keys() - known):
        raise invalid(f"{len(unknown)} attribute key(s) were not valid for {name}: {', '.join(unknown)}")
    if name == "DebugIdentity":
        return name, lambda array: array
    if name == "DebugNanCount" and dtype.is_floating:
        return name, lambda array: np.array([0 if array is None else np.isnan(array).sum()], np.int64)
    if name == "DebugNumericSummary" and (dtype.is_floating or dtype.is_integer or dtype.is_bool):
        bounds = float(attrs.get("lower_bound", "-inf")), float(attrs.get("upper_bound", "inf"))
        mutes = attrs.get("mute_if_healthy", "").lower() in ("true", "1")
        return name, functools.partial(_numeric_summary, dtype, *bounds, mutes)
    raise NotFoundError.of(f"No registered '{name}' OpKernel for tensors of type {dtype.name}")


def _numeric_summary(dtype: DType, lowest: float, highest: float, mutes: bool, array: Any) -> Any:
    """Is it initialised; counts of all, NaN, -inf, <0, 0, >0, +inf; min, max, mean, variance; dtype, rank, sizes."""
    values = np.empty(0) if array is None else array.astype(np.float64).ravel()
    nans, low, high = np.isnan(values), values <= lowest, (values >= highest) & (values > lowest)
    if mutes and not (nans | low | high).any():
        return MUTED
    within, finite = values[~(nans | low | high)], values[np.isfinite(values)]
    counts = [mask.sum() for mask in (nans, low, within < 0, within == 0, within > 0, high)]
    spread = (
        [finite.min(), finite.max(), finite.mean(), finite.var()] if finite.size else [np.inf, -np.inf, np.nan, np.nan]
    )
    shape = () if array is None else array.shape
    return np.array(
        [array is not None, values.size, *counts, *spread, dtype.as_datatype_enum, len(shape), *shape], float
    )
