import collections
import gzip
import itertools

import numpy as np
import pytest
import tensorflow as tf

from tests.data.pipelines import drain, items

D, X = tf.data.Dataset, tf.data.experimental
BAD = "InvalidArgumentError"
Point = collections.namedtuple("Point", "x y")


def ramps():
    return D.range(1, 4).map(tf.range)


def third_fails():
    return D.from_tensor_slices([1, 2, np.nan, 4, 5, 6, 7.0]).map(lambda x: tf.check_numerics(x, "third"))


def sparse_rows():
    return D.from_tensor_slices(tf.SparseTensor([[0, 1], [2, 0], [2, 2]], [5, 6, 7], [3, 3]))


def copies(n):
    return D.from_tensors(n).repeat(n)


def stop_at_two(n):
    if n == 2:
        raise StopIteration
    return n


def in_python(text, n):
    return text.numpy().decode().upper(), int(n + 3)


def by_parity():
    return X.group_by_window(lambda n: n % 2, lambda key, group: group.batch(9), 3)


def summing():
    return X.Reducer(lambda key: np.int64(0), lambda total, n: total + n, lambda total: total * 10)


def buckets(**options):
    lengths = D.from_tensor_slices([1, 3, 1, 2, 3]).map(lambda n: tf.fill([n], n))
    return lengths.apply(X.bucket_by_sequence_length(tf.size, [2, 5], [2, 2, 2], **options))


