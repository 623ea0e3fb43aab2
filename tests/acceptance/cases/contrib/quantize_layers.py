# tensorflow: 1.15
"""Where contrib.quantize puts its quantisers, and what folding batch norms makes."""

import numpy as np
import tensorflow as tf
from report import report, report_error
from tensorflow.contrib.quantize.python import (
    common,
    fold_batch_norms,
    graph_matcher,
    input_to_ops,
    quant_ops,
    quantize,
)

slim = tf.contrib.slim
IMAGES = np.random.RandomState(3).randn(2, 4, 4, 2).astype(np.float32)


def spread(shape, dtype=None, partition_info=None):
    return tf.constant(np.cos(np.arange(np.prod(shape)) * 1.7).reshape(shape), tf.float32)


def conv(x, scope, activation=tf.nn.relu, **options):
    return slim.conv2d(x, 2, 2, activation_fn=activation, weights_initializer=spread, scope=scope, **options)


def depthwise(x, scope, outputs=None, **options):
    return slim.separable_conv2d(x, outputs, 2, 2, weights_initializer=spread, scope=scope, **options)


def dense(x, scope, **options):
    return slim.fully_connected(tf.reshape(x, [2, 32]), 3, weights_initializer=spread, scope=scope, **options)


def scoped(scope, build):
    def network(x):
        with tf.variable_scope(scope):
            return build(x)

    return network


def with_options(**options):
    def network(x):
        with tf.variable_scope("v", **options):
            return conv(x, "c")

    return network


NETWORKS = {
    "no activation": lambda x: conv(x, "c", None) * 2,
    "no bias": lambda x: conv(x, "c", biases_initializer=None),
    "nothing after": lambda x: tf.tanh(conv(x, "c", None, biases_initializer=None)),
    "identity": lambda x: conv(x, "c", tf.identity),
    "identity then relu": lambda x: tf.nn.relu(tf.identity(conv(x, "c", None))),
    "bypass": scoped("a", lambda x: tf.nn.relu(x + conv(x, "b/c", None))),
    "bypass at the top": lambda x: tf.nn.relu(tf.add(conv(x, "c", None), x)),
    "bypass then identity": scoped("a", lambda x: tf.identity(conv(x, "c", None) + x)),
    "bypass alone": scoped("a", lambda x: tf.tanh(conv(x, "c", None) + x)),
    "bypass of two layers": scoped("a", lambda x: tf.nn.relu(conv(x, "c", None) + conv(x, "d", None))),
    "late bypass": scoped("a", lambda x: tf.tanh(conv(x, "c") + x)),
    "late bypass then relu": scoped("a", lambda x: tf.nn.relu(conv(x, "c") + x)),
    "both bypasses": scoped("a", lambda x: tf.tanh(x + tf.nn.relu6(conv(x, "c", None) + x))),
    "separable": lambda x: depthwise(x, "s", 3),
    "atrous": lambda x: depthwise(x, "s", rate=2),
    "atrous without bias": lambda x: conv(x, "s", rate=2, biases_initializer=None),
    "hard swish": scoped("a", lambda x: conv(conv(x, "c", lambda y: y * tf.nn.relu6(y + 3) / 6), "d")),
    "arithmetic": scoped("a", lambda x: conv(tf.nn.max_pool2d(conv(x, "c") * 2.0, 1, 1, "SAME") * 3.0 + 1, "d")),
    "gate": scoped("a", lambda x: conv(conv(x, "c") * tf.nn.relu6(conv(x, "e", None) + 3.0) * 0.5, "d")),
    "activation of arithmetic": scoped("a", lambda x: tf.nn.relu6(conv(x, "c") * 2.0 + 3.0) * 0.5),
    "sum of layers": scoped("a", lambda x: conv(conv(x, "c") + conv(x, "d") + conv(x, "e"), "f")),
    "resource": with_options(use_resource=True),
    "partitioned": with_options(partitioner=tf.fixed_size_partitioner(2)),
    "partitioned resource": with_options(partitioner=tf.fixed_size_partitioner(2), use_resource=True),
    "constant weights": lambda x: tf.nn.relu(tf.nn.conv2d(x, spread([1, 1, 2, 2]), [1] * 4, "SAME") + 1),
    "frozen": lambda x: tf.nn.relu(tf.nn.conv2d(x, tf.identity(spread([1, 1, 2, 2])), [1] * 4, "SAME") + 1),
    "already quantised": lambda x: tf.fake_quant_with_min_max_args(tf.identity(conv(x, "c"))),
    "unfolded norm": lambda x: conv(x, "c", normalizer_fn=slim.batch_norm),
}


