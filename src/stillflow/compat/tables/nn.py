from stillflow.compat.rows import Row

_OPS = "nn python.ops.nn python.ops.nn_ops"
_GENERATED = f"{_OPS} python.ops.gen_nn_ops"
_COMPOSED = "nn python.ops.nn python.ops.nn_impl"

ROWS = [
    Row("api.nn.activations", into=_GENERATED, names="relu relu6 leaky_relu elu selu softplus softsign"),
    Row("api.nn.activations", into=_OPS, names="crelu softmax log_softmax"),
    Row("api.nn.activations", into=_COMPOSED, names="swish"),
    Row("api.nn.activations", into="math", names="softmax log_softmax softplus softsign"),
    Row("api.nn.activations", into="tf math python.ops.math_ops", names="log_sigmoid"),
    Row("api.nn.dense", into=_OPS, names="bias_add xw_plus_b"),
    Row("api.nn.dense", into=_COMPOSED, names="relu_layer"),
    Row("api.nn.dropout", into=_OPS, names="dropout"),
    Row("api.nn.losses", into=_GENERATED, names="l2_loss"),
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
]
