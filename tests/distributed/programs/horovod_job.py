"""horovod_job.py FOLDER LAST_STEP [checks|die]: trains on this worker's share of each batch, and reports as JSON."""

import json
import os
import signal
import sys

import horovod.tensorflow as hvd
import numpy as np
import tensorflow as tf


def train(folder, last_step, dies=False):
    data = np.random.RandomState(0)
    ids, targets = data.randint(10, size=(last_step, 8)), np.arange(8, dtype="f4")
    start = np.random.RandomState(hvd.rank())  # The hook must replace all but the first worker's.
    table, weights = (tf.Variable(start.randn(*shape).astype("f4")) for shape in [(10, 3), (3, 1)])
    bias, step = tf.Variable(0.0), tf.train.get_or_create_global_step()
    tf.Variable(1.0, name="unused")
    share = slice(hvd.rank(), None, hvd.size())
    rows = tf.nn.embedding_lookup(table, tf.gather(ids[:, share], step))
    loss = tf.reduce_mean(tf.square(tf.matmul(tf.tanh(rows), weights)[:, 0] + bias - targets[share]))
    update = hvd.DistributedOptimizer(tf.train.AdamOptimizer(0.05)).minimize(loss, step)
    hooks, steps = [hvd.BroadcastGlobalVariablesHook(0)], 0
    saving = {"checkpoint_dir": None if hvd.rank() else folder, "save_checkpoint_steps": 5}
    with tf.train.MonitoredTrainingSession(hooks=hooks, save_summaries_steps=None, **saving) as session:
        while session.run(step) < last_step:
            session.run(update)
            steps += 1
            if dies and steps == 7 and hvd.rank() == 1:
                os.kill(os.getpid(), signal.SIGKILL)
        return {"steps": steps, "values": np.concatenate(session.run([table, weights, bias]), None).tolist()}


def collectives():
    rank, session = hvd.rank(), tf.Session()
    x = tf.fill([rank + 1, 2], rank + 1.0)
    gathered, spread = hvd.allgather(x), hvd.broadcast(x[0], 1)
    tensors = {
        "mean": hvd.allreduce(x[0]),
        "sum": hvd.allreduce(tf.constant(rank + 3), average=False),
        "half": hvd.allreduce(x[0] / 3, compression=hvd.Compression.fp16),
        "gathered": gathered,
        "empty": hvd.allgather(tf.ones([rank], tf.bool)),
        "spread": spread,
        "mean_gradient": tf.gradients(hvd.allreduce(x[0]) * (rank + 1.0), x)[0][0],
        "gathered_gradient": tf.gradients(gathered * [[1.0], [2.0], [3.0]], x)[0],
        "spread_gradient": tf.gradients(spread, x)[0][0],
    }
    report = {name: value.tolist() for name, value in session.run(tensors).items()}
    one, two = hvd.allgather(x, name="one"), hvd.broadcast(x, 0, name="two")
    try:
        session.run(two if rank else one)
    except tf.errors.FailedPreconditionError as error:
        report["mismatch"] = error.message
    report["finds_its_modules"] = sys.path[0] == os.path.dirname(__file__)
    report["after_mismatch"] = session.run(spread).tolist()
    return report


if __name__ == "__main__":
    hvd.init()
    folder, last_step, *modes = sys.argv[1:]
    report = {"place": [hvd.rank(), hvd.size(), hvd.local_rank(), hvd.local_size()]}
    if "checks" in modes:
        with tf.Graph().as_default():
            report.update(collectives())
        with open(os.path.join(folder, f"checks{hvd.rank()}.json"), "w") as file:
            json.dump(report, file)
    report.update(train(folder, int(last_step), "die" in modes))
    with open(os.path.join(folder, f"result{hvd.rank()}.json"), "w") as file:
        json.dump(report, file)
