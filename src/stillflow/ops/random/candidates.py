"""Ops that sample classes to stand against the true ones, in losses over very many classes."""

import functools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stillflow.formats.paths import local_path
from stillflow.graph.errors import file_errors
from stillflow.ops import Array, Context, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.gather.indexing import check_indices
from stillflow.ops.random.bits import to_uniform
from stillflow.ops.random.sampling import DRAWS, Seeded

_RESERVED_WORDS = 2048  # for each candidate, as in TensorFlow
_MOST_TRIES = 1 << 26
_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)

_sampler = op(
    "true_classes: int64",
    "sampled_candidates: int64, true_expected_count: float32, sampled_expected_count: float32",
    differentiable=False,
    **DRAWS,
)


def _check_true_classes(true_classes: Array, num_true: int) -> None:
    if true_classes.shape[1:] != (num_true,):
        raise invalid(f"true_classes must be a matrix with {num_true} columns, but is {Shape(true_classes.shape)}")


class _Sampler(Seeded):
    num_true: int
    num_sampled: int
    unique: bool

    def shape_rule(self, true_classes: Spec) -> list[Shape]:
        if min(self.num_true, self.num_sampled, vars(self).get("range_max", 1)) < 1:
            raise ValueError("num_true, num_sampled and range_max must be at least 1")
        sampled = Shape([self.num_sampled])
        return [sampled, Shape([true_classes.shape.with_rank(2)[0], self.num_true]), sampled]


@_sampler
class AllCandidateSampler(_Sampler):
    def kernel(self, xp: Namespace, run: Context, true_classes: Array) -> list[Array]:
        _check_true_classes(true_classes, self.num_true)
        ones = [np.ones(shape, np.float32) for shape in (true_classes.shape, self.num_sampled)]
        return [np.arange(self.num_sampled, dtype=np.int64), *ones]


class _RangeSampler(_Sampler):
    range_max: int

    def classes(self, run: Context, words: Array) -> Array:
        """Turns random 32-bit words into classes."""
        raise NotImplementedError

    def probabilities(self, run: Context, classes: Array) -> Array:
        raise NotImplementedError

    def kernel(self, xp: Namespace, run: Context, true_classes: Array) -> list[Array]:
        _check_true_classes(true_classes, self.num_true)
        count, words = self.num_sampled, self.stream(run).word_source(_RESERVED_WORDS * self.num_sampled)
        if self.unique:
            sampled, tries = self._distinct(lambda size: self.classes(run, words(size)))
        else:
            sampled, tries = self.classes(run, words(2 * (count + count % 2)))[:count], count
        chances = self.probabilities(run, np.concatenate([sampled, true_classes.ravel()]))
        expected = (chances * count if tries == count else -np.expm1(tries * np.log1p(-chances))).astype(np.float32)
        return [sampled, expected[count:].reshape(true_classes.shape), expected[:count]]

    def _distinct(self, draw: Callable[[int], Array]) -> tuple[Array, int]:
        """The first `num_sampled` distinct classes, and how many draws it took to see them."""
        count = self.num_sampled
        if count > self.range_max:
            raise invalid("Sampler's range is too small.")
        seen: dict[int, None] = {}
        tries, size = 0, 4 * count
        while tries < _MOST_TRIES:
            drawn = draw(size).tolist()
            seen |= dict.fromkeys(drawn)
            if len(seen) >= count:
                sampled = np.fromiter(seen, np.int64, count)
                return sampled, tries + drawn.index(int(sampled[-1])) + 1
            tries, size = tries + len(drawn), max(size, min(2 * size, 1 << 20)) // 4 * 4
        raise invalid(f"Only {len(seen)} distinct classes came up in {tries} draws, and {count} are wanted.")


@_sampler
class UniformCandidateSampler(_RangeSampler):
    def classes(self, run: Context, words: Array) -> Array:
        return (words.view(np.uint64) % self.range_max).view(np.int64)

    def probabilities(self, run: Context, classes: Array) -> Array:
        return np.full(len(classes), 1 / self.range_max)


@_sampler
class LogUniformCandidateSampler(_RangeSampler):
    def classes(self, run: Context, words: Array) -> Array:
        exponents = to_uniform(words, _FLOAT64) * math.log1p(self.range_max)
        return (np.exp(exponents).astype(np.int64) - 1) % self.range_max

    def probabilities(self, run: Context, classes: Array) -> Array:
        return np.log((classes + 2.0) / (classes + 1.0)) / math.log1p(self.range_max)


