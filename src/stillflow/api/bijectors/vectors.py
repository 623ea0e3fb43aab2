"""Bijectors that mix the elements of a vector."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.array.joining import concat
from stillflow.api.array.shapes import identity, invert_permutation, reshape, transpose
from stillflow.api.assertions.values import assert_equal
from stillflow.api.bijectors.base import Bijector
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.matrices import scale_operator
from stillflow.api.distributions.utilities import as_floats, checked_positive, int_vector
from stillflow.api.gather.gathers import gather
from stillflow.api.gather.sorting import sort
from stillflow.api.linalg.axes import axis_size
from stillflow.api.linear_operators.base import LinearOperator
from stillflow.api.linear_operators.matrices import Diagonal
from stillflow.api.math.cumulative import cumsum
from stillflow.api.math.functions import exp, log
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn.activations import log_softmax, softmax
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant_value, convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import control_dependencies
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class AffineLinearOperator(Bijector):
    def __init__(
        self, shift: Any = None, scale: Any = None, validate_args: bool = False, name: str = "affine_linear_operator"
    ) -> None:
        if scale is not None and not isinstance(scale, LinearOperator):
            raise TypeError("scale is not an instance of tf.LinearOperator")
        if validate_args and scale is not None and not scale.is_non_singular:
            raise ValueError("Scale matrix must be non-singular.")
        self.shift = None if shift is None else convert_to_tensor(shift, scale and scale.dtype, "shift")
        self.scale = scale
        known = [each.dtype.base_dtype for each in (self.shift, scale) if each is not None]
        parents = [*([] if shift is None else [self.shift]), *([] if scale is None else scale.graph_parents)]
        super().__init__(parents, True, validate_args, next(iter(known), None), 1, 1, name)

    def _operator(self, x: Tensor) -> Any:
        return self.scale

    def _scaled(self, method: str, x: Tensor) -> Tensor:
        scale = self._operator(x)
        if scale is None:
            return identity(x)
        with control_dependencies([scale.assert_non_singular()] if self.validate_args else []):
            if scale.tensor_rank != 2 or isinstance(scale, Diagonal):
                return getattr(scale, method)(x[..., None])[..., 0]
            # One matrix takes all the vectors as its columns, and is not copied for each.
            columns = getattr(scale, method)(reshape(x, [-1, axis_size(x, -1)]), adjoint_arg=True)
            return reshape(transpose(columns), shape_of(x))

    def _forward(self, x: Tensor) -> Tensor:
        y = self._scaled("matmul", x)
        return y if self.shift is None else y + self.shift

    def _inverse(self, y: Tensor) -> Tensor:
        return self._scaled("solve", y if self.shift is None else y - self.shift)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        scale = self._operator(x)
        return zeros([], x.dtype) if scale is None else scale.log_abs_determinant()


class Affine(AffineLinearOperator):
    def __init__(
        self,
        shift: Any = None,
        scale_identity_multiplier: Any = None,
        scale_diag: Any = None,
        scale_tril: Any = None,
        scale_perturb_factor: Any = None,
        scale_perturb_diag: Any = None,
        validate_args: bool = False,
        name: str = "affine",
        *,
        event_ndims: int = 1,
    ) -> None:
        if scale_perturb_diag is not None and scale_perturb_factor is None:
            raise ValueError("When scale_perturb_diag is specified, scale_perturb_factor must be specified.")
        shift, *parts = as_floats(
            shift=shift,
            multiplier=scale_identity_multiplier,
            diag=scale_diag,
            tril=scale_tril,
            factor=scale_perturb_factor,
            factor_diag=scale_perturb_diag,
        )
        if event_ndims != 1:
            raise NotInStillflowError("Affine with event_ndims other than 1 (AffineScalar does that job)")
        sized = [part for part in parts[1:4] if part is not None]
        size = None if parts[3] is None else axis_size(parts[3], -2)
        super().__init__(shift, scale_operator(size, sized[0].dtype, *parts) if sized else None, validate_args, name)
        self._multiplier = None if sized else parts[0]
        if self._multiplier is not None:
            self.scale = self._multiplier

    def _operator(self, x: Tensor) -> Any:
        """A lone multiplier fits vectors of any length."""
        return self.scale if self._multiplier is None else scale_operator(axis_size(x, -1), x.dtype, self._multiplier)


class Permute(Bijector):
    def __init__(self, permutation: Any, validate_args: bool = False, name: str | None = None) -> None:
        self.permutation = convert_to_tensor(permutation, name="permutation")
        if not self.permutation.dtype.is_integer:
            raise TypeError(f"permutation.dtype ({self.permutation.dtype.name}) should be `int`-like.")
        message = "Permutation over `d` must contain exactly one of each of `{0, 1, ..., d}`."
        if (known := constant_value(self.permutation)) is not None:
            if sorted(known) != list(range(len(known))):
                raise ValueError(message)
        elif validate_args:
            check = assert_equal(
                cast(sort(self.permutation), dtypes.int32), raw.Range(0, raw.Size(self.permutation), 1), message=message
            )
            self.permutation = with_dependencies([check], self.permutation)
        super().__init__(None, True, validate_args, None, 1, 1, name or "permute")

    def _forward(self, x: Tensor) -> Tensor:
        return gather(x, self.permutation, axis=-1)

    def _inverse(self, y: Tensor) -> Tensor:
        return gather(y, invert_permutation(self.permutation), axis=-1)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return zeros([], x.dtype)


class SoftmaxCentered(Bijector):
    """The softmax of a vector with a zero appended."""

    def __init__(self, validate_args: bool = False, name: str = "softmax_centered") -> None:
        super().__init__(None, False, validate_args, None, 1, 1, name)

    def _extended(self, x: Tensor) -> Tensor:
        return concat([x, zeros(int_vector(shape_of(x)[:-1], 1), x.dtype)], -1)

    def _forward(self, x: Tensor) -> Tensor:
        return softmax(self._extended(x))

    def _inverse(self, y: Tensor) -> Tensor:
        return log(y[..., :-1]) - log(y[..., -1:])

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return reduce_sum(log_softmax(self._extended(x)), -1)

    def _forward_event_shape(self, shape: TensorShape) -> TensorShape:
        return shape[:-1].concatenate([shape[-1] + 1])

    def _inverse_event_shape(self, shape: TensorShape) -> TensorShape:
        return shape[:-1].concatenate([shape[-1] - 1])

    def _forward_event_shape_tensor(self, shape: Tensor) -> Tensor:
        return int_vector(shape[:-1], shape[-1] + 1)

    def _inverse_event_shape_tensor(self, shape: Tensor) -> Tensor:
        return int_vector(shape[:-1], shape[-1] - 1)


class Ordered(Bijector):
    """From an increasing vector to its first element and the logarithms of its steps."""

    def __init__(self, validate_args: bool = False, name: str = "ordered") -> None:
        super().__init__(None, False, validate_args, None, 1, 1, name)

    def _forward(self, x: Tensor) -> Tensor:
        steps = checked_positive(
            x[..., 1:] - x[..., :-1], self.validate_args, "Forward transformation input must be strictly increasing."
        )
        return concat([x[..., :1], log(steps)], -1)

    def _inverse(self, y: Tensor) -> Tensor:
        return cumsum(concat([y[..., :1], exp(y[..., 1:])], -1), -1)

    def _inverse_log_det_jacobian(self, y: Tensor) -> Tensor:
        return reduce_sum(y[..., 1:], -1)
