"""Writes a matrix product as a function. A tile of the result stays in registers while the depth goes by."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from stillflow.backends.native.instructions import Product
from stillflow.backends.native.llvm.code import Arguments, Code, Number, Vector, element_type, read_arguments
from stillflow.backends.native.llvm.elementary import Elementary
from stillflow.backends.native.processor import host
from stillflow.backends.native.sizes import example

# A panel of b this large stays in the first cache while the tiles of a block of rows go by, and that block of a stays
# in the second while the panels go by.
_PANEL_BYTES = 20 << 10
_TILES_IN_A_BLOCK = 20


class Operand(NamedTuple):
    base: str
    batch: tuple[Number, ...]
    across: tuple[Number, ...]  # the strides of the rows; for b, that of the panels
    depth: tuple[Number, ...]


class ProductKernel(NamedTuple):
    element: str
    lanes: int
    tile: tuple[int, int]
    batch: tuple[Number, ...]
    rows: tuple[Number, ...]
    depth: tuple[Number, ...]
    columns: Number
    blocked_axis: int  # of the depth; a tile takes `block` steps along it, and the whole of all later axes
    block: int
    a: Operand
    b: Operand
    c: Operand
    shared: str | None
    per_part: Number
    arguments: tuple[str, ...]

    @classmethod
    def of(cls, product: Product, arguments: Arguments) -> ProductKernel:
        dtype, batch_axes = product.c.buffer.dtype, len(product.batch)
        operands = []
        for view, across in ((product.a, len(product.rows)), (product.b, 1), (product.c, len(product.rows))):
            strides, cut = tuple(map(arguments.size, view.strides)), batch_axes + across
            operands.append(
                Operand(arguments.address(view), strides[:batch_axes], strides[batch_axes:cut], strides[cut:])
            )
        batch, rows, depth = (tuple(map(arguments.size, each)) for each in (product.batch, product.rows, product.depth))
        axis, block = len(depth) - 1, _PANEL_BYTES // (product.tile[1] * dtype.itemsize)
        while axis and example(product.depth[axis]) <= block:
            axis, block = axis - 1, block // example(product.depth[axis])
        if isinstance(length := depth[axis], int):
            block = -(-length // -(-length // block))  # of even size
        shared = product.shared if product.parts > 1 else None
        columns, per_part = arguments.size(product.columns), arguments.size(product.per_part)
        a, b, c = operands
        kind = element_type(dtype), host().lanes(dtype.itemsize), product.tile
        return cls(*kind, batch, rows, depth, columns, axis, block, a, b, c, shared, per_part, arguments.names)

    def write(self, code: Code) -> None:
        read_arguments(code, self.arguments)
        _Writer(self, code).write()


class _Writer:
    def __init__(self, kernel: ProductKernel, code: Code) -> None:
        self._kernel, self._code, self._math = kernel, code, Elementary(code)

    def _bounds(self, name: str, size: Number, unit: int = 1) -> tuple[Number, Number]:
        return self._code.share(size, unit) if self._kernel.shared == name else (0, size)

    def _count(self, shape: Sequence[Number]) -> Number:
        total: Number = 1
        for size in shape:
            total = self._code.multiply(total, size)
        return total

    def _offset(self, position: Number, shape: Sequence[Number], strides: Sequence[Number]) -> Number:
        """Of an element, given its number in row-major order."""
        code = self._code
        offset: Number = 0
        for size, stride in zip(shape[:0:-1], strides[:0:-1]):
            outer = code.divide(position, size)
            offset = code.add(offset, code.multiply(code.subtract(position, code.multiply(outer, size)), stride))
            position = outer
        return code.add(offset, code.multiply(position, strides[0]))

    def _at(self, base: str, offset: Number) -> str:
        return self._code.address(base, offset, self._kernel.element)

    def write(self) -> None:
        kernel, code = self._kernel, self._code
        height, width = kernel.tile
        first_row, last_row = self._bounds("rows", self._count(kernel.rows), height)
        first_column, last_column = self._bounds("columns", kernel.columns, width)
        rest = kernel.columns % width if isinstance(kernel.columns, int) else 0
        whole = code.minimum(last_column, code.subtract(kernel.columns, rest)) if rest else last_column
        with contextlib.ExitStack() as loops:
            item = loops.enter_context(code.loop(*self._bounds("batch", self._count(kernel.batch))))
            a, b, c = (
                self._at(x.base, self._offset(item, kernel.batch, x.batch)) for x in (kernel.a, kernel.b, kernel.c)
            )
            c = self._at(c, code.multiply("%part", kernel.per_part))
            block = loops.enter_context(code.loop(first_row, last_row, height * _TILES_IN_A_BLOCK))
            rows = block, code.minimum(code.add(block, height * _TILES_IN_A_BLOCK), last_row)
            done: Number = 0
            for axis, size in enumerate(kernel.depth[: kernel.blocked_axis + 1]):
                start, stop = (0, size) if axis else self._bounds("depth", size)
                is_blocked = axis == kernel.blocked_axis
                step = loops.enter_context(code.loop(start, stop, kernel.block if is_blocked else 1))
                a, b = (
                    self._at(a, code.multiply(step, kernel.a.depth[axis])),
                    self._at(b, code.multiply(step, kernel.b.depth[axis])),
                )
                done = code.add(done, code.subtract(step, start))
            steps = code.minimum(kernel.block, code.subtract(stop, step))
            goes_on = None if done == 0 else code.let(f"icmp ne i64 {done}, 0")
            if whole != 0:
                with code.loop(first_column, whole, width) as column:
                    self._panel(a, b, c, rows, column, width, steps, goes_on)
            if rest:
                with code.loop(whole, last_column, width) as column:
                    self._panel(a, b, c, rows, column, rest, steps, goes_on)

    def _panel(
        self,
        a: str,
        b: str,
        c: str,
        rows: tuple[Number, Number],
        column: Number,
        width: int,
        steps: Number,
        goes_on: str | None,
    ) -> None:
        kernel, code = self._kernel, self._code
        panel = self._at(b, code.multiply(code.divide(column, kernel.tile[1]), kernel.b.across[0]))
        c = self._at(c, column)
        last = code.add(rows[1], -1)
        with code.loop(*rows, kernel.tile[0]) as first:
            # Rows past the end repeat the last one, and store the same values again.
            tile = [code.minimum(code.add(first, row), last) if row else first for row in range(kernel.tile[0])]
            sources = [self._at(a, self._offset(row, kernel.rows, kernel.a.across)) for row in tile]
            totals = self._tile(sources, panel, width, steps)
            targets = [self._at(c, self._offset(row, kernel.rows, kernel.c.across)) for row in tile]
            self._store(totals, targets, width, goes_on)

    def _pieces(self, width: int) -> list[tuple[int, int]]:
        lanes = self._kernel.lanes
        return [(start, min(lanes, width - start)) for start in range(0, width, lanes)]

    def _load(self, row: str, start: int, count: int) -> Vector:
        code = self._code
        return code.resized(code.load(self._at(row, start), self._kernel.element, count), self._kernel.lanes)

    def _get(self, variable: str) -> Vector:
        like = Vector("", self._kernel.element, self._kernel.lanes)
        return like._replace(name=self._code.let(f"load {like.type}, ptr {variable}"))

    def _tile(self, sources: list[str], panel: str, width: int, steps: Number) -> list[list[str]]:
        kernel, code = self._kernel, self._code
        zero = Vector("zeroinitializer", kernel.element, kernel.lanes)
        totals = [[code.variable(zero.type) for _ in self._pieces(width)] for _ in sources]
        for variable in (variable for row in totals for variable in row):
            code.do(f"store {zero}, ptr {variable}")
        with contextlib.ExitStack() as loops:
            in_a: Number = 0
            for axis, size in enumerate([steps, *kernel.depth[kernel.blocked_axis + 1 :]], kernel.blocked_axis):
                position = loops.enter_context(code.loop(0, size))
                in_a = code.add(in_a, code.multiply(position, kernel.a.depth[axis]))
                panel = self._at(panel, code.multiply(position, kernel.b.depth[axis]))
            right = [self._load(panel, *piece) for piece in self._pieces(width)]
            for source, row in zip(sources, totals):
                scalar = code.let(f"load {kernel.element}, ptr {self._at(source, in_a)}, align 1")
                left = code.spread(scalar, kernel.element, kernel.lanes)
                for variable, factor in zip(row, right):
                    code.do(f"store {self._math.fused(left, factor, self._get(variable))}, ptr {variable}")
        return totals

    def _store(self, totals: list[list[str]], targets: list[str], width: int, goes_on: str | None) -> None:
        code = self._code
        places = [
            (variable, target, *piece)
            for row, target in zip(totals, targets)
            for variable, piece in zip(row, self._pieces(width))
        ]
        if goes_on:
            with code.when(goes_on):
                for variable, target, start, count in places:
                    earlier = self._load(target, start, count)
                    code.do(f"store {self._math.apply('add', self._get(variable), earlier)}, ptr {variable}")
        for variable, target, start, count in places:
            code.store(code.resized(self._get(variable), count), self._at(target, start))
