"""Queues, staging areas, barriers and accumulators. This module also passes on TensorFlow 1.15."""

import threading

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.ops import data_flow_ops


@pytest.fixture
def run():
    with tf.Graph().as_default(), tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=60000)) as session:
        yield session.run


def test_a_seeded_shuffle_gives_tensorflows_order(run):
    queue = tf.RandomShuffleQueue(10, 0, tf.int32, [()], seed=3)
    run(queue.enqueue_many([np.arange(10, dtype="int32")]))
    assert run(queue.dequeue_many(10)).tolist() == [7, 1, 4, 5, 6, 8, 0, 9, 2, 3]


def test_a_priority_queue_gives_the_lowest_first(run):
    queue = tf.PriorityQueue(5, [tf.string], [()])
    run(queue.enqueue_many([[3, -1, 2], ["c", "a", "b"]]))
    assert run(queue.dequeue_many(3))[1].tolist() == [b"a", b"b", b"c"]


def test_strings_are_padded_with_empty_ones(run):
    queue = tf.PaddingFIFOQueue(5, [tf.string], [[None, 1]])
    run(queue.enqueue([[["a"]]]))
    run(queue.enqueue([[["b"], ["c"]]]))
    assert run(queue.dequeue_many(2)).tolist() == [[[b"a"], [b""]], [[b"b"], [b"c"]]]
    assert run(queue.dequeue_many(0)).shape == (0, 0, 1)


def test_cancelling_ends_a_waiting_enqueue_and_keeps_what_is_in(run):
    queue, errors = tf.FIFOQueue(2, tf.int32, [()]), []
    put, size = queue.enqueue_many([[1, 2, 3]]), queue.size()

    def fill():
        try:
            run(put)
        except tf.errors.CancelledError as error:
            errors.append(error)

    thread = threading.Thread(target=fill)
    thread.start()
    while run(size) < 2:
        pass
    run(queue.close(cancel_pending_enqueues=True))
    thread.join()
    assert len(errors) == 1
    assert run(queue.dequeue_up_to(5)).tolist() == [1, 2]
    with pytest.raises(tf.errors.CancelledError, match="already closed"):
        run(queue.close())


def test_queues_are_shared_by_name_and_picked_by_index(run):
    first, second, other = (tf.FIFOQueue(size, tf.int32, shared_name="q") for size in (3, 3, 4))
    index = tf.placeholder(tf.int32, [])
    run(tf.QueueBase.from_list(index, [tf.FIFOQueue(1, tf.int32), first]).enqueue(5), {index: 1})
    assert run(second.dequeue()) == 5
    with pytest.raises(tf.errors.InvalidArgumentError, match="capacity"):
        run(other.size())


def test_a_shape_is_checked_when_it_becomes_known(run):
    value, queue = tf.placeholder(tf.int32), tf.FIFOQueue(3, tf.int32, [[2]])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Expected \[2\], got \[1\]"):
        run(queue.enqueue(value), {value: [1]})
    with pytest.raises(ValueError, match="incompatible"):
        queue.enqueue([[1, 2, 3]])


def test_a_staging_area_hands_values_to_the_next_run(run):
    value, area = tf.placeholder(tf.float32, [2]), tf.contrib.staging.StagingArea([tf.float32], [[2]], memory_limit=99)
    put, get = area.put([value]), area.get()
    run(put, {value: [1, 2]})
    assert run([get, put], {value: [3, 4]})[0][0].tolist() == [1, 2]
    assert run(area.peek(0))[0].tolist() == [3, 4]
    assert run(area.size()) == 1
    run(area.clear())
    assert run(area.size()) == 0
    with pytest.raises(tf.errors.ResourceExhaustedError):
        run(tf.contrib.staging.StagingArea([tf.float32], memory_limit=4).put([value]), {value: [1, 2]})


@pytest.mark.parametrize("ordered", [False, True])
def test_a_map_staging_area_joins_parts_by_key(run, ordered):
    area = data_flow_ops.MapStagingArea([tf.int32, tf.int32], names=["a", "b"], ordered=ordered)
    key = tf.constant(4, tf.int64)
    run(area.put(key, {"b": tf.constant(2)}))
    assert run([area.size(), area.incomplete_size()]) == [0, 1]
    run(area.put(key, {"a": tf.constant(1)}))
    assert run(area.peek(key)) == {"a": 1, "b": 2}
    assert run(area.get(key, ["b"])) == (4, {"b": 2})
    assert run(area.get(indices=["a"])) == (4, {"a": 1})
    run(area.put(key, {"a": tf.constant(1)}))
    run(area.clear())
    assert run([area.size(), area.incomplete_size()]) == [0, 0]


def test_a_barrier_gives_complete_keys_in_the_order_of_first_insertion(run):
    barrier = data_flow_ops.Barrier([tf.int32, tf.string], [(), ()])
    run(barrier.insert_many(0, ["x"], [1]))
    run(barrier.insert_many(0, ["y", "z"], [2, 3]))
    run(barrier.insert_many(1, ["y", "x"], ["b", "a"]))
    assert run([barrier.ready_size(), barrier.incomplete_size()]) == [2, 1]
    run(barrier.close())
    with pytest.raises(tf.errors.CancelledError, match="brand new key"):
        run(barrier.insert_many(0, ["new"], [9]))
    indices, keys, values = run(barrier.take_many(3, allow_small_batch=True))
    assert (indices + 2**62 + 2**62).tolist() == [0, 1]
    assert [each.tolist() for each in (keys, *values)] == [[b"x", b"y"], [1, 2], [b"a", b"b"]]


@pytest.mark.parametrize(("reduction", "expected"), [("MEAN", [2, 3]), ("SUM", [4, 6])])
def test_an_accumulator_drops_stale_gradients(run, reduction, expected):
    accumulator = tf.ConditionalAccumulator(tf.float32, [2], reduction_type=reduction)
    run(accumulator.set_global_step(5))
    for step, gradient in [(4, [9.0, 9.0]), (5, [1.0, 2.0]), (6, [3.0, 4.0])]:
        run(accumulator.apply_grad(gradient, step))
    assert run(accumulator.num_accumulated()) == 2
    assert run(accumulator.take_grad(2)).tolist() == expected
    run(accumulator.apply_grad([1.0, 1.0], 5))
    assert run(accumulator.num_accumulated()) == 0


def test_a_sparse_accumulator_averages_each_row_by_itself(run):
    accumulator = tf.SparseConditionalAccumulator(tf.float32, [4, 1])
    run(accumulator.apply_grad([0, 2], [[1.0], [2.0]]))
    run(accumulator.apply_indexed_slices_grad(tf.IndexedSlices(tf.constant([[4.0], [8.0]]), tf.constant([2, 3]))))
    taken = run(accumulator.take_indexed_slices_grad(2))
    assert [each.tolist() for each in taken] == [[[1], [3], [8]], [0, 2, 3], [4, 1]]
