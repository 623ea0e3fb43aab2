"""`contrib.image`'s warps. They are made of ordinary ops, so gradients reach the flow and the control points."""

from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye
from stillflow.api.image.checks import require, sizes_of
from stillflow.api.linalg.products import matmul
from stillflow.api.math.reductions import reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import DType, Tensor, raw

_LEAST_SQUARED_DISTANCE = 1e-10


def interpolate_bilinear(
    grid: Any, query_points: Any, name: str = "interpolate_bilinear", indexing: str = "ij"
) -> Tensor:
    """For each image, its values at some points. A point outside gets the value at the nearest edge."""
    if indexing not in ("ij", "xy"):
        raise ValueError("Indexing mode must be 'ij' or 'xy'")
    with name_scope(name, values=[grid, query_points]):
        grid, points = convert_to_tensor(grid), convert_to_tensor(query_points)
        batch, height, width, depth = sizes_of(grid, 4)
        checks = require(
            (height >= 2, "Grid height must be at least 2."), (width >= 2, "Grid width must be at least 2.")
        )
        with control_dependencies(checks):
            pixels = raw.Reshape(grid, [batch * height * width, depth])
        starts, fractions = [], []
        for size, positions in zip(
            (height, width), raw.Unpack(points, num=2, axis=2)[:: 1 if indexing == "ij" else -1]
        ):
            start = raw.Minimum(raw.Maximum(raw.Floor(positions), 0), cast(size - 2, points.dtype))
            starts.append(cast(start, dtypes.int32))
            past = cast(positions - start, grid.dtype)
            fractions.append(raw.Minimum(raw.Maximum(constant(0, past.dtype), past), 1)[..., None])
        corners = (raw.Range(0, batch, 1)[:, None] * height + starts[0]) * width + starts[1]

        def along_row(offset: Any) -> Tensor:
            left, right = (raw.GatherV2(pixels, corners + (offset + step), 0) for step in (0, 1))
            return left + fractions[1] * (right - left)

        upper, lower = along_row(0), along_row(width)
        return upper + fractions[0] * (lower - upper)


def _pixel_positions(height: Any, width: Any, dtype: DType) -> Tensor:
    """Row and column of each pixel, as one batch of points."""
    order = raw.Range(0, height * width, 1)
    return cast(raw.Pack([raw.FloorDiv(order, width), raw.FloorMod(order, width)], axis=1), dtype)[None]


def dense_image_warp(image: Any, flow: Any, name: str = "dense_image_warp") -> Tensor:
    """Each pixel takes the value that lies its flow behind it."""
    with name_scope(name, values=[image, flow]):
        image, flow = convert_to_tensor(image), convert_to_tensor(flow)
        batch, height, width, depth = sizes_of(image, 4)
        positions = raw.Reshape(_pixel_positions(height, width, flow.dtype), [1, height, width, 2])
        points = raw.Reshape(positions - flow, [batch, height * width, 2])
        return raw.Reshape(interpolate_bilinear(image, points), [batch, height, width, depth])


def _radial_basis(points: Tensor, centers: Tensor, order: int) -> Tensor:
    norms, center_norms = (reduce_sum(raw.Square(each), 2) for each in (points, centers))
    squares = norms[:, :, None] - 2 * matmul(points, centers, transpose_b=True) + center_norms[:, None]
    squares = raw.Maximum(squares, _LEAST_SQUARED_DISTANCE)
    powers = squares if order == 2 else squares ** (order / 2)
    return powers if order % 2 else 0.5 * powers * raw.Log(squares)


def _with_ones(points: Tensor) -> Tensor:
    return raw.PadV2(points, [[0, 0], [0, 0], [0, 1]], 1)


def interpolate_spline(
    train_points: Any,
    train_values: Any,
    query_points: Any,
    order: int,
    regularization_weight: float = 0.0,
    name: str = "interpolate_spline",
) -> Tensor:
    """Fits a polyharmonic spline to each batch of points, and evaluates it."""
    with name_scope(name, values=[train_points, train_values, query_points]):
        centers, values, queries = map(convert_to_tensor, (train_points, train_values, query_points))
        _, count, dimensions = sizes_of(centers, 3)
        basis, affine = _radial_basis(centers, centers, order), _with_ones(centers)
        if regularization_weight > 0:
            basis += regularization_weight * eye(count, dtype=centers.dtype)
        # The last rows make the radial weights orthogonal to every affine function.
        constraints = raw.Pad(raw.Transpose(affine, [0, 2, 1]), [[0, 0], [0, 0], [0, dimensions + 1]])
        system = raw.ConcatV2([raw.ConcatV2([basis, affine], 2), constraints], 1)
        weights = raw.MatrixSolve(system, raw.Pad(values, [[0, 0], [0, dimensions + 1], [0, 0]]))
        return matmul(raw.ConcatV2([_radial_basis(queries, centers, order), _with_ones(queries)], 2), weights)


def _border_points(height: Any, width: Any, per_side: int, dtype: DType) -> Tensor:
    steps = np.linspace(0, 1, per_side + 1)
    border = [(y, x) for y in steps for x in steps if y in (0, 1) or x in (0, 1)]
    return constant([border], dtype) * cast([height - 1, width - 1], dtype)


def sparse_image_warp(
    image: Any,
    source_control_point_locations: Any,
    dest_control_point_locations: Any,
    interpolation_order: int = 2,
    regularization_weight: float = 0.0,
    num_boundary_points: int = 0,
    name: str = "sparse_image_warp",
) -> tuple[Tensor, Tensor]:
    """Moves the control points, and the rest smoothly with them. Also returns the flow."""
    with name_scope(name, values=[image, source_control_point_locations, dest_control_point_locations]):
        image, points = convert_to_tensor(image), convert_to_tensor(dest_control_point_locations)
        flows = points - source_control_point_locations
        batch, height, width, _ = sizes_of(image, 4)
        if num_boundary_points > 0:
            pinned = raw.Tile(_border_points(height, width, num_boundary_points, points.dtype), [batch, 1, 1])
            points, flows = raw.ConcatV2([points, pinned], 1), raw.ConcatV2([flows, raw.ZerosLike(pinned)], 1)
        pixels = raw.Tile(_pixel_positions(height, width, points.dtype), [batch, 1, 1])
        flow = interpolate_spline(points, flows, pixels, interpolation_order, regularization_weight)
        flow = raw.Reshape(flow, [batch, height, width, 2])
        return dense_image_warp(image, flow), flow
