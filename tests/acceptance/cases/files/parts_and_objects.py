# tensorflow: 1.15
"""Partitioned variables, sharded savers, warm starts, object-based checkpoints, tensor summaries and HParams."""

import contextlib
import io
import os

import numpy as np
import tensorflow as tf
from report import report, report_error
from tensorflow.python.ops import summary_op_util
from tensorflow.python.tools import inspect_checkpoint
from tensorflow.python.training import saver as saver_lib
from tensorflow.python.training.tracking import util as tracking

TABLE = np.arange(10, dtype=np.float32).reshape(5, 2)


@contextlib.contextmanager
def session():
    with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(device_count={"CPU": 2})) as sess:
        yield sess


def initialised(sess, fetches):
    sess.run(tf.global_variables_initializer())
    return sess.run(fetches)


def contents(prefix):
    reader = tf.train.NewCheckpointReader(prefix)
    return {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map() if not key.startswith("_")}


def in_parts(name, count, shape=(5, 2), axis=0, **options):
    return tf.get_variable(name, shape, partitioner=tf.fixed_size_partitioner(count, axis), **options)


# Partitioned variables
for dtype in tf.float32, tf.string:
    partitioners = [tf.fixed_size_partitioner(20), tf.fixed_size_partitioner(3, 1)]
    for size in 1, 30, 60, 100, 500:
        partitioners += [tf.min_max_variable_partitioner(limit, 0, size) for limit in (4, 20)]
        partitioners += [tf.variable_axis_size_partitioner(size, 1), tf.variable_axis_size_partitioner(size, 0, 8, 4)]
    report("partitioners " + dtype.name, [each(shape=tf.TensorShape([10, 7]), dtype=dtype) for each in partitioners])

with session() as sess:
    with tf.variable_scope("a", partitioner=tf.fixed_size_partitioner(2), regularizer=tf.nn.l2_loss):
        table = tf.get_variable("table", initializer=tf.constant(TABLE))
        offsets = in_parts(
            "offsets", 2, [1, 3], 1, initializer=lambda shape, dtype, partition_info: tf.fill(
                shape, float(partition_info.single_offset(shape))
            )
        )  # fmt: skip
        tf.get_variable("scalar", [], initializer=tf.ones_initializer())
    old_style = tf.create_partitioned_variables([4, 2], [2, 1], tf.constant(TABLE[:4]))
    rows = tf.nn.embedding_lookup(table, [4, 0, 3], "div")
    step = tf.train.MomentumOptimizer(0.5, 0.9).minimize(tf.reduce_sum(rows))
    infos = {v.name: v._get_save_slice_info() for v in tf.global_variables()}
    report("parts", {name: info and [info.full_name, info.spec] for name, info in infos.items()})
    report("part proto", list(list(table)[1].to_proto().save_slice_info_def.var_offset))
    report("whole", [table.name, len(table), table.shape.as_list(), tf.convert_to_tensor(table).name])
    penalties = tf.get_collection(tf.GraphKeys.REGULARIZATION_LOSSES)
    report("values", initialised(sess, [rows, offsets.as_tensor(), old_style, penalties]))
    sess.run(step)
    sess.run(offsets.assign_add(tf.constant([[1.0, 2.0, 3.0]])))
    report("saved in parts", contents(tf.train.Saver().save(sess, "./parts")))
    report("assigned", [sess.run(table.assign(TABLE)), sess.run(table.assign_sub([TABLE[:3], TABLE[:2]]))])
    with tf.variable_scope("a", reuse=True):
        report("reused", tf.get_variable("table", [5, 2]) is table)
        report_error("other parts", lambda: in_parts("table", 3), "specified partitions")
        report_error("not in parts", lambda: in_parts("scalar", 1, [1]), "unpartitioned")
    report_error("made twice", lambda: in_parts("a/table", 2), "already exists")
    report_error("made whole", lambda: tf.get_variable("a/table", [5, 2]), "No partitioner")
    report_error("two axes", lambda: tf.get_variable("b", [4, 4], partitioner=lambda shape, dtype: [2, 2]))
    cell = tf.nn.rnn_cell.LSTMCell(2, num_proj=2, num_unit_shards=2, num_proj_shards=2)
    cell(tf.ones([1, 3]), cell.zero_state(1, tf.float32))
    report("cell in parts", [[v.name, v.shape.as_list()] for v in tf.global_variables("lstm_cell")])

