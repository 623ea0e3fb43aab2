"""The ways to merge `updates[i]` into `target[rows[i]]`, in place and in order. The rows are already checked.

`replace`, `add` and `subtract` work on any `xp`; the others need NumPy.
"""

from collections.abc import Callable

import numpy as np

from stillflow.backends.numpy_namespace import combine_rows
from stillflow.ops import Array, Namespace
from stillflow.ops.gather.indexing import truncating_divide

Combine = Callable[[Namespace, Array, Array, Array], None]


def replace(xp: Namespace, target: Array, rows: Array, updates: Array) -> None:
    if hasattr(xp, "torch"):  # Of a repeated row, a GPU would keep any update, not the last.
        backwards = xp.to_numpy(rows)[::-1]
        lasts = xp.asarray(len(backwards) - 1 - np.unique(backwards, return_index=True)[1])
        rows, updates = rows[lasts], updates[lasts]
    target[rows] = updates


def add(xp: Namespace, target: Array, rows: Array, updates: Array) -> None:
    xp.add_rows(target, rows, updates)


def subtract(xp: Namespace, target: Array, rows: Array, updates: Array) -> None:
    xp.add_rows(target, rows, -updates)


def multiply(xp: Namespace, target: Array, rows: Array, updates: Array) -> None:
    combine_rows(np.multiply, target, rows, updates)


def divide(xp: Namespace, target: Array, rows: Array, updates: Array) -> None:
    if target.dtype.kind not in "iu":
        combine_rows(np.divide, target, rows, updates)
        return
    # No ufunc truncates. Working on a copy leaves the target whole if a divisor is zero.
    touched, positions = np.unique(rows, return_inverse=True)
    quotients = target[touched]
    for position, divisor in zip(positions, updates):
        quotients[position] = truncating_divide(quotients[position], divisor)
    target[touched] = quotients


def minimum(xp: Namespace, target: Array, rows: Array, updates: Array) -> None:
    combine_rows(np.minimum, target, rows, updates)


def maximum(xp: Namespace, target: Array, rows: Array, updates: Array) -> None:
    combine_rows(np.maximum, target, rows, updates)
