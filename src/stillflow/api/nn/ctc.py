"""Connectionist temporal classification: its loss and its decoders."""

from typing import Any

from stillflow.api.arguments import either
from stillflow.api.array.constants import sequence_mask
from stillflow.api.control_flow.functional import map_fn
from stillflow.api.old_calls import also_called_as
from stillflow.graph import dtypes
from stillflow.graph.composites import SparseTensor
from stillflow.graph.conversion import convert_to_tensor
from stillflow.graph.releases import Change
from stillflow.graph.scopes import name_scope
from stillflow.ops import Tensor, raw


def _time_major(logits: Any, is_time_major: bool) -> Any:
    return logits if is_time_major else raw.Transpose(logits, [1, 0, 2])


def _old_loss(
    inputs: Any,
    labels: Any,
    sequence_length: Any,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    time_major: bool = True,
) -> Tensor:
    """Before 1.3. Before 1.0, the inputs came first."""
    if isinstance(inputs, SparseTensor):
        inputs, labels = labels, inputs
    return ctc_loss(
        labels, inputs, sequence_length, preprocess_collapse_repeated, ctc_merge_repeated, time_major=time_major
    )


def _is_old_call(*arguments: Any, **keywords: Any) -> bool:
    labels = keywords.get("labels", arguments[1] if len(arguments) > 1 else None)
    if arguments and isinstance(labels, SparseTensor):
        return True
    return len(arguments) == 6 and "time_major" not in keywords and not Change.CTC_CAN_IGNORE_LONG_LABELS


@also_called_as(_old_loss, when=_is_old_call)
def ctc_loss(
    labels: Any,
    inputs: Any = None,
    sequence_length: Any = None,
    preprocess_collapse_repeated: bool = False,
    ctc_merge_repeated: bool = True,
    ignore_longer_outputs_than_inputs: bool = False,
    time_major: bool = True,
    logits: Any = None,
) -> Tensor:
    """The last class is the blank."""
    if not isinstance(labels, SparseTensor):
        raise TypeError("Expected labels (first argument) to be a SparseTensor")
    return raw.CTCLoss(
        _time_major(either("logits", logits, "inputs", inputs), time_major),
        labels.indices,
        labels.values,
        sequence_length,
        preprocess_collapse_repeated=preprocess_collapse_repeated,
        ctc_merge_repeated=ctc_merge_repeated,
        ignore_longer_outputs_than_inputs=ignore_longer_outputs_than_inputs,
    ).loss


def ctc_loss_v2(
    labels: Any,
    logits: Any,
    label_length: Any,
    logit_length: Any,
    logits_time_major: bool = True,
    unique: Any = None,
    blank_index: Any = None,
    name: str | None = None,
) -> Tensor:
    """Labels may be dense, and then the blank is 0 by default. `unique` is only a hint for speed."""
    is_dense = not isinstance(labels, SparseTensor)
    if blank_index is None and not is_dense:
        raise ValueError("blank_index must be given when using SparseTensor labels.")
    with name_scope(name, "ctc_loss_dense", [labels, logits]):
        logits = convert_to_tensor(_time_major(logits, logits_time_major), name="logits")
        if is_dense:
            labels = dense_labels_to_sparse(labels, label_length)
        blank = raw.FloorMod(0 if blank_index is None else blank_index, raw.Shape(logits)[2])
        moved = raw.ConcatV2([logits[..., :blank], logits[..., blank + 1 :], logits[..., blank : blank + 1]], 2)
        values = raw.Cast(labels.values, DstT=dtypes.int32)
        values -= raw.Cast(values >= blank, DstT=dtypes.int32)
        lengths = raw.Cast(logit_length, DstT=dtypes.int32)
        return raw.CTCLoss(moved, labels.indices, values, lengths, _allows_empty_labels=is_dense).loss


def dense_labels_to_sparse(dense: Any, length: Any) -> SparseTensor:
    dense, length = convert_to_tensor(dense), raw.Cast(length, DstT=dtypes.int64)
    indices = raw.Where(sequence_mask(length, raw.Shape(dense)[1]))
    shape = [raw.Shape(dense, out_type=dtypes.int64)[0], raw.Max(length, 0)]
    return SparseTensor(indices, raw.Cast(raw.GatherNd(dense, indices), DstT=dtypes.int32), shape)


def collapse_repeated(labels: Any, seq_length: Any, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Merges equal neighbours in each row, pads with zeros, and gives the new lengths."""
    with name_scope(name, "collapse_repeated_labels", [labels, seq_length]):
        labels, seq_length = convert_to_tensor(labels), convert_to_tensor(seq_length)
        is_new = raw.NotEqual(labels, raw.ConcatV2([labels[:, :1] + 1, labels[:, :-1]], 1))
        kept = is_new & sequence_mask(seq_length, raw.Shape(labels)[1])
        lengths = raw.Sum(raw.Cast(kept, DstT=dtypes.int64), 1)
        mask = sequence_mask(lengths)
        values, shape = (
            raw.GatherNd(labels, raw.Where(kept)),
            [raw.Size(lengths, out_type=dtypes.int64), raw.Max(lengths, 0)],
        )
        return raw.ScatterNd(raw.Where(mask), values, shape), raw.Cast(lengths, DstT=seq_length.dtype)


def ctc_unique_labels(labels: Any, name: str | None = None) -> list[Tensor]:
    """Each row's distinct labels, padded with zeros, and the place among them of each label."""

    def distinct(row: Tensor) -> list[Tensor]:
        values, places = raw.Unique(row)
        return [raw.Cast(raw.Pad(values, [[0, raw.Size(row) - raw.Size(values)]]), DstT=dtypes.int64), places]

    with name_scope(name, "ctc_unique_labels", [labels]):
        return map_fn(distinct, convert_to_tensor(labels), dtype=[dtypes.int64, dtypes.int32])


def ctc_greedy_decoder(
    inputs: Any, sequence_length: Any, merge_repeated: bool = True
) -> tuple[list[SparseTensor], Tensor]:
    *parts, negated_sums = raw.CTCGreedyDecoder(inputs, sequence_length, merge_repeated=merge_repeated)
    return [SparseTensor(*parts)], negated_sums


def ctc_beam_search_decoder(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1, merge_repeated: bool = True
) -> tuple[list[SparseTensor], Tensor]:
    *parts, log_probabilities = raw.CTCBeamSearchDecoder(
        inputs, sequence_length, beam_width=beam_width, top_paths=top_paths, merge_repeated=merge_repeated
    )
    return [SparseTensor(*path) for path in zip(*parts)], log_probabilities


def ctc_beam_search_decoder_v2(
    inputs: Any, sequence_length: Any, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    return ctc_beam_search_decoder(inputs, sequence_length, beam_width, top_paths, merge_repeated=False)
