"""Callables that give a new variable its first value."""

import inspect
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from stillflow.api.array.constants import eye, ones, zeros
from stillflow.api.array.shapes import matrix_transpose
from stillflow.api.random.sampling import random_normal, random_uniform, truncated_normal
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant
from stillflow.graph.releases import Change
from stillflow.graph.tensor_shape import TensorShape, to_shape
from stillflow.ops import DType, Tensor, raw

_TRUNCATED_STDDEV = 0.87962566103423978  # of a standard normal that is cut off at -2 and 2


class Initializer:
    """The base of initializers, a program's own too."""

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} must define __call__")

    def get_config(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config)


class _Standard(Initializer):
    """Keeps each argument of `__init__` under the same name."""

    dtype: DType

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        whole = shape if partition_info is None else partition_info.full_shape
        return self._make(shape, self.dtype if dtype is None else dtype, whole)

    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        """`whole` is the shape of the variable, of which `shape` may be one partition."""
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        ours = next(cls for cls in type(self).__mro__ if cls.__module__ == __name__)
        config = {name: getattr(self, name) for name in inspect.signature(ours).parameters if name != "verify_shape"}
        return config | {"dtype": self.dtype.name}


def _floating(dtype: Any) -> DType:
    dtype = dtypes.as_dtype(dtype)
    if not dtype.is_floating:
        raise ValueError(f"Expected floating point type, got {dtype}.")
    return dtype


def _sizes(shape: Any) -> list[int]:
    return [int(size) for size in shape]


class _Filled(_Standard):
    fill: Callable[..., Tensor]

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        """In 0.x this was the initializer itself: a function from a shape to a tensor."""
        if "shape" in kwargs or (args and isinstance(args[0], list | tuple | np.ndarray | TensorShape | Tensor)):
            return cls()(*args, **kwargs)
        return super().__new__(cls)

    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        return self.fill(shape, dtype)


class Zeros(_Filled):
    fill = staticmethod(zeros)

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtypes.as_dtype(dtype)


class Ones(_Filled):
    fill = staticmethod(ones)

    def __init__(self, dtype: Any = dtypes.float32) -> None:
        self.dtype = dtypes.as_dtype(dtype)


class Constant(_Standard):
    def __init__(self, value: Any = 0, dtype: Any = dtypes.float32, verify_shape: bool = False) -> None:
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(f"Invalid type for initial value: {type(value)} (expected a scalar, list or NumPy array).")
        self.value, self.dtype, self._verify_shape = value, dtypes.as_dtype(dtype), verify_shape

    def __call__(
        self, shape: Any, dtype: Any = None, partition_info: Any = None, verify_shape: bool | None = None
    ) -> Tensor:
        verify = self._verify_shape if verify_shape is None else verify_shape
        return constant(self.value, self.dtype if dtype is None else dtype, shape, verify_shape=verify)


