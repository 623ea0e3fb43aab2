"""`tf.Module`."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from stillflow.api.structures import flatten_with_tuple_paths
from stillflow.api.tracking.trackable import AutoTrackable
from stillflow.api.variables.variable import Variable
from stillflow.graph import scopes


def snake_case(class_name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])", "_", class_name).lower()


class Module(AutoTrackable):
    """A named holder of variables and other modules."""

    _TF_MODULE_IGNORED_PROPERTIES: frozenset[str] = frozenset()  # attributes in which no variable is looked for

    def __init__(self, name: str | None = None) -> None:
        if name is not None and not re.fullmatch(r"[a-zA-Z_]\w*", name, re.ASCII):
            raise ValueError(f"{name!r} is not a valid module name. It must be a valid Python identifier.")
        self._name = snake_case(type(self).__name__) if name is None else name
        with scopes.name_scope(self._name) as self._scope_name:
            pass

    def __setattr__(self, name: str, value: Any) -> None:
        """As in TensorFlow, a property with no setter accepts the value that it has."""
        try:
            super().__setattr__(name, value)
        except AttributeError:
            if not hasattr(self, name) or getattr(self, name) is not value:
                raise

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> Any:
        return scopes.name_scope(self._scope_name)

    @property
    def variables(self) -> tuple[Any, ...]:
        return tuple(self._flatten(predicate=lambda item: isinstance(item, Variable)))

    @property
    def trainable_variables(self) -> tuple[Any, ...]:
        return tuple(self._flatten(predicate=lambda item: isinstance(item, Variable) and item.trainable))

    @property
    def submodules(self) -> tuple[Any, ...]:
        return tuple(self._flatten(predicate=lambda item: isinstance(item, Module)))

    def _flatten(
        self,
        recursive: bool = True,
        predicate: Callable[[Any], bool] | None = None,
        attribute_traversal_key: Callable[[str], Any] | None = None,
        with_path: bool = False,
    ) -> Iterator[Any]:
        """A module's own leaves by attribute name, then its submodules'. Only with paths may a leaf come twice."""
        seen = {id(self)}
        stack: list[tuple[tuple[Any, ...], Module, set[int]]] = [((), self, {id(self)})]
        while stack:
            prefix, module, ancestors = stack.pop()
            attributes, below = module._tracked_attributes(), []
            attributes["_tracked_by_name"] = list(vars(module).get("_tracked_by_name", {}).values())
            for name in sorted(attributes.keys() - module._TF_MODULE_IGNORED_PROPERTIES, key=attribute_traversal_key):
                for path, leaf in flatten_with_tuple_paths(attributes[name]):
                    if id(leaf) in seen and not with_path:
                        continue
                    seen.add(id(leaf))
                    if predicate is None or predicate(leaf):
                        yield ((*prefix, name, *path), leaf) if with_path else leaf
                    if recursive and isinstance(leaf, Module) and id(leaf) not in ancestors:
                        below.append(((*prefix, name, *path), leaf, ancestors | {id(leaf)}))
            stack += reversed(below)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def scoped(self: Module, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return method(self, *args, **kwargs)

        return scoped
