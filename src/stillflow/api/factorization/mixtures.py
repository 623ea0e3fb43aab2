"""The graph of a Gaussian mixture, trained by expectation maximisation."""

import math
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye, fill
from stillflow.api.array.diagonals import matrix_diag_part
from stillflow.api.array.growing import tile
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import shape, transpose
from stillflow.api.control_flow.ordering import group
from stillflow.api.factorization.first_centers import random_points
from stillflow.api.factorization.kmeans import growing_variable
from stillflow.api.linalg.matrices import cholesky, matrix_triangular_solve
from stillflow.api.linalg.products import matmul
from stillflow.api.math.reductions import argmax, reduce_logsumexp, reduce_mean, reduce_sum
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.variable import Variable
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import float32
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Operation, Tensor, raw

MEPS = np.finfo(float).eps
FULL_COVARIANCE, DIAG_COVARIANCE = "full", "diag"
_MIN_VARIANCE = 1e-3


def covariance(x: Any, diag: bool) -> Tensor:
    """The sample covariance of rows, or its diagonal as one row."""
    centred = x - reduce_mean(x, 0, keepdims=True)
    sums = reduce_sum(raw.Square(centred), 0, keepdims=True) if diag else matmul(centred, centred, transpose_a=True)
    return sums / (cast(shape(x)[0], float32) - 1)


def init_clusters_random(data: list[Any], num_clusters: int, random_seed: int) -> Tensor:
    return random_points(data, num_clusters, random_seed)


class GmmAlgorithm:
    """`params` says what training changes: "w" the weights, "m" the means and "c" the covariances."""

    CLUSTERS_WEIGHT, CLUSTERS_VARIABLE, CLUSTERS_COVS_VARIABLE = "alphas", "clusters", "clusters_covs"

    def __init__(
        self,
        data: Any,
        num_classes: int,
        initial_means: Any = None,
        params: str = "wmc",
        covariance_type: str = FULL_COVARIANCE,
        random_seed: int = 0,
    ) -> None:
        if covariance_type not in (FULL_COVARIANCE, DIAG_COVARIANCE):
            raise ValueError(f"covariance_type must be 'full' or 'diag', but it is {covariance_type!r}")
        shards = [convert_to_tensor(shard) for shard in (data if isinstance(data, list) else [data])]
        self._num_classes, self._is_full = num_classes, covariance_type == FULL_COVARIANCE
        self._floor = _MIN_VARIANCE * eye(shape(shards[0])[1]) if self._is_full else _MIN_VARIANCE
        self._means = growing_variable(self.CLUSTERS_VARIABLE)
        self._covs = growing_variable(self.CLUSTERS_COVS_VARIABLE)
        even = fill([num_classes], 1 / num_classes)
        self._alpha = Variable(even, name=self.CLUSTERS_WEIGHT, validate_shape=False)
        self._is_initialized = Variable(False, name="initialized")
        if initial_means is None:
            initial_means = init_clusters_random(shards, num_classes, random_seed)
        self._init_op = self._start_from(cast(initial_means, float32), shards[0])

        self._probs = [self._log_densities(shard) + raw.Log(self._alpha) for shard in shards]
        totals = [reduce_logsumexp(joint, 1, keepdims=True) for joint in self._probs]
        self._w = [raw.Exp(joint - total) for joint, total in zip(self._probs, totals)]
        self._scores = concat(totals, 0)
        self._log_likelihood = reduce_logsumexp(self._scores)
        self._train_op = self._maximize(concat(shards, 0), concat(self._w, 0), params)

    def init_ops(self) -> Operation:
        return self._init_op

    def training_ops(self) -> Operation:
        return self._train_op

    def is_initialized(self) -> Variable:
        return self._is_initialized

    def alphas(self) -> Variable:
        return self._alpha

    def clusters(self) -> Variable:
        """The means, of shape [classes, 1, dimensions]."""
        return self._means

    def covariances(self) -> Variable:
        return self._covs

    def assignments(self) -> list[Tensor]:
        return [argmax(shares, 1) for shares in self._w]

    def scores(self) -> Tensor:
        """Each point's log density, as a column."""
        return self._scores

    def log_likelihood_op(self) -> Tensor:
        """The log of the sum of the points' densities, not of their product."""
        return self._log_likelihood

    def _start_from(self, means: Tensor, points: Tensor) -> Operation:
        spread = covariance(points, not self._is_full) + self._floor
        covs = tile(spread[None], [self._num_classes, 1, 1]) if self._is_full else tile(spread, [self._num_classes, 1])
        writes = [assign(self._means, means[:, None], False), assign(self._covs, covs, False)]
        with control_dependencies(writes):
            return group(assign(self._is_initialized, True))

    def _log_densities(self, points: Tensor) -> Tensor:
        """Of shape [points, classes]."""
        offsets, covs = points[None] - self._means, self._covs + self._floor
        if self._is_full:
            roots = cholesky(raw.Reshape(covs, [self._num_classes, shape(points)[1], shape(points)[1]]))
            squares = reduce_sum(raw.Square(matrix_triangular_solve(roots, transpose(offsets, [0, 2, 1]))), 1)
            log_determinants = 2 * reduce_sum(raw.Log(matrix_diag_part(roots)), 1)
        else:
            squares = reduce_sum(raw.Square(offsets) / covs[:, None], 2)
            log_determinants = reduce_sum(raw.Log(covs), 1)
        constant = cast(shape(points)[1], float32) * math.log(2 * math.pi)
        return -0.5 * (transpose(squares, [1, 0]) + log_determinants + constant)

    def _maximize(self, points: Tensor, shares: Tensor, params: str) -> Operation:
        sizes = reduce_sum(shares, 0)
        weights = transpose(shares / (sizes + MEPS), [1, 0])
        means = matmul(weights, points) if "m" in params else self._means[:, 0]
        # The second moment less the square of the mean, whether or not the mean is trained.
        if self._is_full:
            moments = matmul(weights[:, :, None] * points, tile(points[None], [self._num_classes, 1, 1]), True)
            covs = moments - means[:, :, None] * means[:, None]
        else:
            covs = matmul(weights, raw.Square(points)) - raw.Square(means)
        updates = {
            "w": (self._alpha, sizes / (reduce_sum(sizes) + MEPS)),
            "m": (self._means, means[:, None]),
            "c": (self._covs, covs + self._floor),
        }
        return group([assign(*update) for letter, update in updates.items() if letter in params])


def gmm(
    inp: Any,
    initial_clusters: Any,
    num_clusters: int,
    random_seed: int,
    covariance_type: str = FULL_COVARIANCE,
    params: str = "wmc",
) -> tuple[Any, ...]:
    """The loss, the scores, the assignments, the training op, the init op, and whether that has run."""
    if isinstance(initial_clusters, str) and initial_clusters != "random":
        raise ValueError(f"Unsupported initialization algorithm '{initial_clusters}'")
    means = None if isinstance(initial_clusters, str) else initial_clusters
    model = GmmAlgorithm(inp, num_clusters, means, params, covariance_type, random_seed)
    results = model.log_likelihood_op(), model.scores(), [model.assignments()]
    return *results, model.training_ops(), model.init_ops(), model.is_initialized()
