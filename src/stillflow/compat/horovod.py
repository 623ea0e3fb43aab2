"""The contents of `horovod.tensorflow`, which `horovod_finder` serves under that name."""

# ruff: noqa: F401

from stillflow.api.horovod.collectives import (
    Adasum,
    Average,
    Compression,
    Sum,
    allgather,
    allreduce,
    broadcast,
    broadcast_global_variables,
    broadcast_variables,
)
from stillflow.api.horovod.membership import (
    has_gloo,
    has_other_engine,
    init,
    is_initialized,
    local_rank,
    local_size,
    rank,
    shutdown,
    size,
)
from stillflow.api.horovod.training import BroadcastGlobalVariablesHook, DistributedOptimizer

gloo_built = gloo_enabled = has_gloo
mpi_built = mpi_enabled = mpi_threads_supported = nccl_built = has_other_engine
