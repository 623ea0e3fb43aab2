"""Converts between the scales of pixels: 0 to 1 for floats, and 0 to the largest value for integers."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast, saturate_cast
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def convert_image_dtype(image: Any, dtype: Any, saturate: bool = False, name: str | None = None) -> Tensor:
    image, new = convert_to_tensor(image, name="image"), dtypes.as_dtype(dtype).base_dtype
    old = image.dtype.base_dtype
    if not (new.is_floating or new.is_integer):
        raise AttributeError("dtype must be either floating point or integer")
    if new is old:
        return raw.Identity(image, name=name)
    narrow = saturate_cast if saturate else cast
    with name_scope(name, "convert_image", [image]) as scope:
        if new.is_floating:
            return raw.Mul(cast(image, new), 1 / old.max, name=scope) if old.is_integer else cast(image, new, scope)
        if old.is_floating:
            return narrow(image * (new.max + 0.5), new, scope)
        old_levels, new_levels = int(old.max) + 1, int(new.max) + 1
        if old_levels > new_levels:
            return narrow(raw.FloorDiv(image, old_levels // new_levels), new, scope)
        return raw.Mul(narrow(image, new), new_levels // old_levels, name=scope)


def as_floats(image: Any, change: Callable[[Tensor], Tensor], saturate: bool = False) -> Tensor:
    """Applies `change` on the scale of floats, and returns to the image's dtype."""
    image = convert_to_tensor(image, name="image")
    if image.dtype.base_dtype in (dtypes.float16, dtypes.float32):
        return change(image)
    return convert_image_dtype(change(convert_image_dtype(image, dtypes.float32)), image.dtype, saturate)
