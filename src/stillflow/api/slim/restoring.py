"""Giving variables the values of a checkpoint or a dictionary."""

import collections
from collections.abc import Callable
from typing import Any

import numpy as np

from stillflow.api.control_flow.ordering import group
from stillflow.api.placeholders import placeholder
from stillflow.api.platform import logs
from stillflow.api.saving.reading import CheckpointReader
from stillflow.api.saving.saver import Saver
from stillflow.api.slim.variables import get_variable_full_name, get_variables
from stillflow.ops import Operation, Tensor

Assignment = tuple[Operation, dict[Tensor, Any]]


def _fed(values: list[tuple[Any, np.ndarray]]) -> Assignment:
    """Values go in through placeholders, which keeps them out of the graph."""
    feeds, assignments = {}, []
    for variable, value in values:
        source = placeholder(variable.dtype.base_dtype, variable.shape, f"placeholder/{variable.op.name}")
        feeds[source] = np.reshape(value, variable.shape.as_list())
        assignments.append(variable.assign(source))
    return group(*assignments), feeds


def assign_from_values(var_names_to_values: dict[str, Any]) -> Assignment:
    values = []
    for name, value in var_names_to_values.items():
        found = get_variables(name)
        exact = [each for each in found if name in (each.name, each.op.name)] or found
        if not exact:
            raise ValueError(f"Variable {name} wasn't found")
        if len(exact) > 1:
            raise ValueError(f"Variable {name} doesn't uniquely identify a variable")
        values.append((exact[0], value))
    return _fed(values)


def assign_from_values_fn(var_names_to_values: dict[str, Any]) -> Callable[[Any], Any]:
    assignment = assign_from_values(var_names_to_values)
    return lambda session: session.run(*assignment)


def _by_saved_name(var_list: Any) -> dict[str, list[Any]]:
    if isinstance(var_list, dict):
        return {name: list(each) if isinstance(each, list | tuple) else [each] for name, each in var_list.items()}
    groups = collections.defaultdict(list)
    for variable in var_list:
        groups[get_variable_full_name(variable)].append(variable)
    return groups


def assign_from_checkpoint(model_path: str, var_list: Any, ignore_missing_vars: bool = False) -> Assignment:
    reader, values = CheckpointReader(model_path), []
    for name, variables in _by_saved_name(var_list).items():
        if not reader.has_tensor(name):
            if not ignore_missing_vars:
                raise ValueError(f"Checkpoint is missing variable [{name}]")
            logs.warning(f"Checkpoint is missing variable [{name}]")
            continue
        whole = np.asarray(reader.get_tensor(name))
        for variable in variables:
            value = whole
            if part := getattr(variable, "_save_slice_info", None):
                value = whole[tuple(slice(start, start + size) for start, size in zip(part.var_offset, part.var_shape))]
            if not variable.shape.is_compatible_with(value.shape):
                raise ValueError(
                    f"Total size of new array must be unchanged for {name} lh_shape: [{value.shape}], "
                    f"rh_shape: [{variable.shape}]"
                )
            values.append((variable, value))
    return _fed(values)


def assign_from_checkpoint_fn(
    model_path: str, var_list: Any, ignore_missing_vars: bool = False, reshape_variables: bool = False
) -> Callable[[Any], None] | None:
    """A function of a session, or None if the checkpoint has none of the variables."""
    if not var_list:
        raise ValueError("var_list cannot be empty")
    if ignore_missing_vars:
        reader = CheckpointReader(model_path)
        missing = {name for name in _by_saved_name(var_list) if not reader.has_tensor(name)}
        for name in sorted(missing):
            logs.warning(f"Variable {name} missing in checkpoint {model_path}")
        if isinstance(var_list, dict):
            var_list = {name: each for name, each in var_list.items() if name not in missing}
        else:
            var_list = [each for each in var_list if get_variable_full_name(each) not in missing]
    if not var_list:
        logs.warning("No Variables to restore")
        return None
    saver = Saver(var_list, reshape=reshape_variables)
    return lambda session: saver.restore(session, model_path)
