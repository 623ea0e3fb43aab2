# tensorflow: 0.12
"""The parameter names and methods that distributions had before 1.1."""

import tensorflow as tf
from report import report

ds, sess = tf.contrib.distributions, tf.Session()
normal = tf.contrib.distributions.Normal(mu=[0.0, 1.0], sigma=2.0)
report("normal", sess.run([normal.mu, normal.std(), normal.log_pdf(1.0), normal.batch_shape()]))
report("shapes", [normal.get_batch_shape().as_list(), sess.run(normal.sample_n(3)).shape])
report("divergence", sess.run(ds.kl(normal, ds.Normal(1.0, 1.0))))
report("counts", sess.run([ds.Bernoulli(p=0.3).pmf(1), ds.Poisson(lam=2.0).log_pmf(3.0)]))
report("shapes and rates", sess.run([ds.Gamma(alpha=2.0, beta=3.0).pdf(1.0), ds.Beta(a=2.0, b=3.0).mean()]))
diagonal = ds.MultivariateNormalDiag(mu=[0.0, 1.0], diag_stdev=[2.0, 3.0])
report("vector variances", sess.run([diagonal.variance(), ds.Dirichlet(alpha=[1.0, 2.0]).variance()]))
full = ds.MultivariateNormalFull(mu=[0.0, 1.0], sigma=[[2.0, 0.5], [0.5, 1.0]])
report("full", sess.run([full.pdf([1.0, 1.0]), full.sigma, full.sigma_det()]))
report("bijector", sess.run(ds.bijector.Exp(event_ndims=1).inverse_log_det_jacobian([[2.0, 3.0]])))
