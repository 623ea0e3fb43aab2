"""Image files as arrays of shape (height, width, channels). A damaged file raises InvalidArgumentError."""

from stillflow.graph.errors import invalid

_LARGEST = 1 << 29  # values in a decoded image, which is also TensorFlow's limit


def check_size(kind: str, height: int, width: int, depth: int) -> None:
    """Refuses what a header claims before any memory is taken for it."""
    if min(height, width) < 1:
        raise invalid(f"Invalid {kind} header: the image is {height} by {width} pixels")
    if height * width * depth >= _LARGEST:
        raise invalid(f"{kind} size too large: {height} by {width} by {depth} values, and the limit is {_LARGEST:,}")
