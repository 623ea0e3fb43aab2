"""Variables of both kinds, with their whole-value reads and writes.

A reference output (`&T`) is the variable of the op's first input, so such an op's kernel returns nothing.
"""

from typing import Any

import numpy as np

from stillflow.graph.dtypes import INDEX, NUMERIC, int32
from stillflow.graph.errors import OutOfRangeError
from stillflow.graph.functions import captured_source
from stillflow.ops import (
    SCALAR,
    UNKNOWN,
    Array,
    Cell,
    Context,
    DType,
    Namespace,
    Op,
    Operation,
    Shape,
    Spec,
    Tensor,
    invalid,
    op,
)


def handle_source(handle: Tensor) -> Operation | None:
    """The `VarHandleOp` that a resource tensor comes from, if the graph settles that."""
    node = handle.op
    while (outer := captured_source(node)) is not None or node.type in ("Identity", "Switch", "LoopVariable", "Exit"):
        node = (node.inputs[0] if outer is None else outer).op
    return node if node.type == "VarHandleOp" else None


def variable_shape(variable: Spec) -> Shape:
    """The shape of the values of a variable of either kind."""
    if variable.tensor.dtype._is_ref_dtype:
        return variable.shape
    source = handle_source(variable.tensor)
    return UNKNOWN if source is None else source.attrs["shape"]


def _check_dtype(resource: Spec, dtype: DType) -> None:
    source = handle_source(resource.tensor)
    if source is not None and source.attrs["dtype"] is not dtype:
        raise ValueError(
            f"The variable {source.name} has the wrong dtype: {source.attrs['dtype'].name}, not {dtype.name}"
        )


def check_same_shape(variable: Array, value: Array) -> None:
    if variable.shape != value.shape:
        raise invalid(
            f"A variable and its update do not have the same shape: {list(variable.shape)} vs. {list(value.shape)}"
        )


@op(outputs="ref: &dtype", once=True, context=True, on="numpy")
class VariableV2(Op):
    shape: Shape
    dtype: DType
    container: str = ""
    shared_name: str = ""

    def shape_rule(self) -> Shape:
        return self.shape

    def kernel(self, xp: Namespace, run: Context) -> Cell:
        name = self.shared_name or self.node_name
        return run.resource(("variable", self.container, name, self.dtype), lambda: run.new_cell(name, self.shape))


@op(outputs="ref: &dtype", once=True, context=True, on="numpy")
class Variable(VariableV2):
    """The op before 1.0, whose `shape` was the same for a scalar as for an unknown shape."""

    def __init__(self, node_name: str, attrs: dict[str, Any]) -> None:
        super().__init__(node_name, {**attrs, "shape": UNKNOWN if attrs["shape"] == SCALAR else attrs["shape"]})


@op(outputs="resource: resource", once=True, context=True, on="numpy")
class VarHandleOp(VariableV2):
    def shape_rule(self) -> Shape:
        return SCALAR


@op("resource: resource", "value: dtype", stateful=True, sparse_gradient=True, on="numpy")
class ReadVariableOp(Op):
    dtype: DType

    def shape_rule(self, resource: Spec) -> Shape:
        _check_dtype(resource, self.dtype)
        return variable_shape(resource)

    def kernel(self, xp: Namespace, resource: Cell) -> Array:
        return resource.value

    native_kernel = kernel

    def gpu_kernel(self, xp: Namespace, resource: Any) -> Array:
        return resource.on(xp)

    def grad(self, node: Operation, dy: Tensor) -> Tensor:
        return dy


@op("input: resource", "output: out_type", stateful=True, on="numpy", out_type=INDEX)
class VariableShape(Op):
    out_type: DType = int32

    def shape_rule(self, input: Spec) -> Shape:
        return Shape([variable_shape(input).rank])

    def kernel(self, xp: Namespace, input: Cell) -> Array:
        return np.array(input.shape, self.out_type.numpy)

    def native_kernel(self, xp: Namespace, input: Cell) -> Array:
        return xp.asarray(input.value.shape, self.out_type.numpy)


