"""Writes a whole program: its kernels, and a `main` that calls them.

`i64 main(ptr cells, i64 resume)` keeps all its state in the cells and in a Python list of arrays, so it can return
at any point and be resumed there. It returns 0 when done, a positive number for one of `stops`, and a negative one
for one of `guards`. It reads the list and the arrays' headers directly, and so needs no call to Python to learn them.
"""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from stillflow.backends.native import layout
from stillflow.backends.native.clock import counter
from stillflow.backends.native.instructions import (
    Assign,
    Branch,
    Buffer,
    Guard,
    Instruction,
    Kind,
    Load,
    Loop,
    Measure,
    Nest,
    Pause,
    Product,
    Store,
    View,
    walk,
)
from stillflow.backends.native.llvm import threads
from stillflow.backends.native.llvm.code import Arguments, Code, Number, element_type
from stillflow.backends.native.llvm.nests import NestKernel
from stillflow.backends.native.llvm.products import ProductKernel
from stillflow.backends.native.sizes import Atom, Derived, Int, Size, Symbol, example, key

OBJECTS, WORKERS, BUDGET, WANTED = range(4)  # the first cells: the list, the pool of threads, and two that `main` sets
_FIRST_FREE_CELL = 4
_WORK_BETWEEN_POLLS = 50_000_000  # in elements; some milliseconds
_WORK_OF_AN_INSTRUCTION = 50
_MOST_OPTIMIZED_LINES = 2500  # LLVM's careful code generator takes more than linear time on a long function.

_WORD = struct.calcsize("P")
_ITEMS_OF_LIST = object.__basicsize__ + _WORD
_DATA_OF_ARRAY, _RANK_OF_ARRAY, _SHAPE_OF_ARRAY = (object.__basicsize__ + _WORD * field for field in range(3))


class Grow(NamedTuple):
    """A stop that asks for the bytes in the cell WANTED."""

    slot: int


class Poll(NamedTuple):
    """A stop in a long loop, at which signals and deadlines get their turn."""


