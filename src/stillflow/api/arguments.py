"""Checks that the API's functions share."""

from typing import Any


def either(name: str, value: Any, old_name: str, old_value: Any) -> Any:
    """The value of a parameter that also has an older name."""
    if old_value is None:
        return value
    if value is not None:
        raise ValueError(f"Cannot specify both '{old_name}' and '{name}'")
    return old_value
