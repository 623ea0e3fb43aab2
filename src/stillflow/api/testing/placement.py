"""Where a test's ops run, and what a test may ask about the build."""

from contextlib import AbstractContextManager
from typing import Any

from stillflow.api.devices import is_gpu_available
from stillflow.graph.scopes import get_default_graph


def device(use_gpu: bool) -> AbstractContextManager[Any]:
    return force_gpu() if use_gpu and is_gpu_available() else force_cpu()


def use_gpu() -> AbstractContextManager[Any]:
    return device(use_gpu=True)


def force_gpu() -> AbstractContextManager[Any]:
    return get_default_graph().device("/device:GPU:0")


def force_cpu() -> AbstractContextManager[Any]:
    return get_default_graph().device("/device:CPU:0")


def is_absent() -> bool:
    """The answer about XLA and MKL."""
    return False


def is_present() -> bool:
    return True
