"""Who owns the processor's cores during a run.

NumPy's BLAS and PyTorch each have a pool of threads that spin while they wait, so using both at once is several
times slower than using either. BLAS has the cores until a kernel needs PyTorch; from then on it gets one thread
while any run is in progress.
"""

from __future__ import annotations

import functools
import importlib
import os
import sys
import threading
from typing import Any

from stillflow.backends import Namespace


class _Pools:
    def __init__(self) -> None:
        self.torch: Any = None  # set once a kernel has needed it
        self._threads = 0  # what the runs in progress asked for; 0 is no limit
        self._runs = 0
        self._lock = threading.Lock()
        self._blas_threads: list[int] = []
        self._torch_threads = 0
        self._is_forked = False

    @functools.cached_property
    def _blas(self) -> list[Any]:
        import threadpoolctl

        return threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers

    def claim(self, threads: int) -> None:
        """Starts a run. Of runs that overlap, the first decides the number of threads."""
        with self._lock:
            self._runs += 1
            if self._runs == 1:
                self._threads = threads
                self._limit()

    def release(self) -> None:
        """Ends a run. The program's own NumPy and PyTorch code finds the pools as it left them."""
        with self._lock:
            self._runs = max(self._runs - 1, 0)
            if not self._runs:
                self._restore()

    def add_torch(self) -> None:
        with self._lock:
            self._restore()
            self.torch = sys.modules["torch"]
            if self._runs:
                self._limit()

    def after_fork(self) -> None:
        self._lock, self._runs = threading.Lock(), 0
        self._restore()
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)  # OpenMP would wait for ever for threads that the child lacks.
        self._is_forked = True

    def _limit(self) -> None:
        self._blas_threads = [library.get_num_threads() for library in self._blas]
        for library in self._blas:
            library.set_num_threads(1 if self.torch else self._threads)
        if self.torch and self._threads and not self._is_forked:
            self._torch_threads = self.torch.get_num_threads()
            self.torch.set_num_threads(self._threads)

    def _restore(self) -> None:
        for position, threads in enumerate(self._blas_threads):
            self._blas[position].set_num_threads(threads)
        if self._torch_threads:
            self.torch.set_num_threads(self._torch_threads)
        self._blas_threads, self._torch_threads = [], 0


pools = _Pools()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pools.after_fork)


@functools.cache
def torch_namespace() -> Namespace:
    namespace = importlib.import_module("stillflow.backends.torch_namespace")
    pools.add_torch()
    return namespace
