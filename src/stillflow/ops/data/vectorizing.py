"""Runs a map's function once for a whole chunk, when each of its ops has a form for a batch that gives the same values.

A chunk that fails so is run again element by element, and each error then takes its own place.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from stillflow.graph.conversion import constant
from stillflow.graph.errors import OpError
from stillflow.graph.functions import Function, FunctionGraph
from stillflow.graph.graph import Graph
from stillflow.graph.scopes import get_default_graph
from stillflow.ops import SCALAR, Operation, Shape, Spec, Tensor, raw
from stillflow.ops.data.columns import rows, stacked
from stillflow.ops.data.cursors import Chunk, Element, Record, Scope
from stillflow.ops.math.elementwise import Elementwise

_SHORTEST_CHUNK = 4
_LARGEST_ELEMENT = 1 << 15  # bytes; beyond this, copying into a batch costs more than the calls that it saves
_MOST_FAILURES = 3  # in a row, after which the elements are taken to differ in shape

_PARSERS = ("ParseSingleExample", "DecodeCSV")

# These treat each entry of their first input by itself, and put any new axis last.
_ENTRYWISE = frozenset(
    """Identity StopGradient Cast DecodeRaw DecodeCSV StringToNumber AsString StringToHashBucket StringToHashBucketFast
    StringStrip StringLower StringUpper LookupTableFind LookupTableFindV2""".split()  # noqa: SIM905
)


class _NoBatchedForm(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _NoBatchedForm


def _constant(tensor: Tensor) -> Any:
    _require((value := Spec(tensor).value) is not None)
    return value


def _rank(tensor: Tensor) -> int:
    if tensor.static_shape.rank is None:
        raise _NoBatchedForm
    return tensor.static_shape.rank


def _after_batch(axis: int) -> int:
    return axis + (axis >= 0)


def _copy(op: Operation, inputs: Sequence[Tensor], **changes: Any) -> list[Tensor]:
    return get_default_graph().add_operation(op.type, inputs, {**op.attrs, **changes}).outputs


def _broadcast(op: Operation, inputs: list[Tensor], batched: list[bool]) -> list[Tensor]:
    rank = max(_rank(tensor) - is_batched for tensor, is_batched in zip(inputs, batched))
    for at in np.flatnonzero(batched):
        while _rank(inputs[at]) <= rank:
            inputs[at] = raw.ExpandDims(inputs[at], 1)
    return _copy(op, inputs)


def _parse(op: Operation, serialized: Tensor, *defaults: Tensor) -> list[Tensor]:
    rule = op.rule
    _require(not rule.num_sparse and all(shape.is_known for shape in rule.dense_shapes))
    layout = {"sparse_types": [], "dense_shapes": rule.dense_shapes}
    return raw.ParseExample(serialized, np.array([], object), [], rule.dense_keys, defaults, **layout).dense_values


def _slice(op: Operation, input: Tensor, *bounds: Tensor) -> list[Tensor]:
    masks = {key: value << 1 | (key in ("begin_mask", "end_mask")) for key, value in op.attrs.items() if "mask" in key}
    return [raw.StridedSlice(input, *[[1, *_constant(bound)] for bound in bounds], **masks)]


def _squeeze(op: Operation, input: Tensor) -> list[Tensor]:
    _require(op.rule.squeeze_dims)
    return _copy(op, [input], squeeze_dims=list(map(_after_batch, op.rule.squeeze_dims)))


def _along_axis(op: Operation, *inputs: Tensor) -> list[Tensor]:
    return _copy(op, inputs, axis=_after_batch(op.rule.axis))


def _with_axis_last(op: Operation, *inputs: Tensor) -> list[Tensor]:
    (axis,) = np.ravel(_constant(inputs[-1])).tolist()
    return _copy(op, [*inputs[:-1], constant(_after_batch(axis), inputs[-1].dtype)])


def _reshape(op: Operation, tensor: Tensor, shape: Tensor) -> list[Tensor]:
    return [raw.Reshape(tensor, raw.Pack([raw.Shape(tensor)[0], *_constant(shape)]))]


# For each op type: how many of its last inputs are the same for all elements (None: all but the first), and its form.
_FORMS: dict[str, tuple[int | None, Callable[..., list[Tensor]]]] = {
    **dict.fromkeys(_ENTRYWISE, (None, lambda op, *inputs: _copy(op, inputs))),
    "ConcatV2": (1, _with_axis_last),
    "ExpandDims": (1, _with_axis_last),
    "OneHot": (None, _along_axis),
    "Pack": (0, _along_axis),
    "ParseSingleExample": (None, _parse),
    "Reshape": (1, _reshape),
    "Squeeze": (0, _squeeze),
    "StridedSlice": (None, _slice),
    "Transpose": (1, lambda op, x, order: [raw.Transpose(x, [0, *map(_after_batch, _constant(order))])]),
    "Unpack": (0, _along_axis),
}


def _batched_form(op: Operation, inputs: list[Tensor], batched: list[bool]) -> list[Tensor]:
    if getattr(type(op.rule), "shape_rule", None) is Elementwise.shape_rule and not op.rule.traits.stateful:
        return _broadcast(op, inputs, batched)
    _require(op.type in _FORMS)
    shared, form = _FORMS[op.type]
    count = 1 if shared is None else len(inputs) - shared
    _require(all(batched[:count]) and not any(batched[count:]))
    return form(op, *inputs)


def _for_batches(function: Function, shapes: list[Shape], count: int) -> Function:
    """The function for a batch of each of its first `count` arguments. `shapes` are those of real values, as a program
    can claim any static shape."""
    _require(not function.targets)
    graph = FunctionGraph(f"{function.name}_batched", Graph())
    new = {tensor: graph.add_argument(tensor.dtype, shape) for tensor, shape in zip(function.arguments, shapes)}
    varying = set(function.arguments[:count])
    with graph.as_default():
        for op in function.body():
            _require(op.region is None and not op.control_inputs and op.type != "Switch")
            inputs, batched = [new[tensor] for tensor in op.inputs], [tensor in varying for tensor in op.inputs]
            if any(batched):
                varying.update(op.outputs)
            else:
                _require(not op.rule.traits.stateful)
            new.update(zip(op.outputs, _batched_form(op, inputs, batched) if any(batched) else _copy(op, inputs)))
    _require(varying.issuperset(function.results))
    return Function(graph.name, graph.arguments, [new[tensor] for tensor in function.results])


def _size(element: Element) -> int:
    return sum(value.nbytes if value.dtype != object else sum(map(len, value.flat)) for value in element)


class Vectorizer:
    """The batched forms of one function. Its op keeps it, so that each is built once for all passes."""

    def __init__(self, function: Function) -> None:
        self._function = function
        self._forms: dict[tuple[Shape, ...], Function | None] = {}
        self._failures = 0
        self._is_worthwhile: bool | None = None

    def results(self, chunk: Chunk, captured: list[Any], scope: Scope) -> Chunk | None:
        """None if the elements must be taken one by one."""
        if len(chunk) < _SHORTEST_CHUNK or self._is_worthwhile is False or self._failures >= _MOST_FAILURES:
            return None
        form = self._form_for(chunk[0], captured)
        if form is None:
            return None
        try:
            if self._is_worthwhile is None:
                first = scope.bind(self._function, captured)(chunk[0])
                self._is_worthwhile = max(_size(chunk[0]), _size(first)) <= _LARGEST_ELEMENT
                return self.results(chunk, captured, scope)
            columns = scope.bind(form, captured)([stacked(column) for column in zip(*chunk)])
        except OpError:
            self._failures += 1
            return None
        self._failures = 0
        return list(zip(*map(rows, columns)))

    def _form_for(self, element: Element, captured: list[Any]) -> Function | None:
        if not all(tensor.dtype.is_numpy_compatible for tensor in self._function.arguments[: len(element)]):
            return None
        shapes = (
            *[Shape.unknown(value.ndim + 1) for value in element],
            *[Shape.unknown(value.ndim) if isinstance(value, np.ndarray) else SCALAR for value in captured],
        )
        if shapes not in self._forms:
            try:
                self._forms[shapes] = _for_batches(self._function, list(shapes), len(element))
            except (_NoBatchedForm, TypeError, ValueError):
                self._forms[shapes] = None
                self._is_worthwhile = False
        return self._forms[shapes]


class ChunkParser:
    """For a function with no batched form, such as one that decodes images: its parsing alone is done by the chunk.

    `rest` is the function with the parsed values as its first arguments. It has the same ops, and so their state.
    """

    def __init__(self, function: Function) -> None:
        parsed = [tensor for op in function.body() if op.type in _PARSERS for tensor in op.outputs]
        self._vectorizer = Vectorizer(Function(function.name, function.arguments, parsed)) if parsed else None
        self.rest = Function(function.name, [*parsed, *function.arguments], function.results, function.targets)

    def inputs_of_rest(self, chunk: Chunk, captured: list[Any], scope: Scope) -> Chunk | None:
        parsed = self._vectorizer.results(chunk, captured, scope) if self._vectorizer else None
        return None if parsed is None else list(map(_prefixed, parsed, chunk))


def _prefixed(values: Element, element: Element) -> Element:
    if not isinstance(element, Record):
        return [*values, *element]
    record = Record([*values, *element])
    record.path, record.number = element.path, element.number
    return record
