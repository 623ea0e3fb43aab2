"""What a layer requires of its inputs."""

from typing import Any

from stillflow.graph import dtypes, nest
from stillflow.graph.tensor_shape import TensorShape, dimension_value, to_shape


class InputSpec:
    def __init__(
        self,
        dtype: Any = None,
        shape: Any = None,
        ndim: int | None = None,
        max_ndim: int | None = None,
        min_ndim: int | None = None,
        axes: dict[Any, Any] | None = None,
    ) -> None:
        self.dtype = None if dtype is None else dtypes.as_dtype(dtype).name
        self.shape, self.ndim = shape, ndim if shape is None else len(shape)
        self.max_ndim, self.min_ndim = max_ndim, min_ndim
        self.axes = {int(axis): size for axis, size in (axes or {}).items()}

    def __repr__(self) -> str:
        return f"InputSpec({', '.join(f'{key}={value}' for key, value in vars(self).items() if value)})"

    def _fault(self, x: Any) -> str | None:
        if self.dtype is not None and x.dtype.base_dtype.name != self.dtype:
            return f"expected dtype={self.dtype}, found dtype={x.dtype}"
        shape = to_shape(x.shape)
        if shape.rank is None:
            if (self.ndim, self.min_ndim, self.max_ndim) == (None, None, None):
                return None
            return "its rank is undefined, but the layer requires a defined rank."
        found = f"found ndim={shape.rank}. Full shape received: {list(shape)}"
        if self.ndim not in (None, shape.rank):
            return f"expected ndim={self.ndim}, {found}"
        if self.max_ndim is not None and shape.rank > self.max_ndim:
            return f"expected max_ndim={self.max_ndim}, {found}"
        if self.min_ndim is not None and shape.rank < self.min_ndim:
            return f"expected min_ndim={self.min_ndim}, {found}"
        for axis, given in self.axes.items():
            if (size := dimension_value(given)) is not None and shape[axis] not in (size, None):
                wanted = f"axis {axis} of input shape to have value {size}"
                return f"expected {wanted} but received input with shape {list(shape)}"
        if self.shape is not None and not shape.is_compatible_with(to_shape(self.shape)):
            return f"expected shape={self.shape}, found shape={TensorShape(x.shape)}"
        return None


def assert_input_compatibility(input_spec: Any, inputs: Any, layer_name: str) -> None:
    if not input_spec:
        return
    specs, inputs = nest.flatten(input_spec), nest.flatten(inputs)
    if len(specs) != len(inputs):
        raise ValueError(
            f"Layer {layer_name} expects {len(specs)} inputs, but it received {len(inputs)} input tensors."
        )
    for index, (spec, x) in enumerate(zip(specs, inputs)):
        if spec is not None and (fault := spec._fault(x)):
            raise ValueError(f"Input {index} of layer {layer_name} is incompatible with the layer: {fault}")
