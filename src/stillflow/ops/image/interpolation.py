"""Which source pixels each resized pixel draws on, along one axis.

Positions are worked out in float32, as TensorFlow's are, since their rounding decides which pixel is nearest.
"""

from typing import NamedTuple

import numpy as np

from stillflow.ops import Array, Namespace

_CUBIC_STEPS = 1024  # TensorFlow rounds a position to this fraction of a pixel


class Taps(NamedTuple):
    """Both have a row for each tap and a column for each resized pixel."""

    indices: np.ndarray
    weights: np.ndarray


class Grid(NamedTuple):
    old: int
    new: int
    align_corners: bool
    half_pixel_centers: bool

    @property
    def scale(self) -> np.float32:
        ends = int(self.align_corners and self.new > 1)
        return np.float32(self.old - ends) / np.float32(self.new - ends)

    @property
    def centers(self) -> np.ndarray:
        return (np.arange(self.new, dtype=np.float32) + 0.5 * self.half_pixel_centers) * self.scale

    def split_positions(self) -> tuple[np.ndarray, np.ndarray]:
        """For each resized pixel, the source pixel at or before it, and how far past that it lies."""
        return np.divmod(self.centers - 0.5 * self.half_pixel_centers, 1)

    def taps(self, indices: np.ndarray, weights: np.ndarray) -> Taps:
        return Taps(indices.astype(np.int64).clip(0, self.old - 1), weights.astype(np.float32))


def nearest(grid: Grid) -> Taps:
    indices = np.floor(grid.centers.astype(np.float64) + 0.5 * grid.align_corners)
    return grid.taps(indices[None], np.ones((1, grid.new)))


def linear(grid: Grid) -> Taps:
    before, past = grid.split_positions()
    return grid.taps(np.stack([before, before + (past > 0)]), np.stack([1 - past, past]))


def traced_linear(xp: Namespace, grid: Grid) -> tuple[Array, Array, Array]:
    """`linear` for the native tier: the two indices, and the weight of the second."""
    ends = int(grid.align_corners and bool(grid.new > 1))
    old, new = (xp.astype(xp.asarray(size - ends), np.float32) for size in (grid.old, grid.new))
    half = 0.5 * grid.half_pixel_centers
    positions = (xp.astype(xp.arange(grid.new), np.float32) + half) * (old / new) - half
    before = xp.floor(positions)
    first, second = (
        xp.minimum(xp.maximum(xp.astype(each, np.int64), 0), grid.old - 1) for each in (before, xp.ceil(positions))
    )
    return first, second, positions - before


def cubic(grid: Grid) -> Taps:
    """Keys's cubic convolution."""
    before, past = grid.split_positions()
    offsets = np.arange(-1, 3)[:, None]
    distance = abs(offsets - np.rint(past * _CUBIC_STEPS) / _CUBIC_STEPS)
    slope = -0.5 if grid.half_pixel_centers else -0.75
    near = (distance - 1) * ((slope + 2) * distance**2 - distance - 1)
    weights = np.where(distance <= 1, near, slope * (distance - 1) * (distance - 2) ** 2)
    indices = before + offsets
    if grid.half_pixel_centers:  # Pixels beyond the edge are left out, instead of repeating the last.
        weights *= (indices >= 0) & (indices < grid.old)
        weights /= weights.sum(0)
    return grid.taps(indices, weights)


def area(grid: Grid) -> Taps:
    """Each source pixel counts by how much of it the resized pixel covers."""
    edges = np.arange(grid.new + 1, dtype=np.float32) * grid.scale
    starts, stops = edges[:-1], edges[1:]
    count = int((np.ceil(stops) - np.floor(starts)).max())
    indices = np.floor(starts) + np.arange(max(count, 1))[:, None]
    covered = (np.minimum(indices + 1, stops) - np.maximum(indices, starts)).clip(0)
    return grid.taps(indices, covered / grid.scale)
