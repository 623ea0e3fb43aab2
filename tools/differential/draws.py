"""`Draw`: the random choices of one trial. Its fields and methods are the words of the catalog's templates."""

from __future__ import annotations

import random
from typing import Any, Sequence

import numpy as np

from tools.differential.trials import GIVEN_NAME, Trial, array_source, list_source

FLOATS = ("float32",) * 6 + ("float64", "float64", "float16")
INTEGERS = ("int32", "int32", "int32", "int64", "int64", "uint8", "int8", "int16")
REAL = FLOATS + INTEGERS
INEXACT = (*FLOATS, "complex64", "complex128")
NUMBERS = (*REAL, "complex64", "complex128")
ANY = (*NUMBERS, "bool", "bool", "object", "object")

_SIZES = (0, *[1] * 4, *[2] * 6, *[3] * 6, 4, 4, 5)
_FLAVOURS = {"plain": 11, "ties": 5, "not finite": 2, "extreme": 2}
_EXTREME_FLOATS = (1e4, -1e4, 90.0, -90.0, 30.0, -30.0, 1e-4, -1e-4, 0.0)
_WORDS = ("", "a", "b", "ab", "A b", " a,b ", "a,,b", "12", "-3", "1.5e2", " 7", "é", "aXbXc", "日本", "a\tb\n")
_TEXTS = [word.encode() for word in _WORDS]


def _is_regular(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, list) and len(set(map(np.shape, value))) <= 1)


