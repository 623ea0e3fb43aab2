"""Readers, runners and batching. This module also passes on TensorFlow 1.15."""

import gzip

import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture(autouse=True)
def graph_and_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tf.Graph().as_default():
        yield


def drain(fetches):
    with tf.Session() as session:
        session.run(tf.local_variables_initializer())
        results, coordinator = [], tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        with coordinator.stop_on_exception():
            while True:
                results.append(session.run(fetches))
        coordinator.join(threads)
        return results


def files(*contents):
    for number, content in enumerate(contents):
        with open(f"f{number}", "wb") as file:
            file.write(content)
    return tf.train.string_input_producer([f"f{number}" for number in range(len(contents))], 1, shuffle=False)


def numbers(count):
    return tf.train.range_input_producer(count, num_epochs=1, shuffle=False).dequeue()


def test_lines_lose_their_endings_and_nothing_else():
    long = b"x" * (2**18 - 1)  # Its CRLF straddles two reads of the file.
    lines = drain(tf.TextLineReader().read(files(b"\xef\xbb\xbfa\rb\r\n\n\r\nc\r", b"", long + b"\r\nd"))[1])
    assert lines == [b"\xef\xbb\xbfa\rb", b"", b"", b"c", long, b"d"]


@pytest.mark.parametrize(
    ("size", "header", "footer", "hop"),
    [(1000, 3, 5, 0), (70001, 0, 0, 60000), (9, 300000, 0, 50000), (400000, 1, 1, 0)],
)
@pytest.mark.parametrize("encoding", [None, "GZIP"])
def test_fixed_length_records(size, header, footer, hop, encoding):
    data = np.random.RandomState(0).bytes(600000)
    reader = tf.FixedLengthRecordReader(size, header, footer, hop, encoding=encoding)
    batches = drain(reader.read_up_to(files(gzip.compress(data, 0) if encoding else data), 100)[1])
    starts = range(header, len(data) - footer - size + 1, hop or size)
    assert [record for batch in batches for record in batch] == [data[start : start + size] for start in starts]


def test_record_keys_are_offsets():
    options = tf.python_io.TFRecordOptions(tf.python_io.TFRecordCompressionType.ZLIB)
    with tf.python_io.TFRecordWriter("r", options) as writer:
        writer.write(b"ab")
        writer.write(b"c")
    names = tf.train.string_input_producer(tf.train.match_filenames_once("[q-s]"), 1)
    assert drain(tf.TFRecordReader(options=options).read(names)) == [(b"./r:0", b"ab"), (b"./r:18", b"c")]


def test_a_reader_counts_and_restores_its_progress():
    queue, reader = tf.FIFOQueue(5, tf.string), tf.IdentityReader()
    read, counts = reader.read(queue), [reader.num_records_produced(), reader.num_work_units_completed()]
    with tf.Session() as session:
        session.run(queue.enqueue_many([["f", "g"]]))
        assert session.run(read) == (b"f", b"f")
        state = session.run(reader.serialize_state())
        assert state == b'\x08\x01\x10\x01\x18\x01"\x01f'
        session.run(reader.reset())
        assert session.run(counts) == [0, 0]
        session.run(reader.restore_state(state))
        assert session.run(counts) == [1, 1]


def test_many_threads_lose_and_repeat_no_record():
    names = files(*(b"".join(b"%d\n" % (400 * part + at) for at in range(400)) for part in range(6)))
    shared = tf.TextLineReader()
    lines = [reader.read(names)[1] for reader in (shared, shared, tf.TextLineReader(), tf.TextLineReader())]
    mixed = tf.train.shuffle_batch_join(
        [tf.decode_csv(line, [[0]]) for line in lines], 7, 20, 5, None, False, None, True
    )
    passed = tf.py_func(lambda batch: batch, [mixed], tf.int32)
    batch = tf.train.batch([passed], 50, 4, 3, enqueue_many=True, shapes=[()], allow_smaller_final_batch=True)
    assert sorted(np.concatenate(drain(batch)).tolist()) == list(range(2400))


@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("kind", ["batch", "batch_join", "shuffle_batch", "shuffle_batch_join"])
def test_keep_input_filters_dense_and_sparse_parts(kind, many):
    number = tf.train.batch([numbers(12)], 4) if many else numbers(12)
    indices = [[row, 0] for row in range(4)] if many else [[0]]
    example = {"dense": number, "sparse": tf.SparseTensor(indices, tf.reshape(number, [-1]), [4, 2] if many else [2])}
    options = {"min_after_dequeue": 2} if "shuffle" in kind else {}
    batch = getattr(tf.train, "maybe_" + kind)(
        [example] if "join" in kind else example,
        keep_input=tf.equal(number % 3, 0),
        batch_size=4,
        capacity=9,
        enqueue_many=many,
        **options,
    )
    [result] = drain(batch)
    assert sorted(result["dense"]) == [0, 3, 6, 9]
    assert result["sparse"].values.tolist() == result["dense"].tolist()
    assert result["sparse"].dense_shape.tolist() == [4, 2]


def test_batch_join_takes_from_every_source():
    rows = tf.train.input_producer([[5, 6]], num_epochs=2).dequeue()
    [batch] = drain(tf.train.batch_join([[rows], [tf.train.limit_epochs([1, 2], 1)]], 3))
    assert sorted(batch.tolist()) == [[1, 2], [5, 6], [5, 6]]


def test_buckets_hold_sequences_of_like_length():
    length = numbers(6) + 1
    lengths, [padded] = tf.contrib.training.bucket_by_sequence_length(
        length, [tf.range(length)], 2, [3, 5], dynamic_pad=True
    )
    results = sorted((each.tolist(), batch.shape) for each, batch in drain([lengths, padded]))
    assert results == [([1, 2], (2, 2)), ([3, 4], (2, 4)), ([5, 6], (2, 6))]


def test_runners_survive_a_meta_graph():
    tf.identity(tf.train.batch([numbers(4)], 2), "out")
    meta_graph = tf.train.export_meta_graph()
    with tf.Graph().as_default():
        tf.train.import_meta_graph(meta_graph, import_scope="copy")
        assert np.array(drain("copy/out:0")).tolist() == [[0, 1], [2, 3]]


def test_a_looper_runs_until_its_target_fails():
    coordinator, items = tf.train.Coordinator(), [1, 2, 3]
    tf.train.LooperThread.loop(coordinator, None, items.pop)
    with pytest.raises(IndexError):
        coordinator.join()
    assert items == []
