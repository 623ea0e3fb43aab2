import numpy as np
import tensorflow as tf
from tensorflow.python.ops import resource_variable_ops

from tests.ops.cases import Case, floats, positive

TABLE = np.array([[7, -7], [30, 4], [-5, 60]])


def on_variable(scatter, use_resource=False):
    def function(indices, updates):
        variable = tf.Variable(TABLE.astype(updates.dtype.as_numpy_dtype), use_resource=use_resource, name="table")
        return tf.identity(scatter(variable, indices, tf.stop_gradient(updates)))

    return function


def on_handle(scatter):
    return lambda i, u: scatter(tf.Variable(TABLE, dtype=tf.int32, use_resource=True, name="table").handle, i, u)


def both_kinds(name, scatter, *inputs, **options):
    return [
        Case(f"{name} {kind}", on_variable(scatter, kind == "resource"), *inputs, order=0, **options)
        for kind in ("ref", "resource")
    ]


BY_ROW = [getattr(tf, f"scatter_{name}") for name in ("update", "add", "sub", "mul", "div", "min", "max")]
BY_COORDINATES = [tf.scatter_nd_update, tf.scatter_nd_add, tf.scatter_nd_sub]
INTO_TENSOR = {name: getattr(tf, f"tensor_scatter_nd_{name}") for name in ("update", "add", "sub")}

CASES = [
    Case("scatter_nd", tf.scatter_nd, [[1, 2], [0, 0], [1, 2]], floats(3), [2, 3], dtypes=("float32", "int32")),
    Case("scatter_nd rows", tf.scatter_nd, [[[2], [0]]], floats(1, 2, 2), [3, 2]),
    Case("scatter_nd nothing", tf.scatter_nd, np.zeros((0, 1), "int32"), floats(0, 2), [3, 2]),
    Case("scatter_nd outside", tf.scatter_nd, [[3]], floats(1), [3]),
    Case("scatter_nd negative", tf.scatter_nd, [[-1]], floats(1), [3]),
    Case("scatter_nd misfit", tf.scatter_nd, [[0], [1]], floats(2, 3), [3, 2]),
    *[Case(f"tensor {name}", f, floats(3, 2), [[2], [0]], floats(2, 2)) for name, f in INTO_TENSOR.items()],
    Case("tensor add repeated", tf.tensor_scatter_add, floats(2, 2), [[1, 0], [1, 0]], floats(2)),
    Case("tensor update outside", tf.tensor_scatter_update, floats(2, 2), [[2, 0]], floats(1)),
    Case(
        "ScatterNdNonAliasingAdd",
        lambda x, i, u: tf.raw_ops.ScatterNdNonAliasingAdd(input=x, indices=i, updates=u),
        *(floats(3), [[2], [2]], floats(2)),
    ),
    *[case for f in BY_ROW for case in both_kinds(f.__name__, f, [2, 0, 2], positive(3, 2), runs=2)],
    *[case for f in BY_COORDINATES for case in both_kinds(f.__name__, f, [[2, 1], [0, 0], [2, 1]], floats(3))],
    *both_kinds("scalar update", tf.scatter_add, [[0, 2], [0, 1]], floats()),
    *both_kinds("scalar index", tf.scatter_update, 1, floats(2)),
    *both_kinds("no rows", tf.scatter_sub, np.zeros(0, "int64"), floats(0, 2)),
    *both_kinds("integer division", tf.scatter_div, [0, 2, 2], [[2, 2], [2, 7], [-1, 3]]),
    *both_kinds("row outside", tf.scatter_add, [0, 3], floats(2, 2)),
    *both_kinds("negative row", tf.scatter_update, [-1], floats(1, 2)),
    *both_kinds("coordinates outside", tf.scatter_nd_add, [[0, 2]], floats(1)),
    Case("rows that do not fit", on_variable(tf.scatter_add), [0, 1], floats(2, 3)),
    Case(
        "batch_scatter_update",
        on_variable(tf.batch_scatter_update),
        *([[1], [0], [1]], [[1], [2], [3]]),
        modes=("constant", "rank"),
    ),
    Case("resource_scatter_add", on_handle(resource_variable_ops.resource_scatter_add), [1], [[1, 2]]),
    Case("resource_scatter_update", on_handle(resource_variable_ops.resource_scatter_update), [1], [[1, 2]]),
]
