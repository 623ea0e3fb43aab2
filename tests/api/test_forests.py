import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib.tensor_forest.python import tensor_forest
from tensorflow.python.ops import resources

POINTS = np.random.RandomState(0).rand(21, 200, 3).astype("float32")


def forest(**settings):
    params = tensor_forest.ForestHParams(num_features=3, num_trees=3, max_nodes=40, split_after_samples=30, **settings)
    return tensor_forest.RandomForestGraphs(params.fill())


def trained(graphs, rule):
    x, y = tf.placeholder(tf.float32, [None, 3]), tf.placeholder(tf.float32)
    step, session = graphs.training_graph(x, y), tf.Session()
    session.run(resources.initialize_resources(resources.shared_resources()))
    for batch in POINTS[1:]:
        session.run(step, {x: batch, y: rule(batch)})
    return session, graphs.inference_graph(POINTS[0])[0]


@pytest.mark.parametrize("bagging", [1.0, 0.8])
def test_a_forest_learns_classes_from_the_features_that_matter(bagging):
    def rule(points):
        return (points[:, 0] > 0.5) * 1 + (points[:, 2] > 0.3)

    graphs = forest(num_classes=3, bagging_fraction=bagging)
    session, chances = trained(graphs, rule)
    chances, importances = session.run([chances, graphs.feature_importances()])
    np.testing.assert_allclose(chances.sum(1), 1, 1e-6)
    assert (chances.argmax(1) == rule(POINTS[0])).mean() > 0.93
    assert importances.argmin() == 1


def test_a_regression_forest_fills_up_and_survives_a_checkpoint(tmp_path):
    graphs = forest(num_classes=1, regression=True)
    session, answers = trained(graphs, lambda points: 4 * points[:, 1])
    assert session.run(graphs.training_loss(None, None)) == -41
    assert np.abs(session.run(answers)[:, 0] - 4 * POINTS[0, :, 1]).mean() < 0.1
    saver, other = tf.train.Saver(), tf.Session()
    saver.restore(other, saver.save(session, str(tmp_path / "forest")))
    np.testing.assert_array_equal(other.run(answers), session.run(answers))


def test_bad_labels_and_unknown_methods_are_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match="labels must be from 0 to 1"):
        trained(forest(num_classes=2), lambda points: np.full(len(points), 2))
    with pytest.raises(NotImplementedError, match="split_finish_name='hoeffding'"):
        forest(num_classes=2, split_finish_name="hoeffding")
