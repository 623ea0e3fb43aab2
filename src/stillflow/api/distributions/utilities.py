"""Helpers for shapes, parameters and checks, which TensorFlow keeps in `distributions.util`."""

import functools
import hashlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, ones_like, zeros_like
from stillflow.api.array.joining import concat
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import rank, reshape, transpose
from stillflow.api.assertions.types import assert_same_float_dtype
from stillflow.api.assertions.values import (
    assert_equal,
    assert_less_equal,
    assert_near,
    assert_non_negative,
    assert_positive,
)
from stillflow.api.control_flow.branches import smart_cond
from stillflow.api.control_flow.ordering import no_op, with_dependencies
from stillflow.api.linalg.axes import axis_size
from stillflow.api.math.functions import exp, expm1, floor, log, log1p, maximum, sigmoid, sign
from stillflow.api.math.logic import is_finite
from stillflow.api.math.reductions import reduce_max, reduce_sum
from stillflow.api.math.special import lgamma
from stillflow.api.nn.activations import softmax
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor, is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import DType, Operation, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def as_floats(dtype: DType | None = None, **values: Any) -> list[Any]:
    """Tensors of one dtype: that of the first value to have one, or float32. None stays None."""
    typed = [value for value in values.values() if is_tensor(value)]
    typed += [
        value for value in values.values() if isinstance(value, np.ndarray | np.generic) and value.dtype.kind == "f"
    ]
    dtype = dtype or (dtypes.as_dtype(typed[0].dtype).base_dtype if typed else dtypes.float32)
    tensors = [
        None if value is None else convert_to_tensor(value, None if is_tensor(value) else dtype, name)
        for name, value in values.items()
    ]
    assert_same_float_dtype([tensor for tensor in tensors if tensor is not None], dtype)
    return tensors


def checked_positive(x: Tensor, validate: bool, message: str | None = None) -> Tensor:
    return with_dependencies([assert_positive(x, message=message)], x) if validate else x


def formerly(**new_names: str) -> Callable[[Any], Any]:
    """Lets a class take and show its parameters under the names that they had before 1.1, too."""

    def decorate(cls: Any) -> Any:
        initialize = cls.__init__

        @functools.wraps(initialize)
        def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
            initialize(self, *args, **{new_names.get(key, key): value for key, value in kwargs.items()})

        cls.__init__, cls._new_names = __init__, new_names
        for old, new in new_names.items():
            # A subclass of a later program may use the old name for an attribute of its own.
            setattr(cls, old, _Forwarded(new))
        return cls

    return decorate


class _Forwarded:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else getattr(instance, self._name)


def int_vector(*parts: Any) -> Tensor:
    """Joins sizes and shapes."""
    return concat(
        [reshape(cast(convert_to_tensor(part, preferred_dtype=dtypes.int32), dtypes.int32), [-1]) for part in parts], 0
    )


def length_of(shape: Tensor) -> Any:
    return axis_size(shape, 0)


def last_axes(count: Any) -> Any:
    return raw.Range(-count, 0, 1) if is_tensor(count) else np.arange(-count, 0, dtype=np.int32)


def maybe_get_static_value(x: Any, dtype: Any = None) -> Any:
    value = constant_value(x)
    return value if value is None or dtype is None else np.array(value, dtype)


def prefer_static_value(x: Any) -> Any:
    value = constant_value(x)
    return x if value is None else value


def prefer_static_rank(x: Any) -> Any:
    return prefer_static_value(rank(x))


def prefer_static_shape(x: Any) -> Any:
    return prefer_static_value(shape_of(convert_to_tensor(x)))


def dimension_size(x: Tensor, axis: int) -> Any:
    return axis_size(x, axis)


def gen_new_seed(seed: int | None, salt: str) -> int | None:
    return None if seed is None else int(hashlib.md5(f"{seed}{salt}".encode()).hexdigest()[:8], 16) & 0x7FFFFFFF


def pick_vector(cond: Any, true_vector: Any, false_vector: Any, name: str = "pick_vector") -> Tensor:
    with name_scope(name, values=[cond, true_vector, false_vector]):
        return smart_cond(cond, lambda: convert_to_tensor(true_vector), lambda: convert_to_tensor(false_vector))


