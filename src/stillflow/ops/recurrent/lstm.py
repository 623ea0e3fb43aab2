"""One step of an LSTM as an op, and a whole sequence as another.

The columns of `w` are the input gate, the cell input, the forget gate and the output gate. As in TensorFlow, gradients
come in through `cs` and `h` alone, and pass through the clip as if it were not there.
"""

from typing import Any

import numpy as np

from stillflow.graph.dtypes import FLOATS
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_for_missing


def typed(names: str) -> str:
    return ", ".join(f"{name}: T" for name in names.split())


_INPUTS, _RESULTS = "x cs_prev h_prev w wci wcf wco b", "i cs f o ci co"


class _Forward(Op):
    forget_bias: float = 1.0
    cell_clip: float = 3.0
    use_peephole: bool = False

    def step(self, xp: Namespace, gates: Array, cs_prev: Array, wci: Array, wcf: Array, wco: Array) -> list[Array]:
        units = cs_prev.shape[1]
        i, ci, f, o = (gates[:, part * units : (part + 1) * units] for part in range(4))
        if self.use_peephole:
            i, f = i + cs_prev * wci, f + cs_prev * wcf
        i, ci, f = xp.sigmoid(i), xp.tanh(ci), xp.sigmoid(f + self.forget_bias)
        cs = i * ci + f * cs_prev
        if self.cell_clip > 0:
            limit = xp.ones_like(cs) * self.cell_clip
            cs = xp.maximum(xp.minimum(cs, limit), -limit)
        o, co = xp.sigmoid(o + cs * wco if self.use_peephole else o), xp.tanh(cs)
        return [i, cs, f, o, ci, co, o * co]

    def state_gradients(self, node: Operation, gradients: tuple[Any, ...]) -> list[Tensor]:
        return zeros_for_missing([node.outputs[1], node.outputs[6]], (gradients[1], gradients[6]))


def _check_sizes(x: Array, cs_prev: Array, h_prev: Array, w: Array, b: Array) -> None:
    (batch, depth), units = x.shape[-2:], cs_prev.shape[1]
    for name, given, wanted in [
        ("cs_prev", cs_prev, (batch, units)),
        ("h_prev", h_prev, (batch, units)),
        ("w", w, (depth + units, 4 * units)),
        ("b", b, (4 * units,)),
    ]:
        if tuple(given.shape) != wanted:
            raise invalid(f"{name} must have shape {wanted}, but has {tuple(given.shape)}")


class _Backward(Op):
    use_peephole: bool

    def step(self, xp: Namespace, cs_prev: Array, peepholes: Any, results: Any, dcs: Array, dh: Array) -> list[Array]:
        """The gradients of the last memory, of the gates and of the three peepholes."""
        (i, cs, f, o, ci, co), (wci, wcf, wco) = results, peepholes
        do = dh * co * o * (1 - o)
        dcs = dcs + dh * o * (1 - co * co)
        if self.use_peephole:
            dcs = dcs + do * wco
        di, df = dcs * ci * i * (1 - i), dcs * cs_prev * f * (1 - f)
        dgates = xp.concatenate([di, dcs * i * (1 - ci * ci), df, do], 1)
        if not self.use_peephole:
            return [dcs * f, dgates, *map(xp.zeros_like, peepholes)]
        sums = (xp.sum(product, 0) for product in (di * cs_prev, df * cs_prev, do * cs))
        return [dcs * f + di * wci + df * wcf, dgates, *sums]


@op(typed(_INPUTS), typed(f"{_RESULTS} h"), T=FLOATS)
class LSTMBlockCell(_Forward):
    def shape_rule(self, x: Spec, cs_prev: Spec, *_: Spec) -> list[Shape]:
        return [Shape([x.shape.with_rank(2)[0], cs_prev.shape.with_rank(2)[1]])] * 7

    def kernel(self, xp: Namespace, x: Array, cs_prev: Array, h_prev: Array, w: Array, *rest: Array) -> list[Array]:
        *peepholes, b = rest
        _check_sizes(x, cs_prev, h_prev, w, b)
        return self.step(xp, xp.matmul(xp.concatenate([x, h_prev], 1), w) + b, cs_prev, *peepholes)

    def grad(self, node: Operation, *gradients: Any) -> tuple[Tensor, ...]:
        x, _, h_prev, w = node.inputs[:4]
        dcs, dgates, *dpeepholes = raw.LSTMBlockCellGrad(
            *node.inputs, *node.outputs[:6], *self.state_gradients(node, gradients), use_peephole=self.use_peephole
        )
        depth = x.static_shape[1] or raw.Shape(x)[1]
        dboth = raw.MatMul(dgates, w, transpose_b=True)
        dw = raw.MatMul(raw.ConcatV2([x, h_prev], 1), dgates, transpose_a=True)
        return dboth[:, :depth], dcs, dboth[:, depth:], dw, *dpeepholes, raw.BiasAddGrad(dgates)


