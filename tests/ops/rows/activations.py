import numpy as np
import tensorflow as tf
from tensorflow.python.ops import gen_nn_ops

from tests.ops.cases import Case, floats, ints

nn = tf.nn
BOTH = ("float32", "float64")
EDGES = [-100.0, -20.0, -1.0, 0.0, 1.0, 6.0, 20.0, 100.0]
FUNCTIONS = {
    name: getattr(nn, name)
    for name in ("relu", "relu6", "leaky_relu", "elu", "selu", "softplus", "softsign", "crelu", "swish")
}
FUNCTIONS["log_sigmoid"] = tf.log_sigmoid


def softmax(x, axis):
    return np.exp(x) / np.exp(x).sum(axis, keepdims=True)


def seeded_dropout(x, **options):
    """Has no gradient, since each run draws anew."""
    return nn.dropout(tf.stop_gradient(x), seed=3, **options)


CASES = [
    *(Case(name, function, floats(2, 3), dtypes=BOTH, order=3) for name, function in FUNCTIONS.items()),
    *(Case(name + " at the edges", function, EDGES, order=0) for name, function in FUNCTIONS.items()),
    Case("rectifiers of other types", lambda x: [nn.relu(x), nn.relu6(x)], floats(5), dtypes=("int32", "float16")),
    Case("relu of NaN", nn.relu, [np.nan, np.inf, -np.inf, 1.0] * 2, order=0),
    Case("relu of nothing", nn.relu, floats(0, 3)),
    Case("relu of a scalar", nn.relu, 1.5),
    Case("relu of booleans", nn.relu, [True]),
    Case("leaky_relu of integers", nn.leaky_relu, ints(4)),
    Case("leaky_relu with a steep slope", lambda x: nn.leaky_relu(x, 2.0), floats(6), order=0),
    Case("leaky_relu with a negative slope", lambda x: nn.leaky_relu(x, -0.5), floats(6)),
    Case("crelu along an axis", lambda x: nn.crelu(x, axis=0), floats(2, 3)),
    Case("relu_grad", gen_nn_ops.relu_grad, floats(2, 3), floats(2, 3)),
    Case("relu_grad of shapes that differ", gen_nn_ops.relu_grad, floats(2, 3), floats(3)),
    Case("elu_grad", gen_nn_ops.elu_grad, floats(2, 3), floats(2, 3, low=-1)),
    Case("softmax", nn.softmax, floats(2, 2, 3), dtypes=(*BOTH, "float16")),
    Case("softmax of a vector with large logits", nn.softmax, [1000.0, 999.0, -np.inf], order=0),
    Case("softmax along an axis", lambda x: nn.softmax(x, 1), floats(2, 2, 3), modes=("constant", "rank")),
    Case("softmax of unknown rank", lambda x: nn.softmax(x, -3), floats(2, 2, 3), want=lambda x: softmax(x, 0)),
    Case("softmax along a missing axis", lambda x: nn.softmax(x, 2), floats(2, 3), modes=("constant", "rank")),
    Case("softmax of no rows", nn.softmax, floats(0, 3)),
    Case("softmax of a scalar", nn.softmax, 1.0),
    Case("log_softmax", nn.log_softmax, floats(2, 3), dtypes=BOTH),
    Case("log_softmax along an axis", lambda x: nn.log_softmax(x, dim=0), floats(2, 3), modes=("constant", "rank")),
    Case("bias_add", nn.bias_add, floats(2, 2, 3), floats(3), dtypes=(*BOTH, "float16", "int32")),
    Case("bias_add with channels first", lambda x, b: nn.bias_add(x, b, "NCHW"), floats(2, 3, 2, 2), floats(3)),
    Case("bias_add does not broadcast", nn.bias_add, floats(2, 3), floats(1)),
    Case("bias_add to a vector", nn.bias_add, floats(3), floats(3)),
    Case("bias_add to nothing", nn.bias_add, floats(0, 3), floats(3)),
    Case("BiasAddV1", lambda x, b: tf.raw_ops.BiasAddV1(value=x, bias=b), floats(2, 3), floats(3)),
    Case("xw_plus_b", nn.xw_plus_b, floats(2, 3), floats(3, 2), floats(2), modes=("constant", "rank")),
    Case("relu_layer", nn.relu_layer, floats(2, 3), floats(3, 2), floats(2), modes=("constant", "rank")),
    Case("dropout", lambda x: seeded_dropout(x, keep_prob=0.6), floats(3, 4), order=0),
    Case(
        "dropout by a fed rate", lambda x, rate: seeded_dropout(x, rate=tf.stop_gradient(rate)), floats(8), 0.3, order=0
    ),
    Case("dropout of columns", lambda x: seeded_dropout(x, rate=0.5, noise_shape=[1, 6]), floats(2, 6), order=0),
    Case(
        "dropout of rows",
        lambda x: seeded_dropout(x, rate=0.5, noise_shape=[None, 1]),
        floats(6, 2),
        order=0,
        modes=("constant",),
    ),
    Case("dropout that keeps all", lambda x: nn.dropout(x, 1), floats(3)),
    Case("dropout that keeps nothing", lambda x: nn.dropout(x, 0), floats(3)),
    Case("dropout of integers", lambda x: nn.dropout(x, 0.5), ints(3)),
]
