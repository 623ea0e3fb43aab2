"""Who owns the processor's cores during a run.

NumPy's BLAS and PyTorch each have a pool of threads that spin while they wait, so using both is several times slower
than using either. PyTorch gets the cores, for the kernels that are large enough, and BLAS is held to one thread.
"""

from __future__ import annotations

import functools
import importlib
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

import threadpoolctl

from stillflow.backends import Namespace

# How long an idle OpenMP thread spins before it sleeps. The default is milliseconds, and on a busy machine each
# parallel kernel then waits that long for a thread that has no core.
_OPENMP_SPINS = "10000"


class _Pools:
    """Outside runs, the program's own NumPy and PyTorch code finds the pools as it left them."""

    def __init__(self) -> None:
        self.torch: Any = None  # set once a kernel has needed it
        self._lock = threading.Lock()
        self._runs = 0
        self._wanted = 0  # the thread count that the first of the runs in progress asked for, or 0
        self._is_forked = False
        self._blas_before: list[int] = []
        self._torch_before = 0

    @functools.cached_property
    def _blas(self) -> list[Any]:
        return threadpoolctl.ThreadpoolController().select(user_api="blas").lib_controllers

    def claim(self, threads: int) -> None:
        with self._lock:
            self._runs += 1
            if self._runs == 1:
                self._wanted = threads
                for library in self._blas:
                    self._blas_before.append(library.get_num_threads())
                    library.set_num_threads(1)
                if threads:
                    self.limit_torch()

    def release(self) -> None:
        with self._lock:
            self._runs = max(self._runs - 1, 0)
            if not self._runs:
                self._restore()

    def with_blas_threads(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """For a plan that does without PyTorch."""

        def call(*arguments: Any) -> Any:
            self._set_blas(lambda before: min(self._wanted or before, before))
            try:
                return function(*arguments)
            finally:
                self._set_blas(lambda before: 1)

        return call

    def _set_blas(self, count: Callable[[int], int]) -> None:
        with self._lock:
            for library, before in zip(self._blas, self._blas_before):
                library.set_num_threads(count(before))

    def limit_torch(self) -> None:
        torch = self.torch
        if torch and self._runs and self._wanted and not self._torch_before and not self._is_forked:
            self._torch_before = torch.get_num_threads()
            torch.set_num_threads(self._wanted)

    def after_fork(self) -> None:
        self._lock, self._runs, self._is_forked = threading.Lock(), 0, True
        self._restore()
        if "torch" in sys.modules:
            sys.modules["torch"].set_num_threads(1)  # OpenMP would wait for ever for threads that the child lacks.

    def _restore(self) -> None:
        while self._blas_before:
            self._blas[len(self._blas_before) - 1].set_num_threads(self._blas_before.pop())
        if self._torch_before:
            self.torch.set_num_threads(self._torch_before)
            self._torch_before = 0


pools = _Pools()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pools.after_fork)


@functools.cache
def torch_namespace() -> Namespace:
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", _OPENMP_SPINS)
    namespace = importlib.import_module("stillflow.backends.torch_namespace")
    pools.torch = namespace.torch
    pools.limit_torch()
    return namespace
