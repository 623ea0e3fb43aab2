"""Flips, turns, crops and pads an image or a batch."""

import operator
from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.control_flow.branches import cond
from stillflow.api.image.checks import as_image, require, sizes_of
from stillflow.api.image.resize import ResizeMethod, resize_images
from stillflow.api.random import sampling
from stillflow.api.random.seeds import seed_attrs
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.graph.scopes import control_dependencies, name_scope
from stillflow.ops import Spec, Tensor, raw
from stillflow.ops.gradient_helpers import shape_of

_ROWS, _COLUMNS = -3, -2


def _flipped(image: Tensor, *axes: int) -> Tensor:
    rank = image.static_shape.rank
    flipped = raw.ReverseV2(image, [axis + (rank or 0) for axis in axes])
    flipped.set_shape([None] * (rank or 3))  # Programs rely on a flip to give `decode_image`'s result a rank.
    return flipped


def flip_left_right(image: Any) -> Tensor:
    with name_scope(None, "flip_left_right", [image]):
        return _flipped(as_image(image), _COLUMNS)


def flip_up_down(image: Any) -> Tensor:
    with name_scope(None, "flip_up_down", [image]):
        return _flipped(as_image(image), _ROWS)


def _random_flip(image: Any, axis: int, seed: int | None, name: str) -> Tensor:
    with name_scope(None, name, [image]) as scope:
        image = as_image(image)
        is_batch = image.static_shape.rank == 4
        draws = raw.RandomUniform(shape_of(image)[:1] if is_batch else [], dtype=dtypes.float32, **seed_attrs(seed))
        # With a seed, these two rules flip the images that TensorFlow flips.
        return raw.Select(draws > 0.5 if is_batch else draws < 0.5, _flipped(image, axis), image, name=scope)


def random_flip_left_right(image: Any, seed: int | None = None) -> Tensor:
    return _random_flip(image, _COLUMNS, seed, "random_flip_left_right")


def random_flip_up_down(image: Any, seed: int | None = None) -> Tensor:
    return _random_flip(image, _ROWS, seed, "random_flip_up_down")


def transpose_image(image: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "transpose", [image]):
        image = as_image(image)
        return raw.Transpose(image, [0, 2, 1, 3] if image.static_shape.rank == 4 else [1, 0, 2])


def rot90(image: Any, k: Any = 1, name: str | None = None) -> Tensor:
    """Turns anticlockwise, `k` times."""
    with name_scope(name, "rot90", [image, k]):
        image, k = as_image(image), convert_to_tensor(k, dtypes.int32, "k")
        k.static_shape.with_rank(0)
        turned = [
            lambda: raw.Identity(image),
            lambda: transpose_image(_flipped(image, _COLUMNS)),
            lambda: _flipped(image, _ROWS, _COLUMNS),
            lambda: transpose_image(_flipped(image, _ROWS)),
        ]
        if (known := Spec(k).value) is not None:
            return turned[known % 4]()
        turns = raw.FloorMod(k, 4)
        return cond(turns < 2, lambda: cond(turns < 1, *turned[:2]), lambda: cond(turns < 3, *turned[2:]))


def random_crop(value: Any, size: Any, seed: int | None = None, name: str | None = None) -> Tensor:
    """`tf.random_crop`, which here also takes just the height and width of an image, as it did until 0.7."""
    value = convert_to_tensor(value, name="value")
    if value.static_shape.rank in (3, None) and (sizes := convert_to_tensor(size)).static_shape.dims == (2,):
        channels = raw.Shape(value)[2:]
        size = raw.ConcatV2([cast(sizes, dtypes.int32), channels], 0)
    return sampling.random_crop(value, size, seed, name)


def _measured(image: Any) -> tuple[Tensor, list[Any], Any, Any]:
    """The image, what stands for its batch axis in a list of zeros, its height and its width."""
    image = as_image(image)
    rank = image.static_shape.rank or 3
    height, width, _ = sizes_of(image, rank)[-3:]
    return image, [0] * (rank - 3), height, width


def _whole(*numbers: Any) -> list[Any]:
    """Turns such things as a `Dimension` into plain integers."""
    return [each if is_tensor(each) or isinstance(each, float) else operator.index(each) for each in numbers]


def _with_size(result: Tensor, image: Tensor, height: Any, width: Any) -> Tensor:
    dims = image.static_shape.dims or (None,) * 3
    size = [
        Spec(each).value if isinstance(each, Tensor) else None if is_tensor(each) else each for each in (height, width)
    ]
    result.set_shape([*dims[:-3], *(each if each is None or each > 0 else None for each in size), dims[-1]])
    return result


