import numpy as np
import tensorflow as tf
from tensorflow.python.training import moving_averages

from tests.ops.cases import Case, floats

PENALTIES = {"l1_regularization_strength": 0.1, "l2_regularization_strength": 0.2}
OPTIMIZERS = {
    "descent": lambda: tf.train.GradientDescentOptimizer(0.1),
    "momentum": lambda: tf.train.MomentumOptimizer(lambda: 0.1, 0.9, use_nesterov=True),
    "adagrad": lambda: tf.train.AdagradOptimizer(0.1, 0.3),
    "adadelta": lambda: tf.train.AdadeltaOptimizer(1, epsilon=1e-2),
    "adam": lambda: tf.train.AdamOptimizer(0.1, epsilon=0.01),
    "rmsprop": lambda: tf.train.RMSPropOptimizer(0.1),
    "centered rmsprop": lambda: tf.train.RMSPropOptimizer(0.1, momentum=0.5, centered=True),
    "ftrl": lambda: tf.train.FtrlOptimizer(0.1, accum_name="a", linear_name="l", **PENALTIES),
    "shrinking ftrl": lambda: tf.train.FtrlOptimizer(0.1, l2_shrinkage_regularization_strength=0.1),
    "proximal descent": lambda: tf.train.ProximalGradientDescentOptimizer(0.1, **PENALTIES),
    "proximal adagrad": lambda: tf.train.ProximalAdagradOptimizer(0.1, **PENALTIES),
    "dual averaging": lambda: tf.train.AdagradDAOptimizer(0.1, tf.train.get_global_step(), **PENALTIES),
}


def weights(resource=False, **options):
    return tf.Variable(np.linspace(-1, 1, 6).reshape(3, 2), name="w", use_resource=resource, **options)


def training(optimizer, resource, sparse):
    def train(target):
        step, w = tf.train.get_or_create_global_step(), weights(resource, dtype=target.dtype)
        picked = tf.gather(w, [2, 0, 2]) if sparse else w
        return OPTIMIZERS[optimizer]().minimize(tf.reduce_sum(tf.square(picked - target)), step)

    return train


def in_a_loop(optimizer, resource, sparse):
    def train(target):
        w = weights(resource, dtype=target.dtype)

        def body(turn):
            # The read waits for the turn before, which TensorFlow would not otherwise promise.
            with tf.control_dependencies([turn]):
                value = w.read_value()
            picked = tf.gather(value, [2, 0, 2]) if sparse else value
            (gradient,) = tf.gradients(tf.square(picked - target), value)
            with tf.control_dependencies([OPTIMIZERS[optimizer]().apply_gradients([(gradient, w)])]):
                return turn + 1

        return tf.while_loop(lambda turn: turn < 3, body, [0], parallel_iterations=1).op

    return train


def in_a_branch(resource):
    def train(target, wanted):
        w = weights(resource, dtype=target.dtype)
        return tf.cond(wanted, lambda: OPTIMIZERS["adam"]().minimize(tf.square(w - target)), tf.no_op).op

    return train


def constrained(resource):
    def train(target):
        w = weights(resource, dtype=target.dtype, constraint=lambda value: tf.maximum(value, 0))
        return OPTIMIZERS["momentum"]().minimize(tf.square(w - target), gate_gradients=tf.train.Optimizer.GATE_GRAPH)

    return train


def of_unknown_shape(target):
    w = weights(dtype=target.dtype, validate_shape=False)
    return OPTIMIZERS["rmsprop"]().minimize(tf.square(w - target))


def averaged(resource, **options):
    def average(x):
        w = tf.Variable([1.0, 2.0], name="w", use_resource=resource)
        with tf.control_dependencies([w.assign_add([1.0, 3.0])]):
            return tf.train.ExponentialMovingAverage(0.8, **options).apply([w, tf.reshape(x, [2], name="x")])

    return average


def assigned_average(resource, **options):
    def average(x):
        w = tf.Variable([1.0, 2.0], name="w", use_resource=resource)
        return moving_averages.assign_moving_average(w, x, 0.8, **options) * 1

    return average


