"""Keras's data sets, read from small files in its cache, and its sampling. Literal results are TensorFlow's."""

import gzip
import pickle
import random
import struct

import numpy as np
import pytest
import tensorflow as tf

from stillflow.api.keras import datasets as loaders

datasets, sequence = tf.keras.datasets, tf.keras.preprocessing.sequence
TEXTS = np.array([[1, 2], [3, 9, 4], [5], [6, 1, 1, 1], [2, 2, 7]], object)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, served):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for host in "_GOOGLE", "_TORONTO":
        monkeypatch.setattr(loaders, host, f"{served}/")
    folder = tmp_path / "home" / ".keras" / "datasets"
    folder.mkdir(parents=True)
    return folder


def listed(split):
    return [array.tolist() for part in split for array in part]


def test_a_cached_file_is_trusted_and_a_download_is_checked(tmp_path, cache):
    np.savez(tmp_path / "mnist.npz", x_train=[1], y_train=[2], x_test=[3], y_test=[4])
    with pytest.raises(OSError, match="checksum is wrong"):
        datasets.mnist.load_data()
    (tmp_path / "mnist.npz").rename(cache / "mnist.npz")
    assert listed(datasets.mnist.load_data()) == [[1], [2], [3], [4]]
    (cache / "mnist.npz").write_text("<html>")
    with pytest.raises(ValueError, match="Delete or replace it"):
        datasets.mnist.load_data()


def test_fashion_mnist_is_downloaded_into_its_folder(tmp_path, cache):
    for part in "train", "t10k":
        (tmp_path / f"{part}-images-idx3-ubyte.gz").write_bytes(
            gzip.compress(struct.pack(">4I2B", 2051, 1, 1, 2, 7, 8))
        )
        (tmp_path / f"{part}-labels-idx1-ubyte.gz").write_bytes(gzip.compress(struct.pack(">2IB", 2049, 1, 9)))
    assert listed(datasets.fashion_mnist.load_data()) == [[[[7, 8]]], [9]] * 2
    assert len(list((cache / "fashion-mnist").iterdir())) == 4


def test_cifar_batches(cache):
    pixels = np.repeat(np.uint8([[1, 2, 3]]), 1024, 1)
    batch = pickle.dumps({b"data": pixels, b"labels": [4], b"coarse_labels": [5]}, 2)
    names = {"cifar-10-batches-py": ["test_batch", *(f"data_batch_{at}" for at in "12345")]}
    for folder, files in (names | {"cifar-100-python": ["train", "test"]}).items():
        (cache / folder).mkdir()
        for name in files:
            (cache / folder / name).write_bytes(batch)
    (images, labels), _ = datasets.cifar10.load_data()
    assert (images.shape, images[4, 9, 9].tolist(), labels.tolist()) == ((5, 32, 32, 3), [1, 2, 3], [[4]] * 5)
    assert datasets.cifar100.load_data("coarse")[1][1].tolist() == [[5]]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({}, [[[1, 8], [1, 4, 5], [1, 6, 2, 7]], [0, 0, 1], [[1, 5, 5, 10], [1, 9, 4, 4, 4]], [1, 1]]),
        (
            {"num_words": 8, "skip_top": 2},
            [[[2, 2], [2, 4, 5], [2, 6, 2, 7]], [0, 0, 1], [[2, 5, 5, 2], [2, 2, 4, 4, 4]], [1, 1]],
        ),
        ({"maxlen": 4}, [[[1, 2], [1, 4, 5]], [0, 0], [], []]),
        (
            {"start_char": None, "oov_char": None, "num_words": 8, "seed": 1},
            [[[4, 5], [], [6, 7]], [0, 0, 1], [[5, 5], [4, 4, 4]], [1, 1]],
        ),
    ],
)
def test_imdb(cache, options, wanted):
    np.savez(cache / "imdb.npz", x_train=TEXTS[:3], y_train=[0, 1, 0], x_test=TEXTS[3:], y_test=[1, 1])
    assert listed(datasets.imdb.load_data(**options)) == wanted


def test_reuters_and_boston(cache):
    np.savez(cache / "reuters.npz", x=TEXTS, y=np.arange(5))
    assert listed(datasets.reuters.load_data(maxlen=4, test_split=0.4, num_words=7)) == [
        [[1, 4, 5]],
        [0],
        [[1, 2]],
        [2],
    ]
    np.savez(cache / "boston_housing.npz", x=10 * np.arange(5), y=np.arange(5))
    assert listed(datasets.boston_housing.load_data()) == [[10, 0, 30, 20], [1, 0, 3, 2], [40], [4]]
    (cache / "imdb_word_index.json").write_text('{"the": 1}')
    assert datasets.imdb.get_word_index() == {"the": 1}


def test_an_archive_cannot_run_code(cache):
    np.savez(cache / "reuters.npz", x=np.array([print]), y=[0])
    with pytest.raises(ValueError, match="could run code"):
        datasets.reuters.load_data()


def test_skipgrams():
    random.seed(0)
    pairs, labels = sequence.skipgrams([1, 2, 0, 3], 5, 2, seed=1)
    assert pairs == [[3, 2], [2, 4], [2, 1], [1, 4], [3, 3], [1, 2], [2, 3], [2, 3]]
    assert labels == [1, 0, 1, 0, 0, 1, 0, 1]
    random.seed(0)
    assert sequence.skipgrams([1, 2, 0, 3], 5, 1, 0.5, False, True, [0.9, 0.5, 0.9, 0.9]) == ([[2, 1]], [[0, 1]])
    assert sequence.make_sampling_table(4) == pytest.approx([0.00315225, 0.00315225, 0.00547597, 0.00741556], 1e-5)


def test_windows_of_a_series():
    batches = sequence.TimeseriesGenerator(np.arange(10), 10 * np.arange(10), 4, 2, 2, 1, reverse=True, batch_size=2)
    assert listed(batches) == [[[3, 1], [5, 3]], [50, 70], [[7, 5]], [90]]


def test_a_tokenizer_survives_json():
    text = tf.keras.preprocessing.text
    tokenizer = text.Tokenizer(5, oov_token="?")
    tokenizer.fit_on_texts(["a b a"])
    assert vars(text.tokenizer_from_json(tokenizer.to_json())) == vars(tokenizer)
