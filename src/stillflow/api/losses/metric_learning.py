"""Losses that draw the embeddings of one class together, and push the others away."""

from typing import Any

from stillflow.api.array.casts import cast
from stillflow.api.array.constants import eye
from stillflow.api.linalg.products import matmul
from stillflow.api.math.reductions import reduce_max, reduce_mean, reduce_min, reduce_sum
from stillflow.api.nn.losses import softmax_cross_entropy_with_logits
from stillflow.graph import dtypes
from stillflow.graph.conversion import convert_to_tensor
from stillflow.ops import Tensor, raw


def pairwise_distance(feature: Any, squared: bool = False) -> Tensor:
    feature = convert_to_tensor(feature)
    norms = reduce_sum(raw.Square(feature), 1)
    squares = raw.Maximum(norms[:, None] + norms - 2 * matmul(feature, feature, transpose_b=True), 0)
    is_zero = cast(squares <= 0, squares.dtype)
    distances = squares if squared else raw.Sqrt(squares + is_zero)  # The root has no gradient at zero.
    return distances * (1 - is_zero) * (1 - eye(raw.Shape(feature)[0], dtype=squares.dtype))


def _same_class(labels: Any) -> Tensor:
    column = raw.Reshape(labels, [raw.Shape(labels)[0], 1])
    return cast(raw.Equal(column, raw.Transpose(column, [1, 0])), dtypes.float32)


def _pair_masks(labels: Any) -> tuple[Tensor, Tensor]:
    """Which pairs of distinct examples share their class, and which do not."""
    same = _same_class(labels)
    return same - eye(raw.Shape(same)[0]), 1 - same


def _masked_extreme(values: Tensor, mask: Tensor, largest: bool) -> Tensor:
    """Along the last axis."""
    pick, opposite = (reduce_max, reduce_min) if largest else (reduce_min, reduce_max)
    worst = opposite(values, -1, True)
    return pick((values - worst) * mask, -1) + worst[..., 0]


def contrastive_loss(labels: Any, embeddings_anchor: Any, embeddings_positive: Any, margin: Any = 1.0) -> Tensor:
    distances = raw.Sqrt(reduce_sum(raw.SquaredDifference(embeddings_anchor, embeddings_positive), 1))
    alike = cast(labels, dtypes.float32)
    losses = alike * raw.Square(distances) + (1 - alike) * raw.Square(raw.Maximum(margin - distances, 0))
    return reduce_mean(losses, name="contrastive_loss")


def triplet_semihard_loss(labels: Any, embeddings: Any, margin: Any = 1.0) -> Tensor:
    """Each positive meets the nearest negative that lies beyond it, or else the farthest (Schroff et al., 2015)."""
    distances, (positive, negative) = pairwise_distance(embeddings, squared=True), _pair_masks(labels)
    beyond = negative[:, None] * cast(distances[:, None] > distances[:, :, None], dtypes.float32)
    any_beyond = reduce_max(beyond, -1)
    nearest, farthest = _masked_extreme(distances[:, None], beyond, False), _masked_extreme(distances, negative, True)
    rivals = any_beyond * nearest + (1 - any_beyond) * farthest[:, None]
    total = reduce_sum(raw.Maximum((margin + distances - rivals) * positive, 0))
    return raw.RealDiv(total, reduce_sum(positive), name="triplet_semihard_loss")


def npairs_loss(
    labels: Any, embeddings_anchor: Any, embeddings_positive: Any, reg_lambda: Any = 0.002, print_losses: bool = False
) -> Tensor:
    """Sohn, 2016."""
    anchor, positive = (
        reduce_mean(reduce_sum(raw.Square(each), 1)) for each in (embeddings_anchor, embeddings_positive)
    )
    same, logits = _same_class(labels), matmul(embeddings_anchor, embeddings_positive, transpose_b=True)
    entropy = reduce_mean(softmax_cross_entropy_with_logits(labels=same / reduce_sum(same, 1, True), logits=logits))
    if print_losses:
        entropy = raw.Print(entropy, ["cross entropy:", entropy])
    return 0.25 * reg_lambda * (anchor + positive) + entropy


def lifted_struct_loss(labels: Any, embeddings: Any, margin: Any = 1.0) -> Tensor:
    """Song et al., 2016."""
    distances, (positive, negative) = pairwise_distance(embeddings), _pair_masks(labels)
    nearness = margin - distances
    # Each example's negatives are summed relative to the nearest of them, so that no exponential overflows.
    peaks = raw.StopGradient(_masked_extreme(nearness, negative, True))
    sums = reduce_sum(raw.Exp((nearness - peaks[:, None]) * negative) * negative, 1)
    shared = raw.Maximum(peaks[:, None], peaks)
    scaled = sums * raw.Exp(peaks - shared)
    losses = shared + raw.Log(scaled + raw.Transpose(scaled, [1, 0])) + distances
    total = reduce_sum(raw.Square(raw.Maximum(losses * positive, 0)))
    return raw.RealDiv(total, 2 * reduce_sum(positive), name="liftedstruct_loss")
