"""`Distribution`. A subclass defines `_log_prob`, `_sample_n` and the like, and the public methods derive the rest."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

from stillflow.api.array.shapes import constant_value_as_shape, reshape
from stillflow.api.distributions.divergences import kl_divergence
from stillflow.api.distributions.utilities import int_vector, length_of
from stillflow.api.math.functions import exp, log, log1p, sqrt, square
from stillflow.api.math.logic import equal
from stillflow.api.math.reductions import reduce_prod
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor, is_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor
from stillflow.ops.gradient_helpers import shape_of


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class ReparameterizationType:
    rep_type: str

    def __repr__(self) -> str:
        return f"<Reparameteriation Type: {self.rep_type}>"


FULLY_REPARAMETERIZED = ReparameterizationType("FULLY_REPARAMETERIZED")
NOT_REPARAMETERIZED = ReparameterizationType("NOT_REPARAMETERIZED")


def _of_value(method: str, other: str = "", derive: Any = None) -> Callable[..., Tensor]:
    """A public method such as `prob`. If the subclass lacks `_prob`, that is derived from the `other` method."""

    def public(self: Distribution, value: Any, name: str = method, **conditions: Any) -> Tensor:
        with self._name_scope(name, [value]):
            value = convert_to_tensor(value, name="value", preferred_dtype=self.dtype)
            return _own_or_derived(self, method, other, derive, value, **conditions)

    public.__name__ = method
    return public


def _statistic(method: str, other: str = "", derive: Any = None) -> Callable[..., Tensor]:
    def public(self: Distribution, name: str = method) -> Tensor:
        with self._name_scope(name):
            return _own_or_derived(self, method, other, derive)

    public.__name__ = method
    return public


def _own_or_derived(distribution: Any, method: str, other: str, derive: Any, *args: Any, **kwargs: Any) -> Tensor:
    try:
        return getattr(distribution, f"_{method}")(*args, **kwargs)
    except NotImplementedError:
        if other:
            with contextlib.suppress(NotImplementedError):
                return derive(getattr(distribution, other)(*args, **kwargs))
        raise


def _missing(method: str) -> Callable[..., Any]:
    def lacking(self: Distribution, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{method} is not implemented: {type(self).__name__}")

    return lacking


class Distribution:
    _new_names: ClassVar[dict[str, str]] = {}
    _arguments: tuple[Any, dict[str, Any]]

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        self = super().__new__(cls)
        self._arguments = args, kwargs
        return self

    def __init__(
        self,
        dtype: Any,
        reparameterization_type: Any,
        validate_args: bool,
        allow_nan_stats: bool,
        parameters: Any = None,
        graph_parents: Any = None,
        name: str | None = None,
    ) -> None:
        self._graph_parents = list(graph_parents or ())
        for index, parent in enumerate(self._graph_parents):
            if not is_tensor(parent):
                raise ValueError(f"Graph parent item {index} is not a Tensor; {parent}.")
        if not name or not name.endswith("/"):
            with name_scope(name or type(self).__name__) as name:
                pass
        self._dtype, self._reparameterization_type, self._name = dtype, reparameterization_type, name
        self._validate_args, self._allow_nan_stats, self._parameters = validate_args, allow_nan_stats, parameters

    name = property(lambda self: self._name)
    dtype = property(lambda self: self._dtype)
    reparameterization_type = property(lambda self: self._reparameterization_type)
    is_reparameterized = property(lambda self: self.reparameterization_type is FULLY_REPARAMETERIZED)
    validate_args = property(lambda self: self._validate_args)
    allow_nan_stats = property(lambda self: self._allow_nan_stats)

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that made it."""
        given = self._parameters
        if given is None:
            args, kwargs = self._arguments
            bound = inspect.signature(type(self).__init__).bind(self, *args, **self._renamed(kwargs))
            bound.apply_defaults()
            given = bound.arguments
        return {key: value for key, value in given.items() if key != "self" and not key.startswith("__")}

    def _renamed(self, arguments: dict[str, Any]) -> dict[str, Any]:
        own = inspect.signature(type(self).__init__).parameters
        return {key if key in own else self._new_names.get(key, key): value for key, value in arguments.items()}

    def copy(self, **override_parameters_kwargs: Any) -> Self:
        return type(self)(**self.parameters | self._renamed(override_parameters_kwargs))

    @classmethod
    def _param_shapes(cls, sample_shape: Any) -> dict[str, Tensor]:
        raise NotImplementedError("_param_shapes not implemented")

    @classmethod
    def param_shapes(cls, sample_shape: Any, name: str = "DistributionParamShapes") -> dict[str, Tensor]:
        with name_scope(name, values=[sample_shape]):
            return cls._param_shapes(sample_shape)

    @classmethod
    def param_static_shapes(cls, sample_shape: Any) -> dict[str, TensorShape]:
        if isinstance(sample_shape, TensorShape) and not sample_shape.is_fully_defined():
            raise ValueError("TensorShape sample_shape must be fully defined")
        shapes = {name: constant_value_as_shape(shape) for name, shape in cls.param_shapes(sample_shape).items()}
        if not all(shape.is_fully_defined() for shape in shapes.values()):
            raise ValueError("sample_shape must be a fully-defined TensorShape or list/tuple")
        return shapes

    @contextmanager
    def _name_scope(self, name: str | None = None, values: Any = None) -> Iterator[str]:
        values = [*(values or ()), *self._graph_parents]
        with name_scope(self.name, values=values), name_scope(name) as scope:
            yield scope

    def _batch_shape(self) -> TensorShape:
        return TensorShape(None)

    def _event_shape(self) -> TensorShape:
        return TensorShape(None)

    def get_batch_shape(self) -> TensorShape:
        return TensorShape(self._batch_shape())

    def get_event_shape(self) -> TensorShape:
        return TensorShape(self._event_shape())

    @property
    def batch_shape(self) -> Any:
        return self.get_batch_shape() if Change.STATIC_DISTRIBUTION_SHAPES else self.batch_shape_tensor

    @property
    def event_shape(self) -> Any:
        return self.get_event_shape() if Change.STATIC_DISTRIBUTION_SHAPES else self.event_shape_tensor

    def _shape_tensor(self, name: str, static: TensorShape, dynamic: Callable[[], Any]) -> Tensor:
        with self._name_scope(name):
            shape = convert_to_tensor(static.as_list() if static.is_fully_defined() else dynamic(), dtypes.int32)
            shape.set_shape([static.ndims])
            return shape

    def batch_shape_tensor(self, name: str = "batch_shape_tensor") -> Tensor:
        return self._shape_tensor(name, self.get_batch_shape(), self._batch_shape_tensor)

    def event_shape_tensor(self, name: str = "event_shape_tensor") -> Tensor:
        return self._shape_tensor(name, self.get_event_shape(), self._event_shape_tensor)

    def is_scalar_event(self, name: str = "is_scalar_event") -> Tensor:
        return convert_to_tensor(_is_empty(self.event_shape_tensor()), name=name)

    def is_scalar_batch(self, name: str = "is_scalar_batch") -> Tensor:
        return convert_to_tensor(_is_empty(self.batch_shape_tensor()), name=name)

    def sample(
        self, sample_shape: Any = (), seed: int | None = None, name: str = "sample", **conditions: Any
    ) -> Tensor:
        with self._name_scope(name, [sample_shape]):
            sample_shape = int_vector(sample_shape)
            known = constant_value_as_shape(sample_shape)
            count = constant(known.num_elements()) if known.is_fully_defined() else reduce_prod(sample_shape)
            drawn = self._sample_n(count, seed, **conditions)
            samples = reshape(drawn, int_vector(sample_shape, shape_of(drawn)[1:]))
            samples.set_shape(known.concatenate(self.get_batch_shape()).concatenate(self.get_event_shape()))
            return samples

    def sample_n(self, n: Any, seed: int | None = None, name: str = "sample_n") -> Tensor:
        return self.sample([n], seed, name)

    log_prob = _of_value("log_prob", "_prob", log)
    prob = _of_value("prob", "_log_prob", exp)
    log_cdf = _of_value("log_cdf", "_cdf", log)
    cdf = _of_value("cdf", "_log_cdf", exp)
    log_survival_function = _of_value("log_survival_function", "cdf", lambda cdf: log1p(-cdf))
    survival_function = _of_value("survival_function", "cdf", lambda cdf: 1 - cdf)
    quantile = _of_value("quantile")
    entropy = _statistic("entropy")
    mean = _statistic("mean")
    mode = _statistic("mode")
    covariance = _statistic("covariance")
    stddev = _statistic("stddev", "_variance", sqrt)
    pdf = pmf = prob
    log_pdf = log_pmf = log_prob
    std = stddev

    def variance(self, name: str = "variance") -> Tensor:
        with self._name_scope(name):
            if self.get_event_shape().ndims == 1 and not Change.STATIC_DISTRIBUTION_SHAPES:
                return self._covariance()
            return _own_or_derived(self, "variance", "_stddev", square)

    def kl_divergence(self, other: Distribution, name: str = "kl_divergence") -> Tensor:
        with self._name_scope(name):
            return kl_divergence(self, other, self.allow_nan_stats)

    def cross_entropy(self, other: Distribution, name: str = "cross_entropy") -> Tensor:
        with self._name_scope(name):
            return self.entropy() + self.kl_divergence(other)

    def __str__(self) -> str:
        shapes = {"batch_shape": self.get_batch_shape(), "event_shape": self.get_event_shape()}
        known = "".join(f", {key}={shape}" for key, shape in shapes.items() if shape.ndims is not None)
        return f'tfp.distributions.{type(self).__name__}("{self.name}"{known}, dtype={self.dtype.name})'

    def __repr__(self) -> str:
        shapes = f"batch_shape={self.get_batch_shape()} event_shape={self.get_event_shape()}"
        return f"<tfp.distributions.{type(self).__name__} '{self.name}' {shapes} dtype={self.dtype.name}>"

    _batch_shape_tensor = _missing("batch_shape_tensor")
    _event_shape_tensor = _missing("event_shape_tensor")
    _sample_n = _missing("sample_n")
    _log_prob = _missing("log_prob")
    _prob = _missing("prob")
    _log_cdf = _missing("log_cdf")
    _cdf = _missing("cdf")
    _log_survival_function = _missing("log_survival_function")
    _survival_function = _missing("survival_function")
    _quantile = _missing("quantile")
    _entropy = _missing("entropy")
    _mean = _missing("mean")
    _mode = _missing("mode")
    _variance = _missing("variance")
    _stddev = _missing("stddev")
    _covariance = _missing("covariance")


def _is_empty(shape: Tensor) -> Any:
    length = length_of(shape)
    return equal(length, 0) if is_tensor(length) else length == 0
