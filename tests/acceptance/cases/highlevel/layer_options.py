# tensorflow: 1.15
"""The options of tf.layers, Keras's layers and slim: variables, outputs, gradients, losses and updates."""

import numpy as np
import tensorflow as tf
from report import report, report_error

slim, layers, keras = tf.contrib.slim, tf.layers, tf.keras.layers
SHAPES = {2: [4, 4], 3: [4, 5, 4], 4: [4, 5, 6, 4], 5: [2, 3, 4, 3, 2]}
l2, first = slim.l2_regularizer(0.1), "channels_first"


def digest(array):
    """A few numbers that depend on every element and its place."""
    array = np.asarray(array, np.float64)
    return [list(array.shape), np.dot(np.random.RandomState(0).randn(2, array.size), array.ravel()).tolist()]


def in_both_formats(layer, x):
    """TensorFlow has few channels-first kernels for the CPU, but it has their shapes."""
    return tf.constant(layer(x, data_format=first).shape.as_list()[1:], tf.float32) + tf.reduce_sum(x)


def partitioned(x, training):
    with tf.variable_scope("parts", partitioner=tf.fixed_size_partitioner(2), initializer=tf.ones_initializer()):
        x = slim.fully_connected(x, 4, weights_regularizer=l2, variables_collections=["chosen"])
        return layers.batch_normalization(x, training=training)


def adjust(shape):
    return tf.fill(shape[-1:], 1.5), tf.fill(shape[-1:], 0.25)


class Outer(keras.Layer):
    def __init__(self):
        super().__init__()
        self.parts = [keras.Dense(3, "tanh", kernel_regularizer="l2", activity_regularizer="l1")]
        self.norm = keras.BatchNormalization(momentum=0.5)

    def call(self, x, training=None):
        return self.norm(self.parts[0](x))


def nested_keras(x, training):
    layer = Outer()
    outputs = layer(x, training=training)
    report("keras weights", [[v.name for v in each] for each in (layer.trainable_weights, layer.weights)])
    for loss in layer.losses:
        tf.add_to_collection(tf.GraphKeys.REGULARIZATION_LOSSES, loss)
    for update in layer.get_updates_for(x):
        tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, update)
    return outputs


