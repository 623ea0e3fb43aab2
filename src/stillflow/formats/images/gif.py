"""GIF, through Pillow."""

import io
import struct

import numpy as np
from PIL import GifImagePlugin, Image, ImageSequence

from stillflow.formats.images import check_size
from stillflow.graph.errors import invalid


def decode(data: bytes) -> np.ndarray:
    """All frames, in RGB."""
    try:
        image = GifImagePlugin.GifImageFile(io.BytesIO(data))
        check_size("GIF", image.height, image.width, 3 * image.n_frames)
        return np.stack([np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)])
    except (
        OSError,
        SyntaxError,
        EOFError,
        ValueError,
        IndexError,
        struct.error,
        Image.DecompressionBombError,
    ) as error:
        raise invalid(f"Invalid GIF data (size {len(data)}), {error}") from None