def placed():
    return sorted(
        "%s(%s) -> %s"
        % (op.name, op.inputs[0].op.name, " ".join(sorted(each.name for each in op.outputs[0].consumers())))
        for op in tf.get_default_graph().get_operations()
        if op.type == "FakeQuantWithMinMaxVars"
    )


for title, network in sorted(NETWORKS.items()):
    with tf.Graph().as_default() as graph:
        tf.identity(tf.negative(network(tf.constant(IMAGES, name="x"))))
        quantize.Quantize(graph, False)
        report(title, placed())

with tf.Graph().as_default() as graph:
    NETWORKS["arithmetic"](tf.constant(IMAGES))
    quantize.Quantize(graph, False, quant_delay=5)
    report("arithmetic after a delay", [line.split("(")[0] for line in placed()])

with tf.Graph().as_default() as graph:
    conv(conv(tf.constant(IMAGES), "first"), "second")
    with tf.name_scope("open"):
        tf.contrib.quantize.experimental_create_eval_graph(scope="second")
    report("one scope", placed())
    tf.train.GradientDescentOptimizer(1).minimize(graph.get_tensor_by_name("second/Relu:0"))
    report_error("after the optimizer", tf.contrib.quantize.create_training_graph, "Training op found")

for layer, fused, training, scale in [
    (conv, 1, 1, 1),
    (depthwise, 0, 1, 1),
    (dense, 1, 1, 0),
    (dense, 0, 1, 0),
    (conv, 0, 0, 0),
    (depthwise, 1, 0, 1),
]:
    title = "%s fused=%d training=%d" % (layer.__name__, fused, training)
    with tf.Graph().as_default() as graph, tf.Session() as sess:
        x = tf.placeholder(tf.float32, IMAGES.shape, "x")
        norm = dict(fused=bool(fused), is_training=bool(training), scale=bool(scale), decay=0.5)
        y = tf.square(layer(x, "c", normalizer_fn=slim.batch_norm, normalizer_params=norm))
        fold_batch_norms.FoldBatchNorms(graph, bool(training), freeze_batch_norm_delay=3)
        report(title + " groups", common.BatchNormGroups(graph))
        report(
            title + " nodes",
            {
                op.name: [t.op.name for t in op.inputs]
                for op in graph.get_operations()
                if op.name.endswith(("_fold", "_Fold", "_mult", "/Relu"))
            },
        )
        slope = tf.gradients(y, tf.trainable_variables()[0])[0]
        sess.run(tf.global_variables_initializer())
        for step in range(4):
            results = sess.run([y, slope], {x: IMAGES + step})
            report("%s step %d" % (title, step), [each.ravel()[:6] for each in results], rtol=2e-3, atol=2e-3)
            if step == 0:
                sess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS), {x: IMAGES})
        quantize.Quantize(graph, False)
        report(title + " quantisers", placed())

with tf.Graph().as_default() as graph, tf.Session() as sess:
    y = tf.identity(conv(tf.constant(IMAGES), "c"))
    tf.contrib.quantize.experimental_create_training_graph(weight_bits=3, activation_bits=3, quant_delay=2)
    values = tf.constant(IMAGES[0, 0])
    direct = [
        quant_ops.LastValueQuantize(values, per_channel=True, symmetric=True, num_bits=3),
        quant_ops.MovingAvgQuantize(values, vars_collection="variables", narrow_range=True, num_bits=2),
        quant_ops.FixedQuantize(values * 9),
    ]
    sess.run(tf.global_variables_initializer())
    report("delay", [sess.run(y)[0, 0] for _ in range(3)])
    report("by hand", [[each.name for each in direct], sess.run(direct)])
    report("variables", [variable.name for variable in tf.global_variables()])

    weights = graph_matcher.OpTypePattern("*", name="weights")
    layer = graph_matcher.OpTypePattern("Conv2D|MatMul", inputs=[weights, "Const"], ordered_inputs=False)
    either = graph_matcher.OneofPattern([graph_matcher.OpTypePattern("BiasAdd", "bias", [layer, "*"]), layer])
    report(
        "matches",
        [
            [match.get_op(layer).name, match.get_tensor("weights").name, match.get_op("bias") is None]
            for match in graph_matcher.GraphMatcher(either).match_graph(graph)
        ],
    )
    consumers = input_to_ops.InputToOps(graph).ConsumerOperations(graph.get_operation_by_name("c/Conv2D"))
    report("consumers", [op.name for op in consumers])
