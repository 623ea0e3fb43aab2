"""Pooling by a ratio that need not be whole, over cells of random sizes (Graham, "Fractional Max-Pooling", 2014)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import INDEX, float32, float64
from stillflow.graph.errors import UnimplementedError
from stillflow.ops import Array, Context, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.nn.pooling import check_shape
from stillflow.ops.random.bits import to_uniform
from stillflow.ops.random.sampling import Seeded
from stillflow.ops.random.streams import NumPyStream, PhiloxStream, Stream, unseeded_stream

_OPTIONS: dict[str, Any] = {"T": (float32, float64, *INDEX), "on": "numpy", "fresh": True}
_BORDERS = "row_pooling_sequence: int64, col_pooling_sequence: int64"
_IN_CELL = (3, 4)


class _Cells:
    """Indexes images as [batch, cell row, cell column, row in cell, column in cell, channel].

    A cell that is smaller than the largest repeats its last row or column, and `inside` is false there.
    """

    def __init__(self, shape: Sequence[int], row_borders: Array, column_borders: Array, overlapping: bool) -> None:
        if len(shape) != 4:
            raise invalid(f"The input must be 4-dimensional, but its shape is {list(shape)}")
        rows, real_rows = self._along(row_borders, shape[1], overlapping)
        columns, real_columns = self._along(column_borders, shape[2], overlapping)
        self.index: Any = (slice(None), rows[:, None, :, None], columns[None, :, None, :])
        self.inside = (real_rows[:, None, :, None] & real_columns[None, :, None, :])[..., None]
        self.pooled_shape = [shape[0], len(rows), len(columns), shape[3]]

    @staticmethod
    def _along(borders: Array, size: int, overlapping: bool) -> tuple[Array, Array]:
        stops = np.minimum(borders[1:, None] + overlapping, size)
        positions = borders[:-1, None] + np.arange(np.diff(borders).max(initial=1) + overlapping)
        return np.minimum(positions, stops - 1), positions < stops

    def spread(self, shares: Array, shape: Sequence[int], dtype: Any) -> Array:
        dx = np.zeros(shape, dtype)
        np.add.at(dx, self.index, shares.astype(dtype, copy=False))
        return dx


def _shuffled_borders(stream: Stream, size: int, count: int) -> Array:
    widths = np.full(count, size // count)
    widths[: size % count] += 1
    words = stream.word_source(count)(-(-count // 4) * 4).tolist()
    for here, word in zip(range(count), words):
        other = here + word % (count - here)
        widths[here], widths[other] = widths[other], widths[here]
    return np.concatenate([[0], widths.cumsum()])


def _evenly_spaced_borders(stream: Stream, size: int, count: int) -> Array:
    """The paper's ceil(ratio * (i + u)), with `u` so small that the outer cells are no odder than the others."""
    ratio, least = size / count, size // count
    limit = min((least + 2) / ratio - 1, (size + 1 - least) / ratio - (count - 1))
    offset = to_uniform(stream.word_source(2)(4), np.dtype(np.float64))[0] * limit
    return np.concatenate([[0], np.ceil(ratio * (np.arange(1, count) + offset)) - 1, [size]])


