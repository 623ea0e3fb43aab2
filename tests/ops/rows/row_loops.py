import tensorflow as tf

from tests.ops.cases import Case, floats, ints


def mix(total, row):
    return tf.tanh(total * row + 0.5)


def pair_sums(carried, row):
    return {"sum": carried["sum"] + row[0] * row[1], "count": carried["count"] + 1}


CASES = [
    Case("scan", lambda x: tf.scan(mix, x), floats(3, 2)),
    Case("scan from a start", lambda x, start: tf.scan(mix, x, start), floats(3, 2), floats(2)),
    Case("scan in reverse", lambda x: tf.scan(mix, x, reverse=True), floats(3, 2)),
    Case("scan in reverse from a start", lambda x, start: tf.scan(mix, x, start, reverse=True), floats(3), floats()),
    Case(
        "scan over nests",
        lambda x, y: tf.scan(pair_sums, (x, y), {"sum": tf.zeros([], x.dtype), "count": 0}),
        floats(3),
        floats(3),
        modes=("constant", "rank"),
    ),
    Case("scan of one row", lambda x: tf.scan(mix, x), floats(1, 2)),
    Case("scan of no rows", lambda x: tf.scan(tf.add, x, tf.zeros([2])), floats(0, 2), modes=("constant",)),
    Case("scan without shapes", lambda x: tf.scan(tf.add, x, infer_shape=False), ints(4)),
    Case("scan that changes structure", lambda x: tf.scan(lambda a, b: (a, b), x, 0.0), floats(3)),
    Case(
        "scan over lengths that differ",
        lambda x, y: tf.scan(lambda a, b: a, (x, y), 0.0),
        floats(3),
        floats(2),
        modes=("constant",),
    ),
    Case("scan without a function", lambda x: tf.scan(None, x), floats(3)),
    Case("map_fn", lambda x, y: tf.map_fn(lambda row: tf.tanh(row) * y, x), floats(3, 2), floats(2)),
    Case(
        "map_fn to other types",
        lambda x: tf.map_fn(lambda e: (e > 0, e * e), x, (tf.bool, x.dtype)),
        floats(3),
        order=0,
    ),
    Case("map_fn in map_fn", lambda x: tf.map_fn(lambda row: tf.map_fn(lambda e: e * row[0], row), x), floats(2, 3)),
    Case("map_fn of strings", lambda x: tf.map_fn(lambda e: e + "!", x), [b"a", b"bc"]),
    Case("map_fn without gradients", lambda x: tf.map_fn(tf.tanh, x, back_prop=False), floats(3), order=0),
    Case("map_fn of a scalar", lambda x: tf.map_fn(tf.tanh, x), floats(), modes=("constant", "rank")),
    Case("map_fn with ragged results", lambda x: tf.map_fn(tf.range, x), [1, 2]),
    Case("foldl", lambda x: tf.foldl(mix, x), floats(3, 2)),
    Case("foldl from a start", lambda x, start: tf.foldl(mix, x, start), floats(3, 2), floats(2)),
    Case("foldl of no rows", lambda x, start: tf.foldl(mix, x, start), floats(0), floats(), modes=("constant",)),
    Case("foldr", lambda x: tf.foldr(mix, x), floats(3, 2)),
    Case("foldr from a start", lambda x, start: tf.foldr(mix, x, start), floats(3, 2), floats(2)),
]
