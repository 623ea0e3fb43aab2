"""The 64-bit hashes of `bytes` that TensorFlow uses: FarmHash's fingerprint, MurmurHash64A and SipHash-2-4.

Each is written once, over `Word`s: Python integers for one text, or uint64 vectors for many texts of one length.
"""

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

Word = Any
Read = Callable[[int, int], Word]  # the little-endian number at this offset, of this many bytes

DEFAULT_SEED = 0xDECAFCAFFE
_ALL = (1 << 64) - 1
_K0, _K1, _K2 = 0xC3A5C85C97CB3127, 0xB492B66FBE98F273, 0x9AE16A3B2F90404F
_MURMUR = 0xC6A4A7935BD1E995

_WORTH_VECTORS = 16
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 1 << 16, 64


class Hasher:
    """Hashes lists of texts. Words recur, so it remembers a bounded number of short ones."""

    def __init__(self, function: Callable[[Read, int], Word]) -> None:
        self._function = function
        self._known: dict[bytes, int] = {}

    def __call__(self, texts: list[bytes]) -> np.ndarray:
        known = self._known
        try:
            return np.fromiter(map(known.__getitem__, texts), np.uint64, len(texts))
        except KeyError:
            found = self._compute(set(texts).difference(known))
        hashes = np.array([found[text] if text in found else known[text] for text in texts], np.uint64)
        if len(known) + len(found) > _MOST_REMEMBERED:
            self._known = {}  # Not cleared, since another thread may be reading it.
        else:
            known.update(item for item in found.items() if len(item[0]) <= _LONGEST_REMEMBERED)
        return hashes

    def _compute(self, texts: set[bytes]) -> dict[bytes, int]:
        by_length = defaultdict(list)
        for text in texts:
            by_length[len(text)].append(text)
        found: dict[bytes, int] = {}
        for length, group in by_length.items():
            if len(group) < _WORTH_VECTORS:
                found.update((text, self._function(_read_one(text), length)) for text in group)
            else:
                found.update(zip(group, self._function(_read_many(group), length).tolist()))
        return found


def _read_one(text: bytes) -> Read:
    return lambda start, size: int.from_bytes(text[start : start + size], "little")


def _read_many(texts: list[bytes]) -> Read:
    data = b"".join(texts) + bytes(8)
    return lambda start, size: np.ndarray(len(texts), "<u8", data, start, [len(texts[0])]) & (1 << 8 * size) - 1


def _rotate(word: Word, bits: int) -> Word:
    word = word & _ALL
    return (word >> bits | word << 64 - bits) & _ALL


def _fold(word: Word) -> Word:
    word = word & _ALL
    return word ^ word >> 47


def _blend(first: Word, second: Word, factor: Word) -> Word:
    return _fold((second ^ _fold((first ^ second) * factor)) * factor) * factor & _ALL


