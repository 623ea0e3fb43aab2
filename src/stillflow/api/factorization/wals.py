"""Weighted alternating least squares: a sparse matrix A as U V', one side at a time.

It minimises the sum of W (A - U V')² and of `regularization` (U² + V²). W is `unobserved_weight`, plus, where A has an
entry, the product of that row's and that column's weight.
"""

from typing import Any, NamedTuple

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye
from stillflow.api.array.diagonals import matrix_diag_part
from stillflow.api.array.joining import stack
from stillflow.api.array.shapes import shape, transpose
from stillflow.api.control_flow.ordering import group
from stillflow.api.factorization import wals_sides
from stillflow.api.factorization.kernels import masked_matmul, wals_compute_partial_lhs_and_rhs
from stillflow.api.factorization.wals_sides import Side
from stillflow.api.gather.counting import unique
from stillflow.api.gather.embeddings import embedding_lookup
from stillflow.api.gather.gathers import gather
from stillflow.api.linalg.matrices import matrix_solve
from stillflow.api.linalg.products import matmul
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.variables.initialization import variables_initializer
from stillflow.api.variables.variable import Variable
from stillflow.graph.composites import SparseTensor
from stillflow.graph.dtypes import float32, int64
from stillflow.ops import Operation, Tensor, raw


class Update(NamedTuple):
    """The losses are estimates for the whole matrix, from the rows that were given."""

    new_values: Tensor
    update_op: Operation
    unregularized_loss: Tensor
    regularization: Tensor
    sum_weights: Tensor


