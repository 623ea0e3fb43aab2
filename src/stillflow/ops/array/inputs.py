"""Checks of the small inputs that steer array ops: axes, counts and lists of sizes."""

from typing import Any

from stillflow.ops import Spec


def single(value: Any, what: str) -> Any:
    """A static input that is one number. Like TensorFlow, this takes a vector of one element for it."""
    if not isinstance(value, list):
        return value
    if len(value) != 1 or isinstance(value[0], list):
        raise ValueError(f"{what} must be a scalar: it must have exactly one element, but it is {value}")
    return value[0]


def known_scalar(spec: Spec) -> Any:
    """The value of an input that must have rank 0, or None."""
    spec.shape.with_rank(0)
    return spec.value
