"""Updates with L1 and L2 penalties of their own, which can make weights exactly zero."""

from stillflow.graph.releases import Change
from stillflow.ops import Array, Namespace, invalid
from stillflow.ops.training.forms import Update, update


def _shrink(xp: Namespace, x: Array, amount: Array) -> Array:
    """Moves towards zero, and stops there."""
    return xp.sign(x) * xp.maximum(xp.abs(x) - amount, 0)


class _Proximal(Update):
    def descend(self, xp: Namespace, var: Array, rate: Array, l1: Array, l2: Array, grad: Array) -> None:
        moved = _shrink(xp, var - grad * rate, rate * xp.maximum(l1, 0)) / (1 + rate * l2)
        is_spared = var.ndim == 1 and "Sparse" in self.signature.type  # by the fault of old releases
        if not is_spared and not Change.PROXIMAL_L1_KEEPS_SIGNS:
            moved = xp.where(l1 > 0, xp.abs(moved), moved)
        var[...] = moved


def _check_rate_and_penalties(lr: Array, **penalties: Array) -> None:
    if not lr > 0:
        raise invalid(f"lr is not a positive scalar: {lr}")
    for name, strength in penalties.items():
        if not strength >= 0:
            raise invalid(f"{name} regularization strength is not a non-negative scalar: {strength}")


@update("var", "alpha l1 l2 delta")
class ProximalGradientDescent(_Proximal):
    def step(self, xp: Namespace, var: Array, alpha: Array, l1: Array, l2: Array, delta: Array) -> None:
        self.descend(xp, var, alpha, l1, l2, delta)


@update("var accum", "lr l1 l2 grad")
class ProximalAdagrad(_Proximal):
    def step(self, xp: Namespace, var: Array, accum: Array, lr: Array, l1: Array, l2: Array, grad: Array) -> None:
        _check_rate_and_penalties(lr, l1=l1, l2=l2)
        accum += grad * grad
        self.descend(xp, var, lr / xp.sqrt(accum), l1, l2, grad)


@update("var gradient_accumulator gradient_squared_accumulator", "grad lr l1 l2 global_step")
class AdagradDA(Update):
    def step(self, xp: Namespace, var: Array, total: Array, squares: Array, *operands: Array) -> None:
        grad, lr, l1, l2, global_step = operands
        steps = xp.astype(global_step, xp.dtype(var))
        total += grad
        squares += grad * grad
        var[...] = -lr * _shrink(xp, total, steps * xp.maximum(l1, 0)) / (l2 * steps * lr + xp.sqrt(squares))


@update("var accum linear", "grad lr l1 l2 l2_shrinkage lr_power")
class FtrlV2(Update):
    def step(self, xp: Namespace, var: Array, accum: Array, linear: Array, *operands: Array) -> None:
        grad, lr, l1, l2, l2_shrinkage, lr_power = operands
        _check_rate_and_penalties(lr, l1=l1, l2=l2, l2_shrinkage=l2_shrinkage)
        if not lr_power <= 0:
            raise invalid(f"lr_power is not a non-positive scalar: {lr_power}")
        before = xp.power(accum, -lr_power)
        is_old = self.signature.type.endswith("V2") and not Change.FTRL_ACCUMULATES_PLAIN_GRADIENTS

        def squares() -> Array:
            counted = grad + 2 * l2_shrinkage * var if is_old else grad
            return counted * counted

        after = xp.power(accum + squares(), -lr_power)
        linear += grad + (2 * l2_shrinkage - (after - before) / lr) * var
        var[...] = xp.where(xp.abs(linear) > l1, (l1 * xp.sign(linear) - linear) / (after / lr + 2 * l2), 0)
        accum += squares()  # Old releases take the shrinkage of the new weights here.


@update("var accum linear", "grad lr l1 l2 lr_power")
class Ftrl(FtrlV2):
    def step(self, xp: Namespace, var: Array, accum: Array, linear: Array, *operands: Array) -> None:
        *first, lr_power = operands
        super().step(xp, var, accum, linear, *first, xp.zeros_like(lr_power), lr_power)
