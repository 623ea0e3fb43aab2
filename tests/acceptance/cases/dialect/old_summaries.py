# tensorflow: 0.12
"""The summary functions that take a tag rather than a name, and tf.train.SummaryWriter."""

import glob

import numpy as np
import tensorflow as tf
from report import report, report_error


def tags(serialized):
    return [value.tag for value in tf.Summary.FromString(serialized).value]


report("nothing to merge", tf.merge_all_summaries())
x = tf.placeholder(tf.float32, [])
with tf.name_scope("tower"):
    loss = tf.scalar_summary("loss (raw)", x * 2)
    tf.scalar_summary(["low", "high"], tf.pack([x - 1, x + 1]))
    tf.histogram_summary("spread", x * [1.0, 2.0, 3.0])
    tf.image_summary("pictures", tf.zeros([4, 2, 3, 1]), max_images=2)
    tf.audio_summary("sound", tf.zeros([1, 8]), 8000, max_outputs=1)
    tf.summary.scalar("new style", x)
    hidden = tf.scalar_summary("hidden", x, collections=["extra"])
merged = tf.merge_all_summaries()

sess = tf.Session()
report("tags", tags(sess.run(merged, {x: 1})))
report("other collection", tags(sess.run(tf.merge_all_summaries("extra"), {x: 1})))
report("merge_summary", tags(sess.run(tf.merge_summary([hidden, loss]), {x: 1})))
tag = tf.placeholder(tf.string, [])
report("fed tag", tags(sess.run(tf.scalar_summary(tag, 3, collections=[]), {tag: "chosen late"})))
report_error("repeated tag", lambda: sess.run(tf.merge_summary([loss, tf.scalar_summary("loss (raw)", x)]), {x: 1}))
report_error("vector under one tag", lambda: sess.run(tf.scalar_summary("many", [1.0, 2.0])))
report_error("nan in a histogram", lambda: sess.run(tf.histogram_summary("bad", [np.nan])))

writer = tf.train.SummaryWriter("logs", graph_def=sess.graph_def)
for step in range(2):
    writer.add_summary(sess.run(merged, {x: step + 0.5}), step * 10)
writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="by hand", simple_value=0.25)]), 20)
writer.close()

(path,) = glob.glob("logs/events.out.tfevents.*")
events = list(tf.train.summary_iterator(path))
report("events", [[event.WhichOneof("what"), event.step] for event in events])
values = [value for event in events for value in event.summary.value]
report("scalars", [[value.tag, value.simple_value] for value in values if value.HasField("simple_value")])
report("histograms", [[v.histo.min, v.histo.max, v.histo.num, v.histo.sum] for v in values if v.HasField("histo")])
