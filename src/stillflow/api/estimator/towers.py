"""`replicate_model_fn`: a copy of the model for each share of the batch, with the gradients added up."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from stillflow.api.array.constants import zeros_like
from stillflow.api.array.joining import concat, split
from stillflow.api.callables import call_with_named
from stillflow.api.control_flow.ordering import group, no_op
from stillflow.api.estimator.export.outputs import ClassificationOutput, PredictOutput, RegressionOutput
from stillflow.api.estimator.metric_ops import value_and_update
from stillflow.api.estimator.modes import ModeKeys
from stillflow.api.estimator.spec import EstimatorSpec
from stillflow.api.losses.weighted import Reduction
from stillflow.api.math.arithmetic import add_n
from stillflow.api.sparse.joining import sparse_split
from stillflow.api.train.wrapping import WrappingOptimizer
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.scopes import variable_scope
from stillflow.graph import nest
from stillflow.graph.composites import IndexedSlices, SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import control_dependencies, device, get_collection, get_default_graph, name_scope
from stillflow.ops import Operation, Tensor

Pairs = list[tuple[Any, Any]]


@dataclasses.dataclass
class _Towers:
    """The replication in progress in a graph."""

    count: int = 1
    reduction: str = Reduction.SUM
    steps: list[list[Pairs]] = dataclasses.field(default_factory=list)  # by tower, each `apply_gradients` call's pairs
    first_scope: Any = None

    def scaled(self, loss: Any) -> Any:
        return loss if self.count == 1 or self.reduction == Reduction.SUM else loss / float(self.count)


def _towers() -> _Towers:
    return state_of(get_default_graph(), "towers", _Towers)


class TowerOptimizer(WrappingOptimizer):
    """Holds each tower's gradients back, and applies their sum in the last tower."""

    def __init__(self, optimizer_or_optimizer_fn: Any) -> None:
        super().__init__(optimizer_or_optimizer_fn, "TowerOptimizer")

    def _inner(self) -> Any:
        if callable(self._wrapped):  # Made late, since it may need the graph of the model function.
            self._wrapped = self._wrapped()
        return self._wrapped

    def get_name(self) -> str:
        return self._inner().get_name()

    def compute_gradients(self, loss: Any, *args: Any, **kwargs: Any) -> Pairs:
        return super().compute_gradients(_towers().scaled(loss), *args, **kwargs)

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Any, Any]], global_step: Any = None, name: str | None = None
    ) -> Operation:
        towers = _towers()
        if towers.count == 1:
            return super().apply_gradients(grads_and_vars, global_step, name)
        towers.steps[-1].append(list(grads_and_vars))
        if len(towers.steps) < towers.count:
            return no_op("train_op_placeholder")
        call = len(towers.steps[-1]) - 1
        by_variable: dict[Any, list[Any]] = {}
        for gradient, variable in (
            pair for calls in towers.steps for pairs in calls[call : call + 1] for pair in pairs
        ):
            if gradient is not None:
                by_variable.setdefault(variable, []).append(gradient)
        summed = [(_sum(gradients), variable) for variable, gradients in by_variable.items()]
        # As if in the first tower: slots are new variables, and are named as without replication.
        with variable_scope(towers.first_scope, auxiliary_name_scope=False), name_scope(None):
            return super().apply_gradients(summed, global_step, name)


def _sum(gradients: list[Any]) -> Any:
    if not all(isinstance(gradient, IndexedSlices) for gradient in gradients):
        return add_n([convert_to_tensor(gradient) for gradient in gradients])
    values, indices = (concat([getattr(each, part) for each in gradients], 0) for part in ("values", "indices"))
    return IndexedSlices(values, indices, gradients[0].dense_shape)


def _shares(batch: Any, count: int) -> list[Any]:
    def pieces(tensor: Any) -> Sequence[Any]:
        if tensor is None:
            return [None] * count
        if isinstance(tensor, SparseTensor):
            return sparse_split(sp_input=tensor, num_split=count, axis=0)
        tensor = convert_to_tensor(tensor)
        size = tensor.shape.as_list()[0] if tensor.shape.rank else None
        if size and size % count:
            raise ValueError(f"Batch size {size} needs to be divisible by the number of GPUs, which is {count}.")
        return split(tensor, count)

    with name_scope("split_inputs"):
        return [nest.pack_sequence_as(batch, share) for share in zip(*map(pieces, nest.flatten(batch)))]


