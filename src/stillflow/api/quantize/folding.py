"""`FoldBatchNorms`: moves each batch norm into the weights and bias of the layer before it.

In training the first product stays, to give the batch's statistics. The folded weights are then scaled by the moving
variance, which changes slowly, and the output is corrected back to the batch's. After `freeze_batch_norm_delay`
steps the averages stop moving and replace the batch's statistics. See Krishnamoorthi, arXiv:1806.08342.
"""

import posixpath
from typing import Any, NamedTuple

from stillflow.api.control_flow.branches import cond
from stillflow.api.graphs.copying import copy_of
from stillflow.api.quantize.common import FUSED_NORMS, CreateOrGetQuantizationStep, RerouteTensor, scope_of
from stillflow.api.quantize.norms import Average, Norm, find_norms
from stillflow.graph.graph import Graph
from stillflow.graph.registry import RegisterGradient
from stillflow.ops import Operation, Tensor, raw

_STATISTICS_GRADIENT = "FoldFusedBatchNormGrad"


class _Correction(NamedTuple):
    of_weights: Tensor
    of_output: Tensor
    offset: Tensor


def FoldBatchNorms(graph: Graph, is_training: bool, freeze_batch_norm_delay: int | None = None) -> None:
    with graph.as_default():
        for norm in find_norms(graph):
            with graph.name_scope(scope_of(norm.product.name)), graph.building_in(norm.op.region):
                _fold(norm, is_training, freeze_batch_norm_delay)


def _fold(norm: Norm, is_training: bool, freeze_delay: int | None) -> None:
    product, graph = norm.product, norm.op.graph
    is_fused = norm.op.type in FUSED_NORMS
    averages = Average.following(norm.mean), Average.following(norm.variance)
    if is_fused and norm.op.attrs["is_training"]:
        norm = norm._replace(variance=_population_variance(norm))
    with graph.name_scope("BatchNorm_Fold" if is_fused else scope_of(product.name)):
        if is_fused:
            factor = norm.op.inputs[1] * raw.Rsqrt(norm.variance + norm.epsilon)
            bias = raw.Sub(norm.op.inputs[2], norm.mean * factor, name="bias")
        else:
            factor, bias = norm.op.inputs[0].op.inputs[1], norm.op.inputs[1]
        correction = None
        if is_training and averages[0] and averages[1]:
            with graph.name_scope("batch_norm_correction"):
                correction = _correction(norm, averages[0], averages[1], freeze_delay)
        factor = _along_weights(product, factor, "scale_reshape")
        rescaling = correction and _along_weights(product, correction.of_weights, "correction_reshape")
    weights = product.inputs[1]
    if rescaling is not None:
        weights = raw.Mul(rescaling, weights, name="correction_mult")
    output = _folded(product, [product.inputs[0], raw.Mul(weights, factor, name="mul_fold")], product.name)
    if to_space := norm.to_space:
        name = scope_of(product.name) + posixpath.basename(to_space.name) if is_fused else to_space.name
        output = _folded(to_space, [output, *to_space.inputs[1:]], name)
    if correction:
        output = raw.Mul(_along_output(product, correction.of_output), output, name="post_conv_mul")
        output = raw.Add(output, _along_output(product, correction.offset), name="correction_add")
    RerouteTensor(raw.Add(output, _along_output(product, bias), name="add_fold"), norm.output)


def _folded(op: Operation, inputs: list[Tensor], name: str) -> Tensor:
    with op.graph.name_scope(None):
        return copy_of(op, op.graph, op.graph.unique_name(f"{name}_Fold"), inputs).outputs[0]


def _along_weights(product: Operation, channels: Tensor, name: str) -> Tensor:
    if product.type == "DepthwiseConv2dNative":
        return raw.Reshape(channels, product.inputs[1].shape.as_list()[2:], name=name)
    return raw.Reshape(channels, [-1, 1], name=name) if product.attrs.get("transpose_b") else channels


def _along_output(product: Operation, channels: Tensor) -> Tensor:
    return raw.Reshape(channels, [-1, 1, 1]) if product.attrs.get("data_format") == "NCHW" else channels


def _count(op: Operation) -> Tensor:
    """How many values each of a fused norm's statistics covers."""
    return raw.Cast(raw.Size(op.inputs[0]) // raw.Size(op.inputs[1]), DstT=op.outputs[1].dtype)


def _population_variance(norm: Norm) -> Tensor:
    """The fused op normalises by this one, but gives the sample variance."""
    op = norm.op
    op.attrs["_gradient_op_type"] = _STATISTICS_GRADIENT
    with op.graph.name_scope(scope_of(op.name)):
        count = _count(op)
        return raw.Mul(norm.variance, (count - 1) / count, name="Undo_Bessel_Correction")


@RegisterGradient(_STATISTICS_GRADIENT)
def _through_statistics(op: Operation, dy: Any, d_mean: Tensor, d_variance: Tensor, *reserved: Any) -> list[Any]:
    shape = [-1, 1, 1] if op.attrs["data_format"] == "NCHW" else [-1]
    mean, d_mean, d_variance = (raw.Reshape(each, shape) for each in (op.outputs[1], d_mean, d_variance))
    count = _count(op)
    return [d_mean / count + (op.inputs[0] - mean) * (2 * d_variance / (count - 1)), None, None, None, None]


def _correction(norm: Norm, mean: Average, variance: Average, freeze_delay: int | None) -> _Correction:
    moving, present = (raw.Rsqrt(each + norm.epsilon) for each in (variance.value, norm.variance))
    scale = raw.Identity(raw.RealDiv(moving, present, name="scale_compute"), name="correction_scale")
    undoing = raw.Reciprocal(scale, name="reciprocal_compute")
    gamma = raw.OnesLike(scale) if norm.gamma is None else norm.gamma
    offset = raw.Mul(gamma, norm.mean * present - mean.value * moving, name="offset_compute")
    if freeze_delay is None:
        return _Correction(scale, undoing, raw.ZerosLike(offset))
    is_frozen = raw.GreaterEqual(CreateOrGetQuantizationStep(), freeze_delay, name="use_moving_average")
    _stop_when(is_frozen, mean, "freeze_moving_mean")
    _stop_when(is_frozen, variance, "freeze_moving_var")
    return _Correction(
        scale,
        cond(is_frozen, lambda: raw.OnesLike(undoing), lambda: undoing, name="correction_recip"),
        cond(is_frozen, lambda: offset, lambda: raw.ZerosLike(offset), name="correction_offset"),
    )


def _stop_when(is_frozen: Tensor, average: Average, name: str) -> None:
    rate = average.update.inputs[1]
    average.update._update_input(1, cond(is_frozen, lambda: raw.ZerosLike(rate), lambda: rate, name=name))
