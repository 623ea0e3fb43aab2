"""JPEG. simplejpeg decodes, since it has both of TensorFlow's quality switches. Pillow does the rest."""

import contextlib
import io
import struct
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL import Image

from stillflow.formats.images import check_size
from stillflow.graph.errors import invalid

_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_BARE_MARKERS = frozenset([0x00, 0x01, *range(0xD0, 0xD9)])
_SCAN, _END = b"\xff\xda", b"\xff\xd9"
_XMP_NAMESPACE = b"http://ns.adobe.com/xap/1.0/\0"
_DENSITY_UNIT_OFFSET = 13


class Header(NamedTuple):
    height: int
    width: int
    components: int
    is_from_adobe: bool

    @property
    def channels(self) -> int:
        return min(self.components, 3)


def read_header(data: bytes) -> Header:
    position, is_from_adobe = 0, False
    while data.startswith(b"\xff\xd8") and 0 <= (position := data.find(b"\xff", position)) < len(data) - 10:
        marker = data[position + 1]
        if marker in _FRAME_MARKERS:
            height, width, count = struct.unpack_from(">HHB", data, position + 5)
            return Header(height, width, count, is_from_adobe)
        if marker == 0xFF or marker in _BARE_MARKERS:
            position += 1
        else:
            is_from_adobe |= marker == 0xEE
            position += 2 + (data[position + 2] << 8 | data[position + 3])
    raise invalid(f"Invalid JPEG data, size {len(data)}: it has no frame header")


def decode(
    data: bytes,
    channels: int = 0,
    ratio: int = 1,
    smooth_chroma: bool = True,
    accurate: bool = False,
    recover: bool = False,
    acceptable_fraction: float = 1,
) -> np.ndarray:
    """Rows that a truncated file lacks are grey with `recover`, and otherwise black if enough came before."""
    header = read_header(data)
    channels = channels or header.channels
    if channels not in (1, 3):
        raise invalid(f"channels must be 0, 1, or 3 for JPEG, got {channels}")
    height, width = -(-header.height // ratio), -(-header.width // ratio)
    check_size("JPEG", height, width, header.components)
    mode = "L" if channels == 1 else "CMYK" if header.components == 4 else "RGB"
    is_ended = data.rfind(_END) > data.rfind(_SCAN)  # Cameras put more after the end, and thumbnails before the scan.
    try:
        pixels = _pixels(data if is_ended else data + _END, mode, (width, height), ratio, smooth_chroma, accurate)
    except ValueError as error:
        raise invalid(f"Invalid JPEG data or crop window, data size {len(data)}: {error}") from None
    if mode == "CMYK":
        light = (pixels if header.is_from_adobe else ~pixels).astype(np.uint16)
        pixels = (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)
    if not (is_ended or recover):
        rows = _rows_present(data, mode, (width, height), ratio)
        if not rows or rows / height < min(acceptable_fraction, 1):
            raise invalid(
                f"Invalid JPEG data or crop window, data size {len(data)}: "
                f"the file is damaged or cut short after {rows} of {height} rows"
            )
        pixels[rows:] = 0
    return pixels


def _pixels(data: bytes, mode: str, size: tuple[int, int], ratio: int, smooth: bool, accurate: bool) -> np.ndarray:
    smallest = {} if ratio == 1 else {"min_width": size[0], "min_height": size[1]}
    colors = "GRAY" if mode == "L" else mode
    try:
        return simplejpeg.decode_jpeg(data, colors, not accurate, not smooth, strict=False, **smallest)
    except ValueError as error:
        if "subsampling" not in str(error):  # It knows only the common ratios of luma to chroma samples.
            raise
    return np.atleast_3d(np.array(Image.frombytes(mode, size, data, "jpeg", mode, "", ratio, False)))


def _rows_present(data: bytes, mode: str, size: tuple[int, int], ratio: int) -> int:
    """Pillow stops where the data does, so these are the rows that come out the same over black and over white."""

    def over(level: int) -> np.ndarray:
        image = Image.new(mode, size, (level,) * len(mode))
        with contextlib.suppress(ValueError):
            image.frombytes(data, "jpeg", mode, "", ratio, False)
        return np.atleast_3d(np.asarray(image))

    return int((over(0) == over(255)).all((1, 2)).sum())


def encode(
    pixels: np.ndarray,
    quality: int = 95,
    subsample: bool = True,
    density: tuple[int, int] = (300, 300),
    per_centimeter: bool = False,
    xmp: bytes = b"",
    **options: bool,
) -> bytes:
    """`options` are Pillow's `progressive` and `optimize`."""
    is_gray = pixels.shape[2] == 1
    extra = b"\xff\xe1" + struct.pack(">H", 2 + len(_XMP_NAMESPACE + xmp)) + _XMP_NAMESPACE + xmp if xmp else b""
    file = io.BytesIO()
    Image.fromarray(pixels[..., 0] if is_gray else pixels).save(
        file,
        "JPEG",
        quality=max(quality, 1),
        subsampling="4:2:0" if subsample and not is_gray else "4:4:4",
        dpi=density,
        extra=extra,
        **options,
    )
    if per_centimeter:
        file.getbuffer()[_DENSITY_UNIT_OFFSET] = 2
    return file.getvalue()