clipping = {"rmax": 1.2, "rmin": 0.9, "dmax": 0.3}
CASES = [
    (3, lambda x, t: layers.dense(x, 2, "relu", activity_regularizer=l2, bias_regularizer=l2)),
    (3, lambda x, t: layers.conv1d(x, 2, 2, padding="causal", dilation_rate=2)),
    (3, lambda x, t: layers.conv1d(x, 2, 3, 2, "SAME", use_bias=False)),
    (4, lambda x, t: layers.conv2d(x, 2, [2, 3], dilation_rate=(2, 1), padding="same")),
    (5, lambda x, t: layers.conv3d(x, 2, 2, (1, 2, 1))),
    (4, lambda x, t: layers.conv2d_transpose(x, 2, (3, 1), 2)),
    (5, lambda x, t: layers.conv3d_transpose(x, 1, 2, 2, "same")),
    (4, lambda x, t: keras.Conv2DTranspose(2, 3, 2, "same", output_padding=(0, 1))(x)),
    (4, lambda x, t: keras.Conv2DTranspose(2, 2, dilation_rate=2)(x)),
    (3, lambda x, t: layers.separable_conv1d(x, 3, 2, 2, depth_multiplier=2)),
    (4, lambda x, t: layers.separable_conv2d(x, 3, 2, dilation_rate=2, pointwise_regularizer=l2)),
    (4, lambda x, t: keras.DepthwiseConv2D(2, 2, "same", 2, activation="softmax")(x)),
    (3, lambda x, t: layers.max_pooling1d(x, 2, 1) + layers.average_pooling1d(x, 2, 1)),
    (4, lambda x, t: layers.average_pooling2d(x, (3, 2), 2, "same") * keras.MaxPool2D(padding="same")(x)),
    (5, lambda x, t: layers.max_pooling3d(x, 2, 1) - layers.average_pooling3d(x, 2, 1)),
    (4, lambda x, t: layers.flatten(x, data_format=first)),
    (
        4,
        lambda x, t: in_both_formats(lambda x, **k: layers.conv2d_transpose(layers.conv2d(x, 3, 2, **k), 2, 2, **k), x),
    ),
    (3, lambda x, t: in_both_formats(lambda x, **k: layers.max_pooling1d(layers.conv1d(x, 3, 2, **k), 2, 1, **k), x)),
    (2, lambda x, t: layers.dropout(x, 0.3, [1, 4], seed=3, training=t)),
    (4, lambda x, t: layers.batch_normalization(x, momentum=0.5, center=False, epsilon=1e-7, training=t)),
    (4, lambda x, t: layers.batch_normalization(x, 1, 0.5, scale=False, fused=False, training=t)),
    (4, lambda x, t: layers.batch_normalization(x, [1, 3], 0.5, gamma_regularizer=l2, training=t)),
    (4, lambda x, t: layers.batch_normalization(x, training=True, trainable=False)),
    (3, lambda x, t: layers.batch_normalization(x, momentum=0.5, virtual_batch_size=2, training=t)),
    (3, lambda x, t: layers.batch_normalization(x, momentum=0.5, adjustment=adjust, training=t)),
    (2, lambda x, t: layers.batch_normalization(x, momentum=0.5, renorm=True, renorm_momentum=0.7, training=t)),
    (4, lambda x, t: slim.batch_norm(x, 0.5, renorm=True, renorm_clipping=clipping, is_training=t)),
    (2, lambda x, t: slim.batch_norm(x, 0.5, scale=True, trainable=False, is_training=t)),
    (2, lambda x, t: slim.batch_norm(x, 0.5, fused=False, param_regularizers={"beta": l2}, is_training=t)),
    (4, lambda x, t: slim.batch_norm(x, 0.5, scale=True, zero_debias_moving_mean=True, is_training=t)),
    (3, lambda x, t: slim.batch_norm(x, 0.5, scale=True, batch_weights=[1.0, 2, 0, 1], is_training=t)),
    (3, lambda x, t: slim.batch_norm(x, 0.5, updates_collections=None, data_format="NCHW", is_training=t)),
    (4, lambda x, t: slim.batch_norm(x, variables_collections={"moving_mean": ["chosen"]}, updates_collections="x")),
    (3, lambda x, t: slim.conv1d(x, 2, 2, rate=2, biases_regularizer=l2, variables_collections=["chosen"])),
    (5, lambda x, t: slim.avg_pool3d(slim.convolution(x, 2, 2, biases_initializer=None), 2)),
    (5, lambda x, t: slim.max_pool3d(slim.conv3d_transpose(slim.conv3d(x, 1, 1), 1, 2, 2), 2)),
    (4, lambda x, t: slim.conv2d_transpose(x, 2, 3, 2, "VALID", normalizer_fn=slim.instance_norm)),
    (4, lambda x, t: slim.conv2d(x, 2, 1, normalizer_fn=layers.batch_normalization)),
    (4, lambda x, t: slim.separable_conv2d(x, 3, 2, 2, weights_regularizer=slim.l1_l2_regularizer(0.1, 0.2))),
    (4, lambda x, t: slim.separable_conv2d(x, None, 2, rate=2, weights_regularizer=slim.l1_regularizer(0.1))),
    (4, lambda x, t: slim.bias_add(slim.conv2d_in_plane(x, [1, 2], padding="VALID"), tf.tanh, regularizer=l2)),
    (4, lambda x, t: slim.repeat(slim.pool(x, 2, "AVG", dilation_rate=2), 2, slim.conv2d, 2, 1)),
    (3, lambda x, t: slim.stack(slim.relu6(slim.elu(x, 3), 3), slim.linear, [2, 3], scope="linear")),
    (3, lambda x, t: slim.legacy_relu(slim.legacy_linear(x, 3, weight_regularizer=l2), 2)),
    (3, lambda x, t: slim.layer_norm(x, begin_norm_axis=-1) + slim.layer_norm(x, False, begin_params_axis=1)),
    (4, lambda x, t: slim.instance_norm(x, data_format="NCHW")),
    (4, lambda x, t: slim.group_norm(x, 2) + slim.group_norm(x, 3, 2, [1], mean_close_to_zero=True)),
    (3, lambda x, t: slim.maxout(slim.softmax(slim.unit_norm(x, 1)), 2)),
    (4, lambda x, t: slim.spatial_softmax(slim.gdn(x))),
    (4, lambda x, t: slim.sequence_to_images(slim.images_to_sequence(x) * tf.range(6.0)[:, None, None], 5)),
    (2, lambda x, t: slim.scale_gradient(slim.dropout(x, 0.7, is_training=t, seed=1), 3.0)),
    (2, lambda x, t: slim.one_hot_encoding([0, 3, 1, 1], 4, 2.0) * slim.layers.poincare_normalize(x)),
    (2, lambda x, t: slim.embed_sequence([[1, 1, 0, 2]], 3, 4, unique=True, regularizer=l2) * x),
    (2, lambda x, t: slim.bow_encoder([[1, 2, 0]], 3, 4) * slim.bow_encoder([[1, 2, 0]], 3, 4, False) * x),
    (2, partitioned),
    (2, nested_keras),
]
for number, (rank, build) in enumerate(CASES):
    with tf.Graph().as_default(), tf.Session() as sess:
        rng = np.random.RandomState(number)
        x, training = tf.placeholder(tf.float32, [None] + SHAPES[rank][1:]), tf.placeholder(tf.bool, [])
        y = build(x, training)
        variables = tf.global_variables()
        kept = [slim.get_model_variables(), tf.get_collection("chosen")]
        report(
            "%d graph" % number,
            [y.shape.as_list(), len(tf.get_collection("update_ops")), len(tf.get_collection("x"))]
            + [" ".join("%s%s%s" % (v.op.name, v.shape, "*" * v.trainable) for v in variables)]
            + [[variables.index(v) for v in collection] for collection in kept],
        )
        sess.run(tf.global_variables_initializer())
        for variable in tf.trainable_variables():
            variable.load(rng.uniform(-1, 1, variable.shape.as_list()), sess)
        fetches = [y, tf.losses.get_regularization_loss(), tf.gradients(tf.sin(y), x)[0]]
        feeds = [{x: rng.randn(*SHAPES[rank]) + 1, training: flag} for flag in (True, False, True, False)]
        results = sess.run(fetches, feeds[0])
        for feed in feeds[:3]:
            sess.run(tf.get_collection("update_ops"), feed)
        results += [sess.run(y, feeds[3])] + sess.run([v for v in variables if not v.trainable])
        report("%d values" % number, [digest(each) for each in results], rtol=1e-3, atol=1e-3)

