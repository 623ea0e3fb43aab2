"""JPEG, through Pillow's libjpeg. `Image.open` is passed over: on a small image it takes longer than the decoding."""

import io
import struct
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from stillflow.formats.images import check_size
from stillflow.graph.errors import invalid

_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_BARE_MARKERS = frozenset([0x00, 0x01, *range(0xD0, 0xD9)])
_END = b"\xff\xd9"
_XMP_NAMESPACE = b"http://ns.adobe.com/xap/1.0/\0"
_DENSITY_UNIT_OFFSET = 13


class Header(NamedTuple):
    height: int
    width: int
    components: int
    is_subsampled: bool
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
            is_subsampled = len(set(data[position + 11 : position + 11 + 3 * count : 3])) > 1
            return Header(height, width, count, is_subsampled, is_from_adobe)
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
    size = (-(-header.width // ratio), -(-header.height // ratio))
    check_size("JPEG", size[1], size[0], header.components)
    mode = "L" if channels == 1 else "CMYK" if header.components == 4 else "RGB"
    # Pillow has one switch for both the fast transform and blocky chroma. Where they disagree, chroma matters more.
    draft = not smooth_chroma if header.is_subsampled and channels == 3 else not accurate

    def over(background: Any) -> tuple[np.ndarray, bool]:
        image = Image.new(mode, size, background)
        try:
            image.frombytes(data + _END if recover else data, "jpeg", mode, "", ratio, draft)
        except ValueError:
            return np.asarray(image), False
        return np.asarray(image), True

    pixels, is_whole = over(None)
    if not is_whole:
        pixels = over(0)[0]
        rows = int((pixels == over((255,) * len(mode))[0]).reshape(len(pixels), -1).all(1).sum())
        if not rows or rows / len(pixels) < min(acceptable_fraction, 1):
            raise invalid(
                f"Invalid JPEG data or crop window, data size {len(data)}: "
                f"the file is damaged or cut short after {rows} of {len(pixels)} rows"
            )
    if mode == "CMYK":
        light = (pixels if header.is_from_adobe else ~pixels).astype(np.uint16)
        return (light[..., :3] * light[..., 3:] // 255).astype(np.uint8)
    return pixels[..., None] if channels == 1 else pixels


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
