"""What `compile` adds to a model's graph: targets, losses, metrics, and the functions that run them."""

import functools
import operator
from collections.abc import Mapping
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones
from stillflow.api.keras import losses, nodes, settings, state
from stillflow.api.keras.backend.arithmetic import with_rank_of
from stillflow.api.keras.backend.values import Function, is_placeholder, keras_placeholder, ndim
from stillflow.api.keras.measures import means
from stillflow.api.keras.measures.catalog import get_metric
from stillflow.api.keras.metrics import Mean, Metric
from stillflow.api.keras.models.network import numbered_if_repeated
from stillflow.api.math.reductions import reduce_mean, reduce_sum
from stillflow.api.placeholders import placeholder_with_default
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor


def per_output(value: Any, names: list[str], what: str) -> list[Any]:
    """A dict by name, a list in order, or one value for all."""
    if isinstance(value, Mapping):
        if unknown := value.keys() - set(names):
            raise ValueError(
                f"Unknown entries in {what} dictionary: {sorted(unknown)}. Only expected following keys: {names}"
            )
        return [value.get(name) for name in names]
    if not isinstance(value, list | tuple):
        return [value] * len(names)
    if len(value) != len(names):
        raise ValueError(
            f"When passing a list as {what}, it should have one entry per model output. The model has {len(names)} "
            f"outputs, but you passed {what}={value}"
        )
    return list(value)


def _as_loss(identifier: Any) -> Any:
    found = losses.get(identifier)
    if found is None or isinstance(found, losses.Loss):
        return found
    return losses.LossFunctionWrapper(found, name=getattr(found, "__name__", type(found).__name__))


def _metrics_per_output(given: Any, names: list[str]) -> list[list[Any]]:
    if not isinstance(given, list | tuple | dict | None):
        raise TypeError(f"Type of `metrics` argument not understood. Expected a list or dictionary, found: {given}")
    if isinstance(given, dict) or any(isinstance(each, list) for each in given or ()):
        return [
            each if isinstance(each, list) else [each] * (each is not None)
            for each in per_output(given, names, "metrics")
        ]
    if len(names) == 1:
        return [list(given or ())]
    return [
        [type(each).from_config(each.get_config()) if isinstance(each, Metric) else each for each in given or ()]
        for _ in names
    ]


class Head:
    """One output that has a loss."""

    def __init__(self, name: str, output: Tensor, loss: Any, target: Any, mode: str | None) -> None:
        if mode not in (None, "samplewise", "temporal"):
            raise ValueError(f"Unknown sample_weight_mode: {mode}")
        self.name, self.output, self.loss, self.is_temporal = name, output, loss, mode == "temporal"
        self.function = getattr(loss, "fn", None)
        rank = ndim(output)
        self.target = (
            keras_placeholder(ndim=rank, dtype=output.dtype, name=f"{name}_target") if target is None else target
        )
        default = ones([1] * (1 + self.is_temporal), settings.floatx())
        self.weights = placeholder_with_default(default, [None] * len(default.shape), f"{name}_sample_weights")
        self.mask = None if (mask := nodes.mask_of(output)) is None else cast(mask, output.dtype)
        self.masked_weights = cast(self.weights, output.dtype)
        if self.mask is not None:
            self.masked_weights = self.mask * with_rank_of(self.masked_weights, self.mask)

    def loss_value(self) -> Tensor:
        values = convert_to_tensor(self.loss.call(self.target, self.output))
        weights = cast(self.masked_weights, values.dtype)
        values = values * (weights if values.shape.ndims is None else with_rank_of(weights, values))
        return reduce_sum(values) if self.loss.reduction == "sum" else reduce_mean(values)

    def metric(self, identifier: Any) -> tuple[str, Metric]:
        if identifier in ("acc", "accuracy", "ce", "crossentropy"):
            is_binary = self.output.static_shape[-1] == 1 or self.function is losses.binary_crossentropy
            kind = (
                "binary"
                if is_binary
                else "sparse_categorical"
                if self.function is losses.sparse_categorical_crossentropy
                else "categorical"
            )
            name, suffix = ("acc", "accuracy") if identifier[0] == "a" else ("ce", "crossentropy")
            found = get_metric(f"{kind}_{suffix}")
        else:
            found = get_metric(identifier)
            name = getattr(found, "name", None) or getattr(found, "__name__", type(found).__name__)
        return name, found if isinstance(found, Metric) else means.MeanMetricWrapper(found, name)


