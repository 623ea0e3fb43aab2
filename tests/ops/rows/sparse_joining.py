import numpy as np
import tensorflow as tf
from tensorflow.contrib.layers.python.ops.sparse_feature_cross_op import sparse_feature_cross
from tensorflow.python.ops import math_ops, sparse_ops

from tests.ops.cases import Case, floats
from tests.ops.rows.sparse import CUBE, EMPTY, ORDERED, OTHER, SHAPE, long, of_sparse

GAPS = long([[0, 1], [2, 0], [2, 2]]), floats(3), long([4, 3])
IDS = long([[0, 0], [0, 1], [2, 0]]), long([3, 1, 2]), long([3, 2])
WORDS = long([[0, 0], [0, 1], [2, 0]]), ["b", "a", "c"], long([3, 2])
OTHER_IDS = long([[0, 0], [1, 0], [2, 0], [2, 1]]), long([1, 5, 2, 0]), long([3, 4])
BAD_IDS = IDS[0], long([3, -1, 2]), long([4, 2])
DENSE_IDS = long([[1, 1, 9], [0, 2, 4], [2, -7, 3]])


def of_two(function):
    return of_sparse(lambda a, *b: function(a, tf.SparseTensor(*b)))


def through_a_map(x):
    many = sparse_ops._add_many_sparse_to_tensors_map(x)
    one = sparse_ops._add_sparse_to_tensors_map(x)
    take = sparse_ops._take_many_sparse_from_tensors_map
    return [take(many.op, many[::-1], rank=2), take(one.op, [one])]


def crosses(words, ids, dense):
    inputs = [words, dense, ids]
    return [
        tf.sparse.cross(inputs),
        tf.sparse.cross_hashed(inputs),
        tf.sparse.cross_hashed([dense, dense], 7, 11),
        sparse_feature_cross(inputs, True, 1000),
        sparse_feature_cross(inputs, True, hash_key=5),
    ]


def sets(a, b):
    operations = tf.sets.union, tf.sets.intersection, tf.sets.difference
    return [operation(a, b) for operation in operations] + [tf.sets.difference(a, b, False)]


def safely(**options):
    def look_up(ids, table, weights):
        weights = tf.SparseTensor(ids.indices, weights, ids.dense_shape)
        return [tf.nn.safe_embedding_lookup_sparse(table, ids, each, **options) for each in (None, weights)]

    return of_sparse(look_up)


def reductions(*arguments):
    kinds = tf.sparse_reduce_max, tf.sparse.reduce_max_sparse, tf.sparse_reduce_sum_sparse
    return of_sparse(lambda x: [reduce(x, *arguments) for reduce in kinds])


def sliced(start, size):
    return of_sparse(lambda x: tf.sparse_slice(x, long(start), long(size)))


