"""Models that one library writes and another reads. It runs on stillflow and on TensorFlow 0.12 and 1.15.

    travellers.py write FOLDER [MODEL ...]    saves each model after a step, with what the next step gives
    travellers.py read FOLDER [MODEL ...]     loads each in every form, and compares

`data/1.15` and `data/0.12` hold the meta graphs and checkpoints that those releases wrote.
"""

import glob
import gzip
import json
import os
import sys

import numpy as np
import tensorflow as tf

IS_OLD = tf.__version__.startswith("0.")
FEED = {"x:0": np.sin(np.arange(24.0)).reshape(3, 4, 2), "flag:0": True}


def weights(name, *shape, **options):
    first = np.cos(np.arange(np.prod(shape)) + len(name)).reshape(shape).astype(np.float32) / 2
    return tf.get_variable(name, initializer=tf.constant(first), **options)


def recurrent(x, flag):
    cell = tf.nn.rnn_cell.BasicLSTMCell(2)
    outputs, _ = tf.nn.dynamic_rnn(cell, x, tf.constant([4, 1, 3]), dtype=tf.float32)
    scores = tf.matmul(outputs[:, 0] + outputs[:, 2], weights("w", 2, 2))
    return tf.cond(flag, lambda: scores * 0.5, lambda: tf.tanh(scores))


def nested(x, flag):
    """A branch in a loop in a loop in a branch, with a lookup in the body and work in the condition."""
    w, table = weights("w", 2, 2), weights("table", 5, 2)

    def inner(j, h):
        return j + 1, tf.cond(j > 0, lambda: tf.tanh(tf.matmul(h, w)), lambda: h * tf.gather(table, [j])[0])

    def outer(i, h):
        return i + 1, tf.while_loop(lambda j, _: j <= i, inner, [0, h])[1] + x[:, i]

    def looped():
        return tf.while_loop(lambda i, h: i + tf.size(h) < 9, outer, [0, x[:, 0]])[1]

    if IS_OLD:  # It cannot differentiate a loop in a branch.
        return looped()
    return tf.cond(flag, looped, lambda: tf.matmul(x[:, 0], w) * table[0])


def mapped(x, flag):
    """The inner loop's arrays are made anew in each outer turn, so their handles go on a stack."""
    w = weights("w", 2)
    return tf.map_fn(lambda rows: tf.scan(lambda total, row: tf.tanh(total * w + row), rows), x)


def resources(x, flag):
    w, table = weights("w", 2, 2, use_resource=True), weights("table", 5, 2, use_resource=True)
    with tf.control_dependencies([tf.assert_less(x, 2.0)]):
        return tf.while_loop(
            lambda i, h: i < 2, lambda i, h: (i + 1, tf.tanh(tf.matmul(h, w)) + tf.gather(table, i)), [0, x[:, 0]]
        )[1]


MODELS = [recurrent, nested, mapped] + [resources] * (not IS_OLD)


def next_steps(sess):
    """A step through each side of the branch, and all the variables after them."""
    for flag in (True, False):
        sess.run("train", dict(FEED, **{"flag:0": flag}))
    return {each.name: sess.run(each).tolist() for each in tf.global_variables()}


def write(model, folder):
    with tf.Graph().as_default() as graph, tf.Session() as sess:
        x = tf.placeholder(tf.float32, [None, 4, 2], "x")
        y = tf.identity(model(x, tf.placeholder(tf.bool, [], "flag")), "y")
        loss = tf.reduce_sum(tf.square(y), name="loss")
        tf.train.AdamOptimizer(0.05).minimize(loss, name="train")
        saver = tf.train.Saver()
        sess.run(tf.global_variables_initializer())
        sess.run("train", FEED)
        os.makedirs(folder)
        saver.save(sess, os.path.join(folder, "model"), write_meta_graph=False)
        with gzip.GzipFile(os.path.join(folder, "model.meta.gz"), "wb", mtime=0) as file:
            file.write(saver.export_meta_graph().SerializeToString())
        if not IS_OLD:
            tf.saved_model.simple_save(sess, os.path.join(folder, "saved"), {"x": x}, {"y": y})
            tf.summary.FileWriter(os.path.join(folder, "events"), graph).close()
        if not IS_OLD and (model is not resources or "stillflow" in sys.modules):  # 1.15 cannot freeze that one.
            frozen = tf.graph_util.convert_variables_to_constants(sess, graph.as_graph_def(), ["y"])
            tf.train.write_graph(frozen, folder, "frozen.pb", as_text=False)
        expected = {"y": sess.run(y, FEED).tolist(), "dx": sess.run(tf.gradients(loss, x), FEED)[0].tolist()}
        expected["variables"] = next_steps(sess)
    with open(os.path.join(folder, "expected.json"), "w") as file:
        json.dump(expected, file)


def stored_meta_graph(folder):
    with gzip.open(os.path.join(folder, "model.meta.gz")) as file:
        return tf.MetaGraphDef.FromString(file.read())


def read(folder, meta=None):
    with open(os.path.join(folder, "expected.json")) as file:
        expected = json.load(file)

    def check(found, wanted):
        np.testing.assert_allclose(found, wanted, rtol=2e-4, atol=2e-6)

    def check_model(sess):
        check(sess.run("y:0", FEED), expected["y"])
        loss, x = (sess.graph.get_tensor_by_name(name) for name in ("loss:0", "x:0"))
        check(sess.run(tf.gradients(loss, x)[0], FEED), expected["dx"])
        found = next_steps(sess)
        assert sorted(found) == sorted(expected["variables"])
        for name in found:
            check(found[name], expected["variables"][name])

    with tf.Graph().as_default(), tf.Session() as sess:
        tf.train.import_meta_graph(meta or stored_meta_graph(folder)).restore(sess, os.path.join(folder, "model"))
        check_model(sess)
    for path in glob.glob(os.path.join(folder, "saved")):
        with tf.Graph().as_default(), tf.Session() as sess:
            tf.saved_model.loader.load(sess, ["serve"], path)
            check_model(sess)
    for path in glob.glob(os.path.join(folder, "events", "*")):
        (data,) = [event.graph_def for event in tf.train.summary_iterator(path) if event.graph_def]
        with tf.Graph().as_default(), tf.Session() as sess:
            tf.import_graph_def(tf.GraphDef.FromString(data), name="")
            sess.run("save/restore_all", {"save/Const:0": os.path.join(folder, "model")})
            check(sess.run("y:0", FEED), expected["y"])
    for path in glob.glob(os.path.join(folder, "frozen.pb")):
        with tf.Graph().as_default() as graph, tf.Session() as sess, open(path, "rb") as file:
            tf.import_graph_def(tf.GraphDef.FromString(file.read()), name="")
            names = [op.name + ":0" for op in graph.get_operations()]
            check(sess.run("y:0", {name: FEED[name] for name in FEED if name in names}), expected["y"])


if __name__ == "__main__":
    for each in MODELS:
        if each.__name__ in (sys.argv[3:] or [each.__name__]):
            place = os.path.join(os.path.abspath(sys.argv[2]), each.__name__)
            write(each, place) if sys.argv[1] == "write" else read(place)
            print(each.__name__, "is written" if sys.argv[1] == "write" else "agrees")