SEEDED = [3, 4, 2, 0, 7, 5, 6, 8, 9, 1]
INTERLEAVED = [1, 2, 2, 3, 3, 3, 4, 4, 4, 4]
PIPELINES = {
    "range down": (lambda: D.range(5, 0, -2), [5, 3, 1]),
    "empty for ever": (lambda: D.range(0).repeat(), []),
    "take and skip all": (lambda: D.range(3).take(-1).concatenate(D.range(3).skip(-1)), [0, 1, 2]),
    "long skip and shard": (lambda: D.range(2000).skip(600).shard(500, 7).batch(2), [[607, 1107], [1607]]),
    "enumerate": (lambda: D.from_tensor_slices(["a", "b"]).enumerate(5), [(5, b"a"), (6, b"b")]),
    "named tuples stay whole": (lambda: D.from_tensor_slices(Point([1], [2])).map(lambda p: p.x + p.y), [3]),
    "inner lists are tensors": (lambda: D.range(2).map(lambda n: (n, [n, n])), [(0, [0, 0]), (1, [1, 1])]),
    "text batches": (
        lambda: D.from_tensor_slices([["a"], ["b"]]).batch(2).apply(X.unbatch()).apply(X.unbatch()).batch(3),
        [[b"a", b"b"]],
    ),
    "seeded shuffle": (
        lambda: D.range(10).shuffle(4, seed=3).repeat(2).batch(10),
        [SEEDED, [2, 1, 0, 6, 7, 5, 4, 3, 9, 8]],
    ),
    "shuffle and repeat": (
        lambda: D.range(10).apply(X.shuffle_and_repeat(4, 2, seed=3)).batch(10),
        [SEEDED, [2, 1, 0, 6, 7, 5, 4, 3, 9, 8]],
    ),
    "one shuffle for all epochs": (lambda: D.range(10).shuffle(4, 3, False).repeat(2), SEEDED * 2),
    "a shuffle for each epoch": (
        lambda: D.range(6).shuffle(9, seed=1).batch(9).repeat(2),
        [[4, 5, 1, 2, 3, 0], [4, 3, 1, 5, 0, 2]],
    ),
    "a shuffle used twice stays in step": (
        lambda: D.zip((D.range(30).shuffle(30),) * 2).filter(tf.not_equal),
        [],
    ),
    "random": (lambda: X.RandomDataset(3).take(2), [3534849767, 279844183]),
    "window": (
        lambda: D.range(7).window(3, 2, 2).flat_map(lambda window: window.batch(9)),
        [[0, 2, 4], [2, 4, 6], [4, 6], [6]],
    ),
    "windows far apart": (lambda: D.range(9).window(2, 4, drop_remainder=True).flat_map(lambda w: w), [0, 1, 4, 5]),
    "sliding": (lambda: D.range(4).apply(tf.contrib.data.sliding_window_batch(3)), [[0, 1, 2], [1, 2, 3]]),
    "interleave": (lambda: D.range(1, 5).interleave(copies, 2, 2), INTERLEAVED),
    "interleave in parallel": (lambda: D.range(1, 5).interleave(copies, 2, 2, 2), INTERLEAVED),
    "parallel_interleave": (lambda: D.range(1, 5).apply(X.parallel_interleave(copies, 2, 2)), INTERLEAVED),
    "sloppy": (lambda: D.range(2, 3).apply(tf.contrib.data.sloppy_interleave(copies, 2)), [2, 2]),
    "enumerate_dataset": (lambda: D.range(7, 8).apply(X.enumerate_dataset()), [(0, 7)]),
    "map_and_batch": (lambda: D.range(5).apply(X.map_and_batch(tf.square, 2, drop_remainder=True)), [[0, 1], [4, 9]]),
    "padded to a size": (
        lambda: ramps().map(lambda x: {"x": x, "text": tf.as_string([x])}).padded_batch(2, {"x": [3], "text": [1, -1]}),
        [
            {"x": [[0, 0, 0], [0, 1, 0]], "text": [[[b"0", b""]], [[b"0", b"1"]]]},
            {"x": [[0, 1, 2]], "text": [[[b"0", b"1", b"2"]]]},
        ],
    ),
    "padded too small": (lambda: ramps().padded_batch(3, [2]), ["DataLossError"]),
    "whole batches": (lambda: D.range(3).apply(tf.contrib.data.batch_and_drop_remainder(2)), [[0, 1]]),
    "whole padded batches": (
        lambda: ramps().apply(tf.contrib.data.padded_batch_and_drop_remainder(2, [None])),
        [[[0, 0], [0, 1]]],
    ),
    "sparse batch": (lambda: sparse_rows().batch(2), [[[[0, 1]], [5], [2, 3]], [[[0, 0], [0, 2]], [6, 7], [1, 3]]]),
    "sparse unbatch": (
        lambda: sparse_rows().batch(2).apply(X.unbatch()).map(tf.sparse_tensor_to_dense),
        [[0, 5, 0], [0, 0, 0], [6, 0, 7]],
    ),
    "sparse slices": (
        lambda: D.from_sparse_tensor_slices(tf.SparseTensor([[1, 2]], [5], [2, 3])),
        [([], [], [3]), ([[2]], [5], [3])],
    ),
    "dense to sparse": (
        lambda: ramps().take(2).apply(X.dense_to_sparse_batch(2, [4])),
        [[[[0, 0], [1, 0], [1, 1]], [0, 0, 1], [2, 4]]],
    ),
    "scan that grows": (
        lambda: D.range(3).apply(X.scan(tf.zeros([0], tf.int64), lambda seen, n: (tf.concat([seen, [n]], 0), seen))),
        [[], [0], [0, 1]],
    ),
    "counter": (lambda: X.Counter(3, 2).apply(X.take_while(lambda n: n < 8)), [3, 5, 7]),
    "unique": (lambda: D.from_tensor_slices(list("abab")).apply(X.unique()), [b"a", b"b"]),
    "group by window": (lambda: D.range(1, 9).apply(by_parity()), [[1, 3, 5], [2, 4, 6], [8], [7]]),
    "group by reducer": (lambda: D.range(1, 6).apply(X.group_by_reducer(lambda n: n % 2, summing())), [60, 90]),
    "buckets": (buckets, [[[1], [1]], [[3, 3, 3], [2, 2, 0]], [[3, 3, 3]]]),
    "buckets to the boundary": (
        lambda: buckets(pad_to_bucket_boundary=True),
        [[[1], [1]], [[3, 3, 3, 0], [2, 2, 0, 0]], [[3, 3, 3, 0]]],
    ),
    "choose": (lambda: X.choose_from_datasets([D.range(1), D.range(7, 9)], D.range(2).repeat()), [0, 7, 8]),
    "sample": (lambda: X.sample_from_datasets([D.range(4), D.range(7, 9)], [0.5, 0.5], seed=1), [7, 0, 1, 2, 3, 8]),
    "cond and loop": (
        lambda: D.range(4).map(
            lambda n: tf.cond(n > 1, lambda: tf.while_loop(lambda m: m < 20, lambda m: m * n, [n]), lambda: -n)
        ),
        [0, -1, 32, 27],
    ),
    "to a device": (lambda: D.range(2).apply(X.prefetch_to_device("/cpu:0")), [0, 1]),
    "copied to a device": (lambda: D.range(2).apply(X.copy_to_device("/cpu:0")), [0, 1]),
    "error in a batch": (lambda: third_fails().batch(2), [[1, 2], BAD, [5, 6], [7]]),
    "error in a large batch": (lambda: third_fails().batch(4).prefetch(2), [BAD, [5, 6, 7]]),
    "error is not taken": (lambda: third_fails().prefetch(9).take(4), [1, 2, BAD, 4, 5]),
    "error is not skipped": (lambda: third_fails().skip(4), [BAD, 6, 7]),
    "error in a shuffle": (lambda: third_fails().shuffle(2, seed=1), [1, BAD, 4, 5, 6, 7, 2]),
    "error in a zip": (lambda: D.zip((D.range(5), third_fails())), [(0, 1), (1, 2), BAD, (3, 4), (4, 5)]),
    "errors ignored": (lambda: third_fails().apply(X.ignore_errors()).batch(9), [[1, 2, 4, 5, 6, 7]]),
    "a function ends the epoch": (
        lambda: D.range(5).map(lambda n: tf.py_func(stop_at_two, [n], tf.int64)).repeat(2),
        [0, 1, 0, 1],
    ),
    "py_function": (
        lambda: D.from_tensor_slices((["ab"], [2])).map(
            lambda *pair: tf.py_function(in_python, pair, [tf.string, tf.int64])
        ),
        [(b"AB", 5)],
    ),
    "py_function with ops": (
        lambda: D.range(2, 4).map(lambda n: tf.py_function(lambda n: tf.square(n) if n > 2 else n, [n], tf.int64)),
        [2, 9],
    ),
    "wrong shape": (lambda: ramps().apply(tf.contrib.data.assert_element_shape([2])), [BAD, [0, 1], BAD]),
    "generator with arguments": (
        lambda: D.range(1, 3).flat_map(lambda n: D.from_generator(range, tf.int32, [], args=[n])).repeat(2),
        [0, 0, 1] * 2,
    ),
    "generator of dicts": (
        lambda: D.from_generator(lambda: [{"a": "é"}, {"b": 1}, {"a": b"\0"}], {"a": tf.string}),
        [{"a": "é".encode()}, BAD, {"a": b"\0"}],
    ),
    "generator's bad values": (lambda: D.from_generator(lambda: ["a", [1], 1], tf.int32, []), [BAD, BAD, 1]),
}


