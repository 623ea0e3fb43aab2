import collections
import signal
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest
import tensorflow as tf
import threadpoolctl

from tests import programs


def forever():
    return tf.while_loop(lambda x: x > 0, lambda x: x * 1, [1.0])


def test_an_error_names_the_op_and_the_line_that_made_it():
    x = tf.placeholder(tf.float32)
    total = tf.add(x, [1.0, 2.0, 3.0], name="culprit")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Incompatible shapes: \[2\] vs. \[3\]") as raised:
        tf.Session().run(total, {x: [1, 2]})
    assert raised.value.op is total.op
    assert 'total = tf.add(x, [1.0, 2.0, 3.0], name="culprit")' in str(raised.value)
    assert raised.value.__context__ is None


def test_an_error_in_a_loop_names_the_op_inside():
    end = tf.while_loop(lambda i: i < 5, lambda i: i + tf.gather([1, 1], i, name="lookup"), [0])
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        tf.Session().run(end)
    assert raised.value.op.name == "while/lookup"


def test_a_failure_in_a_folded_op_waits_for_the_run_that_needs_it():
    flag = tf.placeholder(tf.bool, [])
    chosen = tf.cond(flag, lambda: tf.constant(1) // tf.constant(0), lambda: tf.constant(2))
    session = tf.Session()
    assert session.run(chosen, {flag: False}) == 2
    with pytest.raises(tf.errors.InvalidArgumentError):
        session.run(chosen, {flag: True})


def test_a_pure_op_run_only_as_a_target_still_fails():
    index = tf.placeholder(tf.int32, [])
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.Session().run(tf.group(tf.gather([1.0], index)), {index: 4})


def test_sparse_values_are_fed_and_fetched():
    sparse = tf.sparse_placeholder(tf.float32)
    value = tf.Session().run(sparse * 2.0, {sparse: ([[0, 1]], [3], [2, 2])})
    assert isinstance(value, tf.SparseTensorValue)
    assert [part.tolist() for part in value] == [[[0, 1]], [6], [2, 2]]


def test_fetch_structures_that_differ_only_in_type_are_kept_apart():
    one, session = tf.constant(1), tf.Session()
    structures = [[one], (one,), {"a": one}, {"b": one}, collections.defaultdict(list, a=one)]
    assert [session.run(each) for each in structures] == [[1], (1,), {"a": 1}, {"b": 1}, {"a": 1}]
    assert session.run(structures[-1]).default_factory is list


def test_a_rewired_graph_is_planned_again():
    negated, session = -tf.constant(1), tf.Session()
    assert session.run(negated) == -1
    negated.op._update_input(0, tf.constant(5))
    assert session.run(negated) == -5
    negated.op._update_input(0, negated)
    with pytest.raises(tf.errors.InvalidArgumentError, match="cycle"):
        session.run(negated)


def test_a_partial_run_does_each_thing_once():
    x, weight, counter = tf.placeholder(tf.float32, []), tf.placeholder(tf.float32, []), tf.Variable(0.0)
    noisy = tf.while_loop(lambda i, _: i < 3, lambda i, v: (i + 1, v * tf.random_uniform([], 1, 2)), [0, x])[1]
    first = tf.cond(x > 0, lambda: noisy + 0 * counter.assign_add(1), lambda: x)
    (slope,) = tf.gradients(first * weight, x)
    session = tf.Session()
    session.run(counter.initializer)
    handle = session.partial_run_setup([first, slope], [x, weight])
    with pytest.raises(tf.errors.InvalidArgumentError, match="fed so far"):
        session.partial_run(handle, slope, {x: 1})
    product = session.partial_run(handle, first, {x: 1})
    assert session.partial_run(handle, slope, {weight: 2}) == pytest.approx(2 * product)
    assert session.run(counter) == 1


def test_a_deadline_ends_a_loop():
    loop = forever()
    with pytest.raises(tf.errors.DeadlineExceededError):
        tf.Session().run(loop, options=tf.RunOptions(timeout_in_ms=20))
    with pytest.raises(tf.errors.DeadlineExceededError):
        tf.Session(config=tf.ConfigProto(operation_timeout_in_ms=20)).run(loop)


def test_closing_a_session_cancels_its_runs():
    session = tf.Session()
    start = tf.py_func(lambda: session.close() or np.float32(1), [], tf.float32)
    with pytest.raises(tf.errors.CancelledError):
        session.run(tf.while_loop(lambda x: x > 0, lambda x: x * 1, [tf.reshape(start, [])]))


def test_the_thread_count_holds_during_a_run_and_only_then():
    def blas_threads():
        return max(pool["num_threads"] for pool in threadpoolctl.threadpool_info() if "numpy" in pool["filepath"])

    before = blas_threads()
    session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=1))
    assert session.run(tf.py_func(blas_threads, [], tf.int64)) == 1
    assert blas_threads() == before


