#!/usr/bin/env python3
"""Times input pipelines, alone and feeding a small trainer.

    pipelines.py [NAME ...]             examples a second on stillflow and on TensorFlow 1.15, in turn
    pipelines.py --memory [NAME ...]    stillflow's peak memory over one pass of a file, and of one ten times its size
    pipelines.py --one MODE NAME        one measurement on whatever `import tensorflow` gives, as a JSON line

Needs tools/references.sh to have run. To add a pipeline, put a `Pipeline` in `PIPELINES`.
"""

import argparse
import collections
import json
import os
import resource
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

REFERENCES = Path(os.environ.get("TF_REFERENCES", Path.home() / ".cache/tf-references"))
BATCH, CLASSES, WORDS = 128, 10, 10000
WARM_UP_BATCHES = 60  # Filling buffers, importing and compiling are not timed.
FLAT_MEMORY = 1.1

# write(tf, path, count) makes the data, and build(tf, path, epochs) a batch of inputs and of labels.
# features(tf, inputs) is the trainer up to its last layer. `count` is the number of records in the file.
Pipeline = collections.namedtuple("Pipeline", "write build features count")


def write_fixed(tf, path, count):
    rng = np.random.RandomState(0)
    with open(path, "wb") as file:
        for _ in range(count // 1000):
            records = rng.randint(0, 256, (1000, 1 + 3 * 32 * 32), np.uint8)
            records[:, 0] %= CLASSES
            file.write(records.tobytes())


def build_fixed(tf, path, epochs):
    """Records in CIFAR-10's binary layout, cropped and flipped at random."""
    names = tf.train.string_input_producer([path], num_epochs=epochs)
    record = tf.decode_raw(tf.FixedLengthRecordReader(1 + 3 * 32 * 32).read(names)[1], tf.uint8)
    label = tf.cast(record[0], tf.int32)
    image = tf.cast(tf.transpose(tf.reshape(record[1:], [3, 32, 32]), [1, 2, 0]), tf.float32)
    image = tf.image.random_flip_left_right(tf.random_crop(image, [24, 24, 3])) / 255 - 0.5
    return tf.train.shuffle_batch([image, label], BATCH, 2000 + 3 * BATCH, min_after_dequeue=2000, num_threads=4)


def dense(tf, inputs, width):
    weights = tf.Variable(tf.random_normal([int(inputs.shape[1]), width], stddev=0.01))
    return tf.matmul(inputs, weights) + tf.Variable(tf.zeros([width]))


def image_features(tf, images):
    return tf.nn.relu(dense(tf, tf.reshape(images, [-1, int(np.prod(images.shape.as_list()[1:]))]), 128))


def write_jpegs(tf, path, count):
    noise = tf.random_uniform([12, 16, 3], 0, 255, seed=0)
    jpeg = tf.image.encode_jpeg(tf.cast(tf.image.resize_images(noise, [192, 256]), tf.uint8), quality=90)
    with tf.Session() as session, tf.python_io.TFRecordWriter(path) as writer:
        images = [session.run(jpeg) for _ in range(50)]
        for index in range(count):
            example = tf.train.Example()
            example.features.feature["image"].bytes_list.value.append(images[index % len(images)])
            example.features.feature["label"].int64_list.value.append(index % CLASSES)
            writer.write(example.SerializeToString())


def first_batch(tf, dataset):
    iterator = dataset.prefetch(1).make_initializable_iterator()
    tf.add_to_collection("iterator_initializers", iterator.initializer)
    return iterator.get_next()


def build_jpegs(tf, path, epochs):
    """TFRecords of 256x192 JPEGs, resized, cropped and flipped in a parallel map."""

    def load(record):
        features = {"image": tf.FixedLenFeature([], tf.string), "label": tf.FixedLenFeature([], tf.int64)}
        example = tf.parse_single_example(record, features)
        image = tf.image.resize_images(tf.image.decode_jpeg(example["image"], channels=3), [72, 72])
        return tf.image.random_flip_left_right(tf.random_crop(image, [64, 64, 3])) / 255 - 0.5, example["label"]

    return first_batch(tf, tf.data.TFRecordDataset(path).shuffle(500).repeat(epochs).map(load, 4).batch(BATCH))


def write_text(tf, path, count):
    rng = np.random.RandomState(0)
    with open(path + ".vocabulary", "w") as file:
        file.writelines(f"word{index}\n" for index in range(WORDS - 1))
    with open(path, "w") as file:
        for _ in range(count):
            file.write(" ".join(f"word{index}" for index in rng.randint(0, WORDS + 500, rng.randint(5, 40))) + "\n")


def build_text(tf, path, epochs):
    """Lines of words, through a vocabulary into padded batches."""
    vocabulary = tf.lookup.TextFileInitializer(path + ".vocabulary", tf.string, -2, tf.int64, -1)
    table = tf.lookup.StaticHashTable(vocabulary, WORDS - 1)
    lines = tf.data.TextLineDataset(path).shuffle(2000).repeat(epochs)
    ids = lines.map(lambda line: table.lookup(tf.string_split([line]).values))
    return first_batch(tf, ids.map(lambda ids: (ids, ids[0] % CLASSES)).padded_batch(BATCH, ([None], [])))


def text_features(tf, ids):
    return tf.reduce_mean(tf.nn.embedding_lookup(tf.Variable(tf.random_normal([WORDS, 64])), ids), 1)


PIPELINES = {
    "fixed": Pipeline(write_fixed, build_fixed, image_features, 5000),
    "jpeg": Pipeline(write_jpegs, build_jpegs, image_features, 5000),
    "text": Pipeline(write_text, build_text, text_features, 50000),
}


def measure(mode, name, path, seconds, scale):
    import tensorflow.compat.v1 as tf

    pipeline = PIPELINES[name]
    if mode == "write":
        pipeline.write(tf, path, pipeline.count * scale)
        return {}
    inputs, labels = pipeline.build(tf, path, 1 if mode == "pass" else None)
    work = [inputs, labels]
    if mode == "trainer":
        logits = dense(tf, pipeline.features(tf, inputs), CLASSES)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
        work = [tf.train.GradientDescentOptimizer(0.01).minimize(loss), labels]
    session, coordinator = tf.Session(), tf.train.Coordinator()
    session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
    session.run(tf.get_collection("iterator_initializers"))
    threads = tf.train.start_queue_runners(session, coordinator)

    def run_for(span):
        begin, cpu, examples = time.perf_counter(), time.process_time(), 0
        with coordinator.stop_on_exception():
            while time.perf_counter() - begin < span:
                examples += len(session.run(work)[1])
        spent = max(examples, 1) / (time.perf_counter() - begin), (time.process_time() - cpu) / max(examples, 1)
        return {"examples": examples, "per_s": spent[0], "cpu_us": spent[1] * 1e6}

    if mode != "pass":
        for _ in range(WARM_UP_BATCHES):
            session.run(work)
        run_for(seconds / 2)
    result = run_for(float("inf") if mode == "pass" else seconds)
    coordinator.request_stop()
    coordinator.join(threads)
    return dict(result, peak_mb=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def in_process(command, mode, name, path, *options):
    # These two variables pin OpenBLAS to an older processor's kernels.
    env = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    arguments = [__file__, "--one", mode, "--path", path, *options, name]
    done = subprocess.run([*command, *arguments], env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{name} failed on {command[0]}: {done.stderr.strip()[-600:]}")
    return json.loads(done.stdout.splitlines()[-1])


def compare_speed(ours, name, path, seconds):
    in_process(ours, "write", name, path)
    ratios = []
    for mode in ("alone", "trainer"):
        commands = ours, [str(REFERENCES / "1.15/bin/python")]
        mine, theirs = (in_process(command, mode, name, path, "--seconds", str(seconds)) for command in commands)
        ratios.append(mine["per_s"] / theirs["per_s"])
        print(
            f"{name:8}{mode:8}{ratios[-1]:6.2f}x   {mine['per_s']:.0f} / {theirs['per_s']:.0f} examples a second, "
            f"{mine['cpu_us']:.1f} / {theirs['cpu_us']:.1f} us of CPU each (stillflow / TensorFlow 1.15)",
            flush=True,
        )
    return min(ratios) >= 1


def compare_memory(ours, name, path):
    # Otherwise only the longer pass might load the compiler, which takes 45 MB once.
    os.environ.setdefault("STILLFLOW_NATIVE", "always")
    peaks = []
    for scale in (1, 10):
        in_process(ours, "write", name, path, "--scale", str(scale))
        result = in_process(ours, "pass", name, path)
        peaks.append(result["peak_mb"])
        print(
            f"{name:8}{result['examples']:8} examples, {os.path.getsize(path) / 2**20:5.0f} MB: peak {peaks[-1]:.0f} MB"
        )
    return peaks[1] <= peaks[0] * FLAT_MEMORY


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(PIPELINES))
    parser.add_argument("--run", default="stillflow run")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--memory", action="store_true")
    parser.add_argument("--one", choices=["write", "alone", "trainer", "pass"])
    parser.add_argument("--path", help="the data of --one")
    parser.add_argument("--scale", type=int, default=1)
    args = parser.parse_args()
    if args.one:
        print(json.dumps(measure(args.one, args.names[0], args.path, args.seconds, args.scale)))
        return 0
    ours, passed = shlex.split(args.run), []
    for name in args.names:
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, name)
            passed.append(
                compare_memory(ours, name, path) if args.memory else compare_speed(ours, name, path, args.seconds)
            )
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
