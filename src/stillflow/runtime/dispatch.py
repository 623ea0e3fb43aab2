"""Chooses, once for each plan, the Python function that runs a call."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends import numpy_namespace
from stillflow.backends.cores import pools, torch_namespace
from stillflow.graph import dtypes
from stillflow.ops import Op
from stillflow.ops.declaration import as_array
from stillflow.runtime.lifetimes import Lifetimes
from stillflow.runtime.settings import Settings
from stillflow.runtime.steps import Call

Function = Callable[..., Any]

# From this many elements, PyTorch's threads repay the cost of calling it.
LARGE = 1 << 17
# On a busy machine, BLAS's own threads can wait milliseconds for each other, so only a product this long gets them.
_HUGE = 64 * LARGE

_WORTH_THREADS = frozenset({dtypes.float32, dtypes.float64})
_IN_TORCH = _WORTH_THREADS | {dtypes.int32, dtypes.int64, dtypes.bool, dtypes.complex64, dtypes.complex128}

# On NumPy's scalars, such as a loop's counter, an operator is ten times quicker than its ufunc.
_SCALAR_OPERATORS: dict[Any, Function] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: operator.mul,
    np.divide: operator.truediv,
    np.negative: operator.neg,
    np.less: operator.lt,
    np.less_equal: operator.le,
    np.greater: operator.gt,
    np.greater_equal: operator.ge,
}
_WRITABLE = operator.methodcaller("writable")


class Dispatch(NamedTuple):
    """The functions take the kernel's arguments after `xp`, as NumPy values."""

    function: Function
    for_large: Function | None = None  # takes over when one of the inputs at `sized` turns out large
    sized: tuple[int, ...] = ()


def makes_scalar(call: Call) -> bool:
    return len(call.outputs) == 1 and call.outputs[0].shape.dims == ()


def dispatch(call: Call, settings: Settings, lifetimes: Lifetimes) -> Dispatch:
    traits = call.rule.traits
    types = {tensor.dtype.base_dtype for tensor in (*call.node.inputs, *call.node.outputs)} - {dtypes.resource}
    fits_torch = traits.on != "numpy" and types <= _IN_TORCH
    if traits.on == "torch" or (fits_torch and settings.backend == "torch"):
        return Dispatch(_on_torch(call, lifetimes))
    small = _on_numpy(call, dtypes.string in types)
    if traits.on != "size" or not fits_torch or not types & _WORTH_THREADS:
        return Dispatch(small)
    is_product = type(call.rule).work is not Op.work
    if settings.backend == "numpy":
        return Dispatch(_by_work(call, small, pools.with_blas_threads(small), _HUGE) if is_product else small)
    if is_product:
        return Dispatch(_by_work(call, small, _on_torch(call, lifetimes), LARGE))
    # The cost of an update follows its operands, which for a sparse one are far smaller than the variable.
    first = len(traits.updates.split())
    sizes = {at: use.value.shape.size for at, use in enumerate(call.inputs[first:], first)}
    if any(size is not None and size >= LARGE for size in sizes.values()):
        return Dispatch(_on_torch(call, lifetimes))
    unknown = tuple(at for at, size in sizes.items() if size is None)
    return Dispatch(small, _on_torch(call, lifetimes) if unknown else None, unknown)


def _by_work(call: Call, small: Function, large: Function, least: int) -> Function:
    work = call.rule.work
    choose = functools.lru_cache(256)(lambda *shapes: large if work(*shapes) >= least else small)
    if all(use.value.shape.is_known for use in call.inputs):
        return choose(*[use.value.shape.dims for use in call.inputs])
    return lambda a, b: choose(a.shape, b.shape)(a, b)


def constant_arguments(call: Call) -> list[Any]:
    """For each parameter of the kernel, the value that it will always have, or None."""
    rule, static = call.rule, call.rule.traits.static.split()
    constants = []
    for argument, use in zip(rule.signature.inputs, rule.group_inputs(call.inputs)):
        known = None if argument.is_list or not isinstance(use.value.constant, np.ndarray) else use.value.constant
        constants.append(known.tolist() if known is not None and argument.name in static else known)
    return constants


def _on_numpy(call: Call, has_strings: bool) -> Function:
    rule = call.rule
    function = rule.bind(numpy_namespace, constant_arguments(call)) or functools.partial(rule.kernel, numpy_namespace)
    if has_strings:
        function = _returning_arrays(rule, function)
    elif makes_scalar(call):
        function = _SCALAR_OPERATORS.get(function, function)
    return updating(rule, function)


def _returning_arrays(rule: Op, function: Function) -> Function:
    kinds = [dtype is dtypes.string for dtype in rule.output_dtypes()]
    if not any(kinds):
        return function
    if not rule.signature.returns_sequence:
        return lambda *arguments: as_array(function(*arguments))
    return lambda *arguments: [as_array(x) if is_text else x for x, is_text in zip(function(*arguments), kinds)]


def _on_torch(call: Call, lifetimes: Lifetimes) -> Function:
    """Lends NumPy's arrays to PyTorch and takes the results back, with no copy either way."""
    rule, constants = call.rule, constant_arguments(call)
    static = rule.traits.static.split()
    passed = [True] * rule.traits.context + [argument.name in static for argument in rule.signature.inputs]
    returns_sequence = rule.signature.returns_sequence
    spare = lifetimes.spare_inputs(call)
    kernel: Function | None = None

    def run(*arguments: Any) -> Any:
        nonlocal kernel
        xp = torch_namespace()
        if kernel is None:
            kernel = rule.bind_overwriting(xp, spare) if spare else None
            kernel = kernel or rule.bind(xp, constants) or functools.partial(rule.kernel, xp)
        lend = xp.asarray
        results = kernel(
            *[
                value if as_is else list(map(lend, value)) if type(value) is list else lend(value)
                for value, as_is in zip(arguments, passed)
            ]
        )
        return list(map(xp.to_numpy, results)) if returns_sequence else xp.to_numpy(results)

    return updating(rule, run)


def updating(rule: Op, function: Function, writable: Function = _WRITABLE) -> Function:
    """Gives an update the arrays of its variables, which are its first inputs, under the lock of the first."""
    count = len(rule.traits.updates.split())
    if not count:
        return function

    def update(*arguments: Any) -> Any:
        with arguments[0].lock:
            return function(*map(writable, arguments[:count]), *arguments[count:])

    return update
