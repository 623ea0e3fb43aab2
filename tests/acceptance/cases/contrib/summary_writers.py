# tensorflow: 1.15
"""When a session's summary writer writes, who may share it, and sound files."""

import glob

import tensorflow as tf
from report import report, report_error
from tensorflow.python.eager import context
from tensorflow.python.ops import summary_ops_v2

summary, sess = tf.contrib.summary, tf.Session()


def written(folder):
    events = [event for path in glob.glob(folder + "/*") for event in tf.train.summary_iterator(path)]
    return [[event.step, event.WhichOneof("what"), [value.tag for value in event.summary.value]] for event in events]


writer = summary.create_file_writer("logs", max_queue=1)
with summary.always_record_summaries():
    report("no writer", [sess.run(summary.should_record_summaries()), context.context().summary_writer])
with writer.as_default():
    report("default writer", [sess.run(summary.should_record_summaries()), context.context().summary_writer is writer])
    with summary.always_record_summaries(), tf.name_scope("outer"):
        loss = summary.scalar("a loss", 2.0, step=1)
        sound = summary.audio("sound", [[0.5, 0.25]], 8000.0, 1, step=2)
    free = summary_ops_v2.write("free", [1, 2], step=3)
    raw = summary_ops_v2.write_raw_pb(tf.summary.scalar("raw", 1.0), step=4)
    graph = summary.graph(tf.constant(tf.GraphDef(version=1).SerializeToString()), step=5)
report_error("not initialised", lambda: sess.run(loss))
report_error("no default", summary.initialize, "No default")
sess.run(writer.init())
for name, op in ("held", loss), ("too many", sound), ("held again", free), ("flushed", summary.flush(writer)):
    report(name, [sess.run(op), written("logs")])
sess.run(raw)
sess.run(graph)
with tf.summary.FileWriter("logs", session=sess) as shared:
    shared.add_summary(tf.Summary(value=[{"tag": "shared", "simple_value": 1}]), 6)
report("one file", [written("logs"), [path[-3:] for path in glob.glob("logs/*")]])
report_error("closed", lambda: sess.run(loss))

with summary.create_file_writer("last").as_default(), summary.always_record_summaries():
    summary.initialize(session=sess)
    sess.run(summary.scalar("held until the end", 1.0, step=7))

samples = [[0.0, 0.5], [-0.3, 1.0], [-1.0, 0.7]]
report("encode_audio", sess.run(tf.contrib.ffmpeg.encode_audio(samples, "wav", 8000)))
report_error("no rate", lambda: sess.run(tf.contrib.ffmpeg.encode_audio(samples, "wav", 0)), "must be positive")
sess.close()
report("closing the session writes", written("last"))
