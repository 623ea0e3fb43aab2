"""Ops that report a tensor's shape, or give it another with the same elements."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stillflow.graph.dtypes import INDEX, int32
from stillflow.graph.inference import Known
from stillflow.graph.shapes import product
from stillflow.ops import SCALAR, UNKNOWN, Array, DType, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.gradient_helpers import shape_of


class _OfShape(Op):
    """Needs only the shape of its input, so the static shape may settle it."""

    takes_any_array = reads_only_shapes = True

    def inputs_for_known_values(self, node: Operation) -> Sequence[Tensor]:
        return []


@op("input: T", "output: out_type", name="Shape", out_type=INDEX, fresh=True)
class ShapeOp(_OfShape):
    out_type: DType = int32

    def shape_rule(self, input: Spec) -> Shape:
        return Shape([input.shape.rank])

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return np.array(input.shape, self.out_type.numpy)

    def native_kernel(self, xp: Namespace, input: Array) -> Array:
        return xp.asarray(input.shape, self.out_type.numpy)

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known] | None:
        return [
            None if shape.dims is None else np.array(shape.dims, self.out_type.numpy if shape.is_known else object)
            for shape in (tensor.static_shape for tensor in node.inputs)
        ]


@op("input: N*T", "output: N*out_type", out_type=INDEX, fresh=True)
class ShapeN(ShapeOp):
    def shape_rule(self, input: Any) -> Any:
        return [Shape([each.shape.rank]) for each in input]

    def kernel(self, xp: Namespace, input: list[Array]) -> list[Array]:
        return [np.array(each.shape, self.out_type.numpy) for each in input]

    def native_kernel(self, xp: Namespace, input: list[Array]) -> list[Array]:
        return [xp.asarray(each.shape, self.out_type.numpy) for each in input]


@op("input: T", "output: out_type", out_type=INDEX, fresh=True)
class Size(_OfShape):
    out_type: DType = int32

    def shape_rule(self, input: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return self.out_type.numpy.type(math.prod(input.shape))

    def native_kernel(self, xp: Namespace, input: Array) -> Array:
        return xp.asarray(input.size, self.out_type.numpy)

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known] | None:
        size = node.inputs[0].static_shape.size
        return None if size is None else [np.array(size, self.out_type.numpy)]


@op("input: T", "output: int32", fresh=True)
class Rank(_OfShape):
    def shape_rule(self, input: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, input: Array) -> Array:
        return np.int32(input.ndim)

    def known_values(self, node: Operation, inputs: list[Known]) -> Sequence[Known] | None:
        rank = node.inputs[0].static_shape.rank
        return None if rank is None else [np.array(rank, np.int32)]


@op("tensor: T, shape: Tshape", "output: T", Tshape=INDEX, static="shape", moves=True)
class Reshape(Op):
    def shape_rule(self, tensor: Spec, shape: Spec) -> Shape:
        shape.shape.with_rank_at_most(1)
        sizes = shape.entries
        if sizes is None:
            return UNKNOWN
        if sizes.count(-1) > 1 or any(size is not None and size < -1 for size in sizes):
            raise ValueError(f"A shape may hold one -1 and no other negative size, but it is {sizes}")
        target = Shape(None if size == -1 else size for size in sizes)
        given, gaps = tensor.shape.size, list(target).count(None)
        rest = product(size for size in target if size is not None)
        if given is None or gaps > 1 or (gaps and not rest):
            return target
        if not gaps and given != rest:
            raise ValueError(f"Cannot reshape a tensor with {given} elements to shape {target} ({rest} elements)")
        if rest and given % rest:
            raise ValueError(f"Dimension size must be evenly divisible by {rest} but is {given}")
        return Shape(given // (rest or 1) if size is None else size for size in target)

    def kernel(self, xp: Namespace, tensor: Array, shape: list[int]) -> Array:
        try:
            if not (isinstance(shape, list) and shape and min(shape) < -1):  # NumPy takes any negative size for -1.
                return tensor.reshape(shape)
        except (ValueError, RuntimeError):
            if isinstance(shape, list) and shape.count(-1) == 1 and 0 in shape and 0 in tensor.shape:
                return tensor.reshape(_infer_around_zeros(tensor.shape, shape))
        raise invalid(
            f"Input to reshape is a tensor with {math.prod(tensor.shape)} values, but the requested shape is {shape}"
        )

    def native_kernel(self, xp: Namespace, tensor: Array, shape: list[int]) -> Array:
        if any(size < -1 for size in shape):  # `min` would compare the sizes with each other, under guards.
            raise invalid("A size is negative")
        return tensor.reshape(shape)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return raw.Reshape(dy, shape_of(node.inputs[0]))


def _infer_around_zeros(old: Sequence[int], new: list[int]) -> list[int]:
    """For an empty tensor, -1 stands for what the other sizes that are not zero leave over."""
    missing = math.prod(filter(None, old)) // math.prod(size for size in new if size > 0)
    return [missing if size == -1 else size for size in new]


@op("input: T", "output: T", forwards=True)
class GuaranteeConst(Op):
    """A promise to TensorFlow's compiler, which changes no value."""


@op("s0: T, s1: T", "r0: T", T=INDEX, prefers=int32, static="s0 s1", on="numpy", fresh=True)
class BroadcastArgs(Op):
    def shape_rule(self, s0: Spec, s1: Spec) -> Shape:
        first, second = s0.shape.with_rank(1)[0], s1.shape.with_rank(1)[0]
        return Shape([None if first is None or second is None else max(first, second)])

    def kernel(self, xp: Namespace, s0: list[int], s1: list[int]) -> Array:
        try:
            return np.array(np.broadcast_shapes(s0, s1), self.T.numpy)
        except ValueError:
            raise invalid(f"Incompatible shapes: {s0} vs. {s1}") from None


@op("s0: T, s1: T", "r0: T, r1: T", T=INDEX, static="s0 s1", on="numpy")
class BroadcastGradientArgs(Op):
    def shape_rule(self, s0: Spec, s1: Spec) -> list[Shape]:
        s0.shape.with_rank(1)
        s1.shape.with_rank(1)
        return [Shape([None])] * 2

    def kernel(self, xp: Namespace, s0: list[int], s1: list[int]) -> list[Array]:
        rank = max(len(s0), len(s1))
        padded = [[1] * (rank - len(shape)) + shape for shape in (s0, s1)]
        if any(a != b and 1 not in (a, b) for a, b in zip(*padded)):
            raise invalid(f"Incompatible shapes: {s0} vs. {s1}")
        return [
            np.array([axis for axis, size in enumerate(shape) if size == 1 and s0 != s1], self.T.numpy)
            for shape in padded
        ]

    native_kernel = kernel
