"""The part of a graph that saves and restores variables."""

from collections.abc import Mapping
from typing import Any

from stillflow.api.control_flow.ordering import group, with_dependencies
from stillflow.api.variables.variable import Variable
from stillflow.formats import messages
from stillflow.graph.errors import NotInStillflowError
from stillflow.graph.scopes import name_scope
from stillflow.ops import SCALAR, Operation, Tensor, raw


def by_saved_name(var_list: Any) -> dict[str, Variable | Tensor]:
    """The variables under their keys in a checkpoint, sorted."""
    if isinstance(var_list, Mapping):
        if not all(isinstance(name, str) for name in var_list):
            raise TypeError(f"The names of variables to save must be strings, but are {list(var_list)}")
        named = {name: _checked(variable) for name, variable in var_list.items()}
    elif isinstance(var_list, list | tuple | set):
        named = {}
        for variable in map(_checked, var_list):
            if variable.op.name in named:
                raise ValueError(f"At least two variables have the same name: {variable.op.name}")
            named[variable.op.name] = variable
    else:
        raise TypeError(f"Variables to save should be passed in a dict or a list: {var_list!r}")
    first_names: dict[Operation, str] = {}
    for name, variable in named.items():
        if first_names.setdefault(variable.op, name) != name:
            raise ValueError(f"The same saveable will be restored with two names: {name}")
    return dict(sorted(named.items()))


def _checked(variable: Any) -> Variable | Tensor:
    if isinstance(variable, list | tuple) or getattr(variable, "_save_slice_info", None):
        raise NotInStillflowError("saving or restoring a variable in parts")
    if isinstance(variable, Variable) or (isinstance(variable, Tensor) and variable.op.type == "VariableV2"):
        return variable
    raise TypeError(f"Variable to save is not a Variable: {variable!r}")


def add_saver_ops(
    variables: dict[str, Variable | Tensor], reshape: bool, name: str | None, filename: str | None, version: int
) -> Any:
    """Returns a `SaverDef` with the names of the new nodes."""
    names, slices = list(variables), [""] * len(variables)
    with name_scope(name, "save", list(variables.values())):
        default = raw.PlaceholderWithDefault(filename or "model", shape=SCALAR, name="filename")
        prefix = raw.PlaceholderWithDefault(default, shape=SCALAR, name="Const")
        values = [each._as_graph_element() if isinstance(each, Variable) else each for each in variables.values()]
        save = raw.SaveSlices if version == messages.SaverDef.V1 else raw.SaveV2
        saved = with_dependencies([save(prefix, names, slices, values)], prefix)
        stored = raw.RestoreV2(prefix, names, slices, dtypes=[value.dtype for value in values])
        assignments = [_assign(*each, reshape) for each in zip(variables.values(), values, stored)]
        restore = group(assignments, name="restore_all")
    return messages.SaverDef(
        filename_tensor_name=prefix.name,
        save_tensor_name=saved.name,
        restore_op_name=restore.name,
        version=version,
    )


def _assign(variable: Any, current: Tensor, stored: Tensor, reshape: bool) -> Any:
    shape = current.static_shape
    if reshape:
        stored = raw.Reshape(stored, list(shape) if shape.is_known else raw.Shape(current))
    if current.dtype._is_ref_dtype:
        return raw.Assign(current, stored, validate_shape=shape.is_known and not reshape)
    # TensorFlow lets a value of the wrong shape in here, and what is computed from it is then wrong too.
    return raw.AssignVariableOp(variable.handle, raw.EnsureShape(stored, shape=shape))
