"""Random ops whose numbers follow from a seed tensor alone."""

from typing import Any, ClassVar

from stillflow.graph.dtypes import FLOATS, INDEX, REAL, float32, int64
from stillflow.ops import Array, DType, Namespace, Op, Shape, Spec, invalid, op
from stillflow.ops.random.sampling import classes_shape, count_of, draw_classes, draw_integers, requested_shape
from stillflow.ops.random.streams import PhiloxStream

_OPTIONS: dict[str, Any] = {"Tseed": INDEX, "on": "numpy", "fresh": True, "differentiable": False}


def _stream(seed: Array) -> PhiloxStream:
    if seed.shape != (2,):
        raise invalid(f"seed must have shape [2], not {list(seed.shape)}")
    return PhiloxStream.stateless(*seed.tolist())


class _Floats(Op):
    distribution: ClassVar[str]
    dtype: DType = float32

    def shape_rule(self, shape: Spec, seed: Spec) -> Shape:
        seed.shape.merge(Shape([2]))
        return requested_shape(shape)

    def kernel(self, xp: Namespace, shape: list[int], seed: Array) -> Array:
        return getattr(_stream(seed), self.distribution)(count_of(shape), self.dtype.numpy).reshape(shape)


_floats = op("shape: T, seed: Tseed", "output: dtype", T=INDEX, dtype=FLOATS, static="shape", **_OPTIONS)


@_floats
class StatelessRandomUniform(_Floats):
    distribution = "uniform"


@_floats
class StatelessRandomNormal(_Floats):
    distribution = "normal"


@_floats
class StatelessTruncatedNormal(_Floats):
    distribution = "truncated_normal"


@op(
    "shape: T, seed: Tseed, minval: dtype, maxval: dtype",
    "output: dtype",
    T=INDEX,
    dtype=INDEX,
    static="shape",
    **_OPTIONS,
)
class StatelessRandomUniformInt(Op):
    def shape_rule(self, shape: Spec, seed: Spec, minval: Spec, maxval: Spec) -> Shape:
        seed.shape.merge(Shape([2]))
        return requested_shape(shape)

    def kernel(self, xp: Namespace, shape: list[int], seed: Array, minval: Array, maxval: Array) -> Array:
        return draw_integers(_stream(seed), shape, minval, maxval)


@op(
    "logits: T, num_samples: int32, seed: Tseed",
    "output: output_dtype",
    T=REAL,
    output_dtype=INDEX,
    static="num_samples",
    **_OPTIONS,
)
class StatelessMultinomial(Op):
    output_dtype: DType = int64

    def shape_rule(self, logits: Spec, num_samples: Spec, seed: Spec) -> Shape:
        seed.shape.merge(Shape([2]))
        return classes_shape(logits, num_samples)

    def kernel(self, xp: Namespace, logits: Array, num_samples: int, seed: Array) -> Array:
        return draw_classes(_stream(seed), logits, num_samples, self.output_dtype)
