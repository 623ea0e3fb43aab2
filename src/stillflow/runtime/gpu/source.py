"""`GpuSource`: writes a plan for GPUs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from stillflow.backends.gpu_namespace import Gpu
from stillflow.runtime import profiling
from stillflow.runtime.devices import gpus_of
from stillflow.runtime.dispatch import Dispatch
from stillflow.runtime.gpu.dispatch import Place, belongs_on_gpu, dispatch, gpu_of, place_of
from stillflow.runtime.lifetimes import Lifetimes
from stillflow.runtime.settings import Settings
from stillflow.runtime.source import Source
from stillflow.runtime.steps import Call, Read, Step, Use, Value, flattened


class GpuSource(Source):
    """Its parameters and results may be on the host or on a GPU."""

    def __init__(self, steps: list[Step], parameters: Sequence[Value], results: Sequence[Use], settings: Settings):
        self._gpus = gpus_of(settings)
        self._places = {step: place_of(step, settings) for step in flattened(steps) if isinstance(step, Call)}
        self._wanted: dict[Value, Gpu] = {}  # These go up when they are made, so that all their readers share a copy.
        for call, place in self._places.items():
            # A rewritten call has inputs that are not its node's.
            if place is Place.GPU and call.rule is call.node.rule and not call.rule.reads_only_shapes:
                for use, tensor in zip(call.inputs, call.node.inputs):
                    if belongs_on_gpu(tensor):
                        self._wanted.setdefault(use.value, gpu_of(call, self._gpus))
        super().__init__(steps, parameters, results, settings)

    def _receive(self, values: Sequence[Value]) -> None:
        for value in values:
            if value in self._wanted:
                self._line(f"{self._name(value)} = {self._global(self._wanted[value].put)}({self._name(value)})")

    def _step(self, step: Step, lifetimes: Lifetimes) -> None:
        if isinstance(step, Read) and (gpu := self._wanted.get(step.outputs[0])):
            self._line(f"{self._name(step.outputs[0])} = {self._name(step.inputs[0].value)}.on({self._global(gpu)})")
            return
        super()._step(step, lifetimes)
        if isinstance(step, Call) and self._places[step] is Place.HOST:
            self._receive(step.outputs)

    def _read(self, use: Use) -> str:
        return f"{self._name(use.value)}.current" if use.is_alias else self._name(use.value)

    def _as_scalar(self, use: Use) -> str:
        """Also gives a loop's first values, among which are the zeros that its gradients are added to."""
        constant = use.value.constant
        if isinstance(constant, np.ndarray) and constant.ndim and constant.dtype.kind == "f":
            return self._global(self._gpus[0].constant(constant))
        return super()._as_scalar(use)

    def _argument(self, call: Call, use: Use) -> str:
        return self._name(use.value) if use.is_alias else super()._argument(call, use)

    def _dispatch(self, call: Call, lifetimes: Lifetimes) -> Dispatch:
        place, gpu = self._places[call], gpu_of(call, self._gpus)
        function = dispatch(call, place, gpu, self._settings)
        if self._settings.profile:
            where = (None, None) if place is Place.HOST else (self._gpus.index(gpu), gpu)
            function = profiling.timed(call, function, *where)
        return Dispatch(function)