class Module:
    def __init__(self, block: list[Instruction], timed: bool = False) -> None:
        self.timers: dict[Nest | Product, int] | None = {} if timed else None  # the cells that add up clock ticks
        self.stops: list[Pause | Grow | Poll | None] = [None]
        self.guards: list[Guard] = []
        self.cells: list[int] = [0] * _FIRST_FREE_CELL  # their first values
        self.most_parts = 1
        self.work = sum(map(work_of, walk(block))) * (
            1000 if any(isinstance(each, Loop) for each in walk(block)) else 1
        )
        self._declarations: set[str] = set()
        self._code = Code(self._declarations)
        self._kernels: dict[NestKernel | ProductKernel, str] = {}
        self._most_arguments = 1
        self._cell_of: dict[Symbol, int] = {}
        self._at_hand: dict[Hashable, Any] = {}  # registers that hold sizes and addresses
        self._large_enough: set[Hashable] = set()
        self._block(block)
        kernels, main = self._write_kernels(), self._write_main()
        declarations = sorted(self._declarations)
        self.text, self.hasty_text = "\n".join([*declarations, *kernels, *main]), ""
        if len(self._code.lines) > _MOST_OPTIMIZED_LINES:
            headers = [f"declare {Arguments.HEADER.format(name)}" for name in self._kernels.values()]
            self.text, self.hasty_text = "\n".join(declarations + kernels), "\n".join(declarations + headers + main)

    def _write_kernels(self) -> list[str]:
        functions = []
        for kernel, name in self._kernels.items():
            code = Code(self._declarations)
            kernel.write(code)
            functions.append(code.function(Arguments.HEADER.format(name)))
        return functions

    def _write_main(self) -> list[str]:
        code = self._code
        resumes = " ".join(f"i64 {number}, label %resume{number}" for number in range(1, len(self.stops)))
        code.allocations += [
            f"%arguments = alloca [{self._most_arguments} x i64]",
            f"%list = load ptr, ptr %cells\n%field = getelementptr i8, ptr %list, i64 {_ITEMS_OF_LIST}",
            f"%objects = load ptr, ptr %field\nswitch i64 %resume, label %start [{resumes}]\nstart:",
        ]
        steps = code.function("internal i64 @steps(ptr %cells, i64 %resume) nounwind", "ret i64 0")
        return [steps, threads.entry_point(Code(self._declarations))]

    def _block(self, block: list[Instruction]) -> None:
        code = self._code
        for instruction in block:
            self._make_room(instruction)
            match instruction:
                case Nest():
                    self._call(NestKernel, instruction)
                case Product():
                    self._call(ProductKernel, instruction)
                case Guard():
                    self.guards.append(instruction)
                    with code.when(code.let(f"icmp eq i64 {self._size(instruction.condition)}, 0")):
                        code.leave(f"ret i64 {-len(self.guards)}")
                case Assign():
                    values = [self._size(value) for value in instruction.values.values()]
                    self._at_hand.clear()
                    for symbol, value in zip(instruction.values, values):
                        self._set(symbol, value)
                case Load():
                    self._set(instruction.symbol, self._load(instruction.source))
                case Store():
                    element, value = element_type(instruction.target.buffer.dtype), self._size(instruction.value)
                    narrow = value if element == "i64" else code.let(f"trunc i64 {value} to {element}")
                    code.do(f"store {element} {narrow}, ptr {self._address(instruction.target)}")
                case Measure():
                    self._set(instruction.symbol, self._measure(instruction.buffer, instruction.axis))
                case Pause():
                    self._pause(instruction)
                case Branch():
                    with code.when(code.let(f"icmp ne i64 {self._size(instruction.condition)}, 0")):
                        self._inner_block(instruction.body)
                case Loop():
                    self._loop(instruction)

    def _inner_block(self, block: list[Instruction]) -> None:
        known = set(self._large_enough)
        self._block(block)
        self._large_enough = known
        self._at_hand.clear()

    def _loop(self, loop: Loop) -> None:
        code, name = self._code, self._code.name()
        self._at_hand.clear()
        code.label(name)
        self._inner_block(loop.head)
        with code.when(code.let(f"icmp ne i64 {self._size(loop.condition)}, 0")):
            self._inner_block(loop.body)
            work = sum(map(work_of, walk(loop.head + loop.body))) + _WORK_OF_AN_INSTRUCTION
            spent = code.add(code.let(f"load i64, ptr {self._cell(BUDGET)}"), work)
            code.do(f"store i64 {spent}, ptr {self._cell(BUDGET)}")
            with code.when(code.let(f"icmp sgt i64 {spent}, {_WORK_BETWEEN_POLLS}")):
                code.do(f"store i64 0, ptr {self._cell(BUDGET)}")
                self._stop(Poll())
            code.leave(f"br label %{name}")

    def _stop(self, reason: Pause | Grow | Poll) -> None:
        self._code.do(f"ret i64 {len(self.stops)}\nresume{len(self.stops)}:")
        self.stops.append(reason)
        self._at_hand.clear()

    def _pause(self, pause: Pause) -> None:
        for window in pause.windows:
            window.first_cell = len(self.cells)
            for number in window.numbers():
                if isinstance(number, Size):
                    self._code.do(f"store i64 {self._size(number)}, ptr {self._cell(len(self.cells))}")
                self.cells.append(example(number))
        self._stop(pause)

    def _make_room(self, instruction: Instruction) -> None:
        for view in instruction.written_views:
            buffer = view.buffer
            if isinstance(view.room, Size) and buffer.kind is Kind.TEMPORARY and buffer.slot >= 0:
                wanted = view.room * buffer.dtype.itemsize
                if (buffer.slot, key(wanted)) not in self._large_enough:
                    self._large_enough.add((buffer.slot, key(wanted)))
                    code, size = self._code, self._size(wanted)
                    with code.when(code.let(f"icmp sgt i64 {size}, {self._measure(buffer, 0)}")):
                        code.do(f"store i64 {size}, ptr {self._cell(WANTED)}")
                        self._stop(Grow(buffer.slot))

    def _call(self, kind: Any, instruction: Nest | Product) -> None:
        code, arguments = self._code, Arguments()
        name = self._kernels.setdefault(kind.of(instruction, arguments), f"kernel{len(self._kernels)}")
        self._most_arguments = max(self._most_arguments, len(arguments.values))
        for position, value in enumerate(arguments.values):
            text = f"ptr {self._address(value)}" if isinstance(value, View) else f"i64 {self._size(value)}"
            code.do(f"store {text}, ptr {code.address('%arguments', position, 'i64')}")
        self.most_parts = max(self.most_parts, instruction.parts)
        with self._timing(instruction):
            if instruction.parts == 1:
                code.do(f"call void @{name}(ptr %arguments, i64 0, i64 1)")
            else:
                workers = code.let(f"load ptr, ptr {self._cell(WORKERS)}")
                code.call(
                    "void", "share", f"ptr @{name}", "ptr %arguments", f"i64 {instruction.parts}", f"ptr {workers}"
                )

    @contextlib.contextmanager
    def _timing(self, instruction: Nest | Product) -> Iterator[None]:
        if self.timers is None:
            yield
            return
        code, clock = self._code, counter()
        self.timers[instruction] = len(self.cells)
        self.cells.append(0)
        start = code.call("i64", clock)
        yield
        ticks, cell = code.subtract(code.call("i64", clock), start), self._cell(self.timers[instruction])
        code.do(f"store i64 {code.add(code.let(f'load i64, ptr {cell}'), ticks)}, ptr {cell}")

    def _cell(self, number: int) -> str:
        return self._code.address("%cells", number, "i64")

    def _cell_for(self, symbol: Symbol) -> str:
        if symbol not in self._cell_of:
            self._cell_of[symbol] = len(self.cells)
            self.cells.append(0)
        return self._cell(self._cell_of[symbol])

    def _set(self, symbol: Symbol, value: Number) -> None:
        self._code.do(f"store i64 {value}, ptr {self._cell_for(symbol)}")
        self._at_hand[symbol] = value
        self._large_enough = {each for each in self._large_enough if not _mentions(each, symbol)}

    def _size(self, size: Int) -> Number:
        if not isinstance(size, Size):
            return int(size)
        if size.key not in self._at_hand:
            total: Number = 0
            for atoms, factor in size.terms.items():
                term: Number = factor
                for atom in atoms:
                    term = self._code.multiply(self._atom(atom), term)
                total = self._code.add(total, term)
            self._at_hand[size.key] = total
        return self._at_hand[size.key]

    def _atom(self, atom: Atom) -> Number:
        if atom not in self._at_hand:
            if isinstance(atom, Derived):
                self._at_hand[atom] = self._derived(atom.function, *map(self._size, atom.operands))
            elif isinstance(atom, Symbol):
                self._at_hand[atom] = self._code.let(f"load i64, ptr {self._cell_for(atom)}")
        return self._at_hand[atom]

    def _derived(self, function: str, a: Number, b: Number) -> Number:
        code = self._code
        if function in ("minimum", "maximum"):
            return code.call("i64", f"llvm.s{function[:3]}.i64", f"i64 {a}", f"i64 {b}")
        if function == "floor_divide":
            b = b if isinstance(b, int) else self._derived("maximum", b, 1)  # Its guard may come later.
            below = self._derived("less", code.let(f"srem i64 {a}, {b}"), 0)
            return code.subtract(code.let(f"sdiv i64 {a}, {b}"), below)
        test = code.let(f"icmp {'slt' if function == 'less' else 'eq'} i64 {a}, {b}")
        return code.let(f"zext i1 {test} to i64")

    def _field(self, buffer: Buffer, offset: int, kind: str) -> str:
        code = self._code
        array = code.let(f"load ptr, ptr {code.address('%objects', buffer.slot, 'ptr')}")
        return code.let(f"load {kind}, ptr {code.address(array, offset, 'i8')}")

    def _address(self, view: View) -> str:
        buffer = view.buffer
        if buffer.slot not in self._at_hand:
            self._at_hand[buffer.slot] = self._field(buffer, _DATA_OF_ARRAY, "ptr")
        return self._code.address(self._at_hand[buffer.slot], self._size(view.offset), element_type(buffer.dtype))

    def _measure(self, buffer: Buffer, axis: int | None) -> str:
        code = self._code
        if axis is None:
            return code.let(f"sext i32 {self._field(buffer, _RANK_OF_ARRAY, 'i32')} to i64")
        return code.let(f"load i64, ptr {code.address(self._field(buffer, _SHAPE_OF_ARRAY, 'ptr'), axis, 'i64')}")

    def _load(self, view: View) -> str:
        code, dtype = self._code, view.buffer.dtype
        element = element_type(dtype)
        value = code.let(f"load {element}, ptr {self._address(view)}, align 1")
        if dtype.kind == "b":
            value, element = code.let(f"icmp ne i8 {value}, 0"), "i1"
        return (
            value
            if element == "i64"
            else code.let(f"{'sext' if dtype.kind == 'i' else 'zext'} {element} {value} to i64")
        )


def _mentions(fact: Any, symbol: Symbol) -> bool:
    return any(symbol in atom.symbols for atoms, _ in fact[1] for atom in atoms)


def work_of(instruction: Instruction) -> int:
    """Roughly, in elements of a simple statement."""
    if isinstance(instruction, Nest):
        return _WORK_OF_AN_INSTRUCTION + example(layout.count(instruction.shape)) * len(instruction.statements)
    if isinstance(instruction, Product):
        sizes = (*instruction.batch, *instruction.rows, *instruction.depth, instruction.columns)
        return _WORK_OF_AN_INSTRUCTION + example(layout.count(sizes)) // 4
    return 1
