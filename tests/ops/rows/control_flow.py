import numpy as np
import tensorflow as tf
from tensorflow.python.ops import control_flow_ops

from tests.ops.cases import Case, floats, positive

STATIC = ("constant",)


def repeat(times, body, first, **options):
    """A loop over one value, which may change shape."""
    invariants = (tf.TensorShape([]), tf.TensorShape(None))
    step = lambda i, value: (i + 1, body(i, value))  # noqa: E731
    return tf.while_loop(lambda i, _: i < times, step, (0, first), invariants, **options)[1]


def is_even(i):
    return tf.equal(i % 2, 0)


def nested_branches(x, y):
    inner = lambda: tf.cond(tf.reduce_sum(y) > 0, lambda: x * y * y, lambda: tf.sqrt(-y))  # noqa: E731
    return tf.cond(tf.reduce_sum(x) < 0, lambda: tf.exp(x), inner)


def branches_in_a_loop(x, w):
    def turn(i, h):
        odd = lambda: tf.cond(i > 1, lambda: tf.sin(h * w), lambda: h + w * w)  # noqa: E731
        return tf.cond(is_even(i), lambda: tf.tanh(h) * w, odd)

    return repeat(5, turn, x)


def loop_in_a_branch(x, w, times):
    return tf.cond(times > 2, lambda: repeat(times, lambda i, h: tf.sin(h) * w, x), lambda: x * w * w)


def loop_in_a_branch_in_a_loop(x, w):
    return repeat(4, lambda i, h: loop_in_a_branch(h, w, i + 1), x)


def hand_written_branches_in_a_loop(x):
    def turn(i, h):
        arms = [tf.sin(control_flow_ops.switch(h, tf.equal(i % 3, k))[1] * (k + 1.0)) for k in range(3)]
        return tf.square(control_flow_ops.merge(arms)[0])

    return repeat(4, turn, x)


def wide_weights_in_a_loop(x, seed, turns):
    """Wide enough for the gradient of the weights to become one product."""
    weights = tf.reshape(tf.sin(tf.tile(tf.reshape(seed, [2]), [2048]) * np.arange(4096) / 4096), [64, 64]) / 32
    first = tf.tile(tf.reshape(x, [2, 1]), [1, 64])
    return repeat(turns, lambda i, h: tf.tanh(tf.matmul(tf.matmul(h, weights), weights) + first), first)[:, :2]


def unrolled(x, w):
    for _ in range(9):
        x = tf.tanh(tf.matmul(x, w))
    return x, tf.square(w)


def second_derivative_of_a_power(x):
    """Of x ** 6, through a loop with a branch in it. TensorFlow cannot differentiate a loop twice."""
    power = repeat(3, lambda i, h: tf.cond(tf.equal(i, 1), lambda: h * h * x, lambda: h * x), x)
    return tf.gradients(tf.gradients(power, x), x)[0]


def stopped_in_a_loop(a, b):
    return tf.while_loop(lambda i, *_: i < 2, lambda i, p, q: (i + 1, p * tf.stop_gradient(q), q), [0, a, b])[1]


def grown_after_a_split(x):
    array = tf.TensorArray(x.dtype, 2, dynamic_size=True, infer_shape=False)
    return array.split(x * x, [1, 2]).write(2, x[:1]).concat()


def swapping(a, b):
    return tf.while_loop(lambda i, *_: i < 3, lambda i, p, q: (i + 1, q * 0.5, p * q), [0, a, b])


def capture_as_next_value(a, b):
    return tf.while_loop(lambda i, *_: i < 3, lambda i, p, q: (i + 1, b, p * q), [0, a, a])


def rows_in_a_loop(table):
    return repeat(3, lambda i, total: total + tf.reduce_sum(tf.gather(table, [i, 0]) ** 3), tf.zeros([], table.dtype))


def rows_in_a_branch(table, flag):
    return tf.cond(flag, lambda: tf.gather(table, [1, 1]) ** 3, lambda: tf.zeros([2, 2], table.dtype))


