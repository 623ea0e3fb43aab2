"""Choosing the centres from which clustering starts. It may take several batches to find enough."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import shape
from stillflow.api.assertions.values import assert_greater_equal
from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.loops import while_loop
from stillflow.api.factorization.kernels import nearest_neighbors
from stillflow.api.gather.gathers import gather
from stillflow.api.monitored.hooks.protocol import SessionRunHook
from stillflow.api.nn.normalization import l2_normalize
from stillflow.api.platform import logs
from stillflow.api.random.sampling import random_uniform
from stillflow.graph.dtypes import int64
from stillflow.graph.scopes import control_dependencies
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


def random_points(shards: Sequence[Any], count: Any, seed: int) -> Tensor:
    """Drawn with replacement, so two may be the same."""
    points = concat(list(shards), 0)
    available = shape(points, out_type=int64)[0]
    with control_dependencies([assert_greater_equal(available, cast(count, int64), message="Too few points:")]):
        return gather(points, random_uniform([count], 0, available, int64, seed))


def random_or_all_points(shards: Sequence[Tensor], count: Tensor, seed: int) -> Tensor:
    points = concat(list(shards), 0)
    return cond(shape(points)[0] <= count, lambda: points, lambda: random_points([points], count, seed))


def extended_by_chains(centers: Tensor, points: Tensor, wanted: Tensor, length: int, seed: int, unit: bool) -> Tensor:
    """k-MC2: each stretch of `length` points gives one more centre. `unit` scales the centres to length 1."""

    def add_center(index: Tensor, centers: Tensor) -> tuple[Tensor, Tensor]:
        chain = points[index * length : (index + 1) * length]

        def chain_end() -> Tensor:
            distances = nearest_neighbors(chain, centers, 1).nearest_center_distances
            return gather(chain, raw.KMC2ChainInitialization(distances[:, 0], seed))[None]

        center = cond(shape(centers)[0] > 0, chain_end, lambda: chain[:1])
        return index + 1, concat([centers, l2_normalize(center, 1) if unit else center], 0)

    chains = raw.Maximum(raw.Minimum(wanted, shape(points)[0] // length), 1)
    invariants = [TensorShape([]), TensorShape(None)]
    return while_loop(lambda index, _: index < chains, add_center, [0, centers], invariants)[1]


class InitializeClustersHook(SessionRunHook):
    """The chief runs `init_op` until the clusters are ready, and other workers wait for that."""

    def __init__(self, init_op: Any, is_initialized_var: Any, is_chief: bool) -> None:
        self._init_op, self._is_initialized, self._is_chief = init_op, is_initialized_var, is_chief

    def after_create_session(self, session: Any, coord: Any) -> None:
        while not session.run(self._is_initialized):
            if self._is_chief:
                session.run(self._init_op)
            elif coord.wait_for_stop(1):
                return
            else:
                logs.info("Waiting for the chief to choose the first clusters.")