@_sampler
class LearnedUnigramCandidateSampler(_RangeSampler):
    """Follows how often each class has been a true one so far, counting from one."""

    def _counts(self, run: Context) -> Array:
        return run.resource(("unigram counts", self.node_name), lambda: np.ones(self.range_max, np.int64))

    def classes(self, run: Context, words: Array) -> Array:
        totals = self._counts(run).cumsum()
        return totals.searchsorted(words % totals[-1], "right")

    def probabilities(self, run: Context, classes: Array) -> Array:
        counts = self._counts(run)
        return counts[classes] / counts.sum()

    def kernel(self, xp: Namespace, run: Context, true_classes: Array) -> list[Array]:
        check_indices(xp, true_classes, self.range_max, "true_classes")
        outputs = super().kernel(xp, run, true_classes)
        np.add.at(self._counts(run), true_classes, 1)
        return outputs


@_sampler
class ThreadUnsafeUnigramCandidateSampler(LearnedUnigramCandidateSampler):
    pass


def _alias_table(chances: Array) -> tuple[Array, Array]:
    """Vose's method: each class keeps a share of an equal slot, and gives the rest to one other class."""
    shares, aliases = (chances * len(chances)).tolist(), list(range(len(chances)))
    stacks: list[list[int]] = [[], []]
    for index, share in enumerate(shares):
        stacks[share >= 1].append(index)
    while all(stacks):
        small, large = stacks[0].pop(), stacks[1].pop()
        aliases[small] = large
        shares[large] -= 1 - shares[small]
        stacks[shares[large] >= 1].append(large)
    return np.array(shares, np.float32), np.array(aliases, np.int64)


@_sampler
class FixedUnigramCandidateSampler(_RangeSampler):
    vocab_file: str = ""  # each line ends in a weight, after any comma
    distortion: float = 1.0
    num_reserved_ids: int = 0
    num_shards: int = 1
    shard: int = 0
    unigrams: Sequence[float] = ()

    def _listed_weights(self) -> Any:
        if bool(self.vocab_file) == bool(self.unigrams):
            raise invalid("Must provide either vocab_file or unigrams, and only one of them.")
        if self.unigrams:
            return self.unigrams
        with file_errors(self.vocab_file):
            text = Path(local_path(self.vocab_file)).read_text("utf-8-sig", "replace")
        try:
            return [float(line.rpartition(",")[2]) for line in text.split("\n") if line]
        except ValueError as error:
            raise invalid(f"Wrong vocabulary format in {self.vocab_file}: {error}") from None

    @functools.cached_property
    def _distribution(self) -> tuple[Array, Array, Array]:
        """The chances, with a last one of zero for unknown classes, and the alias table of this shard."""
        distorted = np.array(self._listed_weights(), np.float32) ** np.float32(self.distortion)
        weights = np.concatenate([np.zeros(self.num_reserved_ids), distorted])
        if len(weights) != self.range_max:
            raise invalid(f"range_max is {self.range_max}, but there are {len(weights)} classes, with reserved ones")
        own = weights[self.shard :: self.num_shards]
        chances = np.zeros(len(weights) + 1)
        chances[:-1][self.shard :: self.num_shards] = own = own / own.sum()
        if self.unique and np.count_nonzero(own) < self.num_sampled:
            raise invalid(f"Sampler's range is too small: {np.count_nonzero(own)} classes have any weight.")
        return chances, *_alias_table(own)

    def classes(self, run: Context, words: Array) -> Array:
        _, shares, aliases = self._distribution
        slots = words[1::2] % len(shares)
        picked = np.where(to_uniform(words[::2], _FLOAT32) < shares[slots], slots, aliases[slots])
        return picked * self.num_shards + self.shard

    def probabilities(self, run: Context, classes: Array) -> Array:
        return self._distribution[0][np.minimum(classes.view(np.uint64), self.range_max)]


@op(
    "true_classes: int64, sampled_candidates: int64",
    "indices: int32, ids: int64, weights: float32",
    differentiable=False,
    on="numpy",
)
class ComputeAccidentalHits(Op):
    """Where a true class was sampled too: its row, its last place among the sampled, and the least float."""

    num_true: int
    seed: int = 0
    seed2: int = 0

    def shape_rule(self, true_classes: Spec, sampled: Spec) -> list[Shape]:
        true_classes.shape.merge(Shape([None, self.num_true]))
        sampled.shape.with_rank(1)
        return [Shape([None])] * 3

    def kernel(self, xp: Namespace, true_classes: Array, sampled: Array) -> list[Array]:
        _check_true_classes(true_classes, self.num_true)
        if sampled.ndim != 1:
            raise invalid("sampled_candidates must be a vector, which is typically an output from CandidateSampler")
        order, flat = sampled.argsort(kind="stable"), true_classes.ravel()
        hits = places = order
        if len(order):
            places = order[sampled[order].searchsorted(flat, "right") - 1]
            hits = (sampled[places] == flat).nonzero()[0]
        least = np.full(len(hits), np.finfo(np.float32).min, np.float32)
        return [(hits // self.num_true).astype(np.int32), places[hits].astype(np.int64), least]