class RandomUniform(_Standard):
    def __init__(
        self, minval: Any = 0, maxval: Any = None, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.minval, self.maxval, self.seed, self.dtype = minval, maxval, seed, dtypes.as_dtype(dtype)

    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        return random_uniform(shape, self.minval, self.maxval, dtype, self.seed)


class _Normal(_Standard):
    def __init__(
        self, mean: Any = 0.0, stddev: Any = 1.0, seed: int | None = None, dtype: Any = dtypes.float32
    ) -> None:
        self.mean, self.stddev, self.seed, self.dtype = mean, stddev, seed, _floating(dtype)


class RandomNormal(_Normal):
    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        return random_normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(_Normal):
    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        return truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class UniformUnitScaling(_Standard):
    """Uniform numbers with a variance of `factor` squared over the number of inputs."""

    def __init__(self, factor: Any = 1.0, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        self.factor, self.seed, self.dtype = factor, seed, _floating(dtype)

    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        limit = math.sqrt(3 / max(math.prod(_sizes(whole)[:-1]), 1)) * self.factor
        return random_uniform(shape, -limit, limit, dtype, self.seed)


def compute_fans(shape: Any) -> tuple[int, int]:
    """The last two axes are inputs and outputs, and any others are a convolution's window."""
    sizes = _sizes(shape) or [1]
    *window, inputs, outputs = sizes if len(sizes) > 1 else sizes * 2
    return inputs * math.prod(window), outputs * math.prod(window)


def _fans(shape: Any) -> dict[str, float]:
    fan_in, fan_out = compute_fans(shape)
    return {"fan_in": max(fan_in, 1), "fan_out": max(fan_out, 1), "fan_avg": max((fan_in + fan_out) / 2, 1)}


class VarianceScaling(_Standard):
    """Numbers with a variance of `scale` over the number of inputs, of outputs, or their mean."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: int | None = None,
        dtype: Any = dtypes.float32,
    ) -> None:
        if scale <= 0:
            raise ValueError("`scale` must be positive float.")
        if mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError(f"Invalid `mode` argument: {mode}")
        if distribution.lower() not in ("normal", "truncated_normal", "untruncated_normal", "uniform"):
            raise ValueError(f"Invalid `distribution` argument: {distribution}")
        self.scale, self.mode, self.distribution = scale, mode, distribution.lower()
        self.seed, self.dtype = seed, _floating(dtype)

    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        variance = self.scale / _fans(whole)[self.mode]
        if self.distribution == "uniform":
            return random_uniform(shape, -math.sqrt(3 * variance), math.sqrt(3 * variance), dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return random_normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        return truncated_normal(shape, 0.0, math.sqrt(variance) / _TRUNCATED_STDDEV, dtype, self.seed)


class GlorotUniform(VarianceScaling):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class GlorotNormal(VarianceScaling):
    def __init__(self, seed: int | None = None, dtype: Any = dtypes.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


def he_normal(seed: int | None = None) -> VarianceScaling:
    return VarianceScaling(2.0, "fan_in", "truncated_normal", seed)


def he_uniform(seed: int | None = None) -> VarianceScaling:
    return VarianceScaling(2.0, "fan_in", "uniform", seed)


def lecun_normal(seed: int | None = None) -> VarianceScaling:
    return VarianceScaling(1.0, "fan_in", "truncated_normal", seed)


def lecun_uniform(seed: int | None = None) -> VarianceScaling:
    return VarianceScaling(1.0, "fan_in", "uniform", seed)


class Orthogonal(_Standard):
    """A matrix with orthonormal rows or columns, times `gain`. All axes but the last count as rows."""

    def __init__(self, gain: Any = 1.0, seed: Any = None, dtype: Any = dtypes.float32) -> None:
        if isinstance(seed, DType | type):  # 0.12 takes the dtype first.
            seed, dtype = dtype if isinstance(dtype, int) else None, seed
        self.gain, self.seed, self.dtype = gain, seed, _floating(dtype)

    def _make(self, shape: Any, dtype: Any, whole: Any) -> Tensor:
        sizes = _sizes(shape)
        if len(sizes) < 2:
            raise ValueError("The tensor to initialize must be at least two-dimensional")
        rows, columns = math.prod(sizes[:-1]), sizes[-1]
        if Change.UNIFORM_ORTHOGONAL:
            q, r = raw.Qr(random_normal([max(rows, columns), min(rows, columns)], dtype=dtype, seed=self.seed))
            q *= raw.Sign(raw.MatrixDiagPart(r))
            matrix = matrix_transpose(q) if rows < columns else q
        else:
            _, u, v = raw.Svd(random_uniform([rows, columns], dtype=dtype, seed=self.seed))
            matrix = u if rows > columns else matrix_transpose(v)
        return self.gain * raw.Reshape(matrix, sizes)


class Identity(_Standard):
    def __init__(self, gain: Any = 1.0, dtype: Any = dtypes.float32) -> None:
        self.gain, self.dtype = gain, _floating(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        whole = shape if partition_info is None else partition_info.full_shape
        if to_shape(whole).rank != 2:
            raise ValueError("Identity matrix initializer can only be used for 2D matrices.")
        rows, columns = _sizes(whole)
        matrix = eye(rows, columns, dtype=self.dtype if dtype is None else dtype)
        if partition_info is not None:
            matrix = raw.Slice(matrix, partition_info.var_offset, _sizes(shape))
        return self.gain * matrix


def contrib_variance_scaling(
    factor: float = 2.0,
    mode: str = "FAN_IN",
    uniform: bool = False,
    seed: int | None = None,
    dtype: Any = dtypes.float32,
) -> Callable[..., Tensor]:
    """contrib's form of `VarianceScaling`. It scales each partition by its own shape."""
    if not dtypes.as_dtype(dtype).is_floating:
        raise TypeError("Cannot create initializer for non-floating point type.")
    if mode not in ("FAN_IN", "FAN_OUT", "FAN_AVG"):
        raise TypeError(f"Unknown mode {mode} [FAN_IN, FAN_OUT, FAN_AVG]")

    def initializer(shape: Any, dtype: Any = dtype, partition_info: Any = None) -> Tensor:
        if not dtypes.as_dtype(dtype).is_floating:
            raise TypeError("Cannot create initializer for non-floating point type.")
        variance = factor / _fans(shape)[mode.lower()]
        if uniform:
            return random_uniform(shape, -math.sqrt(3 * variance), math.sqrt(3 * variance), dtype, seed)
        return truncated_normal(shape, 0.0, math.sqrt(1.3 * variance), dtype, seed)  # 1.3 makes up for the cut.

    return initializer


def xavier_initializer(
    uniform: bool = True, seed: int | None = None, dtype: Any = dtypes.float32
) -> Callable[..., Tensor]:
    return contrib_variance_scaling(1.0, "FAN_AVG", uniform, seed, dtype)
