"""Finding an initializer, a layer or the like from its name or its saved configuration."""

import inspect
from collections.abc import Mapping
from typing import Any

custom_objects: dict[str, Any] = {}


def get_custom_objects() -> dict[str, Any]:
    return custom_objects


def serialize(instance: Any) -> Any:
    if instance is None:
        return None
    if hasattr(instance, "get_config"):
        return {"class_name": type(instance).__name__, "config": instance.get_config()}
    if hasattr(instance, "__name__"):
        return instance.__name__
    raise ValueError(f"Cannot serialize {instance!r}")


class Catalog:
    """The named objects of one kind. A program's custom objects come before them."""

    def __init__(self, kind: str, members: Mapping[str, Any]) -> None:
        self._kind, self._members = kind, members

    def deserialize(self, config: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        if config is None:
            return None
        if isinstance(config, str):
            found = self._find(config, custom_objects)
            return found() if inspect.isclass(found) else found
        if not (isinstance(config, dict) and {"class_name", "config"} <= config.keys()):
            raise ValueError(f"Improper config format: {config}")
        found = self._find(config["class_name"], custom_objects)
        return found.from_config(config["config"]) if hasattr(found, "from_config") else found(**config["config"])

    def get(self, identifier: Any) -> Any:
        if callable(identifier):
            return identifier
        if isinstance(identifier, str):
            return self.deserialize({"class_name": identifier, "config": {}})
        if isinstance(identifier, dict | None):
            return self.deserialize(identifier)
        raise ValueError(f"Could not interpret {self._kind} identifier: {identifier!r}")

    def _find(self, name: str, given: Mapping[str, Any] | None) -> Any:
        for objects in given or {}, custom_objects, self._members:
            if name in objects:
                return objects[name]
        raise ValueError(f"Unknown {self._kind}: {name}")
