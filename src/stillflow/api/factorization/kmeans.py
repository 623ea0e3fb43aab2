"""The graph of k-means: Lloyd's algorithm, or Sculley's on mini-batches."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, zeros, zeros_like
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import reshape, shape, transpose
from stillflow.api.assertions.values import assert_positive
from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.ordering import group, no_op
from stillflow.api.factorization.first_centers import extended_by_chains, random_or_all_points
from stillflow.api.factorization.kernels import nearest_neighbors
from stillflow.api.gather.counting import unique_with_counts
from stillflow.api.gather.gathers import gather
from stillflow.api.gather.scatters import scatter_add
from stillflow.api.gather.segments import unsorted_segment_sum
from stillflow.api.linalg.products import matmul
from stillflow.api.math.arithmetic import add_n
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.normalization import l2_normalize
from stillflow.api.placeholders import placeholder_with_default
from stillflow.api.variables.assignments import assign, assign_sub
from stillflow.api.variables.variable import Variable
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.dtypes import float32, int64
from stillflow.graph.scopes import control_dependencies
from stillflow.ops import Operation, Tensor, raw

SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE = "squared_euclidean", "cosine"
RANDOM_INIT, KMEANS_PLUS_PLUS_INIT, KMC2_INIT = "random", "kmeans_plus_plus", "kmc2"
CLUSTERS_VAR_NAME = "clusters"


def check_choices(initial_clusters: Any, methods: Sequence[str], distance_metric: str) -> None:
    if isinstance(initial_clusters, str) and initial_clusters not in methods:
        raise ValueError(f"Unsupported initialization algorithm '{initial_clusters}'")
    if distance_metric not in (SQUARED_EUCLIDEAN_DISTANCE, COSINE_DISTANCE):
        raise ValueError(f"Unsupported distance metric '{distance_metric}'")


def growing_variable(name: str) -> Variable:
    """Starts empty, and takes the shape of whatever is assigned."""
    return Variable(placeholder_with_default([], None), name=name, validate_shape=False)


class KMeans:
    def __init__(
        self,
        inputs: Any,
        num_clusters: Any,
        initial_clusters: Any = RANDOM_INIT,
        distance_metric: str = SQUARED_EUCLIDEAN_DISTANCE,
        use_mini_batch: bool = False,
        mini_batch_steps_per_iteration: int = 1,
        random_seed: int = 0,
        kmeans_plus_plus_num_retries: int = 2,
        kmc2_chain_length: int = 200,
    ) -> None:
        check_choices(initial_clusters, (RANDOM_INIT, KMEANS_PLUS_PLUS_INIT, KMC2_INIT), distance_metric)
        self._inputs = inputs if isinstance(inputs, list) else [inputs]
        self._num_clusters, self._initial_clusters = num_clusters, initial_clusters
        self._is_cosine, self._use_mini_batch = distance_metric == COSINE_DISTANCE, use_mini_batch
        self._steps_per_iteration = int(mini_batch_steps_per_iteration) if use_mini_batch else 1
        self._seed, self._retries, self._chain_length = random_seed, kmeans_plus_plus_num_retries, kmc2_chain_length

    def training_graph(self) -> tuple[Any, ...]:
        """For each input all distances, the nearest clusters and their distances; then whether the centres are ready,
        the op to run until they are, and the op that trains."""
        count, shards = convert_to_tensor(self._num_clusters), [convert_to_tensor(shard) for shard in self._inputs]
        centers, is_ready = growing_variable(CLUSTERS_VAR_NAME), Variable(False, name="initialized")
        # With several steps to an iteration, points are assigned by `centers` while the steps move a copy.
        moving = growing_variable("clusters_updated") if self._steps_per_iteration > 1 else centers
        init_op = self._add_centers(shards, count, [centers] if moving is centers else [centers, moving], is_ready)

        shards, current = [self._scaled(shard) for shard in shards], self._scaled(centers.value())
        distances = [self._distances(shard, current) for shard in shards]
        nearest = [nearest_neighbors(shard, current, 1) for shard in shards]
        indices = tuple(found[:, 0] for found, _ in nearest)
        # Between unit vectors, the squared distance is twice the cosine distance.
        scores = tuple(found[:, 0] * 0.5 if self._is_cosine else found[:, 0] for _, found in nearest)
        if self._use_mini_batch:
            train_op = self._mini_batch_step(concat(shards, 0), concat(list(indices), 0), count, centers, moving)
        else:
            train_op = self._full_batch_step(shards, indices, count, centers)
        return distances, indices, scores, is_ready, init_op, train_op

    def _scaled(self, rows: Tensor) -> Tensor:
        return l2_normalize(rows, 1) if self._is_cosine else rows

    def _distances(self, points: Tensor, centers: Tensor) -> Tensor:
        products = matmul(points, centers, transpose_b=True)
        if self._is_cosine:
            return 1 - products
        norms = [reduce_sum(raw.Square(rows), 1, keepdims=True) for rows in (points, centers)]
        return norms[0] - 2 * products + transpose(norms[1])

    def _add_centers(
        self, shards: list[Tensor], count: Tensor, copies: list[Variable], is_ready: Variable
    ) -> Operation:
        found = shape(copies[0])[0]

        def add() -> Operation:
            wanted = cast(count, found.dtype) - found
            with control_dependencies([assert_positive(wanted, message="There are more centres than num_clusters:")]):
                so_far = reshape(copies[0], [found, shape(shards[0])[1]])
            centers = self._extended(so_far, shards, wanted)
            with control_dependencies([assign(copy, centers, validate_shape=False) for copy in copies]):
                return assign(is_ready, raw.Equal(shape(centers, out_type=count.dtype)[0], count)).op

        with control_dependencies([assert_positive(count)]):
            return cond(is_ready, no_op, lambda: group(add()))

    def _extended(self, centers: Tensor, shards: list[Tensor], wanted: Tensor) -> Tensor:
        method = self._initial_clusters
        if not isinstance(method, str):
            added = cast(method(shards, wanted) if callable(method) else method, float32)
        elif method == RANDOM_INIT:
            added = random_or_all_points(shards, wanted, self._seed)
        elif method == KMEANS_PLUS_PLUS_INIT:
            points = self._scaled(shards[0])
            added = raw.KmeansPlusPlusInitialization(points, cast(wanted, int64), self._seed, self._retries)
        else:
            return extended_by_chains(centers, shards[0], wanted, self._chain_length, self._seed, self._is_cosine)
        return concat([centers, self._scaled(added)], 0)

    def _full_batch_step(
        self, shards: list[Tensor], indices: Sequence[Tensor], count: Tensor, centers: Variable
    ) -> Any:
        sums = add_n([unsorted_segment_sum(shard, owners, count) for shard, owners in zip(shards, indices)])
        sizes = add_n([unsorted_segment_sum(ones(shape(owners)), owners, count) for owners in indices])
        return assign(centers, self._scaled(sums / (sizes[:, None] + 1e-6)))

    def _mini_batch_step(
        self, points: Tensor, owners: Tensor, count: Tensor, centers: Variable, moving: Variable
    ) -> Any:
        """Each centre stays the mean of the points that it has been given."""
        if moving is centers:
            seen, before = Variable(ones([count], int64)), []
        else:
            countdown = Variable(self._steps_per_iteration, dtype=int64, name="update_in_steps")
            seen = Variable(zeros([count], int64))

            def end_iteration() -> Operation:
                with control_dependencies([owners]):
                    published = assign(centers, self._scaled(moving.value()))
                return group(
                    published, assign(countdown, self._steps_per_iteration - 1), assign(seen, zeros_like(seen))
                )

            before = [cond(countdown <= 0, end_iteration, lambda: group(assign_sub(countdown, 1)))]
        with control_dependencies(before):
            clusters, places, sizes = unique_with_counts(owners, int64)
            sums = unsorted_segment_sum(points, places, shape(clusters)[0])
            pull = sums - cast(sizes, float32)[:, None] * gather(moving, clusters)
            moves = pull / cast(gather(seen, clusters) + sizes, float32)[:, None]
            with control_dependencies([moves]):
                return group(scatter_add(seen, clusters, sizes), scatter_add(moving, clusters, moves))
