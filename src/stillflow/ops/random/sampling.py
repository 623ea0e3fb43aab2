"""Ops that draw uniform, normal and categorical numbers, and shuffle."""

import math
from typing import Any, ClassVar

import numpy as np

from stillflow.graph.dtypes import FLOATS, INDEX, REAL, int64
from stillflow.ops import Array, Context, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.random.streams import NumPyStream, PhiloxStream, Stream, unseeded_stream

DRAWS: dict[str, Any] = {"on": "numpy", "context": True, "fresh": True}


class Seeded(Op):
    """Has a stream of its own in each session, unless both seeds are zero."""

    seed: int = 0
    seed2: int = 0
    _any_stream: bool = False  # the seeds must make runs repeatable, but the numbers need not be TensorFlow's

    def stream(self, run: Context) -> Stream:
        if not (self.seed or self.seed2):
            return unseeded_stream()
        return run.own_resource(self, self._new_stream)

    def _new_stream(self) -> Stream:
        return (NumPyStream if self._any_stream else PhiloxStream)(self.seed, self.seed2)


def requested_shape(shape: Spec) -> Shape:
    shape.shape.with_rank(1)
    return shape.as_shape()


def count_of(shape: list[int]) -> int:
    if not isinstance(shape, list):
        raise invalid(f"shape must be a vector, but it is {shape}")
    if shape and min(shape) < 0:
        raise invalid(f"Dimension {min(shape)} must be >= 0")
    return math.prod(shape)


class _Floats(Seeded):
    distribution: ClassVar[str]
    dtype: DType

    def shape_rule(self, shape: Spec) -> Shape:
        return requested_shape(shape)

    def kernel(self, xp: Namespace, run: Context, shape: list[int]) -> Array:
        return getattr(self.stream(run), self.distribution)(count_of(shape), self.dtype.numpy).reshape(shape)

    def gpu_kernel(self, xp: Namespace, run: Context, shape: list[int]) -> Array:
        stream = self.stream(run)
        if isinstance(stream, PhiloxStream):
            return xp.asarray(self.kernel(xp, run, shape))
        count_of(shape)
        generator = run.own_resource((self, xp), lambda: xp.generator(int(stream.generator().integers(1 << 63))))
        return getattr(xp, self.distribution)(generator, shape, self.dtype.numpy)


_floats = op("shape: T", "output: dtype", T=INDEX, dtype=FLOATS, static="shape", differentiable=False, **DRAWS)


@_floats
class RandomUniform(_Floats):
    distribution = "uniform"


@_floats
class RandomStandardNormal(_Floats):
    distribution = "normal"


@_floats
class TruncatedNormal(_Floats):
    distribution = "truncated_normal"


def draw_integers(stream: Stream, shape: list[int], minval: Array, maxval: Array) -> Array:
    if minval.ndim or maxval.ndim:
        raise invalid(f"minval and maxval must be 0-D, got shapes {list(minval.shape)} and {list(maxval.shape)}")
    count = count_of(shape)
    if not count:
        return np.empty(shape, minval.dtype)
    if minval >= maxval:
        raise invalid(f"Need minval < maxval, got {minval} >= {maxval}")
    return stream.integers(count, int(minval), int(maxval), minval.dtype).reshape(shape)


@op("shape: T, minval: Tout, maxval: Tout", "output: Tout", T=INDEX, Tout=INDEX, static="shape", **DRAWS)
class RandomUniformInt(Seeded):
    def shape_rule(self, shape: Spec, minval: Spec, maxval: Spec) -> Shape:
        minval.shape.with_rank(0)
        maxval.shape.with_rank(0)
        return requested_shape(shape)

    def kernel(self, xp: Namespace, run: Context, shape: list[int], minval: Array, maxval: Array) -> Array:
        return draw_integers(self.stream(run), shape, minval, maxval)


@op("value: T", "output: T", on="numpy", context=True)
class RandomShuffle(Seeded):
    def shape_rule(self, value: Spec) -> Shape:
        return value.shape

    def kernel(self, xp: Namespace, run: Context, value: Array) -> Array:
        if value.size <= 1 or len(value) <= 1:
            return value
        return value.take(self.stream(run).permutation(len(value)), 0)


def classes_shape(logits: Spec, num_samples: Spec) -> Shape:
    num_samples.shape.with_rank(0)
    return logits.shape.with_rank(2).with_dim(1, num_samples.as_shape()[0])


def draw_classes(stream: Stream, logits: Array, num_samples: int, dtype: DType) -> Array:
    """Classes whose logits are not finite are never drawn. A row with no other gives the number of classes."""
    if logits.ndim != 2:
        raise invalid(f"logits should be a matrix, got shape {list(logits.shape)}")
    if not isinstance(num_samples, int) or num_samples < 0:
        raise invalid(f"num_samples should be a nonnegative scalar, got {num_samples}")
    if not logits.shape[1]:
        raise invalid("num_classes should be positive, got 0")
    scores = np.where(np.isfinite(logits), logits.astype(np.float64), -np.inf)
    scores -= scores.max(1, keepdims=True, initial=np.finfo(np.float64).min)
    totals = np.exp(scores, out=scores).cumsum(1)
    targets = stream.quantiles(len(logits), num_samples) * totals[:, -1:]
    if num_samples == 1:
        return (totals <= targets).sum(1, dtype.numpy, keepdims=True)
    classes = np.empty(targets.shape, dtype.numpy)
    for row, (total, target) in enumerate(zip(totals, targets)):
        classes[row] = total.searchsorted(target, "right")
    return classes


@op("logits: T, num_samples: int32", "output: output_dtype", T=REAL, output_dtype=INDEX, static="num_samples", **DRAWS)
class Multinomial(Seeded):
    """TensorFlow splits a large batch between threads, so its numbers then vary by machine. Ours are one thread's."""

    output_dtype: DType = int64

    def shape_rule(self, logits: Spec, num_samples: Spec) -> Shape:
        return classes_shape(logits, num_samples)

    def kernel(self, xp: Namespace, run: Context, logits: Array, num_samples: int) -> Array:
        return draw_classes(self.stream(run), logits, num_samples, self.output_dtype)
