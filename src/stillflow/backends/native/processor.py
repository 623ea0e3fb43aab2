"""What the code for this processor is shaped by: its vector unit."""

from __future__ import annotations

import functools
from typing import NamedTuple


class Processor(NamedTuple):
    name: str
    features: str
    vector_bytes: int
    registers: int

    def lanes(self, itemsize: int) -> int:
        return self.vector_bytes // itemsize

    @property
    def is_x86(self) -> bool:
        return "+sse2" in self.features


@functools.cache
def host() -> Processor:
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    if features.get("avx512f"):
        unit = 64, 32
    elif features.get("avx"):
        unit = 32, 16
    else:
        unit = 16, 16 if features.get("sse2") else 32
    return Processor(binding.get_host_cpu_name(), features.flatten(), *unit)
