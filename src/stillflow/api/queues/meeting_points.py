"""Barriers and gradient accumulators, at which the results of several workers meet."""

from __future__ import annotations

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.queues.components import Components, shape_list, sharing, short_name, static_count
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import int64
from stillflow.graph.tensor_shape import as_shape
from stillflow.ops import DType, Operation, Tensor, raw


class Barrier(Components):
    """Holds the components of each key until all have been inserted."""

    def __init__(self, types: Any, shapes: Any = None, shared_name: str | None = None, name: str = "barrier") -> None:
        shapes = shape_list(shapes)
        super().__init__(types, shapes, None)
        for index, shape in enumerate(self._shapes):
            if shape.num_elements() == 0:
                raise ValueError(f"Empty tensors are not supported, but received shape '{shape}' at index {index}")
        self._barrier_ref = raw.Barrier(component_types=self._dtypes, shapes=shapes, name=name, **sharing(shared_name))
        self._name = short_name(self._barrier_ref)

    @property
    def barrier_ref(self) -> Tensor:
        return self._barrier_ref

    @property
    def name(self) -> str:
        return self._barrier_ref.op.name

    def insert_many(self, component_index: int, keys: Any, values: Any, name: str | None = None) -> Operation:
        name = name or f"{self._name}_BarrierInsertMany"
        if 0 <= component_index < len(self._dtypes):
            [values] = self._converted([values], [component_index])
        return raw.BarrierInsertMany(self._barrier_ref, keys, values, component_index=component_index, name=name)

    def take_many(
        self, num_elements: Any, allow_small_batch: bool = False, timeout: int | None = None, name: str | None = None
    ) -> Any:
        """The insertion indices, the keys and the components of complete elements, the oldest first."""
        taken = raw.BarrierTakeMany(
            self._barrier_ref,
            num_elements,
            component_types=self._dtypes,
            allow_small_batch=allow_small_batch,
            timeout_ms=timeout,
            name=name or f"{self._name}_BarrierTakeMany",
        )
        count = None if allow_small_batch else static_count(taken.keys.op.inputs[1])
        taken.indices.set_shape([count])
        taken.keys.set_shape([count])
        self._shaped(taken.values, count)
        return taken

    def close(self, cancel_pending_enqueues: bool = False, name: str | None = None) -> Operation:
        name = name or f"{self._name}_BarrierClose"
        return raw.BarrierClose(self._barrier_ref, cancel_pending_enqueues=cancel_pending_enqueues, name=name)

    def ready_size(self, name: str | None = None) -> Tensor:
        return raw.BarrierReadySize(self._barrier_ref, name=name or f"{self._name}_BarrierReadySize")

    def incomplete_size(self, name: str | None = None) -> Tensor:
        return raw.BarrierIncompleteSize(self._barrier_ref, name=name or f"{self._name}_BarrierIncompleteSize")


class ConditionalAccumulatorBase:
    def __init__(self, dtype: DType, shape: Any, accumulator_ref: Tensor) -> None:
        self._dtype, self._shape, self._accumulator_ref = dtype, as_shape(shape), accumulator_ref
        self._name = short_name(accumulator_ref)

    @property
    def accumulator_ref(self) -> Tensor:
        return self._accumulator_ref

    @property
    def name(self) -> str:
        return self._name

    @property
    def dtype(self) -> DType:
        return self._dtype

    def num_accumulated(self, name: str | None = None) -> Tensor:
        return raw.AccumulatorNumAccumulated(self._accumulator_ref, name=name or f"{self._name}_NumAccumulated")

    def set_global_step(self, new_global_step: Any, name: str | None = None) -> Operation:
        """Gradients of earlier steps are dropped from then on. Each `take_grad` also adds one to the step."""
        return raw.AccumulatorSetGlobalStep(self._accumulator_ref, cast(new_global_step, int64), name=name)


class ConditionalAccumulator(ConditionalAccumulatorBase):
    def __init__(
        self,
        dtype: DType,
        shape: Any = None,
        shared_name: str | None = None,
        name: str | None = "conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        attrs = {"dtype": dtype, "shape": shape, "reduction_type": reduction_type, **sharing(shared_name)}
        super().__init__(dtype, shape, raw.ConditionalAccumulator(name=name, **attrs))

    def apply_grad(self, grad: Any, local_step: Any = 0, name: str | None = None) -> Operation:
        grad = convert_to_tensor(grad, self._dtype)
        grad.get_shape().assert_is_compatible_with(self._shape)
        return raw.AccumulatorApplyGradient(self._accumulator_ref, cast(local_step, int64), grad, name=name)

    def take_grad(self, num_required: Any, name: str | None = None) -> Tensor:
        average = raw.AccumulatorTakeGradient(self._accumulator_ref, num_required, dtype=self._dtype, name=name)
        average.set_shape(self._shape)
        return average


class SparseConditionalAccumulator(ConditionalAccumulatorBase):
    def __init__(
        self,
        dtype: DType,
        shape: Any = None,
        shared_name: str | None = None,
        name: str | None = "sparse_conditional_accumulator",
        reduction_type: str = "MEAN",
    ) -> None:
        attrs = {"dtype": dtype, "shape": shape, "reduction_type": reduction_type, **sharing(shared_name)}
        super().__init__(dtype, shape, raw.SparseConditionalAccumulator(name=name, **attrs))

    def apply_indexed_slices_grad(self, grad: IndexedSlices, local_step: Any = 0, name: str | None = None) -> Operation:
        return self.apply_grad(grad.indices, grad.values, grad.dense_shape, local_step, name)

    def apply_grad(
        self, grad_indices: Any, grad_values: Any, grad_shape: Any = None, local_step: Any = 0, name: str | None = None
    ) -> Operation:
        return raw.SparseAccumulatorApplyGradient(
            self._accumulator_ref,
            cast(local_step, int64),
            cast(grad_indices, int64),
            grad_values,
            cast([] if grad_shape is None else grad_shape, int64),
            has_known_shape=grad_shape is not None,
            name=name,
        )

    def take_grad(self, num_required: Any, name: str | None = None) -> Any:
        return raw.SparseAccumulatorTakeGradient(self._accumulator_ref, num_required, dtype=self._dtype, name=name)

    def take_indexed_slices_grad(self, num_required: Any, name: str | None = None) -> IndexedSlices:
        indices, values, shape = self.take_grad(num_required, name)
        return IndexedSlices(values, indices, shape)
