"""Finds an op type's declaration, and the gradients and shape functions that programs register."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from stillflow.graph import hooks
from stillflow.graph.errors import NotInStillflowError

Function = TypeVar("Function", bound=Callable[..., Any])

# Values are subclasses of `stillflow.ops.declaration.Op`.
_declarations: dict[str, Any] = {}
registered_gradients: dict[str, Callable[..., Any] | None] = {}
registered_shapes: dict[str, Callable[..., Any] | None] = {}


def declare(op_type: str, declaration: Any) -> None:
    if _declarations.setdefault(op_type, declaration) is not declaration:
        raise KeyError(f"The op type {op_type} is declared twice")


def declaration_of(op_type: str) -> Any:
    if op_type not in _declarations and op_type not in all_declarations():
        raise NotInStillflowError(f"the op type {op_type!r}")
    return _declarations[op_type]


def all_declarations() -> dict[str, Any]:
    hooks.load_op_declarations()
    return _declarations


class RegisterGradient:
    """Decorates `function(op, *output_gradients)` as the gradient of an op type or of an override's name."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError("op_type must be a string")
        self._op_type = op_type

    def __call__(self, function: Function) -> Function:
        _register_gradient(self._op_type, function)
        return function


class RegisterShape:
    """Decorates `function(op)`, whose list of shapes adds to what is known of the outputs of an op type."""

    def __init__(self, op_type: str) -> None:
        if not isinstance(op_type, str):
            raise TypeError("op_type must be a string")
        self._op_type = op_type

    def __call__(self, function: Callable[..., Any] | None) -> Callable[..., Any] | None:
        registered_shapes[self._op_type] = function
        return function


def no_gradient(op_type: str) -> None:
    """Declares that no gradient passes through an op type."""
    _register_gradient(op_type, None)


def _register_gradient(op_type: str, function: Callable[..., Any] | None) -> None:
    if op_type in registered_gradients:
        raise KeyError(f"Registering two gradient with name {op_type!r}!")
    registered_gradients[op_type] = function
