"""`tf.keras.datasets`. A file that is in Keras's cache is used as it is, and a missing one is downloaded."""

import json
import os
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.api.keras.cached_files import get_file
from stillflow.api.keras.settings import image_data_format
from stillflow.api.mnist.idx import extract_images, extract_labels
from stillflow.formats.plain_pickles import read_plain

Split = tuple[tuple[Any, Any], tuple[Any, Any]]

_GOOGLE = "https://storage.googleapis.com/tensorflow/tf-keras-datasets/"
_TORONTO = "https://www.cs.toronto.edu/~kriz/"
_HASHES = {
    "mnist.npz": "731c5ac602752760c8e48fbffcf8c3b850d9dc2a2aedcf2cc48468fc17b673d1",
    "imdb.npz": "69664113be75683a8fe16e3ed0ab59fda8886cb3cd7ada244f7d9544e4676b9f",
    "imdb_word_index.json": "bfafd718b763782e994055a2d397834f",
    "reuters.npz": "d6586e694ee56d7a4e65172e12b3e987c03096cb01eab99753921ef915959916",
    "reuters_word_index.json": "4d44cc38712099c9e383dc6e5f11a921",
    "boston_housing.npz": "f553886a1f8d56431e820c5b82552d9d95cfcb96d1e678153f8839538947dff5",
    "cifar-10-python.tar.gz": "6d958be074577803d12ecdefd02955f39262c83c16fe9348329d7fe0b5c001ce",
    "cifar-100-python.tar.gz": "85cd44d02ba6437773c5bbd22e183051d648de2e7d6b014e1ef29b855ba677a7",
}


def _local(name: str, url: str, folder: str = "datasets", untar: bool = False) -> str:
    path = os.path.join(os.path.expanduser("~"), ".keras", folder, name)
    if os.path.exists(path):
        return path
    digest = None if os.path.exists(f"{path}.tar.gz") else _HASHES.get(url.rpartition("/")[2])
    return get_file(name, url, untar, file_hash=digest, cache_subdir=folder)


def _arrays(name: str, published_name: str, keys: str) -> list[Any]:
    path = _local(name, _GOOGLE + published_name)
    try:
        with zipfile.ZipFile(path) as archive:
            return [_member(archive, f"{key}.npy") for key in keys.split()]
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"{path} is no archive of {keys}: {error}. Delete or replace it.") from None


def _member(archive: zipfile.ZipFile, name: str) -> Any:
    with archive.open(name) as stream:
        try:
            return np.load(stream)
        except ValueError:  # Sequences are pickled lists.
            stream.seek(0)
            return read_plain(stream, f"{name} in {archive.filename}", "latin1")


def mnist(path: str = "mnist.npz") -> Split:
    x_train, y_train, x_test, y_test = _arrays(path, "mnist.npz", "x_train y_train x_test y_test")
    return (x_train, y_train), (x_test, y_test)


def fashion_mnist() -> Split:
    def part(prefix: str) -> tuple[Any, Any]:
        names = f"{prefix}-images-idx3-ubyte.gz", f"{prefix}-labels-idx1-ubyte.gz"
        images, labels = (_local(name, _GOOGLE + name, os.path.join("datasets", "fashion-mnist")) for name in names)
        return extract_images(images)[..., 0], extract_labels(labels)

    return part("train"), part("t10k")


def _cifar(folder: str, names: Sequence[str], label_key: str) -> tuple[Any, Any]:
    batches = []
    for path in (os.path.join(folder, name) for name in names):
        with open(path, "rb") as file:
            batches.append({os.fsdecode(key): value for key, value in read_plain(file, path, "bytes").items()})
    images = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, 32, 32)
    labels = np.concatenate([batch[label_key] for batch in batches]).reshape(-1, 1)
    return images.transpose(0, 2, 3, 1) if image_data_format() == "channels_last" else images, labels


def cifar10() -> Split:
    folder = _local("cifar-10-batches-py", f"{_TORONTO}cifar-10-python.tar.gz", untar=True)
    images, labels = _cifar(folder, [f"data_batch_{number}" for number in range(1, 6)], "labels")
    test_images, test_labels = _cifar(folder, ["test_batch"], "labels")
    return (images, labels.astype(np.uint8)), (test_images, test_labels.astype(np.uint8))