CASES = [
    Case("concat", of_two(lambda a, b: tf.sparse_concat(-1, [a, b])), *ORDERED, *OTHER, order=0),
    Case("concat and expand", of_two(lambda a, b: tf.sparse.concat(1, [a, b], None, True)), *ORDERED, *GAPS, order=0),
    Case("concat misfits", of_two(lambda a, b: tf.sparse_concat(1, [a, b])), *ORDERED, *GAPS),
    Case("split", of_sparse(lambda x: tf.sparse_split(sp_input=x, num_split=2, axis=1)), *GAPS),
    Case("split too finely", of_sparse(lambda x: tf.sparse.split(sp_input=x, num_split=4, axis=1)), *GAPS),
    Case("slice", sliced([0, 1], [9, 2]), *GAPS),
    Case("fill", of_sparse(tf.sparse_fill_empty_rows), *GAPS, floats()),
    Case("fill text", of_sparse(tf.sparse.fill_empty_rows), *WORDS, "?"),
    Case("fill all", of_sparse(tf.sparse_fill_empty_rows), *EMPTY, floats()),
    Case("reduce", reductions([0, -1], True), *CUBE, order=0),
    Case("reduce rows", reductions(1), *GAPS, order=0),
    Case("reduce all", reductions(), *GAPS, order=0),
    Case("softmax", of_sparse(tf.sparse_softmax), *GAPS),
    Case("extremes", of_two(lambda *x: [tf.sparse_maximum(*x), tf.sparse_minimum(*x)]), *ORDERED, *OTHER, order=0),
    Case("bucketize", lambda x: math_ops._bucketize(x, [-1, 0.5]), [[-3, -1.0], [0.5, 0]], order=0),
    Case("indicator", of_sparse(lambda x: tf.sparse_to_indicator(x, 4)), *IDS),
    Case("merge", of_two(lambda ids, x: tf.sparse_merge(ids, x, 5)), *IDS, IDS[0], floats(3), IDS[2]),
    Case("merge a list", of_two(lambda ids, x: tf.sparse.merge([ids, ids], x, [4, 5])), *IDS, *WORDS),
    Case(
        "expand", of_sparse(lambda x: [tf.sparse.expand_dims(x, axis) for axis in (None, 1)]), *GAPS, modes=["constant"]
    ),
    Case("eye", lambda rows: [tf.sparse.eye(rows), tf.sparse.eye(rows, 2, tf.int32)], 3),
    Case("least shape", of_sparse(tf.sparse_reset_shape), *GAPS),
    Case("least shape of nothing", of_sparse(tf.sparse_reset_shape), *EMPTY),
    Case("larger shape", of_sparse(tf.sparse.reset_shape), *ORDERED, SHAPE + 1),
    Case("smaller shape", of_sparse(tf.sparse.reset_shape), *ORDERED, SHAPE - 1),
    Case("mask", lambda *x: tf.sparse_mask(tf.IndexedSlices(*x, [9, 2]), [7]).values, floats(3, 2), [4, 7, 1]),
    Case("serialize", of_sparse(tf.serialize_sparse), *IDS),
    Case(
        "serialize many",
        of_sparse(lambda x: tf.deserialize_many_sparse(tf.serialize_many_sparse(x), tf.string)),
        *WORDS,
    ),
    Case(
        "variants",
        of_sparse(lambda x: sparse_ops.deserialize_sparse(tf.serialize_sparse(x, out_type=tf.variant), tf.int64)),
        *IDS,
    ),
    Case("wrong dtype", of_sparse(lambda x: sparse_ops.deserialize_sparse(tf.serialize_sparse(x), tf.int32)), *IDS),
    Case("not serialized", lambda x: tf.io.deserialize_many_sparse(x, tf.int32), [["\xff", "b", "c"]]),
    Case("map", of_sparse(through_a_map), *IDS),
    Case(
        "cross",
        of_sparse(lambda x, dense, *y: crosses(x, tf.SparseTensor(*y), dense)),
        *WORDS,
        DENSE_IDS[:, 1:],
        *OTHER_IDS,
    ),
    Case("cross misfits", lambda x: tf.sparse.cross([x, x[1:]]), DENSE_IDS),
    Case("dense sets", sets, DENSE_IDS, DENSE_IDS.T),
    Case("mixed sets", of_sparse(lambda a, b: sets(b, a)), *IDS, DENSE_IDS),
    Case("sparse sets", of_two(sets), *IDS, *OTHER_IDS),
    Case("sets of text", tf.sets.set_union, [[["b", "a"]], [["c", "c"]]], [[["a"]], [["z"]]]),
    Case("set size", of_sparse(tf.sets.size), IDS[0], long([3, 3, 1]), IDS[2]),
    Case(
        "edit distance", of_two(lambda a, b: [tf.edit_distance(a, b), tf.edit_distance(b, a, False)]), *IDS, *OTHER_IDS
    ),
    Case("edit distance from nothing", of_two(tf.edit_distance), *OTHER_IDS, *BAD_IDS),
    Case(
        "long edit distance",
        lambda x: tf.edit_distance(tf.sparse.from_dense(x[0]), tf.sparse.from_dense(x[1]), False),
        np.random.RandomState(0).randint(0, 4, (2, 6, 90)),
    ),
    Case("safe embedding", safely(), *BAD_IDS, floats(4, 2), [2.0, 1.0, -1.0], order=0),
    Case("safe sum", safely(combiner="sum", default_id=1), *BAD_IDS, floats(4, 2), floats(3)),
    Case(
        "safe with more axes",
        safely(combiner="sqrtn"),
        CUBE[0],
        IDS[1],
        CUBE[2],
        floats(4, 2),
        [2.0, 1.0, 3.0],
        order=0,
    ),
]
