"""`tf.train.Optimizer`. Programs subclass it, so its protected methods are TensorFlow's too."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set, ValuesView
from typing import Any

from stillflow.api.control_flow import ordering
from stillflow.api.gradients.backprop import gradients
from stillflow.api.train.update_rule import UpdateRule
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.resource import is_resource_variable
from stillflow.graph import dtypes, nest, scopes
from stillflow.graph.composites import IndexedSlices, convert_to_tensor_or_indexed_slices
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies, get_collection_ref, init_scope
from stillflow.ops import DType, Operation, Tensor, raw


class Optimizer(UpdateRule):
    """Finds gradients and applies them. A subclass says how, in `_create_slots` and the `_apply` methods."""

    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Operation:
        pairs = self.compute_gradients(
            loss,
            var_list=var_list,
            gate_gradients=gate_gradients,
            aggregation_method=aggregation_method,
            colocate_gradients_with_ops=colocate_gradients_with_ops,
            grad_loss=grad_loss,
        )
        if all(gradient is None for gradient, _ in pairs):
            raise ValueError(
                "No gradients provided for any variable, check your graph for ops that do not support gradients, "
                f"between variables {[variable for _, variable in pairs]} and loss {loss}."
            )
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        """Pairs of a gradient, which may be None or `IndexedSlices`, and its variable."""
        if gate_gradients not in (self.GATE_NONE, self.GATE_OP, self.GATE_GRAPH):
            raise ValueError(f"gate_gradients must be GATE_NONE, GATE_OP or GATE_GRAPH, not {gate_gradients}")
        loss = self._call_if_callable(loss)
        self._assert_valid_dtypes([loss] if grad_loss is None else [loss, grad_loss])
        if var_list is None:
            var_list = trainable_variables() + scopes.get_collection(GraphKeys.TRAINABLE_RESOURCE_VARIABLES)
        variables = nest.flatten(list(var_list) if isinstance(var_list, Set | ValuesView | Iterator) else var_list)
        if not variables:
            raise ValueError("No variables to optimize.")
        found = gradients(loss, variables, grad_loss, colocate_gradients_with_ops=colocate_gradients_with_ops)
        if gate_gradients == self.GATE_GRAPH:
            found = ordering.tuple(found)
        pairs = list(zip(found, variables))
        self._assert_valid_dtypes([variable for gradient, variable in pairs if gradient is not None])
        return pairs

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        given = list(grads_and_vars)
        if not given:
            raise ValueError("No variables provided.")
        pairs = [(convert_to_tensor_or_indexed_slices(grad), var) for grad, var in given if grad is not None]
        if not pairs:
            raise ValueError(f"No gradients provided for any variable: {[variable for _, variable in given]}.")
        with init_scope():
            self._create_slots([variable for _, variable in pairs])
        with scopes.name_scope(name, self._name) as scope:
            self._prepare()
            updates = []
            for gradient, variable in pairs:
                with scopes.name_scope(f"update_{variable.op.name}"), scopes.colocate_with(variable):
                    updates.append(self._update_variable(gradient, variable))
            if global_step is None:
                finished = self._finish(updates, scope)
            else:
                with control_dependencies([self._finish(updates, "update")]), scopes.colocate_with(global_step):
                    finished = assign_add(global_step, 1, name=scope)
        train_op = getattr(finished, "op", finished)
        if train_op not in get_collection_ref(GraphKeys.TRAIN_OP):
            scopes.add_to_collection(GraphKeys.TRAIN_OP, train_op)
        return train_op

    def _update_variable(self, gradient: Any, variable: Any) -> Any:
        if isinstance(variable, Tensor) and not variable.dtype._is_ref_dtype:
            raise NotImplementedError(f"Trying to update a Tensor, {variable!r}: only variables can be optimized.")
        constraint, is_resource = getattr(variable, "constraint", None), is_resource_variable(variable)
        if isinstance(gradient, IndexedSlices):
            if constraint is not None:
                raise RuntimeError("Cannot use a constraint function on a sparse variable.")
            if is_resource:
                return self._resource_apply_sparse_duplicate_indices(gradient.values, variable, gradient.indices)
            return self._apply_sparse_duplicate_indices(gradient, variable)
        update = (self._resource_apply_dense if is_resource else self._apply_dense)(gradient, variable)
        if constraint is None:
            return update
        with control_dependencies([update]):
            return variable.assign(constraint(variable))

    # What a subclass may replace, beside the methods of `UpdateRule`

    def _apply_sparse_duplicate_indices(self, grad: IndexedSlices, var: Any) -> Any:
        if Change.SUMMED_SPARSE_DUPLICATES:
            grad = IndexedSlices(*sum_repeated_rows(grad.values, grad.indices), grad.dense_shape)
        return self._apply_sparse(grad, var)

    def _resource_apply_sparse_duplicate_indices(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        grad, indices = sum_repeated_rows(grad, indices)
        return self._resource_apply_sparse(grad, handle, indices)

    def _finish(self, update_ops: list[Any], name_scope: str) -> Any:
        return ordering.group(update_ops, name=name_scope)

    def _valid_dtypes(self) -> set[DType]:
        return set(dtypes.FLOATS)

    def _assert_valid_dtypes(self, tensors: Iterable[Any]) -> None:
        valid = self._valid_dtypes()
        for tensor in tensors:
            if tensor.dtype.base_dtype not in valid:
                raise ValueError(f"Invalid type {tensor.dtype.base_dtype!r} for {tensor.name}, expected: {[*valid]}.")


def sum_repeated_rows(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    rows, positions = raw.Unique(indices)
    return raw.UnsortedSegmentSum(values, positions, raw.Size(rows)), rows
