"""`cond`, `case`, and hand-written `switch` and `merge`."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.control_flow.versions import EnableControlFlowV2
from stillflow.api.old_calls import name_came_at
from stillflow.graph import dtypes, nest
from stillflow.graph.composites import Composite, IndexedSlices, SparseValue, convert_to_tensor_or_indexed_slices
from stillflow.graph.conversion import constant_value, convert_to_tensor, is_tensor
from stillflow.graph.regions import Branch
from stillflow.graph.scopes import control_dependencies, get_default_graph, name_scope
from stillflow.ops import Operation, Spec, Tensor, raw
from stillflow.ops.sparse_gradients import as_slices

Function = Callable[[], Any]


class Merged(NamedTuple):
    output: Any
    value_index: Tensor


def switch(data: Any, pred: Any, dtype: Any = None, name: str | None = None) -> tuple[Any, Any]:
    """The data twice: live when the predicate is false, and live when it is true."""
    with name_scope(name, "Switch", [data, pred]) as scope:
        data, pred = convert_to_tensor_or_indexed_slices(data, dtype, "data"), convert_to_tensor(pred, name="pred")
        if not isinstance(data, SparseValue):
            return raw.Switch(data, pred, name=scope)
        if_false, if_true = zip(*(raw.Switch(part, pred) for part in data.components()))
        return data.with_components(if_false), data.with_components(if_true)


def merge(inputs: Sequence[Any], name: str | None = None) -> Merged:
    """The first of the inputs that is live, and its index."""
    if any(value is None for value in inputs):
        raise ValueError(f"At least one of the merge inputs is None: {inputs}")
    values = [value if isinstance(value, Composite) else convert_to_tensor(value) for value in inputs]
    if any(isinstance(value, IndexedSlices) for value in values):
        values = list(as_slices(values))
    if len({type(value) for value in values}) > 1:
        raise TypeError(f"Cannot merge values of different kinds: {', '.join(type(v).__name__ for v in values)}")
    columns = zip(*(nest.flatten(value, expand_composites=True) for value in values))
    merged = [raw.Merge(list(column), name=name) for column in columns]
    return Merged(nest.pack_sequence_as(values[0], [each.output for each in merged], True), merged[0].value_index)


@name_came_at(3)
def cond(
    pred: Any,
    true_fn: Function | None = None,
    false_fn: Function | None = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Function | None = None,
    fn2: Function | None = None,
) -> Any:
    """Builds both functions; a run executes the ops of one."""
    functions = _callable("true_fn", true_fn, fn1), _callable("false_fn", false_fn, fn2)
    if isinstance(pred, bool) and not EnableControlFlowV2(get_default_graph()):
        raise TypeError("pred must not be a Python bool")
    with name_scope(name, "cond", [pred]):
        pred = convert_to_tensor(pred, name="pred")
        if pred.static_shape.rank and pred.static_shape.size == 1:
            pred = raw.Reshape(pred, [])
        # One read of the predicate serves all the switches, even if a branch writes the variable behind it.
        pred = raw.Identity(pred, name="pred_id")
        pivots = raw.Switch(pred, pred)
        if_true, if_false = (
            _build_branch(function, pred, pivots[side], side, strict)
            for function, side in zip(functions, (True, False))
        )
        try:
            nest.assert_same_structure(if_true, if_false)
        except (TypeError, ValueError) as error:
            raise type(error)(f"Incompatible return values of true_fn and false_fn: {error}") from None
        merged: list[Any] = []
        for true_value, false_value in zip(nest.flatten(if_true), nest.flatten(if_false)):
            if true_value is None or false_value is None:
                if true_value is not false_value:
                    raise ValueError("Outputs of true_fn and false_fn must be None in the same places.")
                merged.append(None)
                continue
            if true_value.dtype.base_dtype is not false_value.dtype.base_dtype:
                raise ValueError(
                    "Outputs of true_fn and false_fn must have the same type: "
                    f"{true_value.dtype.name}, {false_value.dtype.name}"
                )
            merged.append(merge([false_value, true_value])[0])
        return nest.pack_sequence_as(if_true, merged)


def _callable(name: str, function: Function | None, under_old_name: Function | None) -> Function:
    if function is not None and under_old_name is not None:
        raise TypeError(f"cond(): {name} was given under both its names.")
    function = under_old_name if function is None else function
    if not callable(function):
        raise TypeError(f"{name} must be callable.")
    return function


def _build_branch(function: Function, pred: Tensor, pivot: Tensor, side: bool, strict: bool) -> Any:
    graph = pred.graph
    pivot = raw.Identity(pivot, name="switch_t" if side else "switch_f")
    branch = pivot.op.region = Branch(graph.scopes.region, pred, pivot, side)

    def result(value: Any) -> Any:
        if value is None and EnableControlFlowV2(graph):
            return None
        if isinstance(value, Operation):
            return with_dependencies([value], pivot)
        if isinstance(value, Composite):
            return value.with_components([branch.admit(part) for part in value.components()])
        return branch.admit(convert_to_tensor(value))

    with graph.in_region(branch):
        returned = function()
        if returned is None and not EnableControlFlowV2(graph):
            raise ValueError(f"{'true_fn' if side else 'false_fn'} must have a return value.")
        if not strict and isinstance(returned, list | tuple) and len(returned) == 1:
            returned = returned[0]
        return nest.map_structure(result, returned)


def folded(graph: Any, tensor: Tensor) -> np.ndarray | None:
    """A small tensor's value if it follows from constants, through more ops than `constant_value` looks."""
    value = Spec(tensor).value
    return None if value is None else np.array(value, tensor.dtype.numpy)


