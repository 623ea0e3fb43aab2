"""The loops of `fit`, `evaluate` and `predict`."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from stillflow.api.keras.callbacks.base import CallbackList, History
from stillflow.api.keras.callbacks.progress import ProgbarLogger
from stillflow.api.keras.nodes import lone_or_list


def _callbacks_for(model: Any, mode: str, given: Any, batches: Any, verbose: int, **params: Any) -> CallbackList:
    names = [] if mode == "predict" else model.metrics_names
    callbacks = CallbackList(
        [
            *([ProgbarLogger("steps" if batches.samples is None else "samples", names[1:])] if verbose else []),
            *(given or ()),
        ]
    )
    callbacks.set_model(model)
    names = names + [f"val_{name}" for name in names if params.get("do_validation")]
    callbacks.set_params(
        {
            "batch_size": batches.batch_size,
            "epochs": 1,
            "steps": batches.steps,
            "samples": batches.samples,
            "verbose": verbose,
            "do_validation": False,
            "metrics": names,
        }
        | params
    )
    return callbacks


def _steps(model: Any, mode: str, batches: Any, callbacks: CallbackList) -> Iterator[tuple[int, list[Any]]]:
    """The weight of each batch in an average, and its results."""
    for index, values in enumerate(batches.epoch()):
        # TensorFlow weighs by size the batches of arrays, and in training those of generators.
        is_sized = batches.samples is not None or (batches.is_from_python and mode == "train")
        size = values[0].shape[0] if is_sized else 1
        logs = {"batch": index, "size": size}
        callbacks.call(f"on_{mode}_batch_begin", index, logs)
        results = model._run(mode, values)
        logs |= {"outputs": results} if mode == "predict" else dict(zip(model.metrics_names, results))
        callbacks.call(f"on_{mode}_batch_end", index, logs)
        yield size, results
        if mode == "train" and model.stop_training:
            return


def _measured(model: Any, mode: str, batches: Any, callbacks: CallbackList) -> tuple[list[Any], int]:
    """The mean loss and the metrics of one epoch, and its number of steps."""
    model.reset_metrics()
    total, weight, count = 0.0, 0, 0
    results: list[Any] = []
    for size, results in _steps(model, mode, batches, callbacks):
        total, weight, count = total + float(results[0]) * size, weight + size, count + 1
    return [np.float64(total / weight), *results[1:]] if count else [], count


def run_fit(
    model: Any, batches: Any, validation: Any, epochs: range, validation_freq: Any, given: Any, verbose: int
) -> History:
    history = model.history = History()
    if verbose and batches.samples is not None:
        print(
            f"Train on {batches.samples} samples"
            + (f", validate on {validation.samples} samples" if validation and validation.samples else "")
        )
    callbacks = _callbacks_for(
        model, "train", [*(given or ()), history], batches, verbose, epochs=epochs.stop, do_validation=bool(validation)
    )
    model.stop_training = False
    callbacks.call("on_train_begin", {})
    for epoch in epochs:
        callbacks.call("on_epoch_begin", epoch, {})
        results, count = _measured(model, "train", batches, callbacks)
        if count < (batches.steps or 1) and not model.stop_training:
            warnings.warn("Your input ran out of data; interrupting training. Does it need `repeat()`?", stacklevel=3)
            model.stop_training = True
        logs = dict(zip(model.metrics_names, results))
        is_due = (
            (epoch + 1) % validation_freq == 0 if isinstance(validation_freq, int) else epoch + 1 in validation_freq
        )
        if validation and is_due and not model.stop_training:
            logs |= {
                f"val_{name}": value
                for name, value in zip(model.metrics_names, _tested(model, validation, CallbackList(given or ())))
            }
        if count:
            callbacks.call("on_epoch_end", epoch, logs)
        if model.stop_training:
            break
    callbacks.call("on_train_end", {})
    return history


def _tested(model: Any, batches: Any, callbacks: CallbackList) -> list[Any]:
    callbacks.call("on_test_begin", {})
    results, count = _measured(model, "test", batches, callbacks)
    if not count:
        raise ValueError("The data to evaluate on has no batches left.")
    callbacks.call("on_test_end", {})
    return results


def run_evaluate(model: Any, batches: Any, given: Any, verbose: int) -> Any:
    return lone_or_list(_tested(model, batches, _callbacks_for(model, "test", given, batches, verbose)))


def run_predict(model: Any, batches: Any, given: Any, verbose: int) -> Any:
    callbacks = _callbacks_for(model, "predict", given, batches, verbose)
    callbacks.call("on_predict_begin", {})
    columns = zip(*(results for _, results in _steps(model, "predict", batches, callbacks)))
    outputs = [np.concatenate(list(map(np.atleast_1d, column))) for column in columns]
    callbacks.call("on_predict_end", {})
    return lone_or_list(outputs)
