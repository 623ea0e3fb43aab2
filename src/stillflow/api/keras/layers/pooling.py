"""Pooling in one, two and three dimensions."""

from collections.abc import Callable
from typing import Any

from stillflow.api.keras.input_spec import InputSpec
from stillflow.api.keras.layers import windows
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.nn import pooling
from stillflow.api.nn.layouts import Line
from stillflow.ops import Tensor


class _Pooling(StockLayer):
    rank: int
    pool_function: Callable[..., Tensor]

    def __init__(
        self,
        pool_size: Any = 2,
        strides: Any = None,
        padding: str = "valid",
        data_format: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        self.pool_size = windows.normalize_tuple(pool_size, self.rank, "pool_size")
        self.strides = windows.normalize_tuple(pool_size if strides is None else strides, self.rank, "strides")
        self.padding, self.data_format = windows.normalize_padding(padding), windows.normalize_data_format(data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def call(self, inputs: Any) -> Tensor:
        layout, padding = windows.convert_data_format(self.data_format, self.rank + 2), self.padding.upper()
        if self.rank > 1:
            return self.pool_function(inputs, self.pool_size, self.strides, padding, layout)
        line = Line(layout)
        window, strides = (1, *self.pool_size), (1, *self.strides)
        return line.from_image(self.pool_function(line.as_image(inputs), window, strides, padding, line.data_format))

    def _output_sizes(self, sizes: list[Any]) -> list[Any]:
        batch, spatial, channels = windows.split_axes(sizes, self.data_format)
        spatial = [
            windows.conv_output_length(size, window, self.padding, stride)
            for size, window, stride in zip(spatial, self.pool_size, self.strides)
        ]
        return windows.join_axes(batch, spatial, channels, self.data_format)


class MaxPooling1D(_Pooling):
    rank, pool_function = 1, staticmethod(pooling.max_pool)


class MaxPooling2D(_Pooling):
    rank, pool_function = 2, staticmethod(pooling.max_pool)


class MaxPooling3D(_Pooling):
    rank, pool_function = 3, staticmethod(pooling.max_pool3d)


class AveragePooling1D(_Pooling):
    rank, pool_function = 1, staticmethod(pooling.avg_pool)


class AveragePooling2D(_Pooling):
    rank, pool_function = 2, staticmethod(pooling.avg_pool)


class AveragePooling3D(_Pooling):
    rank, pool_function = 3, staticmethod(pooling.avg_pool3d)
