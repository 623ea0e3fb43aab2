"""The networks from an input window to the means and variances of an output window."""

from collections.abc import Sequence
from typing import Any

from stillflow.api.array.constants import zeros
from stillflow.api.array.joining import concat, split, stack, unstack
from stillflow.api.array.shapes import reshape, shape
from stillflow.api.linalg.products import matmul
from stillflow.api.random.initializers import Zeros
from stillflow.api.variables.open_scopes import get_variable_scope
from stillflow.api.variables.scopes import get_variable
from stillflow.ops import Tensor, raw


class _Network:
    """Its variables are made at the first call, under the names that TensorFlow's checkpoints have."""

    def __init__(self, num_features: int, input_window_size: int, output_window_size: int) -> None:
        self._num_features, self._lengths = num_features, (input_window_size, output_window_size)
        self._layers: dict[str, tuple[Any, Any]] = {}
        self._scope: str | None = None

    def __call__(self, input_window_features: Tensor, output_window_features: Tensor) -> dict[str, Tensor]:
        if self._scope is None:
            self._scope = get_variable_scope().name
        means, log_variances = self._outputs(input_window_features, output_window_features)
        sizes = [-1, self._lengths[1], self._num_features]
        return {"mean": reshape(means, sizes), "covariance": raw.Exp(reshape(log_variances, sizes))}

    def _outputs(self, past: Tensor, future: Tensor) -> list[Tensor]:
        raise NotImplementedError

    def _dense(self, name: str, x: Tensor, units: int) -> Tensor:
        if name not in self._layers:
            kernel = get_variable(f"{name}/kernel", [int(x.shape[1]), units], x.dtype)
            self._layers[name] = kernel, get_variable(f"{name}/bias", [units], x.dtype, Zeros())
        kernel, bias = self._layers[name]
        return matmul(x, kernel) + bias


class FlatPredictionModel(_Network):
    def __init__(
        self,
        num_features: int,
        input_window_size: int,
        output_window_size: int,
        hidden_layer_sizes: Sequence[int] | None = None,
    ) -> None:
        super().__init__(num_features, input_window_size, output_window_size)
        self._hidden_sizes = hidden_layer_sizes or ()

    def _outputs(self, past: Tensor, future: Tensor) -> list[Tensor]:
        x = concat([reshape(part, [shape(part)[0], part.shape[1:].num_elements()]) for part in (past, future)], 1)
        for number, units in enumerate(self._hidden_sizes):
            x = raw.Relu(self._dense("flat_prediction_model/sequential/dense" + f"_{number}" * (number > 0), x, units))
        size = self._lengths[1] * self._num_features
        return [
            self._dense(f"flat_prediction_model/{name}", x, size) for name in ("predicted_mean", "log_sigma_square")
        ]


class LSTMPredictionModel(_Network):
    def __init__(
        self, num_features: int, input_window_size: int, output_window_size: int, num_units: int = 128
    ) -> None:
        super().__init__(num_features, input_window_size, output_window_size)
        self._units = num_units

    def _outputs(self, past: Tensor, future: Tensor) -> list[Tensor]:
        memory = output = zeros([shape(past)[0], self._units], past.dtype)
        outputs = []
        for name, window, length in zip(("encoder", "decoder"), (past, future), self._lengths):
            for x in unstack(window, length, 1):
                layer = f"{self._scope}//{name}" if self._scope else name
                write, news, keep, show = split(self._dense(layer, concat([x, output], 1), 4 * self._units), 4, 1)
                memory = memory * raw.Sigmoid(keep + 1) + raw.Sigmoid(write) * raw.Tanh(news)
                output = raw.Sigmoid(show) * raw.Tanh(memory)
                outputs.append(output)
        decoded = reshape(stack(outputs[self._lengths[0] :], 1), [-1, self._units])
        names = "lstm_prediction_model/mean_transform", "lstm_prediction_model/covariance_transform"
        return [self._dense(name, decoded, self._num_features) for name in names]
