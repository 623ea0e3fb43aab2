"""What the stock layers share: arguments that may be given by name, and that make up the configuration."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.keras import activations, catalogs, constraints, initializers, regularizers
from stillflow.api.keras.layer import Layer
from stillflow.graph.tensor_shape import TensorShape, to_shape

_LOOKUPS = {
    "activation": activations.get,
    "initializer": initializers.get,
    "regularizer": regularizers.get,
    "constraint": constraints.get,
}


class StockLayer(Layer):
    _settings: Sequence[str] = ()

    def _configure(self, arguments: dict[str, Any]) -> None:
        """Initializes the layer from its constructor's `locals()`, each of which becomes an attribute."""
        settings = {key: value for key, value in arguments.items() if key not in ("self", "__class__", "kwargs")}
        common = {key: settings.pop(key) for key in ("trainable", "name") if key in settings}
        super().__init__(**common, **arguments["kwargs"])
        for key, value in settings.items():
            lookup = _LOOKUPS.get(key.rpartition("_")[2])
            setattr(self, key, lookup(value) if lookup else value)
        self._settings = tuple(settings)

    def _add_configured(self, name: str, shape: Any, prefix: str | None = None, **options: Any) -> Any:
        """Adds a weight with the initializer, regularizer and constraint that the settings give it."""
        kinds = "initializer", "regularizer", "constraint"
        configured = {kind: getattr(self, f"{prefix or name}_{kind}", None) for kind in kinds}
        return self.add_weight(name=name, shape=shape, **configured | options)

    def get_config(self) -> dict[str, Any]:
        config = super().get_config()
        for key in self._settings:
            value = getattr(self, key)
            config[key] = catalogs.serialize(value) if key.rpartition("_")[2] in _LOOKUPS else value
        return config

    def compute_output_shape(self, input_shape: Any) -> TensorShape:
        shape = to_shape(input_shape)
        return TensorShape(None if shape.rank is None else self._output_sizes(list(shape)))

    def _output_sizes(self, sizes: list[Any]) -> list[Any]:
        return sizes
