# tensorflow: 1.15
"""contrib.graph_editor: selecting, rerouting and copying."""

import tensorflow as tf
from report import report, report_error

ge = tf.contrib.graph_editor


def names(items):
    return sorted(item.name for item in items)


def edges():
    return {
        op.name: [t.name for t in op.inputs] + names(op.control_inputs)
        for op in tf.get_default_graph().get_operations()
        if op.inputs
    }


def build():
    tf.reset_default_graph()
    a, b = tf.constant([1.0], name="a"), tf.constant([2.0], name="b")
    with tf.name_scope("in"):
        c = tf.add(a, b, name="c")
        d = tf.multiply(c, a, name="d")
    with tf.control_dependencies([b.op]):
        e = tf.subtract(d, c, name="e")
    return a, b, c, d, e, tf.negative(e, name="f")


a, b, c, d, e, f = build()
graph = a.graph
report(
    "select",
    [
        names(ge.select_ops("^in/", e.op, graph=graph)),
        names(ge.select_ts("^[ab]", graph=graph)),
        names(ge.filter_ts([d.op], True)),
        names(ge.get_name_scope_ops(graph, "in/")),
    ],
)
report(
    "walks",
    [
        names(ge.get_forward_walk_ops(c, stop_at_ts=[e])),
        names(ge.get_backward_walk_ops([e.op], inclusive=False, stop_at_ts=[c], control_inputs=True)),
        names(ge.get_walks_intersection_ops([c.op], [e.op])),
        names(ge.get_walks_union_ops([f.op], [c.op])),
        names(ge.get_within_boundary_ops(graph, [f.op], [e.op])),
        names(ge.get_ops_ios(b.op, control_ios=ge.ControlOutputs(graph))),
    ],
)
report("boundary", [names(part) for part in ge.compute_boundary_ts([c.op, d.op])])
view = ge.sgv_scope("in", graph)
report(
    "view", [[t.name for t in ts] for ts in (view.inputs, view.outputs, view.remap([1], [0]).inputs, view.consumers())]
)
report_error("shapes differ", lambda: ge.reroute_ts([tf.zeros([2])], [a]))

EDITS = {
    "swap_ts": lambda: ge.swap_ts([d], [tf.ones([1])]),
    "reroute_ts": lambda: ge.reroute_ts([b], [c], can_modify=[e.op]),
    "swap_inputs": lambda: ge.swap_inputs(ge.sgv(c.op), ge.sgv(tf.add(tf.zeros([1]), tf.ones([1]), name="g").op)),
    "reroute_outputs": lambda: ge.reroute_outputs(ge.sgv(c.op), ge.sgv(e.op)),
    "detach": lambda: ge.detach(ge.sgv(e.op), control_inputs=True),
    "connect": lambda: ge.connect(ge.sgv(c.op), ge.sgv(f.op)),
    "bypass": lambda: ge.bypass(ge.sgv(e.op).remap_inputs([0])),
    "controls": lambda: (ge.add_control_inputs(f.op, [a.op]), ge.remove_control_inputs(e.op, b.op)),
    "copy": lambda: ge.copy([e.op, f.op], dst_scope="twin"),
    "copy with replacements": lambda: ge.copy_with_input_replacements([c.op, d.op], {a: f}),
    "graph_replace": lambda: report("replaced", str(ge.graph_replace({"x": f, "y": a}, {d: b})["x"].name)),
}
for title, edit in sorted(EDITS.items()):
    a, b, c, d, e, f = build()
    edit()
    report(title, edges())
report_error("not connected", lambda: ge.graph_replace(a, {f: b}), "not connected")
