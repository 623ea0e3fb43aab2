"""How a session plans and runs."""

from __future__ import annotations

import dataclasses
import os
from typing import Any, Literal

_NO_OPTIMIZATIONS = -1  # OptimizerOptions.L0


@dataclasses.dataclass(frozen=True)
class Settings:
    optimize: bool = True
    # "auto" chooses by size. The others put every kernel that can run there on one library, for comparing them.
    backend: Literal["auto", "numpy", "torch"] = "auto"
    # "auto" compiles plans that keep running. "always" compiles each before its first run, for testing the compiler.
    native: Literal["auto", "off", "always"] = "auto"
    # "auto" puts heavy plans on a GPU if there is one, and "cuda" puts all plans there.
    device: Literal["auto", "cpu", "cuda"] = "cpu"
    on_gpu: bool = False  # set for the plans that were put there
    visible_gpus: str = ""  # a `visible_device_list`
    most_gpus: int | None = None
    cpu_count: int = 1  # of the CPU devices that are listed
    profile: bool = False  # each kernel is timed
    observer: Any = None  # chooses tensors to look at; see debugging/probes.py
    threads: int = 0  # 0 means one for each core
    timeout_ms: int = 0  # 0 means none

    def with_config(self, config: Any) -> Settings:
        """These settings, changed as a `ConfigProto` asks."""
        most_gpus = config.device_count.get("GPU")
        return dataclasses.replace(
            self,
            device="cpu" if most_gpus is not None and most_gpus <= 0 else self.device,
            visible_gpus=config.gpu_options.visible_device_list,
            most_gpus=most_gpus,
            cpu_count=config.device_count.get("CPU", 1),
            optimize=self.optimize and config.graph_options.optimizer_options.opt_level != _NO_OPTIMIZATIONS,
            threads=max(config.intra_op_parallelism_threads, 0),
            timeout_ms=max(config.operation_timeout_in_ms, 0),
        )


NATIVE_VARIABLE = "STILLFLOW_NATIVE"
DEVICE_VARIABLE = "STILLFLOW_DEVICE"


def _chosen(variable: str, *others: str) -> Any:
    choice = os.environ.get(variable) or "auto"
    if choice not in ("auto", *others):
        raise ValueError(f"{variable} must be auto, {' or '.join(others)}, but it is {choice!r}")
    return choice


def _from_environment() -> Settings:
    return Settings(native=_chosen(NATIVE_VARIABLE, "off", "always"), device=_chosen(DEVICE_VARIABLE, "cpu", "cuda"))


for_new_sessions = _from_environment()