class Draw:
    """Methods that stand for an argument return its source. One trial in six gets a bad argument here and there."""

    def __init__(self, op: str, seed: int, dtypes: Sequence[str], ranks: Sequence[int], careless: bool = True) -> None:
        self.op, self.seed, self.random = op, seed, random.Random(f"{op} {seed}")
        self.inputs: list[np.ndarray] = []
        self.known: list[Any] = []
        self.may_spoil, self.has_spoiled = careless and self.chance(1 / 6), False
        self.careless = careless
        self.is_long = self.chance(0.15)  # Vector code and blocked kernels have ends that short axes never reach.
        self.flavour = self.random.choices(list(_FLAVOURS), list(_FLAVOURS.values()))[0] if careless else "plain"
        self.knowledge = self.pick("constant", "full", "full", "partial", "partial", "mixed", "mixed")
        self.T = self.pick(*(ANY if self.spoils() else dtypes))
        self.r = self.pick(*ranks)
        self.s = self._long_sizes(self.r)
        self.a = self.random.randrange(-self.r, self.r) if self.r else 0  # an axis of `s`
        self.n, self.m, self.k = self._long_sizes(3)  # any may be 0
        self.i, self.j, self.c = self.several(3, 1, 3)
        self.h, self.w = self.several(2, 2, 18 if self.is_long else 7)

    def fill(self, template: str) -> str:
        """Reads the template as an f-string."""
        return eval("f" + repr(template), {name: getattr(self, name) for name in dir(self)})

    def trial(self, body: str, runs: int = 1) -> Trial:
        """With every third seed, the gradients are the results."""
        names = ", ".join(f"x{index}" for index in range(len(self.inputs)))
        has_gradient = runs == 1 and any(array.dtype.kind == "f" for array in self.inputs)
        function = (
            f"lambda {names}: {f'gradients_of({body}, {names})' if has_gradient and self.seed % 3 == 2 else body}"
        )
        arguments = [repr(self.op), function, *map(array_source, self.inputs), *[f"runs={runs}"] * (runs > 1)]
        return Trial(self.op, f"Case({', '.join(arguments)})", self.known, self.has_spoiled)

    # Plain values

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def spoils(self) -> bool:
        spoils = self.may_spoil and self.chance(0.25)
        self.has_spoiled |= spoils
        return spoils

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def flag(self) -> bool:
        return self.chance(0.5)

    def dtype(self, names: str) -> str:
        return "tf." + self.pick(*names.split())

    def word(self, words: str) -> str:
        return repr("nonsense" if self.spoils() else self.pick(*words.split()))

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, max(low, high))

    def several(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def upto(self, limits: Sequence[int], low: int = 0) -> list[int]:
        return [self.between(low, limit) for limit in limits]

    def sizes(self, count: int) -> list[int]:
        return [self.pick(*_SIZES) for _ in range(count)]

    def _long_sizes(self, count: int) -> list[int]:
        return (
            self.shuffled(self.sizes(count - 1) + [self.pick(8, 17, 35)])
            if count and self.is_long
            else self.sizes(count)
        )

    def shuffled(self, items: Any) -> list[Any]:
        return self.random.sample(list(items), len(items))

    def some_axes(self) -> list[int]:
        return [axis - self.pick(0, self.r) for axis in self.shuffled(range(self.r))[: self.between(0, self.r)]]

    def narrowed(self, shape: Sequence[int] | None = None) -> list[int]:
        """A shape that broadcasts to `shape`."""
        shape = self.s if shape is None else shape
        return [self.pick(size, size, 1) for size in shape][self.pick(0, 0, self.between(0, len(shape))) :]

    def resized(self, size: int) -> list[int]:
        """`s` with another size on axis `a`."""
        return [size if axis == self.a % self.r else old for axis, old in enumerate(self.s)]

    def numbers(self, shape: Sequence[int], dtype: str, low: float, high: float) -> np.ndarray:
        items = [self._number(np.dtype(dtype), low, high) for _ in range(int(np.prod(shape)))]
        return np.array(items, dtype).reshape(shape)

    def _number(self, dtype: np.dtype, low: float, high: float) -> Any:
        if dtype.kind in "bO":
            return self.flag() if dtype.kind == "b" else self.pick(*_TEXTS)
        if dtype.kind == "c":
            return complex(*(round(self.random.uniform(low, high), 2) for _ in range(2)))
        if dtype.kind in "iu":
            limits = np.iinfo(dtype)
            if self.flavour == "extreme" and self.chance(0.3):
                return self.pick(limits.max, limits.max // 2, limits.min + (limits.min < 0))
            return self.between(max(int(np.ceil(3 * low)), limits.min), min(int(3 * high), limits.max))
        if self.flavour == "not finite" and self.chance(0.25):
            return self.pick(np.nan, np.inf, -np.inf)
        if self.flavour == "extreme" and self.chance(0.4):
            number = self.pick(*_EXTREME_FLOATS)
            return number if low <= 0 else abs(number) or low
        number = self.random.uniform(low, high)
        return round(number * 2) / 2 if self.flavour == "ties" else round(number, 2)

    # Arguments

    def tensor(self, array: np.ndarray, knowledge: str = "") -> str:
        """Makes the array an input of the trial."""
        knowledge = knowledge or self.knowledge
        if knowledge == "mixed":
            knowledge = self.pick("constant", "full", "partial", "unknown")
        shapes = {"full": list(array.shape), "partial": [self.pick(size, None) for size in array.shape]}
        self.known.append(shapes.get(knowledge, knowledge))
        self.inputs.append(array)
        return f"x{len(self.inputs) - 1}"

    def x(self, shape: Sequence[int] | None = None, dtype: str = "", low: float = -2, high: float = 2) -> str:
        """Mostly a tensor, of shape `s` and dtype `T`; sometimes a Python or NumPy value."""
        shape = list(self.s if shape is None else shape)
        if self.spoils():
            shape = self.pick([*shape, 2], [1, *shape], shape[1:], [*shape[:-1], 6], [6, *shape[1:]])
        array = self.numbers(shape, self.pick(*ANY) if self.spoils() and self.flag() else dtype or self.T, low, high)
        if self.careless and self.chance(0.12 if self.inputs else 0.06):
            return self.pick(list_source(array), f"np.array({list_source(array)})", array_source(array))
        if self.careless and self.chance(0.06):
            return f"tf.Variable({self.tensor(array, 'constant')}, use_resource={self.flag()})"
        return self.tensor(array)

    def like(self, dtype: str = "", low: float = -2, high: float = 2) -> str:
        return self.x(self.narrowed(), dtype, low, high)

    def positive(self, shape: Sequence[int] | None = None) -> str:
        return self.x(shape, low=0.3, high=3)

    def unit(self, shape: Sequence[int] | None = None) -> str:
        return self.x(shape, low=0, high=1)

    def attr(self, value: Any) -> str:
        """An int or a list of them, in any form but a tensor."""
        value = self._perhaps_bad(value)
        return self._disguised(value) if _is_regular(value) and self.chance(0.2) else repr(value)

    def given(self, value: Any) -> str:
        """An `attr` that may also be a tensor, or come from the shape of one."""
        if not _is_regular(value) or self.chance(0.6):
            return self.attr(value)
        array = np.array(
            self._perhaps_bad(value) if np.ndim(value) < 2 else value, self.pick("int32", "int32", "int64")
        )
        if array.ndim == 1 and self.chance(0.4):
            return f"[{', '.join(self.pick(self._size, str)(item) for item in array.tolist())}]"
        if array.ndim == 1 and 0 < np.prod(array) < 100 and min(array, default=0) >= 0 and self.flag():
            return f"tf.shape({self.tensor(np.zeros(array, 'int32'))})"
        return self._size(int(array)) if not array.ndim and self.flag() else self.tensor(array)

    def _size(self, size: int) -> str:
        if not 0 <= size < 100:
            return self.tensor(np.array(size, "int32"))
        return f"tf.shape({self.tensor(np.zeros(size, 'int32'))})[0]"

    def _disguised(self, value: Any) -> str:
        forms = [array_source(np.array(value, self.pick("int32", "int64")))]
        is_size = bool(np.ndim(value) < 2 and np.min(value, initial=0) >= 0)
        if isinstance(value, int):
            return self.pick(*forms, f"{value}.0", *[f"tf.Dimension({value})"] * is_size)
        shapes = [f"tf.TensorShape({value})", f"list(tf.TensorShape({value}))"]
        return self.pick(*forms, repr(tuple(value)), f"list({forms[0]})", *shapes * is_size)

    def _perhaps_bad(self, value: Any) -> Any:
        if value is None or not self.spoils():
            return value
        if isinstance(value, int):
            return self.pick(-1, 0, 7, -7, value + 1)
        changed = [[*value[:-1], self._perhaps_bad(last)] for last in value[-1:] * 3]
        return self.pick(value[:-1], value + value[-1:], *changed)

    def axis(self) -> str:
        return self.given(self.a)

    def axes(self) -> str:
        return self.given(self.pick(None, self.some_axes(), self.some_axes(), self.a if self.r else None))

    def ids(self, shape: Sequence[int], limit: int, low: int = 0, ordered: bool = False, dtype: str = "") -> str:
        """Integers below `limit`."""
        margin = self.spoils()
        items = self.several(int(np.prod(shape)), low - margin, limit - 1 + margin)
        array = np.array(sorted(items) if ordered else items, dtype or self.pick("int32", "int64")).reshape(shape)
        return self.pick(*[self.tensor] * 5, list_source)(array)

    def positions(self, shape: Sequence[int], limits: Sequence[int]) -> str:
        """Rows of coordinates."""
        rows = [self.upto([limit - 1 + self.spoils() for limit in limits]) for _ in range(int(np.prod(shape)))]
        return self.tensor(np.array(rows, self.pick("int32", "int64")).reshape([*shape, len(limits)]))

    def subscript(self) -> str:
        parts = []
        for size in self.s[: self.between(1, self.r)]:
            start, stop = (self.pick("", self.given(self.between(-size - 2, size + 2))) for _ in range(2))
            step = self.pick("", "", ":2", ":-1", ":-2", ":3")
            parts.append(self.pick(f"{start}:{stop}{step}", ":", self.given(self.between(-size, size - 1))))
        for extra in ("None", "..."):
            if self.chance(0.25) or not parts:
                parts.insert(self.between(0, len(parts)), extra)
        return ", ".join(parts)

    def sparse(self, shape: Sequence[int] | None = None, dtype: str = "", low: float = -2, ordered: bool = True) -> str:
        shape = self.s if shape is None else shape
        places = [place for place in np.ndindex(*shape) if self.chance(0.5)]
        indices = np.array(places if ordered else self.shuffled(places), "int64").reshape(len(places), len(shape))
        parts = [indices, self.numbers([len(places)], dtype or self.T, low, 2), np.array(shape, "int64")]
        return f"tf.SparseTensor({', '.join(map(self.tensor, parts))})"

    def matrix(self, kind: str = "regular") -> str:
        """A batch, of shape `s`, of well-conditioned matrices of size `n`: regular, positive or lower."""
        values = self.numbers([*self.s, self.n, self.n], self.T, -1, 1)
        if values.dtype.kind not in "fc":
            return self.tensor(values)
        with np.errstate(all="ignore"):
            values = values + np.conj(np.swapaxes(values, -1, -2)) if kind == "positive" else values
            values = np.round(values + np.eye(self.n) * 2 * self.n, 2)
        return self.tensor((np.tril(values) if kind == "lower" else values).astype(self.T))

    def window(self, rank: int = 2, most: int = 3) -> str:
        return self.attr([1, *self.several(rank, 1, most), 1])

    def naming(self) -> str:
        return self.pick("", "", "", f", name={GIVEN_NAME!r}")

    def padding(self) -> str:
        return self.word("SAME VALID")
