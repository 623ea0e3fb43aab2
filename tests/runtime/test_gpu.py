"""Where values live, and what is copied, in a session that has a GPU."""

import threading
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.client import device_lib

from stillflow.backends import gpu_namespace, gpus
from stillflow.runtime import devices
from tests import programs
from tests.gpus import with_gpus
from tests.sessions import session_settings

RNG = np.random.RandomState(0)


def floats(*shape):
    return RNG.randn(*shape).astype(np.float32)


def started(**config):
    session = tf.Session(config=tf.ConfigProto(**config))
    session.run(tf.global_variables_initializer())
    return session


def places(session, fetches, feeds=None):
    """The device that each node ran on."""
    metadata = tf.RunMetadata()
    session.run(fetches, feeds, tf.RunOptions(trace_level=tf.RunOptions.FULL_TRACE), metadata)
    return {node.node_name: each.device[-5:] for each in metadata.step_stats.dev_stats for node in each.node_stats}


def copies(gpu, action):
    """The shapes of all that was uploaded but scalars, and of all that was downloaded."""
    with (
        mock.patch.object(gpu, "uploaded", wraps=gpu.uploaded) as up,
        mock.patch.object(gpu_namespace, "downloaded", wraps=gpu_namespace.downloaded) as down,
    ):
        action()
    uploads, downloads = ([tuple(call.args[0].shape) for call in each.call_args_list] for each in (up, down))
    return sorted(filter(None, uploads)), downloads


def language_model(optimizer, use_resource):
    words, labels = tf.placeholder(tf.int32, [None, None]), tf.placeholder(tf.int32, [None])
    initializer = tf.random_normal_initializer(0, 0.3, 1)
    with tf.variable_scope("model", use_resource=use_resource, initializer=initializer):
        embedded = tf.nn.embedding_lookup(tf.get_variable("table", [11, 4]), words) * floats(4)
        _, state = tf.nn.dynamic_rnn(tf.nn.rnn_cell.LSTMCell(5), embedded, dtype=tf.float32)
        logits = tf.matmul(state.h, tf.get_variable("out", [5, 3]))
    loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels=labels, logits=logits))
    feeds = {words: RNG.randint(11, size=(2, 6)), labels: [0, 2]}
    return [loss, optimizer.minimize(loss, tf.train.get_or_create_global_step())], feeds


@pytest.mark.parametrize("use_resource", [False, True])
@pytest.mark.parametrize(
    "optimizer", [tf.train.AdamOptimizer, tf.train.AdagradOptimizer, tf.train.GradientDescentOptimizer]
)
def test_training_agrees_with_the_cpu_and_copies_only_indices_and_the_loss(optimizer, use_resource):
    step, feeds = language_model(optimizer(0.1), use_resource)

    def train(session):
        return [session.run(step, feeds)[0] for _ in range(3)] + session.run(tf.global_variables())

    with session_settings():
        want = train(started())
    with with_gpus() as [gpu]:
        session = started()
        for ours, theirs in zip(train(session), want):
            np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-5)
        uploads, downloads = copies(gpu, lambda: session.run(step, feeds))
    assert downloads == [()]
    assert all(len(shape) == 1 or shape == (2, 6) for shape in uploads) and len(uploads) < 8, uploads


def test_a_feed_goes_up_once_and_a_constant_only_at_first():
    x, weights = tf.placeholder(tf.float32, [2, 3]), tf.constant(floats(3, 3))
    y = tf.while_loop(lambda i, _: i < 3, lambda i, h: (i + 1, tf.matmul(h * x, weights)), [0, tf.tanh(x)])[1]
    with with_gpus() as [gpu], tf.Session() as session:
        feeds = {x: floats(2, 3)}
        assert copies(gpu, lambda: session.run(y, feeds)) == ([(2, 3), (3, 3)], [(2, 3)])
        assert copies(gpu, lambda: session.run(y, feeds)) == ([(2, 3)], [(2, 3)])
        assert copies(gpu, lambda: session.run(tf.matmul(x, weights), feeds)) == ([(2, 3)], [(2, 3)])


