"""`Dense`, `Dropout` and `Flatten`."""

from collections.abc import Callable
from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.shapes import identity, reshape, transpose
from stillflow.api.control_flow.branches import cond
from stillflow.api.control_flow.branches import smart_constant_value as constant_truth
from stillflow.api.keras import state
from stillflow.api.keras.input_spec import InputSpec
from stillflow.api.keras.layers.stock import StockLayer
from stillflow.api.keras.layers.windows import normalize_data_format
from stillflow.api.linalg.products import matmul, tensordot
from stillflow.api.nn.dense import bias_add
from stillflow.api.nn.dropout import dropout
from stillflow.api.sparse.arithmetic import sparse_tensor_dense_matmul
from stillflow.api.variables.variable import Variable
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.shapes import product
from stillflow.graph.tensor_shape import to_shape
from stillflow.ops import Tensor, raw


def constant_value(pred: Any) -> bool | None:
    """Whether the flag is true, or None if only a run can tell."""
    return None if isinstance(pred, Variable) else constant_truth(pred)


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    if not (callable(true_fn) and callable(false_fn)):
        raise TypeError("`true_fn` and `false_fn` must be callable.")
    if (known := constant_value(pred)) is None:
        return cond(pred, true_fn, false_fn, name=name)
    return true_fn() if known else false_fn()


def product_with(inputs: Any, kernel: Any) -> Tensor:
    """Multiplies the last axis, of any number, by a matrix."""
    if isinstance(inputs, SparseTensor):
        return sparse_tensor_dense_matmul(inputs, kernel)
    if (rank := len(inputs.shape)) <= 2:
        return matmul(inputs, kernel)
    outputs = tensordot(inputs, kernel, [[rank - 1], [0]])
    outputs.set_shape(inputs.shape[:-1].concatenate(kernel.shape[1:]))
    return outputs


class Dense(StockLayer):
    activation: Callable[[Any], Any]
    use_bias: bool
    supports_masking = True

    def __init__(
        self,
        units: int,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())
        self.units = int(units)
        self.input_spec = InputSpec(min_ndim=2)

    def build(self, input_shape: Any) -> None:
        dtype = dtypes.as_dtype(self._dtype or dtypes.float32)
        if not (dtype.is_floating or dtype.is_complex):
            raise TypeError(f"Unable to build `Dense` layer with non-floating point dtype {dtype}")
        if (depth := to_shape(input_shape)[-1]) is None:
            raise ValueError("The last dimension of the inputs to `Dense` should be defined. Found `None`.")
        self.input_spec = InputSpec(min_ndim=2, axes={-1: depth})
        self.kernel = self._add_configured("kernel", [depth, self.units])
        self.bias = self._add_configured("bias", [self.units]) if self.use_bias else None
        self.built = True

    def call(self, inputs: Any) -> Any:
        outputs = product_with(cast(inputs, self._dtype or inputs.dtype), self.kernel)
        outputs = bias_add(outputs, self.bias) if self.use_bias else outputs
        return outputs if self.activation is None else self.activation(outputs)

    def _output_sizes(self, sizes: list[Any]) -> list[Any]:
        if len(sizes) < 2 or sizes[-1] is None:
            raise ValueError(f"The innermost dimension of input_shape must be defined, after a batch, but saw: {sizes}")
        return [*sizes[:-1], self.units]


class Dropout(StockLayer):
    rate: Any
    noise_shape: Any
    seed: int | None
    supports_masking = True

    def __init__(self, rate: Any, noise_shape: Any = None, seed: int | None = None, **kwargs: Any) -> None:
        self._configure(locals())

    def _get_noise_shape(self, inputs: Any) -> Any:
        return self.noise_shape

    def call(self, inputs: Any, training: Any = None) -> Any:
        return smart_cond(
            state.learning_phase() if training is None else training,
            lambda: dropout(inputs, noise_shape=self._get_noise_shape(inputs), seed=self.seed, rate=self.rate),
            lambda: identity(inputs),
        )


class Flatten(StockLayer):
    """Channels that come first are moved last, so that the weights after it suit both formats."""

    def __init__(self, data_format: str | None = None, **kwargs: Any) -> None:
        self._configure(locals())
        self.data_format = normalize_data_format(data_format)
        self.input_spec = InputSpec(min_ndim=1)

    def call(self, inputs: Any) -> Tensor:
        inputs = convert_to_tensor(inputs)
        if self.data_format == "channels_first" and (rank := len(inputs.shape)) > 1:
            inputs = transpose(inputs, [0, *range(2, rank), 1])
        batch, width = self._output_sizes(list(inputs.static_shape))
        if width:
            outputs = reshape(inputs, [-1, width])
        else:
            outputs = reshape(inputs, [raw.Shape(inputs)[0] if batch is None else batch, -1 if width is None else 0])
        outputs.set_shape([batch, width])
        return outputs

    def _output_sizes(self, sizes: list[Any]) -> list[Any]:
        return [sizes[0], product(sizes[1:])] if sizes else [1]
