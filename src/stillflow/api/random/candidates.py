"""Samplers of classes. Each gives the sampled classes, and how often the true and the sampled ones are expected."""

from collections.abc import Callable, Sequence
from typing import Any

from stillflow.api.random.seeds import get_seed, seed_attrs
from stillflow.graph.releases import Change
from stillflow.ops import raw


def _range_sampler(op_type: str) -> Callable[..., Any]:
    def sample(
        true_classes: Any,
        num_true: int,
        num_sampled: int,
        unique: bool,
        range_max: int,
        seed: int | None = None,
        name: str | None = None,
    ) -> Any:
        attrs = {"num_true": num_true, "num_sampled": num_sampled, "unique": unique, "range_max": range_max}
        return getattr(raw, op_type)(true_classes, **attrs, **seed_attrs(seed), name=name)

    return sample


uniform_candidate_sampler = _range_sampler("UniformCandidateSampler")
log_uniform_candidate_sampler = _range_sampler("LogUniformCandidateSampler")
learned_unigram_candidate_sampler = _range_sampler("LearnedUnigramCandidateSampler")


def fixed_unigram_candidate_sampler(
    true_classes: Any,
    num_true: int,
    num_sampled: int,
    unique: bool,
    range_max: int,
    vocab_file: str = "",
    distortion: float | None = None,
    num_reserved_ids: int = 0,
    num_shards: int = 1,
    shard: int = 0,
    unigrams: Sequence[float] = (),
    seed: int | None = None,
    name: str | None = None,
) -> Any:
    """Classes are drawn by their weights to the power of `distortion`."""
    return raw.FixedUnigramCandidateSampler(
        true_classes,
        num_true=num_true,
        num_sampled=num_sampled,
        unique=unique,
        range_max=range_max,
        vocab_file=vocab_file,
        distortion=float(bool(Change.UNDISTORTED_UNIGRAMS)) if distortion is None else distortion,
        num_reserved_ids=num_reserved_ids,
        num_shards=num_shards,
        shard=shard,
        unigrams=unigrams,
        name=name,
        **seed_attrs(seed),
    )


def all_candidate_sampler(
    true_classes: Any, num_true: int, num_sampled: int, unique: bool, seed: int | None = None, name: str | None = None
) -> Any:
    return raw.AllCandidateSampler(
        true_classes, num_true=num_true, num_sampled=num_sampled, unique=unique, name=name, **seed_attrs(seed)
    )


def compute_accidental_hits(
    true_classes: Any, sampled_candidates: Any, num_true: int, seed: int | None = None, name: str | None = None
) -> Any:
    first, second = get_seed(seed)
    return raw.ComputeAccidentalHits(
        true_classes, sampled_candidates, num_true=num_true, seed=first, seed2=second, name=name
    )
