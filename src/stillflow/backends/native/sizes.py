"""Integers that are known only at run time: sizes, counters and indices.

A `Size` is a polynomial, so that `2 * n + n` and `3 * n` are the same. It also has an example, the value that it had
in a real run. When a kernel branches on one, the example picks the side, and a guard that holds it to that side is
recorded. So kernels that are written for plain ints need not know.
"""

from __future__ import annotations

import itertools
import math
import operator
import weakref
from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeAlias

import numpy as np

_numbers = itertools.count()
_NO_SYMBOLS: frozenset[Symbol] = frozenset()

# What polynomials cannot express. Each gives an int, with 1 for true.
FUNCTIONS: dict[str, Callable[[int, int], int]] = {
    "less": operator.lt,
    "equal": operator.eq,
    "minimum": min,
    "maximum": max,
    "floor_divide": operator.floordiv,
}


class Untraceable(Exception):
    """The native tier cannot express this. The message says why, to follow "not compiled: "."""


class Atom:
    __slots__ = ("__weakref__", "example", "least", "number", "symbols")
    symbols: frozenset[Symbol]

    def __init__(self, example: int, least: int | None) -> None:
        self.example = example
        self.least = least  # a bound that holds in every run, if one is known
        self.number = next(_numbers)


class Symbol(Atom):
    """An integer that instructions set. `require` records a guard, and `depth` counts the loops that set it anew."""

    __slots__ = ("depth", "is_carried", "is_steady", "require")

    def __init__(
        self, example: int, least: int | None, is_steady: bool, depth: int, require: Callable[[Int], None]
    ) -> None:
        super().__init__(example, least)
        self.is_steady = is_steady  # it has had no other value than its example so far
        self.is_carried = False  # a loop changes it from turn to turn
        self.depth = depth
        self.require = require
        self.symbols = frozenset({self})

    @property
    def size(self) -> Size:
        return Size({(self,): 1})


class Derived(Atom):
    __slots__ = ("function", "operands")

    def __init__(self, function: str, a: Int, b: Int, least: int | None) -> None:
        super().__init__(int(FUNCTIONS[function](example(a), example(b))), least)
        self.function, self.operands = function, (a, b)
        self.symbols = symbols_of((a, b))


Terms = dict[tuple[Atom, ...], int]
_derived: weakref.WeakValueDictionary[Hashable, Derived] = weakref.WeakValueDictionary()


class Size:
    __slots__ = ("example", "key", "symbols", "terms")
    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]  # A cache that matched one would skip the guards of a second call.

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.key = frozenset(terms.items())
        self.example = sum(factor * math.prod([atom.example for atom in atoms]) for atoms, factor in terms.items())
        self.symbols: frozenset[Symbol] = frozenset().union(*[atom.symbols for atoms in terms for atom in atoms])

    def __repr__(self) -> str:
        return f"<about {self.example}>"

    def __add__(self, other: Any) -> Int:
        if not _is_int(other):
            return NotImplemented
        terms = dict(self.terms)
        for atoms, factor in _terms(other).items():
            terms[atoms] = terms.get(atoms, 0) + factor
        return _polynomial(terms)

    def __mul__(self, other: Any) -> Int:
        if not _is_int(other):
            return NotImplemented
        if type(other) is int and other == 1:
            return self
        terms: Terms = {}
        for (ours, a), (theirs, b) in itertools.product(self.terms.items(), _terms(other).items()):
            atoms = tuple(sorted(ours + theirs, key=operator.attrgetter("number")))
            terms[atoms] = terms.get(atoms, 0) + a * b
        return _polynomial(terms)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Int:
        return self * -1

    def __sub__(self, other: Any) -> Int:
        return self + -other if _is_int(other) else NotImplemented

    def __rsub__(self, other: Any) -> Int:
        return -self + other

    def __floordiv__(self, other: Any) -> Int:
        return floor_divide(self, other) if _is_int(other) else NotImplemented

    def __rfloordiv__(self, other: Any) -> Int:
        return floor_divide(other, self) if _is_int(other) else NotImplemented

    def __mod__(self, other: Any) -> Int:
        return self - self // other * other

    def __rmod__(self, other: Any) -> Int:
        return other - other // self * self

    def __lt__(self, other: Any) -> Int:
        return less(self, other) if _is_int(other) else NotImplemented

    def __gt__(self, other: Any) -> Int:
        return less(other, self) if _is_int(other) else NotImplemented

    def __le__(self, other: Any) -> Int:
        return 1 - less(other, self) if _is_int(other) else NotImplemented

    def __ge__(self, other: Any) -> Int:
        return 1 - less(self, other) if _is_int(other) else NotImplemented

    def __eq__(self, other: Any) -> Int:  # type: ignore[override]
        return equal(self, other) if _is_int(other) else _unlike(other)

    def __ne__(self, other: Any) -> Int:  # type: ignore[override]
        return 1 - equal(self, other) if _is_int(other) else _unlike(other)

    def __bool__(self) -> bool:
        require(self if self.example else equal(self, 0))
        return bool(self.example)

    def __index__(self) -> int:
        if not all(symbol.is_steady for symbol in self.symbols):
            raise Untraceable("it needs a fixed size, and that size varies")
        require(equal(self, self.example))
        return self.example


