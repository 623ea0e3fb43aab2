"""`Skipgram`: a text file as pairs of a word and one of its neighbours."""

import collections
import itertools
import threading
from collections.abc import Iterator

import numpy as np

from stillflow.graph.errors import file_errors
from stillflow.ops import SCALAR, Array, Context, Namespace, Op, Shape, invalid, op
from stillflow.ops.models.draws import Draws, fractions

_SENTENCE = 1000  # words that are kept by subsampling, within which windows stay
_BLOCK = 3000  # pairs that are made ahead of need; the counts of epochs and words move once a block
_BYTES_AT_A_TIME = 1 << 20


def _words_in_parts(filename: str) -> Iterator[list[bytes]]:
    with file_errors(filename), open(filename, "rb") as file:
        unfinished = b""
        while part := file.read(max(_BYTES_AT_A_TIME, len(unfinished))):
            words = (unfinished + part).split()
            unfinished = b"" if part[-1:].isspace() else words.pop()
            yield words
        yield unfinished.split()


def _read_corpus(filename: str, min_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The vocabulary, commonest first after UNK, and the text as positions in it."""
    numbers: dict[bytes, int] = collections.defaultdict(itertools.count().__next__)
    parts = [np.fromiter(map(numbers.__getitem__, words), np.int32, len(words)) for words in _words_in_parts(filename)]
    text = np.concatenate(parts)
    counts = np.bincount(text)
    common = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    ids = np.zeros(len(counts), np.int32)
    ids[common] = np.arange(1, len(common) + 1)
    return np.array([b"UNK", *np.array(list(numbers), object)[common]], object), ids[text]


class _Pairs:
    def __init__(self, source: "Skipgram") -> None:
        self.words, self.text = _read_corpus(source.filename, source.min_count)
        if len(self.text) < source.window_size * 10:
            raise invalid(f"The text file {source.filename} contains too little data: {len(self.text)} words")
        self.counts = np.bincount(self.text, minlength=len(self.words)).astype(np.int32)
        threshold = np.float32(source.subsample * len(self.text))
        shares = self.counts.astype(np.float32) / threshold
        self._chances = (np.sqrt(shares) + 1) / shares if source.subsample > 0 else None
        self._offsets = np.delete(np.arange(-source.window_size, source.window_size + 1), source.window_size)
        self._draws, self._lock = Draws(0, blocks_at_a_time=8192), threading.Lock()
        self._words_read = self._words_kept = self._pairs_given = 0
        # A column for each pair: the word, its neighbour, and the epoch and the count of words at that point.
        self._ahead = np.empty((4, 0), np.int64)

    def take(self, count: int) -> tuple[Array, ...]:
        with self._lock:
            start, self._pairs_given = self._pairs_given, self._pairs_given + count
            block_end = (self._pairs_given // _BLOCK + 1) * _BLOCK - start
            parts, length = [self._ahead], self._ahead.shape[1]
            while length < block_end:
                parts.append(self._next_pairs())
                length += parts[-1].shape[1]
            ahead = np.concatenate(parts, 1) if len(parts) > 1 else self._ahead
            self._ahead = ahead[:, count:]
        epoch, words = ahead[2:, block_end - 1]
        return np.int32(epoch), words, *ahead[:2, :count].astype(np.int32)

    def _next_sentence(self) -> np.ndarray:
        sentence = self.text[:0]
        while missing := _SENTENCE - len(sentence):
            words = self.text[np.arange(self._words_read, self._words_read + 2 * _SENTENCE) % len(self.text)]
            kept = np.arange(missing)
            if self._chances is not None:
                kept = np.flatnonzero(fractions(self._draws.peek(len(words))) <= self._chances[words])[:missing]
            used = int(kept[-1]) + 1 if len(kept) == missing else len(words)
            self._draws.words(0 if self._chances is None else used)
            self._words_read += used
            sentence = np.concatenate([sentence, words[kept]])
        return sentence

    def _next_pairs(self) -> np.ndarray:
        sentence = self._next_sentence()
        reach = self._draws.words(_SENTENCE) % (len(self._offsets) // 2) + 1
        places = np.arange(_SENTENCE)[:, None] + self._offsets
        is_pair = (np.abs(self._offsets) <= reach[:, None]) & (places >= 0) & (places < _SENTENCE)
        centres = is_pair.nonzero()[0]
        epochs = np.full(len(centres), (self._words_read - 1) // len(self.text))
        pairs = np.stack([sentence[centres], sentence[places[is_pair]], epochs, self._words_kept + centres + 1])
        self._words_kept += _SENTENCE
        return pairs


@op(
    "",
    "vocab_word: string, vocab_freq: int32, words_per_epoch: int64, current_epoch: int32, "
    "total_words_processed: int64, examples: int32, labels: int32",
    on="numpy",
    context=True,
)
class Skipgram(Op):
    filename: str
    batch_size: int
    window_size: int = 5
    min_count: int = 5
    subsample: float = 1e-3

    def shape_rule(self) -> list[Shape]:
        if self.window_size < 1 or self.batch_size < 0:
            raise ValueError(f"Need window_size > 0 and batch_size >= 0, got {self.window_size} and {self.batch_size}")
        return [Shape.unknown(1)] * 2 + [SCALAR] * 3 + [Shape([self.batch_size])] * 2

    def kernel(self, xp: Namespace, run: Context) -> tuple[Array, ...]:
        pairs = run.resource(self, lambda: _Pairs(self))
        return pairs.words, pairs.counts, np.int64(len(pairs.text)), *pairs.take(self.batch_size)
