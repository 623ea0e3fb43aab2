"""Ops that compare what lies along the last axis of two tensors, as sets or as sequences."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.graph import dtypes
from stillflow.graph.shapes import merge_dims
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.sparse.parts import (
    check_ascending,
    check_bounds,
    check_parts,
    indices_shape,
    left_aligned,
    offsets,
    parts_shapes,
    sequences,
)

SET_DTYPES = (dtypes.int8, dtypes.int16, *dtypes.INDEX, dtypes.uint8, dtypes.uint16, dtypes.string)

_OPERATIONS: dict[str, Callable[[set[Any], set[Any]], set[Any]]] = {
    "a-b": operator.sub,
    "b-a": lambda a, b: b - a,
    "intersection": operator.and_,
    "union": operator.or_,
}
_OF_SETS: dict[str, Any] = {"T": SET_DTYPES, "differentiable": False, "on": "numpy"}


def _parts(name: str) -> str:
    return f"{name}_indices: int64, {name}_values: T, {name}_shape: int64"


class _OnSets(Op):
    validate_indices: bool = True

    def groups(self, *parts: Array) -> tuple[dict[tuple[int, ...], list[Any]], list[int]]:
        """The sets of a dense tensor or of a sparse one's parts, and the shape in which they lie."""
        shape = list(parts[0].shape) if len(parts) == 1 else parts[2].tolist()
        if len(shape) < 2:
            raise invalid(f"Invalid rank {len(shape)}: sets lie along the last of at least two axes.")
        if len(parts) == 1:
            rows = parts[0].reshape(math.prod(shape[:-1]), shape[-1]).tolist()
            return dict(zip(np.ndindex(*shape[:-1]), rows)), shape[:-1]
        indices, values, _ = parts
        check_parts(indices, values, shape)
        if self.validate_indices:
            check_ascending(indices, offsets(indices, shape))
        return sequences(indices, values), shape[:-1]


@op(_parts("set"), "size: int32", **_OF_SETS)
class SetSize(_OnSets):
    def kernel(self, xp: Namespace, *parts: Array) -> Array:
        groups, shape = self.groups(*parts)
        sizes = np.zeros(shape, np.int32)
        for place, members in groups.items():
            sizes[place] = len(set(members))
        return sizes


class _SetOperation(_OnSets):
    set_operation: str

    def operands(self, inputs: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        first = 3 if len(inputs) == 6 else 1
        return [inputs[:first], inputs[first:]]

    def shape_rule(self, *inputs: Spec) -> list[Shape]:
        operands = self.operands(inputs)
        shapes = [parts[0].shape if len(parts) == 1 else Shape.unknown(indices_shape(*parts)[1]) for parts in operands]
        a, b = (shape.with_rank_at_least(2) for shape in shapes)
        a[:-1].merge(b[:-1])
        return parts_shapes(merge_dims(a.rank, b.rank))

    def kernel(self, xp: Namespace, *inputs: Array) -> list[Array]:
        if (combine := _OPERATIONS.get(self.set_operation.lower())) is None:
            raise invalid(f"Invalid set_operation {self.set_operation}.")
        (a, shape), (b, other_shape) = (self.groups(*parts) for parts in self.operands(inputs))
        if shape != other_shape:
            raise invalid(f"Mismatched shapes {Shape(shape)} vs {Shape(other_shape)}")
        places = sorted(a.keys() | b.keys())
        results = [sorted(combine(set(a.get(place, ())), set(b.get(place, ())))) for place in places]
        aligned, (_, width) = left_aligned(list(map(len, results)))
        leading = np.array(places, np.int64).reshape(-1, len(shape))[aligned[:, 0]]
        values = np.array([member for members in results for member in members], self.T.numpy)
        return [np.hstack([leading, aligned[:, 1:]]), values, np.array([*shape, width], np.int64)]


@op("set1: T, set2: T", _parts("result"), **_OF_SETS)
class DenseToDenseSetOperation(_SetOperation):
    pass


@op(f"set1: T, {_parts('set2')}", _parts("result"), **_OF_SETS)
class DenseToSparseSetOperation(_SetOperation):
    pass


@op(f"{_parts('set1')}, {_parts('set2')}", _parts("result"), **_OF_SETS)
class SparseToSparseSetOperation(_SetOperation):
    pass


def _levenshtein(text: list[Any], pattern: list[Any]) -> int:
    """Myers's method: a column of the usual table is two integers, whose bits mark its steps up and down."""
    occurrences: dict[Any, int] = defaultdict(int)
    for position, item in enumerate(pattern):
        occurrences[item] |= 1 << position
    whole = (1 << len(pattern)) - 1
    up, down = whole, 0
    for item in text:
        equal = occurrences[item] | down
        level = (equal & up) + up ^ up | equal  # where the cell equals the one diagonally before it
        rises, falls = (down | ~(level | up)) << 1 | 1, (up & level) << 1
        up, down = (falls | ~(level | rises)) & whole, rises & level & whole
    return len(text) + up.bit_count() - down.bit_count()


@op(
    f"{_parts('hypothesis')}, {_parts('truth')}",
    "output: float32",
    static="hypothesis_shape truth_shape",
    differentiable=False,
    on="numpy",
)
class EditDistance(Op):
    normalize: bool = True

    def shape_rule(self, *parts: Spec) -> Shape:
        merge_dims(indices_shape(*parts[:3])[1], indices_shape(*parts[3:])[1])
        shapes = parts[2].value, parts[5].value
        return UNKNOWN if None in shapes else Shape(map(max, *shapes))[:-1]

    def kernel(self, xp: Namespace, *parts: Array) -> Array:
        for indices, values, shape in parts[:3], parts[3:]:
            check_parts(indices, values, shape)
            check_bounds(indices[:, :-1], shape[:-1])
        if not 2 <= len(parts[2]) == len(parts[5]):
            raise invalid(f"Input SparseTensors must have one rank, at least 2, but are {parts[2]} and {parts[5]}")
        hypotheses, truths = sequences(*parts[:2]), sequences(*parts[3:5])
        output = np.zeros(list(map(max, parts[2], parts[5]))[:-1], np.float32)
        for place in hypotheses.keys() | truths.keys():
            distance = np.float32(_levenshtein(hypotheses[place], truths[place]))
            output[place] = distance / len(truths[place]) if self.normalize else distance
        return output