def running_products(rows):
    inputs = tf.TensorArray(rows.dtype, 3).unstack(rows)

    def turn(i, product, outputs):
        product = tf.reshape(product * inputs.read(i), [2])
        return i + 1, product, outputs.write(i, product)

    first = [0, tf.ones([2], rows.dtype), tf.TensorArray(rows.dtype, 0, dynamic_size=True)]
    return tf.while_loop(lambda i, *_: i < 3, turn, first)[2].stack()


def split_and_concat(rows):
    pieces = tf.TensorArray(rows.dtype, 2, infer_shape=False, clear_after_read=False).split(rows * rows, [1, 2])
    return pieces.concat(), pieces.read(1), pieces.size()


def closed_array(x):
    array = tf.TensorArray(x.dtype, 1).write(0, x)
    value = array.read(0)
    with tf.control_dependencies([value]):
        return value, array.close()


def training_in_a_loop(use_resource):
    def build():
        weight = tf.get_variable("weight", initializer=[3.0, -1.0], use_resource=use_resource)

        def turn(i):
            step = tf.train.MomentumOptimizer(0.1, 0.5).minimize(tf.reduce_sum(tf.square(weight * tf.to_float(i))))
            with tf.control_dependencies([step]):
                return i + 1

        return tf.while_loop(lambda i: i < 3, turn, [0], parallel_iterations=1)

    return build


def variable_gradient_through_control_flow(use_resource):
    def build():
        weight = tf.get_variable("weight", initializer=[0.5, -1.0], use_resource=use_resource)
        looped = repeat(3, lambda i, h: tf.sin(h * weight), tf.ones([2]))
        end = tf.cond(looped[0] > 0, lambda: looped * weight, lambda: -looped)
        return end, tf.gradients(end, weight)

    return build


