"""`NegTrain`: word2vec's gradient steps, one pair after another."""

import math
from collections.abc import Sequence

import numpy as np

from stillflow.ops import Array, Cell, Context, Namespace, Op, invalid, op

_WIDEST_COMPILED = 2048  # The compiled loop holds whole rows as vectors, so its code grows with their width.


class _Noise:
    """Draws words in proportion to their counts to the power 3/4, by Walker's alias method."""

    def __init__(self, counts: Sequence[int]) -> None:
        if min(counts) < 0 or not any(counts):
            raise invalid("vocab_count must have a positive count, and no negative one")
        weights = np.array(counts, np.float64) ** 0.75
        shares, aliases = (weights * (len(counts) / weights.sum())).tolist(), list(range(len(counts)))
        small, large = [i for i in aliases if shares[i] < 1], [i for i in aliases if shares[i] >= 1]
        while small and large:
            word = small.pop()
            aliases[word] = donor = large[-1]
            shares[donor] -= 1 - shares[word]
            if shares[donor] < 1:
                small.append(large.pop())
        self._bounds, self._aliases = np.arange(len(counts)) + shares, np.array(aliases, np.int32)
        self._generator = np.random.Generator(np.random.SFC64(0))

    def draw(self, shape: tuple[int, int]) -> np.ndarray:
        places = self._generator.random(shape) * len(self._bounds)
        words = places.astype(np.intp)
        return np.where(places < self._bounds[words], words, self._aliases[words]).astype(np.int32)


def train_pairs(w_in: np.ndarray, w_out: np.ndarray, examples: np.ndarray, targets: np.ndarray, rate: float) -> None:
    """Each row of `targets` has the label, and then noise words, of which any that is the label is skipped."""
    for example, (label, *noise) in zip(examples.tolist(), targets.tolist()):
        source, change = w_in[example].copy(), np.zeros(w_in.shape[1], np.float32)
        for word, sign in [(label, 1), *((word, -1) for word in noise if word != label)]:
            target = w_out[word]
            step = sign * rate / (np.exp(sign * source.dot(target)) + 1)
            change += step * target
            target += step * source
        w_in[example] += change


@op(
    "w_in: &float32, w_out: &float32, examples: int32, labels: int32, lr: float32",
    on="numpy",
    context=True,
    writes="w_in w_out",
)
class NegTrain(Op):
    vocab_count: Sequence[int]
    num_negative_samples: int

    def kernel(
        self, xp: Namespace, run: Context, w_in: Cell, w_out: Cell, examples: Array, labels: Array, lr: Array
    ) -> None:
        self._check_inputs(examples, labels, lr)
        noise = run.resource(self, lambda: _Noise(self.vocab_count))
        targets = noise.draw((len(labels), 1 + self.num_negative_samples))
        targets[:, 0] = labels
        train = train_pairs
        if run.may_compile and 0 < math.prod(w_in.shape[1:]) <= _WIDEST_COMPILED:
            from stillflow.backends.native import word_vectors

            train = word_vectors.train_pairs
        first, second = sorted((w_in, w_out), key=id)  # Another op may name the same two in the other order.
        with first.lock, second.lock:
            self._check_tables(w_in, w_out, examples, labels)
            w_in.writable()
            w_out.writable()
            tables = w_in.lend(), w_out.lend()
        # As in TensorFlow, threads train at once with no lock: they rarely meet in one row.
        train(*tables, examples, targets, float(lr))

    def _check_inputs(self, examples: Array, labels: Array, lr: Array) -> None:
        if examples.ndim != 1 or examples.shape != labels.shape:
            raise invalid(f"examples and labels must be vectors of one length: {examples.shape} and {labels.shape}")
        if lr.ndim:
            raise invalid(f"lr must be a scalar, but its shape is {lr.shape}")
        if self.num_negative_samples < 0:
            raise invalid(f"num_negative_samples must not be negative, but it is {self.num_negative_samples}")

    def _check_tables(self, w_in: Cell, w_out: Cell, examples: Array, labels: Array) -> None:
        if len(w_in.shape) != 2 or w_in.shape != w_out.shape:
            raise invalid(f"w_in and w_out must be matrices of one shape, but are {w_in.shape} and {w_out.shape}")
        if w_in.shape[0] != len(self.vocab_count):
            raise invalid(f"vocab_size mismatches: {w_in.shape[0]} vs. {len(self.vocab_count)}")
        for name, words in ("examples", examples), ("labels", labels):
            outside = words[(words < 0) | (words >= w_in.shape[0])]
            if len(outside):
                raise invalid(f"{name} has {outside[0]}, which is not in [0, {w_in.shape[0]})")
