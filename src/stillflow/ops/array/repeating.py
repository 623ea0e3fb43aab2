"""Ops that make a tensor larger by repeating it."""

from stillflow.graph.dtypes import INDEX
from stillflow.graph.shapes import product
from stillflow.ops import UNKNOWN, Array, Namespace, Op, Operation, Shape, Spec, Tensor, invalid, op, raw
from stillflow.ops.caching import cached_on_sizes
from stillflow.ops.gradient_helpers import shape_of, unbroadcast


@cached_on_sizes
def _tiling(shape: tuple[int, ...], *multiples: int) -> tuple[list[int], list[int], list[int]]:
    """With each axis cut in two (which copy, and where within it), the input's and result's shapes; then uncut."""
    if len(multiples) != len(shape):
        raise invalid(f"Expected multiples argument to be a vector of length {len(shape)} but got {list(multiples)}")
    if any(count < 0 for count in multiples):
        raise invalid(f"Expected multiples >= 0, but got {list(multiples)}")
    pairs = list(zip(multiples, shape))
    one_copy = [each for size in shape for each in (1, size)]
    return one_copy, [each for pair in pairs for each in pair], [count * size for count, size in pairs]


@op("input: T, multiples: Tmultiples", "output: T", Tmultiples=INDEX, static="multiples", moves=True, fresh=True)
class Tile(Op):
    def shape_rule(self, input: Spec, multiples: Spec) -> Shape:
        shape = input.shape.with_rank(multiples.shape.with_rank(1)[0])
        if shape.dims is None:
            return UNKNOWN
        pairs = zip(shape, multiples.as_shape().with_rank(shape.rank))
        return Shape(0 if 0 in pair else product(pair) for pair in pairs)

    def kernel(self, xp: Namespace, input: Array, multiples: list[int]) -> Array:
        one_copy, all_copies, joined = _tiling(input.shape, *multiples)
        tiled = xp.zeros(all_copies, xp.dtype(input))
        tiled[...] = input.reshape(one_copy)
        return tiled.reshape(joined)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        x, multiples = node.inputs
        copies_and_sizes = raw.Reshape(raw.Pack([multiples, shape_of(x, self.Tmultiples)], axis=1), [-1])
        rank = node.outputs[0].static_shape.rank
        copy_axes = raw.Range(0, raw.Size(copies_and_sizes), 2) if rank is None else list(range(0, 2 * rank, 2))
        dx = raw.Sum(raw.Reshape(dy, copies_and_sizes), copy_axes)
        dx.set_shape(x.static_shape)
        return dx


@op("input: T, shape: Tidx", "output: T", Tidx=INDEX, static="shape", moves=True)
class BroadcastTo(Op):
    def shape_rule(self, input: Spec, shape: Spec) -> Shape:
        shape.shape.with_rank(1)
        target = shape.as_shape()
        if input.shape.dims is None or target.dims is None:
            return target
        input.shape.with_rank_at_most(len(target.dims))
        fixed = [None if size == 1 else size for size in input.shape]
        return target.merge(Shape.unknown(len(target.dims) - len(fixed)) + fixed)

    def kernel(self, xp: Namespace, input: Array, shape: list[int]) -> Array:
        if any(size < 0 for size in shape):  # To PyTorch, -1 means "as it is".
            raise invalid(f"Dimension sizes must be >= 0, but the shape is {shape}")
        try:
            return xp.broadcast_to(input, shape)
        except (ValueError, RuntimeError):
            raise invalid(f"Incompatible shapes: {Shape(input.shape)} vs. {Shape(shape)}") from None

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return unbroadcast(dy, node.inputs[0], node.outputs[0])
