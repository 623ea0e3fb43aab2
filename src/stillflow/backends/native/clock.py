"""The counter that compiled code times its kernels with."""

import ctypes
import functools
import time

from stillflow.backends.native import jit
from stillflow.backends.native.processor import host

_SECONDS_MEASURED = 0.02


def counter() -> str:
    return "llvm.readcyclecounter" if host().is_x86 else "llvm.readsteadycounter"


@functools.cache
def nanoseconds_per_tick() -> float:
    text = f"declare i64 @{counter()}()\ndefine i64 @now() {{\n%ticks = call i64 @{counter()}()\nret i64 %ticks\n}}"
    library = jit.load(text, ["now"], {})
    now = ctypes.PYFUNCTYPE(ctypes.c_int64)(library["now"])
    first, start = now(), time.perf_counter_ns()
    time.sleep(_SECONDS_MEASURED)
    return (time.perf_counter_ns() - start) / (now() - first)
