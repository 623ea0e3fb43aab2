"""Random tensors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from stillflow.api.random.seeds import seed_attrs
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Spec, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

Draw = Callable[..., Tensor]


def _shape_tensor(shape: Any) -> Tensor:
    return convert_to_tensor(shape, name="shape", preferred_dtype=dtypes.int32)


def _uniform(floats: Draw, integers: Draw, shape: Any, minval: Any, maxval: Any, dtype: Any, scope: str) -> Tensor:
    dtype = dtypes.as_dtype(dtype).base_dtype
    if dtype not in dtypes.FLOATS + dtypes.INDEX:
        raise ValueError(f"Invalid dtype {dtype!r}")
    if maxval is None and dtype.is_integer:
        raise ValueError(f"Must specify maxval for integer dtype {dtype!r}")
    maxval = 1 if maxval is None else maxval
    is_unit = all(isinstance(bound, int | float) for bound in (minval, maxval)) and (minval, maxval) == (0, 1)
    shape = _shape_tensor(shape)
    if is_unit and not dtype.is_integer:  # Dropout draws these on every step, and scaling costs as much as drawing.
        return raw.Identity(floats(shape, dtype=dtype), name=scope)
    low, high = convert_to_tensor(minval, dtype, "min"), convert_to_tensor(maxval, dtype, "max")
    if dtype.is_integer:
        return integers(shape, minval=low, maxval=high, name=scope)
    return raw.Add(floats(shape, dtype=dtype) * (high - low), low, name=scope)


def _normal(draw: Draw, shape: Any, mean: Any, stddev: Any, dtype: Any, scope: str) -> Tensor:
    shape = _shape_tensor(shape)
    mean, stddev = convert_to_tensor(mean, dtype, "mean"), convert_to_tensor(stddev, dtype, "stddev")
    return raw.Add(draw(shape, dtype=dtype) * stddev, mean, name=scope)


def random_uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "random_uniform", [shape, minval, maxval]) as scope:
        floats, integers = (partial(draw, **seed_attrs(seed)) for draw in (raw.RandomUniform, raw.RandomUniformInt))
        return _uniform(floats, integers, shape, minval, maxval, dtype, scope)


def random_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "random_normal", [shape, mean, stddev]) as scope:
        return _normal(partial(raw.RandomStandardNormal, **seed_attrs(seed)), shape, mean, stddev, dtype, scope)


def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Normal numbers, drawn again until they are within two standard deviations."""
    with name_scope(name, "truncated_normal", [shape, mean, stddev]) as scope:
        return _normal(partial(raw.TruncatedNormal, **seed_attrs(seed)), shape, mean, stddev, dtype, scope)


def parameterized_truncated_normal(
    shape: Any,
    means: Any = 0.0,
    stddevs: Any = 1.0,
    minvals: Any = -2.0,
    maxvals: Any = 2.0,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "parameterized_truncated_normal", [shape, means, stddevs, minvals, maxvals]):
        parameters = [convert_to_tensor(each, dtype) for each in (means, stddevs, minvals, maxvals)]
        return raw.ParameterizedTruncatedNormal(_shape_tensor(shape), *parameters, **seed_attrs(seed))


def random_shuffle(value: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    return raw.RandomShuffle(value, name=name, **seed_attrs(seed))


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    with name_scope(name, "random_crop", [value, size]) as scope:
        value, size = convert_to_tensor(value, name="value"), convert_to_tensor(size, dtypes.int32, "size")
        shape = shape_of(value)
        fits = raw.All(shape >= size, [0])
        data = ["Need value.shape >= size, got ", shape, size]
        with value.graph.control_dependencies([] if Spec(fits).value else [raw.Assert(fits, data, summarize=1000)]):
            choices = shape - size + 1
        offset = random_uniform(raw.Shape(shape), 0, dtypes.int32.max, dtypes.int32, seed) % choices
        return raw.Slice(value, offset, size, name=scope)


def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: int | None = None, name: str | None = None
) -> Tensor:
    """For each row of unnormalised log-probabilities, `num_samples` class numbers."""
    with name_scope(name, "categorical", [logits]):
        logits = convert_to_tensor(logits, name="logits")
        return raw.Multinomial(logits, num_samples, output_dtype=dtype, **seed_attrs(seed))


def multinomial(
    logits: Any, num_samples: Any, seed: int | None = None, name: str | None = None, output_dtype: Any = None
) -> Tensor:
    return categorical(logits, num_samples, output_dtype, seed, name or "multinomial")


def random_gamma(
    shape: Any,
    alpha: Any,
    beta: Any = None,
    dtype: Any = dtypes.float32,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    with name_scope(name, "random_gamma", [shape, alpha, beta]):
        shape, alpha = _shape_tensor(shape), convert_to_tensor(alpha, dtype, "alpha")
        beta = convert_to_tensor(1 if beta is None else beta, dtype, "beta")
        samples = raw.RandomGamma(shape, alpha + raw.ZerosLike(beta), **seed_attrs(seed)) / beta
        return raw.Maximum(np.finfo(alpha.dtype.numpy).tiny, samples)


def random_poisson(
    lam: Any, shape: Any, dtype: Any = dtypes.float32, seed: int | None = None, name: str | None = None
) -> Tensor:
    with name_scope(name, "random_poisson", [lam, shape]):
        return raw.RandomPoissonV2(_shape_tensor(shape), lam, dtype=dtype, **seed_attrs(seed))


def stateless_uniform(
    shape: Any, seed: Any, minval: Any = 0, maxval: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    with name_scope(name, "stateless_random_uniform", [shape, seed, minval, maxval]) as scope:
        floats = partial(raw.StatelessRandomUniform, seed=seed)
        return _uniform(floats, partial(raw.StatelessRandomUniformInt, seed=seed), shape, minval, maxval, dtype, scope)


def stateless_normal(
    shape: Any, seed: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    with name_scope(name, "stateless_random_normal", [shape, seed, mean, stddev]) as scope:
        return _normal(partial(raw.StatelessRandomNormal, seed=seed), shape, mean, stddev, dtype, scope)


def stateless_truncated_normal(
    shape: Any, seed: Any, mean: Any = 0.0, stddev: Any = 1.0, dtype: Any = dtypes.float32, name: str | None = None
) -> Tensor:
    with name_scope(name, "stateless_truncated_normal", [shape, seed, mean, stddev]) as scope:
        return _normal(partial(raw.StatelessTruncatedNormal, seed=seed), shape, mean, stddev, dtype, scope)


def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    with name_scope(name, "stateless_categorical", [logits, seed]):
        return raw.StatelessMultinomial(convert_to_tensor(logits, name="logits"), num_samples, seed, output_dtype=dtype)


def stateless_multinomial(
    logits: Any, num_samples: Any, seed: Any, output_dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    return stateless_categorical(logits, num_samples, seed, output_dtype, name or "stateless_multinomial")