Int: TypeAlias = int | Size


def _is_int(x: Any) -> bool:
    return isinstance(x, int | Size | np.integer)


def _unlike(other: Any) -> Any:
    if isinstance(other, float | np.floating | np.ndarray):
        raise Untraceable("it compares a size with something other than an int")
    return NotImplemented


def _terms(x: Int) -> Terms:
    return x.terms if isinstance(x, Size) else {(): int(x)}


def _polynomial(terms: Terms) -> Int:
    terms = {atoms: factor for atoms, factor in terms.items() if factor}
    return Size(terms) if any(terms) else terms.get((), 0)


def _derive(function: str, a: Int, b: Int, least: int | None) -> Size:
    name = function, key(a), key(b)
    atom = _derived.get(name)
    if atom is None:
        atom = _derived[name] = Derived(function, a, b, least)
    return Size({(atom,): 1})


def example(x: Int) -> int:
    return x.example if isinstance(x, Size) else x


def key(x: Int) -> Hashable:
    return x.key if isinstance(x, Size) else x


def same(a: Int, b: Int) -> bool:
    """Whether two sizes are equal in every run. Unlike `==`, this records no guard."""
    if type(a) is Size:
        return type(b) is Size and a.key == b.key
    return type(b) is not Size and a == b  # type: ignore[return-value]


def symbols_of(sizes: Iterable[Int]) -> frozenset[Symbol]:
    found = _NO_SYMBOLS
    for size in sizes:
        if type(size) is Size:
            found = found | size.symbols if found else size.symbols
    return found


def require(condition: Int) -> None:
    """Records a guard that the condition is not zero."""
    if not example(condition):
        raise Untraceable("its inputs do not fit together")
    if isinstance(condition, Size):
        next(iter(condition.symbols)).require(condition)


def least(x: Int) -> int | None:
    """A bound below x that holds in every run, if an easy one exists."""
    if not isinstance(x, Size):
        return x
    total = 0
    for atoms, factor in x.terms.items():
        bounds = [atom.least for atom in atoms if atom.least is not None]
        if atoms and (factor < 0 or len(bounds) < len(atoms)):
            return None
        total += factor * math.prod(bounds)
    return total


def _at_least(x: Int, bound: int) -> bool:
    found = least(x)
    return found is not None and found >= bound


def less(a: Int, b: Int) -> Int:
    return 1 if _at_least(b - a, 1) else 0 if _at_least(a - b, 0) else _derive("less", a, b, 0)


def equal(a: Int, b: Int) -> Int:
    if same(a, b):
        return 1
    return 0 if _at_least(a - b, 1) or _at_least(b - a, 1) else _derive("equal", a, b, 0)


def minimum(a: Int, b: Int) -> Int:
    bound = 0 if _at_least(a, 0) and _at_least(b, 0) else None
    return a if _at_least(b - a, 0) else b if _at_least(a - b, 0) else _derive("minimum", a, b, bound)


def maximum(a: Int, b: Int) -> Int:
    bound = 0 if _at_least(a, 0) or _at_least(b, 0) else None
    return b if _at_least(b - a, 0) else a if _at_least(a - b, 0) else _derive("maximum", a, b, bound)


def exact_quotient(a: Int, b: Int) -> Int | None:
    """`a / b`, if b is a single term that divides each term of a."""
    divisor = _terms(b)
    ((theirs, by),) = divisor.items() if len(divisor) == 1 else [((), 0)]
    terms = {}
    for atoms, factor in _terms(a).items():
        if not by or factor % by or any(atoms.count(atom) < theirs.count(atom) for atom in theirs):
            return 1 if same(a, b) and not same(b, 0) else None
        rest = list(atoms)
        for atom in theirs:
            rest.remove(atom)
        terms[tuple(rest)] = factor // by
    return _polynomial(terms)


def floor_divide(a: Int, b: Int) -> Int:
    require(less(0, b))
    if not isinstance(a, Size) and not isinstance(b, Size):
        return a // b
    quotient = exact_quotient(a, b)
    return _derive("floor_divide", a, b, 0 if _at_least(a, 0) else None) if quotient is None else quotient
