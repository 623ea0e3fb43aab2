# tensorflow: 0.12
"""contrib.layers in 0.12: conv2d takes any rank, and batch norm is not fused, so its moving variance is biased."""

import numpy as np
import tensorflow as tf
from report import report

layers = tf.contrib.layers
images = tf.pack(list(np.random.RandomState(0).randn(2, 2, 1, 3).astype(np.float32)))
outputs = layers.batch_norm(images, decay=0.5, scale=True, epsilon=1e-8, trainable=False)
statistics = tf.global_variables()
layers.repeat(images[0], 2, layers.conv2d, 2, 1)
layers.layer_norm(layers.fully_connected(layers.conv2d_transpose(images, 2, 2), 2))
report("variables", [[v.name, v.get_shape().as_list()] for v in tf.global_variables()])
with tf.Session() as sess:
    sess.run(tf.global_variables_initializer())
    sess.run(tf.get_collection(tf.GraphKeys.UPDATE_OPS))
    report("batch norm", sess.run([outputs] + statistics))
