"""What programs ask about the machine's devices."""

from typing import Any

from stillflow.runtime import devices, settings


def list_local_devices(session_config: Any = None) -> list[Any]:
    chosen = settings.for_new_sessions
    return devices.described(chosen if session_config is None else chosen.with_config(session_config))


def is_gpu_available(cuda_only: bool = False, min_cuda_compute_capability: tuple[int, int] | None = None) -> bool:
    """Every GPU here is CUDA's."""
    least = tuple(min_cuda_compute_capability or ())
    return any((gpu.card.major, gpu.card.minor) >= least for gpu in devices.gpus_of(settings.for_new_sessions))


def gpu_device_name() -> str:
    return "/device:GPU:0" if is_gpu_available() else ""


def is_built_with_cuda() -> bool:
    """Programs take this to mean that they will run on a GPU, and choose a data format by it."""
    return is_gpu_available()


def is_built_with_rocm() -> bool:
    return False
