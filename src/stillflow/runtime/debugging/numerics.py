"""Stops a run at the first op that gives a NaN, or that makes an infinity out of finite numbers."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from stillflow.graph.guards import SWITCHES
from stillflow.ops import Cell, Operation, Tensor, invalid
from stillflow.runtime.debugging.probes import Probe


def check_numerics(op: Operation) -> Iterator[Probe]:
    traits = op.rule.traits
    if not op.inputs or traits.forwards or op.type in (*SWITCHES, "Merge", "Exit"):
        return  # A constant infinity is meant, as in a mask, and the others compute nothing.
    changed = f"{traits.writes} {traits.updates}".split()
    arguments = zip(op.rule.signature.inputs, op.rule.group_inputs(op.inputs))
    written = [tensor for argument, tensor in arguments if argument.name in changed]
    results = [tensor for tensor in op.outputs if tensor.dtype.is_floating or tensor.dtype.is_complex] + written
    if results:
        inputs = [tensor for tensor in op.inputs if tensor not in written]
        yield Probe(results + inputs, functools.partial(_check, op, results, inputs))


def _floats(value: Any) -> np.ndarray:
    """Empty for what is not made of floats."""
    value = _content(value)
    return np.asarray(value) if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fc" else np.empty(0)


def _content(value: Any) -> Any:
    return value.value if isinstance(value, Cell) and value.is_initialized else value


def _check(op: Operation, results: list[Tensor], inputs: list[Tensor], values: list[Any]) -> None:
    taken = values[len(results) :]
    for tensor, value in zip(results, values):
        if np.isfinite(array := _floats(value)).all():
            continue
        has_nan = np.isnan(array).any()
        if has_nan or not any(np.isinf(_floats(each)).any() for each in taken):
            lines = [
                f"{op.name} ({op.type}) gave {'a NaN' if has_nan else 'an infinity'}.",
                _line("result", tensor, value),
            ]
            raise invalid("\n".join(lines + [_line("input", *pair) for pair in zip(inputs, taken)]))


def _line(role: str, tensor: Tensor, value: Any) -> str:
    value, floats = _content(value), _floats(value)
    if not isinstance(value, np.ndarray | np.generic):
        return f"  {role} {tensor.name}"
    facts = [f"{value.dtype} {list(value.shape)}"]
    counts = {"NaN": np.isnan(floats).sum(), "infinite": np.isinf(floats).sum(), "zero": (floats == 0).sum()}
    facts += [f"{count} {kind}" for kind, count in counts.items() if count]
    if (finite := floats[np.isfinite(floats)]).size:
        facts.append(f"finite from {finite.min():g} to {finite.max():g}")
    shown = np.array2string(value.ravel(), threshold=8, max_line_width=200)
    return f"  {role} {tensor.name}: {', '.join(facts)}: {shown}"
