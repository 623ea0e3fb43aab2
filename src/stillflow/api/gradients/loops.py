"""The gradient of a loop: another loop, which visits the same turns in reverse.

The forward loop gains a turn counter, and a stack for each of its tensors that the gradient uses. All of that is
made of ordinary loop variables and differentiable ops, so the backward loop has a gradient in its turn.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.graph import dtypes
from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import constant
from stillflow.graph.guards import SWITCHES
from stillflow.graph.regions import Loop
from stillflow.ops import SCALAR, Operation, Shape, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like
from stillflow.ops.sparse_gradients import add_gradients

Conditions = list[tuple[Tensor, bool]]


class BackwardLoop:
    def __init__(self, forward: Loop) -> None:
        self._forward = forward
        self._graph = graph = forward.predicate.graph
        self._recalled: dict[Tensor, Tensor] = {}
        self._liveness: dict[Operation, Tensor] = {}
        self.loop = Loop(graph.scopes.region, f"{graph.get_name_scope()}/")
        self.loop.forward, self.loop.recall = forward, self._recall
        self._turns = self._add_to_forward(lambda: constant(0, name="f_count"), lambda count: count + 1)
        self._turns_left = self.loop.add_variable(self._turns, SCALAR)
        with graph.in_region(self.loop):
            self.loop.predicate = self._turns_left > 0
            self.loop.set_next(self._turns_left, self._turns_left - 1)

    def carry(self, variable: Tensor, at_exit: Tensor | None) -> Tensor:
        """The backward loop's variable for the gradient of a forward one."""
        first = zeros_like(self._forward.exits[variable]) if at_exit is None else at_exit
        return self.loop.add_variable(
            first, Shape.unknown() if variable.dtype is dtypes.resource else variable.static_shape
        )

    def finish(self, variable: Tensor, carrier: Tensor, at_start: Tensor | None) -> Tensor:
        """Takes the gradient at the start of a turn, and returns that of the variable's first value."""
        with self._graph.in_region(self.loop):
            self.loop.set_next(carrier, zeros_like(variable) if at_start is None else at_start)
        return self.loop.add_exit(carrier)

    def sum_over_turns(self, captured: Tensor, terms: list[Any]) -> list[Any]:
        """Takes the terms of one turn's gradient of a tensor from outside the loop, and returns those of the whole."""
        totals = [self._one_product(term) for term in terms if _is_weight_gradient(term, self.loop)]
        others = [term for term in terms if not _is_weight_gradient(term, self.loop)]
        if not others:
            return totals
        with self._graph.in_region(self.loop):
            gradient = add_gradients(others)
        if isinstance(gradient, IndexedSlices):
            return [*totals, self._gather_slices(captured, gradient)]
        zeros = zeros_like(captured)
        total = self.loop.add_variable(zeros, zeros.static_shape)
        with self._graph.in_region(self.loop):
            self.loop.set_next(total, add_gradients([total, gradient]))
        return [*totals, self.loop.add_exit(total)]

    def _one_product(self, term: Tensor) -> Tensor:
        """The sum of `a.T @ b` over the turns is one product of all their rows, which is several times quicker."""
        factors = [
            self._all_rows(constant(0, factor.dtype, [0, width]), factor)
            for factor, width in zip(term.op.inputs, term.static_shape)
        ]
        return raw.MatMul(*factors, transpose_a=True)

    def _gather_slices(self, captured: Tensor, gradient: IndexedSlices) -> IndexedSlices:
        # TensorFlow starts with zeros for row 0. A sparse optimizer sees that row as touched, so we have it too.
        dense_shape = shape_of(captured)
        zero_row = raw.Fill(raw.ConcatV2([[1], dense_shape[1:]], 0), constant(0, gradient.dtype))
        indices = self._all_rows(constant([0], gradient.indices.dtype), gradient.indices)
        return IndexedSlices(self._all_rows(zero_row, gradient.values), indices, dense_shape)

    def _all_rows(self, first: Tensor, of_one_turn: Tensor) -> Tensor:
        """Joins some first rows with those of every turn."""
        pieces = TensorArray(first.dtype, self._turns + 1, infer_shape=False).write(0, first)
        flow = self.loop.add_variable(pieces.flow, SCALAR)
        last = self._turns + 1
        with self._graph.in_region(self.loop):
            self.loop.set_next(flow, pieces.with_components([flow]).write(last - self._turns_left, of_one_turn).flow)
        rows = pieces.with_components([self.loop.add_exit(flow)]).concat()
        rows.set_shape(Shape([None]) + first.static_shape[1:])
        return rows

    def _add_to_forward(self, first: Callable[[], Tensor], step: Callable[[Tensor], Tensor]) -> Tensor:
        """Gives the forward loop one more scalar variable, and returns its last value."""
        forward, graph = self._forward, self._graph
        with graph.building_in(forward.parent):
            variable = forward.add_variable(first(), SCALAR)
        with graph.building_in(forward):
            forward.set_next(variable, step(variable))
        return forward.add_exit(variable)

    def _recall(self, tensor: Tensor) -> Tensor:
        if tensor not in self._recalled:
            with self._graph.building_in(self.loop):
                self._recalled[tensor] = self._bring(tensor)
        return self._recalled[tensor]

    def _bring(self, tensor: Tensor) -> Tensor:
        op = tensor.op
        if op.type == "Const":
            return constant(op.attrs["value"])
        if op.type in SWITCHES:
            return getattr(raw, op.type)(*op.inputs)[tensor.value_index]
        conditions = [(self._as_tensor(predicate), wanted) for predicate, wanted in self._graph.guards.of(tensor)]
        conditions.sort(key=lambda condition: (condition[0].op._id, condition[0].value_index, condition[1]))
        recalled = []

        def push(stack: Tensor) -> Tensor:
            return raw.TensorListPushBack(stack, tensor)

        def pop(stack: Tensor) -> Tensor:
            rest, top = raw.TensorListPopBack(stack, element_dtype=tensor.dtype, element_shape=tensor.static_shape)
            recalled.append(top)
            return rest

        filled = self._add_to_forward(raw.EmptyTensorList, lambda stack: _apply_when(conditions, push, stack))
        stack = self.loop.add_variable(filled, SCALAR)
        self.loop.set_next(stack, _apply_when(conditions, pop, stack))
        self.loop.add_exit(stack)
        return recalled[0]

    def _as_tensor(self, predicate: Tensor | Operation) -> Tensor:
        """A guard may ask that a hand-written merge be live; this gives the answer a tensor."""
        if isinstance(predicate, Tensor):
            return predicate
        if predicate not in self._liveness:
            with self._graph.building_in(self._forward):
                self._liveness[predicate] = raw.Merge([predicate.outputs[1], -1]).output >= 0
        return self._liveness[predicate]


def _apply_when(conditions: Conditions, action: Callable[[Tensor], Tensor], stack: Tensor) -> Tensor:
    """Changes a stack only in the turns where the conditions hold."""
    if not conditions:
        return action(stack)
    predicate, wanted = conditions[0]
    sides = raw.Switch(stack, predicate)
    return raw.Merge([_apply_when(conditions[1:], action, sides[wanted]), sides[not wanted]]).output


def _is_weight_gradient(term: Any, loop: Loop) -> bool:
    """Whether a term is `a.T @ b`, and large enough that keeping each turn's factors costs less than adding it."""
    return (
        isinstance(term, Tensor)
        and term.op.type == "MatMul"
        and term.op.loop is loop
        and (term.op.attrs["transpose_a"], term.op.attrs["transpose_b"]) == (True, False)
        and (term.static_shape.size or 0) >= 4096
    )
