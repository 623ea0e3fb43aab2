"""`read_data_sets`, and the batches of its three parts."""

import sys
from typing import Any, NamedTuple

import numpy as np

from stillflow.api.mnist import files
from stillflow.api.mnist.idx import extract_images, extract_labels
from stillflow.api.random.seeds import get_seed
from stillflow.formats.paths import AnyPath, local_path
from stillflow.graph import dtypes
from stillflow.graph.releases import Change

# Before `source_url` existed, programs chose another source by assigning to this module's `SOURCE_URL`.
_PUBLIC_MODULE = "tensorflow.contrib.learn.python.learn.datasets.mnist"


class Dataset(NamedTuple):
    data: Any
    target: Any


class Datasets(NamedTuple):
    train: Any
    validation: Any
    test: Any


class DataSet:
    """Images with their labels. Programs also assign to the private attributes, so those have TensorFlow's names."""

    def __init__(
        self,
        images: Any,
        labels: Any,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        dtype = dtypes.as_dtype(dtype).base_dtype
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"Invalid image dtype {dtype!r}, expected uint8 or float32")
        _seed_numpy(seed)
        if fake_data:
            self.one_hot = one_hot
        else:
            if len(images) != len(labels):
                raise ValueError(f"There are {len(images)} images but {len(labels)} labels")
            if reshape:
                if images.ndim != 4 or images.shape[3] != 1:
                    raise ValueError(f"Expected images of shape [count, rows, columns, 1], but got {images.shape}")
                images = images.reshape(len(images), images.shape[1] * images.shape[2])
            if dtype is dtypes.float32:
                images = images.astype(np.float32) * np.float32(1 / 255)
        self._images, self._labels = images, labels
        self._num_examples = 10000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0

    @property
    def images(self) -> Any:
        return self._images

    @property
    def labels(self) -> Any:
        return self._labels

    @property
    def num_examples(self) -> int:
        return self._num_examples

    @property
    def epochs_completed(self) -> int:
        return self._epochs_completed

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, Any]:
        """Before 1.1 the first epoch is in file order, and rows too few for a batch are passed over."""
        if fake_data:
            return [[1] * 784] * batch_size, [[1] + [0] * 9 if self.one_hot else 0] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0 and Change.SHUFFLED_MNIST:
            self._shuffle()
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return self._take(batch_size)
        rest = self._take(left)
        self._epochs_completed += 1
        self._index_in_epoch = 0
        if shuffle:
            self._shuffle()
        if Change.SHUFFLED_MNIST:
            images, labels = map(np.concatenate, zip(rest, self._take(batch_size - len(rest[0]))))
            return images, labels
        if batch_size > self._num_examples:
            raise ValueError(f"A batch of {batch_size} is more than the {self._num_examples} examples")
        return self._take(batch_size)

    def _take(self, count: int) -> tuple[Any, Any]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


def _seed_numpy(seed: int | None) -> None:
    """Batches are drawn with NumPy's global generator, which follows this seed or else the graph's."""
    of_graph, own = get_seed(seed)
    if seed is not None:
        np.random.seed(own)
    elif of_graph is not None and Change.SHUFFLED_MNIST:
        np.random.seed(of_graph)


def read_data_sets(
    train_dir: AnyPath,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = None,
) -> Datasets:
    """The first `validation_size` training rows become the validation set."""
    if fake_data:
        return Datasets(*(DataSet([], [], True, one_hot, dtype, seed=seed) for _ in Datasets._fields))
    source = source_url or getattr(sys.modules.get(_PUBLIC_MODULE), "SOURCE_URL", files.SOURCE_URL)
    paths = files.local_files(local_path(train_dir), source)
    images, labels = extract_images(paths[0]), extract_labels(paths[1], one_hot)
    test = extract_images(paths[2]), extract_labels(paths[3], one_hot)
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"Validation size should be between 0 and {len(images)}. Received: {validation_size}.")
    train = images[validation_size:], labels[validation_size:]
    validation = images[:validation_size], labels[:validation_size]
    return Datasets(*(DataSet(*part, dtype=dtype, reshape=reshape, seed=seed) for part in (train, validation, test)))


def load_mnist(train_dir: AnyPath = "MNIST-data") -> Datasets:
    return read_data_sets(train_dir)
