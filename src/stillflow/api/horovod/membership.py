"""Joining the job, and asking for one's place in it."""

from __future__ import annotations

from typing import Any

from stillflow.graph.errors import NotInStillflowError
from stillflow.ops.collectives import membership


def init(comm: Any = None) -> None:
    """Waits for the other workers, if a launcher started any."""
    if comm is not None and comm != []:
        raise NotInStillflowError("hvd.init on a subset of the workers or on an MPI communicator")
    membership.join()


def shutdown() -> None:
    membership.is_active = False


def is_initialized() -> bool:
    return membership.is_active


def rank() -> int:
    return membership.place.rank


def size() -> int:
    return membership.place.world_size


def local_rank() -> int:
    return membership.place.local_rank


def local_size() -> int:
    return membership.place.local_world_size


def has_gloo() -> bool:
    return True


def has_other_engine() -> bool:
    """Programs ask after MPI and NCCL."""
    return False