@op("ref: &dtype", "is_initialized: bool", stateful=True, on="numpy")
class IsVariableInitialized(Op):
    def shape_rule(self, variable: Spec) -> Shape:
        return SCALAR

    def kernel(self, xp: Namespace, variable: Cell) -> Array:
        return np.bool_(variable.is_initialized)


@op("resource: resource", "is_initialized: bool", stateful=True, on="numpy")
class VarIsInitializedOp(IsVariableInitialized):
    pass


@op("ref: &T, value: T", "output_ref: &T", writes="ref", differentiable=False, on="numpy")
class Assign(Op):
    validate_shape: bool = True
    use_locking: bool = True

    def shape_rule(self, ref: Spec, value: Spec) -> Shape:
        return ref.shape.merge(value.shape) if self.validate_shape else value.shape

    def kernel(self, xp: Namespace, ref: Cell, value: Array) -> None:
        self._check_shape(ref, value)
        ref.assign(value)

    def gpu_kernel(self, xp: Namespace, ref: Any, value: Array) -> None:
        self._check_shape(ref, value)
        ref.assign_on(xp, value)

    def _check_shape(self, ref: Cell, value: Array) -> None:
        if self.validate_shape:
            expected = Shape(ref.shape) if ref.is_initialized else ref.declared_shape
            if not expected.is_compatible_with(Shape(value.shape)):
                raise invalid(
                    f"Assign requires shapes of both tensors to match. lhs shape= {expected} "
                    f"rhs shape= {Shape(value.shape)}"
                )

    def native_kernel(self, xp: Namespace, ref: Cell, value: Array) -> None:
        ref.assign(value)  # There, it insists on the shape that the variable has.


@op("resource: resource, value: dtype", writes="resource", on="numpy")
class AssignVariableOp(Op):
    def shape_rule(self, resource: Spec, value: Spec) -> None:
        _check_dtype(resource, self.dtype)
        variable_shape(resource).merge(value.shape)

    def kernel(self, xp: Namespace, resource: Cell, value: Array) -> None:
        resource.assign(value)

    native_kernel = kernel

    def gpu_kernel(self, xp: Namespace, resource: Any, value: Array) -> None:
        resource.assign_on(xp, value)


class _Increment(Op):
    def shape_rule(self, variable: Spec, value: Spec) -> Shape | None:
        shape = variable_shape(variable).merge(value.shape)
        return shape if self.signature.outputs else None

    def kernel(self, xp: Namespace, variable: Array, value: Array) -> None:
        check_same_shape(variable, value)
        variable += value


class _Decrement(_Increment):
    def kernel(self, xp: Namespace, variable: Array, value: Array) -> None:
        check_same_shape(variable, value)
        variable -= value


@op("ref: &T, value: T", "output_ref: &T", T=NUMERIC, updates="ref", differentiable=False, on="size")
class AssignAdd(_Increment):
    use_locking: bool = False


@op("ref: &T, value: T", "output_ref: &T", T=NUMERIC, updates="ref", differentiable=False, on="size")
class AssignSub(_Decrement):
    use_locking: bool = False


@op("resource: resource, value: dtype", updates="resource", on="size")
class AssignAddVariableOp(_Increment):
    pass


@op("resource: resource, value: dtype", updates="resource", on="size")
class AssignSubVariableOp(_Decrement):
    pass


@op("ref: &T", "output: T", T=INDEX, updates="ref", on="numpy")
class CountUpTo(Op):
    limit: int

    def shape_rule(self, counter: Spec) -> Shape:
        return variable_shape(counter).with_rank(0)

    def kernel(self, xp: Namespace, counter: Array) -> Array:
        before = counter[()]
        if before >= self.limit:
            raise OutOfRangeError.of(f"Reached limit of {self.limit}")
        counter += 1
        return before


@op("resource: resource", "output: T", T=INDEX, updates="resource", on="numpy")
class ResourceCountUpTo(CountUpTo):
    T: DType