def sparse_momentum_through_a_loop():
    table = tf.Variable([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    loss = repeat(2, lambda i, total: total + tf.reduce_sum(tf.gather(table, [i + 1]) ** 2), 0.0)
    return tf.train.MomentumOptimizer(0.1, 0.9).minimize(loss)


@tf.custom_gradient
def doubled_slope(x):
    return tf.sin(x), lambda dy: 2 * dy * tf.cos(x)


def overridden(x):
    with tf.get_default_graph().gradient_override_map({"Round": "Identity"}):
        return tf.round(x) * x


def three_way(x, index):
    return tf.case([(index < 0, lambda: x * x), (index < 2, lambda: tf.sin(x))], lambda: -x)


def reference_identity():
    counter = tf.Variable(1.0)
    return control_flow_ops.with_dependencies([counter.assign_add(1.0)], counter.op.outputs[0]) * 2


CASES = [
    Case("nested branches", nested_branches, positive(2), positive(2)),
    Case("loop", lambda x, w: repeat(3, lambda i, h: tf.tanh(tf.matmul(h, w)), x), floats(1, 2), floats(2, 2)),
    Case("loop of no turns", lambda x, w: repeat(0, lambda i, h: h * w, x), floats(2), floats(2)),
    Case("loop with fed turns", lambda x, n: repeat(n, lambda i, h: tf.sin(h) * x, x), floats(2), 4),
    Case(
        "loop with a limit",
        lambda x: tf.while_loop(lambda v: True, lambda v: v * x, [x], maximum_iterations=3),
        floats(),
    ),
    Case(
        "loop in a loop", lambda x: repeat(3, lambda i, h: repeat(i, lambda j, g: tf.sin(g * x) + h, h), x), floats(2)
    ),
    Case("loop that grows", lambda x: repeat(3, lambda i, h: tf.concat([h, h[-1:] * x], 0), x), floats(1, 2)),
    Case("loop with wide weights", wide_weights_in_a_loop, floats(2), floats(2), 3),
    Case("loop of no turns with wide weights", wide_weights_in_a_loop, floats(2), floats(2), 0),
    Case("unrolled", unrolled, floats(3, 2), floats(2, 2), tolerance=1e-4),
    Case("second derivative of a loop", second_derivative_of_a_power, positive(2), want=lambda x: 30 * x**4),
    Case("loop with a stopped variable", stopped_in_a_loop, floats(2), floats(2), order=0),
    Case("array that grows after a split", grown_after_a_split, floats(3)),
    Case("loop that swaps", swapping, floats(2), floats(2)),
    Case("loop whose next value is a capture", capture_as_next_value, floats(2), floats(2)),
    Case("branches in a loop", branches_in_a_loop, floats(2), floats(2)),
    Case("loop in a branch", loop_in_a_branch, floats(2), floats(2), 3),
    Case("loop in a branch not taken", loop_in_a_branch, floats(2), floats(2), 1),
    Case("loop in a branch in a loop", loop_in_a_branch_in_a_loop, floats(2), floats(2)),
    Case("hand-written branches in a loop", hand_written_branches_in_a_loop, floats(2)),
    Case("rows in a loop", rows_in_a_loop, floats(4, 2)),
    Case("rows in a branch", rows_in_a_branch, floats(3, 2), True),
    Case("rows in a branch not taken", rows_in_a_branch, floats(3, 2), False),
    Case(
        "gradient inside a loop", lambda x: repeat(2, lambda i, v: v - tf.gradients(tf.sin(v * x), v)[0], x), floats(2)
    ),
    Case("case", three_way, floats(2), 1),
    Case("case with no true predicate", lambda i: tf.case([(i < 0, lambda: i), (i > 9, lambda: -i)]), 1),
    Case("switch_case", lambda x, i: tf.switch_case(i, {1: lambda: x * x, 0: lambda: x}, lambda: -x), floats(2), 1),
    Case("vector as predicate", lambda p: tf.cond(p, lambda: 1, lambda: 2), [True, False]),
    Case("array in a loop", running_products, floats(3, 2)),
    Case("array split and concat", split_and_concat, floats(3, 2)),
    Case("array gather", lambda x: tf.TensorArray(x.dtype, 3).scatter([2, 0, 1], x * x).gather([1, 2]), floats(3, 2)),
    Case("array of strings", lambda x: tf.TensorArray(tf.string, 2).unstack(x).stack(), [b"a", b"\0"]),
    Case("array closed", closed_array, floats(2), order=0),
    Case("array read past its end", lambda i: tf.TensorArray(tf.int32, 1).write(0, 1).read(i), 1),
    Case("training in a loop", training_in_a_loop(False), modes=STATIC, runs=2),
    Case("training a resource in a loop", training_in_a_loop(True), modes=STATIC, runs=2),
    Case("gradient of a variable", variable_gradient_through_control_flow(False), modes=STATIC),
    Case("gradient of a resource", variable_gradient_through_control_flow(True), modes=STATIC),
    Case("sparse momentum through a loop", sparse_momentum_through_a_loop, modes=STATIC, runs=2),
    Case("custom gradient", doubled_slope, floats(3), order=0),
    Case("overridden gradient", overridden, floats(3), order=0),
    Case("stopped gradient", lambda x: x * tf.stop_gradient(x), floats(3), order=0),
    Case("prevented gradient", lambda x: tf.raw_ops.PreventGradient(input=x), floats(3)),
    Case("snapshot", lambda x: tf.raw_ops.Snapshot(input=x), floats(3)),
    Case("default value", lambda x: tf.placeholder_with_default(x, [None]), floats(3)),
    Case("reference identity", reference_identity, modes=STATIC, runs=2),
    Case("tuple", lambda x: tf.tuple([x * x, x + 1]), floats(2)),
    Case("hessian", lambda x: tf.hessians(tf.reduce_sum(tf.sin(x) * tf.reduce_sum(x)), x), floats(3), order=1),
]
