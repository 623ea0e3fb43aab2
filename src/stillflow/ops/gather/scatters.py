"""Ops that give a new tensor with slices placed at some coordinates."""

from typing import Any, ClassVar

from stillflow.graph.dtypes import INDEX, NUMERIC, string
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gather import combining
from stillflow.ops.gather.gathers import slices_shape
from stillflow.ops.gather.indexing import blank, flat_rows, merge_leading
from stillflow.ops.gradient_helpers import zeros_like


def check_slices(target: Shape, indices: Shape, updates: Shape, name: str = "input") -> Shape:
    """Returns the shape of the target, if the updates fit it."""
    if target.size == 0 and updates.size:
        raise ValueError(f"Indices and updates specified for empty output shape {target}")
    if indices.rank in (None, 1):  # A vector may also be a list of rows; the kernel decides.
        return target
    wanted, outer = slices_shape(target, indices), indices[:-1]
    if not outer.is_compatible_with(updates[: outer.rank]):
        raise ValueError(f"The outer {outer.rank} dimensions of indices.shape={indices} do not begin updates {updates}")
    if not wanted.is_compatible_with(updates):
        inner = wanted[outer.rank :]
        raise ValueError(f"The inner {inner.rank} dimensions of {name}.shape={target} do not end updates {updates}")
    return target


def scatter_slices(xp: Namespace, combine: combining.Combine, target: Array, indices: Array, updates: Array) -> None:
    """Changes a contiguous target in place, once all is found in order."""
    if target.ndim == 0:
        raise invalid("Output must be at least 1-D")
    if 0 in target.shape and 0 not in updates.shape:
        raise invalid(f"Indices and updates specified for empty output shape {Shape(target.shape)}")
    if indices.ndim == 1 and updates.shape != target.shape[len(indices) :]:
        indices = indices[:, None]
    rows = flat_rows(xp, indices, target.shape)
    table = merge_leading(target, indices.shape[-1])
    if updates.shape != (*rows.shape, *table.shape[1:]):
        raise invalid(
            "Must have updates.shape = indices.shape[:-1] + shape[indices.shape[-1]:], got updates.shape "
            f"{Shape(updates.shape)}, indices.shape {Shape(indices.shape)}, shape {Shape(target.shape)}"
        )
    combine(xp, table, rows.reshape(-1), merge_leading(updates, rows.ndim))


@op("indices: Tindices, updates: T, shape: Tindices", "output: T", Tindices=INDEX, static="shape", fresh=True)
class ScatterNd(Op):
    def shape_rule(self, indices: Spec, updates: Spec, shape: Spec) -> Shape:
        return check_slices(shape.as_shape(), indices.shape, updates.shape, "output")

    def kernel(self, xp: Namespace, indices: Array, updates: Array, shape: list[int]) -> Array:
        output = blank(shape, self.T.numpy) if self.T is string else xp.zeros(shape, self.T.numpy)
        scatter_slices(xp, combining.add, output, indices, updates)
        return output

    def grad(self, node: Operation, dy: Tensor) -> tuple[None, Tensor]:
        return None, raw.GatherNd(dy, node.inputs[0])


class _TensorScatter(Op):
    combine: ClassVar[combining.Combine]

    def shape_rule(self, tensor: Spec, indices: Spec, updates: Spec) -> Shape:
        return check_slices(tensor.shape, indices.shape, updates.shape)

    def kernel(self, xp: Namespace, tensor: Array, indices: Array, updates: Array) -> Array:
        output = xp.copy(tensor)
        scatter_slices(xp, type(self).combine, output, indices, updates)
        return output


_ARGUMENTS = "tensor: T, indices: Tindices, updates: T", "output: T"
_OPTIONS: dict[str, Any] = {"Tindices": INDEX, "fresh": True}


@op(*_ARGUMENTS, on="numpy", **_OPTIONS)
class TensorScatterUpdate(_TensorScatter):
    combine = combining.replace

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, None, Tensor]:
        _, indices, updates = node.inputs
        return raw.TensorScatterUpdate(dy, indices, zeros_like(updates)), None, raw.GatherNd(dy, indices)


@op(*_ARGUMENTS, T=NUMERIC, **_OPTIONS)
class TensorScatterAdd(_TensorScatter):
    combine = combining.add

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, None, Tensor]:
        return dy, None, raw.GatherNd(dy, node.inputs[1])


@op(*_ARGUMENTS, T=NUMERIC, **_OPTIONS)
class TensorScatterSub(_TensorScatter):
    combine = combining.subtract

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, None, Tensor]:
        return dy, None, -raw.GatherNd(dy, node.inputs[1])


@op("input: T, indices: Tindices, updates: T", "output: T", **_OPTIONS)
class ScatterNdNonAliasingAdd(TensorScatterAdd):
    pass
