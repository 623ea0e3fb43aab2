import pytest
import tensorflow as tf

Dataset, experimental = tf.data.Dataset, tf.data.experimental


@pytest.mark.parametrize(
    "pipeline",
    [
        lambda: Dataset.range(20).shuffle(20).repeat().batch(3).prefetch(2),
        lambda: Dataset.range(20).shuffle(20, 1).map(lambda x: 2 * x).repeat().batch(3),
        lambda: Dataset.range(9).flat_map(lambda x: Dataset.range(9).shuffle(9, None, False)).batch(3),
    ],
)
def test_a_restored_iterator_goes_on_where_it_was_saved(tmp_path, pipeline):
    iterator = pipeline().make_one_shot_iterator()
    batch = iterator.get_next()
    tf.add_to_collection(tf.GraphKeys.SAVEABLE_OBJECTS, experimental.make_saveable_from_iterator(iterator))
    saver, first, second = tf.train.Saver(), tf.Session(), tf.Session()

    def read(session):
        return [session.run(batch).tolist() for _ in range(8)]

    read(first)
    path = saver.save(first, str(tmp_path / "input"))
    wanted = read(first)
    for session in first, second:
        saver.restore(session, path)
        assert read(session) == wanted


def test_an_estimator_resumes_its_input(tmp_path):
    def model_fn(features, mode):
        total = tf.get_variable("total", initializer=tf.constant(0, tf.int64))
        step = tf.group(total.assign_add(features), tf.train.get_global_step().assign_add(1))
        return tf.estimator.EstimatorSpec(mode, loss=tf.constant(0.0), train_op=step)

    estimator = tf.estimator.Estimator(model_fn, str(tmp_path))
    for _ in range(2):
        estimator.train(lambda: Dataset.range(1, 9), [experimental.CheckpointInputPipelineHook(estimator)], steps=2)
    assert estimator.get_variable_value("total") == 1 + 2 + 3 + 4
