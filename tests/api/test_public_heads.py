"""The head classes of tf.estimator. The numbers are TensorFlow 1.15's."""

import json
import pathlib

import numpy as np
import pytest
import tensorflow as tf

LOGITS = np.float32([[1, -2, 0.5], [-1, 0.3, 2], [0.2, 0.1, -1], [2, 1, 0]])
BITS = np.int64([[1, 0, 1], [1, 1, 0], [0, 1, 0], [1, 0, 0]])
RECORDED = pathlib.Path(__file__).with_suffix(".json")


def heads():
    """Each with its labels."""
    kinds, weighted = tf.estimator, {"weight_column": "w"}
    binary = kinds.BinaryClassHead(thresholds=[0.6], name="b", **weighted)
    regression = kinds.RegressionHead(2, name="r", **weighted)
    return {
        "binary": (binary, BITS[:, :1]),
        "regression": (regression, np.float32(BITS[:, :2])),
        "classes": (kinds.MultiClassHead(3, loss_reduction="sum", **weighted), BITS.sum(1, keepdims=True)),
        "labels": (kinds.MultiLabelHead(3, thresholds=[0.6], classes_for_class_based_metrics=[1], **weighted), BITS),
        "poisson": (kinds.PoissonRegressionHead(**weighted), np.float32(3 * BITS[:, :1])),
        "logistic": (kinds.LogisticRegressionHead(), np.float32(BITS[:, :1] / 2)),
        "several": (kinds.MultiHead([binary, regression], [1, 2]), {"b": BITS[:, :1], "r": np.float32(BITS[:, :2])}),
    }


def outcome(name):
    head, labels = heads()[name]
    labels = tf.nest.map_structure(tf.constant, labels)
    features, scale = {"w": tf.constant([[1.0], [2], [3], [0.5]])}, tf.Variable(1.0, use_resource=True)
    given = {"features": features, "logits": scale * LOGITS[:, : head.logits_dimension], "labels": labels}
    evaluation = head.create_estimator_spec(mode="eval", regularization_losses=[tf.constant(0.25)], **given)
    training = head.create_estimator_spec(
        mode="train", optimizer=tf.keras.optimizers.SGD(0.1), trainable_variables=[scale], **given
    )
    metrics = evaluation.eval_metric_ops
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        session.run([update for _, update in metrics.values()])
        found = session.run({"loss": evaluation.loss, **{key: value for key, (value, _) in metrics.items()}})
        session.run(training.train_op)
        found["trained"] = session.run(scale)
    served = head.create_estimator_spec(mode="infer", **given).export_outputs
    return {"numbers": {key: float(value) for key, value in found.items()}, "served": sorted(served)}


@pytest.mark.parametrize("name", json.loads(RECORDED.read_text()))
def test_losses_metrics_steps_and_signatures(name):
    found, wanted = outcome(name), json.loads(RECORDED.read_text())[name]
    assert found["numbers"] == pytest.approx(wanted["numbers"], abs=1e-5)
    assert found["served"] == wanted["served"]


def test_predictions_by_key():
    head = tf.estimator.MultiClassHead(3)
    assert isinstance(head, tf.estimator.Head)
    assert tf.Session().run(head.predictions(LOGITS, ["class_ids"]))["class_ids"].ravel().tolist() == [0, 2, 0, 0]
    with pytest.raises(ValueError, match="Prediction key must be"):
        head.predictions(LOGITS, ["logistic"])
