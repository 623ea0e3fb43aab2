"""Finding an initializer, a layer or the like from its name or its saved configuration."""

import inspect
from collections.abc import Mapping
from typing import Any, Self

custom_objects: dict[str, Any] = {}


def get_custom_objects() -> dict[str, Any]:
    return custom_objects


class CustomObjectScope:
    def __init__(self, *args: Mapping[str, Any]) -> None:
        self._given = args

    def __enter__(self) -> Self:
        self._outer = dict(custom_objects)
        for objects in self._given:
            custom_objects.update(objects)
        return self

    def __exit__(self, *error: object) -> None:
        custom_objects.clear()
        custom_objects.update(self._outer)


def by_name(*members: Any) -> dict[str, Any]:
    return {member.__name__: member for member in members}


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
        with CustomObjectScope(custom_objects or {}):
            return found.from_config(config["config"]) if hasattr(found, "from_config") else found(**config["config"])

    def resolve(self, identifier: Any, custom_objects: Mapping[str, Any] | None = None) -> Any:
        """As `get`, but the name of a function gives that function."""
        return identifier if callable(identifier) else self.deserialize(identifier, custom_objects)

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


def deserialize_keras_object(
    identifier: Any, module_objects: Any = None, custom_objects: Any = None, printable_module_name: str = "object"
) -> Any:
    return Catalog(printable_module_name, module_objects or {}).resolve(identifier, custom_objects)