class WALSModel:
    _shard_sizes = staticmethod(wals_sides.shard_sizes)
    _get_sharding_func = staticmethod(wals_sides.sharding)
    scatter_update = staticmethod(wals_sides.scatter_to_shards)

    def __init__(
        self,
        input_rows: int,
        input_cols: int,
        n_components: int,
        unobserved_weight: Any = 0.1,
        regularization: Any = None,
        row_init: Any = "random",
        col_init: Any = "random",
        num_row_shards: int = 1,
        num_col_shards: int = 1,
        row_weights: Any = 1,
        col_weights: Any = 1,
        use_factors_weights_cache: bool = True,
        use_gramian_cache: bool = True,
        use_scoped_vars: bool = False,
    ) -> None:
        if (row_weights is None) != (col_weights is None):
            raise ValueError("row_weights and col_weights must both be given, or both be None")
        self._n_components, self._unobserved_weight = n_components, unobserved_weight
        self._regularization = 0.0 if regularization is None else regularization

        def side(name: str, size: int, num_shards: int, init: Any, weights: Any) -> Side:
            sizes = wals_sides.shard_sizes(size, num_shards)
            weights = wals_sides.weight_shards(f"{name}_weights", weights, sizes, use_scoped_vars)
            factors = wals_sides.factor_shards(f"{name}_factors", init, sizes, n_components, use_scoped_vars)
            return Side(name, size, n_components, factors, weights, use_factors_weights_cache, use_gramian_cache)

        self._rows = rows = side("row", input_rows, num_row_shards, row_init, row_weights)
        self._cols = cols = side("col", input_cols, num_col_shards, col_init, col_weights)
        self.row_factors, self.row_weights = rows.factors, rows.weights
        self.col_factors, self.col_weights = cols.factors, cols.weights
        shared = [
            *rows.factors,
            *cols.factors,
            rows.gramian,
            cols.gramian,
            *(rows.weights or []),
            *(cols.weights or []),
        ]
        self.initialize_op = variables_initializer(shared)
        self.worker_init = group(rows.cached_weights.fill, cols.cached_weights.fill, name="worker_init")
        # Before each sweep, the chief runs its prep op, and then every worker its initialize op.
        self.row_update_prep_gramian_op, self.initialize_row_update_op = cols.refresh_gramian, rows.start_sweep(cols)
        self.col_update_prep_gramian_op, self.initialize_col_update_op = rows.refresh_gramian, cols.start_sweep(rows)

    def update_row_factors(self, sp_input: Any = None, transpose_input: bool = False) -> Update:
        """Solves for the rows that have entries in `sp_input`, in the order in which they first come."""
        return self._solve(self._rows, self._cols, sp_input, transpose_input)

    def update_col_factors(self, sp_input: Any = None, transpose_input: bool = False) -> Update:
        return self._solve(self._cols, self._rows, sp_input, not transpose_input)

    def project_row_factors(
        self, sp_input: Any = None, transpose_input: bool = False, projection_weights: Any = None
    ) -> Tensor:
        """The factors of rows that need not be the model's. Their weights are 1 unless given."""
        weights = 1 if projection_weights is None else projection_weights
        return self._solve(self._rows, self._cols, sp_input, transpose_input, weights).new_values

    def project_col_factors(
        self, sp_input: Any = None, transpose_input: bool = False, projection_weights: Any = None
    ) -> Tensor:
        weights = 1 if projection_weights is None else projection_weights
        return self._solve(self._cols, self._rows, sp_input, not transpose_input, weights).new_values

    def _solve(self, side: Side, other: Side, entries: Any, by_column: bool, own_weights: Any = None) -> Update:
        if not isinstance(entries, SparseTensor):
            raise TypeError(f"sp_input must be a SparseTensor, but it is {entries!r}")
        ids, places = unique(entries.indices[:, int(by_column)], int64)
        other_ids, other_places = unique(entries.indices[:, int(not by_column)], int64)
        indices, count = stack([places, other_places], 1), shape(ids, out_type=int64)[0]
        fixed, (gramian,) = _lookup(other.cached_factors.values, other_ids), other.cached_gramian.values
        unobserved = self._unobserved_weight
        shared_lhs = unobserved * gramian + self._regularization * eye(self._n_components)
        if side.weights is None:
            weights = raw.ZerosLike(entries.values)
            sums = raw.UnsortedSegmentSum(entries.values[:, None] * gather(fixed, other_places), places, count)
            solved = transpose(matrix_solve(shared_lhs, transpose(unobserved * sums, [1, 0])), [1, 0])
        else:
            if own_weights is None:
                own_weights = _lookup(side.cached_weights.values, ids)
            own_weights = raw.BroadcastTo(cast(own_weights, float32), [count])
            weights = gather(own_weights, places) * gather(
                _lookup(other.cached_weights.values, other_ids), other_places
            )
            lhs, rhs = wals_compute_partial_lhs_and_rhs(
                fixed, [], unobserved, [], indices, entries.values, weights, count, False
            )
            solved = matrix_solve(shared_lhs + lhs, rhs[:, :, None])[:, :, 0]
        solved.set_shape([None, self._n_components])
        locate = wals_sides.sharding(side.size, len(side.factors))
        update_op = self.scatter_update(side.factors, ids, solved, locate, f"{side.name}_update")

        # The squares of all of U V' sum to the trace of U'U V'V, so only the observed entries need be visited.
        fitted, own_gramian = masked_matmul(solved, fixed, indices, False, True), matmul(solved, solved, True)
        errors = raw.SquaredDifference(entries.values, fitted)
        everywhere = reduce_sum(errors - raw.Square(fitted)) + reduce_sum(own_gramian * gramian)
        scale = side.size / cast(count, float32)
        return Update(
            solved,
            update_op,
            (unobserved * everywhere + reduce_sum(weights * errors)) * scale,
            self._regularization * (_trace(own_gramian) * scale + _trace(gramian)),
            unobserved * float(side.size * other.size) + reduce_sum(weights) * scale,
        )


def _lookup(shards: list[Variable], ids: Tensor) -> Tensor:
    return embedding_lookup(shards, ids, partition_strategy="div")


def _trace(matrix: Any) -> Tensor:
    return reduce_sum(matrix_diag_part(matrix))
