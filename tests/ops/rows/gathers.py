import numpy as np
import tensorflow as tf
from tensorflow.python.ops import data_flow_ops

from tests.ops.cases import Case, floats, ints

KNOWN_RANK = ("constant", "rank")
NO_IDS = np.zeros(0, "int32")
WORDS = np.array([b"a", b"bc", b""], object)


def resource(value):
    return tf.Variable(np.arange(24, dtype="float32").reshape(value), use_resource=True)


def with_gradient(read):
    def function(indices):
        variable = resource([4, 3, 2])
        picked = read(variable, indices)
        return picked, tf.convert_to_tensor(tf.gradients(picked * picked, variable)[0])

    return function


def slices_of_gradient(x, indices):
    gradient = tf.gradients(tf.square(tf.gather(x, indices)), x)[0]
    return gradient.values, gradient.indices, gradient.dense_shape


def sharded(strategy, **options):
    return lambda a, b, c, ids: tf.nn.embedding_lookup([a, b, c], ids, strategy, **options)


def bags(combiner, weighted):
    def function(table, ids, weights):
        places = [[0, 0], [0, 1], [1, 0], [2, 0], [2, 2]]
        sp_weights = tf.SparseTensor(places, weights, [3, 3]) if weighted else None
        return tf.nn.embedding_lookup_sparse(table, tf.SparseTensor(places, ids, [3, 3]), sp_weights, combiner=combiner)

    return function


SHARDS = floats(3, 2), floats(2, 2), floats(2, 2)

