"""Changes to one image, given and random. Angles are in degrees."""

from typing import Any

import numpy as np
from PIL import ImageEnhance
from scipy import ndimage

from stillflow.api.keras.images.files import array_to_img, img_to_array


def apply_affine_transform(
    x: np.ndarray,
    theta: float = 0,
    tx: float = 0,
    ty: float = 0,
    shear: float = 0,
    zx: float = 1,
    zy: float = 1,
    row_axis: int = 0,
    col_axis: int = 1,
    channel_axis: int = 2,
    fill_mode: str = "nearest",
    cval: float = 0.0,
    order: int = 1,
) -> np.ndarray:
    """`tx` and `zx` go along the rows."""
    if (theta, tx, ty, shear, zx, zy) == (0, 0, 0, 0, 1, 1):
        return x
    turn, slant = np.deg2rad([theta, shear])
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    matrix = rotation @ np.array([[1, -np.sin(slant)], [0, np.cos(slant)]]) * [zx, zy]
    centre = np.array([x.shape[row_axis], x.shape[col_axis]]) / 2 + 0.5  # Keras's is one pixel past the true one.
    offset = centre + rotation @ [tx, ty] - matrix @ centre
    planes = np.moveaxis(x, channel_axis, 0)
    warped = [
        ndimage.affine_transform(plane, matrix, offset, order=order, mode=fill_mode, cval=cval) for plane in planes
    ]
    return np.stack(warped, channel_axis)


def apply_channel_shift(x: np.ndarray, intensity: float, channel_axis: int = 0) -> np.ndarray:
    return np.clip(x + float(intensity), x.min(), x.max())


def apply_brightness_shift(x: np.ndarray, brightness: float) -> np.ndarray:
    return img_to_array(ImageEnhance.Brightness(array_to_img(x)).enhance(brightness))


def random_channel_shift(x: np.ndarray, intensity_range: float, channel_axis: int = 0) -> np.ndarray:
    return apply_channel_shift(x, np.random.uniform(-intensity_range, intensity_range))


def random_brightness(x: np.ndarray, brightness_range: Any) -> np.ndarray:
    low, high = brightness_range
    return apply_brightness_shift(x, np.random.uniform(low, high))


def _warped(
    x: np.ndarray,
    amounts: dict[str, Any],
    row_axis: int = 1,
    col_axis: int = 2,
    channel_axis: int = 0,
    fill_mode: str = "nearest",
    cval: float = 0.0,
    interpolation_order: int = 1,
) -> np.ndarray:
    # Keras finds the centre from the first two axes, whichever hold the rows and columns.
    options: dict[str, Any] = {"fill_mode": fill_mode, "cval": cval, "order": interpolation_order}
    return apply_affine_transform(x, **amounts, channel_axis=channel_axis, **options)


def random_rotation(x: np.ndarray, rg: float, *args: Any, **kwargs: Any) -> np.ndarray:
    return _warped(x, {"theta": np.random.uniform(-rg, rg)}, *args, **kwargs)


def random_shear(x: np.ndarray, intensity: float, *args: Any, **kwargs: Any) -> np.ndarray:
    return _warped(x, {"shear": np.random.uniform(-intensity, intensity)}, *args, **kwargs)


def random_shift(
    x: np.ndarray, wrg: float, hrg: float, row_axis: int = 1, col_axis: int = 2, *args: Any, **kwargs: Any
) -> np.ndarray:
    down = np.random.uniform(-hrg, hrg) * x.shape[row_axis]
    across = np.random.uniform(-wrg, wrg) * x.shape[col_axis]
    return _warped(x, {"tx": down, "ty": across}, row_axis, col_axis, *args, **kwargs)


def random_zooms(zoom_range: Any) -> dict[str, Any]:
    low, high = zoom_range
    return dict(zip(("zx", "zy"), (1, 1) if low == high == 1 else np.random.uniform(low, high, 2)))


def random_zoom(x: np.ndarray, zoom_range: Any, *args: Any, **kwargs: Any) -> np.ndarray:
    return _warped(x, random_zooms(zoom_range), *args, **kwargs)
