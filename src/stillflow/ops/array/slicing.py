"""Ops that take a block out of a tensor, or put one in."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from stillflow.graph.dtypes import INDEX
from stillflow.graph.errors import UnimplementedError
from stillflow.graph.shapes import Dim
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.variables import variable_shape

Index = tuple[Any, ...]  # what stands between the brackets in NumPy

_BOUNDS = "begin: Index, end: Index, strides: Index"
_STATIC = "begin end strides"
_WHOLE = slice(None)
_GAP = math.nan  # An unknown bound, since None in an index means "to the end".


@op("input: T, begin: Index, size: Index", "output: T", Index=INDEX, static="begin size", moves=True)
class Slice(Op):
    def shape_rule(self, input: Spec, begin: Spec, size: Spec) -> Shape:
        shape = input.shape.with_rank(begin.shape.with_rank(1).merge(size.shape)[0])
        if shape.dims is None:
            return UNKNOWN
        unknown = [None] * len(shape.dims)
        return Shape(map(_slice_length, shape, begin.entries or unknown, size.entries or unknown))

    def kernel(self, xp: Namespace, input: Array, begin: list[int], size: list[int]) -> Array:
        if not len(begin) == len(size) == input.ndim:
            raise invalid(f"Expected begin and size to be 1-D tensors of size {input.ndim}, but got {begin} and {size}")
        index: list[slice] = []
        for whole, start, length in zip(input.shape, begin, size):
            stop = whole if length == -1 else start + length
            if not 0 <= start <= whole:
                raise invalid(f"Expected begin[{len(index)}] in [0, {whole}], but got {start}")
            if not start <= stop <= whole:
                raise invalid(f"Expected size[{len(index)}] in [0, {whole - start}], but got {length}")
            index.append(slice(start, stop))
        return input[tuple(index)]

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        x, begin, _ = node.inputs
        after = shape_of(x, self.Index) - shape_of(node.outputs[0], self.Index) - begin
        dx = raw.Pad(dy, raw.Pack([begin, after], axis=1))
        dx.set_shape(x.static_shape)
        return dx


def _slice_length(whole: Dim, start: Dim, length: Dim) -> Dim:
    if length is not None and length < -1:
        raise ValueError(f"Out of bounds slicing: a size cannot be < -1, but one is {length}")
    if length != -1:
        return length
    if whole is not None and start is not None and start > whole:
        raise ValueError(f"Negative dimension size caused by subtracting {start} from {whole}")
    return None if whole is None or start is None else whole - start


class _Strided(Op):
    """Python's indexing, spelled as three vectors and five masks. Each has an entry or bit for each item."""

    begin_mask: int = 0
    end_mask: int = 0
    ellipsis_mask: int = 0
    new_axis_mask: int = 0
    shrink_axis_mask: int = 0

    def masks(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in _Strided.__annotations__}

    @property
    def _has_ellipses(self) -> bool:
        return self.ellipsis_mask < 0 or self.ellipsis_mask.bit_count() > 1

    def index(self, begin: list[Any], end: list[Any], strides: list[Any]) -> Index:
        if not len(begin) == len(end) == len(strides):
            raise ValueError(f"Expected begin, end, and strides to be of equal size, but got {begin}, {end}, {strides}")
        if self._has_ellipses:
            raise ValueError("Multiple ellipses in slice spec not allowed")
        return tuple(map(self._item, range(len(begin)), begin, end, strides))

    def _item(self, position: int, start: Any, stop: Any, step: Any) -> Any:
        bit = 1 << position
        if self.ellipsis_mask & bit:
            return ...
        if self.new_axis_mask & bit:
            return None
        if step == 0:
            raise ValueError(f"strides[{position}] must be non-zero")
        if not self.shrink_axis_mask & bit:
            start, stop = None if self.begin_mask & bit else start, None if self.end_mask & bit else stop
            return slice(start, stop, None if step == 1 else step)
        if step < 0:
            raise ValueError("only stride 1 allowed on non-range indexing.")
        return start

    def known_index(self, *bounds: Spec) -> Index | None:
        """The index with a gap for each unknown bound; None if even its length is unknown."""
        count = bounds[0].shape.with_rank(1).merge(bounds[1].shape).merge(bounds[2].shape)[0]
        if count is None:
            return None
        vectors = [spec.entries or [None] * count for spec in bounds]
        return self.index(*[[_GAP if entry is None else entry for entry in vector] for vector in vectors])

    def sliced_shape(self, shape: Shape, *bounds: Spec) -> Shape:
        index = self.known_index(*bounds)
        return UNKNOWN if index is None or shape.dims is None else Shape(_sliced_sizes(shape.dims, index))

    def quick_index(self, begin: Any, end: Any, strides: Any) -> Callable[[list[int]], Index] | None:
        """Given those of the bounds that are constant, the index as a function of `begin`, for the common cases."""
        if not isinstance(strides, list) or min(strides, default=1) < 1 or self._has_ellipses:
            return None
        vectors = [[_GAP] * len(strides) if vector is None else vector for vector in (begin, end)]
        if not all(isinstance(vector, list) and len(vector) == len(strides) for vector in vectors):
            return None
        template = self.index(vectors[0], vectors[1], strides)
        picks = [position for position, item in enumerate(template) if item is _GAP]
        if any(map(_has_gap, template)):
            return None

        def fill_in(begin: list[int]) -> Index:
            index = list(template)
            for position in picks:
                index[position] = begin[position]
            return tuple(index)

        return fill_in if picks else lambda begin: template


