from stillflow.compat.rows import Row

_OPS = "nn python.ops.nn python.ops.nn_ops"
_COMPOSED = "nn python.ops.nn python.ops.nn_impl"

ROWS = [
    Row("api.nn.activations", into=_OPS, names="relu relu6 leaky_relu elu selu softplus softsign"),
    Row("api.nn.activations", into=_OPS, names="crelu softmax log_softmax"),
    Row("api.nn.activations", into=_COMPOSED, names="swish"),
    Row("api.nn.activations", into="math", names="softmax log_softmax softplus softsign"),
    Row("api.nn.activations", into="tf math python.ops.math_ops", names="log_sigmoid"),
    Row("api.nn.dense", into=_OPS, names="bias_add xw_plus_b"),
    Row("api.nn.dense", into=_COMPOSED, names="relu_layer"),
    Row("api.nn.dense", into=_OPS, names="xw_plus_b_v1=xw_plus_b"),
    Row("api.nn.fused", into=_OPS, names="fused_pad_conv2d fused_resize_and_pad_conv2d"),
    Row(
        "api.generated_ops",
        into=_OPS,
        names="""avg_pool3d_grad bias_add_grad bias_add_v1 conv3d_backprop_input_v2 dilation2d_backprop_filter
        dilation2d_backprop_input fused_batch_norm_grad max_pool3d_grad""",
    ),
    Row("api.nn.dropout", into=_OPS, names="dropout"),
    Row("api.nn.losses", into=_OPS, names="l2_loss"),
    Row(
        "api.nn.losses",
        into=_OPS,
        names="""softmax_cross_entropy_with_logits softmax_cross_entropy_with_logits_v2
        sparse_softmax_cross_entropy_with_logits""",
    ),
    Row(
        "api.nn.losses",
        into=_COMPOSED,
        names="sigmoid_cross_entropy_with_logits weighted_cross_entropy_with_logits log_poisson_loss",
    ),
    Row(
        "api.nn.convolution",
        into=_OPS,
        names="""conv2d conv3d conv2d_backprop_input conv2d_backprop_filter
        conv3d_backprop_filter_v2=conv3d_backprop_filter""",
    ),
    Row(
        "api.nn.convolution",
        into=_OPS,
        names="""conv1d convolution atrous_conv2d atrous_conv2d_transpose conv1d_transpose conv2d_transpose
        conv3d_transpose conv_transpose deconv2d=conv2d_transpose""",
    ),
    Row("api.nn.convolution", into="nn python.ops.nn", names="conv3d_backprop_filter"),
    Row("api.nn.dilation", into=_OPS, names="with_space_to_batch"),
    Row(
        "api.nn.depthwise",
        into=_OPS,
        names="""depthwise_conv2d_native depthwise_conv2d_native_backprop_input=depthwise_conv2d_backprop_input
        depthwise_conv2d_native_backprop_filter=depthwise_conv2d_backprop_filter""",
    ),
    Row(
        "api.nn.depthwise",
        into=_COMPOSED,
        names="depthwise_conv2d separable_conv2d depthwise_conv2d_backprop_input depthwise_conv2d_backprop_filter",
    ),
    Row("api.nn.pooling", into=_OPS, names="max_pool avg_pool max_pool3d avg_pool3d"),
    Row(
        "api.nn.pooling",
        into=_OPS,
        names="""pool max_pool1d max_pool2d max_pool_v2 avg_pool1d avg_pool2d=avg_pool avg_pool_v2
        max_pool_with_argmax""",
    ),
    Row("api.generated_ops", into=_OPS, names="fractional_max_pool fractional_avg_pool"),
    Row("api.nn.fractional_pooling", into="python.ops.nn_ops", names="fractional_max_pool_v2 fractional_avg_pool_v2"),
    Row("api.quantize.tensors", into="tf quantization python.ops.array_ops", names="quantize dequantize"),
    Row("api.quantize.tensors", into="tf python.ops.array_ops", names="quantize_v2"),
    Row("api.quantize.tensors", into="quantization python.ops.array_ops", names="quantize_and_dequantize"),
    Row("api.nn.morphology", into=_OPS, names="dilation2d erosion2d"),
    Row("api.nn.patches", into="tf image python.ops.array_ops", names="extract_image_patches"),
    Row("api.nn.patches", into="tf python.ops.array_ops", names="extract_volume_patches"),
    Row("api.nn.patches", into="image", names="extract_patches"),
    Row(
        "api.nn.statistics",
        into=_COMPOSED,
        names="moments weighted_moments sufficient_statistics normalize_moments zero_fraction",
    ),
    Row("api.nn.statistics", into="math", names="zero_fraction"),
    Row(
        "api.nn.normalization",
        into=_COMPOSED,
        names="batch_normalization batch_norm_with_global_normalization fused_batch_norm l2_normalize",
    ),
    Row("api.nn.normalization", into=_OPS, names="local_response_normalization lrn=local_response_normalization"),
    Row("api.nn.normalization", into="math linalg", names="l2_normalize"),
    Row("api.image.resize", into="image", names="ResizeMethod"),
    Row("api.v2.images", into="python.ops.image_ops python.ops.image_ops_impl", names="ResizeMethod"),
    Row(
        "api.image.resize",
        into="image python.ops.image_ops python.ops.image_ops_impl",
        names="""resize=resize_images resize_images resize_area resize_bicubic resize_bilinear
        resize_nearest_neighbor""",
    ),
]
