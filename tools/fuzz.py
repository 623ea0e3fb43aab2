"""Feeds damaged files to the readers, which may refuse them but must not crash, hang or run out of memory.

    python tools/fuzz.py --seconds 300 [--seed N] [READER ...]

Checksums are mended after most changes, so that the damage reaches the code behind them. A failure names its seed,
and `--seed N --seconds 0 READER` repeats it.
"""

import argparse
import collections
import contextlib
import gzip
import io
import random
import signal
import tempfile
import time
import traceback
import zlib
from pathlib import Path

import cramjam
import numpy as np
from google.protobuf import text_format

import stillflow
from stillflow.api.tracking.trackable import OBJECT_GRAPH_PROTO_KEY
from stillflow.cli.contents.finding import describe
from stillflow.formats import messages, table, varints
from stillflow.formats.checkpoints import write_checkpoint
from stillflow.formats.checksums import checksum
from stillflow.formats.records import read_records

stillflow.install()

import tensorflow as tf  # noqa: E402

DATA = Path(__file__).resolve().parents[1] / "tests" / "formats" / "data"
REFUSALS = (tf.errors.OpError, NotImplementedError, ValueError)
EDGES = [0, 1, 127, 128, 2**16, 2**28, 2**31 - 1, 2**32, 2**62, 2**63, 2**64 - 1]
MEMORY_LIMIT = 1 << 30  # beyond what the process has at the start
SECONDS_FOR_A_FILE = 10


def scramble(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, other, length = rng.randint(0, len(data)), rng.randint(0, len(data)), rng.randint(1, 8)
        choice = rng.random()
        if choice < 0.5:
            data[at : at + 1] = bytes([rng.choice([rng.randrange(256), rng.randrange(24), rng.randrange(48, 58)])])
        elif choice < 0.7:
            data[at : at + 1] = varints.encode(rng.choice(EDGES))
        elif choice < 0.85:
            data[at : at + length] = data[other : other + length]
        else:
            del data[at : rng.choice([at + length, len(data)])]
    return bytes(data)


def scramble_message(rng, message):
    """Changes one field somewhere inside, and leaves the message well formed."""
    places, stack = [], [message]
    while stack:
        holder = stack.pop()
        for field, value in holder.ListFields():
            if field.message_type is None:
                places.append((holder, field, value))
            elif hasattr(value, "ListFields"):
                stack.append(value)
            else:
                items = [value[key] for key in sorted(value)] if hasattr(value, "values") else value
                stack += [item for item in items if hasattr(item, "ListFields")]
    if not places:
        return
    holder, field, value = rng.choice(places)
    name = field.name
    if rng.random() < 0.15:
        holder.ClearField(name)
        return
    is_list = not isinstance(value, str | bytes | int | float)
    old = rng.choice(value) if is_list else value
    peers = [each for _, key, found in places if key is field for each in (found if is_list else [found])]
    new = rng.choice([*EDGES[:-2], -1, -2, old + 1] if isinstance(old, int) and rng.random() < 0.7 else peers)
    try:
        if is_list:
            value[rng.randrange(len(value))] = new
        else:
            setattr(holder, name, new)
    except (TypeError, ValueError):
        holder.ClearField(name)


def in_message(message_class):
    def damage(rng, data):
        if rng.random() < 0.2:
            return scramble(rng, data)
        message = message_class.FromString(data)
        for _ in range(rng.choice([1, 1, 2, 4])):
            scramble_message(rng, message)
        return message.SerializeToString(deterministic=True)

    return damage


def in_table(entry_class):
    def damage(rng, data):
        choice = rng.random()
        if choice < 0.1:
            return scramble(rng, data)
        if choice < 0.4:
            offset, size = rng.choice([handle for handle, _ in table.read_blocks(io.BytesIO(data))])
            block = scramble(rng, data[offset : offset + size + 1]).ljust(size + 1, b"\0")[: size + 1]
            return data[:offset] + block + checksum(block) + data[offset + size + 5 :]
        entries = table.decode_table(data)
        key = rng.choice([*entries, b""])
        is_header = not key and entry_class is messages.BundleEntryProto
        entries[key] = in_message(messages.BundleHeaderProto if is_header else entry_class)(rng, entries[key])
        return table.encode_table(entries)

    return damage


def in_snappy_block(rng, data):
    """Writes a table of one block again, with that block compressed and then damaged."""
    (((_, size), _),) = table.read_blocks(io.BytesIO(data))
    block = scramble(rng, bytes(cramjam.snappy.compress_raw(data[:size])))
    result, index = bytearray(block + b"\1" + checksum(block, b"\1")), table._Block(1)
    index.add(b"\xff", varints.encode(0, len(block)))
    handles = table._Block(1).append_to(result) + index.append_to(result)
    return bytes(result) + table._footer(handles)


def in_records(message_class, compress=bytes):
    def damage(rng, records):
        records, chosen = list(records), rng.randrange(len(records))
        records[chosen] = in_message(message_class)(rng, records[chosen])
        lengths = [len(record) if rng.random() < 0.95 else rng.choice(EDGES) for record in records]
        headers = [length.to_bytes(8, "little") for length in lengths]
        data = compress(b"".join(h + checksum(h) + r + checksum(r) for h, r in zip(headers, records)))
        return scramble(rng, data) if rng.random() < 0.3 else data

    return damage


def restore_objects(folder, data):
    write_checkpoint(folder / "objects", [(OBJECT_GRAPH_PROTO_KEY, np.array(data, object)), ("v", np.ones(1))])
    with tf.Graph().as_default():
        status = tf.train.Checkpoint(v=tf.Variable(1.0), o=tf.train.AdamOptimizer()).restore(folder / "objects")
        with contextlib.suppress(AssertionError):
            status.assert_consumed()


def make_samples(folder):
    """For each reader: a sound sample, the way to damage it, and the way to read the result."""
    with tf.Graph().as_default() as graph, tf.Session() as session:
        x = tf.placeholder(tf.float32, [None, 2], "x")
        rows = tf.get_variable("table", [4, 2], None, tf.ones_initializer(), partitioner=tf.fixed_size_partitioner(2))
        weight = tf.Variable([1.0, 2.0])
        tf.Variable([b"one", b"", b"three"])
        total = tf.while_loop(lambda y: tf.reduce_sum(y) < 9, lambda y: y * weight + 1, [x])
        y = tf.cond(total[0, 0] > 0, lambda: tf.matmul(total, rows, transpose_b=True), lambda: tf.tile(x, [1, 2]))
        summaries = tf.summary.merge([tf.summary.scalar("s", y[0, 0]), tf.summary.text("t", tf.constant("a"))])
        graph_def = graph.as_graph_def()
        optimizer = tf.train.AdamOptimizer()
        optimizer.minimize(tf.reduce_sum(weight))
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, folder / "v2")
        tf.train.Saver(write_version=1).save(session, folder / "v1.ckpt")
        prefix = tf.train.Checkpoint(v=weight, o=optimizer).write(folder / "objects")
        objects = tf.train.load_variable(prefix, OBJECT_GRAPH_PROTO_KEY)
        with tf.summary.FileWriter(folder / "logs") as writer:
            writer.add_summary(session.run(summaries, {x: [[1, 2]]}), 1)

    def in_place(name, read=describe):
        sample = (folder / name).read_bytes()

        def run(data):
            (folder / name).write_bytes(data)
            try:
                return read(str(folder / name))
            finally:
                (folder / name).write_bytes(sample)

        return sample, run

    (folder / "graph.pb").write_bytes(graph_def.SerializeToString(deterministic=True))
    (folder / "graph.pbtxt").write_text(text_format.MessageToString(graph_def))
    (folder / "records").touch()
    (folder / "checkpoint").write_text('model_checkpoint_path: "v2"\nall_model_checkpoint_paths: "C:\\\\run\\\\v2"\n')
    examples, events = (list(read_records(path)) for path in (DATA / "examples.tfrecord", *folder.glob("logs/*")))
    as_records = in_place("records")[1]
    return {
        "index": (in_table(messages.BundleEntryProto), *in_place("v2.index")),
        "data": (scramble, *in_place("v2.data-00000-of-00001")),
        "v1": (in_table(messages.SavedTensorSlices), *in_place("v1.ckpt")),
        "snappy": (in_snappy_block, *in_place("v1.ckpt")),
        "state": (scramble, *in_place("checkpoint")),
        "objects": (in_message(messages.TrackableObjectGraph), objects, lambda data: restore_objects(folder, data)),
        "records": (in_records(messages.Example), examples, as_records),
        "gzip": (in_records(messages.Example, lambda data: gzip.compress(data, mtime=0)), examples, as_records),
        "zlib": (in_records(messages.Example, zlib.compress), examples, as_records),
        "events": (in_records(messages.Event), events, as_records),
        "graph": (in_message(messages.GraphDef), *in_place("graph.pb")),
        "text": (scramble, *in_place("graph.pbtxt")),
        "meta": (in_message(messages.MetaGraphDef), *in_place("v2.meta", import_meta_graph)),
    }


