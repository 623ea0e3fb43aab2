"""These tests also pass on TensorFlow 1.15, but for the step function, whose repeat gets the closed session there."""

import json
import logging
import os
import unittest

import numpy as np
import pytest
import tensorflow as tf


class Fails(tf.train.SessionRunHook):
    """Raises once, before the run with that number."""

    def __init__(self, run, error):
        self.countdown, self.error, self.sessions = run, error, 0

    def after_create_session(self, session, coord):
        self.sessions += 1

    def before_run(self, context):
        self.countdown -= 1
        if self.countdown == 0:
            raise self.error(None, None, "lost")


def counter():
    return tf.assign_add(tf.train.get_or_create_global_step(), 1)


def tagged(folder, tag):
    tf.summary.FileWriterCache.clear()
    events = [event for path in sorted(folder.glob("events.*")) for event in tf.train.summary_iterator(str(path))]
    return [(event.step, value.simple_value) for event in events for value in event.summary.value if value.tag == tag]


@pytest.mark.parametrize("error", [tf.errors.AbortedError, tf.errors.UnavailableError])
def test_a_lost_session_resumes_from_the_checkpoint(tmp_path, error):
    step, failure = counter(), Fails(4, error)
    with tf.train.MonitoredTrainingSession(checkpoint_dir=str(tmp_path), hooks=[failure], save_checkpoint_steps=2) as s:
        assert [s.run(step) for _ in range(5)] == [1, 2, 3, 3, 4]
        assert type(s._sess._sess._sess._sess).__name__ == "Session"
    assert failure.sessions == 2
    assert s.should_stop() and not tf.get_default_graph().finalized


def test_a_singular_session_does_not_recover():
    step = counter()
    with pytest.raises(tf.errors.AbortedError):  # noqa: SIM117
        with tf.train.SingularMonitoredSession([Fails(2, tf.errors.AbortedError)]) as session:
            assert [session.raw_session().run(step), session.run(step)] == [1, 2]
            session.run(step)
    assert session.raw_session() is None
    with pytest.raises(RuntimeError, match="already closed"):
        session.close()


def test_a_step_function_is_repeated_whole_and_can_stop():
    step, seen = counter(), []

    def step_fn(step_context):
        seen.append(step_context.session.run(step))
        return step_context.run_with_hooks(step)

    with tf.train.MonitoredSession(hooks=[Fails(2, tf.errors.AbortedError)]) as session:
        assert [session.run_step_fn(step_fn), session.run_step_fn(step_fn), seen] == [2, 2, [1, 3, 1]]
        with pytest.raises(ValueError, match="step_context"):
            session.run_step_fn(lambda other: None)
        session.run_step_fn(lambda step_context: step_context.request_stop())
        raise AssertionError("not reached")


def test_feeds_of_hooks_join_but_may_not_collide():
    a, b = tf.placeholder(tf.int32), tf.placeholder(tf.int32)
    total = a + b
    with tf.train.MonitoredSession(hooks=[tf.train.FeedFnHook(lambda: {a: 1})]) as session:
        assert session.run(total, {b: 2}) == 3
        with pytest.raises(RuntimeError, match="Same tensor is fed"):
            session.run(total, {a: 1, b: 2})


def test_a_failed_queue_runner_is_reported():
    queue = tf.FIFOQueue(1, tf.float32)
    tf.train.add_queue_runner(tf.train.QueueRunner(queue, [queue.enqueue(tf.check_numerics(np.nan, "boom"))]))
    item = queue.dequeue()
    with pytest.raises(tf.errors.InvalidArgumentError, match="boom"), tf.train.MonitoredSession() as session:
        while not session.should_stop():
            session.run(item, options=tf.RunOptions(timeout_in_ms=20000))


