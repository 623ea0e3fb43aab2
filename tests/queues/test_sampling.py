"""contrib.training's samplers and its batches of segments."""

import contextlib
import time

import numpy as np
import pytest
import tensorflow as tf

training = tf.contrib.training


@contextlib.contextmanager
def running():
    tf.set_random_seed(1)
    with tf.Session() as session:
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer()])
        coordinator = tf.train.Coordinator()
        threads = tf.train.start_queue_runners(session, coordinator)
        try:
            yield session
        finally:
            coordinator.request_stop()
            coordinator.join(threads)


@pytest.mark.parametrize("known_shares", [[0.8, 0.1, 0.1], None])
def test_a_stratified_sample_has_the_target_shares(known_shares):
    labels = tf.constant([0] * 160 + [1] * 20 + [2] * 20)
    (data,), drawn = training.stratified_sample([10 * labels], labels, [0.5, 0.5, 0], 1000, known_shares, True, 1200)
    with running() as session:
        data, drawn = session.run([data, drawn])
    assert (data == 10 * drawn).all() and drawn.max() == 1
    assert drawn.mean() == pytest.approx(0.5, abs=0.1)


def test_shares_must_sum_to_one():
    with pytest.raises(ValueError, match="sum to 1"):
        training.stratified_sample([tf.zeros([])], tf.constant(0), [0.5, 0.6], 1, [0.5, 0.5])


@pytest.mark.parametrize("many", [False, True])
def test_rejected_examples_are_left_out(many):
    numbers = tf.range(4) if many else tf.train.range_input_producer(4, shuffle=False).dequeue()
    (kept,) = training.rejection_sample([numbers], lambda row: tf.to_float(row[0] % 2), 4, 1, many, runtime_checks=True)
    with running() as session:
        assert session.run(kept).tolist() == [1, 3, 1, 3]


def test_rows_are_repeated_at_their_rates():
    (rows,) = training.resample_at_rate([tf.range(3)], tf.constant([0.0, 20.0, 60.0]), seed=1)
    (weighed,), rates = training.weighted_resample([tf.range(2)], tf.constant([1.0, 3.0]), 20, seed=1)
    with running() as session:
        counts = np.bincount(np.concatenate([session.run(rows) for _ in range(10)])) / 10
        weighed, rates = session.run([weighed, rates])
    assert counts == pytest.approx([0, 20, 60], rel=0.25)
    assert rates == pytest.approx(10 + 20 * weighed, rel=1e-3)


def test_states_pass_from_each_segment_to_the_next():
    lengths = tf.data.Dataset.from_tensor_slices([5, 1, 3]).make_one_shot_iterator().get_next()
    batch = training.batch_sequences_with_states(
        tf.as_string(lengths), {"x": tf.range(lengths) + 1}, {"c": -lengths}, None, {"sum": 0}, 2, 2, 1, 3
    )
    total = batch.state("sum") + tf.reduce_sum(batch.sequences["x"], 1)
    fetches = [batch.key, batch.next_key, batch.length, batch.context["c"], total], batch.save_state("sum", total)
    with running() as session, contextlib.suppress(tf.errors.OutOfRangeError):
        seen = []
        while True:
            seen.append([each.tolist() for each in session.run(fetches)[0]])
    assert seen == [
        [[b"00000_of_00003:5", b"00000_of_00001:1"], [b"00001_of_00003:5", b"STOP:1"], [2, 1], [-5, -1], [3, 1]],
        [
            [b"00001_of_00003:5", b"00000_of_00002:3"],
            [b"00002_of_00003:5", b"00001_of_00002:3"],
            [2, 2],
            [-5, -3],
            [10, 3],
        ],
        [[b"00002_of_00003:5", b"00001_of_00002:3"], [b"STOP:5", b"STOP:3"], [1, 1], [-5, -3], [15, 6]],
    ]


def test_a_tolerator_waits_longer_after_each_failure_and_then_gives_up(monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    tolerator = training.FailureTolerator(limit=3, init_delay=1, handled_exceptions=[KeyError])
    with pytest.raises(KeyError):
        for _ in range(5):
            with tolerator.forgive():
                raise KeyError
    assert waits == [1, 2]


def test_a_random_strategy_picks_by_the_name():
    assert [training.RandomStrategy(3)(tf.no_op(name=name)) for name in "abcdefg"] == [1, 0, 1, 0, 0, 2, 2]
