"""Distributions, bijectors and linear operators."""

from stillflow.compat.rows import Row

_CONTRIB = "contrib.distributions"
_OPS = f"{_CONTRIB}.python.ops"
_UTILITIES = f"python.ops.distributions.util {_OPS}.distribution_util"
_BIJECTORS = f"{_CONTRIB}.bijectors {_CONTRIB}.bijector {_OPS}.bijectors"
_OPERATORS = "linalg contrib.linalg"


def _rows(module: str, public: str, internal: str, **names_by_module: str) -> list[Row]:
    """TensorFlow has a module for nearly every class, in each package of `internal`."""
    return [
        Row(module, into=" ".join([public, *(f"{package}.{theirs}" for package in internal.split())]), names=names)
        for theirs, names in names_by_module.items()
    ]


def _core(module: str, **names: str) -> list[Row]:
    return _rows(
        f"api.distributions.{module}", f"distributions {_CONTRIB}", f"python.ops.distributions {_OPS}", **names
    )


def _contrib(module: str, **names: str) -> list[Row]:
    return _rows(f"api.distributions.{module}", _CONTRIB, _OPS, **names)


def _variants(module: str, **names: str) -> list[Row]:
    return _rows(f"api.distributions.{module}", _CONTRIB, f"python.ops.distributions {_OPS}", **names)


def _bijectors(module: str, **names: str) -> list[Row]:
    return _rows(f"api.bijectors.{module}", _BIJECTORS, f"{_OPS}.bijectors", **names)


def _operators(module: str, **names: str) -> list[Row]:
    named = {f"linear_operator_{key}": value for key, value in names.items()}
    return _rows(f"api.linear_operators.{module}", _OPERATORS, "python.ops.linalg", **named)


