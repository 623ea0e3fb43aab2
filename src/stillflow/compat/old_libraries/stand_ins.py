"""Classes that take their old arguments."""

from collections.abc import Callable
from typing import Any


def made_by(make: Callable[..., Any], today: Any) -> Any:
    """A stand-in for a class, which calls `make` for an instance but still serves `isinstance` and subclasses."""

    class StandIn(type(today)):  # type: ignore[misc]
        def __call__(cls, *arguments: Any, **options: Any) -> Any:
            return make(*arguments, **options) if cls is stand_in else super().__call__(*arguments, **options)

        def __instancecheck__(cls, instance: Any) -> bool:
            return today in type(instance).__mro__ if cls is stand_in else super().__instancecheck__(instance)

    stand_in = StandIn(today.__name__, (today,), {})
    return stand_in
