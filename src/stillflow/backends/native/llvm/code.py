"""`Code`: the text of one function, with helpers for integers, loops and vectors."""

from __future__ import annotations

import contextlib
import itertools
import struct
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from stillflow.backends.native import sizes
from stillflow.backends.native.instructions import View
from stillflow.backends.native.sizes import Int, Size

Number = int | str  # a literal or a register of type i64


class Vector(NamedTuple):
    name: str
    element: str  # an LLVM type; booleans are i1 here and i8 in memory
    lanes: int
    is_signed: bool = True

    @property
    def type(self) -> str:
        return f"<{self.lanes} x {self.element}>"

    @property
    def is_float(self) -> bool:
        return self.element in ("float", "double")

    def __str__(self) -> str:
        return f"{self.type} {self.name}"


def element_type(dtype: np.dtype[Any]) -> str:
    """In memory."""
    return {"float32": "float", "float64": "double"}.get(dtype.name) or f"i{8 * dtype.itemsize}"


def literal(value: Any, element: str) -> str:
    if element not in ("float", "double"):
        return str(int(value))
    rounded = float(np.float32(value) if element == "float" else value)
    return f"0x{struct.unpack('<Q', struct.pack('<d', rounded))[0]:016X}"


def splat(value: Any, like: Vector) -> Vector:
    return like._replace(name=f"splat ({like.element} {literal(value, like.element)})")


def lane_numbers(numbers: Sequence[int], element: str = "i32") -> str:
    return f"<{len(numbers)} x {element}> <{', '.join(f'{element} {number}' for number in numbers)}>"