@op(typed(f"{_INPUTS} {_RESULTS} cs_grad h_grad"), typed("cs_prev_grad dicfo wci_grad wcf_grad wco_grad"), T=FLOATS)
class LSTMBlockCellGrad(_Backward):
    def shape_rule(self, x: Spec, cs_prev: Spec, h_prev: Spec, w: Spec, *rest: Spec) -> list[Shape]:
        return [cs_prev.shape, Shape([x.shape[0], w.shape[1]]), *(peephole.shape for peephole in rest[:3])]

    def kernel(self, xp: Namespace, x: Array, cs_prev: Array, h_prev: Array, w: Array, *rest: Array) -> list[Array]:
        return self.step(xp, cs_prev, rest[:3], rest[4:10], *rest[10:])


def _checked_length(seq_len_max: int, x: Array) -> int:
    if not 0 <= seq_len_max <= len(x):
        raise invalid(f"seq_len_max is {seq_len_max}, but x has {len(x)} steps")
    return seq_len_max


@op(f"seq_len_max: int64, {typed(_INPUTS)}", typed(f"{_RESULTS} h"), T=FLOATS, static="seq_len_max", on="numpy")
class BlockLSTM(_Forward):
    def shape_rule(self, seq_len_max: Spec, x: Spec, cs_prev: Spec, *_: Spec) -> list[Shape]:
        return [x.shape.with_rank(3).with_dim(2, cs_prev.shape.with_rank(2)[1])] * 7

    def kernel(self, xp: Namespace, seq_len_max: int, x: Array, cs: Array, h: Array, w: Array, *rest: Array) -> Any:
        *peepholes, b = rest
        _check_sizes(x, cs, h, w, b)
        steps, depth = _checked_length(seq_len_max, x), x.shape[2]
        results = np.zeros((7, len(x), *cs.shape), x.dtype)
        for time, gates in enumerate(np.tensordot(x[:steps], w[:depth], 1) + b):
            results[:, time] = _, cs, *_, h = self.step(xp, gates + h @ w[depth:], cs, *peepholes)
        return list(results)

    def grad(self, node: Operation, *gradients: Any) -> tuple[Tensor | None, ...]:
        incoming = self.state_gradients(node, gradients)
        return None, *raw.BlockLSTMGrad(*node.inputs, *node.outputs, *incoming, use_peephole=self.use_peephole)


@op(
    f"seq_len_max: int64, {typed(f'{_INPUTS} {_RESULTS} h cs_grad h_grad')}",
    typed(" ".join(f"{name}_grad" for name in _INPUTS.split())),
    T=FLOATS,
    static="seq_len_max",
    on="numpy",
)
class BlockLSTMGrad(_Backward):
    def shape_rule(self, seq_len_max: Spec, *inputs: Spec) -> list[Shape]:
        return [each.shape for each in inputs[:8]]

    def kernel(self, xp: Namespace, seq_len_max: int, x: Array, cs: Array, h: Array, w: Array, *rest: Array) -> Any:
        peepholes, results, (outputs, cs_grad, h_grad), depth = rest[:3], rest[4:10], rest[10:], x.shape[2]
        dgates, dpeepholes = np.zeros((*x.shape[:2], w.shape[1]), x.dtype), np.zeros_like(peepholes)
        dcs, dh = np.zeros_like(cs), np.zeros_like(h)
        for time in reversed(range(_checked_length(seq_len_max, x))):
            before, now = results[1][time - 1] if time else cs, [each[time] for each in results]
            dcs, dgates[time], *more = self.step(xp, before, peepholes, now, dcs + cs_grad[time], dh + h_grad[time])
            dh = dgates[time] @ w[depth:].T
            dpeepholes += more
        both = np.concatenate([x, np.concatenate([h[None], outputs])[:-1]], 2)
        dw = np.tensordot(both, dgates, ([0, 1], [0, 1]))
        return [np.tensordot(dgates, w[:depth].T, 1), dcs, dh, dw, *dpeepholes, dgates.sum((0, 1))]
