# tensorflow: 0.12
"""Function names, argument orders and defaults that changed in TensorFlow 1.0."""

import numpy as np
import tensorflow as tf
from report import report

sess = tf.Session()
a = tf.constant([[1.0, -2.0], [3.0, 4.0]])
b = tf.constant([[0.25, 0.75], [1.0, 0.0]])
cube = tf.reshape(tf.range(8.0), [2, 2, 2])
ints = tf.constant([7, -7])

results = {
    "mul, sub, neg": [tf.mul(a, b), tf.sub(a, b), tf.neg(a)],
    "concat": [tf.concat(1, [a, b]), tf.concat(concat_dim=0, values=[a, b])],
    "split": tf.split(1, 2, a),
    "pack and unpack": [tf.pack([a, b], axis=1), tf.unpack(a)],
    "select": tf.select(a > 1, a, b),
    "reverse by mask": tf.reverse(a, [False, True]),
    "reduction_indices": tf.reduce_sum(a, reduction_indices=1, keep_dims=True),
    "dimension and dim": [tf.argmax(a, dimension=1), tf.expand_dims(ints, dim=0), tf.squeeze([a], squeeze_dims=[0])],
    "batch_matmul": tf.batch_matmul(cube, cube, adj_y=True),
    "softmax cross entropy takes logits first": tf.nn.softmax_cross_entropy_with_logits(a, b),
    "sparse cross entropy takes logits first": tf.nn.sparse_softmax_cross_entropy_with_logits(a, [1, 0]),
    "sigmoid cross entropy takes logits first": tf.nn.sigmoid_cross_entropy_with_logits(a, targets=b),
    "weighted cross entropy takes logits first": tf.nn.weighted_cross_entropy_with_logits(a, b, 2.0),
    "integer division": [ints / 2, ints // 2, tf.div(ints, 2), ints % 3, tf.mod(ints, 3)],
    "round": tf.round([0.5, 1.5, 2.5, -0.5, -2.5]),
    "sparse_to_dense": tf.sparse_to_dense([[0, 1], [1, 0]], tf.pack([2, 3]), 1.0, 0.0),
    "complex_abs": tf.complex_abs(tf.complex(3.0, 4.0)),
    "sparse shape": tf.SparseTensor([[0, 1]], [5], shape=[2, 3]).shape,
    "cond": tf.cond(ints[0] > 0, fn1=lambda: a, fn2=lambda: b),
    "tensor array": tf.TensorArray(tf.float32, 2).unpack(a).pack(),
}
for name, tensors in results.items():
    report(name, sess.run(tensors))

with tf.variable_scope("layer"):
    tf.get_variable("zeros", [2], initializer=tf.zeros_initializer)
    tf.get_variable("shaped", initializer=tf.zeros_initializer([3]))
    tf.get_variable("ones", [2], initializer=tf.ones_initializer())
with tf.op_scope([a], None, "fallback") as scope:
    report("op_scope", scope)
with tf.variable_op_scope([a], None, "Block"):
    tf.get_variable("w", initializer=a)
sess.run(tf.initialize_all_variables())
report("all_variables", sess.run({variable.name: variable for variable in tf.all_variables()}))
report("collection key", tf.GraphKeys.VARIABLES)

wide = tf.get_variable("wide", [300, 100])
sess.run(tf.initialize_variables([wide]))
report("bound of the default initializer", round(float(np.abs(sess.run(wide)).max()), 3))

table = tf.Variable([[1.0], [2.0]])
step = tf.train.AdagradOptimizer(0.5).minimize(tf.reduce_sum(tf.gather(table, [0, 0, 0])))
sess.run(tf.initialize_all_variables())
sess.run(step)
report("repeated rows are applied one by one", sess.run(table))

report("version", tf.__version__.split(".")[:2])
