"""Numbers drawn one after another from a Philox stream, as TensorFlow's sequential kernels draw them."""

import numpy as np

from stillflow.ops.random.bits import philox, to_uniform


class Draws:
    def __init__(self, seed: int, blocks_at_a_time: int = 64) -> None:
        self._seed, self._blocks_at_a_time = seed, blocks_at_a_time
        self._position, self._ready = 0, np.empty(0, np.uint32)

    def peek(self, count: int) -> np.ndarray:
        """The next 32-bit words, which stay in the stream."""
        if count > len(self._ready):
            start = self._position
            self._position += max(self._blocks_at_a_time, count // 4 + 1)
            words = philox(self._seed, 0, np.arange(start, self._position, dtype=np.uint64))
            self._ready = np.concatenate([self._ready, words.reshape(-1)])
        return self._ready[:count]

    def words(self, count: int) -> np.ndarray:
        words = self.peek(count)
        self._ready = self._ready[count:]
        return words

    def index(self, size: int) -> int:
        low, high = self.words(2).tolist()
        return (high << 32 | low) % size


def fractions(words: np.ndarray) -> np.ndarray:
    return to_uniform(words.copy(), np.dtype(np.float32))