@pytest.mark.parametrize("name", PIPELINES)
def test_elements(name):
    build, expected = PIPELINES[name]
    assert items(build()) == expected


@pytest.mark.parametrize(
    ("build", "error", "phrase"),
    [
        (lambda: D.range(3).batch(0), tf.errors.InvalidArgumentError, "Batch size must be greater than zero"),
        (lambda: D.range(3).shuffle(0), tf.errors.InvalidArgumentError, "buffer_size must be greater than zero"),
        (lambda: D.range(1, 3, 0), tf.errors.InvalidArgumentError, "non-zero"),
        (lambda: D.range(3).shard(2, 3), tf.errors.InvalidArgumentError, "between 0 and 1"),
        (lambda: D.list_files("absent*"), tf.errors.InvalidArgumentError, "No files matched pattern"),
        (lambda: D.range(3).padded_batch(2, [1]), ValueError, "not compatible"),
        (lambda: D.range(3).filter(lambda n: n), ValueError, "scalar boolean"),
        (lambda: D.range(3).flat_map(lambda n: n), TypeError, "must return a `Dataset`"),
        (lambda: D.range(3).map(lambda n: None), TypeError, "Unsupported return value"),
        (lambda: D.range(3).concatenate(D.from_tensors(1.0)), TypeError, "different types"),
        (lambda: D.range(3).unbatch(), ValueError, "rank|scalar"),
        (lambda: D.zip([D.range(3)]), TypeError, "Dataset.zip"),
    ],
)
def test_refusals(build, error, phrase):
    with pytest.raises(error, match=phrase):
        items(build())


