"""Output shapes of layers without weights, found by calling them in a scratch graph."""

from collections.abc import Callable
from typing import Any

from stillflow.api.keras import settings
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.placeholders import placeholder
from stillflow.graph import nest
from stillflow.graph.graph import Graph
from stillflow.graph.tensor_shape import TensorShape


def is_one_shape(shapes: Any) -> bool:
    return not nest.is_sequence(shapes) or not any(
        nest.is_sequence(x) or isinstance(x, TensorShape) for x in nest.children(shapes)
    )


def map_shapes(function: Callable[[TensorShape], Any], shapes: Any) -> Any:
    """As `map_structure`, but a tuple of sizes is one leaf."""
    if is_one_shape(shapes):
        return function(TensorShape(shapes))
    return nest.sequence_like(shapes, [map_shapes(function, each) for each in nest.children(shapes)])


def shape_list(shapes: Any) -> list[TensorShape]:
    return nest.flatten(map_shapes(TensorShape, shapes))


class TracedLayer(StockLayer):
    def compute_output_shape(self, input_shape: Any) -> Any:
        with Graph().as_default():
            inputs = map_shapes(lambda sizes: placeholder(self.dtype or settings.floatx(), sizes), input_shape)
            return nest.map_structure(lambda x: x.shape, self.call(inputs))
