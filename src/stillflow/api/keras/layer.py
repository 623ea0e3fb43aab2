"""`tf.keras.layers.Layer`."""

from __future__ import annotations

import functools
import inspect
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from stillflow.api.keras import constraints, initializers, nodes, old_scopes, regularizers, settings, state
from stillflow.api.keras.input_spec import assert_input_compatibility
from stillflow.api.keras.ownership import Assignable, Owner, add_new
from stillflow.api.variables.creation import create_variable
from stillflow.api.variables.per_graph import state_of
from stillflow.api.variables.variable import VariableAggregation, VariableSynchronization, is_trainable
from stillflow.graph import dtypes, nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_default_graph, graph_of, name_scope
from stillflow.graph.stacks import pushed
from stillflow.graph.tensor_shape import to_shape
from stillflow.graph.walks import reachable
from stillflow.ops import Operation, Tensor, raw

_KEYWORDS = {"input_dim", "input_shape", "batch_input_shape", "batch_size", "weights", "activity_regularizer"}


def snake_case(class_name: str) -> str:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=.)(?=[A-Z][a-z0-9])", "_", class_name).lower()
    return f"private{name}" if name.startswith("_") else name


def count_name(name: str, namespace: str = "") -> int:
    """How many layers have now taken this default name."""
    counts: Counter[tuple[str, str]] = state_of(get_default_graph(), "layer names", Counter)
    counts[namespace, name] += 1
    return counts[namespace, name]


def _shape_tuples(tensors: Any) -> Any:
    return nest.map_structure(lambda x: to_shape(x.shape).dims, tensors)


