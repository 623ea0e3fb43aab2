"""What the tests of tf.data share. test_datasets.py also passes on TensorFlow 1.15."""

import numpy as np
import tensorflow as tf


def plain(value):
    if isinstance(value, tf.SparseTensorValue):
        return [part.tolist() for part in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(map(plain, value))
    return value if isinstance(value, bytes) else np.asarray(value).tolist()


def drain(sess, element, most=200):
    """Plain values, with the name of each error's class in its place."""
    results = []
    while len(results) < most:
        try:
            results.append(plain(sess.run(element)))
        except tf.errors.OutOfRangeError:
            break
        except tf.errors.OpError as error:
            results.append(type(error).__name__)
    return results


def items(dataset, most=200):
    iterator = dataset.make_initializable_iterator()
    element = iterator.get_next()
    with tf.Session() as sess:
        sess.run([tf.global_variables_initializer(), tf.group(*tf.get_collection(tf.GraphKeys.TABLE_INITIALIZERS))])
        sess.run(iterator.initializer)
        return drain(sess, element, most)
