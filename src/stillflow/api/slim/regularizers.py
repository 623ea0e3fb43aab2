"""contrib's regularizers: functions from weights to a penalty, or to None if their scale is zero."""

import numbers
from collections.abc import Callable
from typing import Any

from stillflow.api.math import functions
from stillflow.api.math.arithmetic import add_n, multiply
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.losses import l2_loss
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.keys import GraphKeys
from stillflow.graph.scopes import add_to_collection, get_collection, name_scope
from stillflow.ops import Tensor

Regularizer = Callable[[Any], Tensor | None]


def _scaled(kind: str, measure: Callable[[Any], Tensor], scale: Any, scope: str | None) -> Regularizer:
    if isinstance(scale, numbers.Integral):
        raise ValueError(f"scale cannot be an integer: {scale}")
    if isinstance(scale, numbers.Real) and float(scale) < 0:
        raise ValueError(f"Setting a scale less than 0 on a regularizer: {float(scale):g}.")

    def regularizer(weights: Any) -> Tensor | None:
        if isinstance(scale, numbers.Real) and scale == 0:
            return None
        with name_scope(scope, f"{kind}_regularizer", [weights]) as name:
            size = measure(weights)
            return multiply(convert_to_tensor(scale, size.dtype, "scale"), size, name)

    regularizer.__name__ = kind
    return regularizer


def l1_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    return _scaled("l1", lambda weights: reduce_sum(functions.abs(weights)), scale, scope)


def l2_regularizer(scale: Any, scope: str | None = None) -> Regularizer:
    """Half the sum of the squares, times the scale."""
    return _scaled("l2", l2_loss, scale, scope)


def l1_l2_regularizer(scale_l1: Any = 1.0, scale_l2: Any = 1.0, scope: str | None = None) -> Regularizer:
    scope = scope or "l1_l2_regularizer"
    if isinstance(scale_l1, float) and scale_l1 == 0:
        return l2_regularizer(scale_l2, scope)
    if isinstance(scale_l2, float) and scale_l2 == 0:
        return l1_regularizer(scale_l1, scope)
    return sum_regularizer([l1_regularizer(scale_l1), l2_regularizer(scale_l2)], scope)


def sum_regularizer(regularizer_list: Any, scope: str | None = None) -> Any:
    regularizers = [each for each in regularizer_list if each is not None]

    def sum_reg(weights: Any) -> Tensor | None:
        with name_scope(scope, "sum_regularizer", [weights]) as name:
            penalties = [penalty for each in regularizers if (penalty := each(weights)) is not None]
            return add_n(penalties, name) if penalties else None

    return sum_reg if regularizers else None


def apply_regularization(regularizer: Regularizer, weights_list: Any = None) -> Tensor:
    """The sum of the penalties, which is also added to the regularization losses."""
    weights_list = weights_list or get_collection(GraphKeys.WEIGHTS)
    if not weights_list:
        raise ValueError("No weights to regularize.")
    with name_scope("get_regularization_penalty", values=weights_list) as scope:
        penalties = [constant(0.0) if each is None else each for each in map(regularizer, weights_list)]
        for penalty in penalties:
            if penalty.shape.ndims != 0:
                raise ValueError(
                    f"regularizer must return a scalar Tensor instead of a Tensor of shape {penalty.shape}."
                )
        total = add_n(penalties, scope)
    add_to_collection(GraphKeys.REGULARIZATION_LOSSES, total)
    return total
