"""Saving and loading models and their weights."""

import contextlib
import json
import os
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import h5py

from stillflow.api.keras import catalogs, losses, state
from stillflow.api.keras.catalogs import CustomObjectScope
from stillflow.api.keras.layers.catalog import deserialize_layer
from stillflow.api.keras.measures.catalog import get_metric
from stillflow.api.keras.models import hdf5
from stillflow.api.keras.models.configs import as_json
from stillflow.api.keras.optimizers.base import TFOptimizer
from stillflow.api.keras.optimizers.stock import deserialize_optimizer
from stillflow.api.saving.repairs import meant_prefix
from stillflow.api.saving.state import record_relative
from stillflow.api.tracking.savers import Savers
from stillflow.api.tracking.status import LoadStatus
from stillflow.api.variables.per_graph import state_of
from stillflow.formats import atomic
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph.errors import NotInStillflowError
from stillflow.runtime.session import Session


def _may_write(path: str, overwrite: bool) -> bool:
    return (
        overwrite
        or not os.path.isfile(path)
        or input(f"[WARNING] {path} already exists - overwrite? [y/n]").strip().lower() == "y"
    )


@contextlib.contextmanager
def _writing(target: Any) -> Iterator[Any]:
    """A failure leaves the file that was there."""
    if isinstance(target, h5py.Group):
        yield target
        return
    with atomic.temporary_beside(path := local_path(target)) as temporary:
        with h5py.File(temporary, "w") as file:
            yield file
        atomic.rename(temporary, path)


def _reading(source: Any) -> Any:
    return contextlib.nullcontext(source) if isinstance(source, h5py.Group) else h5py.File(local_path(source), "r")


def _check_built(model: Any) -> None:
    if not model.built and not model.weights:
        raise ValueError(
            f"Weights for model {model.name} have not yet been created. Call it on inputs, or call `build()`."
        )
    model._catch_up()


def save_model(
    model: Any, filepath: Any, overwrite: bool = True, include_optimizer: bool = True, save_format: str | None = None
) -> None:
    if save_format == "tf":
        raise NotInStillflowError("saving a Keras model as a SavedModel. Use HDF5, or `tf.saved_model.simple_save`")
    description = model.to_json()
    _check_built(model)
    if not isinstance(filepath, h5py.Group) and not _may_write(local_path(filepath), overwrite):
        return
    with _writing(filepath) as file:
        hdf5.write_versions(file)
        file.attrs["model_config"] = description.encode()
        hdf5.write_layers(file.create_group("model_weights"), model.layers)
        if include_optimizer and isinstance(model.optimizer, TFOptimizer):
            warnings.warn(
                "The model is saved without its `tf.train` optimizer. Compile it again after loading.", stacklevel=3
            )
        elif include_optimizer and model.optimizer is not None:
            training = model._compile_arguments | {"optimizer_config": catalogs.serialize(model.optimizer)}
            file.attrs["training_config"] = json.dumps(training, default=as_json).encode()
            if model.optimizer.weights:
                hdf5.write_values(file.create_group("optimizer_weights"), model.optimizer.weights)


def _revived(config: Any, revive: Callable[[Any], Any]) -> Any:
    if isinstance(config, dict):
        return (
            revive(config) if "class_name" in config else {key: _revived(each, revive) for key, each in config.items()}
        )
    if isinstance(config, list):
        return [_revived(each, revive) for each in config]
    return revive(config) if config in catalogs.custom_objects else config


def load_model(filepath: Any, custom_objects: Any = None, compile: bool = True) -> Any:
    if not isinstance(filepath, h5py.Group) and os.path.isdir(local_path(filepath)):
        raise NotInStillflowError("loading a Keras model from a SavedModel. Use `tf.saved_model.load`")
    with _reading(filepath) as file, CustomObjectScope(custom_objects or {}):
        if "model_config" not in file.attrs:
            raise ValueError("No model found in config file. If it holds only weights, use `load_weights`.")
        model = model_from_json(file.attrs["model_config"])
        hdf5.read_layers(file["model_weights"], model.layers, by_name=False)
        if compile and "training_config" in file.attrs:
            _compile_as_saved(model, file)
    return model


