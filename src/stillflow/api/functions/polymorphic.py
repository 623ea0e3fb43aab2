"""`tf.function` and `defun`: a Python function that is traced once for each kind of arguments."""

from __future__ import annotations

import functools
import inspect
import types
import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from stillflow.api.autograph.conversion import to_graph
from stillflow.api.data.specs import TensorSpec
from stillflow.api.functions.concrete import ConcreteFunction, trace
from stillflow.api.variables.per_graph import state_of
from stillflow.graph import nest
from stillflow.graph.composites import Composite
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.functions import outermost
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import Tensor

_run_untraced = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Makes each call run the Python function itself, which here builds its ops in the caller's graph."""
    global _run_untraced
    _run_untraced = bool(run_eagerly)


class Defun:
    """What `defun` makes. Each trace may create variables."""

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Sequence[Any] | None = None,
        autograph: bool = True,
    ) -> None:
        if input_signature is not None and not (
            isinstance(input_signature, list | tuple)
            and all(isinstance(leaf, TensorSpec) for leaf in nest.flatten(input_signature))
        ):
            raise TypeError(f"input_signature must be a nested sequence of TensorSpecs, but is {input_signature!r}")
        functools.update_wrapper(self, python_function, updated=())
        self.python_function, self._autograph = python_function, autograph
        self.input_signature = None if input_signature is None else tuple(input_signature)
        self._signature = inspect.signature(python_function)
        self._name = getattr(python_function, "__name__", type(python_function).__name__)
        self._methods: dict[int, Defun] = {}

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """Each instance has traces of its own."""
        if instance is None:
            return self
        if id(instance) not in self._methods:
            self._methods[id(instance)] = type(self)(
                _weakly_bound(self.python_function, instance, self._autograph), self.input_signature, False
            )
            weakref.finalize(instance, self._methods.pop, id(instance))
        return _BoundFunction(self._methods[id(instance)], instance)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        arguments = self._arguments(args, kwargs)
        tensors = [leaf for leaf in nest.flatten(list(arguments.values()), True) if isinstance(leaf, Tensor)]
        return self._concrete(arguments).call_flat(tensors)

    def get_concrete_function(self, *args: Any, **kwargs: Any) -> ConcreteFunction:
        if self.input_signature is not None and not args and not kwargs:
            args = self.input_signature
        return self._concrete(self._arguments(args, kwargs))

    def _arguments(self, args: Sequence[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
        """By name, with tensors for arrays, and for whatever the signature describes."""
        bound = self._signature.bind(*args, **kwargs)
        count = len(bound.args) if bound.kwargs == {} else -1
        bound.apply_defaults()
        if self.input_signature is not None:
            described = len(self.input_signature)
            if count > described or len(bound.args) < described:
                raise TypeError(f"{self._name} takes the {described} arguments of its input_signature")
            fitted = [_fitted(value, spec) for value, spec in zip(bound.args, self.input_signature)]
            bound = self._signature.bind(*fitted, *bound.args[described:], **bound.kwargs)
            bound.apply_defaults()
        return {name: _with_tensors(value) for name, value in bound.arguments.items()}

    def _concrete(self, arguments: dict[str, Any]) -> ConcreteFunction:
        if self.input_signature is not None:
            args, kwargs = self._arranged(arguments)
            bound = self._signature.bind(*self.input_signature, *args[len(self.input_signature) :], **kwargs)
            bound.apply_defaults()
            arguments = bound.arguments
        graph = get_default_graph()
        by_function: Any = state_of(graph, "traces", weakref.WeakKeyDictionary)
        traces = by_function.setdefault(self, {})
        key = graph, _key(list(arguments.values()))
        if key not in traces:
            traces[key] = self._trace(arguments)
        return traces[key]

    def _arranged(self, arguments: dict[str, Any]) -> tuple[Sequence[Any], dict[str, Any]]:
        bound = inspect.BoundArguments(self._signature, arguments)
        return bound.args, bound.kwargs

    def _trace(self, arguments: dict[str, Any]) -> ConcreteFunction:
        function = to_graph(self.python_function) if self._autograph else self.python_function
        return trace(function, self._name, arguments, self._arranged)


class Function(Defun):
    """What `tf.function` makes. Only its first trace may create variables."""

    _was_traced = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.python_function(*args, **kwargs) if _run_untraced else super().__call__(*args, **kwargs)

    def _trace(self, arguments: dict[str, Any]) -> ConcreteFunction:
        concrete = super()._trace(arguments)
        trainable = outermost(concrete.graph).get_collection_ref(GraphKeys.TRAINABLE_VARIABLES)
        trainable[:] = [each for each in trainable if each not in concrete.created_variables]  # As in TensorFlow.
        if concrete.created_variables and not self._was_traced:
            concrete = super()._trace(arguments)  # What it does once it has its variables is what it means.
        self._was_traced = True
        if concrete.created_variables:
            raise ValueError("tf.function-decorated function tried to create variables on non-first call.")
        return concrete


def _weakly_bound(function: Callable[..., Any], instance: Any, autograph: bool) -> Callable[..., Any]:
    owner = weakref.ref(instance)

    @functools.wraps(function)
    def method(*args: Any, **kwargs: Any) -> Any:
        return (to_graph(function) if autograph else function)(owner(), *args, **kwargs)

    method.__signature__ = inspect.signature(types.MethodType(function, instance))  # type: ignore[attr-defined]
    return method


class _BoundFunction:
    """Keeps the instance alive for as long as the method is in hand."""

    def __init__(self, function: Defun, instance: Any) -> None:
        self.__wrapped__, self.__self__ = function, instance

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


def _with_tensors(value: Any) -> Any:
    if not any(isinstance(leaf, np.ndarray) for leaf in nest.flatten(value)):
        return value
    return nest.map_structure(lambda leaf: convert_to_tensor(leaf) if isinstance(leaf, np.ndarray) else leaf, value)


def _fitted(value: Any, spec: Any) -> Any:
    if not isinstance(spec, TensorSpec):
        if not nest.is_sequence(value) or len(value) != len(spec):
            raise ValueError(f"Structure of Python function inputs does not match input_signature: {value!r}, {spec}")
        return nest.sequence_like(spec, map(_fitted, nest.children(value), nest.children(spec)))
    if not isinstance(value, Tensor | TensorSpec):
        value = convert_to_tensor(value, preferred_dtype=spec.dtype)
    if not spec.is_compatible_with(value):
        raise ValueError(f"Python inputs incompatible with input_signature: {value!r} is not a {spec}")
    return value


class _ByIdentity:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.value is self.value


def _key(value: Any) -> Any:
    """Equal for arguments that can share a trace."""
    if isinstance(value, Tensor):
        return value.dtype.base_dtype, value.static_shape.dims
    if isinstance(value, TensorSpec):
        return value.dtype, value.static.dims, *filter(None, [value.name])
    if isinstance(value, Composite):
        return type(value), _key(value.components()), getattr(value, "handle", None)
    if nest.is_sequence(value):
        return type(value), *((name, _key(item)) for name, item in nest.entries(value))
    return (type(value), value) if isinstance(value, Hashable) else _ByIdentity(value)


def _decorator(kind: type[Defun]) -> Callable[..., Any]:
    def decorate(
        func: Callable[..., Any] | None = None,
        input_signature: Sequence[Any] | None = None,
        autograph: bool = True,
        experimental_autograph_options: Any = None,
        experimental_relax_shapes: bool = False,  # It and the next only choose how often and how to compile.
        experimental_compile: bool | None = None,
    ) -> Any:
        if experimental_autograph_options:
            raise NotInStillflowError("AutoGraph's optional features")
        make = functools.partial(kind, input_signature=input_signature, autograph=autograph)
        return make if func is None else make(func)

    return decorate


function, defun = _decorator(Function), _decorator(Defun)
