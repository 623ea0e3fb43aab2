"""Moving blocks of an image into its batch or depth axis, and back."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, convert_to_tensor
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import name_scope
from stillflow.ops import Spec, Tensor, raw


def space_to_batch_nd(input: Any, block_shape: Any, paddings: Any, name: str | None = None) -> Tensor:
    return raw.SpaceToBatchND(input, block_shape, paddings, name=name)


def batch_to_space_nd(input: Any, block_shape: Any, crops: Any, name: str | None = None) -> Tensor:
    return raw.BatchToSpaceND(input, block_shape, crops, name=name)


def space_to_batch(
    input: Any, paddings: Any, block_size: Any = None, name: str | None = None, block_shape: Any = None
) -> Tensor:
    size = either("block_shape", block_shape, "block_size", block_size)
    result = raw.SpaceToBatchND(input, [size, size], paddings, name=name)
    result.set_shape([None] * 4)
    return result


def batch_to_space(input: Any, crops: Any, block_size: Any, name: str | None = None, block_shape: Any = None) -> Tensor:
    size = either("block_shape", block_shape, "block_size", block_size)
    result = raw.BatchToSpaceND(input, [size, size], crops, name=name)
    result.set_shape([None] * 4)
    return result


def required_space_to_batch_paddings(
    input_shape: Any, block_shape: Any, base_paddings: Any = None, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The paddings that make each size a multiple of its block, and the crops that undo what they add to the base."""
    with name_scope(name, "required_space_to_batch_paddings", [input_shape, block_shape]):
        sizes = convert_to_tensor(input_shape, dtypes.int32, "input_shape")
        blocks = convert_to_tensor(block_shape, dtypes.int32, "block_shape")
        blocks.shape.assert_is_fully_defined()
        (count,) = blocks.static_shape.with_rank(1).merge(sizes.static_shape)
        zeros = raw.Fill([count], 0)
        before = after = zeros
        if base_paddings is not None:
            before, after = raw.Unpack(convert_to_tensor(base_paddings, dtypes.int32, "base_paddings"), num=2, axis=1)
        extra = raw.FloorMod(-(before + sizes + after), blocks)
        return _paired(before, after + extra, "paddings"), _paired(zeros, extra, "crops")


def _paired(before: Tensor, after: Tensor, name: str) -> Tensor:
    """A constant where possible, since callers ask `constant_value` for it."""
    pairs = raw.Pack([before, after], axis=1)
    known = Spec(pairs).value
    return raw.Identity(pairs, name=name) if known is None else constant(known, dtypes.int32, pairs.shape, name)


def space_to_depth(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    return raw.SpaceToDepth(input, block_size=block_size, data_format=_supported(data_format), name=name)


def depth_to_space(input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC") -> Tensor:
    return raw.DepthToSpace(input, block_size=block_size, data_format=_supported(data_format), name=name)


def _supported(data_format: str) -> str:
    if data_format == "NCHW_VECT_C":
        raise NotInStillflowError("the data format NCHW_VECT_C")
    return data_format