def test_what_is_known_before_a_run():
    dataset = D.zip((sparse_rows(), D.from_tensors({"a": [1.0, 2]}))).batch(4, drop_remainder=True)
    assert dataset.element_spec == (tf.SparseTensorSpec([4, 3], tf.int32), {"a": tf.TensorSpec([4, 2])})
    assert tf.data.get_output_classes(dataset) == (tf.SparseTensor, {"a": tf.Tensor})
    assert tf.data.get_output_types(dataset) == (tf.int32, {"a": tf.float32})
    assert tf.data.get_output_shapes(dataset)[1]["a"] == [4, 2]
    assert X.get_structure(D.range(2).window(2)) == tf.data.DatasetSpec(X.TensorStructure(tf.int64, []))
    assert repr(D.range(2).map(lambda n: (n, {"a": n}))).endswith(
        "shapes: ((), {a: ()}), types: (tf.int64, {a: tf.int64})>"
    )


def test_tensors_out_of_datasets():
    five = D.range(5)
    sizes = [
        five.batch(2),
        five.repeat(),
        five.filter(lambda n: n > 1),
        D.zip((five, five.skip(2))),
        five.repeat(2).take(7),
    ]
    rebuilt = X.from_variant(X.to_variant(five.batch(9)), tf.TensorSpec([None], tf.int64))
    with tf.Session() as sess:
        assert sess.run(list(map(X.cardinality, sizes))) == [3, X.INFINITE_CARDINALITY, X.UNKNOWN_CARDINALITY, 3, 7]
        assert sess.run(X.get_single_element(rebuilt)).tolist() == [0, 1, 2, 3, 4]
        assert sess.run(tf.contrib.data.reduce_dataset(five, summing())) == 10
        with pytest.raises(tf.errors.InvalidArgumentError, match="more than one element"):
            sess.run(X.get_single_element(five))


def test_optional():
    optional = X.get_next_as_optional(D.range(7, 8).make_one_shot_iterator())
    value = tf.cond(optional.has_value(), optional.get_value, lambda: tf.constant(-1, tf.int64))
    with tf.Session() as sess:
        assert [sess.run(value) for _ in range(3)] == [7, -1, -1]
        assert sess.run(X.Optional.from_value({"a": 2}).get_value()) == {"a": 2}
        with pytest.raises(tf.errors.InvalidArgumentError, match="does not have a value"):
            sess.run(X.Optional.none_from_structure(tf.TensorSpec([])).get_value())


def test_options_are_kept_and_merged():
    first, second = tf.data.Options(), tf.data.Options()
    first.experimental_deterministic = True
    second.experimental_threading.private_threadpool_size = 2
    dataset = D.range(3).with_options(first).map(tf.square).with_options(second)
    assert dataset.options().experimental_deterministic is True
    assert dataset.options().experimental_threading.private_threadpool_size == 2
    assert items(dataset) == [0, 1, 4]
    with pytest.raises(AttributeError):
        first.deterministic = False


