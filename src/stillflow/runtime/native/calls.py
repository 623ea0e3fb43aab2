"""Traces one call through its op's kernel."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from stillflow.backends.native import sizes
from stillflow.backends.native.arrays import Traced
from stillflow.backends.native.namespace import RecordingNamespace
from stillflow.backends.native.primitives import DTYPES
from stillflow.backends.native.sizes import Size, Untraceable
from stillflow.graph.errors import OpError
from stillflow.ops import Op
from stillflow.runtime.dispatch import constant_arguments
from stillflow.runtime.native import containers
from stillflow.runtime.native.observation import Seen
from stillflow.runtime.native.values import Demoted, Variable
from stillflow.runtime.steps import Call, Value

_MOST_TRIES = 12
_LARGEST_FOLDED = 1 << 16


class Calls:
    def __init__(self, xp: RecordingNamespace, seen: Mapping[Any, Seen]) -> None:
        self._xp, self._seen = xp, seen

    def trace(self, call: Call, items: list[Any]) -> list[Any]:
        """The outputs. If it raises `Untraceable`, nothing has been recorded."""
        recorder = self._xp.recorder
        mark, recorder.guesses = recorder.mark(), []
        for _ in range(_MOST_TRIES):
            recorder.guessed = 0
            try:
                return self._attempt(call, items)
            except Demoted:
                raise
            except Exception as error:  # A kernel that was not written with tracing in mind can raise anything.
                recorder.undo(mark)
                failure = error
            if not isinstance(failure, OpError) or recorder.guesses[-1:] != [False]:
                break
            recorder.guesses[-1] = True
        folded = self._folded(call, items)
        if folded is None:
            raise (
                failure if isinstance(failure, Untraceable) else Untraceable(f"its kernel cannot be traced ({failure})")
            )
        return folded

    def _attempt(self, call: Call, items: list[Any]) -> list[Any]:
        rule = call.rule
        if rule.signature.type in containers.KERNELS:
            return self._on_container(call, items)
        kernel = self._kernel(call)
        static, updated = rule.traits.static.split(), rule.traits.updates.split()
        arguments = []
        for argument, given in zip(rule.signature.inputs, rule.group_inputs(list(zip(call.inputs, items)))):
            taken = []
            for use, item in given if argument.is_list else [given]:
                if argument.name in static:
                    item = self._as_python(use.value, item)
                elif isinstance(item, Variable):
                    item = item.value if argument.name in updated else item
                elif not isinstance(item, Traced) and rule.signature.type != "Assert":
                    raise Untraceable("an input is not an array of plain numbers")
                taken.append(item)
            arguments.append(taken if argument.is_list else taken[0])
        results = kernel(*arguments)
        results = list(results) if rule.signature.returns_sequence else [results][: len(call.outputs)]
        outputs = [self._xp.asarray(result) for result in results]
        if [each.dtype for each in outputs] != [each.dtype.numpy for each in call.node.outputs[: len(outputs)]]:
            raise Untraceable("its kernel gives another dtype when it is traced")
        return outputs

    def _kernel(self, call: Call) -> Callable[..., Any]:
        rule = call.rule
        if _has_native_kernel(type(rule)):
            return functools.partial(rule.native_kernel, self._xp)
        if rule.traits.on not in ("any", "size") or rule.traits.context or rule.traits.waits:
            raise Untraceable(f"its kernel is written for {'PyTorch' if rule.traits.on == 'torch' else 'Python'}")
        return rule.bind(self._xp, constant_arguments(call)) or functools.partial(rule.kernel, self._xp)

    def _on_container(self, call: Call, items: list[Any]) -> list[Any]:
        inputs = call.rule.signature.inputs
        if inputs and inputs[0].name != "size" and not isinstance(items[0], containers.Stack | containers.AnyArray):
            raise Untraceable("its container is left to Python")
        arguments = [
            self._as_python(use.value, item) if argument.name in ("size", "index") else item
            for argument, use, item in zip(inputs, call.inputs, items)
        ]
        if not all(isinstance(item, Traced) for item in items[1:]):
            raise Untraceable("its elements are not arrays of plain numbers")
        options = {"seen": self._seen[call.outputs[0]].numbers} if call.node.type == "TensorArraySizeV3" else {}
        return containers.KERNELS[call.node.type](self._xp, call, *arguments, **options)

    def _as_python(self, value: Value, item: Any) -> Any:
        """A static input. Numbers that come from data and have not varied are taken as constants, under a guard."""
        if isinstance(value.constant, np.ndarray):
            return value.constant.tolist()
        if isinstance(item, Traced) and item.entries is not None:
            return item.tolist() if item.dtype.kind != "b" else item.entries.astype(bool).tolist()
        seen = self._seen.get(value)
        if not isinstance(item, Traced) or seen is None or seen.numbers is None:
            raise Untraceable("it needs data as Python numbers")
        loaded = self._xp.load(item, seen.numbers)
        if seen.numbers_varied:
            return loaded.tolist()
        for entry in loaded.reshape(-1).tolist():
            sizes.require(sizes.equal(entry, sizes.example(entry)))
        return seen.numbers

    def _folded(self, call: Call, items: Sequence[Any]) -> list[Any] | None:
        """Once shapes are known, much that the planner could not fold is constant."""
        constants = [_constant(use.value, item) for use, item in zip(call.inputs, items)]
        seen = [self._seen.get(value) for value in call.outputs]
        if call.rule.traits.stateful or call.rule.traits.on == "torch" or any(each is None for each in constants):
            return None
        if not all(each and each.dtype in DTYPES and np.prod(each.shape) <= _LARGEST_FOLDED for each in seen):
            return None
        outputs = call.rule.fold(constants)
        return None if outputs is None else [self._xp.asarray(output) for output in outputs]


def _constant(value: Value, item: Any) -> np.ndarray | None:
    if isinstance(value.constant, np.ndarray):
        return value.constant
    if isinstance(item, Traced) and item.entries is not None:
        return None if any(isinstance(entry, Size) for entry in item.entries.flat) else item.entries.astype(item.dtype)
    return None


def _has_native_kernel(declaration: type[Op]) -> bool:
    """One that a subclass inherits does not count if the subclass has a kernel of its own."""
    owners = [each for each in declaration.__mro__ if {"kernel", "native_kernel"} & vars(each).keys()]
    return bool(owners) and "native_kernel" in vars(owners[0])
