"""Between image files, Pillow's images and arrays."""

from typing import Any

import numpy as np
from PIL import Image

from stillflow.api.keras.settings import floatx, image_data_format

COLOR_MODES = {"grayscale": "L", "rgb": "RGB", "rgba": "RGBA"}


def channels_first(data_format: str | None) -> bool:
    data_format = data_format or image_data_format()
    if data_format not in ("channels_first", "channels_last"):
        raise ValueError(f'data_format must be "channels_first" or "channels_last", not {data_format!r}')
    return data_format == "channels_first"


def load_img(
    path: Any, grayscale: bool = False, color_mode: str = "rgb", target_size: Any = None, interpolation: str = "nearest"
) -> Image.Image:
    """`target_size` is the height and the width."""
    if color_mode not in COLOR_MODES:
        raise ValueError(f"color_mode must be one of {list(COLOR_MODES)}, not {color_mode!r}")
    if interpolation.upper() not in Image.Resampling.__members__:
        raise ValueError(f"Invalid interpolation method {interpolation!r}")
    mode = "L" if grayscale else COLOR_MODES[color_mode]
    with Image.open(path) as stored:
        is_deep_gray = mode == "L" and stored.mode in ("I", "I;16")
        image = stored.copy() if is_deep_gray else stored.convert(mode)
    if target_size is None:
        return image
    return image.resize((target_size[1], target_size[0]), Image.Resampling[interpolation.upper()])


def img_to_array(img: Any, data_format: str | None = None, dtype: Any = None) -> np.ndarray:
    pixels = np.array(img, dtype or floatx())
    if pixels.ndim not in (2, 3):
        raise ValueError(f"Unsupported image shape: {pixels.shape}")
    pixels = np.atleast_3d(pixels)
    return np.moveaxis(pixels, 2, 0) if channels_first(data_format) else pixels


def array_to_img(x: Any, data_format: str | None = None, scale: bool = True, dtype: Any = None) -> Image.Image:
    """With `scale`, the values are stretched from black to white."""
    pixels = np.asarray(x, dtype or floatx())
    if pixels.ndim == 3 and channels_first(data_format):
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise ValueError(f"Expected an image of rank 3 with 1, 3 or 4 channels. Got the shape {np.shape(x)}")
    if scale:
        pixels = pixels - pixels.min()
        pixels = pixels / (pixels.max() or 1) * 255
    if pixels.shape[2] == 1:
        return Image.fromarray(pixels[..., 0].astype(np.int32 if pixels.max() > 255 else np.uint8))
    return Image.fromarray(pixels.astype(np.uint8))


def save_img(
    path: Any, x: Any, data_format: str | None = None, file_format: str | None = None, scale: bool = True, **kwargs: Any
) -> None:
    image = array_to_img(x, data_format, scale)
    if file_format in ("jpg", "jpeg"):
        image, file_format = image.convert("RGB") if image.mode == "RGBA" else image, "jpeg"
    image.save(path, file_format, **kwargs)
