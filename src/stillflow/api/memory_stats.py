"""`contrib.memory_stats`."""

from stillflow.ops import Tensor, raw


def BytesInUse() -> Tensor:
    return raw.BytesInUse()


def MaxBytesInUse() -> Tensor:
    return raw.MaxBytesInUse()


def BytesLimit() -> Tensor:
    return raw.BytesLimit()
