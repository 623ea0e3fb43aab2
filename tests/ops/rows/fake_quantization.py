import tensorflow as tf

from tests.ops.cases import Case, floats

ARGS, VARS = tf.fake_quant_with_min_max_args, tf.fake_quant_with_min_max_vars
CHANNELS = tf.fake_quant_with_min_max_vars_per_channel
LOWS, HIGHS = [-1.0, 0.0, 0.3], [0.7, 0.0, 1.5]

CASES = [
    Case("args", lambda x: ARGS(x, -1.0, 1.3, num_bits=3), floats(2, 4), order=0),
    Case("args out of order", lambda x: ARGS(x, 1.0, -1.0), floats(2), order=0),
    Case("args of one bit", lambda x: ARGS(x, num_bits=1), floats(2), order=0),
    Case("vars", lambda x, a, b: VARS(x, a, b, 4, True), floats(2, 4), -0.9, 1.2, order=0),
    Case("vars of no range", VARS, floats(3), 0.0, 0.0, order=0),
    Case("channels", lambda x, a, b: CHANNELS(x, a, b, 3), floats(3, 3), LOWS, HIGHS, order=0),
    Case("channels that differ", CHANNELS, floats(3, 2), LOWS, HIGHS, order=0),
    Case(
        "args gradient",
        lambda g, x: tf.stop_gradient(tf.fake_quant_with_min_max_args_gradient(g, x, -1, 1)),
        floats(5),
        floats(5),
        order=0,
    ),
    Case(
        "vars gradient",
        lambda *xs: [tf.stop_gradient(y) for y in tf.fake_quant_with_min_max_vars_gradient(*xs)],
        floats(5),
        floats(5),
        -0.5,
        0.5,
        order=0,
    ),
    Case(
        "channels gradient",
        lambda *xs: [tf.stop_gradient(y) for y in tf.fake_quant_with_min_max_vars_per_channel_gradient(*xs)],
        floats(3),
        floats(3),
        LOWS,
        HIGHS,
        order=0,
    ),
]