def _has_gap(item: Any) -> bool:
    return isinstance(item, slice) and _GAP in (item.start, item.stop, item.step)


def _paired(dims: Sequence[Dim], index: Index) -> list[tuple[Any, Dim]]:
    """Each item with the size of the axis that it applies to, and the ellipsis spelled out."""
    spare = len(dims) - sum(item is not None and item is not ... for item in index)
    if spare < 0:
        raise ValueError(f"Index out of range using input dim {len(dims)}; input has only {len(dims)} dims")
    at = index.index(...) if ... in index else len(index)
    sizes = iter(dims)
    return [(item, 1 if item is None else next(sizes)) for item in (*index[:at], *[_WHOLE] * spare, *index[at + 1 :])]


def _sliced_sizes(dims: Sequence[Dim], index: Index) -> list[Dim]:
    sizes: list[Dim] = []
    for position, (item, size) in enumerate(_paired(dims, index)):
        if item is None:
            sizes.append(1)
        elif isinstance(item, slice):
            sizes.append(None if size is None or _has_gap(item) else len(range(size)[item]))
        elif size is not None and item is not _GAP and not -size <= item < size:
            raise ValueError(f"slice index {item} of dimension {position} out of bounds.")
    return sizes


def _forwards(dims: Sequence[int], index: Index) -> tuple[Index, tuple[int, ...]]:
    """An index with no negative step, which PyTorch lacks, and the axes of its result that are then backwards."""
    items, backwards, axis = [], [], 0
    for item, size in _paired(dims, index):
        if isinstance(item, slice) and (item.step or 1) < 0:
            taken = range(size or 0)[item]
            item = slice(taken[-1], taken[0] + 1, -taken.step) if taken else slice(0)
            backwards.append(axis)
        items.append(item)
        axis += not isinstance(item, int)
    return tuple(items), tuple(backwards)


def _put(xp: Namespace, whole: Array, index: Index, block: Array) -> None:
    index, backwards = _forwards(whole.shape, index)
    whole[(*index, ...)] = xp.flip(block, backwards) if backwards else block


