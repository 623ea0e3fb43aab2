"""This process is the chief, and another is two parameter servers. Results must be those of a local session."""

import dataclasses
import json

import numpy as np
import psutil
import pytest
import tensorflow as tf

from stillflow.runtime import settings
from stillflow.runtime.cluster.fragments import FragmentWriter
from stillflow.runtime.cluster.names import TaskName
from stillflow.runtime.cluster.peers import Peer
from stillflow.runtime.cluster.remote import Fragment
from tests.distributed.jobs import free_addresses, processes
from tests.programs import write

SERVERS = """
    import json, sys, tensorflow as tf
    [tf.train.Server(json.loads(sys.argv[1]), "ps", index) for index in range(2)][0].join()
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    own, *others = free_addresses(3)
    cluster = {"chief": [own], "ps": others}
    with processes() as start:
        process = start(write(tmp_path_factory.mktemp("ps") / "servers.py", SERVERS), json.dumps(cluster))
        yield cluster, tf.train.Server(cluster, "chief", 0).target, process


@pytest.fixture
def session(job):
    tf.Session.reset(job[1])
    with tf.Session(job[1]) as session:
        yield session


@pytest.fixture
def calls(monkeypatch):
    """The bytes that each round trip brought."""
    sizes, call = [], Peer.call

    def counted(*arguments):
        reply = call(*arguments)
        sizes.append(sum(array.nbytes for array in reply.arrays))
        return reply

    monkeypatch.setattr(Peer, "call", counted)
    return sizes


def on_servers(count=2):
    return tf.device(tf.train.replica_device_setter(count, worker_device="/job:chief/task:0"))


def variable(*shape, **options):
    return tf.Variable(np.random.RandomState(len(shape)).randn(*shape).astype("f4"), **options)


def embedding_model(resource):
    table, weights = variable(5000, 4, use_resource=resource), variable(4, 3000, use_resource=resource)
    loss = tf.reduce_mean(tf.square(tf.matmul(tf.nn.embedding_lookup(table, [1, 7, 7]), weights)))
    step, averages = tf.train.get_or_create_global_step(), tf.train.ExponentialMovingAverage(0.5)
    with tf.control_dependencies([tf.train.AdamOptimizer(0.1).minimize(loss, step)]):
        return [loss, averages.apply([weights]), step.read_value(), table.read_value()[7]]


def control_flow_model(resource):
    weights, count = variable(3, 3, use_resource=resource), tf.Variable(0, use_resource=resource)
    twice = tf.Variable(weights.initialized_value() * 2)

    def turn(at, x):
        with tf.control_dependencies([count.assign_add(1)]):
            return at + 1, tf.tanh(tf.matmul(x, weights)) + tf.cast(count.read_value(), tf.float32) / 10

    x = tf.while_loop(lambda at, x: at < 3, turn, [0, twice + 0], parallel_iterations=1)[1]
    chosen = tf.cond(x[0, 0] > 0.9, lambda: twice.assign(twice / 2), lambda: twice + 1)
    return [x, chosen, count, twice, tf.train.MomentumOptimizer(0.1, 0.5).minimize(x, var_list=[weights])]


@pytest.mark.parametrize(("resource", "native"), [(False, "off"), (True, "off"), (False, "always")])
@pytest.mark.parametrize("model", [embedding_model, control_flow_model])
def test_same_as_local(job, model, resource, native, monkeypatch):
    tf.Session.reset(job[1])
    with on_servers():
        fetches = model(resource)
    results = []
    for target, tier in ("", "off"), (job[1], native):
        monkeypatch.setattr(settings, "for_new_sessions", dataclasses.replace(settings.for_new_sessions, native=tier))
        with tf.Session(target) as session:
            session.run(tf.global_variables_initializer())
            steps = [session.run(fetches) for _ in range(4)] + [session.run(tf.global_variables())]
            results.append([value for values in steps for value in values if value is not None])
    for local, remote in zip(*results, strict=True):
        np.testing.assert_allclose(remote, local, rtol=1e-4, atol=1e-5)


def test_a_step_is_two_round_trips_and_a_lookup_brings_only_its_rows(session, calls):
    with on_servers(1):
        x, table = tf.ones([1, 4]), variable(1000, 4)
        for _ in range(3):
            x = tf.tanh(tf.matmul(x, variable(4, 4)))
        update = tf.train.AdamOptimizer().minimize(x, tf.train.get_or_create_global_step())
        rows = tf.gather(table, [3, 5])
    session.run(tf.global_variables_initializer())
    calls.clear()
    session.run(update)
    session.run(rows)
    assert calls == [3 * 64, 0, 32]


def test_queues_tables_and_strings(session):
    with tf.device("/job:ps/task:1"):
        queue = tf.FIFOQueue(1, [tf.string, tf.int32], shared_name="queue")
        table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1)
    take, put = queue.dequeue(), queue.enqueue([[b"", b"x" * 70000], 3])
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(take, options=tf.RunOptions(timeout_in_ms=20))
    (texts, number), _ = session.run([take, put])  # The dequeue comes first, and waits.
    assert texts.tolist() == [b"", b"x" * 70000] and number == 3
    session.run([queue.close(), table.insert(["a"], tf.constant([5], tf.int64))])
    assert session.run(table.lookup(tf.constant(["a", "b"]))).tolist() == [5, -1]
    with pytest.raises(tf.errors.OutOfRangeError, match="/job:ps/task:1") as caught:
        session.run(take)
    assert caught.value.op is take[0].op


def test_saving_functions_and_reset(job, session, tmp_path):
    with on_servers():
        total = tf.Variable([1.0, 2.0], name="total", use_resource=True)
    with pytest.raises(tf.errors.FailedPreconditionError, match="uninitialized value total"):
        session.run(total)
    session.run(total.initializer)
    mapped = tf.data.Dataset.from_tensors(1.0).map(lambda x: x + total).make_initializable_iterator()
    session.run(mapped.initializer)
    assert session.run(mapped.get_next()).tolist() == [2, 3]
    saver = tf.train.Saver(sharded=True)
    path = saver.save(session, str(tmp_path / "model"))
    tf.Session.reset(job[1])
    with pytest.raises(tf.errors.AbortedError):
        session.run(total)
    with tf.Session(job[1]) as later:
        assert later.run(tf.report_uninitialized_variables()).tolist() == [b"total"]
        saver.restore(later, path)
        assert later.run(total).tolist() == [1, 2]


def test_estimator(job, session, tmp_path, monkeypatch):
    def model_fn(features):
        loss = tf.square(tf.get_variable("weight", initializer=0.0) - features) / 2
        update = tf.train.GradientDescentOptimizer(0.5).minimize(loss, tf.train.get_global_step())
        return tf.estimator.EstimatorSpec("train", loss=loss, train_op=update)

    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": job[0], "task": {"type": "chief", "index": 0}}))
    estimator, ones = tf.estimator.Estimator(model_fn, str(tmp_path)), lambda: tf.constant(1.0)
    tf.estimator.train_and_evaluate(estimator, tf.estimator.TrainSpec(ones, 3), tf.estimator.EvalSpec(ones))
    with tf.device("/job:ps/task:1"):
        assert session.run(tf.Variable(0.0, name="weight")) == estimator.get_variable_value("weight") == 0.875


def test_experiment(job, session, tmp_path, monkeypatch):
    def model_fn(features, labels):
        loss = tf.square(tf.get_variable("weight", initializer=0.0) - labels) / 2
        return loss, loss, tf.train.GradientDescentOptimizer(0.5).minimize(loss, tf.train.get_global_step())

    task = {"type": "chief", "index": 0}
    monkeypatch.setenv("TF_CONFIG", json.dumps({"cluster": job[0], "task": task, "environment": "cloud"}))
    config, ones = tf.contrib.learn.RunConfig(), lambda: (tf.constant(1.0), tf.constant(1.0))
    config._is_chief = True  # Its clusters have a "master", and this one's first task is a "chief".
    estimator = tf.contrib.learn.Estimator(model_fn, str(tmp_path), config)
    tf.contrib.learn.Experiment(estimator, ones, ones, train_steps=2).train()
    with tf.device("/job:ps/task:1"):
        assert session.run(tf.Variable(0.0, name="weight")) == 0.75


def test_refusals(job, session):
    with tf.device("/job:ps/task:0"):
        names = tf.FIFOQueue(1, tf.string, shared_name="names")
    with pytest.raises(tf.errors.UnimplementedError, match="'names' lives on /job:ps/task:0"):
        session.run(tf.TextLineReader().read(names))
    with tf.device("/job:ps/task:5"), pytest.raises(tf.errors.InvalidArgumentError, match="Cannot assign a device"):
        session.run(tf.Variable(1).initializer)
    writer = FragmentWriter()
    writer.add("ReadFile", {}, [writer.add_feed(tf.constant(""))])
    fragment = Fragment(session._state.placement.task.peer(TaskName("ps", 0)), writer.finish(["1:0"]), {})
    with pytest.raises(tf.errors.PermissionDeniedError, match="ReadFile"):
        fragment(session._untimed_run, [np.array(__file__.encode(), object)])


def test_the_servers_listen_on_their_address_only_and_their_end_is_noticed(job, session):
    with on_servers():
        value = tf.Variable(1)
    session.run(value.initializer)
    sockets = psutil.Process(job[2].pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    job[2].kill()
    job[2].wait()
    with pytest.raises(tf.errors.UnavailableError, match="/job:ps/task:0"):
        session.run(value)
