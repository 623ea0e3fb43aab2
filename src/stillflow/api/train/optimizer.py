"""`tf.train.Optimizer`. Programs subclass it, so its protected methods are TensorFlow's too."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Set, ValuesView
from typing import Any

from stillflow.api.control_flow import ordering
from stillflow.api.gradients.backprop import gradients
from stillflow.api.tracking.trackable import Trackable, TrackableReference
from stillflow.api.train import slots
from stillflow.api.variables.assignments import assign_add
from stillflow.api.variables.initialization import trainable_variables
from stillflow.api.variables.resource import is_resource_variable
from stillflow.api.variables.variable import Variable
from stillflow.graph import dtypes, nest, scopes
from stillflow.graph.composites import IndexedSlices, convert_to_tensor_or_indexed_slices
from stillflow.graph.graph import Graph
from stillflow.graph.keys import GraphKeys
from stillflow.graph.releases import Change
from stillflow.graph.scopes import control_dependencies, get_collection_ref, get_default_graph, init_scope
from stillflow.ops import DType, Operation, Tensor, raw


class Optimizer(Trackable):
    """Finds gradients and applies them. A subclass says how, in `_create_slots` and the `_apply` methods."""

    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    def __init__(self, use_locking: bool, name: str) -> None:
        if not name:
            raise ValueError("Must specify the optimizer name")
        self._use_locking = use_locking
        self._name = name
        self._slots: dict[str, dict[tuple[Graph, str], Any]] = {}
        self._non_slot_dict: dict[tuple[str, Graph], Variable] = {}

    def get_name(self) -> str:
        return self._name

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

    # What a subclass defines

    def _create_slots(self, var_list: list[Any]) -> None:
        """Makes the optimizer's variables, outside any loop or branch."""

    def _prepare(self) -> None:
        """Makes the tensors that all the updates share."""

    def _apply_dense(self, grad: Tensor, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _apply_dense")

    def _apply_sparse(self, grad: IndexedSlices, var: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _apply_sparse")

    def _resource_apply_dense(self, grad: Tensor, handle: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_dense")

    def _resource_apply_sparse(self, grad: Tensor, handle: Any, indices: Tensor) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define _resource_apply_sparse")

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

    def _call_if_callable(self, param: Any) -> Any:
        return param() if callable(param) else param

    # The optimizer's own variables

    def get_slot(self, var: Any, name: str) -> Any:
        return self._slots.get(name, {}).get(slot_key(var))

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def variables(self) -> list[Any]:
        """Those of the default graph, by name."""
        owned = [*self._non_slot_variables(), *(slot for named in self._slots.values() for slot in named.values())]
        return sorted((each for each in owned if each.graph is get_default_graph()), key=lambda each: each.name)

    def _slot_dict(self, slot_name: str) -> dict[tuple[Graph, str], Any]:
        return self._slots.setdefault(slot_name, {})

    def _slot_made_by(self, var: Any, slot_name: str, create: Callable[[], Any]) -> Any:
        named, key = self._slot_dict(slot_name), slot_key(var)
        if key not in named:
            named[key] = create()
        return named[key]

    def _get_or_make_slot(self, var: Any, val: Tensor, slot_name: str, op_name: str) -> Any:
        return self._slot_made_by(var, slot_name, lambda: slots.create_slot(var, val, op_name))

    def _get_or_make_slot_with_initializer(
        self, var: Any, initializer: Any, shape: Any, dtype: Any, slot_name: str, op_name: str
    ) -> Any:
        return self._slot_made_by(
            var, slot_name, lambda: slots.create_slot_with_initializer(var, initializer, shape, dtype, op_name)
        )

    def _filled_slot(self, var: Any, fill: float, slot_name: str, op_name: str) -> Any:
        return self._slot_made_by(var, slot_name, lambda: slots.create_filled_slot(var, fill, op_name))

    def _zeros_slot(self, var: Any, slot_name: str, op_name: str) -> Any:
        return self._filled_slot(var, 0, slot_name, op_name)

    def _create_non_slot_variable(self, initial_value: Any, name: str, colocate_with: Any) -> Variable:
        key = name, colocate_with.graph
        if key not in self._non_slot_dict:
            with scopes.colocate_with(colocate_with):
                use_resource = is_resource_variable(colocate_with)
                self._non_slot_dict[key] = Variable(initial_value, False, name=name, use_resource=use_resource)
        return self._non_slot_dict[key]

    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Any:
        return self._non_slot_dict.get((name, graph or get_default_graph()))

    def _non_slot_variables(self) -> list[Variable]:
        return list(self._non_slot_dict.values())

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        own = {name: each for (name, graph), each in self._non_slot_dict.items() if graph is get_default_graph()}
        return [*super()._checkpoint_dependencies, *(TrackableReference(name, own[name]) for name in sorted(own))]


def slot_key(var: Any) -> tuple[Graph, str]:
    return var.graph, var.op.name


def sum_repeated_rows(values: Tensor, indices: Tensor) -> tuple[Tensor, Tensor]:
    rows, positions = raw.Unique(indices)
    return raw.UnsortedSegmentSum(values, positions, raw.Size(rows)), rows