@op(f"input: T, {_BOUNDS}", "output: T", Index=INDEX, static=_STATIC, moves=True)
class StridedSlice(_Strided):
    def shape_rule(self, input: Spec, *bounds: Spec) -> Shape:
        return self.sliced_shape(input.shape, *bounds)

    def kernel(self, xp: Namespace, input: Array, begin: list[int], end: list[int], strides: list[int]) -> Array:
        index = self.index(begin, end, strides)
        if strides and min(strides) < 0:
            _sliced_sizes(input.shape, index)
            index, backwards = _forwards(input.shape, index)
            return xp.flip(input[index], backwards) if backwards else input[index]
        try:
            return input[index]
        except IndexError:
            _sliced_sizes(input.shape, index)  # for its message
            raise

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Array] | None:
        index_from = self.quick_index(*constants[1:])
        if index_from is None:
            return None

        def kernel(input: Array, begin: list[int], end: list[int], strides: list[int]) -> Array:
            try:
                if len(begin) == len(end) == len(strides):
                    return input[index_from(begin)]
            except IndexError:
                pass
            return self.kernel(xp, input, begin, end, strides)

        return kernel

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        x, *bounds = node.inputs
        shape = shape_of(x, self.Index)
        index = self.known_index(*map(Spec, bounds))
        if index is not None and all(item in (None, ..., _WHOLE) for item in index):
            return raw.Reshape(dy, shape)
        return raw.StridedSliceGrad(shape, *bounds, dy, **self.masks())


@op(f"shape: Index, {_BOUNDS}, dy: T", "output: T", Index=INDEX, static=f"shape {_STATIC}", fresh=True)
class StridedSliceGrad(_Strided):
    def shape_rule(self, shape: Spec, *others: Spec) -> Shape:
        return shape.as_shape()

    def kernel(
        self, xp: Namespace, shape: list[int], begin: list[int], end: list[int], strides: list[int], dy: Array
    ) -> Array:
        index = self.index(begin, end, strides)
        if (expected := _sliced_sizes(shape, index)) != list(dy.shape):
            raise invalid(f"shape of dy was {Shape(dy.shape)} instead of {Shape(expected)}")
        dx = xp.zeros(shape, self.T.numpy)
        _put(xp, dx, index, dy)
        return dx

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Array] | None:
        index_from = self.quick_index(*constants[1:4])
        if index_from is None:
            return None
        zeros, dtype = xp.zeros, self.T.numpy

        def kernel(shape: list[int], begin: list[int], end: list[int], strides: list[int], dy: Array) -> Array:
            dx, index = zeros(shape, dtype), index_from(begin)
            if dx[index].shape != dy.shape:
                return self.kernel(xp, shape, begin, end, strides, dy)
            dx[index] = dy
            return dx

        return kernel

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, None, raw.StridedSlice(dy, *node.inputs[1:4], **self.masks())


@op(
    f"ref: &T, {_BOUNDS}, value: T",
    "output_ref: &T",
    Index=INDEX,
    static=_STATIC,
    updates="ref",
    on="numpy",
    differentiable=False,
)
class StridedSliceAssign(_Strided):
    def shape_rule(self, ref: Spec, begin: Spec, end: Spec, strides: Spec, value: Spec) -> Shape | None:
        self.sliced_shape(variable_shape(ref), begin, end, strides)
        return ref.shape if self.signature.outputs else None

    def kernel(
        self, xp: Namespace, ref: Array, begin: list[int], end: list[int], strides: list[int], value: Array
    ) -> None:
        index = self.index(begin, end, strides)
        expected = _sliced_sizes(ref.shape, index)
        if 0 in expected:
            return
        if expected != list(value.shape):
            raise UnimplementedError.of(
                f"sliced l-value shape {Shape(expected)} does not match r-value shape {Shape(value.shape)}. "
                "Automatic broadcasting not yet implemented."
            )
        _put(xp, ref, index, value)


@op(f"ref: resource, {_BOUNDS}, value: T", Index=INDEX, static=_STATIC, updates="ref", on="numpy")
class ResourceStridedSliceAssign(StridedSliceAssign):
    pass