def _compile_as_saved(model: Any, file: Any) -> None:
    saved = json.loads(file.attrs["training_config"])
    metrics = {key: _revived(saved.get(key), get_metric) for key in ("metrics", "weighted_metrics")}
    model.compile(
        deserialize_optimizer(saved["optimizer_config"]),
        _revived(saved["loss"], losses.get),
        loss_weights=saved["loss_weights"],
        sample_weight_mode=saved["sample_weight_mode"],
        **metrics,
    )
    if "optimizer_weights" in file:
        try:
            if model.outputs:
                model._make_train_function()
            else:
                model.optimizer.iterations  # noqa: B018 (It is made on first use, and comes first.)
                model.optimizer._create_slots(model.trainable_weights)
            model.optimizer.set_weights(hdf5.read_values(file["optimizer_weights"]))
        except ValueError as error:
            warnings.warn(
                f"The saved optimizer state does not fit, so the optimizer starts afresh. {error}", stacklevel=3
            )


def model_from_json(json_string: str | bytes, custom_objects: Any = None) -> Any:
    return deserialize_layer(json.loads(json_string), custom_objects)


def _is_hdf5_name(path: str) -> bool:
    return path.endswith((".h5", ".hdf5", ".keras"))


def _session_of(model: Any) -> Session:
    return state.get_session(model.weights)


def save_weights(model: Any, filepath: AnyPath, overwrite: bool, save_format: str | None) -> None:
    path = local_path(filepath)
    chosen = (save_format or ("h5" if _is_hdf5_name(path) else "tf")).lower().strip()
    if chosen not in ("h5", "hdf5", "keras", "tf", "tensorflow"):
        raise ValueError(f'Unknown format "{save_format}". Was expecting one of {{"tf", "h5"}}.')
    is_checkpoint = chosen in ("tf", "tensorflow")
    if is_checkpoint and _is_hdf5_name(path):
        raise ValueError(f'save_weights got save_format="tf", but the filepath ("{path}") looks like an HDF5 file.')
    _check_built(model)
    if not _may_write(f"{path}.index" if is_checkpoint else path, overwrite):
        return
    if not is_checkpoint:
        with _writing(path) as file:
            hdf5.write_layers(file, model.layers)
        return
    with (session := _session_of(model)).graph.as_default():
        saver = state_of(session.graph, "keras savers", Savers).for_saving(model)
    saver.save(session, path, write_meta_graph=False, write_state=False)
    record_relative(os.path.dirname(path), path, [path])


class _Restore(LoadStatus):
    """Gives each weight its value once, also one that is made after the checkpoint was loaded."""

    def __init__(self, model: Any, prefix: str) -> None:
        self._session = _session_of(model)
        self._done: set[str] = set()
        with self._session.graph.as_default():
            super().__init__(model, state_of(self._session.graph, "keras savers", Savers), prefix)

    def restore_new_values(self) -> None:
        with self._session.graph.as_default():
            if new := [value for value in self._values() if value.key not in self._done]:
                self._savers.of(new).restore(state.get_session(), self._prefix)
                self._done.update(value.key for value in new)


def load_weights(model: Any, filepath: AnyPath, by_name: bool) -> LoadStatus | None:
    path = local_path(filepath)
    if _is_hdf5_name(path) or h5py.is_hdf5(path):
        if not model.built and not model.weights:
            raise ValueError(
                "Unable to load weights saved in HDF5 format into a model which has not created its variables yet. "
                "Call the Model first, then load the weights."
            )
        model._pending_restore = None
        with _reading(path) as file:
            hdf5.read_layers(
                file.get("model_weights", file) if "layer_names" not in file.attrs else file, model.layers, by_name
            )
        return None
    if by_name:
        raise NotImplementedError(
            "Weights may only be loaded based on topology into Models when loading TensorFlow-formatted weights (got "
            "by_name=True to load_weights)."
        )
    status = _Restore(model, meant_prefix(path))
    status.assert_nontrivial_match()
    model._pending_restore = status
    model._catch_up()
    return status
