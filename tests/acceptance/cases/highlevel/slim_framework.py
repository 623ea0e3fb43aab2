# tensorflow: 1.15
"""contrib.framework and the rest of slim: arg_scope, finding and restoring variables, optimize_loss, summaries."""

import numpy as np
import tensorflow as tf
from report import report, report_error
from tensorflow.python.layers import utils as layer_utils

slim, framework = tf.contrib.slim, tf.contrib.framework


def names(items):
    return [item.name for item in items]


@slim.add_arg_scope
def triple(a, b=0, c=0):
    return [a, b, c]


with slim.arg_scope([triple], b=1) as outer, slim.arg_scope([triple], c=2):
    seen = [triple(0), triple(0, c=5), list(slim.current_arg_scope().values())]
    with slim.arg_scope(outer):
        seen.append(triple(0))
report("arg_scope", seen + [triple(0), slim.has_arg_scope(triple), slim.has_arg_scope(names)])

with tf.Graph().as_default(), tf.Session() as sess:
    with tf.variable_scope("a"), slim.arg_scope([slim.model_variable], initializer=tf.ones_initializer()):
        w, b = slim.model_variable("w", [2]), slim.variable("b", [], trainable=False)
    with tf.variable_scope("ab"):
        other = slim.variable("w", [2, 1], device="/cpu:0")
        slim.add_model_variable(other)
    local, zeroed = slim.local_variable(1, name="l"), slim.global_variable([5.0], name="g")
    found = [slim.get_variables("a"), slim.get_variables("a/"), slim.get_variables_by_suffix("w")]
    found += [slim.get_variables_by_name("b"), slim.get_model_variables(), slim.get_local_variables()]
    found += [slim.get_trainable_variables("ab"), slim.get_variables_to_restore(["a"], ["ab"])]
    found += [slim.filter_variables([w, b, other], ["w"], ["ab"]), [slim.get_unique_variable("a/w")]]
    report("found", [names(each) for each in found] + [other.device, slim.get_variable_full_name(w)])
    report("sizes", [slim.model_analyzer.analyze_vars([w, other]), slim.model_analyzer.tensor_description(other)])
    zero = slim.zero_initializer(zeroed)
    report("zeroed", sess.run(zero))
    report_error("zeroed twice", lambda: sess.run(zero), "already initialized")
    slim.assign_from_values_fn({"a/w": np.array([3, 4]), "a/b": np.array(5)})(sess)
    path = tf.train.Saver([w, b]).save(sess, "./model")
    sess.run(*slim.assign_from_values({"a/w": np.zeros(2)}))
    sess.run(*slim.assign_from_checkpoint(path, [w, other], ignore_missing_vars=True))
    slim.assign_from_checkpoint_fn(path, {"a/w": other, "gone": b}, True, reshape_variables=True)(sess)
    report("restored", sess.run([w, b, other]))
    report_error("missing", lambda: slim.assign_from_checkpoint(path, [other]), "missing variable")

with tf.Graph().as_default() as graph, tf.Session() as sess:
    x, flag = tf.placeholder(tf.float32, name="x"), tf.placeholder(tf.bool, [], "flag")
    pair = framework.with_shape([2], x)
    chosen = framework.smart_case([(False, lambda: 1 / 0), (flag, lambda: pair)], lambda: -pair)
    nested = framework.py_func(lambda a, k: {"sum": a + k}, [pair], {"k": pair}, {"sum": tf.float32}, {"sum": [2]})
    squeezed = framework.remove_squeezable_dimensions(tf.ones([2, 1]), tf.zeros([2]))
    fetches = [chosen, nested, framework.reduce_sum_n([pair, pair]), framework.with_same_shape(x, pair), squeezed]
    fetches += [layer_utils.smart_cond(flag, lambda: pair, lambda: 2 * pair), slim.dense_to_sparse([[1, 0, 2]]).indices]
    report("tensors", sess.run(fetches, {x: [1, 2], flag: False}))
    report("placeholders", sorted(names(framework.get_placeholders(graph))))
    report_error("wrong shape", lambda: sess.run(pair, {x: [1, 2, 3]}), "Wrong shape")
    report_error("no integer", lambda: framework.assert_scalar_int(1.0), "Expected integer")
    report("penalty", sess.run(slim.apply_regularization(slim.l1_regularizer(0.5), [pair, pair]), {x: [1, -2]}))
    slim.summarize_activation(tf.nn.relu6(pair))
    slim.summarize_tensors([pair[0]])
    slim.summaries.add_zero_fraction_summaries([x], "z")
    slim.summaries.add_scalar_summary(pair[1], "second", "p")
    event = tf.Summary.FromString(sess.run(tf.summary.merge_all(), {x: [0, 7]}))
    report("summaries", [value.simple_value for value in event.value])

report(
    "lengths",
    [
        [layer_utils.conv_output_length(7, 3, padding, 2), layer_utils.deconv_output_length(4, 3, padding, 2)]
        + [layer_utils.conv_input_length(4, 3, padding, 2)]
        for padding in ("valid", "same", "full")
    ],
)

for number, options in enumerate(
    [
        dict(optimizer="SGD", clip_gradients=0.5, summaries=slim.OPTIMIZER_SUMMARIES),
        dict(optimizer="Momentum", gradient_multipliers={"w:0": 0.5}, increment_global_step=False),
        dict(optimizer=tf.train.AdamOptimizer, learning_rate_decay_fn=lambda rate, step: rate / tf.to_float(step + 1)),
        dict(optimizer=tf.train.GradientDescentOptimizer(0.4), clip_gradients=slim.adaptive_clipping_fn(0.1, 0.5)),
    ]
):
    with tf.Graph().as_default(), tf.Session() as sess:
        w, count = tf.Variable([1.0, -2.0], name="w"), tf.Variable(0, trainable=False, name="count")
        tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, count.assign_add(1))
        train = slim.optimize_loss(tf.reduce_sum(w * w), slim.get_or_create_global_step(), 0.1, **options)
        sess.run(tf.global_variables_initializer())
        for _ in range(3):
            sess.run(train)
        values = {variable.name: np.asarray(sess.run(variable)) for variable in tf.global_variables()}
        report("optimize_loss %d" % number, [values, names(tf.get_collection(tf.GraphKeys.SUMMARIES))])
report_error("unknown optimizer", lambda: slim.optimize_loss(0.0, None, 0.1, "Best"), "Optimizer name should be")
