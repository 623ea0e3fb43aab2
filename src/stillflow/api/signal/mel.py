"""The mel scale."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import linspace
from stillflow.api.array.growing import pad
from stillflow.api.array.joining import unstack
from stillflow.api.linalg.axes import axis_size
from stillflow.api.math.functions import log, rsqrt
from stillflow.api.nn.activations import relu
from stillflow.api.signal.transforms import dct
from stillflow.graph import dtypes
from stillflow.graph.conversion import constant, constant_value, convert_to_tensor
from stillflow.graph.scopes import name_scope
from stillflow.ops import DType, Tensor


def _to_mel(hertz: Tensor) -> Tensor:
    return 1127 * log(1 + hertz / 700)


def linear_to_mel_weight_matrix(
    num_mel_bins: int = 20,
    num_spectrogram_bins: Any = 129,
    sample_rate: Any = 8000,
    lower_edge_hertz: float = 125.0,
    upper_edge_hertz: float = 3800.0,
    dtype: DType = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    known_rate = constant_value(sample_rate)
    for holds, rule in [
        (num_mel_bins > 0, "num_mel_bins must be positive"),
        (known_rate is None or known_rate > 0, "sample_rate must be positive"),
        (lower_edge_hertz >= 0, "lower_edge_hertz must be non-negative"),
        (lower_edge_hertz < upper_edge_hertz, "lower_edge_hertz must be below upper_edge_hertz"),
        (
            known_rate is None or upper_edge_hertz <= known_rate / 2,
            "upper_edge_hertz must not be larger than the Nyquist frequency",
        ),
        (dtype.is_floating, "dtype must be a floating point type"),
    ]:
        if not holds:
            raise ValueError(f"{rule}.")
    with name_scope(name, "linear_to_mel_weight_matrix"):
        zero, low, high = unstack(constant([0, lower_edge_hertz, upper_edge_hertz], dtypes.float64))
        nyquist = cast(convert_to_tensor(sample_rate, preferred_dtype=dtypes.float64), dtypes.float64) / 2
        bins = _to_mel(linspace(zero, nyquist, num_spectrogram_bins))[1:, None]
        edges = linspace(_to_mel(low), _to_mel(high), num_mel_bins + 2)
        triangles = relu(1 - abs(bins - edges[1:-1]) / (edges[1] - edges[0]))
        return cast(pad(triangles, [[1, 0], [0, 0]]), dtype)


def mfccs_from_log_mel_spectrograms(log_mel_spectrograms: Any, name: str | None = None) -> Tensor:
    with name_scope(name, "mfccs_from_log_mel_spectrograms", [log_mel_spectrograms]):
        logs = convert_to_tensor(log_mel_spectrograms, dtypes.float32)
        if logs.static_shape[-1] == 0:
            raise ValueError(f"num_mel_bins must be positive. Got: {logs}")
        return dct(logs) * rsqrt(2 * cast(axis_size(logs, -1), logs.dtype))
