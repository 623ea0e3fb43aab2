import pytest
import tensorflow as tf

distribute = tf.distribute


def test_scopes_and_the_one_replica():
    strategy = distribute.MirroredStrategy()
    assert not distribute.has_strategy() and distribute.get_replica_context().num_replicas_in_sync == 1
    with strategy.scope():
        assert distribute.get_strategy() is strategy and distribute.in_cross_replica_context()
        iterator = strategy.make_dataset_iterator(tf.data.Dataset.from_tensors([1.0, 3.0]))

        def step(batch):
            return distribute.get_replica_context().all_reduce(distribute.ReduceOp.SUM, 2 * batch)

        mean = strategy.reduce(distribute.ReduceOp.MEAN, strategy.experimental_run(step, iterator), axis=0)
        with pytest.raises(RuntimeError, match="Mixing different"), distribute.OneDeviceStrategy("/cpu:0").scope():
            pass
    with tf.Session() as session:
        session.run(iterator.initialize())
        assert session.run(mean) == 4


def test_an_estimator_trains_under_a_strategy(tmp_path):
    def model_fn(features, mode):
        loss = tf.get_variable("w", initializer=1.0) * features
        step = tf.train.GradientDescentOptimizer(0.25).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec(mode, loss=loss, train_op=step)

    strategy = tf.contrib.distribute.MirroredStrategy(num_gpus=1)
    estimator = tf.estimator.Estimator(model_fn, str(tmp_path), tf.estimator.RunConfig(train_distribute=strategy))
    assert estimator.config.train_distribute is strategy
    assert estimator.train(lambda: tf.data.Dataset.from_tensors(2.0)).get_variable_value("w") == 0.5


def test_a_keras_model_is_built_in_a_scope():
    with (strategy := distribute.MirroredStrategy()).scope():
        model = tf.keras.Sequential([tf.keras.layers.Dense(1, kernel_initializer="ones", input_shape=[1])])
        model.compile("sgd", "mse", distribute=strategy)
    assert model.train_on_batch([[2.0]], [[0.0]]) == 4


def test_several_replicas_are_refused():
    with pytest.raises(NotImplementedError, match="with 4 replicas"):
        tf.contrib.distribute.MirroredStrategy(num_gpus=4)
    with pytest.raises(NotImplementedError, match="with 2 replicas"):
        distribute.MirroredStrategy(["/gpu:0", "/gpu:1"])


def test_losses_scaled_for_replicas():
    losses = [tf.nn.compute_average_loss([1.0, 3.0], [2.0, 1.0]), tf.nn.compute_average_loss([1.0, 3.0], None, 8)]
    assert tf.Session().run([*losses, tf.nn.scale_regularization_loss([1.0, 2.0])]) == [2.5, 0.5, 3]
