"""Cross entropies, convolutions, pooling and CTC, with Keras's arguments."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import sequence_mask
from stillflow.api.array.selection import where
from stillflow.api.array.shapes import expand_dims, reshape, shape, squeeze, transpose
from stillflow.api.gather.gathers import gather_nd
from stillflow.api.keras import settings
from stillflow.api.keras.backend.arrays import pad_spatially
from stillflow.api.keras.layers import windows
from stillflow.api.math.clipping import clip_by_value
from stillflow.api.math.functions import log
from stillflow.api.math.reductions import reduce_sum
from stillflow.api.nn import convolution, dense, depthwise, normalization
from stillflow.api.nn.ctc import ctc_beam_search_decoder_v2, ctc_greedy_decoder, ctc_loss
from stillflow.api.nn.losses import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    sparse_softmax_cross_entropy_with_logits,
)
from stillflow.api.nn.pooling import avg_pool_v2, max_pool_v2
from stillflow.api.sparse.creation import sparse_tensor_to_dense
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor


def _logits_behind(output: Any, op_type: str) -> Tensor | None:
    """Starting from the logits is more exact than taking the logarithm of a probability."""
    if not isinstance(output, Tensor) or output.op.type != op_type:
        return None
    # Beyond rank 2, TensorFlow's softmax activation is no Softmax op, and so its losses are the clipped ones.
    return output.op.inputs[0] if op_type == "Sigmoid" or output.static_shape.rank == 2 else None


def _clipped(probabilities: Any) -> Tensor:
    return clip_by_value(probabilities, settings.epsilon(), 1 - settings.epsilon())


def categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    logits = output if from_logits else _logits_behind(output, "Softmax")
    if logits is not None:
        return softmax_cross_entropy_with_logits_v2(labels=target, logits=logits, axis=axis)
    return -reduce_sum(target * log(_clipped(output / reduce_sum(output, axis, True))), axis)


def sparse_categorical_crossentropy(target: Any, output: Any, from_logits: bool = False, axis: int = -1) -> Tensor:
    logits = convert_to_tensor(output) if from_logits else _logits_behind(output, "Softmax")
    logits = log(_clipped(output)) if logits is None else logits
    rank = logits.static_shape.rank
    if rank and axis % rank != rank - 1:
        logits = transpose(logits, [*(each for each in range(rank) if each != axis % rank), axis % rank])
    sizes = shape(logits)
    labels, rows = reshape(cast(target, dtypes.int64), [-1]), reshape(logits, [-1, sizes[-1]])
    entropies = reshape(sparse_softmax_cross_entropy_with_logits(labels=labels, logits=rows), sizes[:-1])
    entropies.set_shape(logits.shape[:-1])
    return entropies


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Tensor:
    logits = output if from_logits else _logits_behind(output, "Sigmoid")
    if logits is not None:
        return sigmoid_cross_entropy_with_logits(labels=target, logits=logits)
    output, epsilon = _clipped(output), settings.epsilon()
    return -(target * log(output + epsilon) + (1 - target) * log(1 - output + epsilon))


def _layout(data_format: str | None, rank: int) -> str:
    return windows.convert_data_format(windows.normalize_data_format(data_format), rank + 2)


def conv(
    x: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """Of as many spatial axes as the kernel has."""
    rank = len(kernel.shape) - 2
    strides = windows.normalize_tuple(strides, rank, "strides")
    dilation_rate = windows.normalize_tuple(dilation_rate, rank, "dilation_rate")
    if padding == "causal":
        x, padding = pad_spatially(x, [((int(kernel.shape[0]) - 1) * dilation_rate[0], 0)], data_format), "valid"
    return convolution.convolution(x, kernel, padding.upper(), strides, dilation_rate, None, _layout(data_format, rank))


def _all_strides(strides: Any, data_format: str | None) -> list[int]:
    return windows.join_axes(1, strides, 1, windows.normalize_data_format(data_format))


def conv2d_transpose(
    x: Any,
    kernel: Any,
    output_shape: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    if isinstance(output_shape, list | tuple) and output_shape[0] is None:
        output_shape = [shape(x)[0], *output_shape[1:]]
    strides, layout = _all_strides(strides, data_format), _layout(data_format, 2)
    return convolution.conv2d_transpose(
        x, kernel, output_shape, strides, padding.upper(), layout, dilations=list(dilation_rate)
    )


def separable_conv2d(
    x: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    spread = depthwise_conv2d(x, depthwise_kernel, strides, padding, data_format, dilation_rate)
    return conv(spread, pointwise_kernel, data_format=data_format)


def depthwise_conv2d(
    x: Any,
    depthwise_kernel: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = (1, 1),
) -> Tensor:
    strides, layout = _all_strides(strides, data_format), _layout(data_format, 2)
    return depthwise.depthwise_conv2d(x, depthwise_kernel, strides, padding.upper(), dilation_rate, data_format=layout)


def keras_pool(
    x: Any,
    pool_size: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    pool_mode: str = "max",
) -> Tensor:
    if pool_mode not in ("max", "avg"):
        raise ValueError(f"Invalid pooling mode: {pool_mode}")
    strides = windows.normalize_tuple(strides, len(pool_size), "strides")
    function = max_pool_v2 if pool_mode == "max" else avg_pool_v2
    return function(x, list(pool_size), list(strides), padding.upper(), _layout(data_format, len(pool_size)))


def bias_add(x: Any, bias: Any, data_format: str | None = None) -> Tensor:
    if len(bias.shape) not in (1, len(x.shape) - 1):
        raise ValueError(
            f"Unexpected bias dimensions {len(bias.shape)}, expect to be 1 or {len(x.shape) - 1} dimensions"
        )
    is_first = windows.normalize_data_format(data_format) == "channels_first" and len(x.shape) > 2
    if len(bias.shape) == 1:
        return dense.bias_add(x, bias, "NCHW" if is_first else "NHWC")
    *spatial, channels = bias.shape.as_list()
    return x + (reshape(bias, [channels, *spatial]) if is_first else bias)


def batch_normalization(
    x: Any, mean: Any, var: Any, beta: Any, gamma: Any, axis: int = -1, epsilon: float = 0.001
) -> Tensor:
    if len(x.shape) == 4 and axis in (1, -3):
        mean, var, beta, gamma = (None if t is None else reshape(t, [-1, 1, 1]) for t in (mean, var, beta, gamma))
    return normalization.batch_normalization(x, mean, var, beta, gamma, epsilon)


def ctc_label_dense_to_sparse(labels: Any, label_lengths: Any) -> SparseTensor:
    indices = where(sequence_mask(label_lengths, shape(labels)[1]))
    return SparseTensor(indices, gather_nd(labels, indices), shape(labels, out_type=dtypes.int64))


def _time_major_logs(y_pred: Any) -> Tensor:
    return log(transpose(y_pred, [1, 0, 2]) + settings.epsilon())


def ctc_batch_cost(y_true: Any, y_pred: Any, input_length: Any, label_length: Any) -> Tensor:
    input_length, label_length = (cast(squeeze(each, [-1]), dtypes.int32) for each in (input_length, label_length))
    labels = ctc_label_dense_to_sparse(cast(y_true, dtypes.int32), label_length)
    return expand_dims(ctc_loss(labels, _time_major_logs(y_pred), input_length), 1)


def ctc_decode(
    y_pred: Any, input_length: Any, greedy: bool = True, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[Tensor], Tensor]:
    logs, lengths = _time_major_logs(y_pred), cast(input_length, dtypes.int32)
    paths, scores = (
        ctc_greedy_decoder(logs, lengths)
        if greedy
        else ctc_beam_search_decoder_v2(logs, lengths, beam_width, top_paths)
    )
    return [sparse_tensor_to_dense(path, -1) for path in paths], scores
