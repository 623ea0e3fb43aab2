"""Which TensorFlow release the program was written for, and what differs between releases."""

from __future__ import annotations

import enum
import re

# The last patch of each series, which is what `tf.__version__` shows.
_PATCHES = {
    (0, 5): 0, (0, 6): 0, (0, 7): 1, (0, 8): 0, (0, 9): 0, (0, 10): 0, (0, 11): 0, (0, 12): 1,
    (1, 0): 1, (1, 1): 0, (1, 2): 1, (1, 3): 0, (1, 4): 1, (1, 5): 1, (1, 6): 0, (1, 7): 1, (1, 8): 0,
    (1, 9): 0, (1, 10): 1, (1, 11): 0, (1, 12): 3, (1, 13): 2, (1, 14): 0, (1, 15): 5,
}  # fmt: skip
_current = (1, 15)


def choose(release: str) -> None:
    """Sets the release from text such as "1.4" or "0.12.1"."""
    global _current
    match = re.fullmatch(r"(\d+)\.(\d+)(\.\d+)?", release)
    if not match or (int(match[1]), int(match[2])) not in _PATCHES:
        raise ValueError(f"{release!r} is not a TensorFlow release from 0.5 to 1.15")
    _current = (int(match[1]), int(match[2]))


def version() -> str:
    return "{}.{}.{}".format(*_current, _PATCHES[_current])


class Change(enum.Enum):
    """A change that a call's arguments do not reveal, with the first release that has it.

    `if Change.FLOORED_INTEGER_DIVISION:` is true when the program's release has the new behaviour.
    """

    LAST_RNN_STATE_ONLY = (0, 7), "rnn and the decoders return the last state, not one for each step"
    TENSOR_IS_NO_BOOL = (0, 8), "`if tensor:` raises"
    STRICT_FEED_SHAPES = (0, 8), "a feed must fit the static shape"
    BIDIRECTIONAL_STATES = (0, 8), "bidirectional_rnn returns both final states beside the outputs"
    TUPLE_RNN_STATE = (0, 11), "state_is_tuple is on by default"
    NESTED_DIRECTION_SCOPES = (0, 11), "the scopes of two directions are `BiRNN/FW`, not `BiRNN_FW`"
    SCOPE_TAKES_DEFAULT_NAME = (0, 11), "variable_scope's second argument is `default_name`, not `reuse`"
    ROUND_TO_EVEN = (0, 12), "tf.round takes halves to the even neighbour"
    ZERO_DEBIAS = (0, 12), "a moving average that starts at zero can be corrected for that"
    SVD_FULL_MATRICES_FIRST = (0, 12), "tf.svd takes full_matrices before compute_uv"
    FLOORED_INTEGER_DIVISION = (1, 0), "integer div, // and % round down, not towards zero"
    GLOROT_BY_DEFAULT = (1, 0), "get_variable initialises with Glorot uniform, not by fan-in"
    LOWER_CASE_RNN_NAMES = (1, 0), "RNN scopes are `rnn/basic_lstm_cell`, not `RNN/BasicLSTMCell`"
    REVERSE_TAKES_AXES = (1, 0), "tf.reverse takes axis numbers, not one boolean for each axis"
    LABELS_BEFORE_LOGITS = (1, 0), "weighted_cross_entropy_with_logits takes the targets first"
    SUMMED_SPARSE_DUPLICATES = (1, 0), "optimizers sum repeated rows before a sparse update"
    SLOTS_IN_VARIABLE_SCOPES = (1, 0), "slots follow variable scopes and their reuse, not name scopes"
    NO_DEBIAS_BY_DEFAULT = (1, 0), "the moving average of a tensor is not debiased"
    SEQUENCE_LOSS_LABELS_FIRST = (1, 0), "a softmax_loss_function takes the labels before the logits"
    RECURRENT_DROPOUT = (1, 1), "DropoutWrapper takes state_keep_prob where seed was, and varies its seed by use"
    SEQUENCE_LOSS_KEYWORDS = (1, 2), "a softmax_loss_function is called with keywords"
    KERNEL_AND_BIAS_NAMES = (1, 2), "RNN variables are `kernel` and `bias`"
    CELLS_ARE_LAYERS = (1, 2), "a cell keeps the variables of its first call, and takes no input_size"
    DROPOUT_SPARES_LSTM_MEMORY = (1, 4), "DropoutWrapper leaves an LSTM's memory alone"
    CELLS_BUILD_WEIGHTS = (1, 5), "the stock cells make their variables in `build`, not in `call`"
    UNIFORM_ORTHOGONAL = (1, 8), "the orthogonal initialiser draws uniformly"
    CONSTANT_ASSERTIONS_FAIL_EARLY = (1, 15), "a failing comparison of constants raises while the graph is built"

    def __bool__(self) -> bool:
        return _current >= self.value[0]