CASES = [
    Case("gather", tf.gather, floats(4, 2), [3, 1, 3], dtypes=("float32", "int64", "complex64", "float16")),
    Case("gather by a matrix", tf.gather, floats(4, 2), np.array([[3, 1], [0, 3]], "int64")),
    Case("gather by a scalar", tf.gather, floats(4), 2),
    Case("gather nothing", tf.gather, floats(4, 2), NO_IDS),
    Case("gather empty rows", tf.gather, floats(4, 0), [[1, 2]]),
    Case("gather strings", tf.gather, WORDS, [1, 1, 2]),
    Case("gather one string", tf.gather, WORDS, 1),
    Case("gather past the end", tf.gather, floats(3), [0, 3]),
    Case("gather negative", tf.gather, floats(3), [-1]),
    Case("gather from a scalar", tf.gather, floats(), [0]),
    Case("gather by floats", tf.gather, floats(3), [0.0]),
    Case("gather axis 1", lambda x, i: tf.gather(x, i, axis=1), floats(2, 3, 2), [[2, 0], [2, 2]]),
    Case("gather axis -1", lambda x, i: tf.gather(x, i, axis=-1), floats(2, 3), 1),
    Case("gather fed axis", lambda x, i, axis: tf.gather(x, i, axis=axis), floats(2, 3, 2), [2, 0], -2),
    Case("gather bad axis", lambda x, i: tf.gather(x, i, axis=2), floats(2, 3), [0]),
    Case("gather batch", lambda x, i: tf.gather(x, i, batch_dims=1), floats(2, 3, 2), [[2, 2], [0, 1]]),
    Case(
        "gather batch of scalars",
        lambda x, i: tf.gather(x, i, batch_dims=1),
        floats(2, 3),
        [2, 0],
        want=lambda x, i: x[[0, 1], i],
    ),
    Case(
        "gather batch with a later axis",
        lambda x, i: tf.gather(x, i, axis=2, batch_dims=1),
        floats(2, 2, 3),
        [[2, 2], [0, 1]],
        want=lambda x, i: np.stack([x[0][:, i[0]], x[1][:, i[1]]]),
    ),
    Case(
        "gather negative batch_dims",
        lambda x, i: tf.gather(x, i, axis=1, batch_dims=-1),
        floats(2, 3, 2),
        [[2, 2], [0, 1]],
        want=lambda x, i: np.stack([x[0][i[0]], x[1][i[1]]]),
    ),
    Case("gather from a shape", lambda x: tf.zeros(tf.gather(tf.shape(x), [1, 0])), ints(2, 3)),
    Case("gradient as slices", slices_of_gradient, floats(4, 2), [[3, 1], [3, 0]], order=0),
    Case("Gather", lambda x, i: tf.raw_ops.Gather(params=x, indices=i), floats(3, 2), [2, 2, 0]),
    Case("batch_gather", tf.batch_gather, floats(2, 2, 3), ints(2, 2, 2, low=0, high=3), modes=KNOWN_RANK),
    Case("ResourceGather", with_gradient(tf.gather), [[3, 1], [3, 0]]),
    Case("ResourceGather past the end", with_gradient(tf.gather), [4]),
    Case(
        "ResourceGather batch",
        lambda i: tf.raw_ops.ResourceGather(resource=resource([2, 12]).handle, indices=i, dtype="float", batch_dims=1),
        [[3, 1], [3, 0]],
    ),
    Case(
        "ResourceGatherNd",
        with_gradient(lambda v, i: tf.raw_ops.ResourceGatherNd(resource=v.handle, indices=i, dtype=v.dtype)),
        [[3, 1], [3, 1], [0, 2]],
    ),
    Case("gather_nd of a variable", with_gradient(tf.gather_nd), [[3], [1]]),
    Case("gather_nd elements", tf.gather_nd, floats(2, 3), [[1, 2], [0, 0], [1, 2]]),
    Case("gather_nd rows", tf.gather_nd, floats(3, 2), np.array([[2], [2]], "int64")),
    Case("gather_nd one", tf.gather_nd, floats(2, 3, 2), [1, 2], want=lambda x, i: x[1, 2]),
    Case("gather_nd grid", tf.gather_nd, floats(2, 3, 2), [[[1, 2]], [[0, 1]]]),
    Case("gather_nd whole", tf.gather_nd, ints(2, 3), np.zeros((2, 0), "int32")),
    Case("gather_nd nothing", tf.gather_nd, floats(2, 3), np.zeros((0, 2), "int32")),
    Case("gather_nd strings", tf.gather_nd, WORDS, [1]),
    Case("gather_nd outside", tf.gather_nd, floats(2, 3), [[0, 3]]),
    Case("gather_nd negative", tf.gather_nd, floats(2, 3), [[1, -1]]),
    Case("gather_nd too deep", tf.gather_nd, floats(2), [[0, 0]]),
    Case(
        "gather_nd batch",
        lambda x, i: tf.gather_nd(x, i, batch_dims=2),
        floats(2, 2, 3),
        ints(2, 2, 1, low=0, high=3),
        modes=KNOWN_RANK,
    ),
    Case("dynamic_partition", lambda x, p: tf.dynamic_partition(x, p, 3), floats(2, 2, 2), [[2, 0], [2, 2]]),
    Case(
        "dynamic_partition one used",
        lambda x, p: tf.dynamic_partition(x, p, 2)[1],
        floats(3),
        [1, 0, 1],
        want=lambda x, p: x[p == 1],
    ),
    Case("dynamic_partition scalar", lambda x, p: tf.dynamic_partition(x, p, 2), WORDS, 1),
    Case("dynamic_partition outside", lambda x, p: tf.dynamic_partition(x, p, 2), floats(2), [0, 2]),
    Case("dynamic_partition misfit", lambda x, p: tf.dynamic_partition(x, p, 2), floats(3), [0, 1]),
    Case("dynamic_stitch", lambda i, j, a, b: tf.dynamic_stitch([i, j], [a, b]), [2, 0], 1, floats(2, 2), floats(2)),
    Case(
        "dynamic_stitch repeated",
        lambda i, j, a, b: tf.dynamic_stitch([i, j], [a, b]),
        *([0, 1], [1], floats(2), floats(1)),
        order=0,
    ),
    Case("dynamic_stitch strings", lambda i, a: tf.dynamic_stitch([i], [a]), [2, 0, 1], WORDS),
    Case("dynamic_stitch negative", lambda i, a: tf.dynamic_stitch([i], [a]), [1, -1], floats(2)),
    Case("dynamic_stitch misfit", lambda i, a: tf.dynamic_stitch([i], [a]), [1, 0], floats(3)),
    Case("parallel stitch", lambda i, a: data_flow_ops.parallel_dynamic_stitch([i], [a]), [1, 0], floats(2, 2)),
    Case("embedding_lookup", tf.nn.embedding_lookup, floats(4, 2), [[3, 1], [3, 0]]),
    Case(
        "embedding_lookup max_norm", lambda x, i: tf.nn.embedding_lookup(x, i, max_norm=1.5), floats(4, 2), [[3, 1, 0]]
    ),
    Case(
        "embedding_lookup max_norm of zeros",
        lambda x, i: tf.nn.embedding_lookup(x, i, max_norm=1),
        [[0.0, 0.0], [3.0, 4.0]],
        [0, 1],
    ),
    Case("embedding_lookup mod", sharded("mod"), *SHARDS, [[6, 0, 1], [2, 4, 6]]),
    Case("embedding_lookup div", sharded("div", max_norm=1.0), *SHARDS, np.array([6, 0, 2, 3, 4, 5], "int64")),
    Case("embedding_lookup mod outside", sharded("mod"), *SHARDS, [7]),
    Case("embedding_lookup div outside", sharded("div"), *SHARDS, [7]),
    Case("embedding_lookup div negative", sharded("div"), *SHARDS, [-1]),
    Case("embedding_lookup bad strategy", sharded("hash"), *SHARDS, [0]),
    *[
        Case(
            f"embedding_lookup_sparse {combiner} {weighted}",
            bags(combiner, weighted),
            *(floats(4, 2), [3, 1, 3, 0, 1], floats(5, low=0.5)),
        )
        for combiner in ("sum", None, "sqrtn")
        for weighted in (False, True)
    ],
]