x = tf.placeholder(tf.float32, [None, 6, 6, 4], "x")
with tf.variable_scope("s", regularizer=l2), tf.name_scope("n"):
    outputs = [layers.dense(x, 2, kernel_regularizer=l2), layers.dense(x, 2, reuse=True), keras.Dense(2)(x)]
    outputs += [layers.conv2d(x, 2, 2), layers.batch_normalization(x), layers.max_pooling2d(x, 2, 2, name="p")]
    with slim.arg_scope([slim.conv2d, slim.max_pool2d, slim.flatten, slim.dropout], outputs_collections="ends"):
        outputs += [slim.conv2d(x, 2, 2), slim.max_pool2d(x, 2), slim.max_pool2d(x, 2), slim.flatten(x)]
        outputs += [slim.dropout(x, is_training=False), slim.layer_norm(x), slim.batch_norm(x)]
report("op names", [each.name for each in outputs + tf.losses.get_regularization_losses()])
report("end points", list(slim.utils.convert_collection_to_dict("ends")))

for layer in [
    keras.Dense(2, "relu", kernel_regularizer="l2", kernel_constraint="max_norm", input_shape=(3,), name="a"),
    keras.Conv2D(2, 3, 2, kernel_initializer="he_normal", bias_initializer="uniform", name="b"),
    keras.AveragePooling2D(3, name="c"),
    keras.BatchNormalization(name="d"),
    keras.Dropout(0.1, name="e"),
    keras.Flatten(name="f"),
]:
    twin = type(layer).from_config(layer.get_config())
    report("config " + layer.name, [twin.get_config(), twin.compute_output_shape(x.shape).as_list()])

with tf.Session() as sess:
    w = tf.constant([[3.0, -4], [0.1, 0.2], [7, -0.5]])
    names = [
        "linear",
        "relu",
        "elu",
        "selu",
        "softmax",
        "softplus",
        "softsign",
        "tanh",
        "sigmoid",
        "exponential",
        "hard_sigmoid",
    ]
    values = [tf.keras.activations.get(name)(w) for name in names]
    values += [tf.keras.activations.relu(w, *options) for options in [(0.1,), (0, 6), (0.1, 2, 0.15)]]
    values += [tf.keras.activations.elu(w, 0.5), tf.keras.regularizers.l1_l2(0.1, 0.2)(w)]
    values += [tf.keras.constraints.get(name)(w) for name in ("max_norm", "non_neg", "unit_norm")]
    values += [tf.keras.constraints.MinMaxNorm(1, 2, 0.5, 1)(w)]
    values += [
        tf.keras.initializers.get({"class_name": name, "config": {"seed": 1}})([3]) for name in ("uniform", "normal")
    ]
    report("keras functions", [digest(each) for each in sess.run(values)])

flat = tf.placeholder(tf.float32, [None, 4])
dense = layers.Dense(2)
dense(flat)
for name, action, *words in [
    ("rank", lambda: layers.conv2d(flat, 2, 2), "is incompatible with the layer", "expected ndim=4, found ndim=2"),
    ("depth", lambda: dense(flat[:, :3]), "expected axis -1 of input shape to have value 4"),
    ("channels", lambda: layers.conv2d(tf.placeholder(tf.float32, [1, 2, 2, None]), 2, 2), "channel dimension"),
    ("window", lambda: layers.conv2d(x, 2, (1, 2, 3)), "kernel_size"),
    ("strides", lambda: layers.max_pooling2d(x, 2, None), "strides"),
    ("padding", lambda: layers.conv2d(x, 2, 2, padding="x"), "padding"),
    ("format", lambda: layers.conv2d(x, 2, 2, data_format="x"), "data_format"),
    ("axis", lambda: layers.batch_normalization(x, axis=7), "Invalid axis"),
    ("integers", lambda: layers.dense(tf.constant([[1]]), 2), "non-floating point"),
    ("activation", lambda: keras.Dense(2, "nope"), "Unknown activation function"),
    ("conv2d rank", lambda: slim.conv2d(x[0], 2, 2), "expects input with rank 4"),
    ("integer scale", lambda: slim.l2_regularizer(1), "cannot be an integer"),
    ("groups", lambda: slim.group_norm(x, 3), "not commensurate"),
]:
    report_error(name, action, *words)
