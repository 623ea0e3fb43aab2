# tensorflow: 1.15
"""slim's networks: every variable, end point, convolution and pooling, and the outputs of small ones."""

import zlib

import numpy as np
import tensorflow as tf
from report import report, report_error
from tensorflow.contrib.slim.nets import alexnet, inception, overfeat, resnet_v1, resnet_v2, vgg

slim = tf.contrib.slim


def checksum(lines):
    return [len(lines), zlib.crc32("\n".join(lines).encode())]


def describe(name, defaults, network, size):
    with slim.arg_scope(defaults):
        images = tf.placeholder(tf.float32, [1, size, size, 3])
        outputs, ends = network(images)
    ops = tf.get_default_graph().get_operations()
    windows = [op for op in ops if op.type in ("MaxPool", "AvgPool", "Conv2D") and "Batch" not in op.inputs[0].op.type]
    spreads = [op for op in ops if op.name.endswith("/stddev")]
    results = {
        "outputs": [outputs.name, outputs.shape.as_list(), len(tf.losses.get_regularization_losses())],
        "variables": checksum(["%s %s %s" % (v.name, v.shape, v.trainable) for v in slim.get_model_variables()]),
        "end points": checksum(["%s %s" % (key, value.shape) for key, value in ends.items()]),
        "spreads": checksum(["%s %.5f" % (op.name, tf.get_static_value(op.outputs[0])) for op in spreads]),
    }
    if "dilated" not in name:
        results["windows"] = checksum(
            [str([op.name, op.type, op.get_attr("strides"), op.get_attr("padding")]) for op in windows]
        )
    report(name, results)
    return images, outputs


def small(module, version, **options):
    block = getattr(module, version + "_block")
    blocks = [block("a", 2, 2, 2), block("b", 3, 2, 2), block("c", 3, 1, 1)]
    return lambda x: getattr(module, version)(x, blocks, 3, **options)


resnet_defaults, frozen = resnet_v1.resnet_arg_scope(), {"is_training": False}
for name, defaults, network, size in [
    ("alexnet", alexnet.alexnet_v2_arg_scope(), alexnet.alexnet_v2, 224),
    ("overfeat", overfeat.overfeat_arg_scope(), overfeat.overfeat, 231),
    ("vgg_a", vgg.vgg_arg_scope(), vgg.vgg_a, 224),
    ("vgg_16", vgg.vgg_arg_scope(), vgg.vgg_16, 224),
    ("vgg_19", vgg.vgg_arg_scope(), lambda x: vgg.vgg_19(x, spatial_squeeze=False), 256),
    ("inception_v1", inception.inception_v1_arg_scope(), lambda x: inception.inception_v1(x, **frozen), 224),
    ("inception_v2", inception.inception_v2_arg_scope(), lambda x: inception.inception_v2(x, **frozen), 112),
    ("inception_v3", inception.inception_v3_arg_scope(), lambda x: inception.inception_v3(x, **frozen), 299),
    ("resnet_v1_50", resnet_defaults, lambda x: resnet_v1.resnet_v1_50(x, 10, False), 224),
]:
    with tf.Graph().as_default():
        describe(name, defaults, network, size)

for name, network in [
    ("small v1", small(resnet_v1, "resnet_v1")),
    ("small v2", small(resnet_v2, "resnet_v2")),
    ("dilated v2", small(resnet_v2, "resnet_v2", output_stride=8, global_pool=False)),
]:
    with tf.Graph().as_default(), tf.Session() as sess:
        images, outputs = describe(name, resnet_defaults, network, 25)
        rng = np.random.RandomState(0)
        for variable in tf.trainable_variables():
            variable.load(rng.randn(*variable.shape.as_list()), sess)
        report(name + " values", sess.run(outputs, {images: rng.randn(1, 25, 25, 3)}), rtol=2e-3, atol=2e-3)

x = tf.zeros([1, 33, 33, 3])
report_error("stride", lambda: small(resnet_v1, "resnet_v1", output_stride=12)(x), "cannot be reached")
report_error("multiplier", lambda: inception.inception_v3(x, depth_multiplier=0), "not greater than zero")
