"""Looking up rows of a table, which may be split into shards."""

from typing import Any

from stillflow.api.gather.gathers import gather
from stillflow.api.gather.segments import for_each_row
from stillflow.api.math.clipping import clip_by_norm
from stillflow.api.sparse.joining import sparse_fill_empty_rows
from stillflow.api.sparse.layout import sparse_reshape, sparse_retain
from stillflow.api.variables.partitioned import PartitionedVariable
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.operand import Operand
from stillflow.graph.scopes import name_scope
from stillflow.ops import Shape, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

_COMBINERS = {"sum": "SparseSegmentSum", "mean": "SparseSegmentMean", "sqrtn": "SparseSegmentSqrtN"}


def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    """A list of `params` holds shards: "mod" deals the ids to them in turn, and "div" in runs."""
    shards = _shards(params)
    with name_scope(name, "embedding_lookup", [*shards, ids]) as scope:
        shards = [
            shard if isinstance(shard, Operand) else convert_to_tensor(shard, name=f"params_{index}")
            for index, shard in enumerate(shards)
        ]
        ids = convert_to_tensor(ids, name="ids")
        rows = gather(shards[0], ids, name=scope) if len(shards) == 1 else _look_up(shards, ids, partition_strategy)
        if max_norm is not None:
            rows = clip_by_norm(rows, max_norm, raw.Range(raw.Rank(ids), raw.Rank(rows), 1))
        return raw.Identity(rows)


def _shards(params: Any) -> list[Any]:
    if params is None or (isinstance(params, list | tuple) and not params):
        raise ValueError("Need at least one param")
    return list(params) if isinstance(params, list | PartitionedVariable) else [params]


def _look_up(shards: list[Any], ids: Tensor, strategy: str) -> Tensor:
    flat = raw.Reshape(ids, [-1])
    owners, local_ids = _locate(shards, flat, strategy)
    owners = raw.Cast(owners, DstT=dtypes.int32)
    wanted = raw.DynamicPartition(local_ids, owners, num_partitions=len(shards))
    places = raw.DynamicPartition(raw.Range(0, raw.Size(flat), 1), owners, num_partitions=len(shards))
    found = raw.ParallelDynamicStitch(places, [gather(shard, rows) for shard, rows in zip(shards, wanted)])
    return raw.Reshape(found, raw.ConcatV2([shape_of(ids), shape_of(found)[1:]], 0))


def _locate(shards: list[Any], ids: Tensor, strategy: str) -> tuple[Tensor, Tensor]:
    """The shard of each id, and its row there."""
    if strategy == "mod":
        return raw.FloorMod(ids, len(shards)), raw.FloorDiv(ids, len(shards))
    if strategy != "div":
        raise ValueError(f"Unrecognized partition strategy: {strategy}")
    total = raw.AddN([shape_of(_shape_source(shard), ids.dtype.base_dtype)[0] for shard in shards])
    # The rows are shared out evenly, and the first shards take one each of those left over.
    numbers = raw.Cast(list(range(len(shards))), DstT=total.dtype)
    starts = numbers * raw.FloorDiv(total, len(shards)) + raw.Minimum(numbers, raw.FloorMod(total, len(shards)))
    owners = raw.UpperBound(starts[None, 1:], ids[None])[0]
    return owners, ids - raw.GatherV2(starts, owners, 0)


def _shape_source(shard: Any) -> Tensor:
    return shard.handle if hasattr(shard, "handle") else convert_to_tensor(shard)


def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
) -> Tensor:
    """Combines the embeddings of the ids in each row of `sp_ids`, by their mean unless told otherwise."""
    combiner = "mean" if combiner is None else combiner
    if combiner not in _COMBINERS:
        raise ValueError("combiner must be one of 'mean', 'sqrtn' or 'sum'")
    if not isinstance(sp_ids, SparseTensor):
        raise TypeError("sp_ids must be SparseTensor")
    if not isinstance(sp_weights, SparseTensor | None):
        raise TypeError("sp_weights must be either None or SparseTensor")
    with name_scope(name, "embedding_lookup_sparse", [*_shards(params), sp_ids]) as scope:
        segments = raw.Cast(sp_ids.indices[:, 0], DstT=dtypes.int32)
        distinct, positions = raw.Unique(sp_ids.values)
        rows = embedding_lookup(params, distinct, partition_strategy, max_norm=max_norm)
        if rows.dtype in (dtypes.float16, dtypes.bfloat16):
            rows = raw.Cast(rows, DstT=dtypes.float32)  # Sums would lose too much.
        if rows.dtype in (dtypes.float16, dtypes.bfloat16):  # The sum is float32, and so is the result.
            rows = raw.Cast(rows, DstT=dtypes.float32)
        if sp_weights is None:
            return getattr(raw, _COMBINERS[combiner])(rows, positions, segments, name=scope)
        sp_ids.values.shape.assert_is_compatible_with(sp_weights.values.shape)
        weights = for_each_row(raw.Cast(sp_weights.values, DstT=rows.dtype), rows)
        weighted = raw.GatherV2(rows, positions, 0) * weights
        if combiner == "sum":
            return raw.SegmentSum(weighted, segments, name=scope)
        if combiner == "mean":
            totals = raw.SegmentSum(weights, segments)
        else:
            totals = raw.Sqrt(raw.SegmentSum(raw.Square(weights), segments))
        return raw.RealDiv(raw.SegmentSum(weighted, segments), totals, name=scope)


def safe_embedding_lookup_sparse(
    embedding_weights: Any,
    sparse_ids: Any,
    sparse_weights: Any = None,
    combiner: str | None = "mean",
    default_id: int | None = None,
    name: str | None = None,
    partition_strategy: str = "div",
    max_norm: Any = None,
) -> Tensor:
    """Drops negative ids and, unless summing, weights up to zero. An empty row gives zeros, or `default_id`'s row."""
    if embedding_weights is None or (isinstance(embedding_weights, list) and not embedding_weights):
        raise ValueError(f"Missing embedding_weights {embedding_weights}.")
    with name_scope(name, "embedding_lookup", [sparse_ids, sparse_weights]) as scope:
        leading = sparse_ids.dense_shape[:-1]
        rank = sparse_ids.dense_shape.static_shape.size
        ids = (
            sparse_ids if rank == 2 else sparse_reshape(sparse_ids, [raw.Prod(leading, 0), sparse_ids.dense_shape[-1]])
        )
        is_usable, weights = ids.values >= 0, None
        if sparse_weights is not None:
            is_usable = is_usable if combiner == "sum" else is_usable & (sparse_weights.values > 0)
            weights = sparse_retain(SparseTensor(ids.indices, sparse_weights.values, ids.dense_shape), is_usable)
            weights = sparse_fill_empty_rows(weights, 1)[0]
        ids, is_empty = sparse_fill_empty_rows(sparse_retain(ids, is_usable), default_id or 0)
        rows = embedding_lookup_sparse(embedding_weights, ids, weights, partition_strategy, None, combiner, max_norm)
        if default_id is None:
            rows = raw.Select(is_empty, raw.ZerosLike(rows), rows)
        result = raw.Reshape(rows, raw.ConcatV2([leading, shape_of(rows, dtypes.int64)[1:]], 0), name=scope)
        result.set_shape(Shape.unknown(rank)[:-1] + rows.static_shape[1:])
        return result
