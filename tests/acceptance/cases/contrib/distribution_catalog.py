# tensorflow: 1.15
"""Every method of every distribution, on parameters of known and of unknown shape."""

import numpy as np
import tensorflow as tf
from report import report, report_error

ds, bs = tf.contrib.distributions, tf.contrib.distributions.bijectors
OF_VALUES = ["log_prob", "prob", "cdf", "log_cdf", "survival_function", "log_survival_function"]
STATISTICS = ["mean", "mode", "variance", "stddev", "covariance", "entropy"]
a, b, logits = [1.5, 3.0], [[2.5], [0.5]], [[0.2, -1.0, 1.0], [2.0, 0.0, 0.5]]
tril, spd = [[2.0, 0.0], [0.5, 1.0]], [[2.0, 0.5], [0.5, 1.0]]
unit, counts, simplex = [0.25, 0.75], [1.0, 2.0], [0.2, 0.3, 0.5]
rows = np.linspace(0.5, 2, 12).reshape(6, 2).tolist()


def catalog(t):
    """A distribution, a value for it, and the methods that TensorFlow 1.15 lacks, gets wrong or shapes otherwise."""
    normal = ds.Normal(t(a), t(b))
    for name in ["Normal", "Laplace", "Logistic", "Cauchy", "Gamma", "InverseGamma", "Kumaraswamy"]:
        yield getattr(ds, name)(t(a), t(b)), [unit, unit], "entropy" if name == "Kumaraswamy" else ""
    for name in ["NormalWithSoftplusScale", "GammaWithSoftplusConcentrationRate"]:
        yield getattr(ds, name)(t(a), t(b)), unit, ""
    for name in ["HalfNormal", "Exponential", "Chi2", "Chi2WithAbsDf", "Poisson"]:
        yield getattr(ds, name)(t(a)), counts, "mode" if name == "HalfNormal" else ""
    yield ds.Beta(t(a), t(counts)), unit, ""
    yield ds.StudentT(t(a), 1.0, t(counts)), unit, ""
    yield ds.Uniform(-1.0, t(b)), unit, ""
    yield ds.Dirichlet(t([[1.5, 2.0, 3.0], [0.5, 2.0, 2.0]])), simplex, "mode"
    yield ds.Bernoulli(probs=t(unit)), [0, 1], ""
    yield ds.Geometric(t(a)), counts, ""
    yield ds.Binomial(t([4.0, 2.0]), t(b)), counts, ""
    yield ds.NegativeBinomial(t(a), t(unit)), counts, ""
    yield ds.Deterministic(t(counts), atol=0.1), [1.05, 1.0], ""
    yield ds.VectorDeterministic(t(counts)), counts, ""
    yield ds.Categorical(t(logits)), [2, 1], ""
    yield ds.OneHotCategorical(t(logits)), [[0, 1, 0], [1, 0, 0]], ""
    yield ds.Multinomial(3.0, t(logits)), [1.0, 0.0, 2.0], ""
    yield ds.DirichletMultinomial(3.0, t([1.5, 2.0, 3.0])), [1.0, 0.0, 2.0], ""
    yield ds.RelaxedBernoulli(0.5, t(a)), unit, ""
    yield ds.RelaxedOneHotCategorical(0.5, t(logits)), [simplex, simplex], ""
    yield ds.MultivariateNormalDiag(t(rows), t(a), 0.5), unit, ""
    yield ds.MultivariateNormalDiag(t(tril), None, t(counts)), spd, ""
    yield ds.MultivariateNormalTriL(t(tril), t([tril, spd])), spd, ""
    yield ds.MultivariateNormalFullCovariance(t(a), t(spd)), rows, ""
    yield ds.MultivariateNormalDiagPlusLowRank(t(a), t(counts), None, t(b)), unit, ""
    yield ds.WishartFull(4.0, t([spd, spd])), [spd, spd], ""
    yield ds.WishartCholesky(4.0, tril, True), tril, ""
    yield ds.TransformedDistribution(normal, bs.Exp()), unit, ""
    yield (
        ds.TransformedDistribution(ds.Normal(t(a), 1.0), bs.Affine(scale_diag=simplex), None, [3]),
        [simplex, simplex],
        "",
    )
    yield ds.TransformedDistribution(ds.Normal(1.0, 2.0), bs.AbsoluteValue()), unit, ""
    yield ds.SinhArcsinh(t(a), 2.0, 0.5, 1.5), unit, ""
    yield ds.QuantizedDistribution(normal, 0.0, 2.0), counts, ""
    yield ds.Independent(normal, 1), unit, ""
    yield ds.BatchReshape(ds.MultivariateNormalDiag(scale_diag=t(rows)), t([3, -1])), np.ones([3, 2, 2], "f"), ""
    if t is tf.constant:
        yield ds.Mixture(ds.Categorical(a), [ds.Normal(1.0, 2.0), ds.Normal(0.0, 1.0)]), unit, ""
        yield ds.MixtureSameFamily(ds.Categorical(a), ds.MultivariateNormalDiag(tril, spd)), rows, ""


