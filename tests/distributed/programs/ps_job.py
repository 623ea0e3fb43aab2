"""ps_job.py CLUSTER JOB INDEX FOLDER [die]: a task of a cluster. Workers report as JSON. Also runs on TensorFlow."""

import json
import os
import signal
import sys

import numpy as np
import tensorflow as tf

STEPS = 40


def meet(name):
    """Returns when both workers have come this far."""
    with tf.Graph().as_default(), tf.device("/job:ps/task:0"), tf.Session(server.target) as session:
        queues = [tf.FIFOQueue(1, tf.int32, shared_name=name + str(each)) for each in range(2)]
        session.run(queues[1 - index].enqueue(0))
        session.run(queues[index].dequeue())


def asynchronous():
    """Each gradient is constant, so the result counts the updates."""
    dense, table = tf.Variable(tf.zeros([100, 100])), tf.Variable(tf.zeros([4, 2]))
    step = tf.train.get_or_create_global_step()
    loss = tf.reduce_sum(dense) + tf.reduce_sum(tf.nn.embedding_lookup(table, [index, 3]))
    update = tf.train.GradientDescentOptimizer(1.0, use_locking=True).minimize(loss, step)
    supervisor = tf.train.Supervisor(is_chief=index == 0, recovery_wait_secs=0.05)
    with supervisor.managed_session(server.target) as session:
        meet("started")
        for _ in range(STEPS):
            session.run(update)
        meet("trained")
        values = session.run([dense, table, step])
    return {"dense": np.unique(values[0]).tolist(), "table": values[1][:, 0].tolist(), "step": int(values[2])}


def synchronous():
    """The workers pull towards 1 and 3, so each step moves a tenth of the way to 2."""
    with tf.container("synchronous"):
        weight, table = tf.Variable(0.0), tf.Variable(tf.zeros([3]))
        step = tf.train.get_or_create_global_step()
        loss = tf.square(weight - (1.0 + 2 * index)) / 2 + tf.reduce_sum(tf.gather(table, [2]))
        optimizer = tf.train.SyncReplicasOptimizer(tf.train.GradientDescentOptimizer(0.1), 2, 2)
        update = optimizer.minimize(loss, step)
    hooks = [optimizer.make_session_run_hook(index == 0, num_tokens=0)]
    with tf.train.MonitoredTrainingSession(server.target, index == 0, hooks=hooks, stop_grace_period_secs=5) as session:
        for number in range(10):
            session.run(update)
            meet(f"step{number}_")  # Or a quick worker could take the other's token too.
        values = session.run([weight, table, step])
        report["synchronous"] = {"weight": float(values[0]), "table": values[1].tolist(), "step": int(values[2])}
        with open(os.path.join(folder, f"worker{index}.json"), "w") as file:
            json.dump(report, file)
        meet("reported")
        if modes and index == 1:
            os.kill(os.getpid(), signal.SIGKILL)
        if modes:
            session.run(update)


if __name__ == "__main__":
    cluster, job, index, folder, *modes = sys.argv[1:]
    cluster, index = tf.train.ClusterSpec(json.loads(cluster)), int(index)
    server = tf.train.Server(cluster, job, index)
    if job == "ps":
        server.join()
    report = {}
    devices = tf.train.replica_device_setter(worker_device=f"/job:worker/task:{index}", cluster=cluster)
    with tf.Graph().as_default(), tf.device(devices):
        report["asynchronous"] = asynchronous()
    with tf.Graph().as_default(), tf.device(devices):
        synchronous()
