"""The sizes of images, and checks of them that happen as early as they can."""

from typing import Any

from stillflow.graph.conversion import convert_to_tensor, is_tensor
from stillflow.ops import Operation, Tensor, raw


def as_image(image: Any, ranks: tuple[int, ...] = (3, 4)) -> Tensor:
    """An image or a batch of them. With no `ranks`, any from 3 on will do."""
    tensor = convert_to_tensor(image, name="image")
    dims = tensor.static_shape.dims
    if dims is not None:
        if len(dims) < 3 or (ranks and len(dims) not in ranks):
            wanted = "be at least three-dimensional" if not ranks else "have either 3 or 4 dimensions"
            also = " It must be at least three-dimensional." if ranks and len(dims) < 3 else ""
            raise ValueError(f"'image' must {wanted}.{also} Its shape is {tensor.static_shape}.")
        if 0 in dims[-3:]:
            raise ValueError(f"all dims of 'image.shape' must be > 0, and so the inner 3 dims: {tensor.static_shape}")
    return tensor


def sizes_of(tensor: Tensor, rank: int) -> list[Any]:
    """For each axis a number, or a scalar tensor where the size is not yet known."""
    static = tensor.static_shape.with_rank(rank)
    if static.is_known:
        return list(static)
    return [found if size is None else size for size, found in zip(static, raw.Unpack(raw.Shape(tensor), num=rank))]


def require(*conditions: tuple[Any, str]) -> list[Operation]:
    """Raises ValueError for a condition that is plainly false, and returns assertions for those that are tensors."""
    for holds, message in conditions:
        if not is_tensor(holds) and not holds:
            raise ValueError(message)
    return [raw.Assert(holds, [message]) for holds, message in conditions if is_tensor(holds)]
