from stillflow.compat.rows import Alias, Row

_CONTRIB_INTERNAL = "contrib.rnn.python.ops.core_rnn_cell contrib.rnn.python.ops.core_rnn_cell_impl"
_CELLS = f"nn.rnn_cell python.ops.rnn_cell python.ops.rnn_cell_impl contrib.rnn {_CONTRIB_INTERNAL}"
_RNNS = "nn python.ops.rnn"
_STATIC_RNNS = f"{_RNNS} contrib.rnn contrib.rnn.python.ops.core_rnn"
_SEQ2SEQ = "contrib.legacy_seq2seq"

ROWS = [
    Row("api.control_flow.functional", into="tf python.ops.functional_ops", names="scan map_fn foldl foldr"),
    Row("api.control_flow.functional", into="python.ops.map_fn", names="map_fn"),
    Row(
        "api.structures",
        into="contrib.framework.nest python.util.nest",
        names="""assert_shallow_structure flatten_dict_items flatten_up_to flatten_with_joined_string_paths
        flatten_with_tuple_paths flatten_with_tuple_paths_up_to get_traverse_shallow_structure is_sequence_or_composite
        map_structure_up_to map_structure_with_paths map_structure_with_tuple_paths
        map_structure_with_tuple_paths_up_to yield_flat_paths""",
    ),
    Row(
        "graph.nest",
        into="contrib.framework.nest python.util.nest",
        names="_sequence_like=sequence_like _is_namedtuple=is_named_tuple _yield_value=children",
    ),
    Row("api.layers.base", into="layers python.layers.base", names="Layer"),
    Row("api.rnn.base", into=_CELLS, names="RNNCell LayerRNNCell LSTMStateTuple"),
    Row(
        "api.rnn.base",
        into="python.ops.rnn_cell_impl",
        names="assert_like_rnncell _zero_state_tensors=zero_state_tensors",
    ),
    Row(
        "api.rnn.names",
        into=f"python.ops.rnn_cell_impl {_CONTRIB_INTERNAL}",
        names="_WEIGHTS_VARIABLE_NAME=KERNEL _BIAS_VARIABLE_NAME=BIAS",
        cached=False,
    ),
    Row("api.rnn.linear", into=_CELLS, names="linear _linear=linear _Linear=Linear"),
    Row("api.rnn.cells", into=_CELLS, names="BasicRNNCell GRUCell BasicLSTMCell LSTMCell"),
    Row("api.rnn.cells", into="contrib.rnn contrib.rnn.python.ops.rnn_cell", names="NASCell"),
    Row("api.rnn.dropout", into=_CELLS, names="DropoutWrapper"),
    Row(
        "api.rnn.wrappers",
        into=_CELLS,
        names="""MultiRNNCell ResidualWrapper DeviceWrapper EmbeddingWrapper InputProjectionWrapper
        OutputProjectionWrapper""",
    ),
    Row("api.rnn.static", into=_STATIC_RNNS, names="static_rnn static_state_saving_rnn"),
    Row("api.rnn.static", into=_RNNS, names="rnn=static_rnn state_saving_rnn=static_state_saving_rnn"),
    Row("api.rnn.dynamic", into=_RNNS, names="dynamic_rnn raw_rnn"),
    Row("api.rnn.dynamic", into="contrib.rnn", names="transpose_batch_time"),
    Row("api.rnn.dynamic", into="python.ops.rnn", names="_transpose_batch_time=transpose_batch_time"),
    Row("api.rnn.bidirectional", into=_STATIC_RNNS, names="static_bidirectional_rnn"),
    Row(
        "api.rnn.bidirectional",
        into=_RNNS,
        names="bidirectional_dynamic_rnn bidirectional_rnn=static_bidirectional_rnn",
    ),
    Row(
        "api.rnn.bidirectional",
        into="contrib.rnn contrib.rnn.python.ops.rnn",
        names="stack_bidirectional_rnn stack_bidirectional_dynamic_rnn",
    ),
    Row(
        "api.rnn.seq2seq.decoders",
        into=_SEQ2SEQ,
        names="""rnn_decoder embedding_rnn_decoder attention_decoder embedding_attention_decoder
        _extract_argmax_and_embed=extract_argmax_and_embed""",
    ),
    Row(
        "api.rnn.seq2seq.models",
        into=_SEQ2SEQ,
        names="""basic_rnn_seq2seq tied_rnn_seq2seq embedding_rnn_seq2seq embedding_tied_rnn_seq2seq
        embedding_attention_seq2seq one2many_rnn_seq2seq""",
    ),
    Row("api.rnn.seq2seq.losses", into=_SEQ2SEQ, names="sequence_loss sequence_loss_by_example model_with_buckets"),
    Row("api.rnn.linear", into=f"{_SEQ2SEQ} models.rnn.linear", names="linear"),
    Alias(_SEQ2SEQ, into="nn.seq2seq python.ops.seq2seq models.rnn.seq2seq"),
    Alias("nn.rnn_cell", into="models.rnn.rnn_cell contrib.rnn.rnn_cell"),
    Alias("python.ops.rnn", into="models.rnn.rnn"),
    Alias("python.ops.rnn_cell_impl", into="python.ops.rnn.rnn_cell_impl"),  # TFLearn imports it from there.
]
