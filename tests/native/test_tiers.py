"""When plans are compiled, and that compiled ones fail, wait and share as planned ones do."""

import os
import signal
import threading

import numpy as np
import pytest
import tensorflow as tf

from stillflow.backends.native import cache, jit
from stillflow.runtime.native import program, tiers
from tests.native.compiled import assert_tiers_agree, left_to_python, new_session, newest_tiers


@pytest.fixture
def compilations(monkeypatch, tmp_path):
    """The text of each module that LLVM is given, with an empty cache."""
    monkeypatch.setenv("STILLFLOW_CACHE", str(tmp_path))
    texts, real = [], jit._object_code
    monkeypatch.setattr(jit, "_object_code", lambda text, careful: texts.append(text) or real(text, careful))
    return texts


def recurrent_step():
    x, lengths = tf.placeholder(tf.float32, [None, None, 5]), tf.placeholder(tf.int32, [None])
    cell = tf.nn.rnn_cell.LSTMCell(12, initializer=tf.random_uniform_initializer(-0.3, 0.3, seed=1))
    outputs, _ = tf.nn.dynamic_rnn(cell, x, lengths, dtype=tf.float32)
    loss = tf.reduce_mean(tf.square(outputs - 1))
    numbers = np.random.RandomState(0)

    def feed(batch, steps):
        return {x: numbers.randn(batch, steps, 5), lengths: numbers.randint(1, steps + 1, batch)}

    return [loss, tf.train.AdamOptimizer(0.01).minimize(loss)], feed


def test_a_new_length_or_batch_size_compiles_nothing():
    fetches, feed = recurrent_step()
    found = assert_tiers_agree(fetches, [feed(3, 7), feed(3, 4), feed(6, 30), feed(2, 9)])
    assert (found._compilations, left_to_python(found)) == (1, set())


def test_a_short_program_is_never_compiled_and_a_long_one_always_at_the_same_run(monkeypatch, compilations):
    monkeypatch.setattr(tiers, "_SECONDS_BEFORE_ANY_PLAN", 1e-3)
    x = tf.placeholder(tf.float32, [None])
    y = tf.tanh(x) * 2 + 1

    def runs_until_compiled():
        session = new_session("auto")
        for count in range(1, 1000):
            session.run(y, {x: [1, 2, 3]})
            if newest_tiers(session).programs:
                return count

    assert 100 < runs_until_compiled() == runs_until_compiled()
    assert len(compilations) == 1  # The second time, the code came from the disk.


def test_the_switch_turns_it_off(monkeypatch):
    monkeypatch.setattr(tiers, "_SECONDS_BEFORE_ANY_PLAN", 0)
    x = tf.placeholder(tf.float32)
    session, y = new_session("off"), x + 1
    assert [session.run(y, {x: each}) for each in range(200)] == list(range(1, 201))
    assert not newest_tiers(session).programs


@pytest.mark.parametrize("fault", ["truncated", "not a folder"])
def test_a_bad_cache_only_costs_time(fault, compilations, tmp_path):
    x = tf.placeholder(tf.float32)
    y = x * 3
    assert new_session().run(y, {x: 2}) == 6
    (entry,) = (tmp_path / "native").iterdir()
    entry.write_bytes(entry.read_bytes()[:-40])
    if fault == "not a folder":
        entry.unlink()
        entry.parent.rmdir()
        entry.parent.touch()
    assert new_session().run(y, {x: 2}) == 6
    assert len(compilations) == 2


def test_the_cache_drops_what_was_used_longest_ago(monkeypatch, compilations, tmp_path):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    for age, name in enumerate("abc"):
        cache.fetch(name, lambda: bytes(1000))
        os.utime(tmp_path / "native" / name, (age, age))
    cache.fetch("a", None)
    cache.fetch("d", lambda: bytes(1000))
    assert sorted(os.listdir(tmp_path / "native")) == ["a", "c", "d"]


