"""Slots: variables that go with another, such as its momentum or its average."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

from stillflow.api.variables.resource import is_resource_variable
from stillflow.api.variables.scopes import get_variable, variable_scope
from stillflow.api.variables.variable import Variable
from stillflow.graph.conversion import constant
from stillflow.graph.releases import Change
from stillflow.graph.scopes import colocate_with
from stillflow.graph.tensor_shape import TensorShape
from stillflow.ops import Tensor, raw


def create_slot(primary: Any, val: Any, name: str, colocate_with_primary: bool = True) -> Any:
    """An untrainable variable named `<primary>/<name>` that starts as `val`."""
    return _create(primary, val, None, None, name, colocate_with_primary, val.get_shape().is_fully_defined())


def create_slot_with_initializer(
    primary: Any, initializer: Any, shape: Any, dtype: Any, name: str, colocate_with_primary: bool = True
) -> Any:
    is_known = TensorShape(shape).is_fully_defined()
    return _create(primary, initializer, shape, dtype, name, colocate_with_primary, is_known)


def create_zeros_slot(primary: Any, name: str, dtype: Any = None, colocate_with_primary: bool = True) -> Any:
    return create_filled_slot(primary, 0, name, dtype, colocate_with_primary)


def create_filled_slot(primary: Any, fill: float, name: str, dtype: Any = None, colocate: bool = True) -> Any:
    """A slot of the primary's shape, which need not be known before the primary is initialised."""
    is_known = primary.get_shape().is_fully_defined()

    def filled(shape: Any = None, dtype: Any = dtype or primary.dtype) -> Tensor:
        if shape is None:
            shape = raw.Shape(primary.initialized_value() if isinstance(primary, Variable) else primary)
        return raw.Fill(shape, constant(fill, dtype), name="Const" if fill else "zeros")

    shape = primary.get_shape() if is_known else None
    return _create(primary, filled, shape, dtype or primary.dtype, name, colocate, is_known)


def _create(primary: Any, initial: Any, shape: Any, dtype: Any, name: str, colocate: bool, is_known: bool) -> Any:
    slot = _new_variable(primary, initial, shape, dtype, f"{primary.op.name}/{name}", colocate, is_known)
    info = getattr(primary, "_save_slice_info", None)
    if info is not None and slot.shape.is_compatible_with(info.var_shape):
        # Cut by length, as in TensorFlow: inside a variable scope its checkpoints have keys such as `w/t_0/Adagrad`.
        own_name = slot.op.name[len(primary.op.name) + 1 :]
        full_name = f"{info.full_name}/{own_name}"
        slot._set_save_slice_info(Variable.SaveSliceInfo(full_name, info.full_shape, info.var_offset, info.var_shape))
    return slot


def _new_variable(primary: Any, initial: Any, shape: Any, dtype: Any, name: str, colocate: bool, is_known: bool) -> Any:
    shape = shape if callable(initial) else None
    use_resource = is_resource_variable(primary) if isinstance(primary, Variable) else None
    options: dict[str, Any] = {"trainable": False, "validate_shape": is_known, "use_resource": use_resource}
    with primary.graph.as_default(), colocate_with(primary) if colocate else contextlib.nullcontext():
        if not Change.SLOTS_IN_VARIABLE_SCOPES:
            initial = initial if shape is None else functools.partial(initial, TensorShape(shape).as_list(), dtype)
            return Variable(initial, name=name, **options)
        # The slot has the scope's own name, which is numbered if it is taken.
        with variable_scope(None, name) as scope:
            scope.set_partitioner(None)
            return get_variable("", shape, dtype, initial, **options)
