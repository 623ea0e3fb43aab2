"""The built-in functions that converted code may also give tensors."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array import constants
from stillflow.api.array.casts import cast
from stillflow.api.control_flow.tensor_array import TensorArray
from stillflow.api.data.dataset import Dataset
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.operand import Operand
from stillflow.ops import DType, raw


def _length(value: Any) -> Any:
    if isinstance(value, TensorArray):
        return value.size()
    if not isinstance(value, Operand):
        return len(value)
    tensor = convert_to_tensor(value)
    known = tensor.shape.with_rank_at_least(1).static[0]
    return raw.Shape(tensor)[0] if known is None else known


def _range(*bounds: Any) -> Any:
    if not any(isinstance(bound, Operand) for bound in bounds):
        return range(*bounds)
    start, limit, delta = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    # `tf.range` refuses what Python takes for an empty range.
    is_empty = convert_to_tensor((limit - start) * delta < 0)
    return constants.range(
        start, limit + (start - limit) * cast(is_empty, convert_to_tensor(limit - start).dtype), delta
    )


def _number(kind: type, dtype: DType) -> Callable[..., Any]:
    def to_number(*args: Any, **kwargs: Any) -> Any:
        if len(args) != 1 or kwargs or not isinstance(args[0], Operand):
            return kind(*args, **kwargs)
        x = convert_to_tensor(args[0])
        return raw.StringToNumber(x, out_type=dtype) if x.dtype is dtypes.string else cast(x, dtype)

    return to_number


def _enumerate(iterable: Any, start: int = 0) -> Any:
    return iterable.enumerate(start) if isinstance(iterable, Dataset) else enumerate(iterable, start)


BY_IDENTITY: dict[int, Callable[..., Any]] = {
    id(len): _length,
    id(range): _range,
    id(int): _number(int, dtypes.int32),
    id(float): _number(float, dtypes.float32),
    id(enumerate): _enumerate,
}
