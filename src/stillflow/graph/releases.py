"""Which TensorFlow release the program was written for, and what differs between releases."""

from __future__ import annotations

import enum
import re
import sys
from collections.abc import Iterable

Release = tuple[int, int]

# The last patch of each series, which is what `tf.__version__` shows.
_PATCHES = {
    (0, 5): 0, (0, 6): 0, (0, 7): 1, (0, 8): 0, (0, 9): 0, (0, 10): 0, (0, 11): 0, (0, 12): 1,
    (1, 0): 1, (1, 1): 0, (1, 2): 1, (1, 3): 0, (1, 4): 1, (1, 5): 1, (1, 6): 0, (1, 7): 1, (1, 8): 0,
    (1, 9): 0, (1, 10): 1, (1, 11): 0, (1, 12): 3, (1, 13): 2, (1, 14): 0, (1, 15): 5,
}  # fmt: skip
ALL = list(_PATCHES)
_current = ALL[-1]
_plausible = {_current}
_warned: set[Change] = set()


def parse(release: str) -> Release:
    """Reads text such as "1.4" or "0.12.1"."""
    match = re.fullmatch(r"(\d+)\.(\d+)(\.\d+)?", release)
    if not match or (int(match[1]), int(match[2])) not in _PATCHES:
        raise ValueError(f"{release!r} is not a TensorFlow release from 0.5 to 1.15")
    return int(match[1]), int(match[2])


def text(release: Release) -> str:
    return "{}.{}".format(*release)


def choose(release: str, rivals: Iterable[str] = ()) -> None:
    """Sets the release. It is a guess if there are `rivals`, which fit the program as well."""
    global _current, _plausible
    _current = parse(release)
    _plausible = {_current, *map(parse, rivals)}
    _warned.clear()


def version() -> str:
    return "{}.{}.{}".format(*_current, _PATCHES[_current])


