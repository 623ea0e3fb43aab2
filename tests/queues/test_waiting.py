"""What stillflow adds to TensorFlow's rules: parking, warnings, clean ends and bounded memory."""

import _thread
import signal
import threading
import tracemalloc

import numpy as np
import pytest
import tensorflow as tf

from stillflow.api.queues import runners
from stillflow.ops import raw
from stillflow.runtime import state

SOON = tf.RunOptions(timeout_in_ms=20)


@pytest.fixture
def session():
    with tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=60000)) as session:
        yield session


def test_a_chain_of_waits_in_the_worst_order_completes(session):
    queues = [tf.FIFOQueue(1, tf.int32, [()]) for _ in range(4)]
    last = queues[0].dequeue() * 10
    puts = [queues[at].enqueue(queues[at + 1].dequeue() + 1) for at in range(3)]
    for _ in range(3):
        assert session.run([last, puts, queues[3].enqueue(1)])[0] == 40


def test_a_close_in_the_same_run_ends_a_wait(session):
    queue = tf.FIFOQueue(5, tf.int32, [()])
    session.run(queue.enqueue(1))
    assert session.run([queue.dequeue_up_to(3), queue.close()])[0].tolist() == [1]


@pytest.mark.parametrize("choice", [True, False])
def test_parking_spans_branches_loops_and_variables(session, choice):
    queue, flag, total = tf.FIFOQueue(1, tf.int32, [()]), tf.placeholder(tf.bool, []), tf.Variable(100)
    summed = tf.while_loop(lambda at, _: at < 2, lambda at, so_far: (at + 1, so_far + queue.dequeue()), (0, 0))[1]
    put = tf.cond(flag, lambda: queue.enqueue_many([[1, 2]]), lambda: queue.enqueue_many([[3, 4]]))
    fetches = [total + summed, tf.cond(flag, lambda: summed, lambda: -summed), total.assign_add(summed), put]
    session.run(total.initializer)
    assert session.run(fetches, {flag: choice})[:3] == ([103, 3, 103] if choice else [107, -7, 107])


def test_an_error_beside_a_parked_op_reaches_the_caller(session):
    queue, text = tf.FIFOQueue(1, tf.float32), tf.placeholder(tf.string)
    take, put = queue.dequeue(), queue.enqueue(tf.string_to_number(text, name="parse"))
    with pytest.raises(tf.errors.InvalidArgumentError) as caught:
        session.run([take, put], {text: "x"})
    assert caught.value.op.name == "parse"
    assert session.run([take, put], {text: "2"})[0] == 2


def test_a_wait_that_times_out_loses_nothing(session):
    queue = tf.FIFOQueue(5, tf.int32, [()])
    session.run(queue.enqueue_many([[1, 2]]))
    with pytest.raises(tf.errors.DeadlineExceededError):
        session.run(queue.dequeue_many(3), options=SOON)
    assert session.run(queue.dequeue_many(2)).tolist() == [1, 2]


def test_an_element_does_not_follow_the_array_that_was_fed(session):
    queue, value, array = tf.FIFOQueue(5, tf.float64), tf.placeholder(tf.float64), np.ones((1, 2))
    session.run([queue.enqueue(value), queue.enqueue_many(value)], {value: array})
    array[...] = 0
    assert [session.run(queue.dequeue()).sum() for _ in range(2)] == [2, 2]


def test_an_element_keeps_the_value_that_its_variable_had(session):
    variable, queue = tf.Variable([1.0, 2.0]), tf.FIFOQueue(2, tf.float32)
    session.run(variable.initializer)
    session.run(queue.enqueue(variable))
    session.run(variable.assign_add([1.0, 1.0]))
    assert session.run(queue.dequeue()).tolist() == [1, 2]


def test_waiting_for_runners_that_were_never_started_warns_and_yields_to_ctrl_c(session, monkeypatch, capsys):
    batch, warn = tf.train.batch([1], 2), state.State.warn_if_never_filled
    monkeypatch.setattr(state, "_SECONDS_BEFORE_STALL_WARNING", 0)
    monkeypatch.setattr(state.State, "warn_if_never_filled", lambda *given: (warn(*given), _thread.interrupt_main()))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    with pytest.raises(KeyboardInterrupt):
        session.run(batch)
    signal.signal(signal.SIGINT, before)
    message = capsys.readouterr().err
    assert "'batch/fifo_queue'" in message
    assert "start_queue_runners" in message
    tf.train.start_queue_runners(session)
    warn(session._state, "batch/fifo_queue")
    assert session.run(batch).tolist() == [1, 1]
    assert not capsys.readouterr().err


@pytest.mark.parametrize("has_coordinator", [False, True])
def test_closing_a_session_stops_its_threads(has_coordinator):
    batch, session = tf.train.batch([tf.train.range_input_producer(9).dequeue()], 2, num_threads=3), tf.Session()
    threads = tf.train.start_queue_runners(session, tf.train.Coordinator() if has_coordinator else None, daemon=False)
    session.run(batch)
    session.close()
    for thread in threads:
        thread.join(30)
    assert not any(thread.is_alive() for thread in threads)


