import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints


def gathered(axis):
    return lambda x, y: tf.gather(tf.concat([x, y], axis), [1, 0, 1, 3 if axis == 0 else 0])


CASES = [
    Case("stack", lambda x, y: [tf.stack([x, y], axis) for axis in (0, 1, -1)], floats(2, 3), floats(2, 3)),
    Case("stack scalars and numbers", lambda x: tf.stack([[x, 1], [2, x]]), floats(), dtypes=["float32", "int64"]),
    Case("stack strings", lambda x, y: tf.stack([x, y]), "a", "bc"),
    Case("stack shapes that differ", lambda x, y: tf.stack([x, y]), floats(2), floats(3)),
    Case("stack along no axis", lambda x: tf.stack([x, x], 2), floats(2)),
    Case("parallel_stack", lambda x: tf.parallel_stack([x, 2 * x]), ints(2), modes=["constant"]),
    Case("unstack", lambda x: [*tf.unstack(x, 2), tf.unstack(x, 3, -1)[1]], floats(2, 2, 3)),
    Case("unstack strings", lambda x: tf.unstack(x, 2), ["a", "bc"]),
    Case("unstack of unknown length", tf.unstack, floats(2), order=0),
    Case("unstack the wrong number", lambda x: tf.unstack(x, 3), floats(2)),
    Case("concat", lambda x, y: tf.concat([x, y, x], 1), floats(2, 3), floats(2, 1), dtypes=["float32", "int64"]),
    Case("concat from the end", lambda x, y: tf.concat([x, y], -2), floats(0, 3), floats(2, 3)),
    Case("concat with a known part", lambda x: tf.concat([tf.ones([2, 2]), x], -1), floats(2, 1), order=0),
    Case("concat by a tensor", lambda x, y, axis: tf.concat([x, y], axis), floats(2, 3), floats(2, 1), -1),
    Case("concat of one", lambda x: tf.concat([x], 0), floats(2)),
    Case("concat strings", lambda x: tf.concat([x, ["b"]], 0), ["a"]),
    Case("concat rows then gather", gathered(0), floats(2, 2), floats(3, 2)),
    Case("concat columns then gather", gathered(1), floats(2, 2), floats(2, 1)),
    Case("concat shapes that differ", lambda x, y: tf.concat([x, y], 0), floats(2, 3), floats(2, 1)),
    Case("concat ranks that differ", lambda x, y: tf.concat([x, y], 0), floats(2, 3), floats(3)),
    Case("concat along no axis", lambda x: tf.concat([x, x], 1), floats(2)),
    Case("Concat", lambda x, y: tf.raw_ops.Concat(concat_dim=1, values=[x, y]), floats(2, 3), floats(2, 1)),
    Case("ConcatOffset", lambda a, b: tf.raw_ops.ConcatOffset(concat_dim=1, shape=[a, b, a]), [2, 3], [2, 1]),
    Case("split", lambda x: [*tf.split(x, 2), tf.split(x, 3, -1)[1]], floats(2, 6)),
    Case("split by a tensor", lambda x, axis: tf.split(x, 2, axis), floats(2, 4), 1),
    Case("split empty", lambda x: tf.split(x, 2), floats(0, 2)),
    Case("split unevenly", lambda x: tf.split(x, 2), floats(3)),
    Case("split along no axis", lambda x: tf.split(x, 2, 1), floats(2)),
    Case("split in sizes", lambda x: tf.split(x, [1, -1, 0, 2], 1), floats(2, 5)),
    Case("split in fed sizes", lambda x, sizes: tf.split(x, sizes, num=2), floats(3), np.int64([-1, 2])),
    Case("split in sizes that fall short", lambda x: tf.split(x, [1, 1]), floats(3)),
    Case("split with two -1", lambda x: tf.split(x, [-1, -1]), floats(3), modes=["constant"]),
]