def test_when_the_periodic_hooks_fire(tmp_path, caplog):
    class Listener(tf.train.CheckpointSaverListener):
        def after_save(self, session, step):
            saved.append(step)
            return step >= 6

    saved, step, scaffold = [], counter(), tf.train.Scaffold()
    tf.summary.scalar("steps", step)
    hooks = [
        tf.train.GlobalStepWaiterHook(0),
        tf.train.CheckpointSaverHook(str(tmp_path), save_steps=3, scaffold=scaffold, listeners=[Listener()]),
        tf.train.SummarySaverHook(2, output_dir=str(tmp_path), scaffold=scaffold),
        tf.train.StepCounterHook(2, output_dir=str(tmp_path)),
        tf.train.LoggingTensorHook({"n": step}, 4, formatter=lambda values: "n is {n}".format(**values)),
        tf.train.ProfilerHook(save_steps=4, output_dir=str(tmp_path)),
    ]
    tf.logging.get_verbosity()
    with caplog.at_level(logging.INFO, "tensorflow"), tf.train.SingularMonitoredSession(hooks, scaffold) as session:
        while not session.should_stop():
            session.run(step)
    assert saved == [0, 3, 6]
    assert tagged(tmp_path, "steps") == [(1, 1), (3, 3), (5, 5)]
    assert len(tagged(tmp_path, "global_step/sec")) == 2
    assert [line for line in caplog.messages if line.startswith("n is")] == ["n is 1", "n is 5"]
    (trace,) = tmp_path.glob("timeline-*.json")
    assert json.loads(trace.read_text())["traceEvents"]


def test_the_summary_helpers_of_contrib_testing(tmp_path):
    from tensorflow.contrib import testing

    step, fake = counter(), testing.FakeSummaryWriter("unused")
    summary = tf.summary.scalar("steps", step)
    hooks = [
        tf.train.SummarySaverHook(1, summary_writer=fake, summary_op=[summary]),
        tf.train.SummarySaverHook(1, output_dir=str(tmp_path), summary_op=summary),
    ]
    with tf.train.MonitoredSession(hooks=hooks) as session:
        session.run(step)
    fake.assert_summaries(unittest.TestCase(), expected_summaries={1: {"steps": 1}})
    assert [event.summary for event in testing.latest_summaries(str(tmp_path))] == fake.summaries[1]


def test_a_nan_may_just_stop():
    loss = tf.constant(np.nan)
    with tf.train.MonitoredSession(hooks=[tf.train.NanTensorHook(loss, fail_on_nan_loss=False)]) as session:
        session.run(loss)
        assert session.should_stop()


def test_a_scaffold_copies_and_creates_resources():
    from tensorflow.python.ops import resources

    state = tf.Variable(3, collections=[])
    resources.register_resource(state, state.initializer, tf.is_variable_initialized(state))
    given, seen = tf.placeholder(tf.int32, []), []
    variable = tf.Variable(given)
    first = tf.train.Scaffold(init_feed_dict={given: 4}, init_fn=lambda scaffold, _: seen.append(scaffold))
    second = tf.train.Scaffold(copy_from_scaffold=first)
    with tf.train.MonitoredSession(tf.train.ChiefSessionCreator(second)) as session:
        assert session.run([state, variable]) == [3, 4]
    assert seen == [second] and first.saver is None and second.saver is not None


def test_a_session_manager_reports_what_is_missing(tmp_path):
    variable, _ = tf.Variable(1, name="v"), tf.Variable(2, name="forgotten")
    saver = tf.train.Saver()
    manager = tf.train.SessionManager(ready_op=tf.report_uninitialized_variables(), recovery_wait_secs=0.01)
    with pytest.raises(RuntimeError, match="did not make model ready.*forgotten"):
        manager.prepare_session("", variable.initializer)
    with pytest.raises(tf.errors.DeadlineExceededError):
        manager.wait_for_session("", max_wait_secs=0.02)
    assert manager.recover_session("", saver, str(tmp_path))[1] is False
    saver.save(manager.prepare_session("", tf.global_variables_initializer()), str(tmp_path / "model"))
    session, is_ready = manager.recover_session("", saver, str(tmp_path))
    assert is_ready and session.run(variable) == 1
    with pytest.raises(tf.errors.DeadlineExceededError):
        tf.train.WorkerSessionCreator(max_wait_secs=0).create_session()


