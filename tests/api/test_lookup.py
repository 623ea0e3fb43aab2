import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import lookup_ops

lookup = tf.contrib.lookup


def run(fetches):
    with tf.Session() as session:
        session.run(tf.tables_initializer())
        return tf.nest.map_structure(lambda value: np.asarray(value).tolist(), session.run(fetches))


def long(values):
    return tf.constant(values, tf.int64)


@pytest.fixture
def saved(tmp_path):
    def save(contents):
        (tmp_path / "words.txt").write_bytes(contents)
        return str(tmp_path / "words.txt")

    return save


@pytest.mark.parametrize("contents", [b"a\nb c\n", b"a\r\nb c\r\n", b"a\nb c"])
def test_line_ends_do_not_matter(saved, contents):
    path = saved(contents)
    ids = lookup.index_table_from_file(path).lookup(tf.constant(["b c", "a", "b"]))
    words = lookup.index_to_string_table_from_file(path).lookup(ids)
    assert run([ids, words]) == [[1, 0, -1], [b"b c", b"a", b"UNK"]]


def test_a_byte_order_mark_stays_in_the_first_word_and_is_named(saved, caplog):
    path = saved(b"\xef\xbb\xbf1\n2\n")
    assert run(lookup.index_table_from_file(path).lookup(tf.constant(["1", "\ufeff1", "2"]))) == [-1, 0, 1]
    assert "byte order mark" in caplog.text
    tf.reset_default_graph()
    with pytest.raises(tf.errors.InvalidArgumentError, match="not a valid int64.*byte order mark"):
        run(lookup.index_table_from_file(path, key_dtype=tf.int64).size())


@pytest.mark.parametrize(
    ("contents", "options", "error", "phrase"),
    [
        (b"a\n\nb\n", {}, "InvalidArgument", "empty line"),
        (b"a\nb\na\n", {}, "FailedPrecondition", "Key a has 0 and trying to add value 2"),
        (b"", {}, "OutOfRange", None),
        (b"a\n", {"vocab_size": 3}, "InvalidArgument", "expected 3 but got 1"),
        (b"a\tb\n", {"key_column_index": 2}, "InvalidArgument", "Invalid number of columns"),
        (b"a\tb\n", {"value_column_index": 1}, "InvalidArgument", "Field b in line 0 is not a valid int64"),
    ],
)
def test_faulty_files(saved, contents, options, error, phrase):
    with pytest.raises(getattr(tf.errors, error + "Error"), match=phrase):
        run(lookup.index_table_from_file(saved(contents), **options).size())


def test_columns_and_assets(saved):
    path = saved(b"7,0.5\n8,1.5\n9,oops\n")
    table = tf.lookup.StaticHashTable(tf.lookup.TextFileInitializer(path, tf.int64, 0, tf.float32, 1, 2, ","), -1)
    assert run([table.lookup(long([8, 9])), table.size()]) == [[1.5, -1], 2]
    assert run(tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS)) == [path.encode()]


def test_unknown_keys_go_to_buckets(saved):
    words = tf.constant(["b", "x", "y"])
    initializer = tf.lookup.KeyValueTensorInitializer(["a", "b"], long([0, 1]))
    vocabulary = tf.lookup.StaticVocabularyTable(initializer, 100)
    strong = lookup.IdTableWithHashBuckets(None, 100, lookup.StrongHashSpec([1, 2]))
    numbers = lookup_ops.index_table_from_tensor([5, 6], 100, dtype=tf.int32)
    old = lookup.string_to_index_table_from_file(saved(b"b\n"), 100, hasher_spec=lookup.HasherSpec("legacy", None))
    assert run([vocabulary.size(), strong.size()]) == [102, 100]
    pairs = [
        (vocabulary.lookup(words)[1:], tf.string_to_hash_bucket_fast(words, 100)[1:] + 2),
        (strong.lookup(words), tf.string_to_hash_bucket_strong(words, 100, [1, 2])),
        (numbers.lookup(tf.constant([6, 7])), tf.stack([long(1), tf.string_to_hash_bucket_fast("7", 100) + 2])),
        (old.lookup(words)[1:], tf.string_to_hash_bucket(words, 100)[1:] + 1),
    ]
    for found, wanted in run(pairs):
        assert found == wanted


def test_the_older_functions():
    ids = lookup.string_to_index(tf.constant(["b", "z"]), mapping=["a", "b"])
    again = lookup.string_to_index_table_from_tensor(["z", "b"]).lookup(lookup.index_to_string(ids, ["b", "z"], "b"))
    assert run([ids, again]) == [[1, -1], [0, 1]]


def test_a_static_table_is_filled_once():
    table = lookup.HashTable(lookup.KeyValueTensorInitializer(["a"], [1]), 0)
    with tf.Session() as session:
        with pytest.raises(tf.errors.FailedPreconditionError, match="Table not initialized"):
            session.run(table.lookup(tf.constant("a")))
        session.run(table.init)
        with pytest.raises(tf.errors.FailedPreconditionError, match="already initialized"):
            session.run(lookup.KeyValueTensorInitializer(["a", "b"], [1, 2]).initialize(table))
        assert [part.tolist() for part in session.run(table.export())] == [[b"a"], [1]]