def rotate_transpose(x: Any, shift: Any, name: str = "rotate_transpose") -> Tensor:
    """Moves each axis `shift` places to the right, those at the end coming round to the front."""
    with name_scope(name, values=[x, shift]):
        count = rank(x)
        return transpose(x, (raw.Range(0, count, 1) - shift) % maximum(count, 1))


def assert_integer_form(
    x: Any,
    data: Any = None,
    summarize: Any = None,
    message: str | None = None,
    int_dtype: Any = None,
    name: str = "assert_integer_form",
) -> Operation:
    x = convert_to_tensor(x)
    if x.dtype.is_integer:
        return no_op()
    whole = floor(x) if int_dtype is None else cast(cast(x, int_dtype), x.dtype)
    return assert_equal(x, whole, data, summarize, message or f"{x.name} has non-integer components", name)


def embed_check_nonnegative_integer_form(x: Any, name: str = "embed_check_nonnegative_integer_form") -> Tensor:
    with name_scope(name, values=[x]):
        x = convert_to_tensor(x)
        checks = [
            assert_non_negative(x, message=f"'{x.name}' must be non-negative."),
            assert_integer_form(x, message=f"'{x.name}' cannot contain fractional components."),
        ]
        return with_dependencies(checks, x)


def checked_counts(x: Tensor, validate: bool) -> Tensor:
    return embed_check_nonnegative_integer_form(x) if validate else x


def get_logits_and_probs(
    logits: Any = None,
    probs: Any = None,
    multidimensional: bool = False,
    validate_args: bool = False,
    name: str = "get_logits_and_probs",
    dtype: Any = None,
) -> tuple[Tensor, Tensor]:
    if (probs is None) == (logits is None):
        raise ValueError("Must pass probs or logits, but not both.")
    with name_scope(name, values=[probs, logits]):
        given = convert_to_tensor(probs if logits is None else logits, dtype, "probs" if logits is None else "logits")
        if not given.dtype.is_floating:
            raise TypeError(f"{'probs' if logits is None else 'logits'} must have floating type.")
        if logits is not None:
            return given, (softmax if multidimensional else sigmoid)(given, name="probs")
        if validate_args:
            one = ones([], given.dtype)
            bounded = (
                assert_near(reduce_sum(given, -1), one, message="probs does not sum to 1.")
                if multidimensional
                else assert_less_equal(given, one, message="probs has components greater than 1.")
            )
            given = with_dependencies([assert_non_negative(given), bounded], given)
        return log(given) if multidimensional else log(given) - log1p(-given), given


def log_combinations(n: Any, counts: Any, name: str = "log_combinations") -> Tensor:
    with name_scope(name, values=[n, counts]):
        return lgamma(convert_to_tensor(n) + 1) - reduce_sum(lgamma(convert_to_tensor(counts) + 1), -1)


def softplus_inverse(x: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "softplus_inverse", [x]):
        x = convert_to_tensor(x, name="x")
        # In the tails the plain formula, or its gradient, overflows.
        edge = math.log(np.finfo(x.dtype.numpy).eps) + 2
        is_small, is_large = x < math.exp(edge), x > -edge
        middle = where_v2(is_small | is_large, ones_like(x), x)
        return where_v2(is_small, log(x), where_v2(is_large, x, middle + log(-expm1(-middle))))


def reduce_weighted_logsumexp(
    logx: Any,
    w: Any = None,
    axis: Any = None,
    keep_dims: bool = False,
    return_sign: bool = False,
    name: str | None = None,
) -> Any:
    with name_scope(name, "reduce_weighted_logsumexp", [logx, w]):
        logx, w = as_floats(logx=logx, w=1.0 if w is None else w)
        terms = logx + log(raw.Abs(w))
        top = raw.StopGradient(reduce_max(terms, axis, True))
        top = where_v2(is_finite(top), top, zeros_like(top))
        total = reduce_sum(sign(w) * exp(terms - top), axis, keep_dims)
        result = reshape(top, shape_of(total)) + log(raw.Abs(total))
        return (result, sign(total)) if return_sign else result
