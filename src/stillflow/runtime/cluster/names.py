"""The names and addresses of tasks."""

from __future__ import annotations

import socket
from typing import Any, NamedTuple

from stillflow.graph.errors import invalid


class TaskName(NamedTuple):
    job: str
    number: int

    def __str__(self) -> str:
        return f"/job:{self.job}/task:{self.number}"

    @property
    def device_prefix(self) -> str:
        return f"/job:{self.job}/replica:0/task:{self.number}"


def host_and_port(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not port.isdecimal() or int(port) >> 16:
        raise invalid(f'Could not parse port from "{address}".')
    return host.strip().strip("[]"), int(port)


def resolve(address: str) -> tuple[socket.AddressFamily, Any]:
    """IPv4 comes first, so that listener and caller pick the same for a name that has both kinds."""
    family, _, _, _, found = min(socket.getaddrinfo(*host_and_port(address), type=socket.SOCK_STREAM))
    return family, found
