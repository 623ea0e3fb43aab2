"""Starts the threads of `llvm.threads`. They run no Python, and last as long as the process."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
import threading

from stillflow.backends.native import jit
from stillflow.backends.native.llvm import threads

_POINTER = ctypes.c_void_p


def most_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked), cores) if asked.isdigit() and int(asked) else cores


def _address(function: object) -> int:
    return ctypes.cast(function, _POINTER).value or 0  # type: ignore[arg-type]


class Pool:
    def __init__(self) -> None:
        python = ctypes.pythonapi
        system = ctypes.WinDLL("kernel32").SwitchToThread if sys.platform == "win32" else ctypes.CDLL(None).sched_yield  # type: ignore[attr-defined, unused-ignore]
        imports = {name: _address(python[name]) for name in ("PyThread_acquire_lock", "PyThread_release_lock")}
        self.library = jit.load(threads.pool_module(), ["serve", "share"], {**imports, "yield_core": _address(system)})
        self.threads = most_threads()
        self.in_use = threading.Lock()  # A run that does not get it does all parts itself.
        size = 8 * threads.WORDS_OF_A_WORKER
        memory = ctypes.PYFUNCTYPE(_POINTER, ctypes.c_size_t, ctypes.c_size_t)(("PyMem_RawCalloc", python))
        self.address = -(-memory(self.threads + 1, size) // size) * size
        self._started = 0
        python.Py_IncRef(ctypes.py_object(self.library))  # The workers still run its code while Python shuts down.
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: self.in_use.acquire(False))

    def start(self, count: int) -> None:
        """Sees to it that `count` threads can work together, the caller included."""
        python = ctypes.pythonapi
        while self._started < count - 1:
            worker = self.address + 8 * threads.WORDS_OF_A_WORKER * self._started
            lock = ctypes.PYFUNCTYPE(_POINTER)(("PyThread_allocate_lock", python))()
            ctypes.PYFUNCTYPE(ctypes.c_int, _POINTER, ctypes.c_int)(("PyThread_acquire_lock", python))(lock, 1)
            _POINTER.from_address(worker + 8 * threads.LOCK).value = lock
            start = ctypes.PYFUNCTYPE(ctypes.c_ulong, _POINTER, _POINTER)(("PyThread_start_new_thread", python))
            start(self.library["serve"], worker)
            self._started += 1


pool = functools.cache(Pool)
