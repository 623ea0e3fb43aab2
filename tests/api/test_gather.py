import tracemalloc

import numpy as np
import pytest
import tensorflow as tf

either_kind = pytest.mark.parametrize("use_resource", [False, True])


@either_kind
@pytest.mark.parametrize(
    ("scatter", "indices", "updates", "message"),
    [
        ("scatter_add", [0, 3], [1, 1], r"indices\[1\] = 3 is not in \[0, 3\)"),
        ("scatter_update", [0, -1], [1, 1], r"indices\[1\] = -1 is not in \[0, 3\)"),
        ("scatter_nd_sub", [[0], [3]], [1, 1], r"indices\[1\] = \[3\] does not index into"),
        ("scatter_div", [0, 1], [2, 0], "division by zero"),
    ],
)
def test_a_refused_scatter_writes_nothing(use_resource, scatter, indices, updates, message):
    table = tf.Variable([10, 20, 30], use_resource=use_resource)
    with tf.Session() as session:
        session.run(table.initializer)
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            session.run(getattr(tf, scatter)(table, indices, updates))
        assert session.run(table).tolist() == [10, 20, 30]


@either_kind
def test_a_sparse_step_does_not_copy_the_table(use_resource):
    table = tf.Variable(tf.ones([20000, 64]), use_resource=use_resource)
    ids = tf.placeholder(tf.int32, [None])
    rows = tf.nn.embedding_lookup(table, ids)
    gradient = tf.gradients(rows * rows, table)[0]
    step = tf.scatter_sub(table, gradient.indices, gradient.values).op
    with tf.Session() as session:
        session.run(table.initializer)
        session.run(step, {ids: [1]})
        tracemalloc.start()
        session.run(step, {ids: [5, 7, 5]})
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 20000 * 64 * 4 / 10
        assert session.run(table)[4:8, 0].tolist() == [1, -3, 1, -1]


def test_a_plain_tensor_cannot_be_scattered_into():
    with pytest.raises(TypeError, match="mutable tensor"):
        tf.scatter_add(tf.zeros([2]), [0], [1.0])


def test_only_gathers_of_whole_rows_have_sparse_gradients():
    x = tf.ones([3, 3])
    picks = [tf.gather(x, [0]), tf.gather_nd(x, [[0]]), tf.gather(x, [0], axis=1), tf.gather_nd(x, [[0, 0]])]
    assert [isinstance(tf.gradients(pick, x)[0], tf.IndexedSlices) for pick in picks] == [True, True, False, False]


def test_embedding_lookup_in_shards_of_both_kinds():
    values = np.arange(10, dtype="float32").reshape(5, 2)
    table = [tf.Variable(values[:3]), tf.Variable(values[3:], use_resource=True)]
    rows = tf.nn.embedding_lookup(table, [4, 0, 3, 2], partition_strategy="div")
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        np.testing.assert_array_equal(session.run(rows), values[[4, 0, 3, 2]])


def test_default_names():
    x = tf.ones([2, 2])
    assert tf.gather(x, [0]).name == "GatherV2:0"
    assert tf.nn.embedding_lookup(x, [0]).name == "embedding_lookup/Identity:0"
    assert tf.nn.in_top_k(x, [0, 1], 1).name == "in_top_k/InTopKV2:0"
    assert tf.nn.top_k(x, name="best").indices.name == "best:1"


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32"])
@pytest.mark.parametrize("width", [1, 7, 64])
@pytest.mark.parametrize("segments", [3, 300, 30000])
def test_unsorted_segment_sum_of_many_rows(dtype, width, segments):
    rng = np.random.default_rng(0)
    data, ids = rng.integers(-3, 4, (500, width)).astype(dtype), rng.integers(0, segments, 500)
    want = np.zeros((segments, width), dtype)
    for row, segment in zip(data, ids):
        want[segment] += row
    with tf.Session() as session:
        np.testing.assert_array_equal(session.run(tf.unsorted_segment_sum(data, ids, segments)), want)


def test_scatter_nd_joins_strings():
    assert tf.Session().run(tf.scatter_nd([[0], [0]], ["a", "b"], [2])).tolist() == [b"ab", b""]


def test_sparse_embeddings_of_half_precision_are_summed_in_single():
    ids = tf.SparseTensor([[0, 0], [0, 1]], [0, 1], [1, 2])
    total = tf.nn.embedding_lookup_sparse(tf.constant([[2048.0], [1]], tf.float16), ids, None, combiner="sum")
    assert tf.Session().run(total).tolist() == [[2049]]
