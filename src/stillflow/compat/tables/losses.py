from stillflow.compat.rows import Alias, Row

_LOSSES = "losses python.ops.losses.losses"
_CONTRIB = "contrib.losses contrib.losses.python.losses contrib.losses.python.losses.loss_ops"

ROWS = [
    Row(
        "api.losses.weighted",
        into=f"{_LOSSES} python.ops.losses.losses_impl",
        names="""Reduction absolute_difference compute_weighted_loss cosine_distance hinge_loss huber_loss log_loss
        mean_pairwise_squared_error mean_squared_error sigmoid_cross_entropy softmax_cross_entropy
        sparse_softmax_cross_entropy""",
    ),
    Row(
        "api.losses.collected",
        into=f"{_LOSSES} python.ops.losses.util",
        names="add_loss get_losses get_regularization_loss get_regularization_losses get_total_loss",
    ),
    Row("api.losses.weights", into="python.ops.weights_broadcast_ops", names="assert_broadcastable broadcast_weights"),
    Row("api.losses.weights", into="python.ops.confusion_matrix", names="remove_squeezable_dimensions"),
    Row(
        "api.losses.contrib",
        into=_CONTRIB,
        names="""absolute_difference add_loss compute_weighted_loss cosine_distance hinge_loss log_loss
        mean_pairwise_squared_error mean_squared_error sigmoid_cross_entropy softmax_cross_entropy
        sparse_softmax_cross_entropy sum_of_squares=mean_squared_error
        sum_of_pairwise_squares=mean_pairwise_squared_error""",
    ),
    Row("api.losses.collected", into=_CONTRIB, names="get_losses get_regularization_losses get_total_loss"),
    Row(
        "api.losses.metric_learning",
        into="contrib.losses.metric_learning contrib.losses.python.metric_learning.metric_loss_ops",
        names="pairwise_distance contrastive_loss triplet_semihard_loss npairs_loss lifted_struct_loss",
    ),
    Alias("contrib.losses", into="contrib.slim.losses"),
]
