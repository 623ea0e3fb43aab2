"""Activation functions, each with the op that applies its slope."""

from collections.abc import Callable
from typing import Any

from stillflow.graph.dtypes import FLOATS, REAL
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import zeros_like

_SELU_SCALE = 1.0507009873554805
_SELU_DEPTH = 1.7580993408473768  # how far below zero the function falls


class _Activation(Op):
    def shape_rule(self, features: Spec) -> Shape:
        return features.shape


class _TimesSlope(Op):
    """Multiplies gradients by an activation's slope, which it finds from that activation's input or output."""

    def shape_rule(self, gradients: Spec, point: Spec) -> Shape:
        return gradients.shape.merge(point.shape)

    def kernel(self, xp: Namespace, gradients: Array, point: Array) -> Array:
        if gradients.shape != point.shape:
            raise invalid(f"Inputs must have the same size and shape: {list(gradients.shape)} != {list(point.shape)}")
        return self.times_slope(xp, gradients, point)

    def grad(self, node: Operation, dy: Tensor) -> tuple[Tensor, Tensor]:
        gradients, point = node.inputs
        attrs = {name: getattr(self, name) for name in self.signature.attrs}
        return getattr(raw, node.type)(dy, point, **attrs), self.curvature(dy, gradients, point)

    def curvature(self, dy: Tensor, gradients: Tensor, point: Tensor) -> Tensor:
        """The gradient for `point`. It is zero for a function made of straight pieces."""
        return zeros_like(point)


@op("features: T", "activations: T", T=REAL, on="size", fresh=True)
class Relu(_Activation):
    def kernel(self, xp: Namespace, features: Array) -> Array:
        return xp.relu(features)

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any]:
        return xp.relu

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.ReluGrad(dy, node.outputs[0])


@op("gradients: T, features: T", "backprops: T", T=REAL, on="size", fresh=True)
class ReluGrad(_TimesSlope):
    def times_slope(self, xp: Namespace, gradients: Array, features: Array) -> Array:
        return xp.where_positive(features, gradients)


@op("features: T", "activations: T", T=REAL, on="size", fresh=True)
class Relu6(_Activation):
    def kernel(self, xp: Namespace, features: Array) -> Array:
        return xp.minimum(xp.relu(features), 6)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.Relu6Grad(dy, node.outputs[0])


@op("gradients: T, features: T", "backprops: T", T=REAL, on="size", fresh=True)
class Relu6Grad(_TimesSlope):
    def times_slope(self, xp: Namespace, gradients: Array, features: Array) -> Array:
        return gradients * ((features > 0) & (features < 6))


@op("features: T", "activations: T", T=FLOATS, on="size", fresh=True)
class LeakyRelu(_Activation):
    alpha: float = 0.2

    def kernel(self, xp: Namespace, features: Array) -> Array:
        return (xp.maximum if self.alpha <= 1 else xp.minimum)(features, features * self.alpha)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.LeakyReluGrad(dy, node.inputs[0], alpha=self.alpha)


@op("gradients: T, features: T", "backprops: T", T=FLOATS, on="size", fresh=True)
class LeakyReluGrad(_TimesSlope):
    alpha: float = 0.2

    def times_slope(self, xp: Namespace, gradients: Array, features: Array) -> Array:
        return xp.where(features > 0, gradients, gradients * self.alpha)


@op("features: T", "activations: T", T=FLOATS, on="size", fresh=True)
class Elu(_Activation):
    def kernel(self, xp: Namespace, features: Array) -> Array:
        return xp.relu(features) + xp.expm1(xp.minimum(features, 0))

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.EluGrad(dy, node.outputs[0])


@op("gradients: T, outputs: T", "backprops: T", T=FLOATS, on="size", fresh=True)
class EluGrad(_TimesSlope):
    def times_slope(self, xp: Namespace, gradients: Array, outputs: Array) -> Array:
        return gradients * (xp.minimum(outputs, 0) + 1)

    def curvature(self, dy: Tensor, gradients: Tensor, point: Tensor) -> Tensor:
        return raw.ReluGrad(dy * gradients, -point)


@op("features: T", "activations: T", T=FLOATS, on="size", fresh=True)
class Selu(_Activation):
    def kernel(self, xp: Namespace, features: Array) -> Array:
        return xp.relu(features) * _SELU_SCALE + xp.expm1(xp.minimum(features, 0)) * _SELU_DEPTH

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SeluGrad(dy, node.outputs[0])


@op("gradients: T, outputs: T", "backprops: T", T=FLOATS, on="size", fresh=True)
class SeluGrad(EluGrad):
    def times_slope(self, xp: Namespace, gradients: Array, outputs: Array) -> Array:
        return xp.where(outputs < 0, gradients * (outputs + _SELU_DEPTH), gradients * _SELU_SCALE)


@op("features: T", "activations: T", T=FLOATS, on="size", fresh=True)
class Softplus(_Activation):
    def kernel(self, xp: Namespace, features: Array) -> Array:
        # NumPy vectorises neither `logaddexp` nor `log1p`. The last term puts back what adding 1 rounded away.
        small = xp.exp(-xp.abs(features))
        total = 1 + small
        return xp.relu(features) + (xp.log(total) + (small - (total - 1)) / total)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SoftplusGrad(dy, node.inputs[0])


@op("gradients: T, features: T", "backprops: T", T=FLOATS, on="size", fresh=True)
class SoftplusGrad(_TimesSlope):
    def times_slope(self, xp: Namespace, gradients: Array, features: Array) -> Array:
        return gradients * xp.sigmoid(features)

    def curvature(self, dy: Tensor, gradients: Tensor, point: Tensor) -> Tensor:
        return raw.SoftplusGrad(raw.SoftplusGrad(dy * gradients, point), -point)


@op("features: T", "activations: T", T=FLOATS, on="size", fresh=True)
class Softsign(_Activation):
    def kernel(self, xp: Namespace, features: Array) -> Array:
        return features / (xp.abs(features) + 1)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.SoftsignGrad(dy, node.inputs[0])


@op("gradients: T, features: T", "backprops: T", T=FLOATS, on="size", fresh=True)
class SoftsignGrad(_TimesSlope):
    def times_slope(self, xp: Namespace, gradients: Array, features: Array) -> Array:
        return gradients / xp.square(xp.abs(features) + 1)

    def curvature(self, dy: Tensor, gradients: Tensor, point: Tensor) -> Tensor:
        return raw.SoftsignGrad(dy * gradients, point) * raw.Sign(point) * -2 / (abs(point) + 1)
