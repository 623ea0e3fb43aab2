"""From a record to its items."""

from collections.abc import Iterable, Mapping
from typing import Any

from stillflow.api.parsing.examples import parse_single_example
from stillflow.api.slim.data.items import ItemHandler


class DataDecoder:
    def decode(self, data: Any, items: Any) -> list[Any]:
        raise NotImplementedError(f"{type(self).__name__} must define decode")

    def list_items(self) -> list[str]:
        raise NotImplementedError(f"{type(self).__name__} must define list_items")


class TFExampleDecoder(DataDecoder):
    def __init__(self, keys_to_features: Mapping[str, Any], items_to_handlers: Mapping[str, ItemHandler]) -> None:
        self._keys_to_features, self._items_to_handlers = keys_to_features, items_to_handlers

    def list_items(self) -> list[str]:
        return list(self._items_to_handlers)

    def decode(self, serialized_example: Any, items: Iterable[str] | None = None) -> list[Any]:
        features = parse_single_example(serialized_example, self._keys_to_features)
        handlers = [self._items_to_handlers[item] for item in items or self.list_items()]
        return [handler.tensors_to_item({key: features[key] for key in handler.keys}) for handler in handlers]
