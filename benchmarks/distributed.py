#!/usr/bin/env python3
"""Times two one-core Horovod workers against one, and a parameter-server step against TensorFlow 1.15's.

Needs tools/references.sh to have run, and takes about 75 s. With arguments, it is one task of those jobs.
"""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

STILLFLOW = ["stillflow", "run", "--tf=1.15", "--python=3"]
TENSORFLOW = [str(Path(os.environ.get("TF_REFERENCES", Path.home() / ".cache/tf-references")) / "1.15/bin/python")]
SERVED = ["mlp", "word2vec"]
SCALE = float(os.environ.get("BENCHMARK_SCALE", 1))  # of all durations


def step_ms(session, fetches, feeds, warm_up, seconds, agreed=bool):
    """`agreed` gives every worker the first one's decision to go on."""
    for span in warm_up, seconds:
        begin, steps = time.perf_counter(), 0
        while agreed(not steps or time.perf_counter() - begin < span * SCALE):
            for feed in feeds:
                session.run(fetches, feed)
            steps += len(feeds)
    return (time.perf_counter() - begin) / steps * 1e3


def horovod_worker():
    import horovod.tensorflow as hvd
    import workloads

    hvd.init()
    tf, classify = workloads.tf, workloads.classify
    workloads.classify = lambda *arguments: classify(*arguments[:-1], hvd.DistributedOptimizer(arguments[-1]))
    fetches, feeds = workloads.resnet()
    own = tf.placeholder(tf.bool, [])
    first, session = hvd.broadcast(own, 0), tf.Session()
    session.run(tf.global_variables_initializer())
    ms = step_ms(session, fetches, feeds, 9, 6, lambda goes_on: session.run(first, {own: goes_on}))
    if not hvd.rank():
        size = sum(4 * variable.shape.num_elements() for variable in tf.trainable_variables())
        print(json.dumps({"examples_a_second": 64e3 * hvd.size() / ms, "bytes": size}))


def cluster_task(job, cluster):
    import workloads

    tf = workloads.tf
    server = tf.train.Server(json.loads(cluster), job, 0)
    if job == "ps":
        server.join()
    times = {}
    for name in SERVED:
        with tf.Graph().as_default(), tf.container(name), tf.device(tf.train.replica_device_setter(1)):
            fetches, feeds = workloads.WORKLOADS[name]()
            with tf.Session(server.target) as session:
                session.run(tf.global_variables_initializer())
                times[name] = step_ms(session, fetches, feeds, 2, 2)
    print(json.dumps(times))


def result_of(command, **variables):
    done = subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed: {done.stderr[-1000:]}")
    return json.loads(done.stdout.splitlines()[-1])


def served_steps(runtime):
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as two:
        cluster = {job: [f"127.0.0.1:{holder.getsockname()[1]}"] for job, holder in (("ps", one), ("worker", two))}
    with subprocess.Popen([*runtime, __file__, "ps", json.dumps(cluster)], stderr=subprocess.DEVNULL) as server:
        try:
            return result_of([*runtime, __file__, "worker", json.dumps(cluster)])
        finally:
            server.kill()


def main():
    one, two = (result_of([*STILLFLOW, f"--workers={n}", __file__, "horovod"], OMP_NUM_THREADS="1") for n in (1, 2))
    alone, together = one["examples_a_second"], two["examples_a_second"]
    print(f"resnet, examples a second: one worker {alone:.0f}, two {together:.0f}, {together / alone:.2f}x")
    print(f"resnet, gradient bytes a step: {two['bytes']}", flush=True)
    ours, theirs = served_steps(STILLFLOW), served_steps(TENSORFLOW)
    for name in SERVED:
        print(f"{name} with a ps, ms a step: stillflow {ours[name]:.2f}, TensorFlow 1.15 {theirs[name]:.2f}")
    return 0 if together / alone >= 1.7 else 1


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(main())
    elif sys.argv[1] == "horovod":
        horovod_worker()
    else:
        cluster_task(*sys.argv[1:])
