import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.estimator.canned import head as heads

Modes = tf.estimator.ModeKeys


def test_a_loss_takes_float64_logits_and_has_a_weight_of_one():
    loss = heads._regression_head().create_loss({}, Modes.TRAIN, np.float64([[1], [4]]), np.float64([[0], [2]]))
    assert (tf.Session().run(loss.training_loss), loss.weights) == (5, 1)


@pytest.mark.parametrize(("shape", "total"), [((2, 2), 8), ((2, 2, 1), 8), ((2, 2, 2), 8), ((2, 1), None)])
def test_weights_are_for_each_example_or_for_each_loss(shape, total):
    head, logits = heads._regression_head("w", label_dimension=2), tf.ones([2, 2, 2])
    loss = head.create_loss({"w": tf.ones(shape)}, Modes.TRAIN, logits, 2 * logits).training_loss
    if total is None:
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"weights_shape: \] \[2 1\]"):
            tf.Session().run(loss)
    else:
        assert tf.Session().run(loss) == total


@pytest.mark.parametrize(("version", "count"), [("1.7", 0), ("1.8", 1), ("1.10", 2), ("1.14", 3)])
def test_later_releases_report_more(release, version, count):
    release(version)
    binary, regression = (
        head.create_estimator_spec({}, Modes.EVAL, tf.ones([1, 1]), tf.ones([1, 1]))
        for head in (heads._binary_logistic_head_with_sigmoid_cross_entropy_loss(), heads._regression_head())
    )
    found = "recall" in binary.eval_metric_ops, "label/mean" in regression.eval_metric_ops
    assert [*found, "all_classes" in binary.predictions] == [True] * count + [False] * (3 - count)


def test_an_untrained_estimator_raised_before_1_9(release, tmp_path):
    release("1.8")
    with pytest.raises(ValueError, match="Could not find trained model"):
        tf.estimator.BaselineRegressor(str(tmp_path)).evaluate(lambda: ({"x": [[1.0]]}, [[1.0]]), steps=1)
