"""Philox-4x32-10, and TensorFlow's ways of turning its 32-bit words into floats."""

from typing import Any

import numpy as np

_MULTIPLIERS = np.array([[0xD2511F53], [0xCD9E8D57]], np.uint64)
_KEY_STEPS = np.array([[0x9E3779B9], [0xBB67AE85]], np.uint64)
_ROUNDS = np.arange(10, dtype=np.uint64).reshape(-1, 1, 1)
_LOW, _HALF = np.uint64(0xFFFFFFFF), np.uint64(32)
_CHUNK = 8192  # blocks whose working arrays stay in the processor's cache


def philox(key: int, high: int, counters: np.ndarray) -> np.ndarray:
    """A row of four words for each counter. `counters` are the low 64 bits, and `high` the rest of each."""
    round_keys = (_halves(key) + _ROUNDS * _KEY_STEPS) & _LOW
    blocks = np.empty((len(counters), 4), np.uint32)
    for start in range(0, len(counters), _CHUNK):
        low = counters[start : start + _CHUNK]
        # Words 0 and 2 are multiplied, and words 1 and 3 mixed in. Only the low halves of `odd` count.
        even, odd, products = np.empty((3, 2, len(low)), np.uint64)
        even[0], odd[0] = low & _LOW, low >> _HALF
        even[1], odd[1] = _halves(high)
        for round_key in round_keys:
            np.multiply(even[::-1], _MULTIPLIERS[::-1], out=products)
            np.right_shift(products, _HALF, out=even)
            even ^= odd
            even ^= round_key
            even &= _LOW
            odd, products = products, odd
        rows = blocks[start : start + _CHUNK]
        rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3] = even[0], odd[0], even[1], odd[1]
    return blocks


def _halves(number: int) -> np.ndarray:
    return np.array([[number & 0xFFFFFFFF], [number >> 32 & 0xFFFFFFFF]], np.uint64)


def words_per_number(dtype: np.dtype[Any]) -> int:
    return 2 if dtype.itemsize == 8 else 1


# The unsigned type of the same width, the mask of the mantissa, and the bits of 1.0.
_LAYOUTS: dict[str, tuple[Any, int, int]] = {
    "float64": (np.uint64, (1 << 52) - 1, 1023 << 52),
    "float32": (np.uint32, (1 << 23) - 1, 127 << 23),
    "float16": (np.uint16, (1 << 10) - 1, 15 << 10),
    "bfloat16": (np.uint16, (1 << 7) - 1, 127 << 7),
}


def to_uniform(words: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    """Floats in [0, 1), made in the memory of `words`: a random mantissa in [1, 2), less one."""
    unsigned, mantissa, one = _LAYOUTS[dtype.type.__name__]
    bits = words[::2].astype(np.uint64) << _HALF | words[1::2] if dtype.itemsize == 8 else words
    bits = bits.astype(unsigned, copy=False)
    bits &= mantissa
    bits |= one
    numbers = bits.view(dtype)
    numbers -= dtype.type(1)
    return numbers


def to_normal(words: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    """The Box-Muller transform, to float32 or float64. Float32 is made in the memory of `words`."""
    numbers = to_uniform(words, dtype)
    radius = np.sqrt(-2 * np.log(np.maximum(numbers[::2], 1e-7)))
    angle = numbers[1::2] * (2 * np.pi)
    np.multiply(np.sin(angle), radius, out=numbers[::2])
    np.multiply(np.cos(angle), radius, out=numbers[1::2])
    return numbers
