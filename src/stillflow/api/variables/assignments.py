"""Reference tensors, and `tf.assign` and its kin, which take those and variables of both kinds."""

from typing import Any

from stillflow.graph.releases import Change
from stillflow.ops import Tensor, raw


def variable_op(
    shape: Any,
    dtype: Any,
    name: str | None = "Variable",
    set_shape: bool = True,
    container: str = "",
    shared_name: str = "",
) -> Tensor:
    """A bare reference, with no initializer and in no collection."""
    shape = shape if set_shape else None
    if Change.SECOND_VARIABLE_OP:
        return variable_op_v2(shape, dtype, name, container, shared_name)
    reference = raw.Variable(shape=shape, dtype=dtype, container=container, shared_name=shared_name, name=name)
    reference.set_shape(shape)  # This op takes a scalar's shape for an unknown one.
    return reference


def variable_op_v2(
    shape: Any, dtype: Any, name: str | None = "Variable", container: str = "", shared_name: str = ""
) -> Tensor:
    return raw.VariableV2(shape=shape, dtype=dtype, container=container, shared_name=shared_name, name=name)


def _is_reference(ref: Any) -> bool:
    """A plain tensor counts too, so that the op says why it cannot be changed."""
    return isinstance(ref, Tensor) or ref.dtype._is_ref_dtype


def assign(
    ref: Any, value: Any, validate_shape: bool | None = None, use_locking: bool | None = None, name: str | None = None
) -> Any:
    is_slice_of_variable = isinstance(ref, Tensor) and hasattr(ref, "assign")
    if _is_reference(ref) and not is_slice_of_variable:
        return raw.Assign(ref, value, validate_shape=validate_shape, use_locking=use_locking, name=name)
    return ref.assign(value, name=name)


def assign_add(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    if _is_reference(ref):
        return raw.AssignAdd(ref, value, use_locking=use_locking, name=name)
    return ref.assign_add(value, name=name)


def assign_sub(ref: Any, value: Any, use_locking: bool | None = None, name: str | None = None) -> Any:
    if _is_reference(ref):
        return raw.AssignSub(ref, value, use_locking=use_locking, name=name)
    return ref.assign_sub(value, name=name)


def count_up_to(ref: Any, limit: int, name: str | None = None) -> Tensor:
    """Adds one and gives the value before; at the limit, raises OutOfRangeError instead."""
    if _is_reference(ref):
        return raw.CountUpTo(ref, limit=limit, name=name)
    return raw.ResourceCountUpTo(ref.handle, limit=limit, T=ref.dtype, name=name)
