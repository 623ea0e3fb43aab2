"""Going on from where an evaluation or a filtering ended, with an estimator or with its SavedModel."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.queues.producers import limit_epochs
from stillflow.api.timeseries.feature_keys import STATE, TIMES, SavedModelLabels, State
from stillflow.api.timeseries.readers import Features, batched_arrays
from stillflow.graph import nest


def state_to_dictionary(state_tuple: Any) -> Features:
    return {f"{State.STATE_PREFIX}_{number:02}": part for number, part in enumerate(nest.flatten(state_tuple))}


def canonicalize_times_or_steps_from_output(times: Any, steps: int | None, previous_model_output: Features) -> Any:
    """The times to predict, of shape [batch, length]."""
    if (times is None) == (steps is None):
        raise ValueError("Exactly one of `steps` and `times` must be specified.")
    last = previous_model_output[TIMES][:, -1:]
    if steps is not None:
        return last + np.arange(1, steps + 1)
    times = np.atleast_2d(times)
    if len(times) != len(last):
        raise ValueError(f"`times` must have the batch size of the previous output, {len(last)}, not {len(times)}.")
    if (times[:, :1] <= last).any():
        raise ValueError("Prediction times must be after the corresponding previous model output.")
    return times


def predict_continuation_input_fn(
    evaluation: Features, steps: int | None = None, times: Any = None, exogenous_features: Features | None = None
) -> Callable[[], Any]:
    times = canonicalize_times_or_steps_from_output(times, steps, evaluation)
    features = {STATE: evaluation[STATE], TIMES: times, **(exogenous_features or {})}
    return lambda: (nest.map_structure(lambda value: limit_epochs(value, 1), features), None)


def predict_continuation(
    continue_from: Features,
    signatures: Any,
    session: Any,
    steps: int | None = None,
    times: Any = None,
    exogenous_features: Features | None = None,
) -> Features:
    times = canonicalize_times_or_steps_from_output(times, steps, continue_from)
    features = {TIMES: times, **(exogenous_features or {}), **_flat_state(continue_from)}
    return _serve(SavedModelLabels.PREDICT, signatures, session, features)


def cold_start_filter(signatures: Any, session: Any, features: Features) -> Features:
    return _serve(SavedModelLabels.COLD_START_FILTER, signatures, session, batched_arrays(features, False))


def filter_continuation(continue_from: Features, signatures: Any, session: Any, features: Features) -> Features:
    features = batched_arrays(features, False) | _flat_state(continue_from)
    return _serve(SavedModelLabels.FILTER, signatures, session, features)


def _flat_state(results: Features) -> Features:
    if STATE in results:
        return state_to_dictionary(results[STATE])
    return {key: value for key, value in results.items() if key.startswith(State.STATE_PREFIX)}


def _serve(label: str, signatures: Any, session: Any, features: Features) -> Features:
    signature = signatures.signature_def[label]
    if unknown := sorted(features.keys() - set(signature.inputs)):
        raise KeyError(f"The signature {label!r} has no input for {unknown}")
    feeds = {signature.inputs[key].name: value for key, value in features.items()}
    return session.run({key: output.name for key, output in signature.outputs.items()}, feeds) | {
        TIMES: features[TIMES]
    }