def test_captured_variables():
    copied, live = tf.Variable(10), tf.Variable(0, use_resource=True)

    def count(n):
        live.assign_add(1)
        return copied + live

    iterator = D.range(3).map(count).make_initializable_iterator()
    with tf.Session() as sess:
        sess.run(tf.global_variables_initializer())
        sess.run(iterator.initializer)
        assert drain(sess, iterator.get_next()) == [11, 12, 13]
        assert sess.run(live) == 3


def test_a_function_keeps_its_summaries_and_shares_its_tables_and_variables():
    def look_up(word):
        tf.summary.text("word", word)
        index = tf.contrib.lookup.index_table_from_tensor(["b", "a"]).lookup(word)
        return tf.layers.dense(tf.cast([[index]], tf.float32), 1, kernel_initializer=tf.constant_initializer(3))

    assert items(D.from_tensor_slices(["a", "z"]).map(look_up)) == [[[3]], [[-3]]]
    assert tf.summary.merge_all() is None


def test_seeded_numbers_go_on_across_epochs_and_restart_with_the_iterator():
    iterator = D.range(2).map(lambda n: tf.random_uniform([], seed=1)).repeat(2).batch(4).make_initializable_iterator()
    element = iterator.get_next()
    with tf.Session() as sess:
        for _ in range(2):
            sess.run(iterator.initializer)
            np.testing.assert_allclose(sess.run(element), [0.2390374, 0.22267115, 0.34304976, 0.8514762])


def test_iterators_check_what_they_are_given():
    iterator = tf.data.Iterator.from_structure(tf.int64, [])
    with pytest.raises(TypeError, match="Expected output types"):
        iterator.make_initializer(D.from_tensors(1.0))
    with pytest.raises(TypeError, match="Expected output shapes"):
        iterator.make_initializer(D.range(3).batch(2))
    with tf.Session() as sess, pytest.raises(tf.errors.InvalidArgumentError, match="mismatch"):
        sess.run(tf.data.Iterator.from_string_handle(iterator.string_handle(), tf.float32).get_next())


@pytest.mark.parametrize("in_file", [False, True])
def test_cache_keeps_only_a_whole_pass(in_file, tmp_path):
    numbers = itertools.count()
    source = D.from_generator(lambda: ((next(numbers), "a") for _ in range(3)), (tf.int32, tf.string))
    cached = source.cache(str(tmp_path / "cache") if in_file else "")
    assert items(cached.repeat(2)) == [(0, b"a"), (1, b"a"), (2, b"a")] * 2
    assert items(cached)[0] == (0 if in_file else 3, b"a")


def test_rejection_resample_evens_out_classes():
    skewed = D.range(4000).map(lambda n: tf.cast(n % 4 > 0, tf.int32))
    resampled = skewed.apply(X.rejection_resample(lambda label: label, [0.5, 0.5], [0.25, 0.75], seed=1))
    [(labels, _)] = items(resampled.batch(1000), 1)
    assert 0.45 < np.mean(labels) < 0.55


