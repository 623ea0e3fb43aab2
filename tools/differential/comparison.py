"""Finds the gravest difference between two answers to a trial."""

from __future__ import annotations

from typing import Any, Dict, NamedTuple, Sequence

import numpy as np

from stillflow.graph.shapes import Shape
from tools.differential.trials import GIVEN_NAME

Answer = Dict[str, Any]  # as `observe` of tests/ops/cases.py gives it

KINDS = (
    "crash",
    "value",
    "gradient",
    "dtype",
    "false shape",
    "no gradient",
    "refused",  # works there and fails here
    "vague shape",  # a static shape says less than TensorFlow's
    "name",  # a result lacks the name that the call gave it
    "error class",
    "accepted",  # fails there and works here
)
_TOLERANCES = {"float16": 2e-2, "float32": 1e-4, "complex64": 1e-4, "float64": 1e-6, "complex128": 1e-6}


class Difference(NamedTuple):
    kind: str
    ours: str
    theirs: str


def difference(ours: Answer, theirs: Answer) -> Difference | None:
    if "crash" in ours:
        return Difference("crash", ours["error"], theirs.get("error", "values"))
    if "crash" in theirs:
        return None
    if "values" not in theirs:
        return _of_errors(ours, theirs)
    if "values" not in ours:
        return Difference("refused", ours["error"], _show(theirs["values"]))
    found = [*_of_arrays("value", ours["values"], theirs["values"]), *_of_shapes(ours, theirs)]
    if any(our != their for our, their in zip(ours["names"], theirs["names"]) if their.startswith(f"{GIVEN_NAME}:")):
        found.append(Difference("name", str(ours["names"]), str(theirs["names"])))
    our_variables, their_variables = ours.get("variables", {}), theirs.get("variables", {})
    if list(our_variables) != list(their_variables):
        found.append(Difference("value", f"variables {list(our_variables)}", f"variables {list(their_variables)}"))
    found += _of_arrays("value", list(our_variables.values()), list(their_variables.values()))
    if "gradients" in theirs and "gradients" in ours:
        found += _of_arrays("gradient", ours["gradients"], theirs["gradients"])
    elif "gradients" in theirs:
        found.append(Difference("no gradient", ours["error"], _show(theirs["gradients"])))
    return min(found, key=lambda each: KINDS.index(each.kind), default=None)


def _of_errors(ours: Answer, theirs: Answer) -> Difference | None:
    if "values" in ours:
        return Difference("accepted", _show(ours["values"]), theirs["error"])
    same = all(ours.get(stage) == theirs.get(stage) for stage in ("build_error", "run_error"))
    # Knowing more of a shape or a constant, we may refuse while the graph is built.
    early = "run_error" in theirs and ours.get("build_error") == "ValueError"
    return None if same or early else Difference("error class", ours["error"], theirs["error"])


def _of_shapes(ours: Answer, theirs: Answer) -> list[Difference]:
    found = []
    for our_shape, their_shape, value in zip(ours["shapes"], theirs["shapes"], ours["values"]):
        actual = Shape(np.shape(value))
        if not Shape(our_shape).is_compatible_with(actual):
            found.append(Difference("false shape", f"{our_shape} for {actual}", str(their_shape)))
        elif Shape(their_shape).is_compatible_with(actual) and Shape(our_shape).merge(Shape(their_shape)) != Shape(
            our_shape
        ):
            found.append(Difference("vague shape", str(our_shape), str(their_shape)))
    return found


def _of_arrays(kind: str, ours: Sequence[Any], theirs: Sequence[Any]) -> list[Difference]:
    if len(ours) != len(theirs):
        return [Difference(kind, f"{len(ours)} results", f"{len(theirs)} results")]
    found = (_of_array(kind, *pair) for pair in zip(ours, theirs))
    return [each._replace(ours=f"[{index}] {each.ours}") for index, each in enumerate(found) if each]


def _of_array(kind: str, ours: Any, theirs: Any) -> Difference | None:
    shown = _show([ours]), _show([theirs])
    if ours is None or theirs is None:
        return None if ours is theirs else Difference("no gradient" if ours is None else kind, *shown)
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if (ours.dtype, ours.shape) != (theirs.dtype, theirs.shape):
        return Difference(kind if ours.dtype == theirs.dtype else "dtype", *shown)
    wrong = np.flatnonzero(~_agreement(ours, theirs))
    if not wrong.size:
        return None
    return Difference(kind, f"{_show([ours.ravel()[wrong]])} at {wrong[:12].tolist()}", _show([theirs.ravel()[wrong]]))


def _agreement(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    if ours.dtype.kind not in "fc":
        return np.asarray(ours == theirs)
    # Rounding in a sum goes with its largest term, for which the largest element stands in.
    tolerance = _TOLERANCES[ours.dtype.name]
    scale = float(np.abs(theirs[np.isfinite(theirs)]).max(initial=1))
    with np.errstate(all="ignore"):
        return np.isclose(ours, theirs, tolerance, tolerance * scale, equal_nan=True)


def _show(values: Sequence[Any]) -> str:
    arrays = [np.asarray(value) for value in values]
    return "; ".join(f"{each.dtype}{list(each.shape)} {' '.join(map(str, each.flat[:12]))}" for each in arrays)[:240]
