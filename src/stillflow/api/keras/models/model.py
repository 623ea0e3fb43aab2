"""`tf.keras.Model`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from stillflow.api.keras import settings, state
from stillflow.api.keras.backend.values import Function, int_shape, is_placeholder
from stillflow.api.keras.callbacks.base import History
from stillflow.api.keras.models import feeding, files
from stillflow.api.keras.models.compiled import Compiled
from stillflow.api.keras.models.loops import run_evaluate, run_fit, run_predict
from stillflow.api.keras.models.network import Network
from stillflow.api.keras.nodes import lone_or_list
from stillflow.api.keras.optimizers.stock import get_optimizer
from stillflow.api.keras.ownership import Assignable
from stillflow.api.placeholders import placeholder
from stillflow.api.strategies import Strategy
from stillflow.graph import dtypes, nest
from stillflow.graph.composites import convert_to_tensor_or_indexed_slices
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import graph_of
from stillflow.ops import Tensor


class Model(Network):
    """A network that trains. Generators are read in the calling thread, so `workers` and its kin change nothing."""

    optimizer: Any = None
    stop_training = False
    history: Any = None
    _compile_arguments: Any = None
    _compiled: Compiled | None = None
    _predictor: Function | None = None
    _pending_restore: Any = None
    _function_kwargs: Any = {}
    _untracked_attributes = Network._untracked_attributes | {
        "_compile_arguments",
        "_function_kwargs",
        "_iterators",
        "_target_tensors",
    }

    @cached_property
    def _iterators(self) -> dict[Any, Any]:
        return {}

    def compile(
        self,
        optimizer: Any = "rmsprop",
        loss: Any = None,
        metrics: Any = None,
        loss_weights: Any = None,
        sample_weight_mode: Any = None,
        weighted_metrics: Any = None,
        target_tensors: Any = None,
        distribute: Any = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(distribute, Strategy | None):
            raise TypeError(f"`distribute` must be a tf.distribute.Strategy, not {distribute!r}")
        if kwargs.pop("run_eagerly", None):
            raise NotInStillflowError("compiling a Keras model with `run_eagerly`")
        kwargs.pop("experimental_run_tf_function", None)  # It concerns eager execution only.
        if unknown := kwargs.keys() - {"feed_dict", "fetches", "options", "run_metadata"}:
            raise TypeError(f"Invalid keyword argument(s) in `compile`: {unknown}")
        self.optimizer, self._function_kwargs, self._target_tensors = get_optimizer(optimizer), kwargs, target_tensors
        self._compile_arguments = {
            "loss": loss,
            "metrics": metrics,
            "weighted_metrics": weighted_metrics,
            "sample_weight_mode": sample_weight_mode,
            "loss_weights": loss_weights,
        }
        self._compiled = self._predictor = None
        if self.outputs:
            self._compilation()

    def _compilation(self) -> Compiled:
        if self._compile_arguments is None:
            raise RuntimeError(
                "You must compile your model before training/testing. Use `model.compile(optimizer, loss)`."
            )
        if self._compiled is None:
            with graph_of([*self.inputs, *self.outputs]).as_default():
                self._compiled = Compiled(self, self._compile_arguments, self._target_tensors)
        return self._compiled

    loss = Assignable(lambda self: (self._compile_arguments or {}).get("loss"))
    total_loss = Assignable(lambda self: self._compilation().total_loss)
    targets = Assignable(lambda self: [head.target for head in self._compilation().heads])
    metrics = Assignable(lambda self: list(self._compiled.metrics) if self._compiled else [])
    metrics_names = Assignable(lambda self: list(self._compiled.names) if self._compiled else ["loss"])

    def reset_metrics(self) -> None:
        if self._compiled:
            self._compiled.reset_metrics()

    def _ensure_inputs(self, x: Any) -> None:
        """A model without a graph gets one from the first data that it sees."""
        if self.outputs:
            return
        if isinstance(x, list) and not hasattr(x[0], "shape"):
            x = np.asarray(x)
        self.input_names = (
            sorted(x) if isinstance(x, dict) else [f"input_{index + 1}" for index in range(len(nest.flatten(x)))]
        )
        arrays = [feeding.as_array(each) for each in feeding.listed(x, self.input_names, "input")]
        self.inputs = [
            placeholder(
                settings.floatx() if each.dtype.kind == "f" else dtypes.as_dtype(each.dtype),
                [None, *each.shape[1:]],
                name,
            )
            for name, each in zip(self.input_names, arrays)
        ]
        self._nested_inputs = (
            dict(zip(self.input_names, self.inputs)) if isinstance(x, dict) else lone_or_list(self.inputs)
        )
        phase = {"training": state.learning_phase()} if "training" in self._call_parameters else {}
        self.outputs = nest.flatten(self(self._nested_inputs, **phase))
        self.output_names = [f"output_{index + 1}" for index in range(len(self.outputs))]

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        outputs = super().__call__(inputs, *args, **kwargs)
        if self._pending_restore:
            self._catch_up()
        return outputs

    def _catch_up(self) -> None:
        """Has every weight initialized, or restored if a checkpoint was loaded before it existed."""
        for weight in self.weights:
            state.track_variable(weight)
        if self._pending_restore:
            self._pending_restore.restore_new_values()

    def _fed_inputs(self) -> list[Any]:
        return [each for each in self.inputs if is_placeholder(each)]

    def _own_state_updates(self) -> list[Any]:
        return self._depending_on(self.inputs, self.state_updates)

    def _make_predict_function(self) -> Function:
        if self._predictor is None:
            with graph_of([*self.inputs, *self.outputs]).as_default():
                outputs = [convert_to_tensor_or_indexed_slices(output) for output in self.outputs]
                self._predictor = Function(
                    self._fed_inputs(), outputs, self._own_state_updates(), **self._function_kwargs
                )
            self._catch_up()
        return self._predictor

    def _make_train_function(self) -> Function:
        return self._compilation().function("train")

    def _run(self, mode: str, values: list[Any]) -> list[Any]:
        if mode == "predict":
            return self._make_predict_function()(values)
        return self._compilation().function(mode)([*values, mode == "train"])

    def _batch_size(self, given: int | None) -> int:
        fixed = (int_shape(self.inputs[0]) or [None])[0]
        if fixed and given and given != fixed:
            raise ValueError(
                f"The `batch_size` argument value {given} is incompatible with the specified batch size of your Input "
                f"Layer: {fixed}"
            )
        return given or fixed or 32

    def _batches(
        self,
        mode: str,
        data: Sequence[Any],
        batch_size: int | None,
        steps: int | None,
        shuffle: Any = False,
        class_weight: Any = None,
    ) -> Any:
        def prepare(x: Any, y: Any = None, sample_weight: Any = None) -> list[Any]:
            return feeding.standardized(self, mode, x, y, sample_weight, class_weight)

        if mode != "predict" and self._compile_arguments is None:
            self._compilation()
        if not feeding.is_stream(source := data[0]):
            values = prepare(*data)
            return feeding.ArrayBatches(values, self._batch_size(batch_size), steps, shuffle)
        if any(isinstance(each, Tensor) for each in nest.flatten(source)):
            source = tuple(data)
        elif any(each is not None for each in data[1:]):
            raise ValueError(
                "You should not specify a target or `sample_weight` when the input is a dataset or a generator."
            )
        return feeding.StreamBatches(self, source, steps, prepare, shuffle, restarts=mode != "train")

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: Any = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_freq: Any = 1,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        nb_epoch: int | None = None,
    ) -> History:
        batches, validation = (
            self._batches("train", (x, y, sample_weight), batch_size, steps_per_epoch, shuffle, class_weight),
            None,
        )
        if isinstance(validation_data, list | tuple):
            if len(validation_data) not in (2, 3):
                raise ValueError(
                    "When passing a `validation_data` argument, it must contain either 2 items (x_val, y_val), or 3 "
                    "items (x_val, y_val, val_sample_weights)."
                )
            is_sliced = feeding.is_stream(x) and not feeding.is_stream(validation_data[0])
            validation = self._batches("test", validation_data, batch_size, None if is_sliced else validation_steps)
        elif validation_data is not None:
            validation = self._batches("test", [validation_data], batch_size, validation_steps)
        elif 0 < validation_split < 1:
            if not isinstance(batches, feeding.ArrayBatches):
                raise ValueError(
                    "`validation_split` argument is not supported when the input is a dataset, a generator or tensors."
                )
            batches, validation = batches.split(validation_split, validation_steps)
        self._make_train_function()
        return run_fit(
            self, batches, validation, range(initial_epoch, nb_epoch or epochs), validation_freq, callbacks, verbose
        )

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: int = 1,
        sample_weight: Any = None,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Any:
        return run_evaluate(self, self._batches("test", (x, y, sample_weight), batch_size, steps), callbacks, verbose)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: int = 0,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
    ) -> Any:
        return run_predict(self, self._batches("predict", [x], batch_size, steps), callbacks, verbose)

    def fit_generator(
        self,
        generator: Any,
        steps_per_epoch: int | None = None,
        epochs: int = 1,
        verbose: int = 1,
        callbacks: Any = None,
        validation_data: Any = None,
        validation_steps: int | None = None,
        validation_freq: Any = 1,
        class_weight: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        shuffle: bool = True,
        initial_epoch: int = 0,
    ) -> History:
        return self.fit(
            generator,
            None,
            None,
            epochs,
            verbose,
            callbacks,
            0.0,
            validation_data,
            shuffle,
            class_weight,
            None,
            initial_epoch,
            steps_per_epoch,
            validation_steps,
            validation_freq,
        )

    def evaluate_generator(
        self,
        generator: Any,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        verbose: int = 0,
    ) -> Any:
        return self.evaluate(generator, verbose=verbose, steps=steps, callbacks=callbacks)

    def predict_generator(
        self,
        generator: Any,
        steps: int | None = None,
        callbacks: Any = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        verbose: int = 0,
    ) -> Any:
        return self.predict(generator, verbose=verbose, steps=steps, callbacks=callbacks)

    def _on_batch(self, mode: str, data: Sequence[Any], class_weight: Any = None, reset_metrics: bool = False) -> Any:
        results = self._run(mode, next(self._batches(mode, data, None, 1, class_weight=class_weight).epoch()))
        if reset_metrics:
            self.reset_metrics()
        return lone_or_list(results)

    def train_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, class_weight: Any = None, reset_metrics: bool = True
    ) -> Any:
        return self._on_batch("train", (x, y, sample_weight), class_weight, reset_metrics)

    def test_on_batch(self, x: Any, y: Any = None, sample_weight: Any = None, reset_metrics: bool = True) -> Any:
        return self._on_batch("test", (x, y, sample_weight), None, reset_metrics)

    def predict_on_batch(self, x: Any) -> Any:
        return self._on_batch("predict", [x])

    def save(
        self, filepath: Any, overwrite: bool = True, include_optimizer: bool = True, save_format: str | None = None
    ) -> None:
        files.save_model(self, filepath, overwrite, include_optimizer, save_format)

    def save_weights(self, filepath: Any, overwrite: bool = True, save_format: str | None = None) -> None:
        files.save_weights(self, filepath, overwrite, save_format)

    def load_weights(self, filepath: Any, by_name: bool = False) -> Any:
        return files.load_weights(self, filepath, by_name)
