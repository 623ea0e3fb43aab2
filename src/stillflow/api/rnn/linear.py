"""`_linear`, the private helper that many programs' own cells import."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from stillflow.api.random.initializers import Constant
from stillflow.api.rnn.base import join_columns
from stillflow.api.rnn.names import name_of
from stillflow.api.variables.open_scopes import VariableScope
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.graph import nest
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.ops import Tensor, raw


def affine(args: list[Any], kernel: Any, bias: Any) -> Tensor:
    product = raw.MatMul(join_columns(args), kernel)
    return product if bias is None else raw.BiasAdd(product, bias)


def _matrices(args: Any) -> list[Tensor]:
    if args is None or (nest.is_sequence(args) and not args):
        raise ValueError("`args` must be specified")
    return [convert_to_tensor(each) for each in (args if nest.is_sequence(args) else [args])]


class Linear:
    """Gets a kernel and a bias in the open scope, and applies them to matrices set side by side."""

    def __init__(
        self,
        args: Any,
        output_size: Any,
        build_bias: bool,
        bias_initializer: Any = None,
        kernel_initializer: Any = None,
    ) -> None:
        matrices = _matrices(args)
        shapes = [matrix.static_shape for matrix in matrices]
        if any(shape.rank != 2 for shape in shapes):
            raise ValueError(f"linear is expecting 2D arguments: {shapes}")
        if any(shape[1] is None for shape in shapes):
            raise ValueError(f"linear expects shape[1] to be provided, but saw {shapes}")
        depth, dtype = sum(shape[1] or 0 for shape in shapes), matrices[0].dtype.base_dtype
        self._weights = get_variable(name_of("kernel"), [depth, output_size], dtype, kernel_initializer)
        self._biases = None
        if build_bias:
            initializer = Constant(0.0) if bias_initializer is None else bias_initializer
            self._biases = get_variable(name_of("bias"), [output_size], dtype, initializer)

    def __call__(self, args: Any) -> Tensor:
        return affine(_matrices(args), self._weights, self._biases)


def linear(
    args: Any,
    output_size: Any,
    bias: bool,
    bias_initializer: Any = None,
    kernel_initializer: Any = None,
    *,
    bias_start: float | None = None,
    scope: Any = None,
) -> Tensor:
    """Before 1.2, `bias_start` and `scope` had the places of the two initialisers."""
    if isinstance(bias_initializer, int | float):
        bias_start = bias_initializer
    if isinstance(kernel_initializer, str | VariableScope):
        scope, kernel_initializer = kernel_initializer, None
    if bias_start is not None:
        bias_initializer = Constant(bias_start)
    if not Change.LOWER_CASE_RNN_NAMES:
        scope = scope or name_of("linear").rstrip("/")
    elif not Change.KERNEL_AND_BIAS_NAMES:
        scope = None  # 1.0 takes a scope, and never opens it.
    with variable_scope(scope) if scope else nullcontext():
        return Linear(args, output_size, bias, bias_initializer, kernel_initializer)(args)
