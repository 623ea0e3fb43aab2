"""The ready-made models as functions from features to logits."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.callables import call_with_named
from stillflow.api.canned.models import Deep, Linear
from stillflow.api.estimator.modes import ModeKeys
from stillflow.ops import Tensor


def call_logit_fn(logit_fn: Callable[..., Any], features: Any, mode: str, params: Any, config: Any) -> Any:
    logits = call_with_named(logit_fn, features=features, mode=mode, params=params, config=config)
    named = logits if isinstance(logits, dict) else {"": logits}
    if not all(isinstance(key, str) and isinstance(value, Tensor) for key, value in named.items()):
        raise ValueError(f"logit_fn should return a Tensor or a dictionary mapping strings to Tensors: {logits}")
    return logits


def linear_logit_fn_builder(units: int, feature_columns: Any, sparse_combiner: str = "sum") -> Callable[..., Tensor]:
    part = Linear(None, 0, tuple(feature_columns), None, sparse_combiner)
    return lambda features: part.logits(features, units, False, 0)


def dnn_logit_fn_builder(
    units: int,
    hidden_units: Sequence[int],
    feature_columns: Any,
    activation_fn: Any,
    dropout: Any,
    input_layer_partitioner: Any,
    batch_norm: bool = False,
) -> Callable[..., Tensor]:
    if not isinstance(units, int):
        raise ValueError(f"units must be an int.  Given type: {type(units)}")
    part = Deep(
        None, 0, tuple(feature_columns), input_layer_partitioner, hidden_units, activation_fn, dropout, batch_norm
    )
    return lambda features, mode: part.logits(features, units, mode == ModeKeys.TRAIN, 0)
