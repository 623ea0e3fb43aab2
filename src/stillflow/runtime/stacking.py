"""How to run an op once on many records, which are stacked along a new first axis.

A rule takes the op, the result for one record, and the kernel's arguments, of which the `Stack`s differ by record.
It gives the stacked result, or None if it cannot. The op then runs on each record in turn.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends import numpy_namespace as xp
from stillflow.ops import Op
from stillflow.ops.parsing.examples import ParseExample


class Stack(NamedTuple):
    array: np.ndarray


Rule = Callable[..., Any]


def _elementwise(op: Op, one: Any, *operands: Any) -> Any:
    def aligned(array: np.ndarray) -> np.ndarray:
        return array[(slice(None), *[None] * (one.ndim + 1 - array.ndim))]

    arrays = [aligned(each.array) if isinstance(each, Stack) else each for each in operands]
    return np.where(*arrays) if op.signature.type.startswith("Select") else op.kernel(xp, *arrays)


def _select(op: Op, one: Any, condition: Any, *choices: Any) -> Any:
    is_scalar = isinstance(condition, Stack) and condition.array.ndim == 1
    return _elementwise(op, one, condition, *choices) if is_scalar else None


def _of_first(rule: Rule) -> Rule:
    """For ops whose other inputs must be the same for all records."""

    def checked(op: Op, one: Any, first: Any, *others: Any) -> Any:
        fits = isinstance(first, Stack) and not any(isinstance(each, Stack) for each in others)
        return rule(op, one, first.array, *others) if fits else None

    return checked


def _shifted(axes: Any) -> list[int]:
    return [axis + (axis >= 0) for axis in np.ravel(axes).tolist()]


def _strided_slice(op: Op, one: Any, x: np.ndarray, begin: list[int], end: list[int], strides: list[int]) -> Any:
    masks = {key: mask << 1 | (key in ("begin_mask", "end_mask")) for key, mask in vars(op).items() if "_mask" in key}
    return type(op)(op.node_name, vars(op) | masks).kernel(xp, x, [0, *begin], [0, *end], [1, *strides])


def _parse(op: Op, one: Any, serialized: np.ndarray, defaults: list[Any]) -> Any:
    if op.num_sparse or not all(shape.is_known for shape in op.dense_shapes):
        return None
    keys = [key.encode() for key in op.dense_keys]
    return ParseExample(op.node_name, vars(op)).kernel(xp, serialized, np.empty(0, object), [], keys, defaults)


def _gather(op: Op, one: Any, params: Any, indices: Any, axis: Any) -> Any:
    fits = not isinstance(params, Stack) and isinstance(indices, Stack) and axis == 0 and not op.batch_dims
    return op.kernel(xp, params, indices.array, axis) if fits else None


_BY_NAMES: dict[str, Rule] = {
    """Cast Add AddV2 Sub Mul RealDiv FloorDiv FloorMod Maximum Minimum SquaredDifference Neg Abs Square Sqrt Rsqrt
    Exp Log Floor Less LessEqual Greater GreaterEqual Equal NotEqual LogicalAnd LogicalOr LogicalNot SelectV2
    StringToNumber""": _elementwise,
    "Select": _select,
    "GatherV2": _gather,
    "Reshape ExpandDims Squeeze": _of_first(lambda op, one, x, *_: x.reshape(len(x), *one.shape)),
    "DecodeRaw DecodeCSV": _of_first(lambda op, one, x, *others: op.kernel(xp, x, *others)),
    "ReverseV2 Sum Mean Max Min": _of_first(lambda op, one, x, axes: op.kernel(xp, x, _shifted(axes))),
    "Transpose": _of_first(lambda op, one, x, order: op.kernel(xp, x, [0, *_shifted(order)])),
    "Slice": _of_first(lambda op, one, x, begin, size: op.kernel(xp, x, [0, *begin], [-1, *size])),
    "StridedSlice": _of_first(_strided_slice),
    "ParseSingleExample": _of_first(_parse),
}
RULES = {op_type: rule for names, rule in _BY_NAMES.items() for op_type in names.split()}
DRAWS = frozenset({"RandomUniform", "RandomUniformInt", "RandomStandardNormal", "TruncatedNormal"})
