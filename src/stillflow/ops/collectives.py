"""Horovod's ops, and this process's membership of its job."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from stillflow.backends.network.environment import Place
from stillflow.graph import dtypes
from stillflow.graph.errors import FailedPreconditionError
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw

if TYPE_CHECKING:
    from stillflow.backends.network.world import World

_NOT_INITIALIZED = "Horovod has not been initialized; use hvd.init()."
_SUMMABLE = (dtypes.int32, dtypes.int64, dtypes.float16, dtypes.float32, dtypes.float64)
_MOVABLE = (*dtypes.NUMERIC, dtypes.bool)
_COLLECTIVE: dict[str, Any] = {"stateful": True, "on": "numpy"}


class _Membership:
    def __init__(self) -> None:
        self.is_active = False
        self._place = Place()
        self._world: World | None = None

    def join(self) -> None:
        self._place = Place.from_environment()
        if self._world is None and self._place.world_size > 1:
            from stillflow.backends.network.world import World

            self._world = World(self._place)
        self.is_active = True

    @property
    def place(self) -> Place:
        if not self.is_active:
            raise ValueError(_NOT_INITIALIZED)
        return self._place

    @property
    def world(self) -> World | None:
        """None for a worker that is alone."""
        if not self.is_active:
            raise FailedPreconditionError.of(_NOT_INITIALIZED)
        return self._world


membership = _Membership()


@op("tensor: T", "sum: T", T=_SUMMABLE, **_COLLECTIVE)
class HorovodAllreduce(Op):
    def shape_rule(self, tensor: Spec) -> Shape:
        return tensor.shape

    def kernel(self, xp: Namespace, tensor: Array) -> Array:
        world = membership.world
        return world.allreduce(self.node_name, [tensor])[0] if world else tensor

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.HorovodAllreduce(dy)


@op("tensors: N*T", "sums: N*T", T=_SUMMABLE, **_COLLECTIVE)
class HorovodFusedAllreduce(Op):
    """Horovod fuses whatever tensors happen to be ready. With the list in the graph, there is nothing to negotiate."""

    def shape_rule(self, tensors: list[Spec]) -> list[Shape]:
        return [tensor.shape for tensor in tensors]

    def kernel(self, xp: Namespace, tensors: list[Array]) -> list[Array]:
        world = membership.world
        return world.allreduce(self.node_name, tensors) if world else tensors

    def grad(self, node: Operation, *dys: Tensor | None) -> list[Tensor]:
        return raw.HorovodFusedAllreduce([raw.ZerosLike(x) if dy is None else dy for x, dy in zip(node.inputs, dys)])


@op("tensor: T", "output: T", T=_MOVABLE, **_COLLECTIVE)
class HorovodAllgather(Op):
    def shape_rule(self, tensor: Spec) -> Shape:
        return Shape([None]) + tensor.shape.with_rank_at_least(1)[1:]

    def kernel(self, xp: Namespace, tensor: Array) -> Array:
        if not tensor.ndim:
            raise invalid("allgather joins along the first axis, which a scalar lacks")
        world = membership.world
        return world.allgather(self.node_name, tensor) if world else tensor

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        rank, size = membership.place[:2]
        lengths = raw.HorovodAllgather(raw.Shape(node.inputs[0])[:1])
        return raw.SplitV(raw.HorovodAllreduce(dy), lengths, 0, num_split=size)[rank]


@op("tensor: T", "output: T", T=_MOVABLE, **_COLLECTIVE)
class HorovodBroadcast(Op):
    root_rank: int

    def shape_rule(self, tensor: Spec) -> Shape:
        return tensor.shape

    def kernel(self, xp: Namespace, tensor: Array) -> Array:
        world, size = membership.world, membership.place.world_size
        if not 0 <= self.root_rank < size:
            raise invalid(f"The root rank is {self.root_rank}, but the number of workers is {size}")
        return world.broadcast(self.node_name, tensor, self.root_rank) if world else tensor

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        total = raw.HorovodAllreduce(dy)
        # Every worker's graph must depend on the sum, or the root would wait for it alone.
        return total if membership.place.rank == self.root_rank else raw.ZerosLike(total)
