import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints, positive

FLOATS = ("float32", "float64", "float16")


def draw(name, function, *inputs, **options):
    return Case(name, function, *inputs, runs=2, order=0, **options)


def in_each_type(name, function, types=FLOATS):
    return draw(name, lambda shape: [function(shape, dtype=dtype, seed=3) for dtype in types], [1, 7])


def initializer(name, make, *shapes):
    shapes = shapes or ([], [3], [3, 2], [2, 1, 3, 2])
    return Case(name, lambda: [make()(shape) for shape in shapes], modes=("constant",))


def with_graph_seed(seed):
    tf.set_random_seed(seed)
    return [tf.random_uniform([2], seed=each) for each in (0, -1, 2**40)]


def far_draws():
    return [function([300001], seed=2)[::50000] for function in (tf.random_uniform, tf.truncated_normal)]


def gamma_slope(alpha, sample):
    return tf.stop_gradient(tf.raw_ops.RandomGammaGrad(alpha=alpha, sample=sample))


def stateless(seed):
    return [
        tf.random.stateless_uniform([5], seed, -1, 2),
        tf.random.stateless_uniform([3], seed, 0, 9, tf.int64),
        tf.random.stateless_normal([3], seed, 1.0, 2.0, tf.float64),
        tf.random.stateless_truncated_normal([9], seed),
        tf.random.stateless_categorical([[0.0, 1.0, 0.5]], 6, seed),
        tf.random.stateless_multinomial([[0.0, 1.0]], 3, seed, tf.int32),
    ]


CASES = [
    in_each_type("uniform", tf.random_uniform),
    in_each_type("normal", tf.random_normal),
    in_each_type("truncated normal", tf.truncated_normal),
    draw("truncated normal redraws", lambda: [tf.truncated_normal([41], dtype=each, seed=1) for each in FLOATS[:2]]),
    draw("uniform bfloat16", lambda: tf.cast(tf.random_uniform([5], dtype=tf.bfloat16, seed=1), tf.float32)),
    draw("uniform between tensors", lambda low, high: tf.random_uniform([2, 2], low, high, seed=1), floats(2), 3.0),
    draw("normal of tensors", lambda mean, stddev: tf.random_normal([2], mean, stddev, seed=1), floats(2), positive()),
    draw("uniform of no axes", lambda: [tf.random_uniform([], seed=1), tf.random_normal([0, 2], seed=1)]),
    draw("uniform of a negative size", tf.random_uniform, [2, -1]),
    draw("uniform of a scalar shape", tf.random_uniform, 2),
    draw("far into the stream", far_draws, modes=("constant",)),
    draw("graph seed", lambda: with_graph_seed(0) + with_graph_seed(-7)),
    draw("integers", lambda low: tf.random_uniform([5], low, 2**31 - 1, tf.int32, 1), -(2**31)),
    draw("wide integers", lambda low: tf.random_uniform([3], low, 2**62, tf.int64, 1), np.int64(-(2**63))),
    draw("integers of an empty range", lambda high: tf.random_uniform([2], 3, high, tf.int32), 3),
    draw("integers with no limit", lambda: tf.random_uniform([2], dtype=tf.int32)),
    draw("shuffle", lambda x: tf.random_shuffle(x, 1), ints(6, 2)),
    draw("shuffle strings", lambda x: tf.random_shuffle(x, 2), [b"a", b"b", b"c", b"d", b"e"]),
    draw("shuffle a scalar", tf.random_shuffle, 1),
    draw("crop", lambda x, size: tf.random_crop(x, size, 4), floats(4, 5), [2, 3]),
    draw("crop too much", tf.random_crop, floats(2, 2), [3, 1], modes=("rank", "unknown")),
    draw("multinomial", lambda x, n: tf.multinomial(x, n, 1), floats(2, 4), 5, dtypes=FLOATS),
    draw("categorical once", lambda x: tf.random.categorical(x, 1, tf.int32, 1), floats(5, 3)),
    draw("multinomial skips", lambda x: tf.multinomial(x, 3, 1), [[-np.inf, -np.inf], [np.nan, 1], [np.inf, 0]]),
    draw("multinomial of a vector", lambda x: tf.multinomial(x, 1), floats(3)),
    draw("gamma's shape", lambda shape, a, b: tf.random_gamma(shape, a, b) > 0, [2], positive(3), positive(2, 1)),
    draw("gamma's slope", gamma_slope, [[0.05], [1.0], [7.0]], [0.0, 1e-4, 0.5, 3.0, 12.0]),
    draw("gamma's slope far out", gamma_slope, 1000.0, [950.0, 1060.0], tolerance=1e-4),
    draw("poisson of no rate", lambda rate: tf.random_poisson(rate, [2], tf.int32), [0.0, 0.0, 0.0]),
    Case("old poisson", lambda rate: tf.raw_ops.RandomPoisson(shape=[], rate=rate), [0.0], order=0, want=np.zeros_like),
    draw("stateless", stateless, [1, -2]),
    draw("stateless of a wide seed", stateless, np.array([-(2**40), 2**50])),
    draw("stateless of a long seed", stateless, [1, 2, 3]),
    initializer("zeros", tf.zeros_initializer),
    initializer("ones", lambda: tf.initializers.ones(tf.int32)),
    initializer("constant", lambda: tf.constant_initializer([1, 2]), [2], [2, 2]),
    initializer("constant verified", lambda: tf.constant_initializer([1, 2], verify_shape=True), [2, 1]),
    initializer("random_uniform", lambda: tf.random_uniform_initializer(-1, 2, 1)),
    initializer("random_normal", lambda: tf.random_normal_initializer(1, 2, 1)),
    initializer("truncated_normal", lambda: tf.truncated_normal_initializer(1, 2, 1, tf.float64), [3]),
    initializer("uniform_unit_scaling", lambda: tf.uniform_unit_scaling_initializer(1.4, 1)),
    initializer("variance_scaling", lambda: tf.variance_scaling_initializer(3, "fan_out", "untruncated_normal", 1)),
    initializer("variance_scaling normal", lambda: tf.variance_scaling_initializer(distribution="normal", seed=1)),
    *(
        initializer(name, lambda name=name: getattr(tf.initializers, name)(1))
        for name in ("glorot_uniform", "glorot_normal", "he_uniform", "he_normal", "lecun_uniform", "lecun_normal")
    ),
    initializer("orthogonal", lambda: tf.orthogonal_initializer(2.0, 1), [3, 3], [2, 4], [2, 2, 3]),
    initializer("orthogonal vector", tf.orthogonal_initializer, [3]),
    initializer("identity", lambda: tf.initializers.identity(2.0), [2, 3]),
    initializer("xavier", lambda: tf.contrib.layers.xavier_initializer(seed=1)),
    initializer("xavier normal", lambda: tf.contrib.layers.xavier_initializer_conv2d(False, 1)),
    initializer("contrib variance_scaling", lambda: tf.contrib.layers.variance_scaling_initializer(seed=1)),
]