class Layer(Owner):
    """Makes its weights in `build` before its first call, and its ops in `call`."""

    built = False
    supports_masking = False
    input_spec: Any = None
    activity_regularizer: Callable[[Any], Any] | None = None
    _dtype: str | None = None
    _initial_weights: Any = None
    _given_name: Any = None

    @cached_property
    def _name(self) -> str:  # type: ignore[override]
        return self._default_name()

    def __init__(
        self, trainable: bool = True, name: Any = None, dtype: Any = None, dynamic: bool = False, **kwargs: Any
    ) -> None:
        if unknown := kwargs.keys() - _KEYWORDS:
            raise TypeError("Keyword argument not understood:", min(unknown))
        if dynamic:
            raise NotInStillflowError("dynamic layers, which need eager execution")
        self._trainable = trainable
        self._given_name = name
        self._name = name or self._default_name()
        self._dtype = None if dtype is None else dtypes.as_dtype(dtype).base_dtype.name
        self.activity_regularizer = regularizers.get(kwargs.get("activity_regularizer"))
        self._initial_weights = kwargs.get("weights")
        if "batch_input_shape" in kwargs:
            self._batch_input_shape = tuple(kwargs["batch_input_shape"])
        elif "input_shape" in kwargs or "input_dim" in kwargs:
            sizes = kwargs.get("input_shape", [kwargs.get("input_dim")])
            self._batch_input_shape = (kwargs.get("batch_size"), *sizes)

    def _default_name(self) -> str:
        name = snake_case(type(self).__name__)
        number = count_name(name) - (0 if old_scopes.are_used() else 1)
        return f"{name}_{number}" if number else name

    @cached_property
    def _old_scope(self) -> old_scopes.LayerScope:
        return old_scopes.LayerScope(self._given_name or snake_case(type(self).__name__))

    @cached_property
    def _calls(self) -> list[nodes.Node]:
        return []

    @cached_property
    def _call_parameters(self) -> list[str]:
        return list(inspect.signature(self.call).parameters)

    name = Assignable(lambda self: self._name)
    dtype = Assignable(lambda self: self._dtype)
    input = Assignable(lambda self: self._first_call().input_tensors)
    output = Assignable(lambda self: self._first_call().output_tensors)
    input_shape = Assignable(lambda self: _shape_tuples(self._first_call().input_tensors))
    output_shape = Assignable(lambda self: _shape_tuples(self._first_call().output_tensors))
    input_mask = Assignable(lambda self: nodes.masks_of(self.input))
    output_mask = Assignable(lambda self: nodes.masks_of(self.output))
    inbound_nodes = _inbound_nodes = Assignable(lambda self: self._calls)

    def _first_call(self) -> nodes.Node:
        if not self._calls:
            raise AttributeError(f"Layer {self._name} has never been called, and so has no input or output.")
        return self._calls[0]

    def get_input_at(self, node_index: int) -> Any:
        return self._calls[node_index].input_tensors

    def get_output_at(self, node_index: int) -> Any:
        return self._calls[node_index].output_tensors

    def get_input_shape_at(self, node_index: int) -> Any:
        return _shape_tuples(self.get_input_at(node_index))

    def get_output_shape_at(self, node_index: int) -> Any:
        return _shape_tuples(self.get_output_at(node_index))

    def add_weight(
        self,
        name: str | None = None,
        shape: Any = None,
        dtype: Any = None,
        initializer: Any = None,
        regularizer: Any = None,
        trainable: bool | None = None,
        constraint: Any = None,
        partitioner: Any = None,
        use_resource: bool | None = None,
        synchronization: Any = VariableSynchronization.AUTO,
        aggregation: Any = VariableAggregation.NONE,
        **kwargs: Any,
    ) -> Any:
        """From 1.9, makes a variable in the open name scope, whatever the variable scope and the partitioner."""
        dtype = dtypes.as_dtype(dtype or self._dtype or settings.floatx()).base_dtype
        self._dtype = self._dtype or dtype.name
        if initializer is None:
            initializer = "glorot_uniform" if dtype.is_floating else "zeros"
        initializer = initializers.get(initializer)
        initializer = initializer() if isinstance(initializer, type) else initializer
        trainable = is_trainable(trainable, synchronization)
        sizes = list(to_shape(() if shape is None else shape))
        make = functools.partial(self._old_scope.get_weight, shape=sizes) if old_scopes.are_used() else create_variable
        variable = make(
            functools.partial(initializer, sizes, dtype=dtype),
            trainable and self.trainable,
            name=name,
            dtype=dtype,
            constraint=constraints.get(constraint),
            use_resource=use_resource is not False,
            synchronization=synchronization,
            aggregation=aggregation,
            **kwargs,
        )
        self._track(variable, trainable, name)
        state.track_variable(variable)
        if (regularizer := regularizers.get(regularizer)) is not None:
            penalty = functools.partial(self._penalty, variable.op.name, regularizer, variable)
            self.add_loss(old_scopes.first_penalty(variable, penalty) if old_scopes.are_used() else penalty)
        return variable

    @staticmethod
    def _penalty(name: str, regularizer: Callable[[Any], Any], variable: Any) -> Any:
        with name_scope(f"{name}/Regularizer", values=[variable]):
            return regularizer(variable)

    def add_variable(self, *args: Any, **kwargs: Any) -> Any:
        return self.add_weight(*args, **kwargs)

    def add_loss(self, losses: Any, inputs: Any = None) -> None:
        """Takes tensors, and functions that make one whenever `losses` is read."""
        for loss in nest.flatten(losses):
            if callable(loss):
                self._callable_losses.append(loss)
            elif loss is not None:
                add_new(self._losses, added := [convert_to_tensor(loss)])
                old_scopes.collect(GraphKeys.REGULARIZATION_LOSSES, added)

    def add_update(self, updates: Any, inputs: Any = None) -> None:
        made = (update() if callable(update) else update for update in nest.flatten(updates))
        add_new(self._updates, [each if isinstance(each, Operation) else _op_of(each) for each in made])

    def add_metric(self, value: Any, aggregation: str | None = None, name: str | None = None) -> None:
        """Takes the result of a `Metric`, or a tensor to average."""
        metric = getattr(value, "_metric_obj", None)
        if metric is None and (aggregation != "mean" or name is None):
            raise ValueError("Please provide a name and `aggregation='mean'` for a metric that is a plain tensor.")
        self._metric_values.append((name or value._metric_obj.name, value))

    def get_losses_for(self, inputs: Any) -> list[Any]:
        return self._depending_on(inputs, self.losses)

    def get_updates_for(self, inputs: Any) -> list[Any]:
        return self._depending_on(inputs, self.updates)

    def _depending_on(self, inputs: Any, items: list[Any]) -> list[Any]:
        """With None, those that depend on no input that the layer or one inside it has had."""
        calls = (call for layer in self._family() for call in layer._calls)  # type: ignore[attr-defined]
        sources = [call.input_tensors for call in calls] if inputs is None else inputs
        starts = {source for source in nest.flatten(sources, expand_composites=True) if isinstance(source, Tensor)}
        successors = defaultdict(list)
        for node in reachable(items, _predecessors):  # Loops have cycles, so there is no order to go through.
            for earlier in _predecessors(node):
                successors[earlier].append(node)
        if inputs is None:  # What an inner layer is given may come from weights alone, as a learnt prior does.
            roots = [
                node for node in successors if isinstance(node, Operation) and node.type != "Const" and not node.inputs
            ]
            weights = {op for op in roots if op.type in ("VarHandleOp", "VariableV2")}
            data = reachable([op for op in roots if op not in weights], successors.__getitem__)
            starts -= set(reachable(weights, successors.__getitem__)) - set(data)
        after = reachable(starts, successors.__getitem__)
        return [item for item in items if (item in after) == (inputs is not None)]

    def build(self, input_shape: Any) -> None:
        self.built = True

    def call(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return inputs

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        with graph_of(nest.flatten(inputs)).as_default(), self._name_scope():
            inputs = nest.map_structure(
                lambda x: convert_to_tensor(x) if isinstance(x, np.ndarray | float | int) else x, inputs
            )
            assert_input_compatibility(self.input_spec, inputs, self._name)
            if not self.built:
                self._build_for(inputs)
            arguments = dict(zip(self._call_parameters[1:], args)) | kwargs
            mask = arguments.get("mask")
            if mask is None and (mask := nodes.masks_of(inputs)) is not None and self._takes("mask", args):
                kwargs["mask"] = mask
            with pushed(state.training_arguments(), self._settle_training(args, kwargs)):
                outputs = self.call(inputs, *args, **kwargs)
            outputs = self._recorded(nodes.Node(self, inputs, outputs, arguments), mask)
            if self.activity_regularizer:
                self._regularize_activity(self.activity_regularizer, outputs)
            if self._updates and (self.trainable or self.stateful):
                old_scopes.collect(GraphKeys.UPDATE_OPS, self._updates)
            if self._initial_weights is not None:
                self.set_weights(vars(self).pop("_initial_weights"))
            return outputs

    def _takes(self, keyword: str, args: tuple[Any, ...]) -> bool:
        return keyword in self._call_parameters[1 + len(args) :]

    def _recorded(self, node: nodes.Node, mask: Any) -> Any:
        """The outputs, with their masks and their history."""
        inputs, is_functional = node.input_tensors, bool(node.dependencies())
        if is_functional:
            node.output_tensors = nodes.distinct_outputs(node.output_tensors, inputs)
        outputs = nest.flatten(node.output_tensors)
        has_masking = self.supports_masking or type(self).compute_mask is not Layer.compute_mask
        if has_masking and any(nodes.mask_of(output) is None for output in outputs):
            for output, each in zip(outputs, nest.flatten(self.compute_mask(inputs, mask))):
                nodes.with_mask(output, each)
        self._calls.append(node)
        if is_functional:
            nodes.stamp(node)
        return node.output_tensors

    def compute_mask(self, inputs: Any, mask: Any = None) -> Any:
        if not self.supports_masking and any(each is not None for each in nest.flatten(mask)):
            raise TypeError(f"Layer {self._name} does not support masking, but was passed an input_mask: {mask}")
        return mask

    def _name_scope(self) -> Any:
        return self._old_scope.opened(reuse=bool(self._calls)) if old_scopes.are_used() else name_scope(self._name)

    def _build_for(self, inputs: Any) -> None:
        leaves = nest.flatten(inputs)
        if self._dtype is None and leaves and isinstance(getattr(leaves[0], "dtype", None), dtypes.DType):
            self._dtype = leaves[0].dtype.base_dtype.name
        self.build(nest.map_structure(lambda x: getattr(x, "shape", None), inputs))
        self.built = True

    def _settle_training(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A call that leaves `training` open gets that of the layer around it, or else a fixed learning phase."""
        by_position = dict(zip(self._call_parameters[1:], args))
        training = by_position.get("training", kwargs.get("training"))
        if training is None:
            training = state.training_arguments()[-1]
        if training is None:
            training = state.fixed_learning_phase()
        if training is not None and self._takes("training", args):
            kwargs["training"] = training
        return training

    def _regularize_activity(self, regularizer: Callable[[Any], Any], outputs: Any) -> None:
        with name_scope("ActivityRegularizer"):
            for output in nest.flatten(outputs):
                loss = regularizer(output)
                self.add_loss(loss / raw.Cast(raw.Shape(output)[0], DstT=loss.dtype))

    def apply(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return self(inputs, *args, **kwargs)

    def compute_output_shape(self, input_shape: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define compute_output_shape")

    def count_params(self) -> int:
        if not self.built:
            raise ValueError(f"You tried to call `count_params` on {self._name}, but the layer isn't built.")
        return sum(weight.shape.num_elements() for weight in self.weights)

    def get_weights(self) -> list[np.ndarray]:
        return state.session_with(weights).run(weights) if (weights := self.weights) else []

    def set_weights(self, weights: Any) -> None:
        own = self.weights
        if len(own) != len(weights):
            raise ValueError(
                f'You called `set_weights(weights)` on layer "{self._name}" with a weight list of length '
                f"{len(weights)}, but the layer was expecting {len(own)} weights."
            )
        for variable, value in zip(own, weights):
            if not variable.shape.is_compatible_with(np.shape(value)):
                raise ValueError(
                    f"Layer weight shape {variable.shape} not compatible with provided weight shape {np.shape(value)}"
                )
        session = state.session_with(own) if own else None
        for variable, value in zip(own, weights):
            variable.load(value, session)

    def get_config(self) -> dict[str, Any]:
        config = {"name": self._name, "trainable": self.trainable}
        if hasattr(self, "_batch_input_shape"):
            config["batch_input_shape"] = self._batch_input_shape
        return config | {"dtype": self._dtype}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


def _op_of(update: Any) -> Operation:
    return update.op if hasattr(update, "op") else convert_to_tensor(update).op


def _predecessors(node: Any) -> list[Any]:
    return [*node.inputs, *node.control_inputs] if isinstance(node, Operation) else [node.op]
