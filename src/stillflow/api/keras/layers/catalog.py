"""Finding a layer or model class from a saved configuration."""

import functools
import importlib
from typing import Any

from stillflow.api.keras.catalogs import Catalog
from stillflow.api.keras.layer import Layer

_MODULES = """layers.attention layers.cells layers.convolution layers.core layers.elementwise layers.embedding
layers.inputs layers.lambdas layers.merging layers.normalization layers.pooling layers.recurrent layers.reshaping
layers.wrappers models.model models.sequential models.additions"""


@functools.cache
def _catalog() -> Catalog:
    # These modules need this one, so they load on first use.
    modules = [importlib.import_module(f"stillflow.api.keras.{name}") for name in _MODULES.split()]
    members = {name: value for module in modules for name, value in vars(module).items()}
    return Catalog(
        "layer",
        {name: value for name, value in members.items() if isinstance(value, type) and issubclass(value, Layer)},
    )


def deserialize_layer(config: Any, custom_objects: Any = None) -> Any:
    return _catalog().deserialize(config, custom_objects)
