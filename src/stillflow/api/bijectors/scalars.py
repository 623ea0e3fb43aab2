"""Bijectors that map each element by itself."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.array.shapes import identity
from stillflow.api.assertions.values import assert_less, assert_less_equal, assert_none_equal, assert_positive
from stillflow.api.bijectors.base import Bijector, takes_event_ndims
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.utilities import as_floats, checked_positive, softplus_inverse
from stillflow.api.math.functions import asinh, cosh, exp, expm1, log, log1p, sigmoid, sinh, sqrt, square
from stillflow.api.nn.activations import softplus
from stillflow.graph.conversion import constant, constant_value, convert_to_tensor
from stillflow.ops import Tensor


class _Elementwise(Bijector):
    def __init__(self, validate_args: bool, name: str, is_constant_jacobian: bool = False) -> None:
        super().__init__(None, is_constant_jacobian, validate_args, None, 0, 0, name)

    def _within(self, x: Tensor, low: float | None, high: float | None, message: str, closed: bool = False) -> Tensor:
        if not self.validate_args:
            return x
        check = assert_less_equal if closed else assert_less
        checks = [] if low is None else [check(constant(low, x.dtype), x, message=message)]
        checks += [] if high is None else [check(x, constant(high, x.dtype), message=message)]
        return with_dependencies(checks, x)


@takes_event_ndims
class Identity(_Elementwise):
    def __init__(self, validate_args: bool = False, name: str = "identity") -> None:
        super().__init__(validate_args, name, is_constant_jacobian=True)

    def _forward(self, x: Tensor) -> Tensor:
        return x

    _inverse = _forward

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return zeros([], x.dtype)


@takes_event_ndims
class PowerTransform(_Elementwise):
    """`(1 + x * power) ** (1 / power)`, which is `exp(x)` for a power of zero."""

    def __init__(self, power: Any = 0.0, validate_args: bool = False, name: str = "power_transform") -> None:
        self.power = constant_value(power)
        if self.power is None or self.power < 0:
            raise ValueError("`power` must be a non-negative TF constant.")
        super().__init__(validate_args, name)

    def _log_image(self, x: Tensor) -> Tensor:
        if not self.power:
            return x
        return (
            log1p(
                self._within(
                    x, -1 / self.power, None, "Forward transformation input must be at least -1 / power.", True
                )
                * self.power
            )
            / self.power
        )

    def _forward(self, x: Tensor) -> Tensor:
        return exp(self._log_image(x))

    def _inverse(self, y: Tensor) -> Tensor:
        logarithm = log(self._within(y, 0, None, "Inverse transformation input must be greater than 0."))
        return expm1(logarithm * self.power) / self.power if self.power else logarithm

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return (1 - self.power) * self._log_image(x)


@takes_event_ndims
class Exp(PowerTransform):
    def __init__(self, validate_args: bool = False, name: str = "exp") -> None:
        super().__init__(0.0, validate_args, name)


class Sigmoid(_Elementwise):
    def __init__(self, validate_args: bool = False, name: str = "sigmoid") -> None:
        super().__init__(validate_args, name)

    def _forward(self, x: Tensor) -> Tensor:
        return sigmoid(x)

    def _inverse(self, y: Tensor) -> Tensor:
        return log(y) - log1p(-y)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return -softplus(-x) - softplus(x)


@takes_event_ndims
class Softplus(_Elementwise):
    def __init__(self, hinge_softness: Any = None, validate_args: bool = False, name: str = "softplus") -> None:
        self.hinge_softness = None if hinge_softness is None else convert_to_tensor(hinge_softness)
        if validate_args and self.hinge_softness is not None:
            check = assert_positive(abs(self.hinge_softness), message="hinge_softness must be non-zero")
            self.hinge_softness = with_dependencies([check], self.hinge_softness)
        super().__init__(validate_args, name)

    def _softness(self, x: Tensor) -> Tensor:
        return cast(1.0 if self.hinge_softness is None else self.hinge_softness, x.dtype)

    def _forward(self, x: Tensor) -> Tensor:
        return self._softness(x) * softplus(x / self._softness(x))

    def _inverse(self, y: Tensor) -> Tensor:
        return self._softness(y) * softplus_inverse(y / self._softness(y))

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return -softplus(-x / self._softness(x))


class Softsign(_Elementwise):
    def __init__(self, validate_args: bool = False, name: str = "softsign") -> None:
        super().__init__(validate_args, name)

    def _forward(self, x: Tensor) -> Tensor:
        return x / (1 + abs(x))

    def _inverse(self, y: Tensor) -> Tensor:
        return y / (
            1 - abs(self._within(y, -1, 1, "Inverse transformation input must be greater than -1 and less than 1."))
        )

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return -2 * log1p(abs(x))


class Square(_Elementwise):
    def __init__(self, validate_args: bool = False, name: str = "square") -> None:
        super().__init__(validate_args, name)

    def _forward(self, x: Tensor) -> Tensor:
        return square(self._within(x, 0, None, "All elements must be non-negative.", True))

    def _inverse(self, y: Tensor) -> Tensor:
        return sqrt(self._within(y, 0, None, "All elements must be non-negative.", True))

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return log(2 * x)


@takes_event_ndims
class AbsoluteValue(_Elementwise):
    _is_injective = False

    def __init__(self, validate_args: bool = False, name: str = "absolute_value") -> None:
        super().__init__(validate_args, name, is_constant_jacobian=True)

    def _forward(self, x: Tensor) -> Tensor:
        return abs(x)

    def _inverse(self, y: Tensor) -> tuple[Tensor, Tensor]:
        y = self._within(y, 0, None, "Argument y was negative", True)
        return -y, y

    def _inverse_log_det_jacobian(self, y: Tensor) -> tuple[Tensor, Tensor]:
        zero = with_dependencies(self._inverse(y), zeros([], y.dtype))
        return zero, zero


class AffineScalar(_Elementwise):
    def __init__(
        self, shift: Any = None, scale: Any = None, validate_args: bool = False, name: str = "affine_scalar"
    ) -> None:
        self.shift, self.scale = as_floats(shift=shift, scale=scale)
        if validate_args and self.scale is not None:
            self.scale = with_dependencies([assert_none_equal(self.scale, zeros([], self.scale.dtype))], self.scale)
        super().__init__(validate_args, name, is_constant_jacobian=True)

    def _forward(self, x: Tensor) -> Tensor:
        y = identity(x) if self.scale is None else x * self.scale
        return y if self.shift is None else y + self.shift

    def _inverse(self, y: Tensor) -> Tensor:
        x = identity(y) if self.shift is None else y - self.shift
        return x if self.scale is None else x / self.scale

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return zeros([], x.dtype) if self.scale is None else log(abs(self.scale))


@takes_event_ndims
class Gumbel(_Elementwise):
    """The Gumbel distribution's cumulative function."""

    def __init__(self, loc: Any = 0.0, scale: Any = 1.0, validate_args: bool = False, name: str = "gumbel") -> None:
        self.loc, scale = as_floats(loc=loc, scale=scale)
        self.scale = checked_positive(scale, validate_args, "Argument scale was not positive")
        super().__init__(validate_args, name)

    def _forward(self, x: Tensor) -> Tensor:
        return exp(-exp((self.loc - x) / self.scale))

    def _inverse(self, y: Tensor) -> Tensor:
        return self.loc - self.scale * log(
            -log(self._within(y, 0, 1, "Inverse transformation input must be in [0, 1].", True))
        )

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        z = (x - self.loc) / self.scale
        return -z - exp(-z) - log(self.scale)