def test_record_files(tmp_path):
    paths = [str(tmp_path / name) for name in ("a.txt", "b.txt", "c.gz", "d.records")]
    for path, content in zip(paths, [b"\xef\xbb\xbfa\r\n\r\nb", b"hh1122f", gzip.compress(b"x\ny\n")]):
        with open(path, "wb") as file:
            file.write(content)
    lines = [b"\xef\xbb\xbfa", b"", b"b", b"hh1122f"]
    assert items(tf.data.TextLineDataset(D.list_files(str(tmp_path / "*.txt"), shuffle=False))) == lines
    assert items(tf.data.TextLineDataset(paths[:2], num_parallel_reads=2)) == [lines[0], lines[3], b"", b"b"]
    assert items(tf.data.FixedLengthRecordDataset(paths[1], 2, 2, 1)) == [b"11", b"22"]
    assert items(tf.data.FixedLengthRecordDataset(paths[1], 2), 1) == [BAD]
    assert items(tf.data.TFRecordDataset(paths[3]), 1) == ["NotFoundError"]
    tf.Session().run(X.TFRecordWriter(paths[3], "ZLIB").write(tf.data.TextLineDataset(paths[2], "GZIP")))
    assert items(tf.data.TFRecordDataset([paths[3]] * 2, "ZLIB")) == [b"x", b"y"] * 2
    assert items(tf.data.TFRecordDataset(paths[0]), 1) in (["DataLossError"], [])


def test_first_version_of_fixed_length_records(tmp_path):
    (tmp_path / "records").write_bytes(b"h1122")
    sizes = {"header_bytes": 1, "record_bytes": 2, "footer_bytes": 0, "buffer_size": 9}
    variant = tf.raw_ops.FixedLengthRecordDataset(filenames=str(tmp_path / "records"), **sizes)
    batch = X.get_single_element(X.from_variant(variant, tf.TensorSpec([], tf.string)).batch(9))
    assert tf.Session().run(batch).tolist() == [b"11", b"22"]


def test_csv_dataset(tmp_path):
    path = tmp_path / "table.csv"
    path.write_bytes(b'n,skipped,text\r\n1,,"a,""b""\nc"\r\nx,,d\r\n3,,NA\r\n,,e\r\n5,,f')
    dataset = X.CsvDataset(str(path), [tf.int32, ["?"]], header=True, na_value="NA", select_cols=[0, 2])
    assert items(dataset) == [(1, b'a,"b"\nc'), BAD, (3, b"?"), BAD, (5, b"f")]
    assert items(dataset.apply(X.ignore_errors()).batch(9))[0][0] == [1, 3, 5]


def test_make_csv_dataset(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("a,b,c,label\n1,2.5,x,0\n,3,,1\n3000000000,4,z,0\n")
    dataset = X.make_csv_dataset(str(path), 2, label_name="label", num_epochs=1, shuffle=False)
    assert list(dataset.output_types[0].values()) == [tf.int64, tf.float32, tf.string]
    assert items(dataset) == [
        ({"a": [1, 0], "b": [2.5, 3], "c": [b"x", b""]}, [0, 1]),
        ({"a": [3000000000], "b": [4], "c": [b"z"]}, [0]),
    ]
    endless = X.make_csv_dataset(str(path), 3, select_columns=["b"], column_defaults=[tf.float64])
    assert endless.output_shapes["b"] == [3]
    assert [sorted(batch["b"]) for batch in items(endless, 2)] == [[2.5, 3, 4]] * 2


def test_batched_features(tmp_path):
    path = str(tmp_path / "examples")
    with tf.python_io.TFRecordWriter(path) as writer:
        for n in range(3):
            example = tf.train.Example()
            example.features.feature["n"].int64_list.value.append(n)
            example.features.feature["some"].float_list.value.extend([0.5] * n)
            writer.write(example.SerializeToString())
    features = {"n": tf.FixedLenFeature([], tf.int64), "some": tf.VarLenFeature(tf.float32)}
    dataset = X.make_batched_features_dataset(path, 2, features, label_key="n", num_epochs=1, shuffle=False)
    assert items(dataset)[0] == ({"some": [[[1, 0]], [0.5], [2, 1]]}, [0, 1])
    parsed = tf.data.TFRecordDataset(path).batch(3).apply(X.parse_example_dataset(features))
    assert items(parsed)[0]["n"] == [0, 1, 2]
    batch = tf.contrib.data.read_batch_features(path, 2, features, randomize_input=False)
    assert drain(tf.Session(), batch["n"], 2) == [[0, 1], [2, 0]]