def _farm(read: Read, length: int) -> Word:
    factor = _K2 + 2 * length
    if length > 64:
        return _farm_blocks(read, length)
    if length > 16:
        return _farm_ends(read, length, factor)
    if length >= 8:
        head, tail = read(0, 8) + _K2, read(length - 8, 8)
        return _blend(_rotate(tail, 37) * factor + head, (_rotate(head, 25) + tail) * factor, factor)
    if length >= 4:
        return _blend(length + (read(0, 4) << 3), read(length - 4, 4), factor)
    if length:
        head, tail = read(0, 1) + (read(length // 2, 1) << 8), length + (read(length - 1, 1) << 2)
        return _fold(head * _K2 ^ tail * _K0) * _K2 & _ALL
    return _K2


def _farm_ends(read: Read, length: int, factor: int) -> Word:
    """From 17 to 64 bytes: one round over the outer 16 at each end, and above 32 another over the next 16."""

    def mix(first: Word, second: Word, last: Word, second_last: Word, salt: Word) -> tuple[Word, Word]:
        half = _rotate(first + second, 43) + _rotate(last, 30) + second_last
        return half, _blend(half, first + _rotate(second + salt, 18) + last, factor)

    head = read(0, 8) * (_K1 if length <= 32 else _K2)
    half, whole = mix(head, read(8, 8), read(length - 8, 8) * factor, read(length - 16, 8) * _K2, _K2)
    if length <= 32:
        return whole
    inner = (half + read(length - 32, 8)) * factor, (whole + read(length - 24, 8)) * factor
    return mix(read(16, 8) * factor, read(24, 8), *inner, head)[1]


def _farm_blocks(read: Read, length: int) -> Word:
    """Seven words of state absorb each 64 bytes. The last block overlaps the one before, and is weighted."""

    def absorb(start: int, low: Word, high: Word) -> tuple[Word, Word]:
        opening, closing = low + read(start, 8), read(start + 24, 8)
        total = opening + read(start + 8, 8) + read(start + 16, 8)
        return total + closing & _ALL, _rotate(high + opening + closing, 21) + _rotate(total, 44) + opening & _ALL

    x, y = read(0, 8) + (81 * _K2 & _ALL), 81 * _K1 + 113 & _ALL
    z = _fold(y * _K2 + 113) * _K2 & _ALL
    v0 = v1 = w0 = w1 = 0
    factor, weight, last = _K1, 1, length - 64
    for start in [*range(0, last, 64), last]:
        if start == last:
            factor, weight, w0 = _K1 + 2 * (z & 0xFF), 9, w0 + (length - 1) % 64
            v0, w0 = v0 + w0, v0 + 2 * w0
        x = _rotate(read(start + 8, 8) + x + y + v0, 37) * factor ^ w1 * weight
        y = _rotate(y + v1 + read(start + 48, 8), 42) * factor + v0 * weight + read(start + 40, 8)
        z = _rotate(z + w0, 33) * factor & _ALL
        v0, v1 = absorb(start, v1 * factor, x + w0)
        w0, w1 = absorb(start + 32, z + w1, y + read(start + 16, 8))
        x, z = z, x
    return _blend(_blend(v0, w0, factor) + _fold(y) * _K0 + z, _blend(v1, w1, factor) + x, factor)


def _murmur(read: Read, length: int) -> Word:
    state, rest = DEFAULT_SEED ^ length * _MURMUR & _ALL, length % 8
    for start in range(0, length - rest, 8):
        state = (state ^ _fold(read(start, 8) * _MURMUR) * _MURMUR) * _MURMUR & _ALL
    if rest:
        state = (state ^ read(length - rest, rest)) * _MURMUR
    return _fold(_fold(state) * _MURMUR)


def _sip(key: tuple[int, int], read: Read, length: int) -> Word:
    whole = length - length % 8
    zero = read(0, 0)  # It makes the state vectors, where the words are.
    salts = b"somepseu", b"dorandom", b"lygenera", b"tedbytes"
    state = [zero | int.from_bytes(salt, "big") ^ half & _ALL for salt, half in zip(salts, key * 2)]
    for start in range(0, whole + 1, 8):
        word = read(start, 8) if start < whole else read(whole, length - whole) | length % 256 << 56
        state = _sip_rounds(state[0], state[1], state[2], state[3] ^ word, 2)
        state[0] ^= word
    a, b, c, d = _sip_rounds(state[0], state[1], state[2] ^ 0xFF, state[3], 4)
    return a ^ b ^ c ^ d


def _sip_rounds(a: Word, b: Word, c: Word, d: Word, count: int) -> list[Word]:
    for left_b, left_d in [(13, 16), (17, 21)] * count:
        a, c = a + b & _ALL, c + d & _ALL
        a, b, c, d = c, _rotate(b, 64 - left_b) ^ a, _rotate(a, 32), _rotate(d, 64 - left_d) ^ c
    return [a, b, c, d]


fingerprints = Hasher(_farm)
murmur_hashes = Hasher(_murmur)


@functools.lru_cache(8)
def keyed_hasher(first: int, second: int) -> Hasher:
    return Hasher(functools.partial(_sip, (first, second)))


def chain_fingerprints(first: Word, second: Word) -> Word:
    """One fingerprint that stands for two in order."""
    return _fold(_fold((first ^ _MURMUR ^ _fold(second * _MURMUR) * _MURMUR) * _MURMUR) * _MURMUR)


def chain_hashes(first: Word, second: Word, signed: bool = False) -> Word:
    """The weaker combination that dense tables use, and the oldest feature crosses, which shift a `signed` word."""
    shifted = first >> 4 | (first >> 63) * (0xF << 60) * signed
    return first ^ second + 0x9E3779B97F4A7800 + (first << 10) + shifted & _ALL
