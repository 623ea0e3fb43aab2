"""Callbacks that stop training, change its learning rate or save its best weights."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.keras.backend.values import get_value, set_value
from stillflow.api.keras.callbacks.base import Callback
from stillflow.api.keras.models.network import Network
from stillflow.formats.paths import AnyPath


class _Watching(Callback):
    def _watch(self, monitor: str, mode: str, min_delta: float = 0) -> None:
        self.monitor, self.min_delta = monitor, abs(min_delta)
        self._sign = (
            1 if mode == "max" or (mode != "min" and ("acc" in monitor or monitor.startswith("fmeasure"))) else -1
        )
        self.best = -self._sign * np.inf

    def _is_logged(self, logs: Any) -> bool:
        if self.monitor not in logs:
            warnings.warn(
                f"{type(self).__name__} watches `{self.monitor}`, which is not available. Available metrics are: "
                f"{', '.join(logs)}",
                stacklevel=2,
            )
        return self.monitor in logs

    def _improved(self, logs: Any) -> bool:
        if is_better := self._sign * logs[self.monitor] - self.min_delta > self._sign * self.best:
            self.best = logs[self.monitor]
        return is_better


class EarlyStopping(_Watching):
    def __init__(
        self,
        monitor: str = "val_loss",
        min_delta: float = 0,
        patience: int = 0,
        verbose: int = 0,
        mode: str = "auto",
        baseline: float | None = None,
        restore_best_weights: bool = False,
    ) -> None:
        self._watch(monitor, mode, min_delta)
        self.patience, self.verbose, self.baseline, self.restore_best_weights = (
            patience,
            verbose,
            baseline,
            restore_best_weights,
        )
        self.on_train_begin()

    def on_train_begin(self, logs: Any = None) -> None:
        self.wait = self.stopped_epoch = 0
        self.best, self.best_weights = -self._sign * np.inf if self.baseline is None else self.baseline, None

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not self._is_logged(logs):
            return
        if self._improved(logs):
            self.wait, self.best_weights = 0, self.model.get_weights() if self.restore_best_weights else None
            return
        self.wait += 1
        if self.wait >= self.patience:
            self.stopped_epoch, self.model.stop_training = epoch, True
            if self.best_weights is not None:
                self.model.set_weights(self.best_weights)
            if self.verbose:
                print(f"Epoch {epoch + 1:05d}: early stopping")


class ReduceLROnPlateau(_Watching):
    def __init__(
        self,
        monitor: str = "val_loss",
        factor: float = 0.1,
        patience: int = 10,
        verbose: int = 0,
        mode: str = "auto",
        min_delta: float = 0.0001,
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float | None = None,
    ) -> None:
        if factor >= 1:
            raise ValueError("ReduceLROnPlateau does not support a factor >= 1.0.")
        self._watch(monitor, mode, min_delta if epsilon is None else epsilon)
        self.factor, self.patience, self.verbose, self.cooldown, self.min_lr = (
            factor,
            patience,
            verbose,
            cooldown,
            min_lr,
        )
        self.on_train_begin()

    def on_train_begin(self, logs: Any = None) -> None:
        self.best, self.wait, self.cooldown_counter = -self._sign * np.inf, 0, 0

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        rate = logs["lr"] = get_value(self.model.optimizer.lr)
        if not self._is_logged(logs):
            return
        if self.cooldown_counter:
            self.cooldown_counter, self.wait = self.cooldown_counter - 1, 0
        if self._improved(logs):
            self.wait = 0
        elif not self.cooldown_counter:
            self.wait += 1
            if self.wait >= self.patience and float(rate) > self.min_lr:
                set_value(self.model.optimizer.lr, rate := max(float(rate) * self.factor, self.min_lr))
                self.cooldown_counter, self.wait = self.cooldown, 0
                if self.verbose:
                    print(f"\nEpoch {epoch + 1:05d}: ReduceLROnPlateau reducing learning rate to {rate}.")


class LearningRateScheduler(Callback):
    def __init__(self, schedule: Callable[..., float], verbose: int = 0) -> None:
        self.schedule, self.verbose = schedule, verbose

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if not hasattr(self.model.optimizer, "lr"):
            raise ValueError('Optimizer must have a "lr" attribute.')
        try:
            rate = self.schedule(epoch, float(get_value(self.model.optimizer.lr)))
        except TypeError:  # Older schedules take the epoch alone.
            rate = self.schedule(epoch)
        if not isinstance(rate, float | np.floating):
            raise ValueError('The output of the "schedule" function should be float.')
        set_value(self.model.optimizer.lr, rate)
        if self.verbose:
            print(f"\nEpoch {epoch + 1:05d}: LearningRateScheduler reducing learning rate to {rate}.")

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        logs["lr"] = get_value(self.model.optimizer.lr)


class TerminateOnNaN(Callback):
    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        if not np.isfinite(logs["loss"]):
            print(f"Batch {batch}: Invalid loss, terminating training")
            self.model.stop_training = True


class ModelCheckpoint(_Watching):
    """A number as `save_freq` counts samples."""

    def __init__(
        self,
        filepath: AnyPath,
        monitor: str = "val_loss",
        verbose: int = 0,
        save_best_only: bool = False,
        save_weights_only: bool = False,
        mode: str = "auto",
        save_freq: Any = "epoch",
        period: int = 1,
    ) -> None:
        if save_freq != "epoch" and not isinstance(save_freq, int):
            raise ValueError(f"Unrecognized save_freq: {save_freq}")
        self._watch(monitor, mode)
        self.filepath, self.verbose, self.save_freq, self.period = str(filepath), verbose, save_freq, period
        self.save_best_only, self.save_weights_only = save_best_only, save_weights_only
        self._epoch = self._since_saving = 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._epoch = epoch

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        if self.save_freq != "epoch":
            self._count(logs["size"], self.save_freq, logs)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self.save_freq == "epoch":
            self._epoch = epoch
            self._count(1, self.period, logs)

    def _count(self, amount: int, due: int, logs: Any) -> None:
        self._since_saving += amount
        if self._since_saving < due:
            return
        self._since_saving, path = 0, self.filepath.format(epoch=self._epoch + 1, **logs)
        if self.save_best_only and not (self._is_logged(logs) and self._improved(logs)):
            return
        if self.verbose:
            print(f"\nEpoch {self._epoch + 1:05d}: saving model to {path}")
        is_subclassed = type(self.model).get_config is Network.get_config and not self.model._is_graph_network
        (self.model.save_weights if self.save_weights_only or is_subclassed else self.model.save)(path)
