from stillflow.compat.rows import Row


def _contrib(library: str, module: str) -> str:
    return f"contrib.{library} contrib.{library}.python.ops.{module}"


_CELLS = _contrib("rnn", "rnn_cell")
_ATTENTION = "contrib.seq2seq.python.ops.attention_wrapper"
_BEAMS = "contrib.seq2seq.python.ops.beam_search_decoder"
_CUDNN_OPS = "contrib.cudnn_rnn.python.ops.cudnn_rnn_ops"
_CUDNN_LAYERS = "contrib.cudnn_rnn contrib.cudnn_rnn.python.layers contrib.cudnn_rnn.python.layers.cudnn_rnn"
_CUDNN_RNNS = "CudnnLSTM CudnnGRU CudnnRNNTanh CudnnRNNRelu"

ROWS = [
    Row(
        "api.rnn.contrib.blocks",
        into=_contrib("rnn", "lstm_ops"),
        names="LSTMBlockCell LSTMBlockWrapper LSTMBlockFusedCell",
    ),
    Row("api.rnn.contrib.blocks", into=_contrib("rnn", "gru_ops"), names="GRUBlockCell GRUBlockCellV2"),
    Row(
        "api.rnn.contrib.blocks",
        into=_contrib("rnn", "fused_rnn_cell"),
        names="FusedRNNCell FusedRNNCellAdaptor TimeReversedFusedRNN",
    ),
    Row(
        "api.rnn.contrib.lstms",
        into=_CELLS,
        names="""LayerNormBasicLSTMCell LayerNormLSTMCell WeightNormLSTMCell CoupledInputForgetGateLSTMCell GLSTMCell
        PhasedLSTMCell""",
    ),
    Row(
        "api.rnn.contrib.convolutional",
        into=_CELLS,
        names="ConvLSTMCell Conv1DLSTMCell Conv2DLSTMCell Conv3DLSTMCell _conv=convolve",
    ),
    Row(
        "api.rnn.contrib.light",
        into=_CELLS,
        names="UGRNNCell IntersectionRNNCell SRUCell IndRNNCell IndyGRUCell IndyLSTMCell MinimalRNNCell",
    ),
    Row("api.rnn.contrib.grids", into=_CELLS, names="TimeFreqLSTMCell GridLSTMCell BidirectionalGridLSTMCell"),
    Row("api.rnn.contrib.wrappers", into=_CELLS, names="AttentionCellWrapper HighwayWrapper CompiledWrapper"),
    Row("api.rnn.linear", into="contrib.rnn.python.ops.rnn_cell", names="_linear=linear _Linear=Linear"),
    Row("api.rnn.cudnn.layers", into=_CUDNN_LAYERS, names=_CUDNN_RNNS),
    Row("api.rnn.cudnn.models", into=_CUDNN_OPS, names=_CUDNN_RNNS),
    Row(
        "api.rnn.cudnn.network",
        into=f"{_CUDNN_LAYERS} {_CUDNN_OPS}",
        names="CudnnCompatibleLSTMCell CudnnCompatibleGRUCell",
    ),
    Row(
        "api.rnn.cudnn.parameters",
        into=f"{_CUDNN_LAYERS} {_CUDNN_OPS}",
        names="""CudnnOpaqueParamsSaveable CudnnLSTMSaveable CudnnGRUSaveable CudnnRNNTanhSaveable CudnnRNNReluSaveable
        CudnnParamsFormatConverterLSTM=LSTMLayout CudnnParamsFormatConverterGRU=GRULayout
        CudnnParamsFormatConverterTanh=TanhLayout CudnnParamsFormatConverterRelu=ReluLayout
        CUDNN_LSTM CUDNN_GRU CUDNN_RNN_TANH CUDNN_RNN_RELU CUDNN_RNN_UNIDIRECTION CUDNN_RNN_BIDIRECTION
        CUDNN_INPUT_LINEAR_MODE CUDNN_INPUT_SKIP_MODE CUDNN_INPUT_AUTO_MODE""",
    ),
    Row(
        "api.decoding.helpers",
        into=_contrib("seq2seq", "helper"),
        names="""Helper CustomHelper InferenceHelper TrainingHelper ScheduledEmbeddingTrainingHelper
        ScheduledOutputTrainingHelper GreedyEmbeddingHelper SampleEmbeddingHelper""",
    ),
    Row("api.decoding.draws", into="contrib.seq2seq.python.ops.helper", names="bernoulli_sample categorical_sample"),
    Row("api.decoding.helpers", into="contrib.seq2seq.python.ops.helper", names="_unstack_ta=unstack_steps"),
    Row(
        "api.rnn.dynamic",
        into="contrib.seq2seq.python.ops.helper contrib.seq2seq.python.ops.decoder",
        names="_transpose_batch_time=transpose_batch_time",
    ),
    Row(
        "api.rnn.base",
        into=f"{_ATTENTION} contrib.seq2seq.python.ops.decoder",
        names="_zero_state_tensors=zero_state_tensors",
    ),
    Row("api.decoding.decoder", into=_contrib("seq2seq", "decoder"), names="Decoder dynamic_decode"),
    Row("api.decoding.decoder", into=_contrib("seq2seq", "basic_decoder"), names="BasicDecoder BasicDecoderOutput"),
    Row("api.decoding.loss", into=_contrib("seq2seq", "loss"), names="sequence_loss"),
    Row(
        "api.decoding.attention",
        into=f"contrib.seq2seq {_ATTENTION}",
        names="AttentionMechanism hardmax",
    ),
    Row("api.decoding.attention", into=_ATTENTION, names="LuongAttention BahdanauAttention"),
    Row("api.decoding.dynamic_attention", "contrib.seq2seq", names="LuongAttention BahdanauAttention", cached=False),
    Row(
        "api.decoding.dynamic_attention",
        into=_contrib("seq2seq", "dynamic_attention_wrapper"),
        names="DynamicAttentionWrapper DynamicAttentionWrapperState",
    ),
    Row(
        "api.decoding.dynamic_attention",
        into="contrib.seq2seq.python.ops.dynamic_attention_wrapper",
        names="LuongAttention=EarlyLuongAttention BahdanauAttention=EarlyBahdanauAttention",
    ),
    Row("api.decoding.decoder_fns", into=_contrib("seq2seq", "seq2seq"), names="dynamic_rnn_decoder"),
    Row(
        "api.decoding.decoder_fns",
        into=_contrib("seq2seq", "decoder_fn"),
        names="simple_decoder_fn_train simple_decoder_fn_inference",
    ),
    Row(
        "api.decoding.decoder_fns",
        into=_contrib("seq2seq", "attention_decoder_fn"),
        names="prepare_attention attention_decoder_fn_train attention_decoder_fn_inference",
    ),
    Row(
        "api.decoding.decoder_fns",
        into="contrib.seq2seq.python.ops.attention_decoder_fn",
        names="""_create_attention_score_fn=create_attention_score_fn
        _create_attention_construct_fn=create_attention_construct_fn""",
    ),
    Row(
        "api.decoding.attention",
        into=_ATTENTION,
        names="""_BaseAttentionMechanism=BaseAttentionMechanism _prepare_memory=prepare_memory
        _maybe_mask_score=maybe_mask_score _luong_score=luong_score _bahdanau_score=bahdanau_score""",
    ),
    Row(
        "api.decoding.monotonic",
        into=f"contrib.seq2seq {_ATTENTION}",
        names="safe_cumprod monotonic_attention BahdanauMonotonicAttention LuongMonotonicAttention",
    ),
    Row(
        "api.decoding.monotonic",
        into=_ATTENTION,
        names="""_BaseMonotonicAttentionMechanism=BaseMonotonicAttentionMechanism
        _monotonic_probability_fn=monotonic_probability""",
    ),
    Row(
        "api.decoding.attention_wrapper",
        into=f"contrib.seq2seq {_ATTENTION}",
        names="AttentionWrapper AttentionWrapperState",
    ),
    Row("api.decoding.attention_wrapper", into=_ATTENTION, names="_compute_attention=compute_attention"),
    Row(
        "api.decoding.beam_search",
        into=f"contrib.seq2seq {_BEAMS}",
        names="BeamSearchDecoder FinalBeamSearchDecoderOutput tile_batch gather_tree_from_array",
    ),
    Row("api.decoding.beam_search", into=_contrib("seq2seq", "beam_search_ops"), names="gather_tree"),
    Row(
        "api.decoding.beam_step",
        into=f"contrib.seq2seq {_BEAMS}",
        names="BeamSearchDecoderState BeamSearchDecoderOutput",
    ),
    Row(
        "api.decoding.beam_step",
        into=_BEAMS,
        names="""get_attention_probs _beam_search_step=beam_search_step _mask_probs=mask_probs
        _length_penalty=length_penalty""",
    ),
    Row(
        "api.crf",
        into=_contrib("crf", "crf"),
        names="""crf_unary_score crf_binary_score crf_sequence_score crf_multitag_sequence_score crf_log_norm
        crf_log_likelihood crf_decode viterbi_decode CrfForwardRnnCell CrfDecodeForwardRnnCell
        CrfDecodeBackwardRnnCell""",
    ),
]
