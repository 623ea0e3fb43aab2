"""`Callback`, and those that every `fit` has."""

from collections.abc import Iterable
from typing import Any


class Callback:
    model: Any = None
    params: Any = None
    validation_data: Any = None

    def set_params(self, params: dict[str, Any]) -> None:
        self.params = params

    def set_model(self, model: Any) -> None:
        self.model = model

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self.on_batch_begin(batch, logs)

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.on_batch_end(batch, logs)

    def _ignore(self, *args: Any, **kwargs: Any) -> None:
        """The events that a subclass may take up."""

    _ignored: Any = _ignore
    on_batch_begin = on_batch_end = on_epoch_begin = on_epoch_end = on_train_begin = on_train_end = _ignored
    on_test_begin = on_test_end = on_test_batch_begin = on_test_batch_end = _ignored
    on_predict_begin = on_predict_end = on_predict_batch_begin = on_predict_batch_end = _ignored


class CallbackList:
    def __init__(self, callbacks: Iterable[Any] = ()) -> None:
        self.callbacks = list(callbacks)

    def call(self, event: str, *args: Any) -> None:
        for callback in self.callbacks:
            getattr(callback, event)(*args)

    def set_model(self, model: Any) -> None:
        self.call("set_model", model)

    def set_params(self, params: dict[str, Any]) -> None:
        self.call("set_params", params)


class History(Callback):
    def on_train_begin(self, logs: Any = None) -> None:
        self.epoch: list[int] = []
        self.history: dict[str, list[Any]] = {}

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.epoch.append(epoch)
        for name, value in (logs or {}).items():
            self.history.setdefault(name, []).append(value)


class LambdaCallback(Callback):
    def __init__(
        self,
        on_epoch_begin: Any = None,
        on_epoch_end: Any = None,
        on_batch_begin: Any = None,
        on_batch_end: Any = None,
        on_train_begin: Any = None,
        on_train_end: Any = None,
        **kwargs: Any,
    ) -> None:
        events = {key: value for key, value in locals().items() if key.startswith("on_") and value is not None}
        vars(self).update(events | kwargs)
