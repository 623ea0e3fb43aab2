"""Accumulators add up the gradients that are not stale, and give the result once there are enough."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from stillflow.graph.dtypes import NUMERIC
from stillflow.ops import UNKNOWN, Array, Context, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.queues.queues import Inquiry
from stillflow.ops.queues.waiting import CREATES, STATE, WAITS, WAKES, Attempt, MeetingPlace, Shared


class Accumulator(MeetingPlace):
    def __init__(self, name: str, dtype: DType, shape: Shape, averages: bool) -> None:
        super().__init__(name)
        self._dtype, self._shape, self._averages = dtype, shape, averages
        self.global_step = self.count = 0
        self._sum: Any = None

    def apply(self, dtype: DType, local_step: int, *gradient: Any) -> None:
        if dtype is not self._dtype:
            raise invalid(f"The accumulator '{self.name}' holds {self._dtype.name}, not {dtype.name}")
        with self._lock:
            if local_step >= self.global_step:
                self._add(*gradient)
                self.count += 1
                self._serve()

    def take(self, run: Context, required: int) -> Any:
        if required <= 0:
            raise invalid(f"Argument num_required must be positive, but was {required}")
        return self._request(run, self._takes, self._taking(required))

    def _taking(self, required: int) -> Attempt[Any]:
        while self.count < required:
            yield False
        result = self._result()
        self.global_step, self.count, self._sum = self.global_step + 1, 0, None
        return result

    def _add(self, *gradient: Any) -> None:
        [values] = gradient
        expected = Shape(self._sum.shape) if self.count else self._shape
        if not expected.is_compatible_with(Shape(values.shape)):
            raise invalid(f"Shape mismatch: expected {expected}, got {Shape(values.shape)}")
        self._sum = np.add(self._sum, values, out=self._sum) if self.count else np.array(values)

    def _result(self) -> Any:
        return self._reduced(self._sum, np.asarray(self.count))

    def _reduced(self, total: Array, counts: Array) -> Array:
        return (total / counts.astype(total.dtype)).astype(total.dtype, copy=False) if self._averages else total


class SparseAccumulator(Accumulator):
    """A row's average is over the gradients that have that row."""

    def _add(self, *gradient: Any) -> None:
        indices, values, dense_shape = gradient
        self._check(indices, values, dense_shape)
        counts = np.ones(len(indices), np.int64)
        if self.count:
            indices, values, counts = map(np.concatenate, zip(self._sum, (indices, values, counts)))
        rows, places = np.unique(indices, return_inverse=True)
        self._sum = rows, np.zeros((len(rows), *values.shape[1:]), values.dtype), np.zeros(len(rows), np.int64)
        np.add.at(self._sum[1], places, values)
        np.add.at(self._sum[2], places, counts)

    def _check(self, indices: Array, values: Array, dense_shape: list[int] | None) -> None:
        if indices.ndim != 1:
            raise invalid(f"Input indices should be vector but received shape: {Shape(indices.shape)}")
        if not values.ndim:
            raise invalid("Values cannot be 0-dimensional.")
        if len(values) != len(indices):
            raise invalid(f"Expected {len(indices)} non-empty input values, got {len(values)}")
        declared = self._shape.dims or ()
        if dense_shape is not None:
            _require_start("shape", declared, dense_shape, 0)
        if declared and declared[0] is not None and (beyond := np.flatnonzero(indices >= declared[0])).size:
            problem = f"index of slice {beyond[0]} exceeded limits of shape; index is {indices[beyond[0]]}"
            raise invalid(f"Shape mismatch: {problem} exceeded {declared[0]}")
        if self.count and self._sum[1].ndim != values.ndim:
            raise invalid(f"Shape mismatch: expected values rank {self._sum[1].ndim}, got {values.ndim}")
        _require_start("values", self._sum[1].shape if self.count else declared, values.shape, 1)

    def _result(self) -> Any:
        rows, totals, counts = self._sum
        length = self._shape[0] if self._shape.dims else None
        shape = np.array([-1 if length is None else length, *totals.shape[1:]], np.int64)
        return rows, self._reduced(totals, counts.reshape(-1, *[1] * (totals.ndim - 1))), shape


def _require_start(what: str, expected: Sequence[int | None], sizes: Sequence[int], first_axis: int) -> None:
    if len(sizes) < len(expected):
        raise invalid(f"Shape mismatch: expected {what} rank at least {len(expected)}, got {len(sizes)}")
    for axis in range(first_axis, len(expected)):
        if expected[axis] not in (None, sizes[axis]):
            raise invalid(f"Shape mismatch: expected {what} dim {axis} to be {expected[axis]}, got {sizes[axis]}")


@op(outputs="handle: &string", dtype=NUMERIC, **CREATES)
class ConditionalAccumulator(Shared):
    family = "accumulator"
    dtype: DType
    shape: Shape
    reduction_type: Literal["MEAN", "SUM"] = "MEAN"

    def create(self, name: str) -> Accumulator:
        return Accumulator(name, self.dtype, self.shape, self.reduction_type == "MEAN")

    def description(self) -> dict[str, Any]:
        return {"type": self.signature.type, "dtype": self.dtype.name}


@op(outputs="handle: &string", dtype=NUMERIC, **CREATES)
class SparseConditionalAccumulator(ConditionalAccumulator):
    def create(self, name: str) -> Accumulator:
        return SparseAccumulator(name, self.dtype, self.shape, self.reduction_type == "MEAN")


class _TakesScalar(Op):
    def shape_rule(self, handle: Spec, scalar: Spec, *others: Spec) -> list[Shape]:
        scalar.shape.with_rank(0)
        return [UNKNOWN] * len(self.signature.outputs)


@op("handle: &string, local_step: int64, gradient: dtype", static="local_step", **WAKES)
class AccumulatorApplyGradient(_TakesScalar):
    def kernel(self, xp: Namespace, accumulator: Accumulator, local_step: int, gradient: Array) -> None:
        accumulator.apply(self.dtype, local_step, gradient)


@op(
    "handle: &string, local_step: int64, gradient_indices: int64, gradient_values: dtype, gradient_shape: int64",
    static="local_step gradient_shape",
    **WAKES,
)
class SparseAccumulatorApplyGradient(_TakesScalar):
    has_known_shape: bool

    def kernel(
        self, xp: Namespace, accumulator: Accumulator, local_step: int, indices: Array, values: Array, shape: list[int]
    ) -> None:
        accumulator.apply(self.dtype, local_step, indices, values, shape if self.has_known_shape else None)


@op("handle: &string, num_required: int32", "average: dtype", static="num_required", **WAITS)
class AccumulatorTakeGradient(_TakesScalar):
    dtype: DType

    def kernel(self, xp: Namespace, run: Context, accumulator: Accumulator, num_required: int) -> Any:
        return accumulator.take(run, num_required)


@op(
    "handle: &string, num_required: int32",
    "indices: int64, values: dtype, shape: int64",
    static="num_required",
    **WAITS,
)
class SparseAccumulatorTakeGradient(AccumulatorTakeGradient):
    pass


@op("handle: &string, new_global_step: int64", **STATE)
class AccumulatorSetGlobalStep(_TakesScalar):
    def kernel(self, xp: Namespace, accumulator: Accumulator, new_global_step: Array) -> None:
        accumulator.global_step = int(new_global_step)


@op("handle: &string", "num_accumulated: int32", **STATE)
class AccumulatorNumAccumulated(Inquiry):
    def kernel(self, xp: Namespace, accumulator: Accumulator) -> Array:
        return np.int32(accumulator.count)
