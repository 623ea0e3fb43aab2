"""Times restoring and saving a checkpoint, and shows the memory that each needs beyond the variables.

    stillflow run benchmarks/checkpoints.py PREFIX
    "$(tools/references.sh 1.15)" benchmarks/checkpoints.py PREFIX

It needs Linux, and room for three copies of the checkpoint in the temporary folder.
"""

import os
import re
import sys
import tempfile
import time

import tensorflow as tf


def megabytes(field):
    with open("/proc/self/status") as status:
        return int(re.search(field + r":\s+(\d+)", status.read()).group(1)) / 1024


def main(prefix):
    reader = tf.train.NewCheckpointReader(prefix)
    types, size = reader.get_variable_to_dtype_map(), 0
    for name, shape in reader.get_variable_to_shape_map().items():
        variable = tf.get_variable(name, shape, types[name], tf.zeros_initializer())
        size += variable.shape.num_elements() * types[name].size / 2**20
    saver = tf.train.Saver()
    with tf.Session() as session, tempfile.TemporaryDirectory() as folder:
        baseline = megabytes("VmRSS") + size
        actions = [("first restore", lambda: saver.restore(session, prefix))]
        actions += [("restore", actions[0][1])] * 3
        actions += [("save", lambda: saver.save(session, os.path.join(folder, str(time.time()))))] * 3
        print(f"{size:.0f} MiB of variables")
        for label, action in actions:
            start = time.perf_counter()
            action()
            seconds = time.perf_counter() - start
            print(
                "{:14} {:5.2f} s   peak so far: {:4.0f} MiB extra".format(label, seconds, megabytes("VmHWM") - baseline)
            )


if __name__ == "__main__":
    main(sys.argv[1])
