"""PNG. Pillow's decoder gets the pixel data directly, since `Image.open` would drop the low bytes of 16-bit colour."""

import io
import struct
import zlib

import numpy as np
from PIL import Image

from stillflow.formats.images import check_size
from stillflow.graph.errors import invalid

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PALETTE = 3
_COLOR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}  # by the number of channels
_MODES = {0: "L", 2: "RGB", _PALETTE: "L", 4: "LA", 6: "RGBA"}  # by colour type
_SRGB_GAMMA = 0.45455
_GRAY_WEIGHTS = np.array([9797, 19234, 3737], np.uint32)  # libpng's, in 32768ths


def _read_chunks(data: bytes) -> dict[bytes, bytes]:
    """The joined contents of each kind of chunk that bears on the pixels."""
    pieces: dict[bytes, list[bytes]] = {kind: [] for kind in (b"IHDR", b"PLTE", b"tRNS", b"gAMA", b"sRGB", b"IDAT")}
    position = len(_SIGNATURE)
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        end = position + 8 + length
        if kind == b"IEND":
            break
        if kind in pieces:
            if zlib.crc32(data[position + 4 : end]).to_bytes(4, "big") != data[end : end + 4]:
                raise invalid(f"Invalid PNG data, size {len(data)}: its {kind.decode()} chunk is damaged or cut short")
            pieces[kind].append(data[position + 8 : end])
        position = end + 4
    return {kind: b"".join(parts) for kind, parts in pieces.items()}


def _samples(stream: bytes, size: tuple[int, int], mode: str, bits: int, interlace: int) -> np.ndarray:
    def unpack(mode: str, layout: str) -> np.ndarray:
        return np.atleast_3d(np.asarray(Image.frombytes(mode, size, stream, "zip", layout, interlace)))

    if bits < 8:
        return unpack("P", f"P;{bits}")
    if bits == 8:
        return unpack(mode, mode)
    if mode in ("L", "LA"):
        twice_as_wide = "LA" if mode == "L" else "RGBA"
        return unpack(twice_as_wide, twice_as_wide).view(">u2").astype(np.uint16)
    return unpack(mode, f"{mode};16B").astype(np.uint16) << 8 | unpack(mode, f"{mode};16L")


def decode(data: bytes, channels: int = 0, sixteen_bits: bool = False) -> np.ndarray:
    chunks = _read_chunks(data)
    if len(chunks[b"IHDR"]) != 13:
        raise invalid(f"Invalid PNG header, data size {len(data)}")
    width, height, bits, color_type, interlace = struct.unpack(">IIBBxxB", chunks[b"IHDR"])
    mode = _MODES.get(color_type, "")
    if not mode or bits not in ((1, 2, 4, 8, 16) if mode == "L" else (8, 16)):
        raise invalid(f"Invalid PNG header: there is no colour type {color_type} with {bits} bits")
    check_size("PNG", height, width, max(channels, 3 if color_type == _PALETTE else len(mode)))
    try:
        pixels = _samples(chunks[b"IDAT"], (width, height), mode, bits, interlace)
    except ValueError as error:
        raise invalid(f"Invalid PNG data, size {len(data)}: {error}") from None
    transparency = chunks[b"tRNS"]
    if color_type == _PALETTE:
        pixels = _palette(chunks[b"PLTE"], transparency).take(pixels[..., 0], 0)
    else:
        if channels == 4 and len(transparency) == 2 * len(mode) and "A" not in mode:
            is_opaque = (pixels != np.frombuffer(transparency, ">u2")).any(2, keepdims=True)
            pixels = np.concatenate([pixels, is_opaque * pixels.dtype.type(2**bits - 1)], 2)
        if bits < 8:
            pixels = pixels * np.uint8(255 // (2**bits - 1))
    if channels == 1 and pixels.shape[2] >= 3:
        gamma = _SRGB_GAMMA if chunks[b"sRGB"] else int.from_bytes(chunks[b"gAMA"][:4], "big") / 100_000
        pixels = _gray(pixels[..., :3], gamma or 1)
    pixels = _with_channels(pixels, channels or pixels.shape[2])
    if sixteen_bits == (bits == 16):
        return pixels
    return pixels * np.uint16(257) if sixteen_bits else (pixels >> 8).astype(np.uint8)


def _palette(colors: bytes, opacities: bytes) -> np.ndarray:
    if not colors:
        raise invalid("Invalid PNG data: the palette is missing")
    table = np.frombuffer(colors.ljust(768, b"\0"), np.uint8, 768).reshape(256, 3)
    return np.column_stack([table, np.frombuffer(opacities.ljust(256, b"\xff"), np.uint8, 256)]) if opacities else table


def _gray(rgb: np.ndarray, gamma: float) -> np.ndarray:
    """Rounds as libpng does, and like it mixes in linear light if the file states a gamma."""
    top, half = np.iinfo(rgb.dtype).max, 1 << 14
    if abs(gamma - 1) <= 0.05:
        return ((rgb @ _GRAY_WEIGHTS + half * (top > 255)) >> 15).astype(rgb.dtype)[..., None]
    levels = np.arange(top + 1) / top
    to_linear, from_linear = (np.rint(top * levels**power).astype(rgb.dtype) for power in (1 / gamma, gamma))
    mixed = from_linear[(to_linear[rgb] @ _GRAY_WEIGHTS + half) >> 15]
    return np.where((rgb == rgb[..., :1]).all(2), rgb[..., 0], mixed)[..., None]


def _with_channels(pixels: np.ndarray, channels: int) -> np.ndarray:
    depth = pixels.shape[2]
    if depth == channels:
        return pixels
    result = np.empty((*pixels.shape[:2], channels), pixels.dtype)
    result[..., :3] = pixels[..., : 1 if depth < 3 else 3]
    if channels == 4:
        result[..., 3] = pixels[..., 1] if depth == 2 else np.iinfo(pixels.dtype).max
    return result


def encode(pixels: np.ndarray, compression: int = -1) -> bytes:
    height, width, depth = pixels.shape
    if pixels.dtype == np.uint8:
        file = io.BytesIO()
        Image.fromarray(pixels[..., 0] if depth == 1 else pixels).save(file, "PNG", compress_level=compression)
        return file.getvalue()
    # Pillow writes no 16-bit colour. Each row starts with its filter, here 2 for the difference from the row above.
    plain = pixels.astype(">u2", order="C").view(np.uint8).reshape(height, -1)
    rows = np.insert(np.diff(plain, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    header = struct.pack(">IIBB3x", width, height, 16, _COLOR_TYPES[depth])
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows.tobytes(), compression), b"IEND"]
    return _SIGNATURE + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
