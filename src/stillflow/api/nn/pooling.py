"""Max and average pooling."""

from collections.abc import Callable
from typing import Any

from stillflow.api.arguments import either
from stillflow.api.nn.dilation import with_space_to_batch
from stillflow.api.nn.layouts import Line, format_for, per_axis, per_spatial_axis, spatial_rank_of
from stillflow.api.old_calls import name_came_at
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _pool(
    op_type: str, rank: int, input: Any, ksize: Any, strides: Any, padding: str, data_format: Any, name: str | None
) -> Tensor:
    if rank == 1:
        line = Line(data_format)
        with name_scope(name, op_type, [input]) as scope:
            ksize, strides = line.per_axis(ksize, "ksize"), line.per_axis(strides, "strides")
            return line.from_image(
                _pool(op_type, 2, line.as_image(input), ksize, strides, padding, line.data_format, scope)
            )
    layout = format_for(data_format, rank)
    ksize, strides = per_axis(ksize, layout, "ksize"), per_axis(strides, layout, "strides")
    build = getattr(raw, op_type + "3D" * (rank == 3))
    return build(input, ksize=ksize, strides=strides, padding=padding, data_format=layout, name=name)


def _in_dimensions(op_type: str, rank: int, default_name: str) -> Callable[..., Tensor]:
    @name_came_at(4)
    def pool(
        input: Any,
        ksize: Any,
        strides: Any,
        padding: str,
        data_format: str | None = format_for(None, rank),
        name: str | None = None,
    ) -> Tensor:
        return _pool(op_type, rank, input, ksize, strides, padding, data_format, name or default_name)

    return pool


max_pool1d = _in_dimensions("MaxPool", 1, "MaxPool1d")
max_pool2d = _in_dimensions("MaxPool", 2, "MaxPool2d")
max_pool3d = _in_dimensions("MaxPool", 3, "MaxPool3D")
avg_pool1d = _in_dimensions("AvgPool", 1, "AvgPool1D")
avg_pool3d = _in_dimensions("AvgPool", 3, "AvgPool3D")


@name_came_at(4)
def max_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    return _pool("MaxPool", 2, either("input", input, "value", value), ksize, strides, padding, data_format, name)


@name_came_at(4)
def avg_pool(
    value: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = "NHWC",
    name: str | None = None,
    input: Any = None,
) -> Tensor:
    return _pool("AvgPool", 2, either("input", input, "value", value), ksize, strides, padding, data_format, name)


def _rank(input: Any, data_format: str | None) -> int:
    return len(data_format) - 2 if data_format else spatial_rank_of(input)


def max_pool_v2(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = None, name: str | None = None
) -> Tensor:
    input = convert_to_tensor(input, name="input")
    return _pool("MaxPool", _rank(input, data_format), input, ksize, strides, padding, data_format, name)


def avg_pool_v2(
    input: Any, ksize: Any, strides: Any, padding: str, data_format: str | None = None, name: str | None = None
) -> Tensor:
    input = convert_to_tensor(input, name="input")
    return _pool("AvgPool", _rank(input, data_format), input, ksize, strides, padding, data_format, name)


def pool(
    input: Any,
    window_shape: Any,
    pooling_type: str,
    padding: str,
    dilation_rate: Any = None,
    strides: Any = None,
    name: str | None = None,
    data_format: str | None = None,
    dilations: Any = None,
) -> Tensor:
    """In as many dimensions as the window has."""
    if pooling_type not in ("MAX", "AVG"):
        raise ValueError(f"{pooling_type} pooling is not supported: pooling_type must be 'MAX' or 'AVG'.")
    layout = format_for(data_format, len(window_shape))
    rates = per_spatial_axis(either("dilations", dilations, "dilation_rate", dilation_rate), layout, "dilation_rate")
    strides = per_spatial_axis(strides, layout, "strides")
    if max(rates) > 1 and max(strides) > 1:
        raise ValueError("strides > 1 not supported in conjunction with dilation_rate > 1")
    if max(rates) > 1 and padding == "SAME":
        raise ValueError("pooling with SAME padding is not implemented for dilation_rate > 1")
    if any(stride > window for stride, window in zip(strides, window_shape)):
        raise ValueError("strides > window_shape not supported")
    with name_scope(name, f"{pooling_type.lower()}_pool", [input]) as scope:

        def pool_grids(grids: Tensor, rank: int, padding: str) -> Tensor:
            return _pool(f"{pooling_type.title()}Pool", rank, grids, window_shape, strides, padding, layout, scope)

        return with_space_to_batch(input, rates, padding, pool_grids, data_format=layout)


def max_pool_with_argmax(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    Targmax: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
    include_batch_in_index: bool = False,
) -> tuple[Tensor, Tensor]:
    if data_format != "NHWC":
        raise ValueError("Data formats other than 'NHWC' are not yet supported")
    return raw.MaxPoolWithArgmax(
        input,
        ksize=ksize,
        strides=strides,
        padding=padding,
        Targmax=either("output_dtype", output_dtype, "Targmax", Targmax),
        include_batch_in_index=include_batch_in_index,
        name=name,
    )
