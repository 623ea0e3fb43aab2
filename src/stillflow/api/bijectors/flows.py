"""Normalising flows: a network gives the shift and the logarithm of the scale, which may be None."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.api.array.constants import zeros, zeros_like
from stillflow.api.array.joining import concat, unstack
from stillflow.api.array.shapes import reshape
from stillflow.api.bijectors.base import Bijector
from stillflow.api.control_flow.loops import while_loop
from stillflow.api.distributions.utilities import int_vector
from stillflow.api.layers import classes
from stillflow.api.linalg.axes import axis_size
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.functions import exp
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.activations import relu
from stillflow.api.random.initializers import GlorotNormal
from stillflow.api.variables.templates import make_template
from stillflow.graph.conversion import is_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


def _stretched(x: Tensor, shift: Any, log_scale: Any) -> Tensor:
    y = x if log_scale is None else x * exp(log_scale)
    return y if shift is None else y + shift


def _shrunk(y: Tensor, shift: Any, log_scale: Any) -> Tensor:
    x = y if shift is None else y - shift
    return x if log_scale is None else x * exp(-log_scale)


def _log_det(x: Tensor, log_scale: Any) -> Tensor:
    return zeros([], x.dtype) if log_scale is None else reduce_sum(log_scale, -1)


class MaskedAutoregressiveFlow(Bijector):
    def __init__(
        self,
        shift_and_log_scale_fn: Any,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        unroll_loop: bool = False,
        name: str | None = None,
    ) -> None:
        self._network, self._unroll_loop = shift_and_log_scale_fn, unroll_loop
        super().__init__(None, is_constant_jacobian, validate_args, None, 1, 1, name or "masked_autoregressive_flow")

    def _forward(self, x: Tensor) -> Tensor:
        """Each pass settles one more element."""
        size, y = axis_size(x, -1), zeros_like(x)
        if not self._unroll_loop:
            return while_loop(
                lambda done, y: done < size, lambda done, y: (done + 1, _stretched(x, *self._network(y))), (0, y)
            )[1]
        if is_tensor(size):
            raise ValueError(
                "The final dimension of `x` must be known at graph construction time if `unroll_loop=True`."
            )
        for _ in range(size):
            y = _stretched(x, *self._network(y))
        return y

    def _inverse(self, y: Tensor) -> Tensor:
        return _shrunk(y, *self._network(y))

    def _inverse_log_det_jacobian(self, y: Tensor) -> Tensor:
        return -_log_det(y, self._network(y)[1])


class RealNVP(Bijector):
    """The first `num_masked` elements stay, and set the map of the others."""

    def __init__(
        self,
        num_masked: int,
        shift_and_log_scale_fn: Any,
        is_constant_jacobian: bool = False,
        validate_args: bool = False,
        name: str | None = None,
    ) -> None:
        if num_masked <= 0:
            raise ValueError("num_masked must be a positive integer.")
        self._num_masked, self._network = num_masked, shift_and_log_scale_fn
        super().__init__(None, is_constant_jacobian, validate_args, None, 1, 1, name or "real_nvp")

    def _parts(self, x: Tensor) -> tuple[Any, ...]:
        size = x.static_shape[-1]
        if size is None:
            raise NotImplementedError("Rightmost dimension must be known prior to graph execution.")
        if self._num_masked >= size:
            raise ValueError("Number of masked units must be smaller than the event size.")
        kept = x[..., : self._num_masked]
        return kept, x[..., self._num_masked :], *self._network(kept, size - self._num_masked)

    def _forward(self, x: Tensor) -> Tensor:
        kept, *rest = self._parts(x)
        return concat([kept, _stretched(*rest)], -1)

    def _inverse(self, y: Tensor) -> Tensor:
        kept, *rest = self._parts(y)
        return concat([kept, _shrunk(*rest)], -1)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return _log_det(x, self._parts(x)[-1])


def real_nvp_default_template(
    hidden_layers: Sequence[int],
    shift_only: bool = False,
    activation: Any = relu,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    def network(x: Tensor, output_units: int) -> tuple[Tensor, Tensor | None]:
        for units in hidden_layers:
            x = classes.Dense(units, activation, *args, **kwargs)(x)
        x = classes.Dense((1 if shift_only else 2) * output_units, None, *args, **kwargs)(x)
        return (x, None) if shift_only else (x[..., :output_units], x[..., output_units:])

    with name_scope(name, "real_nvp_default_template"):
        return make_template("real_nvp_default_template", network)


def _block_mask(blocks: int, inputs: int, outputs: int, exclusive: bool) -> np.ndarray:
    """Lets each block of outputs see the blocks of inputs before it and, unless `exclusive`, its own."""
    input_block = np.arange(inputs)[:, None] // (inputs // blocks) if inputs >= blocks else np.full((inputs, 1), blocks)
    first_output = (input_block + exclusive) * (outputs // blocks)
    return (input_block < blocks) & (np.arange(outputs) >= first_output)


def masked_dense(
    inputs: Tensor,
    units: int,
    num_blocks: Any = None,
    exclusive: bool = False,
    kernel_initializer: Any = None,
    reuse: Any = None,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Tensor:
    depth = inputs.static_shape[-1]
    if depth is None:
        raise NotImplementedError("Rightmost dimension must be known prior to graph execution.")
    mask = _block_mask(num_blocks, depth, units, exclusive).astype(inputs.dtype.numpy)
    initializer = kernel_initializer or GlorotNormal()

    def masked_initializer(shape: Any, dtype: Any = None, partition_info: Any = None) -> Tensor:
        return initializer(shape, dtype, partition_info) * mask

    with name_scope(name, "masked_dense", [inputs]):
        options = {"kernel_initializer": masked_initializer, "kernel_constraint": lambda kernel: kernel * mask}
        layer = classes.Dense(
            units, *args, name=name, dtype=inputs.dtype.base_dtype, _scope=name, _reuse=reuse, **options, **kwargs
        )
        return layer(inputs)


def masked_autoregressive_default_template(
    hidden_layers: Sequence[int],
    shift_only: bool = False,
    activation: Any = relu,
    log_scale_min_clip: float = -5.0,
    log_scale_max_clip: float = 3.0,
    log_scale_clip_gradient: bool = False,
    name: str | None = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    def network(x: Tensor) -> tuple[Tensor, Tensor | None]:
        depth, shape = x.static_shape[-1], shape_of(x)
        if depth is None:
            raise NotImplementedError("Rightmost dimension must be known prior to graph execution.")
        x = x[None] if x.static_shape.rank == 1 else x
        for index, units in enumerate(hidden_layers):
            x = masked_dense(x, units, depth, index == 0, *args, activation=activation, **kwargs)
        x = masked_dense(x, (1 if shift_only else 2) * depth, depth, False, *args, activation=None, **kwargs)
        if shift_only:
            return reshape(x, shape), None
        shift, log_scale = unstack(reshape(x, int_vector(shape, 2)), 2, -1)
        clipped = clip_by_value(log_scale, log_scale_min_clip, log_scale_max_clip)
        return shift, clipped if log_scale_clip_gradient else log_scale + raw.StopGradient(clipped - log_scale)

    return make_template(name or "masked_autoregressive_default_template", network)