def crop_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    with name_scope(None, "crop_to_bounding_box", [image]):
        image, batch, height, width = _measured(image)
        top, left, rows, columns = _whole(offset_height, offset_width, target_height, target_width)
        checks = require(
            (left >= 0, "offset_width must be >= 0."),
            (top >= 0, "offset_height must be >= 0."),
            (columns > 0, "target_width must be > 0."),
            (rows > 0, "target_height must be > 0."),
            (width >= columns + left, "width must be >= target + offset."),
            (height >= rows + top, "height must be >= target + offset."),
        )
        with control_dependencies(checks):
            cropped = raw.Slice(image, [*batch, top, left, 0], [*[-1] * len(batch), rows, columns, -1])
        return _with_size(cropped, image, rows, columns)


def pad_to_bounding_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Tensor:
    with name_scope(None, "pad_to_bounding_box", [image]):
        image, batch, height, width = _measured(image)
        top, left, rows, columns = _whole(offset_height, offset_width, target_height, target_width)
        bottom, right = rows - top - height, columns - left - width
        checks = require(
            (top >= 0, "offset_height must be >= 0"),
            (left >= 0, "offset_width must be >= 0"),
            (right >= 0, "width must be <= target - offset"),
            (bottom >= 0, "height must be <= target - offset"),
        )
        with control_dependencies(checks):
            padded = raw.Pad(image, [*[[0, 0]] * len(batch), [top, bottom], [left, right], [0, 0]])
        return _with_size(padded, image, rows, columns)


def _positive_targets(height: Any, width: Any) -> list[Any]:
    return require((width > 0, "target_width must be > 0."), (height > 0, "target_height must be > 0."))


def _not_below_zero(number: Any) -> Any:
    return raw.Maximum(number, 0) if is_tensor(number) else max(number, 0)


def resize_image_with_crop_or_pad(image: Any, target_height: Any, target_width: Any) -> Tensor:
    """Cuts or pads each side evenly; an odd pixel goes to the bottom or right."""
    with name_scope(None, "resize_image_with_crop_or_pad", [image]):
        image, batch, *old = _measured(image)
        new = _whole(target_height, target_width)
        with control_dependencies(_positive_targets(*new)):
            excess = [_not_below_zero(before - after) for before, after in zip(old, new)]
            kept = [before - cut for before, cut in zip(old, excess)]
            lack = [after - size for after, size in zip(new, kept)]
            starts = [*batch, *(cut // 2 for cut in excess), 0]
            result = raw.Slice(image, starts, [*[-1] * len(batch), *kept, -1])
        if any(is_tensor(gap) or gap for gap in lack):
            result = raw.Pad(result, [*[[0, 0]] * len(batch), *([gap // 2, gap - gap // 2] for gap in lack), [0, 0]])
        return _with_size(result, image, *new)


def resize_image_with_pad(
    image: Any, target_height: Any, target_width: Any, method: Any = ResizeMethod.BILINEAR, align_corners: bool = False
) -> Tensor:
    """Scales to fit with the same aspect ratio, and pads the rest with zeros."""
    return fit_and_pad(
        lambda image, size: resize_images(image, size, method, align_corners), image, target_height, target_width
    )


def fit_and_pad(
    resize: Callable[[Tensor, Tensor], Tensor], image: Any, target_height: Any, target_width: Any
) -> Tensor:
    with name_scope(None, "resize_image_with_pad", [image]):
        image, batch, *old = _measured(image)
        new = _whole(target_height, target_width)
        with control_dependencies(_positive_targets(*new)):
            before, after = (cast(convert_to_tensor(size), dtypes.float32) for size in (old, new))
            image = raw.Identity(image)
        image.set_shape([None] * (len(batch) + 3))
        fitted = before / raw.Max(before / after, 0)
        resized = resize(image, cast(fitted, dtypes.int32))
        top, left = raw.Unpack(raw.Maximum(cast(raw.Floor((after - fitted) / 2), dtypes.int32), 0), num=2)
        return pad_to_bounding_box(resized, top, left, *new)


def central_crop(image: Any, central_fraction: float) -> Tensor:
    with name_scope(None, "central_crop", [image]):
        if not 0 < central_fraction <= 1:
            raise ValueError("central_fraction must be within (0, 1]")
        if central_fraction == 1:
            return convert_to_tensor(image, name="image")
        image, batch, *old = _measured(image)

        def margin(size: Any) -> Any:
            exact = cast(size, dtypes.float64) if is_tensor(size) else float(size)
            half = (exact - exact * central_fraction) / 2
            return cast(half, dtypes.int32) if is_tensor(size) else int(half)

        margins = [margin(size) for size in old]
        kept = [size - 2 * each for size, each in zip(old, margins)]
        return _with_size(raw.Slice(image, [*batch, *margins, 0], [*[-1] * len(batch), *kept, -1]), image, *kept)
