"""`Switch` and `Merge`. They have no kernels: the planner turns them into guards."""

import functools
from collections.abc import Sequence
from typing import Any

from stillflow.graph.composites import IndexedSlices
from stillflow.graph.conversion import constant
from stillflow.graph.guards import opposite_condition
from stillflow.graph.inference import Known
from stillflow.ops import SCALAR, Op, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.gradient_helpers import shape_of, zeros_like
from stillflow.ops.sparse_gradients import as_slices


def only_when(value: Any, predicate: Tensor, wanted: bool) -> Any:
    """The same tensor or slices, live only when the predicate has the wanted value."""
    if isinstance(value, IndexedSlices):
        return value.with_components([only_when(part, predicate, wanted) for part in value.components()])
    return raw.Switch(value, predicate)[wanted]


def merge_values(values: Sequence[Any]) -> Any:
    """Whichever of several tensors or slices is live."""
    if not any(isinstance(value, IndexedSlices) for value in values):
        return raw.Merge(list(values)).output
    slices = as_slices(values)
    columns = zip(*(each.components() for each in slices))
    return slices[0].with_components([raw.Merge(list(column)).output for column in columns])


def _no_rows(x: Tensor, like: IndexedSlices) -> IndexedSlices:
    shape = shape_of(x)
    values = raw.Fill(raw.ConcatV2([[0], shape[1:]], 0), constant(0, like.dtype))
    return IndexedSlices(values, constant([], like.indices.dtype), shape)


def _fitted(gradient: Any, x: Tensor) -> Any:
    """Branches may differ in shape, so what is known of the taken one's gradient may be false of the other's."""
    if isinstance(gradient, Tensor) and not gradient.static_shape.is_compatible_with(x.static_shape):
        return raw.PlaceholderWithDefault(gradient, shape=None)
    return gradient


@op("data: T, pred: bool", "output_false: T, output_true: T", sparse_gradient=True)
class Switch(Op):
    def shape_rule(self, data: Spec, pred: Spec) -> list[Shape]:
        pred.shape.with_rank(0)
        return [data.shape, data.shape]

    def inputs_for_known_values(self, node: Operation) -> Sequence[Tensor]:
        return node.inputs[:1]

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known]:
        return inputs * 2

    def grad(self, node: Operation, *gradients: Any) -> Any:
        # In a loop, the other side would otherwise touch every row of an embedding in every turn.
        slices = next((each for each in gradients if isinstance(each, IndexedSlices) and node.loop), None)
        no_effect = zeros_like if slices is None else functools.partial(_no_rows, like=slices)
        # A gradient may be a constant, which is live on both sides unless we say otherwise.
        return merge_values(
            [
                only_when(no_effect(output) if gradient is None else gradient, node.inputs[1], side)
                for output, gradient, side in zip(node.outputs, gradients, (False, True))
            ]
        )


@op("data: &T, pred: bool", "output_false: &T, output_true: &T", sparse_gradient=True)
class RefSwitch(Switch):
    pass


@op("inputs: N*T", "output: T, value_index: int32", sparse_gradient=True)
class Merge(Op):
    """Gives the first input that is live."""

    def shape_rule(self, inputs: list[Spec]) -> list[Shape]:
        shape = inputs[0].shape
        for other in inputs[1:]:
            shape = shape.common(other.shape)
        return [shape, SCALAR]

    def inputs_for_known_values(self, node: Operation) -> None:
        return None

    def grad(self, node: Operation, dy: Any, _: None) -> list[Any]:
        guards = node.graph.guards
        condition = opposite_condition(*map(guards.of, node.inputs)) if self.N == 2 else None
        if condition is not None and isinstance(condition[0], Tensor):
            predicate, first = condition
            sides = [only_when(dy, predicate, first), only_when(dy, predicate, not first)]
        else:
            sides = [only_when(dy, raw.Equal(node.outputs[1], index), True) for index in range(self.N)]
        return list(map(_fitted, sides, node.inputs))
