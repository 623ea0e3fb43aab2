import tensorflow as tf

from tests.ops.cases import Case, floats, ints, positive

nn = tf.nn
BOTH = ("float32", "float64")


def dense(labels, logits, **options):
    return nn.softmax_cross_entropy_with_logits(labels=labels, logits=logits, **options)


def dense_v2(scores, logits, axis=-1):
    """The gradient for the logits is true only of labels that sum to 1."""
    return nn.softmax_cross_entropy_with_logits_v2(scores / tf.reduce_sum(scores, axis, True), logits, axis)


def sparse(labels, logits):
    return nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits)


def sigmoid(labels, logits):
    return nn.sigmoid_cross_entropy_with_logits(labels=labels, logits=logits)


def weighted(labels, logits):
    return nn.weighted_cross_entropy_with_logits(labels, logits, 3.0)


def both_outputs(features, labels):
    loss, backprop = tf.raw_ops.SoftmaxCrossEntropyWithLogits(features=features, labels=labels)
    return loss, tf.stop_gradient(backprop)


EDGES = [0.0, 1.0, 0.3, 1.0, 0.0, 1.0], [0.0, 0.0, 0.0, 100.0, 100.0, -100.0]

CASES = [
    Case("softmax", dense, positive(2, 3), floats(2, 3), dtypes=(*BOTH, "float16"), order=0),
    Case("softmax of a vector", dense, positive(3), floats(3), order=0),
    Case("softmax along an axis", lambda *x: dense(*x, dim=1), positive(2, 3, 2), floats(2, 3, 2), order=0),
    Case("softmax with integer labels", dense, [[0, 1], [1, 0]], floats(2, 2)),
    Case("softmax with one row of labels", dense, positive(1, 3), floats(2, 3), order=0),
    Case("softmax of shapes that differ", dense, positive(2, 2), floats(2, 3)),
    Case("softmax of no rows", dense, positive(0, 3), floats(0, 3), order=0),
    Case("softmax v2", dense_v2, positive(2, 2, 3), floats(2, 2, 3), dtypes=BOTH, order=3),
    Case("softmax v2 along an axis", lambda *x: dense_v2(*x, axis=0), positive(3, 2), floats(3, 2)),
    Case("SoftmaxCrossEntropyWithLogits", both_outputs, floats(2, 3), positive(2, 3), order=0),
    Case("sparse", sparse, [2, 0], floats(2, 3), dtypes=(*BOTH, "float16"), order=3),
    Case("sparse sequences", sparse, ints(2, 2, low=0, high=3, dtype="int64"), floats(2, 2, 3)),
    Case("sparse scalar", sparse, 1, floats(3)),
    Case("sparse of no rows", sparse, ints(0), floats(0, 3)),
    Case("sparse label too large", sparse, [3, 0], floats(2, 3)),
    Case("sparse label negative", sparse, [-1, 0], floats(2, 3)),
    Case("sparse labels transposed", sparse, ints(1, 2, low=0, high=3), floats(2, 1, 3)),
    Case("sparse labels of the wrong rank", sparse, ints(2, 3, low=0, high=3), floats(2, 3)),
    Case("sparse labels too few", sparse, [0], floats(2, 3)),
    Case("sigmoid", sigmoid, positive(2, 3), floats(2, 3), dtypes=BOTH),
    Case("sigmoid at the edges", sigmoid, *EDGES, order=0),
    Case("sigmoid of shapes that differ", sigmoid, positive(3), floats(2, 3), modes=("constant", "rank")),
    Case("weighted", weighted, positive(2, 3), floats(2, 3), dtypes=BOTH),
    Case("weighted at the edges", weighted, *EDGES, order=0),
    Case("log_poisson_loss", nn.log_poisson_loss, positive(4), floats(4)),
    Case("full log_poisson_loss", lambda *x: nn.log_poisson_loss(*x, compute_full_loss=True), positive(8), floats(8)),
    Case("l2_loss", nn.l2_loss, floats(2, 3), dtypes=BOTH),
    Case("l2_loss of nothing", nn.l2_loss, floats(0)),
]
