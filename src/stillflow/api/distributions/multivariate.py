"""Multivariate normals, and the Wishart distribution of their covariances."""

import math
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones, zeros
from stillflow.api.array.diagonals import matrix_band_part, matrix_diag_part, matrix_set_diag
from stillflow.api.array.selection import where_v2
from stillflow.api.array.shapes import broadcast_dynamic_shape, broadcast_static_shape, matrix_transpose
from stillflow.api.assertions.values import assert_near, assert_positive
from stillflow.api.bijectors.reshape import require
from stillflow.api.bijectors.vectors import AffineLinearOperator
from stillflow.api.control_flow.ordering import with_dependencies
from stillflow.api.distributions.base import FULLY_REPARAMETERIZED, Distribution
from stillflow.api.distributions.divergences import divergence_within
from stillflow.api.distributions.location_scale import Normal
from stillflow.api.distributions.matrices import outer, scale_operator
from stillflow.api.distributions.parametric import with_softplus
from stillflow.api.distributions.transformed import TransformedDistribution
from stillflow.api.distributions.utilities import as_floats, formerly, gen_new_seed, int_vector
from stillflow.api.linalg.axes import axis_size
from stillflow.api.linalg.matrices import cholesky
from stillflow.api.linalg.products import matmul
from stillflow.api.linear_operators.base import LinearOperator
from stillflow.api.linear_operators.matrices import Diagonal, LinearOperatorLowerTriangular
from stillflow.api.math.functions import exp, log, sqrt, square
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.math.special import digamma, lgamma
from stillflow.api.random.sampling import random_gamma, random_normal
from stillflow.graph.conversion import constant
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of


class MultivariateNormalLinearOperator(TransformedDistribution):
    """`scale @ z + loc`, for standard normal `z`."""

    def __init__(
        self,
        loc: Any = None,
        scale: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalLinearOperator",
    ) -> None:
        if scale is None:
            raise ValueError("Missing required `scale` parameter.")
        if not scale.dtype.is_floating:
            raise TypeError("`scale` parameter must have floating-point dtype.")
        affine = AffineLinearOperator(loc, scale, validate_args)
        self.loc, self.scale = affine.shift, scale
        batch, self._known_batch = scale.batch_shape_tensor(), scale.batch_shape
        if self.loc is not None:
            if self.loc.static_shape.with_rank_at_least(1)[-1] != 1 and not scale.range_dimension.is_compatible_with(
                self.loc.shape[-1]
            ):
                raise ValueError(
                    f"Event size of 'scale' {scale.shape} could not be broadcast up to 'loc' {self.loc.shape}."
                )
            batch = broadcast_dynamic_shape(batch, shape_of(self.loc)[:-1])
            self._known_batch = broadcast_static_shape(self._known_batch, self.loc.shape[:-1])
        standard = Normal(zeros([], scale.dtype), ones([], scale.dtype), allow_nan_stats=allow_nan_stats)
        super().__init__(standard, affine, batch, [scale.range_dimension_tensor()], validate_args, name)

    def _batch_shape(self) -> TensorShape:
        return self._known_batch

    def _mean(self) -> Tensor:
        mean = zeros(int_vector(self.batch_shape_tensor(), self.event_shape_tensor()), self.dtype)
        mean.set_shape(self._known_batch.concatenate([self.scale.range_dimension]))
        return mean if self.loc is None else mean + self.loc

    _mode = _mean

    def _covariance(self) -> Tensor:
        """As in TensorFlow, this has the batch shape of the scale alone."""
        return self.scale.matmul(self.scale.to_dense(), adjoint_arg=True)

    def _variance(self) -> Tensor:
        if isinstance(self.scale, Diagonal):
            return square(self.scale.diag_part())
        return reduce_sum(square(self.scale.to_dense()), -1)

    sigma = property(_covariance)

    def log_sigma_det(self, name: str = "log_sigma_det") -> Tensor:
        return 2 * self.scale.log_abs_determinant(name)

    def sigma_det(self, name: str = "sigma_det") -> Tensor:
        return exp(self.log_sigma_det(name))


@divergence_within(MultivariateNormalLinearOperator)
def _between_normals(a: MultivariateNormalLinearOperator, b: MultivariateNormalLinearOperator) -> Tensor:
    if isinstance(a.scale, Diagonal) and isinstance(b.scale, Diagonal):
        spread = reduce_sum(square(a.scale.diag_part() / b.scale.diag_part()), -1)
    else:
        spread = reduce_sum(square(b.scale.solve(a.scale.to_dense())), [-2, -1])
    distance = reduce_sum(square(b.scale.solvevec(b.mean() - a.mean())), -1)
    log_ratio = b.scale.log_abs_determinant() - a.scale.log_abs_determinant()
    return log_ratio + 0.5 * (spread + distance - cast(a.scale.domain_dimension_tensor(), a.dtype))


