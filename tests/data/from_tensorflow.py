"""Run with TensorFlow 1.15, this writes from_tensorflow.meta.gz beside itself."""

import gzip
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import function

PATH = Path(__file__).with_suffix(".meta.gz")


def grow(n):
    return tf.while_loop(lambda m: m < 20, lambda m: m * 2, [tf.cond(n > 1, lambda: n, lambda: n + 2)])


def build():
    backward = function.Defun(tf.float32, tf.float32, func_name="backward")(lambda x, dy: dy * 10)
    forward = function.Defun(tf.float32, func_name="forward", grad_func=backward)(lambda x: tf.nn.relu(x))
    square = function.Defun(tf.float32, func_name="square")(lambda x: forward(x) * x)
    x, gain = tf.constant(3.0), tf.Variable(np.int64(3), use_resource=True)
    numbers = tf.data.Dataset.range(6)
    grown = numbers.shuffle(4, seed=1).map(grow, 2).batch(6).prefetch(1).make_one_shot_iterator()
    windows = numbers.window(4).flat_map(lambda window: window.map(lambda n: n * gain).batch(4))
    padded = windows.padded_batch(2, [None]).make_initializable_iterator()
    tf.add_to_collection("initializers", padded.initializer)
    for tensor in [tf.gradients(square(x), x)[0], grown.get_next(), padded.get_next()]:
        tf.add_to_collection("results", tensor)


def results():
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        sess.run(tf.get_collection("initializers"))
        return [value.tolist() for value in sess.run(tf.get_collection("results"))]


if __name__ == "__main__":
    build()
    PATH.write_bytes(gzip.compress(tf.train.export_meta_graph().SerializeToString()))
    print(results())