def weighted_average(x, weight):
    return moving_averages.weighted_moving_average(tf.reshape(x, [2]), 0.8, tf.reshape(weight, []))


def case(name, function, *inputs, **options):
    return Case(name, function, *inputs, **dict({"order": 0, "runs": 3, "modes": ("rank",)}, **options))


def schedule(name, function):
    """Steps at, between and beyond the ends of the periods."""
    return Case(name, lambda: [function(tf.constant(step, tf.int64)) for step in (0, 1, 4, 6, 9, 12, 18, 50)])


KINDS = [("reference", False), ("resource", True)]
DENSITIES = [("dense", False), ("sparse", True)]
train = tf.train

CASES = [
    *(
        case(f"{name}, {kind}, {density}", training(name, resource, sparse), floats(3, 2))
        for name in OPTIMIZERS
        for kind, resource in KINDS
        for density, sparse in DENSITIES
    ),
    case("adam in float64", training("adam", False, False), floats(3, 2), dtypes=("float64",)),
    *(
        case(f"{name} in a loop, {kind}, {density}", in_a_loop(name, resource, sparse), floats(3, 2), runs=1)
        for name in ("descent", "momentum")
        for kind, resource in KINDS
        for density, sparse in DENSITIES
    ),
    *(
        case(f"in a branch, {kind}, {wanted}", in_a_branch(resource), floats(3, 2), wanted)
        for kind, resource in KINDS
        for wanted in (False, True)
    ),
    *(case(f"constrained, {kind}", constrained(resource), floats(3, 2)) for kind, resource in KINDS),
    case("variable of unknown shape", of_unknown_shape, floats(3, 2)),
    *(case(f"average, {kind}", averaged(resource), floats(2)) for kind, resource in KINDS),
    case("warm average", averaged(False, num_updates=3), floats(2)),
    case("debiased average", averaged(False, zero_debias=True), floats(2)),
    *(case(f"assigned average, {kind}", assigned_average(resource), floats(2)) for kind, resource in KINDS),
    case("biased assigned average", assigned_average(False, zero_debias=False), floats(2)),
    case("weighted average", weighted_average, floats(2), 1.5),
    schedule("exponential", lambda step: train.exponential_decay(0.1, step, 4, 0.5)),
    schedule("exponential stairs", lambda step: train.exponential_decay(np.float64(0.1), step, 4, 0.5, True)),
    schedule("natural", lambda step: train.natural_exp_decay(0.1, step, 4, 0.5, staircase=True)),
    schedule("inverse time", lambda step: train.inverse_time_decay(0.1, step, 4, 0.5)),
    schedule("polynomial", lambda step: train.polynomial_decay(0.1, step, 9, 0.01, power=0.5)),
    schedule("polynomial cycles", lambda step: train.polynomial_decay(0.1, step, 4, cycle=True)),
    schedule("cosine", lambda step: train.cosine_decay(0.1, step, 9, alpha=0.2)),
    schedule("restarts", lambda step: train.cosine_decay_restarts(0.1, step, 6, m_mul=0.5, alpha=0.1)),
    schedule("even restarts", lambda step: train.cosine_decay_restarts(0.1, step, 6, t_mul=1.0, m_mul=0.5)),
    schedule("linear cosine", lambda step: train.linear_cosine_decay(0.1, step, 9, 1.5, 0.1, 0.01)),
    schedule("noiseless", lambda step: train.noisy_linear_cosine_decay(0.1, step, 9, 0.0, alpha=0.1)),
    schedule("piecewise", lambda step: train.piecewise_constant(step, [4, 9], [1.0, 0.5, 0.1])),
    schedule("piecewise, too few values", lambda step: train.piecewise_constant(step, [4, 9], [1.0, 0.5])),
    schedule("piecewise, mixed values", lambda step: train.piecewise_constant(step, [4], [1, 0.5])),
    schedule("piecewise, float boundaries", lambda step: train.piecewise_constant(step, [4.0], [1.0, 0.5])),
]
