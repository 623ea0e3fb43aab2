"""`Reshape`, and the checks of shapes that may be known now or only in a run."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import zeros
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import constant_value_as_shape, rank, reshape
from stillflow.api.assertions.values import Assert
from stillflow.api.bijectors.base import Bijector
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.utilities import int_vector, length_of
from stillflow.api.math.functions import maximum
from stillflow.api.math.logic import equal
from stillflow.api.math.reductions import reduce_all, reduce_prod, reduce_sum
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Operation, Spec, Tensor
from stillflow.ops.gradient_helpers import shape_of


def require(condition: Any, message: str, validate: bool, error: type[Exception] = ValueError) -> list[Operation]:
    """Raises if the condition is known to fail. If it is not known, gives the assertions that `validate` asks for."""
    condition = reduce_all(condition)
    known = Spec(condition).value
    if known is not None and not known:
        raise error(message)
    return [Assert(condition, [message])] if validate and known is None else []


def checked_shape(shape: Any, name: str, validate: bool) -> Tensor:
    shape = convert_to_tensor(shape, name=name, preferred_dtype=dtypes.int32)
    if not shape.dtype.is_integer:
        raise TypeError(f"{name} dtype ({shape.dtype.name}) should be `int`-like.")
    checks = require(rank(shape) <= 1, f"`{name}` must be a vector: its rank should be <= 1.", validate)
    if validate:  # As in TensorFlow, these wait for the run even when the shape is known.
        unknown = reduce_sum(cast(equal(shape, -1), dtypes.int32))
        checks += [
            Assert(reduce_all(shape >= -1), [f"`{name}` elements must be either positive integers or `-1`."]),
            Assert(unknown <= 1, [f"`{name}` elements must have at most one `-1`."]),
        ]
    return int_vector(with_dependencies(checks, shape) if checks else shape)


def completed(shape: Tensor, size: Any) -> Tensor:
    """Puts in place of a -1 whatever makes up the size."""
    return where_v2(equal(shape, -1), size // maximum(1, -reduce_prod(shape)), shape)


class Reshape(Bijector):
    def __init__(
        self, event_shape_out: Any, event_shape_in: Any = (-1,), validate_args: bool = False, name: str | None = None
    ) -> None:
        self._event_shape_out = checked_shape(event_shape_out, "event_shape_out", validate_args)
        self._event_shape_in = checked_shape(event_shape_in, "event_shape_in", validate_args)
        ranks = self._event_shape_in.static_shape[0], self._event_shape_out.static_shape[0]
        # With an unknown rank, a log-determinant of zero is right over any axes.
        super().__init__(None, True, validate_args, None, *(ranks if None not in ranks else (0, 0)), name or "reshape")

    def _replaced(self, shape: Tensor, old: Tensor, new: Tensor) -> Tensor:
        start = length_of(shape) - length_of(old)
        matches = equal(shape[start:], old) | equal(old, -1)
        checks = require(matches, "Input `event_shape` does not match `event_shape_in`.", self.validate_args)
        replaced = int_vector(shape[:start], completed(new, reduce_prod(shape[start:])))
        return with_dependencies(checks, replaced) if checks else replaced

    def _replaced_static(self, shape: TensorShape, old: Tensor, new: Tensor) -> TensorShape:
        count = old.static_shape[0]
        if shape.ndims is None or count is None:
            return TensorShape(None)
        if shape.ndims < count:
            raise ValueError(f"Input `event_shape` does not match `event_shape_in`: {shape} has too few axes.")
        kept, size = shape[: shape.ndims - count], shape[shape.ndims - count :].num_elements()
        return kept.concatenate(constant_value_as_shape(new if size is None else completed(new, size)))

    def _reshaped(self, x: Tensor, old: Tensor, new: Tensor) -> Tensor:
        known = self._replaced_static(x.shape, old, new)
        y = reshape(x, self._replaced(shape_of(x), old, new))
        y.set_shape(known)
        return y

    def _forward(self, x: Tensor) -> Tensor:
        return self._reshaped(x, self._event_shape_in, self._event_shape_out)

    def _inverse(self, y: Tensor) -> Tensor:
        return self._reshaped(y, self._event_shape_out, self._event_shape_in)

    def _forward_log_det_jacobian(self, x: Tensor) -> Tensor:
        return zeros([], x.dtype)

    _inverse_log_det_jacobian = _forward_log_det_jacobian

    def _forward_event_shape(self, shape: TensorShape) -> TensorShape:
        return self._replaced_static(shape, self._event_shape_in, self._event_shape_out)

    def _inverse_event_shape(self, shape: TensorShape) -> TensorShape:
        return self._replaced_static(shape, self._event_shape_out, self._event_shape_in)

    def _forward_event_shape_tensor(self, shape: Tensor) -> Tensor:
        return self._replaced(shape, self._event_shape_in, self._event_shape_out)

    def _inverse_event_shape_tensor(self, shape: Tensor) -> Tensor:
        return self._replaced(shape, self._event_shape_out, self._event_shape_in)
