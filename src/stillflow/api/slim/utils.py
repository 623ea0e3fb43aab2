"""`slim.utils`: named outputs, and checks of arguments."""

import collections
from typing import Any, NamedTuple

from stillflow.api.control_flow.branches import cond
from stillflow.api.variables.variable import Variable
from stillflow.graph import conversion
from stillflow.graph.scopes import add_to_collections, get_collection, get_default_graph
from stillflow.graph.tensor_shape import TensorShape, dimension_value, to_shape
from stillflow.ops import Tensor


class NamedOutputs(NamedTuple):
    name: str
    outputs: Any


def collect_named_outputs(collections: Any, alias: str, outputs: Any) -> Any:
    if collections:
        add_to_collections(collections, append_tensor_alias(outputs, alias))
    return outputs


def append_tensor_alias(tensor: Any, alias: str) -> Any:
    tensor.aliases = [*getattr(tensor, "aliases", ()), alias.removesuffix("/")]
    return tensor


def get_tensor_aliases(tensor: Any) -> list[str]:
    return getattr(tensor, "aliases", None) or [tensor.name.removesuffix(":0")]


def gather_tensors_aliases(tensors: Any) -> list[str]:
    return [alias for tensor in tensors for alias in get_tensor_aliases(tensor)]


def convert_collection_to_dict(collection: str, clear_collection: bool = False) -> dict[str, Any]:
    outputs = get_collection(collection)
    if clear_collection:
        get_default_graph().clear_collection(collection)
    return collections.OrderedDict((alias, each) for each in outputs for alias in get_tensor_aliases(each))


def constant_value(value_or_tensor_or_var: Any, dtype: Any = None) -> Any:
    value = value_or_tensor_or_var
    if value is None:
        raise ValueError("value_or_tensor_or_var cannot be None")
    if not isinstance(value, Tensor | Variable):
        return value
    if dtype and value.dtype != dtype:
        raise ValueError(f"It has the wrong type {value.dtype} instead of {dtype}")
    return None if isinstance(value, Variable) else conversion.constant_value(value)


def static_cond(pred: Any, fn1: Any, fn2: Any) -> Any:
    if not (callable(fn1) and callable(fn2)):
        raise TypeError("fn1 and fn2 must be callable.")
    return fn1() if pred else fn2()


def smart_cond(pred: Any, fn1: Any, fn2: Any, name: str | None = None) -> Any:
    known = constant_value(pred)
    return cond(pred, fn1, fn2, name=name) if known is None else static_cond(known, fn1, fn2)


def get_variable_collections(variables_collections: Any, name: str) -> Any:
    return variables_collections.get(name) if isinstance(variables_collections, dict) else variables_collections


def known_size(shape: Any, axis: int, min_rank: int, what: str = "shape") -> int:
    sizes = to_shape(shape).dims
    if sizes is None:
        raise ValueError(f"dims of {what} must be known but is None")
    if len(sizes) < min_rank:
        raise ValueError(f"rank of {what} must be at least {min_rank} not: {len(sizes)}")
    if (size := sizes[axis]) is None:
        raise ValueError(f"{'last dimension' if axis == -1 else 'dimension 1'} of {what} must be known but is None")
    return size


def last_dimension(shape: Any, min_rank: int = 1) -> int:
    return known_size(shape, -1, min_rank)


def channel_dimension(shape: Any, data_format: str, min_rank: int = 1) -> int:
    return known_size(shape, 1 if data_format.startswith("NC") else -1, min_rank)


def n_positive_integers(n: Any, value: Any) -> tuple[int, ...]:
    if int(n) != n or n < 1:
        raise ValueError("n must be a positive integer")
    values = tuple(value) if hasattr(value, "__iter__") else (value,) * int(n)
    if len(values) != n or any(dimension_value(each) is None or int(each) < 1 for each in values):
        raise ValueError(f"Expected {n} positive integers, but received {value!r}")
    return tuple(map(int, values))


def two_element_tuple(int_or_tuple: Any) -> tuple[int, int]:
    pair = (int_or_tuple,) * 2 if isinstance(int_or_tuple, int) else int_or_tuple
    if not isinstance(pair, list | tuple | TensorShape) or len(pair) != 2:
        raise ValueError(f"Must be an int, a list with 2 elements or a TensorShape of length 2: {int_or_tuple}")
    return int(pair[0]), int(pair[1])
