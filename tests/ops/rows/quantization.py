import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats

MODES = ("MIN_COMBINED", "MIN_FIRST", "SCALED")
ROUND_TRIP = tf.quantization.quantize_and_dequantize
ONE = {"modes": ["rank"], "order": 0}


def there_and_back(dtype, plain, low, high):
    def function(x):
        for mode in MODES:
            steps, *found_range = tf.quantize(x, low, high, dtype, mode)
            yield tf.bitcast(steps, plain), found_range, tf.dequantize(steps, low, high, mode)

    return lambda x: list(function(x))


CASES = [
    Case("quint8", there_and_back(tf.quint8, tf.uint8, -0.7, 1.5), floats(12), **ONE),
    Case("qint8", there_and_back(tf.qint8, tf.int8, -1.9, 0.6), floats(12), **ONE),
    Case("qint16 above zero", there_and_back(tf.qint16, tf.int16, 0.5, 1.5), floats(6), **ONE),
    Case("an empty range", there_and_back(tf.quint8, tf.uint8, 0.0, 0.0), [0.0, 0.004], **ONE),
    Case("a backwards range", there_and_back(tf.quint8, tf.uint8, 1.0, 0.0), [0.0], **ONE),
    Case(
        "round trips",
        lambda x: [
            ROUND_TRIP(x, 0, 0, num_bits=3),
            ROUND_TRIP(x, -1, 0.5, num_bits=4, range_given=True, narrow_range=True),
            ROUND_TRIP(x, 0, 1.5, signed_input=False, num_bits=2, range_given=True, round_mode="HALF_UP"),
            tf.raw_ops.QuantizeAndDequantizeV3(input=x, input_min=-1, input_max=1, num_bits=3),
        ],
        [-1.7, -0.6, 0.0, 0.25, 0.3, 1.25, 1.9],
        **ONE,
    ),
    Case(
        "the round trip of old graphs",
        lambda x: tf.raw_ops.QuantizeAndDequantize(input=x, num_bits=3),
        [-2.0, 0.3, 1.1],
        want=lambda x: np.float32([-2, 0.5, 1]),
        **ONE,
    ),
]