def test_a_bad_index_raises_the_planned_error_and_each_write_happens_once():
    table, count = tf.Variable(tf.ones([5, 3])), tf.Variable(0)
    ids = tf.placeholder(tf.int32, [None])
    with tf.control_dependencies([count.assign_add(1)]):
        update = tf.scatter_add(table, ids + count - count, tf.ones([tf.size(ids), 3]), name="update")
    session = new_session()
    session.run(update, {ids: [0, 4, 4]})
    assert not left_to_python(newest_tiers(session))
    for bad in (5, -1, 2**30):
        with pytest.raises(tf.errors.InvalidArgumentError, match=rf"indices\[1\] = {bad}") as raised:
            session.run(update, {ids: [1, bad, 2]})
        assert raised.value.op.name == "update"
    assert session.run(count) == 4
    assert session.run(table)[:, 0].tolist() == [2, 1, 1, 1, 3]


@pytest.mark.parametrize("journal_bytes", [1 << 20, 0])
def test_a_run_that_is_redone_takes_nothing_twice(journal_bytes, monkeypatch):
    monkeypatch.setattr(program, "_MOST_JOURNAL_BYTES", journal_bytes)
    items = iter([np.ones(size, np.float32) for size in (3, 3, 1, 0, 3, 7)])
    x = tf.py_func(lambda: next(items), [], tf.float32)
    total = tf.Variable(0.0)
    update = total.assign_add(tf.cond(tf.size(x) > 2, lambda: tf.reduce_sum(x), lambda: 100.0))
    session = new_session()
    assert [session.run(update) for _ in range(6)] == [3, 6, 106, 206, 209, 216]


def test_what_python_keeps_of_a_variable_is_not_written():
    v, kept = tf.Variable([0.0]), []

    def turn(i):
        with tf.control_dependencies([i]):
            update = v.assign_add([1.0])
        with tf.control_dependencies([tf.py_func(lambda x: kept.append(x), [tf.roll(update, 0, 0)], [])]):
            return i + 1

    session, loop = new_session(), tf.while_loop(lambda i: i < 3, turn, [0])
    session.run(loop)
    session.run(loop)
    assert np.ravel(kept).tolist() == [1, 2, 3, 4, 5, 6]


def test_results_are_the_callers_own():
    x = tf.placeholder(tf.float32, [None])
    session, y = new_session(), x + 1
    assert [each.tolist() for each in [session.run(y, {x: [n, n]}) for n in range(3)]] == [[1, 1], [2, 2], [3, 3]]


def test_a_counter_that_overflows_wraps():
    n = tf.placeholder(tf.int32, [])
    power = tf.while_loop(lambda i, _: i < n, lambda i, x: (i + 1, x * 7), [0, 1])[1]
    assert_tiers_agree([power, power > 0], [{n: 3}, {n: 13}, {n: 40}], 0)


def endless_loop():
    limit = tf.placeholder(tf.float32, [])
    loop = tf.while_loop(lambda x: x < limit, lambda x: tf.sqrt(x) + 1, [0.0])
    session = new_session()
    session.run(loop, {limit: 2})
    assert newest_tiers(session).self_contained
    return lambda **options: session.run(loop, {limit: 9}, **options)


def test_a_compiled_loop_yields_to_a_deadline():
    with pytest.raises(tf.errors.DeadlineExceededError):
        endless_loop()(options=tf.RunOptions(timeout_in_ms=20))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs POSIX timers")
def test_a_compiled_loop_yields_to_ctrl_c():
    run = endless_loop()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            run()
    finally:
        signal.signal(signal.SIGALRM, before)


def test_threads_lose_no_update():
    v = tf.Variable(tf.zeros([300, 400]))
    update = v.assign_add(tf.ones_like(v)).op
    session = new_session()
    session.run(update)
    threads = [threading.Thread(target=lambda: [session.run(update) for _ in range(50)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (session.run(v) == 201).all()
