"""`raw.MatMul(a, b, transpose_a=True, name="product")`: adds one op to a graph, from its declaration."""

from __future__ import annotations

import collections
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph import dtypes, registry
from stillflow.graph.conversion import convert
from stillflow.graph.dtypes import DType
from stillflow.graph.literals import tensors_in
from stillflow.graph.operand import Operand
from stillflow.graph.operation import Operation
from stillflow.graph.scopes import graph_of, name_scope
from stillflow.graph.tensor import Tensor
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops.declaration import Signature
from stillflow.ops.signature import Argument, group


class _RawOps:
    """Has a function for each op type. It takes inputs by position or name, and attrs by name (None: the default)."""

    def __getattr__(self, op_type: str) -> Callable[..., Any]:
        if op_type.startswith("__"):
            raise AttributeError(op_type)
        function = functools.partial(build, registry.declaration_of(op_type).signature)
        setattr(self, op_type, function)
        return function


raw = _RawOps()


def build(signature: Signature, /, *values: Any, name: str | None = None, **keywords: Any) -> Any:
    """Returns the op's output; a list or named tuple if it has several; the op itself if it has none."""
    arguments = signature.inputs
    try:
        given = [*values, *(keywords.pop(argument.name) for argument in arguments[len(values) :])]
    except KeyError as error:
        raise TypeError(f"{signature.type} needs the input {error}") from None
    if len(given) > len(arguments):
        raise TypeError(f"{signature.type} takes {len(arguments)} inputs, but {len(given)} were given")
    attrs = _convert_attrs(signature, keywords)
    if all(type(value) is Tensor for value in given):
        node = graph_of(given).add_operation(signature.type, _inputs(signature, given, attrs), attrs, name)
    else:
        # Constants that stand for Python values are named under the op, as in "add/y".
        tensors = list(tensors_in(given))
        with name_scope(name or signature.type, values=tensors) as scope:
            node = graph_of(tensors).add_operation(signature.type, _inputs(signature, given, attrs), attrs, scope)
    return _result(signature, node)


def _convert_attrs(signature: Signature, keywords: dict[str, Any]) -> dict[str, Any]:
    attrs = {}
    for key, converter in signature.attrs.items():
        value = keywords.pop(key, None)
        if value is None:
            value = getattr(signature.declaration, key, None)
        if value is None and converter is not to_shape:
            raise TypeError(f"{signature.type} needs the attr '{key}'")
        try:
            attrs[key] = converter(value)
        except (TypeError, ValueError) as error:
            kind = TypeError if isinstance(error, TypeError) else ValueError
            raise kind(f"Attr '{key}' of '{signature.type}' Op cannot be {value!r}: {error}") from None
    if keywords:
        raise TypeError(f"{signature.type} has no input or attr {', '.join(map(repr, keywords))}")
    return attrs


def _inputs(signature: Signature, values: list[Any], attrs: dict[str, Any]) -> list[Tensor]:
    """Converts the values, and adds the attrs that follow from them."""
    inputs = []
    for argument, value in zip(signature.inputs, values):
        if argument.is_list:
            inputs += _list_input(signature, argument, value, attrs)
            continue
        tensor = _input(signature, argument, value, argument.dtype or attrs.get(argument.type_attr), argument.name)
        if argument.type_attr:
            attrs[argument.type_attr] = tensor.dtype.base_dtype
        inputs.append(tensor)
    for key, allowed in signature.allowed.items():
        for dtype in attrs[key] if isinstance(attrs[key], list) else [attrs[key]]:
            if dtype not in allowed:
                parameter = next((each.name for each in signature.inputs if each.type_attr == key), key)
                raise TypeError(
                    f"Value passed to parameter '{parameter}' has DataType {dtype.name} not in list of allowed "
                    f"values: {', '.join(each.name for each in allowed)} (op: '{signature.type}')"
                )
    return inputs


def _list_input(signature: Signature, argument: Argument, values: Any, attrs: dict[str, Any]) -> list[Tensor]:
    if not isinstance(values, list | tuple):
        raise TypeError(f"Expected list for '{argument.name}' argument to '{signature.type}' Op, not {values!r}.")
    names = [f"{argument.name}_{index}" for index in range(len(values))]
    if not argument.count_attr:
        tensors = [_input(signature, argument, value, None, name) for value, name in zip(values, names)]
        attrs[argument.type_attr] = [tensor.dtype.base_dtype for tensor in tensors]
        return tensors
    lacks_values = not values and not signature.declaration.traits.may_be_empty
    if lacks_values or attrs.setdefault(argument.count_attr, len(values)) != len(values):
        wanted = attrs.get(argument.count_attr, "at least 1")
        raise ValueError(f"List argument '{argument.name}' to '{signature.type}' Op must have length {wanted}.")
    of_tensors = (tensor.dtype.base_dtype for tensor in tensors_in(values))
    dtype = argument.dtype or attrs.get(argument.type_attr) or next(of_tensors, None)
    tensors = []
    for value, name in zip(values, names):
        tensors.append(_input(signature, argument, value, dtype, name))
        dtype = tensors[0].dtype.base_dtype
    if argument.type_attr:
        attrs[argument.type_attr] = dtype
    return tensors


def _input(signature: Signature, argument: Argument, value: Any, dtype: DType | None, name: str) -> Tensor:
    if isinstance(value, Operand):
        tensor = convert(value, None, name, as_ref=argument.is_ref)
    elif dtype is None and signature.allowed.get(argument.type_attr) is dtypes.INDEX and _lacks_dtype(value):
        tensor = convert(value, dtypes.int64 if _is_wide_unsigned(value) else dtypes.int32, name)
    else:
        prefers = signature.declaration.traits.prefers if argument is signature.inputs[0] else None
        tensor = convert(value, dtype, name, preferred_dtype=prefers)
    if dtype is not None and tensor.dtype.base_dtype is not dtype:
        problem = f"has type {tensor.dtype.base_dtype.name} that does not match"
        if argument.dtype is not None:
            raise TypeError(f"Input '{name}' of '{signature.type}' Op {problem} expected type of {dtype.name}.")
        first = next(each.name for each in signature.inputs if each.type_attr == argument.type_attr)
        raise TypeError(f"Input '{name}' of '{signature.type}' Op {problem} type {dtype.name} of argument '{first}'.")
    if argument.is_ref and not tensor.dtype._is_ref_dtype:
        raise TypeError(f"'{signature.type}' Op requires that input '{name}' be a mutable tensor (e.g.: a tf.Variable)")
    return tensor


def _is_wide_unsigned(value: Any) -> bool:
    return getattr(value, "dtype", None) in (np.uint32, np.uint64)


def _lacks_dtype(value: Any) -> bool:
    """Whether indices would get no index type: an empty list, or other NumPy numbers, which TensorFlow casts."""
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "fu" or value.dtype in (np.int8, np.int16)
    return isinstance(value, list | tuple | range | TensorShape) and all(map(_lacks_dtype, value))


def _result(signature: Signature, node: Operation) -> Any:
    if not signature.outputs:
        return node
    if not signature.returns_sequence:
        return node.outputs[0]
    grouped = group(signature.outputs, node.attrs, node.outputs)
    if len(grouped) == 1:
        return grouped[0]
    return _result_type(signature.type, tuple(argument.name for argument in signature.outputs))(*grouped)


@functools.cache
def _result_type(op_type: str, names: tuple[str, ...]) -> Any:
    return collections.namedtuple(op_type, names)
