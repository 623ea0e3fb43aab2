# tensorflow: 1.15
"""Bijectors in both directions, and the linear operators under the affine ones."""

import numpy as np
import tensorflow as tf
from report import report, report_error

bs, la = tf.contrib.distributions.bijectors, tf.linalg
x = np.array([[0.2, 0.5, 0.7], [0.1, 0.3, 0.9]], "f")
tril, diag = np.array([[2, 0, 0], [0.5, 1, 0], [1, -1, 3]], "f"), np.array([1, -2, 3], "f")
ramp = {"kernel_initializer": tf.constant_initializer(0.3)}
sess = tf.Session()
found = {}
scalars = "Identity Exp Sigmoid Softplus Softsign Square Gumbel SoftmaxCentered Ordered FillTriangular ScaleTriL"
vectors = [getattr(bs, name)() for name in scalars.split()] + [
    bs.PowerTransform(0.5),
    bs.Softplus(2.0),
    bs.AffineScalar(1.0, diag),
    bs.Kumaraswamy(2.0, 3.0),
    bs.SinhArcsinh(0.5, 2.0),
    bs.Affine(diag, 2.0),
    bs.Affine(diag, 3.0, diag, tril),
    bs.Affine(scale_diag=diag, scale_perturb_factor=x.T, scale_perturb_diag=[1.0, 2.0]),
    bs.Permute([2, 0, 1]),
    bs.Reshape([3, 1], [3]),
    bs.Chain([bs.Exp(), bs.Invert(bs.Softplus()), bs.SoftmaxCentered()]),
    bs.Inline(tf.exp, tf.log, lambda y: -tf.log(y), lambda x: x, forward_min_event_ndims=0),
    bs.RealNVP(1, bs.real_nvp_default_template([4], **ramp)),
    bs.MaskedAutoregressiveFlow(bs.masked_autoregressive_default_template([7], **ramp)),
]
matrices = [bs.CholeskyOuterProduct(), bs.TransformDiagonal(bs.Exp())]
for index, each in enumerate(vectors + matrices):
    value, ndims = (x, 1) if each in vectors else (tril, 2)
    y = tf.identity(each.forward(value))
    found["%d %s" % (index, each.name)] = [
        y,
        each.inverse(y),
        # TensorFlow gives the flows' forward log-determinant the wrong sign.
        (tf.abs if each in vectors[-2:] else tf.identity)(each.forward_log_det_jacobian(value, ndims)),
        each.inverse_log_det_jacobian(y, y.shape.ndims - value.ndim + ndims),
        each.forward_event_shape_tensor(value.shape[-ndims:]),
    ]
    report("%d static" % index, [y.shape.as_list(), each.forward_event_shape(value.shape[-ndims:]).as_list()])
report("variables", [variable.name for variable in tf.global_variables()])

lower, diagonal = la.LinearOperatorLowerTriangular(tril), la.LinearOperatorDiag(np.stack([diag, 2 * diag]))
full = la.LinearOperatorFullMatrix(tril + tril.T, is_self_adjoint=True, is_positive_definite=True)
for index, each in enumerate(
    [
        lower,
        diagonal,
        full.cholesky(),
        lower.H,
        full.inverse(),
        lower.matmul(full),
        la.LinearOperatorIdentity(3, [2]),
        la.LinearOperatorScaledIdentity(3, [2.0, -1.0]),
        la.LinearOperatorLowRankUpdate(lower, x.T, [1.0, 2.0], -x.T),
        la.LinearOperatorBlockDiag([lower, la.LinearOperatorDiag([2.0])]),
        la.LinearOperatorKronecker([la.LinearOperatorFullMatrix(x[:, :2]), la.LinearOperatorFullMatrix(x[:, 1:])]),
    ]
):
    rhs = np.arange(2 * each.shape[-1].value, dtype="f").reshape(-1, 2)
    found["operator %d" % index] = [
        each.to_dense(),
        each.matmul(rhs, adjoint=True),
        each.solve(rhs),
        each.solve(rhs.T, adjoint=True, adjoint_arg=True),
        each.matvec(rhs[:, 0]),
        each.determinant(),
        each.log_abs_determinant(),
        each.trace(),
        each.shape_tensor(),
    ]
sess.run(tf.global_variables_initializer())
for key, values in sorted(sess.run(found).items()):
    report(key, values, rtol=1e-3, atol=1e-4)

exp, tensor = bs.Exp(), tf.constant(x)
report("remembers", exp.inverse(exp.forward(tensor)) is tensor)
report_error("too few axes", lambda: bs.Ordered().forward_log_det_jacobian(x, 0), "must be larger than")
report_error(
    "two unknown sizes",
    lambda: sess.run(bs.Reshape([-1, -1], validate_args=True).forward_event_shape_tensor([1])),
    "at most one `-1`",
)
report_error("singular", lambda: sess.run(la.LinearOperatorDiag([0.0]).assert_non_singular()), "Singular operator")
report_error("indefinite", lambda: sess.run(diagonal.assert_positive_definite()), "positive definite")
report_error("asymmetric", lambda: sess.run(lower.assert_self_adjoint()), "not equal to its adjoint")
