"""Endless batches of changed images, from arrays or from a folder for each class."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from stillflow.api.keras import sequences
from stillflow.api.keras.images.files import COLOR_MODES, array_to_img, img_to_array, load_img

_ENDINGS = ".png", ".jpg", ".jpeg", ".bmp", ".ppm", ".tif", ".tiff"
_CLASS_MODES = "categorical", "binary", "sparse", "input", None


class Iterator(sequences.Sequence):
    """A subclass gives `_get_batches_of_transformed_samples`."""

    def __init__(self, n: int, batch_size: int, shuffle: bool, seed: int | None) -> None:
        self.n, self.batch_size, self.shuffle, self.seed = n, batch_size, shuffle, seed
        self.batch_index = self.total_batches_seen = 0
        self.index_array: Any = None
        self.lock = threading.Lock()

    def _get_batches_of_transformed_samples(self, index_array: np.ndarray) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        return -(-self.n // self.batch_size)

    def on_epoch_end(self) -> None:
        self.index_array = np.random.permutation(self.n) if self.shuffle else np.arange(self.n)

    def reset(self) -> None:
        self.batch_index = 0

    def _rows(self, index: int, starts_epoch: bool) -> np.ndarray:
        if self.seed is not None:
            np.random.seed(self.seed + self.total_batches_seen)
        self.total_batches_seen += 1
        if starts_epoch:
            Iterator.on_epoch_end(self)
        return self.index_array[index * self.batch_size :][: self.batch_size]

    def __getitem__(self, index: int) -> Any:
        if index >= len(self):
            raise ValueError(f"Asked to retrieve element {index}, but the Sequence has length {len(self)}")
        return self._get_batches_of_transformed_samples(self._rows(index, self.index_array is None))

    def __iter__(self) -> Self:
        return self

    def next(self) -> Any:
        with self.lock:
            rows = self._rows(self.batch_index, not self.batch_index)
            self.batch_index = (self.batch_index + 1) % max(len(self), 1)
        return self._get_batches_of_transformed_samples(rows)

    def __next__(self) -> Any:
        return self.next()


class _Changing(Iterator):
    image_data_generator: Any
    _saving: tuple[Any, str, str]

    def _part(self, count: int, subset: str | None) -> slice:
        """The first examples are for validation."""
        if subset not in ("training", "validation", None):
            raise ValueError(f'Invalid subset name: {subset}; expected "training" or "validation"')
        border = int(count * self.image_data_generator._validation_split)
        return slice(None) if subset is None else slice(border) if subset == "validation" else slice(border, None)

    def _changed(self, images: Any, rows: np.ndarray, shape: Sequence[int]) -> np.ndarray:
        generator = self.image_data_generator
        batch = np.zeros((len(rows), *shape), generator.dtype)
        for place, image in enumerate(images):
            batch[place] = generator.standardize(generator.random_transform(image.astype(generator.dtype)))
        folder, prefix, ending = self._saving
        for row, image in zip(rows, batch) if folder else ():
            name = f"{prefix}_{row}_{np.random.randint(10_000)}.{ending}"
            array_to_img(image, generator.data_format).save(os.path.join(folder, name))
        return batch


class NumpyArrayIterator(_Changing):
    """`x` may be a pair of the images and other inputs, which pass unchanged."""

    def __init__(
        self,
        x: Any,
        y: Any,
        image_data_generator: Any,
        batch_size: int = 32,
        shuffle: bool = False,
        sample_weight: Any = None,
        seed: int | None = None,
        save_to_dir: Any = None,
        save_prefix: str = "",
        save_format: str = "png",
        subset: str | None = None,
    ) -> None:
        self.image_data_generator, self._saving = image_data_generator, (save_to_dir, save_prefix, save_format)
        others: list[Any] = []
        if isinstance(x, tuple | list):
            x, others = x[0], x[1] if isinstance(x[1], list) else [x[1]]
        if np.ndim(x) != 4:
            raise ValueError(f"Input data in `NumpyArrayIterator` should have rank 4, not the shape {np.shape(x)}")
        if len(lengths := {len(each) for each in (x, y, sample_weight, *others) if each is not None}) > 1:
            raise ValueError(f"The images, labels and weights should have the same length. Found {lengths}")
        part = self._part(len(x), subset)
        self.x, self.y, self.sample_weight, *self.x_misc = (
            None if each is None else np.asarray(each)[part] for each in (x, y, sample_weight, *others)
        )
        super().__init__(len(x[part]), batch_size, shuffle, seed)

    def _get_batches_of_transformed_samples(self, index_array: np.ndarray) -> Any:
        images, *others = (np.asarray(each)[index_array] for each in (self.x, *self.x_misc))
        inputs: Any = self._changed(images, index_array, images.shape[1:])
        inputs = [inputs, *others] if others else inputs
        if self.y is None:
            return inputs
        return inputs, *(each[index_array] for each in (self.y, self.sample_weight) if each is not None)


class DirectoryIterator(_Changing):
    def __init__(
        self,
        directory: Any,
        image_data_generator: Any,
        target_size: Sequence[int] = (256, 256),
        color_mode: str = "rgb",
        classes: Sequence[str] | None = None,
        class_mode: str | None = "categorical",
        batch_size: int = 32,
        shuffle: bool = True,
        seed: int | None = None,
        save_to_dir: Any = None,
        save_prefix: str = "",
        save_format: str = "png",
        follow_links: bool = False,
        subset: str | None = None,
        interpolation: str = "nearest",
    ) -> None:
        if class_mode not in _CLASS_MODES or color_mode not in COLOR_MODES:
            raise ValueError(f"class_mode must be one of {_CLASS_MODES}, and color_mode one of {list(COLOR_MODES)}")
        self.image_data_generator, self._saving = image_data_generator, (save_to_dir, save_prefix, save_format)
        self.directory, self.class_mode, self.color_mode = directory, class_mode, color_mode
        self.target_size, self.interpolation = tuple(target_size), interpolation
        depth, is_first = len(COLOR_MODES[color_mode]), image_data_generator.channel_axis == 1
        self.image_shape = (depth, *target_size) if is_first else (*target_size, depth)
        classes = classes or sorted(entry.name for entry in os.scandir(directory) if entry.is_dir())
        self.class_indices, self.num_classes = {name: index for index, name in enumerate(classes)}, len(classes)
        found = [_images_in(os.path.join(directory, name), follow_links) for name in classes]
        found = [paths[self._part(len(paths), subset)] for paths in found]
        self.filepaths = [path for paths in found for path in paths]
        self.filenames = [os.path.relpath(path, directory) for path in self.filepaths]
        self.classes = self.labels = np.repeat(np.arange(len(found), dtype=np.int32), list(map(len, found)))
        self.samples = len(self.filepaths)
        print(f"Found {self.samples} images belonging to {self.num_classes} classes.")
        super().__init__(self.samples, batch_size, shuffle, seed)

    def _read(self, row: int) -> np.ndarray:
        image = load_img(self.filepaths[row], False, self.color_mode, self.target_size, self.interpolation)
        return img_to_array(image, self.image_data_generator.data_format)

    def _get_batches_of_transformed_samples(self, index_array: np.ndarray) -> Any:
        images, classes = (
            self._changed(map(self._read, index_array), index_array, self.image_shape),
            self.classes[index_array],
        )
        if self.class_mode in (None, "input"):
            return (images, images.copy()) if self.class_mode else images
        labels = classes[:, None] == np.arange(self.num_classes) if self.class_mode == "categorical" else classes
        return images, labels.astype(images.dtype)


def _images_in(folder: str, follow_links: bool) -> list[str]:
    walk = sorted(os.walk(folder, followlinks=follow_links))
    return [
        os.path.join(root, name) for root, _, names in walk for name in sorted(names) if name.lower().endswith(_ENDINGS)
    ]