def smart_constant_value(pred: Any) -> bool | None:
    if is_tensor(pred):
        value = constant_value(pred)
        return None if value is None else bool(value)
    if pred not in (0, 1):
        raise TypeError(f"`pred` must be a Tensor, or a Python bool, or 1 or 0. Found instead: {pred!r}")
    return bool(pred)


def smart_cond(
    pred: Any, true_fn: Function | None = None, false_fn: Function | None = None, name: str | None = None
) -> Any:
    """`cond`, which builds only one branch when the predicate is a constant."""
    functions = _callable("false_fn", false_fn, None), _callable("true_fn", true_fn, None)
    known = smart_constant_value(pred)
    return cond(pred, true_fn, false_fn, name=name) if known is None else functions[known]()


@name_came_at(3)
def case(
    pred_fn_pairs: Any,
    default: Function | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str | None = "case",
) -> Any:
    """Runs the function of the first predicate that is true."""
    return case_by(cond, pred_fn_pairs, default, exclusive, name, strict=strict)


def case_by(
    cond_fn: Callable[..., Any],
    pred_fn_pairs: Any,
    default: Function | None,
    exclusive: bool,
    name: str | None,
    allow_python_preds: bool = False,
    **cond_kwargs: Any,
) -> Any:
    predicates, functions = _case_pairs(pred_fn_pairs, allow_python_preds)
    if default is not None and not callable(default):
        raise TypeError("default must be callable.")
    with name_scope(name, "case", predicates):
        checks = []
        if exclusive or default is None:
            count = raw.Sum(raw.Cast(raw.Pack(predicates), DstT=dtypes.int32), 0)
            if exclusive:
                message = "Input error: More than one condition evaluated as True but exclusive=True. Their count is:"
                checks.append(raw.Assert(count <= 1, [message, count]))
            if default is None:
                checks.append(raw.Assert(count >= 1, ["Input error: no condition is True, and there is no default."]))
        if default is None:
            default = functions.pop()
        chosen = default
        for predicate, function in reversed(list(zip(predicates, functions))):
            chosen = functools.partial(cond_fn, predicate, function, chosen, **cond_kwargs)
        with control_dependencies(checks):
            return chosen()


def _case_pairs(pairs: Any, allow_python_preds: bool) -> tuple[list[Tensor], list[Function]]:
    if not isinstance(pairs, list | tuple | dict):
        raise TypeError("fns must be a list, tuple, or dict")
    if isinstance(pairs, dict):
        pairs = pairs.items() if isinstance(pairs, OrderedDict) else sorted(pairs.items(), key=lambda p: p[0].name)
    predicates, functions = [], []
    for pair in pairs:
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise TypeError("Each entry in pred_fn_pairs must be a 2-tuple")
        is_python = allow_python_preds and isinstance(pair[0], bool | np.bool_)
        if not is_python and getattr(pair[0], "dtype", None) not in (dtypes.bool, dtypes.bool._as_ref):
            raise TypeError(f"pred must be Tensor of type bool: {pair[0]!r}")
        predicates.append(convert_to_tensor(pair[0]))
        functions.append(_callable("fn", pair[1], None))
    return predicates, functions


def switch_case(branch_index: Any, branch_fns: Any, default: Function | None = None, name: str = "switch_case") -> Any:
    """Runs the function with the given index; for any other index, the default or else the last function."""
    if not isinstance(branch_index, Tensor) or not branch_index.dtype.is_integer:
        raise TypeError(f"branch_index must be an integer Tensor, got {branch_index!r}")
    if not branch_fns:
        raise ValueError("Must provide at least one item in branch_fns")
    if isinstance(branch_fns, dict):
        branch_fns = list(branch_fns.items())
    pairs = list(enumerate(branch_fns) if all(map(callable, branch_fns)) else branch_fns)
    if not all(isinstance(index, int) for index, _ in pairs):
        raise TypeError("The index of each branch must be a Python `int`.")
    pairs.sort(key=lambda pair: pair[0])
    if (indices := [index for index, _ in pairs]) != list(range(len(pairs))):
        raise ValueError(f"branch indices must form contiguous, unique numbers from 0, but are {indices}")
    if default is None:
        default = pairs.pop()[1]
    with name_scope(name, "case", [branch_index]) as scope:
        return case(
            [(raw.Equal(branch_index, index), function) for index, function in pairs], default, False, True, scope
        )
