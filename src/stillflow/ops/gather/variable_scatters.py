"""Ops that change some slices of a variable in place. They write nothing unless every index is good."""

from typing import Any, ClassVar

from stillflow.graph.dtypes import INDEX, NUMERIC, REAL
from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.gather import combining
from stillflow.ops.gather.indexing import check_indices, merge_leading
from stillflow.ops.gather.scatters import check_slices, scatter_slices
from stillflow.ops.variables import variable_shape


class _ScatterRows(Op):
    combine: ClassVar[combining.Combine]

    def shape_rule(self, variable: Spec, indices: Spec, updates: Spec) -> Shape | None:
        shape = variable_shape(variable).with_rank_at_least(1)
        if updates.shape.rank != 0:
            updates.shape.merge(indices.shape + shape[1:])
        return shape if self.signature.outputs else None

    def kernel(self, xp: Namespace, variable: Array, indices: Array, updates: Array) -> None:
        if variable.ndim == 0:
            raise invalid("params must be at least 1-D")
        expected = (*indices.shape, *variable.shape[1:])
        if updates.ndim == 0:
            updates = xp.broadcast_to(updates, expected)
        elif updates.shape != expected:
            raise invalid(
                "Must have updates.shape = indices.shape + params.shape[1:] or updates.shape = [], got updates.shape "
                f"{Shape(updates.shape)}, indices.shape {Shape(indices.shape)}, params.shape {Shape(variable.shape)}"
            )
        check_indices(xp, indices, variable.shape[0])
        type(self).combine(xp, variable, indices.reshape(-1), merge_leading(updates, indices.ndim))


class _ScatterSlices(Op):
    combine: ClassVar[combining.Combine]
    use_locking: bool = True

    def shape_rule(self, variable: Spec, indices: Spec, updates: Spec) -> Shape | None:
        shape = check_slices(variable_shape(variable), indices.shape, updates.shape)
        return shape if self.signature.outputs else None

    def kernel(self, xp: Namespace, variable: Array, indices: Array, updates: Array) -> None:
        scatter_slices(xp, type(self).combine, variable, indices, updates)


class _ScatterRowsOfRef(_ScatterRows):
    use_locking: bool = False


class _ScatterSlicesOfRef(_ScatterSlices):
    use_locking: bool = False


def _of_ref(**options: Any) -> Any:
    return op("ref: &T, indices: Tindices, updates: T", "output_ref: &T", Tindices=INDEX, updates="ref", **options)


def _of_resource(**options: Any) -> Any:
    return op("resource: resource, indices: Tindices, updates: dtype", Tindices=INDEX, updates="resource", **options)


def _slices_of_resource(**options: Any) -> Any:
    return op("ref: resource, indices: Tindices, updates: T", Tindices=INDEX, updates="ref", **options)


class _ReplaceRows(_ScatterRows):
    combine = combining.replace

    def gpu_kernel(self, xp: Namespace, variable: Array, indices: Array, updates: Array) -> None:
        self.kernel(xp, variable, indices, updates)


@_of_ref(on="numpy")
class ScatterUpdate(_ReplaceRows):
    use_locking: bool = True


@_of_ref(T=NUMERIC, differentiable=False)
class ScatterAdd(_ScatterRowsOfRef):
    combine = combining.add


@_of_ref(T=NUMERIC, differentiable=False)
class ScatterSub(_ScatterRowsOfRef):
    combine = combining.subtract


@_of_ref(T=NUMERIC, on="numpy", differentiable=False)
class ScatterMul(_ScatterRowsOfRef):
    combine = combining.multiply


@_of_ref(T=NUMERIC, on="numpy", differentiable=False)
class ScatterDiv(_ScatterRowsOfRef):
    combine = combining.divide


@_of_ref(T=REAL, on="numpy")
class ScatterMin(_ScatterRowsOfRef):
    combine = combining.minimum


@_of_ref(T=REAL, on="numpy")
class ScatterMax(_ScatterRowsOfRef):
    combine = combining.maximum


@_of_resource(on="numpy")
class ResourceScatterUpdate(_ReplaceRows):
    pass


@_of_resource(dtype=NUMERIC)
class ResourceScatterAdd(_ScatterRows):
    combine = combining.add


@_of_resource(dtype=NUMERIC)
class ResourceScatterSub(_ScatterRows):
    combine = combining.subtract


@_of_resource(dtype=NUMERIC, on="numpy")
class ResourceScatterMul(_ScatterRows):
    combine = combining.multiply


@_of_resource(dtype=NUMERIC, on="numpy")
class ResourceScatterDiv(_ScatterRows):
    combine = combining.divide


@_of_resource(dtype=REAL, on="numpy")
class ResourceScatterMin(_ScatterRows):
    combine = combining.minimum


@_of_resource(dtype=REAL, on="numpy")
class ResourceScatterMax(_ScatterRows):
    combine = combining.maximum


@_of_ref(on="numpy", differentiable=False)
class ScatterNdUpdate(_ScatterSlices):
    combine = combining.replace


@_of_ref(T=NUMERIC, differentiable=False)
class ScatterNdAdd(_ScatterSlicesOfRef):
    combine = combining.add


@_of_ref(T=NUMERIC, differentiable=False)
class ScatterNdSub(_ScatterSlicesOfRef):
    combine = combining.subtract


@_slices_of_resource(on="numpy")
class ResourceScatterNdUpdate(_ScatterSlices):
    combine = combining.replace


@_slices_of_resource(T=NUMERIC)
class ResourceScatterNdAdd(_ScatterSlices):
    combine = combining.add


@_slices_of_resource(T=NUMERIC)
class ResourceScatterNdSub(_ScatterSlices):
    combine = combining.subtract
