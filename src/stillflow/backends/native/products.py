"""Records matrix products: thin ones as ordinary sums, which fuse, and the rest as tiled `Product`s."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from stillflow.backends.native import layout
from stillflow.backends.native.arrays import Traced
from stillflow.backends.native.instructions import Product, View
from stillflow.backends.native.processor import host
from stillflow.backends.native.sizes import Int, Size, example, key, less, require, same

if TYPE_CHECKING:
    from stillflow.backends.native.namespace import RecordingNamespace

_FEWEST_TILED = 1024  # multiplications in one matrix
_SHORTEST_TILED_ROW = 32
_LEAST_WORK_OF_A_PART = 1 << 17
_FEWEST_ROWS_OF_WORK = 4  # With fewer, the time goes to reading b.
_MOST_TILE_ROWS = 8
_LONGEST_UNPACKED_ROW = 128  # bytes; with longer rows, a panel is scattered over too few sets of the cache
_FEWEST_ROWS_THAT_REPAY_PACKING = 12


def contract(xp: RecordingNamespace, a: Traced, b: Traced, batch_axes: int, depth_axes: int) -> Traced:
    """From the axes (*batch, *rows, *depth) and (*batch, *depth, column) to (*batch, *rows, column)."""
    batch, rows, depth = a.shape[:batch_axes], a.shape[batch_axes:-depth_axes], b.shape[batch_axes:-1]
    columns = b.shape[-1]
    if a.shape[-depth_axes:] != depth:
        raise ValueError("The inner sizes differ")
    extents = [layout.count(rows), layout.count(depth), columns]
    # A single row gains from tiles only if it is long, and if b's rows need no packing.
    is_long_row = same(b.view.strides[-1], 1) and isinstance(columns, int) and columns >= _SHORTEST_TILED_ROW
    is_thin = any(same(size, 1) for size in extents[is_long_row:]) or example(layout.count(extents)) < _FEWEST_TILED
    if is_thin or a.dtype.kind != "f":
        spread = b[(*[slice(None)] * batch_axes, *[None] * len(rows))]
        return xp.sum_of_products(a[..., None], spread, tuple(range(a.ndim - depth_axes, a.ndim)))
    if 0 in depth:
        raise ValueError("There is nothing to sum")
    height, width = _tile(layout.count(rows), columns, a.dtype.itemsize)
    # A last panel of unknown width is computed in full, so the result has room for that.
    padded = (columns + width - 1) // width * width if isinstance(columns, Size) else columns
    panels = _panels(xp, b, batch_axes, width, example(extents[0]))
    parts, shared = _sharing(xp.recorder.cores, [layout.count(batch), *extents], depth[0])
    if shared == "depth":
        require(less(parts - 1, depth[0]))  # A part with no depth would not clear its totals.
    totals = xp.empty((parts if shared == "depth" else 1, *batch, *rows, padded), a.dtype)
    product = _product(totals[0].view, a.view, panels, (batch, rows, depth), padded)
    product.tile, product.parts, product.shared = (height, width), parts, shared
    product.per_part = totals.view.strides[0] if shared == "depth" else 0
    product.origin = xp.recorder.origin
    xp.recorder.add(product)
    total = xp.sum(totals, 0) if shared == "depth" else totals[0]
    return total.viewed(total.view, (*batch, *rows, columns))


def _product(c: View, a: View, b: View, axes: tuple[layout.Dims, ...], columns: Int) -> Product:
    """Joins the axes that can be joined, and gives each group at least one."""
    batch, rows, depth = axes
    a_batch, a_rows, a_depth = _split(a.strides, axes)
    b_batch, (b_panel,), b_depth = _split(b.strides, (batch, (1,), depth))
    c_batch, c_rows = _split(c.strides, (batch, rows))
    batch, (a_batch, b_batch, c_batch) = _joined(batch, a_batch, b_batch, c_batch)
    rows, (a_rows, c_rows) = _joined(rows, a_rows, c_rows)
    depth, (a_depth, b_depth) = _joined(depth, a_depth, b_depth)
    return Product(
        c.moved(c.offset, c_batch + c_rows),
        a.moved(a.offset, a_batch + a_rows + a_depth),
        b.moved(b.offset, (*b_batch, b_panel, *b_depth)),
        (batch, rows, depth),
        columns,
    )


def _split(strides: layout.Dims, groups: tuple[layout.Dims, ...]) -> list[layout.Dims]:
    bounds = itertools.accumulate(map(len, groups), initial=0)
    return [strides[start:stop] for start, stop in itertools.pairwise(bounds)]


def _joined(shape: layout.Dims, *strides: layout.Dims) -> tuple[layout.Dims, list[layout.Dims]]:
    sizes, steps = layout.coalesce(shape, strides)
    return tuple(sizes) or (1,), [tuple(each) or (0,) for each in steps]


def _tile(rows: Int, columns: Int, itemsize: int) -> tuple[int, int]:
    """The most totals that fit in registers, beside a row of b and an element of a."""
    lanes, registers = host().lanes(itemsize), host().registers
    usual, widest = (2, 3) if registers == 16 else (4, 4)
    widest = 8 if same(rows, 1) else widest
    needed = -(-example(columns) // lanes)
    vectors = needed if needed <= widest else widest if example(rows) <= 4 else usual
    height = min(max((registers - vectors - 1) // vectors, 1), _MOST_TILE_ROWS)
    return (height if isinstance(rows, Size) else min(height, rows)), vectors * lanes


def _panels(xp: RecordingNamespace, b: Traced, batch_axes: int, width: int, rows: int) -> View:
    """A view of b with the axes (*batch, panel, *depth), whose elements are the starts of `width` columns."""
    view, columns = b.view, b.shape[-1]
    is_scattered = (
        example(columns) > width and abs(example(view.strides[-2])) * b.dtype.itemsize > _LONGEST_UNPACKED_ROW
    )
    repays = is_scattered and rows >= _FEWEST_ROWS_THAT_REPAY_PACKING
    if same(view.strides[-1], 1) and not isinstance(columns, Size) and not repays:
        return view.moved(view.offset, (*view.strides[:batch_axes], width, *view.strides[batch_axes:-1]))
    # An unrolled network multiplies by one matrix many times. A loop's copy is hoisted later, if it can be.
    name = "panels", view.key, tuple(map(key, b.shape)), width, view.buffer.version, xp.recorder.depth
    if name not in xp.recorder.facts:
        xp.recorder.facts[name] = _pack(xp, b, batch_axes, width)
    packed: View = xp.recorder.facts[name]
    return packed.moved(0, packed.strides[:-1])


def _pack(xp: RecordingNamespace, b: Traced, batch_axes: int, width: int) -> View:
    batch, depth, columns = b.shape[:batch_axes], b.shape[batch_axes:-1], b.shape[-1]
    packed = xp.empty((*batch, (columns + width - 1) // width, *depth, width), b.dtype)
    source, target = b.view, packed.view
    outer, step, inner = source.strides[:batch_axes], source.strides[-1] * width, source.strides[batch_axes:]
    full = columns // width
    for first, count, used in ((0, full, width), (full, 1, columns - full * width)):
        if not same(count * used, 0):
            shape = (*batch, count, *depth, used)
            piece = packed.viewed(target.moved(first * target.strides[batch_axes], target.strides), shape)
            xp.write(piece, b.viewed(source.moved(source.offset + first * step, (*outer, step, *inner)), shape))
    return target


def _sharing(cores: int, extents: list[Int], outer_depth: Int) -> tuple[int, str]:
    """How many threads share a product, and what they divide."""
    batch, rows, depth, columns = map(example, extents)
    parts = max(min(cores, batch * max(rows, _FEWEST_ROWS_OF_WORK) * depth * columns // _LEAST_WORK_OF_A_PART), 1)
    if parts == 1 or batch >= 2 * parts:
        return parts, "batch"
    if depth >= 8 * parts * max(rows, columns) and example(outer_depth) >= 2 * parts:
        return parts, "depth"
    return parts, "rows" if rows >= min(columns, 64 * parts) else "columns"
