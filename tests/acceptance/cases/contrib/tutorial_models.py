# tensorflow: 0.12
"""word2vec's ops and the CIFAR-10 tutorial."""

import os

import numpy as np
import tensorflow as tf
from report import report
from tensorflow.models.embedding import gen_word2vec
from tensorflow.models.image.cifar10 import cifar10, cifar10_input

rng = np.random.RandomState(3)
with open("text", "w") as file:
    file.write(" ".join(rng.permutation(["w%d" % n for n in range(12) for _ in range(n * n)])) + "\n")
with tf.Graph().as_default(), tf.Session() as sess:
    for subsample in 0, 0.01:
        pairs = list(gen_word2vec.skipgram("text", 2500, 3, 5, subsample))
        for step in range(3):
            found = sess.run(pairs)
            report("pairs %s %d" % (subsample, step), found[:5] + [found[5][-8:], found[6][-8:]])
    # All noise is word 2, so the steps are the same on every run.
    tables = [tf.Variable(rng.randn(3, 19).astype(np.float32) / 2) for _ in range(2)]
    train = gen_word2vec.neg_train(tables[0], tables[1], [0, 1, 0, 2], [1, 2, 0, 1], 0.3, [0, 0, 5], 2)
    sess.run(tf.global_variables_initializer())
    sess.run(train)
    report("vectors", sess.run(tables))

os.makedirs("cifar-10-batches-bin")
for name in ["test_batch"] + ["data_batch_%d" % n for n in range(1, 6)]:
    ((np.arange(3073) ** 2 + 4) % 251).astype(np.uint8).tofile("cifar-10-batches-bin/%s.bin" % name)
tf.app.flags.FLAGS.data_dir, tf.app.flags.FLAGS.batch_size = ".", 2
cifar10_input.NUM_EXAMPLES_PER_EPOCH_FOR_TRAIN = cifar10_input.NUM_EXAMPLES_PER_EPOCH_FOR_EVAL = 10
with tf.Session() as sess:
    distorted = cifar10.distorted_inputs()[0]
    images, labels = cifar10.inputs(True)
    coordinator = tf.train.Coordinator()
    threads = tf.train.start_queue_runners(sess, coordinator)
    report("distorted", sess.run(distorted).std((1, 2, 3)), atol=1e-3)
    report("images", sess.run([images[0, :2, :2], labels]), atol=1e-4)
    logits = cifar10.inference(tf.constant(rng.randn(2, 24, 24, 3).astype(np.float32)))
    loss = cifar10.loss(logits, tf.constant([3, 7]))
    train = cifar10.train(loss, tf.Variable(0, trainable=False))
    sess.run(tf.global_variables_initializer())
    sess.run([v.assign(rng.randn(*v.get_shape().as_list()) * 0.03).op for v in tf.trainable_variables()])
    report("names", [v.op.name for v in tf.trainable_variables()] + [logits.op.name, train.name])
    report("before", sess.run([logits, loss]), rtol=1e-3, atol=1e-4)
    sess.run(train)
    report("after", sess.run(loss), rtol=1e-3)
    coordinator.request_stop()
    coordinator.join(threads)
