"""The bases of ops that work element by element."""

from collections.abc import Callable
from typing import Any, ClassVar

from stillflow.ops import Array, Namespace, Op, Shape, Spec


class Elementwise(Op):
    """Broadcasts its inputs. A subclass names a `function` of `xp`, or defines a kernel."""

    function: ClassVar[str] = ""

    def shape_rule(self, first: Spec, *others: Spec) -> Shape:
        shape = first.shape
        for other in others:
            shape = shape.broadcast(other.shape)
        return shape

    def kernel(self, xp: Namespace, *inputs: Array) -> Array:
        return getattr(xp, self.function)(*inputs)

    def bind(self, xp: Namespace, constants: list[Any]) -> Callable[..., Any] | None:
        return getattr(xp, self.function) if type(self).kernel is Elementwise.kernel else None
