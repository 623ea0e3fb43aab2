"""`function.Defun`: a Python function that is traced once, and becomes one op wherever it is called."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.graph import registry
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import DType, as_dtype
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.functions import Function, FunctionGraph, add_call, add_to_library, library_of, outermost
from stillflow.graph.graph import Graph
from stillflow.graph.operation import Operation
from stillflow.graph.scopes import get_default_graph, graph_of
from stillflow.graph.tensor import Tensor
from stillflow.ops import raw

# These say how TensorFlow should compile a function, and change no result.
_HINTS = frozenset({"noinline", "compiled", "separate_compiled_gradients", "whitelisted_stateful_ops"})


_numbers = itertools.count(1)


class Defun:
    """`@Defun(tf.float32, tf.int32)`. With no types, the function is traced again for each list of them."""

    def __init__(self, *input_types: Any, **kwargs: Any) -> None:
        self._input_types = [as_dtype(dtype) for dtype in input_types]
        self._options = kwargs

    def __call__(self, func: Callable[..., Any]) -> Any:
        if not callable(func):
            raise ValueError(f"function {func} must be callable")
        spec = inspect.getfullargspec(func)
        if spec.varkw or spec.defaults:
            raise ValueError(f"function with argument defaults or keywords arguments are not supported: {func}")
        names = spec.args[inspect.ismethod(func) :]
        count = len(self._input_types)
        if count and (count < len(names) or (count > len(names) and not spec.varargs)):
            raise ValueError("The function has fewer arguments than the number of specified input types.")
        if count or not (names or spec.varargs):
            return DefinedFunction(func, names, self._input_types, **self._options)
        return OverloadedFunction(func, names, **self._options)


class DefinedFunction:
    def __init__(
        self,
        func: Callable[..., Any],
        argnames: Sequence[str],
        input_types: Sequence[DType],
        func_name: str | None = None,
        grad_func: Any = None,
        python_grad_func: Callable[..., Any] | None = None,
        out_names: Sequence[str] | None = None,
        shape_func: Callable[[Operation], Sequence[Any]] | None = None,
        **attrs: Any,
    ) -> None:
        for key in attrs:
            if key == "capture_by_value":
                raise NotInStillflowError("Defun's capture_by_value")
            if key not in _HINTS and not key.startswith("experimental_"):
                raise ValueError(f"Unknown keyword arguments: {key}")
        self._func, self._input_types = func, list(input_types)
        self._argnames = [*argnames, *(f"arg{index}" for index in range(len(argnames), len(input_types)))]
        self._func_name, self._out_names, self._shape_func = func_name, out_names, shape_func
        self.grad_func, self.python_grad_func = grad_func, python_grad_func
        self._function: Function | None = None

    @property
    def graph_function(self) -> Function:
        """The function in the default graph's library. It is traced on first use."""
        self.add_to_graph(get_default_graph())
        assert self._function is not None
        return self._function

    def add_to_graph(self, g: Graph) -> None:
        function = self._function
        if function is None or (function.captured and outermost(function.captured[0].graph) is not outermost(g)):
            self._function = self._trace(g)
        elif library_of(g).get(function.name) is not function:
            add_to_library(g, function)

    def _trace(self, outer: Graph) -> Function:
        name = self._func_name or getattr(self._func, "__name__", type(self._func).__name__)
        graph = FunctionGraph(f"{name}_function" if name in registry.all_declarations() else name, outer)
        with graph.as_default():
            arguments = [graph.add_argument(dtype, name=name) for dtype, name in zip(self._input_types, self._argnames)]
            outputs = self._func(*arguments)
            outputs = [] if outputs is None else outputs if isinstance(outputs, list | tuple) else [outputs]
            if any(output is None for output in outputs):
                raise ValueError(f"Function {name} can not return None.")
            if self._out_names is not None and len(self._out_names) != len(outputs):
                raise ValueError(f"output names must be either empty or equal in size to outputs: {self._out_names}")
            function = graph.finish([raw.Identity(convert_to_tensor(output)) for output in outputs])
        function.python_gradient = self.python_grad_func
        if self.grad_func is not None:
            gradient = self.grad_func
            if isinstance(gradient, OverloadedFunction):
                gradient = gradient.instantiate([*self._input_types, *(y.dtype for y in function.results)])
            with outer.as_default():
                function.gradient, function.has_own_gradient = gradient.graph_function, True
        return function

    @property
    def name(self) -> str:
        return self.graph_function.name

    @property
    def definition(self) -> Any:
        graph = Graph()
        add_to_library(graph, self.graph_function)
        return next(each for each in graph.as_graph_def().library.function if each.signature.name == self.name)

    @property
    def declared_input_types(self) -> list[DType]:
        return self._input_types

    @property
    def captured_inputs(self) -> list[Tensor]:
        return self.graph_function.captured

    def set_grad_func(self, grad_func: DefinedFunction) -> None:
        self.grad_func = grad_func
        if self._function is not None:
            self._function.gradient, self._function.has_own_gradient = grad_func.graph_function, True

    def __call__(self, *args: Any, name: str | None = None, **hints: Any) -> Any:
        if unknown := hints.keys() - _HINTS:
            raise ValueError(f"Unknown keyword arguments: {sorted(unknown)}")
        if len(args) != len(self._input_types):
            raise ValueError(f"Expected number of arguments: {len(self._input_types)}, received: {len(args)}")
        graph = graph_of(args)
        with graph.as_default():
            function = self.graph_function
            inputs = [convert_to_tensor(arg, preferred_dtype=dtype) for arg, dtype in zip(args, self._input_types)]
            op = add_call(graph, function, [*inputs, *function.captured], name)
        if self._shape_func is not None:
            for output, shape in zip(op.outputs, self._shape_func(op), strict=True):
                output.set_shape(shape)
        return op if not op.outputs else op.outputs[0] if len(op.outputs) == 1 else tuple(op.outputs)


class OverloadedFunction:
    def __init__(self, func: Callable[..., Any], argnames: Sequence[str], **options: Any) -> None:
        self._func, self._argnames, self._options = func, argnames, options
        self._by_types: dict[tuple[DType, ...], DefinedFunction] = {}

    def instantiate(self, input_types: Sequence[DType]) -> DefinedFunction:
        key = tuple(dtype.base_dtype for dtype in input_types)
        if key not in self._by_types:
            self._by_types[key] = DefinedFunction(self._func, self._argnames, key, **self._options)
        return self._by_types[key]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        tensors = [convert_to_tensor(arg) for arg in args]
        return self.instantiate([tensor.dtype for tensor in tensors])(*tensors, **kwargs)


def uid() -> int:
    """A number with which libraries tell their functions' names apart."""
    return next(_numbers)


def _graph_being_built() -> FunctionGraph | None:
    graph = get_default_graph()
    return graph if isinstance(graph, FunctionGraph) else None


def get_extra_inputs() -> list[Tensor]:
    """The outer tensors that the function being defined has captured so far."""
    graph = _graph_being_built()
    return [] if graph is None else list(graph.sources.values())


def get_extra_args() -> list[Tensor]:
    """What stands for each of those inside the function."""
    graph = _graph_being_built()
    return [] if graph is None else [op.outputs[0] for op in graph.sources]
