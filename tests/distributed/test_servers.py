"""Servers and placement within one process."""

import numpy as np
import pytest
import tensorflow as tf

from tests.distributed.jobs import free_addresses


def test_a_server_keeps_variables_and_named_queues_between_sessions():
    server = tf.train.Server.create_local_server()
    value, shared, private = tf.Variable(3), tf.FIFOQueue(1, tf.int32, shared_name="q"), tf.FIFOQueue(1, tf.int32)
    with tf.Session(server.target) as session:
        session.run([value.initializer, shared.enqueue(1), private.enqueue(1)])
        assert session.list_devices()[0].name == "/job:local/replica:0/task:0/device:CPU:0"
    assert tf.Session(server.target).run([value, shared.size(), private.size()]) == [3, 1, 0]
    assert (server.server_def.job_name, server.server_def.protocol) == ("local", "grpc")


def test_reset_clears_one_container():
    target = tf.train.Server.create_local_server().target
    with tf.container("one"):
        dropped = tf.Variable(1)
    kept = tf.Variable(2)
    tf.Session(target).run(tf.global_variables_initializer())
    tf.Session.reset(target, ["one"])
    assert tf.Session(target).run([tf.is_variable_initialized(dropped), kept]) == [False, 2]


def test_slim_trains_synchronously_on_a_local_cluster():
    [worker], _ = tf.test.create_local_cluster(1, 1)
    with tf.device(tf.train.replica_device_setter(1)):
        weight = tf.Variable(0.0)
        optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(0.25), 1)
        step = tf.contrib.slim.learning.create_train_op(tf.square(weight - 1), optimizer)
    tf.contrib.slim.learning.train(step, None, master=worker.target, number_of_steps=4, sync_optimizer=optimizer)
    value, steps = tf.Session(worker.target).run([weight, tf.train.get_global_step()])
    assert steps >= 4 and value >= 1 - 0.5**4


def test_other_placements_are_refused(monkeypatch):
    monkeypatch.setenv("STILLFLOW_CLUSTER_TIMEOUT", "0.1")
    addresses = free_addresses(2)
    session = tf.Session(tf.train.Server({"worker": addresses}, task_index=0).target)
    with tf.device("/job:worker/task:1"):
        noise, value = tf.random_normal([]), tf.Variable(1)
    with pytest.raises(NotImplementedError, match="in-graph replication"):
        session.run(noise)
    with pytest.raises(tf.errors.DeadlineExceededError, match="Could not reach /job:worker/task:1"):
        session.run(value.initializer)
    with pytest.raises(NotImplementedError, match="not a tf.train.Server of this process"):
        tf.Session(f"grpc://{addresses[1]}")
    with pytest.raises(tf.errors.UnknownError, match="Could not start the server"):
        tf.train.Server({"worker": addresses}, task_index=0)
    with pytest.raises(ValueError, match="explicit `task_index`"):
        tf.train.Server({"worker": addresses})


@pytest.mark.parametrize(
    ("merges", "expected"),
    [
        (True, "/job:ps/task:0 /job:x /job:ps/task:1/device:CPU:0 /job:ps/task:7 /job:ps/task:0 /job:ps/task:1"),
        (False, "/job:ps/task:0 /job:x /device:CPU:0 /task:7 /job:ps /job:ps/task:1"),
    ],
)
def test_device_setter(merges, expected):
    devices = []
    with tf.device(tf.train.replica_device_setter(3, merge_devices=merges)):
        assert tf.constant(1).device == "/job:worker"
        for device in ["", "/job:x", "/cpu:0", "/task:7", "/job:ps", ""]:
            with tf.device(device):
                devices.append(tf.Variable(1).device)
    assert devices == expected.split()
    assert tf.train.replica_device_setter(cluster={"worker": ["a:1"]}) is None


def test_greedy_strategy():
    strategy = tf.contrib.training.GreedyLoadBalancingStrategy(2, tf.contrib.training.byte_size_load_fn)
    with tf.device(tf.train.replica_device_setter(2, ps_strategy=strategy)):
        assert [tf.Variable(np.zeros(size)).device[-1] for size in (10, 6, 6, 1)] == list("0110")