# Shards, saveable objects and builders
for version in 1, 2:
    os.mkdir("v%d" % version)
    with session() as sess:
        parts = []
        for index in 0, 1:
            with tf.device("/cpu:%d" % index):
                parts.append(tf.Variable(TABLE[2 * index : 2 * index + 2]))
            parts[-1]._set_save_slice_info(tf.Variable.SaveSliceInfo("table", [4, 2], [2 * index, 0], [2, 2]))
        initialised(sess, [])
        saver = tf.train.Saver(sharded=True, write_version=version, max_to_keep=1)
        prefixes = [saver.save(sess, "v%d/m" % version, number) for number in (1, 2, 2)]
        report("sharded v%d" % version, [prefixes, sorted(os.listdir("v%d" % version))])
        sess.run(parts[1].assign(tf.zeros([2, 2])))
        saver.restore(sess, tf.train.latest_checkpoint("v%d" % version))
        report("restored from shards v%d" % version, sess.run(parts))


class Doubled(saver_lib.BaseSaverBuilder.SaveableObject):
    def __init__(self, variable):
        specs = [saver_lib.BaseSaverBuilder.SaveSpec(variable * 2, "", "doubled-value")]
        super().__init__(variable, specs, "doubled")

    def restore(self, restored_tensors, restored_shapes):
        return self.op.assign(restored_tensors[0] + 1)


class Negating(saver_lib.BaseSaverBuilder):
    def restore_op(self, filename_tensor, saveable, preferred_shard):
        return [-each for each in super().restore_op(filename_tensor, saveable, preferred_shard)]


with session() as sess:
    hidden = tf.Variable(3.0, collections=[])
    tf.add_to_collection(tf.GraphKeys.SAVEABLE_OBJECTS, Doubled(hidden))
    sess.run(hidden.initializer)
    report("saveable", contents(tf.train.Saver().save(sess, "./saveable")))
    tf.train.Saver(builder=Negating()).restore(sess, "./saveable")
    report("restored by a builder", sess.run(hidden))
    tf.raw_ops.Save(filename="./raw", tensor_names=["t"], data=[TABLE]).run()
    whole = tf.raw_ops.Restore(file_pattern="./raw", tensor_name="t", dt=tf.float32)
    part = tf.raw_ops.RestoreSlice(file_pattern="./raw", tensor_name="t", shape_and_slice="5 2 1,2:-", dt=tf.float32)
    report("old ops", [sess.run([whole, part]), part.shape.as_list()])

# Warm starts
with session() as sess:
    by_scope, by_name, by_list = in_parts("b/table", 3), tf.get_variable("n", [5, 2]), in_parts("l", 2, [1, 3], 1)
    tf.train.init_from_checkpoint("./parts", {"a/": "b/", "a/table": "n", "a/offsets": list(by_list)})
    report("init_from_checkpoint", initialised(sess, [by_scope.as_tensor(), by_name, by_list.as_tensor()]))
    report_error("no such key", lambda: tf.train.init_from_checkpoint("./parts", {"absent": "n"}), "not found")
    report_error("other shape", lambda: tf.train.init_from_checkpoint("./parts", {"a/offsets": "n"}), "doesn't match")
    report_error("no scope", lambda: tf.train.init_from_checkpoint("./parts", {"a": "b/"}), "scope only")

for name, words in ("old", "a b c d e"), ("new", "e x a y"), ("columns", "y b a"):
    with open(name, "w") as file:
        file.write("\n".join(words.split()))
