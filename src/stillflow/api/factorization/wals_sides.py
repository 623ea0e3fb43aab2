"""The variables of one side of a factorization, the rows or the columns, in shards with a worker's copies."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, zeros
from stillflow.api.control_flow.ordering import group
from stillflow.api.gather.gathers import dynamic_partition
from stillflow.api.gather.scatters import scatter_update
from stillflow.api.linalg.products import matmul
from stillflow.api.math.arithmetic import add_n
from stillflow.api.random.sampling import random_normal
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.variable import Variable
from stillflow.graph.dtypes import float32, int32
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import name_scope
from stillflow.ops import Operation, Tensor, raw

Sharding = Callable[[Tensor], tuple[Tensor, Tensor]]


def shard_sizes(dims: int, num_shards: int) -> list[int]:
    size, larger = divmod(dims, num_shards)
    return [size + (shard < larger) for shard in range(num_shards)]


def sharding(size: int, num_shards: int) -> Sharding:
    """From ids to their shards and their places within those."""
    starts = [0, *itertools.accumulate(shard_sizes(size, num_shards))]

    def locate(ids: Tensor) -> tuple[Tensor, Tensor]:
        bounds = cast(starts, ids.dtype)
        shards = raw.UpperBound(bounds[None, 1:-1], ids[None], out_type=int32)[0]
        return shards, ids - raw.Gather(bounds, shards)

    return locate


def scatter_to_shards(
    factor: Sequence[Variable], indices: Any, values: Any, sharding_func: Sharding, name: str | None = None
) -> Operation:
    if len(factor) == 1:
        return scatter_update(factor[0], indices, values, name=name).op
    shards, places = sharding_func(indices)
    parts = (dynamic_partition(whole, cast(shards, int32), len(factor)) for whole in (places, values))
    return group([scatter_update(*update) for update in zip(factor, *parts)], name=name)


def _shards(name: str, values: Sequence[Any], shapes: Sequence[list[int]], is_scoped: bool) -> list[Variable]:
    if len(values) != len(shapes):
        raise ValueError(f"{name} has {len(shapes)} shards, but there are initial values for {len(values)}")
    with name_scope(name) if is_scoped else contextlib.nullcontext():
        shards = [Variable(cast(value, float32), name=f"{name}_shard_{i}") for i, value in enumerate(values)]
    for shard, shape in zip(shards, shapes):
        if not shard.shape.is_compatible_with(shape):
            raise ValueError(f"{shard.op.name} must have the shape {shape}, but its initial value has {shard.shape}")
    return shards


def weight_shards(name: str, init: Any, sizes: list[int], is_scoped: bool) -> list[Variable] | None:
    """`init` is one number, a list of numbers for each shard, or the numbers of the only shard."""
    if init is None:
        return None
    if not isinstance(init, Iterable):
        init = [init * ones([size]) for size in sizes]
    elif not isinstance(next(iter(init)), Iterable):
        init = [init]
    return _shards(name, init, [[size] for size in sizes], is_scoped)


def factor_shards(name: str, init: Any, sizes: list[int], width: int, is_scoped: bool) -> list[Variable]:
    """`init` is "random", a list of a matrix for each shard, the matrix of the only shard, or gives one of those."""
    init, shapes = init() if callable(init) else init, [[size, width] for size in sizes]
    if isinstance(init, str):
        if init != "random":
            raise ValueError(f"{name} can start from 'random' or from given values, but not from {init!r}")
        init = [random_normal(shape) for shape in shapes]
    return _shards(name, init if isinstance(init, list) else [init], shapes, is_scoped)


class Cache(NamedTuple):
    """What a worker reads, with the ops that copy it from the shared variables and that free it."""

    values: list[Variable]
    fill: list[Any]
    free: list[Any]

    @classmethod
    def of(cls, variables: list[Variable], name: str, is_used: bool) -> "Cache":
        if not is_used:
            return cls(variables, [], [])
        local = [GraphKeys.LOCAL_VARIABLES]
        copies = [Variable(1.0, False, local, False, name=f"{name}_shard_{i}") for i in range(len(variables))]
        fill = [assign(copy, variable, validate_shape=False) for copy, variable in zip(copies, variables)]
        return cls(copies, fill, [assign(copy, 1.0, validate_shape=False) for copy in copies])


class Side:
    def __init__(
        self,
        name: str,
        size: int,
        width: int,
        factors: list[Variable],
        weights: list[Variable] | None,
        caches_factors: bool,
        caches_gramian: bool,
    ) -> None:
        self.name, self.size, self.factors, self.weights = name, size, factors, weights
        self.gramian = Variable(zeros([width, width]), name=f"{name}_gramian")
        products = [matmul(shard, shard, transpose_a=True) for shard in factors]
        self.refresh_gramian = assign(self.gramian, add_n(products)).op
        with name_scope("transient_vars/"):
            self.cached_factors = Cache.of(factors, f"{name}_factors_cache", caches_factors)
            self.cached_weights = Cache.of(weights or [], f"{name}_wt_cache", caches_factors)
            self.cached_gramian = Cache.of([self.gramian], f"{name}_gramian_cache", caches_gramian)

    def start_sweep(self, other: "Side") -> Operation:
        """A sweep over this side reads only the other."""
        return group(other.cached_factors.fill, other.cached_gramian.fill, self.cached_factors.free)
