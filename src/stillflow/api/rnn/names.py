"""What each release calls the scopes and variables of RNNs."""

from stillflow.graph.releases import Change

_NAMES = {
    # part                    up to 0.12          1.0 and 1.1                from 1.2
    "rnn":                    ("RNN",             "rnn",                     "rnn"),
    "bidirectional":          ("BiRNN",           "bidirectional_rnn",       "bidirectional_rnn"),
    "forward":                ("FW",              "fw",                      "fw"),
    "backward":               ("BW",              "bw",                      "bw"),
    "stack":                  ("StackRNN",        "stack_bidirectional_rnn", "stack_bidirectional_rnn"),
    "layer of a stack":       ("Layer",           "cell_",                   "cell_"),
    "layer of a cell":        ("Cell",            "cell_",                   "cell_"),
    "linear":                 ("Linear/",         "",                        ""),
    "kernel":                 ("Matrix",          "weights",                 "kernel"),
    "bias":                   ("Bias",            "biases",                  "bias"),
    "gates":                  ("Gates/",          "gates/",                  "gates/"),
    "candidate":              ("Candidate/",      "candidate/",              "candidate/"),
    "lstm kernel":            ("W",               "weights",                 "kernel"),
    "lstm bias":              ("B",               "biases",                  "bias"),
    "lstm projection":        ("W_P",             "projection/weights",      "projection/kernel"),
    "forget peephole":        ("W_F_diag",        "w_f_diag",                "w_f_diag"),
    "input peephole":         ("W_I_diag",        "w_i_diag",                "w_i_diag"),
    "output peephole":        ("W_O_diag",        "w_o_diag",                "w_o_diag"),
    "nas kernel":             ("weights",         "weights",                 "kernel"),
    "nas recurrent kernel":   ("recurrent_weights", "recurrent_weights",     "recurrent_kernel"),
}  # fmt: skip


def name_of(*parts: str) -> str:
    era = bool(Change.LOWER_CASE_RNN_NAMES) + bool(Change.KERNEL_AND_BIAS_NAMES)
    return "".join(_NAMES[part][era] for part in parts)


def __getattr__(name: str) -> str:
    """Programs' own cells import these two, which depend on the release."""
    if name not in ("KERNEL", "BIAS"):
        raise AttributeError(name)
    return name_of(name.lower())