with session() as sess:
    ones, sevens = tf.ones_initializer(), tf.constant_initializer(7)
    started = [in_parts("rows", 2), tf.get_variable("columns", [5, 3]), tf.get_variable("a/scalar", [])]
    started += [tf.get_variable("renamed", [1, 3]), tf.get_variable("left", [], initializer=sevens)]
    tf.train.warm_start(
        "./parts",
        "rows|columns|a/|renamed",
        {
            "rows": tf.train.VocabInfo("new", 4, 1, "old", backup_initializer=ones),
            "columns": tf.train.VocabInfo("columns", 3, 0, "old", 2, axis=1),
        },
        {"rows": "a/table", "columns": "a/table", "renamed": "a/offsets"},
    )
    report("warm_start", initialised(sess, [tf.convert_to_tensor(each) for each in started]))
    report_error("unused name", lambda: tf.train.warm_start("./parts", "a/", None, {"x": "y"}), "were not used")
    report_error("third axis", lambda: tf.train.VocabInfo("new", 4, 1, "old", axis=2))


# Object-based checkpoints
class Note(tf.train.experimental.PythonState):
    text = "unset"

    def serialize(self):
        return self.text

    def deserialize(self, string_value):
        self.text = tf.compat.as_text(string_value)


class TinyNet(tf.Module):
    def __init__(self, start):
        super().__init__()
        self.scale = tf.Variable(start, name="scale")
        self.nested = [tf.Variable(start + 1, trainable=False), {"a/.b": tf.Variable(start + 2)}]
        self.dense = tf.layers.Dense(1, kernel_initializer=tf.constant_initializer(start))
        self.template = tf.make_template("template", lambda: tf.get_variable("in/side", initializer=start))
        self.again = self.scale

    @tf.Module.with_name_scope
    def __call__(self):
        return tf.reduce_sum(self.dense(tf.ones([1, 1])) * self.scale * self.template(), name="loss")


def trained(start):
    net, optimizer = TinyNet(start), tf.train.AdamOptimizer(0.1)
    return net, optimizer, optimizer.minimize(net())


with session() as sess:
    net, optimizer, step = trained(1.0)
    report("module", [net.name, net().name, [v.name for v in net.variables], len(net.trainable_variables)])
    report("submodules", [type(each).__name__ for each in net.submodules])
    root = tf.train.Checkpoint(net=net, optimizer=optimizer, note=Note())
    root.note.text = "kept"
    root.restore(None).initialize_or_restore()
    sess.run(step)
    prefix = root.save("objects/ckpt")
    report("objects", [prefix, tf.train.latest_checkpoint("objects"), contents(prefix)])
    nodes = tracking.object_metadata(prefix).nodes
    report(
        "names",
        {
            each.checkpoint_key: each.full_name
            for node in nodes
            for each in node.attributes
            if "note" not in each.checkpoint_key
        },
    )
    report("listed", net.scale in tracking.list_objects(root))
    by_names = tf.train.Saver().save(sess, "./names")
    sess.run(step)
    report("next step", sess.run(net.variables))
    manager = tf.train.CheckpointManager(root, "managed", 2)
    saved = [manager.save(), manager.save()]
    saved += [manager.save(), manager.save(checkpoint_number=20)]
    again = tf.train.CheckpointManager(root, "managed", 2)
    report("manager", [saved, manager.checkpoints, again.latest_checkpoint, again.save(), again.checkpoints])
    report("managed files", sorted(name for name in os.listdir("managed") if "data" not in name))

