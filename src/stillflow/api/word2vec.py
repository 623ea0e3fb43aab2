"""The two ops of the word2vec tutorial, which came in TensorFlow until 0.12 and as a library to compile after that."""

import os
import types
from collections import namedtuple
from collections.abc import Sequence
from typing import Any

from stillflow.graph.errors import NotInStillflowError
from stillflow.ops import Operation, raw

SkipgramOutput = namedtuple(
    "SkipgramOutput", "vocab_word vocab_freq words_per_epoch current_epoch total_words_processed examples labels"
)


def skipgram(
    filename: Any,
    batch_size: int,
    window_size: int | None = None,
    min_count: int | None = None,
    subsample: float | None = None,
    name: str | None = None,
) -> SkipgramOutput:
    options = {"window_size": window_size, "min_count": min_count, "subsample": subsample}
    given = {key: value for key, value in options.items() if value is not None}
    return SkipgramOutput(*raw.Skipgram(filename=os.fspath(filename), batch_size=batch_size, name=name, **given))


def neg_train(
    w_in: Any,
    w_out: Any,
    examples: Any,
    labels: Any,
    lr: Any,
    vocab_count: Sequence[int],
    num_negative_samples: int,
    name: str | None = None,
) -> Operation:
    return raw.NegTrain(
        w_in, w_out, examples, labels, lr, vocab_count=vocab_count, num_negative_samples=num_negative_samples, name=name
    )


def load_op_library(library_filename: Any) -> types.ModuleType:
    """Gives stillflow's own ops for `word2vec_ops.so`, whether or not that file exists, and refuses any other."""
    path = os.fsdecode(library_filename)
    if os.path.splitext(os.path.basename(path))[0] != "word2vec_ops":
        raise NotInStillflowError(f"op libraries that are compiled for TensorFlow, such as {path}")
    library = types.ModuleType("word2vec_ops")
    vars(library).update(skipgram=skipgram, skipgram_word2vec=skipgram, neg_train=neg_train)
    vars(library).update(neg_train_word2vec=neg_train)
    return library