class Code:
    def __init__(self, declarations: set[str]) -> None:
        self.lines: list[str] = []
        self.allocations: list[str] = []
        self._declarations = declarations
        self._names = itertools.count()

    def function(self, header: str, ending: str = "ret void") -> str:
        return "\n".join([f"define {header} {{", "entry:", *self.allocations, *self.lines, ending, "}"])

    def name(self) -> str:
        return f"v{next(self._names)}"

    def do(self, text: str) -> None:
        self.lines.append(text)

    def let(self, text: str) -> str:
        name = f"%v{next(self._names)}"
        self.lines.append(f"{name} = {text}")
        return name

    def variable(self, kind: str) -> str:
        name = f"%{self.name()}"
        self.allocations.append(f"{name} = alloca {kind}")
        return name

    def call(self, result: str, function: str, *arguments: str | Vector) -> str:
        """Calls a function from outside the module. Each argument is a type and a value."""
        kinds = [each.type if isinstance(each, Vector) else each.rpartition(" ")[0] for each in arguments]
        self._declarations.add(f"declare {result} @{function}({', '.join(kinds)})")
        text = f"call {result} @{function}({', '.join(map(str, arguments))})"
        if result != "void":
            return self.let(text)
        self.do(text)
        return ""

    def add(self, a: Number, b: Number) -> Number:
        if isinstance(a, int) and isinstance(b, int):
            return a + b
        return b if a == 0 else a if b == 0 else self.let(f"add i64 {a}, {b}")

    def subtract(self, a: Number, b: Number) -> Number:
        return self.add(a, self.multiply(b, -1))

    def multiply(self, a: Number, b: Number) -> Number:
        if isinstance(a, int) and isinstance(b, int):
            return a * b
        return 0 if 0 in (a, b) else b if a == 1 else a if b == 1 else self.let(f"mul i64 {a}, {b}")

    def divide(self, a: Number, b: Number) -> Number:
        """Of numbers that are not negative."""
        return a // b if isinstance(a, int) and isinstance(b, int) else self.let(f"udiv i64 {a}, {b}")

    def minimum(self, a: Number, b: Number) -> Number:
        if isinstance(a, int) and isinstance(b, int):
            return min(a, b)
        return self.let(f"select i1 {self.let(f'icmp slt i64 {a}, {b}')}, i64 {a}, i64 {b}")

    def share(self, size: Number, unit: int) -> tuple[Number, Number]:
        """The stretch of an axis that falls to this part of a kernel. It starts at a multiple of the unit."""
        units = self.divide(self.add(size, unit - 1), unit)
        start, stop = (self.divide(self.multiply(units, self.add("%part", at)), "%parts") for at in (0, 1))
        return self.multiply(start, unit), self.minimum(self.multiply(stop, unit), size)

    def address(self, base: str, offset: Number, element: str) -> str:
        return base if offset == 0 else self.let(f"getelementptr {element}, ptr {base}, i64 {offset}")

    def label(self, name: str) -> None:
        self.do(f"br label %{name}\n{name}:")

    def leave(self, jump: str) -> None:
        """Ends a block with a jump or a return. Nothing reaches what is written next."""
        self.do(f"{jump}\n{self.name()}:")

    @contextlib.contextmanager
    def loop(self, start: Number, stop: Number, step: Number = 1) -> Iterator[Number]:
        if isinstance(start, int) and isinstance(stop, int) and isinstance(step, int) and 0 < stop - start <= step:
            yield start
            return
        name = self.name()
        self.label(f"{name}.before")
        self.do(f"br i1 {self.let(f'icmp slt i64 {start}, {stop}')}, label %{name}.turn, label %{name}.after")
        self.do(f"{name}.turn:\n%{name} = phi i64 [{start}, %{name}.before], [%{name}.next, %{name}.end]")
        yield f"%{name}"
        self.label(f"{name}.end")
        self.do(f"%{name}.next = add nsw i64 %{name}, {step}")
        self.do(f"br i1 {self.let(f'icmp slt i64 %{name}.next, {stop}')}, label %{name}.turn, label %{name}.after")
        self.do(f"{name}.after:")

    @contextlib.contextmanager
    def when(self, condition: str) -> Iterator[None]:
        name = self.name()
        self.do(f"br i1 {condition}, label %{name}.then, label %{name}.after\n{name}.then:")
        yield
        self.label(f"{name}.after")

    def spread(self, scalar: Number, element: str, lanes: int) -> Vector:
        first = self.let(f"insertelement <{lanes} x {element}> poison, {element} {scalar}, i32 0")
        return self.shuffle(Vector(first, element, lanes), [0] * lanes)

    def shuffle(self, x: Vector, lanes: Sequence[int], other: Vector | None = None) -> Vector:
        second = other or f"{x.type} zeroinitializer"
        return x._replace(name=self.let(f"shufflevector {x}, {second}, {lane_numbers(lanes)}"), lanes=len(lanes))

    def resized(self, x: Vector, lanes: int) -> Vector:
        """The first lanes of a vector, followed by zeros if there are too few."""
        return x if lanes == x.lanes else self.shuffle(x, [min(lane, x.lanes) for lane in range(lanes)])

    def load(self, address: str, element: str, lanes: int) -> Vector:
        return Vector(self.let(f"load <{lanes} x {element}>, ptr {address}, align 1"), element, lanes)

    def store(self, x: Vector, address: str) -> None:
        self.do(f"store {x}, ptr {address}, align 1")


class Arguments:
    """A kernel takes an array of addresses and sizes, so that one function serves all calls that look alike."""

    HEADER = "hidden void @{}(ptr %arguments, i64 %part, i64 %parts) nounwind"

    def __init__(self) -> None:
        self.values: list[Any] = []
        self._names: dict[Any, str] = {}

    def size(self, size: Int) -> Number:
        return self._name(size, size.key, "n") if isinstance(size, Size) else size

    def address(self, view: View) -> str:
        return self._name(view, (view.buffer, sizes.key(view.offset)), "p")

    def _name(self, value: Any, key: Any, prefix: str) -> str:
        if key not in self._names:
            self._names[key] = f"%{prefix}{len(self.values)}"
            self.values.append(value)
        return self._names[key]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._names.values())


def read_arguments(code: Code, names: Sequence[str]) -> None:
    for position, name in enumerate(names):
        kind = "ptr" if name.startswith("%p") else "i64"
        code.do(f"{name} = load {kind}, ptr {code.address('%arguments', position, 'i64')}")
