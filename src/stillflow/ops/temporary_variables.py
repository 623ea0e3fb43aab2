"""Variables that live for one run. Only edges order their uses."""

from stillflow.graph.errors import NotFoundError
from stillflow.ops import Array, Cell, Context, DType, Namespace, Op, Shape, Spec, op
from stillflow.ops.gather.indexing import blank


@op(outputs="ref: &dtype", context=True, on="numpy")
class TemporaryVariable(Op):
    shape: Shape
    dtype: DType
    var_name: str = ""

    def shape_rule(self) -> Shape:
        return self.shape

    def kernel(self, xp: Namespace, run: Context) -> Cell:
        cell = run.new_cell(self.var_name or self.node_name, self.shape)
        if self.shape.is_known:  # It may then be updated in place without being assigned first.
            cell.assign(blank([size or 0 for size in self.shape], self.dtype.numpy))
        return cell


@op("ref: &T", "value: T", writes="ref", differentiable=False, on="numpy")
class DestroyTemporaryVariable(Op):
    var_name: str

    def shape_rule(self, ref: Spec) -> Shape:
        return ref.shape

    def kernel(self, xp: Namespace, ref: Cell) -> Array:
        if ref.name != self.var_name:
            raise NotFoundError.of(f"There is no temporary variable {self.var_name!r} here, or it was destroyed.")
        ref.name = ""
        return ref.value
