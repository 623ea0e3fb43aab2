import gc
import sys
import time
import weakref

import numpy as np
import pytest
import tensorflow as tf


def test_py_func_shares_no_memory_with_the_function():
    variable, fed, kept = tf.Variable([1.0, 2.0]), np.float32([3, 4]), np.float32([5, 6])
    x = tf.placeholder(tf.float32)

    def overwrite(*arrays):
        for array in arrays:
            array[:] = 0
        return kept

    session = tf.Session()
    session.run(variable.initializer)
    session.run(tf.py_func(overwrite, [variable, x], tf.float32), {x: fed})[:] = 0
    assert [session.run(variable).tolist(), fed.tolist(), kept.tolist()] == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize("stateful", [True, False])
def test_py_func_is_called_in_each_run_and_only_then(stateful):
    calls = []
    result = tf.py_func(lambda x: calls.append(x) or x, [2], tf.int32, stateful=stateful)
    result.set_shape([])
    zeros, session = tf.zeros([result]), tf.Session()
    gc.collect()
    assert calls == []
    session.run(zeros), session.run(zeros)
    assert calls == [2, 2]


def test_py_func_keeps_the_cause_and_lets_an_interrupt_through():
    def raising(error):
        def function():
            raise error

        return tf.py_func(function, [], [])

    cause = KeyError("mine")
    with pytest.raises(tf.errors.UnknownError, match="KeyError: 'mine'") as caught:
        tf.Session().run(raising(cause))
    assert caught.value.__cause__ is cause
    with pytest.raises(KeyboardInterrupt):
        tf.Session().run(raising(KeyboardInterrupt()))


def test_a_function_is_freed_with_its_graph():
    def function():
        pass

    with tf.Graph().as_default():
        tf.py_func(function, [], [])
    reference = weakref.ref(function)
    del function
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize(
    ("summarize", "line"),
    [
        (None, r"m: [[1.5 2 3]...][s\n][1][[[0 1][2...]]...][][0.333333343]"),
        (4, r"m: [[1.5 2 3][4...]...][s\n][1][[[0 1][2 3]]...][][0.333333343]"),
        (-1, r"m: [[1.5 2 3][4 5 1e-07]][s\n][1][[[0 1][2 3]][[4 5][6 7]]][][0.333333343]"),
    ],
)
def test_Print(capsys, summarize, line):
    data = [np.float32([[1.5, 2, 3], [4, 5, 1e-7]]), "s\n", True, np.arange(8).reshape(2, 2, 2), np.zeros(0), 1 / 3]
    printed, session = tf.Print(7, data, "m: ", first_n=2, summarize=summarize), tf.Session()
    assert [session.run(printed) for _ in range(3)] == [7] * 3
    assert capsys.readouterr().err.splitlines() == [line] * 2


def test_print(capsys, tmp_path):
    session, x = tf.Session(), tf.range(9)
    session.run(tf.print("{}", x, {"k": tf.constant("s"), "j": [1, x[0]]}, None, output_stream=sys.stdout, sep="|"))
    session.run(tf.print(tf.constant("bare"), end="!"))
    assert tuple(capsys.readouterr()) == ("{}|[0 1 2 ... 6 7 8]|{'j': [1, 0], 'k': \"s\"}|None\n", "bare!")
    to_file = tf.print(x[1], output_stream=f"file://{tmp_path}/log")
    session.run(to_file), session.run(to_file)
    assert (tmp_path / "log").read_text() == "1\n1\n"
    with pytest.raises(ValueError, match="output stream"):
        tf.print(x, output_stream="elsewhere")


def test_timestamp(monkeypatch):
    now, session = tf.timestamp(), tf.Session()
    for moment in (1.5, 2.5):
        monkeypatch.setattr(time, "time", lambda moment=moment: moment)
        assert session.run(now) == moment


def test_each_run_reads_the_file_as_it_is(tmp_path):
    path, contents, session = str(tmp_path / "new" / "é"), tf.placeholder(tf.string), tf.Session()
    write, read = tf.write_file(path, contents), tf.read_file(path)
    for data in (b"\xff\0", b""):
        session.run(write, {contents: data})
        assert session.run(read) == data


