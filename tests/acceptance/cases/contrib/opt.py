# tensorflow: 1.15
"""contrib.opt: dense and sparse updates of both kinds of variable, the wrappers, and SciPy's minimisers."""

import numpy as np
import tensorflow as tf
from report import report, report_error

opt = tf.contrib.opt
START = np.linspace(-1, 1.5, 6, dtype=np.float32).reshape(3, 2)


def fading(step):
    return 1 / (2 + tf.cast(step, tf.float32))


OPTIMIZERS = {
    "nadam": lambda w: opt.NadamOptimizer(0.1, epsilon=0.01),
    "lazy adam": lambda w: opt.LazyAdamOptimizer(0.1),
    "adamax": lambda w: opt.AdaMaxOptimizer(0.1, 0.8, 0.7),
    "adamw": lambda w: opt.AdamWOptimizer(0.1, 0.05),
    "momentumw": lambda w: opt.MomentumWOptimizer(0.1, 0.05, 0.9, use_nesterov=True),
    "extended": lambda w: opt.extend_with_decoupled_weight_decay(tf.train.AdagradOptimizer)(0.1, learning_rate=0.2),
    "addsign": lambda w: opt.AddSignOptimizer(0.3, 1.5),
    "powersign": lambda w: opt.PowerSignOptimizer(0.3, 3.0, sign_decay_fn=fading),
    "lars": lambda w: opt.LARSOptimizer(0.1, weight_decay=0.1, eeta=0.5, epsilon=0.01, use_nesterov=True),
    "lars skipping": lambda w: opt.LARSOptimizer(0.1, skip_list=["w"]),
    "averaging": lambda w: opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.1), 0.5),
    "clipping": lambda w: opt.VariableClippingOptimizer(tf.train.GradientDescentOptimizer(0.1), {w: [1]}, 0.7),
}

for title, make in sorted(OPTIMIZERS.items()):
    for sparse, resource in [(False, False), (True, False), (False, True), (True, True)]:
        if sparse and resource and title.endswith("sign"):
            continue  # TensorFlow has no such update.
        with tf.Graph().as_default(), tf.Session() as session:
            w = tf.Variable(START, name="w", use_resource=resource)
            rows = tf.placeholder(tf.int32, [None])
            picked = tf.gather(w, rows) if sparse else tf.matmul(tf.one_hot(rows, 3), w)
            # The gradient does not depend on w, since TensorFlow may decay w before it reads it for the loss.
            loss = tf.reduce_sum(picked * tf.sin(tf.cast(tf.size(rows) + rows[:, None] * [1, 2], tf.float32) * 2))
            train = make(w).minimize(loss, tf.train.create_global_step())
            session.run(tf.global_variables_initializer())
            for chosen in [0, 2, 0], [1], [0, 1]:
                session.run(train, {rows: chosen})
            values = session.run({each.name: each for each in tf.global_variables()})
            report("%s, sparse %s, resource %s" % (title, sparse, resource), values)

with tf.Graph().as_default(), tf.Session() as session:
    a, b = tf.Variable(2.0, name="a"), tf.Variable(3.0, name="b")
    averaging = opt.MovingAverageOptimizer(tf.train.GradientDescentOptimizer(0.1), 0.5)
    report_error("saver too early", averaging.swapping_saver, "Must call apply_gradients or minimize")
    train = averaging.minimize(a * b)
    report_error("average left out", lambda: averaging.swapping_saver([a]), "not part of the list")
    decay = opt.MomentumWOptimizer(0.5, 0.1, 0.9).apply_gradients([(tf.ones([]), a), (tf.ones([]), b)], None, None, [b])
    session.run(tf.global_variables_initializer())
    session.run(train)
    tf.train.Saver().restore(session, averaging.swapping_saver().save(session, "./swapped"))
    report("swapped", session.run({each.name: each for each in tf.global_variables()}))
    session.run(decay)
    report("one decays", session.run([a, b]))

PINN_OPTIONS = {"maxiter": 5e4, "maxfun": 50000, "maxcor": 50, "maxls": 50, "ftol": np.finfo(float).eps, "iprint": -1}
for title, arguments in [
    ("default", lambda v: {}),
    ("physics", lambda v: {"method": "L-BFGS-B", "options": PINN_OPTIONS}),
    ("bounds", lambda v: {"var_to_bounds": {v: ([-1, 2.5], np.inf)}}),
    ("tnc", lambda v: {"method": "TNC", "options": {"maxiter": 200}}),
    ("bfgs", lambda v: {"method": "BFGS", "var_list": [v]}),
    ("constraints", lambda v: {"method": "SLSQP", "equalities": [v[0] - 2], "inequalities": [v[1] - 3]}),
]:
    with tf.Graph().as_default(), tf.Session() as session:
        v, shift, unused = tf.Variable([3.0, 4.0]), tf.Variable(0.0), tf.Variable([[7.0]])
        x = tf.placeholder(tf.float32, [2])
        slope = tf.gradients(v * x * x, x)[0]
        loss = tf.reduce_sum(tf.square(slope - [2.0, 4.0])) + tf.square(shift - 1)
        session.run(tf.global_variables_initializer())
        losses, steps = [], []
        minimiser = opt.ScipyOptimizerInterface(loss, **arguments(v))
        minimiser.minimize(session, {x: [1, 1]}, [loss], steps.append, losses.append)
        report("scipy " + title, session.run([v, shift, unused]), atol=2e-3)
        report("callbacks " + title, [losses[0], len(steps[0])])

with tf.Graph().as_default(), tf.Session() as session:

    class OneStep(opt.ExternalOptimizerInterface):
        def _minimize(self, initial_val, loss_grad_func, optimizer_kwargs, **unused):
            return initial_val - optimizer_kwargs["rate"] * loss_grad_func(initial_val)[1]

    table = tf.Variable(START)
    loss = tf.reduce_sum(tf.square(tf.gather(table, [1])))
    session.run(tf.global_variables_initializer())
    OneStep(loss, rate=0.25).minimize()
    report("own minimiser", session.run(table))
    report_error("bounds", opt.ScipyOptimizerInterface(loss, bounds=[]).minimize, "var_to_bounds")
    report_error("jac", opt.ScipyOptimizerInterface(loss, jac=False).minimize, "set automatically")
    used = tf.contrib.memory_stats.BytesInUse()
    report("memory op", [used.name, used.dtype.name, used.shape.as_list()])
