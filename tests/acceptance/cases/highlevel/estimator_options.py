# tensorflow: 1.15
"""Options of Estimator and of monitored training that the plain cases leave out."""

import glob

import numpy as np
import tensorflow as tf
from report import report

calls = []


class Listener(tf.train.CheckpointSaverListener):
    def after_save(self, session, global_step_value):
        calls.append(global_step_value)


def model_fn(features, labels, mode, params):
    scores = tf.layers.dense(features["x"], 1, kernel_initializer=tf.ones_initializer())
    if mode == "infer":
        return tf.estimator.EstimatorSpec(mode, {"scores": scores, "x": features["x"]})
    loss = tf.losses.mean_squared_error(labels, scores)
    train_op = tf.train.MomentumOptimizer(params["rate"], 0.5).minimize(loss, tf.train.get_global_step())
    return tf.estimator.EstimatorSpec(mode, {"scores": scores}, loss, train_op)


def input_fn():
    x = np.arange(10, dtype="f").reshape(5, 2) / 10
    return tf.data.Dataset.from_tensor_slices(({"x": x}, x[:, :1] * 3)).batch(2)


def variables(estimator):
    return {name: estimator.get_variable_value(name) for name in estimator.get_variable_names()}


config = tf.estimator.RunConfig("first", save_checkpoints_steps=2, keep_checkpoint_max=2)
model = tf.estimator.Estimator(model_fn, config=config, params={"rate": 0.1})
model.train(lambda: input_fn().repeat(), max_steps=5, saving_listeners=[Listener()])
report("trained", [variables(model), calls, sorted(glob.glob("first/*.index")), config.tf_random_seed])
extended = tf.contrib.estimator.add_metrics(model, lambda predictions: {"mean": tf.metrics.mean(predictions["scores"])})
report("older checkpoint", extended.evaluate(input_fn, checkpoint_path="first/model.ckpt-4", name="older"))
report("batches", list(model.predict(input_fn, ["scores"], yield_single_examples=False)))
settings = tf.estimator.WarmStartSettings("first", ".*kernel")
warm = tf.estimator.Estimator(model_fn, "second", params={"rate": 0.0}, warm_start_from=settings)
report("warm start", variables(warm.train(input_fn, steps=1)))

for start in "fresh", "resumed":
    with tf.Graph().as_default():
        step, amount = tf.train.get_or_create_global_step(), tf.placeholder(tf.float32, [])
        total = tf.get_variable("total", [])
        add = tf.group(total.assign_add(amount), step.assign_add(1))
        scaffold = tf.train.Scaffold(init_fn=lambda scaffold, sess, total=total: total.load(10, sess))
        final = tf.train.FinalOpsHook([total, step])
        hooks = [tf.train.StopAtStepHook(num_steps=3), tf.train.FeedFnHook(lambda amount=amount: {amount: 2}), final]
        with tf.train.MonitoredTrainingSession(checkpoint_dir="plain", scaffold=scaffold, hooks=hooks) as sess:
            while not sess.should_stop():
                sess.run(add)
        report(start, [final.final_ops_values, tf.train.latest_checkpoint("plain")])

with tf.Graph().as_default() as graph:
    seen = []
    with tf.device(lambda op: seen.append(op.name) or ("/cpu:0" if op.type == "VariableV2" else "/gpu:0")):
        tf.get_variable("v", [2])
    report("placement", [seen, [[op.name, op.device, op.colocation_groups()] for op in graph.get_operations()]])