class Change(enum.Enum):
    """A change that a call's arguments do not reveal, with the first release that has it.

    `if Change.FLOORED_INTEGER_DIVISION:` is true when the program's release has the new behaviour.
    """

    UNDISTORTED_UNIGRAMS = (0, 6), "fixed_unigram_candidate_sampler's distortion is 1 by default, not 0"
    LAST_RNN_STATE_ONLY = (0, 7), "rnn and the decoders return the last state, not one for each step"
    LSTM_SHARDS_ARE_ROWS = (0, 7), "an LSTMCell's sharded weights are cut by rows, not by columns"
    BRIGHTNESS_ON_UNIT_SCALE = (0, 7), "adjust_brightness takes its delta on a scale of 0 to 1, also for integers"
    TENSOR_IS_NO_BOOL = (0, 8), "`if tensor:` raises"
    STRICT_FEED_SHAPES = (0, 8), "a feed must fit the static shape"
    BIDIRECTIONAL_STATES = (0, 8), "bidirectional_rnn returns both final states beside the outputs"
    EMBEDDING_SIZE_ARGUMENT = (0, 8), "seq2seq's embeddings are as wide as an argument says, not as the cell's input"
    META_GRAPH_FILES = (0, 8), "Saver.save also writes a .meta file"
    LOCAL_EPOCH_COUNTERS = (0, 10), "the counter behind `num_epochs` is a local variable, not a global one"
    TUPLE_RNN_STATE = (0, 11), "state_is_tuple is on by default"
    NESTED_DIRECTION_SCOPES = (0, 11), "the scopes of two directions are `BiRNN/FW`, not `BiRNN_FW`"
    SCOPE_TAKES_DEFAULT_NAME = (0, 11), "variable_scope's second argument is `default_name`, not `reuse`"
    ROUND_TO_EVEN = (0, 12), "tf.round takes halves to the even neighbour"
    ZERO_DEBIAS = (0, 12), "a moving average that starts at zero can be corrected for that"
    SVD_FULL_MATRICES_FIRST = (0, 12), "tf.svd takes full_matrices before compute_uv"
    V2_CHECKPOINTS = (0, 12), "a checkpoint is an index and a data file, not one file"
    FLOORED_INTEGER_DIVISION = (1, 0), "integer div, // and % round down, not towards zero"
    GLOROT_BY_DEFAULT = (1, 0), "get_variable initialises with Glorot uniform, not by fan-in"
    LOWER_CASE_RNN_NAMES = (1, 0), "RNN scopes are `rnn/basic_lstm_cell`, not `RNN/BasicLSTMCell`"
    REVERSE_TAKES_AXES = (1, 0), "tf.reverse takes axis numbers, not one boolean for each axis"
    LABELS_BEFORE_LOGITS = (1, 0), "weighted_cross_entropy_with_logits takes the targets first"
    SUMMED_SPARSE_DUPLICATES = (1, 0), "optimizers sum repeated rows before a sparse update"
    SLOTS_IN_VARIABLE_SCOPES = (1, 0), "slots follow variable scopes and their reuse, not name scopes"
    NO_DEBIAS_BY_DEFAULT = (1, 0), "the moving average of a tensor is not debiased"
    SEQUENCE_LOSS_LABELS_FIRST = (1, 0), "a softmax_loss_function takes the labels before the logits"
    STATIC_SPARSE_SHAPE = (1, 0), "a SparseTensor's `shape` is static, and the tensor is `dense_shape`"
    LONGER_ERROR_PHRASES = (1, 0), "errors about nested structures and iteration are worded differently"
    NO_AXES_JOIN_NOTHING = (1, 0), "reduce_join over an empty list of axes joins nothing, not everything"
    FAST_JPEG = (1, 0), "decode_jpeg uses the fast inverse transform, not the accurate one"
    CONFUSION_ROWS_ARE_LABELS = (1, 0), "a confusion matrix has a row for each label, not for each prediction"
    WITH_CLOSES_SESSION = (1, 0), "leaving a session's `with` block closes it"
    MORE_PARAMETERS = (1, 0), "many functions have new parameters among their old ones"
    JOINED_CHECKED_THREADS = (1, 0), "a test fails unless it joins each checkedThread"
    FOLDER_FOR_EACH_TEST = (1, 0), "a test's get_temp_dir is its own, not the one of the process"
    SECOND_VARIABLE_OP = (1, 0), "a variable's op has the type VariableV2, not Variable"
    SLIM_SHARES_BY_NAME = (1, 0), "a slim layer shares the variables that its scope already has"
    SLIM_SHARES_ON_REQUEST = (1, 1), "a slim layer again shares variables only under `reuse`"
    SHUFFLED_MNIST = (1, 1), "MNIST's next_batch shuffles the first epoch, and a batch may span two"
    LOCAL_MATCHED_FILENAMES = (1, 1), "match_filenames_once makes a local variable, not a global one"
    RECURRENT_DROPOUT = (1, 1), "DropoutWrapper takes state_keep_prob where seed was, and varies its seed by use"
    REUSE_CANNOT_BE_UNDONE = (1, 1), "reuse=False no longer switches reuse off in a scope that is entered again"
    STATIC_DISTRIBUTION_SHAPES = (1, 1), "a distribution's batch_shape is no method, and a vector's variance no matrix"
    PROXIMAL_L1_KEEPS_SIGNS = (1, 1), "the proximal optimizers keep each weight's sign under an L1 penalty"
    INITIALIZED_VALUE_ONLY_READS = (1, 1), "initialized_value() no longer runs the variable's initializer"
    SEQUENCE_LOSS_KEYWORDS = (1, 2), "a softmax_loss_function is called with keywords"
    DECODING_GIVES_LENGTHS = (1, 2), "dynamic_decode returns the lengths beside the outputs and the state"
    MECHANISMS_GIVE_ALIGNMENTS = (1, 2), "attention mechanisms give masked alignments, not scores, and have no biases"
    KERNEL_AND_BIAS_NAMES = (1, 2), "RNN variables are `kernel` and `bias`"
    CELLS_ARE_LAYERS = (1, 2), "a cell keeps the variables of its first call, and takes no input_size"
    TAGGED_TENSOR_SUMMARIES = (1, 3), "a tensor summary has a tag and metadata, not the name of its node"
    CTC_CAN_IGNORE_LONG_LABELS = (1, 3), "ctc_loss takes ignore_longer_outputs_than_inputs where time_major was"
    DROPOUT_SPARES_LSTM_MEMORY = (1, 4), "DropoutWrapper leaves an LSTM's memory alone"
    FUSED_BATCH_NORM = (1, 4), "batch norm is fused by default, which makes its moving variance unbiased"
    UNSEEDED_ESTIMATORS = (1, 4), "tf.estimator.RunConfig has no seed by default, where it had 1"
    CELLS_BUILD_WEIGHTS = (1, 5), "the stock cells make their variables in `build`, not in `call`"
    CORRECTED_ADADELTA = (1, 5), "Adadelta sizes a step by the earlier steps alone, not also by itself"
    SPARSE_GATHER_ND_GRADIENT = (1, 5), "gather_nd of whole rows has IndexedSlices for its gradient"
    RNN_COUNTS_TURNS = (1, 5), "dynamic_rnn's final state starts at `while/Exit_3`, not at `while/Exit_2`"
    ABSL_FLAGS = (1, 5), "tf.flags is absl's, and checks names and types"
    PAIRS_OF_DISTINCT_ELEMENTS = (1, 6), "in losses.mean_pairwise_squared_error no element pairs with itself"
    SPARSE_BATCHES_ARE_TENSORS = (1, 6), "dense_to_sparse_batch gives a SparseTensor, not its three parts"
    SHUFFLED_FILE_LISTS = (1, 7), "Dataset.list_files shuffles the names"
    NUMBER_TIMES_DIMENSION = (1, 8), "a number can stand to the left of a Dimension"
    CLASSIFIERS_REPORT_PRECISION = (1, 8), "a ready-made binary classifier also reports its precision and recall"
    BFLOAT16_PRODUCTS = (1, 8), "the product of two bfloat16 matrices is bfloat16, not float32"
    UNIFORM_ORTHOGONAL = (1, 8), "the orthogonal initialiser draws uniformly"
    RESTORE_CHECKS_THE_PATH = (1, 9), "restoring from no checkpoint raises ValueError, not NotFoundError"
    EMPTY_SCOPE_KEEPS_NUMBERING = (1, 9), 'default scope names do not start anew after `variable_scope("")`'
    KERAS_IGNORES_VARIABLE_SCOPES = (1, 9), "Keras layers neither name nor share their weights by variable scopes"
    UNTRAINED_ESTIMATORS_RUN = (1, 9), "an Estimator with no checkpoint evaluates and predicts, where it raised"
    LISTENERS_CAN_STOP = (1, 9), "a checkpoint listener's after_save can stop the training"
    NO_INTEGER_GRADIENTS = (1, 9), "integer tensors have no gradients"
    ADJUSTED_IMAGES_KEEP_DTYPE = (1, 15), "per_image_standardization and adjust_gamma return the image's dtype"
    CONV2D_TAKES_IMAGES_ONLY = (1, 9), "slim's conv2d is no longer `convolution`, which takes any rank"
    REGRESSORS_REPORT_MEANS = (1, 10), "a ready-made regressor also reports the means of its labels and predictions"
    NORMALIZED_BEAM_SCORES = (
        (1, 11),
        "a CTC beam search reports log probabilities, not scores relative to the best path",
    )
    NARROW_KERAS_INITIALIZERS = (1, 11), "Keras's random initialisers have a spread of 0.05, not 1"
    AUTOGRAPH_IN_DATASETS = (1, 14), "a dataset's function may use `if`, `while` and `for` on tensors"
    PREDICTIONS_LIST_ALL_CLASSES = (1, 14), "a ready-made classifier also predicts `all_class_ids` and `all_classes`"
    MATRIX_TIMES_BATCH = (1, 14), "what is multiplied with a matrix may be a batch of them, if its rank is unknown"
    PLUS_IS_ADD_V2 = (1, 15), "`+` makes an op of the type AddV2, not Add"
    PACKING_CASTS = (1, 11), "a list of tensors is cast to the dtype that it is converted to"
    INTERNAL_RESOURCE_VARIABLES = (1, 12), "`python.ops.variables.Variable` makes resource variables"
    FTRL_ACCUMULATES_PLAIN_GRADIENTS = (1, 11), "FTRL leaves the L2 shrinkage out of its sum of squares"
    RENORM_STARTS_FROM_MOVING_STATISTICS = (1, 15), "batch renormalization does not debias its averages"
    UNFIT_RESULTS_ARE_INTERNAL = (1, 15), "a py_func result of no tensor type is an InternalError, not Unimplemented"
    SUPPRESSION_AT_THRESHOLD = (1, 15), "non-max suppression also drops a box whose overlap equals the threshold"
    CONSTANT_ASSERTIONS_FAIL_EARLY = (1, 15), "a failing comparison of constants raises while the graph is built"

    def __bool__(self) -> bool:
        if self in _SILENT:
            self.warn_if_guessed()
        return self.holds

    @property
    def holds(self) -> bool:
        """The same answer with no warning, for where it may not yet matter."""
        return _current >= self.value[0]

    @property
    def may_hold(self) -> bool:
        """Whether any release that fits the program has it, for a change that only allows more."""
        return max(_plausible) >= self.value[0]

    def warn_if_guessed(self) -> None:
        """Warns, once, if another release that fits the program would do otherwise here."""
        since, description = self.value
        if self not in _warned and (rivals := [other for other in _plausible if (other >= since) != self.holds]):
            rival = max(rivals) if self.holds else min(rivals)
            _warn(self, f"from {text(since)} on, {description}", rival)


