"""`contrib.image`'s projective transforms, and its ops on regions."""

import functools
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import ones_like, zeros_like
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw
from stillflow.ops.gradient_helpers import shape_of
from stillflow.ops.image.projective import from_matrices, to_matrices

# By the rank of an image, the axes that it lacks to be a batch with channels.
_MISSING_AXES = {2: [0, 3], 3: [0], 4: []}


def _rank(tensor: Tensor, allowed: Any, what: str, error: type[Exception] = TypeError) -> int:
    rank = tensor.static_shape.rank
    if rank is None:
        raise TypeError(f"{what} rank must be statically known")
    if rank not in allowed:
        raise error(f"{what} should have rank {' or '.join(map(str, allowed))}, not {rank}.")
    return rank


def _batch(values: Any, rank: int, what: str, error: type[Exception] = TypeError) -> Tensor:
    """Gives one item of this rank a batch axis."""
    tensor = convert_to_tensor(values, dtypes.float32)
    return tensor[None] if _rank(tensor, (rank, rank + 1), what, error) == rank else tensor


def transform(
    images: Any, transforms: Any, interpolation: str = "NEAREST", output_shape: Any = None, name: str | None = None
) -> Tensor:
    with name_scope(name, "transform", [images, transforms]):
        images = convert_to_tensor(images, name="images")
        missing = _MISSING_AXES[_rank(images, _MISSING_AXES, "Images")]
        batch = functools.reduce(raw.ExpandDims, missing, images)
        size = shape_of(batch)[1:3] if output_shape is None else convert_to_tensor(output_shape, dtypes.int32)
        if not size.get_shape().is_compatible_with([2]):
            raise ValueError("output_shape must be a 1-D Tensor of 2 elements: new_height, new_width")
        result = raw.ImageProjectiveTransformV2(
            batch, _batch(transforms, 1, "Transforms"), size, interpolation=interpolation.upper()
        )
        return raw.Squeeze(result, squeeze_dims=missing) if missing else result


def angles_to_projective_transforms(
    angles: Any, image_height: Any, image_width: Any, name: str | None = None
) -> Tensor:
    """Turns anticlockwise about the centre, in radians."""
    with name_scope(name, "angles_to_projective_transforms", [angles]):
        angles = _batch(angles, 0, "Angles")
        cos, sin, zero = raw.Cos(angles), raw.Sin(angles), zeros_like(angles)
        right, bottom = image_width - 1, image_height - 1
        x_offset, y_offset = (right - (cos * right - sin * bottom)) / 2, (bottom - (sin * right + cos * bottom)) / 2
        return raw.Pack([cos, -sin, x_offset, sin, cos, y_offset, zero, zero], axis=1)


def translations_to_projective_transforms(translations: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "translations_to_projective_transforms", [translations]):
        translations = _batch(translations, 1, "Translations")
        dx, dy = translations[:, 0], translations[:, 1]
        zero, one = zeros_like(dx), ones_like(dx)
        return raw.Pack([one, zero, -dx, zero, one, -dy, zero, zero], axis=1)


def rotate(images: Any, angles: Any, interpolation: str = "NEAREST", name: str | None = None) -> Tensor:
    with name_scope(name, "rotate", [images, angles]):
        images = convert_to_tensor(images, name="images")
        first = int(_rank(images, _MISSING_AXES, "Images") == 4)
        sizes = cast(shape_of(images), dtypes.float32)
        return transform(images, angles_to_projective_transforms(angles, sizes[first], sizes[first + 1]), interpolation)


def translate(images: Any, translations: Any, interpolation: str = "NEAREST", name: str | None = None) -> Tensor:
    with name_scope(name, "translate", [images, translations]):
        return transform(images, translations_to_projective_transforms(translations), interpolation)


def flat_transforms_to_matrices(transforms: Any) -> Tensor:
    return to_matrices(_batch(transforms, 1, "Transforms", ValueError))


def matrices_to_flat_transforms(transform_matrices: Any) -> Tensor:
    return from_matrices(_batch(transform_matrices, 2, "Matrices", ValueError))


def compose_transforms(*transforms: Any) -> Tensor:
    """The one transform that does these, first to last."""
    if not transforms:
        raise ValueError("transforms cannot be empty")
    with name_scope(None, "compose_transforms", transforms):
        return from_matrices(functools.reduce(raw.BatchMatMulV2, map(flat_transforms_to_matrices, transforms)))


def connected_components(images: Any) -> Tensor:
    with name_scope(None, "connected_components", [images]):
        images = convert_to_tensor(images, name="images")
        is_single = _rank(images, (2, 3), "images") == 2
        components = cast(raw.ImageConnectedComponents(images[None] if is_single else images), dtypes.int32)
        return components[0] if is_single else components


def bipartite_match(distance_mat: Any, num_valid_rows: Any, top_k: int = -1, name: str = "bipartite_match") -> Any:
    return raw.BipartiteMatch(distance_mat, num_valid_rows, top_k=top_k, name=name)
