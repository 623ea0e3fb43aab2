"""`ImageDataGenerator`. It draws from NumPy's global generator in Keras's order, so a seed gives Keras's batches."""

import dataclasses
import warnings
from typing import Any

import numpy as np

from stillflow.api.keras.images import warps
from stillflow.api.keras.images.batches import DirectoryIterator, NumpyArrayIterator
from stillflow.api.keras.images.files import channels_first
from stillflow.api.keras.settings import floatx, image_data_format

_EPSILON = 1e-6


def _within(extent: Any) -> float:
    return np.random.uniform(-extent, extent) if extent else 0


def _shift(extent: Any, size: int) -> float:
    """A float is a range, and an integer or a list gives choices. Below 1, it is a share of the size."""
    if not np.any(extent):
        return 0
    amount = (
        _within(extent)
        if isinstance(extent, float | np.floating)
        else np.random.choice(extent) * np.random.choice([-1, 1])
    )
    return amount * size if np.max(extent) < 1 else amount


@dataclasses.dataclass(eq=False)
class ImageDataGenerator:
    featurewise_center: bool = False
    samplewise_center: bool = False
    featurewise_std_normalization: bool = False
    samplewise_std_normalization: bool = False
    zca_whitening: bool = False
    zca_epsilon: float = 1e-6
    rotation_range: float = 0
    width_shift_range: Any = 0.0
    height_shift_range: Any = 0.0
    brightness_range: Any = None
    shear_range: float = 0.0
    zoom_range: Any = 0.0
    channel_shift_range: float = 0.0
    fill_mode: str = "nearest"
    cval: float = 0.0
    horizontal_flip: bool = False
    vertical_flip: bool = False
    rescale: float | None = None
    preprocessing_function: Any = None
    data_format: str | None = None
    validation_split: float = 0.0
    dtype: Any = None

    def __post_init__(self) -> None:
        if not 0 <= self.validation_split < 1:
            raise ValueError(f"`validation_split` must be strictly between 0 and 1, not {self.validation_split}")
        self._validation_split = self.validation_split
        self.data_format, self.dtype = self.data_format or image_data_format(), self.dtype or floatx()
        self.channel_axis, self.row_axis, self.col_axis = (1, 2, 3) if channels_first(self.data_format) else (3, 1, 2)
        if np.isscalar(zoom := self.zoom_range):
            self.zoom_range = [1 - zoom, 1 + zoom]  # type: ignore[operator]
        self.featurewise_std_normalization = self.featurewise_std_normalization and not self.zca_whitening
        self.featurewise_center = self.featurewise_center or self.zca_whitening or self.featurewise_std_normalization
        self.samplewise_center = self.samplewise_center or self.samplewise_std_normalization
        self.mean: Any = None
        self.std: Any = None
        self.principal_components: Any = None

    def flow(self, x: Any, y: Any = None, batch_size: int = 32, shuffle: bool = True, *args: Any, **kwargs: Any) -> Any:
        return NumpyArrayIterator(x, y, self, batch_size, shuffle, *args, **kwargs)

    def flow_from_directory(self, directory: Any, *args: Any, **kwargs: Any) -> DirectoryIterator:
        return DirectoryIterator(directory, self, *args, **kwargs)

    def fit(self, x: Any, augment: bool = False, rounds: int = 1, seed: int | None = None) -> None:
        """Measures each channel's mean and spread, and the whitening matrix, where they are wanted."""
        images = np.array(x, self.dtype)
        if images.ndim != 4:
            raise ValueError(f"Input to `.fit()` should have rank 4. Got array with shape: {images.shape}")
        if seed is not None:
            np.random.seed(seed)
        images *= self.rescale or 1
        if augment:
            images = np.array([self.random_transform(image) for _ in range(rounds) for image in images], self.dtype)
        axes = 0, self.row_axis, self.col_axis
        if self.featurewise_center:
            self.mean = images.mean(axes, keepdims=True)[0]
            images -= self.mean
        if self.featurewise_std_normalization:
            self.std = images.std(axes, keepdims=True)[0]
        if self.zca_whitening:
            rows = images.reshape(len(images), -1)
            directions, variances, _ = np.linalg.svd(rows.T @ rows / len(rows), hermitian=True)
            self.principal_components = directions / np.sqrt(variances + self.zca_epsilon) @ directions.T

    def standardize(self, x: np.ndarray) -> np.ndarray:
        """In place, as programs count on."""
        x = self.preprocessing_function(x) if self.preprocessing_function else x
        if self.rescale:
            x *= self.rescale
        if self.samplewise_center:
            x -= x.mean()
        if self.samplewise_std_normalization:
            x /= x.std() + _EPSILON
        if self.featurewise_center and self.mean is None:
            warnings.warn("This ImageDataGenerator has not been fit. Call `.fit(numpy_data)` first.", stacklevel=2)
        elif self.featurewise_center:
            x -= self.mean
        if self.featurewise_std_normalization and self.std is not None:
            x /= self.std + _EPSILON
        if self.zca_whitening and self.principal_components is not None:
            x = (x.reshape(-1, len(self.principal_components)) @ self.principal_components).reshape(x.shape)
        return x

    def get_random_transform(self, img_shape: Any, seed: int | None = None) -> dict[str, Any]:
        if seed is not None:
            np.random.seed(seed)
        return {
            "theta": _within(self.rotation_range),
            "tx": _shift(self.height_shift_range, img_shape[self.row_axis - 1]),
            "ty": _shift(self.width_shift_range, img_shape[self.col_axis - 1]),
            "shear": _within(self.shear_range),
            **warps.random_zooms(self.zoom_range),
            "flip_horizontal": (np.random.random() < 0.5) * self.horizontal_flip,
            "flip_vertical": (np.random.random() < 0.5) * self.vertical_flip,
            "channel_shift_intensity": _within(self.channel_shift_range) or None,
            "brightness": None if self.brightness_range is None else np.random.uniform(*self.brightness_range),
        }

    def apply_transform(self, x: np.ndarray, transform_parameters: dict[str, Any]) -> np.ndarray:
        given, rows, columns = transform_parameters, self.row_axis - 1, self.col_axis - 1
        affine: dict[str, Any] = {
            name: given[name] for name in ("theta", "tx", "ty", "shear", "zx", "zy") if name in given
        }
        affine |= {"row_axis": rows, "col_axis": columns, "channel_axis": self.channel_axis - 1}
        x = warps.apply_affine_transform(x, **affine, fill_mode=self.fill_mode, cval=self.cval)
        if given.get("channel_shift_intensity") is not None:
            x = warps.apply_channel_shift(x, given["channel_shift_intensity"])
        flips = {columns: given.get("flip_horizontal"), rows: given.get("flip_vertical")}
        x = np.flip(x, tuple(axis for axis, is_wanted in flips.items() if is_wanted))
        return x if given.get("brightness") is None else warps.apply_brightness_shift(x, given["brightness"])

    def random_transform(self, x: np.ndarray, seed: int | None = None) -> np.ndarray:
        return self.apply_transform(x, self.get_random_transform(x.shape, seed))