def outcome(build):
    try:
        return build()
    except (NotImplementedError, ValueError):
        return None


def unknown(value):
    return tf.placeholder_with_default(value, None)


sess = tf.Session()
# TensorFlow needs static shapes for several of these, so it records what constants give.
hidden = unknown if tf.COMPILER_VERSION.startswith("stillflow") else tf.convert_to_tensor
for label, t in ("known", tf.constant), ("unknown", hidden):
    found = {}
    for index, (each, value, skipped) in enumerate(catalog(t)):
        # One derived method is enough for unknown shapes.
        of_values = OF_VALUES if t is tf.constant else OF_VALUES[:1]
        built = {method: outcome(lambda d=each, m=method, v=value: getattr(d, m)(v)) for method in of_values}
        built.update({method: outcome(getattr(each, method)) for method in STATISTICS if method not in skipped})
        built.update(batch=each.batch_shape_tensor(), event=each.event_shape_tensor())
        built["sample"] = outcome(lambda d=each: tf.shape(d.sample([3, 1])))
        key = "%s %d %s" % (label, index, type(each).__name__)
        found[key] = {method: tensor for method, tensor in built.items() if tensor is not None}
        if t is tf.constant:
            shapes = [
                each.batch_shape.as_list(),
                each.event_shape.as_list(),
                outcome(lambda b=built: b["log_prob"] is not None and b["log_prob"].shape.as_list()),
            ]
            report(key + " static", shapes)
    for key, values in sorted(sess.run(found).items()):
        report(key, values)

for name, first, second in [
    ("Normal", (a, b), (1.0, 2.0)),
    ("Gamma", (a, b), (1.0, 2.0)),
    ("Beta", (a, b), (1.0, 2.0)),
    ("Dirichlet", (a,), (counts,)),
    ("Bernoulli", (a,), (b,)),
    ("OneHotCategorical", (logits,), (simplex,)),
    ("MultivariateNormalDiag", (a, counts), (unit, rows)),
    ("MultivariateNormalTriL", (a, tril), (unit, spd)),
]:
    p, q = getattr(ds, name)(*first), getattr(ds, name)(*second)
    report("divergence " + name, sess.run([ds.kl_divergence(p, q), p.cross_entropy(q)]))

seeded = [ds.Normal(a, b), ds.Uniform(0.0, a), ds.Laplace(a, b), ds.Exponential(a), ds.Bernoulli(a), ds.Cauchy(a, b)]
seeded += [ds.Categorical(logits), ds.MultivariateNormalTriL(a, tril), ds.RelaxedOneHotCategorical(0.5, logits)]
report("seeded draws", sess.run([each.sample(2, seed=3) for each in seeded]))
report("quantiles", sess.run([each.quantile(unit) for each in (seeded[0], ds.HalfNormal(a), ds.Cauchy(a, b))]))
report("copy", sess.run(seeded[0].copy(loc=5.0).mean()))
report("names", [seeded[0].name[:6], sorted(seeded[0].parameters), sorted(ds.Normal.param_shapes([2]))])
posterior = ds.normal_conjugates_known_scale_predictive(seeded[0], 2.0, tf.constant(3.0), 4)
report("conjugate", sess.run([posterior.loc, posterior.scale]))
report(
    "helpers",
    sess.run(
        [
            ds.fill_triangular(tf.range(6.0), True),
            ds.fill_triangular_inverse(tril),
            ds.tridiag([1.0], a, [2.0]),
            ds.softplus_inverse([1e-9, 1.0, 50.0]),
            ds.reduce_weighted_logsumexp(logits, [1.0, -5.0, 0.5], 1, return_sign=True),
            ds.percentile(rows, 30, axis=0),
            ds.percentile(rows, 30, interpolation="lower", keep_dims=True),
        ]
    ),
)

six = ds.Normal(tf.zeros([6]), 1.0)
report_error("size", lambda: ds.BatchReshape(six, [2, 2]), "`batch_shape` size (4) must match")
report_error("negative", lambda: ds.BatchReshape(six, [-1, 0]), "must be >=-1")
report_error("matrix", lambda: ds.BatchReshape(six, [[2, 3]]), "must be a vector")
report_error("too few", lambda: ds.BatchReshape(six, [2, 3]).prob([0.0] * 3), "too few batch and event dims")
report_error("other", lambda: ds.BatchReshape(six, [2, 3]).prob([[0.0] * 3]), "unexpected batch and event shape")
for shape, words in ([2, 2], "Shape sizes do not match"), ([-1, -6], "must be >=-1"), ([[2, 3]], "must be a vector"):
    report_error(words, lambda s=shape: sess.run(ds.BatchReshape(six, unknown(s), True).sample()), words)
