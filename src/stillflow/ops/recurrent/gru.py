"""One step of a GRU as an op. As in TensorFlow, gradients come in through `h` alone."""

from typing import Any

from stillflow.graph.dtypes import FLOATS
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing
from stillflow.ops.recurrent.lstm import typed

_INPUTS = "x h_prev w_ru w_c b_ru b_c"


@op(typed(_INPUTS), typed("r u c h"), T=FLOATS)
class GRUBlockCell(Op):
    def shape_rule(self, x: Spec, h_prev: Spec, *_: Spec) -> list[Shape]:
        return [Shape([x.shape.with_rank(2)[0], h_prev.shape.with_rank(2)[1]])] * 4

    def kernel(self, xp: Namespace, x: Array, h: Array, w_ru: Array, w_c: Array, b_ru: Array, b_c: Array) -> Any:
        gates = xp.sigmoid(xp.matmul(xp.concatenate([x, h], 1), w_ru) + b_ru)
        r, u = gates[:, : h.shape[1]], gates[:, h.shape[1] :]
        c = xp.tanh(xp.matmul(xp.concatenate([x, r * h], 1), w_c) + b_c)
        return [r, u, c, c + u * (h - c)]

    def grad(self, node: Operation, *gradients: Any) -> tuple[Tensor, ...]:
        x, h = node.inputs[:2]
        incoming = zeros_for_missing(list(node.outputs[3:]), gradients[3:])
        dx, dh, dc, dgates = raw.GRUBlockCellGrad(*node.inputs, *node.outputs[:3], *incoming)
        dw_ru = raw.MatMul(raw.ConcatV2([x, h], 1), dgates, transpose_a=True)
        dw_c = raw.MatMul(raw.ConcatV2([x, node.outputs[0] * h], 1), dc, transpose_a=True)
        return dx, dh, dw_ru, dw_c, raw.BiasAddGrad(dgates), raw.BiasAddGrad(dc)


@op(typed(f"{_INPUTS} r u c d_h"), typed("d_x d_h_prev d_c_bar d_r_bar_u_bar"), T=FLOATS)
class GRUBlockCellGrad(Op):
    def shape_rule(self, x: Spec, h_prev: Spec, w_ru: Spec, *_: Spec) -> list[Shape]:
        return [x.shape, h_prev.shape, h_prev.shape, Shape([x.shape[0], w_ru.shape[1]])]

    def kernel(self, xp: Namespace, x: Array, h: Array, w_ru: Array, w_c: Array, *rest: Array) -> list[Array]:
        (r, u, c, dh), depth = rest[2:], x.shape[1]
        dc = dh * (1 - u) * (1 - c * c)
        through_c = xp.matmul(dc, xp.transpose(w_c, [1, 0]))
        dgates = xp.concatenate([through_c[:, depth:] * h * r * (1 - r), dh * (h - c) * u * (1 - u)], 1)
        through_gates = xp.matmul(dgates, xp.transpose(w_ru, [1, 0]))
        dx = through_c[:, :depth] + through_gates[:, :depth]
        return [dx, dh * u + through_c[:, depth:] * r + through_gates[:, depth:], dc, dgates]