def test_runners_end_with_the_process(session, monkeypatch):
    monkeypatch.setattr(runners, "_threads", set())
    batch = tf.train.batch([1], 2, num_threads=2)
    threads = tf.train.start_queue_runners(session)
    session.run(batch)
    try:
        runners._dismiss_threads()
    finally:
        state.dismissed_threads.clear()
    assert [thread.is_alive() for thread in threads] == [False, False]


def test_threads_that_call_python_run_side_by_side(session):
    meeting = threading.Barrier(3, timeout=30)
    batch = tf.train.batch([tf.py_func(meeting.wait, [], tf.int64)], 3, 3, 3, shapes=[()])
    coordinator = tf.train.Coordinator()
    tf.train.start_queue_runners(session, coordinator)
    assert set(session.run(batch)) <= {0, 1, 2}
    coordinator.request_stop()
    meeting.abort()


@pytest.mark.parametrize(
    ("content", "record", "cause"),
    [
        (b"1,2\n3,x\n", 2, "not a valid int32: x"),
        (b"\xef\xbb\xbf1,2\n", 1, "byte order mark"),
        (b"1,2\n\n", 2, "blank"),
        ("1,2\n".encode("utf-16"), 1, "UTF-16"),
    ],
)
def test_a_bad_line_is_reported_with_its_file_and_cause(session, tmp_path, content, record, cause):
    (tmp_path / "a.csv").write_bytes(content)
    line = tf.TextLineReader().read(tf.train.string_input_producer([str(tmp_path / "a.csv")]))[1]
    tf.train.batch(tf.decode_csv(line, [[0], [0]]), 9)
    coordinator = tf.train.Coordinator()
    tf.train.start_queue_runners(session, coordinator)
    with pytest.raises(tf.errors.InvalidArgumentError, match=rf"{cause}.*\n.*a\.csv:{record}\n"):
        coordinator.join()


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(count):
        (tmp_path / "data").write_bytes(bytes(10000 * count))
        with tf.Graph().as_default(), tf.Session() as session:
            names = tf.train.string_input_producer([str(tmp_path / "data")], 1)
            record = tf.decode_raw(tf.FixedLengthRecordReader(10000).read(names)[1], tf.uint8)
            sparse = tf.SparseTensor([[0]], tf.reshape(tf.as_string(tf.size(record), width=10000), [1]), [1])
            keep = tf.random_uniform([]) < 0.5
            batch = tf.train.maybe_shuffle_batch([record, sparse], 10, 40, 20, keep, shapes=[[10000], [1]])[0]
            session.run(tf.local_variables_initializer())
            coordinator = tf.train.Coordinator()
            tracemalloc.start()
            tf.train.start_queue_runners(session, coordinator)
            with coordinator.stop_on_exception():
                while True:
                    session.run(batch)
            coordinator.join()
            most = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            return most

    assert peak(80) + 2**20 > peak(800)


def test_the_ops_of_old_graphs_take_references_as_handles(session, tmp_path):
    (tmp_path / "a").write_bytes(b"ab")
    with tf.python_io.TFRecordWriter(str(tmp_path / "b")) as writer:
        writer.write(b"ab")
    for make, reader, name in [
        (raw.FIFOQueue, raw.TextLineReader(), "a"),
        (raw.PaddingFIFOQueue, raw.FixedLengthRecordReader(record_bytes=2), "a"),
        (raw.RandomShuffleQueue, raw.TFRecordReader(), "b"),
        (raw.FIFOQueue, raw.WholeFileReader(), "a"),
    ]:
        queue = tf.QueueBase([tf.string], [()], None, make(component_types=[tf.string], shapes=[()]))
        session.run(queue.enqueue(str(tmp_path / name)))
        assert session.run(tf.ReaderBase(reader).read(queue))[1] == b"ab"

    queue = tf.QueueBase([tf.int64], [()], None, raw.PriorityQueue(shapes=[]))
    session.run(queue.enqueue_many([[2, 1]]))
    assert session.run([queue.dequeue(), queue.size(), queue.is_closed()]) == [1, 1, False]

    queue = tf.QueueBase([tf.string], [()], None, raw.FIFOQueue(component_types=[tf.string], shapes=[()]))
    reader = tf.ReaderBase(raw.IdentityReader())
    session.run([queue.enqueue_many([["a", "b", "c"]]), queue.close()])
    taken = [reader.read_up_to(queue, 5)[1], queue.dequeue_many(1), queue.dequeue_up_to(5)]
    assert np.concatenate(session.run(taken)).tolist() == [b"a", b"b", b"c"]
    saved = session.run(reader.serialize_state())
    session.run([reader.reset(), reader.restore_state(saved)])
    assert session.run([reader.num_records_produced(), reader.num_work_units_completed()]) == [1, 1]
