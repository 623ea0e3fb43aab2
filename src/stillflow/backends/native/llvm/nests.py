"""Writes a nest as a function: loops around a vectorised innermost axis."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends.native.instructions import Kind, Nest, View
from stillflow.backends.native.llvm.code import (
    Arguments,
    Code,
    Number,
    Vector,
    element_type,
    lane_numbers,
    literal,
    read_arguments,
    splat,
)
from stillflow.backends.native.llvm.elementary import Elementary
from stillflow.backends.native.namespace import neutral
from stillflow.backends.native.processor import host
from stillflow.backends.native.sizes import exact_quotient, key

_NARROWEST = 4  # Bytes and booleans get no more lanes than float32.


class Stream(NamedTuple):
    """A view, as a kernel knows it."""

    dtype: np.dtype[Any]
    kind: str  # "memory", "position", "literal" or "register"
    base: Number
    strides: tuple[Number, ...] = ()
    picks: int | None = None  # the stream of its index
    per_part: Number = 0


class Line(NamedTuple):
    target: int
    function: str
    operands: tuple[int, ...]
    dtype: np.dtype[Any]
    combine: str | None


class NestKernel(NamedTuple):
    """All that the function's text depends on. Equal ones are compiled once."""

    shape: tuple[Number, ...]
    lanes: int
    has_tail: bool
    shared_axis: int | None
    streams: tuple[Stream, ...]
    lines: tuple[Line, ...]
    arguments: tuple[str, ...]

    @classmethod
    def of(cls, nest: Nest, arguments: Arguments) -> NestKernel:
        places: dict[Hashable, int] = {}
        streams: list[Stream] = []

        def place(view: View) -> int:
            if view.key not in places:
                streams.append(_stream(view, nest, arguments, place(view.index) if view.index else None))
                places[view.key] = len(streams) - 1
            return places[view.key]

        lines = tuple(
            Line(place(each.target), each.function, tuple(map(place, each.operands)), each.dtype, each.combine)
            for each in nest.statements
        )
        length = nest.shape[-1] if nest.shape else 1
        widths = [line.dtype.itemsize for line in lines if not line.combine] or [streams[-1].dtype.itemsize]
        lanes = host().lanes(max(min(widths), _NARROWEST))
        if isinstance(length, int):
            lanes = min(lanes, 1 << max(length - 1, 0).bit_length())
        targets = [each.target for each in nest.statements]
        if nest.shape and any(view.index and key(view.index.strides[-1]) for view in targets):
            lanes = 1  # Two lanes could name one element.
        has_tail = exact_quotient(length, lanes) is None
        shape = tuple(map(arguments.size, nest.shape)) or (1,)
        shared_axis = nest.shared_axis if nest.parts > 1 else None
        return cls(shape, lanes, has_tail, shared_axis, tuple(streams), lines, arguments.names)

    def write(self, code: Code) -> None:
        read_arguments(code, self.arguments)
        _Writer(self, code).axis(0, [code.multiply("%part", stream.per_part) for stream in self.streams])


def _stream(view: View, nest: Nest, arguments: Arguments, index: int | None) -> Stream:
    buffer = view.buffer
    if buffer.kind is Kind.CONSTANT and np.size(buffer.constant) == 1:
        return Stream(buffer.dtype, "literal", literal(buffer.constant.item(), element_type(buffer.dtype)))
    if buffer.kind is Kind.TEMPORARY and buffer.slot < 0:
        return Stream(buffer.dtype, "register", 0)
    strides = tuple(map(arguments.size, view.strides)) or (0,)
    if buffer.kind is Kind.POSITIONS:
        return Stream(buffer.dtype, "position", arguments.size(view.offset), strides)
    per_part = arguments.size(nest.per_part.get(buffer, 0))
    return Stream(buffer.dtype, "memory", arguments.address(view), strides, index, per_part)


