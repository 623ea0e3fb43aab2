"""Finds the GPUs. NVIDIA's driver is asked first, so that a machine with none never imports PyTorch for this."""

from __future__ import annotations

import ctypes
import functools
import os
from typing import TYPE_CHECKING, Any, NamedTuple

from stillflow.backends.cores import torch_namespace

if TYPE_CHECKING:
    from stillflow.backends.gpu_namespace import Gpu

TF32_VARIABLE = "STILLFLOW_TF32"

_NO_DEVICE = 100  # the driver's answer when there is no GPU, or CUDA_VISIBLE_DEVICES hides them all


class Found(NamedTuple):
    gpus: list[Gpu]
    problem: str | None = None  # why the GPUs of this machine cannot be used


@functools.cache
def _driver() -> Any:
    try:
        return ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return None


def may_exist() -> bool:
    """Starts nothing, so the program can still fork or set CUDA_VISIBLE_DEVICES."""
    return _driver() is not None


@functools.cache
def find() -> Found:
    status = _driver().cuInit(0) if may_exist() else _NO_DEVICE
    if status:
        return Found([], None if status == _NO_DEVICE else f"NVIDIA's driver failed to start, with error {status}")
    torch = torch_namespace().torch
    if torch.version.cuda is None:
        return Found([], f"PyTorch {torch.__version__} was built without CUDA")
    from stillflow.backends.gpu_namespace import Gpu

    try:
        torch.cuda.init()
        torch.ones(1, device="cuda").exp().item()  # A card may be too old or too new for this build's kernels.
    except RuntimeError as error:
        return Found([], f"PyTorch {torch.__version__} cannot run on it ({str(error).splitlines()[0]})")
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = os.environ.get(TF32_VARIABLE) == "1"
    torch.backends.cudnn.deterministic = True
    return Found([Gpu(f"cuda:{index}") for index in range(torch.cuda.device_count())])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=find.cache_clear)  # CUDA does not survive a fork.