ROWS = [
    *_core("base", distribution="Distribution ReparameterizationType FULLY_REPARAMETERIZED NOT_REPARAMETERIZED"),
    *_core("divergences", kullback_leibler="RegisterKL kl_divergence"),
    *_variants("divergences", kullback_leibler="kl cross_entropy _registered_kl=registered_kl"),
    *_core("location_scale", normal="Normal", laplace="Laplace", student_t="StudentT", uniform="Uniform"),
    *_variants(
        "location_scale",
        normal="NormalWithSoftplusScale NormalWithSoftplusSigma=NormalWithSoftplusScale",
        laplace="LaplaceWithSoftplusScale",
        student_t="StudentTWithAbsDfSoftplusScale StudentTWithAbsDfSoftplusSigma=StudentTWithAbsDfSoftplusScale",
    ),
    *_contrib(
        "location_scale",
        cauchy="Cauchy",
        half_normal="HalfNormal",
        logistic="Logistic",
        normal_conjugate_posteriors="""normal_conjugates_known_scale_posterior normal_conjugates_known_scale_predictive
        normal_conjugates_known_sigma_posterior=normal_conjugates_known_scale_posterior
        normal_conjugates_known_sigma_predictive=normal_conjugates_known_scale_predictive""",
    ),
    *_core("gammas", gamma="Gamma", exponential="Exponential", beta="Beta", dirichlet="Dirichlet"),
    *_variants(
        "gammas",
        gamma="GammaWithSoftplusConcentrationRate GammaWithSoftplusAlphaBeta=GammaWithSoftplusConcentrationRate",
        exponential="ExponentialWithSoftplusRate ExponentialWithSoftplusLam=ExponentialWithSoftplusRate",
        beta="BetaWithSoftplusConcentration BetaWithSoftplusAB=BetaWithSoftplusConcentration",
    ),
    *_contrib(
        "gammas",
        chi2="Chi2 Chi2WithAbsDf",
        inverse_gamma="""InverseGamma InverseGammaWithSoftplusConcentrationRate
        InverseGammaWithSoftplusAlphaBeta=InverseGammaWithSoftplusConcentrationRate""",
    ),
    *_core("counts", bernoulli="Bernoulli"),
    *_contrib(
        "counts",
        binomial="Binomial",
        negative_binomial="NegativeBinomial",
        geometric="Geometric",
        poisson="Poisson",
        deterministic="Deterministic VectorDeterministic",
    ),
    *_core(
        "categorical",
        categorical="Categorical",
        multinomial="Multinomial",
        dirichlet_multinomial="DirichletMultinomial",
    ),
    *_contrib(
        "categorical", onehot_categorical="OneHotCategorical", relaxed_onehot_categorical="ExpRelaxedOneHotCategorical"
    ),
    *_variants("transformed", transformed_distribution="TransformedDistribution"),
    *_contrib(
        "transformed",
        conditional_transformed_distribution="ConditionalTransformedDistribution=TransformedDistribution",
        relaxed_bernoulli="RelaxedBernoulli",
        relaxed_onehot_categorical="RelaxedOneHotCategorical",
        sinh_arcsinh="SinhArcsinh",
        kumaraswamy="Kumaraswamy",
    ),
    *_contrib("base", conditional_distribution="ConditionalDistribution=Distribution"),
    *_contrib(
        "multivariate",
        mvn_linear_operator="MultivariateNormalLinearOperator",
        mvn_diag="""MultivariateNormalDiag MultivariateNormalDiagWithSoftplusScale
        MultivariateNormalDiagWithSoftplusStDev=MultivariateNormalDiagWithSoftplusScale""",
        mvn_diag_plus_low_rank="MultivariateNormalDiagPlusLowRank",
        mvn_tril="MultivariateNormalTriL",
        mvn_full_covariance="MultivariateNormalFullCovariance",
        mvn="""MultivariateNormalDiag MultivariateNormalCholesky=MultivariateNormalTriL
        MultivariateNormalFull=MultivariateNormalFullCovariance""",
        wishart="WishartCholesky WishartFull",
    ),
    *_contrib("regrouping", independent="Independent", batch_reshape="BatchReshape"),
    *_contrib("mixtures", mixture="Mixture", mixture_same_family="MixtureSameFamily"),
    *_contrib("quantized", quantized_distribution="QuantizedDistribution"),
    *_contrib("statistics", sample_stats="percentile"),
    Row(
        "api.distributions.matrices",
        into=f"{_CONTRIB} {_UTILITIES}",
        names="fill_triangular fill_triangular_inverse matrix_diag_transform tridiag",
    ),
    Row(
        "api.distributions.utilities",
        into=f"{_CONTRIB} {_UTILITIES}",
        names="softplus_inverse reduce_weighted_logsumexp",
    ),
    Row(
        "api.distributions.utilities",
        into=_UTILITIES,
        names="""assert_integer_form dimension_size embed_check_nonnegative_integer_form gen_new_seed
        get_logits_and_probs log_combinations maybe_get_static_value pick_vector prefer_static_rank prefer_static_shape
        prefer_static_value rotate_transpose""",
    ),
    Row(
        "api.distributions.special",
        into="python.ops.distributions.special_math",
        names="erfinv log_cdf_laplace log_ndtr ndtr ndtri",
    ),
    Row(
        "api.bijectors.base",
        into=f"{_BIJECTORS} python.ops.distributions.bijector python.ops.distributions.bijector_impl",
        names="Bijector",
    ),
    Row("api.bijectors.scalars", into=f"{_BIJECTORS} python.ops.distributions.identity_bijector", names="Identity"),
    *_bijectors("base", conditional_bijector="ConditionalBijector=Bijector"),
    *_bijectors(
        "scalars",
        absolute_value="AbsoluteValue",
        affine_scalar="AffineScalar",
        exp="Exp",
        gumbel="Gumbel",
        kumaraswamy="Kumaraswamy",
        power_transform="PowerTransform",
        sigmoid="Sigmoid",
        sinh_arcsinh="SinhArcsinh",
        softplus="Softplus",
        softsign="Softsign",
        square="Square",
    ),
    *_bijectors("combining", chain="Chain", inline="Inline", invert="Invert"),
    *_bijectors(
        "vectors",
        affine="Affine",
        affine_linear_operator="AffineLinearOperator",
        ordered="Ordered",
        permute="Permute",
        softmax_centered="SoftmaxCentered",
    ),
    *_bijectors("reshape", reshape="Reshape"),
    *_bijectors(
        "matrices",
        cholesky_outer_product="CholeskyOuterProduct",
        fill_triangular="FillTriangular",
        matrix_inverse_tril="MatrixInverseTriL",
        scale_tril="ScaleTriL",
        transform_diagonal="TransformDiagonal",
    ),
    *_bijectors(
        "flows",
        masked_autoregressive="MaskedAutoregressiveFlow masked_autoregressive_default_template masked_dense",
        real_nvp="RealNVP real_nvp_default_template",
    ),
    Row("api.linear_operators.base", into=f"{_OPERATORS} python.ops.linalg.linear_operator", names="LinearOperator"),
    *_operators(
        "matrices",
        diag="LinearOperatorDiag",
        full_matrix="LinearOperatorFullMatrix",
        identity="LinearOperatorIdentity LinearOperatorScaledIdentity",
        lower_triangular="LinearOperatorLowerTriangular",
    ),
    Row(
        "api.linear_operators.matrices", into="contrib.linalg", names="LinearOperatorTriL=LinearOperatorLowerTriangular"
    ),
    *_operators(
        "structured",
        householder="LinearOperatorHouseholder",
        toeplitz="LinearOperatorToeplitz",
        zeros="LinearOperatorZeros",
    ),
    *_operators("circulant", circulant="LinearOperatorCirculant LinearOperatorCirculant2D LinearOperatorCirculant3D"),
    *_operators(
        "derived",
        adjoint="LinearOperatorAdjoint",
        block_diag="LinearOperatorBlockDiag",
        composition="LinearOperatorComposition",
        inversion="LinearOperatorInversion",
        kronecker="LinearOperatorKronecker",
        low_rank_update="LinearOperatorLowRankUpdate",
    ),
]