class _Writer:
    def __init__(self, kernel: NestKernel, code: Code) -> None:
        self._kernel, self._code, self._math = kernel, code, Elementary(code)
        self._streams, self._lanes = kernel.streams, kernel.lanes
        self._steady: dict[int, Vector] = {}  # what does not change along the innermost axis
        self._totals: dict[int, tuple[str, Vector]] = {}  # for reductions along it, a variable and its first value

    def axis(self, axis: int, offsets: list[Number]) -> None:
        code, size = self._code, self._kernel.shape[axis]
        is_last = axis == len(self._kernel.shape) - 1
        is_shared = axis == self._kernel.shared_axis
        start, stop = code.share(size, 4 * self._lanes if is_last else 1) if is_shared else (0, size)
        if is_last:
            self._row(start, stop, offsets)
            return
        with code.loop(start, stop) as position:
            self.axis(axis + 1, self._advanced(offsets, axis, position))

    def _advanced(self, offsets: list[Number], axis: int, position: Number) -> list[Number]:
        return [
            self._code.add(offset, self._code.multiply(position, stream.strides[axis])) if stream.strides else 0
            for offset, stream in zip(offsets, self._streams)
        ]

    def _is_steady(self, number: int) -> bool:
        stream = self._streams[number]
        is_own_steady = stream.kind == "literal" or stream.strides[-1:] == (0,)
        return is_own_steady and (stream.picks is None or self._is_steady(stream.picks))

    def _row(self, start: Number, stop: Number, offsets: list[Number]) -> None:
        code, lanes, lines = self._code, self._lanes, self._kernel.lines
        written = {line.target for line in lines}
        read = {number for line in lines for number in line.operands} - written
        self._steady = {
            number: self._read(number, offsets, lanes) for number in sorted(read) if self._is_steady(number)
        }
        for line in lines:
            if line.combine and self._is_steady(line.target) and lanes > 1:
                dtype = self._streams[line.target].dtype
                first = splat(neutral(line.combine, dtype), self._typed("", dtype))
                self._totals[line.target] = code.variable(first.type), first
                code.do(f"store {first}, ptr {self._totals[line.target][0]}")
        whole = stop
        if self._kernel.has_tail:
            whole = code.add(start, code.multiply(code.divide(code.subtract(stop, start), lanes), lanes))
        if whole != 0:
            with code.loop(start, whole, lanes) as position:
                self._elements(self._advanced(offsets, -1, position), lanes)
        if self._kernel.has_tail:
            rest = stop - whole if isinstance(stop, int) and isinstance(whole, int) else 1
            with code.loop(whole, stop, rest) as position:
                self._elements(self._advanced(offsets, -1, position), rest)
        for line in lines:
            if line.target in self._totals:
                self._finish_total(line, offsets)

    def _elements(self, offsets: list[Number], count: int) -> None:
        """Runs the statements on `count` neighbours. Any further lanes compute from zeros, and are not stored."""
        math, values, results = self._math, dict(self._steady), {}
        for line in self._kernel.lines:
            for number in line.operands:
                if number not in values:
                    values[number] = self._read(number, offsets, count)
            operands = [math.cast(values[number], line.dtype) for number in line.operands]
            if line.function == "where":
                operands[0] = math.cast(values[line.operands[0]], np.dtype(bool))
            dtype = self._streams[line.target].dtype
            if line.combine is None:
                results[line.target] = values[line.target] = math.cast(math.apply(line.function, *operands), dtype)
            elif line.target not in self._totals:
                self._write(
                    line.target, offsets, count, self._combined(line, self._read(line.target, offsets, count), operands)
                )
            else:
                variable, first = self._totals[line.target]
                total = first._replace(name=self._code.let(f"load {first.type}, ptr {variable}"))
                picks = [lane if lane < count else self._lanes + lane for lane in range(self._lanes)]
                self._code.do(
                    f"store {self._code.shuffle(self._combined(line, total, operands), picks, total)}, ptr {variable}"
                )
        for number, value in results.items():
            if self._streams[number].kind == "memory":
                self._write(number, offsets, count, value)

    def _combined(self, line: Line, total: Vector, operands: list[Vector]) -> Vector:
        assert line.combine is not None
        if (line.function, line.combine) == ("multiply", "add") and total.is_float:
            return self._math.fused(operands[0], operands[1], total)
        return self._math.apply(line.combine, total, self._math.apply(line.function, *operands))

    def _finish_total(self, line: Line, offsets: list[Number]) -> None:
        assert line.combine is not None
        code, (variable, first) = self._code, self._totals[line.target]
        total = first._replace(name=code.let(f"load {first.type}, ptr {variable}"))
        while total.lanes > 1:
            half = total.lanes // 2
            total = self._math.apply(
                line.combine, code.resized(total, half), code.shuffle(total, range(half, 2 * half))
            )
        before = code.resized(self._read(line.target, offsets, 1), 1)
        self._write(line.target, offsets, 1, self._math.apply(line.combine, before, total))

    def _typed(self, name: str, dtype: np.dtype[Any]) -> Vector:
        return Vector(name, "i1" if dtype.kind == "b" else element_type(dtype), self._lanes, dtype.kind != "u")

    def _addresses(self, number: int, offsets: Sequence[Number], count: int) -> list[str]:
        """Of each element; but only of the first if they are the same or lie side by side."""
        code, stream = self._code, self._streams[number]
        is_simple = stream.strides[-1] in (0, 1) and (stream.picks is None or self._is_steady(stream.picks))
        found = []
        for lane in range(1 if is_simple else count):
            offset = code.add(offsets[number], code.multiply(lane, stream.strides[-1]))
            if stream.picks is not None:
                offset = code.add(offset, self._index(self._streams[stream.picks], offsets[stream.picks], lane))
            found.append(code.address(str(stream.base), offset, element_type(stream.dtype)))
        return found

    def _index(self, stream: Stream, offset: Number, lane: int) -> Number:
        code = self._code
        address = code.address(str(stream.base), code.add(offset, code.multiply(lane, stream.strides[-1])), "i64")
        return code.let(f"load i64, ptr {address}")

    def _read(self, number: int, offsets: Sequence[Number], count: int) -> Vector:
        code, stream, lanes = self._code, self._streams[number], self._lanes
        element = element_type(stream.dtype)
        if stream.kind == "literal":
            value = Vector(f"splat ({element} {stream.base})", element, lanes)
        elif stream.kind == "position":
            steps = Vector(lane_numbers(range(lanes), "i64").partition("> ")[2], "i64", lanes)
            steps = self._math.binary("mul", steps, code.spread(stream.strides[-1], "i64", lanes))
            value = self._math.binary("add", code.spread(code.add(stream.base, offsets[number]), "i64", lanes), steps)
        elif len(addresses := self._addresses(number, offsets, count)) > 1:
            value = Vector("zeroinitializer", element, lanes)
            for lane, address in enumerate(addresses):
                scalar = code.let(f"load {element}, ptr {address}, align 1")
                value = value._replace(name=code.let(f"insertelement {value}, {element} {scalar}, i32 {lane}"))
        elif self._is_steady(number):
            value = code.spread(code.let(f"load {element}, ptr {addresses[0]}, align 1"), element, lanes)
        else:
            value = code.resized(code.load(addresses[0], element, count), lanes)
        return self._math.cast(value._replace(is_signed=stream.dtype.kind != "u"), stream.dtype)

    def _write(self, number: int, offsets: Sequence[Number], count: int, value: Vector) -> None:
        code = self._code
        value = self._math.convert("zext", value, "i8") if value.element == "i1" else value
        addresses = self._addresses(number, offsets, count)
        if len(addresses) == 1:
            code.store(code.resized(value, 1 if self._is_steady(number) else count), addresses[0])
            return
        for lane, address in enumerate(addresses):
            code.do(f"store {value.element} {code.let(f'extractelement {value}, i32 {lane}')}, ptr {address}, align 1")
