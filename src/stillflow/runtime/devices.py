"""The devices that a session has."""

from __future__ import annotations

import functools
import sys
from typing import TYPE_CHECKING, Any

from stillflow.backends import gpus
from stillflow.graph.errors import FailedPreconditionError, invalid
from stillflow.runtime.settings import Settings

if TYPE_CHECKING:
    from stillflow.backends.gpu_namespace import Gpu

SESSION_PREFIX = "/job:localhost/replica:0/task:0"

_CPU_MEMORY_LIMIT = 1 << 28  # what TensorFlow reports for any CPU


def may_have_gpu(settings: Settings) -> bool:
    """Under "auto", the GPUs are looked for only when a plan wants one, since that takes seconds."""
    return bool(gpus_of(settings)) if settings.device == "cuda" else settings.device == "auto" and gpus.may_exist()


def gpus_of(settings: Settings) -> list[Gpu]:
    """In the order of the session's `/gpu:N`."""
    if settings.device == "cpu":
        return []
    found, problem = gpus.find()
    if not found and settings.device == "cuda":
        reason = problem or "no NVIDIA GPU is visible"
        raise FailedPreconditionError.of(f"The device cuda was asked for, but {reason}.")
    if problem:
        _say_once(f"stillflow: running on the CPU. This machine has a GPU, but {problem}.")
    if found and settings.visible_gpus:
        numbers = [part.strip() for part in settings.visible_gpus.split(",")]
        if not all(part.isdecimal() and int(part) < len(found) for part in numbers):
            raise invalid(f"'visible_device_list' is {settings.visible_gpus!r}, but the GPU count is {len(found)}")
        found = [found[int(part)] for part in numbers]
    return found[: settings.most_gpus]


@functools.cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)


def described(settings: Settings, prefix: str = "") -> list[Any]:
    """A `DeviceAttributes` for each device."""
    from stillflow.formats.messages import DeviceAttributes

    devices = [
        DeviceAttributes(name=f"{prefix}/device:CPU:{index}", device_type="CPU", memory_limit=_CPU_MEMORY_LIMIT)
        for index in range(settings.cpu_count)
    ]
    for index, gpu in enumerate(gpus_of(settings)):
        card = gpu.card
        text = f"device: {gpu.device.index}, name: {card.name}, compute capability: {card.major}.{card.minor}"
        name = f"{prefix}/device:GPU:{index}"
        devices.append(
            DeviceAttributes(name=name, device_type="GPU", memory_limit=card.total_memory, physical_device_desc=text)
        )
    return devices