# The changes after which old code still runs, and computes something else.
_SILENT = {
    Change.UNDISTORTED_UNIGRAMS,
    Change.CTC_CAN_IGNORE_LONG_LABELS,
    Change.LAST_RNN_STATE_ONLY,
    Change.BRIGHTNESS_ON_UNIT_SCALE,
    Change.ADJUSTED_IMAGES_KEEP_DTYPE,
    Change.CONFUSION_ROWS_ARE_LABELS,
    Change.TUPLE_RNN_STATE,
    Change.ROUND_TO_EVEN,
    Change.SVD_FULL_MATRICES_FIRST,
    Change.FLOORED_INTEGER_DIVISION,
    Change.GLOROT_BY_DEFAULT,
    Change.REVERSE_TAKES_AXES,
    Change.LABELS_BEFORE_LOGITS,
    Change.SUMMED_SPARSE_DUPLICATES,
    Change.NO_DEBIAS_BY_DEFAULT,
    Change.SEQUENCE_LOSS_LABELS_FIRST,
    Change.MECHANISMS_GIVE_ALIGNMENTS,
    Change.SHUFFLED_MNIST,
    Change.PROXIMAL_L1_KEEPS_SIGNS,
    Change.STATIC_DISTRIBUTION_SHAPES,
    Change.SHUFFLED_FILE_LISTS,
    Change.PAIRS_OF_DISTINCT_ELEMENTS,
    Change.DROPOUT_SPARES_LSTM_MEMORY,
    Change.CORRECTED_ADADELTA,
    Change.FTRL_ACCUMULATES_PLAIN_GRADIENTS,
    Change.RENORM_STARTS_FROM_MOVING_STATISTICS,
    Change.UNIFORM_ORTHOGONAL,
    Change.NO_INTEGER_GRADIENTS,
    Change.NARROW_KERAS_INITIALIZERS,
    Change.NORMALIZED_BEAM_SCORES,
    Change.NO_AXES_JOIN_NOTHING,
}


def tensors_are_true() -> bool:
    """Whether `if tensor:` is allowed. A program that is only guessed to be for 0.x gets the benefit of the doubt."""
    change = Change.TENSOR_IS_NO_BOOL
    if _current < (1, 0) and len(_plausible) > 1 and change.holds:
        if change not in _warned:
            _warn(change, "`if tensor:` is taken as true, as it was before 0.8", (0, 7))
        return True
    return not change.holds


def _warn(change: Change, difference: str, rival: Release) -> None:
    _warned.add(change)
    # Not through `warnings`, which many programs switch off.
    print(
        f"stillflow: warning: TensorFlow {text(_current)} is a guess, and it matters here: {difference}. "
        f"Settle it with --tf {text(_current)} or --tf {text(rival)}.",
        file=sys.stderr,
    )
