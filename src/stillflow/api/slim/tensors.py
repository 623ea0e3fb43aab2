"""`contrib.framework`'s small functions on tensors and graphs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.array.shapes import identity, shape
from stillflow.api.assertions.shapes import assert_scalar
from stillflow.api.assertions.values import Assert
from stillflow.api.control_flow.branches import case, smart_constant_value
from stillflow.api.effects import python_functions
from stillflow.api.losses import weights
from stillflow.api.math.arithmetic import add_n
from stillflow.api.structures import flatten_up_to
from stillflow.graph import nest
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import control_dependencies, graph_of, name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


def reduce_sum_n(tensors: Any, name: str | None = None) -> Tensor:
    if not tensors:
        raise ValueError("No tensors provided.")
    with name_scope(name, "reduce_sum_n", tensors) as scope:
        return add_n([raw.Sum(each, raw.Range(0, raw.Rank(each), 1)) for each in tensors], name=scope)


def assert_scalar_int(tensor: Any, name: str | None = None) -> Tensor:
    tensor = convert_to_tensor(tensor)
    if not tensor.dtype.base_dtype.is_integer:
        raise ValueError(f"Expected integer type for {tensor.name}, received type: {tensor.dtype}.")
    return assert_scalar(tensor, name=name)


def with_shape(expected_shape: Any, tensor: Any) -> Tensor:
    """The tensor, behind a check of its shape if that cannot be made now."""
    if isinstance(tensor, SparseTensor):
        raise ValueError("SparseTensor not supported.")
    if is_tensor(expected_shape):
        if expected_shape.dtype.base_dtype.name != "int32":
            raise ValueError(f"Invalid dtype {expected_shape.dtype} for shape {expected_shape} of {tensor.name}.")
        known = None
    else:
        known = np.array(expected_shape.as_list() if isinstance(expected_shape, TensorShape) else expected_shape)
        if known.ndim > 1:
            raise ValueError(f"Invalid rank {known.ndim} for shape {expected_shape} of {tensor.name}.")
        if known.size and known.dtype.kind not in "iuO":
            raise ValueError(f"Invalid dtype {known.dtype} for shape {expected_shape} of {tensor.name}.")
        known = expected_shape = known.astype(np.int32).reshape(-1)
        if not tensor.shape.is_compatible_with(known.tolist()):
            raise ValueError(f"Invalid shape for tensor {tensor.name}, expected {known}, got {tensor.shape}.")
        if tensor.shape.is_fully_defined():
            return tensor
    with name_scope(f"{tensor.op.name}/", values=[tensor]):
        shown = [f"Wrong shape for {tensor.name} [expected] [actual].", expected_shape, shape(tensor)]
        with control_dependencies([Assert(raw.Equal(raw.Rank(tensor), raw.Size(expected_shape)), shown)]):
            check = Assert(raw.All(raw.Equal(expected_shape, shape(tensor)), 0), shown)
        with control_dependencies([check]):
            checked = identity(tensor)
    checked.set_shape(None if known is None else known.tolist())
    return checked


def with_same_shape(expected_tensor: Any, tensor: Any) -> Tensor:
    known = expected_tensor.shape.is_fully_defined()
    return with_shape(expected_tensor.shape if known else shape(expected_tensor), tensor)


def remove_squeezable_dimensions(predictions: Any, labels: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    labels, predictions = weights.remove_squeezable_dimensions(labels, predictions, name=name)
    return predictions, labels


def get_graph_from_inputs(op_input_list: Any, graph: Graph | None = None) -> Graph:
    if graph is not None and any(getattr(each, "graph", graph) is not graph for each in op_input_list):
        raise ValueError("An input is not from the passed-in graph.")
    return graph_of(op_input_list, graph)


def get_placeholders(graph: Graph) -> list[Tensor]:
    if not isinstance(graph, Graph):
        raise TypeError(f"Input graph needs to be a Graph: {graph}")
    return [op.outputs[0] for op in graph.get_operations() if op.type == "Placeholder"]


def smart_case(pred_fn_pairs: Any, default: Any = None, exclusive: bool = False, name: str = "smart_case") -> Any:
    """`case`, which builds no branch that a constant predicate rules out."""
    pairs = list(pred_fn_pairs.items() if isinstance(pred_fn_pairs, dict) else pred_fn_pairs)
    open_pairs = [(pred, function) for pred, function in pairs if smart_constant_value(pred) is not False]
    if open_pairs and smart_constant_value(open_pairs[0][0]) and (len(open_pairs) == 1 or not exclusive):
        return open_pairs[0][1]()
    if not open_pairs and default is not None:
        return default()
    tensor_pairs = [(convert_to_tensor(pred), function) for pred, function in open_pairs or pairs]
    return case(tensor_pairs, default, exclusive, name=name)


def py_func(
    func: Callable[..., Any],
    args: Any = (),
    kwargs: dict[str, Any] | None = None,
    output_types: Any = None,
    output_shapes: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`tf.py_func` for nested arguments and results. The types and shapes may be functions of the arguments."""
    kwargs = kwargs or {}
    if not isinstance(args, list | tuple) or not isinstance(kwargs, dict):
        raise TypeError(f"args must be a list and kwargs a dict, not {type(args)} and {type(kwargs)}")
    types = output_types(*args, **kwargs) if callable(output_types) else output_types
    shapes = output_shapes(*args, **kwargs) if callable(output_shapes) else output_shapes

    def flat_func(*values: Any) -> list[Any]:
        positional, keywords = nest.pack_sequence_as((args, kwargs), values)
        return flatten_up_to(types, func(*positional, **keywords))

    results = python_functions.py_func(flat_func, nest.flatten((args, kwargs)), nest.flatten(types), stateful, name)
    for result, known in zip(results, [] if shapes is None else flatten_up_to(types, shapes)):
        result.set_shape(TensorShape(known))
    return nest.pack_sequence_as(types, results)
