"""What Pillow removed, and the default filter of `resize`."""

from typing import Any

from PIL import Image

from stillflow.compat.old_libraries.numpy_arrays import whole


def resize(image: Image.Image, size: Any, resample: Any = None, *arguments: Any, **options: Any) -> Image.Image:
    """Pillow 7, of January 2020, made the default bicubic."""
    resample = Image.Resampling.NEAREST if resample is None else resample
    return image.resize(whole(tuple(size)), resample, *arguments, **options)


def getsize(font: Any, text: str, *arguments: Any, **options: Any) -> tuple[int, int]:
    left, _, right, bottom = font.getbbox(text, "", *arguments, **options)
    return right - min(left, 0), bottom


def getoffset(font: Any, text: str) -> tuple[int, int]:
    return font.getbbox(text)[:2]


def textsize(draw: Any, text: str, font: Any = None, spacing: int = 4) -> tuple[int, int]:
    font = font or draw.getfont()
    if "\n" not in text:
        return getsize(font, text)
    lines = text.split("\n")
    return max(getsize(font, line)[0] for line in lines), len(lines) * (getsize(font, "A")[1] + spacing) - spacing
