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
    profile: bool = False  # compiled code counts the time of each kernel
    threads: int = 0  # 0 means one for each core
    timeout_ms: int = 0  # 0 means none

    def with_config(self, config: Any) -> Settings:
        """These settings, changed as a `ConfigProto` asks."""
        return dataclasses.replace(
            self,
            optimize=self.optimize and config.graph_options.optimizer_options.opt_level != _NO_OPTIMIZATIONS,
            threads=max(config.intra_op_parallelism_threads, 0),
            timeout_ms=max(config.operation_timeout_in_ms, 0),
        )


NATIVE_VARIABLE = "STILLFLOW_NATIVE"


def _from_environment() -> Settings:
    native: Any = os.environ.get(NATIVE_VARIABLE) or "auto"
    if native not in ("auto", "off", "always"):
        raise ValueError(f"{NATIVE_VARIABLE} must be auto, off or always, but it is {native!r}")
    return Settings(native=native)


for_new_sessions = _from_environment()