def test_mutable_tables_survive_a_checkpoint(tmp_path):
    vectors = lookup.MutableHashTable(tf.string, tf.float32, [0.0, 0.0], name="vectors")
    pairs = tf.lookup.experimental.DenseHashTable(tf.int64, tf.int64, -1, [0, 0], [0, 1], 4, name="pairs")
    keys = long([[index, 5] for index in range(9)])
    found = [vectors.lookup(tf.constant([["a", "b"]])), pairs.lookup(keys), pairs.size()]
    assert [tensor.shape.as_list() for tensor in found] == [[1, 2, 2], [9], []]
    saver = tf.train.Saver()
    with tf.Session() as session:
        session.run([vectors.insert(["a", "b"], [[1, 2], [3, 4]]), pairs.insert(keys, keys[:, 0])])
        session.run([vectors.remove(tf.constant(["a"])), pairs.erase(keys[:1])])
        with pytest.raises(tf.errors.InvalidArgumentError, match="Expected shape"):
            session.run(vectors.insert(["a"], [1.0]))
        with pytest.raises(tf.errors.InvalidArgumentError, match="empty_key"):
            session.run(pairs.lookup(long([[0, 0]])))
        path = saver.save(session, str(tmp_path / "model"))
    assert dict(tf.train.list_variables(path)) == {
        "pairs-keys": [16, 2],
        "pairs-values": [16, 1],
        "vectors-keys": [1],
        "vectors-values": [1, 2],
    }
    with tf.Session() as session:
        saver.restore(session, path)
        assert [each.tolist() for each in session.run(found)] == [[[[0, 0], [3, 4]]], [-1, *range(1, 9)], 8]


@pytest.mark.parametrize(
    ("keys", "markers", "buckets"),
    [
        ([11, 3, 5], (-1, -2), [3, 4, 5]),
        (["a", "b", "c"], ("", "$"), [4, 2, 5]),
        ([[1, 2], [2, 1], [9, 9]], ([0, 0], [0, 1]), [3, 4, 0]),
    ],
)
def test_a_dense_table_exports_the_buckets_of_open_addressing(keys, markers, buckets):
    table = lookup.MutableDenseHashTable(tf.string if "a" in keys else tf.int64, tf.int64, 0, *markers, 8)
    with tf.control_dependencies([table.insert(keys, long([1, 2, 3]))]):
        values = run(table.export()[1])
    assert [values.index([value]) for value in (1, 2, 3)] == buckets


def test_the_ops_of_old_graphs(saved):
    ops, types = tf.raw_ops, {"key_dtype": tf.string, "value_dtype": tf.int64}
    fixed, from_file, mutable = ops.HashTable(**types), ops.HashTable(**types), ops.MutableHashTable(**types)
    vectors, modern = ops.MutableHashTableOfTensors(value_shape=[1], **types), ops.HashTableV2(**types)
    fills = [
        ops.InitializeTable(table_handle=fixed, keys=["a"], values=long([4])),
        ops.InitializeTableV2(table_handle=modern, keys=["a"], values=long([4])),
        ops.InitializeTableFromTextFile(table_handle=from_file, filename=saved(b"z\na"), key_index=-2, value_index=-1),
        ops.LookupTableInsert(table_handle=mutable, keys=["a"], values=long([6])),
        ops.LookupTableImport(table_handle=vectors, keys=["a"], values=long([[7]])),
    ]
    with tf.control_dependencies(fills):
        found = [
            ops.LookupTableFind(table_handle=table, keys="a", default_value=long(0))
            for table in (fixed, from_file, mutable)
        ]
        exported = ops.LookupTableExport(table_handle=vectors, Tkeys=tf.string, Tvalues=tf.int64).values
        assert run([found, exported, ops.LookupTableSize(table_handle=from_file)]) == [[4, 1, 6], [[7]], 2]


@pytest.mark.parametrize("by_object", [False, True])
def test_a_mutable_table_is_saved_when_it_is_named(tmp_path, by_object):
    table = tf.contrib.lookup.MutableHashTable(tf.string, tf.int64, -1, name="words")
    saver = tf.train.Checkpoint(x=table) if by_object else tf.train.Saver([table])
    with tf.Session() as session:
        session.run(table.insert(["a"], [4]))
        path = saver.save(str(tmp_path / "m")) if by_object else saver.save(session, tmp_path / "m")
    assert tf.train.load_variable(path, "x/.ATTRIBUTES/table-values" if by_object else "words-values").tolist() == [4]
    with tf.Session() as session:
        saver.restore(path).run_restore_ops() if by_object else saver.restore(session, path)
        assert table.lookup(["a", "b"]).eval().tolist() == [4, -1]


def test_a_vocabulary_file_can_be_replaced_by_a_feed(tmp_path):
    (tmp_path / "new").write_text("a\nb\n")
    table, session = tf.contrib.lookup.index_table_from_file("old"), tf.Session()
    session.run(table.initializer, {tf.get_collection(tf.GraphKeys.ASSET_FILEPATHS)[0]: str(tmp_path / "new")})
    assert session.run(table.lookup(tf.constant("b"))) == 1
