"""What SciPy removed outside `scipy.misc`."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    """`import scipy` was often enough for `scipy.misc`, since some other import had loaded it."""
    if name == "misc":
        return importlib.import_module("scipy.misc")
    raise AttributeError(name)


@property  # type: ignore[misc]
def dense(matrix: Any) -> Any:
    return matrix.toarray()


@property  # type: ignore[misc]
def adjoint(matrix: Any) -> Any:
    return matrix.conjugate().transpose()


def mode(a: Any, axis: int | None = 0, nan_policy: str = "propagate", keepdims: bool = True) -> Any:
    """The reduced axis used to stay."""
    from scipy import stats

    if axis is None:
        import numpy as np

        a, axis = np.ravel(a), 0
    return stats.mode(a, axis, nan_policy, keepdims=keepdims)
