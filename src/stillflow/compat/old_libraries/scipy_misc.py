"""`scipy.misc` as of SciPy 1.1. Its image functions stretch anything that is not uint8 to the full range."""

from typing import Any

import numpy as np
from PIL import Image

from stillflow.compat.old_libraries.numpy_promotion import add, multiply, subtract

_FILTERS = {
    "nearest": Image.Resampling.NEAREST,
    "lanczos": Image.Resampling.LANCZOS,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "cubic": Image.Resampling.BICUBIC,
}
_CHANNELS = {"RGB": 3, "YCbCr": 3, "RGBA": 4, "CMYK": 4}


def bytescale(data: np.ndarray, cmin: Any = None, cmax: Any = None, high: Any = 255, low: Any = 0) -> np.ndarray:
    if data.dtype == np.uint8:
        return data
    if not 0 <= low <= high <= 255:
        raise ValueError(f"`low` and `high` must be in order and within 0 to 255, but are {low} and {high}.")
    darkest = data.min() if cmin is None else cmin
    span = subtract(data.max() if cmax is None else cmax, darkest)
    if span < 0:
        raise ValueError("`cmax` should be larger than `cmin`.")
    levels = add(multiply(subtract(data, darkest), (high - low) / float(span or 1)), low)
    return (np.clip(levels, low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: Any,
    high: Any = 255,
    low: Any = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: str | None = None,
    channel_axis: int | None = None,
) -> Image.Image:
    data = np.asarray(arr)
    if data.dtype.kind == "c":
        raise ValueError("Cannot convert a complex-valued array.")
    if data.ndim == 2:
        return _one_channel(data, high, low, cmin, cmax, pal, mode)
    if data.ndim != 3 or not {3, 4} & set(data.shape):
        raise ValueError(f"'arr' does not have a suitable array shape for any mode: {data.shape}")
    if channel_axis is None:
        channel_axis = data.shape.index(3 if 3 in data.shape else 4)
    pixels = np.moveaxis(bytescale(data, cmin, cmax, high, low), channel_axis, -1)
    mode = mode or ("RGB" if pixels.shape[2] == 3 else "RGBA")
    if _CHANNELS.get(mode) != pixels.shape[2]:
        raise ValueError(f"Invalid array shape for mode {mode!r}: {data.shape}")
    return _image(mode, pixels)


def _one_channel(data: np.ndarray, high: Any, low: Any, cmin: Any, cmax: Any, pal: Any, mode: Any) -> Image.Image:
    if mode == "F":
        return _image("F", data.astype(np.float32))
    if mode == "1":
        return Image.fromarray(data > high)
    if mode == "I":
        darkest, brightest = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
        levels = multiply(subtract(data * 1.0, darkest), high - low) / float(brightest - darkest) + low
        return _image("I", levels.astype(np.uint32))
    if mode not in (None, "L", "P"):
        raise ValueError(f"Mode {mode!r} is unknown or incompatible with input array shape.")
    image = _image("L", bytescale(data, cmin, cmax, high, low))
    if pal is not None or mode == "P":
        image.putpalette(np.asarray(np.arange(256).repeat(3) if pal is None else pal, np.uint8).tobytes())
    return image


def _image(mode: str, pixels: np.ndarray) -> Image.Image:
    return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels.tobytes())


def fromimage(im: Image.Image, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    if not isinstance(im, Image.Image):
        raise TypeError("Input is not a PIL image.")
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    if flatten or im.mode == "1":
        im = im.convert("F" if flatten else "L")
    return np.array(im)


def imread(name: Any, flatten: bool = False, mode: str | None = None) -> np.ndarray:
    with Image.open(name) as image:
        return fromimage(image, flatten, mode)


def imsave(name: Any, arr: Any, format: str | None = None) -> None:
    toimage(arr, channel_axis=2).save(name, format)


def imshow(arr: Any) -> None:
    toimage(arr).show()


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: str | None = None) -> np.ndarray:
    """`size` is a percentage if it is an int, a factor if it is a float, and otherwise height and width."""
    image = toimage(arr, mode=mode)
    if isinstance(size, int | float | np.number):
        factor = size / 100 if isinstance(size, int | np.integer) else size
        size = image.height * factor, image.width * factor
    height, width = int(size[0]), int(size[1])
    if image.mode in ("L", "RGB"):  # Each pass rounds, and the width always came first.
        image = image.resize((width, image.height), _FILTERS[interp])
    return fromimage(image.resize((width, height), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> np.ndarray:
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))


def imfilter(arr: Any, ftype: str) -> np.ndarray:
    from PIL import ImageFilter

    if not ftype.islower() or not hasattr(ImageFilter, ftype.upper()):
        raise ValueError(f"Unknown filter type {ftype!r}.")
    return fromimage(toimage(arr).filter(getattr(ImageFilter, ftype.upper())))