class Compiled:
    """Which weights train, and which updates run, is settled here: later changes to `trainable` do not reach it."""

    def __init__(self, model: Any, arguments: dict[str, Any], targets: Any) -> None:
        self._model, names = model, model.output_names
        self.weights = model.trainable_weights
        self.updates = model.get_updates_for(None) + model.get_updates_for(model.inputs)
        columns = [per_output(arguments[key], names, key) for key in ("loss", "sample_weight_mode")]
        targets = per_output(targets or None if isinstance(targets, list) else targets, names, "target_tensors")
        self.heads = [
            Head(name, output, _as_loss(loss), target, mode)
            for name, output, loss, mode, target in zip(names, model.outputs, *columns, targets)
            if loss is not None
        ]
        self.fed_heads = [head for head in self.heads if is_placeholder(head.target)]
        self.metrics: list[Metric] = []
        self._results: list[tuple[str, Tensor]] = []
        with name_scope("loss"):
            self.total_loss = self._total_loss(
                dict(zip(names, per_output(arguments["loss_weights"], names, "loss_weights")))
            )
        with name_scope("metrics"):
            self._add_metrics(
                *(
                    dict(zip(names, _metrics_per_output(arguments[key], names)))
                    for key in ("metrics", "weighted_metrics")
                )
            )
        self.names = numbered_if_repeated(["loss", *(name for name, _ in self._results)])
        self._functions: dict[str, Function] = {}

    def _report(self, name: str, metric: Metric, *values: Any, **options: Any) -> None:
        self.metrics.append(metric)
        self._results.append((name, metric(*values, **options)))

    def _total_loss(self, factors: dict[str, Any]) -> Tensor:
        terms = []
        for head in self.heads:
            with name_scope(f"{head.name}_loss"):
                value = head.loss_value()
            if len(factors) > 1:
                self._report(f"{head.name}_loss", Mean(), value)
            terms.append(value if factors[head.name] is None else factors[head.name] * value)
        # One reading of `losses` serves both, since each makes the regularizers' ops anew.
        own = self._model.losses
        terms += self._model._depending_on(None, own) + self._model._depending_on(self._model.inputs, own)
        if not terms:
            raise ValueError("The model cannot be compiled because it has no loss to optimize.")
        return functools.reduce(operator.add, (cast(reduce_mean(term), terms[0].dtype) for term in terms))

    def _add_metrics(self, plain: dict[str, list[Any]], weighted: dict[str, list[Any]]) -> None:
        for head in self.heads:
            prefix = f"{head.name}_" if len(plain) > 1 else ""
            for table, kind, weights in (plain, "", head.mask), (weighted, "weighted_", head.masked_weights):
                for identifier in table[head.name]:
                    name, metric = head.metric(identifier)
                    self._report(
                        prefix + kind + name,
                        metric,
                        head.target,
                        head.output,
                        **({} if weights is None else {"sample_weight": weights}),
                    )
        added = [pair for layer in self._model._family() for pair in layer._metric_values]
        current = set(self._model._depending_on(self._model.inputs, [value for _, value in added]))
        for name, value in added:
            if value not in current:
                continue
            if (source := getattr(value, "_metric_obj", None)) is None:
                self._report(name, Mean(name), value)
            else:
                self.metrics.append(source)
                self._results.append((name, value))

    def reset_metrics(self) -> None:
        for metric in self.metrics:
            metric.reset_states()

    def function(self, mode: str) -> Function:
        """Takes the inputs, the targets, their weights and the learning phase."""
        if mode not in self._functions:
            model = self._model
            with self.total_loss.graph.as_default(), name_scope("training" if mode == "train" else "evaluation"):
                if mode == "train":
                    updates = self.updates + (
                        model.optimizer.get_updates(loss=self.total_loss, params=self.weights) if self.weights else []
                    )
                else:
                    updates = model._own_state_updates()
                feeds = [
                    *model._fed_inputs(),
                    *(head.target for head in self.fed_heads),
                    *(head.weights for head in self.fed_heads),
                    state.learning_phase(),
                ]
                self._functions[mode] = Function(
                    feeds, [self.total_loss, *(value for _, value in self._results)], updates, **model._function_kwargs
                )
            model._catch_up()
        return self._functions[mode]
