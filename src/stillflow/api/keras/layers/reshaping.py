"""Layers that move, repeat, pad, crop or pool whole axes."""

import math
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import expand_dims, reshape, shape, transpose
from stillflow.api.keras.backend import arrays
from stillflow.api.keras.input_spec import InputSpec
from stillflow.api.keras.layers import windows
from stillflow.api.keras.layers.traced import TracedLayer
from stillflow.api.math.reductions import reduce_max, reduce_mean, reduce_sum
from stillflow.graph.shapes import product
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor


class Reshape(TracedLayer):
    def __init__(self, target_shape: Any, **kwargs: Any) -> None:
        self._configure(locals())
        self.target_shape = tuple(map(int, target_shape))

    def call(self, inputs: Any) -> Tensor:
        target, sizes = list(self.target_shape), to_shape(inputs.shape)
        if target.count(-1) > 1:
            raise ValueError("Can only specify one unknown dimension.")
        if sizes.rank is not None and (total := product(list(sizes)[1:])) is not None:
            known = abs(math.prod(target))
            if (not known or total % known) if -1 in target else total != known:
                raise ValueError(f"total size of new array must be unchanged: {list(sizes)[1:]} cannot become {target}")
            target = [total // known if size == -1 else size for size in target]
        outputs = reshape(inputs, [shape(inputs)[0], *target])
        outputs.set_shape([sizes[0], *(None if size == -1 else size for size in target)])
        return outputs


class Permute(TracedLayer):
    def __init__(self, dims: Any, **kwargs: Any) -> None:
        self._configure(locals())
        self.dims = tuple(dims)
        if sorted(dims) != list(range(1, len(dims) + 1)):
            raise ValueError(f"Invalid permutation `dims` for Permute Layer: {dims}. They must count from 1.")
        self.input_spec = InputSpec(ndim=len(dims) + 1)

    def call(self, inputs: Any) -> Tensor:
        return transpose(inputs, [0, *self.dims])


class RepeatVector(TracedLayer):
    n: int

    def __init__(self, n: int, **kwargs: Any) -> None:
        self._configure(locals())
        self.input_spec = InputSpec(ndim=2)

    def call(self, inputs: Any) -> Tensor:
        return arrays.repeat(inputs, self.n)


class _Spatial(TracedLayer):
    rank: int
    data_format = "channels_last"

    def _configure(self, arguments: dict[str, Any]) -> None:
        super()._configure(arguments)
        self.data_format = windows.normalize_data_format(self.data_format)
        self.input_spec = InputSpec(ndim=self.rank + 2)

    def _margins(self, given: Any, name: str) -> tuple[tuple[int, ...], ...]:
        """How much comes before and after, for each spatial axis."""
        given = [given] * self.rank if isinstance(given, int) else given
        if not hasattr(given, "__len__") or len(given) != self.rank:
            raise ValueError(f"`{name}` should be an int or have {self.rank} elements. Found: {given}")
        return tuple(windows.normalize_tuple(each, 2, name) for each in given)


class ZeroPadding1D(_Spatial):
    rank = 1

    def __init__(self, padding: Any = 1, **kwargs: Any) -> None:
        self._configure(locals())
        self.padding = windows.normalize_tuple(padding, 2, "padding")

    def call(self, inputs: Any) -> Tensor:
        return arrays.temporal_padding(inputs, self.padding)


class _ZeroPadding(_Spatial):
    def __init__(self, padding: Any = 1, data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())
        self.padding = self._margins(padding, "padding")

    def call(self, inputs: Any) -> Tensor:
        return arrays.pad_spatially(inputs, self.padding, self.data_format)


class ZeroPadding2D(_ZeroPadding):
    rank = 2


class ZeroPadding3D(_ZeroPadding):
    rank = 3


def _cropped(inputs: Any, margins: Any, data_format: str) -> Tensor:
    spatial = [slice(before, -after or None) for before, after in margins]
    return inputs[tuple(windows.join_axes(slice(None), spatial, slice(None), data_format))]


class Cropping1D(_Spatial):
    rank = 1

    def __init__(self, cropping: Any = (1, 1), **kwargs: Any) -> None:
        self._configure(locals())
        self.cropping = windows.normalize_tuple(cropping, 2, "cropping")

    def call(self, inputs: Any) -> Tensor:
        return _cropped(inputs, [self.cropping], self.data_format)


class _Cropping(_Spatial):
    def __init__(self, cropping: Any = None, data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())
        default = 0 if self.rank == 2 else 1
        self.cropping = self._margins(default if cropping is None else cropping, "cropping")

    def call(self, inputs: Any) -> Tensor:
        return _cropped(inputs, self.cropping, self.data_format)


class Cropping2D(_Cropping):
    rank = 2


class Cropping3D(_Cropping):
    rank = 3


class UpSampling1D(_Spatial):
    rank = 1

    def __init__(self, size: int = 2, **kwargs: Any) -> None:
        self._configure(locals())
        self.size = int(size)

    def call(self, inputs: Any) -> Tensor:
        return arrays.repeat_elements(inputs, self.size, 1)


class UpSampling2D(_Spatial):
    rank = 2
    interpolation: str

    def __init__(
        self, size: Any = (2, 2), data_format: str | None = None, interpolation: str = "nearest", **kwargs: Any
    ) -> None:
        self._configure(locals())
        self.size = windows.normalize_tuple(size, 2, "size")

    def call(self, inputs: Any) -> Tensor:
        return arrays.resize_images(inputs, self.size[0], self.size[1], self.data_format, self.interpolation)


class UpSampling3D(_Spatial):
    rank = 3

    def __init__(self, size: Any = (2, 2, 2), data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())
        self.size = windows.normalize_tuple(size, 3, "size")

    def call(self, inputs: Any) -> Tensor:
        return arrays.resize_volumes(inputs, self.size[0], self.size[1], self.size[2], self.data_format)


class _GlobalPooling(_Spatial):
    _reduce: Any

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        data_format = data_format or ("channels_last" if self.rank == 1 else None)
        self._configure(locals())

    def call(self, inputs: Any) -> Tensor:
        return type(self)._reduce(inputs, windows.split_axes(range(self.rank + 2), self.data_format)[1])


class GlobalAveragePooling1D(_GlobalPooling):
    rank, _reduce = 1, reduce_mean

    def call(self, inputs: Any, mask: Any = None) -> Tensor:
        if mask is None:
            return super().call(inputs)
        steps = 1 if self.data_format == "channels_last" else 2
        mask = expand_dims(cast(mask, inputs.dtype), 3 - steps)
        return reduce_sum(inputs * mask, steps) / reduce_sum(mask, steps)


class GlobalAveragePooling2D(_GlobalPooling):
    rank, _reduce = 2, reduce_mean


class GlobalAveragePooling3D(_GlobalPooling):
    rank, _reduce = 3, reduce_mean


class GlobalMaxPooling1D(_GlobalPooling):
    rank, _reduce = 1, reduce_max


class GlobalMaxPooling2D(_GlobalPooling):
    rank, _reduce = 2, reduce_max


class GlobalMaxPooling3D(_GlobalPooling):
    rank, _reduce = 3, reduce_max
