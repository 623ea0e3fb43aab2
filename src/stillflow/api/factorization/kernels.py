"""The library's own ops, as functions."""

from collections import namedtuple
from typing import Any

from stillflow.ops import Tensor, raw

Neighbors = namedtuple("Neighbors", "nearest_center_indices nearest_center_distances")
Equations = namedtuple("Equations", "partial_lhs partial_rhs")


def nearest_neighbors(points: Any, centers: Any, k: Any, name: str | None = None) -> Neighbors:
    return Neighbors(*raw.NearestNeighbors(points, centers, k, name=name))


def kmeans_plus_plus_initialization(
    points: Any, num_to_sample: Any, seed: Any, num_retries_per_sample: Any, name: str | None = None
) -> Tensor:
    return raw.KmeansPlusPlusInitialization(points, num_to_sample, seed, num_retries_per_sample, name=name)


def kmc2_chain_initialization(distances: Any, seed: Any, name: str | None = None) -> Tensor:
    return raw.KMC2ChainInitialization(distances, seed, name=name)


def masked_matmul(
    a: Any, b: Any, mask_indices: Any, transpose_a: Any, transpose_b: Any, name: str | None = None
) -> Tensor:
    return raw.MaskedMatmul(a, b, mask_indices, transpose_a, transpose_b, name=name)


def wals_compute_partial_lhs_and_rhs(
    factors: Any,
    factor_weights: Any,
    unobserved_weights: Any,
    input_weights: Any,
    input_indices: Any,
    input_values: Any,
    entry_weights: Any,
    input_block_size: Any,
    input_is_transpose: Any,
    name: str | None = None,
) -> Equations:
    weights = factor_weights, unobserved_weights, input_weights
    entries = input_indices, input_values, entry_weights, input_block_size, input_is_transpose
    return Equations(*raw.WALSComputePartialLhsAndRhs(factors, *weights, *entries, name=name))
