import numpy as np
import pytest
import tensorflow as tf

ROWS, DEEP = [[1, 2], [], [3, 4, 5]], [[[1], []], [], [[2, 3]]]
Ragged = tf.RaggedTensor


def listed(tensor, feeds=None):
    value = tf.Session().run(tensor, feeds)
    return value.to_list() if isinstance(value, tf.ragged.RaggedTensorValue) else value.tolist()


def test_every_way_to_describe_rows():
    values, rows = [1, 2, 3, 4, 5], tf.ragged.constant(ROWS)
    padded = [[1, 2, 0], [0, 0, 0], [3, 4, 5]]
    made = [
        rows,
        Ragged.from_row_splits(values, [0, 2, 2, 5]),
        Ragged.from_row_lengths(values, [2, 0, 3]),
        Ragged.from_row_starts(values, [0, 2, 2]),
        Ragged.from_row_limits(values, [2, 2, 5]),
        Ragged.from_value_rowids(values, [0, 0, 2, 2, 2]),
        Ragged.from_tensor(padded, [2, -1, 9]),
        Ragged.from_tensor(padded, padding=0),
        Ragged.from_sparse(rows.to_sparse()),
        tf.ragged.range([1, 7, 3], [3, 7, 6]),
    ]
    assert [each.to_list() for each in tf.Session().run(made)] == [ROWS] * len(made)
    assert listed(Ragged.from_nested_row_lengths([1, 2, 3], [[2, 0, 1], [1, 0, 2]])) == DEEP
    with pytest.raises(tf.errors.InvalidArgumentError, match="valid RaggedTensor"):
        listed(Ragged.from_row_splits(values, [0, 2, 4]))


def test_shapes_and_dense_and_sparse_forms():
    deep, pairs = tf.ragged.constant(DEEP), tf.ragged.constant([[[1, 2]], []], ragged_rank=1)
    assert (deep.shape.as_list(), deep.ragged_rank, pairs.shape.as_list()) == ([3, None, None], 2, [2, None, 2])
    assert [listed(deep.bounding_shape()), listed(deep.row_lengths(2))] == [[3, 2, 2], [[1, 0], [], [2]]]
    assert listed(deep.value_rowids()) == [0, 0, 2]
    assert listed(deep.to_tensor(9)) == [[[1, 9], [9, 9]], [[9, 9], [9, 9]], [[2, 3], [9, 9]]]
    assert listed(pairs.to_tensor([7, 8])) == [[[1, 2]], [[7, 8]]]
    assert listed(deep.to_sparse().indices) == [[0, 0, 0], [2, 0, 0], [2, 0, 1]]
    assert listed(tf.sparse.to_dense(pairs.to_sparse())) == [[[1, 2]], [[0, 0]]]
    assert tf.Session().run(tf.ragged.constant([[], []]).to_tensor()).shape == (2, 0)


def test_rows_arithmetic_feeds_branches_and_gradients():
    rows = tf.ragged.placeholder(tf.float32, 1, [])
    feeds = {rows: tf.ragged.constant_value(ROWS, np.float32)}
    assert [listed(rows[-1], feeds), listed(rows[1:], feeds), listed(rows[3:], feeds)] == [ROWS[-1], ROWS[1:], []]
    assert listed(tf.cond(tf.constant(True), lambda: 1.0 - rows * rows, lambda: rows), feeds)[0] == [0, -3]
    squares = tf.ragged.map_flat_values(tf.square, rows).to_tensor()
    assert listed(tf.convert_to_tensor(tf.gradients(squares, rows.values)[0]), feeds) == [2, 4, 6, 8, 10]


def test_strings_are_cut_into_ragged_rows():
    texts = ["a bc", "", "é"]
    assert listed(tf.strings.split(texts, result_type="RaggedTensor")) == [[b"a", b"bc"], [], ["é".encode()]]
    assert listed(tf.strings.split([["a b"], ["c"]], result_type="RaggedTensor")) == [[[b"a", b"b"]], [[b"c"]]]
    assert listed(tf.string_split(texts[:2], result_type="RaggedTensor")) == [[b"a", b"bc"], []]
    assert listed(tf.strings.bytes_split(texts[1:])) == [[], [b"\xc3", b"\xa9"]]
    assert listed(tf.strings.unicode_split(texts[1:], "UTF-8")) == [[], ["é".encode()]]
    points, starts = tf.strings.unicode_decode_with_offsets(["éa", ""], "UTF-8")
    assert [listed(points), listed(starts)] == [[[233, 97], []], [[0, 2], []]]
    assert listed(tf.strings.unicode_encode(points, "UTF-8")) == ["éa".encode(), b""]


@pytest.mark.parametrize(
    "use", [tf.reduce_sum, tf.data.Dataset.from_tensor_slices, lambda rows: rows[:, 1:], lambda rows: rows + [[1]] * 3]
)
def test_other_uses_are_refused(use):
    with pytest.raises(NotImplementedError, match="ragged tensor"):
        use(tf.ragged.constant(ROWS))
