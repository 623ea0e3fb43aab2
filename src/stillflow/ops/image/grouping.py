"""Groups pixels into regions, and pairs rows with columns."""

import numpy as np

from stillflow.ops import Array, Namespace, Op, Shape, Spec, invalid, op


@op("image: dtype", "components: int64", on="numpy", differentiable=False)
class ImageConnectedComponents(Op):
    """Numbers the regions of equal, non-zero neighbours from 1, in the order of their first pixels in the batch."""

    def shape_rule(self, image: Spec) -> Shape:
        return image.shape

    def kernel(self, xp: Namespace, image: Array) -> Array:
        import scipy.ndimage

        if image.ndim != 3:
            raise invalid("Input images must have rank 3")
        # On a grid twice as fine, the cell between two pixels is set if they are equal. Images are kept apart.
        batch, height, width = image.shape
        is_set = image.astype(bool)
        fine = np.zeros((2 * batch, 2 * height, 2 * width), bool)
        fine[::2, ::2, ::2] = is_set
        fine[::2, 1:-1:2, ::2] = is_set[:, 1:] & (image[:, 1:] == image[:, :-1])
        fine[::2, ::2, 1:-1:2] = is_set[:, :, 1:] & (image[:, :, 1:] == image[:, :, :-1])
        return scipy.ndimage.label(fine)[0][::2, ::2, ::2].astype(np.int64)


@op(
    "distance_mat: float32, num_valid_rows: float32",
    "row_to_col_match_indices: int32, col_to_row_match_indices: int32",
    on="numpy",
    differentiable=False,
)
class BipartiteMatch(Op):
    """Greedy: the nearest free pair comes first. What stays unmatched gets -1."""

    top_k: int = -1

    def shape_rule(self, distance_mat: Spec, num_valid_rows: Spec) -> list[Shape]:
        return [Shape([size]) for size in distance_mat.shape.with_rank(2)]

    def kernel(self, xp: Namespace, distance_mat: Array, num_valid_rows: Array) -> list[Array]:
        rows, columns = distance_mat.shape
        valid = rows if num_valid_rows.item() < 0 else int(num_valid_rows.item())
        if valid > rows:
            raise invalid(f"There should be at least {valid} rows in distance_mat, but only got {rows}")
        of_row, of_column = np.full(rows, -1, np.int32), np.full(columns, -1, np.int32)
        wanted = min(valid, columns, self.top_k if self.top_k > 0 else valid)
        for cell in np.argsort(distance_mat[:valid], axis=None, kind="stable"):
            row, column = divmod(cell, columns)
            if of_row[row] < 0 and of_column[column] < 0:
                of_row[row], of_column[column] = column, row
                if not (wanted := wanted - 1):
                    break
        return [of_row, of_column]
