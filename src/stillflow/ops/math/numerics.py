"""The op that stops a run at the first NaN or infinity."""

from stillflow.graph.dtypes import FLOATS
from stillflow.ops import Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw


@op("tensor: T", "output: T", T=FLOATS, stateful=True)
class CheckNumerics(Op):
    message: str

    def shape_rule(self, tensor: Spec) -> Shape:
        return tensor.shape

    def kernel(self, xp: Namespace, tensor: Array) -> Array:
        if not xp.isfinite(tensor).all():
            found = [word for word, test in (("Inf", xp.isinf), ("NaN", xp.isnan)) if test(tensor).any()]
            raise invalid(f"{self.message} : Tensor had {' and '.join(found)} values")
        return tensor

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        message = f"Not a number (NaN) or infinity (Inf) values detected in gradient. {self.message}"
        return raw.CheckNumerics(dy, message=message)