@pytest.mark.parametrize("size", [1, 100_000])
def test_threads_lose_no_update(size):
    total = tf.Variable(tf.zeros([size]))
    step, snapshot = total.assign_add(tf.ones([size]), use_locking=True).op, tf.identity(total)
    session = tf.Session()
    session.run(total.initializer)

    def work():
        for _ in range(200):
            session.run([snapshot, step])

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (session.run(total) == 800).all()


def test_a_very_deep_graph_builds_differentiates_and_runs():
    y = x = tf.placeholder(tf.float64, [])
    for _ in range(50_000):
        y = -(y + x)
    assert tf.get_default_graph().version > 100_000
    assert tf.Session().run([y, tf.gradients(y, x)[0]], {x: 3}) == [3, 1]


def test_adding_an_op_on_every_step_gets_one_warning():
    one, session = tf.constant(1), tf.Session()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for step in range(1500):
            assert session.run(one + step) == step + 1
    (warning,) = caught
    assert warning.filename == __file__
    assert "adds ops to the graph" in str(warning.message)
    assert len(session._prepared) < 1500


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_ends_a_run(tmp_path):
    program = tmp_path / "spin.py"
    program.write_text(
        "import tensorflow as tf\n"
        "start = tf.py_func(lambda: print('running', flush=True) or 1, [], tf.int64)\n"
        "tf.Session().run(tf.while_loop(lambda x: x > 0, lambda x: x * 1, [tf.reshape(start, [])]))\n"
    )
    command = [sys.executable, "-m", "stillflow", "run", str(program)]
    default_handler = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, preexec_fn=default_handler, **pipes) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_runs_heavy_kernels(tmp_path):
    source = """
        import multiprocessing
        import tensorflow as tf

        images = tf.Variable(tf.ones([16, 32, 32, 8]))
        total = tf.reduce_mean(tf.tanh(tf.nn.conv2d(images, tf.ones([3, 3, 8, 8]), [1] * 4, "VALID")))
        session = tf.Session(config=tf.ConfigProto(intra_op_parallelism_threads=2))
        session.run(images.initializer)

        def work(_):
            return float(session.run(total))

        print(work(0))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.map_async(work, [0]).get(60))
    """
    assert programs.output(programs.run_source(tmp_path, source)).split() == ["1.0", "1.0"]


def test_a_session_outlives_its_block_only_before_1_0(release):
    one = tf.constant(1)
    with tf.Session() as closed:
        pass
    with pytest.raises(RuntimeError, match="closed"):
        closed.run(one)
    release("0.12")
    with tf.Session() as still_open:
        pass
    assert still_open.run(one) == 1


def test_an_error_shows_the_programs_lines_and_no_others(tmp_path):
    launcher = programs.write(tmp_path / "launcher.py", "from stillflow.cli.main import main\nmain()")
    source = "import tensorflow as tf\nx = tf.placeholder(tf.int32)\ntf.Session().run(x)"
    report = programs.python(launcher, "run", programs.write(tmp_path / "program.py", source)).stderr
    frames = [line.strip() for line in report.splitlines() if line.startswith("  File")]
    assert frames == [f'File "{tmp_path / "program.py"}", line {number}, in <module>' for number in (3, 2)]


def test_infer_shapes_puts_shapes_in_the_sessions_graph_def():
    tf.constant([1, 2])
    config = tf.ConfigProto(graph_options=tf.GraphOptions(infer_shapes=True))
    assert ["_output_shapes" in tf.Session(config=each).graph_def.node[0].attr for each in (config, None)] == [
        True,
        False,
    ]