class Kumaraswamy(_Elementwise):
    """The Kumaraswamy distribution's quantile function."""

    def __init__(
        self,
        concentration1: Any = None,
        concentration0: Any = None,
        validate_args: bool = False,
        name: str = "kumaraswamy",
    ) -> None:
        given = as_floats(concentration1=concentration1, concentration0=concentration0)
        self.concentration1, self.concentration0 = (
            checked_positive(each, validate_args, "Concentration parameter must be positive.") for each in given
        )
        super().__init__(validate_args, name)

    def _valid(self, x: Tensor) -> Tensor:
        return self._within(x, 0, 1, "sample must be non-negative and no larger than `1`.", True)

    def _forward(self, x: Tensor) -> Tensor:
        return exp(log(-expm1(log1p(-self._valid(x)) / self.concentration0)) / self.concentration1)

    def _inverse(self, y: Tensor) -> Tensor:
        return -expm1(self.concentration0 * log1p(-(self._valid(y) ** self.concentration1)))

    def _inverse_log_det_jacobian(self, y: Tensor) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return log(a) + log(b) + (a - 1) * log(self._valid(y)) + (b - 1) * log1p(-(y**a))


@takes_event_ndims
class SinhArcsinh(_Elementwise):
    def __init__(
        self, skewness: Any = None, tailweight: Any = None, validate_args: bool = False, name: str = "SinhArcsinh"
    ) -> None:
        self.skewness, tailweight = as_floats(
            skewness=0.0 if skewness is None else skewness, tailweight=1.0 if tailweight is None else tailweight
        )
        self.tailweight = checked_positive(tailweight, validate_args, "Argument tailweight was not positive")
        super().__init__(validate_args, name)

    def _forward(self, x: Tensor) -> Tensor:
        return sinh((asinh(x) + self.skewness) * self.tailweight)

    def _inverse(self, y: Tensor) -> Tensor:
        return sinh(asinh(y) / self.tailweight - self.skewness)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return log(cosh((asinh(x) + self.skewness) * self.tailweight) / cosh(asinh(x))) + log(self.tailweight)
