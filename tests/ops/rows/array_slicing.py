import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints


def assigned(resource):
    def function(x, i):
        variable = tf.Variable(np.zeros([3, 4], "int32"), use_resource=resource)
        return variable[i, ::-2].assign(x)

    return function


CASES = [
    Case("integers", lambda x: [x[0], x[-1, 2], x[1, 1, -2], x[..., 0]], floats(2, 3, 2)),
    Case("ranges", lambda x: [x[1:], x[:, :-1], x[::2, 1:9:2], x[2:1], x[-9:2]], floats(3, 4)),
    Case("backwards", lambda x: [x[::-1], x[0, 3:0:-2], x[None, ..., -9::-1], x[9:-9:-2, 1]], floats(3, 4)),
    Case("new axes", lambda x: [x[None], x[..., tf.newaxis], x[:, None, 0], x[...], x[()]], floats(2, 3)),
    Case("of a scalar", lambda x: [x[None], x[...]], floats()),
    Case("of strings", lambda x: [x[0], x[1, 0], x[::-1], x[0, 0][None]], [["a"], ["bc"]]),
    Case("by tensors", lambda x, i: [x[:, i], x[i, i], x[i:], x[:i, 0], x[::i]], floats(3, 4), -2),
    Case("by int64", lambda x, i: [x[i], x[:, i]], floats(3, 2), np.int64(1)),
    Case("by dimensions", lambda x: [x[: x.shape[0]], x[tf.ones([1]).shape[0]]], floats(3), modes=["constant", "rank"]),
    Case("past the end", lambda x: x[:, 3], floats(2, 3)),
    Case("past the start by a tensor", lambda x, i: x[i], floats(2), -3),
    Case("too many indices", lambda x: x[0, 0], floats(2)),
    Case("a step of zero", lambda x, i: x[::i], floats(2), 0),
    Case("two ellipses", lambda x: x[..., 0, ...], floats(2, 2), modes=["constant"]),
    Case("by a float", lambda x: x[1.0], floats(2)),
    Case("by an array", lambda x: x[np.array([0, 1])], floats(2)),
    Case("by a mask", lambda x: [x[x > 0], x[np.array([True, False])]], floats(2, 3)),
    Case("strided_slice", tf.strided_slice, floats(3, 4), [2, 0], [0, 9], [-1, 2]),
    Case(
        "strided_slice with masks",
        lambda x: tf.strided_slice(x, [1, 1, 1], [2, 2, 2], begin_mask=5, new_axis_mask=2, shrink_axis_mask=1),
        floats(3, 4),
    ),
    Case("strided_slice of unequal bounds", tf.strided_slice, floats(3, 4), [0, 0], [1], [1]),
    Case(
        "StridedSliceGrad of the wrong shape",
        lambda dy: tf.raw_ops.StridedSliceGrad(shape=[4], begin=[0], end=[2], strides=[1], dy=dy),
        floats(1),
    ),
    Case("assign", assigned(False), [5, 7], 1),
    Case("assign to a resource", assigned(True), [5, 7], -1),
    Case("assign does not broadcast", assigned(False), 5, 1),
    Case("slice", lambda x: tf.slice(x, [1, 0], [-1, 2]), floats(3, 4)),
    Case("slice by tensors", tf.slice, floats(3, 4), [1, 1], [1, -1]),
    Case("slice by int64", tf.slice, ints(3), np.int64([1]), np.int64([1])),
    Case("slice nothing", tf.slice, floats(3), [3], [0]),
    Case("slice past the end", tf.slice, floats(3), [2], [2]),
    Case("slice from a negative", tf.slice, floats(3), [-1], [1]),
    Case("slice with too few bounds", tf.slice, floats(3, 2), [0], [1]),
]
