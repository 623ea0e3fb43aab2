"""The loss of connectionist temporal classification. The last class is the blank."""

import itertools
import logging

import numpy as np

from stillflow.graph.dtypes import float32, float64
from stillflow.graph.shapes import merge_dims
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.sparse.parts import check_ascending, offsets

_NEVER = -1e30  # A finite log of zero, so that differences are never NaN.


def check_sequences(inputs: Array, lengths: Array) -> None:
    if inputs.ndim != 3 or not inputs.shape[0]:
        raise invalid(f"inputs is not a 3-Tensor, or its max_time is 0: {Shape(inputs.shape)}")
    if not inputs.shape[1]:
        raise invalid("batch_size must not be 0")
    if lengths.shape != inputs.shape[1:2]:
        raise invalid(f"len(sequence_length) != batch_size: {Shape(lengths.shape)} vs. {inputs.shape[1]}")
    for item, length in enumerate(lengths.tolist()):
        if not 0 <= length <= len(inputs):
            raise invalid(f"Need 0 <= sequence_length({item}) <= {len(inputs)}, but it is {length}")


def _path_sums(emissions: Array, stays: Array, skips: Array) -> Array:
    """The log probability of all paths that are in each state at each time, having emitted it. States come first."""
    steps, states, batch = emissions.shape
    sums = np.full((steps, states + 2, batch), _NEVER)
    sums[0, 2:4] = emissions[0, :2]
    ways = np.empty((3, states, batch))
    ratios = np.empty(ways.shape, emissions.dtype)  # Only the sums, which grow large, need float64.
    for before, after, emitted in zip(sums, sums[1:], emissions[1:]):
        np.add(before[2:], stays, out=ways[0])
        ways[1] = before[1:-1]
        np.add(before[:-2], skips, out=ways[2])
        largest = np.maximum.reduce(ways)
        np.subtract(ways, largest, out=ratios)
        # What is far below the largest adds nothing, and exponentials that underflow are slow.
        total = np.add.reduce(np.exp(np.maximum(ratios, -40, out=ratios), out=ratios))
        np.add(np.log(total, out=total) + emitted, largest, out=after[2:])
    return sums[:, 2:]


@op(
    "inputs: T, labels_indices: int64, labels_values: int32, sequence_length: int32",
    "loss: T, gradient: T",
    T=(float32, float64),
    prefers=float32,
    on="numpy",
    fresh=True,
)
class CTCLoss(Op):
    preprocess_collapse_repeated: bool = False
    ctc_merge_repeated: bool = True
    ignore_longer_outputs_than_inputs: bool = False
    _allows_empty_labels: bool = False

    def shape_rule(self, inputs: Spec, indices: Spec, values: Spec, lengths: Spec) -> list[Shape]:
        merge_dims(indices.shape.with_rank(2)[0], values.shape.with_rank(1)[0])
        batch = merge_dims(inputs.shape.with_rank(3)[1], lengths.shape.with_rank(1)[0])
        return [Shape([batch]), inputs.shape.with_rank(3).with_dim(1, batch)]

    def kernel(self, xp: Namespace, inputs: Array, indices: Array, values: Array, lengths: Array) -> list[Array]:
        check_sequences(inputs, lengths)
        _, batch, classes = inputs.shape
        check_ascending(indices, offsets(indices, [batch, indices[:, 1].max(initial=0) + 1]))
        rows = np.split(values, indices[:, 0].searchsorted(np.arange(1, batch)))
        labels = [self._label(item, row.tolist(), classes, lengths[item]) for item, row in enumerate(rows)]
        usable = {item: label for item, label in enumerate(labels) if label is not None and lengths[item]}
        losses, gradient = np.zeros(batch, inputs.dtype), np.zeros(inputs.shape, inputs.dtype)
        if items := list(usable):
            steps = lengths[items].max()
            scores = xp.log_softmax(inputs[:steps, items])
            losses[items], gradient[:steps, items] = self._align(scores, list(usable.values()), lengths[items])
        return [losses, gradient]

    def _label(self, item: int, given: list[int], classes: int, length: int) -> list[int] | None:
        """Without any padding of blanks. None if it is to be ignored."""
        if not given and not self._allows_empty_labels:
            raise invalid(f"Labels length is zero in batch {item}")
        if self.preprocess_collapse_repeated:
            given = [each for each, _ in itertools.groupby(given)]
        label = [each for each in given if each < classes - 1]
        if label != given[: len(label)]:
            raise invalid(
                "Saw a non-null label (index >= num_classes - 1) following a null label, "
                f"batch: {item} num_classes: {classes} labels: {given}"
            )
        if label and min(label) < 0:
            raise invalid(f"All labels must be nonnegative integers, batch: {item} labels: {label}")
        if len(label) <= length:
            return label
        if self.ignore_longer_outputs_than_inputs:
            return None
        raise invalid(
            f"Not enough time for target transition sequence (required: {len(label)}, available: {length}) in batch "
            f"{item}. You can turn this error into a warning by using the flag ignore_longer_outputs_than_inputs"
        )

    def _align(self, scores: Array, labels: list[list[int]], lengths: Array) -> tuple[Array, Array]:
        """A path's states are the labels with blanks around each. Going backwards is going forwards in a mirror."""
        steps, batch, classes = scores.shape
        sizes = np.array([2 * len(label) + 1 for label in labels])
        states = np.full((sizes.max(), 2 * batch), classes - 1)
        for item, label in enumerate([*labels, *(label[::-1] for label in labels)]):
            states[1 : 2 * len(label) : 2, item] = label
        is_blank, items = states == classes - 1, np.arange(batch)
        may_skip = ~is_blank & ~(self.ctc_merge_repeated & (states == np.roll(states, 2, 0)))
        may_stay = is_blank | self.ctc_merge_repeated
        times = lengths - 1 - np.arange(steps)[:, None]

        both = np.maximum(np.concatenate([scores, scores[times, items]], 1), _NEVER)
        cells = np.arange(2 * batch) * classes + states
        emissions = both.reshape(steps, -1).take(cells, 1)
        sums = _path_sums(emissions, np.where(may_stay, 0, _NEVER), np.where(may_skip, 0, _NEVER))

        ends = sums[lengths - 1, :, items]
        total = np.logaddexp(ends[items, sizes - 1], np.where(sizes > 1, ends[items, sizes - 2], _NEVER))
        is_possible = total > _NEVER / 2
        if not is_possible.all():
            logging.getLogger("tensorflow").warning("ctc_loss: No valid path found, so the loss is infinite.")
        through = sums[..., :batch] - emissions[..., :batch] - total
        for item, (length, size) in enumerate(zip(lengths, sizes)):
            through[:length, :size, item] += sums[:length, :size, batch + item][::-1, ::-1]
        is_real = (
            (times >= 0)[:, None]
            & ((np.arange(len(states))[:, None] < sizes) & is_possible)
            & (emissions[..., :batch] > _NEVER / 2)
        )
        shares = np.exp(through.astype(scores.dtype).clip(-40, 1)) * is_real
        targets = cells[:, :batch] + np.arange(steps)[:, None, None] * (batch * classes)
        expected = np.bincount(targets.ravel(), shares.ravel(), scores.size).reshape(scores.shape)
        return np.where(is_possible, -total, np.inf), np.where((times >= 0)[..., None], np.exp(scores) - expected, 0)

    def grad(self, node: Operation, d_loss: Tensor, _: Tensor | None) -> Tensor:
        message = "There is no second derivative of ctc_loss."
        return raw.ExpandDims(d_loss, -1) * raw.PreventGradient(node.outputs[1], message=message)
