"""The names of `tf.compat.v2.nn` that differ from version 1's."""

from typing import Any

from stillflow.api.gather import embeddings
from stillflow.api.nn import (
    activations,
    depthwise,
    losses,
    morphology,
    normalization,
    pooling,
    sampled_losses,
    statistics,
)
from stillflow.api.nn import convolution as convolutions
from stillflow.api.nn import dropout as dropping
from stillflow.api.v2.signatures import resigned
from stillflow.ops import Tensor

conv1d = resigned(convolutions.conv1d, "input filters stride padding | data_format dilations name", data_format="NWC")
conv2d = resigned(convolutions.conv2d, "input filters strides padding | data_format dilations name", dilations=None)
conv3d = resigned(convolutions.conv3d, "input filters strides padding | data_format dilations name", dilations=None)
_TRANSPOSED = "filters output_shape strides | padding data_format dilations name"
conv2d_transpose = resigned(convolutions.conv2d_transpose, f"input {_TRANSPOSED}")
conv3d_transpose = resigned(convolutions.conv3d_transpose, f"input=value {_TRANSPOSED}")
convolution = resigned(
    convolutions.convolution, "input filters=filter | strides padding data_format dilations name", padding="VALID"
)
depthwise_conv2d = resigned(depthwise.depthwise_conv2d, "input filter strides padding | data_format dilations name")
separable_conv2d = resigned(
    depthwise.separable_conv2d, "input depthwise_filter pointwise_filter strides padding | data_format dilations name"
)
avg_pool2d = resigned(pooling.avg_pool, "input=value ksize strides padding | data_format name")
pool = resigned(
    pooling.pool, "input window_shape pooling_type | strides padding data_format dilations name", padding="VALID"
)
max_pool_with_argmax = resigned(
    pooling.max_pool_with_argmax, "input ksize strides padding | data_format output_dtype include_batch_in_index name"
)

crelu = resigned(activations.crelu, "features | axis name")
dropout = resigned(dropping.dropout, "x rate | noise_shape seed name")
moments = resigned(statistics.moments, "x axes | shift keepdims name", keepdims=False)
sufficient_statistics = resigned(statistics.sufficient_statistics, "x axes | shift keepdims name", keepdims=False)
weighted_moments = resigned(statistics.weighted_moments, "x axes frequency_weights | keepdims name", keepdims=False)
batch_norm_with_global_normalization = resigned(
    normalization.batch_norm_with_global_normalization,
    "input mean variance beta gamma variance_epsilon scale_after_normalization | name",
)

sigmoid_cross_entropy_with_logits = resigned(losses.sigmoid_cross_entropy_with_logits, "| labels logits name")
softmax_cross_entropy_with_logits = resigned(
    losses.softmax_cross_entropy_with_logits_v2, "labels logits | axis name", axis=-1
)
sparse_softmax_cross_entropy_with_logits = resigned(
    losses.sparse_softmax_cross_entropy_with_logits, "labels logits | name"
)

# Partitioned tables hold runs of neighbouring ids.
embedding_lookup = resigned(embeddings.embedding_lookup, "params ids | max_norm name", partition_strategy="div")
embedding_lookup_sparse = resigned(
    embeddings.embedding_lookup_sparse, "params sp_ids sp_weights | combiner max_norm name", partition_strategy="div"
)
safe_embedding_lookup_sparse = resigned(
    embeddings.safe_embedding_lookup_sparse,
    "embedding_weights sparse_ids | sparse_weights combiner default_id max_norm name",
)
_SAMPLED = "weights biases labels inputs num_sampled num_classes | num_true sampled_values remove_accidental_hits"
nce_loss = resigned(sampled_losses.nce_loss, f"{_SAMPLED} name", partition_strategy="div")
sampled_softmax_loss = resigned(sampled_losses.sampled_softmax_loss, f"{_SAMPLED} seed name", partition_strategy="div")


def _channels_last(data_format: str) -> None:
    if data_format != "NHWC":
        raise ValueError(f"Data formats other than NHWC are not supported, and this is {data_format}")


def dilation2d(
    input: Any, filters: Any, strides: Any, padding: str, data_format: str, dilations: Any, name: str | None = None
) -> Tensor:
    _channels_last(data_format)
    return morphology.dilation2d(input, filters, strides, dilations, padding, name)


def erosion2d(
    value: Any, filters: Any, strides: Any, padding: str, data_format: str, dilations: Any, name: str | None = None
) -> Tensor:
    _channels_last(data_format)
    return morphology.erosion2d(value, filters, strides, dilations, padding, name)