def test_the_host_sees_what_the_gpu_wrote_and_the_reverse(tmp_path):
    v = tf.Variable(np.ones(3, np.float32), use_resource=True)
    double, saver = v.assign_add(v * 1), tf.train.Saver()
    read_by_pipeline = tf.data.make_initializable_iterator(tf.data.Dataset.range(1).map(lambda _: v * 1))
    with with_gpus():
        session = started()
        session.run(double)
        path = saver.save(session, str(tmp_path / "model"))
        session.run([double, read_by_pipeline.initializer])
        assert session.run(read_by_pipeline.get_next()).tolist() == [4, 4, 4]
        session.run(tf.raw_ops.ResourceScatterMul(resource=v.handle, indices=[1], updates=[3.0]))
        assert session.run(double).tolist() == [8, 24, 8]
        saver.restore(session, path)
        assert session.run(double).tolist() == [4, 4, 4]


def test_no_update_is_lost_between_threads_on_the_host_and_on_the_gpu():
    v = tf.Variable(tf.zeros([2]))
    steps = [
        v.assign_add([1.0, 1.0]),
        tf.scatter_mul(v, [0], [1.0]),
        tf.scatter_add(v, [1], [1.0]),
        tf.py_func(sum, [v], v.dtype.base_dtype),
    ]
    with with_gpus():
        session = started()
        threads = [threading.Thread(target=lambda step=step: [session.run(step) for _ in range(100)]) for step in steps]
        for action in (threading.Thread.start, threading.Thread.join):
            list(map(action, threads))
        assert session.run(v).tolist() == [100, 200]


def test_a_bad_index_raises_and_leaves_the_gpu_usable():
    table, scores = tf.Variable(floats(3, 2)), tf.placeholder(tf.float32, [1, None])
    rows = tf.gather(table, tf.argmax(scores * 2, 1))
    with with_gpus():
        session = started()
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"indices\[0\] = 3 is not in \[0, 3\)"):
            session.run(rows, {scores: [[0, 0, 0, 1]]})
        assert session.run(rows, {scores: [[0, 1]]}).tolist() == session.run(table)[1:2].tolist()


def test_draws_are_made_on_the_gpu_unless_they_have_a_seed_of_their_own():
    tf.set_random_seed(1)
    free = [tf.random_uniform([9999]), tf.random_normal([9999]), tf.truncated_normal([9999])]
    seeded = tf.random_normal([4], seed=2)
    with session_settings():
        want = tf.Session().run(seeded)
    with with_gpus() as [gpu]:
        first, again = tf.Session().run(free), tf.Session().run(free)
        session = tf.Session()
        assert copies(gpu, lambda: session.run(free))[0] == []
        assert not np.array_equal(session.run(free)[0], first[0])
        np.testing.assert_array_equal(session.run(seeded), want)
    np.testing.assert_array_equal(first, again)
    np.testing.assert_allclose([(x.mean(), x.std()) for x in first], [(0.5, 0.289), (0, 1), (0, 0.88)], atol=0.04)
    assert (first[0] + 1 - 1 == first[0]).all() and np.abs(first[2]).max() <= 2


def test_float32_is_not_rounded_to_tf32():
    x = tf.placeholder(tf.float32, [1, 16, 16, 256])
    weights, images = floats(256, 256), floats(1, 16, 16, 256)
    products = [tf.tensordot(x, weights, 1), tf.nn.conv2d(x, weights[None, None], [1] * 4, "SAME")]
    with with_gpus():
        for product in tf.Session().run(products, {x: images}):
            np.testing.assert_allclose(product, images.astype(np.float64) @ weights, atol=3e-4)


