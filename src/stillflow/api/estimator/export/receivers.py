"""What a SavedModel's signatures take, and the features that a model function gets from that."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable
from typing import Any, Self

from stillflow.api.estimator.inputs import features_and_labels
from stillflow.api.parsing.examples import parse_example
from stillflow.api.placeholders import placeholder
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.graph import Graph
from stillflow.ops import Tensor

SINGLE_FEATURE_DEFAULT_NAME = "feature"
SINGLE_LABEL_DEFAULT_NAME = "label"
SINGLE_RECEIVER_DEFAULT_NAME = "input"


def by_name(tensors: Any, default_name: str) -> dict[Any, Any]:
    return tensors if isinstance(tensors, dict) else {default_name: tensors}


def _check_tensor(tensor: Any, label: str) -> None:
    if not isinstance(tensor, Tensor | SparseTensor):
        raise ValueError(f"{label} must be a Tensor or SparseTensor.")


def wrap_and_check_input_tensors(tensors: Any, field_name: str, allow_int_keys: bool = False) -> dict[Any, Any]:
    if tensors is None:
        raise ValueError(f"{field_name}s must be defined.")
    named = by_name(tensors, SINGLE_RECEIVER_DEFAULT_NAME if field_name == "receiver_tensor" else field_name)
    for name, tensor in named.items():
        if not isinstance(name, str | int if allow_int_keys else str):
            raise ValueError(f"{field_name} keys must be strings{' or ints' if allow_int_keys else ''}: {name}.")
        _check_tensor(tensor, f"{field_name} {name}")
    return named


class ServingInputReceiver(
    namedtuple("ServingInputReceiver", "features receiver_tensors receiver_tensors_alternatives")
):
    """The model function gets a dict of features, even for one tensor."""

    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Self:
        features = wrap_and_check_input_tensors(features, "feature", allow_int_keys=True)
        receiver_tensors = wrap_and_check_input_tensors(receiver_tensors, "receiver_tensor")
        if (alternatives := receiver_tensors_alternatives) is not None:
            if not isinstance(alternatives, dict):
                raise ValueError(f"receiver_tensors_alternatives must be a dict: {alternatives}.")
            alternatives = {
                name: wrap_and_check_input_tensors(
                    by_name(tensors, SINGLE_RECEIVER_DEFAULT_NAME), "receiver_tensors_alternative"
                )
                for name, tensors in alternatives.items()
            }
        return super().__new__(cls, features, receiver_tensors, alternatives)


class TensorServingInputReceiver(
    namedtuple("TensorServingInputReceiver", "features receiver_tensors receiver_tensors_alternatives")
):
    """The model function gets one bare tensor."""

    def __new__(cls, features: Any, receiver_tensors: Any, receiver_tensors_alternatives: Any = None) -> Self:
        if features is None:
            raise ValueError("features must be defined.")
        _check_tensor(features, "feature")
        _, *receivers = ServingInputReceiver(features, receiver_tensors, receiver_tensors_alternatives)
        return super().__new__(cls, features, *receivers)


class UnsupervisedInputReceiver(ServingInputReceiver):
    def __new__(cls, features: Any, receiver_tensors: Any) -> Self:
        return super().__new__(cls, features, receiver_tensors)


class SupervisedInputReceiver(namedtuple("SupervisedInputReceiver", "features labels receiver_tensors")):
    def __new__(cls, features: Any, labels: Any, receiver_tensors: Any) -> Self:
        wrap_and_check_input_tensors(features, "feature", allow_int_keys=True)
        wrap_and_check_input_tensors(labels, "label")
        return super().__new__(cls, features, labels, wrap_and_check_input_tensors(receiver_tensors, "receiver_tensor"))


def build_parsing_serving_input_receiver_fn(
    feature_spec: dict[str, Any], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    def receive() -> ServingInputReceiver:
        examples = placeholder(dtypes.string, [default_batch_size], "input_example_tensor")
        return ServingInputReceiver(parse_example(examples, feature_spec), {"examples": examples})

    return receive


def _placeholders_like(tensors: Any, batch_size: int | None) -> Any:
    if isinstance(tensors, dict):
        return {name: _placeholders_like(tensor, batch_size) for name, tensor in tensors.items()}
    shape = None if tensors.shape.rank is None else [batch_size, *tensors.shape.as_list()[1:]]
    return placeholder(tensors.dtype, shape, tensors.op.name)


def build_raw_serving_input_receiver_fn(
    features: dict[str, Tensor], default_batch_size: int | None = None
) -> Callable[[], ServingInputReceiver]:
    def receive() -> ServingInputReceiver:
        placeholders = _placeholders_like(features, default_batch_size)
        return ServingInputReceiver(placeholders, by_name(placeholders, SINGLE_RECEIVER_DEFAULT_NAME).copy())

    return receive


def build_raw_supervised_input_receiver_fn(
    features: Any, labels: Any, default_batch_size: int | None = None
) -> Callable[[], SupervisedInputReceiver]:
    shared = by_name(features, SINGLE_RECEIVER_DEFAULT_NAME).keys() & by_name(labels, SINGLE_LABEL_DEFAULT_NAME).keys()
    if shared:
        raise ValueError(f"Features and labels must have distinct keys. Found overlapping keys: {shared}")

    def receive() -> SupervisedInputReceiver:
        inputs, targets = (_placeholders_like(tensors, default_batch_size) for tensors in (features, labels))
        receivers = by_name(inputs, SINGLE_RECEIVER_DEFAULT_NAME) | by_name(targets, SINGLE_LABEL_DEFAULT_NAME)
        return SupervisedInputReceiver(inputs, targets, receivers)

    return receive


def build_supervised_input_receiver_fn_from_input_fn(
    input_fn: Callable[..., Any], **input_fn_args: Any
) -> Callable[[], SupervisedInputReceiver]:
    with Graph().as_default():
        features, labels, _ = features_and_labels(input_fn(**input_fn_args))
    return build_raw_supervised_input_receiver_fn(features, labels)