def test_a_supervisor_runs_its_services_and_retries(tmp_path):
    step, calls = counter(), []
    summary = tf.summary.scalar("seven", 7.0)
    supervisor = tf.train.Supervisor(logdir=str(tmp_path))

    def train(session):
        calls.append(session)
        if len(calls) == 1:
            raise tf.errors.AbortedError(None, None, "lost")
        session.run(step)
        supervisor.summary_computed(session, session.run(summary), 50)
        while not tf.train.latest_checkpoint(str(tmp_path)):
            supervisor.coord.wait_for_stop(0.01)
        raise tf.errors.OutOfRangeError(None, None, "done")

    tf.train.basic_train_loop(supervisor, train)
    assert len(set(calls)) == 2 and supervisor.should_stop()
    assert (50, 7) in tagged(tmp_path, "seven") and (tmp_path / "graph.pbtxt").exists()


def quadratic():
    a, b = tf.Variable(4.0, name="a"), tf.Variable(4.0, name="b")
    updates = tf.Variable(0, trainable=False, name="updates")
    tf.add_to_collection(tf.GraphKeys.UPDATE_OPS, updates.assign_add(1))
    # Through `exp` the gradients need the loss, so TensorFlow cannot compute it after an update.
    return tf.exp(tf.log(a * a + b * b)), tf.train.GradientDescentOptimizer(0.25)


def test_slim_trains_and_evaluates(tmp_path):
    slim, folder = tf.contrib.slim, str(tmp_path)
    step = slim.learning.create_train_op(
        *quadratic(), gradient_multipliers={"a": 0.25}, clip_gradient_norm=4, summarize_gradients=True
    )
    assert slim.learning.train(step, folder, number_of_steps=2) == pytest.approx(3.5**2 + 3**2)
    latest = tf.train.latest_checkpoint(folder)
    assert os.path.basename(latest) == "model.ckpt-2"
    assert [tf.train.load_variable(latest, name) for name in ("a", "b", "updates")] == pytest.approx([3.0625, 2, 2])

    with tf.Graph().as_default():
        total = tf.Variable(0.0, collections=[tf.GraphKeys.LOCAL_VARIABLES])
        add = total.assign_add(tf.Variable(0.0, name="b"))
        tf.summary.scalar("total", total)
        assert slim.evaluation.evaluate_once("", latest, folder, 3, eval_op=add, final_op=total) == pytest.approx(6)
        repeated = slim.evaluation.evaluation_loop(
            "", folder, folder, 4, eval_op=[add], final_op={"t": total}, max_number_of_evaluations=1
        )
        assert repeated == {"t": pytest.approx(8)}
    assert tagged(tmp_path, "total") == [(2, pytest.approx(6)), (2, pytest.approx(8))]


def test_contrib_training_trains_and_evaluates(tmp_path):
    training, folder = tf.contrib.training, str(tmp_path)
    count = training.get_or_create_eval_step()
    step = training.create_train_op(
        *quadratic(), update_ops=[], transform_grads_fn=training.clip_gradient_norms_fn(4), summarize_gradients=True
    )
    assert training.train(step, folder, hooks=[tf.train.StopAtStepHook(2)]) == pytest.approx(18)
    assert tf.train.load_variable(folder, "updates") == 0
    assert [value for _, value in tagged(tmp_path, "summarize_grads/a_gradient_norm")] == pytest.approx([4])
    with pytest.raises(ValueError, match="logdir cannot be None"):
        training.train(step, None)
    hooks = [training.StopAfterNEvalsHook(5)]
    options = dict(eval_ops=tf.no_op(), final_ops=count, hooks=hooks, eval_interval_secs=0, timeout=0)
    assert training.evaluate_repeatedly(folder, **options) == 5


def test_cluster_spec():
    cluster = tf.train.ClusterSpec({"ps": ["a:1"], "worker": {2: "c:1", 0: "b:1"}})
    assert cluster.job_tasks("worker") == ["b:1", None, "c:1"]
    assert (cluster.num_tasks("worker"), cluster.task_indices("worker")) == (2, [0, 2])
    assert tf.train.ClusterSpec(cluster.as_cluster_def()).as_dict() == {"ps": ["a:1"], "worker": {0: "b:1", 2: "c:1"}}
    assert tf.train.ClusterSpec(cluster) == cluster and not tf.train.ClusterSpec({})
    with pytest.raises(ValueError, match="No task with index 1"):
        cluster.task_address("worker", 1)
