"""Callbacks that write the logs to files."""

import csv
import warnings
from typing import Any

import numpy as np

from stillflow.api.keras import state
from stillflow.api.keras.callbacks.base import Callback
from stillflow.api.summary import summaries
from stillflow.api.summary.writer import FileWriter
from stillflow.formats import messages
from stillflow.formats.paths import AnyPath, local_path


class CSVLogger(Callback):
    def __init__(self, filename: AnyPath, separator: str = ",", append: bool = False) -> None:
        self.filename, self.sep, self.append = local_path(filename), separator, append

    def on_train_begin(self, logs: Any = None) -> None:
        self.keys: list[str] | None = None
        with open(self.filename, "a" if self.append else "w", encoding="utf-8"):
            pass

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.keys = self.keys or sorted(logs)
        with open(self.filename, "a", newline="", encoding="utf-8") as file:
            header = [] if file.tell() else [["epoch", *self.keys]]
            csv.writer(file, delimiter=self.sep).writerows(
                [*header, [epoch, *(logs.get(key, "NA") for key in self.keys)]]
            )


class TensorBoard(Callback):
    """Writes the graph, the logs, and histograms of the weights. It profiles nothing."""

    def __init__(
        self,
        log_dir: AnyPath = "./logs",
        histogram_freq: int = 0,
        batch_size: int = 32,
        write_graph: bool = True,
        write_grads: bool = False,
        write_images: bool = False,
        embeddings_freq: int = 0,
        embeddings_layer_names: Any = None,
        embeddings_metadata: Any = None,
        embeddings_data: Any = None,
        update_freq: Any = "epoch",
        profile_batch: int = 2,
    ) -> None:
        if embeddings_freq or (histogram_freq and (write_grads or write_images)):
            warnings.warn("The TensorBoard callback writes no gradients, images or embeddings.", stacklevel=2)
        self.log_dir, self.histogram_freq, self.write_graph = log_dir, histogram_freq, write_graph
        self.update_freq = 1 if update_freq == "batch" else update_freq
        self._batches = self._unwritten = 0

    def set_model(self, model: Any) -> None:
        self.model, self.sess = model, state.get_session(model.outputs or ())
        self.writer = FileWriter(self.log_dir, self.sess.graph if self.write_graph else None)
        with self.sess.graph.as_default():
            self._histograms = [
                summaries.histogram(weight.name.replace(":", "_"), weight, [])
                for weight in model.weights
                if self.histogram_freq
            ]

    def _write(self, prefix: str, logs: Any, step: int) -> None:
        summary = messages.Summary()
        for name in sorted((logs or {}).keys() - {"batch", "size"}):
            summary.value.add(tag=prefix + name, simple_value=float(np.mean(logs[name])))
        self.writer.add_summary(summary, step)

    def on_batch_end(self, batch: int, logs: Any = None) -> None:
        self._unwritten += (logs or {}).get("size", 1)
        if self.update_freq != "epoch" and self._unwritten >= self.update_freq:
            self._write("batch_", logs, self._batches)
            self._unwritten = 0
        self._batches += 1

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._write("epoch_", logs, epoch)
        for histogram in (
            self.sess.run(self._histograms) if self.histogram_freq and epoch % self.histogram_freq == 0 else ()
        ):
            self.writer.add_summary(histogram, epoch)
        self.writer.flush()

    def on_train_end(self, logs: Any = None) -> None:
        self.writer.close()
