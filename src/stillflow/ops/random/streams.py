"""Where random ops get their numbers: TensorFlow's Philox stream, or NumPy's quicker generator."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.ops.random.bits import philox, to_normal, to_uniform, words_per_number

NumPyType = np.dtype[Any]

_RESERVED = 256  # TensorFlow moves its counter this far for each number that it gives
_CHUNK = 1 << 15  # blocks that become numbers at a time, which bounds the temporaries
_MANY = 4096  # from here, vectorised Box-Muller beats NumPy's one normal number at a time
_FEW = 8  # up to here, as for a crop's offsets, Python's integers beat NumPy's set-up
_TRUNCATION = 2


def _working(dtype: NumPyType) -> NumPyType:
    return dtype if dtype.itemsize == 8 else np.dtype(np.float32)


class PhiloxStream:
    """The numbers that TensorFlow gives for a pair of seeds, draw after draw."""

    def __init__(self, seed: int, seed2: int) -> None:
        self._key, self._high = seed, seed2
        self._position = 0

    @classmethod
    def stateless(cls, seed: int, seed2: int) -> PhiloxStream:
        """The stream of a stateless op, whose seeds are first scrambled under a fixed key."""
        block = philox(0x02461E293EC8F720, seed2, np.array([seed % 2**64], np.uint64))
        key, high = block.astype("<u4").view("<u8")[0].tolist()
        return cls(key, high)

    def uniform(self, count: int, dtype: NumPyType) -> np.ndarray:
        return self._draw(count, dtype, lambda words: to_uniform(words, dtype))

    def normal(self, count: int, dtype: NumPyType) -> np.ndarray:
        return self._draw(count, dtype, lambda words: to_normal(words, _working(dtype)))

    def integers(self, count: int, low: int, high: int, dtype: NumPyType) -> np.ndarray:
        unsigned = np.dtype(f"<u{dtype.itemsize}")
        span, offset = unsigned.type(high - low), np.array(low).astype(unsigned)
        return self._draw(count, dtype, lambda words: words.astype("<u4", copy=False).view(unsigned) % span + offset)

    def truncated_normal(self, count: int, dtype: NumPyType) -> np.ndarray:
        """Each group of one block's worth of numbers has a stretch of the stream to itself."""
        width = 4 // words_per_number(dtype)
        start, stride = self._reserve(count * _RESERVED), width * _RESERVED // 4
        groups = np.empty((-(-count // width), width), dtype)
        for first in range(0, len(groups), _CHUNK):
            part = groups[first : first + _CHUNK]
            self._fill_groups(part, np.arange(first, first + len(part), dtype=np.uint64) * stride + start)
        return groups.reshape(-1)[:count]

    def _fill_groups(self, groups: np.ndarray, counters: np.ndarray) -> None:
        width = groups.shape[1]

        def candidates(counters: np.ndarray) -> np.ndarray:
            words = philox(self._key, self._high, counters).reshape(-1)
            return to_normal(words, _working(groups.dtype)).reshape(-1, width)

        rows, drawn = np.arange(len(groups)), candidates(counters)
        groups[...] = drawn
        short = ~(np.abs(drawn) < _TRUNCATION).all(1)
        while short.any():
            rows, counters = rows[short], counters[short] + 1
            drawn = np.concatenate([drawn[short], candidates(counters)], 1)
            accepted = np.abs(drawn) < _TRUNCATION
            places = accepted.cumsum(1)
            short = places[:, -1] < width
            groups[rows[~short]] = drawn[accepted & (places <= width) & ~short[:, None]].reshape(-1, width)

    def permutation(self, count: int) -> np.ndarray:
        blocks = (count + 2) // 4
        steps = self._words(self._reserve(blocks), blocks)[: count - 1] % np.arange(count, 1, -1)
        order = list(range(count))
        for here, step in enumerate(steps.tolist()):
            order[here], order[here + step] = order[here + step], order[here]
        return np.array(order)

    def quantiles(self, rows: int, count: int) -> np.ndarray:
        """The doubles with which Multinomial picks classes."""
        start = self._reserve(rows * (-(-count // 4) * 4) * 2 * _RESERVED)
        numbers = to_uniform(self._words(start, (rows * count + 1) // 2), np.dtype(np.float64))
        return numbers[: rows * count].reshape(rows, count)

    def word_source(self, reserved: int) -> Callable[[int], np.ndarray]:
        """Gives the next so many words at each call, in fours. The stream moves on by `reserved` words."""
        position = self._reserve(-(-reserved // 4))

        def take(count: int) -> np.ndarray:
            nonlocal position
            position += count // 4
            return self._words(position - count // 4, count // 4)

        return take

    def generator(self) -> np.random.Generator:
        """For distributions that do not follow TensorFlow's numbers."""
        return np.random.default_rng(self._words(self._reserve(1), 1))

    def _draw(self, count: int, dtype: NumPyType, convert: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        width = 4 // words_per_number(dtype)
        start, blocks = self._reserve(count * _RESERVED), -(-count // width)
        numbers = np.empty(blocks * width, dtype)
        for first in range(0, blocks, _CHUNK):
            words = self._words(start + first, min(_CHUNK, blocks - first))
            numbers[first * width : (first + _CHUNK) * width] = convert(words)
        return numbers[:count]

    def _words(self, start: int, blocks: int) -> np.ndarray:
        return philox(self._key, self._high, np.arange(start, start + blocks, dtype=np.uint64)).reshape(-1)

    def _reserve(self, blocks: int) -> int:
        with _position_lock:
            start = self._position
            self._position += blocks
        return start


class NumPyStream:
    """The same distributions from SFC64, for ops whose numbers need not be TensorFlow's."""

    def __init__(self, *seeds: int) -> None:
        self._bits = np.random.SFC64([seed % 2**64 for seed in seeds] or None)
        self._generator = np.random.Generator(self._bits)

    def uniform(self, count: int, dtype: NumPyType) -> np.ndarray:
        if dtype.itemsize == 8:
            return self._generator.random(count)
        if count == 1 and dtype.itemsize == 4:
            return np.array([(self._bits.random_raw() >> 41) / 2**23], dtype)
        # NumPy's own float32 is slower, and has one bit more, with which 1 + x can round to 2.
        return to_uniform(self._bits.random_raw((count + 1) // 2).view(np.uint32)[:count], dtype)

    def normal(self, count: int, dtype: NumPyType) -> np.ndarray:
        if count < _MANY or dtype != np.float32:
            return self._generator.standard_normal(count, _working(dtype)).astype(dtype, copy=False)
        words = self._bits.random_raw((count + 1) // 2).view(np.uint32)
        for first in range(0, len(words), _CHUNK):
            to_normal(words[first : first + _CHUNK], dtype)
        return words.view(dtype)[:count]

    def integers(self, count: int, low: int, high: int, dtype: NumPyType) -> np.ndarray:
        if count <= _FEW and high - low <= 1 << 32:  # With 64 bits, the bias of a remainder cannot be seen.
            return np.array([self._bits.random_raw() % (high - low) + low for _ in range(count)], dtype)
        return self._generator.integers(low, high, count, dtype)

    def truncated_normal(self, count: int, dtype: NumPyType) -> np.ndarray:
        numbers = self.normal(count, dtype)
        for first in range(0, count, _CHUNK):
            part = numbers[first : first + _CHUNK]
            rejected = np.flatnonzero(np.abs(part) >= _TRUNCATION)
            while len(rejected):
                part[rejected] = self.normal(len(rejected), dtype)
                rejected = rejected[np.abs(part[rejected]) >= _TRUNCATION]
        return numbers

    def permutation(self, count: int) -> np.ndarray:
        return self._generator.permutation(count)

    def quantiles(self, rows: int, count: int) -> np.ndarray:
        return self._generator.random((rows, count))

    def word_source(self, reserved: int) -> Callable[[int], np.ndarray]:
        return lambda count: self._bits.random_raw(count // 2).view(np.uint32)

    def generator(self) -> np.random.Generator:
        return self._generator


Stream = PhiloxStream | NumPyStream

_position_lock = threading.Lock()
_unseeded: NumPyStream | None = None


def unseeded_stream() -> NumPyStream:
    global _unseeded
    _unseeded = _unseeded or NumPyStream()
    return _unseeded


def _start_afresh() -> None:
    global _position_lock, _unseeded
    _position_lock, _unseeded = threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)  # Otherwise all children would draw the same numbers.
