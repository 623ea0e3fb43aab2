"""Weights in HDF5: a group for each layer, with attributes that list the layers and their weights in order."""

import itertools
from typing import Any

import h5py
import numpy as np

from stillflow.api.keras.backend.values import batch_get_value, batch_set_value, int_shape
from stillflow.api.keras.layers.cells import GRUCell, LSTMCell
from stillflow.api.keras.layers.recurrent import RNN, from_cudnn_layout
from stillflow.api.keras.models.configs import VERSIONS
from stillflow.api.keras.models.network import numbered_if_repeated
from stillflow.api.platform.text import as_text
from stillflow.graph.conversion import constant
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.graph import Graph
from stillflow.runtime.session import Session

_NAMES_PER_ATTRIBUTE = 2000  # An attribute holds at most 64 kB.


def _write_names(group: Any, key: str, names: list[str]) -> None:
    chunks = [names[start : start + _NAMES_PER_ATTRIBUTE] for start in range(0, len(names), _NAMES_PER_ATTRIBUTE)] or [
        []
    ]
    for number, chunk in enumerate(chunks):
        group.attrs.create(
            f"{key}{number}" if len(chunks) > 1 else key,
            [name.encode() for name in chunk],
            dtype=h5py.string_dtype("ascii"),
        )


def _read_names(group: Any, key: str) -> list[str]:
    keys = (
        [key]
        if key in group.attrs
        else itertools.takewhile(group.attrs.__contains__, (f"{key}{number}" for number in itertools.count()))
    )
    return [as_text(name) for each in keys for name in group.attrs[each]]


def write_versions(group: Any) -> None:
    group.attrs.update({key: value.encode() for key, value in VERSIONS.items()})


def write_values(group: Any, weights: list[Any]) -> None:
    names = numbered_if_repeated(weight.name for weight in weights)
    _write_names(group, "weight_names", names)
    for name, value in zip(names, batch_get_value(weights)):
        group.create_dataset(name, data=value)


def read_values(group: Any) -> list[np.ndarray]:
    return [np.asarray(group[name]) for name in _read_names(group, "weight_names")]


def _stored_order(layer: Any) -> list[Any]:
    return layer.trainable_weights + layer.non_trainable_weights


def write_layers(group: Any, layers: list[Any]) -> None:
    write_versions(group)
    _write_names(group, "layer_names", [layer.name for layer in layers])
    for layer in layers:
        write_values(group.require_group(layer.name), _stored_order(layer))


def _converted(layer: Any, values: dict[Any, np.ndarray]) -> None:
    """Lets an LSTM or GRU read what its cuDNN twin wrote, and the reverse. The bias tells which wrote it."""
    cell = layer.cell
    if cell.bias is None or int_shape(cell.bias) == values[cell.bias].shape:
        return
    weights, width = [cell.kernel, cell.recurrent_kernel, cell.bias], cell.units * cell.gate_count
    kernel, recurrent_kernel, bias = (values[weight] for weight in weights)
    if bias.shape == (2 * width,):
        with Graph().as_default(), Session() as session:
            values.update(
                zip(
                    weights,
                    session.run(from_cudnn_layout(constant(kernel), constant(recurrent_kernel), bias, cell.gate_count)),
                )
            )
    elif int_shape(cell.bias) == (2 * width,) and bias.shape == ((2, width) if cell.gate_count == 3 else (width,)):
        values[cell.kernel] = np.hstack([block.T.reshape(block.shape) for block in np.hsplit(kernel, cell.gate_count)])
        values[cell.recurrent_kernel] = np.hstack([block.T for block in np.hsplit(recurrent_kernel, cell.gate_count)])
        values[cell.bias] = bias.ravel() if cell.gate_count == 3 else np.tile(bias / 2, 2)


def read_layers(group: Any, layers: list[Any], by_name: bool) -> None:
    """Changes no weight unless all fit."""
    if "layer_names" not in group.attrs and "layer_names0" not in group.attrs:
        raise ValueError("The file holds no Keras weights: it has no `layer_names`.")
    stored = [name for name in _read_names(group, "layer_names") if _read_names(group[name], "weight_names")]
    layers = [layer for layer in layers if layer.weights and (not by_name or layer.name in stored)]
    if not by_name and len(stored) != len(layers):
        raise ValueError(
            f"You are trying to load a weight file containing {len(stored)} layers into a model with {len(layers)} "
            "layers."
        )
    if not by_name and as_text(group.attrs.get("keras_version", "1")).startswith("1"):
        raise NotInStillflowError("weight files of Keras 1")
    values: dict[Any, np.ndarray] = {}
    for layer, name in zip(layers, [layer.name for layer in layers] if by_name else stored):
        weights, found = _stored_order(layer), read_values(group[name])
        if len(weights) != len(found):
            raise ValueError(
                f'Layer "{layer.name}" expects {len(weights)} weight(s), but "{name}" in the file has {len(found)}.'
            )
        values.update(zip(weights, found))
        for member in layer._family():
            if isinstance(member, RNN) and isinstance(member.cell, LSTMCell | GRUCell) and member.built:
                _converted(member, values)
    for weight, value in values.items():
        if not weight.shape.is_compatible_with(value.shape):
            raise ValueError(
                f"Shapes {weight.shape} and {value.shape} are incompatible: {weight.name} cannot take the saved weight."
            )
    batch_set_value(values.items())