def _location_and_scale(loc: Any, **given: Any) -> tuple[Any, LinearOperator]:
    loc, *values = as_floats(loc=loc, **given)
    parts = dict(zip(given, values))
    vectors = [each for each in (loc, parts.get("diag"), parts.get("tril")) if each is not None]
    if parts.get("factor") is not None:
        vectors.insert(0, matrix_transpose(parts["factor"]))
    if not vectors:
        raise ValueError("Cannot infer `event_shape`: give `loc` or a scale that has the event's size.")
    if any(each.static_shape.rank == 0 for each in vectors):
        raise ValueError("`loc` and the scale must have at least 1 dimension.")
    return loc, scale_operator(axis_size(vectors[0], -1), vectors[0].dtype.base_dtype, **parts)


@formerly(mu="loc", diag_stdev="scale_diag", diag_stddev="scale_diag")
class MultivariateNormalDiag(MultivariateNormalLinearOperator):
    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiag",
    ) -> None:
        loc, scale = _location_and_scale(loc, diag=scale_diag, multiplier=scale_identity_multiplier)
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)

    scale_diag = property(lambda self: self.scale.diag_part())


MultivariateNormalDiagWithSoftplusScale = with_softplus(
    MultivariateNormalDiag, "MultivariateNormalDiagWithSoftplusScale", "scale_diag"
)


class MultivariateNormalDiagPlusLowRank(MultivariateNormalLinearOperator):
    def __init__(
        self,
        loc: Any = None,
        scale_diag: Any = None,
        scale_identity_multiplier: Any = None,
        scale_perturb_factor: Any = None,
        scale_perturb_diag: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalDiagPlusLowRank",
    ) -> None:
        loc, scale = _location_and_scale(
            loc,
            diag=scale_diag,
            multiplier=scale_identity_multiplier,
            factor=scale_perturb_factor,
            factor_diag=scale_perturb_diag,
        )
        super().__init__(loc, scale, validate_args, allow_nan_stats, name)


@formerly(mu="loc", chol="scale_tril")
class MultivariateNormalTriL(MultivariateNormalLinearOperator):
    def __init__(
        self,
        loc: Any = None,
        scale_tril: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalTriL",
    ) -> None:
        super().__init__(*_location_and_scale(loc, tril=scale_tril), validate_args, allow_nan_stats, name)

    scale_tril = property(lambda self: self.scale.to_dense())


def _cholesky_factor(matrix: Tensor, validate: bool) -> Tensor:
    if validate:
        matrix = with_dependencies(
            [assert_near(matrix, matrix_transpose(matrix), message="Matrix was not symmetric")], matrix
        )
    return cholesky(matrix)


@formerly(mu="loc", sigma="covariance_matrix")
class MultivariateNormalFullCovariance(MultivariateNormalTriL):
    def __init__(
        self,
        loc: Any = None,
        covariance_matrix: Any = None,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "MultivariateNormalFullCovariance",
    ) -> None:
        loc, covariance = as_floats(loc=loc, covariance_matrix=covariance_matrix)
        super().__init__(
            loc,
            None if covariance is None else _cholesky_factor(covariance, validate_args),
            validate_args,
            allow_nan_stats,
            name,
        )

    covariance_matrix = property(lambda self: self.covariance())


