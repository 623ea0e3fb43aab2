# tensorflow: 1.15
"""Seeded k-means, sharded WALS with its losses, the estimators on contrib.learn, and the losses of boosted trees."""

import numpy as np
import tensorflow as tf
from report import report
from tensorflow.contrib.boosted_trees.python.utils import losses
from tensorflow.contrib.factorization.python.ops import clustering_ops, gmm_ops

lib = tf.contrib.factorization
rng = np.random.RandomState(5)
POINTS = (rng.randn(30, 2) + rng.randint(3, size=(30, 1)) * 4 - 3).astype(np.float32)
ROWS, COLS = rng.rand(3, 2).astype(np.float32), rng.rand(4, 2).astype(np.float32)
PLACES, VALUES = np.int64([[2, 0], [0, 2], [1, 1], [0, 0], [2, 3]]), [5.0, 1.0, 3.0, 4.0, 2.0]
CLOSE = {"rtol": 2e-3, "atol": 1e-3}

for start, metric, steps in [
    ("random", "squared_euclidean", 1),
    ("kmeans_plus_plus", "cosine", 2),
    ("kmc2", "cosine", 0),
]:
    with tf.Graph().as_default(), tf.Session() as sess:
        model = lib.KMeans(tf.constant(POINTS), 3, start, metric, steps > 0, steps, 7, kmc2_chain_length=20)
        distances, indices, scores, ready, initialise, train = model.training_graph()
        sess.run(tf.global_variables_initializer())
        while not sess.run(ready):
            sess.run(initialise)
        report(start + " start", sess.run("clusters:0"), **CLOSE)
        for _ in range(0 if steps else 3):  # TensorFlow's mini-batch steps race.
            sess.run(train)
        report(start, sess.run([distances[0][:2], scores[0][:4], tf.global_variables()[2:]]), **CLOSE)

for weights, cached in [(([[1.0, 2.0], [0.5]], 3), True), ((None, None), False)]:
    with tf.Graph().as_default(), tf.Session() as sess:
        model = lib.WALSModel(3, 4, 2, 0.1, 0.05, [ROWS[:2], ROWS[2:]], COLS, 2, 1, *weights, cached, cached)
        matrix, turned = tf.SparseTensor(PLACES, VALUES, [3, 4]), tf.SparseTensor(PLACES[:, ::-1], VALUES, [4, 3])
        for op in (
            model.initialize_op,
            model.worker_init,
            model.row_update_prep_gramian_op,
            model.initialize_row_update_op,
        ):
            sess.run(op)
        report("projection %s" % cached, sess.run(model.project_row_factors(matrix, False, [1, 2, 0.5])), **CLOSE)
        report("row losses %s" % cached, sess.run(list(model.update_row_factors(matrix)))[2:], **CLOSE)
        sess.run(model.col_update_prep_gramian_op)
        sess.run(model.initialize_col_update_op)
        report("column losses %s" % cached, sess.run(list(model.update_col_factors(turned, True)))[2:], **CLOSE)
        report("factors %s" % cached, sess.run([model.row_factors, model.col_factors]), **CLOSE)


def ratings():
    rows, cols = tf.SparseTensor(PLACES, VALUES, [3, 4]), tf.SparseTensor(PLACES[:, ::-1], VALUES, [4, 3])
    return {"input_rows": rows, "input_cols": cols, "project_row": tf.constant(True)}, None


def points():
    return tf.constant(POINTS), None


wals = lib.WALSMatrixFactorization(3, 4, 2, 0.1, 0.05, ROWS, COLS, max_sweeps=3).fit(input_fn=ratings)
report("swept", [wals.get_row_factors(), wals.get_col_factors(), wals.get_variable_value("global_step")], **CLOSE)
report("wals", [wals.evaluate(input_fn=ratings, steps=1)["loss"], next(wals.get_projections(ratings))], **CLOSE)
for params in "wmc", "w":
    gmm = lib.GMM(2, random_seed=4, params=params).fit(input_fn=points, steps=3)
    report(params, [gmm.weights(), gmm.clusters(), gmm.covariances(), gmm.score(points, steps=1)], **CLOSE)
report("assignment", next(gmm.predict_assignments(points)))
kmeans = lib.KMeansClustering(3, None, "kmeans_plus_plus", use_mini_batch=False, relative_tolerance=1e-4).train(points)
report(
    "settled", [kmeans.score(points), next(kmeans.transform(points)), kmeans.get_variable_value("global_step")], **CLOSE
)

with tf.Session() as sess:
    report("neighbours", list(sess.run(clustering_ops.nearest_neighbors(POINTS[:3], POINTS[3:7], 2))), **CLOSE)
    report("covariance", sess.run(gmm_ops._covariance(tf.constant(POINTS), True)))
    y, x, w = tf.constant([[0.0], [1], [0], [1]]), tf.constant([[-0.5], [0.05], [0.3], [2]]), tf.constant([[2.0]] * 4)
    kinds = "squared_hinge", "logistic", "squared", "exp", "full_exp"
    found = {kind: getattr(losses, "per_example_%s_loss" % kind)(y, w, x)[0] for kind in kinds}
    found["quantile"] = losses.per_example_quantile_regression_loss(y, w, x, 0.3)[0]
    found["maxent"] = losses.per_example_maxent_loss(y, w, x * [1, -2, 0.5], 3)[0]
    for kind, loss in sorted(found.items()):
        slope = tf.gradients(loss, x)[0]
        report(kind, sess.run([loss, slope, tf.gradients(slope, x)[0]]), **CLOSE)
