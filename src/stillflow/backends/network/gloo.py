"""Stores and Gloo groups that listen on one address only. PyTorch's own defaults listen on all."""

from __future__ import annotations

import functools
import socket
from datetime import timedelta
from typing import Any

import numpy as np

from stillflow.backends.cores import torch_namespace
from stillflow.backends.network.environment import timeout_seconds

torch = torch_namespace().torch
distributed = torch.distributed


def timeout() -> timedelta:
    return timedelta(seconds=timeout_seconds())


def serve_store(listener: socket.socket) -> Any:
    """The store takes the socket over."""
    host, port = listener.getsockname()[:2]
    options = {"wait_for_workers": False, "timeout": timeout(), "master_listen_fd": listener.detach()}
    return distributed.TCPStore(host, port, is_master=True, **options)


def reach_store(host: str, port: int) -> Any:
    return distributed.TCPStore(host, port, timeout=timeout())


@functools.cache
def device(**hostname_or_interface: str) -> Any:
    return distributed.ProcessGroupGloo.create_device(**hostname_or_interface)


def join_group(store: Any, prefix: str, rank: int, size: int, own_device: Any) -> Any:
    options = distributed.ProcessGroupGloo._Options()
    options._devices, options._threads, options._timeout = [own_device], 1, timeout()
    return distributed.ProcessGroupGloo(distributed.PrefixStore(prefix, store), rank, size, options)


def bytes_of(array: np.ndarray) -> Any:
    """A tensor of bytes, on the array's own memory if that is contiguous and writable."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"]).reshape(-1).view(np.uint8))
