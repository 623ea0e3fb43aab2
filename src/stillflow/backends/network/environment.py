"""What launchers and users tell a process of a job, through environment variables."""

from __future__ import annotations

import math
import os
from typing import NamedTuple

from stillflow.graph.errors import NotInStillflowError

TIMEOUT_VARIABLE = "STILLFLOW_CLUSTER_TIMEOUT"
RENDEZVOUS_VARIABLE = "STILLFLOW_RENDEZVOUS"  # the file at which the workers of `--workers` meet

_DEFAULT_TIMEOUT = "1800"  # One worker may evaluate or save for minutes while the others wait.
_LONGEST_TIMEOUT = 1e8


def timeout_seconds() -> float:
    """How long a process waits for another before it gives up."""
    text = os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_TIMEOUT
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not seconds > 0:
        raise ValueError(f"{TIMEOUT_VARIABLE} must be a positive number of seconds, but it is {text!r}")
    return min(max(seconds, 0.1), _LONGEST_TIMEOUT)


def timeout_text() -> str:
    return f"{timeout_seconds():g} s ({TIMEOUT_VARIABLE})"


class Place(NamedTuple):
    """A worker's number among all, and among those of its machine. In capitals, these are `torchrun`'s variables."""

    rank: int = 0
    world_size: int = 1
    local_rank: int = 0
    local_world_size: int = 1

    def variables(self) -> dict[str, str]:
        return {name.upper(): str(number) for name, number in self._asdict().items()}

    @classmethod
    def from_environment(cls) -> Place:
        if "WORLD_SIZE" not in os.environ:
            if any(os.environ.get(name, "1") != "1" for name in ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE")):
                raise NotInStillflowError("starting workers with mpirun; use torchrun or `stillflow run --workers`")
            return cls()
        given = {name: os.environ.get(name, default) for name, default in cls().variables().items()}
        if all(text.isdecimal() for text in given.values()):
            place = cls(*map(int, given.values()))
            if place.rank < place.world_size and ("RANK" in os.environ or place.world_size == 1):
                return place
        found = {name: os.environ.get(name) for name in given}
        raise ValueError(f"The launcher's variables do not give this worker a rank below the world size: {found}")
