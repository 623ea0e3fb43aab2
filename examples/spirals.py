"""Tells three interleaved spirals apart. An ordinary TensorFlow 1 program: `stillflow run examples/spirals.py`."""

import os
import tempfile

import numpy as np
import tensorflow as tf

CLASSES = 3

tf.app.flags.DEFINE_integer("steps", 2000, "How many batches to train on.")
FLAGS = tf.app.flags.FLAGS


def spirals(rng, count):
    labels = rng.randint(CLASSES, size=count)
    radius = rng.uniform(0.1, 1, count)
    angle = 2 * np.pi * labels / CLASSES + 7 * radius + rng.normal(0, 0.2, count)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], 1), labels


def dense(inputs, units, name):
    with tf.variable_scope(name):
        weights = tf.get_variable("weights", [inputs.shape[1], units])
        biases = tf.get_variable("biases", [units], initializer=tf.zeros_initializer())
        return tf.matmul(inputs, weights) + biases


def main(_):
    tf.set_random_seed(0)
    rng = np.random.RandomState(0)
    points = tf.placeholder(tf.float32, [None, 2])
    labels = tf.placeholder(tf.int64, [None])
    hidden = tf.nn.relu(dense(tf.nn.relu(dense(points, 64, "first")), 64, "second"))
    logits = dense(hidden, CLASSES, "output")
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    accuracy = tf.reduce_mean(tf.to_float(tf.equal(tf.argmax(logits, 1), labels)))
    train = tf.train.AdamOptimizer(0.01).minimize(loss)
    saver = tf.train.Saver()

    with tempfile.TemporaryDirectory() as folder:
        with tf.Session() as sess:
            sess.run(tf.global_variables_initializer())
            for step in range(FLAGS.steps):
                value, _ = sess.run([loss, train], {(points, labels): spirals(rng, 128)})
                if step % 400 == 0:
                    print(f"step {step:4}  loss {value:.3f}")
            saver.save(sess, os.path.join(folder, "model"))
        with tf.Session() as sess:
            saver.restore(sess, tf.train.latest_checkpoint(folder))
            print(f"accuracy of the restored model: {sess.run(accuracy, {(points, labels): spirals(rng, 2000)}):.3f}")


if __name__ == "__main__":
    tf.app.run()
