"""What a `Saver` saves: objects that give tensors under keys, and take them back."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from stillflow.api.tracking.trackable import VARIABLE_VALUE_KEY, Trackable
from stillflow.api.variables.partitioned import PartitionedVariable
from stillflow.api.variables.variable import Variable
from stillflow.ops import DType, Tensor, raw


class SaveSpec:
    """A tensor to store under `name`, or a function that builds it. `slice_spec` is empty unless it is a part."""

    def __init__(
        self, tensor: Any, slice_spec: str, name: str, dtype: DType | None = None, device: str | None = None
    ) -> None:
        if callable(tensor) and (dtype is None or device is None):
            raise AssertionError("When passing a callable `tensor` to a SaveSpec, a dtype and a device must be given.")
        self._tensor, self.slice_spec, self.name = tensor, slice_spec, name
        self.dtype = tensor.dtype if dtype is None else dtype
        self.device = tensor.device if device is None else device

    @property
    def tensor(self) -> Any:
        return self._tensor() if callable(self._tensor) else self._tensor


class SaveableObject:
    """State other than a variable, such as a table. Savers find it in `GraphKeys.SAVEABLE_OBJECTS`."""

    def __init__(self, op: Any, specs: list[SaveSpec], name: str) -> None:
        self.op, self.specs, self.name = op, specs, name

    @property
    def optional_restore(self) -> bool:
        return False

    @property
    def device(self) -> str:
        return self.specs[0].device

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        """Returns an op that takes in the tensors, one for each spec. There are shapes only with `reshape=True`."""
        raise ValueError("Calling an abstract method.")


class VariableSaveable(SaveableObject):
    """A variable of either kind, or a reference tensor."""

    def __init__(self, var: Any, slice_spec: str, name: str) -> None:
        if not (isinstance(var, Variable) or (isinstance(var, Tensor) and var.op.type in ("Variable", "VariableV2"))):
            raise TypeError(f"Variable to save is not a Variable: {var!r}")
        self._variable: Any = var
        self._value = var._as_graph_element() if isinstance(var, Variable) else var
        super().__init__(self._value, [SaveSpec(self._value, slice_spec, name, device=var.device)], name)

    def restore(self, restored_tensors: Sequence[Tensor], restored_shapes: Any) -> Any:
        stored, shape = restored_tensors[0], self._value.static_shape
        if restored_shapes is not None:
            stored = raw.Reshape(stored, restored_shapes[0])
        if self._value.dtype._is_ref_dtype:
            return raw.Assign(self._value, stored, validate_shape=shape.is_known and restored_shapes is None)
        # TensorFlow lets a value of the wrong shape in here, and what is computed from it is then wrong too.
        return raw.AssignVariableOp(self._variable.handle, raw.EnsureShape(stored, shape=shape))


def op_list_to_dict(op_list: Any, convert_variable_to_tensor: bool = True) -> dict[str, Any]:
    """The items under their keys in a checkpoint. The parts of one variable are a list."""
    if not isinstance(op_list, list | tuple | set):
        raise TypeError(f"Variables to save should be passed in a dict or a list: {op_list!r}")
    named: dict[str, Any] = {}
    for item in _unpacked(op_list):
        if isinstance(item, SaveableObject):
            named[item.name] = item
        elif info := getattr(item, "_save_slice_info", None):
            if not isinstance(named.setdefault(info.full_name, []), list):
                raise ValueError(f"Mixing slices and non-slices with the same name: {info.full_name}")
            named[info.full_name].append(item)
        elif not isinstance(item, Variable | Tensor):
            raise TypeError(f"Variable to save is not a Variable: {item!r}")
        elif item.op.name in named:
            raise ValueError(f"At least two variables have the same name: {item.op.name}")
        else:
            is_reference = isinstance(item, Variable) and item.dtype._is_ref_dtype
            named[item.op.name] = item._ref() if is_reference and convert_variable_to_tensor else item  # type: ignore[union-attr]
    return named


def _unpacked(items: Any) -> Iterator[Any]:
    for item in items:
        if isinstance(item, PartitionedVariable | list | tuple):
            yield from _unpacked(item)
        elif isinstance(item, Trackable) and not isinstance(item, Variable):
            yield from (own() if callable(own) else own for own in item._gather_saveables_for_checkpoint().values())
        else:
            yield item


def saveable_objects_for_op(op: Any, name: str) -> Iterator[SaveableObject]:
    if not isinstance(name, str):
        raise TypeError(f"names_to_saveables must be a dict mapping string names to variables. Not a string: {name!r}")
    if isinstance(op, SaveableObject):
        yield op
    elif isinstance(op, PartitionedVariable | list | tuple):
        if not all(isinstance(part, Variable) and part._save_slice_info for part in op):
            raise ValueError(f"Slices must all be slices of Variables: {op}")
        if len(full_names := {part._save_slice_info.full_name for part in op}) > 1:
            raise ValueError(f"Slices must all be from the same tensor: {sorted(full_names)}")
        yield from (VariableSaveable(part, part._save_slice_info.spec, name) for part in op)
    elif isinstance(op, Trackable) and not isinstance(op, Variable):
        for attribute, own in op._gather_saveables_for_checkpoint().items():
            key = name if attribute == VARIABLE_VALUE_KEY else f"{name}_{attribute}"
            yield from saveable_objects_for_op(own(key) if callable(own) else own, key)
    else:
        yield VariableSaveable(op, "", name)


def validate_and_slice_inputs(names_to_saveables: Any) -> list[SaveableObject]:
    """Takes a `Saver`'s `var_list`. The result is sorted by key."""
    named = names_to_saveables if isinstance(names_to_saveables, Mapping) else op_list_to_dict(names_to_saveables)
    saveables: dict[int, SaveableObject] = {}
    for name in sorted(named, key=str):
        for saveable in saveable_objects_for_op(named[name], name):
            if id(saveable.op) in saveables:
                raise ValueError(f"The same saveable will be restored with two names: {saveable.name}")
            saveables[id(saveable.op)] = saveable
    return list(saveables.values())