def test_auto_chooses_by_the_shapes_of_the_feeds():
    x, v = tf.placeholder(tf.float32, [None, 16]), tf.Variable(tf.zeros([16]))
    y = tf.tanh(x + v, name="y")
    update = v.assign_add(tf.reduce_max(y, 0))
    with with_gpus(device="auto", native="always"):
        session, want = started(), np.zeros(16, np.float32)
        assert places(session, y, {x: np.ones((2, 16))})["y"] == "CPU:0"
        assert places(session, y, {x: np.ones((9000, 16))})["y"] == "GPU:0"
        for rows in (2, 2, 9000, 2, 9000, 9000, 2):
            want += np.tanh(1 + want)
            np.testing.assert_allclose(session.run(update, {x: np.ones((rows, 16))}), want, rtol=1e-5)


def test_a_light_program_never_looks_for_a_gpu():
    with with_gpus(device="auto"), mock.patch.object(gpus, "find", side_effect=AssertionError):
        assert tf.Session().run(tf.random_uniform([3], 1, 1)).tolist() == [1, 1, 1]


def test_device_names_map_to_the_gpus_that_exist():
    x, towers = tf.placeholder(tf.float32, [2]), []
    with tf.device("/cpu:0"):
        table = tf.Variable(floats(5, 2))
        rows = tf.gather(table, [1], name="rows")
    for number in range(3):
        with tf.device(f"/gpu:{number}"):
            towers.append(tf.add(x * number, rows, name=f"tower{number}"))
    with with_gpus(2):
        found = places(started(), [towers, tf.shape(x * 5, name="shape")], {x: [1, 2]})
        assert [found[name] for name in ("rows", "tower0", "tower1", "tower2")] == ["CPU:0", "GPU:0", "GPU:1", "GPU:0"]
        assert set(places(started(device_count={"GPU": 0}), towers, {x: [1, 2]}).values()) == {"CPU:0"}


def test_device_lists_tell_the_truth():
    def kinds(**config):
        return [device.device_type for device in tf.Session(config=tf.ConfigProto(**config)).list_devices()]

    with with_gpus(3):
        assert [device.name for device in device_lib.list_local_devices()][:2] == ["/device:CPU:0", "/device:GPU:0"]
        assert tf.Session().list_devices()[3].name == "/job:localhost/replica:0/task:0/device:GPU:2"
        assert kinds(device_count={"GPU": 1, "CPU": 2}) == ["CPU", "CPU", "GPU"]
        assert kinds(gpu_options={"visible_device_list": "2, 0"}) == ["CPU", "GPU", "GPU"]
        with pytest.raises(tf.errors.InvalidArgumentError, match="visible_device_list"):
            kinds(gpu_options={"visible_device_list": "3"})
        assert tf.test.is_gpu_available() and not tf.test.is_gpu_available(min_cuda_compute_capability=(99, 0))
        assert tf.test.gpu_device_name() == "/device:GPU:0"
        assert tf.test.is_built_with_cuda() and not tf.test.is_built_with_rocm()
    with with_gpus(device="cpu"):
        assert kinds() == ["CPU"] and not tf.test.is_gpu_available()


def test_an_unusable_gpu_is_one_message_under_auto_and_an_error_under_cuda(capsys):
    total = tf.reduce_sum(tf.random_uniform([1 << 18], 1, 1))
    unusable = mock.patch.object(gpus, "find", return_value=gpus.Found([], "it is too old"))
    devices._say_once.cache_clear()
    with with_gpus(device="auto"), unusable:
        assert [tf.Session().run(total) for _ in range(2)] == [1 << 18] * 2
    assert capsys.readouterr().err == "stillflow: running on the CPU. This machine has a GPU, but it is too old.\n"
    with with_gpus(), unusable, pytest.raises(tf.errors.FailedPreconditionError, match="it is too old"):
        tf.Session()


def test_finding_no_gpu_does_not_import_pytorch(tmp_path):
    source = """
        import os, sys
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        import tensorflow as tf
        print(tf.test.is_gpu_available(), len(tf.Session().list_devices()), "torch" in sys.modules)
    """
    assert programs.output(programs.run_source(tmp_path, source)) == "False 1 False"
