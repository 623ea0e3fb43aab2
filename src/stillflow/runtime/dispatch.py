"""Chooses, once for each plan, the Python function that runs a call."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends import numpy_namespace
from stillflow.backends.cores import torch_namespace
from stillflow.graph import dtypes
from stillflow.ops import Op
from stillflow.ops.declaration import as_array, to_python
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Call

Function = Callable[..., Any]

# From this many elements, PyTorch's threads repay the cost of calling it.
LARGE = 1 << 16

_WORTH_THREADS = frozenset({dtypes.float32, dtypes.float64})
_IN_TORCH = _WORTH_THREADS | {dtypes.int32, dtypes.int64, dtypes.bool, dtypes.complex64, dtypes.complex128}


class Dispatch(NamedTuple):
    """The functions take the kernel's arguments after `xp`, as NumPy values."""

    function: Function
    for_large: Function | None = None  # takes over when one of the inputs at `sized` turns out large
    sized: tuple[int, ...] = ()


def dispatch(call: Call, settings: Settings) -> Dispatch:
    rule = call.rule
    static = rule.traits.static.split()
    constants: list[Any] = []
    arrays: list[int] = []
    for argument, positions in zip(rule.signature.inputs, rule.group_inputs(range(len(call.inputs)))):
        constant = None if argument.is_list else call.inputs[positions].value.constant
        is_known = isinstance(constant, np.ndarray)
        constants.append((to_python(constant) if argument.name in static else constant) if is_known else None)
        if argument.name not in static:
            arrays += positions if argument.is_list else [positions]
    tensors = [*call.node.inputs, *call.node.outputs]
    types = {tensor.dtype.base_dtype for tensor in tensors} - {dtypes.resource}

    def on_numpy() -> Function:
        function = rule.bind(numpy_namespace, constants) or functools.partial(rule.kernel, numpy_namespace)
        return _updating(rule, _returning_arrays(rule, function) if dtypes.string in types else function)

    def on_torch() -> Function:
        return _updating(rule, _on_torch(rule, constants))

    place = rule.traits.on
    if place == "torch" or (place != "numpy" and settings.backend == "torch" and types <= _IN_TORCH):
        return Dispatch(on_torch())
    if place != "size" or settings.backend == "numpy" or not types <= _IN_TORCH or not types & _WORTH_THREADS:
        return Dispatch(on_numpy())
    # The cost of an update follows its operands, which for a sparse one are far smaller than the variable.
    sizes = {
        position: call.inputs[position].value.shape.size for position in arrays[len(rule.traits.updates.split()) :]
    }
    if any(size is not None and size >= LARGE for size in sizes.values()):
        return Dispatch(on_torch())
    unknown = tuple(position for position, size in sizes.items() if size is None)
    return Dispatch(on_numpy(), on_torch() if unknown else None, unknown)


def _returning_arrays(rule: Op, function: Function) -> Function:
    kinds = [dtype is dtypes.string for dtype in rule.output_dtypes()]
    if not any(kinds):
        return function
    if not rule.signature.returns_sequence:
        return lambda *arguments: as_array(function(*arguments))
    return lambda *arguments: [as_array(x) if is_text else x for x, is_text in zip(function(*arguments), kinds)]


def _on_torch(rule: Op, constants: list[Any]) -> Function:
    """Lends NumPy's arrays to PyTorch and takes the results back, with no copy either way."""
    static = rule.traits.static.split()
    passed = [True] * rule.traits.context + [argument.name in static for argument in rule.signature.inputs]
    returns_sequence = rule.signature.returns_sequence
    kernel: Function | None = None

    def run(*arguments: Any) -> Any:
        nonlocal kernel
        xp = torch_namespace()
        if kernel is None:
            kernel = rule.bind(xp, constants) or functools.partial(rule.kernel, xp)
        lend = xp.asarray
        results = kernel(
            *[
                value if as_is else list(map(lend, value)) if type(value) is list else lend(value)
                for value, as_is in zip(arguments, passed)
            ]
        )
        return list(map(xp.to_numpy, results)) if returns_sequence else xp.to_numpy(results)

    return run


def _updating(rule: Op, function: Function) -> Function:
    """Gives an update the arrays of its variables, which are its first inputs, under the lock of the first."""
    count = len(rule.traits.updates.split())
    if not count:
        return function

    def update(*arguments: Any) -> Any:
        with arguments[0].lock:
            return function(*[cell.writable() for cell in arguments[:count]], *arguments[count:])

    return update
