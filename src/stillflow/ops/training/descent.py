"""Gradient descent, with and without momentum."""

from stillflow.ops import Array, Namespace
from stillflow.ops.training.forms import Update, blend, update


@update("var", "alpha delta", sparse=False)
class GradientDescent(Update):
    def step(self, xp: Namespace, var: Array, alpha: Array, delta: Array) -> None:
        xp.subtract_product(var, delta, alpha)


@update("var accum", "lr grad momentum")
class Momentum(Update):
    use_nesterov: bool = False

    def step(self, xp: Namespace, var: Array, accum: Array, lr: Array, grad: Array, momentum: Array) -> None:
        xp.scale_and_add(accum, momentum, grad)
        xp.subtract_product(var, grad + accum * momentum if self.use_nesterov else accum, lr)


@update("var accum", "lr grad momentum", reference=False)
class KerasMomentum(Update):
    use_nesterov: bool = False

    def step(self, xp: Namespace, var: Array, accum: Array, lr: Array, grad: Array, momentum: Array) -> None:
        descent = grad * -lr
        xp.scale_and_add(accum, momentum, descent)
        var += accum * momentum + descent if self.use_nesterov else accum


@update("var m", "lr alpha sign_decay beta grad", sparse=False)
class AddSign(Update):
    def step(self, xp: Namespace, var: Array, m: Array, *operands: Array) -> None:
        lr, base, sign_decay, beta, grad = operands
        blend(m, grad, beta)
        agreement = sign_decay * xp.sign(grad) * xp.sign(m)
        xp.subtract_product(var, self.factor(xp, base, agreement) * grad, lr)

    def factor(self, xp: Namespace, base: Array, agreement: Array) -> Array:
        return base + agreement


@update("var m", "lr logbase sign_decay beta grad", sparse=False)
class PowerSign(AddSign):
    def factor(self, xp: Namespace, base: Array, agreement: Array) -> Array:
        return xp.exp(base * agreement)
