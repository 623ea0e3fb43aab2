"""Ops that measure memory: the GPU's once the process uses one, and otherwise the process's own."""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from stillflow.ops import SCALAR, Array, Namespace, Op, Shape, op

_measurement = op(outputs="out: int64", stateful=True, differentiable=False, on="numpy")


class _Measurement(Op):
    def shape_rule(self) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace) -> Array:
        torch = sys.modules.get("torch")
        return np.int64(self.of_gpu(torch.cuda) if torch and torch.cuda.is_initialized() else self.of_host())

    def of_gpu(self, cuda: Any) -> int:
        raise NotImplementedError

    def of_host(self) -> int:
        raise NotImplementedError


def _reported(file: str, field: str) -> int:
    fields = dict(line.split(":", 1) for line in Path("/proc", file).read_text(errors="replace").splitlines())
    return int(fields[field].removesuffix("kB")) * 1024


@_measurement
class BytesInUse(_Measurement):
    def of_gpu(self, cuda: Any) -> int:
        return cuda.memory_allocated()

    def of_host(self) -> int:
        return _reported("self/status", "VmRSS")


@_measurement
class MaxBytesInUse(_Measurement):
    def of_gpu(self, cuda: Any) -> int:
        return cuda.max_memory_allocated()

    def of_host(self) -> int:
        return _reported("self/status", "VmHWM")


@_measurement
class BytesLimit(_Measurement):
    def of_gpu(self, cuda: Any) -> int:
        return cuda.mem_get_info()[1]

    def of_host(self) -> int:
        return _reported("meminfo", "MemTotal")
