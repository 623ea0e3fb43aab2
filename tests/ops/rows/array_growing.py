import numpy as np
import tensorflow as tf

from tests.ops.cases import Case, floats, ints

MARGINS = [[1, 0], [2, 1]]

CASES = [
    Case("tile", lambda x: tf.tile(x, [2, 1, 2]), floats(2, 2, 1), dtypes=["float32", "int32"]),
    Case("tile by a tensor", tf.tile, floats(2, 1), np.int64([2, 3])),
    Case("tile no times", tf.tile, floats(2), [0]),
    Case("tile strings", tf.tile, ["a", "b"], [2]),
    Case("tile with too few multiples", tf.tile, floats(2, 2), [2]),
    Case("tile a negative number of times", tf.tile, floats(2), [-1]),
    Case("broadcast_to", tf.broadcast_to, floats(2, 1), [2, 2, 3]),
    Case("broadcast_to conflict", tf.broadcast_to, floats(2), [3]),
    Case("pad", tf.pad, floats(2, 2), MARGINS, dtypes=["float32", "int32"]),
    Case("pad with a value", lambda x, value: tf.pad(x, MARGINS, constant_values=value), floats(1, 2), 7.0, order=0),
    Case("pad strings", lambda x: tf.pad(x, [[1, 1]], constant_values="-"), ["a"]),
    Case("pad nothing", tf.pad, floats(0), [[1, 1]]),
    Case("pad by a negative", tf.pad, floats(3), [[-1, 0]]),
    Case("pad too few axes", tf.pad, floats(2, 2), [[1, 1]]),
    Case("pad by reflection", lambda x, margins: tf.pad(x, margins, "reflect"), floats(2, 3), MARGINS),
    Case("pad by symmetry", lambda x: tf.pad(x, MARGINS, "SYMMETRIC"), floats(1, 2)),
    Case("pad by too wide a reflection", lambda x: tf.pad(x, MARGINS, "REFLECT"), floats(2, 2)),
    Case("pad in no such mode", lambda x: tf.pad(x, MARGINS, "wrap"), floats(2, 2)),
    Case(
        "repeat",
        lambda x: [tf.repeat(x, 2), tf.repeat(x, 2, 1), tf.repeat(x, [3, 0], 0)],
        floats(2, 2),
        modes=["constant", "rank"],
    ),
    Case("repeat by a tensor", lambda x, n: tf.repeat(x, n, -1), floats(2, 3), [0, 2, 1], modes=["constant", "rank"]),
    Case("meshgrid", lambda x, y: [*tf.meshgrid(x, y), *tf.meshgrid(x, y, indexing="ij")], floats(2), floats(3)),
    Case("meshgrid of one and three", lambda x, y: [*tf.meshgrid(x), *tf.meshgrid(x, y, x)], ints(2), ints(1)),
    Case("space_to_batch", lambda x: tf.space_to_batch(x, [[1, 1], [0, 1]], 2), floats(2, 2, 3, 1)),
    Case("batch_to_space", lambda x: tf.batch_to_space(x, [[1, 0], [0, 1]], 2), floats(8, 2, 1, 1)),
    Case("space_to_batch_nd", lambda x, margins: tf.space_to_batch_nd(x, [3], margins), floats(2, 4, 2, 1), [[2, 0]]),
    Case("space_to_batch_nd unevenly", lambda x: tf.space_to_batch_nd(x, [3], [[0, 0]]), floats(1, 4)),
    Case("batch_to_space_nd", lambda x, crops: tf.batch_to_space_nd(x, [2, 3], crops), floats(6, 2, 2), MARGINS),
    Case("batch_to_space_nd unevenly", lambda x: tf.batch_to_space_nd(x, [3], [[0, 0]]), floats(4, 1)),
    Case(
        "SpaceToBatch",
        lambda x: tf.raw_ops.SpaceToBatch(input=x, paddings=MARGINS, block_size=2),
        floats(1, 3, 1, 2),
    ),
    Case("BatchToSpace", lambda x: tf.raw_ops.BatchToSpace(input=x, crops=MARGINS, block_size=2), floats(4, 1, 2, 1)),
    Case("required paddings", lambda sizes: tf.required_space_to_batch_paddings(sizes, [2, 4], MARGINS), [3, 6]),
    Case("space_to_depth", lambda x: tf.space_to_depth(x, 2), floats(1, 2, 4, 2)),
    Case("space_to_depth unevenly", lambda x: tf.space_to_depth(x, 2), floats(1, 3, 2, 1)),
    Case("depth_to_space", lambda x: tf.depth_to_space(x, 2), floats(1, 1, 2, 8)),
    Case("depth_to_space unevenly", lambda x: tf.depth_to_space(x, 2), floats(1, 1, 1, 6)),
]
