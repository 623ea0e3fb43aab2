"""`tf.compat.v2`. It has the names of `tf`, with these in place of some."""

from stillflow.compat.rows import Alias, Row, Variant


def _v2(namespaces: str) -> str:
    return " ".join("compat.v2" if name == "tf" else f"compat.v2.{name}" for name in namespaces.split())


ROWS = [
    Variant("tf", into="compat.v2"),
    Row(
        "api.v2.core",
        into=_v2("tf math"),
        names="""argmax argmin reduce_all reduce_any reduce_logsumexp reduce_max reduce_mean reduce_min reduce_prod
        reduce_sum""",
    ),
    Row(
        "api.v2.core",
        into=_v2("tf"),
        names="""Variable boolean_mask cond constant convert_to_tensor gather gather_nd gradients hessians name_scope
        ones_like pad reverse_sequence shape size transpose tuple=tuple_of while_loop zeros_like""",
    ),
    Row("api.v2.core", into=_v2("math"), names="count_nonzero"),
    Row("api.v2.core", into=_v2("tf linalg"), names="norm"),
    Row("api.v2.core", into=_v2("math nn"), names="in_top_k"),
    Row("api.v2.core", into=_v2("nn"), names="space_to_depth depth_to_space"),
    Row("api.v2.core", into=_v2("random"), names="poisson"),
    Row("api.random.seeds", into=_v2("random"), names="set_seed=set_random_seed"),
    Row("api.array.selection", into=_v2("tf"), names="where=where_v2"),
    Row("api.array.blocks", into=_v2("tf"), names="batch_to_space=batch_to_space_nd"),
    Row("api.array.blocks", into=_v2("tf nn"), names="space_to_batch=space_to_batch_nd"),
    Row(
        "api.v2.nn",
        into=_v2("nn"),
        names="""avg_pool2d batch_norm_with_global_normalization conv1d conv2d conv2d_transpose conv3d conv3d_transpose
        convolution crelu depthwise_conv2d dilation2d dropout embedding_lookup embedding_lookup_sparse erosion2d
        max_pool_with_argmax moments nce_loss pool safe_embedding_lookup_sparse sampled_softmax_loss separable_conv2d
        sigmoid_cross_entropy_with_logits softmax_cross_entropy_with_logits sparse_softmax_cross_entropy_with_logits
        sufficient_statistics weighted_moments""",
    ),
    Row("api.nn.pooling", into=_v2("nn"), names="avg_pool=avg_pool_v2 max_pool=max_pool_v2"),
    Row(
        "api.nn.fractional_pooling",
        into=_v2("nn"),
        names="fractional_avg_pool=fractional_avg_pool_v2 fractional_max_pool=fractional_max_pool_v2",
    ),
    Row("api.testing.gradients", into=_v2("test"), names="compute_gradient=compute_gradient_of_function"),
    Row("api.nn.ctc", into=_v2("nn"), names="ctc_loss=ctc_loss_v2 ctc_beam_search_decoder=ctc_beam_search_decoder_v2"),
    Row(
        "api.v2.other_namespaces", into=_v2("tf debugging"), names="assert_equal assert_greater assert_less assert_rank"
    ),
    Row(
        "api.v2.other_namespaces",
        into=_v2("debugging"),
        names="""assert_greater_equal assert_less_equal assert_near assert_negative assert_non_negative
        assert_non_positive assert_none_equal assert_positive assert_rank_at_least assert_rank_in assert_scalar""",
    ),
    Row("api.v2.other_namespaces", into=_v2("math"), names="confusion_matrix"),
    Row("api.v2.other_namespaces", into=_v2("feature_column"), names="categorical_column_with_vocabulary_file"),
    Row(
        "api.v2.other_namespaces",
        into=_v2("io"),
        names="decode_csv decode_raw parse_example parse_single_example serialize_many_sparse serialize_sparse",
    ),
    Row("api.v2.other_namespaces", into=_v2("strings"), names="length reduce_join split=string_split substr"),
    Row(
        "api.v2.other_namespaces",
        into=_v2("sparse"),
        names="""concat=sparse_concat reduce_max=sparse_reduce_max reduce_sum=sparse_reduce_sum segment_mean
        segment_sqrt_n segment_sum split=sparse_split""",
    ),
    Row(
        "api.v2.images",
        into=_v2("image"),
        names="ResizeMethod draw_bounding_boxes extract_glimpse resize resize_with_pad sample_distorted_bounding_box",
    ),
    Row("api.v2.keras_layers", into=_v2("keras.layers"), names="GRU GRUCell LSTM LSTMCell"),
    Row(
        "api.keras.initializers",
        into=_v2("tf"),
        names="random_normal_initializer=RandomNormal random_uniform_initializer=RandomUniform",
    ),
    Row("api.random.initializers", into=_v2("keras.initializers"), names="GlorotNormal GlorotUniform"),
    Alias("compat.v2.keras.initializers", into=_v2("initializers")),
    Alias("keras.losses", into=_v2("losses")),
    Alias("keras.metrics", into=_v2("metrics")),
    Alias("keras.optimizers", into=_v2("optimizers")),
    Alias("python.summary.v2", into=_v2("summary")),
    Row("api.v2.summaries", into="python.summary.v2", names="create_file_writer scalar text"),
    Row("api.summary.graph_writers", into="python.summary.v2", names="SummaryWriter create_noop_writer flush"),
    Row("api.summary.recording", into="python.summary.v2", names="record_if write"),
    Row(
        "api.summary.recording",
        into="python.summary.v2.experimental",
        names="get_step set_step summary_scope write_raw_pb",
    ),
]