def cifar100(label_mode: str = "fine") -> Split:
    if label_mode not in ("fine", "coarse"):
        raise ValueError('`label_mode` must be one of `"fine"`, `"coarse"`.')
    folder = _local("cifar-100-python", f"{_TORONTO}cifar-100-python.tar.gz", untar=True)
    return _cifar(folder, ["train"], f"{label_mode}_labels"), _cifar(folder, ["test"], f"{label_mode}_labels")


def _shuffled(x: Any, y: Any) -> tuple[Any, Any]:
    order = np.random.permutation(len(x))
    return x[order], y[order]


def _cut(x: Any, y: Any, count: int) -> Split:
    return (x[:count], y[:count]), (x[count:], y[count:])


def boston_housing(path: str = "boston_housing.npz", test_split: float = 0.2, seed: int = 113) -> Split:
    if not 0 <= test_split < 1:
        raise ValueError(f"test_split must be in [0, 1), not {test_split}")
    np.random.seed(seed)  # Programs count on the loaders to seed NumPy.
    x, y = _shuffled(*_arrays(path, "boston_housing.npz", "x y"))
    return _cut(x, y, int(len(x) * (1 - test_split)))


def _numbered(
    texts: Any, labels: Any, kept: tuple[int, int | None], maxlen: int | None, start: int | None, unknown: int | None
) -> tuple[Any, Any]:
    """Adds the start mark, drops long texts, and replaces or drops the words outside the `kept` range."""
    texts = [([] if start is None else [start]) + text for text in texts]
    short = [index for index, text in enumerate(texts) if not maxlen or len(text) < maxlen]
    if not short:
        raise ValueError(f"After filtering for sequences shorter than maxlen={maxlen}, no sequence was kept.")
    words = range(kept[0], kept[1] or max(max(texts[index], default=0) for index in short))
    rows = np.empty(len(short), object)
    for row, index in enumerate(short):
        marked = [word if word in words else unknown for word in texts[index]]
        rows[row] = [word for word in marked if word is not None]
    return rows, labels[short]


def _raised(texts: Any, amount: int) -> list[list[int]]:
    return [[int(word) + amount for word in text] for text in texts]


def imdb(
    path: str = "imdb.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    nb_words: int | None = None,
) -> Split:
    """As in TensorFlow, test reviews fill up the training set if `maxlen` has thinned it."""
    x_train, y_train, x_test, y_test = _arrays(path, "imdb.npz", "x_train y_train x_test y_test")
    np.random.seed(seed)
    (x_train, y_train), (x_test, y_test) = _shuffled(x_train, y_train), _shuffled(x_test, y_test)
    texts, labels = _raised([*x_train, *x_test], index_from), np.concatenate([y_train, y_test])
    x, y = _numbered(texts, labels, (skip_top, nb_words or num_words), maxlen, start_char, oov_char)
    return _cut(x, y, len(x_train))


def reuters(
    path: str = "reuters.npz",
    num_words: int | None = None,
    skip_top: int = 0,
    maxlen: int | None = None,
    test_split: float = 0.2,
    seed: int = 113,
    start_char: int | None = 1,
    oov_char: int | None = 2,
    index_from: int = 3,
    nb_words: int | None = None,
) -> Split:
    np.random.seed(seed)
    texts, labels = _shuffled(*_arrays(path, "reuters.npz", "x y"))
    kept = skip_top, nb_words or num_words
    x, y = _numbered(_raised(texts, index_from), labels, kept, maxlen, start_char, oov_char)
    return _cut(x, y, int(len(x) * (1 - test_split)))


def _word_index(name: str, published_name: str) -> dict[str, int]:
    with open(_local(name, _GOOGLE + published_name), "rb") as file:
        return json.load(file)


def imdb_word_index(path: str = "imdb_word_index.json") -> dict[str, int]:
    return _word_index(path, "imdb_word_index.json")


def reuters_word_index(path: str = "reuters_word_index.json") -> dict[str, int]:
    return _word_index(path, "reuters_word_index.json")
