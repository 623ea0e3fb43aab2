"""The sparse parts of weighted alternating least squares."""

import numpy as np

from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.models.clustering import check_rank

_ELEMENTS_AT_A_TIME = 1 << 22


def _rows_and_columns(name: str, indices: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    if indices.ndim != 2 or indices.shape[1] != 2:
        raise invalid(f"Input {name} should be a matrix with two columns, but its shape is {indices.shape}.")
    outside = ((indices < 0) | (indices >= shape)).any(1)
    if outside.any():
        raise invalid(f"{name} has {indices[outside][0].tolist()}, which is outside of the shape {list(shape)}.")
    return indices.T


@op(
    "factors: float32, factor_weights: float32, unobserved_weights: float32, input_weights: float32, "
    "input_indices: int64, input_values: float32, entry_weights: float32, input_block_size: int64, "
    "input_is_transpose: bool",
    "partial_lhs: float32, partial_rhs: float32",
    on="numpy",
    fresh=True,
    differentiable=False,
)
class WALSComputePartialLhsAndRhs(Op):
    """What the observed entries of each row add to the two sides of its normal equations."""

    def shape_rule(self, *inputs: Spec) -> list[Shape]:
        return [Shape.unknown(3), Shape.unknown(2)]

    def kernel(
        self,
        xp: Namespace,
        factors: Array,
        factor_weights: Array,
        unobserved: Array,
        input_weights: Array,
        indices: Array,
        values: Array,
        entry_weights: Array,
        block_size: Array,
        is_transpose: Array,
    ) -> tuple[Array, Array]:
        check_rank("factors", factors, 2)
        check_rank("unobserved_weights", unobserved, 0)
        check_rank("input_values", values, 1)
        count, width = int(block_size), factors.shape[1]
        pairs = indices[..., ::-1] if is_transpose else indices
        rows, columns = _rows_and_columns("input_indices", pairs, (count, len(factors)))
        if entry_weights.size and (input_weights.size or factor_weights.size):
            raise invalid("To use entry_weights, input_weights and factor_weights must be empty.")
        weights = entry_weights if entry_weights.size else input_weights[rows] * factor_weights[columns]
        if not weights.shape == values.shape == rows.shape:
            raise invalid(f"There are {len(rows)} indices, {values.size} values and {weights.size} weights.")
        targets = (unobserved + weights) * values
        lhs, rhs = np.zeros((count, width, width), np.float32), np.zeros((count, width), np.float32)
        order = rows.argsort(kind="stable")
        for row, entries in enumerate(np.split(order, rows[order].searchsorted(np.arange(1, count)))[:count]):
            seen = factors[columns[entries]]
            lhs[row], rhs[row] = (seen.T * weights[entries]) @ seen, targets[entries] @ seen
        return lhs, rhs


@op(
    "a: float32, b: float32, mask_indices: int64, transpose_a: bool, transpose_b: bool",
    "prod_values: float32",
    on="numpy",
    fresh=True,
    differentiable=False,
)
class MaskedMatmul(Op):
    """Some entries of a matrix product."""

    def shape_rule(self, *inputs: Spec) -> Shape:
        return Shape.unknown(1)

    def kernel(self, xp: Namespace, a: Array, b: Array, mask: Array, transpose_a: Array, transpose_b: Array) -> Array:
        check_rank("a", a, 2)
        check_rank("b", b, 2)
        left, right = a.T if transpose_a else a, b if transpose_b else b.T
        if left.shape[1] != right.shape[1]:
            raise invalid(f"Matrix shapes are incompatible: a has shape {a.shape}, while b has shape {b.shape}.")
        rows, columns = _rows_and_columns("mask_indices", mask, (len(left), len(right)))
        products, step = np.empty(len(rows), np.float32), _ELEMENTS_AT_A_TIME // (left.shape[1] + 1) + 1
        for start in range(0, len(rows), step):
            part = slice(start, start + step)
            products[part] = np.einsum("ij,ij->i", left[rows[part]], right[columns[part]])
        return products
