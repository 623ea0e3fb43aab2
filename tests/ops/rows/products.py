import tensorflow as tf

from tests.ops.cases import Case, floats

ALL = ("float32", "float64", "int32")

CASES = [
    Case("MatMul", lambda a, b: tf.raw_ops.MatMul(a=a, b=b), floats(2, 3), floats(3, 4), dtypes=ALL),
    Case(
        "MatMul flipped",
        lambda a, b: tf.raw_ops.MatMul(a=a, b=b, transpose_a=True, transpose_b=True),
        floats(3, 2),
        floats(4, 3),
        dtypes=ALL[:3],
    ),
    Case("MatMul of sizes that differ", lambda a, b: tf.raw_ops.MatMul(a=a, b=b), floats(2, 3), floats(2, 3)),
    Case("MatMul of a vector", lambda a, b: tf.raw_ops.MatMul(a=a, b=b), floats(3), floats(3, 3)),
    Case("Mul", lambda a, b: a * b + a - 2, floats(2, 3), floats(3)),
]
