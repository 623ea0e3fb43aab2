"""The base classes of everything that `tf.train.Checkpoint` can save."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

OBJECT_GRAPH_PROTO_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"
VARIABLE_VALUE_KEY = "VARIABLE_VALUE"


class TrackableReference(NamedTuple):
    name: str
    ref: Any


class Trackable:
    """Has named dependencies, and perhaps values of its own. Subclasses need not call `__init__`."""

    def _maybe_initialize_trackable(self) -> None:
        vars(self).setdefault("_tracked_by_name", {})

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        if not is_trackable(trackable):
            raise TypeError(f"Trackable._track_trackable() passed type {type(trackable)}, not a Trackable.")
        self._maybe_initialize_trackable()
        tracked = vars(self)["_tracked_by_name"]
        if tracked.get(name, trackable) is not trackable and not overwrite:
            raise ValueError(f"A Trackable named {name!r} is already declared as a dependency. Use overwrite=True.")
        tracked[name] = trackable
        return trackable

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        return _references(vars(self).get("_tracked_by_name", {}).items())

    def _lookup_dependency(self, name: str) -> Any:
        return dict(self._checkpoint_dependencies).get(name)

    def _gather_saveables_for_checkpoint(self) -> dict[str, Any]:
        """The object's own values: each a variable, or a function from a checkpoint key to a `SaveableObject`."""
        return {}


class AutoTrackable(Trackable):
    """Depends on the trackable objects in its attributes, also within lists and dicts."""

    _untracked_attributes: ClassVar[frozenset[str]] = frozenset()  # for a subclass's bookkeeping

    @property
    def _checkpoint_dependencies(self) -> list[TrackableReference]:
        unsaved = vars(self).get("_unsaved", ())
        attributes = {
            name: value
            for name, value in self._tracked_attributes().items()
            if is_trackable(value) and id(value) not in unsaved
        }
        return _references((dict(super()._checkpoint_dependencies) | attributes).items())

    def _no_dependency(self, value: Any) -> Any:
        """Keeps the value out of checkpoints when it becomes an attribute."""
        vars(self)["_unsaved"] = vars(self).get("_unsaved", {}) | {id(value): value}
        return value

    def _tracked_attributes(self) -> dict[str, Any]:
        skipped = self._untracked_attributes | {"_tracked_by_name", "_unsaved"}
        return {name: value for name, value in vars(self).items() if name not in skipped}


def is_trackable(value: Any) -> bool:
    """As in TensorFlow 1.15, what a tuple or a set holds is not saved."""
    return isinstance(value, Trackable | list | dict)


def dependencies_of(value: Any) -> list[TrackableReference]:
    if isinstance(value, Trackable):
        return value._checkpoint_dependencies
    if not isinstance(value, Mapping):
        return _references((str(index), item) for index, item in enumerate(value))
    found = _references(value.items())
    for key, item in found:
        if not isinstance(key, str) and isinstance(item, Trackable):
            raise ValueError(f"Unable to save a dict with the non-string key {key!r}, which holds {item!r}.")
    return [TrackableReference(str(key), item) for key, item in found]


def _references(items: Iterable[tuple[Any, Any]]) -> list[TrackableReference]:
    return [TrackableReference(name, item) for name, item in items if is_trackable(item)]