def _rejoined(shares: Sequence[Any]) -> Any:
    return nest.map_structure(lambda *parts: None if parts[0] is None else concat(list(parts), 0), *shares)


def _rejoined_output(outputs: list[Any]) -> Any:
    if isinstance(outputs[0], PredictOutput):
        return PredictOutput(_rejoined([output.outputs for output in outputs]))
    if isinstance(outputs[0], RegressionOutput):
        return RegressionOutput(_rejoined([output.value for output in outputs]))
    return ClassificationOutput(*_rejoined([(output.scores, output.classes) for output in outputs]))


def _pooled_metrics(specs: list[EstimatorSpec], states: list[list[Any]]) -> dict[str, tuple[Any, Operation]]:
    """After every update the other towers' totals move into the first's, which then gives the values."""
    pairs = [{name: value_and_update(metric) for name, metric in spec.eval_metric_ops.items()} for spec in specs]
    if len({len(variables) for variables in states}) > 1:
        raise ValueError("Expected the same metric variables in every tower.")
    with control_dependencies([group([update for tower in pairs for _, update in tower.values()])]):
        moves = [first.assign_add(add_n([other.read_value() for other in others])) for first, *others in zip(*states)]
        with control_dependencies(moves):
            update = group([other.assign(zeros_like(other)) for variables in states[1:] for other in variables])
    return {name: (value, update) for name, (value, _) in pairs[0].items()}


def _metric_variables(spec: EstimatorSpec, earlier: int) -> list[Any]:
    owned = [variable for metric in spec.eval_metric_ops.values() for variable in getattr(metric, "variables", ())]
    return get_collection(GraphKeys.METRIC_VARIABLES)[earlier:] + owned


def _merged(specs: list[EstimatorSpec], states: list[list[Any]], towers: _Towers) -> EstimatorSpec:
    first = specs[0]
    if first.mode == ModeKeys.PREDICT:
        outputs = {key: _rejoined_output([spec.export_outputs[key] for spec in specs]) for key in first.export_outputs}
        return first._replace(predictions=_rejoined([spec.predictions for spec in specs]), export_outputs=outputs)
    loss: Tensor = add_n([towers.scaled(spec.loss) for spec in specs], name="loss")
    if first.mode == ModeKeys.EVAL:
        return first._replace(loss=loss, eval_metric_ops=_pooled_metrics(specs, states))
    if not any(towers.steps):
        raise ValueError(
            "Please wrap optimizers with TowerOptimizer in order to use replicate_model_fn with multiple `devices`."
        )
    if len({len(calls) for calls in towers.steps}) > 1:
        raise ValueError("Each invocation of model_fn was supposed to make the same optimizer calls.")
    return specs[-1]._replace(loss=loss, train_op=group([spec.train_op for spec in specs]))


def replicate_model_fn(
    model_fn: Callable[..., EstimatorSpec],
    loss_reduction: str = Reduction.SUM_BY_NONZERO_WEIGHTS,
    devices: Sequence[str] | None = None,
) -> Callable[..., EstimatorSpec]:
    """There is a tower for each of `devices`, and by default one. Any reduction but SUM averages their losses."""
    if loss_reduction == Reduction.NONE:
        raise ValueError(f"Tower losses need to be reduced in some way, yet {loss_reduction} reduction is specified.")
    places = list(devices or ["/device:CPU:0"])

    def replicated(features: Any, labels: Any, mode: str, params: Any = None, config: Any = None) -> EstimatorSpec:
        def tower(features: Any, labels: Any) -> EstimatorSpec:
            return call_with_named(model_fn, features=features, labels=labels, mode=mode, params=params, config=config)

        if len(places) == 1:
            return tower(features, labels)
        towers = _towers()
        towers.count, towers.reduction, towers.steps = len(places), loss_reduction, []
        towers.first_scope = get_variable_scope()
        specs, states = [], []
        try:
            for index, (place, share) in enumerate(zip(places, _shares((features, labels), len(places)))):
                towers.steps.append([])
                earlier = len(get_collection(GraphKeys.METRIC_VARIABLES))
                with (
                    variable_scope("", reuse=index > 0 or None),
                    name_scope(f"tower_{index}" if index else ""),
                    device(place),
                ):
                    specs.append(tower(*share))
                states.append(_metric_variables(specs[-1], earlier))
            return _merged(specs, states, towers)
        finally:
            towers.count = 1

    return replicated
