"""`allreduce`, `allgather` and `broadcast`, and the compression of what is summed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from stillflow.api.control_flow.ordering import group
from stillflow.api.horovod.membership import size
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.initialization import global_variables
from stillflow.graph import dtypes
from stillflow.graph.composites import IndexedSlices, convert_to_tensor_or_indexed_slices
from stillflow.graph.conversion import convert
from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import DType, Operation, Tensor, raw

Average, Sum, Adasum = range(3)


class NoneCompressor:
    @staticmethod
    def compress(tensor: Tensor) -> tuple[Tensor, None]:
        return tensor, None

    @staticmethod
    def decompress(tensor: Tensor, ctx: None) -> Tensor:
        return tensor


class FP16Compressor:
    @staticmethod
    def compress(tensor: Tensor) -> tuple[Tensor, DType]:
        dtype = tensor.dtype.base_dtype
        return raw.Cast(tensor, DstT=dtypes.float16) if dtype.is_floating else tensor, dtype

    @staticmethod
    def decompress(tensor: Tensor, ctx: DType) -> Tensor:
        return raw.Cast(tensor, DstT=ctx) if ctx.is_floating else tensor


class Compression:
    none = NoneCompressor
    fp16 = FP16Compressor


def _name_for(op_type: str, tensor: Tensor) -> str:
    """Workers compare these names, so each says which tensor it is for."""
    return f"{op_type}_{re.sub('[^a-zA-Z0-9_]', '_', tensor.name)}"


def averages(op: int | None, average: bool | None = None) -> bool:
    if op is not None and average is not None:
        raise ValueError("The op parameter supersedes average. Please provide only one of them.")
    if op == Adasum:
        raise NotInStillflowError("Horovod's Adasum")
    if op not in (None, Average, Sum):
        raise ValueError(f"op must be hvd.Average or hvd.Sum, but it is {op!r}")
    return op != Sum and (average is None or bool(average))


def allreduce(
    tensor: Any,
    average: bool | None = None,
    device_dense: str = "",
    device_sparse: str = "",
    compression: Any = Compression.none,
    op: int | None = None,
) -> Any:
    """The mean or sum over the workers. The devices do not matter, since all is sent from the host."""
    return allreduce_all([tensor], averages(op, average), compression)[0]


def allreduce_all(tensors: Sequence[Any], average: bool, compression: Any) -> list[Any]:
    """Dense tensors of one dtype travel together, and None stays None."""

    def scaled(total: Tensor) -> Tensor:
        if not average:
            return total
        return total // size() if total.dtype.is_integer else total / size()

    results = list(tensors)
    by_dtype: dict[DType, list[tuple[int, Tensor, Any]]] = defaultdict(list)
    for at, given in enumerate(tensors):
        tensor = None if given is None else convert_to_tensor_or_indexed_slices(given)
        if isinstance(tensor, IndexedSlices):
            results[at] = IndexedSlices(scaled(allgather(tensor.values)), allgather(tensor.indices), tensor.dense_shape)
        elif tensor is not None:
            compressed, context = compression.compress(tensor)
            by_dtype[compressed.dtype.base_dtype].append((at, compressed, context))
    for members in by_dtype.values():
        places, parts, contexts = zip(*members)
        if len(parts) == 1:
            sums = [raw.HorovodAllreduce(parts[0], name=_name_for("HorovodAllreduce", parts[0]))]
        else:
            sums = raw.HorovodFusedAllreduce(parts, name=_name_for("HorovodFusedAllreduce", parts[0]))
        for at, total, context in zip(places, sums, contexts):
            results[at] = scaled(compression.decompress(total, context))
    return results


def allgather(tensor: Any, name: str | None = None) -> Tensor:
    """The workers' tensors, joined in the order of their ranks along the first axis, whose length may differ."""
    tensor = convert(tensor)
    return raw.HorovodAllgather(tensor, name=name or _name_for("HorovodAllgather", tensor))


def broadcast(tensor: Any, root_rank: int, name: str | None = None) -> Tensor:
    default_name = _name_for("HorovodBroadcast", tensor if hasattr(tensor, "graph") else convert(tensor))
    return raw.HorovodBroadcast(tensor, root_rank=root_rank, name=name or default_name)


def broadcast_variables(variables: Iterable[Any], root_rank: int) -> Operation:
    return group(*[assign(variable, broadcast(variable, root_rank)) for variable in variables])


def broadcast_global_variables(root_rank: int) -> Operation:
    return broadcast_variables(global_variables(), root_rank)
