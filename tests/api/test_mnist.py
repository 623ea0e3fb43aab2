import gzip
import hashlib
import os
import socket
import struct

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.contrib.learn.python.learn.datasets import mnist as reader
from tensorflow.examples.tutorials.mnist import input_data, mnist

from stillflow.api.mnist import files

IMAGES = np.arange(24, dtype=np.uint8).reshape(6, 2, 2) * 10
LABELS = np.array([3, 1, 4, 1, 5, 9], np.uint8)


def idx(array):
    return struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


PLAIN = dict(zip(files.FILES, map(idx, [IMAGES, LABELS, IMAGES[:2], LABELS[:2]])))
PACKED = {name: gzip.compress(data, mtime=0) for name, data in PLAIN.items()}
FIRST = next(iter(PACKED))


def filled(folder, contents):
    folder.mkdir(exist_ok=True)
    for name, data in contents.items():
        (folder / name).write_bytes(data)
    return folder


def read(folder, **options):
    return input_data.read_data_sets(folder, validation_size=2, **options)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """The mirrors are a loopback port that refuses connections, and the checksums those of our small files."""
    monkeypatch.setenv("no_proxy", "*")
    sums = {name: (len(data), hashlib.sha256(data).hexdigest()) for name, data in PACKED.items()}
    monkeypatch.setattr(files, "FILES", sums)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(files, "MIRRORS", [f"http://127.0.0.1:{closed.getsockname()[1]}/"])
        yield


@pytest.fixture
def serve(tmp_path, served):
    return lambda name, contents: f"{served}/{filled(tmp_path / name, contents).name}/"


@pytest.mark.parametrize(
    "contents",
    [
        PACKED,
        PLAIN,
        {name[:-3]: data for name, data in PLAIN.items()},
        {name[:-3].replace("-idx", ".idx"): data for name, data in PLAIN.items()},
    ],
)
def test_local_files_gzipped_or_not(tmp_path, contents):
    train, validation, test = read(filled(tmp_path, contents), one_hot=True)
    assert (train.num_examples, validation.num_examples, test.num_examples) == (4, 2, 2)
    assert train.images.dtype == np.float32
    np.testing.assert_allclose(train.images, IMAGES[2:].reshape(4, 4) / 255, rtol=1e-6)
    np.testing.assert_array_equal(validation.labels, np.eye(10)[[3, 1]], strict=True)


def test_raw_pixels(tmp_path):
    test = read(filled(tmp_path, PACKED), dtype=tf.uint8, reshape=False).test
    np.testing.assert_array_equal(test.images, IMAGES[:2, ..., None], strict=True)
    with open(tmp_path / FIRST, "rb") as file:
        np.testing.assert_array_equal(reader.extract_images(file)[..., 0], IMAGES)
    with pytest.raises(ValueError, match="Validation size should be between 0 and 6"):
        reader.load_mnist(tmp_path)


@pytest.mark.parametrize(
    ("data", "fault"),
    [
        (PACKED[FIRST][:-12], "is damaged"),
        (PACKED[FIRST][:-8] + bytes(8), "CRC check failed"),
        (b"", "cut short"),
        (struct.pack(">4I", 0x803, 2**31, 2**31, 28), "cut short"),
        (b"<!DOCTYPE html><html>", "Invalid magic number.*DOCTYPE"),
    ],
)
def test_a_bad_file_is_named(tmp_path, data, fault):
    with pytest.raises(ValueError, match=fault) as raised:
        read(filled(tmp_path, PACKED | {FIRST: data}))
    assert FIRST in str(raised.value)


def test_offline_the_error_names_the_missing_files_and_the_folder(tmp_path):
    with pytest.raises(OSError, match="Put train-labels.*, t10k-images.*, t10k-labels") as raised:
        read(filled(tmp_path, {FIRST: PACKED[FIRST]}))
    assert f"in {tmp_path}," in str(raised.value)


def test_bad_mirrors_are_passed_over(tmp_path, serve, capsys):
    altered = {name: data[::-1] for name, data in PACKED.items()}
    files.MIRRORS += [serve("empty", {}), serve("altered", altered), serve("long", {FIRST: bytes(10**6)})]
    with pytest.raises(OSError, match=r"(?s)404.*checksum is wrong.*expected \d+ bytes"):
        read(tmp_path / "data")
    assert os.listdir(tmp_path / "data") == []
    files.MIRRORS.append(serve("good", PACKED))
    assert read(tmp_path / "data").test.labels.tolist() == [3, 1]
    assert sorted(os.listdir(tmp_path / "data")) == sorted(PACKED)
    assert "100%" in capsys.readouterr().err


def test_another_source_is_another_data_set(tmp_path, serve, monkeypatch):
    url = serve("fashion", PACKED | {"t10k-labels-idx1-ubyte.gz": gzip.compress(idx(LABELS[4:]), mtime=0)})
    assert read(tmp_path / "by argument", source_url=url).test.labels.tolist() == [5, 9]
    monkeypatch.setattr(reader, "SOURCE_URL", url)
    assert read(tmp_path / "by assignment").test.labels.tolist() == [5, 9]


@pytest.mark.parametrize(
    ("version", "batches", "epochs"),
    [  # from TensorFlow 0.12.1 and 1.15.5
        ("0.12", [[0, 1], [2, 3], [2, 0], [1, 3], [2, 1], [0, 4], [1, 4]], 3),
        ("1.15", [[2, 0], [1, 3], [4, 2], [1, 0], [4, 3], [1, 4], [3, 2]], 2),
    ],
)
def test_batches_come_in_the_order_of_the_release(release, version, batches, epochs):
    release(version)
    data = reader.DataSet(np.arange(5, dtype=np.uint8).reshape(5, 1, 1, 1), np.arange(5), dtype=tf.uint8)
    np.random.seed(0)
    drawn = [data.next_batch(2) for _ in batches]
    assert [labels.tolist() for _, labels in drawn] == [images.ravel().tolist() for images, _ in drawn] == batches
    assert data.epochs_completed == epochs


def test_seeds():
    def order(**options):
        return reader.DataSet(np.zeros((9, 1, 1, 1)), np.arange(9), **options).next_batch(9)[1].tolist()

    assert order(seed=3) == [6, 2, 7, 4, 5, 0, 3, 1, 8]
    tf.set_random_seed(5)
    assert order() == order() != sorted(order())


def test_fake_data_under_the_first_name():
    from tensorflow.g3doc.tutorials.mnist import input_data

    images, labels = input_data.read_data_sets("unused", fake_data=True, one_hot=True).train.next_batch(2, True)
    assert (np.shape(images), labels) == ((2, 784), [[1] + [0] * 9] * 2)


def test_the_tutorials_model_learns():
    tf.set_random_seed(0)
    labels = tf.constant([7, 2])
    logits = mnist.inference(tf.eye(2, mnist.IMAGE_PIXELS) * 10, 16, 16)
    step = mnist.training(mnist.loss(logits, labels), 0.1)
    assert [v.op.name for v in tf.global_variables()][-3:] == [
        "softmax_linear/weights",
        "softmax_linear/biases",
        "global_step",
    ]
    with tf.Session() as session:
        session.run(tf.global_variables_initializer())
        for _ in range(50):
            session.run(step)
        assert session.run(mnist.evaluation(logits, labels)) == 2
