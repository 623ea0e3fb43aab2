"""Arguments that are Python or NumPy values, and results whose dtype is not the input's."""

import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints

RANKED = ("constant", "rank")
PIXELS = np.linspace(0, 1, 12).reshape(1, 2, 2, 3)


def sparse():
    return tf.SparseTensor([[0, 0], [0, 1], [1, 0]], [1, 0, 1], [2, 2])


def looked_up(table):
    return tf.nn.embedding_lookup_sparse(table, sparse(), None)


def resized_to_its_own_size(image):
    sizes = [2, 3], tf.shape(image)[:2], tf.constant([2, 3]) * 1
    return [
        *(tf.image.resize_images(image, size) for size in sizes),
        tf.image.resize_images(image, [2, 3], preserve_aspect_ratio=True),
        tf.image.resize_image_with_pad(image, 4, 3),
    ]


CASES = [
    Case("transforms of lists", lambda: [tf.fft([1.0, 2.0]), tf.ifft([1j, 2])], modes=["constant"]),
    Case(
        "colours of arrays", lambda: [tf.image.rgb_to_hsv(PIXELS), tf.image.hsv_to_rgb([[0, 1, 1]])], modes=["constant"]
    ),
    Case("windows on arrays", lambda: [tf.nn.lrn(PIXELS), tf.nn.max_pool(PIXELS, 2, 1, "VALID")], modes=["constant"]),
    Case(
        "indices of arrays",
        lambda: [tf.invert_permutation(np.int64([1, 0])), tf.broadcast_dynamic_shape(np.int64([2, 1]), np.int32([3]))],
        modes=["constant"],
    ),
    Case("filter of an array", lambda x: tf.nn.convolution(x, PIXELS, "SAME"), floats(1, 2, 2, 2), modes=RANKED),
    Case("axis of a float", lambda x: tf.sort(x, 0.0), floats(3, 2), modes=RANKED),
    Case("no strings", lambda: tf.strings.regex_full_match(np.zeros([2, 0, 3], object), "a"), modes=["constant"]),
    Case("truncated floats", tf.truncatediv, floats(3), floats(3), order=0),
    Case("half embeddings", looked_up, floats(3, 2), dtypes=["float16"], tolerance=1e-3),
    Case("loss of an array", lambda: tf.nn.ctc_loss(sparse(), PIXELS[0], [2, 2]), modes=["constant"]),
    Case(
        "axis of an int64",
        lambda: tf.sparse.concat(np.int64(1), [sparse()] * 2, expand_nonconcat_dim=True),
        modes=["constant"],
    ),
    Case("own size", resized_to_its_own_size, ints(2, 3, 1, low=0, dtype="uint8"), modes=["constant"]),
]