def test_assertions_keep_the_phrases_that_programs_match():
    x, rank, session = tf.placeholder(tf.float32, name="x"), tf.placeholder(tf.int32), tf.Session()
    with pytest.raises(ValueError, match="note.*pair.*must have rank 2"):
        tf.assert_rank(tf.constant([1, 2], name="pair"), 2, message="note")
    with pytest.raises(ValueError, match="Rank must be a scalar"):
        tf.assert_rank(x, [1, 2])
    for check, phrase in [
        (tf.assert_rank(x, 2, message="note"), "note.*x:0 must have rank"),
        (tf.assert_rank_at_least(x, rank), "Rank must be a scalar"),
        (tf.assert_less(x, 0.0), r"x < y did not hold element-wise:\] \[x \(x:0\) = \] \[1 2\]"),
        (tf.assert_negative(x, data=["mine", x], summarize=1), r"failed: \[mine\] \[1\.\.\.\]"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=phrase):
            session.run(check, {x: [1, 2], rank: [1, 1]})


def test_old_releases_compare_constants_only_in_a_run(release):
    release("0.12")
    check = tf.assert_equal(1, 2)
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.Session().run(check)


def test_checks_of_python_values():
    single, whole = tf.constant(1.0), tf.constant(1)
    assert tf.assert_same_float_dtype([None, single]) is tf.assert_same_float_dtype() is tf.float32
    for arguments in [([single, whole],), ([whole],), ([single], tf.float64)]:
        with pytest.raises(ValueError, match="type"):
            tf.assert_same_float_dtype(*arguments)
    tf.assert_proper_iterable([single])
    for value in (single, "text", np.zeros(1), 1):
        with pytest.raises(TypeError, match="iterable"):
            tf.assert_proper_iterable(value)
    assert [tf.is_numeric_tensor(value) for value in (whole, tf.constant("a"), 1)] == [True, False, False]


def test_a_session_handle_carries_a_value_between_runs():
    x, session = tf.placeholder(tf.float32), tf.Session()
    fed = np.float32([1, 2])
    handle = session.run(tf.get_session_handle(x), {x: fed})
    fed[:] = 0
    holder, kept = tf.get_session_tensor(handle.handle, tf.float32)
    doubled = tf.get_session_handle(kept * 2)
    for _ in range(3):
        handle = session.run(doubled, {holder: handle.handle})
    assert handle.eval().tolist() == [8, 16]
    assert session.run(x + 1, {x: handle}).tolist() == [9, 17]
    holder, mistyped = tf.get_session_tensor(handle.handle, tf.int32)
    with pytest.raises(tf.errors.InvalidArgumentError, match="float32, not of a int32"):
        session.run(mistyped, {holder: handle.handle})


def test_a_session_tensor_lives_until_its_handle_is_dropped_or_deleted():
    session, keep = tf.Session(), tf.get_session_handle(tf.constant("text"))
    dropped, raw = str(session.run(keep)), str(session.run(keep).get_raw_handle())
    deleted = session.run(keep)
    deleted.delete()
    holder, kept = tf.get_session_tensor(raw, tf.string)
    assert session.run(kept, {holder: raw}) == b"text"
    target, deletion = tf.delete_session_tensor(raw)
    session.run(deletion, {target: raw})
    for name in dropped, raw, deleted.handle:
        with pytest.raises(tf.errors.InvalidArgumentError, match="not in the session store"):
            session.run(kept, {holder: name})
    with pytest.raises(TypeError, match="deleted"):
        deleted.eval()


@pytest.mark.parametrize(("version", "error"), [("1.14", "UnimplementedError"), ("1.15", "InternalError")])
def test_py_func_refuses_a_result_that_no_tensor_can_hold(release, version, error):
    release(version)
    with pytest.raises(getattr(tf.errors, error), match="Unsupported object type"):
        tf.Session().run(tf.py_func(object, [], tf.int32))
