"""The optimizer that averages gradients over the workers, and the hook that gives them one start."""

from __future__ import annotations

from typing import Any

from stillflow.api.horovod.collectives import Average, Compression, allreduce_all, averages, broadcast_global_variables
from stillflow.api.horovod.membership import size
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.train.optimizer import Optimizer
from stillflow.api.train.wrapping import WrappingOptimizer
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import get_default_graph, name_scope
from stillflow.ops import Operation


class DistributedOptimizer(WrappingOptimizer):
    """The averaging is in `compute_gradients`, as it is in Horovod."""

    def __init__(
        self,
        optimizer: Any,
        name: str | None = None,
        use_locking: bool = False,
        device_dense: str = "",
        device_sparse: str = "",
        compression: Any = Compression.none,
        sparse_as_dense: bool = False,
        backward_passes_per_step: int = 1,
        op: int = Average,
    ) -> None:
        if not isinstance(optimizer, Optimizer):
            raise NotInStillflowError(f"hvd.DistributedOptimizer around {optimizer!r}, which is no tf.train.Optimizer")
        if backward_passes_per_step != 1:
            raise NotInStillflowError("hvd.DistributedOptimizer's backward_passes_per_step")
        super().__init__(optimizer, name or f"Distributed{type(optimizer).__name__}")
        self._optimizer = optimizer  # Programs read the learning rate through this name.
        self._compression, self._sparse_as_dense, self._averages = compression, sparse_as_dense, averages(op)

    def compute_gradients(self, *args: Any, **kwargs: Any) -> list[tuple[Any, Any]]:
        pairs = super().compute_gradients(*args, **kwargs)
        if size() == 1:
            return pairs
        gradients, variables = zip(*pairs)
        with name_scope(f"{self._name}_Allreduce"):
            sent = [convert(g) if self._sparse_as_dense and isinstance(g, IndexedSlices) else g for g in gradients]
            return list(zip(allreduce_all(sent, self._averages, self._compression), variables))


class BroadcastGlobalVariablesHook(SessionRunHook):
    def __init__(self, root_rank: int, device: str = "") -> None:
        self.root_rank, self.device = root_rank, device
        self.bcast_op: Operation | None = None

    def begin(self) -> None:
        graph = get_default_graph()
        if self.bcast_op is None or self.bcast_op.graph is not graph:
            with graph.device(self.device):
                self.bcast_op = broadcast_global_variables(self.root_rank)

    def after_create_session(self, session: Any, coord: Any) -> None:
        session.run(self.bcast_op)