class WishartCholesky(Distribution):
    def __init__(
        self,
        df: Any,
        scale: Any,
        cholesky_input_output_matrices: bool = False,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "WishartCholesky",
    ) -> None:
        scale, self.df = as_floats(scale=scale, df=df)
        self.scale_operator = LinearOperatorLowerTriangular(scale, is_non_singular=True)
        self.cholesky_input_output_matrices = cholesky_input_output_matrices
        self.dimension = cast(axis_size(scale, -1), scale.dtype)
        message = "Degrees of freedom cannot be less than dimension of scale matrix"
        checks = require(self.df >= self.dimension, message, validate_args)
        if validate_args:
            checks.append(assert_positive(matrix_diag_part(scale), message="scale must be positive definite"))
            self.df = with_dependencies(checks, self.df)
        super().__init__(
            scale.dtype.base_dtype, FULLY_REPARAMETERIZED, validate_args, allow_nan_stats, None, [self.df, scale], name
        )

    def _batch_shape(self) -> TensorShape:
        return broadcast_static_shape(self.df.shape, self.scale_operator.batch_shape)

    def _batch_shape_tensor(self) -> Tensor:
        return broadcast_dynamic_shape(shape_of(self.df), self.scale_operator.batch_shape_tensor())

    def _event_shape(self) -> TensorShape:
        return TensorShape([self.scale_operator.domain_dimension] * 2)

    def _event_shape_tensor(self) -> Tensor:
        return self.scale_operator.shape_tensor()[-2:]

    def _full_scale(self) -> Tensor:
        return self.scale_operator.matmul(self.scale_operator.to_dense(), adjoint_arg=True)

    def _output(self, matrix: Tensor) -> Tensor:
        return cholesky(matrix) if self.cholesky_input_output_matrices else matrix

    def scale(self) -> Tensor:
        return self._output(self._full_scale())

    def _halves(self) -> Tensor:
        """Half the degrees of freedom of each diagonal element in Bartlett's decomposition."""
        return 0.5 * (
            self.df[..., None] - cast(raw.Range(0, self.scale_operator.domain_dimension_tensor(), 1), self.dtype)
        )

    def _sample_n(self, n: Tensor, seed: int | None = None) -> Tensor:
        normal = random_normal(
            int_vector(n, self.batch_shape_tensor(), self.event_shape_tensor()), dtype=self.dtype, seed=seed
        )
        halves = self._halves() * ones(int_vector(self.batch_shape_tensor(), 1), self.dtype)
        diagonal = sqrt(random_gamma([n], halves, 0.5, self.dtype, gen_new_seed(seed, "wishart")))
        factor = self.scale_operator.matmul(matrix_set_diag(matrix_band_part(normal, -1, 0), diagonal))
        return factor if self.cholesky_input_output_matrices else matmul(factor, factor, adjoint_b=True)

    def log_normalization(self, name: str = "log_normalization") -> Tensor:
        with self._name_scope(name):
            size = self.dimension
            log_gamma = 0.25 * size * (size - 1) * math.log(math.pi) + reduce_sum(lgamma(self._halves()), -1)
            return self.df * (self.scale_operator.log_abs_determinant() + 0.5 * size * math.log(2)) + log_gamma

    def mean_log_det(self, name: str = "mean_log_det") -> Tensor:
        with self._name_scope(name):
            return reduce_sum(digamma(self._halves()) + math.log(2), -1) + 2 * self.scale_operator.log_abs_determinant()

    def _log_prob(self, x: Tensor) -> Tensor:
        factor = x if self.cholesky_input_output_matrices else cholesky(x)
        half_log_det = reduce_sum(log(matrix_diag_part(factor)), -1)
        trace = reduce_sum(square(self.scale_operator.solve(factor)), [-2, -1])
        return (self.df - self.dimension - 1) * half_log_det - 0.5 * trace - self.log_normalization()

    def _entropy(self) -> Tensor:
        return (
            self.log_normalization()
            - 0.5 * (self.df - self.dimension - 1) * self.mean_log_det()
            + 0.5 * self.df * self.dimension
        )

    def _mean(self) -> Tensor:
        return self._output(self.df[..., None, None] * self._full_scale())

    def _variance(self) -> Tensor:
        scale = self._full_scale()
        return self._output(self.df[..., None, None] * (square(scale) + outer(matrix_diag_part(scale))))

    def _stddev(self) -> Tensor:
        if self.cholesky_input_output_matrices:
            raise ValueError("Computing std. dev. when is cholesky_input_output_matrices=True does not make sense.")
        return cholesky(self._variance())

    def _mode(self) -> Tensor:
        excess = (self.df - self.dimension - 1)[..., None, None]
        excess = where_v2(excess < 0, constant(math.nan, self.dtype), excess)
        return (sqrt(excess) if self.cholesky_input_output_matrices else excess) * self.scale()


class WishartFull(WishartCholesky):
    def __init__(
        self,
        df: Any,
        scale: Any,
        cholesky_input_output_matrices: bool = False,
        validate_args: bool = False,
        allow_nan_stats: bool = True,
        name: str = "WishartFull",
    ) -> None:
        scale, df = as_floats(scale=scale, df=df)
        super().__init__(
            df,
            _cholesky_factor(scale, validate_args),
            cholesky_input_output_matrices,
            validate_args,
            allow_nan_stats,
            name,
        )
