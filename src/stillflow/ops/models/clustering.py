"""Finding the nearest centres, and choosing the first ones."""

import math

import numpy as np

from stillflow.ops import SCALAR, Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.models.draws import Draws, fractions

_DISTANCES_AT_A_TIME = 1 << 22


def check_rank(name: str, value: Array, rank: int) -> None:
    if value.ndim != rank:
        raise invalid(f"Input {name} should be a {('scalar', 'vector', 'matrix')[rank]}.")


def _squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


@op(
    "points: float32, centers: float32, k: int64",
    "nearest_center_indices: int64, nearest_center_distances: float32",
    on="numpy",
    fresh=True,
    differentiable=False,
)
class NearestNeighbors(Op):
    def shape_rule(self, points: Spec, centers: Spec, k: Spec) -> list[Shape]:
        return [Shape.unknown(2)] * 2

    def kernel(self, xp: Namespace, points: Array, centers: Array, k: Array) -> tuple[Array, Array]:
        check_rank("points", points, 2)
        check_rank("centers", centers, 2)
        check_rank("k", k, 0)
        if points.shape[1] != centers.shape[1]:
            raise invalid(f"point_dimensions != center_dimensions: {points.shape[1]} vs {centers.shape[1]}.")
        shape = len(points), min(int(k), len(centers))
        indices, distances = np.empty(shape, np.int64), np.empty(shape, np.float32)
        step, center_norms = max(_DISTANCES_AT_A_TIME // max(len(centers), 1), 1), _squared_norms(centers)
        for start in range(0, len(points), step):
            rows = slice(start, start + step)
            table = _squared_norms(points[rows])[:, None] - 2 * (points[rows] @ centers.T) + center_norms
            indices[rows] = table.argmin(1)[:, None] if shape[1] == 1 else table.argsort(1, "stable")[:, : shape[1]]
            distances[rows] = np.take_along_axis(table, indices[rows], 1)
        return indices, distances


@op(
    "points: float32, num_to_sample: int64, seed: int64, num_retries_per_sample: int64",
    "samples: float32",
    on="numpy",
    fresh=True,
    differentiable=False,
)
class KmeansPlusPlusInitialization(Op):
    """Draws each point in proportion to its squared distance from those before. Of several tries, the best counts."""

    def shape_rule(self, points: Spec, count: Spec, seed: Spec, retries: Spec) -> Shape:
        return Shape.unknown(2)

    def kernel(self, xp: Namespace, points: Array, count: Array, seed: Array, retries: Array) -> Array:
        check_rank("points", points, 2)
        for name, value in ("num_to_sample", count), ("seed", seed), ("num_retries_per_sample", retries):
            check_rank(name, value, 0)
        if not 0 < count <= len(points):
            raise invalid(f"Expected 0 < num_to_sample <= num_points, but they are {count} and {len(points)}.")
        tries = 1 + (int(retries) if retries >= 0 else 2 + int(math.log(count)))
        draws, norms = Draws(int(seed)), _squared_norms(points)
        chosen: list[int] = []
        nearest = np.full(len(points), np.inf, np.float32)
        for _ in range(int(count)):
            picks = [_pick(draws, nearest, chosen) for _ in range(tries)]
            distances = norms[picks, None] - 2 * (points[picks] @ points.T) + norms
            outcomes = np.minimum(nearest, np.maximum(distances, 0))
            best = outcomes.sum(1).argmin()
            chosen.append(picks[best])
            nearest = outcomes[best]
            nearest[picks[best]] = 0
        return points[chosen]


def _pick(draws: Draws, weights: np.ndarray, chosen: list[int]) -> int:
    if not chosen:
        return draws.index(len(weights))
    totals = weights.cumsum(dtype=np.float64)
    if not 0 < totals[-1] < np.inf:  # Only copies of the chosen points are left.
        return int(np.setdiff1d(np.arange(len(chosen) + 1), chosen)[0])
    return int(totals.searchsorted(fractions(draws.words(1))[0] * totals[-1], "right"))


@op("distances: float32, seed: int64", "index: int64", on="numpy", differentiable=False)
class KMC2ChainInitialization(Op):
    """Where a Metropolis chain over the candidates ends, which favours those far from the centres."""

    def shape_rule(self, distances: Spec, seed: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, distances: Array, seed: Array) -> Array:
        check_rank("distances", distances, 1)
        check_rank("seed", seed, 0)
        if not len(distances):
            raise invalid("Expected distances_tensor.size() > 0.")
        here = 0
        for candidate, fraction in enumerate(fractions(Draws(int(seed)).words(len(distances) - 1)), 1):
            if distances[candidate] > fraction * distances[here]:
                here = candidate
        return np.int64(here)
