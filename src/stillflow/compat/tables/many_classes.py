from stillflow.compat.rows import Row

_NN = "nn python.ops.nn"

ROWS = [
    Row(
        "api.random.candidates",
        into=f"random {_NN} python.ops.candidate_sampling_ops",
        names="""all_candidate_sampler uniform_candidate_sampler log_uniform_candidate_sampler
        learned_unigram_candidate_sampler fixed_unigram_candidate_sampler""",
    ),
    Row("api.random.candidates", into=f"{_NN} python.ops.candidate_sampling_ops", names="compute_accidental_hits"),
    Row("api.nn.sampled_losses", into=f"{_NN} python.ops.nn_impl", names="nce_loss sampled_softmax_loss"),
    Row(
        "api.nn.sampled_losses",
        into="python.ops.nn python.ops.nn_impl",
        names="_compute_sampled_logits=compute_sampled_logits",
    ),
    Row(
        "api.nn.ctc",
        into=f"{_NN} python.ops.ctc_ops",
        names="ctc_loss_v2 ctc_beam_search_decoder_v2 ctc_unique_labels collapse_repeated",
    ),
    Row(
        "api.nn.ctc",
        into=f"{_NN} python.ops.ctc_ops contrib.ctc contrib.ctc.ctc_ops",
        names="ctc_loss ctc_greedy_decoder ctc_beam_search_decoder",
    ),
    Row("api.nn.ctc", into="python.ops.ctc_ops", names="dense_labels_to_sparse"),
]
