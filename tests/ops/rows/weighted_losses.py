import tensorflow as tf

from tests.ops.cases import Case, floats

RANKED = ("constant", "rank")
LABELS, SCORES = [[0.0, 1, 0], [1, 0, 0]], floats(2, 3, low=0.1, high=0.9)
ELEMENTWISE = [
    "absolute_difference",
    "log_loss",
    "mean_squared_error",
    "mean_pairwise_squared_error",
    "sigmoid_cross_entropy",
]


def elementwise(labels, scores, weights):
    losses = [getattr(tf.losses, name)(labels, scores, weights) for name in [*ELEMENTWISE, "hinge_loss"]]
    losses.append(tf.losses.huber_loss(labels, scores, weights, 0.4))
    return losses, tf.losses.get_total_loss()


def by_row(labels, scores, weights):
    return [
        tf.losses.cosine_distance(labels, scores, 1, weights),
        tf.losses.softmax_cross_entropy(labels, scores, weights[:, 0], 0.2),
        tf.losses.sparse_softmax_cross_entropy([[1], [0]], scores, weights),
        tf.losses.sigmoid_cross_entropy(labels, scores, weights, 0.2),
    ]


def reductions(losses, weights):
    return [tf.losses.compute_weighted_loss(losses, weights, reduction=each) for each in tf.losses.Reduction.all()]


def old_losses(labels, scores, weights):
    old = tf.contrib.losses
    losses = [getattr(old, name)(scores, labels, weights) for name in ELEMENTWISE]
    losses += [old.hinge_loss(scores, labels), old.softmax_cross_entropy(scores, labels, weights, 0.1)]
    losses += [
        old.cosine_distance(scores, labels, 1, weights),
        old.sparse_softmax_cross_entropy(scores, [1, 0], weights),
    ]
    return losses, old.compute_weighted_loss(scores, weights), old.get_total_loss()


def embedded(x):
    learning, labels = tf.contrib.losses.metric_learning, tf.constant([0, 1, 0, 2, 1, 0])
    pairs = [learning.contrastive_loss(labels % 2, x, x[::-1], 3.0), learning.npairs_loss(labels, x, x[::-1], 0.1)]
    return pairs, learning.triplet_semihard_loss(labels, x), learning.lifted_struct_loss(labels, x)


def broadcast(weights, values):
    from tensorflow.python.ops import weights_broadcast_ops

    return weights_broadcast_ops.broadcast_weights(weights, values)


def squeezed(labels, predictions):
    from tensorflow.python.ops import confusion_matrix

    return confusion_matrix.remove_squeezable_dimensions(labels, predictions)


CASES = [
    Case("elementwise", elementwise, LABELS, SCORES, [[2.0, 0, 1], [0.5, 1, 3]], order=0, modes=("constant",)),
    Case("elementwise with one weight", elementwise, LABELS, SCORES, 2.0, order=0, modes=("unknown",)),
    Case("by row", by_row, LABELS, SCORES, [[2.0], [0]], order=0, modes=("unknown",)),
    Case("reductions", reductions, SCORES, [[2.0, 0, 1]], order=0, modes=RANKED),
    Case("reductions with no weight", reductions, SCORES, 0.0, order=0, modes=("rank",)),
    Case("contrib", old_losses, LABELS, SCORES, [1.5, 0], order=0, modes=("rank",)),
    Case("contrib with one weight", old_losses, LABELS, SCORES, 1.5, order=0, modes=("constant",)),
    Case("metric learning", embedded, floats(6, 2), order=0, modes=("constant",)),
    Case("broadcast", broadcast, floats(2, 1), floats(2, 3), order=0),
    Case("broadcast of lower rank", broadcast, floats(3), floats(2, 3)),
    Case("broadcast of another size", broadcast, floats(2, 2), floats(2, 3)),
    Case("squeezed labels", squeezed, floats(2, 1), floats(2)),
    Case("squeezed predictions", squeezed, floats(2), floats(2, 1)),
]
