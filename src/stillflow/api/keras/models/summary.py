"""The table that `Model.summary` prints."""

from collections.abc import Iterator
from typing import Any

from stillflow.api.keras.backend.values import count_params, int_shape
from stillflow.api.keras.models.configs import calls_by_layer
from stillflow.graph import nest


def _output_shape(layer: Any) -> Any:
    shapes = {str(nest.map_structure(int_shape, node.output_tensors)) for node in layer._calls}
    return "multiple" if len(shapes) != 1 else layer.output_shape


def _is_a_chain(model: Any) -> bool:
    if model._topology is None:
        return True
    steps = model._topology.steps
    sources = [id(x) for node in steps for x in node.dependencies()]
    return len(model.inputs) == len(model.outputs) == 1 and len(sources) == len(set(sources)) == len(steps) == len(
        {node.outbound_layer for node in steps}
    )


def summary_lines(model: Any, width: int | None, positions: Any) -> Iterator[str]:
    is_chain = _is_a_chain(model)
    width = width or (65 if is_chain else 98)
    positions = positions or ([0.45, 0.85, 1.0] if is_chain else [0.33, 0.55, 0.67, 1.0])
    edges = [int(width * each) for each in positions] if positions[-1] <= 1 else positions
    calls = {} if is_chain else calls_by_layer(model)

    def row(*cells: Any) -> str:
        line = ""
        for cell, edge in zip(cells, edges):
            line = (f"{line[:-1]} {cell}" if line else str(cell))[:edge].ljust(edge)
        return line

    yield from [
        f'Model: "{model.name}"',
        "_" * width,
        row("Layer (type)", "Output Shape", "Param #", "Connected to"),
        "=" * width,
    ]
    for layer in model.layers:
        histories = [x._keras_history for node in calls.get(layer, ()) for x in node.dependencies()]
        first, *others = [f"{source.name}[{call}][{output}]" for source, call, output in histories] or [""]
        yield row(
            f"{layer.name} ({type(layer).__name__})", _output_shape(layer), sum(map(count_params, layer.weights)), first
        )
        yield from (row("", "", "", each) for each in others)
        yield ("=" if layer is model.layers[-1] else "_") * width
    total, trainable = (sum(map(count_params, weights)) for weights in (model.weights, model.trainable_weights))
    yield from [
        f"Total params: {total:,}",
        f"Trainable params: {trainable:,}",
        f"Non-trainable params: {total - trainable:,}",
        "_" * width,
    ]