def import_meta_graph(path):
    # TensorFlow's own errors for a collection that names no node, or a file that does not parse.
    try:
        with tf.Graph().as_default():
            tf.train.import_meta_graph(path)
    except (KeyError, OSError) as error:
        raise ValueError(error) from None


def is_read(reader, seed):
    """Whether the file that this seed makes is read, rather than refused. Anything else raises."""
    damage, sample, read = reader
    data = damage(random.Random(seed), sample)
    try:
        return "problem" not in (read(data) or {})
    except REFUSALS:
        return False


def limit_this_process():
    import resource

    def hang(*_):
        raise SystemExit("A reader hangs")

    signal.signal(signal.SIGPROF, hang)
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + MEMORY_LIMIT,) * 2)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("readers", nargs="*", metavar="READER", help="all by default")
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time for each reader")
    parser.add_argument("--seed", type=int, default=0, help="the first one")
    options = parser.parse_args()
    tf.logging.set_verbosity(tf.logging.FATAL)
    failures = {}
    with tempfile.TemporaryDirectory() as folder:
        readers = make_samples(Path(folder))
        limit_this_process()
        for name in options.readers or readers:
            end, outcomes = time.process_time() + options.seconds, collections.Counter()
            while not outcomes or time.process_time() < end:
                seed = options.seed + outcomes.total()
                signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_A_FILE)
                try:
                    outcomes["read" if is_read(readers[name], seed) else "refused"] += 1
                except (Exception, SystemExit) as error:
                    outcomes["failed"] += 1
                    place = traceback.extract_tb(error.__traceback__)[-1]
                    if failures.setdefault((place.filename, place.lineno), error) is error:
                        print(
                            f"{name} fails with seed {seed}:", *traceback.format_exception(error, limit=-4), flush=True
                        )
            signal.setitimer(signal.ITIMER_PROF, 0)
            print(name, dict(outcomes), flush=True)
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