with session() as sess:
    tf.Variable(0.0)  # The names of the variables do not matter.
    root = tf.train.Checkpoint(note=Note())
    status = root.restore(prefix)
    report_error("not consumed", status.assert_consumed)
    status.assert_existing_objects_matched().assert_nontrivial_match()
    root.net, root.optimizer, step = trained(5.0)
    status.assert_consumed().run_restore_ops()
    sess.run(step)
    report("resumed", [sess.run(root.net.variables), root.note.text, sess.run(root.save_counter)])
    root.extra = tf.Variable(9.0)
    report_error("not bound", status.assert_existing_objects_matched, "not bound")
    status.expect_partial().initialize_or_restore()
    report("initialised or restored", sess.run([root.extra, root.net.scale]))
    report_error("nothing to restore", root.restore(None).run_restore_ops, "No checkpoint")
    report_error("not trackable", lambda: tf.train.Checkpoint(number=1), "trackable")

with session() as sess:
    net = trained(5.0)[0]
    tf.train.Checkpoint(net=net).restore(by_names).run_restore_ops()
    report("a Saver's checkpoint by objects", sess.run(net.variables))
    sess.run(net.scale.initializer)
    tf.train.Saver([net.scale]).restore(sess, prefix)
    report("objects by a Saver", sess.run(net.scale))

report("iterator", list(tf.train.checkpoints_iterator("objects", timeout=0)))
report("nothing new", tf.contrib.training.wait_for_new_checkpoint("objects", prefix, timeout=0))
for arguments in ("", False), ("", True), ("", False, True), ("doubled-value", False):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        inspect_checkpoint.print_tensors_in_checkpoint_file("./saveable", *arguments)
    report("printed %r" % (arguments,), printed.getvalue())

# Summaries
with session() as sess:
    metadata = tf.SummaryMetadata(display_name="old", plugin_data={"plugin_name": "mine"})
    summaries = [
        tf.summary.text("some words", tf.constant([["a", "b"]])),
        tf.summary.tensor_summary("t", tf.constant(TABLE), "about", None, metadata, "family", "new"),
        tf.summary.tensor_summary("flag", tf.constant(True)),
        tf.raw_ops.TensorSummary(tensor=3, name="old", description="{}"),
    ]
    with tf.summary.FileWriter("logs") as writer:
        for number in range(2):
            writer.add_summary(sess.run(tf.summary.merge(summaries)), number)
    events = list(tf.train.summary_iterator(os.path.join("logs", os.listdir("logs")[0])))
    report("tensor summaries", [[value.SerializeToString().hex() for value in e.summary.value] for e in events])
    report("description", tf.summary.get_summary_description(summaries[-1].op.node_def).type_hint)
    with summary_op_util.summary_scope("a b", "f") as (tag, scope):
        report("summary scope", [tag, scope])


# HParams
def settings():
    return tf.contrib.training.HParams(count=1, rate=1.5, kind="x", flag=True, sizes=[1, 2])


report("hparams", [str(settings()), repr(settings()), settings().to_json(sort_keys=True), "rate" in settings()])
report("parsed", settings().parse("rate=2,kind=a b,flag=false, sizes=[3, 4]").to_json())
report("from json", settings().parse_json('{"rate": 3, "sizes": []}').to_json())
report("from a proto", tf.contrib.training.HParams.from_proto(settings().to_proto()).to_json(sort_keys=True))
report("indexed", repr(tf.contrib.training.parse_values("a[1]=2,a[3]=4,b=5", {"a": int}, ignore_unknown=True)))
report("got", [settings().get("count", 2), settings().get("absent", 2)])
for text in "count=1.5", "count=2,count=3", "absent=1", "sizes=3", "count=[1]", "flag=x", "count", "sizes[0]=[1]":
    report_error("parse " + text, lambda text=text: settings().parse(text))
for name, value in ("count", 2.0), ("count", True), ("rate", "2"), ("kind", None), ("flag", 1), ("absent", 1):
    report_error("set %s to %r" % (name, value), lambda name=name, value=value: settings().set_hparam(name, value))
report_error("added twice", lambda: settings().add_hparam("count", 1), "reserved")
report_error("wrong default", lambda: settings().get("sizes", 1), "incompatible")
