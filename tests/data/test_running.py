"""Threads, memory, messages and releases: what is stillflow's own in tf.data."""

import itertools
import threading
import tracemalloc

import pytest
import tensorflow as tf

from stillflow.graph.registry import all_declarations
from tests.data.pipelines import drain, items

D = tf.data.Dataset
PATIENCE = 20  # seconds; reached only when a test fails


def pipeline_threads():
    return [thread for thread in threading.enumerate() if thread.name == "tf.data"]


def test_prefetch_works_between_runs_and_stops_at_its_capacity_and_with_its_session():
    made, is_full = [], threading.Event()

    def numbers():
        for n in itertools.count():
            made.append(n)
            if n == 3:
                is_full.set()
            yield n

    element = D.from_generator(numbers, tf.int32).prefetch(3).make_one_shot_iterator().get_next()
    with tf.Session() as sess:
        assert sess.run(element) == 0
        assert is_full.wait(PATIENCE)
    for thread in pipeline_threads():
        thread.join(PATIENCE)
    assert (made, pipeline_threads()) == ([0, 1, 2, 3], [])


def test_parallel_calls_overlap_and_keep_their_order():
    meeting = threading.Barrier(3, timeout=PATIENCE)

    def meet(n):
        meeting.wait()
        return n

    assert items(D.range(6).map(lambda n: tf.py_func(meet, [n], tf.int64), 3)) == list(range(6))


def test_threads_that_share_an_iterator_lose_and_repeat_nothing():
    shards = D.range(3).interleave(lambda n: D.range(n, 3000, 3).prefetch(7), 3, num_parallel_calls=2)
    element = (
        shards.shuffle(50).map(tf.negative, 2).prefetch(5).batch(9).prefetch(1).make_one_shot_iterator().get_next()
    )
    batches = []
    with tf.Session() as sess:
        threads = [threading.Thread(target=lambda: batches.extend(drain(sess, element, 3000))) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert sorted(-n for batch in batches for n in batch) == list(range(3000))


@pytest.mark.parametrize("buffer_size", [0, 1])
def test_a_deadline_ends_a_search_for_an_element(buffer_size):
    nothing = D.range(9).repeat().filter(lambda n: n < 0).prefetch(buffer_size)
    with tf.Session() as sess, pytest.raises(tf.errors.DeadlineExceededError):
        sess.run(nothing.make_one_shot_iterator().get_next(), options=tf.RunOptions(timeout_in_ms=20))


def test_memory_is_flat_between_a_file_and_one_ten_times_its_size(tmp_path):
    def peak(lines):
        path = tmp_path / str(lines)
        path.write_bytes((b"x" * 4000 + b"\n") * lines)
        batches = tf.data.TextLineDataset(str(path)).shuffle(20).map(tf.identity, 2).batch(20).prefetch(1)
        count = batches.reduce(0, lambda count, batch: count + tf.size(batch))
        tracemalloc.start()
        try:
            assert tf.Session().run(count) == lines
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(6000) < peak(600) + 2_000_000  # The larger file has 21 MB more.


def test_an_unfinished_pass_lets_go_of_its_generator():
    closed = []

    def numbers():
        try:
            yield from itertools.count()
        finally:
            closed.append(True)

    assert items(D.from_generator(numbers, tf.int32).take(1).repeat(2)) == [0, 0]
    assert closed


def test_errors_name_the_line_of_the_program_and_of_the_file(tmp_path):
    (tmp_path / "table.csv").write_text('1\n"2\n"\nthree\n')
    numbers = tf.data.experimental.CsvDataset(str(tmp_path / "table.csv"), [tf.int32]).batch(9)
    parsed = tf.data.TextLineDataset(str(tmp_path / "table.csv")).skip(3).map(lambda text: tf.string_to_number(text))
    with tf.Session() as sess:
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"three \(.*table.csv, line 4\)"):
            sess.run(numbers.make_one_shot_iterator().get_next())
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)tf.string_to_number.*record 4 of .*table.csv"):
            sess.run(parsed.make_one_shot_iterator().get_next())


def test_a_csv_header_may_have_a_byte_order_mark(tmp_path):
    (tmp_path / "table.csv").write_text('"a",b\r\n1,2\r\n', "utf-8-sig")
    dataset = tf.data.experimental.make_csv_dataset(str(tmp_path / "table.csv"), 1, label_name="a", num_epochs=1)
    assert items(dataset) == [({"b": [2]}, [1])]


@pytest.mark.parametrize(("number", "is_sorted"), [("1.6", True), ("1.7", False)])
def test_list_files_shuffles_from_1_7(release, tmp_path, number, is_sorted):
    release(number)
    for n in range(8):
        (tmp_path / str(n)).touch()
    names = items(D.list_files(str(tmp_path / "*"), seed=1))
    assert len(names) == 8
    assert (names == sorted(names)) == is_sorted


def test_the_calls_of_1_2(release):
    release("1.2")
    dataset = tf.contrib.data.Dataset.range(4).map(tf.square, num_threads=2, output_buffer_size=3)
    groups = dataset.ignore_errors().group_by_window(lambda n: n % 2, lambda key, group: group.batch(2), 2)
    iterator = tf.contrib.data.Iterator.from_dataset(groups.dense_to_sparse_batch(2, [2]))
    with tf.Session() as sess:
        sess.run(iterator.initializer)
        assert drain(sess, iterator.get_next()[1]) == [[0, 4, 1, 9]]  # Indices, values and shape were a tuple.


def test_ops_that_only_older_graphs_and_tensorflow_s_own_have():
    raw, flat = tf.raw_ops, {"output_types": [tf.int64], "output_shapes": [None]}
    variant = tf.data.experimental.to_variant(D.range(4))
    variant = raw.BatchDataset(input_dataset=variant, batch_size=2, **flat)
    variant = raw.PaddedBatchDataset(
        variant, 2, [tf.constant([3], tf.int64)], [tf.constant(9, tf.int64)], output_shapes=[None]
    )
    variant = raw.ExperimentalUnbatchDataset(variant, **flat)
    variant = raw.ModelDataset(raw.OptimizeDataset(variant, ["noop_elimination"], **flat), **flat)
    variant = raw.PrivateThreadPoolDataset(raw.MaxIntraOpParallelismDataset(variant, 1, **flat), 1, **flat)
    iterator = raw.Iterator(**flat)
    same = raw.IteratorFromStringHandle(raw.IteratorToStringHandle(iterator))
    with tf.Session() as sess:
        sess.run(raw.MakeIterator(variant, iterator))
        assert drain(sess, raw.IteratorGetNextSync(same, **flat)[0]) == [[0, 1, 9], [2, 3, 9]]
    declared = all_declarations()
    twins = [name for name in declared if name.startswith("Experimental") and "Dataset" in name]
    assert all(declared[name].kernel is declared[name.removeprefix("Experimental")].kernel for name in twins)
