"""Running a program's tests, and what they ask about the machine."""

import atexit
import functools
import shutil
import tempfile
from collections.abc import Sequence
from unittest import mock as mock

from absl.testing import absltest


def main(argv: Sequence[str] | None = None) -> None:
    absltest.main(argv=argv)


@functools.cache
def get_temp_dir() -> str:
    """One folder for this process, which is removed when it ends."""
    folder = tempfile.mkdtemp(prefix="stillflow-test-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: tuple[int, int] | None = None) -> bool:
    return bool(gpu_device_name())


def gpu_device_name() -> str:
    """Empty, since every op runs on the CPU."""
    return ""


def is_built_with_gpu_support() -> bool:
    return False
