"""Making model variables, and finding variables by name."""

import functools
import re
from collections.abc import Iterable
from contextlib import nullcontext
from typing import Any

from stillflow.api.array.constants import zeros
from stillflow.api.assertions.values import Assert
from stillflow.api.slim.arg_scope import add_arg_scope
from stillflow.api.train.global_step import assert_global_step, get_global_step
from stillflow.api.variables.assignments import assign
from stillflow.api.variables.creation import create_variable
from stillflow.api.variables.initialization import is_variable_initialized
from stillflow.api.variables.open_scopes import VariableScope, get_variable_scope
from stillflow.api.variables.scopes import get_variable
from stillflow.api.variables.variable import VariableAggregation, VariableSynchronization
from stillflow.graph import dtypes, scopes
from stillflow.graph.devices import DeviceSpec
from stillflow.graph.keys import GraphKeys


@add_arg_scope
def variable(
    name: str,
    shape: Any = None,
    dtype: Any = None,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    """`get_variable` on a device. A `custom_getter` is called in its place, with the name as it is given."""
    options = {key: value for key, value in locals().items() if key not in ("name", "device", "custom_getter")}
    options["collections"] = list(dict.fromkeys([GraphKeys.GLOBAL_VARIABLES] if collections is None else collections))
    getter = functools.partial(custom_getter, reuse=get_variable_scope().reuse) if custom_getter else get_variable
    with scopes.device(device) if device else nullcontext():
        return getter(name, **options)


@add_arg_scope
def model_variable(
    name: str,
    shape: Any = None,
    dtype: Any = dtypes.float32,
    initializer: Any = None,
    regularizer: Any = None,
    trainable: bool = True,
    collections: Any = None,
    caching_device: Any = None,
    device: Any = None,
    partitioner: Any = None,
    custom_getter: Any = None,
    use_resource: bool | None = None,
    synchronization: Any = VariableSynchronization.AUTO,
    aggregation: Any = VariableAggregation.NONE,
) -> Any:
    collections = [*(collections or ()), GraphKeys.GLOBAL_VARIABLES, GraphKeys.MODEL_VARIABLES]
    return variable(**locals())


def _untrained(collection: str, initial_value: Any, validate_shape: bool, name: Any, use_resource: Any) -> Any:
    return create_variable(initial_value, False, [collection], validate_shape, name=name, use_resource=use_resource)


def local_variable(
    initial_value: Any, validate_shape: bool = True, name: str | None = None, use_resource: bool | None = None
) -> Any:
    return _untrained(GraphKeys.LOCAL_VARIABLES, initial_value, validate_shape, name, use_resource)


def global_variable(
    initial_value: Any, validate_shape: bool = True, name: str | None = None, use_resource: bool | None = None
) -> Any:
    return _untrained(GraphKeys.GLOBAL_VARIABLES, initial_value, validate_shape, name, use_resource)


def zero_initializer(ref: Any, use_locking: bool = True, name: str = "zero_initializer") -> Any:
    """Fills a variable with zeros, and fails if it already has a value."""
    unset = Assert(~is_variable_initialized(ref), ["input is already initialized"])
    with scopes.control_dependencies([unset]):
        return assign(ref, zeros(ref.shape, ref.dtype.base_dtype), use_locking=use_locking, name=name)


def add_model_variable(var: Any) -> None:
    if var not in scopes.get_collection_ref(GraphKeys.MODEL_VARIABLES):
        scopes.add_to_collection(GraphKeys.MODEL_VARIABLES, var)


def get_variables(scope: Any = None, suffix: str | None = None, collection: str = GraphKeys.GLOBAL_VARIABLES) -> Any:
    """Both filters are regular expressions."""
    pattern = scope.name if isinstance(scope, VariableScope) else scope
    if suffix is not None:
        pattern = f"{pattern or ''}.*{suffix}{'' if ':' in suffix else ':'}"
    return scopes.get_collection(collection, pattern)


def get_model_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.MODEL_VARIABLES)


def get_local_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.LOCAL_VARIABLES)


def get_trainable_variables(scope: Any = None, suffix: str | None = None) -> list[Any]:
    return get_variables(scope, suffix, GraphKeys.TRAINABLE_VARIABLES)


def get_variables_by_suffix(suffix: str, scope: Any = None) -> list[Any]:
    return get_variables(scope, suffix)


def get_variables_by_name(given_name: str, scope: Any = None) -> list[Any]:
    return get_variables(scope, f"/{given_name}:|^{given_name}:")


def get_unique_variable(var_op_name: str) -> Any:
    candidates = get_variables(var_op_name)
    if not candidates:
        raise ValueError(f"Couldn't find variable {var_op_name}")
    for candidate in candidates:
        if candidate.op.name == var_op_name:
            return candidate
    raise ValueError(f"Variable {var_op_name} does not uniquely identify a variable")


def _in_scopes(names: Any, argument: str) -> list[Any]:
    if not isinstance(names, list | tuple):
        raise TypeError(f"{argument} is provided but is not a list or a tuple.")
    return [each for name in names for each in get_variables(name)]


def get_variables_to_restore(include: Any = None, exclude: Any = None) -> list[Any]:
    included = get_variables() if include is None else _in_scopes(include, "include")
    excluded = set(() if exclude is None else _in_scopes(exclude, "exclude"))
    return [each for each in included if each not in excluded]


def get_variable_full_name(var: Any) -> str:
    """The name in a checkpoint, which for a partition is that of the whole."""
    slice_info = getattr(var, "_save_slice_info", None)
    return slice_info.full_name if slice_info else var.op.name


def filter_variables(
    var_list: Iterable[Any], include_patterns: Any = None, exclude_patterns: Any = None, reg_search: bool = True
) -> list[Any]:
    find = re.search if reg_search else re.match

    def matches(each: Any, patterns: Any) -> bool:
        return any(find(pattern, each.name) for pattern in patterns)

    included = (each for each in var_list if include_patterns is None or matches(each, include_patterns))
    return [each for each in included if not matches(each, exclude_patterns or ())]


def assert_or_get_global_step(graph: Any = None, global_step_tensor: Any = None) -> Any:
    if global_step_tensor is None:
        return get_global_step(graph)
    assert_global_step(global_step_tensor)
    return global_step_tensor


class VariableDeviceChooser:
    """A device function that deals variables out to the tasks of a job in turn."""

    def __init__(
        self,
        num_tasks: int = 0,
        job_name: str = "ps",
        device_type: str = "CPU",
        device_index: int = 0,
        replica: int | None = None,
    ) -> None:
        self._num_tasks, self._job_name, self._dealt = num_tasks, job_name, 0
        self._common = {"replica": replica, "device_type": device_type, "device_index": device_index}

    def __call__(self, op: Any) -> str:
        options: dict[str, Any] = dict(self._common)
        if self._num_tasks:
            options.update(job=self._job_name, task=self._dealt % self._num_tasks)
            self._dealt += op.type in ("Variable", "VariableV2", "VarHandleOp")
        return DeviceSpec(**options).to_string()