class _FractionalPool(Seeded):
    pooling_ratio: Sequence[float]
    pseudo_random: bool = False
    overlapping: bool = False
    deterministic: bool = False

    def _pooled_sizes(self, sizes: Sequence[Any]) -> list[Any]:
        if len(self.pooling_ratio) != 4 or min(self.pooling_ratio) < 1:
            raise ValueError(f"pooling_ratio must specify 4 dimensions, each at least 1, not {self.pooling_ratio}")
        return [size and int(np.float32(size) / np.float32(ratio)) for size, ratio in zip(sizes, self.pooling_ratio)]

    def shape_rule(self, value: Spec) -> list[Shape]:
        sizes = self._pooled_sizes(list(value.shape.with_rank(4)))
        return [Shape(sizes), *(Shape([None if count is None else count + 1]) for count in sizes[1:3])]

    def _stream_for_run(self, run: Context) -> Stream:
        if not self.deterministic:
            return self.stream(run)
        if self.seed or self.seed2:
            return PhiloxStream(self.seed, self.seed2)
        return NumPyStream(run.own_resource(self, lambda: int(unseeded_stream().generator().integers(1 << 63))))

    def kernel(self, xp: Namespace, run: Context, value: Array) -> list[Array]:
        if (self.pooling_ratio[0], self.pooling_ratio[3]) != (1, 1):
            raise UnimplementedError.of("Fractional pooling is not supported on the batch nor channel dimension.")
        counts = self._pooled_sizes(value.shape)
        if value.ndim != 4 or 0 in counts[1:3]:
            raise invalid(f"The input must be 4-dimensional and no smaller than the ratio, not {list(value.shape)}")
        stream, draw = self._stream_for_run(run), _evenly_spaced_borders if self.pseudo_random else _shuffled_borders
        rows, columns = (
            draw(stream, size, count).astype(np.int64) for size, count in zip(value.shape[1:3], counts[1:3])
        )
        return [self._pool(value, _Cells(value.shape, rows, columns, self.overlapping)), rows, columns]


@op("value: T", f"output: T, {_BORDERS}", context=True, **_OPTIONS)
class FractionalMaxPool(_FractionalPool):
    def _pool(self, value: Array, cells: _Cells) -> Array:
        return value[cells.index].max(_IN_CELL)

    def grad(self, node: Operation, dy: Tensor, *_: Tensor | None) -> Tensor:
        pooled, *borders = node.outputs
        return raw.FractionalMaxPoolGrad(node.inputs[0], pooled, dy, *borders, overlapping=self.overlapping)


@op("value: T", f"output: T, {_BORDERS}", context=True, **_OPTIONS)
class FractionalAvgPool(_FractionalPool):
    def _pool(self, value: Array, cells: _Cells) -> Array:
        totals = value[cells.index].sum(_IN_CELL, where=cells.inside)
        return (totals / cells.inside.sum((2, 3))).astype(value.dtype)

    def grad(self, node: Operation, dy: Tensor, *_: Tensor | None) -> Tensor:
        shape = shape_of(node.inputs[0], node.outputs[1].dtype)
        return raw.FractionalAvgPoolGrad(shape, dy, *node.outputs[1:], overlapping=self.overlapping)


@op(f"orig_input: T, orig_output: T, out_backprop: T, {_BORDERS}", "output: T", **_OPTIONS)
class FractionalMaxPoolGrad(Op):
    """Of equal maxima, the first gets the gradient."""

    overlapping: bool = False

    def shape_rule(self, orig_input: Spec, *others: Spec) -> Shape:
        return orig_input.shape.with_rank(4)

    def kernel(self, xp: Namespace, x: Array, pooled: Array, dy: Array, rows: Array, columns: Array) -> Array:
        cells = _Cells(x.shape, rows, columns, self.overlapping)
        check_shape("out_backprop", dy, cells.pooled_shape)
        seen = x[cells.index]
        places = np.arange(seen.shape[3] * seen.shape[4])
        first = seen.reshape(*seen.shape[:3], len(places), seen.shape[5]).argmax(3, keepdims=True)
        shares = np.where(places[:, None] == first, dy[:, :, :, None], 0)
        return cells.spread(shares.reshape(seen.shape), x.shape, x.dtype)


@op(
    f"orig_input_tensor_shape: int64, out_backprop: T, {_BORDERS}",
    "output: T",
    static="orig_input_tensor_shape",
    **_OPTIONS,
)
class FractionalAvgPoolGrad(Op):
    overlapping: bool = False

    def shape_rule(self, orig_input_tensor_shape: Spec, *others: Spec) -> Shape:
        return orig_input_tensor_shape.as_shape().with_rank(4)

    def kernel(self, xp: Namespace, shape: list[int], dy: Array, rows: Array, columns: Array) -> Array:
        cells = _Cells(shape, rows, columns, self.overlapping)
        check_shape("out_backprop", dy, cells.pooled_shape)
        weights = cells.inside / cells.inside.sum((2, 3), keepdims=True)
        return cells.spread(dy[:, :, :, None, None] * weights, shape, np.float64).astype(dy.dtype)
