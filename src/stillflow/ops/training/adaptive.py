"""Updates that scale each element's step by the size of its past gradients."""

from collections.abc import Callable
from typing import Any

from stillflow.graph.releases import Change
from stillflow.ops import Array, Namespace
from stillflow.ops.training.forms import Update, blend, update


def _corrected_rate(xp: Namespace, lr: Array, beta1_power: Array, beta2_power: Array) -> Array:
    return lr[()] * xp.sqrt(1 - beta2_power[()]) / (1 - beta1_power[()])


def _descend(xp: Namespace, var: Array, direction: Array, squares: Array, rate: Array, epsilon: Array) -> None:
    scale = xp.sqrt(squares)
    scale += epsilon
    change = direction * rate
    change /= scale
    var -= change


@update("var m v", "beta1_power beta2_power lr beta1 beta2 epsilon grad", sparse=False)
class Adam(Update):
    use_nesterov: bool = False

    def step(self, xp: Namespace, var: Array, m: Array, v: Array, *operands: Array) -> None:
        beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad = operands
        blend(m, grad, beta1)
        blend(v, grad * grad, beta2)
        direction = m * beta1 + grad * (1 - beta1) if self.use_nesterov else m
        _descend(xp, var, direction, v, _corrected_rate(xp, lr, beta1_power, beta2_power), epsilon)

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., None] | None:
        if not hasattr(xp, "torch") or self.use_nesterov or not self.T.is_floating:
            return None
        # PyTorch's one-pass kernel corrects the bias in another way, but no longer does after so many steps.
        steps = [xp.full((), 1e30, "float32")]

        def fused(*inputs: Array) -> None:
            var, m, v, *scalars, grad = inputs
            self.check(inputs, var.shape)
            beta1_power, beta2_power, lr, beta1, beta2, epsilon = (xp.to_numpy(scalar).item() for scalar in scalars)
            if not all(0 <= decay < 1 for decay in (beta1_power, beta2_power, beta1, beta2)):
                return self.step(xp, *inputs)
            rate = lr * (1 - beta2_power) ** 0.5 / (1 - beta1_power)
            xp.torch._fused_adam_(
                [var], [grad.contiguous()], [m], [v], [], steps,
                lr=rate, beta1=beta1, beta2=beta2, eps=epsilon, weight_decay=0.0, amsgrad=False, maximize=False,
            )  # fmt: skip

        return fused


@update("var m v vhat", "beta1_power beta2_power lr beta1 beta2 epsilon grad", sparse=False, reference=False)
class AdamWithAmsgrad(Update):
    def step(self, xp: Namespace, var: Array, m: Array, v: Array, vhat: Array, *operands: Array) -> None:
        beta1_power, beta2_power, lr, beta1, beta2, epsilon, grad = operands
        blend(m, grad, beta1)
        blend(v, grad * grad, beta2)
        vhat[...] = xp.maximum(vhat, v)
        _descend(xp, var, m, vhat, _corrected_rate(xp, lr, beta1_power, beta2_power), epsilon)


@update("var m v", "beta1_power lr beta1 beta2 epsilon grad", sparse=False)
class AdaMax(Update):
    def step(self, xp: Namespace, var: Array, m: Array, v: Array, *operands: Array) -> None:
        beta1_power, lr, beta1, beta2, epsilon, grad = operands
        blend(m, grad, beta1)
        v[...] = xp.maximum(v * beta2, xp.abs(grad))
        xp.subtract_product(var, m / (v + epsilon), lr / (1 - beta1_power))


@update("var accum", "lr grad")
class Adagrad(Update):
    update_slots: bool = True

    def step(self, xp: Namespace, var: Array, accum: Array, lr: Array, grad: Array) -> None:
        if self.update_slots:
            accum += grad * grad
        xp.subtract_product(var, grad / xp.sqrt(accum), lr)


@update("var accum", "lr epsilon grad")
class AdagradV2(Update):
    update_slots: bool = True

    def step(self, xp: Namespace, var: Array, accum: Array, lr: Array, epsilon: Array, grad: Array) -> None:
        if self.update_slots:
            accum += grad * grad
        _descend(xp, var, grad, accum, lr, epsilon)


@update("var accum accum_update", "lr rho epsilon grad")
class Adadelta(Update):
    def step(self, xp: Namespace, var: Array, accum: Array, accum_update: Array, *operands: Array) -> None:
        lr, rho, epsilon, grad = operands
        blend(accum, grad * grad, rho)
        change = xp.sqrt((accum_update + epsilon) / (accum + epsilon))
        change *= grad
        blend(accum_update, change * change, rho)
        if not Change.CORRECTED_ADADELTA:
            change = xp.sqrt((accum_update + epsilon) / (accum + epsilon)) * grad
        xp.subtract_product(var, change, lr)


def _descend_with_momentum(xp: Namespace, var: Array, mom: Array, variance: Array, *operands: Array) -> None:
    lr, _, momentum, epsilon, grad = operands
    change = grad * lr
    change /= xp.sqrt(variance + epsilon)
    xp.scale_and_add(mom, momentum, change)
    var -= mom


@update("var ms mom", "lr rho momentum epsilon grad")
class RMSProp(Update):
    def step(self, xp: Namespace, var: Array, ms: Array, mom: Array, *operands: Array) -> None:
        _, rho, _, _, grad = operands
        blend(ms, grad * grad, rho)
        _descend_with_momentum(xp, var, mom, ms, *operands)


@update("var mg ms mom", "lr rho momentum epsilon grad")
class CenteredRMSProp(Update):
    def step(self, xp: Namespace, var: Array, mg: Array, ms: Array, mom: Array, *operands: Array) -> None:
        _, rho, _, _, grad = operands
        blend(ms, grad * grad, rho)
        blend(mg, grad, rho)
        _descend_with_momentum(xp, var, mom, ms - mg * mg, *operands)
